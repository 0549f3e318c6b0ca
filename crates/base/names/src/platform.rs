//! The systems that images are made for, and how each tool spells them.

use std::fmt;
use std::str::FromStr;

use report::{Error, Result};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// The default is what a file means that names no platform.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(try_from = "String", into = "String")]
#[schemars(extend("enum" = ["linux/amd64", "linux/arm64"]))]
pub enum Platform {
    #[default]
    Amd64,
    Arm64,
}

impl Platform {
    pub const ALL: [Self; 2] = [Self::Amd64, Self::Arm64];
    /// The platform that this machine's containers run natively. On a Mac they run in Linux too.
    pub const MACHINE: Self = if cfg!(target_arch = "aarch64") { Self::Arm64 } else { Self::Amd64 };

    /// Running a foreign platform takes an emulator.
    pub fn is_foreign(self) -> bool {
        self != Self::MACHINE
    }

    pub fn is_default(&self) -> bool {
        *self == Self::default()
    }

    /// OCI and Debian use this name.
    pub fn architecture(self) -> &'static str {
        match self {
            Self::Amd64 => "amd64",
            Self::Arm64 => "arm64",
        }
    }

    /// The kernel, compilers, wheels and QEMU use this name.
    pub fn processor(self) -> &'static str {
        match self {
            Self::Amd64 => "x86_64",
            Self::Arm64 => "aarch64",
        }
    }

    pub fn conda_subdir(self) -> &'static str {
        match self {
            Self::Amd64 => "linux-64",
            Self::Arm64 => "linux-aarch64",
        }
    }

    pub fn npm_cpu(self) -> &'static str {
        match self {
            Self::Amd64 => "x64",
            Self::Arm64 => "arm64",
        }
    }

    /// ELF headers have this number as `e_machine`.
    pub fn elf_machine(self) -> u16 {
        match self {
            Self::Amd64 => 0x3e,
            Self::Arm64 => 0xb7,
        }
    }

    /// A file's name has this before its extension, as `lock.arm64.toml` has.
    pub fn file_suffix(self) -> String {
        if self.is_default() { String::new() } else { format!(".{}", self.architecture()) }
    }

    /// A command in a hint needs this to be about the platform.
    pub fn flag(self) -> String {
        if self.is_foreign() { format!(" --platform {self}") } else { String::new() }
    }

    /// Messages add this to a name, since the machine's own platform goes without saying.
    pub fn mention(self) -> String {
        if self.is_foreign() { format!(" for {self}") } else { String::new() }
    }
}

impl FromStr for Platform {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        // Every processor of an architecture has its first variant.
        match text.strip_prefix("linux/").unwrap_or(text) {
            "amd64" | "amd64/v1" => Ok(Self::Amd64),
            "arm64" | "arm64/v8" => Ok(Self::Arm64),
            _ => Err(Error::usage(format!("the platform `{text}` is neither `linux/amd64` nor `linux/arm64`"))),
        }
    }
}

impl fmt::Display for Platform {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&format!("linux/{}", self.architecture()))
    }
}

crate::serde_as_text!(Platform);
