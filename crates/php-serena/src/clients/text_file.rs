//! A file of the user's. It is edited as text with `\n`, and keeps its line endings, byte order mark, mode and link.

use std::fs::Metadata;
use std::io::{ErrorKind, Write};
use std::os::unix::fs::{MetadataExt, fchown};
use std::path::{Path, PathBuf};

use report::{Error, Result, files};
use serde::Serialize;

const BYTE_ORDER_MARK: &str = "\u{feff}";

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Change {
    Created,
    Updated,
    Unchanged,
}

pub struct TextFile {
    /// Where the bytes are, past any link.
    pub path: PathBuf,
    /// Empty if there is no file yet.
    content: String,
    metadata: Option<Metadata>,
}

impl TextFile {
    pub fn read(workspace: &Path, name: &str) -> Result<Self> {
        let given = workspace.join(name);
        let path = match fs_err::canonicalize(&given) {
            Ok(real) => real,
            Err(_) if given.is_symlink() => {
                return Err(Error::usage(format!("`{name}` is a link that leads nowhere"))
                    .hint("create its target or remove the link, then run the command again"));
            }
            Err(error) if error.kind() == ErrorKind::NotFound => {
                return Ok(Self { path: given, content: String::new(), metadata: None });
            }
            Err(error) => return Err(Error::from(error).hint(format!("check the folders on the way to `{name}`"))),
        };
        // A link comes with the checkout, and must not have us append to a shell's start-up file.
        if !path.starts_with(workspace) && path.extension() != given.extension() {
            return Err(Error::usage(format!("`{name}` links to another kind of file, `{}`", path.display()))
                .hint("remove the link, then run the command again"));
        }
        let metadata = fs_err::metadata(&path)?;
        if !metadata.is_file() {
            return Err(
                Error::usage(format!("`{name}` is not a file")).hint("move it away, then run the command again")
            );
        }
        // UTF-16 without a mark is valid UTF-8, with a NUL beside each letter.
        let content = String::from_utf8(fs_err::read(&path)?).ok().filter(|text| !text.contains('\0'));
        let content = content.ok_or_else(|| {
            Error::usage(format!("`{name}` is not UTF-8 text")).hint("save it as UTF-8, then run the command again")
        })?;
        Ok(Self { path, content, metadata: Some(metadata) })
    }

    pub fn text(&self) -> String {
        plain(&self.content)
    }

    /// Makes `text` the file's [`text`](Self::text), in one step.
    pub fn write(&self, text: &str) -> Result<Change> {
        if text == self.text() {
            return Ok(Change::Unchanged);
        }
        let content = in_style_of(&self.content, text);
        let (Some(metadata), Some(folder)) = (&self.metadata, self.path.parent()) else {
            files::write(&self.path, content)?;
            return Ok(Change::Created);
        };
        let mut file = files::temporary_in(folder)?;
        // Only root can give a file away, and only root needs to.
        let _ = fchown(file.as_file(), Some(metadata.uid()), Some(metadata.gid()));
        // Before the content, which may hold another server's key.
        file.as_file().set_permissions(metadata.permissions())?;
        file.write_all(content.as_bytes())?;
        files::persist(file, &self.path)?;
        Ok(Change::Updated)
    }
}

fn plain(content: &str) -> String {
    content.strip_prefix(BYTE_ORDER_MARK).unwrap_or(content).replace("\r\n", "\n")
}

/// The lines before and after the change keep their own endings, and those within it get the first line's.
fn in_style_of(original: &str, text: &str) -> String {
    let mark = if original.starts_with(BYTE_ORDER_MARK) { BYTE_ORDER_MARK } else { "" };
    let old: Vec<&str> = original[mark.len()..].split_inclusive('\n').collect();
    let new: Vec<&str> = text.split_inclusive('\n').collect();
    let is_same = |(old, new): &(&&str, &&str)| old.replace("\r\n", "\n") == **new;
    let before = old.iter().zip(&new).take_while(is_same).count();
    let after = old[before..].iter().rev().zip(new[before..].iter().rev()).take_while(is_same).count();

    let ending = if old.first().is_some_and(|line| line.ends_with("\r\n")) { "\r\n" } else { "\n" };
    let changed = new[before..new.len() - after].concat().replace('\n', ending);
    [mark, &old[..before].concat(), &changed, &old[old.len() - after..].concat()].concat()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn untouched_lines_keep_their_endings_and_new_ones_follow_the_first() {
        assert_eq!(in_style_of("\u{feff}a\r\nb\nd\n", "a\nb\nc\nd\n"), "\u{feff}a\r\nb\nc\r\nd\n");
        assert_eq!(in_style_of("a\na\r\n", "a\na\na\n"), "a\na\r\na\n");
        assert_eq!(in_style_of("a\r\nb", "a\nb\nc\n"), "a\r\nb\r\nc\r\n");
        assert_eq!(in_style_of("", "a\n"), "a\n");
    }
}
