//! Two classes of which one is found by the name of the other, as by `static::class . 'Validator'`.
//!
//! The name of the *partner* is that of the *stem* with an ending.

use std::cell::LazyCell;

use php::{ClassRef, Value};
use source::Package;
use syntax::paths::file_name;
use syntax::php::{ExpressionId, NameKind, Recipe, namespace_of, short_name};

use super::Inquiry;
use super::built::{self, BuiltName, Fragments};
use super::code::ingredients;
use super::own_name::is_short_name;
use super::packages::Recipients;

/// The other class, and the code that pairs them.
type Pair<'a> = (ClassRef<'a>, BuiltName<'a>);

impl<'a> Inquiry<'_, 'a> {
    pub(super) fn paired_stems(&self, class: ClassRef<'a>) -> Vec<Pair<'a>> {
        let pair =
            |stem| Some((stem, self.pairing(stem, class, &Recipients::of(self.model, &[stem], &[]).packages())?));
        self.stems(class).into_iter().filter_map(pair).collect()
    }

    pub(super) fn paired_partners(&self, class: ClassRef<'a>) -> Vec<Pair<'a>> {
        let packages = LazyCell::new(|| Recipients::of(self.model, &[class], &[]).packages());
        let pair = |partner| Some((partner, self.pairing(class, partner, &packages)?));
        self.partners(class).into_iter().filter_map(pair).collect()
    }

    /// `packages` are those that are handed the stem.
    fn pairing(&self, stem: ClassRef<'a>, partner: ClassRef<'a>, packages: &[&Package]) -> Option<BuiltName<'a>> {
        let ending = short_name(partner.name()).strip_prefix(short_name(stem.name()))?;
        let pairs = |built: &BuiltName<'a>| {
            let is_in_its_namespace =
                !self.begins_with_class(built) || namespace_of(stem.name()) == namespace_of(partner.name());
            built.known.last().is_some_and(|last| last == ending)
                && is_in_its_namespace
                && self.is_named_after(built, Some(stem))
                && !self.is_overridden(stem, built.file, built.span)
        };
        let fragments = Fragments::among(vec![ending]);
        let in_project = self.builders_in_project(&fragments, NameKind::Class, partner.name()).into_iter().find(pairs);
        in_project.or_else(|| self.builders_in_packages(&fragments, partner, packages).into_iter().find(pairs))
    }

    /// The project's classes with whose short name that of this one begins.
    pub(super) fn stems(&self, class: ClassRef<'a>) -> Vec<ClassRef<'a>> {
        built::splits(short_name(class.name())).flat_map(|(stem, _)| self.own_classes_named(stem)).collect()
    }

    /// The project's classes whose short names begin with that of this one, by the names of their files.
    pub(super) fn partners(&self, class: ClassRef<'a>) -> Vec<ClassRef<'a>> {
        let short = short_name(class.name());
        let files = self.model.files.all().iter().filter(|file| file.is_php());
        let likely = files.filter(|file| file_name(&file.path).starts_with(short) || file.path == class.path());
        let begins_with_it =
            |other: &ClassRef<'a>| built::splits(short_name(other.name())).any(|(stem, _)| stem == short);
        likely.flat_map(|file| ClassRef::named_in(file)).filter(begins_with_it).collect()
    }

    fn own_classes_named(&self, short: &str) -> Vec<ClassRef<'a>> {
        let declared = self.model.files.declaring(short).flat_map(ClassRef::named_in);
        declared.filter(|class| short_name(class.name()) == short).collect()
    }

    pub(super) fn has_stem(&self, built: &BuiltName<'a>, full_name: &str) -> bool {
        let stem = built.known.last().and_then(|ending| full_name.strip_suffix(ending.as_str())).unwrap_or_default();
        let may_be_it = |stem: &ClassRef<'a>| {
            self.is_named_after(built, Some(*stem)) && !self.is_overridden(*stem, built.file, built.span)
        };
        built.unknown.len() > 1 || self.model.classes_named(stem, built.file).iter().any(may_be_it)
    }

    pub(super) fn begins_with_class(&self, built: &BuiltName<'a>) -> bool {
        let first = built.file.php().expression(built.unknown[0]).type_id;
        built.known[0].is_empty()
            && self.model.type_of(built.file, first).iter().all(|value| matches!(value, Value::ClassName(_)))
    }

    /// Whether a part of it comes from the name of this class, or of any.
    pub(super) fn is_named_after(&self, built: &BuiltName<'a>, class: Option<ClassRef<'a>>) -> bool {
        let (file, facts) = (built.file, built.file.php());
        let may_be_it = |value: &Value<'a>| {
            class.is_none_or(|class| value.classes().iter().all(|supertype| self.model.is_subtype(class, *supertype)))
        };
        let made_of: Vec<ExpressionId> = built.unknown.iter().flat_map(|part| ingredients(file, *part)).collect();
        let named = made_of.iter().filter_map(|id| match facts.types[facts.expression(*id).type_id.0] {
            Recipe::ClassName(instance) => Some(instance),
            _ => None,
        });
        match named.collect::<Vec<_>>()[..] {
            [] => made_of.iter().any(|id| is_short_name(file, *id)),
            ref named => named.iter().any(|instance| self.model.type_of(file, *instance).iter().any(may_be_it)),
        }
    }
}
