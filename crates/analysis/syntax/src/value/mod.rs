//! One shape for the values of YAML, XML, PHP, Twig and JavaScript, so that each convention is read only once.

mod derivation;
mod source_text;
#[cfg(test)]
mod tests;
mod text;

use std::sync::Arc;

pub use derivation::Derivation;
use php_ast::Span;
pub use source_text::{Escapes, SourceText, php_string, span_of};
pub use text::{Piece, Text};

use crate::php::TypeId;

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Node {
    /// A string's span leaves out its quotes. Arguments have the span of the name that they follow.
    pub span: Span,
    pub value: Value,
    /// Every node that is made from a PHP expression has one.
    pub typed: Option<Typed>,
}

/// Where the type of a PHP expression is to be found.
#[derive(Debug, Clone, PartialEq)]
pub struct Typed {
    pub file: Arc<str>,
    pub type_id: TypeId,
}

#[derive(Debug, Clone, Default, PartialEq)]
pub enum Value {
    #[default]
    Null,
    Bool(bool),
    /// Numbers too.
    Text(Text),
    /// A list, a map or a call's arguments.
    Array(Vec<Item>),
    /// A class and its constant.
    Constant(String, Text),
    /// Parts that make one text.
    Concat(Vec<Node>),
    /// The branches of a condition.
    Either(Vec<Node>),
    /// Known only at run time, apart from how it comes about.
    Derived(Arc<Derivation>),
    /// Known only at run time.
    Unknown,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Item {
    pub key: Option<Node>,
    pub node: Node,
}

/// What looking up an absent key or position gives, so that lookups can be chained.
pub static NULL: Node = Node::new(Span::DUMMY, Value::Null);

/// How an answer shows a value that is known only at run time.
pub const COMPUTED_LABEL: &str = "(computed)";

impl Item {
    pub fn keyed(key: &str, node: Node) -> Self {
        Self { key: Some(Node::string(node.span, key)), node }
    }

    pub fn name(&self) -> Option<&str> {
        self.key.as_ref()?.text()
    }

    pub fn spelled_name(&self) -> Option<&Text> {
        self.key.as_ref()?.spelled()
    }

    pub fn span(&self) -> Span {
        self.key.as_ref().unwrap_or(&self.node).span
    }
}

impl From<Node> for Item {
    fn from(node: Node) -> Self {
        Self { key: None, node }
    }
}

impl Node {
    pub const fn new(span: Span, value: Value) -> Self {
        Self { span, value, typed: None }
    }

    pub fn string(span: Span, text: impl Into<Text>) -> Self {
        Self::new(span, Value::Text(text.into()))
    }

    pub fn boolean(span: Span, value: bool) -> Self {
        Self::new(span, Value::Bool(value))
    }

    pub fn unknown(span: Span) -> Self {
        Self::new(span, Value::Unknown)
    }

    pub fn array(span: Span, items: impl IntoIterator<Item = impl Into<Item>>) -> Self {
        Self::new(span, Value::Array(items.into_iter().map(Into::into).collect()))
    }

    pub fn text(&self) -> Option<&str> {
        self.spelled().map(Text::as_str)
    }

    /// Gives its text together with where that is written.
    pub fn spelled(&self) -> Option<&Text> {
        if let Value::Text(text) = &self.value { Some(text) } else { None }
    }

    /// Gives a slice of its text as a node of its own.
    pub fn part(&self, slice: &str) -> Self {
        Self::string(self.span, self.spelled().map_or_else(|| slice.into(), |text| text.part(slice)))
    }

    pub fn is_true(&self) -> bool {
        self.value == Value::Bool(true)
    }

    pub fn is_false(&self) -> bool {
        self.value == Value::Bool(false)
    }

    /// Zero for anything else, which is Symfony's default priority.
    pub fn number(&self) -> i64 {
        self.text().and_then(|text| text.replace('_', "").parse().ok()).unwrap_or_default()
    }

    pub fn is_null(&self) -> bool {
        self.value == Value::Null
    }

    pub fn is_array(&self) -> bool {
        matches!(self.value, Value::Array(_))
    }

    /// `other` if this is null.
    pub fn or<'a>(&'a self, other: &'a Self) -> &'a Self {
        if self.is_null() { other } else { self }
    }

    pub fn items(&self) -> &[Item] {
        if let Value::Array(items) = &self.value { items } else { &[] }
    }

    /// The items whose key is a text.
    pub fn entries(&self) -> impl Iterator<Item = (&str, &Self)> {
        self.items().iter().filter_map(|item| Some((item.name()?, &item.node)))
    }

    /// Of two equal keys, the later counts.
    pub fn get(&self, key: &str) -> &Self {
        self.items().iter().rev().find(|item| item.name() == Some(key)).map_or(&NULL, |item| &item.node)
    }

    /// Counts only the items that have no key.
    pub fn at(&self, position: usize) -> &Self {
        self.items().iter().filter(|item| item.key.is_none()).nth(position).map_or(&NULL, |item| &item.node)
    }

    /// Given by position or by name.
    pub fn argument(&self, position: usize, name: &str) -> &Self {
        self.at(position).or(self.get(name))
    }

    /// Arguments, each under its parameter's name.
    pub fn named(&self, parameters: &[&str]) -> Self {
        let mut items = Vec::new();
        for (position, name) in parameters.iter().enumerate() {
            let argument = self.argument(position, name);
            if !argument.is_null() {
                items.push(Item::keyed(name, argument.clone()));
            }
        }
        Self::array(self.span, items)
    }

    /// An array's values, or the one value that stands in for such an array.
    pub fn list(&self) -> Vec<&Self> {
        match &self.value {
            Value::Null => Vec::new(),
            Value::Array(items) => items.iter().map(|item| &item.node).collect(),
            _ => vec![self],
        }
    }

    pub fn texts(&self) -> impl Iterator<Item = &str> {
        self.list().into_iter().filter_map(Self::text)
    }

    /// Every value that this can turn out to be.
    pub fn choices(&self) -> Vec<&Self> {
        match &self.value {
            Value::Null => Vec::new(),
            Value::Either(branches) => branches.iter().flat_map(Self::choices).collect(),
            _ => vec![self],
        }
    }

    /// An array's keys and values.
    pub fn children(&self) -> impl Iterator<Item = &Self> {
        self.items().iter().flat_map(|item| item.key.iter().chain([&item.node]))
    }

    /// Every key and value below that is not an array.
    pub fn leaves(&self) -> Vec<&Self> {
        let mut leaves = Vec::new();
        self.add_leaves(&mut leaves);
        leaves
    }

    fn add_leaves<'a>(&'a self, leaves: &mut Vec<&'a Self>) {
        match &self.value {
            Value::Array(_) => self.children().for_each(|child| child.add_leaves(leaves)),
            _ => leaves.push(self),
        }
    }

    pub fn is_known(&self) -> bool {
        self.leaves().iter().all(|leaf| matches!(leaf.value, Value::Null | Value::Bool(_) | Value::Text(_)))
    }

    /// Anything but an array is replaced by one.
    pub fn push(&mut self, item: impl Into<Item>) {
        match &mut self.value {
            Value::Array(items) => items.push(item.into()),
            other => *other = Value::Array(vec![item.into()]),
        }
    }

    pub fn json(&self) -> serde_json::Value {
        match &self.value {
            Value::Null => serde_json::Value::Null,
            Value::Bool(value) => (*value).into(),
            Value::Text(text) => text.as_str().into(),
            Value::Array(items) if items.iter().all(|item| item.key.is_none()) => {
                items.iter().map(|item| item.node.json()).collect()
            }
            Value::Array(_) => self.entries().map(|(key, node)| (key, node.json())).collect(),
            Value::Constant(class, name) => format!("{class}::{name}").into(),
            _ => COMPUTED_LABEL.into(),
        }
    }
}
