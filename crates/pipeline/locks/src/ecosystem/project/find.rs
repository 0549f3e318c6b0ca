//! Finds the lock of a folder that a person has named.

use std::path::{Path, PathBuf};

use report::{Error, Result};
use support::toml_file;

use super::{Language, uv};

#[derive(Debug, Clone)]
pub struct Found {
    pub language: Language,
    /// The path is absolute.
    pub lock: PathBuf,
    /// The named folder, from the lock's. It is empty unless that is a workspace's.
    pub member: PathBuf,
}

impl Found {
    /// `path` is a project's folder, or its manifest or lock.
    pub fn at(path: &Path) -> Result<Self> {
        let real = path.canonicalize().map_err(|error| {
            Error::usage(format!("cannot open `{}`: {error}", path.display())).hint("check the path")
        })?;
        let folder = if real.is_dir() { &real } else { real.parent().unwrap_or(&real) };
        let is_meant = |language: &Language| match real.is_dir() {
            true => folder.join(language.manifest()).is_file(),
            false => real.ends_with(language.manifest()) || real.ends_with(language.lock()),
        };
        let languages: Vec<Language> = Language::ALL.into_iter().filter(is_meant).collect();
        let found: Vec<Self> = languages.iter().filter_map(|language| Self::upwards(folder, *language)).collect();
        match (&found[..], languages.first()) {
            ([only], _) => Ok(only.clone()),
            ([one, other, ..], _) => {
                let (one, other) = (one.language, other.language);
                Err(Error::usage(format!("`{}` has a `{}` and a `{}`", path.display(), one.lock(), other.lock())).hint(
                    format!("name the server's manifest, as in `--from {}`", path.join(one.manifest()).display()),
                ))
            }
            ([], Some(language)) => Err(Error::usage(format!("`{}` has no `{}`", path.display(), language.lock()))
                .hint(format!("no other kind of lock is read; run `{}` there", language.lock_command()))),
            ([], None) => Err(Error::usage(format!("`{}` is no Python, Node or Rust project", path.display()))
                .hint("name a folder with a `pyproject.toml`, a `package.json` or a `Cargo.toml`")),
        }
    }

    /// A workspace has one lock above its members, in the same repository.
    fn upwards(folder: &Path, language: Language) -> Option<Self> {
        let top = folder.ancestors().find(|above| above.join(".git").exists()).unwrap_or(folder);
        let mut in_repository = folder.ancestors().take_while(|above| above.starts_with(top));
        let above = in_repository.find(|above| above.join(language.lock()).is_file())?;
        Some(Self { language, lock: above.join(language.lock()), member: folder.strip_prefix(above).ok()?.to_owned() })
    }

    /// The first of these lines of Python that the project admits.
    pub fn python_among<'a>(&self, lines: &[&'a str]) -> Option<&'a str> {
        let lock: uv::Lock = toml_file::read(&self.lock).ok()?;
        lines.iter().copied().find(|line| lock.admits(line))
    }
}
