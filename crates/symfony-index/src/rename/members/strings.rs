//! The strings that may name a member in a way that was not followed. PHP's index lists those that equal its name.

use super::{Follower, RenamedMember};
use crate::model::fields::Access;
use crate::parse::{Class, Language};
use crate::rename::text::{Occurrence, Texts};
use crate::rename::{Caution, Edit};

impl Follower<'_> {
    /// `p.title` in a string that reaches a query in a way that was not followed.
    pub(super) fn list_other_queries(&mut self, class: &Class, member: &RenamedMember) {
        let is_related =
            |entity: &str| self.classes.inherits(entity, &class.name) || self.classes.inherits(&class.name, entity);
        let as_rows = self.model.fields().fetched_as_rows.iter().filter(|(_, entity)| is_related(entity));
        let reason = "this query gives arrays, in which the field's key changes";
        let cautions: Vec<Caution> = as_rows.map(|(place, _)| Caution::at(place, reason)).collect();
        self.plan.cautions.extend(cautions);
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
        let texts = Texts::holding(self.files(), &format!(".{}", &member.old[1..]));
        let is_unseen = |found: &Occurrence<'_>| {
            found.file.ends_with(".php") && !self.plan.settled.contains(&(found.file.to_owned(), found.start))
        };
        let occurrences = texts.occurrences(&member.old[1..]);
        let paths = occurrences
            .iter()
            .filter(|found| is_unseen(found) && aliases.iter().any(|alias| found.follows_word(alias)));
        let doubts: Vec<Edit> = paths.map(|found| found.replaced_by(&member.new[1..])).collect();
        self.plan.uncertain.extend(doubts);
    }

    /// `'author.name'`, which a property accessor may be given.
    pub(super) fn list_paths(&mut self, class: &Class, member: &RenamedMember) {
        let (old, new) = (&member.old[1..], &member.new[1..]);
        let Some(target) = class.member(&member.old).and_then(|property| property.types.first()) else { return };
        let classes = self.classes;
        let is_path = |found: &Occurrence<'_>| {
            let next = found
                .enclosing_name()
                .and_then(|path| Some(path.split_once(&format!("{old}."))?.1.split('.').next()?.to_owned()));
            next.is_some_and(|next| !Access::Path.resolve(classes, target, &next).is_empty())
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

    fn list_where(&mut self, old: &str, new: &str, may_be_it: impl Fn(&Occurrence<'_>) -> bool) {
        let texts = Texts::holding(self.files(), old);
        let mut occurrences = texts.occurrences(old);
        occurrences
            .retain(|found| !self.plan.settled.contains(&(found.file.to_owned(), found.start)) && may_be_it(found));
        self.plan.uncertain.extend(occurrences.iter().map(|found| found.replaced_by(new)));
    }
}
