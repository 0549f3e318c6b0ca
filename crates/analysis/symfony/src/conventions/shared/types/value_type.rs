//! Everything that one value may be.

use std::collections::{BTreeMap, BTreeSet};

/// Arrays that hold themselves end here.
const MAX_NESTING: usize = 5;

/// The default is the type of what does not exist.
#[derive(Debug, Clone, Default)]
pub struct Type {
    /// It may also be something that is not known.
    pub is_unknown: bool,
    pub is_plain: bool,
    pub objects: BTreeSet<String>,
    /// Of an array: the keys that are known, and what it has under any other. A collection has elements too.
    pub entries: BTreeMap<String, Type>,
    pub element: Option<Box<Type>>,
    /// The entities of which it is Doctrine's repository, or a query.
    pub repositories: BTreeSet<String>,
    pub queries: BTreeSet<String>,
    pub forms: BTreeSet<Form>,
    nesting: usize,
}

/// A form, its builder or its view.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum Form {
    OfType(String),
    /// One that is built in place for an object of this class.
    OfData(String),
}

impl Type {
    pub fn unknown() -> Self {
        Self { is_unknown: true, ..Self::default() }
    }

    pub fn plain() -> Self {
        Self { is_plain: true, ..Self::default() }
    }

    pub fn object(class: &str) -> Self {
        Self { objects: [class.to_owned()].into(), ..Self::default() }
    }

    pub fn repository(entity: &str) -> Self {
        Self { repositories: [entity.to_owned()].into(), ..Self::default() }
    }

    pub fn query(entity: &str) -> Self {
        Self { queries: [entity.to_owned()].into(), ..Self::default() }
    }

    pub fn form(form: Form) -> Self {
        Self { forms: [form].into(), ..Self::default() }
    }

    pub fn list(element: Self) -> Self {
        let element = element.nestable();
        Self { nesting: element.nesting + 1, element: Some(Box::new(element)), ..Self::default() }
    }

    pub fn entry(key: &str, value: Self) -> Self {
        let value = value.nestable();
        Self { nesting: value.nesting + 1, entries: [(key.to_owned(), value)].into(), ..Self::default() }
    }

    fn nestable(self) -> Self {
        if self.nesting < MAX_NESTING { self } else { Self::unknown() }
    }

    pub fn exists(&self) -> bool {
        self.is_unknown
            || self.is_plain
            || self.is_array()
            || !self.objects.is_empty()
            || !self.is_not_doctrine_or_form()
    }

    fn is_not_doctrine_or_form(&self) -> bool {
        self.repositories.is_empty() && self.queries.is_empty() && self.forms.is_empty()
    }

    pub fn is_array(&self) -> bool {
        self.element.is_some() || !self.entries.is_empty()
    }

    /// Whether it says what a value is, or what it holds.
    pub fn tells_something(&self) -> bool {
        let holds_something = self.entries.values().chain(self.element.as_deref()).any(Self::tells_something);
        holds_something || !self.objects.is_empty() || !self.is_not_doctrine_or_form()
    }

    /// What it has under a key as an array.
    pub fn get(&self, key: &str) -> Self {
        self.entries.get(key).or(self.element.as_deref()).cloned().unwrap_or_default()
    }

    /// An array whose keys are not known can replace any entry.
    pub fn merged_with(mut self, later: Self) -> Self {
        if later.is_unknown || later.element.as_ref().is_some_and(|element| element.is_unknown) {
            self.entries.values_mut().for_each(|entry| entry.is_unknown = true);
        }
        self.add(later);
        self
    }

    pub fn add(&mut self, other: Self) {
        self.is_unknown |= other.is_unknown;
        self.is_plain |= other.is_plain;
        self.objects.extend(other.objects);
        for (key, value) in other.entries {
            self.entries.entry(key).or_default().add(value);
        }
        if let Some(element) = other.element {
            self.element.get_or_insert_default().add(*element);
        }
        self.repositories.extend(other.repositories);
        self.queries.extend(other.queries);
        self.forms.extend(other.forms);
        self.nesting = self.nesting.max(other.nesting);
    }
}

/// Their union.
impl FromIterator<Type> for Type {
    fn from_iter<I: IntoIterator<Item = Type>>(types: I) -> Self {
        let mut union = Self::default();
        for part in types {
            union.add(part);
        }
        union
    }
}
