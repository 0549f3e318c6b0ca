//! The root's `out` folder, through which one command finds what an earlier one made.

use std::path::{Path, PathBuf};

use names::{Digest, ImageName, Platform};

#[derive(Clone)]
pub struct Outputs {
    folder: PathBuf,
    pub platform: Platform,
}

impl Outputs {
    pub fn of_root(root: &Path) -> Self {
        Self { folder: root.join("out"), platform: Platform::MACHINE }
    }

    #[must_use]
    pub fn for_platform(&self, platform: Platform) -> Self {
        Self { folder: self.folder.clone(), platform }
    }

    /// Which image `build` last made, and from what.
    pub fn candidate(&self, image: &ImageName) -> PathBuf {
        self.of_image(image).join("candidate.json")
    }

    pub fn inventory(&self, image: &ImageName) -> PathBuf {
        self.of_image(image).join("inventory.json")
    }

    /// The evidence of the last verification.
    pub fn acceptance(&self, image: &ImageName) -> PathBuf {
        self.of_image(image).join("acceptance.json")
    }

    /// The latest release's entry for the official MCP registry.
    pub fn server_json(&self, image: &ImageName) -> PathBuf {
        self.folder.join(image.as_str()).join("server.json")
    }

    /// The note that a released digest has since failed its checks.
    pub fn failure(&self, image: &ImageName, digest: Digest) -> PathBuf {
        self.folder.join(image.as_str()).join("failed").join(format!("{}.json", digest.hex()))
    }

    /// The malicious packages that scans have found.
    pub fn malware(&self) -> PathBuf {
        self.folder.join("malware.json")
    }

    /// Workspace programs, compiled for the host. Here they survive `cargo clean`, so a printed command stays good.
    pub fn programs(&self) -> PathBuf {
        self.folder.join("bin")
    }

    fn of_image(&self, image: &ImageName) -> PathBuf {
        let folder = self.folder.join(image.as_str());
        if self.platform.is_foreign() { folder.join(self.platform.architecture()) } else { folder }
    }
}
