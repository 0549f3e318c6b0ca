//! From locks to a [`Candidate`]. A [`Plan`] holds every input, read from the [`Sources`] and hashed. A [`Build`] makes
//! a layer of each [`Part`] and puts them on the [`Parent`] that it is given. The [`inventory`] gate then compares the
//! result with the locks.

mod candidate;
mod dockerfile;
mod image;
pub mod inventory;
mod plan;
mod recipe;
mod saved;
mod sources;
pub mod workspace;

pub use candidate::{Candidate, Parent, Report};
pub use image::{
    Build, FromLocks, ReleasedLayer, ReleasedLayers, build_ahead, cached_layer, make_image, prepare, say_failed, unpack,
};
pub use plan::{Input, Part, Plan, all_parts};
pub use saved::Saved;
pub use sources::Sources;
