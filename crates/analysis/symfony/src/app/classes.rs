//! The classes that an application means by the names in its configuration and templates.

use std::rc::Rc;

use php::{ClassRef, GlobalRef, Lineage, MemberRef};
use rustc_hash::FxHashSet;
use syntax::paths;
use syntax::php::{NameKind, short_name};

use super::App;

pub enum MethodLookup<'a> {
    /// It has another name than was asked for if that is an alias of a trait's method.
    Declared(MemberRef<'a>),
    Missing,
    /// The class or one of its ancestors is not installed, or it has `__call`.
    Unknown,
}

fn is_in_file_of_its_name(class: ClassRef<'_>) -> bool {
    paths::file_name(class.path()).strip_suffix(".php") == Some(short_name(class.name()))
}

impl<'a> App<'a> {
    /// Letter case counts, as it does for the autoloader. This application's class comes before another's.
    pub fn class(&self, name: &str) -> Option<ClassRef<'a>> {
        let name = name.trim_start_matches('\\');
        let declarations = self.php.declarations(NameKind::Class, name);
        let mut classes =
            declarations.iter().copied().filter_map(GlobalRef::class).filter(|class| class.name() == name);
        if declarations.len() == 1 {
            return classes.next();
        }
        let folder = self.path("");
        classes.min_by_key(|class| {
            (!is_in_file_of_its_name(*class), !self.has_file(class.file()), !class.path().starts_with(&folder))
        })
    }

    /// The named classes of [`Self::own_files`].
    pub fn own_classes(&self) -> impl Iterator<Item = ClassRef<'a>> {
        self.code.classes().iter().copied()
    }

    /// It is empty if no file declares the class.
    pub fn lineage(&self, name: &str) -> Rc<Lineage<'a>> {
        self.class(name).map(|class| self.php.lineage(class)).unwrap_or_default()
    }

    /// The class need not be installed to be its own ancestor.
    pub fn inherits(&self, class: &str, ancestor: &str) -> bool {
        class == ancestor || self.lineage(class).has(ancestor)
    }

    /// The application's classes that extend, implement or use a class. Those of its tests are left out.
    pub fn descendants(&self, name: &str) -> Vec<&'a str> {
        self.descendants_until(name, |_| false)
    }

    /// A descendant at which the search stops is left out with those below it.
    pub fn descendants_until(&self, name: &str, stops_at: impl Fn(&str) -> bool) -> Vec<&'a str> {
        let mut seen = FxHashSet::from_iter([name]);
        let mut family = vec![name];
        let mut descendants = Vec::new();
        while let Some(parent) = family.pop() {
            for child in self.code.children(parent).iter().filter(|child| !stops_at(child) && seen.insert(child)) {
                family.push(child);
                descendants.push(*child);
            }
        }
        descendants
    }

    pub fn find_method(&self, class: &str, name: &str) -> MethodLookup<'a> {
        let lineage = self.lineage(class);
        let aliased = lineage.aliases().into_iter().find(|(alias, _)| *alias == name);
        match aliased.map(|(_, method)| method).or_else(|| lineage.member(name)) {
            Some(method) => MethodLookup::Declared(method),
            None if !lineage.has_all_code() || lineage.member("__call").is_some() => MethodLookup::Unknown,
            None => MethodLookup::Missing,
        }
    }

    pub fn has_method(&self, class: &str, name: &str) -> bool {
        matches!(self.find_method(class, name), MethodLookup::Declared(_))
    }
}
