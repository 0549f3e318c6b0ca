//! The way through a file's tree, and what each function on it takes and returns.

use php_ast::Span;

use std::convert::Infallible;
use std::ops::ControlFlow;

use php_ast::visitor::{Visitor, walk_block, walk_class_member, walk_expr, walk_property_hook, walk_stmt};
use php_ast::{Block, ClassMember, ClassMemberKind, Expr, ExprKind, Param, PropertyHook, Stmt, StmtKind, YieldExpr};

use super::Reader;
use super::declarations::Declaration;
use crate::value::{Item, Node};

/// The walk never stops early.
pub type Walked = ControlFlow<Infallible>;

impl<'arena, 'src> Visitor<'arena, 'src> for Reader<'_> {
    type Break = Infallible;

    fn visit_stmt(&mut self, statement: &Stmt<'arena, 'src>) -> Walked {
        if let Some(declaration) = Declaration::of(statement) {
            return self.visit_class(&declaration);
        }
        match &statement.kind {
            StmtKind::Namespace(namespace) => {
                self.namespace = namespace.name.as_ref().map(|name| name.join_parts().into_owned()).unwrap_or_default();
                self.imports.clear();
            }
            StmtKind::Use(declaration) => self.import(declaration),
            StmtKind::Return(Some(value)) => self.record_return(value),
            StmtKind::Switch(switch) => {
                self.visit_expr(&switch.expr)?;
                for case in switch.body.cases.iter() {
                    let mark = self.scope.mark();
                    case.value.iter().try_for_each(|value| self.visit_expr(value))?;
                    case.body.iter().try_for_each(|statement| self.visit_stmt(statement))?;
                    self.scope.leave_branch(mark, |_| Node::default());
                }
                return Walked::Continue(());
            }
            StmtKind::Function(function) => {
                self.in_function(&function.params, |reader| walk_stmt(reader, statement));
                return Walked::Continue(());
            }
            StmtKind::Foreach(each) => {
                self.visit_expr(&each.expr)?;
                self.begin_loop(each);
                return self.visit_stmt(each.body);
            }
            _ => {}
        }
        let mark = self.scope.mark();
        walk_stmt(self, statement)?;
        // A branch need not have braces.
        if matches!(statement.kind, StmtKind::If(_)) {
            self.scope.leave_branch(mark, |_| Node::default());
        }
        Walked::Continue(())
    }

    /// It may not have run.
    fn visit_block(&mut self, block: &Block<'arena, 'src>) -> Walked {
        let mark = self.scope.mark();
        walk_block(self, block)?;
        self.scope.leave_branch(mark, |_| Node::default());
        Walked::Continue(())
    }

    fn visit_expr(&mut self, expression: &Expr<'arena, 'src>) -> Walked {
        self.record_invocation(expression);
        match &expression.kind {
            ExprKind::Assign(assignment) => {
                walk_expr(self, expression)?;
                self.assign(assignment);
            }
            // An assignment in one of their operands may not run.
            ExprKind::Binary(_) | ExprKind::Ternary(_) | ExprKind::NullCoalesce(_) | ExprKind::Match(_) => {
                let mark = self.scope.mark();
                walk_expr(self, expression)?;
                self.scope.leave_branch(mark, |_| Node::default());
            }
            ExprKind::Closure(closure) => {
                self.in_function(&closure.params, |reader| walk_expr(reader, expression));
                for shared in closure.use_vars.iter().filter(|variable| variable.by_ref) {
                    self.lose_track_of(&format!("${}", shared.name), shared.span);
                }
            }
            ExprKind::ArrowFunction(function) => {
                self.in_function(&function.params, |reader| walk_expr(reader, expression));
            }
            ExprKind::Array(elements) => {
                for element in elements.iter() {
                    if let Some(key) = &element.key {
                        self.visit_expr(key)?;
                    }
                    self.visit_expr(element.value())?;
                }
            }
            ExprKind::Yield(yielded) => {
                self.record_yield(yielded, expression.span);
                walk_expr(self, expression)?;
            }
            _ => {
                walk_expr(self, expression)?;
                self.pass_by_reference(expression);
            }
        }
        Walked::Continue(())
    }

    /// Of an anonymous class. A named one's go through [`Reader::visit_class`].
    fn visit_class_member(&mut self, member: &ClassMember<'arena, 'src>) -> Walked {
        let ClassMemberKind::Method(method) = &member.kind else { return walk_class_member(self, member) };
        self.in_function(&method.params, |reader| walk_class_member(reader, member));
        Walked::Continue(())
    }

    fn visit_property_hook(&mut self, hook: &PropertyHook<'arena, 'src>) -> Walked {
        self.in_function(&hook.params, |reader| walk_property_hook(reader, hook));
        Walked::Continue(())
    }
}

impl Reader<'_> {
    /// Walks a function with its parameters' types in force, and gives what it returns.
    pub(super) fn in_function(
        &mut self,
        parameters: &[Param<'_, '_>],
        walk: impl FnOnce(&mut Self) -> Walked,
    ) -> Vec<Node> {
        let outer_returns = std::mem::take(&mut self.returns);
        let mut shadowed = Vec::new();
        let mark = self.scope.mark();
        for parameter in parameters {
            let variable = format!("${}", parameter.name);
            let class = self.classes_in_type(parameter.type_hint.as_ref()).into_iter().next();
            let outer_class = self.declare_type(&variable, class);
            self.scope.assign(&variable, Node::unknown(parameter.span));
            shadowed.push((variable, outer_class));
        }
        let _ = walk(self);
        self.scope.leave(mark);
        for (variable, outer_class) in shadowed.into_iter().rev() {
            self.declare_type(&variable, outer_class);
        }
        std::mem::replace(&mut self.returns, outer_returns)
    }

    /// Gives the class that the variable had before.
    fn declare_type(&mut self, variable: &str, class: Option<String>) -> Option<String> {
        match class {
            Some(class) => self.declared_types.insert(variable.to_owned(), class),
            None => self.declared_types.remove(variable),
        }
    }

    fn record_return(&mut self, value: &Expr<'_, '_>) {
        self.returns.push(self.value(value));
    }

    fn record_yield(&mut self, yielded: &YieldExpr<'_, '_>, span: Span) {
        let Some(value) = yielded.value else { return };
        if yielded.is_from {
            return self.record_return(value);
        }
        let item = Item { key: yielded.key.map(|key| self.value(key)), node: self.value(value) };
        self.returns.push(Node::array(span, [item]));
    }
}
