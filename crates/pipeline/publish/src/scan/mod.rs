//! Finds advisories for an inventory with [`osv`]-scanner, and holds them to the [`policy`].

mod database;
mod exception;
pub mod fixes;
mod gate;
mod malware;
mod osv;
pub mod policy;
mod scanner;
mod versions;
pub mod wrong_ranges;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use catalog::{Database, Ecosystem, Finding, Inventory, Report, Scan, Severity};
use context::Context;
use database::Survey;
use jiff::civil::Date;
use policy::Policy;
use report::{Error, Result};
use scanner::{Outcome, Scanner};
use support::lock;

pub use gate::{Cleared, Gate};

const ONLINE: &str = "online";

#[derive(Debug, Clone, Default)]
pub struct Options {
    /// `online` to download OSV's databases, or a folder with `osv-scanner/ECOSYSTEM/all.zip`
    pub advisories: Option<PathBuf>,
}

pub fn today() -> Date {
    jiff::tz::Offset::UTC.to_datetime(jiff::Timestamp::now()).date()
}

/// Where the databases are.
pub struct Advisories {
    folder: PathBuf,
    /// Whether they are to be downloaded into it.
    download: bool,
}

impl Options {
    pub fn source(&self, context: &Context) -> Result<Option<Advisories>> {
        let Some(given) = self.advisories.as_deref() else { return Ok(None) };
        if given == Path::new(ONLINE) {
            if context.registries.offline {
                return Err(
                    Error::usage("advisories cannot be downloaded with `--offline`").hint("give `--advisories DIR`")
                );
            }
            return Ok(Some(Advisories { folder: context.cache.advisories(), download: true }));
        }
        if !given.join("osv-scanner").is_dir() {
            return Err(Error::usage(format!("`{}` has no `osv-scanner` folder", given.display()))
                .hint("give `online`, or a folder with `osv-scanner/ECOSYSTEM/all.zip`"));
        }
        Ok(Some(Advisories { folder: std::path::absolute(given)?, download: false }))
    }

    /// A scan that no database took part in was not run, however clean it looks.
    pub fn scan(&self, context: &Context, policy: &Policy, inventory: &Inventory) -> Result<Scan> {
        let not_run = |reason: &str| Ok(Scan::NotRun { reason: reason.to_owned(), allowed: false });
        let Some(advisories) = self.source(context)? else { return not_run("`--advisories` was not given") };
        let scanner = Scanner::install(context)?;
        let _task = context.progress.task("scanning for vulnerabilities");
        let _lock = advisories
            .download
            .then(|| lock::at(&advisories.folder.join(".lock"), "another download of the advisories"))
            .transpose()?;
        let oldest_allowed = policy.max_database_age_days;
        let downloads = inventory.downloads.iter().map(|download| format!("{} {}", download.name, download.version));
        let mut report = Report {
            scanner: scanner.version()?,
            date: today().to_string(),
            databases: Vec::new(),
            not_covered: Vec::new(),
            not_covered_files: downloads.chain(inventory.foreign.keys().cloned()).collect(),
            findings: Vec::new(),
        };
        let mut gaps = Vec::new();
        let ecosystems: BTreeSet<Ecosystem> = inventory.packages.iter().map(|package| package.ecosystem).collect();
        for ecosystem in ecosystems {
            let packages = EcosystemPackages::of(inventory, ecosystem);
            let mut is_covered = !packages.has_untracked;
            if !packages.tracked.is_empty() {
                match scan_one(context, &scanner, &advisories, ecosystem, &packages.tracked)? {
                    Some(Scanned { age_days, mut findings, damaged }) => {
                        gaps.extend(rate_go_library(context, &scanner, &advisories, &mut findings)?);
                        gaps.extend(damaged.map(|name| format!("`{name}` in the {ecosystem} database is damaged")));
                        // Elsewhere nearly every package is tracked.
                        let is_few = ecosystem == Ecosystem::Conda && packages.has_untracked;
                        let only = if is_few { packages.names } else { Vec::new() };
                        report.databases.push(Database { ecosystem, age_days, only });
                        report.findings.extend(findings);
                    }
                    None => {
                        is_covered = false;
                        gaps.push(format!("{ecosystem} has no database"));
                    }
                }
            }
            if !is_covered {
                report.not_covered.push(ecosystem);
            }
        }
        if report.databases.is_empty() {
            return not_run("no advisory database for the image's packages could be loaded");
        }
        malware::remember(context, inventory, &report)?;
        for database in report.databases.iter().filter(|database| database.age_days > oldest_allowed.into()) {
            gaps.push(format!("the {} database is more than {oldest_allowed} days old", database.ecosystem));
        }
        if gaps.is_empty() {
            return Ok(Scan::Completed(report));
        }
        Ok(Scan::Partial { reason: gaps.join(" and "), allowed: false, report })
    }
}

/// Go's database rates no flaw, and no other has its standard library. Bitnami rates those of the Go that it ships.
/// Gives the gap, if that database is needed and missing.
fn rate_go_library(
    context: &Context,
    scanner: &Scanner<'_>,
    advisories: &Advisories,
    findings: &mut [Finding],
) -> Result<Option<String>> {
    let is_unrated = |finding: &&mut Finding| {
        (finding.ecosystem, finding.package.as_str(), finding.severity)
            == (Ecosystem::Golang, "stdlib", Severity::Unknown)
    };
    let unrated: Vec<&mut Finding> = findings.iter_mut().filter(is_unrated).collect();
    if unrated.is_empty() {
        return Ok(None);
    }
    let toolchains = unrated.iter().map(|finding| osv::go_toolchain(&finding.version)).collect();
    let Some(rated) = scan_one(context, scanner, advisories, Ecosystem::Conda, &toolchains)? else {
        return Ok(Some("no `Bitnami` database rates the findings in Go's standard library".to_owned()));
    };
    for finding in unrated {
        let same_flaw = rated.findings.iter().filter(|theirs| theirs.aliases.iter().any(|id| finding.is_called(id)));
        finding.severity = same_flaw.map(|theirs| theirs.severity).max().unwrap_or(Severity::Unknown);
    }
    Ok(None)
}

/// An inventory's packages of one ecosystem.
#[derive(Default)]
struct EcosystemPackages {
    /// Those that OSV tracks, as it knows them.
    tracked: BTreeSet<osv::OsvPackage>,
    /// The same, by the inventory's names.
    names: Vec<String>,
    has_untracked: bool,
}

impl EcosystemPackages {
    fn of(inventory: &Inventory, ecosystem: Ecosystem) -> Self {
        let mut packages = Self::default();
        for package in inventory.packages.iter().filter(|package| package.ecosystem == ecosystem) {
            match osv::as_tracked(package, inventory) {
                Some(named) => {
                    packages.tracked.insert(named);
                    packages.names.push(package.name.clone());
                }
                None => packages.has_untracked = true,
            }
        }
        packages.names.dedup();
        packages
    }
}

/// What one database shows.
struct Scanned {
    age_days: i64,
    findings: Vec<Finding>,
    /// An advisory that could not be read.
    damaged: Option<String>,
}

/// `None` if the database is missing, cannot be opened, or is about other packages.
fn scan_one(
    context: &Context,
    scanner: &Scanner<'_>,
    advisories: &Advisories,
    ecosystem: Ecosystem,
    packages: &BTreeSet<osv::OsvPackage>,
) -> Result<Option<Scanned>> {
    let run = |advisories: &Advisories| -> Result<Option<Vec<Finding>>> {
        match scanner.run(advisories, ecosystem, packages)? {
            Outcome::Scanned(findings) => Ok(Some(findings)),
            Outcome::Failed(log) => {
                let name = osv::database_of(ecosystem);
                context.progress.say(format!("osv-scanner could not use the database `{name}`{log}"));
                Ok(None)
            }
        }
    };
    let Some(mut findings) = run(advisories)? else { return Ok(None) };
    let path = database::path(&advisories.folder, ecosystem);
    let survey = Survey::of(&path, ecosystem, packages, today())?;
    let Some(newest) = survey.newest else {
        context.progress.say(format!("`{}` has no advisories for this image's packages", path.display()));
        return Ok(None);
    };
    if survey.is_respelled {
        let scratch = context.cache.scratch()?;
        survey.write(&database::path(scratch.path(), ecosystem))?;
        let Some(all) = run(&Advisories { folder: scratch.path().to_owned(), download: false })? else {
            return Ok(None);
        };
        findings = all;
    }
    context.progress.say(format!("the newest advisory of `{}` is from {newest}", path.display()));
    Ok(Some(Scanned { age_days: (today() - newest).get_days().into(), findings, damaged: survey.damaged }))
}
