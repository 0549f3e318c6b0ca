//! Whether one link leads somewhere, in one environment.

use syntax::Language;

use super::model::Model;
use crate::app::{
    Area, CONSTRUCTOR, CallableKind, Link, MacroSource, MemberKind, MethodLookup, MethodRef, Strength, Target,
};
use crate::conventions::assets::{AssetLookup, find_asset, find_entrypoint, find_mapped_file};
use crate::conventions::components::has_anonymous_template;
use crate::conventions::routes::Route;
use crate::conventions::services::{BindingUse, Service, binding_use};
use crate::conventions::translations::listing as translations;
use crate::conventions::twig::TemplateLookup;
use crate::conventions::twig_callables::is_built_in;
use crate::conventions::{blocks, security};

/// From the mildest, since the mildest of all environments counts: `dev` alone has the profiler's routes.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Verdict {
    Sound,
    /// It can only be a dependency's, and that is not installed or defines it as it runs.
    Unknown,
    /// Something unresolved could define it.
    Doubtful,
    Broken,
}

impl From<AssetLookup> for Verdict {
    fn from(lookup: AssetLookup) -> Self {
        match lookup {
            AssetLookup::Available => Self::Sound,
            AssetLookup::Doubtful => Self::Doubtful,
            AssetLookup::Missing => Self::Broken,
        }
    }
}

pub fn judge(model: &Model<'_>, link: &Link) -> Verdict {
    match judge_target(model, link) {
        // A test can name anything to a mock, or bring a kernel of its own.
        Verdict::Broken if model.app.is_in_tests(&link.place.file) => Verdict::Doubtful,
        Verdict::Broken if is_unused_alias(model, link) => Verdict::Doubtful,
        verdict => verdict,
    }
}

/// Symfony drops a private alias that nothing asks for, and does not look where it leads.
fn is_unused_alias(model: &Model<'_>, link: &Link) -> bool {
    let Target::Service(target) = &link.target else { return false };
    let is_it = |service: &&Service| service.place.file == link.place.file && service.alias_of() == Some(target);
    let Some(alias) = model.services.written().find(is_it).filter(|_| link.label == "alias") else { return false };
    let class = alias.id.split(' ').next().unwrap_or_default();
    let members = model.app.classes_with_links().flat_map(|class| &class.members);
    let is_autowired = members
        .flat_map(|method| &method.parameters)
        .any(|parameter| parameter.types.iter().any(|named| named == class));
    let is_named = model
        .links
        .iter()
        .any(|other| other.strength == Strength::Required && other.target == Target::Service(alias.id.clone()));
    !is_autowired && !is_named && !alias.definition.get("public").is_true()
}

/// A template outside Twig's folders is rendered by an environment that has others.
fn is_rendered_elsewhere(model: &Model<'_>, link: &Link) -> bool {
    Language::of(&link.place.file) == Some(Language::Twig) && model.templates.name_of(&link.place.file).is_none()
}

fn judge_target(model: &Model<'_>, link: &Link) -> Verdict {
    match &link.target {
        Target::Template(name) => match model.templates.lookup(&model.app, name) {
            TemplateLookup::Found => Verdict::Sound,
            TemplateLookup::Missing if is_rendered_elsewhere(model, link) => Verdict::Doubtful,
            TemplateLookup::Missing => undefined(model, Area::Template, name),
            TemplateLookup::Unknown => Verdict::Unknown,
        },
        Target::Macro { template, name } => judge_macro(model, template, name),
        Target::Method(method) => judge_method(model, method),
        Target::Route(name) if model.routes.named(name).next().is_some() => Verdict::Sound,
        // That is said once, and not for each name.
        Target::Route(_) if model.routes.lacks_routing => Verdict::Sound,
        Target::Route(name) => undefined(model, Area::Route, name),
        Target::MissingRouteParameter { name, .. } => judge_route_parameter(model, name),
        Target::Class(class) if model.app.class(class).is_some() => Verdict::Sound,
        Target::Class(class) if model.app.is_own_class(class) => Verdict::Broken,
        // PHP's own classes and those of dependencies are the language server's matter.
        Target::Class(_) => Verdict::Sound,
        Target::Constant { class, name } => judge_constant(model, class, name),
        Target::Argument { class, name } => judge_argument(model, class, name),
        Target::TwigCallable { kind, name } => judge_callable(model, link, *kind, name),
        Target::Service(id) => judge_service(model, id),
        Target::Parameter(name) => judge_parameter(model, name),
        Target::Component(name) => judge_component(model, name),
        Target::StimulusController(identifier) => judge_controller(model, identifier),
        Target::StimulusMember { kind, controller, name } => judge_controller_member(model, *kind, controller, name),
        Target::Block(name) => blocks::judge(model.blocks(), name, &link.place),
        Target::Asset(url) => judge_asset(model, link, url),
        Target::Entrypoint(name) => find_entrypoint(&model.app, name).into(),
        Target::MappedFile(path) => find_mapped_file(&model.app, path, &link.place.file).into(),
        Target::UserProvider(name) => security::judge_provider(model, name),
        Target::SecurityAttribute(attribute) => security::judge_attribute(model, attribute),
        Target::Binding(key) => match binding_use(model, key, &link.place) {
            BindingUse::Taken => Verdict::Sound,
            BindingUse::Doubtful => Verdict::Doubtful,
            BindingUse::Untaken => undefined(model, Area::Service, key),
        },
        // What can define a service can give it an argument.
        Target::MissingArgument { service, .. } => undefined(model, Area::Service, service),
        Target::Translation { domain, key } => translations::judge(model, domain, key),
        // The source cannot tell that one of these does not exist.
        Target::EnvVar(_) | Target::Property(_) => Verdict::Sound,
    }
}

/// For a name that the application should define, and does not as far as can be seen.
fn undefined(model: &Model<'_>, area: Area, name: &str) -> Verdict {
    let unresolved = model.app.unresolved();
    let may_be_defined =
        unresolved.iter().any(|entry| entry.defines && entry.area == area && entry.may_stand_for(name));
    if may_be_defined { Verdict::Doubtful } else { Verdict::Broken }
}

/// The router's context can hold a value for every URL, and a decorator can add one.
fn judge_route_parameter(model: &Model<'_>, name: &str) -> Verdict {
    let is_decorated = ["router", "router.default"].iter().any(|id| !model.services.decorators(id).is_empty());
    let sets_it = model.set_by_code.may_have_route_parameter(name);
    if is_decorated || sets_it { Verdict::Doubtful } else { Verdict::Broken }
}

fn judge_asset(model: &Model<'_>, link: &Link, url: &str) -> Verdict {
    let verdict = Verdict::from(find_asset(&model.app, url));
    if verdict == Verdict::Sound {
        return verdict;
    }
    // A controller can answer for a file that is not there.
    let path = format!("/{}", url.trim_start_matches('/'));
    let may_answer = |route: &Route| match route.path.split_once('{') {
        Some((start, _)) => start != "/" && path.starts_with(start),
        None => route.path == path,
    };
    if model.routes.all.iter().any(may_answer) || is_rendered_elsewhere(model, link) {
        Verdict::Doubtful
    } else {
        verdict
    }
}

fn judge_constant(model: &Model<'_>, class: &str, name: &str) -> Verdict {
    let lineage = model.app.lineage(class);
    let mut constants = lineage.found.iter().flat_map(|class| class.constants.entries());
    if constants.any(|(declared, _)| declared == name) {
        Verdict::Sound
    } else if lineage.is_complete() || (lineage.found.is_empty() && model.app.is_own_class(class)) {
        Verdict::Broken
    } else if class.contains('\\') {
        Verdict::Unknown
    } else {
        // One of PHP's own.
        Verdict::Sound
    }
}

fn judge_argument(model: &Model<'_>, class: &str, name: &str) -> Verdict {
    let lineage = model.app.lineage(class);
    match lineage.found.iter().find_map(|class| class.member(CONSTRUCTOR)) {
        Some(constructor) if constructor.parameters.iter().any(|parameter| parameter.name == name) => Verdict::Sound,
        Some(_) => Verdict::Broken,
        None if lineage.has_all_classes() => Verdict::Broken,
        // A missing class is reported as that.
        None if lineage.found.is_empty() => Verdict::Sound,
        None => Verdict::Unknown,
    }
}

fn judge_callable(model: &Model<'_>, link: &Link, kind: CallableKind, name: &str) -> Verdict {
    if is_built_in(kind, name) || model.callables.iter().any(|callable| callable.is_target(&link.target)) {
        return Verdict::Sound;
    }
    let provided = model.provided_callables();
    if provided.has(kind, name) {
        return Verdict::Sound;
    }
    if !provided.is_complete {
        return Verdict::Unknown;
    }
    let has_fallback = model.set_by_code.has_twig_fallback;
    if is_rendered_elsewhere(model, link) || has_fallback {
        Verdict::Doubtful
    } else {
        undefined(model, Area::TwigCallable, name)
    }
}

fn judge_macro(model: &Model<'_>, template: &MacroSource, name: &str) -> Verdict {
    let inheritance = model.inheritance();
    // A missing template is its import's fault.
    let has_template = inheritance.macro_source_file(template).is_some();
    if has_template && inheritance.file_with_macro(template, name).is_none() { Verdict::Broken } else { Verdict::Sound }
}

fn judge_method(model: &Model<'_>, method: &MethodRef) -> Verdict {
    let owner = method.owner.name();
    match model.find_method(method) {
        MethodLookup::Declared { .. } => Verdict::Sound,
        MethodLookup::Missing => Verdict::Broken,
        MethodLookup::Unknown if model.app.is_own_class(owner) && model.app.class(owner).is_none() => Verdict::Broken,
        MethodLookup::Unknown => Verdict::Unknown,
    }
}

fn judge_service(model: &Model<'_>, id: &str) -> Verdict {
    if model.services.find(&model.app, id).is_some() || id == "service_container" {
        Verdict::Sound
    } else if model.services.would_be_own(&model.app, id) {
        undefined(model, Area::Service, id)
    } else {
        Verdict::Unknown
    }
}

fn judge_parameter(model: &Model<'_>, name: &str) -> Verdict {
    if model.app.parameters.contains_key(name)
        || name.starts_with("kernel.")
        || model.set_by_code.parameters.contains(name)
    {
        Verdict::Sound
    } else if name.starts_with("app.") {
        // What can define a service can define a parameter.
        undefined(model, Area::Service, name)
    } else {
        Verdict::Unknown
    }
}

fn judge_component(model: &Model<'_>, name: &str) -> Verdict {
    if model.components.iter().any(|component| component.name == name)
        || has_anonymous_template(&model.app, &model.templates, name)
    {
        return Verdict::Sound;
    }
    // A bundle's components have a prefix that none of the application's has.
    if let Some(colon) = name.find(':')
        && !model.components.iter().any(|component| component.name.starts_with(&name[..=colon]))
    {
        return Verdict::Unknown;
    }
    undefined(model, Area::Component, name)
}

fn judge_controller(model: &Model<'_>, identifier: &str) -> Verdict {
    let exists = model.stimulus.controllers.contains_key(identifier) || model.stimulus.is_from_package(identifier);
    if exists { Verdict::Sound } else { undefined(model, Area::Stimulus, identifier) }
}

fn judge_controller_member(model: &Model<'_>, kind: MemberKind, identifier: &str, name: &str) -> Verdict {
    let Some(controller) = model.stimulus.controllers.get(identifier) else {
        return judge_controller(model, identifier);
    };
    let is_declared = controller.members(kind).keys().any(|declared| match kind {
        // HTML puts an attribute's name into lower case.
        MemberKind::Value => declared.eq_ignore_ascii_case(name),
        MemberKind::Action | MemberKind::Target => declared == name,
    });
    if is_declared {
        Verdict::Sound
    } else if controller.may_have_more {
        Verdict::Unknown
    } else {
        Verdict::Broken
    }
}
