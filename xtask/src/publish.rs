//! From [`Verified`] to [`Published`]: copy the image to the local OCI layout, read it back by digest, and run
//! acceptance on that copy. Only a `Published` can write a record.

use std::path::Path;

use catalog::{Catalog, FORMAT, Lifecycle, Location, Record, Scan, Scope, Source};
use report::{Error, Result, files};
use semver::Version;
use xshell::cmd;

use crate::build::Candidate;
use crate::oci::{Image, Layout, PLATFORM};
use crate::process;
use crate::project::Project;
use crate::release::Bump;
use crate::verify::{Evidence, Suite, Verified};

/// Relative to the catalog folder, so that a checkout can move.
const LAYOUT: &str = "local/oci";

pub struct Published<'a> {
    verified: &'a Verified,
    copy: Image,
    /// Of the copy.
    evidence: Evidence,
}

pub fn publish<'a>(project: &Project, verified: &'a Verified) -> Result<Published<'a>> {
    let candidate = verified.candidate();
    let copy = copy_and_read_back(project, candidate)?;
    project.progress.say(format!("read `{}` back from the layout; the copy must pass too", candidate.name()));
    let evidence = Suite::of(project, candidate)?.run(project, candidate, &copy)?;
    Ok(Published { verified, copy, evidence })
}

/// Also restores a layout that has lost files.
pub fn copy_and_read_back(project: &Project, candidate: &Candidate) -> Result<Image> {
    let blobs = layout(project).blobs();
    candidate.image().copy_to(&blobs)?;
    let copy = Image::open(&blobs, candidate.image().digest)?;
    copy.check_layers()?;
    Ok(copy)
}

/// The record of the candidate's digest, if there is one. A withdrawn digest is an error.
pub fn existing_record(catalog: &Catalog, candidate: &Candidate) -> Result<Option<Record>> {
    let index = catalog.index();
    let entry = index.find(candidate.image().digest).map_err(|error| {
        error.hint("these inputs give the withdrawn bytes again; change what caused the withdrawal")
    })?;
    let record = entry.and_then(|entry| catalog.record(&entry.reference));
    match record {
        Some(record) if record.image != *candidate.name() => {
            Err(Error::refused(format!("these bytes are already released as `{}`", record.image))
                .hint("give each image a label of its own in image.toml"))
        }
        _ => Ok(record.cloned()),
    }
}

/// Brings what is generated from a record up to date, in case a run was cut short after writing it.
pub fn index_record(project: &Project, record: &Record, image: &Image) -> Result<()> {
    let _hold = hold_catalog(project)?;
    layout(project).name(image, &layout_name(record))?;
    project.catalog()?.generate(Scope::Local)
}

impl Published<'_> {
    pub fn image(&self) -> &Image {
        &self.copy
    }

    /// Gives the record, and whether this call wrote it.
    pub fn write_record(&self, project: &Project, bump: Bump) -> Result<(Record, bool)> {
        let candidate = self.verified.candidate();
        // The catalog is read under the hold: another release may have finished during acceptance.
        let _hold = hold_catalog(project)?;
        let catalog = project.catalog()?;
        if let Some(record) = existing_record(&catalog, candidate)? {
            return Ok((record, false));
        }
        candidate.parent().map(|parent| catalog.index().find(parent.image.digest).map(drop)).transpose()?;
        let versions =
            catalog.records().filter(|record| record.image == *candidate.name()).map(|record| &record.version);
        let record = self.record(project, bump.after(versions.max()));
        layout(project).name(&self.copy, &layout_name(&record))?;
        let path = catalog.record_path(&record);
        if path.exists() {
            return Err(Error::refused(format!("`{}` holds another release", path.display()))
                .hint("run `cargo xtask catalog check`"));
        }
        files::write_json(&path, &record)?;
        project.catalog()?.generate(Scope::Local)?;
        Ok((record, true))
    }

    fn record(&self, project: &Project, version: Version) -> Record {
        let candidate = self.verified.candidate();
        let mut metrics = candidate.metrics().clone();
        metrics.seconds.insert("verify".into(), self.verified.evidence().seconds);
        metrics.seconds.insert("verify published copy".into(), self.evidence.seconds);
        Record {
            format: FORMAT,
            image: candidate.name().clone(),
            version,
            repository: candidate.name().local_repository(),
            manifest_digest: self.copy.digest,
            config_digest: self.copy.config_digest,
            platform: PLATFORM.into(),
            parent: candidate.parent().map(|parent| parent.reference()),
            build_key: candidate.build_key(),
            source: source_of(&project.root).unwrap_or(Source { commit: None, dirty: false }),
            published: Location::Layout { path: LAYOUT.into() },
            released_at: jiff::Timestamp::now().strftime("%Y-%m-%dT%H:%M:%SZ").to_string(),
            lifecycle: Lifecycle::Accepted,
            capabilities: candidate.plan().definition.capabilities.clone(),
            locks: candidate.lock_digests(),
            acceptance: self.evidence.acceptance.clone(),
            scan: Scan::NotRun { reason: "the pipeline has no vulnerability scanner".into() },
            metrics,
            inventory: candidate.inventory().clone(),
        }
    }
}

fn layout(project: &Project) -> Layout {
    Layout::at(&project.catalog_folder().join(LAYOUT))
}

fn layout_name(record: &Record) -> String {
    format!("{}:{}-v{}", record.image.family(), record.image.line(), record.version)
}

fn hold_catalog(project: &Project) -> Result<std::fs::File> {
    files::hold(&project.catalog_folder().join("local/.lock"), || project.progress.say("waiting for another release"))
}

fn source_of(root: &Path) -> Result<Source> {
    let sh = process::shell()?;
    sh.change_dir(root);
    let commit = process::read(cmd!(sh, "git rev-parse --verify HEAD"))?;
    let changes = process::read(cmd!(sh, "git --no-optional-locks status --porcelain -- . :!catalog :!out"))?;
    Ok(Source { commit: Some(commit.trim().to_owned()), dirty: !changes.is_empty() })
}
