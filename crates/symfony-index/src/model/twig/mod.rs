//! Templates and how they load each other, and what PHP adds to Twig.

mod callables;
mod components;
mod inheritance;
mod links;
mod templates;

pub use callables::{Callable, callables};
pub use components::{Component, components};
pub use inheritance::{Definition, Inheritance};
pub use links::link;
pub use templates::{TemplateLookup, Templates};
