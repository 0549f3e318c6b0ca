//! A tag on a service.

use syntax::Span;
use syntax::value::{Item, Node};

pub struct Tag {
    pub name: String,
    pub file: String,
    pub settings: Node,
}

impl Tag {
    pub fn new(name: &str, file: &str, settings: Node) -> Self {
        Self { name: name.to_owned(), file: file.to_owned(), settings }
    }

    /// Of `tag`, `{ tag: settings }` or `{ name: tag, … }`. `None` if the name is computed.
    fn read(file: &str, written: &Node) -> Option<Self> {
        match written.items() {
            [] => Some(Self::bare(written.text()?, file, written.span)),
            [Item { key: Some(name), node }] if node.is_array() => Some(Self::new(name.text()?, file, node.clone())),
            _ => Some(Self::new(written.get("name").text()?, file, written.clone())),
        }
    }

    pub fn read_all(file: &str, list: &Node) -> Vec<Self> {
        list.list().into_iter().filter_map(|written| Self::read(file, written)).collect()
    }

    pub fn bare(name: &str, file: &str, span: Span) -> Self {
        Self::new(name, file, Node { span, ..Node::default() })
    }
}
