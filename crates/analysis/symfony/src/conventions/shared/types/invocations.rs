//! The calls in the application's PHP whose meaning depends on types.

use source::File;
use syntax::Language;
use syntax::value::{Derivation, NULL, Node};

use crate::app::{App, CONSTRUCTOR};

/// A subscript is a call of `get`.
pub struct Invoked<'m> {
    pub file: &'m str,
    pub owner: &'m str,
    pub function: u32,
    pub receiver: &'m Node,
    pub name: &'m str,
    pub word: &'m Node,
    pub arguments: &'m Node,
}

pub fn invocations<'m>(app: &'m App<'_>) -> impl Iterator<Item = Invoked<'m>> {
    app.files_in(Language::Php).flat_map(|file| invocations_in(file))
}

pub fn invocations_in(file: &File) -> impl Iterator<Item = Invoked<'_>> {
    file.facts().invocations.iter().filter_map(|invocation| {
        let node = invocation.node.derivation()?;
        let (receiver, name, word, arguments) = match node {
            Derivation::Method { receiver, name, arguments } => (receiver, name.text()?, name, arguments),
            Derivation::Index { receiver, key } => (receiver, "get", key, key),
            Derivation::New { arguments, .. } => (&NULL, CONSTRUCTOR, arguments, arguments),
            _ => return None,
        };
        let (file, owner, function) = (file.path.as_str(), invocation.owner.as_str(), invocation.function);
        Some(Invoked { file, owner, function, receiver, name, word, arguments })
    })
}
