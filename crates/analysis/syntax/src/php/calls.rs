//! Calls, their arguments, and those of PHP's own functions that take a name or look into an object.

use php_ast::{Arg, ArgKind, Expr, ExprKind, FunctionCallExpr, Span};

use super::docblock::Docblock;
use super::strings::class_in_string;
use super::{
    AccessForm, Attribute, Callee, Declaration, Field, Global, MemberKind, NameKind, NamedArgument, Reach, Reader,
    Recipe, Role, Signature, TypeId, short_name,
};

/// PHPUnit's attributes that name a method of the same class.
const NAMING_A_METHOD: [&str; 2] =
    ["PHPUnit\\Framework\\Attributes\\DataProvider", "PHPUnit\\Framework\\Attributes\\Depends"];

/// These give their first argument's elements, in some order and number.
const SELECTING: [&str; 7] =
    ["array_diff", "array_filter", "array_reverse", "array_slice", "array_unique", "array_values", "iterator_to_array"];

/// These give other positions to the elements of their first argument.
const RENUMBERING: [&str; 6] = ["array_multisort", "array_shift", "rsort", "shuffle", "sort", "usort"];

/// An argument's expression, with its type.
pub type Argument<'t, 'a, 's> = (&'t Expr<'a, 's>, TypeId);

/// Whether a callback is in sight, and cannot assign to its first argument.
fn takes_value(callback: &Expr<'_, '_>) -> bool {
    let parameters = match &callback.kind {
        ExprKind::Closure(closure) => &closure.params,
        ExprKind::ArrowFunction(function) => &function.params,
        _ => return false,
    };
    parameters.first().is_none_or(|first| !first.by_ref)
}

impl<'s> Reader<'s> {
    pub(super) fn callee(&mut self, function: &Expr<'_, 's>) -> Callee {
        if let ExprKind::Name(name) = &function.kind {
            let name = self.add_name(NameKind::Function, name.span());
            self.record_name(function, name, TypeId::UNKNOWN);
            return Callee::Function(name);
        }
        self.expression(function);
        self.call_pairs(function);
        Callee::Unknown
    }

    pub(super) fn arguments<'t, 'a>(
        &mut self,
        callee: Callee,
        arguments: &'t [Arg<'a, 's>],
    ) -> Vec<Argument<'t, 'a, 's>> {
        let mut read = Vec::new();
        let mut given = Vec::new();
        for (position, argument) in arguments.iter().enumerate() {
            let name = argument.name.as_ref().map(php_ast::Name::span);
            self.facts.named_arguments.extend(name.map(|name| NamedArgument { name, callee }));
            match &argument.kind {
                ArgKind::Value(value) | ArgKind::ByRef(value) => {
                    let is_closure = matches!(value.kind, ExprKind::Closure(_) | ExprKind::ArrowFunction(_));
                    self.callback_of = is_closure.then_some((callee, position));
                    let value_type = self.with_role(value, Role::Argument { callee, position, name });
                    read.push((value, value_type));
                    given.push(super::Argument { name, value: value_type });
                }
                ArgKind::Spread(array) => _ = self.expression(array),
                ArgKind::Placeholder | ArgKind::SpreadPlaceholder => {}
                _ => _ = self.unknown_syntax(),
            }
        }
        if let (Callee::Method(access), Some((data, data_type))) = (callee, read.first())
            && let access = self.facts.accesses[access]
            && access.form == AccessForm::Instantiation
            && self.text(access.name).ends_with("JsonResponse")
        {
            self.add_computed(data.span, *data_type, Reach::Json);
        }
        if read.len() == arguments.len() && callee != Callee::Unknown {
            self.facts.arguments.insert(callee, given);
        }
        for (position, (argument, _)) in read.iter().enumerate() {
            self.pass(argument, callee, position);
        }
        read
    }

    /// `receiver` is the method's object or class.
    pub(super) fn method_arguments(&mut self, receiver: &Expr<'_, 's>, callee: Callee, arguments: &[Arg<'_, 's>]) {
        let arguments = self.arguments(callee, arguments);
        if let Callee::Method(call) = callee {
            self.members_in_arguments(call, &arguments);
            self.narrow_by_call(receiver, call, &arguments);
        }
    }

    pub(super) fn function_call(&mut self, call: &FunctionCallExpr<'_, 's>, span: Span) -> TypeId {
        let callee = self.callee(call.name);
        let function = self.text(call.name.span).trim_start_matches('\\').to_ascii_lowercase();
        if function == "assert"
            && let [Arg { name: None, kind: ArgKind::Value(condition), .. }, rest @ ..] = &call.args[..]
        {
            self.frame.state = self.condition(condition).0;
            self.arguments(callee, rest);
            return TypeId::SCALAR;
        }
        let arguments = self.arguments(callee, &call.args);
        if let (true, [(array, _), ..]) = (RENUMBERING.contains(&function.as_str()), &arguments[..]) {
            self.add_element(array, TypeId::SCALAR);
        }
        match (function.as_str(), &arguments[..]) {
            ("get_class", [(_, object)]) => return self.add_type(Recipe::ClassName(*object)),
            ("get_called_class", []) => {
                let class = self.this_type();
                return self.add_type(Recipe::ClassName(class));
            }
            (name, [(_, array), ..]) if SELECTING.contains(&name) => {
                let element = self.add_type(Recipe::Element(*array));
                return self.add_type(Recipe::Array(element));
            }
            ("array_merge" | "array_replace", arrays) if arrays.len() == call.args.len() => {
                return self.add_type(Recipe::Merged(arrays.iter().map(|(_, array)| *array).collect()));
            }
            (
                "array_first" | "array_last" | "array_pop" | "array_shift" | "current" | "end" | "reset",
                [(_, array)],
            ) => {
                let element = self.add_type(Recipe::Element(*array));
                let container = self.add_type(Recipe::Array(element));
                return self.add_type(Recipe::Subscript { container, key: TypeId::UNKNOWN });
            }
            ("array_map", [(callback, _), (_, array)]) if self.text(callback.span).contains("get_object_vars") => {
                let element = self.add_type(Recipe::Element(*array));
                self.add_computed(span, element, Reach::Properties);
            }
            ("sprintf", [(Expr { kind: ExprKind::String(format), .. }, _), ..]) => {
                return self.formatted_string(&format.to_string_lossy(), span);
            }
            ("compact", names) if names.len() == call.args.len() => return self.compact(names),
            ("extract", _) => self.doubt_every_variable(),
            ("define", [(name, _), (_, value), ..]) => self.define(name, *value, span),
            ("method_exists", [(_, object), name]) => self.member_by_name(MemberKind::Method, *object, *name),
            ("property_exists", [(_, object), name]) => self.member_by_name(MemberKind::Property, *object, *name),
            ("array_column", [(_, array_type), name, ..]) => {
                let element = self.add_type(Recipe::Element(*array_type));
                self.member_by_name(MemberKind::Property, element, *name);
            }
            ("call_user_func" | "call_user_func_array" | "is_callable", [(callable, _), ..]) => {
                self.call_pairs(callable)
            }
            ("json_encode", [(_, object), ..]) => self.add_computed(span, *object, Reach::Json),
            (
                "get_object_vars" | "get_class_vars" | "serialize" | "var_export" | "http_build_query",
                [(_, object), ..],
            ) => {
                self.add_computed(span, *object, Reach::Properties);
            }
            ("get_class_methods", [(_, object)]) => {
                self.add_computed(span, *object, Reach::Named(MemberKind::Method, TypeId::UNKNOWN));
            }
            ("array_push" | "array_unshift", [(array, _), added @ ..]) => {
                let types: Vec<TypeId> = added.iter().map(|(_, added_type)| *added_type).collect();
                let element = if types.is_empty() { TypeId::UNKNOWN } else { self.union(types) };
                self.add_element(array, element);
            }
            ("array_splice", [(array, _), _, _, _]) => self.add_element(array, TypeId::UNKNOWN),
            ("array_splice", [(array, _), ..]) => self.add_element(array, TypeId::SCALAR),
            ("array_walk" | "array_walk_recursive", [(array, _), (callback, _), ..]) if !takes_value(callback) => {
                self.add_element(array, TypeId::UNKNOWN);
            }
            ("constant" | "defined", [(name, _)]) => {
                // Elsewhere, `Box::class . '::' . $name` can be a method too.
                let accesses = &mut self.facts.computed_accesses;
                let last_two = accesses.split_off(accesses.len().saturating_sub(2));
                accesses.extend(last_two.into_iter().filter(|access| {
                    access.span != name.span || !matches!(access.reach, Reach::Named(MemberKind::Method, _))
                }));
            }
            ("unserialize", [(Expr { kind: ExprKind::FunctionCall(inner), .. }, _), ..]) => {
                if let ("serialize", [Arg { kind: ArgKind::Value(original), .. }]) =
                    (self.text(inner.name.span).trim_start_matches('\\'), &inner.args[..])
                {
                    return self.recorded_type(original);
                }
            }
            _ => {}
        }
        match callee {
            Callee::Function(name) => self.add_type(Recipe::Global(name)),
            _ => TypeId::UNKNOWN,
        }
    }

    fn compact(&mut self, names: &[Argument<'_, '_, 's>]) -> TypeId {
        let field = |&(name, key): &Argument<'_, '_, 's>| match name.kind {
            ExprKind::String(_) => {
                Field { key, value: self.frame.state.type_of(self.text(self.inside_quotes(name.span))) }
            }
            _ => Field { key: TypeId::UNKNOWN, value: TypeId::UNKNOWN },
        };
        let fields = names.iter().map(field).collect();
        self.add_type(Recipe::Shape(fields))
    }

    pub(super) fn member_by_name(&mut self, kind: MemberKind, receiver: TypeId, name: Argument<'_, '_, 's>) {
        let (expression, name_type) = name;
        if let ExprKind::String(_) = expression.kind {
            self.member_in_string(kind, receiver, expression);
        } else {
            self.add_computed(expression.span, receiver, Reach::Named(kind, name_type));
        }
    }

    /// Unlike `const`, `define` ignores the namespace that it stands in.
    fn define(&mut self, name: &Expr<'_, 's>, value: TypeId, call: Span) {
        let written = self.text(self.inside_quotes(name.span));
        let (ExprKind::String(_), Some(full_name)) = (&name.kind, class_in_string(written)) else { return };
        let after = self.source.get(call.end as usize..).unwrap_or_default();
        let end = after.trim_start().strip_prefix(';').map_or(call.end, |rest| self.span_of(rest).start);
        let name = self.span_of(short_name(written));
        let declaration = Declaration { name, whole: Span::new(call.start, end), ..Declaration::default() };
        let signature = Signature { inferred: value, ..Signature::default() };
        let scope = self.scope;
        self.facts.globals.push(Global {
            kind: NameKind::Constant,
            full_name,
            declaration,
            scope,
            class: None,
            signature,
        });
    }

    pub(super) fn instantiate(&mut self, class: TypeId, written: Span, arguments: &[Arg<'_, 's>]) -> TypeId {
        let constructor = self.add_access(MemberKind::Method, AccessForm::Instantiation, written, class);
        let arguments = self.arguments(Callee::Method(constructor), arguments);
        let made = match &self.facts.types[class.0] {
            Recipe::Instance(name) => name.clone(),
            _ => String::new(),
        };
        match (made.as_str(), &arguments[..]) {
            ("ReflectionMethod", [(_, object), name]) => self.member_by_name(MemberKind::Method, *object, *name),
            ("ReflectionProperty", [(_, object), name]) => self.member_by_name(MemberKind::Property, *object, *name),
            ("ReflectionClassConstant", [(_, object), name]) => {
                self.member_by_name(MemberKind::Constant, *object, *name)
            }
            (attribute, [(name, _)]) if NAMING_A_METHOD.contains(&attribute) => {
                let test = self.this_type();
                self.member_in_string(MemberKind::Method, test, name);
            }
            _ => {}
        }
        self.add_type(Recipe::New { class, constructor })
    }

    pub(super) fn attributes(&mut self, attributes: &[php_ast::Attribute<'_, 's>]) -> Vec<Attribute> {
        let mut read = Vec::new();
        for attribute in attributes {
            let class = self.class_name(&attribute.name);
            let instance = self.add_type(Recipe::Instance(class.clone()));
            self.instantiate(instance, attribute.name.span(), &attribute.args);
            let arguments = self.argument_list(attribute.name.span(), &attribute.args);
            read.push(Attribute { class, arguments: self.facts.constant_node(arguments, self.source) });
        }
        read
    }

    /// Reads the attributes of a declaration whose docblock has been read.
    pub(super) fn declaration(
        &mut self,
        name: Span,
        whole: Span,
        attributes: &[php_ast::Attribute<'_, 's>],
        docblock: &Docblock<'s>,
    ) -> Declaration {
        let (attributes, annotations) = (self.attributes(attributes), docblock.annotations.clone());
        Declaration { name, whole: docblock.widen(whole), list_item: None, attributes, annotations }
    }
}
