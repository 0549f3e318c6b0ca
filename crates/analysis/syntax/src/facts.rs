//! What the parsers find in one file.

use crate::lines::LineIndex;
use php_ast::Span;

use serde::Serialize;

use super::{Flow, Message, Module, php};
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
    pub calls: Vec<Call>,
    pub messages: Vec<Message>,
    /// Of a template. The first is the template itself.
    pub modules: Vec<Module>,
    /// Of a template.
    pub flow: Box<Flow>,
    pub script: Box<crate::script::stimulus::Facts>,
}

impl Facts {
    /// Of what a PHP file says, only its fault and the value that it returns have the shape of other files' facts.
    pub fn of_php(php: &php::Facts, text: &str) -> Self {
        // An error at the very end belongs to the last line that has anything on it.
        let line_of = |offset: u32| LineIndex::new(text).line_at(text.trim_end().len().min(offset as usize));
        let syntax_error = php.first_error.map(|offset| Fault::new(line_of(offset), "syntax error"));
        let fault = syntax_error.or_else(|| Some(Fault::new(1, php.fault.as_ref()?)));
        let document = php.returned.map(|returned| php.node(returned, text).clone()).unwrap_or_default();
        Self { fault, document, ..Self::default() }
    }

    pub fn unreadable(fault: Fault) -> Self {
        Self { fault: Some(fault), ..Self::default() }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum CallKind {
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

/// A call in a template, or another construct that has a name and arguments.
#[derive(Debug)]
pub struct Call {
    pub kind: CallKind,
    pub name: String,
    pub span: Span,
    pub arguments: Node,
}

impl Call {
    pub fn new(kind: CallKind, name: &str, span: Span, arguments: impl IntoIterator<Item = impl Into<Item>>) -> Self {
        let arguments = Node::array(span, arguments);
        Self { kind, name: name.to_owned(), span, arguments }
    }
}
