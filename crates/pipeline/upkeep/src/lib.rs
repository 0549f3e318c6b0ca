//! Upkeep is what happens to releases afterwards. Nothing here builds an image.

pub mod audit;
pub mod check;
pub mod diff;
pub mod gc;
mod named;
pub mod promote;
pub mod retire;
pub mod status;

pub use named::{named_record, named_records};
