//! What an expression can be at run time, from declared types, docblocks and assignments.
//!
//! Where that is not enough, [`Value::Unknown`] is among the answers. Nothing is guessed.

mod calls;
mod containers;
mod declarations;
mod doubles;
mod generics;
mod insiders;
mod parameters;
mod properties;
mod provider;
mod reflection;
mod relations;
mod solver;
mod value;

use std::rc::Rc;

pub use provider::{Invocation, TypeProvider};
pub use solver::Solver;
use source::File;
use syntax::php::{Access, Callee, Recipe, TypeId, class_in_string, parse_type};
use value::TemplateId;
pub use value::{Array, Generic, Type, Value};

use crate::{ClassRef, FileRef, MemberRef, Model};

pub const CLOSURE: &str = "Closure";

/// What a type is inferred for.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Subject<'a> {
    Expression(FileRef<'a>, TypeId),
    /// All that the code in sight assigns to a property.
    Stored(MemberRef<'a>),
    /// All that a property can hold in an instance of a class. It is open unless every writer is in sight.
    Held(ClassRef<'a>, MemberRef<'a>),
    /// What the subtypes of a class give in place of a member that it has.
    Overrides(ClassRef<'a>, MemberRef<'a>),
}

fn plain<'a>(receivers: &Type<'a>) -> Vec<Value<'a>> {
    let plain = |receiver: &Value<'a>| match receiver {
        Value::Object { classes, .. } if classes.is_empty() => Value::Unknown,
        other => other.clone().without_generics(),
    };
    receivers.iter().map(plain).collect::<Type<'a>>().to_vec()
}

impl<'a> Model<'a> {
    pub fn type_of(&self, file: &'a File, expression: TypeId) -> Type<'a> {
        self.infer(file, expression).without_templates()
    }

    /// A type as a docblock would write it, with each class's full name.
    pub fn type_written(&self, from: &'a File, written: &str) -> Type<'a> {
        fn infer<'a>(model: &Model<'a>, from: &'a File, recipes: &[Recipe], id: TypeId) -> Type<'a> {
            model.follow(from, id, &recipes[id.0], &|part| infer(model, from, recipes, part))
        }
        let (recipes, whole) = parse_type(written);
        infer(self, from, &recipes, whole)
    }

    /// An instance of the class that `from` means by this full name.
    pub fn instance(&self, full_name: &str, from: &File) -> Type<'a> {
        match self.classes_named(full_name, from) {
            classes if classes.is_empty() => Value::Missing { name: full_name.into(), generics: Vec::new() }.into(),
            classes => classes.into_iter().map(Value::of).collect(),
        }
    }

    /// What stands before `->` or `::`, as far as it has members. There, a string names a class.
    pub fn receivers(&self, file: &'a File, expression: TypeId) -> Vec<Value<'a>> {
        plain(&self.as_receivers(&self.infer(file, expression), file))
    }

    /// Like [`Self::receivers`], but a test double gives whichever of it and its original has this member.
    pub fn receivers_of(&self, file: &'a File, access: &Access) -> Vec<Value<'a>> {
        let receivers = self.as_receivers(&self.infer(file, access.receiver), file);
        plain(&receivers.flat_map(|receiver| self.answering(receiver, file.member_name(access))))
    }

    fn as_receivers(&self, found: &Type<'a>, from: &'a File) -> Type<'a> {
        found.flat_map(|value| match value {
            Value::Scalar => Type::default(),
            Value::Text(pattern) if pattern.suffix.is_none() => {
                let classes = class_in_string(&pattern.prefix).map(|name| self.classes_named(&name, from));
                classes.into_iter().flatten().map(Value::of).collect()
            }
            Value::Text(_) => Type::unknown(),
            Value::ClassName(instance) | Value::Template { bound: instance, .. } => self.as_receivers(instance, from),
            other => other.clone().into(),
        })
    }

    /// An instance of each class that a value is or names.
    fn instances(&self, found: &Type<'a>, from: &'a File) -> Type<'a> {
        let instances = found.flat_map(|value| match value {
            Value::ClassName(instance) => instance.clone(),
            Value::Template { .. } => value.clone().into(),
            other => self.as_receivers(&other.clone().into(), from),
        });
        instances.clone().open_if(found.exists() && !instances.exists())
    }

    /// Unlike [`Self::type_of`], this keeps the templates of the class and function around the expression.
    fn infer(&self, file: &'a File, expression: TypeId) -> Type<'a> {
        match expression {
            TypeId::UNKNOWN => Type::unknown(),
            _ => self.solve(Subject::Expression(FileRef(file), expression)),
        }
    }

    fn solve(&self, subject: Subject<'a>) -> Type<'a> {
        self.types.solve(subject, &|subject| match subject {
            Subject::Expression(FileRef(file), id) => {
                self.follow(file, id, &file.php().types[id.0], &|part| self.infer(file, part))
            }
            Subject::Stored(property) => self.stored_in(property),
            Subject::Held(class, property) => self.held_by(class, property),
            Subject::Overrides(class, member) => self.in_subtypes(class, member.get().kind, member.name()),
        })
    }

    fn follow(&self, file: &'a File, id: TypeId, recipe: &Recipe, infer: &dyn Fn(TypeId) -> Type<'a>) -> Type<'a> {
        let each = |parts: &[TypeId]| parts.iter().copied().map(infer).collect::<Vec<_>>();
        match recipe {
            Recipe::Unknown => Type::unknown(),
            Recipe::Scalar | Recipe::Position(_) => Type::scalar(),
            Recipe::Text(pattern) => Value::Text(Rc::new(pattern.clone())).into(),
            Recipe::Instance(name) => self.instance(name, file),
            Recipe::Own(class) => Value::of(ClassRef::new(file, *class)).into(),
            Recipe::This(class) => {
                Value::Object { classes: vec![ClassRef::new(file, *class)], is_this: true, generics: Vec::new() }.into()
            }
            Recipe::ClassName(class) => Value::ClassName(self.instances(&infer(*class), file)).into(),
            Recipe::New { class, constructor } => {
                self.instances(&infer(*class), file).flat_map(|made| self.construct(file, *constructor, made))
            }
            Recipe::Generic { class, arguments } => {
                let arguments = each(arguments);
                infer(*class).flat_map(|class| self.with_arguments(class, &arguments))
            }
            Recipe::Template { bound } => {
                Value::Template { id: TemplateId(FileRef(file), id), bound: infer(*bound).without_templates() }.into()
            }
            Recipe::Closure(signature) => {
                self.instance(CLOSURE, file).with_generic(&Generic::new(CLOSURE, each(signature)))
            }
            Recipe::CallbackParameter { callee, argument, position } => {
                self.callback_parameter(file, *callee, *argument, *position)
            }
            Recipe::Parameter { declared, default } => self.parameter(file, id, *declared, *default),
            Recipe::Passed { before, callee, position } => self.passed(file, infer(*before), *callee, *position),
            Recipe::Union(parts) => each(parts).into_iter().collect(),
            Recipe::Both(first, second) => {
                let second = infer(*second);
                self.intersect(&infer(*first), &second).unwrap_or(second)
            }
            Recipe::Except(first, excluded) => {
                let excluded = infer(*excluded);
                infer(*first).filter(|value| !excluded.iter().any(|class| self.is_a(value, class)))
            }
            Recipe::Documented { hint, docblock } => self.documented(file, &infer(*hint), &infer(*docblock)),
            Recipe::Annotated { value, docblock } => {
                self.annotated(self.documented(file, &Type::unknown(), &infer(*docblock)), || infer(*value))
            }
            Recipe::Array(element) => Type::list(infer(*element)),
            Recipe::Shape(fields) => {
                let mut array = Array::default();
                for field in fields {
                    array.insert(infer(field.key).text(), infer(field.value));
                }
                array.into()
            }
            Recipe::Tuple(elements) => Array::tuple(each(elements)).into(),
            Recipe::Merged(parts) => self.merged(file, &each(parts)),
            Recipe::Stored { container, added } => self.stored(file, &infer(*container), &infer(*added)),
            Recipe::Element(container) => self.element(file, &infer(*container)),
            Recipe::Subscript { container, key } => self.subscript(file, &infer(*container), *key),
            Recipe::Member(access) => self.result_of_access(file, *access),
            Recipe::Doubled(access) => self.doubled_by_receiver(file, *access),
            Recipe::Reflected(access) => self.reflected_by_receiver(file, *access),
            Recipe::Global(name) => {
                let targets = self.targets(file, Callee::Function(*name));
                let result = |target| self.result_of_global(file, *name, target);
                targets.iter().map(result).collect::<Type<'a>>().open_if(targets.is_empty())
            }
        }
    }
}
