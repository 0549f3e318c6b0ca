//! The locks that the program carries, for a root that has none of that name.

use std::path::Path;

use names::Platform;
use report::{Result, files};

use crate::model::lock_file;

pub struct Own {
    pub name: &'static str,
    pub pins: &'static str,
    locks: &'static [(Platform, &'static str)],
}

impl Own {
    pub fn lock(&self, platform: Platform) -> Option<&'static str> {
        self.locks.iter().find(|(known, _)| *known == platform).map(|(_, lock)| *lock)
    }

    /// Makes it the root's own, which can then be updated.
    pub fn write(&self, root: &Path) -> Result<()> {
        let folder = root.join("locks").join(self.name);
        files::write(&folder.join("pins.toml"), self.pins)?;
        self.locks.iter().try_for_each(|(platform, lock)| files::write(&folder.join(lock_file(*platform)), lock))
    }
}

macro_rules! own {
    ($name:literal: $($platform:ident $file:literal),+) => {
        Own {
            name: $name,
            pins: include_str!(concat!("../../../../locks/", $name, "/pins.toml")),
            locks: &[$((Platform::$platform, include_str!(concat!("../../../../locks/", $name, "/", $file)))),+],
        }
    };
}

pub static OWN: [Own; 6] = [
    own!("emulator": Amd64 "lock.toml", Arm64 "lock.arm64.toml"),
    own!("resolvers": Amd64 "lock.toml"),
    own!("scanner": Amd64 "lock.toml"),
    own!("services": Amd64 "lock.toml", Arm64 "lock.arm64.toml"),
    own!("signer": Amd64 "lock.toml"),
    own!("uv": Amd64 "lock.toml", Arm64 "lock.arm64.toml"),
];

/// The program's lock of this name, unless the root has one.
pub fn in_use(root: &Path, name: &str) -> Option<&'static Own> {
    OWN.iter().find(|own| own.name == name && !root.join("locks").join(name).exists())
}

/// Whether a root's lock of this name would take the place of one of the program's tools.
pub fn is_reserved(name: &str) -> bool {
    OWN.iter().any(|own| own.name == name)
}
