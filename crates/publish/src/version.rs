//! The version that a new digest gets.

use semver::Version;

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Bump {
    #[default]
    Patch,
    Minor,
    Major,
}

impl Bump {
    pub fn after(self, latest: Option<&Version>) -> Version {
        match (latest, self) {
            (None, _) => Version::new(1, 0, 0),
            (Some(latest), Self::Patch) => Version::new(latest.major, latest.minor, latest.patch + 1),
            (Some(latest), Self::Minor) => Version::new(latest.major, latest.minor + 1, 0),
            (Some(latest), Self::Major) => Version::new(latest.major + 1, 0, 0),
        }
    }
}
