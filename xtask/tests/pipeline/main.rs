//! The `xtask` program, run on copies of `tests/tiny`.
//!
//! A test that needs an engine or a package registry is `#[ignore]`d, and `cargo xtask test` runs it.

#![allow(clippy::unwrap_used, reason = "the helpers of tests may panic too")]

mod adoption;
mod assurance;
mod both_engines;
mod bounds;
mod ci;
mod credentials;
mod definitions;
mod downloads;
mod extending;
mod faults;
mod findings;
mod gates;
mod hosts;
mod index;
mod indexes;
mod installs;
mod locks;
mod manual;
mod official_sdk;
mod ownership;
mod platforms;
mod projects;
mod promises;
mod promotion;
mod protocol;
mod publishing;
mod pulling;
mod real_image;
mod real_servers;
mod recipes;
#[path = "../../src/bench/registry.rs"]
mod registry;
mod registry_schema;
mod rehearsal;
mod releases;
mod resolvers;
mod reuse;
mod root;
mod running;
mod scenarios;
mod server;
mod services;
mod sources;
mod stage;
mod upkeep;
mod user;
mod versions;
