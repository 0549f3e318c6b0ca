//! How to work out each type of a file, once other files are at hand.

use super::Callee;

/// A place in [`Facts::types`](super::Facts::types).
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct TypeId(pub usize);

impl TypeId {
    pub const UNKNOWN: Self = Self(0);
    pub const SCALAR: Self = Self(1);
    pub const STRING: Self = Self(2);
}

#[derive(Debug)]
pub enum Recipe {
    Unknown,
    /// A number, a boolean or null.
    Scalar,
    /// A number that is used as a subscript, and so can pick one element of a tuple.
    Position(usize),
    Text(Pattern),
    /// An instance of the class with this full name.
    Instance(String),
    /// An instance of one of the file's classes.
    Own(usize),
    /// `$this` or `static` in one of the file's classes.
    This(usize),
    /// The name of the class of another type, as in `Box::class`.
    ClassName(TypeId),
    /// What `new` makes of an object or a class's name. The constructor is one of the file's accesses.
    New {
        class: TypeId,
        constructor: usize,
    },
    /// `Collection<int, Post>`
    Generic {
        class: TypeId,
        arguments: Vec<TypeId>,
    },
    /// `@template T of Post`
    Template {
        bound: TypeId,
    },
    /// It has the closure's result, and then the parameters that a docblock gives it.
    Closure(Vec<TypeId>),
    /// A closure's parameter without a type, which the function that gets the closure as an argument decides.
    CallbackParameter {
        callee: Callee,
        argument: usize,
        position: usize,
    },
    /// A parameter inside its function, where the callers can say more of it.
    Parameter {
        declared: TypeId,
        default: TypeId,
    },
    /// A variable's type, after it was an argument. A parameter by reference can have changed it, and an assertion
    /// has narrowed it.
    Passed {
        before: TypeId,
        callee: Callee,
        position: usize,
    },
    Union(Vec<TypeId>),
    /// An intersection, or the first after an `instanceof` of the second.
    Both(TypeId, TypeId),
    /// The first after a failed `instanceof` of the second.
    Except(TypeId, TypeId),
    /// A type hint, and the docblock that may say more.
    Documented {
        hint: TypeId,
        docblock: TypeId,
    },
    /// A variable's value, and the `@var` that speaks of it.
    Annotated {
        value: TypeId,
        docblock: TypeId,
    },
    /// An array with these elements, under any keys.
    Array(TypeId),
    /// `['post' => $post]` or `array{post: Post}`
    Shape(Vec<Field>),
    /// `[$post, $tag]` or `array{Post, Tag}`
    Tuple(Vec<TypeId>),
    /// Arrays that are made into one. Of two equal keys, the later counts.
    Merged(Vec<TypeId>),
    /// An array or object, after `$container[…] = …` has added the elements of an array.
    Stored {
        container: TypeId,
        added: TypeId,
    },
    /// Any element, as in `foreach`.
    Element(TypeId),
    /// One element, as in `$row['key']`.
    Subscript {
        container: TypeId,
        key: TypeId,
    },
    /// The result of one of the file's accesses.
    Member(usize),
    /// What the receiver of one of the file's accesses stands in for, if it is a test double.
    Doubled(usize),
    /// What the receiver of one of the file's accesses describes, if it is a `ReflectionClass`.
    Reflected(usize),
    /// The result or value of one of the file's names.
    Global(usize),
}

#[derive(Debug)]
pub struct Field {
    pub key: TypeId,
    pub value: TypeId,
}

impl Recipe {
    /// Every file begins with those that the constants of [`TypeId`] stand for.
    pub(super) fn constants() -> Vec<Self> {
        let any_string = Pattern { prefix: String::new(), suffix: Some(String::new()) };
        vec![Self::Unknown, Self::Scalar, Self::Text(any_string)]
    }

    pub(super) fn text(whole: &str) -> Self {
        Self::Text(Pattern { prefix: whole.to_owned(), suffix: None })
    }
}

/// What is known of a string that is put together at run time.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Pattern {
    pub prefix: String,
    /// `None` if the prefix is the whole string.
    pub suffix: Option<String>,
}

impl Pattern {
    /// Letter case is ignored, since names are often put through `ucfirst`.
    pub fn matches(&self, name: &str) -> bool {
        let name = name.to_ascii_lowercase();
        let Some(rest) = name.strip_prefix(&self.prefix.to_ascii_lowercase()) else { return false };
        match &self.suffix {
            Some(suffix) => rest.ends_with(&suffix.to_ascii_lowercase()),
            None => rest.is_empty(),
        }
    }

    pub fn is_anything(&self) -> bool {
        self.prefix.is_empty() && self.suffix.as_deref() == Some("")
    }
}
