//! The places in a text that may mean a symbol of another file, or a member of anything.

use oxc_ast::AstKind;
use oxc_semantic::AstNode;
use oxc_span::{GetSpan, Span};

use crate::parse::{Script, SyntaxError, read};

const LISTERS_OF_MEMBERS: [&str; 7] = [
    "JSON.stringify",
    "Object.assign",
    "Object.entries",
    "Object.keys",
    "Object.values",
    "Reflect.ownKeys",
    "structuredClone",
];

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum OccurrenceKind {
    Property,
    String,
    Variable,
}

/// One word that stands for two names, of which a rename changes one.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Shorthand {
    /// `const { name } = object`
    Pattern,
    /// `import { name }` or `export { name }`
    Specifier,
    /// `object = { name }`
    Value,
}

impl Shorthand {
    pub fn renamed(self, old: &str, new: &str) -> String {
        match self {
            Self::Pattern => format!("{new}: {old}"),
            Self::Specifier => format!("{new} as {old}"),
            Self::Value => format!("{old}: {new}"),
        }
    }
}

#[derive(Debug, PartialEq)]
pub struct Occurrence {
    /// A string's is without its quotes.
    pub span: Span,
    pub kind: OccurrenceKind,
    pub shorthand: Option<Shorthand>,
}

/// The places of `name` in code that declare nothing, and that the file's own scopes do not resolve.
pub fn occurrences(path: &str, text: &str, name: &str) -> Result<Vec<Occurrence>, SyntaxError> {
    read(path, text, |script| {
        let identifiers = script.identifiers(name).filter_map(|node| {
            Some(Occurrence { span: node.span(), kind: kind_of(script, node)?, shorthand: shorthand_of(script, node) })
        });
        let strings = script.nodes.iter().filter(|node| is_string_of(script, node, name));
        let strings = strings.map(|node| Occurrence {
            span: node.span().shrink(1),
            kind: OccurrenceKind::String,
            shorthand: None,
        });
        let mut found: Vec<_> = identifiers.chain(strings).collect();
        found.sort_by_key(|occurrence| occurrence.span.start);
        found.dedup_by_key(|occurrence| occurrence.span.start);
        found
    })
}

fn kind_of<'a>(script: &Script<'_, 'a>, identifier: &AstNode<'a>) -> Option<OccurrenceKind> {
    match (identifier.kind(), script.parent(identifier).kind()) {
        (AstKind::BindingIdentifier(_), _) => None,
        (_, AstKind::AssignmentTargetPropertyIdentifier(target)) if target.binding.span == identifier.span() => {
            Some(OccurrenceKind::Property)
        }
        (AstKind::IdentifierReference(reference), _) => {
            script.symbol_of(reference).is_none().then_some(OccurrenceKind::Variable)
        }
        (
            _,
            AstKind::AssignmentTargetPropertyProperty(_)
            | AstKind::BindingProperty(_)
            | AstKind::JSXMemberExpression(_)
            | AstKind::PrivateFieldExpression(_)
            | AstKind::PrivateInExpression(_)
            | AstKind::StaticMemberExpression(_),
        ) => Some(OccurrenceKind::Property),
        (_, AstKind::ExportSpecifier(export)) => {
            let is_passed_on =
                matches!(script.parent(script.parent(identifier)).kind(), AstKind::ExportFromDeclaration(_));
            (is_passed_on && export.local.span() == identifier.span()).then_some(OccurrenceKind::Variable)
        }
        (
            _,
            AstKind::ImportSpecifier(_)
            | AstKind::TSImportType(_)
            | AstKind::TSImportTypeQualifiedName(_)
            | AstKind::TSQualifiedName(_),
        ) => Some(OccurrenceKind::Variable),
        _ => None,
    }
}

fn shorthand_of<'a>(script: &Script<'_, 'a>, identifier: &AstNode<'a>) -> Option<Shorthand> {
    let span = identifier.span();
    match script.parent(identifier).kind() {
        AstKind::BindingProperty(property) if property.shorthand => Some(Shorthand::Pattern),
        AstKind::AssignmentTargetPropertyIdentifier(target) if target.binding.span == span => Some(Shorthand::Pattern),
        AstKind::ImportSpecifier(import) if import.local.span == span => Some(Shorthand::Specifier),
        AstKind::ExportSpecifier(export) if export.exported.span() == span => Some(Shorthand::Specifier),
        AstKind::ObjectProperty(property) if property.shorthand => Some(Shorthand::Value),
        _ => None,
    }
}

fn is_string_of<'a>(script: &Script<'_, 'a>, node: &AstNode<'a>, name: &str) -> bool {
    let has_name = match node.kind() {
        AstKind::StringLiteral(string) => string.value == name,
        AstKind::TemplateLiteral(template) => template.single_quasi().is_some_and(|text| text == name),
        _ => false,
    };
    has_name && !script.is_key(node) && !script.parent(node).kind().is_module_declaration()
}

/// Where the members of the variable or enum `name` are listed, copied, or reached by a computed name.
pub fn whole_reads(path: &str, text: &str, name: &str) -> Result<Vec<Span>, SyntaxError> {
    read(path, text, |script| {
        let references = script.identifiers(name).filter(|node| matches!(node.kind(), AstKind::IdentifierReference(_)));
        references.filter(|node| is_read_whole(script, node)).map(GetSpan::span).collect()
    })
}

fn is_read_whole<'a>(script: &Script<'_, 'a>, reference: &AstNode<'a>) -> bool {
    let user = script.user_of(reference);
    match user.kind() {
        AstKind::ComputedMemberExpression(access) => {
            access.object.span().contains_inclusive(reference.span()) && !access.expression.is_string_literal()
        }
        AstKind::CallExpression(call) => LISTERS_OF_MEMBERS.contains(&script.source(call.callee.span())),
        AstKind::SpreadElement(_) => matches!(script.parent(user).kind(), AstKind::ObjectExpression(_)),
        AstKind::ForInStatement(statement) => statement.right.span().contains_inclusive(reference.span()),
        _ => false,
    }
}
