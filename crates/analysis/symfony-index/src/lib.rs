//! Answers questions about Symfony's conventions from source alone. It never runs the project's code.
//!
//! [`files`] keeps what [`parse`] found in each file for as long as the file is unchanged. From that,
//! [`model`] works out what the application defines and every link to it. [`query`] keeps those models until a file
//! changes, and words the answers. [`rename`] plans edits, and writes no file.

mod deep_stack;
mod files;
mod model;
mod parse;
mod paths;
mod query;
mod rename;
mod value;

pub use files::Files;
pub use query::{Answer, Client, Request, answer, serve};
