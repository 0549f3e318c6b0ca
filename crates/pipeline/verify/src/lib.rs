//! From a candidate to a [`Verified`] one. The [`Suite`] is every check of the image and of its ancestors: those
//! declared in image.toml, those of an acceptance [`program`], and then the image as it is shipped. Running it
//! leaves [`Evidence`], with the server's tools.

mod activity;
mod declared;
mod evidence;
mod expectation;
pub mod failure;
mod folder;
mod loopback;
pub mod program;
mod scenario;
mod service;
mod shipped;
mod stage;
mod suite;
mod tally;
mod tools;
mod usage;

pub use evidence::{Evidence, refuse_failures};
pub use service::Releases;
pub use suite::{FirstStart, Run, Suite, Verified};
pub use tally::Selection;
pub use usage::{RUNNER, Usage};
