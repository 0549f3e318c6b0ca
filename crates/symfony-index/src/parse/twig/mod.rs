//! Twig's tags. Extensions add tags of their own, so one that is unknown is read as expressions.

mod elements;
mod expression;
mod faults;
mod html;
mod lexer;
mod outline;
mod tokens;

use std::collections::HashMap;

use faults::fault_in;
pub use html::COMPUTED;
use lexer::{Tag, Token, lex};

use super::{Call, CallKind, Facts, Fault};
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

const CURRENT_ROUTE: [&str; 5] = ["'_route'", "\"_route\"", "._route", "current_route", "currentRoute"];

struct OpenTag<'a> {
    name: &'a str,
    line: u32,
    first_argument: Node,
}

/// What a name stands for after `import` or `from`. A null template is the one that is being read.
#[derive(Clone)]
enum Import<'a> {
    Template(Node),
    Macro { template: Node, name: &'a str },
}

#[derive(Default)]
struct Parser<'a> {
    /// What is left of the tag, last token first.
    tokens: Vec<(Token<'a>, u32)>,
    /// Of the token that was taken last.
    line: u32,
    depth: usize,
    open_tags: Vec<OpenTag<'a>>,
    imports: HashMap<&'a str, Import<'a>>,
    reads_current_route: bool,
    facts: Facts,
}

pub fn parse(source: &str) -> Facts {
    let lexed = lex(source);
    let reads_current_route = CURRENT_ROUTE.iter().any(|spelling| source.contains(spelling));
    let mut parser = Parser { reads_current_route, ..Parser::default() };
    // The first fault is kept, and the lexer's explains any that follow from it.
    parser.facts.fault = lexed.fault;
    parser.imports.insert("_self", Import::Template(Node::default()));
    (parser.facts.modules, parser.facts.messages) = outline::read(source, &lexed.tags);
    parser.read(lexed.tags);
    if let Some(open) = parser.open_tags.last() {
        parser.facts.fault.get_or_insert(Fault::new(open.line, format!("`{}` is not closed", open.name)));
    }
    let markup = html::read(&lexed.html);
    // What HTML's tokenizer makes of a component's tag can differ from what Twig's does, so that is no fault.
    let fault = parser.facts.fault.take();
    parser.read(lex(&markup.expressions).tags);
    let mut facts = Facts { fault, ..parser.facts };
    facts.calls.extend(markup.calls);
    facts
}

impl<'a> Parser<'a> {
    fn read(&mut self, tags: Vec<Tag<'a>>) {
        for tag in tags {
            let innermost = self.open_tags.last().map(|open| open.name);
            if let Some(reason) = fault_in(&tag, innermost) {
                self.facts.fault.get_or_insert(Fault::new(tag.line, reason));
            }
            self.tokens = tag.tokens.into_iter().rev().collect();
            if tag.is_statement
                && let Some(name) = self.name()
            {
                self.statement(name);
            }
            self.items(None);
        }
    }

    fn next(&mut self) -> Option<Token<'a>> {
        let (token, line) = self.tokens.pop()?;
        self.line = line;
        Some(token)
    }

    /// The next token, unless it is a literal.
    fn peek(&self) -> Option<&'a str> {
        match self.tokens.last()? {
            (Token::Name(text) | Token::Punctuation(text), _) => Some(text),
            (Token::Literal(_), _) => None,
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

    fn record(&mut self, kind: CallKind, name: &str, line: u32, arguments: impl IntoIterator<Item = impl Into<Item>>) {
        self.facts.calls.push(Call::new(kind, name, line, arguments));
    }

    fn record_guard(&mut self, name: &str, line: u32) {
        self.record(CallKind::Guard, name, line, Vec::<Item>::new());
    }

    fn fail(&mut self, reason: impl Into<String>) {
        self.facts.fault.get_or_insert(Fault::new(self.line, reason));
    }

    fn statement(&mut self, tag: &'a str) {
        let line = self.line;
        let arguments = self.tag_arguments(tag, line);
        if self.has_body(tag) {
            let first_argument = arguments.first().cloned().unwrap_or_default();
            self.open_tags.push(OpenTag { name: tag, line, first_argument });
        } else if let Some(ended) = tag.strip_prefix("end")
            && PAIRED_TAGS.contains(&ended)
        {
            let innermost = self.open_tags.pop().map(|open| open.name);
            if innermost != Some(ended) {
                self.fail(format!("`{tag}` does not end the tag that is open"));
            }
        }
        if !arguments.is_empty() {
            self.record(CallKind::Tag, tag, line, arguments);
        }
    }

    /// Reads those of a tag's arguments that can name something.
    fn tag_arguments(&mut self, tag: &str, line: u32) -> Vec<Node> {
        let mut arguments = Vec::new();
        match tag {
            "block" | "macro" => {
                arguments.extend(self.name().map(|name| Node::string(line, name)));
                arguments.extend(self.embedded_template(line));
            }
            "component" => match self.name() {
                Some(name) => arguments.push(Node::string(line, name)),
                None => arguments.push(self.expression()),
            },
            "extends" | "include" | "embed" | "use" | "import" | "from" => {
                let template = self.expression();
                match tag {
                    "import" => self.import_template(&template),
                    "from" => self.import_macros(&template),
                    _ => {}
                }
                let ignores_missing = self.eat("ignore");
                arguments.extend([template, Node::boolean(line, ignores_missing)]);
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
                    self.record_guard(name, line);
                }
            }
            "apply" => {
                // Its first filter has no `|` before it.
                self.tokens.push((Token::Punctuation("|"), line));
                self.postfix(Node::default());
            }
            _ => {}
        }
        arguments
    }

    /// The template whose blocks are overridden here, inside `embed` or `component`.
    fn embedded_template(&self, line: u32) -> Option<Node> {
        self.open_tags.iter().rev().find_map(|open| match open.name {
            "embed" => Some(open.first_argument.clone()),
            "component" => Some(Node::unknown(line)),
            _ => None,
        })
    }

    /// `{% block a b %}` and `{% set a = b %}` have none.
    fn has_body(&self, tag: &str) -> bool {
        match tag {
            "block" => self.tokens.is_empty(),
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
