//! What the conventions have in common.
mod doubts;
mod found;
mod model;
mod php_calls;
pub mod rename;
mod set_by_code;
pub mod types;
pub mod usages;
mod verdict;

pub use found::{Found, is_listed, uses, uses_of};
pub use model::{DEFAULT_ENV, Model};
pub use usages::Symbol;
pub use verdict::{Verdict, judge};
