//! `cargo xtask trial`: what takes too long for acceptance, or needs packages that no lock can hold.

use std::path::Path;
use std::process::Command;

use mcp_stdio::Transcript;
use serde::Deserialize;

use crate::checkout::{Checkout, copy_folder};
use crate::checks;
use crate::context::Context;
use crate::outcome::{NotRun, Outcome, ensure};
use crate::rows::{Row, count, print_table};
use crate::shop::Shop;
use crate::subject::{Subject, Sweep, Trial};
use crate::sweep::Swept;

const PINS: &str = "locks/fixture-symfony/pins.toml";
const RENAME_VERDICTS: [&str; 5] = ["done", "waits", "waits needlessly", "refused", "wrong"];
const MISTAKE_VERDICTS: [&str; 5] = ["caught", "possible", "missed", "harmless", "false"];
const BREAKAGE_VERDICTS: [&str; 3] = ["reported", "missed", "unnoticed by the tests"];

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
        Trial::Sweep(sweep) => on_a_checkout(&context, sweep),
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

    print_table(&rows, &verdicts);
    none_is(worst, &rows)
}

fn on_a_checkout(context: &Context<'_>, sweep: &Sweep) -> Outcome {
    let Swept { edits, breakages } = sweep.run(context, |row| eprintln!("{row}"))?;
    print_table(&edits, &RENAME_VERDICTS);
    println!();
    print_table(&breakages, &BREAKAGE_VERDICTS);
    none_is("wrong", &edits)
}

fn none_is(verdict: &str, rows: &[Row]) -> Outcome {
    let faults = count(rows, verdict);
    ensure(faults == 0, format!("the verdict is `{verdict}` for {faults} of {}", rows.len()))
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
