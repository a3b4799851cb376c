//! Cross compilers that come with no C library, as Debian's for RISC-V does.

use std::path::Path;

use anyhow::Result;

use super::compiler::{Driver, run_tool};
use super::recipe;
use crate::config::{Target, flags};

/// Returns whether the compiler has a C library. If not, gives the target the best headers to be had.
pub fn provide_headers(driver: &Driver, target: &mut Target, scratch: &Path) -> Result<bool> {
    let ask = |arguments: &[&str]| {
        let mut command = driver.command(scratch);
        command.args(&target.flags).args(arguments);
        run_tool(command)
    };
    let picks_library = target.flags.iter().any(|flag| flag.contains("specs") || flag.starts_with("--sysroot"));
    if picks_library || target.name.contains("linux") || ask(&["-print-file-name=libc.a"])?.output.starts_with('/') {
        return Ok(true);
    }
    // Only picolibc's headers: its specs would also bring a linker script and --gc-sections.
    let plan = ask(&["--specs=picolibc.specs", "-###", "-E", "-x", "c", "/dev/null"])?;
    let words = if plan.succeeded() { recipe::commands(&plan.output).concat() } else { Vec::new() };
    match flags::values_of(&words, "-isystem").next() {
        Some(headers) => target.flags.push(format!("-isystem{headers}")),
        // This gives the compiler's own <stdint.h>, and still optimises calls of standard functions.
        None => target.flags.extend(["-ffreestanding", "-fbuiltin"].map(String::from)),
    }
    Ok(false)
}
