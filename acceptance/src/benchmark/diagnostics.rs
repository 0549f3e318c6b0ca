//! Diagnostics for many files in one call, beside stock Serena's for a few, one by one.

use serde_json::json;

use super::figures::{PARITY, RUNS, median, print_row};
use super::repl::{Repl, Side};
use super::{has_stock, large_checkout};
use crate::checkout::{Checkout, files_below};
use crate::outcome::{Outcome, ensure, must_contain, same};
use crate::subject::Subject;

const FOLDER: &str = "src/Component/HttpFoundation";
const OUR_FILES: usize = 34;
/// Stock Serena's wait for diagnostics is longest where none come.
const CLEAN_FILES: [&str; 3] = ["AcceptHeaderItem.php", "ChainRequestMatcher.php", "RequestMatcherInterface.php"];
/// The last of our files, which shows that an empty answer was not simply a quick one.
const BROKEN_FILE: &str = "Broken.php";
const UNKNOWN_CLASS: &str = "NoSuchClass";

pub fn compare(subject: &Subject) -> Outcome {
    if !has_stock(subject)? {
        return Ok(());
    }
    let large = &large_checkout(subject)?;
    let found = files_below(&large.root.join(FOLDER))?;
    let mut files: Vec<_> = found.iter().map(|(_, name)| format!("{FOLDER}/{}", name.display())).collect();
    files.sort();
    files.truncate(OUR_FILES - 1);
    files.push(BROKEN_FILE.to_owned());
    same("the number of files", files.len(), OUR_FILES)?;

    large.write(BROKEN_FILE, format!("<?php\n\nnew {UNKNOWN_CLASS}();\n"))?;
    let (mut ours, mut stock) = (Vec::new(), Vec::new());
    for _ in 0..RUNS {
        let found = indexed(subject, large, Side::Ours)?.cell(&format!("s.lsp.diagnostics({})", json!(files)))?;
        must_contain("our diagnostics", &found.value, UNKNOWN_CLASS)?;
        ours.push(found.seconds);
        stock.push(time_stock(&mut indexed(subject, large, Side::Stock)?)?);
    }

    let name = format!("diagnostics of {OUR_FILES} files, beside {} clean ones, large tree", CLEAN_FILES.len());
    print_row(&name, "s", median(ours), median(stock), PARITY);
    Ok(())
}

fn time_stock(repl: &mut Repl) -> Outcome<f64> {
    let mut seconds = 0.0;
    for file in CLEAN_FILES {
        let found = repl.cell(&format!("s.lsp.get_diagnostics_for_file('{FOLDER}/{file}')"))?;
        ensure(found.value == "{}", format!("`{file}` is not clean: {}", found.value))?;
        seconds += found.seconds;
    }
    Ok(seconds)
}

/// The first query waits for the index, which is no part of the diagnostics.
fn indexed(subject: &Subject, large: &Checkout, side: Side) -> Outcome<Repl> {
    let mut repl = Repl::start_side(subject, &large.root, side, false)?;
    repl.cell("s.lsp.get_symbols_overview('src/Component/Routing/Route.php')")?;
    Ok(repl)
}
