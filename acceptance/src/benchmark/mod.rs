//! `cargo xtask bench runtime`: the public runner beside stock Serena, in the same image and sandbox, on the same
//! language server. A figure counts only if our answer has all of the other's.

mod backends;
mod diagnostics;
mod figures;
mod jobs;
mod refactoring;
mod repl;
mod scripts;
mod symfony;
mod tree;

use std::collections::BTreeSet;
use std::process::{Command, Stdio};
use std::time::Instant;

use self::figures::{RUNS, median, median_of, print_row};
use self::repl::{LANGUAGES, Repl, Side};
use self::tree::Tree;
use crate::checkout::{Checkout, files_below};
use crate::outcome::{Outcome, ensure, same};
use crate::subject::Subject;

// The shorter a thing takes, the more runs its median needs.
const TRIVIAL_CELL_RUNS: usize = 15;
const CACHE_CHECK_RUNS: usize = 9;
/// With the tree itself, ten times its size.
const EXTRA_COPIES: usize = 9;

type Part = fn(&Subject) -> Outcome;

/// Seconds, apart from `peak_mib`.
struct Figures {
    initialize: f64,
    first_references: f64,
    repeated_references: f64,
    search: f64,
    trivial_cell: f64,
    peak_mib: f64,
}

struct Run {
    figures: Figures,
    references: BTreeSet<String>,
    symbols: String,
}

pub fn run(subject: &Subject) -> Outcome {
    let only = subject.options.only.as_deref().unwrap_or_default();
    // The jobs come first, so that a wrong folder is refused at once.
    let parts: [(&str, Part); 6] = [
        ("jobs", jobs::run),
        ("diagnostics", diagnostics::compare),
        ("sessions", sessions),
        ("javascript", scripts::references),
        ("symfony", symfony::generated_application),
        ("sylius", symfony::sylius),
    ];
    let chosen: Vec<_> = parts.iter().filter(|(name, _)| name.contains(only)).collect();
    let names = parts.map(|(name, _)| format!("`{name}`")).join(", ");
    ensure(!chosen.is_empty(), format!("`{only}` is in none of the benchmark's parts: {names}"))?;
    chosen.into_iter().try_for_each(|(_, part)| part(subject))
}

fn sessions(subject: &Subject) -> Outcome {
    let fixture_checkout = Checkout::install(subject)?;
    let large_checkout = large_checkout(subject)?;
    let fixture = Tree::fixture(&fixture_checkout.root);
    let large = Tree::large(&large_checkout.root);
    if !has_stock(subject)? {
        backends::compare(subject, &fixture)?;
        return backends::compare(subject, &large);
    }
    symfony::cold_check(subject, &fixture)?;
    symfony::cold_check(subject, &large)?;
    let on_fixture = compare(subject, &fixture)?;
    let on_large = compare(subject, &large)?;
    // Twice the time for a hundred times the files is flat.
    print_row("start to initialize, large tree beside fixture", "s", on_large.initialize, on_fixture.initialize, 0.5);
    much_used_class(subject, &large)?;
    cache_check(subject, &large_checkout)?;
    refactoring::rename(subject)?;

    grow_tenfold(&large_checkout)?;
    let tenfold = measure(subject, &large, Side::Ours)?.figures;
    let name = "first references at ten times the tree, beside once";
    print_row(name, "s", tenfold.first_references, on_large.first_references, 0.25);
    print_row("first find_symbol at ten times the tree, beside once", "s", tenfold.search, on_large.search, 0.1);
    print_row("peak memory at ten times the tree, beside once", "MiB", tenfold.peak_mib, on_large.peak_mib, 0.1);
    Ok(())
}

fn large_checkout(subject: &Subject) -> Outcome<Checkout> {
    Checkout::copy_of(&subject.options.inputs.join("large"))
}

/// Stock Serena is compared on PHPantom alone.
fn has_stock(subject: &Subject) -> Outcome<bool> {
    Ok(subject.backend()? == "php_phpantom")
}

/// Each copy gets a namespace of its own, so that the answers stay the same.
fn grow_tenfold(large: &Checkout) -> Outcome {
    let files = files_below(&large.root.join("src"))?;
    eprintln!("the large tree has {} files", files.len());
    for (path, name) in files {
        let bytes = fs_err::read(path)?;
        let text = String::from_utf8_lossy(&bytes);
        for copy in 1..=EXTRA_COPIES {
            let renamed = text.replace("Symfony\\", &format!("Copy{copy}\\"));
            large.write(&format!("copy{copy}/{}", name.display()), renamed)?;
        }
    }
    Ok(())
}

/// Prints the rows of one tree, and gives our medians.
fn compare(subject: &Subject, tree: &Tree<'_>) -> Outcome<Figures> {
    let (mut our_figures, mut stock_figures) = (Vec::new(), Vec::new());
    for _ in 0..RUNS {
        let ours = measure(subject, tree, Side::Ours)?;
        let stock = measure(subject, tree, Side::Stock)?;
        must_include_stock(&ours.references, &stock.references)?;
        same("our symbols, beside stock Serena's", &ours.symbols, &stock.symbols)?;
        our_figures.push(ours.figures);
        stock_figures.push(stock.figures);
    }
    let (ours, stock) = (medians(&our_figures), medians(&stock_figures));
    let (references_target, search_target) = if tree.is_large { (3.0, 10.0) } else { (2.0, 1.0) };
    for (name, unit, ours, stock, target) in [
        ("start to initialize", "s", ours.initialize, stock.initialize, 5.0),
        ("start to first complete references", "s", ours.first_references, stock.first_references, references_target),
        ("repeated references", "s", ours.repeated_references, stock.repeated_references, 5.0),
        ("first find_symbol with no path", "s", ours.search, stock.search, search_target),
        ("trivial cell", "s", ours.trivial_cell, stock.trivial_cell, 5.0),
        ("peak memory", "MiB", ours.peak_mib, stock.peak_mib, 1.0 / 1.1),
    ] {
        print_row(&format!("{name}, {}", tree.title), unit, ours, stock, target);
    }
    Ok(ours)
}

fn medians(runs: &[Figures]) -> Figures {
    Figures {
        initialize: median(runs.iter().map(|run| run.initialize)),
        first_references: median(runs.iter().map(|run| run.first_references)),
        repeated_references: median(runs.iter().map(|run| run.repeated_references)),
        search: median(runs.iter().map(|run| run.search)),
        trivial_cell: median(runs.iter().map(|run| run.trivial_cell)),
        peak_mib: median(runs.iter().map(|run| run.peak_mib)),
    }
}

fn must_include_stock(ours: &BTreeSet<String>, stock: &BTreeSet<String>) -> Outcome {
    ensure(!stock.is_empty(), "stock Serena found no references")?;
    let missed: Vec<_> = stock.difference(ours).collect();
    same("the references that only stock Serena found", missed, Vec::new())
}

fn much_used_class(subject: &Subject, tree: &Tree<'_>) -> Outcome {
    let time_from_start = |side: Side| -> Outcome<(f64, BTreeSet<String>)> {
        let start = Instant::now();
        let mut repl = Repl::start_side(subject, tree.root, side, false)?;
        let references = repl.cell(&tree.much_used_class.references_cell())?;
        Ok((start.elapsed().as_secs_f64(), references.lines()))
    };
    let (mut ours, mut stock) = (Vec::new(), Vec::new());
    for _ in 0..RUNS {
        let (our_seconds, our_references) = time_from_start(Side::Ours)?;
        let (stock_seconds, stock_references) = time_from_start(Side::Stock)?;
        must_include_stock(&our_references, &stock_references)?;
        ours.push(our_seconds);
        stock.push(stock_seconds);
    }
    let name = format!("start to the references of a much-used class, {}", tree.title);
    print_row(&name, "s", median(ours), median(stock), 2.0);
    Ok(())
}

fn measure(subject: &Subject, tree: &Tree<'_>, side: Side) -> Outcome<Run> {
    let start = Instant::now();
    let mut repl = Repl::start_side(subject, tree.root, side, false)?;
    let initialize = start.elapsed().as_secs_f64();

    let references_cell = tree.method.references_cell();
    let references = repl.cell(&references_cell)?;
    let first_references = start.elapsed().as_secs_f64();
    let repeated_references = median_of(RUNS, || Ok(repl.cell(&references_cell)?.seconds))?;
    let trivial_cell = median_of(TRIVIAL_CELL_RUNS, || Ok(repl.cell("1 + 1")?.seconds))?;
    let search = repl.cell(&format!("str(sorted(x.relative_path for x in {}))", tree.search_expression()))?;
    let peak_mib = repl.peak_mib()?;

    let figures =
        Figures { initialize, first_references, repeated_references, search: search.seconds, trivial_cell, peak_mib };
    Ok(Run { figures, references: references.lines(), symbols: search.value })
}

fn cache_check(subject: &Subject, large: &Checkout) -> Outcome {
    let cache = large.beside("cache");
    let mut warm = subject.program(&large.root, &["warm", "--workspace=.", LANGUAGES, "--cache-dir", &cache]);
    let mut hash = Command::new("find");
    hash.args([".", "-type", "f", "-exec", "sha256sum", "{}", "+"]).current_dir(&large.root);

    eprintln!("warming the large tree took {:.1} s", time_command(&mut warm)?);
    let ours = median_of(CACHE_CHECK_RUNS, || time_command(&mut warm))?;
    let baseline = median_of(CACHE_CHECK_RUNS, || time_command(&mut hash))?;
    print_row("cache check, beside sha256sum, large tree", "s", ours, baseline, 5.0);
    Ok(())
}

fn time_command(command: &mut Command) -> Outcome<f64> {
    let start = Instant::now();
    let status = command.stdout(Stdio::null()).status()?;
    let seconds = start.elapsed().as_secs_f64();
    ensure(status.success(), format!("{command:?} ended with {status}"))?;
    Ok(seconds)
}
