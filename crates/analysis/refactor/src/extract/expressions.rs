//! What expressions do to variables, in the order in which they do it.

use std::ops::ControlFlow;

use php_ast::visitor::{self, Visitor};
use php_ast::{
    Arg, ArrowFunctionExpr, AssignExpr, AssignOp, BinaryOp, Expr, ExprKind, FunctionCallExpr, MatchExpr, UnaryPrefixOp,
};
use syntax::php::Callee;

use super::callees::{Passing, Slot};
use super::graph::{Effect, NodeId};
use super::lowering::Builder;

/// The variable that an expression is, or is an element of.
fn root<'e>(expression: &'e Expr<'_, '_>) -> Option<&'e str> {
    match &expression.kind {
        ExprKind::Variable(name) => Some(name),
        ExprKind::ArrayAccess(access) => root(access.array),
        ExprKind::Parenthesized(inner) => root(inner),
        _ => None,
    }
}

/// Whether it is a pattern such as `[&$first]`.
pub fn takes_references(pattern: &Expr<'_, '_>) -> bool {
    let ExprKind::Array(elements) = &pattern.kind else { return false };
    elements.iter().any(|element| element.is_by_ref() || takes_references(element.value()))
}

/// Whether a `?->` in it can skip the rest of its chain.
fn short_circuits(chain: &Expr<'_, '_>) -> bool {
    match &chain.kind {
        ExprKind::NullsafeMethodCall(_) | ExprKind::NullsafePropertyAccess(_) => true,
        ExprKind::MethodCall(call) => short_circuits(call.object),
        ExprKind::PropertyAccess(access) => short_circuits(access.object),
        ExprKind::ArrayAccess(access) => short_circuits(access.array),
        ExprKind::StaticMethodCall(call) => short_circuits(call.class),
        _ => false,
    }
}

impl Builder<'_, '_> {
    pub fn expressions<'e, 'a: 'e, 's: 'a>(&mut self, expressions: impl IntoIterator<Item = &'e Expr<'a, 's>>) {
        for expression in expressions {
            self.expression(expression);
        }
    }

    pub fn expression(&mut self, expression: &Expr<'_, '_>) {
        if short_circuits(expression) {
            self.optional(|builder| builder.evaluate(expression));
        } else {
            self.evaluate(expression);
        }
    }

    fn evaluate(&mut self, expression: &Expr<'_, '_>) {
        match &expression.kind {
            ExprKind::Variable(name) => self.event(name, Effect::Read),
            ExprKind::Assign(assignment) => self.assignment(assignment),
            ExprKind::UnaryPostfix(unary) => self.place(unary.operand, &[Effect::Read, Effect::Modify]),
            ExprKind::UnaryPrefix(unary)
                if matches!(unary.op, UnaryPrefixOp::PreIncrement | UnaryPrefixOp::PreDecrement) =>
            {
                self.place(unary.operand, &[Effect::Read, Effect::Modify]);
            }
            ExprKind::Binary(binary)
                if matches!(
                    binary.op,
                    BinaryOp::BooleanAnd | BinaryOp::BooleanOr | BinaryOp::LogicalAnd | BinaryOp::LogicalOr
                ) =>
            {
                self.expression(binary.left);
                self.optional(|builder| builder.expression(binary.right));
            }
            ExprKind::NullCoalesce(coalesce) => {
                self.probe(coalesce.left);
                self.optional(|builder| builder.expression(coalesce.right));
            }
            ExprKind::Ternary(ternary) => {
                let (otherwise, after) = (self.node(), self.node());
                self.condition(ternary.condition, otherwise);
                self.expressions(ternary.then_expr);
                self.link(after);
                self.current = otherwise;
                self.expression(ternary.else_expr);
                self.go_to(after);
            }
            ExprKind::Match(choice) => self.match_arms(choice),
            ExprKind::Isset(values) => {
                values.iter().for_each(|value| self.optional(|builder| builder.probe(value)));
            }
            ExprKind::Empty(value) => self.probe(value),
            ExprKind::Array(elements) => {
                for element in elements.iter() {
                    self.expressions(&element.key);
                    if element.is_by_ref() {
                        self.store_reference(element.value());
                    } else {
                        self.expression(element.value());
                    }
                }
            }
            ExprKind::FunctionCall(call) => self.function_call(call),
            ExprKind::MethodCall(call) | ExprKind::NullsafeMethodCall(call) => {
                self.expressions([call.object, call.method]);
                self.arguments(self.callees.method(call.method.span), &call.args);
            }
            ExprKind::StaticMethodCall(call) => {
                self.expressions([call.class, call.method]);
                self.arguments(self.callees.method(call.method.span), &call.args);
            }
            ExprKind::StaticMethodCallDynamic(call) => {
                self.expressions([call.class, call.method]);
                self.arguments(Callee::Unknown, &call.args);
            }
            ExprKind::New(new) => {
                self.expression(new.class);
                self.arguments(self.callees.method(new.class.span), &new.args);
            }
            ExprKind::Closure(closure) => {
                for captured in closure.use_vars.iter() {
                    let name = captured.name.or_error();
                    if captured.by_ref {
                        self.flow.aliased.insert(name.to_owned());
                    }
                    self.event(name, if captured.by_ref { Effect::Modify } else { Effect::Read });
                }
            }
            ExprKind::ArrowFunction(function) => {
                captured_by(function).iter().for_each(|name| self.event(name, Effect::Read));
            }
            ExprKind::AnonymousClass(_) => {}
            ExprKind::Throw(_) | ExprKind::Exit(_) => {
                _ = visitor::walk_expr(self, expression);
                self.dead_end();
            }
            ExprKind::Yield(_) => {
                self.flow.is_generator = true;
                self.refuse_selected("`yield`");
                _ = visitor::walk_expr(self, expression);
            }
            ExprKind::VariableVariable(_) => self.refuse_function("a variable variable"),
            ExprKind::Eval(_) => self.refuse_function("`eval`"),
            ExprKind::Include(..) => self.refuse_function("`include` or `require`"),
            _ => _ = visitor::walk_expr(self, expression),
        }
    }

    /// Goes on where it holds. There, all of `$a && ($b = f())` has run.
    pub fn condition(&mut self, condition: &Expr<'_, '_>, otherwise: NodeId) {
        match &condition.kind {
            ExprKind::Parenthesized(inner) => self.condition(inner, otherwise),
            ExprKind::Binary(binary) if matches!(binary.op, BinaryOp::BooleanAnd | BinaryOp::LogicalAnd) => {
                self.condition(binary.left, otherwise);
                self.condition(binary.right, otherwise);
            }
            ExprKind::Binary(binary) if matches!(binary.op, BinaryOp::BooleanOr | BinaryOp::LogicalOr) => {
                let (second, holds) = (self.node(), self.node());
                self.condition(binary.left, second);
                self.link(holds);
                self.current = second;
                self.condition(binary.right, otherwise);
                self.go_to(holds);
            }
            ExprKind::UnaryPrefix(unary) if unary.op == UnaryPrefixOp::BooleanNot => {
                let holds = self.node();
                self.condition(unary.operand, holds);
                self.link(otherwise);
                self.current = holds;
            }
            _ => {
                self.expression(condition);
                self.link(otherwise);
            }
        }
    }

    fn match_arms(&mut self, choice: &MatchExpr<'_, '_>) {
        self.expression(choice.subject);
        let after = self.node();
        for arm in choice.arms.iter() {
            for condition in arm.conditions.iter().flat_map(|conditions| conditions.iter()) {
                self.optional(|builder| builder.expression(condition));
            }
        }
        for arm in choice.arms.iter() {
            self.branch(after, |builder| builder.expression(&arm.body));
        }
        self.current = after;
    }

    /// Evaluates the subscripts of something that is written to, and then affects its variable.
    fn place(&mut self, target: &Expr<'_, '_>, effects: &[Effect]) {
        match &target.kind {
            ExprKind::Variable(name) => effects.iter().for_each(|effect| self.event(name, *effect)),
            ExprKind::Parenthesized(inner) => self.place(inner, effects),
            ExprKind::ArrayAccess(access) => {
                self.place(access.array, &[]);
                self.expressions(access.index);
                self.affect(target, effects);
            }
            // Writing to a property leaves the variable with the same object.
            _ => self.expression(target),
        }
    }

    fn affect(&mut self, target: &Expr<'_, '_>, effects: &[Effect]) {
        if let Some(name) = root(target) {
            effects.iter().for_each(|effect| self.event(name, *effect));
        }
    }

    fn probe(&mut self, value: &Expr<'_, '_>) {
        match &value.kind {
            ExprKind::Variable(name) => self.event(name, Effect::Probe),
            ExprKind::ArrayAccess(access) => {
                self.probe(access.array);
                self.optional(|builder| builder.expressions(access.index));
            }
            ExprKind::PropertyAccess(access) | ExprKind::NullsafePropertyAccess(access) => {
                self.probe(access.object);
                self.optional(|builder| builder.expression(access.property));
            }
            _ => self.expression(value),
        }
    }

    fn assignment(&mut self, assignment: &AssignExpr<'_, '_>) {
        let AssignExpr { target, value, .. } = *assignment;
        if assignment.by_ref {
            if let ExprKind::Variable(_) = target.kind {
                self.share(value);
            } else {
                self.store_reference(value);
            }
            return self.bind(target);
        }
        match (assignment.op, &target.kind) {
            (AssignOp::Assign, ExprKind::Variable(name)) => {
                self.expression(value);
                self.note_value(name, value);
                self.assign(target);
            }
            (AssignOp::Assign, ExprKind::Array(_)) => {
                if takes_references(target) {
                    self.share(value);
                } else {
                    self.expression(value);
                }
                self.assign(target);
            }
            (operator, _) => {
                self.place(target, &[]);
                if operator == AssignOp::Coalesce {
                    self.optional(|builder| builder.expression(value));
                } else {
                    self.expression(value);
                }
                if !matches!(operator, AssignOp::Assign | AssignOp::Coalesce) {
                    self.affect(target, &[Effect::Read]);
                }
                self.affect(target, &[Effect::Modify]);
            }
        }
    }

    fn note_value(&mut self, variable: &str, value: &Expr<'_, '_>) {
        if let ExprKind::New(new) = &value.kind
            && let ExprKind::Name(class) = &new.class.kind
        {
            self.flow.instantiated.insert(variable.to_owned(), class.span());
        }
        if let ExprKind::New(_) | ExprKind::FunctionCall(_) | ExprKind::MethodCall(_) | ExprKind::StaticMethodCall(_) =
            value.kind
        {
            self.flow.results.insert(variable.to_owned());
        }
        if self.callees.has_destructor(value) {
            self.flow.held.insert(variable.to_owned());
        }
    }

    pub fn assign(&mut self, target: &Expr<'_, '_>) {
        match &target.kind {
            ExprKind::Variable(name) => self.event(name, Effect::Assign),
            ExprKind::Array(elements) => {
                for element in elements.iter() {
                    self.expressions(&element.key);
                    if element.is_by_ref() {
                        self.bind(element.value());
                    } else {
                        self.assign(element.value());
                    }
                }
            }
            _ => self.place(target, &[Effect::Modify]),
        }
    }

    /// The left side of `=&`.
    pub fn bind(&mut self, target: &Expr<'_, '_>) {
        self.flow.aliased.extend(root(target).map(str::to_owned));
        let is_whole = matches!(target.kind, ExprKind::Variable(_));
        self.place(target, &[if is_whole { Effect::Bind } else { Effect::Modify }]);
    }

    /// The right side of `=&`.
    pub fn share(&mut self, source: &Expr<'_, '_>) {
        self.flow.aliased.extend(root(source).map(str::to_owned));
        self.place(source, &[Effect::Modify]);
    }

    /// The copies of an array share an element for as long as a variable refers to it.
    fn store_reference(&mut self, source: &Expr<'_, '_>) {
        self.flow.held.extend(root(source).map(str::to_owned));
        self.share(source);
    }

    pub fn unset(&mut self, target: &Expr<'_, '_>) {
        match &target.kind {
            ExprKind::Variable(name) => self.event(name, Effect::Unset),
            _ => self.place(target, &[Effect::Read, Effect::UnsetElement]),
        }
    }

    fn function_call(&mut self, call: &FunctionCallExpr<'_, '_>) {
        self.expression(call.name);
        let callee = self.callees.function(call.name.span);
        let name = self.callees.name(callee);
        let mut values = call.args.iter().filter_map(Arg::value);
        match name.as_str() {
            "compact" => return values.for_each(|value| self.compact(value)),
            // It runs only where assertions are on.
            "assert" => return self.optional(|builder| builder.expressions(values)),
            "extract" | "get_defined_vars" => self.refuse_function(&format!("`{name}`")),
            "func_num_args" | "debug_backtrace" | "debug_print_backtrace" => self.refuse_selected(&format!("`{name}`")),
            "func_get_args" | "func_get_arg" => {
                self.refuse_selected(&format!("`{name}`"));
                for parameter in self.selection.function.parameters {
                    self.event(parameter.name.or_error(), Effect::Probe);
                }
            }
            // The lock lasts as long as its stream.
            "flock" => self.flow.held.extend(values.next().and_then(root).map(str::to_owned)),
            _ => {}
        }
        self.arguments(callee, &call.args);
    }

    fn compact(&mut self, names: &Expr<'_, '_>) {
        match &names.kind {
            ExprKind::String(name) => self.event(&name.to_string_lossy(), Effect::Read),
            ExprKind::Array(elements) => elements.iter().for_each(|element| self.compact(element.value())),
            _ => self.refuse_function("`compact` with a computed name"),
        }
    }

    fn arguments(&mut self, callee: Callee, arguments: &[Arg<'_, '_>]) {
        let mut filled = Vec::new();
        for (position, argument) in arguments.iter().enumerate() {
            let Some(value) = argument.value() else { continue };
            let Some(variable) = root(value) else {
                self.expression(value);
                continue;
            };
            let slot = match &argument.name {
                Some(name) => Slot::Named(self.callees.file.slice(name.span())),
                None if argument.is_spread() => Slot::Spread,
                None => Slot::Position(position),
            };
            let passing = self.callees.passing(callee, slot);
            if matches!(passing, Passing::Shared | Passing::MaybeShared) {
                self.flow.aliased.insert(variable.to_owned());
            }
            match passing {
                Passing::Value => self.expression(value),
                Passing::Result if matches!(value.kind, ExprKind::Variable(_)) => filled.push(variable),
                Passing::Result | Passing::Borrowed | Passing::Shared => self.place(value, &[Effect::Modify]),
                Passing::MaybeShared | Passing::Unknown => self.place(value, &[Effect::Read, Effect::MayModify]),
            }
        }
        filled.into_iter().for_each(|variable| self.event(variable, Effect::Assign));
    }
}

/// Leads the parser's own walk back here, for the expressions that only read their parts.
impl<'a, 's> Visitor<'a, 's> for Builder<'_, '_> {
    type Break = ();

    fn visit_expr(&mut self, expression: &Expr<'a, 's>) -> ControlFlow<()> {
        self.expression(expression);
        ControlFlow::Continue(())
    }
}

/// An arrow function copies every variable that it mentions.
fn captured_by(function: &ArrowFunctionExpr<'_, '_>) -> Vec<String> {
    let mut mentions = Mentions(Vec::new());
    _ = mentions.visit_expr(function.body);
    mentions.0.retain(|name| function.params.iter().all(|parameter| parameter.name.or_error() != name));
    mentions.0
}

struct Mentions(Vec<String>);

impl<'a, 's> Visitor<'a, 's> for Mentions {
    type Break = ();

    fn visit_expr(&mut self, expression: &Expr<'a, 's>) -> ControlFlow<()> {
        match &expression.kind {
            ExprKind::Variable(name) => self.0.push(name.as_str().to_owned()),
            ExprKind::ArrowFunction(function) => self.0.extend(captured_by(function)),
            ExprKind::Closure(closure) => {
                self.0.extend(closure.use_vars.iter().map(|captured| captured.name.or_error().to_owned()));
            }
            ExprKind::AnonymousClass(_) => {}
            _ => return visitor::walk_expr(self, expression),
        }
        ControlFlow::Continue(())
    }
}
