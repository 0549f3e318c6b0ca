//! Functions, closures and methods: their type hints, parameters and bodies.

use php_ast::{
    ArrowFunctionExpr, Block, BuiltinType, ClosureExpr, FunctionDecl, Param, PropertyHook, PropertyHookBody, Span,
    TypeHint, TypeHintKind,
};

use super::docblock::Docblock;
use super::variables::{Frame, State};
use super::{Attribute, Callee, ExpressionId, NameKind, Parameter, Reader, Recipe, Signature, TypeId};

pub fn is_promoted(parameter: &Param<'_, '_>) -> bool {
    let modifiers = &parameter.modifiers;
    modifiers.visibility.is_some() || modifiers.set_visibility.is_some() || modifiers.is_readonly || modifiers.is_final
}

/// What reading a parameter gives. Its types are those of [`Parameter`].
pub struct ReadParameter {
    declared: TypeId,
    pub value: TypeId,
    pub default: Option<ExpressionId>,
    pub attributes: Vec<Attribute>,
}

impl<'s> Reader<'s> {
    pub(super) fn type_hint(&mut self, hint: Option<&TypeHint<'_, 's>>) -> TypeId {
        let Some(hint) = hint else { return TypeId::UNKNOWN };
        match &hint.kind {
            TypeHintKind::Named(name) => self.class_type(name.span(), false),
            TypeHintKind::Keyword(keyword, span) => match keyword {
                BuiltinType::Self_ | BuiltinType::Static | BuiltinType::Parent_ => self.class_type(*span, false),
                BuiltinType::Array => self.add_type(Recipe::Array(TypeId::UNKNOWN)),
                BuiltinType::String => TypeId::STRING,
                BuiltinType::Mixed | BuiltinType::Object | BuiltinType::Iterable | BuiltinType::Callable => {
                    TypeId::UNKNOWN
                }
                _ => TypeId::SCALAR,
            },
            TypeHintKind::Nullable(inner) => self.type_hint(Some(inner)),
            TypeHintKind::Union(parts) => {
                let types = parts.iter().map(|part| self.type_hint(Some(part))).collect();
                self.alternatives(types)
            }
            TypeHintKind::Intersection(parts) => {
                let types: Vec<_> = parts.iter().map(|part| self.type_hint(Some(part))).collect();
                self.intersection(types)
            }
            _ => self.unknown_syntax(),
        }
    }

    /// The full names of the classes in a type hint. Unlike [`Self::type_hint`], this records nothing.
    pub(super) fn classes_in(&self, hint: Option<&TypeHint<'_, 's>>) -> Vec<String> {
        let class = self.class.map(|class| &self.facts.classes[class]);
        match hint.map(|hint| &hint.kind) {
            Some(TypeHintKind::Named(name)) => vec![self.full_class_name(name)],
            Some(TypeHintKind::Keyword(BuiltinType::Self_, _)) => {
                Vec::from_iter(class.map(|own| own.full_name.clone()))
            }
            Some(TypeHintKind::Keyword(BuiltinType::Parent_, _)) => {
                Vec::from_iter(class.and_then(|own| own.parent.clone()))
            }
            Some(TypeHintKind::Nullable(inner)) => self.classes_in(Some(inner)),
            Some(TypeHintKind::Union(parts) | TypeHintKind::Intersection(parts)) => {
                parts.iter().flat_map(|part| self.classes_in(Some(part))).collect()
            }
            _ => Vec::new(),
        }
    }

    pub(super) fn intersection(&mut self, types: Vec<TypeId>) -> TypeId {
        types.into_iter().reduce(|left, right| self.add_type(Recipe::Both(left, right))).unwrap_or(TypeId::UNKNOWN)
    }

    pub(super) fn documented(&mut self, hint: TypeId, docblock: Option<TypeId>) -> TypeId {
        docblock.map_or(hint, |docblock| self.add_type(Recipe::Documented { hint, docblock }))
    }

    /// Binds parameters in the present frame, and gives each with its type and attributes.
    fn parameters(&mut self, parameters: &[Param<'_, 's>], docblock: &Docblock<'s>) -> Vec<ReadParameter> {
        let mut read = Vec::new();
        for parameter in parameters {
            let own_docblock = self.docblock(parameter.doc_comment.as_ref());
            let attributes = self.attributes(&parameter.attributes);
            let hint = self.type_hint(parameter.type_hint.as_ref());
            let default = self.optional(parameter.default.as_ref());
            let name = self.variable_name(parameter.name.span);
            let declared = self.documented(hint, own_docblock.variable(name).or(docblock.parameter(name)));
            let value = self.add_type(Recipe::Parameter { declared, default });
            let bound = if parameter.variadic { self.add_type(Recipe::Array(value)) } else { value };
            self.bind(name, bound);
            self.frame.state.set_value(name, ExpressionId::UNKNOWN);
            let default = parameter.default.as_ref().map(|default| self.recorded(default));
            self.hooks(&parameter.hooks, declared);
            read.push(ReadParameter { declared, value, default, attributes });
        }
        read
    }

    /// Reads a function or method. Beside its signature, gives each parameter's type and attributes.
    pub(super) fn signature(
        &mut self,
        parameters: &[Param<'_, 's>],
        result: Option<&TypeHint<'_, 's>>,
        body: Option<&Block<'_, 's>>,
        docblock: &Docblock<'s>,
    ) -> (Signature, Vec<ReadParameter>) {
        let outer = std::mem::take(&mut self.frame);
        let typed = self.parameters(parameters, docblock);
        let hint = self.type_hint(result);
        let declared = self.documented(hint, docblock.result);
        self.block(body.map_or(&[], |body| &body.stmts));
        let frame = std::mem::replace(&mut self.frame, outer);
        let inferred = if frame.results.is_empty() { TypeId::UNKNOWN } else { self.union(frame.results) };
        let describe = |(parameter, read): (&Param<'_, 's>, &ReadParameter)| Parameter {
            declared: read.declared,
            value: read.value,
            asserted: docblock.assertion(parameter.name.as_str().unwrap_or_default()),
            name: parameter.name.as_str().unwrap_or_default().to_owned(),
            is_reference: parameter.by_ref,
            is_variadic: parameter.variadic,
            whole: parameter.span,
            span: parameter.name.span,
            default: read.default.map(|default| self.facts.constant_node(default, self.source)),
            attributes: read.attributes.clone(),
            classes: self.classes_in(parameter.type_hint.as_ref()),
            is_union: parameter.type_hint.as_ref().is_some_and(|hint| matches!(hint.kind, TypeHintKind::Union(_))),
            is_callable: parameter
                .type_hint
                .as_ref()
                .is_some_and(|hint| self.text(hint.span).trim_start_matches('?').eq_ignore_ascii_case("callable")),
        };
        let parameters = parameters.iter().zip(&typed).map(describe).collect();
        let templates = docblock.templates.clone();
        let returns = frame.returns;
        (
            Signature {
                declared,
                inferred,
                returns,
                value: None,
                classes: Vec::new(),
                parameters,
                is_static: false,
                has_hooks: false,
                templates,
            },
            typed,
        )
    }

    pub(super) fn function(&mut self, function: &FunctionDecl<'_, 's>, span: Span) {
        let class = self.class.take();
        let docblock = self.docblock(function.doc_comment.as_ref());
        let declaration = self.declaration(function.name.span, span, &function.attributes, &docblock);
        let result = function.return_type.as_ref();
        let (signature, _) = self.signature(&function.params, result, Some(function.body), &docblock);
        self.add_global(NameKind::Function, declaration, None, signature);
        self.class = class;
    }

    pub(super) fn hooks(&mut self, hooks: &[PropertyHook<'_, 's>], property: TypeId) {
        for hook in hooks {
            let outer = std::mem::take(&mut self.frame);
            self.attributes(&hook.attributes);
            self.bind("value", property);
            self.parameters(&hook.params, &Docblock::default());
            match &hook.body {
                PropertyHookBody::Block(block) => self.block(&block.stmts),
                PropertyHookBody::Expression(value) => _ = self.expression(value),
                PropertyHookBody::Abstract => {}
                _ => _ = self.unknown_syntax(),
            }
            self.frame = outer;
        }
    }

    pub(super) fn closure(&mut self, closure: &ClosureExpr<'_, 's>) -> TypeId {
        self.attributes(&closure.attributes);
        let mut state = State::default();
        let mut shared = Vec::new();
        for captured in closure.use_vars.iter() {
            let name = self.variable_name(captured.name.span);
            let mut value = self.frame.state.type_of(name);
            if captured.by_ref {
                value = self.union(vec![value, TypeId::UNKNOWN]);
                shared.push((name, value));
            }
            state.set(name, value);
            state.set_value(name, self.frame.state.value(name));
        }
        let made = self.nested(state, &closure.params, closure.return_type.as_ref(), |reader| {
            reader.block(&closure.body.stmts);
        });
        for (name, value) in shared {
            self.bind(name, value);
            self.lose_track_of(name);
        }
        made
    }

    pub(super) fn arrow_function(&mut self, function: &ArrowFunctionExpr<'_, 's>) -> TypeId {
        self.attributes(&function.attributes);
        self.nested(self.frame.state.clone(), &function.params, function.return_type.as_ref(), |reader| {
            let result = reader.expression(function.body);
            reader.frame.results.push(result);
        })
    }

    fn nested(
        &mut self,
        state: State<'s>,
        parameters: &[Param<'_, 's>],
        result: Option<&TypeHint<'_, 's>>,
        body: impl FnOnce(&mut Self),
    ) -> TypeId {
        let (callee, argument) = self.callback_of.take().unwrap_or((Callee::Unknown, 0));
        let inner = Frame { state, ..Frame::default() };
        let outer = std::mem::replace(&mut self.frame, inner);
        self.parameters(parameters, &Docblock::default());
        for (position, untyped) in parameters.iter().enumerate().filter(|(_, parameter)| parameter.type_hint.is_none())
        {
            let decided_by_caller = self.add_type(Recipe::CallbackParameter { callee, argument, position });
            let bound = if untyped.variadic { TypeId::UNKNOWN } else { decided_by_caller };
            self.bind(self.variable_name(untyped.name.span), bound);
        }
        let hint = self.type_hint(result);
        body(self);
        let inner = std::mem::replace(&mut self.frame, outer);
        let returned = self.union(inner.results);
        let result = self.add_type(Recipe::Both(hint, returned));
        self.add_type(Recipe::Closure(vec![result]))
    }
}
