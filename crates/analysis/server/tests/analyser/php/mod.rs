//! Small programs in which `«…»` marks what a rename changes, and `‹…›` what it must call uncertain.
//! The first `«…»` of the first file is the symbol. Acceptance has PHP itself judge generated programs.

mod by_name;
mod contract;
mod conventions;
mod deleting;
mod extract;
mod faults;
mod globals;
mod impact;
mod members;
mod mentions;
mod outline;
pub mod project;
mod properties;
mod providers;
mod reading;
mod relations;
mod rewrites;
mod selecting;
mod signatures;
mod test_code;
mod types;
mod untyped;
mod variables;
