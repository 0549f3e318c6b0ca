//! What must change in Twig, queries, mappings, forms and constraints when members of classes are renamed.

pub mod field;
pub mod form_name;
mod namesakes;
mod strings;

use std::collections::BTreeSet;

use php::{ClassRef, MemberRef};
use source::{Change, Edit, Files, RangeSet, Refusable};
use syntax::php::Attribute;

use super::FieldUse;
use crate::app::{App, ORM_NAMESPACE};
use crate::conventions::doctrine::{ROUTE_VARIABLE, schema};
use crate::conventions::forms::FORM_FIELD;
use crate::conventions::shared::rename::{RenamedMember, caution, left, offered};
use crate::conventions::shared::types::{Access, Mappings, Sources};
use crate::conventions::shared::{DEFAULT_ENV, Model};

const FOLLOWED_ATTRIBUTES: [&str; 6] = [
    ORM_NAMESPACE,
    "ApiPlatform\\Metadata\\",
    "JMS\\Serializer\\",
    "Symfony\\Component\\DependencyInjection\\",
    "Symfony\\Component\\Serializer\\",
    "Symfony\\Component\\Validator\\",
];

pub fn follow_fields(models: &[&Model<'_>], members: &[RenamedMember]) -> Refusable<Change> {
    let mut change = Change::default();
    if members.iter().all(RenamedMember::is_in_script) {
        return Ok(change);
    }
    for model in models.iter().filter(|model| model.app.env == DEFAULT_ENV) {
        let app = &model.app;
        let mut follower =
            Follower { model, app, members, renamed: BTreeSet::new(), left: RangeSet::default(), change: &mut change };
        let old_names: Vec<String> = members.iter().map(|member| member.old.clone()).collect();
        for found in model.fields().uses_naming(&old_names) {
            follower.follow(found);
        }
        let has_links = !follower.change.edits.is_empty();
        follower.refuse_taken_children()?;
        follower.follow_request_names();
        let words: BTreeSet<String> =
            members.iter().map(|member| Access::Path.spellings(&member.old).remove(0)).collect();
        follower.change.settled.extend(words.iter().flat_map(|word| namesakes::of(model, word)));
        let mappings = Mappings::load(&Sources::of(&model.app));
        for member in members {
            follower.list_around_component(member);
            follower.list_captured(member);
            let declaring = member.declaring_classes(&model.app);
            if declaring.iter().filter_map(|class| class.member(&member.old)).any(|declared| declared.is_public()) {
                follower.list_twig_strings(member);
            }
            for class in declaring.iter().filter(|_| member.old.starts_with('$')) {
                follower.follow_property(&mappings, *class, member, has_links)?;
            }
        }
    }
    Ok(change)
}

pub struct Follower<'a, 'f> {
    pub model: &'a Model<'f>,
    app: &'a App<'f>,
    members: &'a [RenamedMember],
    /// Each form field that is renamed: its form's name in a request, and its old and new name.
    pub renamed: BTreeSet<(String, String, String)>,
    /// These uses are certain, and the new name alone would not mend them.
    left: RangeSet,
    pub change: &'a mut Change,
}

/// What a rename means for a name on one class.
#[derive(PartialEq)]
enum Effect {
    None,
    Respell(String),
    /// No one name would reach all that it does now.
    Break,
}

impl<'f> Follower<'_, 'f> {
    pub fn files(&self) -> &'f Files {
        self.model.app.files
    }

    /// Lists places that spell the name, and may mean something else.
    pub fn offer(&mut self, edits: impl IntoIterator<Item = Edit>) {
        let files = self.files();
        self.change.uncertain.extend(edits.into_iter().map(|edit| offered(files, edit)));
    }

    fn follow_property(
        &mut self,
        mappings: &Mappings,
        class: ClassRef<'_>,
        member: &RenamedMember,
        has_links: bool,
    ) -> Refusable<()> {
        self.list_other_queries(mappings, class, member);
        self.list_paths(class, member);
        let is_it = |(owner, name): &(String, String)| *name == member.old && self.app.inherits(owner, class.name());
        if has_links || mappings.fields.keys().any(is_it) {
            self.list_php_strings(class, member);
        }
        self.settle_attributes(class, member);
        schema::keep_columns(self.app, mappings, class, member, self.change)
    }

    fn follow(&mut self, found: &FieldUse) {
        let effects: Vec<Effect> =
            found.receivers.iter().map(|(class, reached)| self.effect(found, class, reached)).collect();
        let bytes = self.files().listed(&found.place.file).map(|file| file.slice(found.place.span()));
        let is_spelled = found.is_written && bytes == Some(&found.name);
        let edit = |new: &str| is_spelled.then(|| Edit { range: found.place.clone(), text: new.to_owned() });
        self.change.settled.extend(is_spelled.then(|| found.place.clone()));
        let Some(effect) = effects.iter().find(|effect| **effect != Effect::None) else {
            let effect = if found.is_open { self.effect_if_ours(found) } else { Effect::None };
            match &effect {
                Effect::None => {}
                Effect::Respell(new) if is_spelled => self.offer(edit(new)),
                _ => self.caution(found, "this may name it, on a value whose type is not known"),
            }
            return;
        };
        let is_shared = found.has_other_receiver || effects.iter().any(|other| other != effect);
        match effect {
            _ if found.label == ROUTE_VARIABLE => {
                self.caution(found, "this variable finds the entity by the old name; map it with `MapEntity`")
            }
            Effect::Respell(_) if is_shared => {
                self.caution(found, "this also serves something that keeps the old name")
            }
            Effect::Respell(new) => match edit(new) {
                Some(edit) => self.rewrite(found, edit),
                None => {
                    self.left.insert(&found.place);
                    let why = match found.label.also_changes {
                        Some(other) => format!("the rename changes {other}"),
                        None => "it names the member in a way that cannot be rewritten".to_owned(),
                    };
                    self.change.uncertain.push(left(&found.place, &why));
                }
            },
            _ => self.caution(found, "this also reaches a member that keeps its name; rename the whole `field`"),
        }
    }

    fn rewrite(&mut self, found: &FieldUse, edit: Edit) {
        if found.is_open {
            self.caution(found, "this is renamed, but the value can also come from where its type is not known");
        }
        if let Some(other) = found.label.also_changes {
            self.caution(found, &format!("this is renamed, and with it {other}"));
        }
        if let Some(label) = self.translated_label(found) {
            self.caution(
                found,
                &format!("this is renamed, and so loses its translated label; give it the label `{label}`"),
            );
        }
        if found.label == FORM_FIELD {
            self.rename_form_field(found, &edit);
        }
        self.change.edits.push(edit);
    }

    fn translated_label(&self, found: &FieldUse) -> Option<String> {
        let label = self.model.fields().derived_labels.get(&found.place)?;
        let translations = self.model.translations();
        translations.domains().any(|domain| translations.has(domain, label)).then(|| label.clone())
    }

    /// Twig prefers `title()` to `getTitle()`, so a new name can take over the uses of another member.
    fn list_captured(&mut self, member: &RenamedMember) {
        let new = [member.new.clone()];
        for found in self.model.fields().uses_naming(&new) {
            let is_captured = |(class, reached): &(String, Vec<String>)| {
                let is_ours = self.new_name(class, &member.old).is_some();
                let is_reached = |candidate: &String| reached.iter().any(|name| name.eq_ignore_ascii_case(candidate));
                let comes_first = |group: &Vec<String>| {
                    let first = group
                        .iter()
                        .find(|candidate| is_reached(candidate) || candidate.eq_ignore_ascii_case(&member.new));
                    first.is_some_and(|first| !is_reached(first)) && group.iter().any(is_reached)
                };
                let is_usable = self.app.member(class, &member.old).is_some_and(|old| old.is_public());
                is_ours
                    && is_usable
                    && !reached.contains(&member.old)
                    && found.access.candidates(&found.name).iter().any(comes_first)
            };
            if found.receivers.iter().any(is_captured) {
                self.caution(found, &format!("this will reach `{}` in place of what it reaches now", member.new));
            }
        }
    }

    pub fn caution(&mut self, found: &FieldUse, reason: &str) {
        self.change.uncertain.push(caution(&found.place, reason));
    }

    fn new_name(&self, class: &str, member: &str) -> Option<&str> {
        let lineage = self.app.lineage(class);
        let is_it = |renamed: &&RenamedMember| {
            renamed.old.eq_ignore_ascii_case(member)
                && lineage.classes.iter().any(|class| renamed.is_declared_by(*class))
        };
        self.members.iter().find(is_it).map(|renamed| renamed.new.as_str())
    }

    fn effect(&self, found: &FieldUse, class: &str, reached: &[String]) -> Effect {
        let Some((old, new)) = reached.iter().find_map(|member| Some((member, self.new_name(class, member)?))) else {
            return Effect::None;
        };
        let wanted: Vec<&str> = reached.iter().map(|member| self.new_name(class, member).unwrap_or(member)).collect();
        let mut spellings = found.access.spellings(new);
        // `post.getTitle()` stays in full, and a form's `created_at` follows its property.
        if found.name.eq_ignore_ascii_case(old) {
            spellings.reverse();
        }
        if let Some(property) = self
            .new_name(class, &format!("${}", found.name))
            .filter(|_| matches!(found.access, Access::Path | Access::Setter))
        {
            spellings.insert(0, property[1..].to_owned());
        }
        match spellings.into_iter().find(|spelling| self.would_reach(found.access, class, spelling, &wanted)) {
            Some(spelling) if spelling == found.name => Effect::None,
            Some(spelling) => Effect::Respell(spelling),
            None => Effect::Break,
        }
    }

    /// Whether, after the rename, it reaches each of these and nothing that would come before them.
    fn would_reach(&self, access: Access, class: &str, spelling: &str, wanted: &[&str]) -> bool {
        let candidates = access.candidates(spelling).concat();
        let is_candidate = |member: &&str| candidates.iter().any(|candidate| candidate.eq_ignore_ascii_case(member));
        let staying = access
            .members(self.app, class, spelling)
            .into_iter()
            .filter(|member| self.new_name(class, member).is_none());
        wanted.iter().all(is_candidate) && staying.into_iter().all(|member| wanted.contains(&member.as_str()))
    }

    /// On a value of one of the renamed members' classes.
    fn effect_if_ours(&self, found: &FieldUse) -> Effect {
        let classes = self.members.iter().flat_map(|member| &member.classes);
        let mut effects =
            classes.map(|class| self.effect(found, class, &found.access.members(self.app, class, &found.name)));
        effects.find(|effect| *effect != Effect::None).unwrap_or(Effect::None)
    }

    /// PHP's index doubts any attribute of a property. What these take from its name has been looked after.
    fn settle_attributes(&mut self, class: ClassRef<'_>, member: &RenamedMember) {
        let is_followed =
            |attribute: &Attribute| FOLLOWED_ATTRIBUTES.iter().any(|start| attribute.class.starts_with(start));
        let property = class.member(&member.old).filter(|property| property.attributes().iter().all(is_followed));
        self.change.settled.extend(property.map(MemberRef::place));
    }
}
