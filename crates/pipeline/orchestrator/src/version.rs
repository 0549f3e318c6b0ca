//! Makes one version of the images that were published for an image's platforms.

use catalog::{Catalog, Record, Scan, Scope, Signer};
use definitions::Definition;
use names::Platform;
use oci::Image;
use publish::{Bump, Published, Publisher, Recorded};
use report::{Error, Result};
use verify::failure;

use crate::pipeline::Pipeline;

pub struct Release {
    pub record: Record,
    pub image: Image,
    /// `false` when these bytes had a record already.
    pub is_new: bool,
    /// The release that a new one's version was measured from.
    pub since: Option<Record>,
    /// Today's, where that was asked for, and else the record's.
    pub scan: Scan,
}

impl Pipeline {
    /// Gives a release for each of `published`, in the order of their platforms.
    pub fn record(
        &self,
        definition: &Definition,
        published: &[Published],
        publisher: &Publisher,
        bump: Bump,
    ) -> Result<Vec<Release>> {
        let catalog = self.catalog()?;
        let mut releases = Vec::new();
        let mut new = Vec::new();
        // Those with a record go first, since today's policy can still refuse them, and the version with them.
        for one in published {
            match publish::existing_record(&catalog, publisher, definition, one.image().digest)? {
                Some(record) => releases.push(self.reuse_record(&catalog, one, record, publisher)?),
                None => new.push(one.clone()),
            }
        }
        if !new.is_empty() {
            let mut unchanged: Vec<Record> = releases.iter().map(|release| release.record.clone()).collect();
            for platform in self.sources.definitions.platforms_of(definition) {
                if published.iter().all(|one| one.image().platform != platform) {
                    unchanged.extend(self.standing_release(&catalog, definition, platform, publisher).cloned());
                }
            }
            let recorded = publish::write_records(&self.context, publisher, definition, &new, &unchanged, bump)?;
            for (Recorded { record, is_new, since }, one) in recorded.into_iter().zip(new) {
                self.context.progress.say(format!("released {}", record.title()));
                releases.push(Release { scan: record.scan.clone(), record, image: one.image().clone(), is_new, since });
            }
        }
        releases.sort_by_key(|release| release.record.platform);
        Ok(releases)
    }

    pub(crate) fn record_one(&self, published: Published, publisher: &Publisher, bump: Bump) -> Result<Release> {
        let definition = self.sources.definitions.image(published.draft().image.as_str())?;
        Ok(self.record(definition, &[published], publisher, bump)?.remove(0))
    }

    /// The release that today's sources have for a platform which was not asked for. A fault in its locks leaves it with
    /// none, and does not stop the others.
    pub(crate) fn standing_release<'a>(
        &self,
        catalog: &'a Catalog,
        definition: &Definition,
        platform: Platform,
        publisher: &Publisher,
    ) -> Option<&'a Record> {
        let pipeline = self.on(platform);
        let plan = pipeline.plan(definition).ok()?;
        let record = pipeline.current_release(catalog, &plan, &|entry| publisher.counts_records_in(&entry.published));
        record.ok()?.filter(|record| record.acceptance.passed() && failure::of(&self.context.outputs, record).is_none())
    }

    /// Bytes that have a record get no new one. They meet today's policy, and whatever their publication lacks is added.
    fn reuse_record(
        &self,
        catalog: &Catalog,
        published: &Published,
        record: Record,
        publisher: &Publisher,
    ) -> Result<Release> {
        let cleared = publisher.gate().clear(
            &self.context,
            &record.image,
            &published.draft().inventory,
            Some(&catalog.findings(&record)),
        )?;
        let scan = if cleared.scan().report().is_some() { cleared.scan() } else { &record.scan }.clone();
        publish::repair(&self.context, publisher, &record, published.image(), published.parent())?;
        let signing = publisher.signing();
        if signing.signer != Signer::Unsigned && !catalog.signers(&record).contains(&&signing.signer) {
            if Scope::of(&record) != publisher.scope() {
                return Err(Error::refused(format!(
                    "{} is in a registry, so its signature belongs there",
                    record.title()
                ))
                .hint(format!("give `--registry`, or run `cargo xtask sign {}`", record.manifest_digest)));
            }
            publish::sign::sign(&self.context, &record, signing)?;
        }
        if let Some(warning) = catalog.index().warning(record.manifest_digest) {
            eprintln!("warning: {warning}");
        }
        Ok(Release { record, image: published.image().clone(), is_new: false, since: None, scan })
    }
}
