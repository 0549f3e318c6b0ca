//! From a file's text to its [`Facts`]. Nothing here looks at another file.

mod catalogue;
mod dotenv;
mod facts;
mod flow;
mod json;
mod language;
mod lines;
mod outline;
pub mod paths;
pub mod php;
mod scope;
pub mod script;
#[cfg(test)]
mod tests;
pub mod text;
mod twig;
pub mod value;
mod xliff;
mod xml;
mod yaml;

pub use catalogue::{Entry, entries, visit_messages};
pub use facts::{Call, CallKind, Facts, Fault};
pub use flow::{Carried, Flow, Handover, Recipient, VariableRead};
pub use language::Language;
pub use lines::LineIndex;
pub use outline::{BlockMention, BlockRole, Message, MessageKind, Module, Parent};
pub use php_ast::Span;
pub use twig::COMPUTED;
use value::SourceText;
pub use value::php_string;
pub use xliff::units as xliff_units;

/// Trees and types are followed by recursion, on threads with this much stack. Only what is used takes memory.
pub const STACK_BYTES: usize = 256 << 20;
/// Far past any real source, and well within the stack.
const MAX_DEPTH: usize = 2000;
const TOO_DEEP: &str = "it is nested too deeply";

/// In a script, this also finds the errors that leave its facts whole.
/// A path that ends in `.jsonc` is JSON with comments.
pub fn first_fault(path: &str, text: &str) -> Option<Fault> {
    if Language::of(path) == Some(Language::Script) || path.ends_with(".jsonc") {
        return script::first_error(path, text).map(|error| Fault::new(error.line, error.reason));
    }
    parse(path, text).fault
}

pub fn parse(path: &str, text: &str) -> Facts {
    let source = SourceText::new(path, text);
    let document = match Language::of(path) {
        Some(Language::Php) => return Facts::of_php(&php::parse(path, text), text),
        Some(Language::Script) => return script::parse(path, text),
        // A template can have any name.
        Some(Language::Twig) | None => return twig::parse(&source),
        Some(Language::Yaml) => yaml::parse(&source),
        Some(Language::Xml) => xml::parse(&source),
        Some(Language::Xliff) => xliff::parse(&source),
        Some(Language::Json) => json::parse(&source),
        Some(Language::Dotenv) => Ok(dotenv::parse(&source)),
    };
    match document {
        Ok(document) => Facts { document, ..Facts::default() },
        Err(fault) => Facts::unreadable(fault),
    }
}
