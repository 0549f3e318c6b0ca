//! What it takes to move one locked package to a later version.

use crate::locked::Locked;
use crate::model::Pins;
use fetch::{File, Role};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Remedy {
    /// `lock update LOCK`.
    Update,
    /// `lock update LOCK --set NAME==VERSION`.
    Set,
    /// `pins.toml` holds the package back.
    EditPins,
    /// The source's own lock decides, so only a later source helps.
    LaterSource,
    /// The project's own tools update its lock.
    InProject,
}

impl Locked {
    pub fn remedy(&self, file: &File, version: &str) -> Remedy {
        let unless_held = |requirement: Option<&str>| match requirement {
            Some(requirement) if excludes(requirement, version) => Remedy::EditPins,
            _ => Remedy::Update,
        };
        match self.pins() {
            _ if file.role == Role::Source => Remedy::EditPins,
            Pins::Project(_) => Remedy::InProject,
            Pins::UvProject(_) => Remedy::Set,
            Pins::Crate(_) => Remedy::LaterSource,
            Pins::Npm(pins) => unless_held(pins.requirement(&file.name)),
            Pins::Pypi(pins) => unless_held(pins.requirement(&file.name)),
            Pins::Conda(pins) => unless_held(pins.requirement(&file.name)),
            _ => Remedy::Update,
        }
    }
}

/// Knows an exact version and a prefix such as `8.5.*`. A range is left to the resolver.
fn excludes(requirement: &str, version: &str) -> bool {
    let wanted = requirement.trim_start_matches([' ', '=']).split([' ', '=']).next().unwrap_or_default();
    let prefix = wanted.trim_end_matches(['*', 'x']).trim_end_matches('.');
    let is_plain = prefix.starts_with(|c: char| c.is_ascii_digit()) && !requirement.contains([',', '|']);
    is_plain && version != prefix && !version.starts_with(&format!("{prefix}."))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_exact_version_or_another_prefix_excludes_the_fix() {
        for requirement in ["8.5.1", "==8.5.1", " 8.4.*", "8.4.x", "=8.5.1=h1", "8.50"] {
            assert!(excludes(requirement, "8.5.10"), "{requirement}");
        }
        for requirement in ["8.5.10", " 8.5.*", "8.x", "8", "*", "^8.0.0", ">=8", "8.4|8.5", ""] {
            assert!(!excludes(requirement, "8.5.10"), "{requirement}");
        }
    }
}
