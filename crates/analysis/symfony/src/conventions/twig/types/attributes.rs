//! The types of Twig's attributes, functions and filters.

use php::{Array, Type, Value};
use syntax::php::MemberKind;
use syntax::value::Node;

use crate::app::MethodRef;
use crate::conventions::forms::{Form, VIEW};
use crate::conventions::shared::types::{Access, Resolver, Types};
use crate::conventions::twig_callables::{CallableKind, is_built_in};

const SELECTING_FILTERS: [&str; 6] = ["filter", "raw", "reverse", "shuffle", "slice", "sort"];
const PICKING_FILTERS: [&str; 3] = ["find", "first", "last"];
/// What Symfony's `app` has, so that it need not be installed.
pub(super) const APP_VARIABLE: &str = "Symfony\\Bridge\\Twig\\AppVariable";
const APP_ATTRIBUTES: [(&str, &str); 3] = [
    ("request", "Symfony\\Component\\HttpFoundation\\Request"),
    ("session", "Symfony\\Component\\HttpFoundation\\Session\\Session"),
    ("user", "Symfony\\Component\\Security\\Core\\User\\UserInterface"),
];
/// The keys of a form's `vars` that can hold an object of the application.
const FORM_DATA_KEYS: [&str; 2] = ["data", "value"];
const FORM_TEXT_KEYS: [&str; 10] =
    ["action", "disabled", "full_name", "help", "id", "label", "method", "name", "required", "valid"];

impl<'m, 'f> Types<'m, 'f> {
    pub(super) fn of_attribute(&self, receiver: &Type<'f>, name: &str, is_call: bool) -> Type<'f> {
        if name == "vars" && receiver.class_names().iter().all(|class| self.app.member(class, "getVars").is_none()) {
            return self.of_form_vars(receiver);
        }
        let found = receiver.flat_map(|value| match value.is_object() && Form::of(value).is_none() {
            true => {
                value.class_names().into_iter().map(|class| self.of_attribute_in(value, class, name, is_call)).collect()
            }
            false => self.of_entry(value, name),
        });
        // What is wrong here is said once, and not for each later step.
        let is_wrong = receiver.exists() && !found.exists();
        found.open_if(is_wrong)
    }

    /// `class` is one of the object's.
    fn of_attribute_in(&self, object: &Value<'f>, class: &str, name: &str, is_call: bool) -> Type<'f> {
        if class == APP_VARIABLE
            && let Some((_, class)) = APP_ATTRIBUTES.iter().find(|(attribute, _)| *attribute == name)
        {
            return self.object(class);
        }
        let access = Access::Twig { is_call };
        match &access.resolve(self.app, class, name)[..] {
            [] if self.app.is_closed(class) => Type::default(),
            // A provider can know the methods of a class that is not installed.
            [] => {
                let Resolver { php, from } = self.resolver;
                let methods = access.candidates(name).concat().into_iter().filter(|member| !member.starts_with('$'));
                let mut results = methods.map(|method| php.member_of(from, object, MemberKind::Method, &method));
                results.find(|result| result.known().exists()).unwrap_or_else(Type::unknown)
            }
            [(holder, members)] if holder == class && !object.classes().is_empty() => {
                self.of_member_on(object, class, &members[0])
            }
            reached => self.of_reached(reached),
        }
    }

    /// `value['key']`
    pub(super) fn of_entry(&self, value: &Value<'f>, key: &str) -> Type<'f> {
        match (value, Form::of(value)) {
            (_, Some(form)) => self.forms.type_of_child(self.resolver, &form, key, VIEW),
            (Value::Array(array), _) => array.get(key).clone(),
            (Value::Scalar | Value::Text(_), _) => Type::default(),
            _ => self.app.php.declared_element(value).unwrap_or_else(Type::unknown),
        }
    }

    fn of_form_vars(&self, view: &Type<'f>) -> Type<'f> {
        let forms = Form::all_in(view);
        let data: Type<'f> = forms.iter().map(|form| self.form_data(form)).collect();
        let data = data.open_if(view.is_open() || forms.is_empty());
        let mut vars = Array::list(Type::unknown());
        for key in FORM_DATA_KEYS {
            vars.insert(Some(key), data.clone());
        }
        for key in FORM_TEXT_KEYS {
            vars.insert(Some(key), Type::scalar());
        }
        vars.into()
    }

    pub(super) fn of_twig_function(&self, name: &str) -> Type<'f> {
        self.of_callable(CallableKind::Function, name).unwrap_or(Type::unknown())
    }

    pub(super) fn of_filter(&self, name: &str, input: &'m Node, arguments: &'m Node, template: &'m str) -> Type<'f> {
        if let Some(own) = self.of_callable(CallableKind::Filter, name) {
            return own;
        }
        let Resolver { php, from } = self.resolver;
        let input = || self.of_twig(input, template);
        let argument = || self.of_twig(arguments.at(0), template);
        match name {
            _ if SELECTING_FILTERS.contains(&name) => input(),
            _ if PICKING_FILTERS.contains(&name) => php.element(from, &input()),
            "default" => input().or(&argument()),
            "merge" => php.merged(from, &[input(), argument()]),
            "batch" => Type::list(Type::list(php.element(from, &input()).or(&self.of_twig(arguments.at(1), template)))),
            "map" => Type::list(argument()),
            "column" | "invoke" | "keys" | "reduce" => Type::unknown(),
            _ if is_built_in(CallableKind::Filter, name) => Type::scalar(),
            _ => Type::unknown(),
        }
    }

    /// What one of the application's own returns.
    fn of_callable(&self, kind: CallableKind, name: &str) -> Option<Type<'f>> {
        let callable = self.model.callables.iter().find(|callable| callable.kind == kind && callable.name == name)?;
        let method = callable.method.as_ref().map(MethodRef::parse);
        let returned = method.map(|method| self.of_member(method.owner.name(), method.name()));
        Some(returned.unwrap_or(Type::unknown()))
    }
}
