//! What the container gives to constructors: bindings that nothing takes, and scalars that nothing gives.

use std::collections::BTreeSet;

use php::ClassRef;
use source::FileRange;
use syntax::php::{Parameter, short_name};
use syntax::text::words_in;
use syntax::value::{Item, Node};
use syntax::{Language, Span};

use super::links::ARGUMENT;
use super::service::Service;
use super::{SERVICE, named_aliases};
use crate::app::{CONSTRUCTOR, KnownAttribute, Link, LinkKind, MethodLookup, MethodRef, NameKind, Strength};
use crate::conventions::shared::{Model, Verdict};

/// The parameter that a key of `bind` is for.
pub const BINDING: NameKind = NameKind("binding");
/// A constructor's parameter, with its `$`, that is given no value. Its owner is the service.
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

/// Symfony collects the services that have one of these, by autoconfiguration.
#[rustfmt::skip]
const COLLECTED: [&str; 16] = [
    "AbstractController", "AbstractExtension", "AbstractType", "AbstractTypeExtension", "AsController", "AsLiveComponent", "AsTwigComponent",
    "CacheWarmerInterface", "ConstraintValidator", "DenormalizerInterface", "FormTypeInterface", "NormalizerInterface",
    "RuntimeExtensionInterface", "ValueResolverInterface", "Voter", "VoterInterface",
];

/// Each binding, and each argument that a service which is surely used is not given.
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
    let has_ignored = !model.app.ignored_sources().is_empty();
    Verdict::of_undefined(model, SERVICE, link.target.owner()).doubtful_if(has_ignored)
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
    pending.extend(
        services
            .all(app)
            .into_iter()
            .filter(|service| is_collected(model, service))
            .map(|service| service.id.to_string()),
    );
    for controller in model.routes.all.iter().filter_map(|route| route.controller()) {
        if let MethodLookup::Declared(action) = model.find_method(&MethodRef::parse(&controller)) {
            // A request, or a resolver of arguments, can make the object of any other class.
            let plain = action.parameters().iter().filter(|parameter| parameter.attributes.is_empty());
            pending.extend(
                plain.flat_map(|parameter| &parameter.classes).filter(|class| has_dependencies(model, class)).cloned(),
            );
        }
    }

    let mut seen = BTreeSet::new();
    let mut links = Vec::new();
    while let Some(id) = pending.pop() {
        let Some(service) = services.own(app, &id).filter(|_| seen.insert(id)) else { continue };
        pending.extend(service.alias_of().map(str::to_owned));
        let references = service.definition.get("arguments").leaves().into_iter();
        pending.extend(references.filter_map(|leaf| Some(leaf.text()?.strip_prefix('@')?.to_owned())));
        if !service.definition.get("autowire").is_true() || !is_constructed(service) {
            continue;
        }
        for OpenParameter { name, classes, place, takes_null } in open_parameters(model, service) {
            let is_missing = match &classes[..] {
                [] => true,
                [dependency] => {
                    pending.push(dependency.clone());
                    !takes_null && lacks_service(model, dependency, &name[1..])
                }
                _ => false,
            };
            let target = MISSING_ARGUMENT.within(&service.id, name);
            links.extend(is_missing.then_some(Link { place, target, strength: Strength::Required, kind: ARGUMENT }));
        }
    }
    links
}

fn is_collected(model: &Model<'_>, service: &Service) -> bool {
    let is_known = |name: &str| {
        ["Symfony\\", "Twig\\"].iter().any(|start| name.starts_with(start)) && COLLECTED.contains(&short_name(name))
    };
    let lineage = model.app.lineage(&service.id);
    let mut attributes = lineage.classes.iter().take(1).flat_map(|class| class.attributes());
    service.definition.get("autoconfigure").is_true()
        && !service.is_abstract()
        && (lineage.names().any(is_known) || attributes.any(|attribute| is_known(&attribute.class)))
}

/// Whether its constructor takes another service, as that of a value does not.
fn has_dependencies(model: &Model<'_>, class: &str) -> bool {
    let Model { app, services, .. } = model;
    let mut parameters = app.member(class, CONSTRUCTOR).into_iter().flat_map(|constructor| constructor.parameters());
    let is_service = |class: &String| {
        class.ends_with("Interface") && !app.php.is_builtin(syntax::php::NameKind::Class, class)
            || services.own(app, class).is_some_and(|service| service.alias_of().is_some())
    };
    parameters.any(|parameter| parameter.classes.iter().any(is_service))
}

/// Only of the application's own types is it known that no bundle has a service.
fn lacks_service(model: &Model<'_>, class: &str, parameter: &str) -> bool {
    let Model { app, services, .. } = model;
    app.class(class).is_some_and(|class| class.is_own())
        && services.find(app, class).is_none()
        && named_aliases::find(model, class, parameter).is_none()
        && !app.configured_texts().any(|found| *found.text == class)
}

/// A constructor's parameter that has no default, and is left to autowiring.
struct OpenParameter {
    name: String,
    classes: Vec<String>,
    place: FileRange,
    takes_null: bool,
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
            let hint = owner.file().slice(Span::new(parameter.whole.start, parameter.span.start));
            open.push(OpenParameter {
                takes_null: hint.contains('?') || words_in(hint).any(|(_, word)| word.eq_ignore_ascii_case("null")),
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
