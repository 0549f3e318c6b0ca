//! What an assertion such as `assertInstanceOf` says of an argument for the code that follows it.
//!
//! Any call can narrow a variable. Other expressions are followed only where the call looks like an assertion.

use php_ast::{BinaryOp, Expr, ExprKind};

use super::calls::Argument;
use super::variables::is_part_of;
use super::{Callee, Reader, Recipe, TypeId};

impl<'s> Reader<'s> {
    /// `receiver` is the object or class of a method's call, whose arguments have been read.
    pub(super) fn narrow_by_call(&mut self, receiver: &Expr<'_, 's>, call: usize, arguments: &[Argument<'_, '_, 's>]) {
        let (receiver, method) = (self.text(receiver.span), self.text(self.facts.accesses[call].name));
        if !method.starts_with("assert") && !receiver.ends_with("Assert") && !receiver.ends_with("Assertion") {
            // The method may change what its object holds.
            if !method.starts_with("get") {
                let is_asserted = |known: TypeId| matches!(self.facts.types[known.0], Recipe::Passed { .. });
                self.frame.state.forget(|key, known| is_part_of(key, receiver) && is_asserted(known));
            }
            return;
        }
        if let ("assertTrue", [(condition, _), ..]) = (method, arguments) {
            return self.narrow_by_test(condition);
        }
        for (position, &(argument, before)) in arguments.iter().enumerate() {
            let is_untracked = matches!(argument.kind, ExprKind::Variable(_)) && before == TypeId::UNKNOWN;
            if is_untracked || self.is_repeatable(argument) {
                let after = self.add_type(Recipe::Passed { before, callee: Callee::Method(call), position });
                self.frame.state.set(self.narrowing_key(argument), after);
            }
        }
    }

    fn narrow_by_test(&mut self, condition: &Expr<'_, 's>) {
        if let ExprKind::Binary(test) = &condition.kind
            && test.op == BinaryOp::Instanceof
            && let (ExprKind::Variable(_), ExprKind::Name(_)) = (&test.left.kind, &test.right.kind)
        {
            let narrowed = Recipe::Both(self.recorded_type(test.left), self.recorded_type(test.right));
            let narrowed = self.add_type(narrowed);
            self.frame.state.set(self.narrowing_key(test.left), narrowed);
        }
    }

    /// Whether it gives the same value when it is written again, which `$queue->pop()` does not.
    fn is_repeatable(&self, expression: &Expr<'_, 's>) -> bool {
        let inner = match &expression.kind {
            ExprKind::PropertyAccess(access) => access.object,
            ExprKind::ArrayAccess(access) => access.array,
            ExprKind::MethodCall(call) if self.text(call.method.span).starts_with("get") => call.object,
            _ => return false,
        };
        matches!(inner.kind, ExprKind::Variable(_)) || self.is_repeatable(inner)
    }
}
