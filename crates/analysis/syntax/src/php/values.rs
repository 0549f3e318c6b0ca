//! Makes an expression's [`Node`] when a convention first asks for it. Most are never asked for.

use std::sync::OnceLock;

use php_ast::Span;

use super::{Call, CallKind, Entry, Expression, ExpressionId, Facts, Form};
use crate::value::{Derivation, Escapes, Item, Node, SourceText, Typed, Value, php_string};

/// No project is nested this far.
const MOST_DIRNAME_LEVELS: i64 = 64;

/// The nodes that have been made, by their expressions.
#[derive(Debug, Default)]
pub struct Nodes {
    of_any_round: Memo,
    of_first_round: Memo,
}

type Memo = OnceLock<Box<[OnceLock<Box<Node>>]>>;

/// Which rounds of the loops around it a value is of. A value that feeds itself would otherwise have no end.
#[derive(Clone, Copy, PartialEq)]
enum Rounds {
    Any,
    First,
    /// It stands in a declaration, where there are no variables. The file is still being read, so nothing is kept.
    None,
}

impl Facts {
    pub fn expression(&self, id: ExpressionId) -> &Expression {
        &self.expressions[id.0 as usize]
    }

    pub fn all_expressions(&self) -> impl Iterator<Item = (ExpressionId, &Expression)> {
        (0..).map(ExpressionId).zip(&self.expressions)
    }

    /// The entries of an array or of a list of arguments.
    pub fn entries(&self, array: ExpressionId) -> &[Entry] {
        if let Form::Array(entries) = &self.expression(array).form { entries } else { &[] }
    }

    /// The text of a plain string. Looking at it is much cheaper than making its node.
    pub fn string(&self, id: ExpressionId) -> Option<&str> {
        if let Form::String(text) = &self.expression(id).form { Some(text) } else { None }
    }

    /// Each plain string, with its text.
    pub fn strings(&self) -> impl Iterator<Item = (ExpressionId, &str)> {
        self.all_expressions().filter_map(|(id, _)| Some((id, self.string(id)?)))
    }

    /// Each entry of an array whose key is a plain string that passes the test.
    pub fn entries_keyed(
        &self,
        is_wanted: impl Fn(&str) -> bool,
    ) -> impl Iterator<Item = (ExpressionId, ExpressionId)> {
        let entries = self.all_expressions().flat_map(|(id, _)| self.entries(id));
        let keyed = entries.filter_map(|entry| Some((entry.key?, entry.value)));
        keyed.filter(move |(key, _)| self.string(*key).is_some_and(&is_wanted))
    }

    /// Whether a concatenation or a `sprintf` has no space in its own texts, and so could give a name.
    pub fn joins_words(&self, text: &str) -> bool {
        let has_no_space = |id: &ExpressionId| match &self.expression(*id).form {
            Form::String(part) | Form::StringPart(part) => !part.contains(' '),
            _ => true,
        };
        let formats = |call: &Call| {
            super::slice(text, call.name).ends_with("sprintf")
                && self.entries(call.arguments).first().is_some_and(|format| has_no_space(&format.value))
        };
        let joins =
            |expression: &Expression| matches!(&expression.form, Form::Concat(parts) if parts.iter().all(has_no_space));
        *self.joins_words.get_or_init(|| self.calls.iter().any(formats) || self.expressions.iter().any(joins))
    }

    /// `text` is the one that these facts were read from.
    pub fn node(&self, id: ExpressionId, text: &str) -> &Node {
        Maker { facts: self, source: &SourceText { path: self.path.clone(), text }, rounds: Rounds::Any }.kept(id)
    }

    pub(super) fn constant_node(&self, id: ExpressionId, text: &str) -> Node {
        Maker { facts: self, source: &SourceText { path: self.path.clone(), text }, rounds: Rounds::None }.node(id)
    }
}

#[derive(Clone, Copy)]
struct Maker<'f, 's> {
    facts: &'f Facts,
    source: &'s SourceText<'s>,
    rounds: Rounds,
}

impl<'f> Maker<'f, '_> {
    fn kept(self, id: ExpressionId) -> &'f Node {
        let nodes = &self.facts.nodes;
        let memo = if self.rounds == Rounds::First { &nodes.of_first_round } else { &nodes.of_any_round };
        let slots = memo.get_or_init(|| self.facts.expressions.iter().map(|_| OnceLock::new()).collect());
        slots[id.0 as usize].get_or_init(|| Box::new(self.make(id)))
    }

    /// Each call of a chain is a part of the next, and a variable can be read often. Those nodes are shared.
    fn node(self, id: ExpressionId) -> Node {
        let is_shared = matches!(self.facts.expression(id).form, Form::Call(_) | Form::Held(_));
        if is_shared && self.rounds != Rounds::None { self.kept(id).clone() } else { self.make(id) }
    }

    fn nodes(self, ids: &[ExpressionId]) -> Vec<Node> {
        ids.iter().map(|id| self.node(*id)).collect()
    }

    fn make(self, id: ExpressionId) -> Node {
        let Expression { span, type_id, form, .. } = self.facts.expression(id);
        let node = match form {
            Form::String(text) => php_string(self.source, *span, text),
            Form::StringPart(text) => self.source.literal(*span, text, Escapes::Backslash),
            Form::Held(values) => Node::derived(*span, self.held(id, values)),
            _ => Node::new(*span, self.value(form, *span)),
        };
        Node { typed: Some(Typed { file: self.facts.path.clone(), type_id: *type_id }), ..node }
    }

    fn value(self, form: &Form, span: Span) -> Value {
        match form {
            Form::Unknown | Form::String(_) | Form::StringPart(_) | Form::Held(_) => Value::Unknown,
            Form::Null => Value::Null,
            Form::Bool(value) => Value::Bool(*value),
            Form::Word => Value::Text(self.source.verbatim(span)),
            // Its indentation is no part of it, so it is known only as far as a query needs.
            Form::Heredoc => Value::Concat(vec![Node::unknown(span), self.source.word(span)]),
            Form::Implied(text) => Value::Text(text.as_ref().into()),
            Form::Name(name) => Value::Text(self.full_name(*name).into()),
            Form::This(class) => Value::Text(self.facts.classes[*class].full_name.as_str().into()),
            Form::ClassConstant { class, name } => self.class_constant(*class, *name),
            Form::Array(entries) => Value::Array(entries.iter().map(|entry| self.item(entry)).collect()),
            Form::Concat(parts) => Value::Concat(self.nodes(parts)),
            Form::Either(branches) => Value::Either(self.nodes(branches)),
            Form::Merged(parts) => Derivation::Merged(self.nodes(parts)).into(),
            Form::Variable(held) => {
                let name = format!("${}", self.source.slice(span).trim_matches(['$', '{', '}']));
                Derivation::Variable { name, value: self.node(*held) }.into()
            }
            Form::Element(iterated) => Derivation::Element(self.node(*iterated)).into(),
            Form::Subscript { array, key } => {
                let key = key.map(|key| self.node(key)).unwrap_or_default();
                Derivation::Index { receiver: self.node(*array), key }.into()
            }
            Form::Property { object, name } => {
                Derivation::Property { receiver: self.node(*object), name: self.source.slice(*name).to_owned() }.into()
            }
            Form::Call(call) => self.call(&self.facts.calls[*call]),
            Form::Closure(closure) => {
                let parameter_classes = closure.parameter_classes.clone();
                let (statements, returns) = (self.nodes(&closure.statements), self.nodes(&closure.returns));
                Derivation::Closure { parameter_classes, statements, returns }.into()
            }
        }
    }

    fn item(self, entry: &Entry) -> Item {
        Item { key: entry.key.map(|key| self.node(key)), node: self.node(entry.value) }
    }

    fn full_name(self, name: usize) -> String {
        let name = &self.facts.names[name];
        let resolved = || self.facts.scopes[name.scope].resolve(name.kind, self.source.slice(name.span)).full_name;
        name.keyword_for.clone().unwrap_or_else(resolved)
    }

    fn class_constant(self, class: ExpressionId, name: Span) -> Value {
        let Form::Name(class) = self.facts.expression(class).form else { return Value::Unknown };
        match self.source.verbatim(name) {
            name if name.eq_ignore_ascii_case("class") => Value::Text(self.full_name(class).into()),
            name => Value::Constant(self.full_name(class), name),
        }
    }

    /// It is a variable without a name, which each read gives its own.
    fn held(self, id: ExpressionId, values: &[ExpressionId]) -> Derivation {
        let of_first_round = Self { rounds: Rounds::First, ..self };
        let mut nodes = Vec::new();
        for &value in values {
            if value < id {
                nodes.push(self.node(value));
            } else if self.rounds == Rounds::Any {
                nodes.push(of_first_round.node(value));
            }
        }
        let span = nodes.last().map(|last| last.span).unwrap_or_default();
        let value = if nodes.len() == 1 { nodes.remove(0) } else { Node::new(span, Value::Either(nodes)) };
        Derivation::Variable { name: String::new(), value }
    }

    fn call(self, call: &Call) -> Value {
        let (receiver, arguments) = (self.node(call.receiver), self.node(call.arguments));
        match call.kind {
            CallKind::Method => Derivation::Method { receiver, name: self.source.word(call.name), arguments }.into(),
            CallKind::New => {
                Derivation::New { class: receiver.text().unwrap_or_default().to_owned(), arguments }.into()
            }
            CallKind::Function => function_result(self.source.slice(call.name).trim_start_matches('\\'), arguments),
        }
    }
}

fn function_result(name: &str, arguments: Node) -> Value {
    match name {
        "array_merge" | "array_replace" => Derivation::Merged(arguments.list().into_iter().cloned().collect()).into(),
        "dirname" => {
            let levels = if arguments.items().len() == 1 { 1 } else { arguments.argument(1, "levels").number() };
            if !(1..=MOST_DIRNAME_LEVELS).contains(&levels) {
                return Value::Unknown;
            }
            let upwards = Node::string(arguments.span, "/..".repeat(levels as usize));
            Value::Concat(vec![arguments.at(0).clone(), upwards])
        }
        _ => Derivation::Function { name: name.to_owned(), arguments }.into(),
    }
}
