//! What a local record says is in the layout beside its image: the exact tag and the evidence.

use catalog::{Attachment, Catalog, Record, Scope};
use context::Context;
use evidence::Signing;
use oci::{Image, Layout, Manifest};
use report::{Error, Result};
use store::Store;

use crate::tags;
use crate::target::{Target, local_layout};

pub fn check(context: &Context, catalog: &Catalog, record: &Record) -> Result<()> {
    let layout = local_layout(context);
    let target = Target::of(context, record)?;
    if target.tagged(&record.exact_tag())? != Some(record.tagged()) || !layout.blobs().has(record.tagged()) {
        return Err(Error::refused(format!("the layout lacks its tag `{}`", record.exact_tag())));
    }
    let listed = layout.listed()?;
    for attachment in catalog.evidence(record) {
        if !listed.contains(&attachment.manifest) || whole_manifest(&layout, attachment).is_none() {
            return Err(Error::refused(format!("the layout lacks its {}", attachment.kind.name())));
        }
    }
    Ok(())
}

/// All releases share the index, so all whose images are there are put back into it. It needs the catalog's lock.
pub fn restore(context: &Context, wanted: &Record) -> Result<()> {
    let layout = local_layout(context);
    let catalog = context.catalog.read()?;
    layout.reset_if_damaged()?;
    // A name whose index is gone is then given anew.
    layout.tidy()?;
    for record in catalog.records_in(Scope::Local).filter(|record| check(context, &catalog, record).is_err()) {
        let Ok(Some(image)) = Image::open_if_whole(&layout.blobs(), record.manifest_digest) else { continue };
        let restored = restore_one(context, &catalog, &layout, record, &image);
        // `catalog check` reports what another release has lost for good.
        if record == wanted {
            restored?;
        }
    }
    Ok(())
}

fn restore_one(context: &Context, catalog: &Catalog, layout: &Layout, record: &Record, image: &Image) -> Result<()> {
    let target = Target::of(context, record)?;
    let scratch = context.cache.scratch()?;
    let store = Store::new(scratch.path().join("blobs"));
    tags::claim(&target, record)?;
    tags::move_alias(context, &target, record)?;
    for attachment in catalog.evidence(record) {
        if let Some(manifest) = whole_manifest(layout, attachment) {
            layout.list(&manifest)?;
            continue;
        }
        // The documents follow from the record. A signature does not.
        let (made, manifest) = evidence::make(record, image, attachment.kind, &Signing::NONE, &store)?;
        if made != *attachment {
            let signed = if catalog.signers(record).is_empty() { "" } else { "signed " };
            let name = &record.image;
            let version = &record.version;
            let kind = attachment.kind.name();
            return Err(Error::refused(format!("the {signed}{kind} of `{name}` {version} is lost"))
                .hint("restore `catalog/local` from a backup, or delete that record and release again"));
        }
        target.attach(record.manifest_digest, &manifest, &store)?;
    }
    Ok(())
}

fn whole_manifest(layout: &Layout, attachment: &Attachment) -> Option<Manifest> {
    let store = layout.blobs();
    let manifest = Manifest::read(&store, attachment.manifest).ok()?;
    let is_whole = manifest.blobs().ok()?.iter().all(|blob| store.checked(blob.digest, "evidence").is_ok());
    is_whole.then_some(manifest)
}
