//! The commands that read the catalog.

use catalog::{Catalog, Entry, Index, Lifecycle, Record, Scope};
use report::{Error, Result, files};
use serde_json::json;

use super::print;
use crate::build::published_image;
use crate::project::Project;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Print the accepted `REPOSITORY@DIGEST` of an image, and nothing else
    Lookup { image: String },
    /// List the releases
    List { image: Option<String> },
    /// Print a record
    Show {
        /// An image for its accepted release, `IMAGE@VERSION`, or `[REPOSITORY@]DIGEST`
        release: String,
    },
    /// Check the records, the generated catalog and the local layout
    Check,
    /// Write `catalog.json` again from the records
    Generate,
}

impl Command {
    pub fn run(self, project: &Project) -> Result<()> {
        let catalog = project.catalog()?;
        let index = catalog.index();
        match self {
            Self::Lookup { image } => {
                let entry = lookup(project, &index, &image)?;
                print(project, entry, [entry.reference.to_string()])
            }
            Self::List { image } => {
                image.as_deref().map_or(Ok(()), |image| check_name(project, &index, image))?;
                let is_listed = |entry: &&Entry| image.as_ref().is_none_or(|image| entry.image.as_str() == image);
                let entries: Vec<&Entry> = index.releases.iter().filter(is_listed).collect();
                print(project, &entries, entries.iter().map(|entry| row(entry)))
            }
            Self::Show { release } => {
                let record = find(project, &catalog, &index, &release)?;
                print(project, record, [files::json_text(record)?.trim_end()])
            }
            Self::Check => check(project, &catalog),
            Self::Generate => Scope::ALL.into_iter().try_for_each(|scope| catalog.generate(scope)),
        }
    }
}

/// A name is known if it is defined or was ever released.
fn check_name(project: &Project, index: &Index, image: &str) -> Result<()> {
    if index.releases.iter().any(|entry| entry.image.as_str() == image) {
        return Ok(());
    }
    project.definitions()?.image(image).map(drop)
}

fn lookup<'a>(project: &Project, index: &'a Index, image: &str) -> Result<&'a Entry> {
    let entry = index.lookup(image).map_err(|error| match check_name(project, index, image) {
        Err(unknown) => Error { hint: unknown.hint, ..error },
        Ok(()) => error,
    })?;
    if entry.is_local() {
        eprintln!("note: `{image}` {} is a local release, which exists on this machine only", entry.version);
    }
    Ok(entry)
}

fn find<'a>(project: &Project, catalog: &'a Catalog, index: &Index, release: &str) -> Result<&'a Record> {
    let is_named = |record: &&Record| {
        [
            record.reference().to_string(),
            record.manifest_digest.to_string(),
            format!("{}@{}", record.image, record.version),
        ]
        .contains(&release.to_owned())
    };
    let record = match release.contains(['@', ':']) {
        true => catalog.records().find(is_named),
        false => catalog.record(&lookup(project, index, release)?.reference),
    };
    record.ok_or_else(|| {
        Error::refused(format!("`{release}` has no record")).hint("`cargo xtask catalog list` shows the releases")
    })
}

fn row(entry: &Entry) -> String {
    let state = if entry.lifecycle == Lifecycle::Accepted { "accepted" } else { "withdrawn" };
    let scope = if entry.is_local() { "local" } else { "tracked" };
    format!("{:<24} {:<8} {state:<9} {scope:<7} {}", entry.image, entry.version.to_string(), entry.reference)
}

fn check(project: &Project, catalog: &Catalog) -> Result<()> {
    let mut problems = catalog.problems()?;
    for record in catalog.records_in(Scope::Local).filter(|record| record.lifecycle == Lifecycle::Accepted) {
        let checked = published_image(project, record).and_then(|image| {
            let image = image.ok_or_else(|| Error::refused("the layout lacks some of its files"))?;
            if image.config_digest != record.config_digest {
                return Err(Error::mismatch("its config digest", record.config_digest, image.config_digest));
            }
            image.check_layers()
        });
        problems.extend(checked.err().map(|error| format!("`{}` {}: {}", record.image, record.version, error.message)));
    }
    if !problems.is_empty() {
        let listed: String = problems.iter().map(|problem| format!("\n  {problem}")).collect();
        return Err(Error::refused(format!("the catalog is not consistent{listed}")).hint(
            "`cargo xtask catalog generate` rewrites `catalog.json`, `cargo xtask release` restores the layout, \
             and git has the tracked records",
        ));
    }
    let count = catalog.records().count();
    print(
        project,
        &json!({ "records": count }),
        [format!("the catalog is consistent, with {}", report::count(count, "record"))],
    )
}
