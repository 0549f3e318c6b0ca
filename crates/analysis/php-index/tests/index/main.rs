//! Small programs in which `«…»` marks what a rename changes, and `‹…›` what it must call uncertain.
//! The first `«…»` of the first file is the symbol. Acceptance has PHP itself judge generated programs.

#![allow(clippy::unwrap_used, clippy::panic, reason = "the helpers of tests may panic too")]

mod contract;
mod deleting;
mod faults;
mod globals;
mod members;
mod outline;
mod project;
mod properties;
mod reading;
mod relations;
mod rewrites;
