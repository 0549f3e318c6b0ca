//! The parser limits nesting, but reads a chain such as `a . b . c` in a loop, into a tree of any depth.

use std::ops::ControlFlow;

use php_ast::visitor::{Visitor, walk_expr};
use php_ast::{Expr, Program};

use crate::MAX_DEPTH;

pub fn is_too_deep(program: &Program<'_, '_>) -> bool {
    Gauge { depth: 0 }.visit_program(program).is_break()
}

struct Gauge {
    depth: usize,
}

impl<'arena, 'src> Visitor<'arena, 'src> for Gauge {
    type Break = ();

    fn visit_expr(&mut self, expression: &Expr<'arena, 'src>) -> ControlFlow<()> {
        if self.depth == MAX_DEPTH {
            return ControlFlow::Break(());
        }
        self.depth += 1;
        walk_expr(self, expression)?;
        self.depth -= 1;
        ControlFlow::Continue(())
    }
}
