//! The `signer` lock brings cosign, which is installed only once something is signed.

use context::Context;
use evidence::{Cosign, Signing};
use report::Result;

fn cosign(context: &Context) -> Result<Cosign> {
    Ok(Cosign(locks::install_tools(context, "signer")?.join("cosign")))
}

/// `key` is a file or a KMS address.
pub fn signing(context: &Context, key: Option<&str>, keyless: bool) -> Result<Signing> {
    match key {
        Some(key) => Signing::with_key(cosign(context)?, key),
        None if keyless => Signing::keyless(|| cosign(context)),
        None => Ok(Signing::NONE),
    }
}
