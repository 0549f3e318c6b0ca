//! What a request gives a controller by the names of its parameters.

use source::{Change, FileRange};
use syntax::php::{Attribute, Parameter, short_name};
use syntax::text::words_in;

use super::pattern::{mapped_argument, variables};
use super::{Route, closing_parenthesis};
use crate::app::{KnownAttribute, MethodLookup, MethodRef};
use crate::conventions::fields::{keys_of, name_of};
use crate::conventions::shared::Model;
use crate::conventions::shared::rename::{Changed, Signatures, caution, rewritten};

/// With one of these, a parameter's value does not come from the route.
const OTHER_SOURCES: [&str; 7] = [
    "Autowire",
    "CurrentUser",
    "MapQueryParameter",
    "MapQueryString",
    "MapRequestPayload",
    "MapUploadedFile",
    "Target",
];
/// These can name a controller's arguments, in a string or an expression.
const READING_ARGUMENTS: [&str; 7] =
    ["Cache", "Entity", "IsCsrfTokenValid", "IsGranted", "ParamConverter", "Security", "Template"];

pub fn follow(model: &Model<'_>, signatures: &Signatures<'_>, change: &mut Change) {
    for route in &model.routes.all {
        let Some(controller) = route.controller() else { continue };
        let MethodLookup::Declared(method) = model.find_method(&MethodRef::parse(&controller)) else { continue };
        if let Some(changed) = signatures.get(method) {
            follow_route(model, route, changed, change);
        }
    }
    for changed in signatures.iter() {
        let attributes = changed.method.attributes().iter().chain(changed.method.class.attributes());
        for attribute in attributes.filter(|attribute| READING_ARGUMENTS.iter().any(|name| attribute.is(name))) {
            changed
                .renamed()
                .for_each(|(parameter, new)| follow_attribute(model, changed, attribute, parameter, new, change));
        }
    }
}

fn follow_route(model: &Model<'_>, route: &Route, changed: Changed<'_>, change: &mut Change) {
    let is_mapped = |name: &str| route.mapped_arguments.iter().any(|(argument, _)| argument == name);
    let gives = |name: &str| {
        variables(&route.path).chain(variables(&route.host)).any(|variable| variable == name)
            || route.defaults.contains_key(name)
    };
    for (parameter, new) in changed.renamed() {
        let old = parameter.name.as_str();
        let has_other_source = parameter.attributes.iter().any(|found| OTHER_SOURCES.iter().any(|name| found.is(name)));
        let mut written = route.written_patterns.iter().filter_map(|text| Some(text.part(mapped_argument(text, old)?)));
        let reason = if let Some(edit) = written.next().and_then(|name| rewritten(model.app.files, &name, new)) {
            change.edits.push(edit);
            continue;
        } else if has_other_source {
            continue;
        } else if is_mapped(old) || gives(old) || old.starts_with('_') {
            format!("the route `{}` gives `${old}` by that name, which its URLs are generated with too", route.name)
        } else if (is_mapped(new) || gives(new)) && (parameter.default.is_some() || !parameter.classes.is_empty()) {
            format!("the route `{}` would give its `{new}` to this parameter", route.name)
        } else {
            for name in [old, new] {
                let reason = format!("this may give a controller its `${name}` by that name");
                change.uncertain.extend(given_by_code(model, name).iter().map(|place| caution(place, &reason)));
            }
            continue;
        };
        change.uncertain.push(caution(&route.place, &reason));
    }
    for (name, _) in changed.needed().filter(|(name, class)| class.is_none() && !gives(name) && !is_mapped(name)) {
        change.uncertain.push(caution(&route.place, &format!("the route `{}` has no `{name}` to give", route.name)));
    }
}

/// The places that give a controller an argument of this name: a request's attribute that is set, or a value resolver.
fn given_by_code(model: &Model<'_>, name: &str) -> Vec<FileRange> {
    let mut places = Vec::new();
    for call in model.php_calls(&["add", "replace", "set"]) {
        let receiver = call.receiver();
        if !receiver.origins().into_iter().chain([receiver]).any(|origin| name_of(origin) == "attributes") {
            continue;
        }
        let first = call.first_argument(&["key", "parameters"]);
        let mut keys = keys_of(first).into_iter().chain(first.origins());
        if keys.any(|key| model.app.evaluate(key).text() == Some(name)) {
            places.push(call.place());
        }
    }
    for class in model.app.own_classes() {
        if class.supertypes().any(|parent| parent.ends_with("ValueResolverInterface")) {
            let file = class.file();
            let spelled = file.php().literals.iter().filter(|literal| file.slice(literal.span) == name);
            places.extend(spelled.map(|literal| file.place(literal.span)));
        }
    }
    places
}

fn follow_attribute(
    model: &Model<'_>,
    changed: Changed<'_>,
    attribute: &Attribute,
    parameter: &Parameter,
    new: &str,
    change: &mut Change,
) {
    let (file, arguments) = (changed.method.file(), &attribute.arguments);
    let name = short_name(&attribute.class);
    let subjects = arguments.argument(1, "subject").list().into_iter().filter(|_| name == "IsGranted");
    let named = subjects.filter_map(|subject| subject.spelled()).filter(|subject| **subject == parameter.name);
    change.edits.extend(named.filter_map(|subject| rewritten(model.app.files, subject, new)));

    if name == "Template" && changed.method.returns().all(|returned| returned.is_null()) {
        change.uncertain.push(caution(&file.place(arguments.span), "the template gets each argument by its name"));
    }
    // A first argument that is a plain text is a permission, a template or a token's id.
    let first = arguments.at(0).text().filter(|_| matches!(name, "IsCsrfTokenValid" | "IsGranted" | "Template"));
    let own = first.map(|_| file.place(arguments.at(0).span));
    let opening = arguments.span.end as usize;
    let code = &file.text()[opening..];
    let code = &code[..closing_parenthesis(code).filter(|_| code.starts_with('(')).unwrap_or_default()];
    for (start, word) in words_in(code).filter(|(_, word)| *word == parameter.name) {
        let range = FileRange::new(&file.path, opening + start..opening + start + word.len());
        let is_option = code[start + word.len()..].starts_with(':');
        if !is_option && !own.as_ref().is_some_and(|own| own.contains(&range)) {
            change.doubt(source::Likelihood::Convention, range, "this attribute may name the parameter", Some(new));
        }
    }
}
