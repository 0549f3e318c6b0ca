//! The types of Twig's attributes, functions and filters.

use syntax::value::Node;

use super::Types;
use super::access::Access;
use super::value_type::Type;
use crate::app::MethodRef;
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

impl Types<'_, '_> {
    pub(super) fn of_attribute(&self, receiver: &Type, name: &str, is_call: bool) -> Type {
        if name == "vars" && receiver.objects.iter().all(|class| self.classes.member(class, "getVars").is_none()) {
            return self.of_form_vars(receiver);
        }
        if let Some(found) = self.of_collection_call(receiver, name) {
            return found;
        }
        let mut found = if receiver.objects.is_empty() {
            receiver.get(name)
        } else {
            receiver.entries.get(name).cloned().unwrap_or_default()
        };
        found.add(receiver.forms.iter().map(|form| self.of_form_child(form, name)).collect());
        for class in &receiver.objects {
            if class == APP_VARIABLE
                && let Some((_, class)) = APP_ATTRIBUTES.iter().find(|(attribute, _)| *attribute == name)
            {
                found.add(Type::object(class));
                continue;
            }
            let reached = Access::Twig { is_call }.resolve(&self.classes, class, name);
            found.is_unknown |= reached.is_empty() && !self.classes.is_closed(class);
            if !reached.is_empty() {
                found.add(self.of_reached(&reached));
            }
        }
        // What is wrong here is said once, and not for each later step.
        found.is_unknown |= receiver.is_unknown || (receiver.exists() && !found.exists());
        found
    }

    fn of_form_vars(&self, view: &Type) -> Type {
        let mut data: Type = view.forms.iter().map(|form| self.form_data(form)).collect();
        data.is_unknown |= view.is_unknown || view.forms.is_empty();
        let mut vars = Type::list(Type::unknown());
        vars.add(FORM_DATA_KEYS.iter().map(|key| Type::entry(key, data.clone())).collect());
        vars.add(FORM_TEXT_KEYS.iter().map(|key| Type::entry(key, Type::plain())).collect());
        vars
    }

    pub(super) fn of_twig_function(&self, name: &str) -> Type {
        self.of_callable(CallableKind::Function, name).unwrap_or(Type::unknown())
    }

    pub(super) fn of_filter(&self, name: &str, input: &Node, arguments: &Node, template: &str) -> Type {
        if let Some(own) = self.of_callable(CallableKind::Filter, name) {
            return own;
        }
        let input = || self.of(input, template);
        let argument = || self.of(arguments.at(0), template);
        match name {
            _ if SELECTING_FILTERS.contains(&name) => input(),
            _ if PICKING_FILTERS.contains(&name) => self.element(&input()),
            "default" => [input(), argument()].into_iter().collect(),
            "merge" => input().merged_with(argument()),
            "batch" => Type::list(input().merged_with(Type::list(self.of(arguments.at(1), template)))),
            "map" => Type::list(argument()),
            "column" | "invoke" | "keys" | "reduce" => Type::unknown(),
            _ if is_built_in(CallableKind::Filter, name) => Type::plain(),
            _ => Type::unknown(),
        }
    }

    /// What one of the application's own returns.
    fn of_callable(&self, kind: CallableKind, name: &str) -> Option<Type> {
        let callable = self.model.callables.iter().find(|callable| callable.kind == kind && callable.name == name)?;
        let method = callable.method.as_ref().map(MethodRef::parse);
        let returned = method.and_then(|method| self.of_own_member(method.owner.name(), method.name()));
        Some(returned.unwrap_or(Type::unknown()))
    }
}
