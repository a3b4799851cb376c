//! Stands in for `confine` on systems other than Linux.

use std::path::Path;

const WHY: &str = "it takes Linux";

/// There is none.
pub enum Confinement {}

impl Confinement {
    pub fn check() -> Result<(), &'static str> {
        Err(WHY)
    }

    pub fn to(_folder: &Path) -> anyhow::Result<Self> {
        anyhow::bail!(WHY)
    }

    pub fn enter(&mut self) -> std::io::Result<()> {
        match *self {}
    }
}
