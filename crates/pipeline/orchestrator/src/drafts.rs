//! A draft hands a published image from the job that verified it to the one that joins all platforms into a version.
//! Its file is a record without a version.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use catalog::{Catalog, Record};
use definitions::Definition;
use names::Platform;
use publish::{Bump, Published, Publisher};
use report::{Error, Result, files};

use crate::pipeline::Pipeline;
use crate::version::Release;

const RUN_AGAIN: &str = "make the draft again on this commit, with `release --draft`";

/// The file is named by the digest, so that the folders of several jobs can be merged.
pub fn write(folder: &Path, published: &Published) -> Result<PathBuf> {
    let path = folder.join(format!("{}.json", published.draft().manifest_digest.hex()));
    files::write_json(&path, published.draft())?;
    Ok(path)
}

/// Gives one draft for each digest, from any depth.
pub fn read(folder: &Path) -> Result<Vec<Record>> {
    let drafts = catalog::read_folder::<Record>(folder).map_err(|error| error.hint(RUN_AGAIN))?;
    let drafts: BTreeMap<_, _> = drafts.into_iter().map(|(_, draft)| (draft.manifest_digest, draft)).collect();
    if drafts.is_empty() {
        return Err(Error::usage(format!("there is no draft in `{}`", folder.display()))
            .hint("give the folder that `release --draft` has written"));
    }
    Ok(drafts.into_values().collect())
}

impl Pipeline {
    /// Releases the drafts of one image, provided that each of `platforms` has a draft or a current release.
    /// `as_drafted` is the catalog that the jobs had, from which their checks took any image that is a service.
    pub fn join(
        &self,
        as_drafted: &Catalog,
        definition: &Definition,
        drafts: &[&Record],
        platforms: &[Platform],
        publisher: &Publisher,
        bump: Bump,
    ) -> Result<Vec<Release>> {
        let catalog = self.catalog()?;
        for platform in platforms.iter().filter(|platform| drafts.iter().all(|draft| draft.platform != **platform)) {
            if self.standing_release(&catalog, definition, *platform, publisher).is_none() {
                return Err(Error::refused(format!("`{platform}` has neither a draft nor a current release"))
                    .hint("run its job again; `--platform` joins fewer platforms"));
            }
        }
        let mut by_platform: BTreeMap<Platform, Vec<Published>> = BTreeMap::new();
        for draft in drafts {
            let published = self.admit(as_drafted, draft, publisher).map_err(|error| {
                let hint = error.hint.clone().unwrap_or(RUN_AGAIN.to_owned());
                error.within(format_args!("the draft for `{}`", draft.platform)).hint(hint)
            })?;
            by_platform.entry(draft.platform).or_default().push(published);
        }
        // Two jobs can give a parent that does not reproduce two digests. Each has a child, and so needs a version.
        let mut releases = Vec::new();
        loop {
            let round: Vec<Published> = by_platform.values_mut().filter_map(Vec::pop).collect();
            if round.is_empty() {
                return Ok(releases);
            }
            releases.extend(self.record(definition, &round, publisher, bump)?);
        }
    }

    /// Holds a draft to this checkout's sources and checks.
    fn admit(&self, as_drafted: &Catalog, draft: &Record, publisher: &Publisher) -> Result<Published> {
        let key = self.plan_as_built(draft)?.key(draft.parent.as_ref().map(|parent| parent.digest));
        if draft.build_key != Some(key) {
            return Err(Error::refused("it was built from other sources"));
        }
        let has_record = self.catalog()?.record(&draft.reference()).is_some();
        if !has_record && draft.acceptance.suite != self.suite_of(as_drafted, draft)?.digest {
            return Err(Error::refused("it has passed other checks than this checkout has"));
        }
        Published::by_another_job(&self.context, publisher, draft.clone())
    }
}
