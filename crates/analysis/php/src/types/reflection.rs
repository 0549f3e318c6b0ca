//! A `ReflectionClass` has the class that it describes as its type argument.

use source::File;
use syntax::php::{AccessForm, Argument, Callee, short_name};

use super::{Generic, Invocation, Type, Value};
use crate::Model;

const REFLECTION: &str = "ReflectionClass";
const CLASSES: [&str; 3] = [REFLECTION, "ReflectionEnum", "ReflectionObject"];

pub(super) fn is_reflection(value: &Value<'_>) -> bool {
    value.class_names().iter().any(|name| CLASSES.contains(name))
}

pub(super) fn result_of<'a>(call: &Invocation<'_, 'a>) -> Option<Type<'a>> {
    call.receiver.argument_as(REFLECTION).filter(|_| call.name.starts_with("newInstance")).cloned()
}

impl<'a> Model<'a> {
    /// What `new` gives, if it makes a reflection.
    pub(super) fn reflection_of(
        &self,
        file: &'a File,
        made: &Value<'a>,
        given: Option<&[Argument]>,
    ) -> Option<Type<'a>> {
        let subject = given.filter(|_| is_reflection(made))?.first()?;
        let described = self.instances(&self.type_of(file, subject.value), file);
        Some(Type::from(made.clone()).with_generic(&Generic::new(REFLECTION, [described])))
    }

    pub(super) fn reflected_by_receiver(&self, file: &'a File, access: usize) -> Type<'a> {
        self.receivers_of_access(file, access).flat_map(|receiver| match receiver.argument_as(REFLECTION) {
            Some(described) if described.known().exists() => described.clone(),
            // It may be one that the file has made and handed on.
            _ if *receiver == Value::Unknown || self.is_instance_of(receiver, REFLECTION) => {
                self.reflected_in(file).open_if(true)
            }
            _ => Type::default(),
        })
    }

    fn reflected_in(&self, file: &'a File) -> Type<'a> {
        let made = file.php().accesses.iter().enumerate().filter(|(_, access)| {
            access.form == AccessForm::Instantiation && CLASSES.contains(&short_name(file.slice(access.name)))
        });
        let subjects = made.filter_map(|(index, _)| file.php().arguments_of(Callee::Method(index))?.first());
        subjects.map(|subject| self.instances(&self.type_of(file, subject.value), file)).collect()
    }
}
