//! One shape for the values of YAML, XML, PHP, Twig and JavaScript, so that each convention is read only once.

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Node {
    /// Counted from 1.
    pub line: u32,
    pub value: Value,
}

#[derive(Debug, Clone, Default, PartialEq)]
pub enum Value {
    #[default]
    Null,
    Flag(bool),
    /// Numbers too.
    Text(String),
    /// A list, a map or a call's arguments.
    Array(Vec<Item>),
    /// A class and its constant.
    Constant(String, String),
    Joined(Vec<Node>),
    /// The branches of a condition.
    Either(Vec<Node>),
    /// Known only at run time.
    Unknown,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Item {
    pub key: Option<Node>,
    pub node: Node,
}

pub static NULL: Node = Node { line: 0, value: Value::Null };

impl Item {
    pub fn keyed(key: &str, node: Node) -> Self {
        Self { key: Some(Node::of(node.line, key)), node }
    }

    pub fn name(&self) -> Option<&str> {
        self.key.as_ref()?.text()
    }

    pub fn line(&self) -> u32 {
        self.key.as_ref().unwrap_or(&self.node).line
    }
}

impl From<Node> for Item {
    fn from(node: Node) -> Self {
        Self { key: None, node }
    }
}

impl Node {
    pub fn of(line: u32, text: impl Into<String>) -> Self {
        Self { line, value: Value::Text(text.into()) }
    }

    pub fn unknown(line: u32) -> Self {
        Self { line, value: Value::Unknown }
    }

    pub fn array(line: u32, items: impl IntoIterator<Item = impl Into<Item>>) -> Self {
        Self { line, value: Value::Array(items.into_iter().map(Into::into).collect()) }
    }

    pub fn text(&self) -> Option<&str> {
        if let Value::Text(text) = &self.value { Some(text) } else { None }
    }

    pub fn flag(&self) -> Option<bool> {
        if let Value::Flag(flag) = self.value { Some(flag) } else { None }
    }

    pub fn number(&self) -> i64 {
        self.text().and_then(|text| text.replace('_', "").parse().ok()).unwrap_or_default()
    }

    pub fn is_null(&self) -> bool {
        self.value == Value::Null
    }

    pub fn is_array(&self) -> bool {
        matches!(self.value, Value::Array(_))
    }

    pub fn or<'a>(&'a self, other: &'a Self) -> &'a Self {
        if self.is_null() { other } else { self }
    }

    pub fn items(&self) -> &[Item] {
        if let Value::Array(items) = &self.value { items } else { &[] }
    }

    pub fn entries(&self) -> impl Iterator<Item = (&str, &Self)> {
        self.items().iter().filter_map(|item| Some((item.name()?, &item.node)))
    }

    /// Of two equal keys, the later counts.
    pub fn get(&self, key: &str) -> &Self {
        self.items().iter().rev().find(|item| item.name() == Some(key)).map_or(&NULL, |item| &item.node)
    }

    pub fn at(&self, position: usize) -> &Self {
        self.items().iter().filter(|item| item.key.is_none()).nth(position).map_or(&NULL, |item| &item.node)
    }

    /// Given by position or by name.
    pub fn argument(&self, position: usize, name: &str) -> &Self {
        self.at(position).or(self.get(name))
    }

    /// Arguments, each under its parameter's name.
    pub fn named(&self, parameters: &[&str]) -> Self {
        let given = parameters.iter().enumerate().map(|(position, name)| (name, self.argument(position, name)));
        let given = given.filter(|(_, node)| !node.is_null());
        Self::array(self.line, given.map(|(name, node)| Item::keyed(name, node.clone())))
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

    /// Every key and value below that is not an array.
    pub fn leaves(&self) -> Vec<&Self> {
        match &self.value {
            Value::Array(items) => {
                items.iter().flat_map(|item| item.key.iter().chain([&item.node])).flat_map(Self::leaves).collect()
            }
            _ => vec![self],
        }
    }

    pub fn is_known(&self) -> bool {
        self.leaves().iter().all(|leaf| matches!(leaf.value, Value::Null | Value::Flag(_) | Value::Text(_)))
    }

    pub fn push(&mut self, item: impl Into<Item>) {
        match &mut self.value {
            Value::Array(items) => items.push(item.into()),
            other => *other = Value::Array(vec![item.into()]),
        }
    }

    pub fn json(&self) -> serde_json::Value {
        match &self.value {
            Value::Null => serde_json::Value::Null,
            Value::Flag(flag) => (*flag).into(),
            Value::Text(text) => text.as_str().into(),
            Value::Array(items) if items.iter().all(|item| item.key.is_none()) => {
                items.iter().map(|item| item.node.json()).collect()
            }
            Value::Array(_) => self.entries().map(|(key, node)| (key, node.json())).collect(),
            Value::Constant(class, name) => format!("{class}::{name}").into(),
            _ => "(computed)".into(),
        }
    }
}
