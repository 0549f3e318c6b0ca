//! What PHP's local variables hold, and the calls whose meaning depends on that.

use php_ast::Span;

use php_ast::{Arg, AssignExpr, AssignOp, Expr, ExprKind, ForeachStmt};

use super::Reader;
use crate::Invocation;
use crate::value::{Derivation, Item, Node, Value};

/// The methods that `model::fields` has a use for.
#[rustfmt::skip]
const METHODS: &[&str] = &[
    "add", "addEventSubscriber", "addGlobal", "addGroupBy", "addOrderBy", "addSelect", "andHaving", "andWhere",
    "atPath", "context", "count", "create", "createBuilder", "createForm", "createNamed", "createQuery",
    "createQueryBuilder", "delete", "display", "from", "getArrayResult", "getOneOrNullResult", "getResult",
    "getScalarResult", "getSingleResult", "groupBy", "having", "htmlTemplate", "indexBy", "innerJoin", "join",
    "leftJoin", "matching", "orHaving", "orWhere", "orderBy", "render", "renderBlock", "renderBlockView",
    "renderForm", "renderView", "select", "set", "setDQL", "setDataMapper", "setDefault", "setDefaults", "setMapped",
    "setPropertyPath", "stream", "textTemplate", "update", "where",
];
/// Doctrine makes up the rest of such a name.
const FINDERS: [&str; 3] = ["findBy", "findOneBy", "countBy"];
/// These are so common that they count only where there may be a form.
const CHILD_METHODS: [&str; 3] = ["get", "has", "remove"];
const FILLING_FUNCTIONS: [&str; 4] = ["array_push", "array_splice", "array_unshift", "array_walk"];
/// An expression builder's, whose texts reach a query in more ways than can be followed.
#[rustfmt::skip]
const COMPARISONS: &[&str] = &[
    "andX", "between", "eq", "gt", "gte", "in", "isMemberOf", "isNotNull", "isNull", "like", "lt", "lte", "neq",
    "notIn", "notLike", "orX",
];

impl Reader<'_> {
    pub(super) fn record_invocation(&mut self, expression: &Expr<'_, '_>) {
        let is_wanted = match &expression.kind {
            ExprKind::MethodCall(call) | ExprKind::NullsafeMethodCall(call) => {
                let name = self.text(call.method.span);
                METHODS.contains(&name)
                    || self.begins_with_template(&call.args)
                    || COMPARISONS.contains(&name)
                    || FINDERS.iter().any(|finder| name.starts_with(finder))
                    || (CHILD_METHODS.contains(&name) && self.may_be_form(call.object))
            }
            ExprKind::ArrayAccess(access) => self.may_be_form(access.array),
            ExprKind::String(_) => self.builds_queries && self.text(expression.span).contains('.'),
            ExprKind::New(new) => self.begins_with_template(&new.args),
            _ => false,
        };
        if is_wanted {
            let node = self.value(expression);
            self.facts.invocations.push(Invocation { node, owner: self.class.clone(), function: self.method_start });
        }
    }

    /// The application's own wrapper of `render` most likely takes the variables next.
    fn begins_with_template(&self, arguments: &[Arg<'_, '_>]) -> bool {
        matches!(arguments, [first, _, ..] if self.text(first.span).trim_end_matches(['"', '\'']).ends_with(".twig"))
    }

    fn may_be_form(&self, receiver: &Expr<'_, '_>) -> bool {
        let text = self.text(receiver.span);
        self.handles_forms || text.contains("form") || text.contains("$builder")
    }

    pub(super) fn assign(&mut self, assignment: &AssignExpr<'_, '_>) {
        let given = self.value(assignment.value);
        let span = given.span;
        let value = match assignment.op {
            AssignOp::Assign => given,
            AssignOp::Concat => Node::new(span, Value::Concat(vec![self.value(assignment.target), given])),
            AssignOp::Coalesce => Node::new(span, Value::Either(vec![self.value(assignment.target), given])),
            AssignOp::Plus => Node::derived(span, Derivation::Merged(vec![given, self.value(assignment.target)])),
            _ => Node::unknown(span),
        };
        self.store(assignment.target, value);
        if assignment.by_ref {
            self.lose_track_of(self.text(assignment.value.span), span);
        }
    }

    fn store(&mut self, target: &Expr<'_, '_>, value: Node) {
        let span = value.span;
        match &target.kind {
            ExprKind::Variable(_) => self.scope.assign(self.text(target.span), value),
            ExprKind::ArrayAccess(access) => {
                let item = Item { key: access.index.map(|key| self.value(key)), node: value };
                let parts = vec![self.value(access.array), Node::array(span, [item])];
                self.store(access.array, Node::derived(span, Derivation::Merged(parts)));
            }
            ExprKind::Array(elements) => {
                for element in elements.iter() {
                    self.store(element.value(), Node::unknown(span));
                }
            }
            _ => {}
        }
    }

    /// It can also be changed through a reference.
    pub(super) fn lose_track_of(&mut self, variable: &str, span: Span) {
        if let Some(before) = self.scope.get(variable, span) {
            self.scope.assign(variable, Node::new(span, Value::Either(vec![before, Node::unknown(span)])));
        }
    }

    /// Whether a method takes a reference is guessed from its own file.
    pub(super) fn pass_by_reference(&mut self, expression: &Expr<'_, '_>) {
        let arguments = match &expression.kind {
            ExprKind::FunctionCall(call)
                if FILLING_FUNCTIONS.contains(&self.text(call.name.span).trim_start_matches('\\')) =>
            {
                &call.args
            }
            ExprKind::MethodCall(call) if self.has_references && self.text(call.object.span) == "$this" => &call.args,
            _ => return,
        };
        for argument in arguments.iter().filter_map(Arg::value) {
            self.lose_track_of(self.text(argument.span), argument.span);
        }
    }

    pub(super) fn begin_loop(&mut self, each: &ForeachStmt<'_, '_>) {
        let iterated = self.value(&each.expr);
        if let Some(key) = &each.key {
            self.store(key, Node::unknown(iterated.span));
        }
        if each.by_ref {
            self.lose_track_of(self.text(each.expr.span), iterated.span);
        }
        self.store(&each.value, Node::derived(iterated.span, Derivation::Element(iterated)));
    }
}
