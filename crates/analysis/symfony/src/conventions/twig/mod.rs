//! Templates and how they load each other, and what PHP adds to Twig.

mod attributes;
mod inheritance;
pub mod links;
pub mod listing;
mod templates;

pub use inheritance::Inheritance;
pub use templates::{TemplateLookup, Templates};
