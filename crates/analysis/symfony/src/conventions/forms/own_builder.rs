//! Whether a receiver is the builder or the form that a form type's method gets, or one of its listeners.

use php::ClassRef;
use syntax::php::{MemberKind, Recipe, TypeId};
use syntax::value::{Derivation, Node};

use super::types::{BUILDER, FORM, VIEW};

const BUILDERS: [&str; 2] = [BUILDER, "Symfony\\Component\\Form\\FormBuilder"];
const FORMS: [&str; 3] = [FORM, VIEW, "Symfony\\Component\\Form\\FormEvent"];
const EVENT_NAMESPACE: &str = "Symfony\\Component\\Form\\Event\\";

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum OwnBuilder {
    Builder,
    /// A listener or a helper can add to another form than its type's.
    Form,
}

/// It reads declarations alone, since a provider asks it in the middle of an inference.
pub fn own_builder(php: &php::Model<'_>, receiver: &Node) -> Option<OwnBuilder> {
    let typed = first_variable(receiver)?.typed.as_ref()?;
    let file = php.files.get(&typed.file)?;
    let (parameter, declared) = parameter_behind(&file.php().types, typed.type_id)?;
    let mut methods = ClassRef::all_in(file).flat_map(|class| class.members_named(MemberKind::Method, "buildForm"));
    let is_first = |method: php::MemberRef<'_>| {
        method.get().signature.parameters.first().is_some_and(|first| first.value == parameter)
    };
    let declared = php.type_of(file, declared);
    let classes = declared.class_names();
    if classes.iter().any(|class| BUILDERS.contains(class)) || methods.any(is_first) {
        return Some(OwnBuilder::Builder);
    }
    classes.iter().any(|class| FORMS.contains(class) || class.starts_with(EVENT_NAMESPACE)).then_some(OwnBuilder::Form)
}

/// The variable at the start of a chain of calls that each give the same form.
fn first_variable(receiver: &Node) -> Option<&Node> {
    let keeps_form =
        |method: &str| matches!(method, "getForm" | "remove") || method.starts_with("add") || method.starts_with("set");
    let mut variable = None;
    let mut step = receiver;
    loop {
        (variable, step) = match step.derivation() {
            // What a loop or a branch holds has no name, and no place in the code.
            Some(Derivation::Variable { name, value }) if name.is_empty() => (variable, value),
            Some(Derivation::Variable { value, .. }) => (Some(step), value),
            Some(Derivation::Property { receiver, name }) if name == "children" => (None, receiver),
            Some(Derivation::Method { receiver, name, .. }) if name.text().is_some_and(keeps_form) => (None, receiver),
            _ => return variable,
        };
    }
}

/// The parameter whose value a variable had at first, and its declared type.
fn parameter_behind(recipes: &[Recipe], mut variable: TypeId) -> Option<(TypeId, TypeId)> {
    loop {
        variable = match &recipes[variable.0] {
            Recipe::Parameter { declared, .. } => return Some((variable, *declared)),
            Recipe::Passed { before, .. } | Recipe::Annotated { value: before, .. } => *before,
            Recipe::Both(before, _) | Recipe::Except(before, _) => *before,
            Recipe::Union(values) => *values.first()?,
            _ => return None,
        };
    }
}
