//! What one layer adds and hides. It is kept by the layer's digest, so a rebuild reads only the layers that changed.

use std::collections::BTreeMap;
use std::io::{self, Read};

use context::Context;
use names::{Digest, Hasher};
use oci::{Image, too_large};
use report::{Result, files};
use serde::{Deserialize, Serialize};
use store::archive::{Ownership, normal_path};
use support::parallel;
use tar::EntryType;

use super::code::{self, Code};
use super::{MEASURE_VERSION, Reuse, packages};

const PARALLEL_LAYERS: usize = 4;
const WHITEOUT: &str = ".wh.";
const OPAQUE: &str = ".wh..wh..opq";
/// A small compressed layer can claim any size.
const LARGEST_UNPACKED: u64 = 32 << 30;
const LARGEST_KEPT: u64 = 64 << 20;
/// A larger program is not read into memory, and so counts as one that does not say what it was made from.
const LARGEST_SEARCHED: u64 = 1 << 30;

#[derive(Default, Serialize, Deserialize)]
pub(super) struct Listing {
    pub added: BTreeMap<String, Node>,
    pub whiteouts: Vec<Whiteout>,
    pub bytes: u64,
}

/// Hides files of lower layers.
#[derive(Serialize, Deserialize)]
pub(super) enum Whiteout {
    /// A path, with all that is below it.
    Path(String),
    /// All that is in a folder. It ends with `/`, or is empty for the root.
    Opaque(String),
}

impl Whiteout {
    pub fn hides(&self, path: &str) -> bool {
        match self {
            Self::Path(hidden) => {
                path.strip_prefix(hidden).is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
            }
            Self::Opaque(folder) => path.starts_with(folder),
        }
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(super) struct Node {
    mode: u32,
    owner: (u64, u64),
    pub kind: Kind,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(super) enum Kind {
    Folder,
    Link(String),
    /// To a file of a lower layer.
    HardLink(String),
    File {
        digest: String,
        content: Option<String>,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        code: Option<Code>,
    },
}

impl Listing {
    pub fn of_every_layer(context: &Context, image: &Image, reuse: Reuse) -> Result<Vec<Self>> {
        let names: Vec<_> = image.layer_names().into_iter().enumerate().collect();
        parallel::map(&names, PARALLEL_LAYERS, |(index, name)| {
            Self::of(context, image, *index, reuse).map_err(|error| error.within(format_args!("layer `{name}`")))
        })
    }

    fn of(context: &Context, image: &Image, index: usize, reuse: Reuse) -> Result<Self> {
        let path = context.cache.listings().join(format!("{}.{MEASURE_VERSION}", image.layers[index].hex()));
        if reuse == Reuse::Cached
            && let Ok(listing) = files::read_json(&path)
        {
            return Ok(listing);
        }
        let listing = Self::read(image.read_layer(index)?, &packages::is_metadata)?;
        files::write(&path, serde_json::to_vec(&listing).map_err(io::Error::from)?)?;
        Ok(listing)
    }

    pub fn folders(self) -> Vec<(String, Ownership)> {
        let folders = self.added.into_iter().filter(|(_, node)| node.kind == Kind::Folder);
        folders.map(|(path, node)| (path, Ownership { mode: node.mode & 0o7777, owner: node.owner })).collect()
    }

    /// Holds the content of the files that `keep` chooses, and a hash of every file.
    pub fn read(layer: impl Read, keep: &dyn Fn(&str) -> bool) -> Result<Self> {
        let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
        let mut listing = Self::default();
        for entry in tar::Archive::new(layer).entries()? {
            let mut entry = entry?;
            let path = text(&normal_path(&entry.path_bytes()));
            listing.bytes = listing.bytes.saturating_add(entry.size());
            if listing.bytes > LARGEST_UNPACKED {
                return Err(too_large("its content", LARGEST_UNPACKED));
            }
            let (folder, name) = path.split_at(path.rfind('/').map_or(0, |slash| slash + 1));
            if name == OPAQUE {
                listing.whiteouts.push(Whiteout::Opaque(folder.to_owned()));
                continue;
            } else if let Some(name) = name.strip_prefix(WHITEOUT) {
                listing.whiteouts.push(Whiteout::Path(format!("{folder}{name}")));
                continue;
            }
            let target = entry.link_name_bytes().unwrap_or_default().into_owned();
            let kind = match entry.header().entry_type() {
                EntryType::Directory => Kind::Folder,
                EntryType::Symlink => Kind::Link(text(&target)),
                EntryType::Link => {
                    let target = text(&normal_path(&target));
                    listing.added.get(&target).map_or(Kind::HardLink(target), |original| original.kind.clone())
                }
                _ if !keep(&path) => hashed_file(&path, entry.size(), &mut entry)?,
                _ if entry.size() > LARGEST_KEPT => return Err(too_large(&format!("`/{path}`"), LARGEST_KEPT)),
                _ => {
                    let mut content = Vec::new();
                    entry.read_to_end(&mut content)?;
                    Kind::File { digest: Digest::of(&content).to_string(), content: Some(text(&content)), code: None }
                }
            };
            let header = entry.header();
            listing.added.insert(path, Node { mode: header.mode()?, owner: (header.uid()?, header.gid()?), kind });
        }
        Ok(listing)
    }
}

fn hashed_file(path: &str, size: u64, mut file: impl Read) -> io::Result<Kind> {
    let mut start = Vec::new();
    file.by_ref().take(code::MAGIC_BYTES as u64).read_to_end(&mut start)?;
    let is_code = Code::is_in(path, &start);
    if is_code && size <= LARGEST_SEARCHED {
        file.read_to_end(&mut start)?;
    }
    let mut hasher = Hasher::new(io::sink());
    io::copy(&mut start.as_slice().chain(file), &mut hasher)?;
    Ok(Kind::File { digest: hasher.finish().0.to_string(), content: None, code: is_code.then(|| Code::of(&start)) })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_size_past_a_limit_is_refused_from_its_header() {
        for (size, expected) in
            [(33 << 30, "its content is larger than 32768 MiB"), (65 << 20, "`/a` is larger than 64 MiB")]
        {
            let mut header = tar::Header::new_gnu();
            header.set_path("a").unwrap();
            header.set_size(size);
            header.set_cksum();
            assert_eq!(Listing::read(&header.as_bytes()[..], &|_| true).err().unwrap().message, expected);
        }
    }
}
