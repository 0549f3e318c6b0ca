//! The commands that end in a record.

use std::path::{Path, PathBuf};

use catalog::Record;
use definitions::Definition;
use names::Platform;
use orchestrator::{Pipeline, drafts};
use publish::{Bump, Publisher};
use report::{Error, Result};
use serde_json::json;

use super::announce::{Announcement, announce};
use super::flags::{Named, Publication, ToBuild};
use super::{print, upkeep};
use crate::project::Project;

#[derive(clap::Args)]
pub struct Release {
    #[command(flatten)]
    image: ToBuild,
    /// Release each image that `status` calls stale, for each of its platforms that is
    #[arg(long, conflicts_with = "parent")]
    stale: bool,
    /// Stop before the scan, the signature and the tags, and leave what `join` needs in this folder
    #[arg(long, value_name = "DIR", requires = "registry")]
    #[arg(conflicts_with_all = ["stale", "bump", "sign_key", "keyless", "allow_unscanned"])]
    draft: Option<PathBuf>,
    #[command(flatten)]
    publication: Publication,
}

impl Release {
    pub fn run(self, project: &Project) -> Result<()> {
        if self.stale {
            return self.release_stale(project);
        }
        let definition = self.image.image.definition(project)?;
        let platforms = project.platforms_of(&definition)?;
        let options = publish::Options { draft: self.draft.is_some(), ..self.publication.options() };
        let publisher = Publisher::prepare(&project.context, &definition.name, options)?;
        let parent = self.image.parent(project, &definition, &platforms)?;
        let pipeline = prepare(project, &platforms, &definition, &publisher)?;
        if let Some(folder) = &self.draft {
            return write_drafts(
                project,
                folder,
                &pipeline.draft(&platforms, &definition, parent.as_ref(), &publisher)?,
            );
        }
        let releases = pipeline.release_for(&platforms, &definition, parent.as_ref(), &publisher)?;
        announce(project, &pipeline, &publisher, &definition, &releases)
    }

    fn release_stale(&self, project: &Project) -> Result<()> {
        let survey = upkeep::Survey::of(project, self.image.image.given(), self.publication.scope())?;
        let mut batch = Batch { errors: survey.faults, ..Batch::default() };
        batch.errors.extend(survey.statuses.iter().filter_map(|status| status.setback.clone()));
        let due: Vec<_> = survey.statuses.iter().filter(|status| status.stale).collect();
        let images: Vec<Definition> = (due.chunk_by(|a, b| a.image == b.image))
            .map(|statuses| project.definition(Some(statuses[0].image.as_str())))
            .collect::<Result<_>>()?;
        for definition in &images {
            let own = due.iter().filter(|status| status.image == definition.name);
            let platforms: Vec<Platform> = own.map(|status| status.platform).collect();
            batch.add(project, definition, || {
                let bump = bump_of(definition, &images, &self.publication);
                let options = publish::Options { bump, ..self.publication.options() };
                let publisher = Publisher::prepare(&project.context, &definition.name, options)?;
                prepare(project, &platforms, definition, &publisher)?
                    .release_for(&platforms, definition, None, &publisher)
            });
        }
        if images.is_empty() {
            project.context.progress.say("nothing is stale");
        }
        batch.finish(project)
    }
}

/// A platform that cannot be run is refused before another has taken minutes.
fn prepare(project: &Project, platforms: &[Platform], image: &Definition, publisher: &Publisher) -> Result<Pipeline> {
    let pipeline = project.prepared_for(platforms, image, publisher.scope())?;
    for foreign in platforms.iter().filter(|platform| platform.is_foreign()) {
        pipeline.context.engine_for(*foreign)?;
    }
    Ok(pipeline)
}

fn write_drafts(project: &Project, folder: &Path, published: &[publish::Published]) -> Result<()> {
    let mut rows = Vec::new();
    let mut lines = Vec::new();
    for one in published {
        let (draft, path) = (one.draft(), drafts::write(folder, one)?);
        let Record { image, platform, .. } = draft;
        lines.push(format!("{image} for {platform} has passed as {}\ndraft:  {}", draft.reference(), path.display()));
        let path = path.to_string_lossy();
        rows.push(json!({ "image": image, "platform": platform, "reference": draft.reference(), "draft": path }));
    }
    print(project, &rows, lines)
}

/// `--bump` is for the images that were asked for, and not for the parents that go before them.
fn bump_of(image: &Definition, batch: &[Definition], publication: &Publication) -> Bump {
    let is_parent = batch.iter().any(|other| other.parent.as_ref() == Some(&image.name));
    if is_parent { Bump::Patch } else { publication.options().bump }
}

/// The releases of several images, parents first. One image's failure stops only its descendants.
#[derive(Default)]
struct Batch {
    released: Vec<Announcement>,
    failed: Vec<names::ImageName>,
    errors: Vec<Error>,
}

impl Batch {
    fn add(
        &mut self,
        project: &Project,
        image: &Definition,
        release: impl FnOnce() -> Result<Vec<orchestrator::Release>>,
    ) {
        let outcome = match image.parent.as_ref().filter(|parent| self.failed.contains(parent)) {
            Some(parent) => Err(Error::refused(format!("its parent `{parent}` was not released"))),
            None => release().and_then(|releases| Announcement::of(project, &releases)),
        };
        match outcome {
            Ok(announcement) => self.released.push(announcement),
            Err(error) => {
                self.failed.push(image.name.clone());
                self.errors.push(error.within(format_args!("`{}`", image.name)));
            }
        }
    }

    fn finish(self, project: &Project) -> Result<()> {
        let summaries: Vec<_> = self.released.iter().map(|one| &one.summary).collect();
        print(project, &summaries, self.released.iter().flat_map(|one| &one.lines))?;
        let messages: Vec<&str> = self.errors.iter().map(|error| error.message.as_str()).collect();
        self.errors.first().map_or(Ok(()), |first| Err(Error { message: messages.join("\n  "), ..first.clone() }))
    }
}

#[derive(clap::Args)]
#[command(mut_arg("registry", |registry| registry.required(true)))]
pub struct Join {
    /// The drafts can lie at any depth in it
    #[arg(value_name = "DIR")]
    folder: PathBuf,
    #[command(flatten)]
    publication: Publication,
}

impl Join {
    pub fn run(self, project: &Project) -> Result<()> {
        let drafts = drafts::read(&self.folder)?;
        let pipeline = project.pipeline()?;
        let catalog = pipeline.catalog()?;
        let definitions = &pipeline.sources.definitions;
        drafts.iter().try_for_each(|draft| definitions.image(draft.image.as_str()).map(drop))?;
        let has_draft = |image: &&Definition| drafts.iter().any(|draft| draft.image == image.name);
        let images: Vec<Definition> = definitions.parents_first().into_iter().filter(has_draft).cloned().collect();
        let asked = project.options.platforms();
        let is_asked = |platform: &Platform| asked.is_empty() || asked.contains(platform);
        let mut batch = Batch::default();
        for image in &images {
            let own: Vec<&Record> =
                drafts.iter().filter(|draft| draft.image == image.name && is_asked(&draft.platform)).collect();
            let platforms: Vec<Platform> = definitions.platforms_of(image).into_iter().filter(is_asked).collect();
            if platforms.is_empty() {
                continue;
            }
            batch.add(project, image, || {
                let publisher = self.publication.publisher(project, image)?;
                pipeline.join(&catalog, image, &own, &platforms, &publisher, bump_of(image, &images, &self.publication))
            });
        }
        batch.finish(project)
    }
}

#[derive(clap::Args)]
pub struct Publish {
    #[command(flatten)]
    image: Named,
    #[command(flatten)]
    publication: Publication,
}

impl Publish {
    pub fn run(self, project: &Project) -> Result<()> {
        let definition = self.image.definition(project)?;
        record_each(project, &definition, &self.publication, |pipeline, publisher| {
            pipeline.publish(&definition, publisher)
        })
    }
}

#[derive(clap::Args)]
pub struct Adopt {
    /// The line whose checks it must pass
    image: String,
    /// An image, or an index that has one for each platform that is asked for
    #[arg(value_name = "REPOSITORY@DIGEST")]
    source: String,
    #[command(flatten)]
    publication: Publication,
}

impl Adopt {
    pub fn run(self, project: &Project) -> Result<()> {
        let definition = project.definition(Some(&self.image))?;
        let source = self.source.parse()?;
        record_each(project, &definition, &self.publication, |pipeline, publisher| {
            pipeline.adopt(&definition, &source, publisher)
        })
    }
}

/// Makes one version of what `push` gives for each platform that is asked for.
fn record_each(
    project: &Project,
    image: &Definition,
    publication: &Publication,
    push: impl Fn(&Pipeline, &Publisher) -> Result<publish::Published>,
) -> Result<()> {
    let platforms = project.platforms_of(image)?;
    let publisher = publication.publisher(project, image)?;
    project.emulate(&platforms)?;
    let pipeline = project.pipeline()?;
    let published: Vec<_> =
        platforms.iter().map(|platform| push(&pipeline.on(*platform), &publisher)).collect::<Result<_>>()?;
    let releases = pipeline.record(image, &published, &publisher, publisher.bump())?;
    announce(project, &pipeline, &publisher, image, &releases)
}
