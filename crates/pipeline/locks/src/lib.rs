//! `locks/NAME/`: a `pins.toml` that people write, the `lock.toml` that [`update`] resolves from it for each
//! platform, and the documents (patches, an ecosystem's own lock files) that it names by hash. A
//! `[project]` has only its pins here, and names the lock in its own folder.
//!
//! [`Locked::read`] checks all of them against each other, with no network. The `fetch` crate downloads their files.
//! Each ecosystem's module resolves its pins, and stages its files for a Dockerfile.

mod ecosystem;
mod locked;
mod model;
mod own;
pub mod remedy;
pub mod set;
mod tools;
pub mod update;

pub use ecosystem::Program;
pub use ecosystem::cargo::CargoLock;
pub use ecosystem::project::{Found, Language, Project, is_pipelines_own};
pub use ecosystem::pypi::DEFAULT_PYTHON;
pub use ecosystem::python::SOURCE_COPIES;
pub use locked::{Locked, names, platforms, read_all};
pub use own::is_reserved;
pub use tools::own_tools;
pub use update::install_tools;
