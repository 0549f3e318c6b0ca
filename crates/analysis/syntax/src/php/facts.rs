//! What one file declares and names. Every place is a byte range of that file.

use std::collections::BTreeMap;

use std::sync::{Arc, OnceLock};

use php_ast::{Span, Visibility};

use super::expression::{Call, Comparison, Expression, ExpressionId};
use super::recipe::{Recipe, TypeId};
use super::scope::Scope;
use super::values::Nodes;
use crate::value::Node;

pub const CONSTRUCTOR: &str = "__construct";

#[derive(Debug, Default)]
pub struct Facts {
    pub path: Arc<str>,
    /// The first syntax error. The other facts are then what the parser recovered.
    pub fault: Option<String>,
    /// Where the first syntax error is. What only PHP's compiler refuses, such as a repeated modifier, is none.
    pub first_error: Option<u32>,
    pub scopes: Vec<Scope>,
    pub globals: Vec<Global>,
    pub classes: Vec<Class>,
    pub names: Vec<NameUse>,
    pub accesses: Vec<Access>,
    pub computed_accesses: Vec<ComputedAccess>,
    pub named_arguments: Vec<NamedArgument>,
    /// A call with a spread has none, and neither has a callable that is only named.
    pub arguments: BTreeMap<Callee, Vec<Argument>>,
    pub stores: Vec<Store>,
    /// Those to a property whose name is computed. Their places are in [`Facts::computed_accesses`].
    pub computed_stores: Vec<Store>,
    pub literals: Vec<Literal>,
    /// `__DIR__`, `__FILE__` and `__NAMESPACE__`, whose values follow a file that moves.
    pub location_constants: Vec<Span>,
    /// Whether the file does anything but declare and import.
    pub has_statements: bool,
    pub expressions: Vec<Expression>,
    /// These are in the order in which they run.
    pub calls: Vec<Call>,
    pub comparisons: Vec<Comparison>,
    /// What the file itself last returns, as one of configuration does.
    pub returned: Option<ExpressionId>,
    pub nodes: Nodes,
    /// The answer of [`Self::joins_words`], once it has been asked.
    pub joins_words: OnceLock<bool>,
    pub types: Vec<Recipe>,
}

impl Facts {
    pub fn arguments_of(&self, callee: Callee) -> Option<&[Argument]> {
        self.arguments.get(&callee).map(Vec::as_slice)
    }
}

impl Facts {
    /// Every file's facts stay in memory, and a third of that would be room to grow.
    pub(super) fn shrink(&mut self) {
        self.expressions.shrink_to_fit();
        self.types.shrink_to_fit();
        self.calls.shrink_to_fit();
        self.accesses.shrink_to_fit();
        self.names.shrink_to_fit();
        self.literals.shrink_to_fit();
        self.stores.shrink_to_fit();
        self.globals.shrink_to_fit();
        self.classes.shrink_to_fit();
        self.classes.iter_mut().for_each(|class| class.members.shrink_to_fit());
    }
}

/// The kinds of name that live in a namespace.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum NameKind {
    Class,
    Function,
    Constant,
}

impl NameKind {
    /// Whether two names of this kind, short or full, are one to PHP.
    pub fn same(self, left: &str, right: &str) -> bool {
        match self {
            Self::Class | Self::Function => left.eq_ignore_ascii_case(right),
            // Only its namespace is free of letter case.
            Self::Constant => left.eq_ignore_ascii_case(right) && short_name(left) == short_name(right),
        }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum MemberKind {
    Method,
    Property,
    /// Enum cases too.
    Constant,
}

impl MemberKind {
    pub fn same(self, left: &str, right: &str) -> bool {
        if self == Self::Method { left.eq_ignore_ascii_case(right) } else { left == right }
    }
}

pub fn short_name(full_name: &str) -> &str {
    full_name.rsplit_once('\\').map_or(full_name, |(_, short)| short)
}

pub fn first_part(name: &str) -> &str {
    name.split('\\').next().unwrap_or_default()
}

pub fn namespace_of(full_name: &str) -> &str {
    full_name.rsplit_once('\\').map_or("", |(namespace, _)| namespace)
}

#[derive(Debug, Clone, Default)]
pub struct Declaration {
    /// Without a property's `$`.
    pub name: Span,
    /// From the docblock to the closing brace or semicolon.
    pub whole: Span,
    /// In `const A = 1, B = 2;` and in a parameter list, the part that takes this one away with its comma.
    pub list_item: Option<Span>,
    pub attributes: Vec<Attribute>,
    /// The full names of the classes in its docblock's annotations, such as `@ORM\Column`.
    pub annotations: Vec<String>,
}

impl Declaration {
    pub fn has(&self, place: Span) -> bool {
        self.whole.start <= place.start && place.end <= self.whole.end
    }

    /// The full names of its attributes and annotations.
    pub fn marks(&self) -> impl Iterator<Item = &String> {
        self.attributes.iter().map(|attribute| &attribute.class).chain(&self.annotations)
    }
}

#[derive(Debug, Clone)]
pub struct Attribute {
    pub class: String,
    /// These have the span of the attribute's name.
    pub arguments: Node,
}

/// A named class, function or constant.
#[derive(Debug)]
pub struct Global {
    pub kind: NameKind,
    pub full_name: String,
    pub declaration: Declaration,
    pub scope: usize,
    /// Its place in [`Facts::classes`].
    pub class: Option<usize>,
    pub signature: Signature,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum ClassKind {
    Concrete,
    Abstract,
    Interface,
    Trait,
    Enum,
}

#[derive(Debug)]
pub struct Class {
    /// Empty for an anonymous class.
    pub full_name: String,
    pub kind: ClassKind,
    /// Its name, or the start of an anonymous one.
    pub place: Span,
    pub parent: Option<String>,
    pub interfaces: Vec<String>,
    pub traits: Vec<String>,
    pub trait_rules: Vec<TraitRule>,
    /// Its place in [`Facts::globals`]. An anonymous class has none.
    pub global: Option<usize>,
    pub members: Vec<Member>,
    /// Each `@template`, and each `@extends`, `@implements` or `@use`.
    pub templates: Vec<TypeId>,
    pub generic_supertypes: Vec<TypeId>,
}

/// What the block after `use SomeTrait` says about a method.
#[derive(Debug)]
pub enum TraitRule {
    /// `method as alias`. With no `owner`, any of the traits can have it.
    Alias { owner: Option<String>, method: String, alias: String },
    /// `Other::method insteadof Owner`
    Exclude { owner: String, method: String },
}

impl Class {
    /// The full names of those that it names itself.
    pub fn supertypes(&self) -> impl Iterator<Item = &String> {
        self.parent.iter().chain(&self.interfaces).chain(&self.traits)
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum MemberForm {
    Plain,
    /// Declared without a body, in an interface or as `abstract`.
    Abstract,
    Promoted,
    EnumCase,
    /// `use Saves { save as write; }`
    TraitAlias,
    /// `@method` or `@property`.
    Virtual,
}

#[derive(Debug)]
pub struct Member {
    pub kind: MemberKind,
    pub name: String,
    pub form: MemberForm,
    pub visibility: Visibility,
    pub declaration: Declaration,
    pub signature: Signature,
}

#[derive(Debug, Default)]
pub struct Signature {
    /// Of the result or value, by its type hint and docblock.
    pub declared: TypeId,
    /// By its `return` statements or its value.
    pub inferred: TypeId,
    /// What a function returns, with each `yield` as an array of one entry.
    pub returns: Vec<ExpressionId>,
    /// A class constant's value, or a property's default.
    pub value: Option<ExpressionId>,
    /// The classes that a property's type hint names.
    pub classes: Vec<String>,
    pub parameters: Vec<Parameter>,
    pub is_static: bool,
    /// A property's hooks decide what it gives.
    pub has_hooks: bool,
    pub templates: Vec<TypeId>,
}

impl Signature {
    /// The parameter that takes the argument with this index. `source` is the caller's.
    pub fn parameter_for(&self, argument: &Argument, source: &str, index: usize) -> Option<&Parameter> {
        match argument.name {
            Some(name) => self.parameters.iter().find(|parameter| parameter.name == super::slice(source, name)),
            None => self.parameters.get(index).or(self.parameters.last().filter(|last| last.is_variadic)),
        }
    }
}

#[derive(Debug)]
pub struct Parameter {
    pub name: String,
    /// Its type by its hint and docblock, and that with what the callers pass.
    pub declared: TypeId,
    pub value: TypeId,
    /// What `@phpstan-assert` says that the argument is, once the call has returned.
    pub asserted: Option<TypeId>,
    pub is_callable: bool,
    /// Whether its type hint is a union, of which [`Self::declared`] leaves out a `string` beside a class.
    pub is_union: bool,
    pub is_reference: bool,
    pub is_variadic: bool,
    /// From its attributes to its default.
    pub whole: Span,
    /// Where its name is written, with the `$`.
    pub span: Span,
    pub default: Option<Node>,
    pub attributes: Vec<Attribute>,
    /// The classes that its type hint names.
    pub classes: Vec<String>,
}

/// A class, function or constant, as it is written.
#[derive(Debug)]
pub struct NameUse {
    pub kind: NameKind,
    pub span: Span,
    pub scope: usize,
    pub in_docblock: bool,
    /// The class that `self`, `static` or `parent` stands for.
    pub keyword_for: Option<String>,
}

/// A member, named on some receiver.
#[derive(Debug, Clone, Copy)]
pub struct Access {
    pub kind: MemberKind,
    pub form: AccessForm,
    /// Without a property's `$`.
    pub name: Span,
    pub receiver: TypeId,
    /// The class whose private members are visible here.
    pub inside: Option<usize>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum AccessForm {
    Code,
    /// `new Box()` and `#[Box]` call the constructor. The access's name is then the class's.
    Instantiation,
    /// In a string, such as that of `[$this, 'order']`.
    Text,
    Docblock,
}

/// A place that reaches members without spelling their names.
#[derive(Debug)]
pub struct ComputedAccess {
    pub span: Span,
    pub receiver: TypeId,
    pub reach: Reach,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Reach {
    /// `$object->$name`, with the type of the name.
    Named(MemberKind, TypeId),
    /// `[$object, $name]`, which is a callable only if the name is known to be a string.
    Pair(TypeId),
    /// `json_encode`
    Json,
    /// `foreach`, which gives the public properties of an object that is not `Traversable`.
    Iteration,
    /// `get_object_vars`, `serialize` or a cast to an array.
    Properties,
    /// `newInstanceArgs($arguments)`, whose keys name parameters.
    Spread,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Callee {
    Unknown,
    /// Its place in [`Facts::names`].
    Function(usize),
    /// Its place in [`Facts::accesses`].
    Method(usize),
}

#[derive(Debug, Clone, Copy)]
pub struct Argument {
    pub name: Option<Span>,
    pub value: TypeId,
}

impl Argument {
    /// The one that is given for a parameter, by position or by name. `source` is the caller's.
    pub fn for_parameter<'g>(given: &'g [Self], source: &str, position: usize, name: &str) -> Option<&'g Self> {
        let by_name =
            || given.iter().find(|argument| argument.name.is_some_and(|span| super::slice(source, span) == name));
        given.get(position).filter(|argument| argument.name.is_none()).or_else(by_name)
    }
}

/// An assignment to a property or to an element of it, or a reference through which one can be made.
#[derive(Debug)]
pub struct Store {
    /// Its place in [`Facts::accesses`].
    pub access: usize,
    pub value: TypeId,
    /// It is only an argument at this position, which is a store if the callee takes a reference.
    pub passed_to: Option<(Callee, usize)>,
}

#[derive(Debug)]
pub struct NamedArgument {
    pub name: Span,
    pub callee: Callee,
}

/// The inside of a string, or of text that the parser does not read as PHP.
#[derive(Debug)]
pub struct Literal {
    pub span: Span,
    pub role: Role,
}

#[derive(Debug, Clone, Copy)]
pub enum Role {
    Value,
    /// `['name' => …]`
    Key,
    /// `$row['name']`
    Subscript,
    /// With its name, or else its position.
    Argument {
        callee: Callee,
        position: usize,
        name: Option<Span>,
    },
    /// What `echo` prints.
    Output,
    /// The path of an `include`, alone or after `__DIR__`.
    IncludedPath,
    /// The arguments of an annotation in a docblock.
    Annotation,
    /// Text outside PHP's tags that may be code all the same: after a short `<?`, or in Blade's `{{ … }}`.
    Template,
}
