//! Another PHP backend beside the default image's, on the same queries. Stock Serena has no Mago to compare with.

use std::collections::BTreeSet;
use std::process::Command;
use std::time::Instant;

use super::figures::{PARITY, RUNS, median, print_row};
use super::repl::Repl;
use super::tree::Tree;
use crate::outcome::Outcome;
use crate::subject::Subject;

const RUN_ARGUMENTS: [&str; 3] = ["run", ".", "--languages=php"];

/// Seconds, apart from `peak_mib`; and the places that refer to a class and to a method.
struct Run {
    first_references: f64,
    repeated_references: f64,
    search: f64,
    peak_mib: f64,
    class_uses: BTreeSet<String>,
    method_uses: BTreeSet<String>,
}

pub fn compare(subject: &Subject, tree: &Tree<'_>) -> Outcome {
    let mut our_runner = subject.program(tree.root, &RUN_ARGUMENTS);
    let mut default_runner = subject.program(tree.root, &RUN_ARGUMENTS);
    default_runner.env_remove("PHP_SERENA_IMAGE").arg("--catalog").arg(std::path::absolute("catalog")?);
    let (mut ours, mut default) = (Vec::new(), Vec::new());
    for _ in 0..RUNS {
        ours.push(measure(&mut our_runner, tree)?);
        default.push(measure(&mut default_runner, tree)?);
    }

    let print_figure = |name: &str, unit: &str, figure: fn(&Run) -> f64| {
        let name = format!("{name}, {}", tree.title);
        print_row(&name, unit, median(ours.iter().map(figure)), median(default.iter().map(figure)), PARITY);
    };
    print_figure("start to a class's references", "s", |run| run.first_references);
    print_figure("repeated references", "s", |run| run.repeated_references);
    print_figure("first find_symbol with no path", "s", |run| run.search);
    print_figure("peak memory", "MiB", |run| run.peak_mib);
    print_agreement(tree, "class", &ours[0].class_uses, &default[0].class_uses);
    print_agreement(tree, "method", &ours[0].method_uses, &default[0].method_uses);
    Ok(())
}

/// Neither server is an oracle, so the ratio is how far they agree.
fn print_agreement(tree: &Tree<'_>, symbol: &str, ours: &BTreeSet<String>, default: &BTreeSet<String>) {
    eprintln!("the {symbol} in the {}: {} lines, and {} by default", tree.title, ours.len(), default.len());
    let in_either = ours.union(default).count();
    let in_both = ours.intersection(default).count();
    let name = format!("{symbol}'s uses in either answer, beside both, {}", tree.title);
    print_row(&name, "lines", in_either as f64, in_both as f64, PARITY);
}

fn measure(runner: &mut Command, tree: &Tree<'_>) -> Outcome<Run> {
    let start = Instant::now();
    let mut repl = Repl::start(runner)?;
    let class_cell = tree.much_used_class.references_cell();
    let class_uses = repl.cell(&class_cell)?.lines();
    let first_references = start.elapsed().as_secs_f64();
    let repeated_references = repl.cell(&class_cell)?.seconds;
    let search = repl.cell(&format!("len({})", tree.search_expression()))?.seconds;
    let peak_mib = repl.peak_mib()?;
    let method_uses = repl.cell(&tree.method.references_cell())?.lines();
    Ok(Run { first_references, repeated_references, search, peak_mib, class_uses, method_uses })
}
