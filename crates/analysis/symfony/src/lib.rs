//! Answers questions about Symfony's conventions from source alone. It never runs the project's code.
//!
//! [`model`] works out what an application defines and every link to it, and [`query`] words the answers. [`rename`]
//! plans edits, and writes no file.

mod app;
mod conventions;
mod query;

pub use conventions::php_model;
pub use query::{Answer, Models, Request, answer};
