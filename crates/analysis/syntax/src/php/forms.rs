//! Records the [`Form`] of each expression, once the walk has read its operands.

use php_ast::{
    Arg, ArgKind, ArrayElement, ArrayElementKind, AssignExpr, AssignOp, BinaryExpr, BinaryOp, CallableCreateKind,
    ClosureExpr, Expr, ExprKind, FunctionCallExpr, MagicConstKind, Span, StmtKind, StringPart, YieldExpr,
};

use super::{Call, CallKind, Closure, Comparison, Entry, Expression, ExpressionId, Form, Reader, TypeId};
use crate::paths::folder_of;

/// A value with a longer chain of operands is unknown, so that nothing which follows one runs out of stack.
const MOST_HEIGHT: u32 = 2000;

fn address(expression: &Expr<'_, '_>) -> usize {
    std::ptr::from_ref(expression).addr()
}

impl<'s> Reader<'s> {
    pub(super) fn add_expression(&mut self, span: Span, type_id: TypeId, form: Form) -> ExpressionId {
        let height = self.height_of_operands(&form) + 1;
        let (form, height) = if height > MOST_HEIGHT { (Form::Unknown, 0) } else { (form, height) };
        self.facts.expressions.push(Expression { span, type_id, form, height });
        ExpressionId(self.facts.expressions.len() as u32 - 1)
    }

    /// Adds a part of a value that is no expression of the source, and so has no type.
    pub(super) fn add_part(&mut self, span: Span, form: Form) -> ExpressionId {
        self.add_expression(span, TypeId::UNKNOWN, form)
    }

    fn height_of_operands(&self, form: &Form) -> u32 {
        let of = |id: &ExpressionId| self.facts.expression(*id).height;
        let of_any = |ids: &[ExpressionId]| ids.iter().map(of).max().unwrap_or(0);
        let of_entry = |entry: &Entry| of(&entry.value).max(of_any(entry.key.as_slice()));
        match form {
            Form::Array(entries) => entries.iter().map(of_entry).max().unwrap_or(0),
            Form::Concat(ids) | Form::Either(ids) | Form::Merged(ids) | Form::Held(ids) => of_any(ids),
            Form::Variable(id) | Form::Element(id) | Form::Property { object: id, .. } => of(id),
            Form::Subscript { array, key } => of(array).max(of_any(key.as_slice())),
            Form::Call(call) => of_any(&[self.facts.calls[*call].receiver, self.facts.calls[*call].arguments]),
            Form::Closure(closure) => of_any(&closure.statements).max(of_any(&closure.returns)),
            _ => 0,
        }
    }

    /// The record of an expression that has been read. One that has none, such as a condition, is unknown.
    pub(super) fn recorded(&mut self, expression: &Expr<'_, 's>) -> ExpressionId {
        match self.records.get(&address(expression)) {
            Some(known) => *known,
            None => self.add_part(expression.span, Form::Unknown),
        }
    }

    pub(super) fn recorded_type(&self, expression: &Expr<'_, 's>) -> TypeId {
        self.records.get(&address(expression)).map_or(TypeId::UNKNOWN, |known| self.facts.expression(*known).type_id)
    }

    fn all_recorded<'t, 'a: 't>(&mut self, operands: impl IntoIterator<Item = &'t Expr<'a, 's>>) -> Box<[ExpressionId]>
    where
        's: 'a,
    {
        operands.into_iter().map(|operand| self.recorded(operand)).collect()
    }

    /// Records an expression that has just been read.
    pub(super) fn record(&mut self, expression: &Expr<'_, 's>, type_id: TypeId) {
        let id = match &expression.kind {
            ExprKind::Parenthesized(inner) | ExprKind::ErrorSuppress(inner) => self.recorded(inner),
            ExprKind::Assign(assignment) => self.record_assignment(assignment),
            _ => {
                let form = self.form_of(expression);
                self.add_expression(expression.span, type_id, form)
            }
        };
        self.records.insert(address(expression), id);
    }

    /// Records the class or function whose name has just been read. `names` is how many there were before it.
    pub(super) fn record_name(&mut self, name: &Expr<'_, 's>, names: usize, type_id: TypeId) {
        let form = if self.facts.names.len() > names { Form::Name(names) } else { Form::Unknown };
        let id = self.add_expression(name.span, type_id, form);
        self.records.insert(address(name), id);
    }

    fn form_of(&mut self, expression: &Expr<'_, 's>) -> Form {
        let span = expression.span;
        match &expression.kind {
            ExprKind::Null | ExprKind::Throw(_) => Form::Null,
            ExprKind::Bool(value) => Form::Bool(*value),
            ExprKind::Int(_) | ExprKind::Float(_) => Form::Word,
            ExprKind::UnaryPrefix(signed) if matches!(signed.operand.kind, ExprKind::Int(_)) => {
                Form::Implied(self.text(span).replace(' ', "").into())
            }
            ExprKind::String(text) => text.to_str().map_or(Form::Unknown, |text| Form::String(text.into())),
            ExprKind::Heredoc { .. } | ExprKind::Nowdoc { .. } => Form::Heredoc,
            ExprKind::InterpolatedString(parts) => self.interpolation_form(parts, span),
            ExprKind::MagicConst(MagicConstKind::Dir) => {
                Form::Implied(format!("/{}", folder_of(&self.facts.path)).into())
            }
            ExprKind::MagicConst(MagicConstKind::Namespace) => Form::Implied(self.scope().namespace.as_str().into()),
            ExprKind::MagicConst(MagicConstKind::Class) => self.class.map_or(Form::Unknown, Form::This),
            ExprKind::Variable(_) => match self.variable_name(span) {
                "this" => self.class.map_or(Form::Unknown, Form::This),
                name => Form::Variable(self.frame.state.value(name)),
            },
            ExprKind::Clone(original) => Form::Held([self.recorded(original)].into()),
            ExprKind::Array(elements) => Form::Array(elements.iter().map(|element| self.entry(element)).collect()),
            ExprKind::ArrayAccess(access) => {
                Form::Subscript { array: self.recorded(access.array), key: access.index.map(|key| self.recorded(key)) }
            }
            ExprKind::PropertyAccess(access) | ExprKind::NullsafePropertyAccess(access) => {
                Form::Property { object: self.recorded(access.object), name: access.property.span }
            }
            ExprKind::ClassConstAccess(access) if matches!(access.class.kind, ExprKind::Name(_)) => {
                Form::ClassConstant { class: self.recorded(access.class), name: access.member.span }
            }
            ExprKind::Binary(binary) => self.operation_form(binary),
            ExprKind::NullCoalesce(either) => Form::Either(self.all_recorded([either.left, either.right])),
            ExprKind::Ternary(ternary) => {
                Form::Either(self.all_recorded([ternary.then_expr.unwrap_or(ternary.condition), ternary.else_expr]))
            }
            ExprKind::Match(matched) => {
                let conditions = matched.arms.iter().flat_map(|arm| arm.conditions.as_deref().unwrap_or_default());
                self.record_comparison(matched.subject, conditions);
                Form::Either(self.all_recorded(matched.arms.iter().map(|arm| &arm.body)))
            }
            ExprKind::MethodCall(call) | ExprKind::NullsafeMethodCall(call) => {
                self.method_call_form(call.object, call.method, &call.args)
            }
            ExprKind::StaticMethodCall(call) => self.method_call_form(call.class, call.method, &call.args),
            ExprKind::FunctionCall(call) if matches!(call.name.kind, ExprKind::Name(_)) => {
                self.function_call_form(call)
            }
            ExprKind::New(new) if matches!(new.class.kind, ExprKind::Name(_)) => {
                let arguments = self.argument_list(new.class.span, &new.args);
                Form::Call(self.add_call(CallKind::New, new.class.span, new.class, arguments))
            }
            ExprKind::CallableCreate(callable) => self.callable_form(&callable.kind),
            ExprKind::Closure(closure) => self.closure_form(closure),
            ExprKind::ArrowFunction(function) => {
                let returns = vec![self.recorded(function.body)];
                let statements = vec![self.add_part(span, Form::Unknown)];
                Form::Closure(Box::new(Closure { parameter_classes: Vec::new(), statements, returns }))
            }
            ExprKind::Yield(yielded) => {
                self.record_yield(yielded, span);
                Form::Unknown
            }
            _ => Form::Unknown,
        }
    }

    fn interpolation_form(&mut self, parts: &[StringPart<'_, 's>], string: Span) -> Form {
        let mut recorded = Vec::new();
        // The parser gives a span only to the expressions, so each text begins where the one before it ends.
        let mut rest = Span::new(string.start + 1, string.end);
        for part in parts {
            recorded.push(match part {
                StringPart::Expr(inner) => {
                    let has_braces = self.text(Span::new(rest.start, inner.span.start)).ends_with('{');
                    rest.start = inner.span.end + u32::from(has_braces);
                    self.recorded(inner)
                }
                StringPart::Literal(text) => {
                    self.add_part(rest, text.to_str().map_or(Form::Unknown, |text| Form::StringPart(text.into())))
                }
                _ => ExpressionId::UNKNOWN,
            });
        }
        Form::Concat(recorded.into())
    }

    fn operation_form(&mut self, binary: &BinaryExpr<'_, 's>) -> Form {
        match binary.op {
            BinaryOp::Concat => Form::Concat(self.all_recorded(super::strings::terms(binary))),
            BinaryOp::Add => Form::Merged(self.all_recorded([binary.right, binary.left])),
            BinaryOp::Equal | BinaryOp::NotEqual | BinaryOp::Identical | BinaryOp::NotIdentical => {
                self.record_comparison(binary.left, [binary.right]);
                Form::Unknown
            }
            _ => Form::Unknown,
        }
    }

    pub(super) fn record_comparison<'t, 'a: 't>(
        &mut self,
        subject: &Expr<'_, 's>,
        others: impl IntoIterator<Item = &'t Expr<'a, 's>>,
    ) where
        's: 'a,
    {
        let comparison = Comparison { subject: self.recorded(subject), others: self.all_recorded(others) };
        self.facts.comparisons.push(comparison);
    }

    fn entry(&mut self, element: &ArrayElement<'_, 's>) -> Entry {
        let value = match &element.kind {
            ArrayElementKind::Value(value) => self.recorded(value),
            _ => self.add_part(element.span, Form::Unknown),
        };
        Entry { key: element.key.as_ref().map(|key| self.recorded(key)), value }
    }

    /// The list has the span of the name that it follows.
    pub(super) fn argument_list(&mut self, name: Span, arguments: &[Arg<'_, 's>]) -> ExpressionId {
        let mut entries = Vec::with_capacity(arguments.len());
        for argument in arguments {
            let key = argument.name.as_ref().map(|name| self.add_part(name.span(), Form::Word));
            let value = match &argument.kind {
                ArgKind::Value(value) => self.recorded(value),
                _ => self.add_part(argument.span, Form::Unknown),
            };
            entries.push(Entry { key, value });
        }
        self.add_part(name, Form::Array(entries.into()))
    }

    fn add_call(&mut self, kind: CallKind, name: Span, receiver: &Expr<'_, 's>, arguments: ExpressionId) -> usize {
        let receiver = self.recorded(receiver);
        self.facts.calls.push(Call { kind, name, receiver, arguments });
        self.facts.calls.len() - 1
    }

    fn method_call_form(&mut self, receiver: &Expr<'_, 's>, method: &Expr<'_, 's>, given: &[Arg<'_, 's>]) -> Form {
        let arguments = self.argument_list(method.span, given);
        Form::Call(self.add_call(CallKind::Method, method.span, receiver, arguments))
    }

    fn function_call_form(&mut self, call: &FunctionCallExpr<'_, 's>) -> Form {
        let function = self.text(call.name.span).trim_start_matches('\\');
        let mut given = call.args.iter().filter_map(Arg::value);
        match function {
            "compact" => return self.compact_form(call),
            "in_array" => {
                if let (Some(needle), Some(list)) = (given.next(), given.next()) {
                    self.record_comparison(needle, [list]);
                }
            }
            _ => {}
        }
        let arguments = self.argument_list(call.name.span, &call.args);
        Form::Call(self.add_call(CallKind::Function, call.name.span, call.name, arguments))
    }

    /// A key of `compact` is also its variable's name, so it has no place at which it could be rewritten.
    fn compact_form(&mut self, call: &FunctionCallExpr<'_, 's>) -> Form {
        let mut entries = Vec::new();
        let mut pending: Vec<_> = call.args.iter().rev().filter_map(Arg::value).collect();
        while let Some(argument) = pending.pop() {
            let (key, value) = match &argument.kind {
                ExprKind::Array(names) => {
                    pending.extend(names.iter().rev().map(ArrayElement::value));
                    continue;
                }
                ExprKind::String(_) => {
                    let name = self.inside_quotes(argument.span);
                    (Form::Implied(self.text(name).into()), self.read_variable(name))
                }
                _ => (Form::Unknown, ExpressionId::UNKNOWN),
            };
            entries.push(Entry { key: Some(self.add_part(argument.span, key)), value });
        }
        Form::Merged([self.add_part(call.name.span, Form::Array(entries.into()))].into())
    }

    fn read_variable(&mut self, name: Span) -> ExpressionId {
        let state = &self.frame.state;
        let (type_id, value) = (state.type_of(self.text(name)), state.value(self.text(name)));
        self.add_expression(name, type_id, Form::Variable(value))
    }

    /// A first-class callable is the text `Class::method`, and also a call whose arguments are given at run time.
    fn callable_form(&mut self, callable: &CallableCreateKind<'_, 's>) -> Form {
        let (CallableCreateKind::Method { object, method }
        | CallableCreateKind::NullsafeMethod { object, method }
        | CallableCreateKind::StaticMethod { class: object, method }) = callable
        else {
            return Form::Unknown;
        };
        let later = Entry { key: None, value: self.add_part(method.span, Form::Unknown) };
        let arguments = self.add_part(method.span, Form::Array([later].into()));
        let call = self.add_call(CallKind::Method, method.span, object, arguments);
        let separator = self.add_part(method.span, Form::Implied("::".into()));
        let name = self.add_part(method.span, Form::Word);
        Form::Concat([self.facts.calls[call].receiver, separator, name].into())
    }

    fn closure_form(&mut self, closure: &ClosureExpr<'_, 's>) -> Form {
        let hints = closure.params.iter().map(|parameter| parameter.type_hint.as_ref());
        let parameter_classes = hints.flat_map(|hint| self.classes_in(hint)).collect();
        let statements = closure.body.stmts.iter().map(|statement| match statement.kind {
            StmtKind::Expression(expression) => self.recorded(expression),
            _ => self.add_part(statement.span, Form::Unknown),
        });
        let statements = statements.collect();
        let returned = closure.body.stmts.iter().filter_map(|statement| match statement.kind {
            StmtKind::Return(value) => value,
            _ => None,
        });
        let returns = returned.map(|value| self.recorded(value)).collect();
        Form::Closure(Box::new(Closure { parameter_classes, statements, returns }))
    }

    /// A `yield` counts as the return of an array with one entry.
    fn record_yield(&mut self, yielded: &YieldExpr<'_, 's>, span: Span) {
        let Some(value) = yielded.value else { return };
        let mut returned = self.recorded(value);
        if !yielded.is_from {
            let entry = Entry { key: yielded.key.map(|key| self.recorded(key)), value: returned };
            returned = self.add_part(span, Form::Array([entry].into()));
        }
        self.frame.returns.push(returned);
    }

    fn record_assignment(&mut self, assignment: &AssignExpr<'_, 's>) -> ExpressionId {
        let given = self.recorded(assignment.value);
        let span = assignment.value.span;
        let form = match assignment.op {
            AssignOp::Assign if !assignment.by_ref => {
                self.store_value(assignment.target, given);
                return given;
            }
            AssignOp::Assign => Form::Either([given, self.add_part(span, Form::Unknown)].into()),
            AssignOp::Concat => Form::Concat([self.value_before(assignment.target), given].into()),
            AssignOp::Coalesce => Form::Either([self.value_before(assignment.target), given].into()),
            AssignOp::Plus => Form::Merged([given, self.value_before(assignment.target)].into()),
            _ => Form::Unknown,
        };
        let value = self.add_part(span, form);
        self.store_value(assignment.target, value);
        value
    }

    /// The walk records no read for a variable that is the target of an assignment.
    fn value_before(&mut self, target: &Expr<'_, 's>) -> ExpressionId {
        match target.kind {
            ExprKind::Variable(_) => self.read_variable(self.bare_name(target.span)),
            _ => self.recorded(target),
        }
    }

    /// Gives a value to the variable that `target` is, or is an element of.
    pub(super) fn store_value(&mut self, target: &Expr<'_, 's>, value: ExpressionId) {
        match &target.kind {
            ExprKind::Variable(_) => self.hold(self.variable_name(target.span), &[value]),
            ExprKind::ArrayAccess(access) => {
                let entry = Entry { key: access.index.map(|key| self.recorded(key)), value };
                let added = self.add_part(target.span, Form::Array([entry].into()));
                let before = self.recorded(access.array);
                let merged = self.add_part(target.span, Form::Merged([before, added].into()));
                self.store_value(access.array, merged);
            }
            ExprKind::Array(elements) => {
                for element in elements.iter() {
                    self.store_value(element.value(), ExpressionId::UNKNOWN);
                }
            }
            _ => {}
        }
    }
}
