//! Finds a class in the project or in `vendor/`, and follows its ancestors.

use std::collections::HashMap;
use std::sync::Arc;

use syntax::{Class, Member, TraitRule, paths};

use super::App;

const BUILT_IN_INTERFACES: [&str; 6] =
    ["ArrayAccess", "Countable", "Iterator", "IteratorAggregate", "JsonSerializable", "Stringable"];

pub enum MethodLookup {
    /// The name is another than was asked for if that is an alias of a trait's method.
    Declared {
        class: String,
        name: String,
    },
    Missing,
    /// The class or one of its ancestors is not installed, or it has `__call`.
    Unknown,
}

/// A class and its ancestors.
#[derive(Default)]
pub struct Lineage {
    /// Nearest first.
    pub found: Vec<Arc<Class>>,
    /// The names of those that no file declares.
    missing: Vec<String>,
}

impl Lineage {
    /// Whether every ancestor that could have a method's body is at hand.
    pub fn has_all_classes(&self) -> bool {
        !self.found.is_empty() && self.missing.iter().all(|ancestor| is_named_as_interface(ancestor))
    }

    /// Of the class and every ancestor, found or not.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.found.iter().map(|class| &class.name).chain(&self.missing).map(String::as_str)
    }

    pub fn is_complete(&self) -> bool {
        self.missing.is_empty()
    }

    /// Each method and property that is not overridden, with the class that declares it.
    pub fn members(&self) -> Vec<(&Class, &Member)> {
        let mut members = Vec::new();
        for (position, owner) in self.found.iter().enumerate() {
            let nearer = &self.found[..position];
            for member in &owner.members {
                let declares_it =
                    |class: &Arc<Class>| class.member(&member.name).is_some() && !self.is_hidden(class, &member.name);
                if !self.is_hidden(owner, &member.name) && !nearer.iter().any(declares_it) {
                    members.push((owner.as_ref(), member));
                }
            }
        }
        members
    }

    /// Whether `insteadof` leaves out this method of a trait.
    fn is_hidden(&self, class: &Class, name: &str) -> bool {
        let mut rules = self.found.iter().flat_map(|user| &user.trait_rules);
        rules.any(|rule| matches!(rule, TraitRule::Hide { owner, method } if *owner == class.name && method == name))
    }

    /// Each further name that `as` gives a trait's method, with that trait and method.
    pub fn aliased_members(&self) -> Vec<(&str, &Class, &Member)> {
        let mut aliased = Vec::new();
        for (position, user) in self.found.iter().enumerate() {
            for rule in &user.trait_rules {
                let TraitRule::Alias { owner, method, alias } = rule else { continue };
                if self.found[..=position].iter().any(|class| class.member(alias).is_some()) {
                    continue;
                }
                let above = self.found[position + 1..].iter();
                let mut traits = above.skip_while(|class| owner.as_ref().is_some_and(|owner| *owner != class.name));
                aliased.extend(traits.find_map(|class| Some((alias.as_str(), class.as_ref(), class.member(method)?))));
            }
        }
        aliased
    }

    /// Those of [`Self::members`] that have exactly this name.
    pub fn members_named(&self, name: &str) -> Vec<(&Class, &Member)> {
        self.members().into_iter().filter(|(_, member)| member.name == name).collect()
    }
}

fn is_named_as_interface(class: &str) -> bool {
    class.ends_with("Interface") || BUILT_IN_INTERFACES.contains(&class)
}

pub fn short_name(class: &str) -> &str {
    class.rsplit('\\').next().unwrap_or(class)
}

fn is_in_file_of_its_name(class: &Class) -> bool {
    paths::file_name(&class.file).strip_suffix(".php") == Some(short_name(&class.name))
}

impl<'a> App<'a> {
    pub fn php_class(&self, class: &Class) -> Option<php::ClassRef<'a>> {
        php::ClassRef::all_in(self.files.get(&class.file)?).find(|other| other.name() == class.name)
    }

    pub fn class(&self, name: &str) -> Option<Arc<Class>> {
        let name = name.trim_start_matches('\\');
        if let Some(cached) = self.class_cache.borrow().get(name) {
            return cached.clone();
        }
        let class = self.search_class(name);
        self.class_cache.borrow_mut().insert(name.to_owned(), class.clone());
        class
    }

    fn search_class(&self, name: &str) -> Option<Arc<Class>> {
        let own = self.own_classes.get_or_init(|| self.own_classes_by_name()).get(name);
        // This application's come before another's.
        if own.is_some_and(|class| is_in_file_of_its_name(class)) {
            return own.cloned();
        }
        let named_alike = self.files.php_named(short_name(name)).iter().cloned();
        for file in named_alike.chain(self.autoloaded_files(name)) {
            if let Some(class) = file.facts().classes.iter().find(|class| class.name == name) {
                return Some(class.clone());
            }
        }
        own.cloned()
    }

    fn own_classes_by_name(&self) -> HashMap<String, Arc<Class>> {
        let mut classes = HashMap::new();
        let (in_place, stray): (Vec<_>, Vec<_>) =
            self.classes_with_links().partition(|class| is_in_file_of_its_name(class));
        for class in in_place.into_iter().chain(stray) {
            classes.entry(class.name.clone()).or_insert_with(|| class.clone());
        }
        classes
    }

    pub fn lineage(&self, name: &str) -> Lineage {
        let mut lineage = Lineage::default();
        let mut pending = vec![name.to_owned()];
        while let Some(name) = pending.pop() {
            match self.class(&name) {
                Some(class) if lineage.found.iter().any(|known| known.name == class.name) => {}
                Some(class) => {
                    pending.extend(class.parents.iter().rev().cloned());
                    lineage.found.push(class);
                }
                None => lineage.missing.push(name),
            }
        }
        lineage
    }

    /// Whether the class or an ancestor has this name, leaving the namespace aside.
    pub fn is_a(&self, class: &str, name: &str) -> bool {
        self.lineage(class).names().any(|ancestor| short_name(ancestor) == name)
    }

    pub fn find_method(&self, class: &str, name: &str) -> MethodLookup {
        let lineage = self.lineage(class);
        let found = &lineage.found;
        if let Some((_, owner, method)) = lineage.aliased_members().into_iter().find(|(alias, ..)| *alias == name) {
            return MethodLookup::Declared { class: owner.name.clone(), name: method.name.clone() };
        }
        if let Some(owner) = found.iter().find(|class| class.member(name).is_some() && !lineage.is_hidden(class, name))
        {
            return MethodLookup::Declared { class: owner.name.clone(), name: name.to_owned() };
        }
        let lacks_source = !lineage.has_all_classes();
        let takes_any_call = found.iter().any(|class| class.member("__call").is_some());
        if lacks_source || takes_any_call { MethodLookup::Unknown } else { MethodLookup::Missing }
    }

    pub fn has_method(&self, class: &str, name: &str) -> bool {
        matches!(self.find_method(class, name), MethodLookup::Declared { .. })
    }
}
