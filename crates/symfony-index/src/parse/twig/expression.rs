//! Twig's expressions, as far as they tell a value or call something.

use super::lexer::Token;
use super::{Import, Parser};
use crate::parse::{CallKind, MAX_DEPTH, TOO_DEEP};
use crate::value::{Item, Node, Value};

const WORD_OPERATORS: [&str; 10] = ["and", "or", "xor", "not", "in", "is", "matches", "starts", "ends", "has"];
/// As in `not in`, `starts with` and `has some`.
const SECOND_WORDS: [&str; 4] = ["in", "with", "some", "every"];
const COMPARISONS: [&str; 6] = ["==", "!=", "===", "!==", "in", "not"];
const UNARY_OPERATORS: [&str; 4] = ["not", "-", "+", "..."];
/// Words of tags and of `b-and`, which brackets can follow.
const KEYWORDS: [&str; 12] = ["and", "as", "from", "if", "in", "into", "only", "or", "tags", "ttl", "with", "xor"];
/// Punctuation that ends an expression.
const TERMINATORS: [&str; 6] = [")", "]", "}", ",", ":", "="];

impl<'a> Parser<'a> {
    /// Up to `closing`, or to the end of the tag. The lexer has seen to it that brackets match.
    pub(super) fn items(&mut self, closing: Option<&str>) -> Vec<Item> {
        let mut items = Vec::new();
        while !self.tokens.is_empty() {
            if closing.is_some_and(|closing| self.eat(closing)) {
                break;
            }
            let tokens_before = self.tokens.len();
            items.push(self.item());
            self.eat(",");
            // Skip what starts no expression, or this would never end.
            if self.tokens.len() == tokens_before {
                self.next();
            }
        }
        items
    }

    fn item(&mut self) -> Item {
        let first = match self.tokens[..] {
            // A bare key, which is no variable.
            [.., (Token::Punctuation(":" | "="), _), (Token::Name(key), line)] => {
                self.next();
                Node::string(line, key)
            }
            _ => self.expression(),
        };
        if !self.eat_any(&[":", "="]) {
            return first.into();
        }
        let item = Item { key: Some(first), node: self.expression() };
        if let Some(name) = item.name().filter(|name| name.starts_with("data-")) {
            self.record(CallKind::Attribute, name, item.line(), [item.node.clone()]);
        }
        item
    }

    fn arguments(&mut self) -> Vec<Item> {
        if self.eat("(") { self.items(Some(")")) } else { Vec::new() }
    }

    /// Precedence does not matter here: any operator but `~` and the conditions gives an unknown value.
    pub(super) fn expression(&mut self) -> Node {
        self.depth += 1;
        if self.depth > MAX_DEPTH {
            self.fail(TOO_DEEP);
            self.tokens.clear();
        }
        let mut node = self.operand();
        while let Some(operator) = self.binary_operator() {
            node = Node { line: node.line, value: self.operation(node, operator) };
        }
        self.depth -= 1;
        node
    }

    fn binary_operator(&mut self) -> Option<&'a str> {
        let operator = match self.tokens.last()? {
            (Token::Punctuation(sign), _) if !TERMINATORS.contains(sign) => *sign,
            (Token::Name(word), _) if WORD_OPERATORS.contains(word) => *word,
            _ => return None,
        };
        self.next();
        Some(operator)
    }

    /// Reads what follows the operator.
    fn operation(&mut self, left: Node, operator: &str) -> Value {
        match operator {
            "~" => {
                let mut parts = if let Value::Concat(parts) = left.value { parts } else { vec![left] };
                parts.push(self.operand());
                Value::Concat(parts)
            }
            "?:" | "??" => Value::Either(vec![left, self.expression()]),
            "?" => {
                let if_true = self.expression();
                let if_false = if self.eat(":") { self.expression() } else { Node::default() };
                Value::Either(vec![if_true, if_false])
            }
            "is" => {
                self.eat("not");
                let test = self.name().unwrap_or_default();
                // `same as`, `divisible by`
                self.eat_any(&["as", "by"]);
                let line = self.line;
                let arguments = self.arguments();
                if test == "same" {
                    self.record_comparison(arguments.iter().map(|argument| &argument.node));
                }
                self.record(CallKind::Test, test, line, arguments);
                Value::Unknown
            }
            _ => {
                self.eat_any(&SECOND_WORDS);
                let right = self.operand();
                if COMPARISONS.contains(&operator) {
                    self.record_comparison([&left, &right]);
                }
                Value::Unknown
            }
        }
    }

    fn record_comparison<'node>(&mut self, operands: impl IntoIterator<Item = &'node Node>) {
        if !self.reads_current_route {
            return;
        }
        let texts = operands.into_iter().flat_map(Node::list).filter(|operand| operand.text().is_some());
        self.record(CallKind::Comparison, "", self.line, texts.cloned());
    }

    /// Whether `is defined` or `is not defined` comes next.
    fn is_tested(&self) -> bool {
        let mut following =
            self.tokens.iter().rev().map(|(token, _)| token).filter(|token| **token != Token::Name("not"));
        following.next() == Some(&Token::Name("is")) && following.next() == Some(&Token::Name("defined"))
    }

    fn function_call(&mut self, name: &str, line: u32) {
        let arguments = self.arguments();
        if self.is_tested()
            && let Some(tested) = arguments.first().and_then(|argument| argument.node.text())
        {
            self.record_guard(tested, line);
        }
        self.record(CallKind::Function, name, line, arguments);
    }

    fn record_with_arguments(&mut self, kind: CallKind, name: &str, line: u32) {
        let arguments = self.arguments();
        self.record(kind, name, line, arguments);
    }

    fn operand(&mut self) -> Node {
        let mut has_unary_operator = false;
        while self.eat_any(&UNARY_OPERATORS) {
            has_unary_operator = true;
        }
        // As in `list[1:]`, an operand can be absent.
        if matches!(self.peek(), Some(")" | "]" | "}" | ":")) {
            return Node::default();
        }
        let token = self.next();
        let line = self.line;
        let node = match token {
            Some(Token::Literal(text)) => {
                if text.ends_with(".twig") {
                    self.record(CallKind::Mention, "", line, [Node::string(line, &text)]);
                }
                Node::string(line, text)
            }
            Some(Token::Name(name)) => Node { line, value: self.variable_or_call(name, line) },
            Some(Token::Punctuation("(")) => match &mut self.items(Some(")"))[..] {
                [only] => std::mem::take(&mut only.node),
                _ => Node::unknown(line),
            },
            Some(Token::Punctuation("[")) => Node::array(line, self.items(Some("]"))),
            Some(Token::Punctuation("{")) => Node::array(line, self.items(Some("}"))),
            _ => return Node::unknown(line),
        };
        let node = self.postfix(node);
        if has_unary_operator { Node::unknown(line) } else { node }
    }

    fn variable_or_call(&mut self, name: &str, line: u32) -> Value {
        match (name, self.imports.get(name).cloned(), self.peek()) {
            ("true" | "false", ..) => return Value::Bool(name == "true"),
            ("null" | "none", ..) => return Value::Null,
            (_, Some(Import::Template(template)), Some("." | "?.")) => {
                self.next();
                match self.name() {
                    Some(name) => self.macro_call(template, name, line),
                    // `macros.(name)(…)`
                    None => {
                        self.arguments();
                        self.arguments();
                    }
                }
            }
            (_, Some(Import::Macro { name, .. }), Some("is")) if self.is_tested() => self.record_guard(name, line),
            (_, Some(Import::Macro { template, name }), Some("(")) => self.macro_call(template, name, line),
            ("_self", ..) => return Value::Null,
            (.., Some("(")) if !KEYWORDS.contains(&name) => self.function_call(name, line),
            _ => {}
        }
        Value::Unknown
    }

    fn macro_call(&mut self, template: Node, name: &str, line: u32) {
        self.record(CallKind::Macro, name, line, [template]);
        self.arguments();
        if self.is_tested() {
            self.record_guard(name, line);
        }
    }

    /// Attributes, filters and subscripts.
    pub(super) fn postfix(&mut self, mut node: Node) -> Node {
        while let Some(sign @ ("." | "?." | "|" | "[")) = self.peek() {
            self.next();
            if sign == "[" {
                self.items(Some("]"));
            } else if let Some(name) = self.name() {
                let kind = if sign == "|" { CallKind::Filter } else { CallKind::Member };
                self.record_with_arguments(kind, name, self.line);
            } else if matches!(self.tokens.last(), Some((Token::Literal(_), _))) {
                // `list.0`
                self.next();
            } else {
                // `post.(name)` is `attribute(post, name)`.
                let mut arguments = self.arguments();
                arguments.insert(0, Node::unknown(node.line).into());
                self.record(CallKind::Function, "attribute", self.line, arguments);
            }
            node = Node::unknown(node.line);
        }
        node
    }
}
