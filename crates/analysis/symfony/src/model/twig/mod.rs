//! Templates and how they load each other, and what PHP adds to Twig.

pub mod blocks;
pub mod callables;
pub mod components;
pub mod inheritance;
mod links;
pub mod provided;
pub mod templates;

pub use callables::callables;
pub use components::components;
pub use links::link;
