//! The uses of one PHP or JavaScript symbol that no language server sees.

use source::File;
use syntax::{Class, Language, Member};

use super::doubts::doubts;
use super::found::{Found, uses, uses_of};
use super::model::Model;
use crate::app::{CONSTRUCTOR, MemberKind, MethodLookup, MethodRef, Place, Target, short_name};
use crate::conventions::entry_points::EntryKind;
use crate::conventions::fields::references as fields;
use crate::conventions::routes::Route;
use crate::conventions::security::voter_uses;
use crate::conventions::stimulus::Controller;
use crate::query::{LinkRow, Row};

/// A class, or one of its members.
pub struct Symbol<'a> {
    pub class: &'a Class,
    pub member: Option<&'a str>,
}

pub fn usages(model: &Model<'_>, name_path: &str, path: &str, with_fields: bool) -> Found {
    let Some(file) = model.app.files.get(path) else { return Found::default() };
    let Some(symbol) = find_symbol(&file, name_path) else { return Found::default() };
    let mut rows = match file.language() {
        Some(Language::Script) => script_uses(model, &symbol),
        _ => php_uses(model, &symbol),
    };
    let mut unresolved = doubts(model, &symbol, file.language() == Some(Language::Script));
    if with_fields && file.language() == Some(Language::Php) {
        let (of_fields, unlikely) = fields::uses_of_member(model, &symbol);
        rows.extend(of_fields);
        unresolved.extend(unlikely);
    }
    rows.sort_by(|left, right| left.place.cmp(&right.place));
    let mut found = Found::without_uses(rows.into_iter().map(Row::Link));
    found.unresolved = unresolved;
    found
}

fn find_symbol<'a>(file: &'a File, name_path: &'a str) -> Option<Symbol<'a>> {
    // An overload's `[1]` tells nothing here.
    let names: Vec<&str> = name_path.split('/').filter_map(|name| name.split('[').next()).collect();
    let classes = &file.facts().classes;
    let class_named = |name: &str| match name {
        "default" if file.language() == Some(Language::Script) => classes.first(),
        _ => classes.iter().find(|class| short_name(&class.name) == name),
    };
    if let [.., owner, member] = names[..]
        && let Some(class) = class_named(owner)
    {
        return Some(Symbol { class, member: Some(member) });
    }
    if let Some(class) = class_named(names.last()?) {
        return Some(Symbol { class, member: None });
    }
    let [member] = names[..] else { return None };
    let class = classes.iter().find(|class| class.member(member).is_some())?;
    Some(Symbol { class, member: Some(member) })
}

impl Symbol<'_> {
    /// Whether a method is this one or, for a class, one of its own.
    fn includes(&self, model: &Model<'_>, method: &MethodRef) -> bool {
        let class = &self.class.name;
        match self.member {
            None => method.owner.name() == class || model.class_of(&method.owner) == *class,
            Some(member) => matches!(
                model.find_method(method),
                MethodLookup::Declared { class: owner, name } if owner == *class && name.eq_ignore_ascii_case(member)
            ),
        }
    }

    /// Whether a class, a constant or a constructor's parameter is this symbol or, for a class, one of its own.
    fn is_named_by(&self, model: &Model<'_>, target: &Target) -> bool {
        let inherits =
            |class: &str| model.app.lineage(class).found.iter().any(|ancestor| ancestor.name == self.class.name);
        match (target, self.member) {
            (Target::Class(class) | Target::Constant { class, .. }, None) => *class == self.class.name,
            (Target::Constant { class, name }, Some(member)) => name == member && inherits(class),
            (Target::Argument { class, name }, Some(member)) => {
                (member == CONSTRUCTOR || name == member) && inherits(class)
            }
            // `enum('Suit').Hearts` and `constant('NAME', object)`
            (Target::Property(name), Some(member)) => {
                name == member && self.class.constants.entries().any(|(constant, _)| constant == member)
            }
            _ => false,
        }
    }

    pub fn is_class_or(&self, method: &str) -> bool {
        self.member.is_none_or(|member| member == method)
    }
}

fn php_uses(model: &Model<'_>, symbol: &Symbol<'_>) -> Vec<LinkRow> {
    let class = symbol.class;
    let mut rows = uses(model, |target| matches!(target, Target::Method(method) if symbol.includes(model, method)));
    rows.extend(uses(model, |target| symbol.is_named_by(model, target)));
    rows.extend(uses_by_route_name(model, symbol));
    for callable in &model.callables {
        if callable.method.as_ref().is_some_and(|method| symbol.includes(model, &MethodRef::parse(method))) {
            rows.extend(uses(model, |target| callable.is_target(target)));
        }
    }
    rows.extend(uses_as_entry_point(model, symbol));
    rows.extend(voter_uses(model, symbol));
    if symbol.is_class_or("mount") {
        for component in model.components.iter().filter(|component| component.class.as_ref() == Some(&class.name)) {
            rows.extend(uses_of(model, &Target::Component(component.name.clone())));
        }
    }
    if symbol.is_class_or(CONSTRUCTOR) {
        let is_instance =
            |id: &str| id == class.name || model.services.injected_class(&model.app, id).as_ref() == Some(&class.name);
        rows.extend(uses(model, |target| matches!(target, Target::Service(id) if is_instance(id))));
    }
    if let Some(member) = symbol.member.and_then(|name| class.member(name))
        && member.is_public
    {
        let in_expressions = model.links.iter().filter(|link| link.label == "expression");
        let naming_it = in_expressions.filter(
            |link| matches!(&link.target, Target::Property(name) if member.name.trim_start_matches('$') == name),
        );
        rows.extend(naming_it.map(LinkRow::from));
        rows.extend(use_by_dependency(model, class, member));
    }
    rows
}

/// The names of the routes that the symbol is the controller of.
pub fn routes_of<'a>(model: &'a Model<'_>, symbol: &Symbol<'_>) -> Vec<&'a String> {
    let is_controller_of = |route: &&Route| {
        route.controller().is_some_and(|controller| symbol.includes(model, &MethodRef::parse(&controller)))
    };
    model.routes.all.iter().filter(is_controller_of).map(|route| &route.name).collect()
}

fn uses_by_route_name(model: &Model<'_>, symbol: &Symbol<'_>) -> Vec<LinkRow> {
    let own_routes = routes_of(model, symbol);
    if own_routes.is_empty() {
        return Vec::new();
    }
    let leads_here = |name: &str| model.routes.named(name).any(|route| own_routes.contains(&&route.name));
    uses(model, |target| matches!(target, Target::Route(name) if leads_here(name)))
}

fn uses_as_entry_point(model: &Model<'_>, symbol: &Symbol<'_>) -> Vec<LinkRow> {
    let mut rows = Vec::new();
    for entry in model.entry_points() {
        let mut called = also_called(entry.kind).iter().copied().chain([entry.method.as_str()]);
        if called.any(|method| symbol.includes(model, &entry.method_ref(method))) {
            rows.push(LinkRow::certain(entry.kind.label(), &entry.name, &entry.place));
        }
    }
    rows
}

/// What Symfony calls on an entry point's class, beside the entry point itself.
fn also_called(kind: EntryKind) -> &'static [&'static str] {
    match kind {
        EntryKind::Command => &["configure", "initialize", "interact", "execute", "complete"],
        EntryKind::Listener => &["getSubscribedEvents"],
        EntryKind::MessageHandler => &[],
    }
}

/// A dependency calls the methods of its own interfaces and base classes, as with `getFunctions` or `buildForm`.
fn use_by_dependency(model: &Model<'_>, class: &Class, member: &Member) -> Option<LinkRow> {
    if member.name == CONSTRUCTOR {
        return None;
    }
    let ancestors = model.app.lineage(&class.name).found.into_iter().skip(1);
    let mut in_dependencies = ancestors.filter(|ancestor| !model.app.files.is_listed(&ancestor.file));
    let owner = in_dependencies.find(|ancestor| ancestor.member(&member.name).is_some())?;
    let name = format!("{}::{}", owner.name, member.name);
    Some(LinkRow { kind: "implements", name, possible: true, place: Place::new(&class.file, member.line) })
}

fn script_uses(model: &Model<'_>, symbol: &Symbol<'_>) -> Vec<LinkRow> {
    let controllers = model.stimulus.controllers.iter();
    controllers.flat_map(|(identifier, controller)| controller_uses(model, symbol, identifier, controller)).collect()
}

/// The uses through one controller, which has the symbol if it is its class or inherits from it.
fn controller_uses(model: &Model<'_>, symbol: &Symbol<'_>, identifier: &str, controller: &Controller) -> Vec<LinkRow> {
    let file = &symbol.class.file;
    let elements = || uses_of(model, &Target::StimulusController(identifier.to_owned()));
    let member_uses = |kind, name: &str| {
        uses_of(model, &Target::StimulusMember { kind, controller: identifier.to_owned(), name: name.to_owned() })
    };
    let list_uses = |kind| {
        let declared_here = controller.members(kind).iter().filter(|(_, place)| place.file == *file);
        declared_here.flat_map(|(name, _)| member_uses(kind, name)).collect()
    };
    match symbol.member {
        None if controller.place.file == *file => {
            let registration =
                LinkRow::certain("stimulus controller", identifier, &Place::new(file, symbol.class.line));
            [vec![registration], elements()].concat()
        }
        None => Vec::new(),
        Some("targets") => list_uses(MemberKind::Target),
        Some("values") => list_uses(MemberKind::Value),
        Some(method) => {
            let Some(place) = controller.methods.get(method).filter(|place| place.file == *file) else {
                return Vec::new();
            };
            let mut rows = member_uses(MemberKind::Action, method);
            if controller.is_callback(method) {
                let callback_at = |place: &Place| LinkRow::certain("stimulus callback", identifier, place);
                rows.push(callback_at(place));
                rows.extend(elements().iter().map(|element| callback_at(&element.place)));
            }
            rows
        }
    }
}
