//! A file of the user's. It is edited as text with `\n`, and keeps its line endings, byte order mark, mode and link.

use std::ffi::OsStr;
use std::fs::Metadata;
use std::io::{ErrorKind, Write};
use std::os::unix::fs::{MetadataExt, fchown};
use std::path::{Path, PathBuf};

use report::{Error, Result, files};
use rustix::fs::Access;
use serde::Serialize;
use similar::{Algorithm, capture_diff_slices};

const BYTE_ORDER_MARK: &str = "\u{feff}";
const OWNER_MAY_WRITE: u32 = 0o200;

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
            Err(_) if given.ancestors().any(|part| part.is_symlink() && !part.exists()) => {
                return Err(Error::usage(format!("`{name}` is behind a link that leads nowhere"))
                    .hint("create its target or remove the link, then run the command again"));
            }
            Err(error) if error.kind() == ErrorKind::NotFound => {
                return Ok(Self { path: given, content: String::new(), metadata: None });
            }
            Err(error) => return Err(Error::from(error).hint(format!("check the folders on the way to `{name}`"))),
        };
        // A link comes with the checkout, and must not have us append to a hook or a shell's start-up file.
        if kind_of(&path, workspace) != kind_of(&given, workspace) {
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

    /// Whether [`write`](Self::write) can give it `text`, and keep all else about it.
    pub fn check_writable(&self, text: &str) -> Result<()> {
        if text == self.text() {
            return Ok(());
        }
        let may_write = |path: &Path| rustix::fs::access(path, Access::WRITE_OK).is_ok();
        let folder = self.path.ancestors().skip(1).find(|folder| folder.exists()).unwrap_or(&self.path);
        let (cause, way_out) = match &self.metadata {
            Some(metadata) if metadata.mode() & OWNER_MAY_WRITE == 0 || !may_write(&self.path) => {
                ("is read-only", "make it writable")
            }
            // A new file takes its place, and the other names would keep the old one.
            Some(metadata) if metadata.nlink() > 1 => ("has other hard links", "make them symbolic links"),
            _ if !may_write(folder) => ("is in a read-only folder", "make that writable"),
            _ => return Ok(()),
        };
        Err(Error::usage(format!("`{}` {cause}", self.path.display()))
            .hint(format!("{way_out}, or add what `config` prints yourself; nothing was changed")))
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

#[derive(PartialEq)]
enum Kind<'a> {
    Prose,
    Json,
    Other(Option<&'a OsStr>),
}

/// People share one file between clients that give it different endings.
fn kind_of<'a>(path: &'a Path, workspace: &Path) -> Kind<'a> {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    let is_plain_prose = name.ends_with(".txt") || (name.starts_with('.') && name.ends_with("rules"));
    match path.extension().and_then(OsStr::to_str) {
        Some("md" | "mdc" | "markdown") => Kind::Prose,
        Some("json" | "jsonc") => Kind::Json,
        _ if is_plain_prose && path.starts_with(workspace) => Kind::Prose,
        _ => Kind::Other(path.extension()),
    }
}

fn plain(content: &str) -> String {
    content.strip_prefix(BYTE_ORDER_MARK).unwrap_or(content).replace("\r\n", "\n")
}

/// Each line keeps its own ending, also where its text changes. A new one gets the first line's.
fn in_style_of(original: &str, text: &str) -> String {
    let mark = if original.starts_with(BYTE_ORDER_MARK) { BYTE_ORDER_MARK } else { "" };
    let mut endings = original.split_inclusive('\n').map(|line| line.ends_with('\n').then(|| line.ends_with("\r\n")));
    let starts_with_crlf = endings.clone().next().flatten().unwrap_or(false);
    let old_text = plain(original);
    let [old, new] = [old_text.as_str(), text].map(|text| text.split_inclusive('\n').collect::<Vec<_>>());

    let mut content = mark.to_owned();
    let mut new_lines = new.iter();
    for run in capture_diff_slices(Algorithm::Myers, &old, &new) {
        let old_endings: Vec<Option<bool>> = endings.by_ref().take(run.old_range().len()).collect();
        for (offset, line) in new_lines.by_ref().take(run.new_range().len()).enumerate() {
            let is_crlf = old_endings.get(offset).copied().flatten().unwrap_or(starts_with_crlf);
            content += &line.replace('\n', if is_crlf { "\r\n" } else { "\n" });
        }
    }
    content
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
        assert_eq!(in_style_of("a\nb\r\nc\r\nd\ne\r\n", "a\nB\nc\nd\nE\n"), "a\nB\r\nc\r\nd\nE\r\n");
    }
}
