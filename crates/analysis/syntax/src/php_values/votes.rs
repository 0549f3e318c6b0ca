//! What a voter compares its attribute with.

use php_ast::{Arg, BinaryOp, Expr, ExprKind};

use super::Reader;
use crate::CallKind;
use crate::value::Node;

/// The parameter's name in Symfony's `Voter`.
pub const VOTED_ATTRIBUTE: &str = "$attribute";

impl Reader<'_> {
    /// Looks at the expression itself, and not at those inside it.
    pub(super) fn record_vote(&mut self, expression: &Expr<'_, '_>) {
        let is_attribute = |operand: &Expr<'_, '_>| self.text(operand.span) == VOTED_ATTRIBUTE;
        let others: Vec<Node> = match &expression.kind {
            ExprKind::Binary(binary) if is_equality(binary.op) && is_attribute(binary.left) => {
                vec![self.value(binary.right)]
            }
            ExprKind::Binary(binary) if is_equality(binary.op) && is_attribute(binary.right) => {
                vec![self.value(binary.left)]
            }
            ExprKind::FunctionCall(call) if self.text(call.name.span).trim_start_matches('\\') == "in_array" => {
                let mut arguments = call.args.iter().filter_map(Arg::value);
                let (Some(needle), Some(list)) = (arguments.next(), arguments.next()) else { return };
                if !is_attribute(needle) {
                    return;
                }
                vec![self.value(list)]
            }
            ExprKind::Match(matched) if is_attribute(matched.subject) => {
                let conditions = matched.arms.iter().flat_map(|arm| &arm.conditions).flat_map(|list| list.iter());
                conditions.map(|condition| self.value(condition)).collect()
            }
            _ => return,
        };
        let span = expression.span;
        self.record(CallKind::Vote, "", span, Node::array(span, others));
    }
}

fn is_equality(operator: BinaryOp) -> bool {
    matches!(operator, BinaryOp::Equal | BinaryOp::NotEqual | BinaryOp::Identical | BinaryOp::NotIdentical)
}
