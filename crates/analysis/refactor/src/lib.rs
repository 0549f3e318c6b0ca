//! Finds the references to a symbol in every language, and plans a [`Change`](source::Change) of them.
//!
//! A [`Selector`] gives a symbol. Each occurrence of its name is then the symbol's, another's, prose, or uncertain.
//! PHP's own rules decide in PHP, where a member is known by its receiver (`member_*`) and a class, function or constant
//! by its namespace (`global_*`). `conventions` adds what Symfony finds by itself, `by_name` what any other code may find
//! by its name, and `mentions` the other files. `scripts` has JavaScript and TypeScript.

mod argument_types;
mod bare_words;
mod by_name;
mod calls;
pub mod conventions;
mod difference;
mod extract;
mod family;
mod faults;
mod global_rename;
mod global_uses;
mod impact;
mod implementations;
mod imports;
mod location;
mod member_constraints;
mod member_rename;
mod member_uses;
mod mentions;
mod messages;
mod missing_methods;
mod namespace_folders;
mod namespace_move;
mod occurrence;
mod outcome;
pub mod outline;
mod reference;
pub mod references;
pub mod relations;
mod relocation;
pub mod rename;
mod respelling;
mod rewrite;
pub mod scripts;
pub mod signature;
mod symbol;
mod type_hierarchy;
pub mod unused;
mod verdict;

use php::{ClassRef, Model};
use php_ast::Span;
use source::Refusable;
use syntax::php::{Declaration, NameKind};

pub use crate::faults::{Fault, Faults, faults, standalone};
pub use crate::impact::{Impact, impact};
pub use crate::location::{Located, in_subtypes, locate};
pub use crate::rewrite::{Rewrite, rewrite};
use crate::symbol::Target;
pub use crate::symbol::{Extent, Position, Selector, extent};

fn contains(outer: Span, inner: Span) -> bool {
    outer.start <= inner.start && inner.end <= outer.end
}

/// Whether PHP takes `declaration`, which the parser knows the reserved words of.
fn is_valid_php(declaration: &str) -> bool {
    php_rs_parser::parse(&format!("<?php {declaration}")).errors.is_empty()
}

/// The first of these attributes that is not PHP's own, and so is read by something through reflection.
fn foreign_attribute<'d>(model: &Model<'_>, declaration: &'d Declaration) -> Option<&'d String> {
    declaration.marks().find(|name| !model.is_builtin(NameKind::Class, name))
}

/// PHPUnit finds tests by their names.
fn is_test_case<'a>(model: &Model<'a>, class: ClassRef<'a>) -> bool {
    let lineage = model.lineage(class);
    let mut names = lineage.classes.iter().map(|class| class.name()).chain(lineage.missing.iter().copied());
    names.any(|name| name.ends_with("TestCase"))
}
