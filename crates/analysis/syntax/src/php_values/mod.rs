//! PHP's classes, with their attributes, and the calls that can name something.

use crate::value::SourceText;

mod declarations;
mod depth;
mod flow;
mod value;
mod walk;

use std::cell::RefCell;
use std::collections::HashMap;

use php_ast::visitor::Visitor;
use php_ast::{Span, UseDecl, UseKind};
use php_rs_parser::ParseOptions;
use php_rs_parser::bumpalo::Bump;
use php_rs_parser::diagnostics::{ParseError, Phase};

use super::scope::Scope;
use super::{Facts, Fault, TOO_DEEP};
use crate::value::{Node, Value};

#[derive(Default)]
struct Reader<'a> {
    path: &'a str,
    source: SourceText<'a>,
    types_by_span: HashMap<(u32, u32), crate::php::TypeId>,
    namespace: String,
    /// By their alias in lower case.
    imports: HashMap<String, String>,
    /// The class that is being read. Empty outside one, like `parent`.
    class: String,
    parent: String,
    /// The declared class of `$variable` and of `$this->property`.
    declared_types: HashMap<String, String>,
    /// Of the function that is being read.
    returns: Vec<Node>,
    scope: Scope,
    method_start: u32,
    /// By their spans, since each call of a chain is also a part of the next.
    method_calls: RefCell<HashMap<(u32, u32), Value>>,
    handles_forms: bool,
    has_references: bool,
    builds_queries: bool,
    facts: Facts,
}

pub fn parse(path: &str, source: &str) -> Facts {
    let arena = Bump::new();
    let parsed = php_rs_parser::parse_arena_with(&arena, source, &ParseOptions::default().source_map(false));
    let php = crate::php::read(path, source, &parsed);
    let typed = php.expressions.iter().filter(|expression| expression.type_id != crate::php::TypeId::UNKNOWN);
    let types_by_span =
        typed.map(|expression| ((expression.span.start, expression.span.end), expression.type_id)).collect();
    let php = Box::new(php);
    let parser_gave_up = parsed.errors.iter().any(|error| matches!(error, ParseError::NestingTooDeep { .. }));
    if parser_gave_up || depth::is_too_deep(&parsed.program) {
        return Facts { php, ..Facts::unreadable(Fault::new(1, TOO_DEEP)) };
    }
    let mut reader = Reader { path, source: SourceText::new(path, source), types_by_span, ..Reader::default() };
    reader.has_references = source.contains("&$");
    reader.handles_forms = source.contains("Form");
    reader.builds_queries = source.contains("QueryBuilder");
    let _ = reader.visit_program(&parsed.program);
    // What only PHP's compiler refuses, such as a repeated modifier, is read in full.
    let syntax_errors = parsed.errors.iter().filter(|error| error.phase() == Phase::Parse);
    let first_error = syntax_errors.map(|error| reader.error_offset(error)).min();
    let mut facts = Facts { php, ..reader.facts };
    facts.fault = first_error.map(|offset| Fault::at(source, offset, "syntax error"));
    facts.document = facts.php.returned.map(|returned| facts.php.node(returned, source).clone()).unwrap_or_default();
    facts
}

impl<'a> Reader<'a> {
    fn text(&self, span: Span) -> &'a str {
        self.source.slice(span)
    }

    /// An error at the very end belongs to the last line that has anything on it.
    fn error_offset(&self, error: &ParseError) -> u32 {
        error.span().start.min(self.source.text.trim_end().len() as u32)
    }

    /// The full name of the class that is written there.
    fn class_at(&self, span: Span) -> String {
        self.resolve(self.text(span))
    }

    /// A class's full name.
    fn resolve(&self, name: &str) -> String {
        let (first, rest) = name.split_at(name.find('\\').unwrap_or(name.len()));
        match first.to_ascii_lowercase().as_str() {
            "" => rest.trim_start_matches('\\').to_owned(),
            "self" | "static" => self.class.clone(),
            "parent" => self.parent.clone(),
            "namespace" => self.qualify(rest.trim_start_matches('\\')),
            alias => match self.imports.get(alias) {
                Some(imported) => format!("{imported}{rest}"),
                None => self.qualify(name),
            },
        }
    }

    fn qualify(&self, name: &str) -> String {
        if self.namespace.is_empty() { name.to_owned() } else { format!("{}\\{name}", self.namespace) }
    }

    fn import(&mut self, declaration: &UseDecl<'_, '_>) {
        for item in declaration.uses.iter() {
            // `use function` and `use const` name no class.
            if item.kind.unwrap_or(declaration.kind) != UseKind::Normal {
                continue;
            }
            let Some(last_part) = item.name.parts_slice().last() else { continue };
            let alias = item.alias.and_then(|alias| alias.as_str()).unwrap_or(last_part);
            self.imports.insert(alias.to_ascii_lowercase(), item.name.join_parts().into_owned());
        }
    }
}
