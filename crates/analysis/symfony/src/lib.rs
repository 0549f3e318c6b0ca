//! Answers questions about Symfony's conventions from source alone. It never runs the project's code.
//!
//! [`model`] works out what an application defines and every link to it, and [`query`] words the answers. [`rename`]
//! plans edits, and writes no file.

mod app;
mod conventions;
mod query;

pub use app::LinkKind;
pub use conventions::fields::{ACCESSOR, FieldMember, RenamedMember};
pub use conventions::php_model;
pub use conventions::shared::{LinkRow, rename};
pub use query::{Answer, Declared, Models, Report, Request, answer, is_service, links, unnamed_routes, usages_report};
