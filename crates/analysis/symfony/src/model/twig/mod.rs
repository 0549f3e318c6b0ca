//! Templates and how they load each other, and what PHP adds to Twig.

mod blocks;
mod callables;
mod components;
mod inheritance;
mod links;
mod provided;
mod templates;

pub use blocks::{Blocks, Gap, Mention, Scope, ScopeId, Usage};
pub use callables::{Callable, callables};
pub use components::{Component, components, has_anonymous_template};
pub use inheritance::{Definition, Inheritance};
pub use links::link;
pub use provided::{Provided, is_built_in};
pub use templates::{TemplateLookup, Templates};
