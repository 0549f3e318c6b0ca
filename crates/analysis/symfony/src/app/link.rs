//! A place that names something by convention, and what it names.

use std::fmt;
use std::hash::Hash;

use serde::Serialize;

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
pub struct Place {
    pub file: String,
    pub line: u32,
}

impl Place {
    pub fn new(file: &str, line: u32) -> Self {
        Self { file: file.to_owned(), line }
    }
}

/// Answers list links in the order of these fields.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Link {
    pub place: Place,
    pub target: Target,
    pub strength: Strength,
    /// How an answer describes the use, as in `extends` or `injected`.
    pub label: &'static str,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Strength {
    Required,
    /// Nothing breaks if it leads nowhere.
    Optional,
    /// It may be no link at all.
    Possible,
}

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum Target {
    Route(String),
    Service(String),
    Parameter(String),
    EnvVar(String),
    /// A variable of a route's path or host that is given no value.
    MissingRouteParameter {
        route: String,
        name: String,
    },
    Class(String),
    /// Or an enum's case.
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
    Template(String),
    Macro {
        template: MacroSource,
        name: String,
    },
    TwigCallable {
        kind: CallableKind,
        name: String,
    },
    /// The `title` of `post.title`.
    Property(String),
    Component(String),
    StimulusController(String),
    StimulusMember {
        kind: MemberKind,
        controller: String,
        name: String,
    },
    /// The block that one at the top level of a child template replaces.
    Block(String),
    /// As `asset()` is given it.
    Asset(String),
    /// An entry of the import map that a page loads.
    Entrypoint(String),
    /// The `path` of an entry of the import map.
    MappedFile(String),
    UserProvider(String),
    /// What `is_granted` is asked.
    SecurityAttribute(String),
    /// The parameter that a key of `bind` is for.
    Binding(String),
    /// A constructor's scalar parameter, with its `$`, that is given no value.
    MissingArgument {
        service: String,
        name: String,
    },
    Translation {
        domain: String,
        key: String,
    },
}

/// The name that an answer shows.
impl fmt::Display for Target {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Route(name)
            | Self::Service(name)
            | Self::Parameter(name)
            | Self::EnvVar(name)
            | Self::Class(name)
            | Self::Template(name)
            | Self::TwigCallable { name, .. }
            | Self::Property(name)
            | Self::Component(name)
            | Self::Block(name)
            | Self::Asset(name)
            | Self::Entrypoint(name)
            | Self::MappedFile(name)
            | Self::UserProvider(name)
            | Self::SecurityAttribute(name)
            | Self::Binding(name)
            | Self::StimulusController(name) => formatter.write_str(without_root(name)),
            Self::MissingRouteParameter { route, name } => write!(formatter, "{route}#{name}"),
            Self::Constant { class, name } => write!(formatter, "{class}::{name}"),
            Self::Argument { class, name } => write!(formatter, "{class}::{CONSTRUCTOR}({name})"),
            Self::Method(MethodRef { owner, method: None }) => formatter.write_str(owner.name()),
            Self::Method(MethodRef { owner, method: Some(method) }) => write!(formatter, "{}::{method}", owner.name()),
            Self::Macro { template: MacroSource::File(template) | MacroSource::Named(template), name } => {
                write!(formatter, "{}#{name}", without_root(template))
            }
            Self::StimulusMember { controller, name, .. } => write!(formatter, "{controller}#{name}"),
            Self::MissingArgument { service, name } => write!(formatter, "{service}#{name}"),
            Self::Translation { domain, key } => write!(formatter, "{domain}#{key}"),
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
    pub method: Option<String>,
}

impl MethodRef {
    pub fn new(owner: Owner, method: &str) -> Self {
        Self { owner, method: Some(method.to_owned()) }
    }

    /// Reads Symfony's notation for a controller: `owner::method`, or `owner`.
    pub fn parse(text: &str) -> Self {
        match text.split_once("::") {
            Some((owner, method)) => Self::new(Owner::parse(owner), method),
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
    Service(String),
    Class(String),
}

impl Owner {
    pub fn parse(name: &str) -> Self {
        match name.strip_prefix('\\') {
            Some(class) => Self::Class(class.to_owned()),
            None => Self::Service(name.to_owned()),
        }
    }

    pub fn name(&self) -> &str {
        match self {
            Self::Service(name) | Self::Class(name) => name,
        }
    }
}

/// The template in which a macro is looked for.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum MacroSource {
    /// By its path, for `_self`.
    File(String),
    Named(String),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum CallableKind {
    Filter,
    Function,
    Test,
}

/// What a Stimulus controller can have.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum MemberKind {
    Action,
    Target,
    Value,
}

/// The targets that one text in the source is enough for.
#[derive(Clone, Copy)]
pub enum Named {
    Route,
    Service,
    Parameter,
    Class,
    Method,
    Template,
    Property,
    Component,
}

impl Named {
    pub fn target(self, name: String) -> Target {
        match self {
            Self::Route => Target::Route(name),
            Self::Service => Target::Service(name),
            Self::Parameter => Target::Parameter(name),
            Self::Class => Target::Class(name.trim_start_matches('\\').to_owned()),
            Self::Method => Target::Method(MethodRef::parse(&name)),
            Self::Template => Target::Template(name),
            Self::Property => Target::Property(name),
            Self::Component => Target::Component(name),
        }
    }

    pub fn area(self) -> Area {
        match self {
            Self::Route => Area::Route,
            Self::Service => Area::Service,
            Self::Parameter => Area::Parameter,
            Self::Class => Area::Constant,
            Self::Method | Self::Property => Area::PhpMember,
            Self::Template => Area::Template,
            Self::Component => Area::Component,
        }
    }
}

/// What an unresolved place is about, which decides the answers that list it.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Area {
    Route,
    Service,
    Parameter,
    EnvVar,
    PhpMember,
    /// Constants and enums.
    Constant,
    Template,
    TwigCallable,
    Component,
    Stimulus,
    EntryPoint,
}

/// A place that only running the application could tell.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Unresolved {
    pub place: Place,
    pub area: Area,
    pub reason: String,
    /// It may define things of its area, and not merely use one.
    pub defines: bool,
    /// What every name that it stands for has in it. Empty if nothing is known.
    pub known_part: String,
}

impl Unresolved {
    pub fn may_stand_for(&self, name: &str) -> bool {
        name.contains(&self.known_part)
    }
}
