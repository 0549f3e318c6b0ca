//! The files that a container of an image would see, worked out from its layers without unpacking them.

use std::collections::{BTreeMap, BTreeSet};

use context::Context;
use names::Digest;
use oci::Image;
use report::{Error, Result};

use super::Reuse;
use super::code::Code;
use super::listing::{Kind, Listing, Node};

#[derive(Default)]
pub struct Filesystem {
    nodes: BTreeMap<String, Node>,
    /// The position of the last layer that wrote each path.
    layers: BTreeMap<String, usize>,
    layer_bytes: Vec<u64>,
}

impl Filesystem {
    pub fn read(context: &Context, image: &Image, reuse: Reuse) -> Result<Self> {
        let mut filesystem = Self::default();
        for (listing, name) in Listing::of_every_layer(context, image, reuse)?.into_iter().zip(image.layer_names()) {
            filesystem.apply(listing).map_err(|error| error.within(format_args!("layer `{name}`")))?;
        }
        Ok(filesystem)
    }

    /// Only installers' records have their content kept.
    pub fn content(&self, path: &str) -> Option<&str> {
        if let Kind::File { content, .. } = &self.nodes.get(path)?.kind { content.as_deref() } else { None }
    }

    pub fn digest(&self, path: &str) -> Option<Digest> {
        if let Kind::File { digest, .. } = &self.nodes.get(path)?.kind { digest.parse().ok() } else { None }
    }

    /// The files whose content was kept.
    pub fn kept(&self) -> impl Iterator<Item = (&str, &str)> {
        self.nodes.iter().filter_map(|(path, node)| match &node.kind {
            Kind::File { content, .. } => Some((path.as_str(), content.as_deref()?)),
            _ => None,
        })
    }

    pub(super) fn code(&self) -> impl Iterator<Item = (&str, &Code)> {
        self.nodes.iter().filter_map(|(path, node)| match &node.kind {
            Kind::File { code, .. } => Some((path.as_str(), code.as_ref()?)),
            _ => None,
        })
    }

    pub(super) fn layer_of(&self, path: &str) -> Option<usize> {
        self.layers.get(path).copied()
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

    fn apply(&mut self, Listing { mut added, whiteouts, bytes }: Listing) -> Result<()> {
        // A hard link into a lower layer keeps its content, even if this layer hides the original.
        for (path, node) in &mut added {
            if let Kind::HardLink(target) = &node.kind {
                let original = self.nodes.get(target);
                node.kind = original
                    .ok_or_else(|| Error::refused(format!("`/{path}` is a hard link to nothing")))?
                    .kind
                    .clone();
            }
        }
        for whiteout in whiteouts {
            self.nodes.retain(|known, _| !whiteout.hides(known));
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
            self.layers.insert(path.clone(), self.layer_bytes.len());
            self.nodes.insert(path, node);
        }
        self.layer_bytes.push(bytes);
        Ok(())
    }

    #[cfg(test)]
    pub(super) fn of_items(layers: &[&[testkit::Item<'_>]], keep: &dyn Fn(&str) -> bool) -> Result<Self> {
        let mut filesystem = Self::default();
        for layer in layers {
            filesystem.apply(Listing::read(testkit::tar_of(layer, 0).as_slice(), keep)?)?;
        }
        Ok(filesystem)
    }
}

#[cfg(test)]
mod tests {
    use testkit::Item;

    use super::*;

    fn filesystem(layers: &[&[Item<'_>]]) -> Result<Filesystem> {
        Filesystem::of_items(layers, &|_| true)
    }

    #[test]
    fn whiteouts_hide_lower_files_and_a_hard_link_keeps_its_content() {
        let lower = [Item::File("d/old", "1"), Item::File("a", "2"), Item::HardLink("b", "a"), Item::File("ab", "4")];
        let upper = [Item::File("d/new", "3"), Item::File("d/.wh..wh..opq", ""), Item::File(".wh.a", "")];
        let merged = filesystem(&[&lower, &upper]).unwrap();
        assert_eq!(merged.kept().collect::<Vec<_>>(), [("ab", "4"), ("b", "2"), ("d/new", "3")]);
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
