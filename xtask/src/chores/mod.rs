//! The repository's own upkeep, which no released image needs.

mod circles;
pub mod lint;
mod private_docker;
pub mod test;
