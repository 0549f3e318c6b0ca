//! The strings that a query is put together from.

use syntax::value::{Derivation, Node, Value};

/// No query has this many parts.
const MAX_TEXTS: usize = 500;

/// Each text or constant that goes into a value, in their order.
pub fn texts_in(value: &Node) -> Vec<&Node> {
    let mut texts = Vec::new();
    let mut pending = vec![value];
    for _ in 0..MAX_TEXTS {
        let Some(node) = pending.pop() else { break };
        match (&node.value, node.derivation()) {
            (Value::Text(_) | Value::Constant(..), _) => texts.push(node),
            (Value::Concat(parts) | Value::Either(parts), _) | (_, Some(Derivation::Merged(parts))) => {
                pending.extend(parts.iter().rev())
            }
            (Value::Array(_), _) => pending.extend(node.children().collect::<Vec<_>>().into_iter().rev()),
            (
                _,
                Some(
                    Derivation::Variable { value, .. }
                    | Derivation::Element(value)
                    | Derivation::Index { receiver: value, .. },
                ),
            ) => pending.push(value),
            (_, Some(Derivation::Function { arguments, .. } | Derivation::New { arguments, .. })) => {
                pending.push(arguments)
            }
            (_, Some(Derivation::Method { receiver, arguments, .. })) if is_expression_builder(receiver) => {
                pending.push(arguments)
            }
            _ => {}
        }
    }
    texts
}

fn is_expression_builder(receiver: &Node) -> bool {
    let is_expr = |origin: &&Node| matches!(origin.derivation(), Some(Derivation::Method { name, .. }) if name.text() == Some("expr"));
    receiver.origins().iter().any(is_expr)
}
