//! A withdrawal as a referrer, so that whoever asks the registry learns of it whatever their catalog says.
//!
//! It is not signed: whoever can attach one could also delete the image, and a leaked key must not delay it.

use catalog::Notice;
use oci::Manifest;
use report::Result;
use store::Store;

use crate::referrer::{self, Referrers};

const MEDIA_TYPE: &str = "application/vnd.php-serena.withdrawal.v1+json";

/// The same notice gives the same referrer, with its blobs in `store`.
pub fn make(notice: &Notice, image: &Manifest, store: &Store) -> Result<Manifest> {
    referrer::manifest(&oci::canonical_json(notice)?, MEDIA_TYPE, "withdrawal", Vec::new(), image, store)
}

impl Referrers<'_> {
    /// One that cannot be read still withdraws.
    pub fn withdrawal(&self) -> Option<Notice> {
        let content = self.content(self.of_type(MEDIA_TYPE).last()?);
        let notice = content.ok().and_then(|content| serde_json::from_slice(&content).ok());
        notice.or_else(|| Some(Notice { reason: "its notice cannot be read".into(), replacement: None }))
    }
}
