//! The links in a service's definition.

use source::FileRange;
use syntax::value::{Node, Text};

use super::SERVICE;
use super::service::Service;
use crate::app::{ALIAS, App, INJECTED, INVOKE, LinkKind, MethodRef, Owner, Strength, Target, expressions};
use crate::conventions::entry_points::{ENTRY_POINT_TAGS, hooks};

pub const ARGUMENT: LinkKind = LinkKind::new("argument");
pub const DECORATES: LinkKind = LinkKind::new("decorates");
const CONFIGURATOR: LinkKind = LinkKind::new("configurator");
const CONTAINER_CALL: LinkKind = LinkKind::new("container call");
const FACTORY: LinkKind = LinkKind::new("factory");
const PARENT: LinkKind = LinkKind::new("parent");
const SERVICE_CLASS: LinkKind = LinkKind::new("service class");
const TAGGED: LinkKind = LinkKind::new("tag");

/// `id` is `None` for `_defaults` and `_instanceof`, which are about no one service.
pub fn link_definition(app: &App<'_>, file: &str, id: Option<&Text>, definition: &Node) {
    let itself = own_methods_owner(app, &id.cloned().unwrap_or_default(), definition);
    let link_method = |method: MethodRef, kind, span| {
        app.link(Target::Method(method), kind, FileRange::at(file, span), Strength::Required);
    };
    let link_own_method = |name: &Node, kind| {
        link_method(
            MethodRef::new(itself.clone(), name.spelled().cloned().unwrap_or_else(|| INVOKE.into())),
            kind,
            name.span,
        );
    };
    let is_one_service = id.is_some() && definition.get("resource").is_null();
    for (key, value) in definition.entries() {
        let link_service = |kind, strength| app.link_names(SERVICE, kind, file, value, strength);
        let link_callable = |kind| {
            if let Some(method) = callable(value, &itself) {
                link_method(method, kind, value.span);
            }
        };
        match key {
            "resource" | "exclude" | "tags" => continue,
            "alias" => link_service(ALIAS, Strength::Required),
            "parent" => link_service(PARENT, Strength::Required),
            "decorates" => link_service(DECORATES, Strength::Required),
            "class" => link_service(SERVICE_CLASS, Strength::Optional),
            "calls" if is_one_service => {
                for call in value.list() {
                    link_own_method(called_method(call), CONTAINER_CALL);
                }
            }
            "factory" => link_callable(FACTORY),
            "configurator" => link_callable(CONFIGURATOR),
            "constructor" => link_own_method(value, FACTORY),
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
    let at = |span| FileRange::at(&place.file, span);
    let span = if written.is_null() { place.span() } else { written.span };
    // With a factory, the id can be any name that looks like a class.
    let is_optional = service.is_abstract() || (is_made_elsewhere && written.is_null());
    let strength = if is_optional { Strength::Optional } else { Strength::Required };
    if !class.contains('%') {
        app.link(Target::Class(class.clone()), SERVICE_CLASS, at(span), strength);
    }
    for argument in definition.get("arguments").items() {
        if let Some(name) = argument.name().filter(|name| name.starts_with('$'))
            && !is_made_elsewhere
            && !has("parent")
        {
            let target = Target::Argument { class: class.to_string(), name: name.to_owned() };
            app.link(target, ARGUMENT, at(argument.span()), strength);
        }
    }
    for tag in service.tags().iter().filter(|tag| !ENTRY_POINT_TAGS.contains(&tag.name.as_str())) {
        let event = hooks::doctrine_event(tag.settings.get("event")).filter(|_| tag.name.starts_with("doctrine"));
        if let Some(method) = tag.settings.get("method").spelled().cloned().or(event) {
            let method = MethodRef::new(Owner::Class(class.clone()), method);
            app.link(Target::Method(method), TAGGED, at(tag.settings.span), Strength::Optional);
        }
    }
}

/// The class where it is known, since the container calls the service itself and not what decorates it.
fn own_methods_owner(app: &App<'_>, id: &Text, definition: &Node) -> Owner {
    let class = match definition.get("class").spelled() {
        Some(class) => class,
        None if id.contains('\\') => id,
        None => return Owner::Service(id.clone()),
    };
    let class = app.expand_spelled(class);
    Owner::Class(class.part(class.trim_start_matches('\\')))
}

/// Of `{ method: name }`, `{ name: arguments }` or `[name, arguments]`.
pub fn called_method(call: &Node) -> &Node {
    let first_key = call.items().first().and_then(|item| item.key.as_ref());
    call.get("method").or(first_key.unwrap_or(call.at(0)))
}

/// `Class::method`, `@invokable`, or `[owner, method]`, where a null owner is the service itself.
pub fn callable(value: &Node, itself: &Owner) -> Option<MethodRef> {
    let (owner, method) = match value.spelled() {
        None => (value.at(0).spelled().cloned(), value.at(1).spelled().cloned()),
        Some(text) => match text.split_once("::") {
            Some((owner, method)) => (Some(text.part(owner)), Some(text.part(method))),
            None if text.starts_with('@') && !text.starts_with("@=") => (Some(text.clone()), None),
            // A function or an expression.
            None => return None,
        },
    };
    match owner {
        Some(owner) => {
            let owner = Owner::parse(&owner.part(owner.trim_start_matches('@')));
            Some(MethodRef::new(owner, method.unwrap_or_else(|| INVOKE.into())))
        }
        None => Some(MethodRef::new(itself.clone(), method?)),
    }
}

/// `@id` and `@?id`.
pub fn link_service_reference(app: &App<'_>, file: &str, node: &Node) {
    let place = FileRange::at(file, node.span);
    if !node.is_known() {
        app.unresolved_use(SERVICE, place, "this value is computed");
        return;
    }
    let Some(text) = node.spelled() else { return };
    let Some(reference) = text.strip_prefix('@') else { return };
    // `@@` is an escaped `@`, and decoration makes the `.inner` services.
    if reference.starts_with('@') || reference.ends_with(".inner") {
        return;
    }
    if reference.starts_with('=') {
        expressions::link_members(app, &place, reference);
        app.unresolved_use(SERVICE, place, "an expression is not followed");
        return;
    }
    let strength = if reference.starts_with(['?', '!']) { Strength::Optional } else { Strength::Required };
    let id = reference.trim_start_matches(['?', '!', '>']);
    app.link(SERVICE.named(text.part(id)), INJECTED, place, strength);
}
