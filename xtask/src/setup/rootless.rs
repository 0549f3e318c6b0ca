//! Left to itself, an older rootless Podman takes the `vfs` driver, and copies the whole image for each container.

use std::path::PathBuf;

use report::{Result, files};

/// Podman's settings and images of one user.
pub struct Storage {
    pub settings: PathBuf,
    images: PathBuf,
}

impl Storage {
    /// `None` for root, whose Podman takes `overlay` anyway.
    pub fn of_this_user() -> Option<Self> {
        let home = std::env::home_dir().filter(|_| !rustix::process::geteuid().is_root())?;
        let folder =
            |variable: &str, default: &str| std::env::var_os(variable).map_or(home.join(default), PathBuf::from);
        let settings = folder("XDG_CONFIG_HOME", ".config").join("containers/storage.conf");
        let settings = std::env::var_os("CONTAINERS_STORAGE_CONF").map_or(settings, PathBuf::from);
        Some(Self { settings, images: folder("XDG_DATA_HOME", ".local/share").join("containers/storage") })
    }

    /// Only for a user who has never run Podman: another driver would not find their images. Says whether it did.
    pub fn choose_overlay(&self) -> Result<bool> {
        if self.settings.exists() || self.images.exists() {
            return Ok(false);
        }
        files::write(&self.settings, "[storage]\ndriver = \"overlay\"\n")?;
        Ok(true)
    }

    /// After [`Self::choose_overlay`], on a kernel that cannot do it.
    pub fn undo(&self) {
        let _ = fs_err::remove_file(&self.settings);
        let _ = fs_err::remove_dir_all(&self.images);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_users_own_settings_or_images_are_left_alone() {
        let folder = tempfile::tempdir().unwrap();
        let storage = Storage { settings: folder.path().join("a/storage.conf"), images: folder.path().join("images") };
        assert_eq!([storage.choose_overlay().unwrap(), storage.choose_overlay().unwrap()], [true, false]);
        storage.undo();
        fs_err::create_dir(&storage.images).unwrap();
        assert!(!storage.choose_overlay().unwrap() && !storage.settings.exists());
    }
}
