//! The orchestrator alone takes an image from one stage to the next: locks → build → verify → publish. A [`Pipeline`]
//! has one snapshot of the sources, chooses or releases an image's ancestors first, and hands each stage what it needs.
//! [`scaffold`] writes a new image's sources.

pub mod drafts;
mod fetch;
pub mod handover;
mod parent;
mod pipeline;
mod release;
mod released;
pub mod reproduce;
mod reuse;
pub mod scaffold;
mod version;

pub use pipeline::{Layers, Pipeline};
pub use version::Release;
