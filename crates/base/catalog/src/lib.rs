//! Image [`definition`]s, release records and their lookup. No network and no engine.
//!
//! [`Catalog::open`] reads the [`Record`]s of a catalog folder. The generated [`Index`] is their summary, and
//! answers every lookup.

mod addenda;
mod check;
pub mod definition;
mod digest;
mod folder;
pub mod generated;
mod index;
mod inventory;
mod lifecycle;
mod names;
mod query;
mod record;
mod scan;
mod tool;

pub use addenda::{PROMOTIONS, Place, Promotion, SIGNATURES, Signature};
pub use digest::{Digest, Hasher};
pub use folder::{Catalog, CatalogFolder, Scope};
pub use index::{Entry, Index};
pub use inventory::{Download, Ecosystem, Fact, Inventory, OperatingSystem, Package, SourceHashes, python_name};
pub use lifecycle::{Lifecycle, Notice};
pub use names::{ImageName, Reference};
pub use query::Query;
pub use record::{
    Acceptance, Attachment, CheckResult, CheckStatus, EvidenceKind, LayerSize, Location, Metrics, Record, ReusedLayer,
    Signer, Source, ToolCoverage,
};
pub use scan::{Database, Finding, Report, Scan, Severity};
pub use tool::Tool;

/// The version of the record and index formats.
pub const FORMAT: u32 = 1;
/// For a record or an index, in bytes. A real record has about 100 KiB.
pub const LARGEST_FILE: u64 = 16 << 20;

/// Lets `#[serde(try_from = "String", into = "String")]` use a type's `FromStr` and `Display`.
#[macro_export]
macro_rules! serde_as_text {
    ($type:ty) => {
        impl TryFrom<String> for $type {
            type Error = String;

            fn try_from(text: String) -> std::result::Result<Self, String> {
                text.parse().map_err(|error: report::Error| error.message)
            }
        }

        impl From<$type> for String {
            fn from(value: $type) -> Self {
                value.to_string()
            }
        }
    };
}
