//! From a text to its tree and scopes, or to its first error.

use std::fmt;

use oxc_allocator::Allocator;
use oxc_ast::AstKind;
use oxc_ast::ast::{BindingIdentifier, IdentifierReference};
use oxc_parser::{ParseOptions, Parser, ParserReturn};
use oxc_semantic::{AstNode, AstNodes, Scoping, SemanticBuilder, SymbolId};
use oxc_span::{GetSpan, LabeledSpan, SourceType, Span};
use oxc_syntax::module_record::ModuleRecord;

use crate::nesting;

#[derive(Debug, Clone, PartialEq)]
pub struct SyntaxError {
    /// Counted from 1.
    pub line: u32,
    pub reason: String,
}

impl SyntaxError {
    fn at(text: &str, offset: usize, reason: &str) -> Self {
        // An error at the end of the text is on its last line of code.
        let before = &text[..text.floor_char_boundary(offset.min(text.trim_end().len()))];
        let line_ends = before.matches(['\n', '\r']).count() - before.matches("\r\n").count();
        Self { line: line_ends as u32 + 1, reason: reason.to_owned() }
    }

    /// Without a primary label, the last one is the error and the others are what it clashes with.
    fn labelled(text: &str, labels: &[LabeledSpan], reason: &str) -> Self {
        let label = labels.iter().max_by_key(|label| (label.primary(), label.offset()));
        Self::at(text, label.map_or(0, LabeledSpan::offset) as usize, reason)
    }
}

impl fmt::Display for SyntaxError {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "line {}: {}", self.line, self.reason)
    }
}

pub(crate) struct Script<'s, 'a> {
    pub text: &'a str,
    /// Each node comes before those inside it.
    pub nodes: &'s AstNodes<'a>,
    pub scoping: &'s Scoping,
    pub module: &'s ModuleRecord<'a>,
}

/// Gives `ask` the text's tree. It fails only for an error after which the parser gives up.
pub(crate) fn read<T: Send>(
    path: &str,
    text: &str,
    ask: impl FnOnce(&Script<'_, '_>) -> T + Send,
) -> Result<T, SyntaxError> {
    on_deep_stack(text, || {
        let allocator = Allocator::default();
        let mut parsed = parse(&allocator, text, source_type(path));
        if parsed.panicked {
            let error = error_of_parser(text, &parsed);
            // Flow's annotations are mostly TypeScript's.
            parsed = parse(&allocator, text, SourceType::tsx());
            if let Some(error) = error.filter(|_| parsed.panicked) {
                return Err(error);
            }
        }
        let semantic = SemanticBuilder::new().with_build_nodes(true).build(&parsed.program).semantic;
        Ok(ask(&Script { text, nodes: semantic.nodes(), scoping: semantic.scoping(), module: &parsed.module_record }))
    })?
}

/// The first error for which an engine would refuse the text. A path that ends in `.jsonc` is JSON that may
/// have comments and trailing commas.
pub fn first_error(path: &str, text: &str) -> Option<SyntaxError> {
    let find = || {
        let allocator = Allocator::default();
        let parsed = parse(&allocator, text, source_type(path));
        let has_code = parsed.panicked || !parsed.program.body.is_empty();
        if path.ends_with(".jsonc") {
            let expression = format!("({text}\n)");
            return error_of_parser(text, &parse(&allocator, &expression, SourceType::script())).filter(|_| has_code);
        }
        if parsed.is_flow_language {
            return None;
        }
        error_of_parser(text, &parsed).or_else(|| {
            let checked =
                SemanticBuilder::new().with_build_nodes(true).with_check_syntax_error(true).build(&parsed.program);
            // An error with a code, such as an overload that has no body yet, is one for TypeScript's checker.
            match checked.diagnostics.errors().find(|error| !error.code.is_some()) {
                Some(early) => Some(SyntaxError::labelled(text, &early.labels, &early.message)),
                None => checked.semantic.nodes().iter().find_map(|node| missing_separator(text, node)),
            }
        })
    };
    on_deep_stack(text, find).unwrap_or_else(Some)
}

/// oxc accepts `{ a: A b: B }` as a type, and TypeScript does not.
fn missing_separator(text: &str, node: &AstNode<'_>) -> Option<SyntaxError> {
    let members = match node.kind() {
        AstKind::TSInterfaceBody(body) => &body.body,
        AstKind::TSTypeLiteral(literal) => &literal.members,
        _ => return None,
    };
    let mut gaps = members.windows(2).map(|pair| pair[0].span().end as usize - 1..pair[1].span().start as usize);
    let gap = gaps.find(|gap| !text.as_bytes()[gap.clone()].iter().any(|byte| b";,\n\r".contains(byte)))?;
    Some(SyntaxError::at(text, gap.end, "Expected `;`"))
}

fn source_type(path: &str) -> SourceType {
    let by_ending = SourceType::from_path(path).unwrap_or(SourceType::unambiguous());
    by_ending.with_jsx(by_ending.is_javascript() || by_ending.is_jsx())
}

fn parse<'a>(allocator: &'a Allocator, text: &'a str, source_type: SourceType) -> ParserReturn<'a> {
    // oxc takes no hashbang after a byte order mark, so a comment of the same length stands in for both.
    let text = text.strip_prefix("\u{feff}#!").map_or(text, |rest| allocator.alloc_concat_strs_array(["//   ", rest]));
    // Any `.js` file may be CommonJS, which is the body of a function.
    let options = ParseOptions { allow_return_outside_function: true, ..ParseOptions::default() };
    Parser::new(allocator, text, source_type).with_options(options).parse()
}

fn error_of_parser(text: &str, parsed: &ParserReturn<'_>) -> Option<SyntaxError> {
    parsed.diagnostics.errors().next().map(|error| SyntaxError::labelled(text, &error.labels, &error.message))
}

fn on_deep_stack<T: Send>(text: &str, work: impl FnOnce() -> T + Send) -> Result<T, SyntaxError> {
    if let Some(offset) = nesting::too_deep_at(text) {
        return Err(SyntaxError::at(text, offset, "it is nested too deeply"));
    }
    let thread = std::thread::Builder::new().stack_size(nesting::STACK_BYTES);
    let result = std::thread::scope(|scope| thread.spawn_scoped(scope, work).ok()?.join().ok());
    result.ok_or_else(|| SyntaxError::at(text, 0, "its parser gave up"))
}

impl<'s, 'a> Script<'s, 'a> {
    pub fn source(&self, span: Span) -> &'a str {
        span.source_text(self.text)
    }

    pub fn parent(&self, node: &AstNode<'a>) -> &'s AstNode<'a> {
        self.nodes.parent_node(node.id())
    }

    /// The nearest node around this one that is more than parentheses or a claim about its type.
    pub fn user_of(&self, node: &AstNode<'a>) -> &'s AstNode<'a> {
        let mut user = self.parent(node);
        while let AstKind::ParenthesizedExpression(_) | AstKind::TSAsExpression(_) | AstKind::TSSatisfiesExpression(_) =
            user.kind()
        {
            user = self.parent(user);
        }
        user
    }

    pub fn symbol_of(&self, reference: &IdentifierReference<'a>) -> Option<SymbolId> {
        self.scoping.get_reference(reference.reference_id.get()?).symbol_id()
    }

    /// Each identifier that is spelled `name`. A private name has its `#`.
    pub fn identifiers(&self, name: &str) -> impl Iterator<Item = &'s AstNode<'a>> {
        self.nodes.iter().filter(move |node| match node.kind() {
            AstKind::BindingIdentifier(BindingIdentifier { name: own, .. })
            | AstKind::IdentifierReference(IdentifierReference { name: own, .. }) => own == name,
            AstKind::IdentifierName(own) => own.name == name,
            AstKind::JSXIdentifier(own) => own.name == name,
            AstKind::PrivateIdentifier(own) => name.strip_prefix('#') == Some(own.name.as_str()),
            _ => false,
        })
    }

    /// The module that a name at the top of the file is imported from.
    pub fn module_of(&self, name: &str) -> Option<&'a str> {
        let symbol = self.scoping.get_root_binding(name.into())?;
        match self.nodes.parent_kind(self.scoping.symbol_declaration(symbol)) {
            AstKind::ImportDeclaration(import) => Some(import.source.value.as_str()),
            _ => None,
        }
    }

    /// Whether the node is the name that its parent declares as a member.
    pub fn is_key(&self, node: &AstNode<'a>) -> bool {
        key_of(self.parent(node).kind()) == Some(node.span())
    }
}

/// Where a member's name is written. A computed one is without its brackets.
pub(crate) fn key_of(member: AstKind<'_>) -> Option<Span> {
    Some(match member {
        AstKind::MethodDefinition(member) => member.key.span(),
        AstKind::PropertyDefinition(member) => member.key.span(),
        AstKind::AccessorProperty(member) => member.key.span(),
        AstKind::ObjectProperty(member) => member.key.span(),
        AstKind::TSPropertySignature(member) => member.key.span(),
        AstKind::TSMethodSignature(member) => member.key.span(),
        AstKind::TSEnumMember(member) => member.id.span(),
        _ => return None,
    })
}
