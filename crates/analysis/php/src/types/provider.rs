//! How a library's conventions give types that no declaration does.

use php_ast::Span;
use source::File;
use syntax::php::Argument;

use super::{Type, Value};
use crate::{MemberRef, Model};

/// A provider is asked in the middle of an inference. So it must keep no [`Type`] of its own.
pub trait TypeProvider {
    /// It is asked before the method's declaration is read. A subscript on an object calls `offsetGet`.
    fn result_of<'a>(&self, call: &Invocation<'_, 'a>) -> Option<Type<'a>>;

    /// It is asked where the method does not declare what it passes to a closure at this position.
    fn passed_to_callback<'a>(&self, _call: &Invocation<'_, 'a>, _position: usize) -> Option<Type<'a>> {
        None
    }

    /// It is asked where the property's declaration says too little.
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

impl<'a> Invocation<'_, 'a> {
    /// It is given by position or by name, and does not exist if it is left out.
    pub fn argument(&self, position: usize, name: &str) -> Type<'a> {
        let Some(arguments) = self.arguments else { return Type::unknown() };
        let given = Argument::for_parameter(arguments, self.file.text(), position, name);
        given.map(|argument| self.model.type_of(self.file, argument.value)).unwrap_or_default()
    }

    /// An instance of the class that an argument names, as `Post::class` does.
    pub fn class_in(&self, position: usize, name: &str) -> Option<Type<'a>> {
        let given = self.argument(position, name);
        let is_name = given.iter().all(|value| matches!(value, Value::ClassName(_) | Value::Text(_)));
        let instances = self.model.instances(&given, self.file);
        (is_name && instances.objects().exists()).then_some(instances)
    }

    pub fn is_declared_by_project(&self) -> bool {
        self.declarations.iter().any(|method| method.class.is_own())
    }
}
