//! Each expression of a file in a compact form. A convention's [`Node`](crate::value::Node) is made from it on demand.

use php_ast::Span;

use super::TypeId;

/// A place in [`Facts::expressions`](super::Facts::expressions). An expression comes after its operands.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ExpressionId(pub(super) u32);

impl ExpressionId {
    /// The first expression of each file stands for any that is not known.
    pub const UNKNOWN: Self = Self(0);
}

#[derive(Debug, Default)]
pub struct Expression {
    pub span: Span,
    pub type_id: TypeId,
    pub form: Form,
    /// The length of its longest chain of operands.
    pub(super) height: u32,
}

#[derive(Debug, Default)]
pub enum Form {
    #[default]
    Unknown,
    Null,
    Bool(bool),
    /// A number or a name, whose text is its source.
    Word,
    /// Its escapes are decoded.
    String(Box<str>),
    /// What stands between the variables of a string.
    StringPart(Box<str>),
    Heredoc,
    /// A text that is written nowhere, such as that of `__DIR__`.
    Implied(Box<str>),
    /// The full name of one of [`Facts::names`](super::Facts::names).
    Name(usize),
    /// The name of one of [`Facts::classes`](super::Facts::classes), which is what `$this` stands for in a callable.
    This(usize),
    ClassConstant {
        class: ExpressionId,
        name: Span,
    },
    /// An array, or the arguments of a call.
    Array(Box<[Entry]>),
    Concat(Box<[ExpressionId]>),
    Either(Box<[ExpressionId]>),
    /// Arrays that are made into one. Of equal keys, the later counts.
    Merged(Box<[ExpressionId]>),
    /// A read of a variable, with what it holds there.
    Variable(ExpressionId),
    /// The values that a variable can hold at one point. In a loop, some of them come later in the file.
    Held(Box<[ExpressionId]>),
    /// What a loop takes in turn.
    Element(ExpressionId),
    Subscript {
        array: ExpressionId,
        key: Option<ExpressionId>,
    },
    Property {
        object: ExpressionId,
        name: Span,
    },
    /// One of [`Facts::calls`](super::Facts::calls).
    Call(usize),
    Closure(Box<Closure>),
}

#[derive(Debug, Clone, Copy)]
pub struct Entry {
    pub key: Option<ExpressionId>,
    pub value: ExpressionId,
}

#[derive(Debug)]
pub struct Closure {
    /// The classes that the type hints of its parameters name.
    pub parameter_classes: Vec<String>,
    /// A statement that is no expression is an unknown one.
    pub statements: Vec<ExpressionId>,
    /// What it returns outside its conditions and loops.
    pub returns: Vec<ExpressionId>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum CallKind {
    /// Static ones too.
    Method,
    Function,
    New,
}

/// A call whose callee is named in the source.
#[derive(Debug, Clone, Copy)]
pub struct Call {
    pub kind: CallKind,
    /// Where the method, the function or the class of `new` is written.
    pub name: Span,
    /// The object or class of a method, the class of `new`, or the function's full name.
    pub receiver: ExpressionId,
    pub arguments: ExpressionId,
}

/// `===` and its kin, `in_array`, `match` or `switch`.
#[derive(Debug)]
pub struct Comparison {
    /// The left side of an operator, or else what the other operands are compared with.
    pub subject: ExpressionId,
    pub others: Box<[ExpressionId]>,
}

impl Comparison {
    pub fn operands(&self) -> impl Iterator<Item = ExpressionId> {
        std::iter::once(self.subject).chain(self.others.iter().copied())
    }
}
