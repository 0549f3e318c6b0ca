//! The uses of a member in Twig, queries, mappings, forms and constraints. A property has those of its accessors too.

use super::answer::LinkRow;
use super::usages::Symbol;
use crate::model::fields::{Access, Clue, FieldUse, upper_first};
use crate::model::{DEFAULT_ENV, Hierarchy, Model, Place, short_name};

const UNLIKELY: &str = "this name is read from a value whose type is not known, and that seems to be of another class";

/// The uses, and the places that are unlikely to be one, each with that reason.
pub fn uses_of_member(model: &Model<'_>, symbol: &Symbol<'_>) -> (Vec<LinkRow>, Vec<(Place, String)>) {
    let class = symbol.class.name.as_str();
    // Another application can have a class of the same name.
    let is_in_sight =
        model.app.env == DEFAULT_ENV && model.app.class(class).is_some_and(|found| found.file == symbol.class.file);
    let Some(member) = symbol.member.and_then(|name| symbol.class.member(name)).filter(|_| is_in_sight) else {
        return Default::default();
    };
    let classes = Hierarchy::new(&model.app);
    let (mut rows, mut unlikely) = (Vec::new(), Vec::new());
    let mut members = vec![member.name.clone()];
    for accessor in member.name.strip_prefix('$').into_iter().flat_map(|field| classes.accessors(class, field)) {
        let name = format!("{}::{}", accessor.class.name, accessor.name);
        rows.push(LinkRow::certain("accessor", &name, &Place::new(&accessor.class.file, accessor.line)));
        members.push(accessor.name.clone());
    }
    let is_one_of_them =
        |reached: &[String]| reached.iter().any(|name| members.iter().any(|member| member.eq_ignore_ascii_case(name)));
    let subject = Subject { model, classes: &classes, class };
    for found in model.fields().uses.iter().filter(|found| found.may_name(&members)) {
        let row =
            |possible| LinkRow { kind: found.label, name: found.name.clone(), possible, place: found.place.clone() };
        if found.receivers.iter().any(|(receiver, reached)| is_one_of_them(reached) && subject.is_related(receiver)) {
            rows.push(row(false));
        } else if !found.is_open || !is_one_of_them(&found.access.members(&classes, class, &found.name)) {
            continue;
        } else if subject.fits(found) {
            rows.push(row(true));
        } else {
            unlikely.push((found.place.clone(), UNLIKELY.to_owned()));
        }
    }
    (rows, unlikely)
}

struct Subject<'a> {
    model: &'a Model<'a>,
    classes: &'a Hierarchy<'a>,
    class: &'a str,
}

impl Subject<'_> {
    fn is_related(&self, other: &str) -> bool {
        self.classes.inherits(other, self.class) || self.classes.inherits(self.class, other)
    }

    /// Whether nothing speaks for another class.
    fn fits(&self, found: &FieldUse) -> bool {
        if !found.receivers.is_empty() {
            return false;
        }
        match &found.clue {
            Clue::None => true,
            Clue::Alias(alias) => {
                let elsewhere: Vec<&String> = self
                    .model
                    .fields()
                    .aliases
                    .iter()
                    .filter(|(name, _)| name == alias)
                    .map(|(_, entity)| entity)
                    .collect();
                elsewhere.is_empty() || elsewhere.iter().any(|entity| self.is_related(entity))
            }
            Clue::Value { name, other_attributes } => {
                !self.is_named_after_other(name, found) && self.has_most(other_attributes)
            }
        }
    }

    /// As in `invoice.total`, where the class `Invoice` has a total.
    fn is_named_after_other(&self, value: &str, found: &FieldUse) -> bool {
        let word: String = value.split('_').map(upper_first).collect();
        let mut family = self.classes.descendants(self.class);
        family.push(self.class);
        if family.iter().any(|class| short_name(class).trim_end_matches("Dto").ends_with(&word)) {
            return false;
        }
        let mut namesakes = self.model.app.files.php_named(&word).iter().flat_map(|file| &file.facts().classes);
        namesakes.any(|other| {
            !self.is_related(&other.name) && !found.access.resolve(self.classes, &other.name, &found.name).is_empty()
        })
    }

    /// One template can serve several classes in its branches, so not all are needed.
    fn has_most(&self, attributes: &[String]) -> bool {
        let has = |name: &&String| {
            [false, true]
                .into_iter()
                .any(|is_call| !Access::Twig { is_call }.resolve(self.classes, self.class, name).is_empty())
        };
        let is_form_view = attributes.iter().any(|name| name == "vars");
        is_form_view || attributes.iter().filter(has).count() * 3 >= attributes.len() * 2
    }
}
