//! The code that may build the name of a class, a function or a constant.

use php::{CallRef, ClassRef, GlobalRef, MemberRef};
use source::words::{Word, sorted};
use source::{File, Origin, Package};
use syntax::php::{ClassKind, NameKind, short_name};
use syntax::value::Node;

use super::built::{self, BuiltName, Fragments};
use super::code::{function_around, looks_up_globals, method_around, origins};
use super::packages::Recipients;
use super::{Edit, Inquiry, Place, doubt_at};
use crate::family::Family;
use crate::messages::is_in_message;
use crate::occurrence::qualified_occurrences;
use crate::reference::Reference;

const LISTING_FILES: [&str; 6] =
    ["DirectoryIterator", "Finder", "RecursiveDirectoryIterator", "glob", "readdir", "scandir"];
const ASKING_FOR_SUPERTYPE: [&str; 4] = ["implementsInterface", "isSubclassOf", "is_a", "is_subclass_of"];

impl<'a> Inquiry<'_, 'a> {
    pub(super) fn about_global(&self, global: GlobalRef<'a>) -> Vec<Reference> {
        let (kind, full_name) = (global.get().kind, global.get().full_name.as_str());
        let in_project = self.builders_in_project(&Fragments::of(full_name), kind, full_name);
        let mut found: Vec<_> = in_project.iter().map(|built| self.found_by(built.file, built.span)).collect();
        match global.class() {
            Some(class) => found.extend(self.about_class(class, !found.is_empty())),
            None if found.is_empty() && self.is_unused => found.extend(self.hook_of_package(kind, full_name)),
            None => {}
        }
        found
    }

    fn about_class(&self, class: ClassRef<'a>, is_built_in_project: bool) -> Vec<Reference> {
        let mut pairs = if is_built_in_project { Vec::new() } else { self.paired_stems(class) };
        let is_found = is_built_in_project || !pairs.is_empty();
        let mut found = Vec::new();
        if let Edit::Rename { .. } = self.edit {
            pairs.extend(self.paired_partners(class));
            found.extend(self.own_name_as_data(class).or_else(|| self.in_name_of_own_method(class)));
        }
        for (other, built) in pairs.into_iter().filter(|(other, _)| !self.is_renamed_too(*other)) {
            let (code, names) =
                (self.quote(built.file, built.span), [other, class].map(|class| short_name(class.name())));
            found.push(doubt_at(
                other.place(),
                &format!("{code} pairs `{}` and `{}` by their names", names[0], names[1]),
            ));
        }
        if found.is_empty() && !is_found && self.is_unused && class.is_concrete() {
            found.extend(self.class_of_package(class).map(|(file, code)| self.found_by(file, code)));
        }
        found
    }

    /// A package can build the name of a class that nothing uses, spell it, or scan a folder for the like of it.
    fn class_of_package(&self, class: ClassRef<'a>) -> Option<Place<'a>> {
        let packages = Recipients::of(self.model, &[class], &[]).packages();
        let builders = self.builders_in_packages(&Fragments::of(class.name()), class, &packages);
        let spelled = || {
            let word = [Word::of(short_name(class.name()))];
            let is_in_text = |text: &str| !qualified_occurrences(text, class.name()).is_empty();
            let files =
                class.name().contains('\\').then(|| self.model.files.in_packages(&packages, &[&word], is_in_text));
            files?.into_iter().find_map(|file| {
                let (string, _) =
                    file.php().strings().find(|(_, text)| text.trim_start_matches('\\') == class.name())?;
                Some((file, file.php().expression(string).span))
            })
        };
        let scanned = || self.scanned_for(class, &packages).filter(|_| matches!(self.edit, Edit::Deletion));
        builders.first().map(|built| (built.file, built.span)).or_else(spelled).or_else(scanned)
    }

    /// Code that lists files, and asks of each class whether it has one of this one's supertypes.
    fn scanned_for(&self, class: ClassRef<'a>, packages: &[&Package]) -> Option<Place<'a>> {
        let lineage = self.model.lineage(class);
        let supertypes =
            Vec::from_iter(lineage.classes.iter().filter(|class| class.file().origin == Origin::Dependency));
        let words = sorted(supertypes.iter().map(|class| Word::of(short_name(class.name()))));
        let files = self.model.files.in_packages(packages, &[&words, &sorted(LISTING_FILES.map(Word::of))], |_| true);
        files.into_iter().find_map(|file| {
            let asks_for_supertype = |call: &CallRef<'a>| {
                let mut given = call.arguments().list().into_iter().filter_map(Node::text);
                given.any(|name| supertypes.iter().any(|supertype| supertype.name() == name))
            };
            let mut asking = CallRef::all_in(file)
                .filter(|call| ASKING_FOR_SUPERTYPE.contains(&call.name().trim_start_matches('\\')));
            Some((file, asking.find(asks_for_supertype)?.span()))
        })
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
    pub(super) fn builders_in_project(
        &self,
        fragments: &Fragments<'_>,
        kind: NameKind,
        full_name: &str,
    ) -> Vec<BuiltName<'a>> {
        let could_build = |text: &str| fragments.are_in(text) || text.contains("__NAMESPACE__");
        // A file that is parsed already is ruled out without a search of its text.
        let is_wanted = |file: &File| {
            (!file.has_php_facts() || file.php().joins_words(file.text())) && file.text_passes(could_build)
        };
        let files = self.model.files.with_any_where(fragments.words.iter().copied(), is_wanted);
        self.builders(files, kind, full_name)
    }

    pub(super) fn builders_in_packages(
        &self,
        fragments: &Fragments<'_>,
        class: ClassRef<'a>,
        packages: &[&Package],
    ) -> Vec<BuiltName<'a>> {
        let files = self.model.files.in_packages(packages, &[&fragments.words], |text| fragments.are_in(text));
        self.builders(files, NameKind::Class, class.name())
    }

    fn builders(&self, files: Vec<&'a File>, kind: NameKind, full_name: &str) -> Vec<BuiltName<'a>> {
        let all = files.into_iter().flat_map(|file| BuiltName::all_in(self.model, file));
        let fitting = all.filter(|built| built.fits(full_name) && self.may_name(built, kind));
        // What begins with a class's name can only name the partner of some class.
        fitting.filter(|built| !self.begins_with_class(built) || self.has_stem(built, full_name)).collect()
    }

    /// The built strings of these files that are taken for names of this kind.
    pub(super) fn built_names(&self, files: Vec<&'a File>, kind: NameKind) -> Vec<BuiltName<'a>> {
        let all = files.into_iter().flat_map(|file| BuiltName::all_in(self.model, file));
        all.filter(|built| self.may_name(built, kind)).collect()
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
        let packages = files.dependencies().required_packages();
        let asking = [Word::of(if kind == NameKind::Function { "function_exists" } else { "defined" })];
        let fragments = Fragments::of(full_name);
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
}
