//! Finds advisories for an inventory with [`osv`]-scanner, and holds them to the [`policy`].

mod osv;
pub mod policy;
mod scanner;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use catalog::{Database, Inventory, Report, Scan};
use jiff::civil::Date;
use policy::Policy;
use report::{Error, Result, files, quote_tail};
use scanner::Scanner;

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
        let present: BTreeSet<_> = inventory.packages.iter().map(|package| package.ecosystem).collect();
        let mut run = scanner.run(inventory, &present, download)?;

        let mut databases = Vec::new();
        for (ecosystem, name) in osv::ECOSYSTEMS.into_iter().filter(|(_, name)| run.has_loaded(name)) {
            let newest = osv::newest_advisory(&folder.join("osv-scanner").join(name).join("all.zip"))?;
            databases.extend(newest.map(|day| Database { ecosystem, age_days: (today() - day).get_days().into() }));
        }
        if databases.is_empty() {
            context.progress.say(format!("osv-scanner used no database{}", quote_tail(&run.log, 5)));
            return not_run("no advisory database for the image's packages could be loaded");
        }
        let covered: BTreeSet<_> = databases.iter().map(|database| database.ecosystem).collect();
        let not_covered: Vec<_> = present.difference(&covered).copied().collect();
        let lacking: Vec<_> = osv::ECOSYSTEMS.iter().filter(|(ours, _)| not_covered.contains(ours)).collect();
        // It fails outright if a database is missing and the others show nothing.
        if !lacking.is_empty() {
            run = scanner.run(inventory, &covered, false)?;
        }
        let oldest_allowed = Policy::read(&context.root)?.max_database_age_days;
        let mut gaps: Vec<_> = lacking.iter().map(|(ecosystem, _)| format!("{ecosystem} has no database")).collect();
        for database in databases.iter().filter(|database| database.age_days > oldest_allowed.into()) {
            gaps.push(format!("the {} database is more than {oldest_allowed} days old", database.ecosystem));
        }
        let (scanner, findings) = (scanner.version()?, run.findings()?);
        let report = Report { scanner, date: today().to_string(), databases, not_covered, findings };
        if gaps.is_empty() {
            return Ok(Scan::Completed(report));
        }
        Ok(Scan::Partial { reason: gaps.join(" and "), allowed: false, report })
    }
}
