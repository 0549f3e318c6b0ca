//! Ways around tree-sitter's trees.

use crate::value::span_of;
use php_ast::Span;

use super::{Fault, MAX_DEPTH, TOO_DEEP};

pub type Syntax<'a> = tree_sitter::Node<'a>;

fn line_of(node: Syntax<'_>) -> u32 {
    node.start_position().row as u32 + 1
}

pub fn span_at(node: Syntax<'_>) -> Span {
    span_of(node.byte_range())
}

/// Without punctuation and comments.
pub fn children(node: Syntax<'_>) -> Vec<Syntax<'_>> {
    node.named_children(&mut node.walk()).filter(|child| child.kind() != "comment").collect()
}

pub fn first_child(node: Syntax<'_>) -> Option<Syntax<'_>> {
    children(node).first().copied()
}

pub fn children_of_kind<'a>(node: Syntax<'a>, kind: &'static str) -> impl Iterator<Item = Syntax<'a>> {
    children(node).into_iter().filter(move |child| child.kind() == kind)
}

/// The children of a field, such as the statements of `body`.
pub fn field_children<'a>(node: Syntax<'a>, field: &str) -> Vec<Syntax<'a>> {
    node.child_by_field_name(field).map(children).unwrap_or_default()
}

/// A tree comes back in spite of syntax errors: see [`syntax_error`].
pub fn parse_tree(language: &tree_sitter::Language, text: &str) -> Result<tree_sitter::Tree, Fault> {
    let gave_up = || Fault::new(1, "the parser gave up");
    let mut parser = tree_sitter::Parser::new();
    parser.set_language(language).map_err(|_| gave_up())?;
    let tree = parser.parse(text, None).ok_or_else(gave_up)?;
    if is_deeper(tree.root_node(), MAX_DEPTH) {
        return Err(Fault::new(1, TOO_DEEP));
    }
    Ok(tree)
}

pub fn syntax_error(tree: &tree_sitter::Tree) -> Option<Fault> {
    first_error_line(tree.root_node()).map(|line| Fault::new(line, "syntax error"))
}

fn first_error_line(node: Syntax<'_>) -> Option<u32> {
    if !node.has_error() {
        return None;
    }
    let inner = node.children(&mut node.walk()).find_map(first_error_line);
    let is_error = node.is_error() || node.is_missing();
    inner.or(is_error.then(|| line_of(node)))
}

fn is_deeper(node: Syntax<'_>, depth: usize) -> bool {
    if node.descendant_count() <= depth {
        return false;
    }
    depth == 0 || node.children(&mut node.walk()).any(|child| is_deeper(child, depth - 1))
}
