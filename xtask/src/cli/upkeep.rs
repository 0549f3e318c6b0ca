//! The commands that compare, report and clean up.

use catalog::Catalog;
use report::{Error, Result, files};

use super::print;
use crate::project::Project;
use crate::upkeep::diff::{Difference, Side};
use crate::upkeep::{gc, status};
use crate::{build, evidence, scan};

#[derive(clap::Args)]
pub struct Diff {
    /// `IMAGE` for its accepted release, `IMAGE@VERSION`, a digest, or `IMAGE@candidate`
    from: String,
    /// The same
    to: String,
    #[command(flatten)]
    scan: scan::Options,
}

/// A release or a candidate, with its image's name.
fn side(project: &Project, catalog: &Catalog, name: &str) -> Result<(catalog::ImageName, Side)> {
    let Some(image) = name.strip_suffix("@candidate") else {
        let record = super::catalog::find(project, catalog, name)?;
        return Ok((record.image.clone(), Side::from(record)));
    };
    let definition = project.definitions()?.image(image)?.clone();
    let image = definition.name.clone();
    if build::is_candidate_stale(project, &definition)? {
        eprintln!("warning: the inputs of `{image}` have changed since its candidate was built");
    }
    let side = files::read_json(&build::report_path(project, &image)).map_err(|_| {
        Error::environment(format!("there is no candidate of `{image}`"))
            .hint(format!("run `cargo xtask build {image}`"))
    })?;
    Ok((image, side))
}

impl Diff {
    pub fn run(self, project: &Project) -> Result<()> {
        let catalog = project.catalog()?;
        let [from, to] = [&self.from, &self.to].map(|name| -> Result<Side> {
            let (_, mut side) = side(project, &catalog, name)?;
            if self.scan.advisories.is_some() {
                side.scan = Some(self.scan.scan(project, &side.inventory)?);
            }
            Ok(side)
        });
        let difference = Difference::between(&from?, &to?);
        print(project, &difference, difference.lines())
    }
}

#[derive(clap::Args)]
pub struct Sbom {
    /// `IMAGE` for its accepted release, `IMAGE@VERSION`, a digest, or `IMAGE@candidate`
    release: String,
}

impl Sbom {
    pub fn run(self, project: &Project) -> Result<()> {
        let (image, side) = side(project, &project.catalog()?, &self.release)?;
        let sbom = evidence::sbom(&image, side.digest, &side.inventory);
        print(project, &sbom, [files::json_text(&sbom)?.trim_end()])
    }
}

#[derive(clap::Args)]
pub struct Status;

impl Status {
    pub fn run(self, project: &Project) -> Result<()> {
        let (catalog, definitions) = (project.catalog()?, project.definitions()?);
        let images = definitions.iter().filter(|definition| !definition.builder);
        let all: Vec<_> = images.map(|definition| status::of(project, &catalog, definition)).collect::<Result<_>>()?;
        let lines = all.iter().flat_map(|status| {
            let version = status.version.as_ref().map(|version| format!(" {version}")).unwrap_or_default();
            let head = format!("{}{version} is {}", status.image, if status.stale { "stale" } else { "current" });
            [head].into_iter().chain(status.reasons.iter().map(|reason| format!("  {reason}")))
        });
        print(project, &all, lines)?;
        all.into_iter().find_map(|status| status.refusal).map_or(Ok(()), Err)
    }
}

#[derive(clap::Args)]
pub struct Gc {
    /// Only say what would be freed
    #[arg(long)]
    dry_run: bool,
}

impl Gc {
    pub fn run(self, project: &Project) -> Result<()> {
        let freed = gc::collect(project, self.dry_run)?;
        let (files, images) = (report::count(freed.files, "file"), report::count(freed.engine_images.len(), "image"));
        let (verb, bytes) = (if self.dry_run { "would free" } else { "freed" }, indicatif::HumanBytes(freed.bytes));
        print(project, &freed, [format!("{verb} {bytes} in {files}, and {images} in the engine")])
    }
}
