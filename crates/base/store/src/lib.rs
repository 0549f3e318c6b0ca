//! Where the pipeline keeps bytes: a [`Store`] of files by hash, the [`Cache`] and the [`Outputs`] of a root. It also
//! has the forms that bytes take on the way there: a source [`tree`], a sealed [`archive`], and a [`web`] response.

pub mod archive;
mod cache;
pub mod claims;
mod hashed;
mod outputs;
pub mod tree;
pub mod web;

pub use cache::Cache;
pub use hashed::{Checksum, Store};
pub use outputs::Outputs;
