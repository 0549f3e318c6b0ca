//! Fills in each `@template`: a class's from the receiver, and a function's from its arguments.

use std::collections::{HashMap, HashSet};

use source::File;
use syntax::php::{Argument, CONSTRUCTOR, Callee, MemberKind, NameKind, Recipe, Signature, TypeId};

use super::calls::Target;
use super::{CLOSURE, Generic, TemplateId, Type, Value};
use crate::{ClassRef, FileRef, Model};

type Bindings<'a> = HashMap<TemplateId<'a>, Type<'a>>;

/// The arguments of one call, in the file that has it.
#[derive(Clone, Copy)]
pub(super) struct Given<'g, 'a> {
    pub file: &'a File,
    /// They are `None` where a spread hides them.
    pub arguments: Option<&'g [Argument]>,
    /// A closure's result can depend on its parameters, so it does not count while those are inferred.
    pub trusts_closures: bool,
}

impl<'a> Model<'a> {
    /// `Collection<int, Post>`, from its class and its arguments.
    pub(super) fn with_arguments(&self, class: &Value<'a>, arguments: &[Type<'a>]) -> Type<'a> {
        let Some(name) = class.class_names().first().copied() else { return class.clone().into() };
        let mut arguments = arguments.to_vec();
        // `Collection<Post>` leaves its key out.
        if let ([class], [_]) = (class.classes(), &arguments[..])
            && let [key, _] = class.get().templates[..]
            && let key = self.type_of(class.file(), key)
            && key.contains(&Value::Scalar)
        {
            arguments.insert(0, key);
        }
        class.clone().with_generics(&[Generic::new(name, arguments)]).into()
    }

    /// What an object is as each of its generic supertypes, the nearest first.
    pub fn generics_of(&self, object: &Value<'a>) -> Vec<Generic<'a>> {
        let mut found = object.generics().to_vec();
        if let Value::Object { classes, is_this: true, .. } = object {
            let own = |class: &ClassRef<'a>| {
                let templates = class.get().templates.iter().map(|template| self.infer(class.file(), *template));
                Generic::new(class.name(), templates.collect::<Vec<_>>())
            };
            found.extend(classes.iter().filter(|class| !class.get().templates.is_empty()).map(own));
        }
        for class in self.ancestry(object).into_iter().filter(|class| !class.get().generic_supertypes.is_empty()) {
            let bindings = bindings_of(class, &found).collect();
            for supertype in &class.get().generic_supertypes {
                let supertype = self.substitute(&self.infer(class.file(), *supertype), &bindings);
                for generic in supertype.iter().flat_map(Value::generics) {
                    if found.iter().all(|known| known.class != generic.class) {
                        found.push(generic.clone());
                    }
                }
            }
        }
        found
    }

    /// The type arguments that an object gives to the class with this full name.
    pub fn arguments_as(&self, object: &Value<'a>, class: &str) -> Option<Vec<Type<'a>>> {
        let generic = self.generics_of(object).into_iter().find(|generic| NameKind::Class.same(&generic.class, class));
        generic.map(|generic| generic.arguments)
    }

    /// The object's classes and those that its generics name, each with its supertypes.
    fn ancestry(&self, object: &Value<'a>) -> Vec<ClassRef<'a>> {
        let mut classes = object.classes().to_vec();
        for generic in object.generics() {
            classes.extend(self.declarations(NameKind::Class, &generic.class).iter().filter_map(|named| named.class()));
        }
        let mut seen = HashSet::new();
        let lineages = classes.into_iter().flat_map(|class| self.lineage(class).classes.clone());
        lineages.filter(|class| seen.insert(*class)).collect()
    }

    /// What a declared type is in one call.
    pub(super) fn in_call(&self, declared: Type<'a>, target: &Target<'a>, given: Given<'_, 'a>) -> Type<'a> {
        if !declared.holds(&Value::is_template) {
            return declared;
        }
        let mut bindings = Bindings::new();
        for (file, signature) in &target.signatures {
            bindings.extend(self.bound_by_arguments(file, signature, &signature.templates, given));
        }
        let generics = self.generics_of(&target.receiver);
        for class in self.ancestry(&target.receiver) {
            bindings.extend(bindings_of(class, &generics));
        }
        self.substitute(&declared, &bindings)
    }

    /// A template that has no binding becomes its bound.
    fn substitute(&self, declared: &Type<'a>, bindings: &Bindings<'a>) -> Type<'a> {
        declared.replace(&|value| {
            let Value::Template { id, bound } = value else { return None };
            let Some(given) = bindings.get(id) else { return Some(bound.clone()) };
            let within_bound = |value: &Value<'a>| {
                let value = Type::from(value.clone());
                self.intersect(bound, &value).unwrap_or(value)
            };
            Some(given.flat_map(within_bound))
        })
    }

    fn bound_by_arguments(
        &self,
        declared_in: &'a File,
        signature: &Signature,
        templates: &[TypeId],
        given: Given<'_, 'a>,
    ) -> Bindings<'a> {
        let mut bindings = Bindings::new();
        let Some(arguments) = given.arguments.filter(|_| !templates.is_empty()) else { return bindings };
        for (index, argument) in arguments.iter().enumerate() {
            let Some(parameter) = signature.parameter_for(argument, given.file.text(), index) else { continue };
            let declared = self.infer(declared_in, parameter.declared);
            if declared.holds(&Value::is_template) {
                let is_closure = matches!(given.file.php().types[argument.value.0], Recipe::Closure(_));
                let is_hidden = is_closure && !given.trusts_closures;
                let value = if is_hidden { Type::unknown() } else { self.infer(given.file, argument.value) };
                self.bind(given.file, &declared, &value, &mut bindings);
            }
        }
        bindings.retain(|TemplateId(file, id), _| *file == FileRef(declared_in) && templates.contains(id));
        bindings
    }

    /// Each template in `declared` gains what `given` has in its place.
    fn bind(&self, from: &'a File, declared: &Type<'a>, given: &Type<'a>, bindings: &mut Bindings<'a>) {
        for value in declared.iter() {
            match value {
                Value::Template { id, .. } => {
                    let bound = bindings.entry(*id).or_default();
                    *bound = bound.or(given);
                }
                Value::ClassName(instance) => self.bind(from, instance, &self.instances(given, from), bindings),
                Value::Array(array) => self.bind(from, &array.elements(), &self.element(from, given), bindings),
                _ => value.generics().iter().for_each(|generic| self.bind_generic(from, generic, given, bindings)),
            }
        }
    }

    fn bind_generic(&self, from: &'a File, declared: &Generic<'a>, given: &Type<'a>, bindings: &mut Bindings<'a>) {
        // A closure gives its result, which comes first, and only takes the rest.
        let count = if &*declared.class == CLOSURE { 1 } else { declared.arguments.len() };
        for value in given.iter().filter(|value| **value != Value::Scalar) {
            let arguments = self.arguments_as(value, &declared.class).unwrap_or_default();
            for (position, wanted) in declared.arguments.iter().enumerate().take(count) {
                self.bind(from, wanted, arguments.get(position).unwrap_or(&Type::unknown()), bindings);
            }
        }
    }

    /// A constructor's arguments fill in those templates of its class that no other method takes a value of.
    pub(super) fn construct(&self, file: &'a File, constructor: usize, made: &Value<'a>) -> Type<'a> {
        let arguments = file.php().arguments_of(Callee::Method(constructor));
        if let Some(reflection) = self.reflection_of(file, made, arguments) {
            return reflection;
        }
        let [class] = made.classes() else { return made.clone().into() };
        let templates = &class.get().templates;
        let Some(method) =
            class.members_named(MemberKind::Method, CONSTRUCTOR).next().filter(|_| !templates.is_empty())
        else {
            return made.clone().into();
        };
        let given = Given { file, arguments, trusts_closures: true };
        let bindings = self.bound_by_arguments(class.file(), &method.get().signature, templates, given);
        let argument = |template: &TypeId| {
            let bound = bindings.get(&TemplateId(FileRef(class.file()), *template));
            bound.cloned().unwrap_or_else(Type::unknown).open_if(self.can_be_replaced(*class, *template))
        };
        Type::from(made.clone())
            .with_generic(&Generic::new(class.name(), templates.iter().map(argument).collect::<Vec<_>>()))
    }

    /// Whether a method such as `add`, or an assignment from outside, can put a value of another class in a template's place.
    fn can_be_replaced(&self, class: ClassRef<'a>, template: TypeId) -> bool {
        let is_taken = |file: &'a File, declared: TypeId| {
            let declared = self.infer(file, declared);
            let elements = declared.array().map(super::Array::elements).unwrap_or_default();
            declared.iter().chain(elements.iter()).any(|value| match value {
                Value::Template { id, .. } => id.0 != FileRef(class.file()) || id.1 == template,
                _ => false,
            })
        };
        let lineage = self.lineage(class);
        let mut members = lineage.classes.iter().flat_map(|class| class.members());
        members.any(|member| match member.get().kind {
            MemberKind::Property => member.is_public() && self.is_assigned_from_outside(class, member),
            _ if member.name() == CONSTRUCTOR => false,
            _ => member.parameters().iter().any(|parameter| is_taken(member.file(), parameter.declared)),
        })
    }

    /// What a function says that it passes to the closure which is one of its arguments.
    pub(super) fn callback_parameter(&self, file: &'a File, callee: Callee, index: usize, position: usize) -> Type<'a> {
        let Some(arguments) = file.php().arguments_of(callee) else { return Type::unknown() };
        let given = Given { file, arguments: Some(arguments), trusts_closures: false };
        let passed_by = |target: &Target<'a>| {
            let documented = target.signatures.iter().find_map(|(declared_in, signature)| {
                let parameter = signature.parameter_for(&arguments[index], file.text(), index)?;
                let declared = self.infer(declared_in, parameter.declared);
                let closure = declared.iter().flat_map(Value::generics).find(|generic| &*generic.class == CLOSURE)?;
                closure.arguments.get(position + 1).cloned()
            });
            match documented {
                Some(passed) => self.in_call(passed, target, given),
                None => self.provided_callback_parameter(file, callee, target, position).unwrap_or_else(Type::unknown),
            }
        };
        let targets = self.targets(file, callee);
        let is_unknown = targets.is_empty() && !matches!(callee, Callee::Method(_));
        targets.iter().map(passed_by).collect::<Type<'a>>().open_if(is_unknown)
    }

    fn provided_callback_parameter(
        &self,
        file: &'a File,
        callee: Callee,
        target: &Target<'a>,
        position: usize,
    ) -> Option<Type<'a>> {
        let Callee::Method(access) = callee else { return None };
        let reading = super::calls::Reading::of_access(file, access);
        let call = reading.as_call(self, &target.receiver, &[]);
        self.providers.iter().find_map(|provider| provider.passed_to_callback(&call, position))
    }
}

fn bindings_of<'a>(class: ClassRef<'a>, generics: &[Generic<'a>]) -> impl Iterator<Item = (TemplateId<'a>, Type<'a>)> {
    let generic = generics.iter().find(|generic| NameKind::Class.same(&generic.class, class.name()));
    let templates = class.get().templates.iter().map(move |template| TemplateId(FileRef(class.file()), *template));
    templates.zip(generic.into_iter().flat_map(|generic| generic.arguments.iter().cloned()))
}
