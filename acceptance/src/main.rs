//! php-serena's acceptance program. `cargo xtask verify` starts it in the root, with the image in its environment
//! and the public runner on its `PATH`. Each of the [`checks`] gets its own [`checkout`] and [`session`]s.

mod benchmark;
mod checkout;
mod checks;
mod selinux;
mod session;
mod subject;

use std::process::ExitCode;
use std::sync::Mutex;

use catalog::{CheckResult, CheckStatus};
use clap::Parser;
use mcp_stdio::Transcript;
use serde_json::json;

use crate::checkout::Checkout;
use crate::subject::{Options, Subject};

type Outcome<T = ()> = Result<T, Box<dyn std::error::Error>>;

/// The error of a check that this host cannot run, with the reason.
#[derive(Debug)]
struct NotRun(String);

impl std::fmt::Display for NotRun {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.write_str(&self.0)
    }
}

impl std::error::Error for NotRun {}

/// What one check works with.
struct Bench<'a> {
    subject: &'a Subject,
    checkout: Checkout,
    name: &'static str,
    transcript: Transcript,
}

fn main() -> ExitCode {
    report::exit(run(Options::parse()).map(|()| ExitCode::SUCCESS))
}

fn run(options: Options) -> report::Result<()> {
    let only = options.only.clone().unwrap_or_default();
    let subject = Subject::find(options)?;
    if subject.options.benchmark {
        return benchmark::run(&subject).map_err(|error| report::Error::refused(error.to_string()));
    }
    let chosen: Vec<_> = checks::ALL.iter().filter(|(name, _)| name.contains(&only)).collect();
    println!("{}", json!({ "plan": chosen.iter().map(|(name, _)| name).collect::<Vec<_>>() }));
    let mut installed = None;
    report_check(&CheckResult::of(
        "Composer installs the fixture's locked packages, with no scripts or plugins",
        || {
            installed = Some(Checkout::install(&subject).map_err(|error| error.to_string())?);
            Ok(())
        },
    ));
    let pending = Mutex::new(chosen.into_iter());
    let next = || pending.lock().ok()?.next();
    std::thread::scope(|scope| {
        for _ in 0..subject.options.jobs.get() {
            scope.spawn(|| {
                while let Some((name, check)) = next() {
                    run_check(&subject, installed.as_ref(), name, *check);
                }
            });
        }
    });
    Ok(())
}

fn run_check(subject: &Subject, installed: Option<&Checkout>, name: &'static str, check: checks::Check) {
    let Some(installed) = installed else {
        let detail = Some("the fixture could not be installed".to_owned());
        return report_check(&CheckResult { name: name.to_owned(), status: CheckStatus::NotRun, seconds: 0.0, detail });
    };
    let transcript = Transcript::default();
    let mut is_not_run = false;
    let mut result = CheckResult::of(name, || {
        let outcome = installed
            .copy()
            .and_then(|checkout| check(&Bench { subject, checkout, name, transcript: transcript.clone() }));
        is_not_run = outcome.as_ref().is_err_and(|error| error.is::<NotRun>());
        outcome.map_err(|error| error.to_string())
    });
    if is_not_run {
        result.status = CheckStatus::NotRun;
    }
    for line in transcript.lines() {
        println!("{}", json!({ "transcript": line }));
    }
    report_check(&result);
}

fn report_check(check: &CheckResult) {
    println!("{}", json!({ "check": check }));
}

/// Our programs' lines on stderr, without an engine's warnings about its host.
fn own_lines(stderr: &[u8]) -> String {
    let is_ours =
        |line: &&str| ["error: ", "hint: ", "note: ", "warning: "].iter().any(|start| line.starts_with(start));
    String::from_utf8_lossy(stderr).split_inclusive('\n').filter(is_ours).collect()
}

/// Polls until `is_done`, and fails if that takes as long as a request may.
fn wait_until(what: &str, mut is_done: impl FnMut() -> Outcome<bool>) -> Outcome {
    let start = std::time::Instant::now();
    while !is_done()? {
        if start.elapsed() > subject::TIMEOUT {
            return Err(format!("waited in vain until {what}").into());
        }
        std::thread::sleep(std::time::Duration::from_millis(50));
    }
    Ok(())
}

/// Fails unless the two are equal, and shows both.
fn same<T: PartialEq + std::fmt::Debug>(what: &str, found: T, expected: T) -> Outcome {
    if found == expected { Ok(()) } else { Err(format!("{what}: expected {expected:?}, found {found:?}").into()) }
}

/// [`same`], shown as JSON.
fn same_json(what: &str, found: serde_json::Value, expected: serde_json::Value) -> Outcome {
    if found == expected { Ok(()) } else { Err(format!("{what}: expected {expected}, found {found}").into()) }
}
