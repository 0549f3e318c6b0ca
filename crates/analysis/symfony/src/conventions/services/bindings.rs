//! What the container gives to constructors: bindings that nothing takes, and scalars that nothing gives.

use std::collections::BTreeSet;

use php::ClassRef;
use source::FileRange;
use syntax::Language;
use syntax::php::{Parameter, short_name};
use syntax::value::{Item, Node};

use super::SERVICE;
use super::links::ARGUMENT;
use super::service::Service;
use crate::app::{CONSTRUCTOR, KnownAttribute, Link, LinkKind, MethodRef, NameKind, Strength};
use crate::conventions::shared::{Model, Verdict};

/// The parameter that a key of `bind` is for.
pub const BINDING: NameKind = NameKind("binding");
/// A constructor's scalar parameter, with its `$`, that is given no value. Its owner is the service.
pub const MISSING_ARGUMENT: NameKind = NameKind("missing_argument");
const BINDS: LinkKind = LinkKind::new("binding");

/// Base classes of the framework that have no constructor, and so need not be installed to be known.
const BASES_WITHOUT_CONSTRUCTOR: [&str; 6] = [
    "AbstractController",
    "AbstractExtension",
    "AbstractType",
    "AbstractTypeExtension",
    "ConstraintValidator",
    "Voter",
];

/// Each binding that is written in YAML, and each scalar that a service which is surely used is not given.
pub fn binding_links(model: &Model<'_>) -> Vec<Link> {
    let mut links = missing_arguments(model);
    for section in &model.app.sections {
        let definitions = section.content.get("services").entries().filter(|(id, _)| *id != "_instanceof");
        for binding in definitions.flat_map(|(_, definition)| bindings(definition)) {
            let Some(key) = binding.name() else { continue };
            let (place, target) = (FileRange::at(&section.file, binding.span()), BINDING.named(key));
            links.push(Link { place, target, strength: Strength::Required, kind: BINDS });
        }
    }
    links
}

/// The key comes twice if `_defaults` has it too, and both count.
fn bindings(definition: &Node) -> impl Iterator<Item = &Item> {
    definition.entries().filter(|(key, _)| *key == "bind").flat_map(|(_, bindings)| bindings.items())
}

/// `key` is `$name`, `Type $name` or `Type`. A scalar's type is not compared.
fn binds(key: &str, parameter: &Parameter) -> bool {
    match key.find('$') {
        Some(dollar) => {
            let targets = parameter.attributes.iter().any(|attribute| attribute.is("Target"));
            key[dollar + 1..] == parameter.name || targets
        }
        None => parameter.classes.iter().any(|class| class == key.trim_start_matches('\\')),
    }
}

/// What can define a service can give it an argument.
pub fn judge_missing_argument(model: &Model<'_>, link: &Link) -> Verdict {
    Verdict::of_undefined(model, SERVICE, link.target.owner())
}

pub fn judge_binding(model: &Model<'_>, link: &Link) -> Verdict {
    let (key, place) = (link.target.name(), &link.place);
    let Model { app, services, .. } = model;
    let is_it = |binding: &Item| binding.name() == Some(key) && binding.span() == place.span();
    let mut bound = services.of_file(app, &place.file).filter(|one| bindings(&one.definition).any(is_it)).peekable();
    // With no service to have it, Symfony never sees it.
    if bound.peek().is_none() {
        return Verdict::Sound;
    }
    // Symfony stops tracking the bindings of a definition that another replaces. A type can also be subscribed to.
    let mut is_doubtful = services.files_with_replaced.contains(&place.file) || !key.contains('$');
    for service in bound.filter(|service| service.alias_of().is_none()) {
        let lineage = app.lineage(&services.defined_class(app, service).unwrap_or_default());
        // Setters and a controller's actions take bindings too.
        let methods =
            lineage.classes.iter().flat_map(|class| class.methods_and_properties()).filter(|member| member.is_public());
        if methods.flat_map(|method| method.parameters()).any(|parameter| binds(key, parameter)) {
            return Verdict::Sound;
        }
        let has_constructor = lineage.classes.iter().any(|class| class.member(CONSTRUCTOR).is_some());
        let is_known = |parent: &str| {
            let name = short_name(parent);
            app.class(parent).is_some() || name.ends_with("Interface") || BASES_WITHOUT_CONSTRUCTOR.contains(&name)
        };
        let are_all_known = lineage.classes.iter().flat_map(|class| class.supertypes()).all(is_known);
        is_doubtful |= lineage.classes.is_empty() || !(has_constructor || are_all_known) || !is_constructed(service);
    }
    Verdict::of_undefined(model, SERVICE, key).doubtful_if(is_doubtful)
}

/// Whether the container calls its constructor with what this definition alone gives.
fn is_constructed(service: &Service) -> bool {
    let keys = ["abstract", "alias", "constructor", "factory", "from_callable", "parent", "synthetic"];
    keys.iter().all(|key| service.definition.get(key).is_null())
}

/// Follows autowiring from what Symfony calls. The container drops a service that nothing uses, and its errors with it.
fn missing_arguments(model: &Model<'_>) -> Vec<Link> {
    let Model { app, services, .. } = model;
    let controllers = model.routes.all.iter().filter_map(|route| route.controller());
    let mut pending: Vec<String> = controllers.map(|name| MethodRef::parse(&name).owner.name().to_string()).collect();
    pending.extend(model.entry_points().iter().map(|entry| entry.method_ref(&entry.method).owner.name().to_string()));
    let public = services.written().filter(|service| service.definition.get("public").is_true());
    pending.extend(public.map(|service| service.id.to_string()));
    let mut seen = BTreeSet::new();
    let mut links = Vec::new();
    while let Some(id) = pending.pop() {
        let Some(service) = services.own(app, &id).filter(|_| seen.insert(id)) else { continue };
        pending.extend(service.alias_of().map(str::to_owned));
        if !service.definition.get("autowire").is_true() || !is_constructed(service) {
            continue;
        }
        for OpenParameter { name, classes, place } in open_parameters(model, service) {
            match &classes[..] {
                [] => {
                    let target = MISSING_ARGUMENT.within(&service.id, name);
                    links.push(Link { place, target, strength: Strength::Required, kind: ARGUMENT });
                }
                [dependency] => pending.push(dependency.clone()),
                _ => {}
            }
        }
    }
    links
}

/// A constructor's parameter that has no default, and is left to autowiring.
struct OpenParameter {
    name: String,
    classes: Vec<String>,
    place: FileRange,
}

/// Empty where something that is not read could give any of them.
fn open_parameters(model: &Model<'_>, service: &Service) -> Vec<OpenParameter> {
    let app = &model.app;
    let lineage = app.lineage(&model.services.defined_class(app, service).unwrap_or_default());
    let constructor = lineage.classes.iter().find_map(|class| Some((class, class.member(CONSTRUCTOR)?)));
    let Some((owner, constructor)) = constructor else { return Vec::new() };
    if Language::of(&service.place.file) == Some(Language::Xml)
        || lineage.classes.iter().any(|class| is_configured(*class))
    {
        return Vec::new();
    }
    let conditional = service.conditionals.list().into_iter().flat_map(bindings);
    let bound: Vec<&Item> = bindings(&service.definition).chain(conditional).collect();
    let arguments = service.definition.get("arguments");
    let mut open = Vec::new();
    for (position, parameter) in constructor.parameters().iter().enumerate() {
        let is_named = |key: &str| binds(key, parameter) || key.trim_start_matches("index_").parse() == Ok(position);
        let by_position = arguments.items().iter().filter(|item| item.key.is_none()).count() > position;
        let by_key = arguments.items().iter().any(|item| item.key.is_some() && item.name().is_none_or(is_named));
        let is_bound = bound.iter().any(|binding| binding.name().is_none_or(|key| binds(key, parameter)));
        let are_computed = !arguments.is_null() && !arguments.is_array();
        let has_value =
            by_position || by_key || is_bound || are_computed || parameter.default.is_some() || parameter.is_variadic;
        if !has_value && parameter.attributes.is_empty() {
            let place = FileRange::at(owner.path(), parameter.span);
            open.push(OpenParameter {
                name: format!("${}", parameter.name),
                classes: parameter.classes.clone(),
                place,
            });
        }
    }
    open
}

fn is_configured(class: ClassRef<'_>) -> bool {
    class.attributes().iter().any(|attribute| attribute.is("Autoconfigure"))
}
