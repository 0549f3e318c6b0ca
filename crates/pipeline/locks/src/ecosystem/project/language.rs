//! The languages of recipes, and what each calls its files.

use std::path::Path;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Language {
    Python,
    Node,
    Rust,
}

impl Language {
    pub(super) const ALL: [Self; 3] = [Self::Python, Self::Node, Self::Rust];

    pub(super) fn of_lock(path: &Path) -> Option<Self> {
        Self::ALL.into_iter().find(|language| path.ends_with(language.lock()))
    }

    /// Its key in a recipe.
    pub fn name(self) -> &'static str {
        match self {
            Self::Python => "python",
            Self::Node => "node",
            Self::Rust => "rust",
        }
    }

    /// conda's name for its runtime or its compiler.
    pub fn conda_package(self) -> &'static str {
        if self == Self::Node { "nodejs" } else { self.name() }
    }

    pub fn lock(self) -> &'static str {
        match self {
            Self::Python => "uv.lock",
            Self::Node => "package-lock.json",
            Self::Rust => "Cargo.lock",
        }
    }

    pub(super) fn manifest(self) -> &'static str {
        match self {
            Self::Python => "pyproject.toml",
            Self::Node => "package.json",
            Self::Rust => "Cargo.toml",
        }
    }

    /// It writes the lock, and moves no version that can stay.
    pub(super) fn lock_command(self) -> &'static str {
        match self {
            Self::Python => "uv lock",
            Self::Node => "npm install --package-lock-only",
            Self::Rust => "cargo update --workspace",
        }
    }
}
