//! From a candidate to a [`Verified`] one. The [`Suite`] is every check of the image and of its ancestors: those
//! declared in image.toml, those of an acceptance [`program`], and then the image as it is [`shipped`]. Running it
//! leaves [`Evidence`].

mod declared;
mod evidence;
pub mod program;
pub mod shipped;
mod suite;
mod tally;

pub use evidence::{Evidence, refuse_failures};
pub use suite::{Run, Suite, Verified};
pub use tally::Selection;
