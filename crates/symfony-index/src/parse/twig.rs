//! Twig's expressions and tags. Extensions add tags of their own, so one that is unknown is read as expressions.

use std::collections::HashMap;

use super::twig_faults::fault_in;
use super::twig_lexer::{Token, lex};
use super::{Call, Facts, Kind, MOST_DEPTH, html};
use crate::value::{Item, Node, Value};

const WITH_AN_END: [&str; 13] = [
    "apply",
    "autoescape",
    "block",
    "cache",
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
const WORD_OPERATORS: [&str; 9] = ["and", "or", "xor", "not", "in", "matches", "starts", "ends", "has"];

#[derive(Default)]
struct Parser<'a> {
    /// What is left of the tag, last token first.
    tokens: Vec<(Token<'a>, u32)>,
    line: u32,
    depth: usize,
    /// Each open tag, with its line and first argument.
    open: Vec<(&'a str, u32, Node)>,
    /// What `import` and `from` have named: the template and, after `from`, the macro.
    imported: HashMap<&'a str, (Node, Option<&'a str>)>,
    facts: Facts,
}

pub fn parse(source: &str) -> Facts {
    let (lexed, mut parser) = (lex(source), Parser::default());
    parser.imported.insert("_self", (Node::default(), None));
    for tag in lexed.tags {
        if let Some(reason) = fault_in(&tag, parser.open.last().map(|(name, ..)| *name)) {
            parser.facts.error.get_or_insert((tag.line, reason));
        }
        parser.tokens = tag.tokens.into_iter().rev().collect();
        if tag.is_statement
            && let Some(name) = parser.name()
        {
            parser.statement(name);
        }
        parser.items("");
    }
    let unclosed = parser.open.pop().map(|(name, line, _)| (line, format!("`{name}` is not closed")));
    parser.facts.calls.extend(html::calls(&lexed.html));
    Facts { error: lexed.error.or(parser.facts.error.take()).or(unclosed), ..parser.facts }
}

impl<'a> Parser<'a> {
    fn next(&mut self) -> Option<Token<'a>> {
        let (token, line) = self.tokens.pop()?;
        self.line = line;
        Some(token)
    }

    /// The next token, if it is a word or a sign.
    fn peek(&self) -> &'a str {
        if let Some((Token::Name(word) | Token::Sign(word), _)) = self.tokens.last() { word } else { "" }
    }

    fn eat(&mut self, word: &str) -> bool {
        self.peek() == word && self.next().is_some()
    }

    fn name(&mut self) -> Option<&'a str> {
        let Some(&(Token::Name(name), _)) = self.tokens.last() else { return None };
        self.next().map(|_| name)
    }

    fn record(&mut self, kind: Kind, name: &str, line: u32, arguments: impl IntoIterator<Item = impl Into<Item>>) {
        self.facts.calls.push(Call::new(kind, name, line, arguments));
    }

    fn fail(&mut self, reason: String) {
        self.facts.error.get_or_insert((self.line, reason));
    }

    fn statement(&mut self, tag: &'a str) {
        let (line, mut arguments) = (self.line, Vec::new());
        match tag {
            "block" | "macro" => {
                let embedding = self.open.iter().rev().find(|it| ["embed", "component"].contains(&it.0));
                let embedded = embedding.map(|it| if it.0 == "embed" { it.2.clone() } else { Node::unknown(line) });
                arguments.extend(self.name().map(|name| Node::of(line, name)).into_iter().chain(embedded));
            }
            "component" => arguments.push(self.name().map_or_else(|| self.expression(), |name| Node::of(line, name))),
            "extends" | "include" | "embed" | "use" | "import" | "from" => {
                let template = self.expression();
                self.imports(tag, &template);
                arguments.extend([template, Node { line, value: Value::Flag(self.eat("ignore")) }]);
            }
            "form_theme" => {
                self.expression();
                self.eat("with");
                while !self.tokens.is_empty() && !["only", ")", "]", "}", ":"].contains(&self.peek()) {
                    arguments.extend(self.expression().list().into_iter().cloned());
                }
            }
            "apply" => {
                self.tokens.push((Token::Sign("|"), line));
                self.postfix(Node::default());
            }
            _ => {}
        }
        // `{% block a b %}` and `{% set a = b %}` are whole.
        let is_whole = match tag {
            "block" => !self.tokens.is_empty(),
            _ => tag == "set" && self.tokens.iter().any(|it| it.0 == Token::Sign("=")),
        };
        let has_end = |name: &str| WITH_AN_END.contains(&name) || name == "component";
        if has_end(tag) && !is_whole {
            self.open.push((tag, line, arguments.first().cloned().unwrap_or_default()));
        } else if let Some(ended) = tag.strip_prefix("end").filter(|name| has_end(name))
            && self.open.pop().is_none_or(|(name, ..)| name != ended)
        {
            self.fail(format!("`{tag}` does not end the tag that is open"));
        }
        if !arguments.is_empty() {
            self.record(Kind::Tag, tag, line, arguments);
        }
    }

    fn imports(&mut self, tag: &str, template: &Node) {
        if tag == "import"
            && self.eat("as")
            && let Some(alias) = self.name()
        {
            self.imported.insert(alias, (template.clone(), None));
        }
        while tag == "from"
            && (self.eat("import") || self.eat(","))
            && let Some(name) = self.name()
        {
            let alias = if self.eat("as") { self.name() } else { None };
            self.imported.insert(alias.unwrap_or(name), (template.clone(), Some(name)));
        }
    }

    /// Up to `end`, or to the end of the tag. The lexer has seen to it that brackets match.
    fn items(&mut self, end: &str) -> Vec<Item> {
        let mut items = Vec::new();
        while !self.tokens.is_empty() && (end.is_empty() || !self.eat(end)) {
            let before = self.tokens.len();
            let key = match &self.tokens[..] {
                [.., (Token::Sign(":" | "="), _), (Token::Name(name), line)] => Some(Node::of(*line, *name)),
                _ => None,
            };
            let first = key.inspect(|_| drop(self.next())).unwrap_or_else(|| self.expression());
            let has_key = self.eat(":") || self.eat("=");
            let item = if has_key { Item { key: Some(first), node: self.expression() } } else { first.into() };
            if let Some(name) = item.name().filter(|name| name.starts_with("data-")) {
                self.record(Kind::Attribute, name, item.line(), [item.node.clone()]);
            }
            items.push(item);
            if !self.eat(",") && self.tokens.len() == before {
                self.next();
            }
        }
        items
    }

    fn arguments(&mut self) -> Vec<Item> {
        if self.eat("(") { self.items(")") } else { Vec::new() }
    }

    /// Precedence does not matter here: any operator but `~` and the conditions gives an unknown value.
    fn expression(&mut self) -> Node {
        self.depth += 1;
        if self.depth > MOST_DEPTH {
            self.fail("it is nested too deeply".into());
            self.tokens.clear();
        }
        let mut node = self.operand();
        loop {
            let (line, operator) = (node.line, self.peek());
            let is_sign = matches!(self.tokens.last(), Some((Token::Sign(_), _)));
            if !(is_sign || operator == "is" || WORD_OPERATORS.contains(&operator))
                || [")", "]", "}", ",", ":", "="].contains(&operator)
            {
                self.depth -= 1;
                return node;
            }
            self.next();
            let value = match operator {
                "~" => {
                    let mut parts = if let Value::Joined(parts) = node.value { parts } else { vec![node] };
                    parts.push(self.operand());
                    Value::Joined(parts)
                }
                "?:" | "??" => Value::Either(vec![node, self.expression()]),
                "?" => Value::Either(vec![
                    self.expression(),
                    if self.eat(":") { self.expression() } else { Node::default() },
                ]),
                "is" => {
                    self.eat("not");
                    let (name, _) = (self.name().unwrap_or_default(), self.eat("as") || self.eat("by"));
                    let (line, arguments) = (self.line, self.arguments());
                    self.record(Kind::Test, name, line, arguments);
                    Value::Unknown
                }
                _ => {
                    let _ = ["in", "with", "some", "every"].into_iter().any(|second| self.eat(second));
                    self.operand();
                    Value::Unknown
                }
            };
            node = Node { line, value };
        }
    }

    fn operand(&mut self) -> Node {
        let mut is_plain = true;
        while ["not", "-", "+", "..."].into_iter().any(|sign| self.eat(sign)) {
            is_plain = false;
        }
        // As in `list[1:]`, an operand can be absent.
        if [")", "]", "}", ":"].contains(&self.peek()) {
            return Node::default();
        }
        let (token, line) = (self.next(), self.line);
        let node = match token {
            Some(Token::Text(text)) => {
                if text.ends_with(".twig") {
                    self.record(Kind::Mention, "", line, [Node::of(line, &text)]);
                }
                Node::of(line, text)
            }
            Some(Token::Name(name)) => self.named(name, line),
            Some(Token::Sign("(")) => match &mut self.items(")")[..] {
                [only] => std::mem::take(&mut only.node),
                _ => Node::unknown(line),
            },
            Some(Token::Sign("[")) => Node::array(line, self.items("]")),
            Some(Token::Sign("{")) => Node::array(line, self.items("}")),
            _ => return Node::unknown(line),
        };
        let node = self.postfix(node);
        if is_plain { node } else { Node::unknown(line) }
    }

    fn named(&mut self, name: &str, line: u32) -> Node {
        let value = match (name, self.imported.get(name).cloned(), self.peek()) {
            ("true" | "false", ..) => Value::Flag(name == "true"),
            ("null" | "none", ..) => Value::Null,
            (_, Some((template, member)), sign) if sign == member.map_or(".", |_| "(") => {
                let member = member.or_else(|| self.next().and_then(|_| self.name())).unwrap_or_default();
                self.record(Kind::Macro, member, line, [template]);
                self.arguments();
                Value::Unknown
            }
            ("_self", ..) => Value::Null,
            (.., "(") => {
                let arguments = self.arguments();
                self.record(Kind::Function, name, line, arguments);
                Value::Unknown
            }
            _ => Value::Unknown,
        };
        Node { line, value }
    }

    fn postfix(&mut self, mut node: Node) -> Node {
        while let sign @ ("." | "?." | "|" | "[") = self.peek() {
            self.next();
            if sign == "[" {
                self.items("]");
            } else if let Some(name) = self.name() {
                let (line, arguments) = (self.line, self.arguments());
                self.record(if sign == "|" { Kind::Filter } else { Kind::Member }, name, line, arguments);
            } else if matches!(self.tokens.last(), Some((Token::Text(_), _))) {
                self.next();
            } else {
                self.arguments();
            }
            node = Node::unknown(node.line);
        }
        node
    }
}
