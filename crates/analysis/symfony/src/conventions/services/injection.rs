//! The methods that the container calls, and how it chooses the argument of each parameter.

use std::collections::HashSet;

use php::{Lineage, MemberRef};
use source::FileRange;
use syntax::php::Parameter;
use syntax::value::{Item, Node, Text};

use super::links::{callable, called_method};
use super::named_aliases::{self, Alias, parsed_name};
use super::service::Service;
use crate::app::{CONSTRUCTOR, KnownAttribute, MethodLookup, MethodRef, ORM_NAMESPACE, Owner};
use crate::conventions::shared::{CONTROLLERS, Model};

/// A key of `arguments` or `bind`.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Key {
    pub text: Text,
    pub place: FileRange,
}

/// What decides a parameter's argument.
#[derive(Clone, PartialEq)]
pub enum Choice {
    /// A position, an attribute, or a key that is a type alone.
    Unnamed,
    Argument(Key),
    Binding(Key),
    Alias(Alias),
    /// Autowiring by its type, or else its default.
    Type,
}

/// One method of one service.
pub struct Injection<'s, 'a> {
    model: &'s Model<'a>,
    pub service: &'s Service,
    pub method: MemberRef<'s>,
    /// Each list with its file. A service's own comes before its parent's.
    pub arguments: Vec<(&'s str, &'s Node)>,
    /// A request gives it what the container does not.
    pub is_action: bool,
}

pub fn all<'s, 'a>(model: &'s Model<'a>) -> Vec<Injection<'s, 'a>> {
    let controllers = model.routes.all.iter().filter_map(|route| route.controller());
    let routed: HashSet<String> = controllers.map(|name| model.class_of(&MethodRef::parse(&name).owner)).collect();
    let services = model.services.all(&model.app).into_iter();
    let made = services.filter(|service| service.alias_of().is_none() && !service.is_abstract());
    made.flat_map(|service| of_service(model, service, &routed)).collect()
}

fn of_service<'s, 'a>(model: &'s Model<'a>, service: &'s Service, routed: &HashSet<String>) -> Vec<Injection<'s, 'a>> {
    let Model { app, services, .. } = model;
    let class = services.defined_class(app, service).unwrap_or_default();
    let lineage = app.lineage(&class);
    let settings = |key: &'static str| {
        let all =
            services.with_parents(app, service).map(move |one| (one.place.file.as_str(), one.definition.get(key)));
        all.filter(|(_, value)| !value.is_null())
    };
    let mut found = Vec::new();
    let mut add = |method: Option<MemberRef<'s>>, arguments, is_action| {
        found.extend(method.map(|method| Injection { model, service, method, arguments, is_action }));
    };

    let maker = match (settings("factory").next(), settings("constructor").next()) {
        (Some((_, factory)), _) => {
            match callable(factory, &Owner::Class(class.as_str().into())).map(|name| model.find_method(&name)) {
                Some(MethodLookup::Declared(method)) => Some(method),
                _ => None,
            }
        }
        (None, Some((_, method))) => method.text().and_then(|name| lineage.member(name)),
        (None, None) => lineage.member(CONSTRUCTOR),
    };
    add(maker, settings("arguments").collect(), false);

    let conditional = conditionals(model, service).map(|one| (service.place.file.as_str(), one.get("calls")));
    for (file, calls) in settings("calls").chain(conditional).chain(autoconfigured(&lineage, 1, "calls")) {
        for call in calls.list() {
            let name = called_method(call).text().unwrap_or_default();
            add(lineage.member(name), vec![(file, call.get("arguments").or(call.get(name)).or(call.at(1)))], false);
        }
    }

    let is_controller = routed.contains(&class) || has_actions(service, &lineage);
    for method in lineage.members().filter(|member| member.is_public() && !member.parameters().is_empty()) {
        let has = |name| method.attributes().iter().any(|attribute| attribute.is(name));
        if has("Required") {
            add(Some(method), Vec::new(), false);
        } else if method.name() != CONSTRUCTOR && (is_controller || has("LiveAction") || has("LiveListener")) {
            add(Some(method), Vec::new(), true);
        }
    }
    found
}

fn has_actions(service: &Service, lineage: &Lineage<'_>) -> bool {
    let mut attributes = lineage.classes.iter().flat_map(|class| class.attributes());
    lineage.has(CONTROLLERS[0])
        || attributes.any(|attribute| attribute.is("AsController"))
        || service.tags().iter().any(|tag| tag.name == "controller.service_arguments")
}

/// The entries of `_instanceof` that hold for a service.
fn conditionals<'s>(model: &'s Model<'_>, service: &'s Service) -> impl Iterator<Item = &'s Node> {
    let holds = |ancestor: &str| {
        let class = model.services.defined_class(&model.app, service);
        class.is_some_and(|class| model.app.inherits(&class, ancestor.trim_start_matches('\\')))
    };
    service.conditionals.entries().filter(move |(ancestor, _)| holds(ancestor)).map(|(_, definition)| definition)
}

/// The position that an item of `arguments` is for. `unkeyed` counts those before it that have no key.
fn position_of(item: &Item, unkeyed: &mut usize) -> Option<usize> {
    if item.key.is_some() {
        return item.name()?.trim_start_matches("index_").parse().ok();
    }
    *unkeyed += 1;
    Some(*unkeyed - 1)
}

/// `key` is `$name`, `Type $name` or `Type`. A scalar's type is not compared.
fn choice_by(file: &str, item: &Item, classes: &[String], name: &str, named: fn(Key) -> Choice) -> Option<Choice> {
    let text = item.spelled_name()?;
    let is_its_class = |class: &str| classes.iter().any(|own| own == class.trim().trim_start_matches(['?', '\\']));
    let Some((class, key_name)) = text.split_once('$') else { return is_its_class(text).then_some(Choice::Unnamed) };
    let fits = class.is_empty() || is_its_class(class) || (classes.is_empty() && !class.contains('\\'));
    (fits && key_name == name).then(|| named(Key { text: text.clone(), place: FileRange::at(file, item.span()) }))
}

impl<'s> Injection<'s, '_> {
    pub fn is_autowired(&self) -> bool {
        let mut definitions = self.model.services.with_parents(&self.model.app, self.service);
        self.is_action || definitions.any(|service| service.definition.get("autowire").is_true())
    }

    /// Whether the container has nothing for such a parameter. A bundle may have a service of a dependency's class.
    pub fn lacks(&self, classes: &[String], name: &str) -> bool {
        let Model { app, services, .. } = self.model;
        let may_be_service = |class: &String| {
            (class.contains('\\') && !app.class(class).is_some_and(|found| found.is_own()))
                || services.find(app, class).is_some()
                || named_aliases::find(self.model, class, name).is_some()
        };
        self.binding(classes, name).is_none() && !(self.is_autowired() && classes.iter().any(may_be_service))
    }

    /// A `resource` also finds entities and other data, which the container drops since nothing asks for them.
    pub fn is_never_made(&self) -> bool {
        let is_lacking = |parameter: &Parameter| {
            let is_plain = parameter.default.is_none() && !parameter.is_variadic && parameter.attributes.is_empty();
            is_plain && parameter.classes.is_empty() && self.lacks(&[], &parameter.name)
        };
        let is_mapped = self.method.class.attributes().iter().any(|found| found.class.starts_with(ORM_NAMESPACE));
        self.service.discovered_in.is_some()
            && self.arguments.is_empty()
            && (is_mapped || self.method.parameters().iter().any(is_lacking))
    }

    /// Each argument that is given by its position, with that position.
    pub fn positional(&self) -> Vec<(usize, FileRange)> {
        let mut unkeyed = 0;
        // A child's arguments follow its parent's.
        let items =
            self.arguments.iter().rev().flat_map(|(file, list)| list.items().iter().map(move |item| (file, item)));
        items
            .filter_map(|(file, item)| Some((position_of(item, &mut unkeyed)?, FileRange::at(file, item.span()))))
            .collect()
    }

    /// What the parameter at this position would get if it had this name.
    pub fn choice(&self, position: usize, name: &str) -> Choice {
        let parameter = &self.method.parameters()[position];
        if self.positional().iter().any(|(given, _)| *given == position) {
            return Choice::Unnamed;
        }
        let mut items =
            self.arguments.iter().flat_map(|(file, list)| list.items().iter().map(move |item| (file, item)));
        if let Some(choice) =
            items.find_map(|(file, item)| choice_by(file, item, &parameter.classes, name, Choice::Argument))
        {
            return choice;
        }
        // `#[Target]` has the name then, and is given the old one if it has none.
        if parameter.attributes.iter().any(|attribute| attribute.is("Target")) {
            return Choice::Unnamed;
        }
        self.binding(&parameter.classes, name).unwrap_or_else(|| self.autowired(parameter, name))
    }

    /// A binding with a name comes before one of a type alone.
    pub fn binding(&self, classes: &[String], name: &str) -> Option<Choice> {
        let names = [name.to_owned(), parsed_name(name)];
        let mut choices = Vec::new();
        for (file, bindings) in bindings_of(self.model, self.service) {
            for item in bindings.items().iter().rev() {
                choices.extend(names.iter().find_map(|name| choice_by(file, item, classes, name, Choice::Binding)));
            }
        }
        choices.into_iter().min_by_key(|choice| *choice == Choice::Unnamed)
    }

    fn autowired(&self, parameter: &Parameter, name: &str) -> Choice {
        let is_chosen = |class: &str| class.starts_with("Symfony\\Component\\DependencyInjection\\Attribute\\");
        if !self.is_autowired() || parameter.attributes.iter().any(|attribute| is_chosen(&attribute.class)) {
            return Choice::Unnamed;
        }
        let aliases = parameter.classes.iter().filter_map(|class| named_aliases::find(self.model, class, name));
        aliases.max().map_or(Choice::Type, Choice::Alias)
    }
}

/// Each `bind` that a service has, with its file. The one that counts most is first.
pub fn bindings_of<'s>(model: &'s Model<'_>, service: &'s Service) -> Vec<(&'s str, &'s Node)> {
    let Model { app, services, .. } = model;
    let mut found = Vec::new();
    for one in services.with_parents(app, service) {
        // The key comes twice if `_defaults` has it too, and both count.
        let own = one.definition.items().iter().rev().filter(|item| item.name() == Some("bind")).map(|item| &item.node);
        let lists = own.chain(conditionals(model, one).map(|definition| definition.get("bind")));
        found.extend(lists.map(|list| (one.place.file.as_str(), list)));
    }
    found.extend(autoconfigured(&app.lineage(&services.defined_class(app, service).unwrap_or_default()), 2, "bind"));
    found
}

/// One argument of each `#[Autoconfigure]` that holds for a class, with its file.
fn autoconfigured<'a>(lineage: &Lineage<'a>, position: usize, name: &str) -> Vec<(&'a str, &'a Node)> {
    let mut found = Vec::new();
    for class in &lineage.classes {
        let configuring = class.attributes().iter().filter(|attribute| attribute.is("Autoconfigure"));
        found.extend(configuring.map(|attribute| (class.path(), attribute.arguments.argument(position, name))));
    }
    found
}
