//! Puts in the constants of classes, and joins texts, wherever they are known.

use std::cell::Cell;

use syntax::Span;
use syntax::value::{Derivation, Item, Node, Text, Value};

use super::App;
use super::configurators::helper_parts;

/// Constants that name each other in a cycle end here.
const MAX_CONSTANT_DEPTH: usize = 8;
/// Constants that each name the last many times multiply. Past so many for one that is written, the rest count as computed.
const MAX_CONSTANTS: usize = 2000;
/// The classes that name the framework's events, each with the start of those names and with its constants.
const EVENT_CLASSES: [(&str, &str, &[&str]); 2] = [
    (
        "Symfony\\Component\\HttpKernel\\KernelEvents",
        "kernel",
        &[
            "CONTROLLER",
            "CONTROLLER_ARGUMENTS",
            "EXCEPTION",
            "FINISH_REQUEST",
            "REQUEST",
            "RESPONSE",
            "TERMINATE",
            "VIEW",
        ],
    ),
    ("Symfony\\Component\\Console\\ConsoleEvents", "console", &["COMMAND", "ERROR", "SIGNAL", "TERMINATE"]),
];

/// These are the same in every version, and so are known where `vendor/` is not installed.
fn event_name(class: &str, constant: &str) -> Option<String> {
    let (_, prefix, constants) = EVENT_CLASSES.iter().find(|(name, ..)| *name == class)?;
    constants.contains(&constant).then(|| format!("{prefix}.{}", constant.to_lowercase()))
}

impl App<'_> {
    pub fn evaluate(&self, node: &Node) -> Node {
        self.evaluate_at(node, 0, &Cell::new(0))
    }

    /// `Class::method`, if that is what a PHP callable such as `[$this, 'method']` names.
    pub fn callable_name(&self, callable: &Node) -> Option<Text> {
        let name = callable_text(&self.evaluate(callable));
        name.contains("::").then_some(name)
    }

    fn evaluate_at(&self, node: &Node, depth: usize, followed: &Cell<usize>) -> Node {
        if depth == 0 {
            followed.set(0);
        }
        let evaluate = |child: &Node| self.evaluate_at(child, depth, followed);
        let joined = |parts: &[Node]| {
            let parts: Vec<Node> = parts.iter().map(evaluate).collect();
            let texts: Option<Vec<&Text>> = parts.iter().map(Node::spelled).collect();
            texts.map_or(Value::Unknown, |texts| Value::Text(Text::joined(texts)))
        };
        let value = match &node.value {
            Value::Constant(class, name) if depth < MAX_CONSTANT_DEPTH && followed.get() < MAX_CONSTANTS => {
                followed.set(followed.get() + 1);
                let definition = self.lineage(class).constant(name).and_then(|constant| constant.value());
                match definition.filter(|value| !value.is_null()) {
                    Some(definition) => {
                        read_through(self.evaluate_at(definition, depth + 1, followed), name, node.span).value
                    }
                    None => {
                        event_name(class, name).map_or_else(|| node.value.clone(), |event| Value::Text(event.into()))
                    }
                }
            }
            Value::Concat(parts) => joined(parts),
            Value::Derived(_) if let Some(constant) = twig_constant(node) => Some(evaluate(&constant).value)
                .filter(|value| !matches!(value, Value::Constant(..)))
                .unwrap_or_else(|| node.value.clone()),
            Value::Derived(_) => helper_parts(node).map_or_else(|| node.value.clone(), |parts| joined(&parts)),
            Value::Either(branches) => Value::Either(branches.iter().map(evaluate).collect()),
            Value::Array(items) => {
                let evaluate_item =
                    |item: &Item| Item { key: item.key.as_ref().map(evaluate), node: evaluate(&item.node) };
                Value::Array(items.iter().map(evaluate_item).collect())
            }
            other => other.clone(),
        };
        Node { span: node.span, value, typed: node.typed.clone() }
    }
}

/// Twig's `constant('App\\Shop::PREFIX')`, as the constant itself.
fn twig_constant(node: &Node) -> Option<Node> {
    let Derivation::TwigFunction { name, arguments } = node.derivation()? else { return None };
    let written = arguments.at(0).spelled().filter(|_| name == "constant" && arguments.items().len() == 1)?;
    let (class, constant) = written.split_once("::")?;
    Some(Node::new(node.span, Value::Constant(class.trim_start_matches('\\').to_owned(), written.part(constant))))
}

/// Spells `[owner, method]` as `owner::method`.
pub fn callable_text(callable: &Node) -> Text {
    let separator = Text::from("::");
    let parts = callable.list().into_iter().filter_map(Node::spelled);
    Text::joined(parts.flat_map(|part| [&separator, part]).skip(1))
}

/// Puts all of a constant's value at its use, since the spans inside it are those of another file.
fn read_through(mut node: Node, constant: &Text, span: Span) -> Node {
    let moved = |child: &mut Node| *child = read_through(std::mem::take(child), constant, span);
    match &mut node.value {
        Value::Text(text) => *text = text.through(constant),
        Value::Either(branches) => branches.iter_mut().for_each(moved),
        Value::Array(items) => {
            items.iter_mut().flat_map(|item| item.key.iter_mut().chain([&mut item.node])).for_each(moved)
        }
        _ => {}
    }
    Node { span, ..node }
}
