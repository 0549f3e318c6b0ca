//! This crate holds the records of releases, and looks them up. It needs no network and no engine.
//!
//! [`Catalog::open`] reads the [`Record`]s of a catalog folder. The generated [`Index`] is their summary, and
//! answers every lookup.

mod addenda;
pub mod changes;
mod check;
mod folder;
pub mod generated;
mod index;
mod inventory;
mod lifecycle;
mod query;
mod record;
mod scan;
mod server;
mod tool;

pub use addenda::{PROMOTIONS, Place, Promotion, SIGNATURES, Signature};
pub use folder::{Catalog, CatalogFolder, Scope, read_folder};
pub use index::{Entry, Index};
pub use inventory::{Download, Ecosystem, Fact, Inventory, OperatingSystem, Package, SourceHashes, python_name};
pub use lifecycle::{Lifecycle, Notice};
pub use query::Query;
pub use record::{
    Acceptance, Attachment, CheckResult, CheckStatus, EvidenceKind, LayerSize, Location, Metrics, Ran, Record,
    ReusedLayer, Signer, Source, ToolCoverage, VersionIndex,
};
pub use scan::{Database, Finding, Report, Scan, Severity};
pub use server::{LONGEST_DESCRIPTION, Mount, Server, Variable, check_variable_name};
pub use tool::Tool;

/// The version of the record and index formats.
pub const FORMAT: u32 = 1;
/// For a record, in bytes. A real one has about 100 KiB.
pub const LARGEST_FILE: u64 = 16 << 20;
/// For a `catalog.json`, which has about 1 KiB for each release, and each distinct list of tools once.
pub const LARGEST_INDEX: u64 = 256 << 20;
