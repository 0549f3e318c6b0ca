//! How a library's conventions give types that no declaration does.

use php_ast::Span;
use source::File;
use syntax::php::{Argument, MemberKind};

use super::calls::Reading;
use super::{Type, Value};
use crate::{ClassRef, MemberRef, Model};

/// A provider is asked in the middle of an inference. So it must keep no [`Type`] of its own.
pub trait TypeProvider {
    /// It is asked before the method's declaration is read. A subscript on an object calls `offsetGet`.
    fn result_of<'a>(&self, call: &Invocation<'_, 'a>) -> Option<Type<'a>>;

    /// It is asked where the method does not declare what it passes to a closure at this position.
    fn passed_to_callback<'a>(&self, _call: &Invocation<'_, 'a>, _position: usize) -> Option<Type<'a>> {
        None
    }

    /// It is asked where the property's declaration says too little, or is a docblock that may be stale.
    fn type_of_property<'a>(&self, _model: &Model<'a>, _property: MemberRef<'a>) -> Option<Type<'a>> {
        None
    }
}

/// A method's call on one of the values that its receiver can be.
pub struct Invocation<'c, 'a> {
    pub model: &'c Model<'a>,
    pub file: &'a File,
    /// The name's place. A call that no PHP code spells has none.
    pub place: Option<Span>,
    pub receiver: &'c Value<'a>,
    pub name: &'c str,
    /// The receiver's declarations of the method, the nearest first.
    pub declarations: &'c [MemberRef<'a>],
    /// They are `None` where a spread hides them.
    pub(super) arguments: Option<&'c [Argument]>,
}

impl<'c, 'a> Invocation<'c, 'a> {
    /// It is given by position or by name, and does not exist if it is left out.
    pub fn argument(&self, position: usize, name: &str) -> Type<'a> {
        let Some(arguments) = self.arguments else { return Type::unknown() };
        let given = Argument::for_parameter(arguments, self.file.text(), position, name);
        given.map(|argument| self.model.type_of(self.file, argument.value)).unwrap_or_default()
    }

    pub fn arguments(&self) -> Vec<Type<'a>> {
        let Some(arguments) = self.arguments else { return vec![Type::unknown()] };
        arguments.iter().map(|argument| self.model.type_of(self.file, argument.value)).collect()
    }

    /// The calls with one of these names in the same method, or else in the same file. Their receivers are unknown.
    pub fn calls_around(&self, names: &[&str]) -> Vec<Self> {
        let Some(place) = self.place else { return Vec::new() };
        let is_inside = |outer: Span, inner: Span| outer.start <= inner.start && inner.end <= outer.end;
        let mut members =
            ClassRef::all_in(self.file).flat_map(ClassRef::members).map(|member| member.get().declaration.whole);
        let method = members.find(|whole| is_inside(*whole, place));
        let accesses = self.file.php().accesses.iter().enumerate();
        let around = accesses.filter(|(_, access)| {
            access.kind == MemberKind::Method
                && method.is_none_or(|method| is_inside(method, access.name))
                && names.contains(&self.file.member_name(access))
        });
        around
            .map(|(index, _)| Reading::of_access(self.file, index).as_call(self.model, &Value::Unknown, &[]))
            .collect()
    }

    /// An instance of the class that an argument names, as `Post::class` does.
    pub fn class_in(&self, position: usize, name: &str) -> Option<Type<'a>> {
        let given = self.argument(position, name);
        let is_name = given.iter().all(|value| matches!(value, Value::ClassName(_) | Value::Text(_)));
        let instances = self.model.instances(&given, self.file);
        (is_name && instances.has_objects()).then_some(instances)
    }

    pub fn is_declared_by_project(&self) -> bool {
        self.declarations.iter().any(|method| method.class.is_own())
    }
}
