//! What arrays and other containers hold.

use source::{File, Origin};
use syntax::php::{Argument, MemberKind, NameKind, Recipe, TypeId};

use super::calls::Reading;
use super::doubles::DOUBLE;
use super::{Array, Generic, Type, Value};
use crate::Model;

/// These are methods of PHP's own iterators and containers.
const GIVING_AN_ELEMENT: [&str; 7] = ["bottom", "current", "dequeue", "offsetGet", "pop", "shift", "top"];
const GIVING_ALL_ELEMENTS: [&str; 2] = ["getArrayCopy", "toArray"];

impl<'a> Model<'a> {
    /// What a loop over it takes.
    pub fn element(&self, from: &'a File, container: &Type<'a>) -> Type<'a> {
        container.flat_map(|value| match value {
            Value::Scalar => Type::default(),
            Value::Template { bound, .. } => self.element(from, bound),
            _ => self.declared_element(value).unwrap_or_else(|| self.element_by_methods(from, value)),
        })
    }

    /// What an array or the generics of an object say of its elements.
    pub fn declared_element(&self, container: &Value<'a>) -> Option<Type<'a>> {
        if let Value::Array(array) = container {
            return Some(array.elements());
        }
        // PHP's own classes have no docblocks. Like those that are not installed, they take a key and then a value.
        let lacks_source = |generic: &&Generic<'a>| {
            let declarations = self.declarations(NameKind::Class, &generic.class);
            &*generic.class != DOUBLE && declarations.iter().all(|class| class.file().origin == Origin::Php)
        };
        let generics = self.generics_of(container);
        let generic = generics.iter().find(lacks_source).filter(|generic| &*generic.class != "SplObjectStorage")?;
        generic.arguments.get(1).or(generic.arguments.first()).filter(|element| **element != Type::unknown()).cloned()
    }

    fn element_by_methods(&self, from: &'a File, container: &Value<'a>) -> Type<'a> {
        let result = |method| self.member_of(from, container, MemberKind::Method, method);
        if self.is_instance_of(container, "Iterator") {
            return result("current");
        }
        result("getIterator").flat_map(|iterator| self.declared_element(iterator).unwrap_or_else(Type::unknown))
    }

    pub(super) fn result_of_own_container(&self, container: &Value<'a>, method: &str) -> Option<Type<'a>> {
        match method {
            "getIterator" => Some(Type::some(Generic::traversable(self.declared_element(container)?))),
            _ if GIVING_AN_ELEMENT.contains(&method) => self.declared_element(container),
            _ if GIVING_ALL_ELEMENTS.contains(&method) => self.declared_element(container).map(Type::list),
            _ => None,
        }
    }

    pub(super) fn subscript(&self, file: &'a File, container: &Type<'a>, key: TypeId) -> Type<'a> {
        container.flat_map(|value| match value {
            Value::Scalar => Type::default(),
            Value::Template { bound, .. } => self.subscript(file, bound, key),
            Value::Array(array) => match file.php().types[key.0] {
                Recipe::Position(position) => array.at(position).cloned().unwrap_or_else(|| under_key(array, None)),
                _ => under_key(array, self.infer(file, key).text()),
            },
            _ => {
                let arguments = [Argument { name: None, value: key }];
                let reading =
                    Reading { arguments: Some(&arguments), ..Reading::new(file, MemberKind::Method, "offsetGet") };
                match self.read(&reading, value) {
                    found if found.known().exists() => found,
                    _ => self.declared_element(value).unwrap_or_else(Type::unknown),
                }
            }
        })
    }

    /// Arrays that are made into one. Of two equal keys, the later counts.
    pub fn merged(&self, from: &'a File, parts: &[Type<'a>]) -> Type<'a> {
        let as_array = |part: &Type<'a>| {
            let arrays = part.flat_map(|value| match value {
                Value::Array(_) => value.clone().into(),
                Value::Scalar | Value::Text(_) => Type::default(),
                _ => Type::list(self.element(from, &value.clone().into())),
            });
            arrays.array().cloned()
        };
        parts.iter().filter_map(as_array).reduce(Array::merged_with).map_or_else(Type::scalar, Type::from)
    }

    /// An object stays what it is when it gains an element.
    pub(super) fn stored(&self, file: &'a File, container: &Type<'a>, added: &Type<'a>) -> Type<'a> {
        let is_array = |value: &Value<'a>| matches!(value, Value::Array(_) | Value::Scalar | Value::Unknown);
        let others = container.filter(|value| !is_array(value) || *value == Value::Unknown);
        match container.filter(is_array) {
            arrays if arrays.exists() || !container.exists() => others.or(&self.merged(file, &[arrays, added.clone()])),
            _ => others,
        }
    }
}

fn under_key<'a>(array: &Array<'a>, key: Option<&str>) -> Type<'a> {
    let found = match key {
        Some(key) if array.has(key) => return array.get(key).clone(),
        // A docblock's shape can leave keys out.
        Some(_) if !array.rest.exists() && array.entries().next().is_some() => return Type::unknown(),
        Some(_) => array.rest.clone(),
        None => array.elements(),
    };
    // Under one key of a mixed array lies one of its elements, and not any of them.
    let with_members = found.iter().filter(|element| !matches!(element, Value::Scalar | Value::Text(_)));
    if with_members.count() > 1 { Type::unknown() } else { found }
}
