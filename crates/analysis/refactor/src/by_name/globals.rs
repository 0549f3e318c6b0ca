//! The code that may build the name of a class, a function or a constant.

use php::{ClassRef, GlobalRef, MemberRef, Value};
use source::words::Word;
use source::{File, Package};
use syntax::paths::file_name;
use syntax::php::{ClassKind, ExpressionId, NameKind, Recipe, namespace_of, short_name};

use super::built::{self, BuiltName, Fragments};
use super::code::{function_around, ingredients, looks_up_globals, method_around, origins};
use super::own_name::is_short_name;
use super::packages::{Recipients, required};
use super::{Edit, Inquiry, doubt_at};
use crate::family::Family;
use crate::messages::is_in_message;
use crate::reference::Reference;

impl<'a> Inquiry<'_, 'a> {
    pub(super) fn about_global(&self, global: GlobalRef<'a>) -> Vec<Reference> {
        let (kind, full_name) = (global.get().kind, global.get().full_name.as_str());
        let in_project = self.builders_in_project(kind, full_name);
        let mut found: Vec<_> = in_project.iter().map(|built| self.found_by(built.file, built.span)).collect();
        match global.class() {
            Some(class) => found.extend(self.about_class(class, found.is_empty())),
            None if found.is_empty() && self.is_unused => found.extend(self.hook_of_package(kind, full_name)),
            None => {}
        }
        found
    }

    fn about_class(&self, class: ClassRef<'a>, needs_builder: bool) -> Vec<Reference> {
        let stems: Vec<_> =
            self.stems(class).into_iter().filter_map(|stem| Some((stem, self.pairing(stem, class)?))).collect();
        let mut found = Vec::new();
        let mut pair = |other: ClassRef<'a>, built: &BuiltName<'a>| {
            if !self.is_renamed_too(other) {
                let (code, names) =
                    (self.quote(built.file, built.span), [other, class].map(|class| short_name(class.name())));
                found.push(doubt_at(
                    other.place(),
                    &format!("{code} pairs `{}` and `{}` by their names", names[0], names[1]),
                ));
            }
        };
        stems.iter().filter(|_| needs_builder).for_each(|(stem, built)| pair(*stem, built));
        if let Edit::Rename { .. } = self.edit {
            for partner in self.partners(class) {
                self.pairing(class, partner).iter().for_each(|built| pair(partner, built));
            }
            found.extend(self.own_name_as_data(class).or_else(|| self.in_name_of_own_method(class)));
        }
        if found.is_empty() && needs_builder && stems.is_empty() && self.is_unused && class.is_concrete() {
            let packages = Recipients::of(self.model, &[class], &[]).packages();
            let builders = self.builders_in_packages(class, &packages);
            found.extend(builders.first().map(|built| self.found_by(built.file, built.span)));
        }
        found
    }

    /// A model starts its trait `Glazes` by `bootGlazes`.
    fn in_name_of_own_method(&self, class: ClassRef<'a>) -> Option<Reference> {
        let short = short_name(class.name());
        let ends_with_it = |method: &MemberRef<'a>| built::splits(method.name()).any(|(_, end)| end == short);
        let methods = class.methods_and_properties().filter(|_| class.get().kind == ClassKind::Trait);
        methods.filter(ends_with_it).find_map(|method| {
            let family = Family::of(self.model, method);
            self.built_by_ancestors(&family, &self.ancestors(&family)).pop()
        })
    }

    /// `'App\\Handler\\' . $kind`, `'Kiln_Form_' . $name` or `$module . '_cron'`
    fn builders_in_project(&self, kind: NameKind, full_name: &str) -> Vec<BuiltName<'a>> {
        let fragments = Fragments::of(short_name(full_name));
        let folder = [Word::of(short_name(namespace_of(full_name)))];
        let words = fragments.words.iter().copied().chain(folder);
        let could_build = |file: &File| file.has_any(&folder) || file.text_passes(|text| fragments.are_in(text));
        let mut builders = self.builders(self.model.files.with_any_where(words, could_build), kind, full_name);
        // What begins with a class's name can only name the partner of some class.
        builders.retain(|built| !self.begins_with_class(built) || self.has_stem(built, full_name));
        builders
    }

    pub(super) fn builders_in_packages(&self, class: ClassRef<'a>, packages: &[&Package]) -> Vec<BuiltName<'a>> {
        let fragments = Fragments::of(short_name(class.name()));
        let files = self.model.files.in_packages(packages, &[&fragments.words], |text| fragments.are_in(text));
        let mut builders = self.builders(files, NameKind::Class, class.name());
        builders.retain(|built| !self.begins_with_class(built) || self.has_stem(built, class.name()));
        builders
    }

    fn builders(&self, files: Vec<&'a File>, kind: NameKind, full_name: &str) -> Vec<BuiltName<'a>> {
        let all = files.into_iter().flat_map(|file| BuiltName::all_in(self.model, file));
        all.filter(|built| built.fits(full_name) && self.may_name(built, kind)).collect()
    }

    /// Most strings that fit a name are keys and labels.
    fn may_name(&self, built: &BuiltName<'a>, kind: NameKind) -> bool {
        let BuiltName { file, span, .. } = *built;
        let is_returned = || {
            let mut returns = method_around(file, span).into_iter().flat_map(|method| &method.get().signature.returns);
            returns.any(|returned| origins(file, *returned).contains(&built.id))
        };
        let is_from_class = || self.begins_with_class(built) || (is_returned() && self.is_named_after(built, None));
        let is_name = built.has_namespace()
            || looks_up_globals(file, function_around(file, span), kind)
            || (kind == NameKind::Class && is_from_class());
        is_name && !is_in_message(file, span)
    }

    /// `$module . '_' . $hook` can be any function with an underscore, so it counts only for one that nothing calls.
    fn hook_of_package(&self, kind: NameKind, full_name: &str) -> Option<Reference> {
        let files = self.model.files;
        let packages: Vec<_> =
            required(self.model).iter().filter_map(|name| files.dependencies().package(name)).collect();
        let asking = [Word::of(if kind == NameKind::Function { "function_exists" } else { "defined" })];
        let fragments = Fragments::of(short_name(full_name));
        let could_build = |text: &str| fragments.are_in(text) || text.contains("'_'") || text.contains("}_{");
        let own = files.with_any_where(asking, |file| file.text_passes(could_build));
        let names_it = |built: &BuiltName<'a>| {
            let is_any_hook = kind == NameKind::Function && built.known == ["", "_", ""];
            (built.fits(full_name) || (is_any_hook && built::fits(&built.known, full_name)))
                && self.may_name(built, kind)
        };
        let mut candidates = own.into_iter().chain(files.in_packages(&packages, &[&asking], could_build));
        candidates.find_map(|file| {
            let built = BuiltName::all_in(self.model, file).into_iter().find(names_it).map(|built| built.span);
            let spelled =
                || file.php().literals.iter().map(|literal| literal.span).find(|span| file.slice(*span) == full_name);
            let code = built.or_else(|| spelled().filter(|_| !files.is_listed(&file.path)))?;
            Some(self.found_by(file, code))
        })
    }

    /// The code that makes the name of `partner` from that of `stem`, as `static::class . 'Validator'` does.
    fn pairing(&self, stem: ClassRef<'a>, partner: ClassRef<'a>) -> Option<BuiltName<'a>> {
        let ending = short_name(partner.name()).strip_prefix(short_name(stem.name()))?;
        let pairs = |built: &BuiltName<'a>| {
            let is_in_its_namespace =
                !self.begins_with_class(built) || namespace_of(stem.name()) == namespace_of(partner.name());
            built.known.last().is_some_and(|last| last == ending)
                && is_in_its_namespace
                && self.is_named_after(built, Some(stem))
                && !self.is_overridden(stem, built.file, built.span)
        };
        let in_project = self.builders_in_project(NameKind::Class, partner.name()).into_iter().find(pairs);
        in_project.or_else(|| {
            let packages = Recipients::of(self.model, &[stem], &[]).packages();
            self.builders_in_packages(partner, &packages).into_iter().find(pairs)
        })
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

    fn has_stem(&self, built: &BuiltName<'a>, full_name: &str) -> bool {
        let stem = built.known.last().and_then(|ending| full_name.strip_suffix(ending.as_str())).unwrap_or_default();
        let may_be_it = |stem: &ClassRef<'a>| {
            self.is_named_after(built, Some(*stem)) && !self.is_overridden(*stem, built.file, built.span)
        };
        built.unknown.len() > 1 || self.model.classes_named(stem, built.file).iter().any(may_be_it)
    }

    fn begins_with_class(&self, built: &BuiltName<'a>) -> bool {
        let first = built.file.php().expression(built.unknown[0]).type_id;
        built.known[0].is_empty()
            && self.model.type_of(built.file, first).iter().all(|value| matches!(value, Value::ClassName(_)))
    }

    /// Whether a part of it comes from the name of this class, or of any.
    fn is_named_after(&self, built: &BuiltName<'a>, class: Option<ClassRef<'a>>) -> bool {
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
