//! The files that a container of an image would see, worked out from its layers without unpacking them.

use std::collections::{BTreeMap, BTreeSet};
use std::io::{self, Read};

use catalog::{Digest, Hasher};
use report::{Error, Result};
use tar::EntryType;

use crate::archive::normal_path;
use crate::oci::Image;

const WHITEOUT: &str = ".wh.";
const OPAQUE: &str = ".wh..wh..opq";

#[derive(Default)]
pub struct Filesystem {
    nodes: BTreeMap<String, Node>,
    layer_bytes: Vec<u64>,
}

#[derive(Debug, Clone, PartialEq)]
struct Node {
    mode: u32,
    owner: (u64, u64),
    kind: Kind,
}

#[derive(Debug, Clone, PartialEq)]
enum Kind {
    Folder,
    Link(String),
    File { digest: Digest, content: Option<Vec<u8>> },
}

impl Filesystem {
    /// Holds the content of the files that `keep` chooses, and a hash of every other.
    pub fn read(image: &Image, keep: &dyn Fn(&str) -> bool) -> Result<Self> {
        let mut filesystem = Self::default();
        for (index, name) in image.layer_names().iter().enumerate() {
            filesystem
                .apply(image.read_layer(index)?, keep)
                .map_err(|error| error.within(format_args!("layer `{name}`")))?;
        }
        Ok(filesystem)
    }

    pub fn content(&self, path: &str) -> Option<&[u8]> {
        match &self.nodes.get(path)?.kind {
            Kind::File { content, .. } => content.as_deref(),
            _ => None,
        }
    }

    /// The files whose content was kept.
    pub fn kept(&self) -> impl Iterator<Item = (&str, &[u8])> {
        self.nodes.keys().filter_map(|path| Some((path.as_str(), self.content(path)?)))
    }

    /// The size of each layer's files.
    pub fn layer_bytes(&self) -> &[u64] {
        &self.layer_bytes
    }

    /// A line for each path that is not the same in `second`.
    pub fn differences(&self, second: &Self) -> Vec<String> {
        let paths: BTreeSet<&String> = self.nodes.keys().chain(second.nodes.keys()).collect();
        let difference = |path: &String| match (self.nodes.get(path), second.nodes.get(path)) {
            (Some(_), None) => Some("only in the first build"),
            (None, Some(_)) => Some("only in the second build"),
            (Some(a), Some(b)) if a.kind != b.kind => Some("content differs"),
            (a, b) => (a != b).then_some("mode or owner differs"),
        };
        paths.into_iter().filter_map(|path| Some(format!("/{path}: {}", difference(path)?))).collect()
    }

    fn apply(&mut self, layer: impl Read, keep: &dyn Fn(&str) -> bool) -> Result<()> {
        // Whiteouts hide only what lower layers have, so this layer's own files are set aside until the end.
        let mut added: BTreeMap<String, Node> = BTreeMap::new();
        let (mut hidden, mut bytes) = (Vec::new(), 0);
        for entry in tar::Archive::new(layer).entries()? {
            let mut entry = entry?;
            let path = String::from_utf8_lossy(&normal_path(&entry.path_bytes())).into_owned();
            let (folder, name) = path.split_at(path.rfind('/').map_or(0, |slash| slash + 1));
            if name == OPAQUE {
                hidden.push((None, folder.to_owned()));
                continue;
            } else if let Some(name) = name.strip_prefix(WHITEOUT) {
                hidden.push((Some(format!("{folder}{name}")), format!("{folder}{name}/")));
                continue;
            }
            let target = entry.link_name_bytes().unwrap_or_default().into_owned();
            let kind = match entry.header().entry_type() {
                EntryType::Directory => Kind::Folder,
                EntryType::Symlink => Kind::Link(String::from_utf8_lossy(&target).into_owned()),
                EntryType::Link => {
                    let target = String::from_utf8_lossy(&normal_path(&target)).into_owned();
                    let original = added.get(&target).or(self.nodes.get(&target));
                    original.ok_or_else(|| Error::refused(format!("`/{path}` is a hard link to nothing")))?.kind.clone()
                }
                _ => {
                    bytes += entry.size();
                    read_file(&mut entry, keep(&path))?
                }
            };
            let header = entry.header();
            added.insert(path, Node { mode: header.mode()?, owner: (header.uid()?, header.gid()?), kind });
        }
        for (path, below) in hidden {
            self.nodes.retain(|known, _| Some(known) != path.as_ref() && !known.starts_with(&below));
        }
        for (path, node) in added {
            match (self.nodes.get(&path).map(|lower| &lower.kind), &node.kind) {
                (Some(Kind::Link(target)), Kind::Folder) => {
                    return Err(Error::refused(format!("the folder `/{path}` would replace the link to `{target}`"))
                        .hint("put the files where the link points"));
                }
                (Some(Kind::Folder), Kind::Link(_) | Kind::File { .. }) => {
                    let below = format!("{path}/");
                    self.nodes.retain(|known, _| !known.starts_with(&below));
                }
                _ => {}
            }
            self.nodes.insert(path, node);
        }
        self.layer_bytes.push(bytes);
        Ok(())
    }
}

fn read_file(mut file: impl Read, keep: bool) -> io::Result<Kind> {
    if keep {
        let mut content = Vec::new();
        file.read_to_end(&mut content)?;
        return Ok(Kind::File { digest: Digest::of(&content), content: Some(content) });
    }
    let mut hasher = Hasher::new(io::sink());
    io::copy(&mut file, &mut hasher)?;
    Ok(Kind::File { digest: hasher.finish().0, content: None })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::archive::tests::{Item, tar_of};

    fn filesystem(layers: &[&[Item<'_>]]) -> Result<Filesystem> {
        let mut filesystem = Filesystem::default();
        layers.iter().try_for_each(|layer| filesystem.apply(tar_of(layer, 0).as_slice(), &|_| true))?;
        Ok(filesystem)
    }

    #[test]
    fn whiteouts_hide_lower_files_and_a_hard_link_keeps_its_content() {
        let lower = [Item::File("d/old", "1"), Item::File("a", "2"), Item::HardLink("b", "a"), Item::File("ab", "4")];
        let upper = [Item::File("d/new", "3"), Item::File("d/.wh..wh..opq", ""), Item::File(".wh.a", "")];
        let merged = filesystem(&[&lower, &upper]).unwrap();
        assert_eq!(merged.kept().collect::<Vec<_>>(), [("ab", &b"4"[..]), ("b", b"2"), ("d/new", b"3")]);
    }

    #[test]
    fn a_folder_may_not_replace_a_lower_link() {
        let layers: [&[Item<'_>]; 2] =
            [&[Item::Link("lib", "usr/lib")], &[Item::Folder("lib"), Item::File("lib/x.so", "")]];
        assert_eq!(filesystem(&layers).err().unwrap().message, "the folder `/lib` would replace the link to `usr/lib`");
    }

    #[test]
    fn differences_are_listed_by_path() {
        let first = filesystem(&[&[Item::File("a", "1"), Item::File("b", "1"), Item::File("same", "1")]]).unwrap();
        let second = filesystem(&[&[Item::File("b", "2"), Item::File("c", "1"), Item::File("same", "1")]]).unwrap();
        let expected = ["/a: only in the first build", "/b: content differs", "/c: only in the second build"];
        assert_eq!(first.differences(&second), expected);
    }
}
