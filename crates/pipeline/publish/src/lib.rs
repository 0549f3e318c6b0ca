//! From a verified candidate to a record, at a [`Target`]: [`scan`], push by digest, read back, attach evidence, create
//! the exact tag, write the record, move the alias. Every step can be repeated, so running again is the only
//! recovery. Only a [`Published`] gets a record, and it takes a verdict on the copy that was read back.

pub mod git;
pub mod holding;
pub mod layout_repair;
mod published;
mod publisher;
mod records;
pub mod scan;
pub mod sign;
pub mod signer;
pub mod tags;
mod target;
mod version;

pub use published::{Published, Pushed, check_parent_and_scan, now};
pub use publisher::{Options, Publisher, check_registry};
pub use records::{Recorded, existing_record, repair, write_records};
pub use target::{Target, at_each, local_layout, obtain, published_image};
pub use version::Bump;
