//! Runs osv-scanner.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};

use catalog::{Ecosystem, Finding, Inventory};
use report::{Error, Result, files, quote_tail};
use support::process;

use super::osv;
use crate::context::Context;

const QUOTED_LINES: usize = 10;

pub(super) struct Scanner<'a> {
    context: &'a Context,
    program: PathBuf,
    databases: &'a Path,
}

pub(super) struct Run {
    output: Output,
    pub log: String,
}

impl<'a> Scanner<'a> {
    pub fn install(context: &'a Context, databases: &'a Path) -> Result<Self> {
        Ok(Self { context, program: locks::install_tools(&context.tools, "scanner")?.join("osv-scanner"), databases })
    }

    pub fn version(&self) -> Result<String> {
        let mut command = Command::new(&self.program);
        command.arg("--version");
        Ok(process::read(command)?.lines().next().unwrap_or_default().replace(" version:", ""))
    }

    pub fn run(&self, inventory: &Inventory, ecosystems: &BTreeSet<Ecosystem>, download: bool) -> Result<Run> {
        let scratch = self.context.cache.scratch()?;
        files::write_json(&scratch.path().join("packages.json"), &osv::input(inventory, ecosystems))?;
        let mut command = Command::new(&self.program);
        command.args(["scan", "source", "--format=json", "--all-vulns", "--lockfile=osv-scanner:packages.json"]);
        if download {
            command.args(["--offline-vulnerabilities", "--download-offline-databases"]);
        } else {
            command.arg("--offline");
        }
        command.current_dir(scratch.path()).env("OSV_SCANNER_LOCAL_DB_CACHE_DIRECTORY", self.databases);
        let output = command.stdin(Stdio::null()).output()?;
        let log = String::from_utf8_lossy(&output.stderr).into_owned();
        // The cause stands above a long stack trace.
        if let Some(cause) = log.lines().find(|line| line.starts_with("panic:")) {
            return Err(Error::environment(format!("`osv-scanner` crashed{}", quote_tail(cause, 1)))
                .hint("a database may be newer than it knows; `cargo xtask lock update scanner` pins its successor"));
        }
        Ok(Run { output, log })
    }
}

impl Run {
    /// For a missing or damaged database the scanner only warns, so it must say that it loaded each one.
    pub fn has_loaded(&self, ecosystem: &str) -> bool {
        self.log.contains(&format!("Loaded {ecosystem} local db"))
    }

    pub fn findings(&self) -> Result<Vec<Finding>> {
        let has_findings = match self.output.status.code() {
            Some(0) => false,
            Some(1) => true,
            _ => {
                return Err(Error::environment(format!("`osv-scanner` failed{}", quote_tail(&self.log, QUOTED_LINES))));
            }
        };
        let findings = osv::findings(&self.output.stdout).and_then(|findings| match findings.is_empty() {
            true if has_findings => Err("its exit code tells of findings, and it lists none".to_owned()),
            _ => Ok(findings),
        });
        findings.map_err(|why| {
            Error::environment(format!("cannot read the answer of `osv-scanner`: {why}"))
                .hint("pin the version that this program's own `locks/scanner` names")
        })
    }
}
