//! The parameters whose names attributes take, and those that a forwarded request gives by name.

use source::{Change, FileRange};
use syntax::php::{Attribute, Parameter, short_name};
use syntax::value::Node;

use crate::app::{KnownAttribute, MethodLookup, MethodRef, ORM_NAMESPACE};
use crate::conventions::shared::Model;
use crate::conventions::shared::rename::{Changed, Signatures, caution, rewritten, with_argument};
use crate::conventions::shared::types::separated;

/// Each takes its parameter's name unless it is given a `name`, which has this position.
const NAMED_AFTER_PARAMETER: [(&str, usize); 6] =
    [("Argument", 1), ("LiveArg", 0), ("MapQueryParameter", 0), ("MapUploadedFile", 1), ("Option", 1), ("Target", 0)];

pub fn follow(models: &[&Model<'_>], signatures: &Signatures<'_>) -> Change {
    let mut change = Change::default();
    for changed in signatures.iter() {
        for (parameter, _) in changed.renamed() {
            parameter.attributes.iter().for_each(|attribute| keep_name(changed, parameter, attribute, &mut change));
        }
    }
    for model in models {
        let embedded =
            model.twig_functions(&["controller"]).map(|site| (site.file.path.as_str(), &site.call.arguments));
        for (file, arguments) in
            embedded.chain(model.php_calls(&["forward"]).map(|site| (site.path(), site.arguments())))
        {
            follow_request(model, signatures, file, arguments, &mut change);
        }
    }
    change
}

fn keep_name(changed: Changed<'_>, parameter: &Parameter, attribute: &Attribute, change: &mut Change) {
    let (file, old) = (changed.method.file(), &parameter.name);
    let name = short_name(&attribute.class);
    let doubt = || caution(&changed.place_of(parameter), &format!("`{name}` may take a name from it"));
    let Some((_, position)) = NAMED_AFTER_PARAMETER.iter().find(|(known, _)| attribute.is(known)) else {
        let is_known =
            attribute.is(name) || attribute.class.starts_with(ORM_NAMESPACE) || !attribute.class.contains('\\');
        // The rename of a promoted property has its own doubts about attributes.
        let is_foreign = !is_known && !changed.promotes(parameter);
        return change.uncertain.extend((is_foreign || name == "AutowireMethodOf").then(doubt));
    };
    let given = attribute.arguments.argument(*position, "name");
    if !given.is_null() {
        return change.settled.push(file.place(given.span));
    }
    let kept = if matches!(name, "Argument" | "Option") { separated(old, '-') } else { old.clone() };
    match with_argument(file, attribute, &format!("name: '{kept}'")) {
        Some(edit) => {
            change.edits.push(edit);
            change.notes.push(format!("`{name}` keeps the name `{kept}`, which it is now given."));
        }
        None => change.uncertain.push(doubt()),
    }
}

/// `arguments` are a controller, and then the request's attributes.
fn follow_request(model: &Model<'_>, signatures: &Signatures<'_>, file: &str, arguments: &Node, change: &mut Change) {
    let controller = model.app.evaluate(arguments.argument(0, "controller"));
    let found = controller.spelled().map(|name| model.find_method(&MethodRef::parse(name)));
    let Some(MethodLookup::Declared(method)) = found else { return };
    let attributes = arguments.argument(1, "path").or(arguments.get("attributes"));
    for (parameter, new) in signatures.get(method).into_iter().flat_map(Changed::renamed) {
        let keys = attributes.items().iter().filter_map(|item| item.spelled_name());
        let edit = keys.filter(|key| **key == parameter.name).find_map(|key| rewritten(model.app.files, key, new));
        let is_computed = !attributes.is_null() && !attributes.is_array();
        if edit.is_none() && (is_computed || !attributes.get(&parameter.name).is_null()) {
            let reason = format!("this may give `${}` by its name", parameter.name);
            change.uncertain.push(caution(&FileRange::at(file, attributes.span), &reason));
        }
        change.edits.extend(edit);
    }
}
