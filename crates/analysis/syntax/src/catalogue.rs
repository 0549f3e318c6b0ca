//! A catalogue's messages under their whole keys. Symfony joins nested keys with dots.

use crate::value::{Item, Node};

pub struct Entry<'a> {
    pub key: String,
    /// From the outermost mapping's item to the message's own.
    pub path: Vec<&'a Item>,
}

/// Calls `visit` with each whole key and its path, in the file's order.
pub fn visit_messages<'a>(document: &'a Node, visit: &mut impl FnMut(&str, &[&'a Item])) {
    descend(document, &mut String::new(), &mut Vec::new(), visit);
}

pub fn entries(document: &Node) -> Vec<Entry<'_>> {
    let mut entries = Vec::new();
    visit_messages(document, &mut |key, path| entries.push(Entry { key: key.to_owned(), path: path.to_vec() }));
    entries
}

fn descend<'a>(node: &'a Node, key: &mut String, path: &mut Vec<&'a Item>, visit: &mut impl FnMut(&str, &[&'a Item])) {
    let prefix_length = key.len();
    for (position, item) in node.items().iter().enumerate() {
        match (&item.key, item.name()) {
            (_, Some(name)) => *key += name,
            (None, _) => *key += &position.to_string(),
            (Some(_), None) => continue,
        }
        path.push(item);
        if item.node.is_array() {
            key.push('.');
            descend(&item.node, key, path, visit);
        } else {
            visit(key, path);
        }
        path.pop();
        key.truncate(prefix_length);
    }
}
