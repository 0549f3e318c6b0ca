//! From a function's statements to its [`Flow`]. [`super::expressions`] has the other half of the [`Builder`].

use std::collections::{HashMap, HashSet};

use php_ast::{Expr, ExprKind, ForStmt, ForeachStmt, IfStmt, Span, Stmt, StmtKind, SwitchStmt, TryCatchStmt};

use super::callees::Callees;
use super::contains;
use super::graph::{Effect, Graph, Node, NodeId};
use super::selection::Selection;

/// These are the same variable in every method.
const NOT_LOCAL: [&str; 10] =
    ["this", "GLOBALS", "_COOKIE", "_ENV", "_FILES", "_GET", "_POST", "_REQUEST", "_SERVER", "_SESSION"];

#[derive(Default)]
pub struct Flow {
    pub graph: Graph,
    /// The first and the last node of the selection.
    pub entry: NodeId,
    pub exit: NodeId,
    /// The `catch` or `finally` around the selection.
    pub handler: Option<NodeId>,
    /// The variables that can share their value with another name, anywhere in the function.
    pub aliased: HashSet<String>,
    /// The variables whose lifetime can be observed, as by a destructor.
    pub held: HashSet<String>,
    /// The variables that are assigned the result of a call or of `new`.
    pub results: HashSet<String>,
    /// The class as it is written, for each variable that is assigned a `new`.
    pub instantiated: HashMap<String, Span>,
    pub is_generator: bool,
    has_bare_return: bool,
    has_value_return: bool,
}

/// How control leaves the selection, exceptions aside.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Ending {
    Continues,
    Returns,
    ReturnsValue,
    Throws,
}

impl Flow {
    pub fn can_continue(&self) -> bool {
        self.graph.reached(&[self.entry], |node| !self.graph.nodes[node].is_selected).contains(&self.exit)
    }

    pub fn ending(&self, selection: &Selection<'_>) -> Result<Ending, String> {
        if !self.graph.reached(&[Graph::START], |_| false).contains(&self.entry) {
            return Err("the lines can never run".to_owned());
        }
        match (self.can_continue(), self.has_value_return, self.has_bare_return) {
            (true, false, false) => Ok(Ending::Continues),
            (true, false, true) if selection.is_last() => Ok(Ending::Returns),
            (true, _, _) => Err("the lines `return` on some paths only; select all paths or none".to_owned()),
            (false, true, _) => Ok(Ending::ReturnsValue),
            (false, false, true) => Ok(Ending::Returns),
            (false, false, false) => Ok(Ending::Throws),
        }
    }
}

pub fn lower(callees: &Callees<'_, '_>, selection: &Selection<'_>) -> Result<Flow, String> {
    let mut builder = Builder {
        callees,
        selection,
        flow: Flow::default(),
        current: Graph::START,
        is_selected: false,
        handler: None,
        frames: Vec::new(),
        refusal: None,
    };
    builder.node();
    for parameter in selection.function.parameters {
        let name = parameter.name.or_error();
        builder.event(name, Effect::Assign);
        if parameter.by_ref {
            builder.flow.aliased.insert(name.to_owned());
        }
    }
    builder.statements(&selection.function.body.stmts);
    builder.refusal.map_or(Ok(builder.flow), Err)
}

/// What a `break`, `continue` or `return` can leave.
enum Frame {
    Loop { after: NodeId, again: NodeId },
    Finally { entry: NodeId, interrupted: Vec<Jump> },
}

#[derive(Clone, Copy)]
struct Jump {
    /// `None` for a `return`.
    target: Option<NodeId>,
    /// How many frames it stays in.
    depth: usize,
}

pub struct Builder<'b, 'a> {
    pub callees: &'b Callees<'b, 'a>,
    pub selection: &'b Selection<'b>,
    pub flow: Flow,
    /// The node that the next one follows.
    pub current: NodeId,
    is_selected: bool,
    handler: Option<NodeId>,
    frames: Vec<Frame>,
    refusal: Option<String>,
}

impl Builder<'_, '_> {
    /// A node that nothing leads to yet. Anything can throw, since a warning can be turned into an exception.
    pub fn node(&mut self) -> NodeId {
        let successors = self.handler.into_iter().collect();
        self.flow.graph.nodes.push(Node { event: None, is_selected: self.is_selected, successors });
        self.flow.graph.nodes.len() - 1
    }

    pub fn link(&mut self, target: NodeId) {
        self.flow.graph.nodes[self.current].successors.push(target);
    }

    pub fn go_to(&mut self, target: NodeId) {
        self.link(target);
        self.current = target;
    }

    fn step(&mut self) -> NodeId {
        let next = self.node();
        self.go_to(next);
        next
    }

    pub fn dead_end(&mut self) {
        self.current = self.node();
    }

    pub fn event(&mut self, variable: &str, effect: Effect) {
        if variable == "http_response_header" {
            self.refuse_function("`$http_response_header`");
        }
        if !NOT_LOCAL.contains(&variable) {
            let node = self.step();
            self.flow.graph.nodes[node].event = Some((variable.to_owned(), effect));
        }
    }

    /// Builds what may run or not.
    pub fn optional(&mut self, build: impl FnOnce(&mut Self)) {
        let after = self.node();
        self.link(after);
        build(self);
        self.go_to(after);
    }

    /// Builds a branch that ends at `after`, and goes on from where it forked.
    pub fn branch(&mut self, after: NodeId, build: impl FnOnce(&mut Self)) {
        let fork = self.current;
        build(self);
        self.link(after);
        self.current = fork;
    }

    pub fn refuse_selected(&mut self, what: &str) {
        if self.is_selected {
            self.refusal.get_or_insert(format!("{what} cannot move to another function; leave its line out"));
        }
    }

    pub fn refuse_function(&mut self, what: &str) {
        let name = self.callees.file.slice(self.selection.function.name);
        self.refusal.get_or_insert(format!("`{name}` uses {what}, so its variables cannot be followed"));
    }

    fn statements(&mut self, statements: &[Stmt<'_, '_>]) {
        let selected = self.selection.statements;
        let is = |statement: &Stmt<'_, '_>, index: usize| std::ptr::addr_eq(statement, &selected[index]);
        for statement in statements {
            if is(statement, 0) {
                self.is_selected = true;
                self.flow.entry = self.step();
                self.flow.handler = self.handler;
            }
            self.statement(statement);
            if is(statement, selected.len() - 1) {
                self.flow.exit = self.step();
                self.is_selected = false;
            }
        }
    }

    fn statement(&mut self, statement: &Stmt<'_, '_>) {
        match &statement.kind {
            StmtKind::Expression(expression) => self.expression(expression),
            StmtKind::Echo(values) => self.expressions(values.iter()),
            StmtKind::Block(block) => self.statements(&block.stmts),
            StmtKind::If(choice) => self.choice(choice),
            StmtKind::Switch(switch) => self.switch(switch),
            StmtKind::For(repeat) => self.for_loop(repeat),
            StmtKind::Foreach(repeat) => self.foreach_loop(repeat),
            StmtKind::While(repeat) => {
                let (again, after) = (self.step(), self.node());
                self.loop_condition(&repeat.condition, after);
                self.loop_body(repeat.body, again, after);
                self.current = after;
            }
            StmtKind::DoWhile(repeat) => {
                let (top, again, after) = (self.step(), self.node(), self.node());
                self.loop_body(repeat.body, again, after);
                self.loop_condition(&repeat.condition, after);
                self.link(top);
                self.current = after;
            }
            StmtKind::TryCatch(attempt) => self.attempt(attempt),
            StmtKind::Break(levels) => self.leave_loop("break", *levels),
            StmtKind::Continue(levels) => self.leave_loop("continue", *levels),
            StmtKind::Return(value) => {
                self.flow.has_value_return |= self.is_selected && value.is_some();
                self.flow.has_bare_return |= self.is_selected && value.is_none();
                self.expressions(*value);
                self.jump(Jump { target: None, depth: 0 });
                self.dead_end();
            }
            StmtKind::Throw(exception) => {
                self.expression(exception);
                self.dead_end();
            }
            StmtKind::Unset(targets) => targets.iter().for_each(|target| self.unset(target)),
            StmtKind::Global(variables) => {
                self.refuse_selected("`global`");
                variables.iter().for_each(|variable| self.bind(variable));
            }
            StmtKind::StaticVar(variables) => {
                self.refuse_selected("`static`");
                for variable in variables.iter() {
                    self.optional(|builder| builder.expressions(&variable.default));
                    self.flow.aliased.insert(variable.name.or_error().to_owned());
                    self.event(variable.name.or_error(), Effect::Bind);
                }
            }
            StmtKind::Function(_)
            | StmtKind::Class(_)
            | StmtKind::Interface(_)
            | StmtKind::Trait(_)
            | StmtKind::Enum(_) => self.refuse_selected("a declaration"),
            StmtKind::Nop | StmtKind::InlineHtml(_) => {}
            StmtKind::Goto(_) | StmtKind::Label(_) => self.refuse_function("`goto`"),
            StmtKind::Declare(_) => self.refuse_function("`declare`"),
            _ => self.refuse_function("unknown syntax"),
        }
    }

    fn choice(&mut self, choice: &IfStmt<'_, '_>) {
        let after = self.node();
        let others = choice.elseif_branches.iter().map(|branch| (&branch.condition, &branch.body));
        for (condition, body) in std::iter::once((&choice.condition, choice.then_branch)).chain(others) {
            let otherwise = self.node();
            self.condition(condition, otherwise);
            self.statement(body);
            self.link(after);
            self.current = otherwise;
        }
        if let Some(body) = choice.else_branch {
            self.statement(body);
        }
        self.go_to(after);
    }

    fn switch(&mut self, switch: &SwitchStmt<'_, '_>) {
        self.expression(&switch.expr);
        let after = self.node();
        let mut unmatched = after;
        let mut entries = Vec::new();
        for case in switch.body.cases.iter() {
            let entry = self.node();
            entries.push(entry);
            match &case.value {
                Some(value) => {
                    self.expression(value);
                    self.link(entry);
                }
                None => unmatched = entry,
            }
        }
        self.link(unmatched);
        self.dead_end();
        self.frames.push(Frame::Loop { after, again: after });
        for (case, entry) in switch.body.cases.iter().zip(entries) {
            self.go_to(entry);
            self.statements(&case.body);
        }
        self.frames.pop();
        self.go_to(after);
    }

    fn for_loop(&mut self, repeat: &ForStmt<'_, '_>) {
        self.expressions(repeat.init.iter());
        let (top, again, after) = (self.step(), self.node(), self.node());
        if let Some((deciding, others)) = repeat.condition.split_last() {
            self.expressions(others);
            self.loop_condition(deciding, after);
        }
        self.loop_body(repeat.body, again, after);
        self.expressions(repeat.update.iter());
        self.link(top);
        self.current = after;
    }

    fn foreach_loop(&mut self, repeat: &ForeachStmt<'_, '_>) {
        self.expression(&repeat.expr);
        if repeat.by_ref || super::expressions::takes_references(&repeat.value) {
            self.share(&repeat.expr);
        }
        let (again, after) = (self.step(), self.node());
        self.link(after);
        if repeat.by_ref {
            self.bind(&repeat.value);
        } else {
            self.assign(&repeat.value);
        }
        if let Some(key) = &repeat.key {
            self.assign(key);
        }
        self.loop_body(repeat.body, again, after);
        self.current = after;
    }

    fn loop_condition(&mut self, condition: &Expr<'_, '_>, after: NodeId) {
        if !matches!(condition.kind, ExprKind::Bool(true) | ExprKind::Int(1)) {
            self.condition(condition, after);
        }
    }

    fn loop_body(&mut self, body: &Stmt<'_, '_>, again: NodeId, after: NodeId) {
        self.frames.push(Frame::Loop { after, again });
        self.statement(body);
        self.frames.pop();
        self.go_to(again);
    }

    fn leave_loop(&mut self, keyword: &str, levels: Option<&Expr<'_, '_>>) {
        let skipped = match levels.map(|levels| &levels.kind) {
            None => 0,
            Some(ExprKind::Int(levels @ 1..)) => *levels as usize - 1,
            Some(_) => usize::MAX,
        };
        let mut loops = self.frames.iter().enumerate().rev().filter_map(|(depth, frame)| match frame {
            Frame::Loop { after, again } => Some((depth, if keyword == "break" { *after } else { *again })),
            Frame::Finally { .. } => None,
        });
        let Some((depth, target)) = loops.nth(skipped) else {
            return self.refuse_function(&format!("a `{keyword}` without a clear target"));
        };
        if self.is_selected && !self.flow.graph.nodes[target].is_selected {
            self.refusal.get_or_insert(format!("a `{keyword}` leaves the lines; select its whole loop or `switch`"));
        }
        self.jump(Jump { target: Some(target), depth });
        self.dead_end();
    }

    /// A jump out of a `try` waits for its `finally`.
    fn jump(&mut self, jump: Jump) {
        let mut next = jump.target;
        for frame in self.frames[jump.depth..].iter_mut().rev() {
            if let Frame::Finally { entry, interrupted } = frame {
                interrupted.push(jump);
                next = Some(*entry);
                break;
            }
        }
        if let Some(next) = next {
            self.link(next);
        }
    }

    fn attempt(&mut self, attempt: &TryCatchStmt<'_, '_>) {
        let Some(finally) = attempt.finally else { return self.try_and_catch(attempt) };
        let entry = self.node();
        let outer = self.handler.replace(entry);
        self.frames.push(Frame::Finally { entry, interrupted: Vec::new() });
        self.try_and_catch(attempt);
        self.handler = outer;
        let Some(Frame::Finally { interrupted, .. }) = self.frames.pop() else { return };

        // The block is built twice, so that an interrupted `try` does not seem to go on after it. But the selection
        // must be in the graph only once.
        let is_built_once = contains(finally.span, self.selection.lines);
        if is_built_once {
            self.link(entry);
        }
        let completed = std::mem::replace(&mut self.current, entry);
        self.statements(&finally.stmts);
        interrupted.into_iter().for_each(|jump| self.jump(jump));
        if !is_built_once {
            self.current = completed;
            self.step();
            self.statements(&finally.stmts);
        }
    }

    fn try_and_catch(&mut self, attempt: &TryCatchStmt<'_, '_>) {
        let (thrown, after) = (self.node(), self.node());
        let outer = self.handler.replace(thrown);
        self.step();
        self.statements(&attempt.body.stmts);
        self.handler = outer;
        for catch in attempt.catches.iter() {
            self.link(after);
            self.current = thrown;
            if let Some(variable) = &catch.var {
                self.event(variable.or_error(), Effect::Assign);
            }
            self.statements(&catch.body.stmts);
        }
        self.go_to(after);
    }
}
