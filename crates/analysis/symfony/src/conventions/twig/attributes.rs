//! What templates read: attributes of values, and variables that must come from somewhere.

use std::collections::{HashMap, HashSet};

use php::Type;
use source::{File, FileRange};
use syntax::value::{Derivation, Node};
use syntax::{Flow, Language};

use super::TWIG_ATTRIBUTE;
use super::misspellings::Misspellings;
use crate::app::LinkKind;
use crate::conventions::fields::{Clue, Reader, Role, name_of};
use crate::conventions::forms::is_form;

use crate::conventions::shared::types::Access;

const EXPOSED: Role = Role { label: LinkKind::new("component variable"), access: Access::Exposed, mistake: None };

impl<'r, 'f> Reader<'r, 'f> {
    pub fn read_templates(&mut self) {
        let app = self.app;
        let templates = || app.files_in(Language::Twig);
        // An including template can ask on behalf of the one that reads.
        let guarded: HashSet<&str> =
            templates().flat_map(|file| &file.facts().flow.guarded_attributes).map(String::as_str).collect();
        let misspellings = Misspellings::new(self.types);
        for file in templates() {
            self.read_attributes(file, &guarded, &misspellings);
            self.read_variables(file);
        }
    }

    fn read_attributes(&mut self, file: &'r File, guarded: &HashSet<&str>, misspellings: &Misspellings<'r, 'f>) {
        let flow = &file.facts().flow;
        let siblings = attributes_by_receiver(flow);
        for attribute in &flow.attributes {
            let (value, word, is_call) = match attribute.derivation() {
                Some(Derivation::Attribute { receiver, name, is_call }) => (receiver, name, Some(*is_call)),
                Some(Derivation::Index { receiver, key }) => (receiver, key, None),
                _ => continue,
            };
            let Some(name) = word.text() else { continue };
            let receiver = self.types.of_twig(value, &file.path);
            // It is then set in a way that was not followed, as later in a loop.
            let is_untraced = !receiver.has_objects() && !receiver.get(name).exists();
            let receiver = receiver.open_if(is_untraced);
            let is_required = !guarded.contains(name) && self.app.is_application;
            match is_call {
                _ if receiver.iter().any(|value| is_form(self.app.php, value)) => {
                    self.read_child_use(&file.path, word, &receiver, is_required && is_call != Some(true))
                }
                Some(is_call) => {
                    let others = identity(value).and_then(|key| siblings.get(&key)).into_iter().flatten();
                    let others: Vec<&str> = others.copied().filter(|other| *other != name).collect();
                    let is_judged = is_required
                        && !receiver.is_open()
                        && receiver.array().is_none()
                        && receiver.class_names().iter().all(|class| self.app.is_family_closed(class));
                    if self.app.is_application
                        && !is_judged
                        && !flow.guarded_attributes.contains(name)
                        && let Some(class) = misspellings.class_meant(name, &receiver, &others)
                    {
                        self.note(
                            &FileRange::at(&file.path, word.span),
                            "unknown attribute",
                            format!("{class}::{name}"),
                            false,
                        );
                    }
                    let role = Role {
                        label: TWIG_ATTRIBUTE,
                        access: Access::Twig { is_call },
                        mistake: Some("unknown attribute"),
                    };
                    if let Some(found) = self.add(&file.path, word, &receiver, role.required_if(is_required))
                        && found.is_open
                    {
                        let other_attributes = others.into_iter().map(str::to_owned).collect();
                        found.clue = Clue::Value { name: name_of(value).to_owned(), other_attributes };
                    }
                }
                None => {}
            }
        }
    }

    fn read_variables(&mut self, file: &'r File) {
        let flow = &file.facts().flow;
        let component = self.types.variable(&file.path, "this");
        let mut asked = HashSet::new();
        for read in &flow.variables {
            let Some(name) = read.name.text() else { continue };
            if matches!(read.value.derivation(), Some(Derivation::Context(_))) {
                let exposing = component
                    .class_names()
                    .into_iter()
                    .filter(|class| !Access::Exposed.members(self.app, class, name).is_empty());
                let exposing: Type<'f> = exposing.map(|class| self.types.object(class)).collect();
                if exposing.exists() {
                    self.add(&file.path, &read.name, &exposing, EXPOSED);
                }
            }
            let is_judged = read.is_required && self.app.is_application && !flow.guarded_variables.contains(name);
            if is_judged && !self.types.of_twig(&read.value, &file.path).exists() && !self.is_lenient() {
                let provided = self.types.model.provided_callables();
                if !provided.may_have_global(name) {
                    self.note(
                        &FileRange::at(&file.path, read.name.span),
                        "undeclared variable",
                        name.to_owned(),
                        provided.is_complete,
                    );
                }
            } else if is_judged
                && matches!(read.value.derivation(), Some(Derivation::Context(_)))
                && asked.insert(name)
                && self.types.is_left_out(&file.path, name)
                && !self.app.bundles().iter().any(|bundle| !bundle.is_own() && bundle.is_start_of(name))
                && !self.types.model.provided_callables().may_have_global(name)
            {
                self.note(&FileRange::at(&file.path, read.name.span), "undeclared variable", name.to_owned(), false);
            }
        }
    }

    /// Whether the application takes an absent variable for null even as it is developed.
    fn is_lenient(&self) -> bool {
        self.app.settings("twig", "strict_variables").next_back().is_some_and(Node::is_false)
    }
}

/// What tells one value of a template from another: a variable from outside by its name, and a local by its address.
fn identity(value: &Node) -> Option<String> {
    match value.derivation()? {
        Derivation::Context(name) => Some(name.clone()),
        local @ Derivation::Variable { .. } => Some(format!("{local:p}")),
        Derivation::Attribute { receiver, name, .. } => Some(format!("{}.{}", identity(receiver)?, name.text()?)),
        _ => None,
    }
}

/// Those that must exist.
fn attributes_by_receiver(flow: &Flow) -> HashMap<String, HashSet<&str>> {
    let mut found: HashMap<String, HashSet<&str>> = HashMap::new();
    for attribute in &flow.attributes {
        if let Some(Derivation::Attribute { receiver, name, .. }) = attribute.derivation()
            && let (Some(key), Some(name)) = (identity(receiver), name.text())
            && !flow.guarded_attributes.contains(name)
        {
            found.entry(key).or_default().insert(name);
        }
    }
    found
}
