//! The fields that Doctrine's queries and mappings name, and the names in the database that follow from them.
mod dql;
mod finders;
mod mappings;
pub mod schema;

pub use dql::SELECTED;
pub use finders::ROUTE_VARIABLE;
