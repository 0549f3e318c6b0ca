//! The commands that read and maintain the catalog.

use catalog::{Catalog, Entry, Index, Lifecycle, Notice, Query, Record, Scope, generated};
use definitions::Definitions;
use names::{Platform, Reference};
use oci::registry;
use publish::scan::policy::Policy;
use report::{Error, Result, files};
use serde_json::json;
use store::web;
use upkeep::audit::Auditor;
use upkeep::{check, retire};
use verify::failure;

use super::flags::{Scanning, Trusting};
use super::print;
use crate::project::Project;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Print the accepted `REPOSITORY@DIGEST` of an image, and nothing else
    Lookup(Lookup),
    /// List the releases
    List { image: Option<String> },
    /// Print a record
    Show {
        /// An image for its accepted release, `IMAGE@VERSION`, or `[REPOSITORY@]DIGEST`
        release: String,
    },
    /// Check the records, what is generated from them, and the local layout
    Check {
        /// Also refuse a record that was edited or deleted since this commit
        #[arg(long, value_name = "GIT_REF")]
        against: Option<String>,
    },
    /// Write `catalog.json`, the page and the JSON Schemas again
    Generate {
        /// Write nothing, and fail if anything would change
        #[arg(long)]
        check: bool,
    },
    /// Check the tracked records against their registries, with no engine
    Audit(Audit),
    /// Stop choosing a release. Whoever has pinned it gets a warning
    Deprecate(Retire),
    /// Refuse a release everywhere, for good
    Withdraw(Retire),
}

impl Command {
    pub fn needs_root(&self) -> bool {
        !matches!(self, Self::Lookup(Lookup { catalog: Some(_), .. }))
    }

    pub fn run(self, project: &Project) -> Result<()> {
        match self {
            Self::Lookup(lookup) => lookup.run(project),
            Self::List { image } => {
                let catalog = project.catalog()?;
                let index = catalog.index();
                image.as_deref().map_or(Ok(()), |image| check_name(project, index, image))?;
                let asked = project.options.platforms();
                let is_listed = |entry: &&Entry| {
                    image.as_ref().is_none_or(|image| entry.image.as_str() == image)
                        && (asked.is_empty() || asked.contains(&entry.platform))
                };
                let entries: Vec<&Entry> = index.releases.iter().filter(is_listed).collect();
                print(project, &entries, entries.iter().flat_map(|entry| rows(entry)))
            }
            Self::Show { release } => {
                let catalog = project.catalog()?;
                let record = find(project, &catalog, &release)?;
                print(project, record, [files::json_text(record)?.trim_end()])
            }
            Self::Check { against } => {
                let rewritten = against.map(|revision| check::rewritten(&project.context, &revision)).transpose()?;
                let hint = "restore them from git; `cargo xtask catalog withdraw` takes a release back";
                report::refuse_any("records never change", &rewritten.unwrap_or_default(), hint)?;
                let hint = "`cargo xtask catalog generate` rewrites the generated files, `cargo xtask release` \
                            restores the layout, and git has the tracked records";
                report::refuse_any("the catalog is not consistent", &check::inconsistencies(&project.context)?, hint)?;
                let count = project.catalog()?.records().count();
                let line = format!("the catalog is consistent, with {}", report::count(count, "record"));
                print(project, &json!({ "records": count }), [line])
            }
            Self::Generate { check: true } => {
                let stale: Vec<String> =
                    generated::stale(&project.catalog()?)?.iter().map(|path| path.display().to_string()).collect();
                report::refuse_any("generated files are out of date", &stale, "run `cargo xtask catalog generate`")
            }
            Self::Generate { check: false } => {
                let _lock = project.context.catalog.lock()?;
                let catalog = project.catalog()?;
                Scope::ALL.into_iter().try_for_each(|scope| generated::write(&catalog, scope))
            }
            Self::Audit(audit) => audit.run(project),
            Self::Deprecate(retire) => retire.run(project, Lifecycle::Deprecated),
            Self::Withdraw(retire) => retire.run(project, Lifecycle::Withdrawn),
        }
    }
}

#[derive(clap::Args)]
pub struct Lookup {
    /// `FAMILY/LINE`, or a family where only one of its lines suits
    image: String,
    /// Such as `^1.2` or `=1.0.3`
    #[arg(long, value_name = "REQUIREMENT")]
    version: Option<semver::VersionReq>,
    /// Can be given several times
    #[arg(long)]
    capability: Vec<String>,
    /// Choose among what was released or promoted to this registry, and print its address there
    #[arg(long, value_name = "HOST/NAMESPACE")]
    registry: Option<String>,
    /// A catalog folder, a `catalog.json` or its HTTPS address [default: the root's]
    #[arg(long, value_name = "PATH|URL")]
    catalog: Option<String>,
    /// Print this release if it is still good, and never another
    #[arg(long, value_name = "[REPOSITORY@]DIGEST")]
    pin: Option<String>,
}

impl Lookup {
    fn run(self, project: &Project) -> Result<()> {
        let index = match &self.catalog {
            None => project.catalog()?.proven_index()?,
            Some(address) if address.contains("://") => {
                let name = web::without_secrets(address);
                Index::parse(&registry::read_url(address, catalog::LARGEST_FILE)?, &name)?
            }
            Some(path) => Index::read(path.as_ref())?,
        };
        self.registry.as_deref().map_or(Ok(()), publish::check_registry)?;
        let Self { image, version, capability: capabilities, registry, pin, .. } = self;
        let platform = project.one_platform()?;
        let query = Query { image, version, capabilities, platform, registry };
        let entry = match &pin {
            Some(pin) => index.pinned_as(&query, pin)?,
            None => select(project, &index, &query)?,
        };
        if let Some(warning) = index.warning(entry.reference.digest) {
            eprintln!("warning: {warning}");
        }
        failure::refuse(&project.context.outputs, entry)?;
        let as_asked = match (&query.registry, pin.and_then(|pin| pin.parse::<Reference>().ok())) {
            (Some(registry), _) => entry.in_registry(registry),
            (None, Some(pin)) => entry.at(&pin.repository),
            (None, None) => None,
        };
        let entry = as_asked.as_ref().unwrap_or(entry);
        print(project, entry, [entry.reference.to_string()])
    }
}

/// A name is known if it is defined or was ever released.
fn check_name(project: &Project, index: &Index, image: &str) -> Result<()> {
    let definitions = Definitions::read(&project.context.root).ok();
    let defined =
        definitions.iter().flat_map(Definitions::iter).filter(|image| !image.builder).map(|image| &image.name);
    let known: std::collections::BTreeSet<_> = defined.chain(index.releases.iter().map(|entry| &entry.image)).collect();
    if known.iter().any(|name| [name.as_str(), name.family()].contains(&image)) {
        return Ok(());
    }
    Err(Error::unknown("image", image, known.iter().map(|name| name.as_str())))
}

fn select<'a>(project: &Project, index: &'a Index, query: &Query) -> Result<&'a Entry> {
    let entry = index.select(query).map_err(|error| match check_name(project, index, &query.image) {
        Err(unknown) => Error { hint: unknown.hint, ..error },
        Ok(()) => error,
    })?;
    if entry.is_local() {
        eprintln!("note: `{}` {} is a local release, which exists on this machine only", entry.image, entry.version);
    }
    Ok(entry)
}

/// An image's name stands for its accepted release.
pub fn find<'a>(project: &Project, catalog: &'a Catalog, release: &str) -> Result<&'a Record> {
    if release.contains(['@', ':']) {
        return upkeep::named_record(catalog, release, project.one_platform()?);
    }
    accepted(project, catalog, release, project.one_platform()?)
}

/// The same for each platform that is asked for, by default all that the release has.
pub fn find_all<'a>(project: &Project, catalog: &'a Catalog, release: &str) -> Result<Vec<&'a Record>> {
    let asked = project.options.platforms();
    if release.contains(['@', ':']) {
        return upkeep::named_records(catalog, release, &asked);
    }
    let index = catalog.index();
    let mut released: Vec<&Entry> =
        Platform::ALL.iter().flat_map(|platform| index.lookup(release, *platform)).collect();
    // A trial of another platform on this machine is no part of a tracked release.
    let is_local = released.iter().all(|entry| entry.is_local());
    released.retain(|entry| entry.is_local() == is_local && (asked.is_empty() || asked.contains(&entry.platform)));
    if released.is_empty() {
        return Ok(vec![accepted(project, catalog, release, asked.first().copied())?]);
    }
    released.iter().map(|entry| accepted(project, catalog, release, Some(entry.platform))).collect()
}

fn accepted<'a>(
    project: &Project,
    catalog: &'a Catalog,
    image: &str,
    platform: Option<Platform>,
) -> Result<&'a Record> {
    let query = Query { image: image.to_owned(), platform, ..Query::default() };
    upkeep::named_record(catalog, &select(project, catalog.index(), &query)?.reference.to_string(), None)
}

/// Its own, then one for each copy.
fn rows(entry: &Entry) -> Vec<String> {
    let head = format!("{:<24} {:<8} {:<10}", entry.image, entry.version.to_string(), entry.lifecycle.state());
    let row = |scope: &str, repository: &str| {
        let platform = if entry.platform.is_default() { String::new() } else { format!(" {}", entry.platform) };
        format!("{head} {scope:<7} {repository}@{}{platform}", entry.reference.digest)
    };
    let own = row(if entry.is_local() { "local" } else { "tracked" }, &entry.reference.repository);
    [own].into_iter().chain(entry.copies.iter().map(|copy| row("copy", &copy.repository))).collect()
}

#[derive(clap::Args)]
pub struct Retire {
    /// `IMAGE@VERSION` or `[REPOSITORY@]DIGEST`
    release: String,
    /// What its users are told
    #[arg(long)]
    reason: String,
    /// The release that they should move to
    #[arg(long, value_name = "RELEASE")]
    replacement: Option<String>,
}

impl Retire {
    fn run(self, project: &Project, state: fn(Notice) -> Lifecycle) -> Result<()> {
        let Self { release, reason, replacement } = &self;
        let platforms = &project.options.platforms();
        let request = retire::Request { release, platforms, state, reason, replacement: replacement.as_deref() };
        let retire::Retired { records, children } = retire::retire(&project.context, &request)?;
        let catalog = project.catalog()?;
        let mut lines = Vec::new();
        for record in &records {
            lines.push(format!("{} is {}", record.title(), record.lifecycle));
            lines.extend(catalog.copies(record).iter().map(|copy| format!("so is its copy in `{}`", copy.repository)));
        }
        let affected = |child: &Record| format!("{} is built on it, and is {}", child.title(), child.lifecycle.state());
        lines.extend(children.iter().map(affected));
        let [retired, children] =
            [records, children].map(|records| records.iter().map(|record| catalog.entry(record)).collect::<Vec<_>>());
        print(project, &json!({ "release": retired[0], "platforms": retired, "affected": children }), lines)
    }
}

#[derive(clap::Args)]
pub struct Audit {
    /// Scan the recorded inventories again, with today's advisories. `--advisories` implies it
    #[arg(long, requires = "advisories")]
    rescan: bool,
    #[command(flatten)]
    scan: Scanning,
    #[command(flatten)]
    signer: Trusting,
    /// Also download and hash every layer
    #[arg(long)]
    deep: bool,
}

impl Audit {
    fn run(self, project: &Project) -> Result<()> {
        let catalog = project.catalog()?;
        let scan = self.scan.options();
        let auditor = Auditor {
            context: &project.context,
            catalog: &catalog,
            policy: Policy::read(&project.context.root)?,
            trusted: self.signer.trusted()?,
            rescan: scan.advisories.is_some().then_some(scan),
            deep: self.deep,
        };
        let audit = auditor.audit_all();
        let mut rows = Vec::new();
        let mut lines = Vec::new();
        for (record, outcome) in &audit.outcomes {
            let verdict = if outcome.problems.is_empty() { "passed" } else { "FAILED" };
            lines.push(format!("{}: {verdict}", record.title()));
            lines.extend(outcome.not_run.iter().map(|what| format!("  not run: {what}")));
            lines.extend(outcome.new_findings.iter().map(|finding| format!("  new: {finding}")));
            lines.extend(outcome.deprecated.iter().map(|objection| format!("  deprecated: {objection}")));
            lines.extend(outcome.fixes.iter().map(|fix| format!("  fix: {fix}")));
            rows.push(json!({ "release": catalog.entry(record), "audit": outcome }));
        }
        if audit.outcomes.is_empty() && audit.unanswered.is_empty() {
            project.context.progress.say("nothing was audited: no tracked release is in use");
        }
        print(project, &rows, lines)?;
        audit.verdict()
    }
}
