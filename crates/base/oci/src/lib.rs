//! OCI documents and the places that keep them: a [`Manifest`] beside its raw bytes, an [`Image`] in a store, a
//! [`Layout`] on disk, and a [`registry`].

mod image;
mod layout;
mod manifest;
pub mod registry;

pub use image::Image;
pub use layout::Layout;
pub use manifest::{Blob, Manifest, canonical_json, invalid, too_large};
