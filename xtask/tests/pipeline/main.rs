//! The `xtask` program, run on copies of `tests/tiny`.
//!
//! A test that needs an engine or a package registry is `#[ignore]`d, and `cargo xtask test` runs it.

#![allow(clippy::unwrap_used, reason = "the helpers of tests may panic too")]

mod both_engines;
mod definitions;
mod downloads;
mod gates;
mod locks;
mod real_image;
mod releases;
mod resolvers;
mod root;
mod server;
