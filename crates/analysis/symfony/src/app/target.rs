//! What a link leads to: a PHP symbol, or a name that a convention defines.

use std::fmt;
use std::hash::Hash;

use php::MemberRef;
use syntax::value::Text;

/// A sort of name, such as a route's. Each is a constant of its convention.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct NameKind(pub &'static str);

pub const PHP_CLASS: NameKind = NameKind("class");
pub const PHP_CONSTANT: NameKind = NameKind("constant");
pub const PHP_ARGUMENT: NameKind = NameKind("argument");
pub const PHP_METHOD: NameKind = NameKind("method");
pub const PHP_PROPERTY: NameKind = NameKind("property");

impl NameKind {
    pub fn named(self, name: impl Into<Text>) -> Target {
        let name = name.into();
        match self {
            PHP_CLASS => Target::Class(name.part(name.trim_start_matches('\\'))),
            PHP_METHOD => Target::Method(MethodRef::parse(&name)),
            PHP_PROPERTY => Target::Property(name.to_string()),
            kind => Target::Name { kind, owner: Text::default(), name },
        }
    }

    /// A name that counts only within its owner, as a key does within its domain.
    pub fn within(self, owner: impl Into<Text>, name: impl Into<Text>) -> Target {
        Target::Name { kind: self, owner: owner.into(), name: name.into() }
    }
}

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum Target {
    /// `owner` is empty unless it was made by [`NameKind::within`].
    Name {
        kind: NameKind,
        owner: Text,
        name: Text,
    },
    Class(Text),
    /// It can be an enum's case too.
    Constant {
        class: String,
        name: String,
    },
    /// A constructor's parameter, with its `$`.
    Argument {
        class: String,
        name: String,
    },
    Method(MethodRef),
    /// The `title` of `post.title`.
    Property(String),
}

impl Target {
    pub fn kind(&self) -> NameKind {
        match self {
            Self::Name { kind, .. } => *kind,
            Self::Class(_) => PHP_CLASS,
            Self::Constant { .. } => PHP_CONSTANT,
            Self::Argument { .. } => PHP_ARGUMENT,
            Self::Method(_) => PHP_METHOD,
            Self::Property(_) => PHP_PROPERTY,
        }
    }

    pub fn name(&self) -> &str {
        match self {
            Self::Name { name, .. } | Self::Class(name) => name,
            Self::Constant { name, .. } | Self::Argument { name, .. } | Self::Property(name) => name,
            Self::Method(method) => method.name(),
        }
    }

    /// It is empty for a name that stands by itself.
    pub fn owner(&self) -> &str {
        match self {
            Self::Name { owner, .. } => owner,
            Self::Constant { class, .. } | Self::Argument { class, .. } => class,
            Self::Method(method) => method.owner.name(),
            Self::Class(_) | Self::Property(_) => "",
        }
    }

    /// Gives the name that a link to it spells, where that is one name.
    pub fn spelled(&self) -> Option<&Text> {
        match self {
            Self::Name { name, .. } | Self::Class(name) => Some(name),
            Self::Method(MethodRef { owner, method }) => Some(method.as_ref().unwrap_or(owner.name())),
            Self::Constant { .. } | Self::Argument { .. } | Self::Property(_) => None,
        }
    }

    pub fn name_if(&self, kind: NameKind) -> Option<&str> {
        (self.kind() == kind).then(|| self.name())
    }
}

/// The name that an answer shows.
impl fmt::Display for Target {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (owner, name) = (self.owner(), self.name());
        match self {
            Self::Constant { .. } | Self::Method(MethodRef { method: Some(_), .. }) => {
                write!(formatter, "{owner}::{name}")
            }
            Self::Method(_) => formatter.write_str(owner),
            Self::Argument { .. } => write!(formatter, "{owner}::{CONSTRUCTOR}({name})"),
            _ if owner.is_empty() => formatter.write_str(without_root(name)),
            _ => write!(formatter, "{}#{name}", without_root(owner)),
        }
    }
}

/// A path may be written with `./` in front, and a class with `\`.
fn without_root(name: &str) -> &str {
    name.trim_start_matches("./").trim_start_matches('\\')
}

/// The method that PHP calls when an object is called.
pub const INVOKE: &str = "__invoke";

pub const CONSTRUCTOR: &str = "__construct";

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct MethodRef {
    pub owner: Owner,
    /// `None` where the source names the owner alone.
    pub method: Option<Text>,
}

impl MethodRef {
    pub fn new(owner: Owner, method: impl Into<Text>) -> Self {
        Self { owner, method: Some(method.into()) }
    }

    /// Reads Symfony's notation for a controller: `owner::method`, or `owner`.
    pub fn parse(text: &Text) -> Self {
        match text.split_once("::") {
            Some((owner, method)) => Self::new(Owner::parse(&text.part(owner)), text.part(method)),
            None => Self { owner: Owner::parse(text), method: None },
        }
    }

    pub fn name(&self) -> &str {
        self.method.as_deref().unwrap_or(INVOKE)
    }
}

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum Owner {
    /// A service's id, which aliases and decoration can lead elsewhere. If there is no such service, a class.
    Service(Text),
    Class(Text),
}

impl Owner {
    pub fn parse(name: &Text) -> Self {
        match name.strip_prefix('\\') {
            Some(class) => Self::Class(name.part(class)),
            None => Self::Service(name.clone()),
        }
    }

    pub fn name(&self) -> &Text {
        match self {
            Self::Service(name) | Self::Class(name) => name,
        }
    }
}

/// Gives a member's name as its declaration spells it, for a link that follows from an attribute there.
pub fn declared_name(member: MemberRef<'_>) -> Text {
    let place = member.place();
    let sigil = Text::from(if member.is_property() { "$" } else { "" });
    Text::joined([&sigil, &Text::written(place.file.as_str(), place.span(), member.name())])
}

/// Gives `Class::method` with the method's [`declared_name`].
pub fn declared_callable(class: &str, method: MemberRef<'_>) -> Text {
    Text::joined([&format!("{class}::").into(), &declared_name(method)])
}
