//! [`Type`], and the values that it is a union of.

use std::collections::BTreeMap;
use std::ops::Deref;
use std::rc::Rc;

use syntax::php::{Pattern, TypeId};

use crate::{ClassRef, FileRef};

/// A table of thousands of strings says no more than that it holds strings.
const MOST_ALTERNATIVES: usize = 256;
/// An array that holds itself ends at this depth or size, with unknown elements.
pub(super) const MOST_NESTING: usize = 5;
const MOST_SIZE: usize = 4000;

/// Everything that an expression can be. The default has no value, as for what does not exist.
#[derive(Clone, Default)]
pub struct Type<'a> {
    values: Rc<[Value<'a>]>,
    nesting: usize,
    /// This counts the values at every depth.
    size: usize,
}

/// One thing that an expression can be.
#[derive(Clone, PartialEq, Eq)]
pub enum Value<'a> {
    Unknown,
    /// A number, a boolean or null.
    Scalar,
    Text(Rc<Pattern>),
    /// The name of a class, as in `Box::class`. It holds an instance of that class.
    ClassName(Type<'a>),
    /// An instance of all of these classes. With none, it is of an unknown class that its generics describe.
    Object {
        classes: Vec<ClassRef<'a>>,
        is_this: bool,
        generics: Vec<Generic<'a>>,
    },
    /// An instance of a class that is declared nowhere, as when `vendor/` is not installed.
    Missing {
        name: Rc<str>,
        generics: Vec<Generic<'a>>,
    },
    Array(Array<'a>),
    /// A `@template` that no call has filled in yet.
    Template {
        id: TemplateId<'a>,
        bound: Type<'a>,
    },
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct TemplateId<'a>(pub(super) FileRef<'a>, pub(super) TypeId);

/// What an object is as one of its classes or supertypes, such as `Collection<int, Post>`.
#[derive(Clone, PartialEq, Eq)]
pub struct Generic<'a> {
    pub class: Rc<str>,
    pub arguments: Vec<Type<'a>>,
}

#[derive(Clone, Default, PartialEq, Eq)]
pub struct Array<'a> {
    entries: BTreeMap<Rc<str>, Entry<'a>>,
    /// What it holds under any other key.
    pub rest: Type<'a>,
    /// A tuple has the same again, by position.
    positions: Vec<Type<'a>>,
}

#[derive(Clone, PartialEq, Eq)]
struct Entry<'a> {
    value: Type<'a>,
    is_optional: bool,
}

impl<'a> Type<'a> {
    pub fn unknown() -> Self {
        Value::Unknown.into()
    }

    pub fn scalar() -> Self {
        Value::Scalar.into()
    }

    pub fn list(element: Self) -> Self {
        Array::list(element).into()
    }

    /// An instance of the generic's class, or of any subtype of it.
    pub fn some(generic: Generic<'a>) -> Self {
        Value::Object { classes: Vec::new(), is_this: false, generics: vec![generic] }.into()
    }

    pub fn exists(&self) -> bool {
        !self.is_empty()
    }

    /// Whether it can also be something that is not known.
    pub fn is_open(&self) -> bool {
        self.contains(&Value::Unknown)
    }

    pub fn or(&self, other: &Self) -> Self {
        if !other.exists() || Rc::ptr_eq(&self.values, &other.values) {
            return self.clone();
        }
        if self.exists() { self.with_values(other.iter().cloned()) } else { other.clone() }
    }

    pub fn open_if(self, is_open: bool) -> Self {
        if is_open { self.or(&Self::unknown()) } else { self }
    }

    pub fn filter(&self, keep: impl Fn(&Value<'a>) -> bool) -> Self {
        self.iter().filter(|value| keep(value)).cloned().collect()
    }

    pub fn known(&self) -> Self {
        self.filter(|value| *value != Value::Unknown)
    }

    pub fn has_objects(&self) -> bool {
        self.iter().any(Value::is_object)
    }

    /// Whether it can hold an object, and says of none what class that has.
    pub(super) fn names_no_class(&self) -> bool {
        let is_named = |value: &Value<'a>| value.is_object() || value.is_template();
        (self.is_open() || self.array().is_some()) && !self.holds(&is_named)
    }

    pub fn objects(&self) -> Self {
        self.filter(Value::is_object)
    }

    pub fn flat_map(&self, each: impl FnMut(&Value<'a>) -> Self) -> Self {
        self.iter().map(each).collect()
    }

    /// All the arrays that it can be are one value.
    pub fn array(&self) -> Option<&Array<'a>> {
        self.iter().find_map(|value| if let Value::Array(array) = value { Some(array) } else { None })
    }

    /// What it has under a key as an array.
    pub fn get(&self, key: &str) -> Self {
        self.array().map(|array| array.get(key).clone()).unwrap_or_default()
    }

    /// The string that it is, if it can be no other.
    pub fn text(&self) -> Option<&str> {
        match &self[..] {
            [Value::Text(pattern)] if pattern.suffix.is_none() => Some(&pattern.prefix),
            _ => None,
        }
    }

    /// The full names of the classes that it can be an instance of.
    pub fn class_names(&self) -> Vec<&str> {
        let mut names: Vec<&str> = self.iter().flat_map(Value::class_names).collect();
        names.sort_unstable();
        names.dedup();
        names
    }

    /// Each of its objects is also this.
    pub fn with_generic(&self, generic: &Generic<'a>) -> Self {
        self.iter().map(|value| value.clone().with_generics(std::slice::from_ref(generic))).collect()
    }

    /// Whether a value passes the test, at any depth.
    pub(super) fn holds(&self, test: &impl Fn(&Value<'a>) -> bool) -> bool {
        self.iter().any(|value| test(value) || value.parts().any(|part| part.holds(test)))
    }

    /// Replaces values at any depth. A replacement is not searched again.
    pub(super) fn replace(&self, replacement: &impl Fn(&Value<'a>) -> Option<Self>) -> Self {
        self.flat_map(|value| {
            replacement(value).unwrap_or_else(|| value.map_parts(|part| part.replace(replacement)).into())
        })
    }

    /// Each template becomes its bound.
    pub fn without_templates(&self) -> Self {
        if !self.holds(&Value::is_template) {
            return self.clone();
        }
        self.replace(&|value| if let Value::Template { bound, .. } = value { Some(bound.clone()) } else { None })
    }

    fn with_values(&self, values: impl IntoIterator<Item = Value<'a>>) -> Self {
        let mut kept: Vec<_> = self.iter().filter(|value| !matches!(value, Value::Array(_))).cloned().collect();
        let mut arrays = Vec::from_iter(self.array().cloned());
        for value in values {
            match value {
                Value::Array(array) => arrays.push(array),
                _ if kept.len() > MOST_ALTERNATIVES => return Self::unknown(),
                value if !kept.contains(&value) => kept.push(value),
                _ => {}
            }
        }
        kept.extend(arrays.into_iter().reduce(Array::or).map(Value::Array));
        Self::of_distinct(kept)
    }

    fn of_distinct(values: Vec<Value<'a>>) -> Self {
        let parts = || values.iter().flat_map(Value::parts);
        let nesting = parts().map(|part| part.nesting + 1).max().unwrap_or(0);
        let size = values.len() + parts().map(|part| part.size).sum::<usize>();
        if nesting <= MOST_NESTING && size <= MOST_SIZE {
            return Self { values: values.into(), nesting, size };
        }
        let part_size = MOST_SIZE / parts().count().max(1);
        let fits = |part: &Self| part.nesting < MOST_NESTING && (size <= MOST_SIZE || part.size <= part_size);
        let cut = |part: &Self| if fits(part) { part.clone() } else { part.flattened() };
        let values = values.iter().map(|value| value.map_parts(cut)).collect();
        Self { values, nesting: nesting.min(MOST_NESTING), size: size.min(MOST_SIZE) }
    }

    /// It keeps its values, and forgets what they hold.
    fn flattened(&self) -> Self {
        self.iter().map(|value| if value.parts().next().is_some() { Value::Unknown } else { value.clone() }).collect()
    }
}

impl<'a> Deref for Type<'a> {
    type Target = [Value<'a>];

    fn deref(&self) -> &Self::Target {
        &self.values
    }
}

/// The order of the values does not count.
impl PartialEq for Type<'_> {
    fn eq(&self, other: &Self) -> bool {
        Rc::ptr_eq(&self.values, &other.values)
            || (self.len() == other.len() && self.iter().all(|value| other.contains(value)))
    }
}

impl Eq for Type<'_> {}

impl<'a> From<Value<'a>> for Type<'a> {
    fn from(value: Value<'a>) -> Self {
        Self::of_distinct(vec![value])
    }
}

impl<'a> From<Array<'a>> for Type<'a> {
    fn from(array: Array<'a>) -> Self {
        Value::Array(array).into()
    }
}

impl<'a> FromIterator<Value<'a>> for Type<'a> {
    fn from_iter<I: IntoIterator<Item = Value<'a>>>(values: I) -> Self {
        Self::default().with_values(values)
    }
}

/// The result is their union.
impl FromIterator<Self> for Type<'_> {
    fn from_iter<I: IntoIterator<Item = Self>>(types: I) -> Self {
        let mut types: Vec<Self> = types.into_iter().filter(Self::exists).collect();
        types.dedup_by(|later, earlier| Rc::ptr_eq(&later.values, &earlier.values));
        match &types[..] {
            [only] => only.clone(),
            _ => types.iter().flat_map(|part| part.iter().cloned()).collect(),
        }
    }
}

impl<'a> Value<'a> {
    pub fn of(class: ClassRef<'a>) -> Self {
        Self::Object { classes: vec![class], is_this: false, generics: Vec::new() }
    }

    pub fn is_object(&self) -> bool {
        matches!(self, Self::Object { .. } | Self::Missing { .. })
    }

    pub(super) fn is_template(&self) -> bool {
        matches!(self, Self::Template { .. })
    }

    pub fn classes(&self) -> &[ClassRef<'a>] {
        if let Self::Object { classes, .. } = self { classes } else { &[] }
    }

    pub fn class_names(&self) -> Vec<&str> {
        match self {
            Self::Missing { name, .. } => vec![name],
            Self::Object { classes, generics, .. } if classes.is_empty() => {
                generics.iter().map(|generic| &*generic.class).collect()
            }
            _ => self.classes().iter().map(|class| class.name()).collect(),
        }
    }

    pub fn generics(&self) -> &[Generic<'a>] {
        if let Self::Object { generics, .. } | Self::Missing { generics, .. } = self { generics } else { &[] }
    }

    /// The first type argument that it has as the class with this full name.
    pub(super) fn argument_as(&self, class: &str) -> Option<&Type<'a>> {
        self.generics().iter().find(|generic| &*generic.class == class)?.arguments.first()
    }

    /// These take the place of what was known of the same classes.
    pub(super) fn with_generics(mut self, added: &[Generic<'a>]) -> Self {
        if let Self::Object { generics, .. } | Self::Missing { generics, .. } = &mut self {
            generics.retain(|known| added.iter().all(|generic| generic.class != known.class));
            generics.splice(0..0, added.iter().cloned());
        }
        self
    }

    pub(super) fn without_generics(mut self) -> Self {
        if let Self::Object { generics, .. } | Self::Missing { generics, .. } = &mut self {
            generics.clear();
        }
        self
    }

    fn parts(&self) -> impl Iterator<Item = &Type<'a>> {
        let (single, array) = match self {
            Self::ClassName(part) | Self::Template { bound: part, .. } => (Some(part), None),
            Self::Array(array) => (Some(&array.rest), Some(array)),
            _ => (None, None),
        };
        let elements = array
            .into_iter()
            .flat_map(|array| array.entries.values().map(|entry| &entry.value).chain(&array.positions));
        let arguments = self.generics().iter().flat_map(|generic| &generic.arguments);
        single.into_iter().chain(elements).chain(arguments)
    }

    fn map_parts(&self, map: impl Fn(&Type<'a>) -> Type<'a>) -> Self {
        let mut mapped = self.clone();
        let parts: Vec<&mut Type<'a>> = match &mut mapped {
            Self::ClassName(part) | Self::Template { bound: part, .. } => vec![part],
            Self::Array(Array { entries, rest, positions }) => {
                entries.values_mut().map(|entry| &mut entry.value).chain([rest]).chain(positions).collect()
            }
            Self::Object { generics, .. } | Self::Missing { generics, .. } => {
                generics.iter_mut().flat_map(|generic| &mut generic.arguments).collect()
            }
            Self::Unknown | Self::Scalar | Self::Text(_) => Vec::new(),
        };
        for part in parts {
            *part = map(part);
        }
        mapped
    }
}

impl<'a> Generic<'a> {
    pub fn new(class: &str, arguments: impl Into<Vec<Type<'a>>>) -> Self {
        Self { class: class.into(), arguments: arguments.into() }
    }

    pub fn traversable(element: Type<'a>) -> Self {
        Self::new("Traversable", [Type::unknown(), element])
    }
}

impl<'a> Array<'a> {
    pub fn list(element: Type<'a>) -> Self {
        Self { rest: element, ..Self::default() }
    }

    pub fn tuple(positions: Vec<Type<'a>>) -> Self {
        Self { entries: BTreeMap::new(), rest: positions.iter().cloned().collect(), positions }
    }

    /// Only a tuple knows what it has at one position.
    pub fn at(&self, position: usize) -> Option<&Type<'a>> {
        self.positions.get(position)
    }

    /// The key is `None` where it is not known. A number counts as such a key, since many functions renumber.
    pub fn insert(&mut self, key: Option<&str>, value: Type<'a>) {
        self.positions.clear();
        match key.filter(|key| key.parse::<i64>().is_err() && self.entries.len() < MOST_ALTERNATIVES) {
            Some(key) => _ = self.entries.insert(key.into(), Entry { value, is_optional: false }),
            None => self.rest = self.rest.or(&value),
        }
    }

    /// Whether it can have a value of its own under this key.
    pub fn has(&self, key: &str) -> bool {
        self.entries.contains_key(key)
    }

    pub fn get(&self, key: &str) -> &Type<'a> {
        self.entries.get(key).map_or(&self.rest, |entry| &entry.value)
    }

    pub fn entries(&self) -> impl Iterator<Item = (&str, &Type<'a>)> {
        self.entries.iter().map(|(key, entry)| (&**key, &entry.value))
    }

    pub fn elements(&self) -> Type<'a> {
        self.entries().map(|(_, value)| value).chain([&self.rest]).cloned().collect()
    }

    /// Of two equal keys, the later counts. A key that is not known can be any.
    pub fn merged_with(self, later: Self) -> Self {
        let keys_before: Vec<_> =
            self.entries.iter().filter(|(_, entry)| !entry.is_optional).map(|(key, _)| Rc::clone(key)).collect();
        let replacing: Vec<_> = later.entries.clone().into_iter().filter(|(_, entry)| !entry.is_optional).collect();
        let mut merged = self.or(later);
        for key in keys_before {
            merged.entries.entry(key).and_modify(|entry| entry.is_optional = false);
        }
        merged.entries.extend(replacing);
        merged.positions.clear();
        merged
    }

    fn positions_with(&self, other: &Self) -> Vec<Type<'a>> {
        let is_tuple = |array: &Self| !array.positions.is_empty() || *array == Self::default();
        if !is_tuple(self) || !is_tuple(other) {
            return Vec::new();
        }
        let at = |position| [self, other].into_iter().filter_map(|array| array.at(position)).cloned().collect();
        (0..self.positions.len().max(other.positions.len())).map(at).collect()
    }

    fn or(mut self, mut other: Self) -> Self {
        self.positions = self.positions_with(&other);
        for (key, entry) in &mut self.entries {
            let alternative = other.entries.remove(key);
            entry.is_optional |= alternative.as_ref().is_none_or(|alternative| alternative.is_optional);
            entry.value = entry.value.or(alternative.as_ref().map_or(&other.rest, |alternative| &alternative.value));
        }
        for (key, entry) in other.entries {
            if self.entries.len() < MOST_ALTERNATIVES {
                self.entries.insert(key, Entry { value: entry.value.or(&self.rest), is_optional: true });
            } else {
                other.rest = other.rest.or(&entry.value);
            }
        }
        self.rest = self.rest.or(&other.rest);
        self
    }
}
