//! Another PHP backend beside the default image's, on the same queries. Stock Serena has no Mago to compare with.

use std::collections::BTreeSet;
use std::path::Path;
use std::time::Instant;

use super::repl::Repl;
use super::{RUNS, Tree, median, references_cell, row};
use crate::Outcome;
use crate::subject::Subject;

const FIGURES: [(&str, &str); 4] = [
    ("start to a class's references", "s"),
    ("repeated references", "s"),
    ("first find_symbol with no path", "s"),
    ("peak memory", "MiB"),
];

struct Run {
    figures: [f64; FIGURES.len()],
    /// The places that refer to a class, and to a method.
    answers: Vec<BTreeSet<String>>,
}

pub fn compare(subject: &Subject, tree: &Tree<'_>) -> Outcome {
    let runs = (0..RUNS).map(|_| Ok([measure(subject, tree, false)?, measure(subject, tree, true)?]));
    let runs: Vec<_> = runs.collect::<Outcome<_>>()?;
    for (at, (name, unit)) in FIGURES.iter().enumerate() {
        let [ours, default] = [0, 1].map(|side| median(runs.iter().map(|run| run[side].figures[at]).collect()));
        row(&format!("{name}, {}", tree.title), unit, ours, default, 1.0);
    }
    let [ours, default] = &runs[0];
    for ((ours, default), symbol) in ours.answers.iter().zip(&default.answers).zip(["class", "method"]) {
        // Neither server is an oracle, so the ratio is how far they agree.
        let (either, both) = (ours.union(default).count(), ours.intersection(default).count());
        eprintln!("the {symbol} in the {}: {} lines, and {} by default", tree.title, ours.len(), default.len());
        let name = format!("{symbol}'s uses in either answer, beside both, {}", tree.title);
        row(&name, "lines", either as f64, both as f64, 1.0);
    }
    Ok(())
}

fn measure(subject: &Subject, tree: &Tree<'_>, is_default: bool) -> Outcome<Run> {
    let start = Instant::now();
    let mut runner = subject.program(tree.root, &["run", ".", "--languages=php"]);
    if is_default {
        runner.env_remove("PHP_SERENA_IMAGE").arg("--catalog").arg(std::path::absolute(Path::new("catalog"))?);
    }
    let mut repl = Repl::start(&mut runner)?;
    let of_class = references_cell(tree.much_used);
    let mut answers = vec![repl.cell(&of_class)?.1];
    let first = start.elapsed().as_secs_f64();
    let (repeat, _) = repl.cell(&of_class)?;
    let (search, _) = repl.cell(&format!("len(s.lsp.find_symbol({:?}, include_kinds=[5]).symbols)", tree.class))?;
    let memory = repl.peak_mib()?;
    answers.push(repl.cell(&references_cell(tree.method))?.1);
    let answers = answers.iter().map(|text| text.lines().map(str::to_owned).collect()).collect();
    Ok(Run { figures: [first, repeat, search, memory], answers })
}
