//! Twig's tags. Extensions add tags of their own, so one that is unknown is read as expressions.

use crate::value::SourceText;
use php_ast::Span;

mod components;
mod elements;
mod expression;
mod faults;
mod flow;
mod html;
mod lexer;
mod outline;
mod tokens;

use std::collections::HashMap;

use faults::fault_in;
use flow::{Frame, Outside};
pub use html::COMPUTED;
use lexer::{Tag, Token, lex};

use super::scope::Scope;
use super::{Call, CallKind, Facts, Fault, Recipient};
use crate::value::{Item, Node};

/// The tags that an `end…` closes.
const PAIRED_TAGS: [&str; 14] = [
    "apply",
    "autoescape",
    "block",
    "cache",
    "component",
    "embed",
    "for",
    "guard",
    "if",
    "macro",
    "sandbox",
    "set",
    "stopwatch",
    "with",
];

/// What is set in one of these ends with it.
const SCOPING_TAGS: [&str; 4] = ["block", "component", "macro", "with"];

const CURRENT_ROUTE: [&str; 5] = ["'_route'", "\"_route\"", "._route", "current_route", "currentRoute"];

struct OpenTag<'a> {
    name: &'a str,
    span: Span,
    first_argument: Node,
    frame: Frame,
}

/// What a name stands for after `import` or `from`. A null template is the one that is being read.
#[derive(Clone)]
enum Import<'a> {
    Template(Node),
    Macro { template: Node, name: &'a str },
}

#[derive(Default)]
struct Parser<'a> {
    source: SourceText<'a>,
    /// The statement that is being read.
    tag: Option<&'a str>,
    scope: Scope,
    outside: Outside,
    open_loops: Vec<flow::Loop<'a>>,
    /// Where the template sets each variable for the last time.
    last_set: HashMap<&'a str, usize>,
    /// The filter whose arguments are being read, and its input.
    filtered: Option<(&'a str, Node)>,
    /// What `extends` and `use` name.
    parents: Vec<Node>,
    /// What is left of the tag, last token first.
    tokens: Vec<(Token<'a>, Span)>,
    /// This is the span of the token that was taken last.
    span: Span,
    depth: usize,
    open_tags: Vec<OpenTag<'a>>,
    imports: HashMap<&'a str, Import<'a>>,
    reads_current_route: bool,
    facts: Facts,
}

pub fn parse(source: &SourceText<'_>) -> Facts {
    let lexed = lex(source);
    let reads_current_route = CURRENT_ROUTE.iter().any(|spelling| source.text.contains(spelling));
    let mut parser = Parser {
        source: source.clone(),
        reads_current_route,
        last_set: flow::last_set(source.text),
        ..Parser::default()
    };
    // The first fault is kept, and the lexer's explains any that follow from it.
    parser.facts.fault = lexed.fault;
    parser.imports.insert("_self", Import::Template(Node::default()));
    let elements = elements::read(source.text, &lexed.html);
    (parser.facts.modules, parser.facts.messages) = outline::read(source, &lexed.tags, &elements);
    for comment in lexed.comments {
        parser.declare_in_comment(comment);
    }
    parser.read_with_components(lexed.tags, &elements);
    if let Some(open) = parser.open_tags.last() {
        parser.fail_at(open.span, format!("`{}` is not closed", open.name));
    }
    // A parent is rendered last, with all that the child has set.
    for parent in std::mem::take(&mut parser.parents) {
        parser.hand_over(Recipient::Parent(parent), Node::default(), true);
    }
    parser.facts.calls.extend(html::read(&SourceText { path: source.path.clone(), text: &lexed.html }));
    parser.facts
}

impl<'a> Parser<'a> {
    /// Gives what the tag prints.
    fn read(&mut self, tag: Tag<'a>) -> Node {
        let innermost = self.open_tags.last().map(|open| open.name);
        if let Some(reason) = fault_in(&tag, innermost) {
            self.fail_at(tag.span, reason);
        }
        self.tokens = tag.tokens.into_iter().rev().collect();
        self.tag = if tag.is_statement { self.name() } else { None };
        if let Some(name) = self.tag {
            self.statement(name);
        }
        self.items(None).pop().map(|item| item.node).unwrap_or_default()
    }

    /// Every name is a slice of the template.
    fn word(&self, name: &'a str) -> Node {
        self.source.word(self.source.span_of(name))
    }

    fn next(&mut self) -> Option<Token<'a>> {
        let (token, span) = self.tokens.pop()?;
        self.span = span;
        Some(token)
    }

    /// The next token, unless it is a literal.
    fn peek(&self) -> Option<&'a str> {
        match self.tokens.last()? {
            (Token::Name(text) | Token::Punctuation(text), _) => Some(text),
            (Token::Literal(..), _) => None,
        }
    }

    /// Takes the next token if it is this one.
    fn eat(&mut self, expected: &str) -> bool {
        let is_next = self.peek() == Some(expected);
        if is_next {
            self.next();
        }
        is_next
    }

    fn eat_any(&mut self, choices: &[&str]) -> bool {
        choices.iter().any(|choice| self.eat(choice))
    }

    /// Takes the next token if it is a name.
    fn name(&mut self) -> Option<&'a str> {
        let Some(&(Token::Name(name), _)) = self.tokens.last() else { return None };
        self.next();
        Some(name)
    }

    fn record(&mut self, kind: CallKind, name: &str, span: Span, arguments: impl IntoIterator<Item = impl Into<Item>>) {
        self.facts.calls.push(Call::new(kind, name, span, arguments));
    }

    fn record_guard(&mut self, name: &str, span: Span) {
        self.record(CallKind::Guard, name, span, Vec::<Item>::new());
    }

    fn fail(&mut self, reason: impl Into<String>) {
        self.fail_at(self.span, reason);
    }

    fn fail_at(&mut self, span: Span, reason: impl Into<String>) {
        self.facts.fault.get_or_insert_with(|| Fault::at(self.source.text, span.start, reason));
    }

    fn statement(&mut self, tag: &'a str) {
        let span = self.span;
        let mut frame = self.frame();
        let has_body = self.has_body(tag);
        let arguments = self.tag_arguments(tag, span, has_body);
        if has_body {
            if tag == "set" {
                frame = self.frame();
            }
            let first_argument = arguments.first().cloned().unwrap_or_default();
            self.open_tags.push(OpenTag { name: tag, span, first_argument, frame });
        } else if let Some(ended) = tag.strip_prefix("end")
            && PAIRED_TAGS.contains(&ended)
        {
            self.end(tag, ended);
        } else if matches!(tag, "else" | "elseif")
            && let Some(open) = self.open_tags.pop()
        {
            self.leave_branch(open.frame);
            self.open_tags.push(OpenTag { frame: self.frame(), ..open });
        }
        if !arguments.is_empty() {
            self.record(CallKind::Tag, tag, span, arguments);
        }
    }

    fn end(&mut self, tag: &str, ended: &str) {
        match self.open_tags.pop() {
            Some(open) if open.name != ended => self.fail(format!("`{tag}` does not end the tag that is open")),
            None => self.fail(format!("`{tag}` does not end the tag that is open")),
            Some(open) if ended == "embed" => self.end_embed(open.first_argument, open.frame),
            Some(open) if SCOPING_TAGS.contains(&ended) => self.leave(open.frame),
            Some(open) if ended == "for" => self.end_loop(open.frame),
            Some(open) => self.leave_branch(open.frame),
        }
    }

    /// Reads those of a tag's arguments that can name something.
    fn tag_arguments(&mut self, tag: &str, span: Span, has_body: bool) -> Vec<Node> {
        let mut arguments = Vec::new();
        match tag {
            "block" | "macro" => {
                let name = self.name();
                arguments.extend(name.map(|name| self.word(name)));
                arguments.extend(self.embedded_template(span));
                match name {
                    Some(name) if tag == "macro" => self.begin_macro(name),
                    Some(name) => self.begin_block(name, has_body),
                    None => {}
                }
            }
            "component" => {
                let name = self.name().map(|name| self.word(name)).unwrap_or_else(|| self.expression());
                let (props, _) = self.passed_variables();
                self.hand_over(Recipient::Component(name.clone()), props, false);
                self.begin_component();
                arguments.push(name);
            }
            "set" => self.set_variables(),
            "do" => self.assign_in_do(),
            "for" => self.begin_loop(),
            "types" => self.declare_types(),
            "with" => {
                let (variables, with_context) = self.passed_variables();
                self.begin_with(&variables, if with_context { Outside::Context } else { Outside::Unknown });
            }
            "extends" | "include" | "embed" | "use" | "import" | "from" => {
                let template = self.expression();
                match tag {
                    "import" => self.import_template(&template),
                    "from" => self.import_macros(&template),
                    "extends" | "use" => self.parents.push(template.clone()),
                    _ => {}
                }
                let ignores_missing = self.eat("ignore");
                if matches!(tag, "include" | "embed") {
                    let (variables, with_context) = self.passed_variables();
                    self.hand_over(Recipient::Template(template.clone()), variables.clone(), with_context);
                    if tag == "embed" {
                        let outside = if with_context { Outside::ContextOrOther } else { Outside::Unknown };
                        self.begin_with(&variables, outside);
                    }
                }
                arguments.extend([template, Node::boolean(span, ignores_missing)]);
            }
            "form_theme" => {
                let _form = self.expression();
                self.eat("with");
                while !self.tokens.is_empty() && !matches!(self.peek(), Some("only" | ")" | "]" | "}" | ":")) {
                    let themes = self.expression();
                    arguments.extend(themes.list().into_iter().cloned());
                }
            }
            "guard" => {
                let _kind = self.name();
                if let Some(name) = self.name() {
                    self.record_guard(name, span);
                }
            }
            "apply" => {
                // Its first filter has no `|` before it.
                self.tokens.push((Token::Punctuation("|"), span));
                self.postfix(Node::default());
            }
            _ => {}
        }
        arguments
    }

    /// The template whose blocks are overridden here, inside `embed` or `component`.
    fn embedded_template(&self, span: Span) -> Option<Node> {
        self.open_tags.iter().rev().find_map(|open| match open.name {
            "embed" => Some(open.first_argument.clone()),
            "component" => Some(Node::unknown(span)),
            _ => None,
        })
    }

    /// `{% block a b %}` and `{% set a = b %}` have none.
    fn has_body(&self, tag: &str) -> bool {
        match tag {
            "block" => self.tokens.len() <= 1,
            "set" => !self.tokens.iter().any(|(token, _)| *token == Token::Punctuation("=")),
            _ => PAIRED_TAGS.contains(&tag),
        }
    }

    fn import_template(&mut self, template: &Node) {
        if let Some(alias) = self.alias() {
            self.imports.insert(alias, Import::Template(template.clone()));
        }
    }

    fn import_macros(&mut self, template: &Node) {
        while self.eat_any(&["import", ","])
            && let Some(name) = self.name()
        {
            let alias = self.alias().unwrap_or(name);
            self.imports.insert(alias, Import::Macro { template: template.clone(), name });
        }
    }

    fn alias(&mut self) -> Option<&'a str> {
        if self.eat("as") { self.name() } else { None }
    }
}
