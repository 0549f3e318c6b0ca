//! How two types relate: what they have in common, and whether they contradict each other.

use syntax::php::{ClassKind, NameKind};

use super::doubles::is_double;
use super::value::MOST_NESTING;
use super::{Type, Value};
use crate::{ClassRef, Model};

/// Whether an unrelated class can have it as a supertype too.
fn is_open(class: &ClassRef<'_>) -> bool {
    matches!(class.get().kind, ClassKind::Interface | ClassKind::Trait)
}

impl<'a> Model<'a> {
    /// Whether a value is of the class with this full name, which need not be installed.
    pub fn is_instance_of(&self, value: &Value<'a>, full_name: &str) -> bool {
        let is_it = |name: &str| NameKind::Class.same(name, full_name);
        let inherits = |class: &ClassRef<'a>| {
            let lineage = self.lineage(*class);
            lineage.classes.iter().any(|ancestor| is_it(ancestor.name())) || lineage.missing.iter().copied().any(is_it)
        };
        value.class_names().into_iter().any(is_it) || value.classes().iter().any(inherits)
    }

    pub(super) fn is_a(&self, value: &Value<'a>, other: &Value<'a>) -> bool {
        match other {
            Value::Object { classes: wanted, .. } if !wanted.is_empty() => {
                wanted.iter().all(|wanted| value.classes().iter().any(|class| self.is_subtype(*class, *wanted)))
            }
            Value::Missing { name, .. } => self.is_instance_of(value, name),
            _ => false,
        }
    }

    /// Whether the code behind a declaration could say more of it.
    pub(super) fn is_vague(&self, declared: &Type<'a>) -> bool {
        declared.iter().any(|value| match value {
            Value::Unknown => true,
            Value::Text(pattern) => pattern.is_anything(),
            Value::Array(array) => array.rest.is_open(),
            Value::Missing { generics, .. } => generics.is_empty(),
            Value::Object { classes, generics, is_this } => {
                let can_be_generic = |class: &ClassRef<'a>| !class.is_own() || !class.get().templates.is_empty();
                !is_this && generics.is_empty() && classes.iter().any(can_be_generic)
            }
            Value::Scalar | Value::ClassName(_) | Value::Template { .. } => false,
        })
    }

    /// It is `None` if no value can be of both. Where neither says more than the other, the second counts.
    pub(super) fn intersect(&self, first: &Type<'a>, second: &Type<'a>) -> Option<Type<'a>> {
        let common = first.flat_map(|left| second.flat_map(|right| self.common(left, right)));
        (common.exists() || !second.exists()).then_some(common)
    }

    /// What the code adds to a declaration. Code that gives no value, or one that does not fit, adds nothing.
    pub(super) fn refined_by(&self, declared: Type<'a>, actual: &Type<'a>) -> Type<'a> {
        self.intersect(&declared, actual).filter(Type::exists).unwrap_or(declared)
    }

    fn common(&self, left: &Value<'a>, right: &Value<'a>) -> Type<'a> {
        match (left, right) {
            (Value::Unknown, only) | (only, Value::Unknown) => only.clone().into(),
            (other, Value::Template { id, bound }) | (Value::Template { id, bound }, other) => {
                let narrowed = self.intersect(bound, &Type::from(other.clone()).without_templates());
                narrowed.map(|bound| Value::Template { id: *id, bound }.into()).unwrap_or_default()
            }
            (Value::Text(_) | Value::ClassName(_), Value::Text(pattern)) if pattern.is_anything() => {
                left.clone().into()
            }
            (Value::Array(known), Value::Array(vague)) if vague.rest.is_open() && !known.rest.is_open() => {
                left.clone().into()
            }
            (Value::Text(_) | Value::ClassName(_), Value::Text(_) | Value::ClassName(_))
            | (Value::Array(_), Value::Array(_))
            | (Value::Scalar, Value::Scalar) => right.clone().into(),
            _ if left.is_object() && right.is_object() => {
                let with_generics = |object: Value<'a>| {
                    object.without_generics().with_generics(left.generics()).with_generics(right.generics())
                };
                self.common_objects(left, right).into_iter().map(with_generics).collect()
            }
            _ => Type::default(),
        }
    }

    fn common_objects(&self, left: &Value<'a>, right: &Value<'a>) -> Vec<Value<'a>> {
        match (left, right) {
            (_, Value::Object { is_this: true, .. }) => vec![right.clone()],
            // An object of an unknown class stays one, unless the other is of the project's.
            (Value::Object { classes, .. }, other) | (other, Value::Object { classes, .. }) if classes.is_empty() => {
                let is_exact = other.classes().iter().any(|class| class.is_own());
                let unknown = Value::Object { classes: Vec::new(), is_this: false, generics: Vec::new() };
                vec![if is_exact { other.clone() } else { unknown }]
            }
            _ if self.is_a(left, right) => vec![left.clone()],
            _ if self.is_a(right, left) => vec![right.clone()],
            // Which of the two is the subtype cannot be seen.
            (Value::Missing { .. }, Value::Missing { .. }) => vec![left.clone(), right.clone()],
            (Value::Missing { .. }, only) | (only, Value::Missing { .. }) => vec![only.clone()],
            (Value::Object { classes, is_this, .. }, Value::Object { classes: more, .. })
                if classes.iter().all(is_open) || more.iter().all(is_open) =>
            {
                let classes = [classes.as_slice(), more].concat();
                vec![Value::Object { classes, is_this: *is_this, generics: Vec::new() }]
            }
            _ => Vec::new(),
        }
    }

    /// Whether the code gives an object that the docblock rules out, by itself or as an element.
    pub(super) fn contradicts(&self, documented: &Type<'a>, actual: &Type<'a>) -> bool {
        self.contradicts_at(documented, actual, 0)
    }

    /// A class can have itself as its element, so the depth is counted.
    fn contradicts_at(&self, documented: &Type<'a>, actual: &Type<'a>, depth: usize) -> bool {
        if documented.is_open() || !documented.exists() || depth > MOST_NESTING {
            return false;
        }
        let contradicts = |documented: &Type<'a>, actual: &Type<'a>| self.contradicts_at(documented, actual, depth + 1);
        let containers = documented.filter(|claim| matches!(claim, Value::Array(_)) || claim.is_object());
        let elements = || containers.flat_map(|claim| self.declared_element(claim).unwrap_or_else(Type::unknown));
        let contradicts_entry = |(key, value): (&str, &Type<'a>)| match documented.array() {
            Some(shape) => contradicts(shape.get(key), value),
            None => contradicts(&elements(), value),
        };
        let is_ruled_out = |value: &Value<'a>| match value {
            Value::Array(array) => contradicts(&elements(), &array.rest) || array.entries().any(contradicts_entry),
            _ if !documented.iter().any(|claim| self.may_be(value, claim)) => true,
            _ => self.declared_element(value).is_some_and(|element| contradicts(&elements(), &element)),
        };
        actual.iter().any(is_ruled_out)
    }

    /// A docblock often names a subtype of what the code declares, and is then believed.
    fn may_be(&self, object: &Value<'a>, claim: &Value<'a>) -> bool {
        let classes = object.classes();
        // Only an object of a known class counts. A docblock names a test double by either of its classes.
        if classes.iter().all(|class| is_open(class) && !class.is_own()) || is_double(object) {
            return true;
        }
        if self.is_a(object, claim) || self.is_a(claim, object) {
            return true;
        }
        let has_unseen_ancestors = |class: &ClassRef<'a>| !self.lineage(*class).missing.is_empty();
        let is_subtype_claimed = |subtype| self.is_a(&Value::of(subtype), claim);
        match claim {
            Value::Missing { .. } if classes.iter().any(|class| has_unseen_ancestors(class) || !class.is_own()) => true,
            // An `iterable` can be an object.
            Value::Array(_) => self.is_instance_of(object, "Traversable") || classes.iter().any(has_unseen_ancestors),
            _ => {
                claim.is_object() && classes.iter().flat_map(|class| self.with_subtypes(*class)).any(is_subtype_claimed)
            }
        }
    }
}
