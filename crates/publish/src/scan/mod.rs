//! Finds advisories for an inventory with [`osv`]-scanner, and holds them to the [`policy`].

mod osv;
pub mod policy;
mod scanner;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use catalog::{Database, Ecosystem, Finding, Inventory, Report, Scan};
use jiff::civil::Date;
use policy::Policy;
use report::{Error, Result, files};
use scanner::{Outcome, Scanner};

use crate::context::Context;

const ONLINE: &str = "online";

#[derive(Debug, Clone, Default)]
pub struct Options {
    /// `online` to download OSV's databases, or a folder with `osv-scanner/ECOSYSTEM/all.zip`
    pub advisories: Option<PathBuf>,
}

pub fn today() -> Date {
    jiff::tz::Offset::UTC.to_datetime(jiff::Timestamp::now()).date()
}

impl Options {
    /// The folder of the databases, and whether they are to be downloaded into it.
    pub fn source(&self, context: &Context) -> Result<Option<(PathBuf, bool)>> {
        match self.advisories.as_deref() {
            None => Ok(None),
            Some(word) if word == Path::new(ONLINE) && context.registries.offline => {
                Err(Error::usage("advisories cannot be downloaded with `--offline`").hint("give `--advisories DIR`"))
            }
            Some(word) if word == Path::new(ONLINE) => Ok(Some((context.cache.advisories(), true))),
            Some(folder) if folder.join("osv-scanner").is_dir() => Ok(Some((std::path::absolute(folder)?, false))),
            Some(folder) => Err(Error::usage(format!("`{}` has no `osv-scanner` folder", folder.display()))
                .hint("give `online`, or a folder with `osv-scanner/ECOSYSTEM/all.zip`")),
        }
    }

    /// A scan that no database took part in was not run, however clean it looks.
    pub fn scan(&self, context: &Context, inventory: &Inventory) -> Result<Scan> {
        let not_run = |reason: &str| Ok(Scan::NotRun { reason: reason.to_owned(), allowed: false });
        let Some((folder, download)) = self.source(context)? else { return not_run("`--advisories` was not given") };
        let scanner = Scanner::install(context, &folder)?;
        let _task = context.progress.task("scanning for vulnerabilities");
        let _lock = download.then(|| files::lock(&folder.join(".lock"), || {})).transpose()?;
        let oldest_allowed = Policy::read(&context.root)?.max_database_age_days;
        let mut report = Report {
            scanner: scanner.version()?,
            date: today().to_string(),
            databases: Vec::new(),
            not_covered: Vec::new(),
            findings: Vec::new(),
        };
        let mut gaps = Vec::new();
        for (ecosystem, name) in osv::ECOSYSTEMS {
            let share = Share::of(inventory, ecosystem, name);
            let mut is_covered = !share.has_untracked;
            if !share.tracked.is_empty() {
                match scan_one(context, &scanner, &folder, name, &share, download)? {
                    Some((age_days, findings)) => {
                        let only = if share.has_untracked { share.names } else { Vec::new() };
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
        for database in report.databases.iter().filter(|database| database.age_days > oldest_allowed.into()) {
            gaps.push(format!("the {} database is more than {oldest_allowed} days old", database.ecosystem));
        }
        if gaps.is_empty() {
            return Ok(Scan::Completed(report));
        }
        Ok(Scan::Partial { reason: gaps.join(" and "), allowed: false, report })
    }
}

/// An inventory's packages of one ecosystem.
#[derive(Default)]
struct Share {
    /// Those that OSV tracks, as it knows them.
    tracked: BTreeSet<osv::Named>,
    /// The same, by the inventory's names.
    names: Vec<String>,
    has_untracked: bool,
}

impl Share {
    fn of(inventory: &Inventory, ecosystem: Ecosystem, database: &str) -> Self {
        let mut share = Self::default();
        for package in inventory.packages.iter().filter(|package| package.ecosystem == ecosystem) {
            match osv::as_tracked(package, database, inventory) {
                Some(named) => {
                    share.tracked.insert(named);
                    share.names.push(package.name.clone());
                }
                None => share.has_untracked = true,
            }
        }
        share.names.dedup();
        share
    }
}

/// The database's age in days, and what it shows. `None` if it is missing, damaged, or about other packages.
fn scan_one(
    context: &Context,
    scanner: &Scanner<'_>,
    folder: &Path,
    database: &str,
    share: &Share,
    download: bool,
) -> Result<Option<(i64, Vec<Finding>)>> {
    let findings = match scanner.run(&share.tracked, download)? {
        Outcome::Scanned(findings) => findings,
        Outcome::Failed(log) => {
            context.progress.say(format!("osv-scanner could not use the database `{database}`{log}"));
            return Ok(None);
        }
    };
    let path = folder.join("osv-scanner").join(database).join("all.zip");
    let Some(newest) = osv::newest_advisory(&path, &share.tracked, today())? else {
        context.progress.say(format!("`{}` has no advisories for this image's packages", path.display()));
        return Ok(None);
    };
    context.progress.say(format!("the newest advisory of `{}` is from {newest}", path.display()));
    Ok(Some(((today() - newest).get_days().into(), findings)))
}
