//! Expressions. Reading one records what it names, and gives its type.

use php_ast::{
    ArrayElement, ArrayElementKind, AssignExpr, AssignOp, BinaryOp, CallableCreateKind, CastKind, Expr, ExprKind,
    MagicConstKind, MatchExpr, Span, TernaryExpr,
};

use super::stores::property_of;
use super::{AccessForm, Callee, Field, MemberKind, NameKind, Reach, Reader, Recipe, Role, TypeId};

/// A longer list holds things of one kind, whatever their positions.
const LONGEST_TUPLE: usize = 8;

impl<'s> Reader<'s> {
    pub(super) fn expressions(&mut self, expressions: &[Expr<'_, 's>]) {
        for expression in expressions {
            self.expression(expression);
        }
    }

    pub(super) fn optional(&mut self, expression: Option<&Expr<'_, 's>>) -> TypeId {
        expression.map_or(TypeId::UNKNOWN, |expression| self.expression(expression))
    }

    pub(super) fn expression(&mut self, expression: &Expr<'_, 's>) -> TypeId {
        if self.is_too_deep() {
            return TypeId::UNKNOWN;
        }
        self.depth += 1;
        let declared = self.type_of(expression);
        self.depth -= 1;
        let narrowed = can_be_narrowed(expression).then(|| self.frame.state.get(self.text(expression.span)));
        let type_id = narrowed.flatten().unwrap_or(declared);
        self.record(expression, type_id);
        type_id
    }

    fn type_of(&mut self, expression: &Expr<'_, 's>) -> TypeId {
        let span = expression.span;
        match &expression.kind {
            ExprKind::Int(_) | ExprKind::Float(_) | ExprKind::Bool(_) | ExprKind::Null => TypeId::SCALAR,
            ExprKind::Identifier(_) | ExprKind::Omit | ExprKind::Error => TypeId::UNKNOWN,
            ExprKind::String(text) => self.string(expression.span, text, Role::Value),
            ExprKind::InterpolatedString(parts) | ExprKind::Heredoc { parts, .. } | ExprKind::ShellExec(parts) => {
                self.interpolation(parts, span)
            }
            ExprKind::Nowdoc { value, .. } => {
                self.interpolation(&[], span);
                self.add_type(Recipe::text(value))
            }
            ExprKind::Variable(_) => {
                let name = self.variable_name(span);
                match self.frame.state.get(name) {
                    Some(known) => known,
                    None if name == "this" => self.this_type(),
                    None => TypeId::UNKNOWN,
                }
            }
            ExprKind::Name(name) => {
                let constant = self.add_name(NameKind::Constant, name.span());
                self.add_type(Recipe::Global(constant))
            }
            ExprKind::MagicConst(kind) => self.magic_constant(*kind, span),
            ExprKind::Assign(assignment) => self.assignment(assignment),
            ExprKind::Binary(binary) => match binary.op {
                BinaryOp::Concat => self.concatenation(binary, span),
                BinaryOp::BooleanAnd
                | BinaryOp::BooleanOr
                | BinaryOp::LogicalAnd
                | BinaryOp::LogicalOr
                | BinaryOp::Instanceof => {
                    let (if_true, if_false) = self.condition(expression);
                    self.frame.state = self.merge(if_true, if_false);
                    TypeId::SCALAR
                }
                operator => {
                    let (left, right) = (self.expression(binary.left), self.expression(binary.right));
                    match operator {
                        // Of two arrays, the left one keeps its keys.
                        BinaryOp::Add => self.add_type(Recipe::Merged(vec![right, left])),
                        BinaryOp::Pipe => TypeId::UNKNOWN,
                        _ => TypeId::SCALAR,
                    }
                }
            },
            ExprKind::Ternary(ternary) => self.ternary(ternary),
            ExprKind::Match(arms) => self.match_expression(arms),
            ExprKind::NullCoalesce(coalesce) => {
                let left = self.expression(coalesce.left);
                let without_right = self.frame.state.clone();
                let right = self.expression(coalesce.right);
                self.join(vec![without_right]);
                self.union(vec![left, right])
            }
            ExprKind::Parenthesized(inner) | ExprKind::ErrorSuppress(inner) | ExprKind::Clone(inner) => {
                self.expression(inner)
            }
            ExprKind::CloneWith(object, properties) => self.clone_with(object, properties),
            ExprKind::Array(elements) => self.array(elements, span),
            ExprKind::ArrayAccess(access) => {
                let container = self.expression(access.array);
                let mut key = access.index.map_or(TypeId::SCALAR, |index| self.with_role(index, Role::Subscript));
                if let Some(Expr { kind: ExprKind::Int(position), .. }) = access.index {
                    key = self.add_type(Recipe::Position(*position as usize));
                }
                self.add_type(Recipe::Subscript { container, key })
            }
            ExprKind::Cast(kind, operand) => {
                let value = self.expression(operand);
                if *kind == CastKind::Array {
                    self.add_computed(span, value, Reach::Properties);
                }
                TypeId::UNKNOWN
            }
            ExprKind::Include(_, path) => {
                self.included_path(path);
                TypeId::UNKNOWN
            }
            ExprKind::Throw(operand) => self.end(Some(operand)),
            ExprKind::Exit(operand) => self.end(*operand),
            ExprKind::Yield(yielded) => {
                let (key, mut value) = (self.optional(yielded.key), self.optional(yielded.value));
                if yielded.is_from {
                    value = self.add_type(Recipe::Element(value));
                }
                let class = self.add_type(Recipe::Instance("Generator".to_owned()));
                let generator = self.add_type(Recipe::Generic { class, arguments: vec![key, value] });
                self.frame.results.push(generator);
                TypeId::UNKNOWN
            }
            ExprKind::Isset(operands) => {
                self.expressions(operands);
                TypeId::SCALAR
            }
            ExprKind::UnaryPrefix(unary) => self.unknown_after(unary.operand),
            ExprKind::UnaryPostfix(unary) => self.unknown_after(unary.operand),
            ExprKind::VariableVariable(operand)
            | ExprKind::Print(operand)
            | ExprKind::Empty(operand)
            | ExprKind::Eval(operand) => self.unknown_after(operand),
            ExprKind::Closure(closure) => self.closure(closure),
            ExprKind::ArrowFunction(function) => self.arrow_function(function),
            ExprKind::AnonymousClass(class) => {
                let index = self.class(class, span);
                self.add_type(Recipe::Own(index))
            }
            ExprKind::New(new) => {
                let class = self.class_expression(new.class);
                self.instantiate(class, new.class.span, &new.args)
            }
            ExprKind::FunctionCall(call) => self.function_call(call, span),
            ExprKind::PropertyAccess(access) | ExprKind::NullsafePropertyAccess(access) => {
                self.instance_member(MemberKind::Property, access.object, access.property).1
            }
            ExprKind::MethodCall(call) | ExprKind::NullsafeMethodCall(call) => {
                let (callee, result) = self.instance_member(MemberKind::Method, call.object, call.method);
                self.method_arguments(call.object, callee, &call.args);
                result
            }
            ExprKind::StaticMethodCall(call) => {
                let (callee, result) = self.static_member(MemberKind::Method, call.class, call.method);
                self.method_arguments(call.class, callee, &call.args);
                result
            }
            ExprKind::StaticMethodCallDynamic(call) => {
                let (callee, result) = self.static_member(MemberKind::Method, call.class, call.method);
                self.method_arguments(call.class, callee, &call.args);
                result
            }
            ExprKind::ClassConstAccess(access) if self.text(access.member.span).eq_ignore_ascii_case("class") => {
                let class = self.class_expression(access.class);
                self.add_type(Recipe::ClassName(class))
            }
            ExprKind::ClassConstAccess(access) => {
                self.static_member(MemberKind::Constant, access.class, access.member).1
            }
            ExprKind::ClassConstAccessDynamic { class, member } => {
                self.static_member(MemberKind::Constant, class, member).1
            }
            ExprKind::StaticPropertyAccess(access) => {
                self.static_member(MemberKind::Property, access.class, access.member).1
            }
            ExprKind::StaticPropertyAccessDynamic { class, member } => {
                self.static_member(MemberKind::Property, class, member).1
            }
            ExprKind::CallableCreate(callable) => {
                match &callable.kind {
                    CallableCreateKind::Function(function) => self.callee(function),
                    CallableCreateKind::Method { object, method }
                    | CallableCreateKind::NullsafeMethod { object, method } => {
                        self.instance_member(MemberKind::Method, object, method).0
                    }
                    CallableCreateKind::StaticMethod { class, method } => {
                        self.static_member(MemberKind::Method, class, method).0
                    }
                    _ => return self.unknown_syntax(),
                };
                self.add_type(Recipe::Instance("Closure".to_owned()))
            }
            _ => self.unknown_syntax(),
        }
    }

    fn unknown_after(&mut self, operand: &Expr<'_, 's>) -> TypeId {
        self.expression(operand);
        TypeId::UNKNOWN
    }

    fn end(&mut self, operand: Option<&Expr<'_, 's>>) -> TypeId {
        self.optional(operand);
        self.frame.state.has_ended = true;
        TypeId::SCALAR
    }

    fn magic_constant(&mut self, kind: MagicConstKind, span: Span) -> TypeId {
        match (kind, self.class) {
            (MagicConstKind::Class, Some(_)) => {
                let class = self.this_type();
                return self.add_type(Recipe::ClassName(class));
            }
            (MagicConstKind::Dir | MagicConstKind::File | MagicConstKind::Namespace, _) => {
                self.facts.location_constants.push(span);
            }
            _ => {}
        }
        TypeId::UNKNOWN
    }

    fn assignment(&mut self, assignment: &AssignExpr<'_, 's>) -> TypeId {
        let before = self.frame.state.clone();
        let mut value = self.expression(assignment.value);
        if assignment.op != AssignOp::Assign {
            self.join(vec![before]);
            // A property's type is that of all its assignments together, so the old value need not be stored again.
            if matches!(assignment.op, AssignOp::Coalesce | AssignOp::Plus) && property_of(assignment.target).is_some()
            {
                self.assign(assignment.target, value);
                return self.recorded_type(assignment.target);
            }
            let old = match assignment.target.kind {
                ExprKind::Variable(_) => self.frame.state.get(self.variable_name(assignment.target.span)),
                _ => None,
            };
            value = match assignment.op {
                AssignOp::Coalesce => self.union(vec![old.unwrap_or(TypeId::UNKNOWN), value]),
                AssignOp::Plus => self.add_type(Recipe::Merged(vec![value, old.unwrap_or(TypeId::UNKNOWN)])),
                _ => TypeId::UNKNOWN,
            };
        }
        if assignment.by_ref {
            self.alias(assignment.value);
            self.alias(assignment.target);
            value = self.union(vec![value, TypeId::UNKNOWN]);
        }
        self.assign(assignment.target, value);
        value
    }

    fn ternary(&mut self, ternary: &TernaryExpr<'_, 's>) -> TypeId {
        let (first, if_false) = match ternary.then_expr {
            Some(then) => {
                let (if_true, if_false) = self.condition(ternary.condition);
                self.frame.state = if_true;
                (self.expression(then), if_false)
            }
            None => (self.expression(ternary.condition), self.frame.state.clone()),
        };
        let after_first = std::mem::replace(&mut self.frame.state, if_false);
        let second = self.expression(ternary.else_expr);
        self.join(vec![after_first]);
        self.union(vec![first, second])
    }

    fn match_expression(&mut self, expression: &MatchExpr<'_, 's>) -> TypeId {
        self.expression(expression.subject);
        let mut results = Vec::new();
        let mut ends = Vec::new();
        for arm in expression.arms.iter() {
            let conditions = arm.conditions.as_deref().unwrap_or_default();
            let mut entries: Vec<_> =
                conditions.iter().map(|value| self.enter_case(expression.subject, value)).collect();
            let unmatched = self.frame.state.clone();
            if let Some(entry) = entries.pop() {
                self.frame.state = entry;
                self.join(entries);
            }
            results.push(self.expression(&arm.body));
            ends.push(std::mem::replace(&mut self.frame.state, unmatched));
        }
        self.join(ends);
        self.union(results)
    }

    fn array(&mut self, elements: &[ArrayElement<'_, 's>], span: Span) -> TypeId {
        let mut fields = Vec::new();
        // A spread parts the array into several.
        let mut parts = Vec::new();
        for element in elements {
            let key = element.key.as_ref().map_or(TypeId::SCALAR, |key| self.with_role(key, Role::Key));
            match &element.kind {
                ArrayElementKind::Value(value) => fields.push(Field { key, value: self.expression(value) }),
                ArrayElementKind::ByRef(place) => {
                    fields.push(Field { key, value: self.expression(place) });
                    self.alias(place);
                }
                ArrayElementKind::Spread(array) => {
                    parts.push(self.add_type(Recipe::Shape(std::mem::take(&mut fields))));
                    parts.push(self.expression(array));
                }
                _ => _ = self.unknown_syntax(),
            }
        }
        if let [ArrayElement { key: None, .. }, ArrayElement { key: None, kind: second, .. }] = elements
            && let ArrayElementKind::Value(method) = second
            && let [Field { value: object, .. }, Field { value: name, .. }] = fields[..]
        {
            self.member_in_string(MemberKind::Method, object, method);
            if !matches!(method.kind, ExprKind::String(_)) {
                self.add_computed(span, object, Reach::Pair(name));
            }
        }
        let is_list = parts.is_empty() && elements.iter().all(|element| element.key.is_none());
        if is_list && (1..=LONGEST_TUPLE).contains(&fields.len()) {
            return self.add_type(Recipe::Tuple(fields.iter().map(|field| field.value).collect()));
        }
        parts.push(self.add_type(Recipe::Shape(fields)));
        if let [only] = parts[..] { only } else { self.add_type(Recipe::Merged(parts)) }
    }

    /// `clone($box, ['size' => 1])`
    fn clone_with(&mut self, object: &Expr<'_, 's>, properties: &Expr<'_, 's>) -> TypeId {
        let cloned = self.expression(object);
        self.expression(properties);
        if let ExprKind::Array(elements) = &properties.kind {
            for key in elements.iter().filter_map(|element| element.key.as_ref()) {
                self.member_in_string(MemberKind::Property, cloned, key);
            }
        } else {
            self.add_computed(properties.span, cloned, Reach::Properties);
        }
        cloned
    }

    /// What stands before `::`, or after `new` or `instanceof`.
    pub(super) fn class_expression(&mut self, class: &Expr<'_, 's>) -> TypeId {
        match &class.kind {
            ExprKind::Name(name) => {
                let names = self.facts.names.len();
                let type_id = self.class_type(name.span(), false);
                self.record_name(class, names, type_id);
                type_id
            }
            _ => self.expression(class),
        }
    }

    fn instance_member(&mut self, kind: MemberKind, object: &Expr<'_, 's>, name: &Expr<'_, 's>) -> (Callee, TypeId) {
        let receiver = self.expression(object);
        self.member(kind, receiver, name)
    }

    fn static_member(&mut self, kind: MemberKind, class: &Expr<'_, 's>, name: &Expr<'_, 's>) -> (Callee, TypeId) {
        let receiver = self.class_expression(class);
        self.member(kind, receiver, name)
    }

    fn member(&mut self, kind: MemberKind, receiver: TypeId, name: &Expr<'_, 's>) -> (Callee, TypeId) {
        let written = match &name.kind {
            ExprKind::Identifier(_) => self.bare_name(name.span),
            ExprKind::String(_) => self.inside_quotes(name.span),
            _ => {
                let computed = self.expression(name);
                self.add_computed(name.span, receiver, Reach::Named(kind, computed));
                return (Callee::Unknown, TypeId::UNKNOWN);
            }
        };
        let access = self.add_access(kind, AccessForm::Code, written, receiver);
        (Callee::Method(access), self.add_type(Recipe::Member(access)))
    }
}

fn can_be_narrowed(expression: &Expr<'_, '_>) -> bool {
    matches!(
        expression.kind,
        ExprKind::PropertyAccess(_)
            | ExprKind::NullsafePropertyAccess(_)
            | ExprKind::StaticPropertyAccess(_)
            | ExprKind::MethodCall(_)
            | ExprKind::ArrayAccess(_)
    )
}
