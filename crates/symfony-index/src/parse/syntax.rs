//! What the two readers of tree-sitter's trees share.

use super::MOST_DEPTH;

pub type Syntax<'a> = tree_sitter::Node<'a>;

pub fn line_of(node: Syntax<'_>) -> u32 {
    node.start_position().row as u32 + 1
}

pub fn children(node: Syntax<'_>) -> Vec<Syntax<'_>> {
    node.named_children(&mut node.walk()).filter(|child| child.kind() != "comment").collect()
}

/// The tree, and its first fault. There is no tree if it is too deep to follow.
pub fn syntax(language: &tree_sitter::Language, text: &str) -> (Option<tree_sitter::Tree>, Option<(u32, String)>) {
    let mut parser = tree_sitter::Parser::new();
    let Some(tree) = parser.set_language(language).ok().and_then(|()| parser.parse(text, None)) else {
        return (None, Some((1, "the parser gave up".into())));
    };
    if is_deeper(tree.root_node(), MOST_DEPTH) {
        return (None, Some((1, "it is nested too deeply".into())));
    }
    let error = first_fault(tree.root_node()).map(|line| (line, "syntax error".to_owned()));
    (Some(tree), error)
}

/// The grammar stumbles over some valid interpolations, and nothing in a string is lost by that.
fn first_fault(node: Syntax<'_>) -> Option<u32> {
    if !node.has_error() || ["encapsed_string", "heredoc"].contains(&node.kind()) {
        return None;
    }
    let inner = node.children(&mut node.walk()).find_map(first_fault);
    inner.or((node.is_error() || node.is_missing()).then(|| line_of(node)))
}

fn is_deeper(node: Syntax<'_>, depth: usize) -> bool {
    node.descendant_count() > depth
        && (depth == 0 || node.children(&mut node.walk()).any(|child| is_deeper(child, depth - 1)))
}
