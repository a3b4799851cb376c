//! Rust target triples, such as `thumbv6m-none-eabi`, as targets. The `cc` crate knows their compilers and flags.

use std::env::consts::ARCH;

use anyhow::{Context, Result, ensure};

use crate::support::interrupt;

/// The compiler for a triple, which may not be installed, and the flags that select its machine.
/// With `chosen`, the flags are for that compiler.
pub fn toolchain(triple: &str, chosen: Option<&str>) -> Result<(String, Vec<String>)> {
    let (scratch, host) = (interrupt::scratch_folder()?, format!("{ARCH}-unknown-linux-gnu"));
    let mut build = cc::Build::new();
    // Only PATH, so that CC, CFLAGS and CROSS_COMPILE change nothing.
    build.set_envs_snapshot(std::env::var_os("PATH").map(|path| ("PATH", path)));
    build.target(triple).host(&host).opt_level(0).debug(false).out_dir(scratch.path());
    build.inherit_rustflags(false).cargo_metadata(false).cargo_warnings(false);
    if let Some(compiler) = chosen {
        build.compiler(compiler);
    }
    let unknown = || {
        format!(
            "no compiler is known for `{triple}`; give it `cc` and `flags` under [target.{triple}] in varplace.toml"
        )
    };
    let tool = build.try_get_compiler().with_context(unknown)?;
    let mut compiler = tool.path().to_string_lossy().into_owned();
    // For a triple that it has no cross compiler for, cc falls back on the host's.
    if compiler == "cc" && chosen.is_none() {
        ensure!(triple == host, unknown());
        compiler = "gcc".into();
    }
    // With none installed, name the one that distributions ship. It builds for both widths.
    if compiler == "riscv32-unknown-elf-gcc" && chosen.is_none() && which::which(&compiler).is_err() {
        compiler = "riscv64-unknown-elf-gcc".into();
    }
    // Its other flags, such as -fPIC and -fdata-sections, would move what is under test.
    let flags = tool.args().iter().filter_map(|flag| flag.to_str());
    let flags = flags.filter(|flag| flag.starts_with("-m") || flag.starts_with("--target="));
    Ok((compiler, flags.map(String::from).collect()))
}
