//! From a verified candidate to a record, at a [`Target`]: [`scan`], push by digest, read back, attach evidence, create
//! the exact tag, write the record, move the alias. Every step can be repeated, so running again is the only
//! recovery. Only a [`Published`] writes a record, and it takes a verdict on the copy that was read back.

pub mod git;
pub mod holding;
pub mod layout_repair;
mod published;
mod publisher;
pub mod scan;
pub mod sign;
pub mod signer;
pub mod tags;
mod target;
mod version;

pub use published::{Published, Pushed, Recorded, check_parent_and_scan, existing_record, now, repair};
pub use publisher::{Options, Publisher, check_registry};
pub use target::{Target, at_each, local_layout, obtain, published_image};
pub use version::Bump;
