//! Classes with their ancestors and descendants, kept for many questions.

use std::cell::RefCell;
use std::collections::HashMap;
use std::ops::Deref;
use std::rc::Rc;
use std::sync::Arc;

use syntax::{Class, Member};

use super::access::accessors_of;
use crate::app::{App, Lineage};

pub struct Hierarchy<'m, 'f> {
    pub app: &'m App<'f>,
    lineages: RefCell<HashMap<String, Rc<Lineage>>>,
    /// The application's classes that extend, implement or use each class. Those of its tests are left out.
    children: HashMap<&'m str, Vec<&'m str>>,
}

/// A member, with the class that declares it.
pub struct MemberOf {
    pub class: Arc<Class>,
    position: usize,
}

impl Deref for MemberOf {
    type Target = Member;

    fn deref(&self) -> &Member {
        &self.class.members[self.position]
    }
}

impl<'m, 'f> Hierarchy<'m, 'f> {
    pub fn new(app: &'m App<'f>) -> Self {
        let mut children: HashMap<&str, Vec<&str>> = HashMap::new();
        for class in app.classes_with_links().filter(|class| !app.is_in_tests(&class.file)) {
            for parent in &class.parents {
                children.entry(parent).or_default().push(&class.name);
            }
        }
        Self { app, lineages: RefCell::default(), children }
    }

    pub fn lineage(&self, class: &str) -> Rc<Lineage> {
        let mut lineages = self.lineages.borrow_mut();
        lineages.entry(class.to_owned()).or_insert_with(|| Rc::new(self.app.lineage(class))).clone()
    }

    pub fn inherits(&self, class: &str, ancestor: &str) -> bool {
        self.lineage(class).names().any(|name| name == ancestor)
    }

    pub fn descendants(&self, class: &str) -> Vec<&'m str> {
        let mut found: Vec<&str> = self.children.get(class).cloned().unwrap_or_default();
        let mut visited = 0;
        while let Some(parent) = found.get(visited) {
            for child in self.children.get(parent).into_iter().flatten() {
                if !found.contains(child) {
                    found.push(child);
                }
            }
            visited += 1;
        }
        found
    }

    /// The nearest. Letter case counts in a property's name alone.
    pub fn member(&self, class: &str, name: &str) -> Option<MemberOf> {
        self.declarations(class, name).into_iter().next()
    }

    /// The nearest, and those that it overrides.
    pub fn declarations(&self, class: &str, name: &str) -> Vec<MemberOf> {
        let is_it =
            |member: &Member| member.name == name || (!name.starts_with('$') && member.name.eq_ignore_ascii_case(name));
        let in_class = |class: &Arc<Class>| {
            Some(MemberOf { position: class.members.iter().position(is_it)?, class: class.clone() })
        };
        self.lineage(class).found.iter().filter_map(in_class).collect()
    }

    /// The application's methods that belong to a field by their names: in its class, above it and below it.
    pub fn accessors(&self, class: &str, field: &str) -> Vec<MemberOf> {
        let mut holders = self.descendants(class);
        holders.insert(0, class);
        let mut found: Vec<MemberOf> = Vec::new();
        for name in accessors_of(field).into_iter().flatten() {
            for method in holders.iter().filter_map(|holder| self.member(holder, &name)) {
                let is_known =
                    found.iter().any(|known| known.class.name == method.class.name && known.name == method.name);
                if !is_known && self.app.files.is_listed(&method.class.file) && is_accessor(&method) {
                    found.push(method);
                }
            }
        }
        found
    }

    pub fn is_family_closed(&self, class: &str) -> bool {
        self.is_closed(class) && self.descendants(class).iter().all(|descendant| self.is_closed(descendant))
    }

    /// Whether its members are all in sight, and it makes up no others.
    pub fn is_closed(&self, class: &str) -> bool {
        let lineage = self.lineage(class);
        let makes_up_members = ["__get", "__call", "offsetGet"].iter().any(|name| self.member(class, name).is_some());
        let has_aliases = lineage.found.iter().any(|class| !class.trait_rules.is_empty());
        let is_dynamic =
            |class: &Arc<Class>| class.attributes.iter().any(|attribute| attribute.class == "AllowDynamicProperties");
        lineage.has_all_classes() && !makes_up_members && !has_aliases && !lineage.found.iter().any(is_dynamic)
    }
}

/// `hasOwner($user)` asks about its argument.
fn is_accessor(method: &Member) -> bool {
    let writes = ["set", "with", "add", "remove"].iter().any(|prefix| method.name.starts_with(prefix));
    writes || !method.needs_arguments()
}
