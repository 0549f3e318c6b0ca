//! How a value comes about that only running could tell. That is often enough to know its type.

use php_ast::Span;

use std::sync::Arc;

use super::{Node, Value};

#[derive(Debug, PartialEq)]
pub enum Derivation {
    /// What an operator gives that makes no array or object.
    Scalar,
    /// A local one, with what it was given. PHP's has its `$`.
    Variable {
        name: String,
        value: Node,
    },
    /// A variable that the template gets from outside.
    Context(String),
    /// A variable where the template's context is hidden, as in a macro.
    Global(String),
    MacroParameter {
        of: String,
        position: usize,
        name: String,
    },
    /// What a loop over this takes in turn.
    Element(Node),
    /// `receiver[key]`
    Index {
        receiver: Node,
        key: Node,
    },
    /// Arrays made into one. Of equal keys, the later counts.
    Merged(Vec<Node>),
    New {
        class: String,
        arguments: Node,
    },
    /// PHP's. The receiver of `$this->…` and of a static call is the class's name.
    Property {
        receiver: Node,
        name: String,
    },
    Method {
        receiver: Node,
        name: Node,
        arguments: Node,
    },
    Function {
        name: String,
        arguments: Node,
    },
    Closure {
        /// The classes that the type hints of its parameters name.
        parameter_classes: Vec<String>,
        /// A statement that is no expression is unknown.
        statements: Vec<Node>,
        /// What it returns outside its conditions and loops.
        returns: Vec<Node>,
    },
    /// Twig's `receiver.name`, which has brackets if it is a call.
    Attribute {
        receiver: Node,
        name: Node,
        is_call: bool,
    },
    TwigFunction {
        name: String,
        arguments: Node,
    },
    Filter {
        name: String,
        input: Node,
        arguments: Node,
    },
}

impl From<Derivation> for Value {
    fn from(derivation: Derivation) -> Self {
        Self::Derived(Arc::new(derivation))
    }
}

impl Node {
    pub fn derived(span: Span, derivation: Derivation) -> Self {
        Self::new(span, derivation.into())
    }

    pub fn derivation(&self) -> Option<&Derivation> {
        if let Value::Derived(derivation) = &self.value { Some(derivation) } else { None }
    }

    pub fn variable_name(&self) -> Option<&str> {
        if let Derivation::Variable { name, .. } = self.derivation()? { Some(name) } else { None }
    }

    /// The name of the PHP method whose result it is.
    pub fn method_name(&self) -> Option<&str> {
        if let Derivation::Method { name, .. } = self.derivation()? { name.text() } else { None }
    }

    /// Like [`Self::choices`], and through local variables. Past a limit, the rest is left as it is.
    pub fn origins(&self) -> Vec<&Self> {
        const MAX_STEPS: usize = 256;
        let mut origins = Vec::new();
        let mut pending = vec![self];
        for _ in 0..MAX_STEPS {
            let Some(node) = pending.pop() else { break };
            match (&node.value, node.derivation()) {
                (Value::Either(branches), _) => pending.extend(branches.iter().rev()),
                (_, Some(Derivation::Variable { value, .. })) => pending.push(value),
                (Value::Null, _) => {}
                _ => origins.push(node),
            }
        }
        origins.extend(pending);
        origins
    }
}
