//! The links in a service's definition.

use syntax::value::Node;

use super::service::Service;
use crate::app::{App, INVOKE, MethodRef, Named, Owner, Place, Strength, Target};
use crate::conventions::entry_points::{ENTRY_POINT_TAGS, hooks};
use crate::conventions::parameters::link_service_reference;

/// `id` is `None` for `_defaults` and `_instanceof`, which are about no one service.
pub fn link_definition(app: &App<'_>, file: &str, id: Option<&str>, definition: &Node) {
    let itself = own_methods_owner(app, id.unwrap_or_default(), definition);
    let link_method = |method: MethodRef, label, line| {
        app.link(Target::Method(method), label, Place::new(file, line), Strength::Required);
    };
    let link_own_method = |name: &Node, label| {
        link_method(MethodRef::new(itself.clone(), name.text().unwrap_or(INVOKE)), label, name.line);
    };
    let is_one_service = id.is_some() && definition.get("resource").is_null();
    for (key, value) in definition.entries() {
        let link_service = |label, strength| app.link_names(Named::Service, label, file, value, strength);
        let link_callable = |label| {
            if let Some(method) = callable(value, &itself) {
                link_method(method, label, value.line);
            }
        };
        match key {
            "resource" | "exclude" | "tags" => continue,
            "alias" => link_service("alias", Strength::Required),
            "parent" => link_service("parent", Strength::Required),
            "decorates" => link_service("decorates", Strength::Required),
            "class" => link_service("service class", Strength::Optional),
            "calls" if is_one_service => {
                for call in value.list() {
                    link_own_method(called_method(call), "container call");
                }
            }
            "factory" => link_callable("factory"),
            "configurator" => link_callable("configurator"),
            "constructor" => link_own_method(value, "factory"),
            _ => {}
        }
        for leaf in value.leaves() {
            link_service_reference(app, file, leaf);
        }
    }
}

/// The class that a definition names, with the parameters of its constructor and the methods of its tags.
pub fn link_class(app: &App<'_>, service: &Service) {
    let Service { id, definition, place, .. } = service;
    let has = |key| !definition.get(key).is_null();
    let written = definition.get("class");
    let is_made_elsewhere = has("factory") || has("constructor") || has("from_callable") || has("synthetic");
    if has("resource") || has("alias") || has("stack") || (written.is_null() && (has("parent") || id.contains(' '))) {
        return;
    }
    let Owner::Class(class) = own_methods_owner(app, id, definition) else { return };
    let at = |line| Place::new(&place.file, line);
    let line = if written.is_null() { place.line } else { written.line };
    // With a factory, the id can be any name that looks like a class.
    let is_optional = service.is_abstract() || (is_made_elsewhere && written.is_null());
    let strength = if is_optional { Strength::Optional } else { Strength::Required };
    if !class.contains('%') {
        app.link(Target::Class(class.clone()), "service class", at(line), strength);
    }
    for argument in definition.get("arguments").items() {
        if let Some(name) = argument.name().filter(|name| name.starts_with('$'))
            && !is_made_elsewhere
            && !has("parent")
        {
            let target = Target::Argument { class: class.clone(), name: name.to_owned() };
            app.link(target, "argument", at(argument.line()), strength);
        }
    }
    for tag in service.tags().iter().filter(|tag| !ENTRY_POINT_TAGS.contains(&tag.name.as_str())) {
        let event = hooks::doctrine_event(tag.settings.get("event")).filter(|_| tag.name.starts_with("doctrine"));
        if let Some(method) = tag.settings.get("method").text().or(event) {
            let method = MethodRef::new(Owner::Class(class.clone()), method);
            app.link(Target::Method(method), "tag", at(tag.settings.line), Strength::Optional);
        }
    }
}

/// The class where it is known, since the container calls the service itself and not what decorates it.
fn own_methods_owner(app: &App<'_>, id: &str, definition: &Node) -> Owner {
    let class = match definition.get("class").text() {
        Some(class) => class,
        None if id.contains('\\') => id,
        None => return Owner::Service(id.to_owned()),
    };
    Owner::Class(app.expand(class).trim_start_matches('\\').to_owned())
}

/// Of `{ method: name }`, `{ name: arguments }` or `[name, arguments]`.
fn called_method(call: &Node) -> &Node {
    let first_key = call.items().first().and_then(|item| item.key.as_ref());
    call.get("method").or(first_key.unwrap_or(call.at(0)))
}

/// `Class::method`, `@invokable`, or `[owner, method]`, where a null owner is the service itself.
fn callable(value: &Node, itself: &Owner) -> Option<MethodRef> {
    let (owner, method) = match value.text() {
        None => (value.at(0).text(), value.at(1).text()),
        Some(text) => match text.split_once("::") {
            Some((owner, method)) => (Some(owner), Some(method)),
            None if text.starts_with('@') && !text.starts_with("@=") => (Some(text), None),
            // A function or an expression.
            None => return None,
        },
    };
    match owner {
        Some(owner) => Some(MethodRef::new(Owner::parse(owner.trim_start_matches('@')), method.unwrap_or(INVOKE))),
        None => Some(MethodRef::new(itself.clone(), method?)),
    }
}
