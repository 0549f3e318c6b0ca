//! The one table of files. [`walk`] says which are the project's, and each [`File`] is read and parsed when it is first
//! needed.
//!
//! A [`Files`] never changes. Everything above sees the disk through it alone, so what was worked out from one holds
//! until [`Files::refreshed`] gives the next.

mod change;
mod content;
mod dependencies;
mod file;
mod files;
mod lookups;
mod package;
mod stamp;
mod walk;
pub mod words;

pub use change::{Change, Edit, FileRange, Likelihood, RangeSet, Refusable, Uncertain};
pub use dependencies::{Manifest, builtins_from_php};
pub use file::{File, Origin, parse_ahead, parse_all};
pub use files::Files;
pub use package::Package;
pub use stamp::Stamp;
pub use walk::{Layout, Project};
