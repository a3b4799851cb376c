//! What a program is given when it runs, and how it ends.

use std::fmt;

use serde::{Deserialize, Serialize};

/// What the `args` and `stdin` directives give a program.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Input {
    pub arguments: Vec<String>,
    pub stdin: Option<Vec<u8>>,
}

/// How a program ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Ending {
    Exit(i32),
    Signal(i32),
    TimedOut,
    Flooded,
}

pub fn signal_name(signal: i32) -> String {
    signal_hook::low_level::signal_name(signal).map_or_else(|| format!("signal {signal}"), str::to_owned)
}

impl Ending {
    /// A verb phrase: what the program did.
    pub fn describe(self) -> String {
        match self {
            Self::Exit(status) => format!("exited with status {status}"),
            Self::Signal(signal) => format!("crashed with {}", signal_name(signal)),
            Self::TimedOut => "timed out and was stopped (see --timeout)".into(),
            Self::Flooded => "exceeded the output limit and was stopped".into(),
        }
    }
}

impl fmt::Display for Ending {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Exit(status) => write!(f, "exit {status}"),
            Self::Signal(signal) => f.write_str(&signal_name(*signal)),
            Self::TimedOut => f.write_str("time-out"),
            Self::Flooded => f.write_str("too much output"),
        }
    }
}
