//! Which accepted release an image may be built on. Nothing here builds.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry as Slot;

use build::inventory::Expected;
use build::{Parent, Plan, Saved};
use catalog::{Catalog, Entry, Record};
use definitions::Definition;
use names::{Digest, Platform, Reference};
use publish::Publisher;
use report::{Error, Result};
use verify::failure;

use crate::pipeline::Pipeline;

impl Pipeline {
    /// `reference`, if the catalog accepts it as a release of `child`'s parent.
    pub fn accepted_parent(&self, catalog: &Catalog, child: &Definition, reference: &Reference) -> Result<Parent> {
        let Some(name) = &child.parent else {
            return Err(Error::usage(format!("`{}` has no parent", child.name)).hint("leave `--parent` out"));
        };
        // An adopted image is also known by the address that it came from.
        let platform = self.context.platform;
        let is_adopted =
            |record: &&Record| record.adopted_from.as_ref() == Some(reference) && record.platform == platform;
        let own = Reference { digest: catalog.index().image_in(reference.digest, platform), ..reference.clone() };
        let record = catalog.record(&own).or_else(|| catalog.records().find(is_adopted));
        catalog.index().refuse_withdrawn(record.map_or(reference.digest, |record| record.manifest_digest))?;
        let hint = format!("`cargo xtask catalog lookup {name}{}` prints one that is", platform.flag());
        let Some(record) = record.filter(|record| record.image == *name) else {
            return Err(Error::refused(format!("`{reference}` is not an accepted release of `{name}`")).hint(hint));
        };
        if record.platform != platform {
            let problem = format!("the parent `{reference}` is for `{}`, and not for `{platform}`", record.platform);
            return Err(Error::refused(problem).hint(hint));
        }
        catalog.refuse_unproven(record.manifest_digest)?;
        failure::refuse(&self.context.outputs, &record.into())?;
        Ok(Parent::new(catalog, record, publish::obtain(&self.context, record)?))
    }

    /// The newest accepted release that has `plan`'s inputs, if it and its ancestors still pass.
    pub(crate) fn current_parent(
        &self,
        catalog: &Catalog,
        plan: &Plan,
        publisher: &Publisher,
    ) -> Result<Option<Parent>> {
        let Some(record) =
            self.current_release(catalog, plan, &|entry| publisher.counts_records_in(&entry.published))?
        else {
            return Ok(None);
        };
        if !self.lineage_still_passes(catalog, record)? {
            return Ok(None);
        }
        if record.published.is_local() && publish::published_image(&self.context, record)?.is_none() {
            return Ok(None);
        }
        Ok(Some(Parent::new(catalog, record, publish::obtain(&self.context, record)?)))
    }

    /// The best accepted release that `is_eligible`, and that has today's inputs, its ancestors' too.
    pub fn current_release<'a>(
        &self,
        catalog: &'a Catalog,
        plan: &Plan,
        is_eligible: &dyn Fn(&Entry) -> bool,
    ) -> Result<Option<&'a Record>> {
        let mut parent = None;
        if let Some(name) = &plan.definition.parent {
            let Some(record) = self.current_release(catalog, &self.plan_of(name)?, is_eligible)? else {
                return Ok(None);
            };
            parent = Some(record.manifest_digest);
        }
        let index = catalog.index();
        let entries = index.accepted(plan.definition.name.as_str()).into_iter();
        let entries = entries.filter(|entry| entry.platform == plan.platform && is_eligible(entry));
        // A key takes a hash of every source, and there is one for each kind of machine.
        let mut keys = BTreeMap::from([(Platform::MACHINE, plan.key(parent))]);
        for record in entries.filter_map(|entry| catalog.record(&entry.reference)) {
            let key = match keys.entry(record.built_on.unwrap_or(record.platform)) {
                Slot::Occupied(known) => *known.get(),
                Slot::Vacant(slot) => *slot.insert(self.plan_as_built(record)?.key(parent)),
            };
            if self.has_inputs(record, key) {
                return Ok(Some(record));
            }
        }
        Ok(None)
    }

    pub fn has_inputs(&self, record: &Record, key: Digest) -> bool {
        if record.build_key == Some(key) {
            return true;
        }
        // An edited comment gives a new key and the old digest, whose record keeps the old key.
        Saved::last(&self.context.outputs, &record.image)
            .is_some_and(|saved| saved.build_key == key && saved.digest == record.manifest_digest)
    }

    /// Why a release that has `plan`'s inputs would not pass today's gate. It needs no engine.
    pub fn inventory_differences(&self, catalog: &Catalog, plan: &Plan, record: &Record) -> Vec<String> {
        // The record lacks the answers to facts that were declared after it.
        let inventory = match build::Report::last(&self.context.outputs, &record.image) {
            Ok(latest) if latest.digest == record.manifest_digest => latest.inventory,
            _ => record.inventory.clone(),
        };
        let ancestors = &catalog.lineage(record)[1..];
        Expected::of(plan, ancestors).differences(&inventory)
    }

    /// Whether a release and its ancestors pass today's gate, and have not failed since. If not, releasing says why.
    fn lineage_still_passes(&self, catalog: &Catalog, record: &Record) -> Result<bool> {
        for ancestor in catalog.lineage(record) {
            let plan = self.plan_of(&ancestor.image)?;
            let has_failed = !ancestor.acceptance.passed() || failure::of(&self.context.outputs, ancestor).is_some();
            if has_failed || !self.inventory_differences(catalog, &plan, ancestor).is_empty() {
                return Ok(false);
            }
        }
        Ok(true)
    }
}
