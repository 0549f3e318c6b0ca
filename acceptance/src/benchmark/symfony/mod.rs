//! The Symfony index by itself, beside one pass of ripgrep over the same tree.

mod application;

use std::path::Path;
use std::time::Duration;

use serde_json::{Value, json};

use self::application::{ACTION, ACTION_FILE, ACTION_ROUTE, BUNDLES_OF_SYLIUS, UNKNOWN_ROUTE};
use super::figures::{RUNS, median, print_row};
use super::tree::Tree;
use crate::outcome::{Outcome, same};
use crate::subject::Subject;

/// On the small trees, a check is short enough to need more runs than the rest.
const COLD_CHECK_RUNS: usize = 5;
const GROWTH: usize = 10;
const NANOSECONDS_A_SECOND: f64 = 1e9;
/// The index keeps no model while a file is so new that its times cannot be trusted.
const SETTLING_TIME: Duration = Duration::from_secs(3);

/// Times ripgrep, and then each of `"$@"` as a question to one new process. Each gives a line: nanoseconds, and the
/// answer. Ripgrep finds nothing, and so exits with 1.
const ONE_RUN: &str = r#"
    pipes=$(mktemp -d)
    mkfifo "$pipes/questions" "$pipes/answers"
    start=$(date +%s%N)
    rg --count 'no such text' . || [ $? = 1 ]
    echo "$(($(date +%s%N) - start)) null"
    php-serena-symfony . <"$pipes/questions" >"$pipes/answers" &
    exec 3>"$pipes/questions" 4<"$pipes/answers"
    for question; do
        start=$(date +%s%N)
        echo "$question" >&3
        head -n 1 <&4 >"$pipes/answer"
        printf '%s ' $(($(date +%s%N) - start))
        cat "$pipes/answer"
    done"#;

struct Timed {
    seconds: f64,
    answer: Value,
}

/// Seconds.
struct Figures {
    ripgrep: f64,
    first_check: f64,
    repeated_check: f64,
    usages: f64,
}

/// A new process reads every file and answers `check`, which needs every link. Nothing of it runs at start-up.
pub fn cold_check(subject: &Subject, tree: &Tree<'_>) -> Outcome {
    let (mut ours, mut ripgrep) = (Vec::new(), Vec::new());
    for _ in 0..COLD_CHECK_RUNS {
        let [search, check] = run_once(subject, tree.root, &[json!({ "query": "check" })])?;
        ripgrep.push(search.seconds);
        ours.push(check.seconds);
    }
    let name = format!("cold Symfony check, beside ripgrep, {}", tree.title);
    print_row(&name, "s", median(ours), median(ripgrep), 1.0 / 3.0);
    Ok(())
}

pub fn generated_application(subject: &Subject) -> Outcome {
    let once = application::generate(BUNDLES_OF_SYLIUS)?;
    let tenfold = application::generate(BUNDLES_OF_SYLIUS * GROWTH)?;
    std::thread::sleep(SETTLING_TIME);
    let (mut small, mut large) = (Vec::new(), Vec::new());
    for _ in 0..RUNS {
        small.push(measure(subject, &once.root)?);
        large.push(measure(subject, &tenfold.root)?);
    }
    let (small, large) = (medians(&small), medians(&large));
    for (name, at_once, at_tenfold, most_passes) in [
        ("first Symfony check", small.first_check, large.first_check, 20.0),
        ("repeated Symfony check", small.repeated_check, large.repeated_check, 2.0),
        ("Symfony usages", small.usages, large.usages, 2.0),
    ] {
        let beside_ripgrep = format!("{name}, beside ripgrep, generated application");
        print_row(&beside_ripgrep, "s", at_once, small.ripgrep, 1.0 / most_passes);
        let beside_once = format!("{name} at ten times the application, beside once");
        print_row(&beside_once, "s", at_tenfold, at_once, 1.0 / GROWTH as f64);
    }
    eprintln!("ripgrep took {:.1} times as long at ten times the application", large.ripgrep / small.ripgrep);
    Ok(())
}

/// A run counts only if its answers are right.
fn measure(subject: &Subject, root: &Path) -> Outcome<Figures> {
    let check = json!({ "query": "check" });
    let usages = json!({ "query": "usages", "name": ACTION, "path": ACTION_FILE });
    let [ripgrep, first, repeated, uses] = run_once(subject, root, &[check.clone(), check, usages])?;
    same("the broken links", names_in(&first.answer), vec![UNKNOWN_ROUTE])?;
    same("the repeated check", &repeated.answer, &first.answer)?;
    let by_route = names_in(&uses.answer).into_iter().filter(|name| *name == ACTION_ROUTE);
    same("the uses of the action's route", by_route.count(), 3)?;
    Ok(Figures {
        ripgrep: ripgrep.seconds,
        first_check: first.seconds,
        repeated_check: repeated.seconds,
        usages: uses.seconds,
    })
}

fn medians(runs: &[Figures]) -> Figures {
    Figures {
        ripgrep: median(runs.iter().map(|run| run.ripgrep)),
        first_check: median(runs.iter().map(|run| run.first_check)),
        repeated_check: median(runs.iter().map(|run| run.repeated_check)),
        usages: median(runs.iter().map(|run| run.usages)),
    }
}

fn names_in(answer: &Value) -> Vec<&str> {
    let rows = answer["results"].as_array().into_iter().flatten();
    rows.filter_map(|row| row["name"].as_str()).collect()
}

/// Ripgrep's time, and then one for each question.
fn run_once<const TIMES: usize>(subject: &Subject, root: &Path, questions: &[Value]) -> Outcome<[Timed; TIMES]> {
    let quoted: Vec<String> = questions.iter().map(|question| format!("'{question}'")).collect();
    let script = format!("set -- {}\n{ONE_RUN}", quoted.join(" "));
    let mut times = Vec::new();
    for line in subject.shell(root, false, &script)?.lines() {
        let (nanoseconds, answer) = line.split_once(' ').ok_or("a time has no answer")?;
        let seconds = nanoseconds.parse::<f64>()? / NANOSECONDS_A_SECOND;
        times.push(Timed { seconds, answer: serde_json::from_str(answer)? });
    }
    Ok(times.try_into().map_err(|_| "the Symfony index left a question unanswered")?)
}
