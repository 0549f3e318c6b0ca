//! What the conventions have in common.

mod convention;
mod found;
mod model;
mod models;
mod php_calls;
pub mod rename;
mod symbol;
mod twig_calls;
pub mod types;
mod unused;
mod verdict;

pub use convention::Convention;
pub use found::{Found, LinkRow, Listing, Report, is_listed};
pub use model::{DEFAULT_ENV, Model};
pub use models::Models;
pub use php_calls::{CONTROLLERS, PhpCall};
pub use symbol::Symbol;
pub use twig_calls::TwigCall;
pub use unused::{Survey, UnusedName};
pub use verdict::{Mistake, Rule, Verdict, is_misspelling};
