//! `cargo xtask bench runtime`: the public runner beside stock Serena, in the same image and sandbox, on the same
//! language server. A figure counts only if our answer has all of the other's.

mod backends;
mod refactoring;
mod repl;

use std::collections::BTreeSet;
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::Instant;

use engine::Container;
use serde_json::json;

use self::repl::Repl;
use crate::checkout::{Checkout, walk};
use crate::subject::Subject;
use crate::{Outcome, same};

const RUNS: usize = 3;
const LANGUAGES: &str = "--languages=php_phpantom";

/// Serena's own command, with the launcher's settings, and with the plugin off the import path.
const STOCK: &str = r#"
php-serena-launcher --prepare --languages=php_phpantom "$@" >/dev/null
HOME=/tmp SERENA_HOME=/tmp/php-serena/serena SERENA_USAGE_REPORTING=false exec /opt/serena/environment/bin/python -I -c "
import sys
sys.path.remove('/opt/serena/plugin')
from serena.cli import top_level
top_level(['start-mcp-server', '--project', '/workspace'])""#;

struct Tree<'a> {
    title: &'a str,
    root: &'a Path,
    /// A method and its file.
    method: (&'a str, &'a str),
    /// A class with many uses, and its file.
    much_used: (&'a str, &'a str),
    class: &'a str,
}

/// Seconds, apart from `memory`.
#[derive(Default)]
struct Run {
    initialize: f64,
    first: f64,
    repeat: f64,
    search: f64,
    trivial: f64,
    memory: f64,
    references: BTreeSet<String>,
    symbols: String,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Side {
    Ours,
    Stock,
}

pub fn run(subject: &Subject) -> Outcome {
    let fixture = Checkout::install(subject)?;
    let large = Checkout::copy_of(&subject.options.inputs.join("large"))?;
    let small = Tree {
        title: "fixture",
        root: &fixture.root,
        method: ("Greeter/greet", "demo/src/Service/Greeter.php"),
        much_used: ("Greeter", "demo/src/Service/Greeter.php"),
        class: "LabController",
    };
    let tree = Tree {
        title: "large tree",
        root: &large.root,
        method: ("Request/getPathInfo", "src/Component/HttpFoundation/Request.php"),
        much_used: ("Request", "src/Component/HttpFoundation/Request.php"),
        class: "RouterListener",
    };
    if subject.backend() != "php_phpantom" {
        return [small, tree].iter().try_for_each(|tree| backends::compare(subject, tree));
    }
    symfony_index(subject, &small)?;
    symfony_index(subject, &tree)?;
    let (on_small, on_large) = (compare(subject, &small)?, compare(subject, &tree)?);
    // Twice the time for a hundred times the files is flat.
    row("start to initialize, large tree beside fixture", "s", on_large.initialize, on_small.initialize, 0.5);
    much_used_class(subject, &tree)?;
    cache_check(subject, &large)?;
    refactoring::rename(subject)?;
    refactoring::script_references(subject)?;

    let files = walk(&large.root.join("src"))?;
    eprintln!("the large tree has {} files", files.iter().filter(|(path, _)| path.is_file()).count());
    for (path, name) in files.iter().filter(|(path, _)| path.is_file()) {
        let text = String::from_utf8_lossy(&fs_err::read(path)?).into_owned();
        for copy in 1..10 {
            large.write(
                &format!("copy{copy}/{}", name.display()),
                text.replace("Symfony\\", &format!("Copy{copy}\\")),
            )?;
        }
    }
    let tenfold = measure(subject, &tree, Side::Ours)?;
    row("first references at ten times the tree, beside once", "s", tenfold.first, on_large.first, 0.25);
    row("first find_symbol at ten times the tree, beside once", "s", tenfold.search, on_large.search, 0.1);
    row("peak memory at ten times the tree, beside once", "MiB", tenfold.memory, on_large.memory, 0.1);
    Ok(())
}

fn row(name: &str, unit: &str, ours: f64, baseline: f64, target: f64) {
    println!("{}", json!({ "name": name, "unit": unit, "ours": ours, "baseline": baseline, "target": target }));
}

fn median(mut all: Vec<f64>) -> f64 {
    all.sort_by(f64::total_cmp);
    all[all.len() / 2]
}

/// Prints the rows of one tree, and gives our medians.
fn compare(subject: &Subject, tree: &Tree<'_>) -> Outcome<Run> {
    let (mut ours, mut stock) = (Vec::new(), Vec::new());
    for _ in 0..RUNS {
        let pair = (measure(subject, tree, Side::Ours)?, measure(subject, tree, Side::Stock)?);
        has_all_of_stocks(&pair.0.references, &pair.1.references)?;
        same("our symbols, beside stock Serena's", &pair.0.symbols, &pair.1.symbols)?;
        ours.push(pair.0);
        stock.push(pair.1);
    }
    let figure = |name: &str, unit: &str, of: fn(&Run) -> f64, target: f64| {
        let [ours, stock] = [&ours, &stock].map(|runs| median(runs.iter().map(of).collect()));
        row(&format!("{name}, {}", tree.title), unit, ours, stock, target);
        ours
    };
    let is_large = tree.title != "fixture";
    Ok(Run {
        initialize: figure("start to initialize", "s", |run| run.initialize, 5.0),
        first: figure("start to first complete references", "s", |run| run.first, if is_large { 3.0 } else { 2.0 }),
        repeat: figure("repeated references", "s", |run| run.repeat, 5.0),
        search: figure("first find_symbol with no path", "s", |run| run.search, if is_large { 10.0 } else { 1.0 }),
        trivial: figure("trivial cell", "s", |run| run.trivial, 5.0),
        memory: figure("peak memory", "MiB", |run| run.memory, 1.0 / 1.1),
        ..Run::default()
    })
}

fn has_all_of_stocks(ours: &BTreeSet<String>, stock: &BTreeSet<String>) -> Outcome {
    same("whether stock Serena found references", stock.is_empty(), false)?;
    same("the references that only stock Serena found", stock.difference(ours).collect::<Vec<_>>(), Vec::new())
}

/// Stock Serena's container lasts as long as the second value.
fn start(subject: &Subject, root: &Path, side: Side, writable: bool) -> Outcome<(Repl, Option<Container>)> {
    let access = if writable { "--write" } else { "--read-only" };
    if side == Side::Ours {
        return Ok((Repl::start(&mut subject.program(root, &["run", ".", LANGUAGES, access]))?, None));
    }
    let container = subject.engine.create(&subject.sandbox(root, writable, &["sh", "-ec", STOCK, "sh", access]))?;
    Ok((Repl::start(&mut container.start())?, Some(container)))
}

/// A cell whose value has `PATH:LINE` for each reference, a line each.
fn references_cell(symbol: (&str, &str)) -> String {
    format!("[f'{{r.symbol.relative_path}}:{{r.line}}' for r in s.lsp.find_referencing_symbols{symbol:?}.references]")
}

fn much_used_class(subject: &Subject, tree: &Tree<'_>) -> Outcome {
    let timed = |side: Side| -> Outcome<(f64, BTreeSet<String>)> {
        let started = Instant::now();
        let (mut repl, _container) = start(subject, tree.root, side, false)?;
        let (_, answer) = repl.cell(&references_cell(tree.much_used))?;
        Ok((started.elapsed().as_secs_f64(), answer.lines().map(str::to_owned).collect()))
    };
    let (mut ours, mut stock) = (Vec::new(), Vec::new());
    for _ in 0..RUNS {
        let pair = (timed(Side::Ours)?, timed(Side::Stock)?);
        has_all_of_stocks(&pair.0.1, &pair.1.1)?;
        ours.push(pair.0.0);
        stock.push(pair.1.0);
    }
    row(
        &format!("start to the references of a much-used class, {}", tree.title),
        "s",
        median(ours),
        median(stock),
        2.0,
    );
    Ok(())
}

fn measure(subject: &Subject, tree: &Tree<'_>, side: Side) -> Outcome<Run> {
    let started = Instant::now();
    let (mut repl, _container) = start(subject, tree.root, side, false)?;
    let initialize = started.elapsed().as_secs_f64();
    let references = references_cell(tree.method);
    let (_, answer) = repl.cell(&references)?;
    let first = started.elapsed().as_secs_f64();
    let mut timed = |code: &str, times: usize| {
        Ok::<_, Box<dyn std::error::Error>>(median((0..times).map(|_| Ok(repl.cell(code)?.0)).collect::<Outcome<_>>()?))
    };
    let (repeat, trivial) = (timed(&references, 3)?, timed("1 + 1", 15)?);
    let (search, symbols) = repl.cell(&format!(
        "str(sorted(x.relative_path for x in s.lsp.find_symbol({:?}, include_kinds=[5]).symbols))",
        tree.class
    ))?;
    let references = answer.lines().map(str::to_owned).collect();
    Ok(Run { initialize, first, repeat, search, trivial, memory: repl.peak_mib()?, references, symbols })
}

fn cache_check(subject: &Subject, large: &Checkout) -> Outcome {
    let timed = |command: &mut Command| -> Outcome<f64> {
        let start = Instant::now();
        same(&format!("whether {command:?} succeeded"), command.stdout(Stdio::null()).status()?.success(), true)?;
        Ok(start.elapsed().as_secs_f64())
    };
    let mut warm =
        subject.program(&large.root, &["warm", "--workspace=.", LANGUAGES, "--cache-dir", &large.beside("cache")]);
    let mut hash = Command::new("find");
    hash.args([".", "-type", "f", "-exec", "sha256sum", "{}", "+"]).current_dir(&large.root);
    eprintln!("warming the large tree took {:.1} s", timed(&mut warm)?);
    let [ours, baseline] =
        [warm, hash].map(|mut command| (0..9).map(|_| timed(&mut command)).collect::<Outcome<_>>().map(median));
    row("cache check, beside sha256sum, large tree", "s", ours?, baseline?, 5.0);
    Ok(())
}

/// A new process reads every file and answers `check`, which needs every link. Nothing of it runs at start-up.
fn symfony_index(subject: &Subject, tree: &Tree<'_>) -> Outcome {
    let script = r#"
        timed() { start=$(date +%s%N); "$@" >/dev/null || [ "$1" = rg ]; printf '%s ' $(($(date +%s%N) - start)); }
        for run in 1 2 3 4 5; do
            echo '{"query": "check"}' | timed php-serena-symfony .
            timed rg --count 'no such text' .
        done"#;
    let said = subject.shell(tree.root, false, script)?;
    let times: Vec<f64> = said.split_whitespace().map(|it| Ok(it.parse::<f64>()? / 1e9)).collect::<Outcome<_>>()?;
    let [ours, ripgrep] = [0, 1].map(|side| median(times.iter().skip(side).step_by(2).copied().collect()));
    row(&format!("cold Symfony check, beside ripgrep, {}", tree.title), "s", ours, ripgrep, 1.0 / 3.0);
    Ok(())
}
