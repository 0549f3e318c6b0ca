//! The selected text that must not change: strings, HTML, and constants whose value depends on where they stand.

use std::ops::ControlFlow;

use php_ast::visitor::{self, Visitor};
use php_ast::{Expr, ExprKind, MagicConstKind, Span, Stmt, StmtKind};
use syntax::php::slice;

use super::selection::Selection;

pub struct Literals {
    spans: Vec<Span>,
}

impl Literals {
    pub fn of(text: &str, selection: &Selection<'_>) -> Result<Self, String> {
        let mut literals = Self { spans: Vec::new() };
        for statement in selection.statements {
            if let ControlFlow::Break(constant) = literals.visit_stmt(statement) {
                return Err(format!("`{}` would have another value; leave its line out", slice(text, constant)));
            }
        }
        // Every line of an edit gets the same line end.
        let windows_ends = text.matches("\r\n").count();
        let has_mixed_ends = windows_ends != 0 && windows_ends != text.matches('\n').count();
        if has_mixed_ends && literals.spans.iter().any(|span| slice(text, *span).contains('\n')) {
            return Err("the file mixes line ends, so a string of several lines could change; unify them".to_owned());
        }
        Ok(literals)
    }

    /// Whether white space at the start of a line would be part of a string or of HTML.
    pub fn cover(&self, line_start: u32) -> bool {
        self.spans.iter().any(|span| span.start < line_start && line_start < span.end)
    }
}

impl<'a> Visitor<'a, 'a> for Literals {
    type Break = Span;

    fn visit_stmt(&mut self, statement: &Stmt<'a, 'a>) -> ControlFlow<Span> {
        if let StmtKind::InlineHtml(_) = statement.kind {
            // It has no quotes, so its edges count too.
            self.spans.push(Span::new(statement.span.start.saturating_sub(1), statement.span.end + 1));
        }
        visitor::walk_stmt(self, statement)
    }

    fn visit_expr(&mut self, expression: &Expr<'a, 'a>) -> ControlFlow<Span> {
        match expression.kind {
            ExprKind::MagicConst(MagicConstKind::Function | MagicConstKind::Method | MagicConstKind::Line) => {
                return ControlFlow::Break(expression.span);
            }
            ExprKind::String(_)
            | ExprKind::InterpolatedString(_)
            | ExprKind::Heredoc { .. }
            | ExprKind::Nowdoc { .. }
            | ExprKind::ShellExec(_) => self.spans.push(expression.span),
            _ => {}
        }
        visitor::walk_expr(self, expression)
    }
}
