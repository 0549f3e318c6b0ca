//! One module an ecosystem. Each has its `Pins`, resolves them to a [`Resolution`], checks a lock's [`Contents`]
//! against them, and stages those for a Dockerfile.

pub mod cargo;
pub mod conda;
pub mod debian;
pub mod npm;
pub mod project;
pub mod pypi;
pub mod python;
mod uv;
mod workshop;

use std::collections::BTreeMap;
use std::path::Path;

use fetch::{File, Role};
use names::Platform;
use report::{Error, Result};
use store::tree;

/// The files beside `lock.toml`, by name.
pub type Documents = BTreeMap<String, Vec<u8>>;

/// What a resolver found.
#[derive(Default)]
pub struct Resolution {
    pub files: Vec<File>,
    pub documents: Documents,
    /// Why a pinned package is not at the newest version that its pin admits, or would not run.
    pub objections: Vec<Error>,
}

/// Something that an installed package lets one start.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Program {
    pub name: String,
    pub command: Vec<String>,
}

impl Program {
    pub fn on_path(name: &str) -> Self {
        Self { name: name.to_owned(), command: vec![name.to_owned()] }
    }

    fn module(name: &str) -> Self {
        Self { name: name.to_owned(), command: ["python", "-m", name].map(str::to_owned).into() }
    }
}

/// What a lock holds.
#[derive(Clone, Copy)]
pub struct Contents<'a> {
    pub name: &'a str,
    pub platform: Platform,
    pub files: &'a [File],
    pub documents: &'a Documents,
}

impl<'a> Contents<'a> {
    fn with_role(self, role: Role) -> impl Iterator<Item = &'a File> {
        self.files.iter().filter(move |file| file.role == role)
    }

    /// The project that is built from source, if there is one.
    pub fn source(self) -> Option<&'a File> {
        self.with_role(Role::Source).next()
    }

    pub fn document(self, name: &str) -> &'a [u8] {
        self.documents.get(name).map_or(&[], Vec::as_slice)
    }

    fn write_documents(self, folder: &Path) -> Result<()> {
        self.documents.iter().try_for_each(|(name, content)| tree::put(&folder.join(name), content, false))
    }
}

/// For files that follow from the pins or a document alone.
pub fn same_files(expected: &[File], found: &[File]) -> Result<()> {
    let only_in = |these: &[File], those: &[File]| these.iter().find(|file| !those.contains(file)).map(File::describe);
    match (only_in(expected, found), only_in(found, expected)) {
        (None, None) => Ok(()),
        (expected, found) => Err(Error::mismatch(
            "`lock.toml` differs from what was pinned",
            expected.unwrap_or("nothing more".into()),
            found.unwrap_or("nothing".into()),
        )),
    }
}

/// A resolver fails alike for a wrong pin and for a network that is down. Only its words tell them apart.
fn blame_pins(error: report::Error, signs: &[&str]) -> report::Error {
    let is_wrong_pin = signs.iter().any(|sign| error.message.contains(sign));
    if is_wrong_pin {
        return report::Error { kind: report::Kind::Usage, ..error };
    }
    error.hint("the lines above give the cause; check that the index or its `--mirror` answers, and takes your login")
}
