//! Keeps what the container injects when a method's parameters change.

use std::collections::HashMap;

use php::MemberRef;
use source::{Change, FileRange, Files, Uncertain};
use syntax::php::Parameter;

use super::injection::{self, Choice, Injection, Key, bindings_of};
use super::named_aliases::{self, Alias, parsed_name};
use crate::app::KnownAttribute;
use crate::conventions::shared::Model;
use crate::conventions::shared::rename::{Changed, RenamedMember, Signatures, caution, rewritten};

const TARGET: &str = "Symfony\\Component\\DependencyInjection\\Attribute\\Target";
const TARGET_SINCE: (u32, u32) = (5, 3);

pub fn follow(models: &[&Model<'_>], signatures: &Signatures<'_>) -> Change {
    let Some(first) = models.first() else { return Change::default() };
    let injections: Vec<Injection<'_, '_>> = models.iter().flat_map(|model| injection::all(model)).collect();
    let mut by_method: HashMap<MemberRef<'_>, Vec<&Injection<'_, '_>>> = HashMap::new();
    for injection in injections.iter().filter(|injection| signatures.get(injection.method).is_some()) {
        by_method.entry(injection.method).or_default().push(injection);
    }
    let mut follower =
        Follower { files: first.app.files, models, signatures, injections: &injections, change: Change::default() };
    for changed in signatures.iter() {
        let Some(own) = by_method.get(&changed.method) else { continue };
        for (position, parameter) in changed.method.parameters().iter().enumerate() {
            match changed.name_after(position) {
                Some(new) if new == parameter.name => {}
                Some(new) => follower.rename(changed, own, position, new),
                None => follower.remove(own, position, parameter),
            }
        }
        follower.change.uncertain.extend(own.iter().flat_map(|injection| of_positions(changed, injection)));
    }
    follower.change
}

/// A public property with `#[Required]` is autowired by its name too.
pub fn of_properties(models: &[&Model<'_>], members: &[RenamedMember]) -> Vec<Uncertain> {
    let mut cautions = Vec::new();
    for (model, renamed) in models.iter().flat_map(|model| members.iter().map(move |renamed| (model, renamed))) {
        let declared = renamed.declaring_classes(&model.app).into_iter().filter_map(|class| class.member(&renamed.old));
        for property in declared
            .filter(|member| member.is_property() && member.attributes().iter().any(|found| found.is("Required")))
        {
            let chooses = |name: &str| {
                property.classes().iter().any(|class| named_aliases::find(model, class, &name[1..]).is_some())
            };
            if chooses(&renamed.old) || chooses(&renamed.new) {
                cautions.push(caution(&property.place(), "its name chooses the service that is injected"));
            }
        }
    }
    cautions
}

fn of_positions(changed: Changed<'_>, injection: &Injection<'_, '_>) -> Vec<Uncertain> {
    let name = changed.method.full_name();
    let is_shifted = |position: usize| changed.first_shift().is_some_and(|first| position >= first);
    let shifted = injection.positional().into_iter().find(|(position, _)| is_shifted(*position));
    let reason = format!("the container passes this to `{name}` by a position that changes");
    let mut cautions = Vec::from_iter(shifted.map(|(_, place)| caution(&place, &reason)));
    for (parameter, class) in changed.needed().filter(|_| !injection.is_action && !injection.is_never_made()) {
        let classes = Vec::from_iter(class.map(str::to_owned));
        if injection.lacks(&classes, parameter) {
            cautions.push(caution(
                &injection.service.place,
                &format!("the container has no `${parameter}` to give `{name}`"),
            ));
        }
    }
    cautions
}

struct Follower<'r, 's, 'a> {
    files: &'r Files,
    models: &'r [&'r Model<'a>],
    signatures: &'r Signatures<'s>,
    /// These are of every method, in every environment.
    injections: &'r [Injection<'s, 'a>],
    change: Change,
}

impl Follower<'_, '_, '_> {
    fn rename(&mut self, changed: Changed<'_>, own: &[&Injection<'_, '_>], position: usize, new: &str) {
        let parameter = &changed.method.parameters()[position];
        let (old, place) = (&parameter.name, changed.place_of(parameter));
        let (mut needs_target, mut refuses_target) = (false, false);
        for injection in own {
            let is_captured = || matches!(injection.choice(position, new), Choice::Binding(_) | Choice::Alias(_));
            match injection.choice(position, old) {
                Choice::Unnamed => {}
                Choice::Argument(key) => {
                    if !self.rewrite(&key, old, new) {
                        self.caution(&key.place, "this key also serves a parameter that keeps its name");
                    }
                }
                Choice::Binding(key) => {
                    self.change.settled.push(key.place.clone());
                    needs_target |= is_captured() || !self.is_free(&key, new) || !self.rewrite(&key, old, new);
                }
                Choice::Alias(Alias::Certain) => needs_target = true,
                Choice::Alias(Alias::Possible) => {
                    self.caution(
                        &place,
                        &format!("its name may choose the service; if so, `#[Target('{old}')]` keeps that"),
                    );
                }
                Choice::Type => {
                    // Where no service has the name, the container would refuse the attribute.
                    refuses_target |= !parameter.classes.is_empty();
                    if is_captured() {
                        self.caution(
                            &place,
                            &format!("the name `${new}` would choose another argument than it gets now"),
                        );
                    }
                }
            }
        }
        if needs_target {
            self.add_target(changed, parameter, refuses_target);
        }
    }

    fn add_target(&mut self, changed: Changed<'_>, parameter: &Parameter, is_refused: bool) {
        let (old, place) = (&parameter.name, changed.place_of(parameter));
        let is_too_old =
            self.models.iter().any(|model| model.app.framework_version().is_some_and(|version| version < TARGET_SINCE));
        if is_refused || is_too_old {
            return self.caution(&place, "its name chooses the service, and `#[Target]` cannot keep that everywhere");
        }
        let start = parameter.whole.start as usize;
        self.change.edit(FileRange::new(&place.file, start..start), &format!("#[\\{TARGET}('{old}')] "));
        self.change.notes.push(format!("The name `${old}` chose what is injected, which `#[Target]` now does."));
    }

    fn remove(&mut self, own: &[&Injection<'_, '_>], position: usize, parameter: &Parameter) {
        for injection in own {
            let key = match injection.choice(position, &parameter.name) {
                Choice::Argument(key) => key,
                Choice::Binding(key) if self.names_after(&key, &parameter.name).all(|name| name.is_none()) => key,
                _ => continue,
            };
            self.caution(&key.place, "the container refuses this once no parameter takes it");
        }
    }

    /// What each parameter that takes this key is called afterwards.
    fn names_after<'k>(&'k self, key: &'k Key, old: &'k str) -> impl Iterator<Item = Option<&'k str>> {
        self.injections.iter().filter_map(move |injection| {
            let mut parameters = injection.method.parameters().iter();
            let position =
                parameters.position(|parameter| parsed_name(name_for_container(parameter)) == parsed_name(old))?;
            let parameter = &injection.method.parameters()[position];
            let is_it =
                |choice: Choice| matches!(choice, Choice::Argument(taken) | Choice::Binding(taken) if taken == *key);
            if name_for_container(parameter) != parameter.name {
                return injection.binding(&parameter.classes, old).is_some_and(is_it).then_some(Some(old));
            }
            let after = self.signatures.get(injection.method).map_or(Some(old), |changed| changed.name_after(position));
            is_it(injection.choice(position, &parameter.name)).then_some(after)
        })
    }

    /// Whether a binding under the new name would reach no parameter that it does not reach now.
    fn is_free(&self, key: &Key, new: &str) -> bool {
        let has_key = |model: &Model<'_>, service| {
            let lists = bindings_of(model, service);
            lists.iter().any(|(file, list)| {
                *file == key.place.file && list.items().iter().any(|item| item.span() == key.place.span())
            })
        };
        let takes_new = |injection: &Injection<'_, '_>| {
            injection.method.parameters().iter().any(|other| name_for_container(other) == new)
        };
        // A class that is not installed can have any parameter.
        let has_unseen = self.models.iter().any(|model| {
            let Model { app, services, .. } = model;
            let is_unseen =
                |service| services.defined_class(app, service).is_some_and(|class| app.class(&class).is_none());
            services.written().any(|service| is_unseen(service) && has_key(model, service))
        });
        !has_unseen && !self.injections.iter().any(takes_new)
    }

    /// Rewrites a key unless a parameter that keeps its name takes it too.
    fn rewrite(&mut self, key: &Key, old: &str, new: &str) -> bool {
        let name = key.text.part(key.text.split_once('$').map_or("", |(_, name)| name));
        let is_followed = self.names_after(key, old).all(|name| name == Some(new));
        let edit = rewritten(self.files, &name, new).filter(|_| is_followed);
        edit.map(|edit| self.change.edits.push(edit)).is_some()
    }

    fn caution(&mut self, place: &FileRange, reason: &str) {
        self.change.uncertain.push(caution(place, reason));
    }
}

fn name_for_container(parameter: &Parameter) -> &str {
    let target = parameter.attributes.iter().find(|attribute| attribute.is("Target"));
    target.and_then(|target| target.arguments.argument(0, "name").text()).unwrap_or(&parameter.name)
}
