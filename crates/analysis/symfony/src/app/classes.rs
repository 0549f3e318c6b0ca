//! The classes that an application means by the names in its configuration and templates.

use std::collections::{HashMap, HashSet};
use std::rc::Rc;

use php::{ClassRef, GlobalRef, Lineage, MemberRef};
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
        self.files_in(syntax::Language::Php).flat_map(|file| ClassRef::named_in(file))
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
        let children = self.children.get_or_init(|| self.children_by_parent());
        let mut seen = HashSet::from([name]);
        let mut family = vec![name];
        let mut descendants = Vec::new();
        while let Some(parent) = family.pop() {
            let of_parent = children.get(&parent.trim_start_matches('\\').to_ascii_lowercase()).into_iter().flatten();
            for child in of_parent.filter(|child| seen.insert(child)) {
                family.push(child);
                descendants.push(*child);
            }
        }
        descendants
    }

    /// Every class is parsed here, so one index is cheaper than the core's search for each parent. Its keys are in lower case.
    fn children_by_parent(&self) -> HashMap<String, Vec<&'a str>> {
        let mut children: HashMap<String, Vec<&str>> = HashMap::new();
        for class in self.own_classes().filter(|class| !self.is_in_tests(class.path())) {
            for parent in class.supertypes() {
                children.entry(parent.to_ascii_lowercase()).or_default().push(class.name());
            }
        }
        children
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
