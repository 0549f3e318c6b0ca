//! What resolving a lock and installing a locked tool work with.

use std::path::PathBuf;
use std::sync::Arc;

use store::Cache;
use support::progress::Progress;

use crate::fetch::Fetcher;

#[derive(Clone)]
pub struct Context {
    /// The folder that holds `locks/`.
    pub root: PathBuf,
    pub cache: Cache,
    pub fetcher: Arc<Fetcher>,
    pub progress: Arc<Progress>,
}
