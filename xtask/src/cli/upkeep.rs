//! The commands that compare, report and clean up.

use build::Saved;
use catalog::Catalog;
use definitions::Definition;
use publish::scan::policy::Policy;
use report::{Error, Result, files};
use upkeep::diff::{Difference, Side};
use upkeep::{gc, status};

use super::flags::Scanning;
use super::print;
use crate::project::Project;

#[derive(clap::Args)]
pub struct Diff {
    /// `IMAGE` for its accepted release, `IMAGE@VERSION`, a digest, or `IMAGE@candidate`
    from: String,
    /// The same
    to: String,
    #[command(flatten)]
    scan: Scanning,
}

/// A release or a candidate, with its image's name.
fn side(project: &Project, catalog: &Catalog, name: &str) -> Result<(names::ImageName, Side)> {
    let Some(image) = name.strip_suffix("@candidate") else {
        let record = super::catalog::find(project, catalog, name)?;
        return Ok((record.image.clone(), Side::from(record)));
    };
    let definition = project.definition(Some(image))?;
    let outputs = &project.context.outputs;
    if Saved::last(outputs, &definition.name).is_some() {
        Saved::current(outputs, &project.pipeline()?.plan(&definition)?)?;
    }
    let report = build::Report::last(outputs, &definition.name)?;
    let tools = verify::Evidence::last_tools(outputs, &definition.name, report.digest);
    let mut side = Side::from(report);
    side.tools = tools;
    Ok((definition.name, side))
}

impl Diff {
    pub fn run(self, project: &Project) -> Result<()> {
        let catalog = project.catalog()?;
        let scanning = self.scan.options();
        let [from, to] = [&self.from, &self.to].map(|name| -> Result<Side> {
            let (_, mut side) = side(project, &catalog, name)?;
            if scanning.advisories.is_some() {
                side.scan =
                    Some(scanning.scan(&project.context, &Policy::read(&project.context.root)?, &side.inventory)?);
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
        let catalog = project.catalog()?;
        let pipeline = project.pipeline()?;
        let images = pipeline.sources.definitions.iter().filter(|definition| !definition.builder);
        // One image's fault says nothing of the others.
        let mut faults: Vec<Error> = pipeline.sources.definitions.refuse_faults().err().into_iter().collect();
        let of_image = |definition: &Definition| {
            let status = status::of(&pipeline, &catalog, definition);
            status.map_err(|error| faults.push(error.within(format_args!("`{}`", definition.name)))).ok()
        };
        let all: Vec<_> = images.filter_map(of_image).collect();
        let lines = all.iter().flat_map(|status| {
            let version = status.version.as_ref().map(|version| format!(" {version}")).unwrap_or_default();
            let head = format!("{}{version} is {}", status.image, if status.stale { "stale" } else { "current" });
            [head].into_iter().chain(status.reasons.iter().map(|reason| format!("  {reason}")))
        });
        print(project, &all, lines)?;
        all.into_iter().filter_map(|status| status.refusal).chain(faults).next().map_or(Ok(()), Err)
    }
}

#[derive(clap::Args)]
pub struct Gc {
    /// Only say what would be freed
    #[arg(long)]
    dry_run: bool,
    /// Also free what no root that still exists has used. That can be the only copy of a Debian file
    #[arg(long)]
    orphans: bool,
}

impl Gc {
    pub fn run(self, project: &Project) -> Result<()> {
        let freed = gc::collect(&project.pipeline()?, gc::Options { dry_run: self.dry_run, orphans: self.orphans })?;
        let files = report::count(freed.files, "file");
        let images = report::count(freed.engine_images.len(), "image");
        let verb = if self.dry_run { "would free" } else { "freed" };
        let bytes = indicatif::HumanBytes(freed.bytes);
        let mut lines = vec![format!("{verb} {bytes} in {files}, and {images} in the engine")];
        if freed.orphan_bytes > 0 {
            let kept = indicatif::HumanBytes(freed.orphan_bytes);
            lines.push(format!("{kept} belong to roots that are gone or unknown; `--orphans` frees those"));
        }
        print(project, &freed, lines)
    }
}
