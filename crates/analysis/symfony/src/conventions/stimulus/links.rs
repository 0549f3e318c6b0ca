//! The attributes, Twig helpers and properties that name a controller or one of its members.

use source::FileRange;
use syntax::value::Text;
use syntax::{COMPUTED, Call, CallKind, Language};

use super::controller::Controller;
use super::names::{camel_case, identifier};
use super::{CONNECTS, CONTROLLER, MemberKind, Stimulus};
use crate::app::{App, LinkKind, Strength};

const ACTION: LinkKind = LinkKind::new("stimulus action");
const CONTROLLER_PROPERTY: LinkKind = LinkKind::new("stimulus property");
const OUTLET: LinkKind = LinkKind::new("stimulus outlet");

impl Stimulus {
    pub fn link(&self, app: &App<'_>) {
        // Other libraries have `data-action` too.
        if !self.is_in_use(app) {
            return;
        }
        for (file, call) in app.twig_calls() {
            match call.kind {
                CallKind::Attribute => self.link_attribute(app, file, call),
                CallKind::Function | CallKind::Filter => link_helper(app, file, call),
                _ => {}
            }
        }
        for (file, attribute) in app.once("stimulus", || attributes_in_php(app)).iter() {
            self.link_attribute(app, file, attribute);
        }
        for (identifier, controller) in &self.controllers {
            link_properties(app, identifier, controller);
        }
    }

    fn is_in_use(&self, app: &App<'_>) -> bool {
        !self.controllers.is_empty() || !self.from_packages.is_empty() || app.has_bundle("StimulusBundle")
    }

    fn link_attribute(&self, app: &App<'_>, file: &str, call: &Call) {
        let name = Text::written(file, call.span, &call.name);
        let Some(attribute) = name.strip_prefix("data-") else { return };
        match (attribute, self.split_identifier(attribute)) {
            ("controller", _) => {
                for (identifier, place) in words_in_value(app, file, call) {
                    link_controller(app, identifier, place);
                }
            }
            ("action", _) => {
                self.link_computed_actions(app, file, call);
                for (descriptor, place) in words_in_value(app, file, call) {
                    if let Some((controller, method)) = parse_action(&descriptor) {
                        link_member(
                            app,
                            MemberKind::Action,
                            descriptor.part(controller),
                            descriptor.part(method),
                            place,
                        );
                    }
                }
            }
            (_, Some((controller, "target"))) => {
                for (target, place) in words_in_value(app, file, call) {
                    link_member(app, MemberKind::Target, name.part(controller), target, place);
                }
            }
            (_, Some((_, rest))) if rest.contains(COMPUTED) => {
                app.unresolved_use(CONTROLLER, FileRange::at(file, call.span), "this name is computed");
            }
            (_, Some((controller, rest))) => {
                if let Some(value) = rest.strip_suffix("-value") {
                    link_member(
                        app,
                        MemberKind::Value,
                        name.part(controller),
                        camel_case(value).into(),
                        FileRange::at(file, call.span),
                    );
                }
            }
            _ => {}
        }
    }

    /// `menu#open{{ side }}` may call each action of `menu` that begins with `open`.
    fn link_computed_actions(&self, app: &App<'_>, file: &str, attribute: &Call) {
        for (value, place) in app.names(CONTROLLER, file, attribute.arguments.at(0)) {
            for (identifier, method) in value.split_whitespace().filter_map(parse_action) {
                let Some((start, _)) = method.split_once(COMPUTED) else { continue };
                let end = method.rsplit(COMPUTED).next().unwrap_or_default();
                let actions = self.controllers.get(identifier).map(|found| found.members(MemberKind::Action).keys());
                for action in
                    actions.into_iter().flatten().filter(|name| name.starts_with(start) && name.ends_with(end))
                {
                    let target = MemberKind::Action.names().within(identifier, action);
                    app.link(target, ACTION, place.clone(), Strength::Possible);
                }
            }
        }
    }

    /// `user-card-target` gives `user-card` and `target`: the longest identifier, since `user` can be one too.
    fn split_identifier<'a>(&self, attribute: &'a str) -> Option<(&'a str, &'a str)> {
        let mut splits = attribute.rmatch_indices('-').map(|(dash, _)| (&attribute[..dash], &attribute[dash + 1..]));
        splits.find(|(identifier, _)| self.controllers.contains_key(*identifier))
    }
}

/// Gives each word of an attribute's value. One that is computed is noted as unresolved.
fn words_in_value(app: &App<'_>, file: &str, attribute: &Call) -> Vec<(Text, FileRange)> {
    let mut words = Vec::new();
    for (value, whole) in app.names(CONTROLLER, file, attribute.arguments.at(0)) {
        for word in value.split_whitespace().map(|word| value.part(word)) {
            let place = whole.narrowed_to(&word);
            if word.contains(COMPUTED) {
                app.unresolved_use(CONTROLLER, place, "this name is computed");
            } else {
                words.push((word, place));
            }
        }
    }
    words
}

/// The identifier and the method of `event->identifier#method:option`.
fn parse_action(descriptor: &str) -> Option<(&str, &str)> {
    let handler = descriptor.rsplit_once("->").map_or(descriptor, |(_, handler)| handler);
    let (identifier, method) = handler.split_once('#')?;
    // A URL, as in `#top` or `/page#top`.
    if identifier.is_empty() || identifier.contains('/') {
        return None;
    }
    Some((identifier, without_options(method)))
}

fn without_options(method: &str) -> &str {
    method.split_once(':').map_or(method, |(name, _)| name)
}

fn link_helper(app: &App<'_>, file: &str, call: &Call) {
    let (kind, parameter) = match call.name.as_str() {
        "stimulus_controller" => (MemberKind::Value, "controllerValues"),
        "stimulus_action" => (MemberKind::Action, "actionName"),
        "stimulus_target" => (MemberKind::Target, "targetNames"),
        _ => return,
    };
    let argument = call.arguments.argument(1, parameter);
    let members = if argument.is_array() {
        argument.items().iter().filter_map(|item| item.key.as_ref()).collect()
    } else {
        vec![argument]
    };
    if call.name == "stimulus_controller" {
        for outlet in call.arguments.argument(3, "controllerOutlets").items() {
            if let Some(name) = outlet.spelled_name() {
                let target = CONTROLLER.named(name.normalised(identifier(name)));
                app.link(target, OUTLET, FileRange::at(file, outlet.span()), Strength::Optional);
            }
        }
    }
    for (name, place) in app.names(CONTROLLER, file, call.arguments.argument(0, "controllerName")) {
        let controller = name.normalised(identifier(&name));
        if call.name == "stimulus_controller" {
            link_controller(app, controller.clone(), place);
        }
        for (words, place) in members.iter().flat_map(|member| app.names(CONTROLLER, file, member)) {
            for word in words.split_whitespace().map(without_options) {
                let name = if kind == MemberKind::Value {
                    camel_case(&word.replace('_', "-")).into()
                } else {
                    words.part(word)
                };
                link_member(app, kind, controller.clone(), name, place.clone());
            }
        }
    }
}

/// `this.nameTarget`, `this.nameTargets`, `this.hasNameTarget`, and the same for values.
fn link_properties(app: &App<'_>, identifier: &str, controller: &Controller) {
    let Some(file) = app.files.get(&controller.place.file) else { return };
    for access in &file.facts().script.own_properties {
        for (kind, ending) in [(MemberKind::Target, "Target"), (MemberKind::Value, "Value")] {
            let Some(stem) = access.text.trim_end_matches('s').strip_suffix(ending) else { continue };
            for name in controller.members(kind).keys() {
                let tests_presence = stem.strip_prefix("has").is_some_and(|rest| rest.eq_ignore_ascii_case(name));
                if stem == name || tests_presence {
                    let target = kind.names().within(identifier, name);
                    app.link(target, CONTROLLER_PROPERTY, file.script_place(access.span), Strength::Optional);
                }
            }
        }
    }
}

fn link_controller(app: &App<'_>, identifier: Text, place: FileRange) {
    app.link(CONTROLLER.named(identifier), CONNECTS, place, Strength::Required);
}

fn link_member(app: &App<'_>, kind: MemberKind, controller: Text, name: Text, place: FileRange) {
    let label = match kind {
        MemberKind::Action => ACTION,
        MemberKind::Target => LinkKind::new("stimulus target"),
        MemberKind::Value => LinkKind::new("stimulus value"),
    };
    app.link(kind.names().within(controller, name), label, place, Strength::Required);
}

/// Each entry of an array whose key begins with `data-`, with its file.
fn attributes_in_php(app: &App<'_>) -> Vec<(String, Call)> {
    let mut attributes = Vec::new();
    for file in app.files_in(Language::Php) {
        for (key, value) in file.php().entries_keyed(|key| key.starts_with("data-")) {
            let (key, value) = (file.node(key), file.node(value).clone());
            let attribute = Call::new(CallKind::Attribute, key.text().unwrap_or_default(), key.span, [value]);
            attributes.push((file.path.clone(), attribute));
        }
    }
    attributes
}
