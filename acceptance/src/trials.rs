//! `cargo xtask trial`: what takes too long for acceptance, or needs packages that no lock can hold.

use std::path::Path;
use std::process::Command;

use mcp_stdio::Transcript;
use serde::Deserialize;

use crate::checkout::{Checkout, copy_folder};
use crate::checks;
use crate::context::Context;
use crate::outcome::{NotRun, Outcome, ensure};
use crate::shop::{Row, Shop, by_kind, count};
use crate::subject::{Subject, Trial};

const PINS: &str = "locks/fixture-symfony/pins.toml";
const RENAME_VERDICTS: [&str; 5] = ["done", "waits", "waits needlessly", "refused", "wrong"];
const MISTAKE_VERDICTS: [&str; 5] = ["caught", "possible", "missed", "harmless", "false"];

#[derive(Deserialize)]
struct Pins {
    debian: DebianPins,
}

#[derive(Deserialize)]
struct DebianPins {
    packages: Vec<String>,
    provided: Vec<String>,
}

pub fn run(subject: &Subject, trial: &Trial) -> Outcome {
    let context = Context { subject, checkout: Checkout::empty()?, name: "trial", transcript: Transcript::default() };
    match trial {
        Trial::Renames { kinds } => {
            on_the_shop(&context, &format!("renames.one_by_one(s, oracle, {kinds:?})"), RENAME_VERDICTS)
        }
        Trial::Mistakes { kinds, seed, per_kind } => on_the_shop(
            &context,
            &format!("mistakes.plant(s, oracle, {seed}, {per_kind}, {kinds:?})"),
            MISTAKE_VERDICTS,
        ),
        Trial::Suite { name } => on_a_suite(&context, name),
    }
}

/// The first of `verdicts` needs no comment, and the last fails the trial.
fn on_the_shop(context: &Context<'_>, trial: &str, verdicts: [&str; 5]) -> Outcome {
    let [best, .., worst] = verdicts;
    let mut shop = Shop::open(context)?;
    let rows = shop.run(trial, |row| {
        if row.verdict != best {
            eprintln!("{row}");
        }
    })?;
    shop.session.end()?;
    ensure(!rows.is_empty(), "nothing is of those kinds")?;

    println!("| Kind | {} |\n|---|{}", verdicts.join(" | "), "---|".repeat(verdicts.len()));
    let all: Vec<&Row> = rows.iter().collect();
    for (kind, rows) in by_kind(&rows).into_iter().chain([("All", all)]) {
        let counts = verdicts.map(|verdict| count(rows.iter().copied(), verdict).to_string());
        println!("| {kind} | {} |", counts.join(" | "));
    }
    let faults = count(&rows, worst);
    ensure(faults == 0, format!("the verdict is `{worst}` for {faults} of {}", rows.len()))
}

fn on_a_suite(context: &Context<'_>, suite: &str) -> Outcome {
    replace_packages(context.subject, suite)?;
    println!("Symfony {} of `{suite}`", context.subject.symfony_version()?);
    let mut failures = 0;
    for (name, check) in checks::WITH_SYMFONY_AS_ORACLE {
        match check(context) {
            Ok(()) => println!("passed: {name}"),
            Err(error) => {
                println!("FAILED: {name}: {error}");
                failures += 1;
            }
        }
    }
    ensure(failures == 0, format!("{failures} of the checks failed on `{suite}`"))
}

/// Puts the suite's packages in place of the locked ones, in this run's own copy of the inputs.
fn replace_packages(subject: &Subject, suite: &str) -> Outcome {
    let Pins { debian } = toml::from_str(&fs_err::read_to_string(PINS)?)?;
    let work = Checkout::copy_of(Path::new("acceptance/inputs/symfony"))?;
    let downloads = tempfile::tempdir()?;
    let mut download = Command::new("sh");
    download.args(["acceptance/inputs/symfony/download.sh", suite]).arg(downloads.path());
    let output = download.arg(debian.provided.join(", ")).args(&debian.packages).output()?;
    if !output.status.success() {
        let reason = String::from_utf8_lossy(&output.stderr);
        return Err(NotRun(format!("apt gave no packages of `{suite}`:\n{}", reason.trim_end())).into());
    }
    copy_folder(downloads.path(), &work.root.join("debian"))?;
    subject.shell(&work.root, true, "sh build.sh debian composer")?;

    let input = subject.options.inputs.join("symfony");
    fs_err::remove_dir_all(&input)?;
    copy_folder(&work.root.join("composer"), &input)
}
