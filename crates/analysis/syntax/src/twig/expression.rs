//! Twig's expressions, as far as they tell a value or call something.

use php_ast::Span;

use super::lexer::Token;
use super::{Import, Parser};
use crate::value::{Derivation, Item, Node, Value};
use crate::{CallKind, MAX_DEPTH, Recipient, TOO_DEEP};

const WORD_OPERATORS: [&str; 10] = ["and", "or", "xor", "not", "in", "is", "matches", "starts", "ends", "has"];
/// As in `not in`, `starts with` and `has some`.
const SECOND_WORDS: [&str; 4] = ["in", "with", "some", "every"];
const COMPARISONS: [&str; 6] = ["==", "!=", "===", "!==", "in", "not"];
const UNARY_OPERATORS: [&str; 4] = ["not", "-", "+", "..."];
/// Words of tags, which brackets can follow.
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
            let shorthand = self.peek().filter(|_| closing == Some("}"));
            let mut item = self.item();
            // `{ post }` is `{ post: post }`.
            if item.key.is_none() && self.tokens.len() + 1 == tokens_before {
                item.key = shorthand.map(|name| Node::string(self.span, name));
            }
            items.push(item);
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
            [.., (Token::Punctuation(":" | "="), _), (Token::Name(key), _)] => {
                self.next();
                self.word(key)
            }
            _ => self.arrow_function().unwrap_or_else(|| self.expression()),
        };
        if !self.eat_any(&[":", "="]) {
            return first.into();
        }
        let item = Item { key: Some(first), node: self.arrow_function().unwrap_or_else(|| self.expression()) };
        if let Some(name) = item.name().filter(|name| name.starts_with("data-")) {
            self.record(CallKind::Attribute, name, item.span(), [item.node.clone()]);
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
            let start = node.span;
            let value = self.operation(node, operator);
            node = Node::new(start.merge(self.span), value);
        }
        self.depth -= 1;
        node
    }

    fn binary_operator(&mut self) -> Option<&'a str> {
        // Of `b-and`, the last word is operator enough.
        if matches!(
            self.tokens[..],
            [.., (Token::Name("and" | "or" | "xor"), _), (Token::Punctuation("-"), _), (Token::Name("b"), _)]
        ) {
            self.tokens.truncate(self.tokens.len() - 2);
        }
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
                let span = self.span;
                // `same as`, `divisible by`
                self.eat_any(&["as", "by"]);
                let arguments = self.arguments();
                if test == "same" {
                    self.record_comparison(arguments.iter().map(|argument| &argument.node));
                }
                self.record(CallKind::Test, test, span, arguments);
                Derivation::Scalar.into()
            }
            _ => {
                self.eat_any(&SECOND_WORDS);
                let right = self.arrow_function().unwrap_or_else(|| self.operand());
                if COMPARISONS.contains(&operator) {
                    self.record_comparison([&left, &right]);
                }
                Derivation::Scalar.into()
            }
        }
    }

    fn record_comparison<'node>(&mut self, operands: impl IntoIterator<Item = &'node Node>) {
        if !self.reads_current_route {
            return;
        }
        let texts = operands.into_iter().flat_map(Node::list).filter(|operand| operand.text().is_some());
        self.record(CallKind::Comparison, "", self.span, texts.cloned());
    }

    /// Whether `is defined` or `is not defined` comes next.
    fn is_tested(&self) -> bool {
        let mut following =
            self.tokens.iter().rev().map(|(token, _)| token).filter(|token| **token != Token::Name("not"));
        following.next() == Some(&Token::Name("is")) && following.next() == Some(&Token::Name("defined"))
    }

    fn function_call(&mut self, name: &str, span: Span) -> Value {
        let arguments = Node::array(span, self.arguments());
        if self.is_tested()
            && let Some(tested) = arguments.at(0).text()
        {
            self.record_guard(tested, span);
        }
        self.record(CallKind::Function, name, span, arguments.items().to_vec());
        let first = arguments.at(0).clone();
        match name {
            "attribute" => {
                return self.read_attribute(first, arguments.at(1).clone(), !arguments.at(2).is_null()).value;
            }
            "include" | "include_only" => {
                let template = Recipient::Template(arguments.argument(0, "template").clone());
                let with_context = name == "include" && !arguments.argument(2, "with_context").is_false();
                self.hand_over(template, arguments.argument(1, "variables").clone(), with_context);
            }
            "block" => {
                self.hand_over(Recipient::Block(first.text().unwrap_or_default().to_owned()), Node::default(), true)
            }
            "component" => self.hand_over(Recipient::Component(first), arguments.at(1).clone(), false),
            _ => {}
        }
        Derivation::TwigFunction { name: name.to_owned(), arguments }.into()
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
        let span = self.span;
        let node = match token {
            Some(Token::Literal(text)) => {
                if text.ends_with(".twig") {
                    self.record(CallKind::Mention, "", span, [Node::string(span, &text)]);
                }
                Node::string(span, text)
            }
            Some(Token::Name(name)) => Node::new(span, self.variable_or_call(name, span)),
            Some(Token::Punctuation("(")) => match &mut self.items(Some(")"))[..] {
                [only] => std::mem::take(&mut only.node),
                _ => Node::unknown(span),
            },
            Some(Token::Punctuation("[")) => Node::array(span, self.items(Some("]"))),
            Some(Token::Punctuation("{")) => Node::array(span, self.items(Some("}"))),
            _ => return Node::unknown(span),
        };
        let node = self.postfix(node);
        if self.is_tested() || self.peek() == Some("??") {
            self.guard(&node);
        }
        if has_unary_operator { Node::unknown(span) } else { node }
    }

    fn variable_or_call(&mut self, name: &'a str, span: Span) -> Value {
        match (name, self.imports.get(name).cloned(), self.peek()) {
            ("true" | "false", ..) => return Value::Bool(name == "true"),
            ("null" | "none", ..) => return Value::Null,
            (_, Some(Import::Template(template)), Some("." | "?.")) => {
                self.next();
                match self.name() {
                    Some(name) => self.macro_call(template, name, span),
                    // `macros.(name)(…)`
                    None => {
                        self.arguments();
                        self.arguments();
                    }
                }
            }
            (_, Some(Import::Macro { name, .. }), Some("is")) if self.is_tested() => self.record_guard(name, span),
            (_, Some(Import::Macro { template, name }), Some("(")) => self.macro_call(template, name, span),
            ("_self", ..) => return Value::Null,
            (.., Some("(")) if !KEYWORDS.contains(&name) => return self.function_call(name, span),
            _ => return self.read_variable(name, span).value,
        }
        Value::Unknown
    }

    fn macro_call(&mut self, template: Node, name: &str, span: Span) {
        self.record(CallKind::Macro, name, span, [template.clone()]);
        let arguments = Node::array(span, self.arguments());
        self.hand_over(Recipient::Macro { template, name: name.to_owned() }, arguments, false);
        if self.is_tested() {
            self.record_guard(name, span);
        }
    }

    /// Attributes, filters and subscripts.
    pub(super) fn postfix(&mut self, mut node: Node) -> Node {
        let mut length = 0;
        while let Some(sign @ ("." | "?." | "|" | "[")) = self.peek() {
            self.next();
            length += 1;
            let span = node.span;
            let receiver = if length % MAX_DEPTH == 0 { Node::unknown(span) } else { node };
            node = if sign == "[" {
                self.subscript(receiver)
            } else if let Some(name) = self.name() {
                if sign == "|" { self.filter(receiver, name) } else { self.attribute(receiver, name) }
            } else if matches!(self.tokens.last(), Some((Token::Literal(..), _))) {
                // `list.0`
                self.next();
                Node::derived(span, Derivation::Element(receiver))
            } else {
                // `post.(name)` is `attribute(post, name)`.
                let mut arguments = self.arguments();
                let name = arguments.first().map(|argument| argument.node.clone()).unwrap_or_default();
                arguments.insert(0, Node::unknown(span).into());
                self.record(CallKind::Function, "attribute", self.span, arguments);
                let is_call = self.peek() == Some("(");
                self.arguments();
                self.read_attribute(receiver, name, is_call)
            };
        }
        node
    }

    fn subscript(&mut self, receiver: Node) -> Node {
        let is_slice = self.peek() == Some(":");
        match &self.items(Some("]"))[..] {
            [Item { key: None, node: key }] if !is_slice => {
                let index = Node::derived(receiver.span, Derivation::Index { receiver, key: key.clone() });
                self.facts.flow.attributes.push(index.clone());
                index
            }
            _ => Node::derived(receiver.span, Derivation::Merged(vec![receiver])),
        }
    }

    fn attribute(&mut self, receiver: Node, name: &'a str) -> Node {
        let (span, is_call) = (self.span, self.peek() == Some("("));
        let arguments = self.arguments();
        self.record(CallKind::Member, name, span, arguments);
        self.read_attribute(receiver, self.word(name), is_call)
    }

    fn filter(&mut self, input: Node, name: &'a str) -> Node {
        let span = self.span;
        if name == "default" {
            self.guard(&input);
        }
        let outer = self.filtered.replace((name, input.clone()));
        let arguments = self.arguments();
        self.filtered = outer;
        self.record(CallKind::Filter, name, span, arguments.clone());
        let arguments = Node::array(span, arguments);
        if name == "column" {
            let element = Node::derived(span, Derivation::Element(input.clone()));
            self.read_attribute(element, arguments.argument(0, "name").clone(), false);
        }
        Node::derived(input.span, Derivation::Filter { name: name.to_owned(), input, arguments })
    }
}
