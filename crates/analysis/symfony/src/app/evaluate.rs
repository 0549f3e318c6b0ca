//! Puts in the constants of classes, and joins texts, wherever they are known.

use syntax::value::{Item, Node, Value};

use super::App;

/// Constants that name each other in a cycle end here.
const MAX_CONSTANT_DEPTH: usize = 8;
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
        self.evaluate_at(node, 0)
    }

    /// `Class::method`, if that is what a PHP callable such as `[$this, 'method']` names.
    pub fn callable_name(&self, callable: &Node) -> Option<String> {
        let callable = self.evaluate(callable);
        let name = callable.texts().collect::<Vec<_>>().join("::");
        name.contains("::").then_some(name)
    }

    fn evaluate_at(&self, node: &Node, depth: usize) -> Node {
        let evaluate = |child: &Node| self.evaluate_at(child, depth);
        let value = match &node.value {
            Value::Constant(class, name) if depth < MAX_CONSTANT_DEPTH => {
                let lineage = self.lineage(class);
                let mut definitions = lineage.found.iter().map(|class| class.constants.get(name));
                match definitions.find(|definition| !definition.is_null()) {
                    Some(definition) => self.evaluate_at(definition, depth + 1).value,
                    None => event_name(class, name).map_or_else(|| node.value.clone(), Value::Text),
                }
            }
            Value::Concat(parts) => {
                let parts: Vec<Node> = parts.iter().map(evaluate).collect();
                let text: Option<String> = parts.iter().map(Node::text).collect();
                text.map_or(Value::Unknown, Value::Text)
            }
            Value::Either(branches) => Value::Either(branches.iter().map(evaluate).collect()),
            Value::Array(items) => {
                let evaluate_item =
                    |item: &Item| Item { key: item.key.as_ref().map(evaluate), node: evaluate(&item.node) };
                Value::Array(items.iter().map(evaluate_item).collect())
            }
            other => other.clone(),
        };
        Node { line: node.line, offset: node.offset, value, typed: node.typed.clone() }
    }
}
