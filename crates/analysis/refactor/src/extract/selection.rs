//! From two line numbers to the statements on them, and the function that they are in.

use std::ops::ControlFlow;

use php_ast::visitor::{self, Visitor};
use php_ast::{
    Block, ClassMember, ClassMemberKind, Comment, EnumMember, EnumMemberKind, Expr, ExprKind, MethodDecl, Param,
    Program, Span, Stmt, StmtKind, TypeHint,
};
use syntax::php::slice;
use syntax::text::skip_trivia;

use super::contains;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum FunctionKind {
    Plain,
    Method,
    StaticMethod,
}

#[derive(Clone, Copy)]
pub struct Function<'a> {
    pub kind: FunctionKind,
    pub name: Span,
    pub parameters: &'a [Param<'a, 'a>],
    pub result: Option<&'a TypeHint<'a, 'a>>,
    pub body: &'a Block<'a, 'a>,
    returns_reference: bool,
}

pub struct Selection<'a> {
    pub function: Function<'a>,
    /// Never empty.
    pub statements: &'a [Stmt<'a, 'a>],
    /// From the start of the first line that is not blank to the end of the last, without its line end.
    pub lines: Span,
}

impl<'a> Selection<'a> {
    pub fn find(
        text: &str,
        program: &'a Program<'a, 'a>,
        comments: &[Comment<'_>],
        first_line: u32,
        last_line: u32,
    ) -> Result<Self, String> {
        let lines = span_of_lines(text, first_line, last_line)?;
        let mut search = Search { lines, function: None, blocks: Vec::new(), is_in_closure: false };
        search.statements(&program.stmts);
        if search.is_in_closure {
            return Err("the lines are in a closure, which can be bound to another object; select all of it".to_owned());
        }
        let Some(function) = search.function else {
            return Err("the lines are not inside the body of one method or function".to_owned());
        };
        if function.returns_reference {
            return Err(format!("`{}` returns by reference, which is not supported", slice(text, function.name)));
        }
        let source = Source { text, comments };
        let mut advice = String::new();
        for block in search.blocks.iter().rev() {
            let statements = overlapping(block, lines);
            let (Some(first), Some(last)) = (statements.first(), statements.last()) else { continue };
            if source.holds_just(lines, first, last) {
                return Ok(Self { function, statements, lines });
            }
            let (from, to) = (line_of(text, first.span.start), line_of(text, last.span.end));
            if advice.is_empty() && source.holds_just(span_of_lines(text, from, to)?, first, last) {
                advice = format!("; try lines {from} to {to}");
            }
        }
        Err(format!("lines {first_line} to {last_line} are not whole statements of one block{advice}"))
    }

    /// Whether nothing follows the statements in their function.
    pub fn is_last(&self) -> bool {
        self.function.body.stmts.last().is_some_and(|last| contains(self.lines, last.span))
    }
}

fn span_of_lines(text: &str, first_line: u32, last_line: u32) -> Result<Span, String> {
    let lines: Vec<&str> = text.split_inclusive('\n').collect();
    if first_line == 0 || first_line > last_line || last_line as usize > lines.len() {
        return Err(format!("lines {first_line} to {last_line} are not a range within 1 to {}", lines.len()));
    }
    let mut offset = 0;
    let mut filled: Option<Span> = None;
    for (number, line) in (1..=last_line).zip(lines) {
        if number >= first_line && !line.trim_ascii().is_empty() {
            let span = Span::new(offset, offset + line.trim_end_matches(['\r', '\n']).len() as u32);
            filled = Some(filled.map_or(span, |before| before.merge(span)));
        }
        offset += line.len() as u32;
    }
    filled.ok_or_else(|| format!("lines {first_line} to {last_line} are blank"))
}

fn line_of(text: &str, offset: u32) -> u32 {
    slice(text, Span::new(0, offset)).matches('\n').count() as u32 + 1
}

fn overlapping<'a>(block: &'a [Stmt<'a, 'a>], lines: Span) -> &'a [Stmt<'a, 'a>] {
    let start = block.partition_point(|statement| statement.span.end <= lines.start);
    let end = block.partition_point(|statement| statement.span.start < lines.end);
    block.get(start..end).unwrap_or_default()
}

struct Source<'a> {
    text: &'a str,
    comments: &'a [Comment<'a>],
}

impl Source<'_> {
    /// Whether `lines` has these statements and whole comments alone, and begins and ends inside PHP's tags.
    fn holds_just(&self, lines: Span, first: &Stmt<'_, '_>, last: &Stmt<'_, '_>) -> bool {
        if !contains(lines, first.span.merge(last.span)) {
            return false;
        }
        let is_trivia = |start, end| {
            let margin = slice(self.text, Span::new(start, end));
            skip_trivia(margin).is_empty() && !margin.contains("?>")
        };
        let is_cut = |comment: &Comment<'_>| {
            let end = comment.span.start + comment.text.trim_end().len() as u32;
            [lines.start, lines.end].iter().any(|edge| comment.span.start < *edge && *edge < end)
        };
        let begins_in_php = match first.kind {
            StmtKind::InlineHtml(_) => false,
            // Not so after `<?=`.
            StmtKind::Echo(_) => slice(self.text, first.span).to_ascii_lowercase().starts_with("echo"),
            _ => true,
        };
        let ends_in_php =
            !matches!(last.kind, StmtKind::InlineHtml(_)) && slice(self.text, last.span).ends_with([';', '}']);
        begins_in_php
            && ends_in_php
            && is_trivia(lines.start, first.span.start)
            && is_trivia(last.span.end, lines.end)
            && !self.comments.iter().any(is_cut)
    }
}

/// Descends to the lines. A [`Visitor`] cannot keep the nodes that it is shown, only what they hold in the arena.
struct Search<'a> {
    lines: Span,
    function: Option<Function<'a>>,
    /// The function's lists of statements around the lines, the outermost first.
    blocks: Vec<&'a [Stmt<'a, 'a>]>,
    is_in_closure: bool,
}

impl<'a> Search<'a> {
    fn statements(&mut self, statements: &'a [Stmt<'a, 'a>]) {
        self.blocks.push(statements);
        for statement in statements {
            _ = self.visit_stmt(statement);
        }
    }

    fn block(&mut self, block: &'a Block<'a, 'a>) {
        if contains(block.span, self.lines) {
            self.statements(&block.stmts);
        }
    }

    fn enter(&mut self, function: Function<'a>) {
        if contains(function.body.span, self.lines) {
            self.function = Some(function);
            self.is_in_closure = false;
            self.blocks.clear();
            self.statements(&function.body.stmts);
        }
    }

    fn method(&mut self, method: &'a MethodDecl<'a, 'a>) {
        let Some(body) = method.body else { return };
        self.enter(Function {
            kind: if method.modifiers.is_static { FunctionKind::StaticMethod } else { FunctionKind::Method },
            name: method.name.span,
            parameters: &method.params,
            result: method.return_type.as_ref(),
            body,
            returns_reference: method.by_ref,
        });
    }

    fn members(&mut self, members: &'a [ClassMember<'a, 'a>]) {
        for member in members {
            if let ClassMemberKind::Method(method) = &member.kind {
                self.method(method);
            }
        }
    }

    fn enum_members(&mut self, members: &'a [EnumMember<'a, 'a>]) {
        for member in members {
            if let EnumMemberKind::Method(method) = &member.kind {
                self.method(method);
            }
        }
    }
}

impl<'a> Visitor<'a, 'a> for Search<'a> {
    type Break = ();

    fn visit_stmt(&mut self, statement: &Stmt<'a, 'a>) -> ControlFlow<()> {
        if !contains(statement.span, self.lines) {
            return ControlFlow::Continue(());
        }
        match statement.kind {
            StmtKind::Function(function) => self.enter(Function {
                kind: FunctionKind::Plain,
                name: function.name.span,
                parameters: &function.params,
                result: function.return_type.as_ref(),
                body: function.body,
                returns_reference: function.by_ref,
            }),
            StmtKind::Class(class) => self.members(&class.body.members),
            StmtKind::Trait(class) => self.members(&class.body.members),
            StmtKind::Enum(class) => self.enum_members(&class.body.members),
            StmtKind::Block(block) => self.statements(&block.stmts),
            StmtKind::Switch(switch) => {
                let lines = self.lines;
                for case in switch.body.cases.iter().filter(|case| !overlapping(&case.body, lines).is_empty()) {
                    self.statements(&case.body);
                }
            }
            StmtKind::TryCatch(attempt) => {
                self.block(attempt.body);
                for block in attempt.catches.iter().map(|catch| catch.body).chain(attempt.finally) {
                    self.block(block);
                }
            }
            _ => return visitor::walk_stmt(self, statement),
        }
        ControlFlow::Continue(())
    }

    fn visit_expr(&mut self, expression: &Expr<'a, 'a>) -> ControlFlow<()> {
        match expression.kind {
            ExprKind::AnonymousClass(class) => self.members(&class.body.members),
            ExprKind::Closure(closure) if contains(closure.body.span, self.lines) => {
                self.is_in_closure = true;
                self.statements(&closure.body.stmts);
            }
            _ => return visitor::walk_expr(self, expression),
        }
        ControlFlow::Continue(())
    }
}
