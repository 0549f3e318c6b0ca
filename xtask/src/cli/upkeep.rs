//! The commands that compare, report and clean up.

use std::thread;

use build::Saved;
use catalog::{Catalog, Scope};
use names::Platform;
use publish::scan::policy::Policy;
use report::{Error, Result, files};
use serde_json::{Value, json};
use support::parallel;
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
    project.one_platform()?;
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
pub struct Status {
    /// Only this image and its ancestors [default: every image]
    image: Option<String>,
    /// Print what is due for a registry as one line of JSON, parents first, for a workflow's matrix
    #[arg(long)]
    matrix: bool,
}

/// The state of images on each platform that is asked for, by default all of theirs. Parents come first.
pub struct Survey {
    pub statuses: Vec<status::Status>,
    /// One image's fault says nothing of the others.
    pub faults: Vec<Error>,
}

impl Survey {
    pub fn of(project: &Project, image: Option<&str>, scope: Scope) -> Result<Self> {
        let catalog = project.catalog()?;
        let pipeline = project.pipeline()?;
        let definitions = &pipeline.sources.definitions;
        let mut survey = Self { statuses: Vec::new(), faults: Vec::new() };
        let mut asked = project.options.platforms();
        asked.extend(asked.is_empty().then_some(Platform::ALL).into_iter().flatten());
        let images = match image {
            Some(name) => {
                let image = definitions.image(name)?;
                asked.retain(|platform| definitions.platforms_of(image).contains(platform));
                definitions.lineage(image)?
            }
            None => {
                survey.faults.extend(definitions.refuse_faults().err());
                definitions.parents_first()
            }
        };
        let with_platforms = |image| definitions.platforms_of(image).into_iter().map(move |platform| (image, platform));
        let wanted: Vec<_> = images.into_iter().flat_map(with_platforms).filter(|(_, it)| asked.contains(it)).collect();
        let outcomes = parallel::map(&wanted, thread::available_parallelism()?.get(), |(image, platform)| {
            let status = status::of(&pipeline.on(*platform), &catalog, image, scope);
            Ok(status.map_err(|error| error.within(format_args!("`{}`", image.name))))
        })?;
        for outcome in outcomes {
            match outcome {
                Ok(status) => survey.statuses.push(status),
                Err(error) => survey.faults.push(error),
            }
        }
        Ok(survey)
    }
}

impl Status {
    pub fn run(self, project: &Project) -> Result<()> {
        let scope = if self.matrix { Scope::Tracked } else { Scope::Local };
        let Survey { statuses, faults } = Survey::of(project, self.image.as_deref(), scope)?;
        if self.matrix {
            let due = statuses.iter().filter(|status| status.stale);
            let matrix: Value =
                due.map(|status| json!({ "image": status.image, "platform": status.platform })).collect();
            print(project, &matrix, [matrix.to_string()])?;
        } else {
            print(project, &statuses, statuses.iter().flat_map(lines_of))?;
        }
        statuses
            .into_iter()
            .filter_map(|status| status.refusal.or(status.setback))
            .chain(faults)
            .next()
            .map_or(Ok(()), Err)
    }
}

fn lines_of(status: &status::Status) -> Vec<String> {
    let version = status.version.as_ref().map(|version| format!(" {version}")).unwrap_or_default();
    let state = if status.stale { "stale" } else { "current" };
    let head = format!("{}{version}{} is {state}", status.image, status.platform.mention());
    [head].into_iter().chain(status.reasons.iter().map(|reason| format!("  {reason}"))).collect()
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
