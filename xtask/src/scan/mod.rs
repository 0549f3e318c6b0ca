//! Finds advisories for an inventory with [`osv`]-scanner, and holds them to the [`policy`].

mod osv;
pub mod policy;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use catalog::{Database, Inventory, Report, Scan};
use jiff::civil::Date;
use report::{Error, Result, files, quote_tail};

use crate::project::Project;
use crate::{lock, process};

const ONLINE: &str = "online";

#[derive(Debug, Clone, Default, clap::Args)]
#[group(id = "scan")]
pub struct Options {
    /// `online` to download OSV's databases, or a folder with `osv-scanner/ECOSYSTEM/all.zip`
    #[arg(long, value_name = "online|DIR", env = "XTASK_ADVISORIES")]
    pub advisories: Option<PathBuf>,
}

pub fn today() -> Date {
    jiff::tz::Offset::UTC.to_datetime(jiff::Timestamp::now()).date()
}

impl Options {
    /// The folder of the databases, and whether they are to be downloaded into it.
    pub fn source(&self, project: &Project) -> Result<Option<(PathBuf, bool)>> {
        match self.advisories.as_deref() {
            None => Ok(None),
            Some(word) if word == Path::new(ONLINE) && project.options.offline => {
                Err(Error::usage("advisories cannot be downloaded with `--offline`").hint("give `--advisories DIR`"))
            }
            Some(word) if word == Path::new(ONLINE) => Ok(Some((project.cache.join("advisories"), true))),
            Some(folder) if folder.join("osv-scanner").is_dir() => Ok(Some((std::path::absolute(folder)?, false))),
            Some(folder) => Err(Error::usage(format!("`{}` has no `osv-scanner` folder", folder.display()))
                .hint("give `online`, or a folder with `osv-scanner/ECOSYSTEM/all.zip`")),
        }
    }

    /// A scan that no database took part in was not run, however clean it looks.
    pub fn scan(&self, project: &Project, inventory: &Inventory) -> Result<Scan> {
        let not_run = |reason: &str| Ok(Scan::NotRun { reason: reason.to_owned(), allowed: false });
        let Some((folder, download)) = self.source(project)? else { return not_run("`--advisories` was not given") };
        let program = lock::install_tools(project, "scanner")?.join("osv-scanner");
        let _task = project.progress.task("scanning for vulnerabilities");
        let _hold = download.then(|| files::hold(&folder.join(".lock"), || {})).transpose()?;
        let scratch = project.scratch()?;
        files::write_json(&scratch.path().join("packages.json"), &osv::input(inventory))?;
        let mut command = Command::new(&program);
        command.args(["scan", "source", "--format=json", "--all-vulns", "--lockfile=osv-scanner:packages.json"]);
        command.args(if download {
            &["--offline-vulnerabilities", "--download-offline-databases"][..]
        } else {
            &["--offline"]
        });
        command.current_dir(scratch.path()).env("OSV_SCANNER_LOCAL_DB_CACHE_DIRECTORY", &folder).stdin(Stdio::null());
        let output = command.output()?;
        let log = String::from_utf8_lossy(&output.stderr);

        // For a missing or damaged database the scanner only warns, so it must say that it loaded each one.
        let mut databases = Vec::new();
        for (ecosystem, name) in
            osv::ECOSYSTEMS.into_iter().filter(|it| log.contains(&format!("Loaded {} local db", it.1)))
        {
            let newest = osv::newest_advisory(&folder.join("osv-scanner").join(name).join("all.zip"))?;
            databases.extend(newest.map(|day| Database { ecosystem, age_days: (today() - day).get_days().into() }));
        }
        if databases.is_empty() {
            project.progress.say(format!("osv-scanner used no database{}", quote_tail(&log, 5)));
            return not_run("no advisory database for the image's packages could be loaded");
        }
        // It exits with 1 when it has findings.
        let answer =
            serde_json::from_slice(&output.stdout).ok().filter(|_| matches!(output.status.code(), Some(0 | 1)));
        let answer =
            answer.ok_or_else(|| Error::environment(format!("`osv-scanner` failed{}", quote_tail(&log, 10))))?;
        let mut not_covered: BTreeSet<_> = inventory.packages.iter().map(|package| package.ecosystem).collect();
        not_covered.retain(|ecosystem| !databases.iter().any(|database| database.ecosystem == *ecosystem));
        let mut version = Command::new(&program);
        version.arg("--version");
        Ok(Scan::Completed(Report {
            scanner: process::read(version)?.lines().next().unwrap_or_default().replace(" version:", ""),
            date: today().to_string(),
            databases,
            not_covered: not_covered.into_iter().collect(),
            findings: osv::findings(&answer),
        }))
    }
}
