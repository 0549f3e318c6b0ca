//! What a template reads, and what it hands on.

use std::collections::{HashMap, HashSet};

use crate::value::Node;

#[derive(Debug, Default)]
pub struct Flow {
    /// The types that it gives to variables, as a docblock would write them.
    pub declared: HashMap<String, String>,
    /// Those that it reads and has not set.
    pub variables: Vec<VariableRead>,
    /// Each `a.b`.
    pub attributes: Vec<Node>,
    /// The names of which it asks anywhere whether they exist.
    pub guarded_variables: HashSet<String>,
    pub guarded_attributes: HashSet<String>,
    pub handovers: Vec<Handover>,
    pub carried: Vec<Carried>,
}

/// A variable at the start of a loop's body, and what the body sets it to for the next round.
#[derive(Debug)]
pub struct Carried {
    pub variable: Node,
    pub next: Node,
}

impl Flow {
    /// Each block that it defines or shows. The name is empty where it is computed.
    pub fn blocks(&self) -> impl Iterator<Item = (&str, &Handover)> {
        self.handovers.iter().filter_map(|handover| match &handover.to {
            Recipient::Block(name) => Some((name.as_str(), handover)),
            _ => None,
        })
    }
}

#[derive(Debug)]
pub struct VariableRead {
    pub name: Node,
    pub value: Node,
    /// False where another template may supply it, or a tag may mean something else by the word.
    pub is_required: bool,
}

#[derive(Debug)]
pub struct Handover {
    pub to: Recipient,
    /// A hash, or a macro's arguments.
    pub variables: Node,
    pub locals: HashMap<String, Node>,
    /// Whether the template's own context goes too.
    pub with_context: bool,
    /// Whether more goes than is known.
    pub is_open: bool,
}

#[derive(Debug)]
pub enum Recipient {
    Template(Node),
    /// Through `extends` or `use`.
    Parent(Node),
    /// Whichever template has this block in the end.
    Block(String),
    /// A null template is the one that has the call.
    Macro {
        template: Node,
        name: String,
    },
    Component(Node),
}
