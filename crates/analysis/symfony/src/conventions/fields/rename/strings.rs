//! The strings that may name a member in a way that was not followed.

use std::collections::BTreeSet;

use php::ClassRef;
use source::{RangeSet, Uncertain};
use syntax::Language;
use syntax::php::short_name;

use super::Follower;
use crate::conventions::components::COMPONENT;
use crate::conventions::shared::Model;
use crate::conventions::shared::rename::{Occurrence, RenamedMember, Texts, caution};
use crate::conventions::shared::types::{Access, MappingKind, Mappings};

impl Follower<'_, '_> {
    /// `p.title` in a string that reaches a query in a way that was not followed.
    pub(super) fn list_other_queries(&mut self, mappings: &Mappings, class: ClassRef<'_>, member: &RenamedMember) {
        let is_related =
            |entity: &str| self.app.inherits(entity, class.name()) || self.app.inherits(class.name(), entity);
        let embeds_it = |entity: &str| {
            let mut embedded = mappings.fields.iter().filter(|(_, mapping)| mapping.kind == MappingKind::Embedded);
            embedded.any(|((owner, _), mapping)| {
                mapping.target.as_deref() == Some(class.name()) && self.app.inherits(entity, owner)
            })
        };
        let as_rows =
            self.model.fields().fetched_as_rows.iter().filter(|(_, entity)| is_related(entity) || embeds_it(entity));
        let reason = "this query gives arrays, in which the field's key changes";
        let cautions: Vec<Uncertain> = as_rows.map(|(place, _)| caution(place, reason)).collect();
        self.change.uncertain.extend(cautions);
        let aliases: Vec<String> = self
            .model
            .fields()
            .aliases
            .iter()
            .filter(|(_, entity)| is_related(entity))
            .map(|(alias, _)| format!("{alias}."))
            .collect();
        if aliases.is_empty() {
            return;
        }
        self.list_where(&member.old[1..], &member.new[1..], |found| {
            found.file.ends_with(".php") && aliases.iter().any(|alias| found.follows_word(alias))
        });
    }

    /// `'author.name'`, which a property accessor may be given.
    pub(super) fn list_paths(&mut self, class: ClassRef<'_>, member: &RenamedMember) {
        let (old, new) = (&member.old[1..], &member.new[1..]);
        let Some(target) = class.member(&member.old).and_then(|property| property.classes().first()) else { return };
        let app = self.app;
        let is_path = |found: &Occurrence<'_>| {
            let next = found
                .enclosing_name()
                .and_then(|path| Some(path.split_once(&format!("{old}."))?.1.split('.').next()?.to_owned()));
            next.is_some_and(|next| !Access::Path.resolve(app, target, &next).is_empty())
        };
        self.list_where(old, new, is_path);
    }

    /// As in `row['title']`, or in a list that `attribute()` goes through.
    pub(super) fn list_twig_strings(&mut self, member: &RenamedMember) {
        let [old, new] = [&member.old, &member.new].map(|name| Access::Path.spellings(name).remove(0));
        self.list_where(&old, &new, |found| {
            Language::of(found.file) == Some(Language::Twig) && found.is_value_in_twig()
        });
    }

    /// Sort orders, factories and change sets name a field too. A key counts in a file that has to do with the class.
    pub(super) fn list_php_strings(&mut self, class: ClassRef<'_>, member: &RenamedMember) {
        let files = self.model.app.files;
        let is_related = |path: &str| {
            files
                .get(path)
                .is_some_and(|file| [short_name(class.name()), "ChangeSet"].iter().any(|word| file.contains(word)))
        };
        self.list_where(&member.old[1..], &member.new[1..], |found| {
            found.file.ends_with(".php") && found.is_quoted() && (!found.is_key() || is_related(found.file))
        });
    }

    /// A component's members are also reached in its content, by spread props, and by Live Components' scripts.
    pub(super) fn list_around_component(&mut self, member: &RenamedMember) {
        let Model { app, templates, components, links, .. } = self.model;
        let is_its_class =
            |class: &String| self.app.lineage(class).classes.iter().any(|owner| member.is_declared_by(*owner));
        let mut files = BTreeSet::new();
        for component in components.iter().filter(|component| component.class.as_ref().is_some_and(is_its_class)) {
            let using = links.iter().filter(|link| link.target == COMPONENT.named(component.name.clone()));
            files.extend(using.map(|link| link.place.file.clone()).chain(templates.file_of(app, &component.template)));
        }
        if files.is_empty() {
            return;
        }
        let [old, new] = [&member.old, &member.new].map(|name| Access::Path.spellings(name).remove(0));
        let is_live_script = |path: &str| {
            Language::of(path) == Some(Language::Script)
                && app.files.get(path).is_some_and(|file| file.contains("getComponent"))
        };
        self.list_where(&old, &new, |found| {
            (files.contains(found.file) && found.may_be_of_component())
                || (found.is_quoted() && is_live_script(found.file))
        });
    }

    fn list_where(&mut self, old: &str, new: &str, may_be_it: impl Fn(&Occurrence<'_>) -> bool) {
        let settled = RangeSet::from_iter(&self.change.settled);
        let mut occurrences = Texts::holding(self.files(), old).occurrences(old);
        occurrences.retain(|found| {
            may_be_it(found) && !settled.overlaps(&found.range()) && !self.left.overlaps(&found.range())
        });
        self.offer(occurrences.iter().map(|found| found.replaced_by(new)));
    }
}
