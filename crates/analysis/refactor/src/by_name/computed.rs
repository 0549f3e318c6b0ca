//! Whether the project's `$object->$name` may reach a member, by its receiver and by what is known of the name.

use php::{ClassRef, MemberRef, Model, Value};
use php_ast::{Span, Visibility};
use source::File;
use syntax::php::{AccessForm, Argument, Callee, ComputedAccess, MemberKind, Reach, TypeId};

use super::code::{method_around, unpassed};
use crate::family::Family;

/// A name is followed back through no more methods.
const MOST_CALLERS_DEEP: usize = 3;

/// Whether a name can be the member's, from the weakest sign to the strongest.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum NameMatch {
    Impossible,
    CouldBeAnything,
    /// As `'get' . $field` fits `getPrice`.
    FitsPattern,
}

pub fn may_reach<'a>(model: &Model<'a>, family: &Family<'a>, file: &'a File, access: &ComputedAccess) -> bool {
    let name_match = match access.reach {
        Reach::Named(kind, name) if kind == family.kind => match_name(model, family, file, name, 0),
        Reach::Pair(name) if family.kind == MemberKind::Method => match match_name(model, family, file, name, 0) {
            NameMatch::FitsPattern => NameMatch::FitsPattern,
            _ => NameMatch::Impossible,
        },
        _ => NameMatch::Impossible,
    };
    let may_hold_it = |receiver: &Value<'a>| match receiver {
        Value::Unknown => name_match == NameMatch::FitsPattern && !family.is_all(Visibility::Private),
        known => may_hold(model, family, known),
    };
    name_match != NameMatch::Impossible
        && model.receivers(file, access.receiver).iter().any(may_hold_it)
        && !is_ruled_out_by_call(model, family, file, access.span)
}

/// Whether a class that has the member is an instance of this type.
pub fn may_hold<'a>(model: &Model<'a>, family: &Family<'a>, value: &Value<'a>) -> bool {
    let is_instance = |holder: &ClassRef<'a>| value.classes().iter().all(|class| model.is_subtype(*holder, *class));
    !value.classes().is_empty() && family.holders.iter().any(is_instance)
}

/// A call fails with too few arguments, and where it cannot see the method.
fn is_ruled_out_by_call<'a>(model: &Model<'a>, family: &Family<'a>, file: &'a File, name: Span) -> bool {
    let facts = file.php();
    let Some(call) = facts.calls.iter().find(|call| call.name == name) else { return false };
    let given: Vec<Span> =
        facts.entries(call.arguments).iter().map(|entry| facts.expression(entry.value).span).collect();
    let is_open = given.iter().any(|span| *span == name || file.slice(*span).starts_with("..."));
    let needs_more = |method: &MemberRef<'a>| {
        let mut rest = method.parameters().iter().skip(given.len());
        !is_open && rest.any(|parameter| parameter.default.is_none() && !parameter.is_variadic)
    };
    let is_hidden = |method: &MemberRef<'a>| {
        let is_related = |inside: ClassRef<'a>| family.holders.iter().any(|holder| model.is_subtype(*holder, inside));
        !method.is_public() && method_around(file, name).is_some_and(|caller| !is_related(caller.class))
    };
    family.members.iter().all(|method| needs_more(method) || is_hidden(method))
}

fn match_name<'a>(model: &Model<'a>, family: &Family<'a>, file: &'a File, name: TypeId, depth: usize) -> NameMatch {
    let match_value = |value: &Value<'a>| match value {
        Value::Unknown => NameMatch::CouldBeAnything,
        Value::Text(pattern) if pattern.is_anything() => NameMatch::CouldBeAnything,
        Value::Text(pattern) if pattern.matches(family.name) => NameMatch::FitsPattern,
        _ => NameMatch::Impossible,
    };
    let by_type = model.type_of(file, name).iter().map(match_value).max().unwrap_or(NameMatch::Impossible);
    if by_type != NameMatch::CouldBeAnything || depth == MOST_CALLERS_DEEP {
        return by_type;
    }
    let name = unpassed(file, name);
    let Some((method, position)) = ClassRef::all_in(file)
        .flat_map(ClassRef::members)
        .find_map(|method| Some((method, method.parameters().iter().position(|parameter| parameter.value == name)?)))
    else {
        return by_type;
    };
    // A call that `__call` passes on spells the name itself, and is judged there.
    if matches!(method.name(), "__call" | "__callStatic") && family.kind == MemberKind::Method {
        return NameMatch::Impossible;
    }
    let given = given_to(model, method, position).unwrap_or_default();
    let matches = given.into_iter().map(|(file, name)| match_name(model, family, file, name, depth + 1));
    matches.max().unwrap_or(by_type)
}

/// What each caller passes to a parameter. It is `None` unless all of them are in sight.
fn given_to<'a>(model: &Model<'a>, method: MemberRef<'a>, position: usize) -> Option<Vec<(&'a File, TypeId)>> {
    let overrides = model.lookup(method.class, MemberKind::Method, method.name()).len() > 1;
    let may_override = method.get().visibility == Visibility::Protected && !model.lineage(method.class).has_all_code();
    if method.is_public() || overrides || may_override || method.name().starts_with("__") {
        return None;
    }
    let mut given = Vec::new();
    let related = model.with_subtypes(method.class).into_iter().chain(model.lineage(method.class).classes.clone());
    for file in related.map(ClassRef::file) {
        let calls = file.php().accesses.iter().enumerate().filter(|(_, access)| {
            let is_namesake =
                access.kind == MemberKind::Method && access.kind.same(file.slice(access.name), method.name());
            is_namesake && access.form != AccessForm::Docblock
        });
        for (call, _) in calls {
            let arguments = file.php().arguments_of(Callee::Method(call))?;
            let name = &method.parameters()[position].name;
            given.push((file, Argument::for_parameter(arguments, file.text(), position, name)?.value));
        }
    }
    Some(given)
}
