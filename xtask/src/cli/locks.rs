//! The commands about locks and downloads.

use std::path::PathBuf;

use build::Sources;
use definitions::Definitions;
use locks::Locked;
use locks::set::Pin;
use names::Platform;
use report::Result;
use serde_json::json;

use super::flags::Named;
use super::print;
use crate::project::Project;
use crate::setup;

#[derive(clap::Subcommand)]
pub enum Lock {
    /// Check every lock against its pins and documents, with no network and no engine
    Check,
    /// Resolve locks again, and print what changed
    Update {
        /// Locks or packages [default: every lock]
        #[arg(value_name = "PACKAGE")]
        names: Vec<String>,
        /// Pin a dependency of the named `[uv-project]` locks, by writing their patch. Can be given several times
        #[arg(long, value_name = "NAME==VERSION", requires = "names")]
        set: Vec<String>,
    },
}

impl Lock {
    pub fn run(self, project: &Project) -> Result<()> {
        match self {
            Self::Check => check(project),
            Self::Update { names, set } => {
                let pins: Vec<Pin> = set.iter().map(|pin| pin.parse()).collect::<Result<_>>()?;
                let mut changes = Vec::new();
                // What changed before a failure is on disk, and is printed too.
                let outcome = if pins.is_empty() {
                    let definitions = Definitions::read(&project.context.root)?;
                    let platforms = |lock: &str| platforms_to_resolve(project, &definitions, lock, &names);
                    locks::update::update(&project.context, &names, platforms, |change| changes.push(change))
                } else {
                    locks::set::set(&project.context, &names, &pins, |change| changes.push(change))
                };
                if changes.is_empty() && outcome.is_ok() {
                    project.context.progress.say("nothing changed");
                }
                print(project, &changes, changes.iter().map(ToString::to_string))?;
                outcome
            }
        }
    }
}

/// A lock has the platforms that its images need, and keeps those that it has. `--platform` narrows them, and gives a
/// lock that is named any platform.
fn platforms_to_resolve(project: &Project, definitions: &Definitions, lock: &str, named: &[String]) -> Vec<Platform> {
    let asked = project.options.platforms();
    if !asked.is_empty() && named.iter().any(|name| name == lock) {
        return asked;
    }
    let mut platforms = definitions.platforms_of_lock(lock);
    platforms.extend(locks::platforms(&project.context.root, lock));
    platforms.extend(platforms.is_empty().then_some(Platform::MACHINE));
    platforms.into_iter().filter(|platform| asked.is_empty() || asked.contains(platform)).collect()
}

fn check(project: &Project) -> Result<()> {
    let mut rows = Vec::new();
    let mut lines = Vec::new();
    for lock in locks::read_all(&project.context.root)? {
        let (name, platform) = (lock.name(), lock.platform());
        let title = if platform.is_default() { name.to_owned() } else { format!("{name} for {platform}") };
        let is_whole = lock.check_against_source(&project.context.fetcher)?;
        let note = if is_whole { "" } else { " (not run: the comparison with its source, which is not downloaded)" };
        lines.push(format!("{title}: {}{note}", report::count(lock.files().len(), "file")));
        let not_run: &[&str] = if is_whole { &[] } else { &["source"] };
        let (files, digest) = (lock.files().len(), lock.digest());
        rows.push(json!({ "lock": name, "platform": platform, "files": files, "digest": digest, "not_run": not_run }));
    }
    // The images must name only locks and folders that exist.
    let sources = Sources::read(&project.context.root)?;
    sources.definitions.refuse_faults()?;
    for definition in sources.definitions.iter() {
        for platform in sources.definitions.platforms_of(definition) {
            build::all_parts(&sources, definition, platform)?;
        }
    }
    print(project, &rows, lines)
}

#[derive(clap::Args)]
pub struct Fetch {
    #[command(flatten)]
    image: Named,
}

impl Fetch {
    pub fn run(self, project: &Project) -> Result<()> {
        let definition = self.image.definition(project)?;
        let platforms = project.platforms_of(&definition)?;
        for platform in platforms.iter().filter(|_| project.options.setup) {
            setup::relock_superseded(&project.context.for_platform(*platform), &definition)?;
        }
        let count = project.pipeline()?.fetch(&definition, &platforms)?;
        let store = project.context.fetcher.store.folder();
        let summary = json!({ "image": definition.name, "files": count, "store": store.to_string_lossy() });
        print(
            project,
            &summary,
            [format!("{} has {} of {}", store.display(), report::count(count, "file"), definition.name)],
        )
    }
}

#[derive(clap::Subcommand)]
pub enum Store {
    /// Take in locked inputs that were obtained another way. Each is known by its hash, whatever its name
    Add {
        #[arg(value_name = "FILE", required = true)]
        files: Vec<PathBuf>,
    },
}

impl Store {
    pub fn run(self, project: &Project) -> Result<()> {
        let Self::Add { files } = self;
        let locks = locks::read_all(&project.context.root)?;
        let mut rows = Vec::new();
        let mut lines = Vec::new();
        for path in &files {
            let (lock, file) = Locked::add_to_store(&locks, path, &project.context.fetcher.store)?;
            lines.push(format!("stored `{}` of the lock `{lock}`", file.file_name()));
            rows.push(json!({ "lock": lock, "file": file.file_name(), "hash": file.hash }));
        }
        print(project, &rows, lines)
    }
}
