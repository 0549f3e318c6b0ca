//! Tar archives in one canonical form: the same files give the same bytes, whatever wrote them and when.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::os::unix::fs::FileExt;
use std::path::Path;

use report::{Error, Result};
use tar::{EntryType, Header};

/// Part of every cache key. Raise it when the same inputs would now give other bytes: a change to staging, sealing or
/// assembly. The tests hold a digest for each version.
pub const SEALER_VERSION: u32 = 1;
/// The time of every file and image: 1980-01-01, the earliest that a zip file can hold.
pub const EPOCH: u64 = 315_532_800;

/// Reads archives once for their entries, and copies the content from them when it writes.
#[derive(Default)]
pub struct Archive {
    sources: Vec<File>,
    entries: BTreeMap<Vec<u8>, Entry>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Ownership {
    pub mode: u32,
    /// The user and the group.
    pub owner: (u64, u64),
}

#[derive(Clone)]
struct Entry {
    mode: u32,
    owner: (u64, u64),
    content: Content,
}

#[derive(Clone)]
enum Content {
    Folder,
    Link(Vec<u8>),
    File { source: usize, offset: u64, size: u64 },
}

impl Archive {
    pub fn is_empty(&self) -> bool {
        self.entries.is_empty()
    }

    /// Adds a tar file's entries over those already here. As with dpkg, a link to a folder outranks a folder.
    pub fn add(&mut self, file: File) -> Result<()> {
        for entry in tar::Archive::new(&file).entries_with_seek()? {
            let mut entry = entry?;
            let path = normal_path(&entry.path_bytes());
            let shown = String::from_utf8_lossy(&path).into_owned();
            let refuse = |why: &str| Error::refused(format!("`/{shown}` {why}")).hint("leave it out of the last stage");
            let target = entry.link_name_bytes().unwrap_or_default().into_owned();
            let content = match entry.header().entry_type() {
                _ if path.is_empty() => continue,
                EntryType::XGlobalHeader => continue,
                EntryType::Directory => Content::Folder,
                EntryType::Symlink => Content::Link(target),
                EntryType::Regular => {
                    Content::File { source: self.sources.len(), offset: entry.raw_file_position(), size: entry.size() }
                }
                // Engines differ in which hard links survive a `COPY`, so each becomes a file of its own.
                EntryType::Link => match self.entries.get(&normal_path(&target)) {
                    Some(original) => original.content.clone(),
                    None => return Err(refuse("is a hard link to a file that is not there")),
                },
                _ => return Err(refuse("is a device, a pipe or another special file")),
            };
            if path.split(|byte| *byte == b'/').any(|part| part == b".." || part.starts_with(b".wh.")) {
                return Err(refuse("has a name that an engine would read as a deletion or a way out"));
            }
            let mut attributes = entry.pax_extensions()?.into_iter().flatten().flatten();
            if attributes.any(|attribute| attribute.key_bytes().ends_with(b"xattr.security.capability")) {
                return Err(refuse("has file capabilities, which a sealed layer does not keep"));
            }
            let header = entry.header();
            // Keeps the sticky bit, and drops setuid and setgid.
            let mode = if matches!(content, Content::Link(_)) { 0o777 } else { header.mode()? & 0o1777 };
            let is_link = |known: &Entry| matches!(known.content, Content::Link(_));
            if !(matches!(content, Content::Folder) && self.entries.get(&path).is_some_and(is_link)) {
                self.entries.insert(path, Entry { mode, owner: (header.uid()?, header.gid()?), content });
            }
        }
        self.sources.push(file);
        Ok(())
    }

    pub fn set_ownership(&mut self, path: &str, ownership: Ownership) {
        if let Some(entry) = self.entries.get_mut(path.as_bytes()) {
            (entry.mode, entry.owner) = (ownership.mode, ownership.owner);
        }
    }

    /// The path of the first file whose first `N` bytes pass the test.
    pub fn find_file<const N: usize>(&self, test: impl Fn(&[u8; N]) -> bool) -> Result<Option<String>> {
        for (path, entry) in &self.entries {
            let Content::File { source, offset, size } = entry.content else { continue };
            let mut start = [0; N];
            if size >= N as u64 {
                self.sources[source].read_exact_at(&mut start, offset)?;
                if test(&start) {
                    return Ok(Some(String::from_utf8_lossy(path).into_owned()));
                }
            }
        }
        Ok(None)
    }

    /// Sorted by path, with one time, numeric owners and no extended attributes.
    pub fn write(&self, output: impl Write) -> Result<()> {
        let mut builder = tar::Builder::new(output);
        for (path, entry) in &self.entries {
            let (kind, size) = match entry.content {
                Content::Folder => (EntryType::Directory, 0),
                Content::Link(_) => (EntryType::Symlink, 0),
                Content::File { size, .. } => (EntryType::Regular, size),
            };
            let mut header = header(kind, size, entry.mode, entry.owner);
            if let Content::Link(target) = &entry.content {
                set_name(&mut builder, &mut header.as_old_mut().linkname, target, EntryType::GNULongLink)?;
            }
            let suffix: &[u8] = if kind.is_dir() { b"/" } else { b"" };
            set_name(&mut builder, &mut header.as_old_mut().name, &[path, suffix].concat(), EntryType::GNULongName)?;
            header.set_cksum();
            if let Content::File { source, offset, size } = entry.content {
                let mut file = &self.sources[source];
                if offset + size > file.metadata()?.len() {
                    return Err(
                        Error::environment("an archive ends in the middle of a file").hint("check the free disk space")
                    );
                }
                file.seek(SeekFrom::Start(offset))?;
                builder.append(&header, io::BufReader::with_capacity(1 << 16, file.take(size)))?;
            } else {
                builder.append(&header, io::empty())?;
            }
        }
        Ok(builder.into_inner()?.flush()?)
    }

    /// [`Archive::write`], through [`compress`].
    pub fn write_compressed(&self, output: impl Write) -> Result<()> {
        let mut encoder = compress(output);
        self.write(&mut encoder)?;
        Ok(encoder.try_finish()?)
    }
}

/// gzip with no name and no time. The level is part of every digest.
pub fn compress<W: Write>(output: W) -> flate2::write::GzEncoder<W> {
    const LEVEL: u32 = 4;
    flate2::GzBuilder::new().write(output, flate2::Compression::new(LEVEL))
}

fn header(kind: EntryType, size: u64, mode: u32, (user, group): (u64, u64)) -> Header {
    let mut header = Header::new_gnu();
    header.set_entry_type(kind);
    header.set_size(size);
    header.set_mode(mode);
    header.set_uid(user);
    header.set_gid(group);
    header.set_mtime(EPOCH);
    header
}

/// Writes a name byte for byte. The tar crate's own setters tidy paths, which would change a target with `//`.
fn set_name(
    builder: &mut tar::Builder<impl Write>,
    field: &mut [u8; 100],
    name: &[u8],
    long: EntryType,
) -> io::Result<()> {
    let fitting = name.len().min(field.len());
    field[..fitting].copy_from_slice(&name[..fitting]);
    if name.len() < field.len() {
        return Ok(());
    }
    const PLACEHOLDER: &[u8] = b"././@LongLink";
    let mut extension = header(long, name.len() as u64 + 1, 0o644, (0, 0));
    extension.as_old_mut().name[..PLACEHOLDER.len()].copy_from_slice(PLACEHOLDER);
    extension.set_cksum();
    builder.append(&extension, name.chain(&[0][..]))
}

/// With no leading `/` or `./`, and no trailing `/`.
pub fn normal_path(path: &[u8]) -> Vec<u8> {
    let parts: Vec<&[u8]> = path.split(|byte| *byte == b'/').filter(|part| !matches!(*part, b"" | b".")).collect();
    parts.join(&b'/')
}

/// The content of the first member that `is_wanted`.
pub fn read_member(archive: impl Read, is_wanted: impl Fn(&Path) -> bool) -> Result<Option<Vec<u8>>> {
    for entry in tar::Archive::new(archive).entries()? {
        let mut entry = entry?;
        if is_wanted(&entry.path()?) {
            let mut content = Vec::new();
            entry.read_to_end(&mut content)?;
            return Ok(Some(content));
        }
    }
    Ok(None)
}

/// A file in the one top folder of a `.tar.gz` source archive.
pub fn read_top_level(archive: &Path, name: &str) -> Result<Vec<u8>> {
    let archive = flate2::read::GzDecoder::new(fs_err::File::open(archive)?);
    read_member(archive, |path| path.components().count() == 2 && path.ends_with(name))?.ok_or_else(|| {
        Error::refused(format!("the source archive holds no `{name}`")).hint("pin a source that has one")
    })
}

#[cfg(test)]
mod tests;
