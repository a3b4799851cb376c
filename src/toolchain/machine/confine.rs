//! Keeps a program inside its scratch folder.
//!
//! Landlock guards the contents of files, the entries of folders, and signals. What it does not see is refused by
//! the [filter](super::filter) on system calls.

use std::io;
use std::path::Path;
use std::sync::LazyLock;

use anyhow::{Result, anyhow};
use landlock::{
    ABI, Access, AccessFs, CompatLevel, Compatible, Ruleset, RulesetAttr, RulesetCreated, RulesetCreatedAttr, Scope,
    path_beneath_rules,
};

use super::filter::Filter;

/// The first version of Landlock that can stop a signal.
const LANDLOCK: ABI = ABI::V6;

/// Devices that keep nothing of what is written to them.
const HARMLESS_DEVICES: [&str; 3] = ["/dev/null", "/dev/zero", "/dev/full"];

/// The rules for one run. They are made before the fork, since making them allocates.
pub struct Confinement {
    rules: Option<RulesetCreated>,
    filter: Filter,
}

impl Confinement {
    /// The error says what this system lacks.
    pub fn check() -> Result<(), &'static str> {
        static SUPPORT: LazyLock<Result<(), &str>> = LazyLock::new(|| {
            if empty_rules().is_err() {
                Err("it takes Linux 6.12 or later, with Landlock switched on")
            } else if !Filter::is_supported() {
                Err("it takes seccomp filters, on x86-64, AArch64 or RISC-V")
            } else {
                Ok(())
            }
        });
        *SUPPORT
    }

    pub fn to(folder: &Path) -> Result<Self> {
        // A device file made in the folder would be a way to a whole disk.
        let inside = AccessFs::from_write(LANDLOCK) & !(AccessFs::MakeChar | AccessFs::MakeBlock);
        let rules = empty_rules()?
            .add_rules(path_beneath_rules([folder], inside))?
            .add_rules(path_beneath_rules(HARMLESS_DEVICES, AccessFs::WriteFile | AccessFs::Truncate))?;
        Ok(Self { rules: Some(rules), filter: Filter::new() })
    }

    /// Confines the calling process, and all that it starts. It only makes system calls, so it may follow a fork.
    pub fn enter(&mut self) -> io::Result<()> {
        let rules = self.rules.take().ok_or(io::ErrorKind::InvalidInput)?;
        rules.restrict_self().map_err(|_| io::Error::last_os_error())?;
        drop_privileges()?;
        self.filter.install()
    }
}

fn empty_rules() -> Result<RulesetCreated> {
    let rules = Ruleset::default().set_compatibility(CompatLevel::HardRequirement);
    let rules = rules.handle_access(AccessFs::from_write(LANDLOCK))?.scope(Scope::from_all(LANDLOCK))?;
    rules.create().map_err(|error| anyhow!("cannot confine the program: {error}"))
}

/// Root could still set the clock or load a module. It keeps only its right to pass through other users' folders,
/// where the scratch folder may lie. Landlock has set `no_new_privs`, so `exec` gives nothing back.
fn drop_privileges() -> io::Result<()> {
    const VERSION_3: u32 = 0x2008_0522;
    const CAP_DAC_OVERRIDE: u32 = 1 << 1;
    let mut header = [VERSION_3, 0];
    // The effective, permitted and inheritable sets: first capabilities 0 to 31, then the rest.
    let mut sets = [[0u32; 3]; 2];
    // SAFETY: both arrays have the layout that capget(2) describes.
    if unsafe { libc::syscall(libc::SYS_capget, header.as_mut_ptr(), sets.as_mut_ptr()) } != 0 {
        return Err(io::Error::last_os_error());
    }
    let kept = [sets[0].map(|set| set & CAP_DAC_OVERRIDE), [0; 3]];
    // SAFETY: as above.
    match unsafe { libc::syscall(libc::SYS_capset, header.as_mut_ptr(), kept.as_ptr()) } {
        0 => Ok(()),
        _ => Err(io::Error::last_os_error()),
    }
}
