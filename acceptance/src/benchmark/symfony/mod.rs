//! A session on a large Symfony application, beside one pass of ripgrep over the same tree.

mod application;
mod questions;

use std::path::Path;
use std::time::Duration;

use self::application::BUNDLES_OF_SYLIUS;
use self::questions::Question;
use super::figures::{RUNS, median, median_of, print_row};
use super::repl::{Repl, Side};
use super::tree::Tree;
use crate::checkout::Checkout;
use crate::outcome::{Outcome, must_contain};
use crate::subject::Subject;

/// A short time needs more runs than the rest.
const SHORT_RUNS: usize = 5;
const GROWTH: usize = 10;
const NANOSECONDS_A_SECOND: f64 = 1e9;
/// The analyser compares a file by its content while it is so new that its times cannot be trusted.
const SETTLING_TIME: Duration = Duration::from_secs(3);
/// Ripgrep finds nothing, and so exits with 1.
const RIPGREP: &str = "rg --count 'no such text' . || [ $? = 1 ]";
const COLD_CHECK: &str = r#"echo '{"symfony": {"query": "check"}}' | php-serena-analyser . | grep -q '"results"'"#;

/// The medians of some sessions.
struct Figures {
    ripgrep: f64,
    /// There is one for each question.
    seconds: Vec<f64>,
    peak_mib: f64,
}

/// A new process reads every file and answers `check`, which needs every link.
pub fn cold_check(subject: &Subject, tree: &Tree<'_>) -> Outcome {
    let time = |command| median_of(SHORT_RUNS, || time_in_image(subject, tree.root, command));
    let name = format!("cold Symfony check, beside ripgrep, {}", tree.title);
    print_row(&name, "s", time(COLD_CHECK)?, time(RIPGREP)?, 1.0 / 3.0);
    Ok(())
}

pub fn generated_application(subject: &Subject) -> Outcome {
    let questions = questions::of_generated();
    let once = measure(subject, &questions, || application::generate(BUNDLES_OF_SYLIUS))?;
    print_beside_ripgrep("generated application", &questions, &once);
    let tenfold = measure(subject, &questions, || application::generate(BUNDLES_OF_SYLIUS * GROWTH))?;
    let print_growth = |name: &str, unit, at_tenfold, at_once| {
        let name = format!("{name} at ten times the application, beside once");
        print_row(&name, unit, at_tenfold, at_once, 1.0 / GROWTH as f64);
    };
    for (index, question) in questions.iter().enumerate() {
        print_growth(question.title, "s", tenfold.seconds[index], once.seconds[index]);
    }
    print_growth("peak memory", "MiB", tenfold.peak_mib, once.peak_mib);
    eprintln!("ripgrep took {:.1} times as long at ten times the application", tenfold.ripgrep / once.ripgrep);
    Ok(())
}

pub fn sylius(subject: &Subject) -> Outcome {
    let Some(folder) = &subject.options.sylius else {
        eprintln!("Sylius was not measured: `--sylius DIR` takes a checkout of it, which is only read");
        return Ok(());
    };
    let questions = questions::of_sylius();
    print_beside_ripgrep("Sylius", &questions, &measure(subject, &questions, || Checkout::copy_of(folder))?);
    Ok(())
}

fn print_beside_ripgrep(title: &str, questions: &[Question], figures: &Figures) {
    for (question, seconds) in questions.iter().zip(&figures.seconds) {
        let name = format!("{}, beside ripgrep, {title}", question.title);
        print_row(&name, "s", *seconds, figures.ripgrep, 1.0 / question.most_passes);
    }
    eprintln!("memory peaked at {:.0} MiB on the {title}", figures.peak_mib);
}

/// A session counts only if its answers are right. Each ends by taking its edits back.
fn measure(subject: &Subject, questions: &[Question], make: impl FnOnce() -> Outcome<Checkout>) -> Outcome<Figures> {
    let checkout = make()?;
    let mut runs = Vec::new();
    for _ in 0..RUNS {
        std::thread::sleep(SETTLING_TIME);
        let ripgrep = median_of(SHORT_RUNS, || time_in_image(subject, &checkout.root, RIPGREP))?;
        let mut repl = Repl::start_side(subject, &checkout.root, Side::Ours, true)?;
        // The first cell waits for the language server, which is no part of a question.
        repl.cell("None")?;
        let mut seconds = Vec::new();
        for question in questions {
            repl.cell(&question.preparation)?;
            let answer = repl.cell(&question.code)?;
            must_contain(question.title, &answer.value, question.expected)?;
            seconds.push(answer.seconds);
        }
        let peak_mib = repl.peak_mib()?;
        repl.cell(questions::UNDO_EDITS)?;
        runs.push(Figures { ripgrep, seconds, peak_mib });
    }
    Ok(Figures {
        ripgrep: median(runs.iter().map(|run| run.ripgrep)),
        seconds: (0..questions.len()).map(|index| median(runs.iter().map(|run| run.seconds[index]))).collect(),
        peak_mib: median(runs.iter().map(|run| run.peak_mib)),
    })
}

/// The container's start does not count.
fn time_in_image(subject: &Subject, root: &Path, command: &str) -> Outcome<f64> {
    let script = format!("start=$(date +%s%N)\n{command}\necho $(($(date +%s%N) - start))");
    Ok(subject.shell(root, false, &script)?.trim().parse::<f64>()? / NANOSECONDS_A_SECOND)
}
