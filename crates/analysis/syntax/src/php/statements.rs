//! Namespaces, imports and the flow of control.

use php_ast::{
    ConstItem, Expr, ExprKind, IfStmt, NamespaceBody, NamespaceDecl, Span, Stmt, StmtKind, SwitchStmt, TryCatchStmt,
    UseDecl, UseKind,
};

use super::variables::State;
use super::{
    Declaration, ExpressionId, Form, Global, Import, Literal, MOST_DEPTH, NameKind, Reach, Reader, Recipe, Role, Scope,
    Signature, TypeId, list_item,
};
use crate::text::BYTE_ORDER_MARK;

impl<'s> Reader<'s> {
    pub(super) fn top_level(&mut self, statements: &[Stmt<'_, 's>]) {
        // An import holds only for what follows it, so a new one must come before any code.
        let mut is_header = true;
        for statement in statements {
            is_header = match statement.kind {
                StmtKind::Namespace(_) => true,
                StmtKind::Declare(_) | StmtKind::Use(_) | StmtKind::Nop => is_header,
                StmtKind::InlineHtml(_) => is_header && statement.span.start < self.scope().header_end,
                _ => false,
            };
            match &statement.kind {
                StmtKind::Namespace(namespace) => self.namespace(namespace, statement.span),
                StmtKind::Use(imports) => {
                    self.imports(imports, statement.span);
                    if is_header {
                        self.facts.scopes[self.scope].header_end = statement.span.end;
                    }
                }
                StmtKind::Declare(declare) if declare.body.is_none() => {
                    self.facts.scopes[self.scope].header_end = statement.span.end;
                }
                StmtKind::Class(_)
                | StmtKind::Interface(_)
                | StmtKind::Trait(_)
                | StmtKind::Enum(_)
                | StmtKind::Function(_)
                | StmtKind::Const(_)
                | StmtKind::Nop => {}
                StmtKind::InlineHtml(html) if html.trim_start_matches(BYTE_ORDER_MARK).trim().is_empty() => {}
                _ => self.facts.has_statements = true,
            }
            self.statement(statement);
        }
    }

    fn namespace(&mut self, namespace: &NamespaceDecl<'_, 's>, span: Span) {
        let namespace_span = namespace.name.as_ref().map(php_ast::Name::span);
        let name = namespace_span.map_or("", |span| self.text(span));
        let header_end = match namespace.body {
            NamespaceBody::Braced(block) => block.span.start + 1,
            _ => span.end,
        };
        let scope =
            Scope { namespace: name.to_owned(), namespace_span, start: span.start, header_end, imports: Vec::new() };
        self.scope = self.facts.scopes.len();
        self.facts.scopes.push(scope);
        if let NamespaceBody::Braced(block) = namespace.body {
            self.top_level(&block.stmts);
        }
    }

    fn imports(&mut self, imports: &UseDecl<'_, 's>, statement: Span) {
        let items: Vec<Span> = imports.uses.iter().map(|item| item.span).collect();
        for (index, item) in imports.uses.iter().enumerate() {
            let kind = match item.kind.unwrap_or(imports.kind) {
                UseKind::Function => NameKind::Function,
                UseKind::Const => NameKind::Constant,
                _ => NameKind::Class,
            };
            let full_name = item.name.join_parts().into_owned();
            let name = item.name.span();
            let is_grouped = self.text(name).trim_start_matches('\\') != full_name;
            let alias = item.alias.and_then(|alias| alias.as_str()).map(str::to_owned);
            let list_item = list_item(&items, index);
            let scope = &mut self.facts.scopes[self.scope];
            scope.imports.push(Import { kind, full_name, alias, name, statement, is_grouped, list_item });
        }
    }

    pub(super) fn is_too_deep(&mut self) -> bool {
        if self.depth > MOST_DEPTH {
            self.facts.fault.get_or_insert_with(|| format!("it nests more than {MOST_DEPTH} levels"));
        }
        self.depth > MOST_DEPTH
    }

    pub(super) fn block(&mut self, statements: &[Stmt<'_, 's>]) {
        for statement in statements {
            self.statement(statement);
        }
    }

    fn statement(&mut self, statement: &Stmt<'_, 's>) {
        self.bind_loose_annotations(statement.span.start);
        let docblock = self.docblock(statement.doc_comment);
        // `@var Box $box` speaks of the variable before this statement, and of what the statement assigns to it.
        let annotated: Vec<_> =
            docblock.variables.iter().filter_map(|&(name, annotation)| Some((name?, annotation))).collect();
        for &(name, annotation) in &annotated {
            self.annotate(name, annotation);
        }
        match &statement.kind {
            StmtKind::Expression(expression) => {
                self.expression(expression);
                if let ExprKind::Assign(assignment) = &expression.kind
                    && let ExprKind::Variable(_) = assignment.target.kind
                {
                    let name = self.variable_name(assignment.target.span);
                    if let Some(annotation) = docblock.variable(name) {
                        self.annotate(name, annotation);
                    }
                }
            }
            StmtKind::Echo(outputs) => outputs.iter().for_each(|output| _ = self.with_role(output, Role::Output)),
            StmtKind::Unset(expressions) => self.expressions(expressions),
            StmtKind::Return(value) => {
                let result = value.map_or(TypeId::SCALAR, |value| self.expression(value));
                self.frame.results.push(result);
                let returned = value.map(|value| self.recorded(value));
                self.frame.returns.extend(returned);
                self.frame.state.has_ended = true;
            }
            StmtKind::Throw(value) => {
                self.expression(value);
                self.frame.state.has_ended = true;
            }
            StmtKind::Break(_) | StmtKind::Continue(_) => self.frame.state.has_ended = true,
            // Any state can arrive by `goto`.
            StmtKind::Label(_) => self.frame.state = State::default(),
            StmtKind::Block(block) => self.block(&block.stmts),
            StmtKind::If(branches) => self.if_statement(branches),
            StmtKind::Switch(switch) => self.switch(switch),
            StmtKind::TryCatch(attempt) => self.try_catch(attempt),
            StmtKind::While(looping) => self.loop_body(|reader| {
                reader.frame.state = reader.condition(&looping.condition).0;
                reader.statement(looping.body);
            }),
            StmtKind::DoWhile(looping) => self.loop_body(|reader| {
                reader.statement(looping.body);
                reader.expression(&looping.condition);
            }),
            StmtKind::For(looping) => {
                self.expressions(&looping.init);
                self.loop_body(|reader| {
                    reader.expressions(&looping.condition);
                    let entered = reader.frame.state.clone();
                    let first = reader.frame.assignments.len();
                    reader.statement(looping.body);
                    reader.frame.state = reader.after_any_assignment(entered, first);
                    reader.expressions(&looping.update);
                });
            }
            StmtKind::Foreach(looping) => {
                let iterated = self.expression(&looping.expr);
                let reach = if self.text(looping.expr.span) == "$this" { Reach::Properties } else { Reach::Iteration };
                self.add_computed(looping.expr.span, iterated, reach);
                if looping.by_ref {
                    self.add_element(&looping.expr, TypeId::UNKNOWN);
                }
                let element = self.add_type(Recipe::Element(iterated));
                self.loop_body(|reader| {
                    if let Some(key) = &looping.key {
                        reader.assign(key, TypeId::UNKNOWN);
                        reader.store_value(key, ExpressionId::UNKNOWN);
                    }
                    reader.assign(&looping.value, element);
                    let iterated = reader.recorded(&looping.expr);
                    let taken = reader.add_expression(looping.expr.span, element, Form::Element(iterated));
                    reader.store_value(&looping.value, taken);
                    for &(name, annotation) in &annotated {
                        reader.annotate(name, annotation);
                    }
                    reader.statement(looping.body);
                });
            }
            StmtKind::Global(variables) => {
                for variable in variables.iter() {
                    let name = self.variable_name(variable.span);
                    self.assign(variable, docblock.variable(name).unwrap_or(TypeId::UNKNOWN));
                }
            }
            StmtKind::StaticVar(variables) => {
                for variable in variables.iter() {
                    self.optional(variable.default.as_ref());
                    let name = self.variable_name(variable.name.span);
                    self.bind(name, docblock.variable(name).unwrap_or(TypeId::UNKNOWN));
                }
            }
            StmtKind::Declare(declare) => declare.body.into_iter().for_each(|body| self.statement(body)),
            StmtKind::Function(function) => self.function(function, statement.span),
            StmtKind::Class(class) => _ = self.class(class, statement.span),
            StmtKind::Interface(interface) => self.interface(interface, statement.span),
            StmtKind::Trait(declaration) => self.trait_declaration(declaration, statement.span),
            StmtKind::Enum(declaration) => self.enum_declaration(declaration, statement.span),
            StmtKind::Const(constants) => self.constants(constants, statement.span),
            StmtKind::InlineHtml(html) => {
                let has_short_tag = html.split("<?").skip(1).any(|rest| !rest.starts_with("xml"));
                let has_blade = ["{{", "{!!", "@php", "@if"].iter().any(|blade| html.contains(blade));
                if has_short_tag || has_blade || self.facts.path.ends_with(".blade.php") {
                    self.facts.literals.push(Literal { span: statement.span, role: Role::Template });
                }
            }
            StmtKind::Namespace(_)
            | StmtKind::Use(_)
            | StmtKind::Goto(_)
            | StmtKind::HaltCompiler(_)
            | StmtKind::Nop
            | StmtKind::Error => {}
            _ => _ = self.unknown_syntax(),
        }
    }

    fn constants(&mut self, constants: &[ConstItem<'_, 's>], statement: Span) {
        let items: Vec<Span> = constants.iter().map(|item| item.name.span.merge(item.value.span)).collect();
        let comment = constants.first().and_then(|first| first.doc_comment.as_ref());
        let whole = comment.map_or(statement, |comment| comment.span.merge(statement));
        for (index, constant) in constants.iter().enumerate() {
            self.docblock(constant.doc_comment.as_ref());
            let attributes = self.attributes(&constant.attributes);
            let declaration = Declaration {
                name: constant.name.span,
                whole,
                list_item: list_item(&items, index),
                attributes,
                annotations: Vec::new(),
            };
            let signature = Signature { inferred: self.expression(&constant.value), ..Signature::default() };
            self.add_global(NameKind::Constant, declaration, None, signature);
        }
    }

    pub(super) fn add_global(
        &mut self,
        kind: NameKind,
        declaration: Declaration,
        class: Option<usize>,
        signature: Signature,
    ) {
        let full_name = self.scope().qualify(self.text(declaration.name));
        self.facts.globals.push(Global { kind, full_name, declaration, scope: self.scope, class, signature });
    }

    fn if_statement(&mut self, branches: &IfStmt<'_, 's>) {
        let others = branches.elseif_branches.iter().map(|branch| (&branch.condition, &branch.body));
        let mut ends = Vec::new();
        for (condition, body) in std::iter::once((&branches.condition, branches.then_branch)).chain(others) {
            let (if_true, if_false) = self.condition(condition);
            self.frame.state = if_true;
            self.statement(body);
            ends.push(std::mem::replace(&mut self.frame.state, if_false));
        }
        if let Some(otherwise) = branches.else_branch {
            self.statement(otherwise);
        }
        self.join(ends);
    }

    /// Goes on from the present state or any of these.
    pub(super) fn join(&mut self, others: Vec<State<'s>>) {
        for other in others {
            self.frame.state = self.merge(self.frame.state.clone(), other);
        }
    }

    /// The state in which a case of `switch` or an arm of `match` is entered. The present one goes on to the next.
    pub(super) fn enter_case(&mut self, subject: &Expr<'_, 's>, value: &Expr<'_, 's>) -> State<'s> {
        if !matches!(subject.kind, ExprKind::Bool(true)) {
            self.expression(value);
            return self.frame.state.clone();
        }
        let (if_true, if_false) = self.condition(value);
        self.frame.state = if_false;
        if_true
    }

    fn switch(&mut self, switch: &SwitchStmt<'_, 's>) {
        self.expression(&switch.expr);
        let before = self.frame.state.clone();
        let first = self.frame.assignments.len();
        let mut fallen_through = Vec::new();
        for case in switch.body.cases.iter() {
            self.frame.state = before.clone();
            if let Some(value) = &case.value {
                self.frame.state = self.enter_case(&switch.expr, value);
            }
            self.join(fallen_through);
            self.block(&case.body);
            fallen_through = vec![self.frame.state.clone()];
        }
        self.record_comparison(&switch.expr, switch.body.cases.iter().flat_map(|case| &case.value));
        self.frame.state = self.after_any_assignment(before, first);
    }

    fn try_catch(&mut self, attempt: &TryCatchStmt<'_, 's>) {
        let before = self.frame.state.clone();
        let first = self.frame.assignments.len();
        self.block(&attempt.body.stmts);
        let interrupted = self.after_any_assignment(before.clone(), first);
        let mut ends = Vec::new();
        for catch in attempt.catches.iter() {
            ends.push(std::mem::replace(&mut self.frame.state, interrupted.clone()));
            let classes = catch.types.iter().map(|name| self.class_type(name.span(), false)).collect();
            let caught = self.union(classes);
            if let Some(variable) = catch.var {
                let name = self.variable_name(variable.span);
                self.bind(name, caught);
            }
            self.block(&catch.body.stmts);
        }
        self.join(ends);
        if let Some(finally) = attempt.finally {
            let completed = self.frame.state.clone();
            let first_of_finally = self.frame.assignments.len();
            self.frame.state = self.after_any_assignment(before, first);
            self.block(&finally.stmts);
            self.frame.state = self.after_any_assignment(completed, first_of_finally);
        }
    }
}
