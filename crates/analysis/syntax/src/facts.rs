//! What the parsers find in one file.

use crate::lines::LineIndex;
use php_ast::Span;

use std::sync::Arc;

use serde::Serialize;

use super::{Flow, Message, Module};
use crate::value::{Item, Node};

/// Why a file does not parse.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Fault {
    pub line: u32,
    pub reason: String,
}

impl Fault {
    pub fn new(line: u32, reason: impl Into<String>) -> Self {
        Self { line, reason: reason.into() }
    }

    pub fn at(text: &str, offset: u32, reason: impl Into<String>) -> Self {
        Self::new(LineIndex::new(text).line_at(offset as usize), reason)
    }
}

#[derive(Debug, Default)]
pub struct Facts {
    /// The first one. The rest of the facts hold all the same.
    pub fault: Option<Fault>,
    /// The file as configuration, in the shape that YAML gives it.
    pub document: Node,
    pub classes: Vec<Arc<Class>>,
    pub calls: Vec<Call>,
    pub messages: Vec<Message>,
    /// Of a template. The first is the template itself.
    pub modules: Vec<Module>,
    pub php: Box<crate::php::Facts>,
    /// Of PHP.
    pub invocations: Vec<Invocation>,
    /// Of a template.
    pub flow: Box<Flow>,
    pub script: Box<crate::script::stimulus::Facts>,
}

/// A call, a subscript or a text whose meaning depends on the types around it.
#[derive(Debug)]
pub struct Invocation {
    pub node: Node,
    /// The class that it is in, and the offset of the method.
    pub owner: String,
    pub function: u32,
}

impl Facts {
    pub fn unreadable(fault: Fault) -> Self {
        Self { fault: Some(fault), ..Self::default() }
    }
}

#[derive(Debug, Default)]
pub struct Class {
    pub name: String,
    pub file: String,
    pub span: Span,
    pub is_concrete: bool,
    pub is_interface: bool,
    /// Its traits, then what it extends, then what it implements.
    pub parents: Vec<String>,
    pub attributes: Vec<Attribute>,
    pub trait_rules: Vec<TraitRule>,
    /// Constants, an enum's cases with no value, and the defaults of properties under their names with `$`.
    pub constants: Node,
    pub members: Vec<Member>,
}

/// What the block after `use SomeTrait` says about a method.
#[derive(Debug)]
pub enum TraitRule {
    /// `method as alias`. With no `owner`, any of the traits can have it.
    Alias { owner: Option<String>, method: String, alias: String },
    /// `Other::method insteadof Owner`
    Hide { owner: String, method: String },
}

/// A method, or a property or parameter, whose name has its `$`.
#[derive(Debug, Default)]
pub struct Member {
    pub name: String,
    pub span: Span,
    pub is_public: bool,
    pub attributes: Vec<Attribute>,
    /// The classes in its declared type.
    pub types: Vec<String>,
    pub parameters: Vec<Member>,
    /// What it returns, and each `yield` as an array of one item.
    pub returns: Vec<Node>,
    /// Of a parameter.
    pub default: Option<Node>,
    pub is_variadic: bool,
    /// Its docblock maps it for Doctrine.
    pub is_annotated: bool,
}

#[derive(Debug, Clone)]
pub struct Attribute {
    pub class: String,
    pub arguments: Node,
}

impl Member {
    pub fn needs_arguments(&self) -> bool {
        self.parameters.iter().any(|parameter| parameter.default.is_none() && !parameter.is_variadic)
    }
}

impl Class {
    pub fn member(&self, name: &str) -> Option<&Member> {
        self.members.iter().find(|member| member.name.eq_ignore_ascii_case(name))
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum CallKind {
    Method,
    Function,
    Filter,
    Test,
    /// Twig's. A `block` has its name and, inside `embed`, that template.
    Tag,
    /// `post.title`
    Member,
    /// Its argument is its template, or null for the template itself.
    Macro,
    /// `data-…`, in HTML or as an array's key.
    Attribute,
    /// A text that looks like a template's name.
    Mention,
    /// Twig asks whether the macro, callable or constant of this name exists.
    Guard,
    /// Texts that something is compared with, in a file that reads the current route's name.
    Comparison,
}

/// A call, or another construct that has a name and arguments.
#[derive(Debug)]
pub struct Call {
    pub kind: CallKind,
    pub name: String,
    pub span: Span,
    pub arguments: Node,
    /// The receiver's class where it is declared, and else its text.
    pub receiver: String,
    /// The class that the call is in.
    pub owner: String,
}

impl Call {
    pub fn new(kind: CallKind, name: &str, span: Span, arguments: impl IntoIterator<Item = impl Into<Item>>) -> Self {
        let arguments = Node::array(span, arguments);
        Self { kind, name: name.to_owned(), span, arguments, receiver: String::new(), owner: String::new() }
    }
}
