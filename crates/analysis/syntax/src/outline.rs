//! What a file says about translated messages and about blocks.

use crate::value::Node;

/// A place that has a text translated.
#[derive(Debug)]
pub struct Message {
    pub kind: MessageKind,
    pub key: Node,
    /// Null where none is given.
    pub domain: Node,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum MessageKind {
    /// `trans`, as a filter or a tag.
    Trans,
    /// `t()`
    Translatable,
}

/// What Twig compiles to one class: a template, or the body of an `embed` or of a component.
#[derive(Debug, Default)]
pub struct Module {
    pub parent: Parent,
    /// The templates of its `use` tags.
    pub traits: Vec<Node>,
    pub mentions: Vec<BlockMention>,
}

#[derive(Debug, Default)]
pub enum Parent {
    #[default]
    None,
    Template(Node),
    Component(Node),
}

#[derive(Debug)]
pub struct BlockMention {
    pub role: BlockRole,
    pub name: Node,
}

#[derive(Debug, PartialEq)]
pub enum BlockRole {
    /// At the top level of its module. If that has a parent, it is not displayed where it stands.
    TopLevel,
    /// Inside another block or a capture, where it is displayed too.
    Nested,
    /// `{% endblock name %}`
    End,
    /// `block('name')`, with the template that is asked for it, or null.
    Display(Node),
    /// Either side of an `as` in `use`.
    Alias,
}
