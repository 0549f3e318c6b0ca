//! Another PHP backend beside the default image's, on the same queries. Stock Serena has no Mago to compare with.

use std::path::Path;
use std::time::{Duration, Instant};

use mcp_stdio::{Client, Options};
use serde_json::json;

use super::{PEAK_MIB, RUNS, Tree, median, row};
use crate::checks::MEMBER_REFERENCES;
use crate::subject::Subject;
use crate::{Outcome, same};

const FIGURES: [(&str, &str); 6] = [
    ("start to a class's references", "s"),
    ("files with references of the class", "files"),
    ("repeated references", "s"),
    ("first find_symbol with no path", "s"),
    ("peak memory", "MiB"),
    ("files with references of a method", "files"),
];

pub fn compare(subject: &Subject, tree: &Tree<'_>) -> Outcome {
    let runs = (0..RUNS).map(|_| Ok([measure(subject, tree, false)?, measure(subject, tree, true)?]));
    let runs: Vec<_> = runs.collect::<Outcome<_>>()?;
    // The last is left out where the server refuses the question.
    for (at, (name, unit)) in FIGURES.iter().enumerate().take(5 + usize::from(subject.can(MEMBER_REFERENCES))) {
        let [ours, default] = [0, 1].map(|side| median(runs.iter().map(|run| run[side][at]).collect()));
        row(&format!("{name}, {}", tree.title), unit, ours, default, 1.0);
    }
    Ok(())
}

fn measure(subject: &Subject, tree: &Tree<'_>, is_default: bool) -> Outcome<[f64; 6]> {
    let (start, mut runner) = (Instant::now(), subject.program(tree.root));
    runner.args(["run", ".", "--languages=php"]);
    if is_default {
        runner.env_remove("PHP_SERENA_IMAGE").arg("--catalog").arg(std::path::absolute(Path::new("catalog"))?);
    }
    let mut client = Client::start(&mut runner, Options { timeout: Duration::from_secs(800), ..Options::default() })?;
    client.initialize()?;
    let mut cell = |code: &str| -> Outcome<(f64, f64)> {
        let start = Instant::now();
        let result = client.call_tool("serena_repl", json!({ "session": "bench", "code": code }))?;
        same(&format!("`isError` of `{code}`, which gave {:?}", result.text()), result.is_error, false)?;
        Ok((start.elapsed().as_secs_f64(), result.text().parse()?))
    };
    let (method, file) = tree.method;
    let files = |name: &str| {
        format!(
            "len({{r.symbol.relative_path for r in s.lsp.find_referencing_symbols({name:?}, {file:?}).references}})"
        )
    };
    let of_class = files(method.split('/').next().unwrap_or(method));
    let (_, found) = cell(&of_class)?;
    let first = start.elapsed().as_secs_f64();
    let (repeat, _) = cell(&of_class)?;
    let (search, _) = cell(&format!("len(s.lsp.find_symbol({:?}, include_kinds=[5]).symbols)", tree.class))?;
    let (_, memory) = cell(PEAK_MIB)?;
    let callers = if is_default || subject.can(MEMBER_REFERENCES) { cell(&files(method))?.1 } else { 0.0 };
    Ok([first, found, repeat, search, memory, callers])
}
