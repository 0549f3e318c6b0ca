//! Runs osv-scanner.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::time::Duration;

use catalog::{Ecosystem, Finding};
use context::Context;
use report::{Error, Result, files, quote_tail};
use support::process;

use super::{Advisories, osv};

const QUOTED_LINES: usize = 5;
/// A download of the databases is some hundred megabytes.
const LONGEST_SCAN: Duration = Duration::from_secs(1800);

pub(super) struct Scanner<'a> {
    context: &'a Context,
    program: PathBuf,
}

/// What the scanner's exit code tells.
const NOTHING_FOUND: i32 = 0;
const FOUND: i32 = 1;

pub(super) enum Outcome {
    Scanned(Vec<Finding>),
    /// With the end of its log.
    Failed(String),
}

impl<'a> Scanner<'a> {
    pub fn install(context: &'a Context) -> Result<Self> {
        Ok(Self { context, program: locks::install_tools(context, "scanner")?.join("osv-scanner") })
    }

    pub fn version(&self) -> Result<String> {
        let mut command = Command::new(&self.program);
        command.arg("--version");
        Ok(process::read(command)?.lines().next().unwrap_or_default().replace(" version:", ""))
    }

    /// `packages` are of one ecosystem. With several, a finding in one would hide that another's database failed.
    pub fn run(
        &self,
        advisories: &Advisories,
        ecosystem: Ecosystem,
        packages: &BTreeSet<osv::OsvPackage>,
    ) -> Result<Outcome> {
        let scratch = self.context.cache.scratch()?;
        files::write_json(&scratch.path().join("packages.json"), &osv::input(packages))?;
        let mut command = Command::new(&self.program);
        command.args(["scan", "source", "--format=json", "--all-vulns", "--lockfile=osv-scanner:packages.json"]);
        if advisories.download {
            command.args(["--offline-vulnerabilities", "--download-offline-databases"]);
        } else {
            command.arg("--offline");
        }
        command.current_dir(scratch.path()).env("OSV_SCANNER_LOCAL_DB_CACHE_DIRECTORY", &advisories.folder);
        // The answer quotes each advisory whole, so it can be longer than what is kept of a pipe.
        let answer = scratch.path().join("answer.json");
        command.stdin(Stdio::null()).stdout(fs_err::File::create(&answer)?.into_file()).stderr(Stdio::piped());
        let task = self.context.progress.quiet_task("running `osv-scanner`".into());
        let process::Output { status, stderr: log, .. } = process::finish(command.spawn()?, LONGEST_SCAN)?;
        drop(task);
        // For the message alone: the cause stands above a long stack trace.
        if let Some(cause) = log.lines().find(|line| line.starts_with("panic:")) {
            return Err(Error::environment(format!("`osv-scanner` crashed{}", quote_tail(cause, 1)))
                .hint("a database may be newer than it knows; `cargo xtask lock update scanner` pins its successor"));
        }
        match status.and_then(|status| status.code()) {
            Some(code @ (NOTHING_FOUND | FOUND)) => {
                findings(ecosystem, &fs_err::read(answer)?, code).map(Outcome::Scanned)
            }
            _ => Ok(Outcome::Failed(quote_tail(&log, QUOTED_LINES))),
        }
    }
}

fn findings(ecosystem: Ecosystem, answer: &[u8], exit_code: i32) -> Result<Vec<Finding>> {
    let unreadable = |why: &str| {
        Error::environment(format!("cannot read the answer of `osv-scanner`: {why}"))
            .hint("pin the version that this program's own `locks/scanner` names")
    };
    let findings = osv::findings(ecosystem, answer).map_err(|why| unreadable(&why))?;
    if findings.is_empty() && exit_code == FOUND {
        return Err(unreadable("its exit code tells of findings, and it lists none"));
    }
    Ok(findings)
}
