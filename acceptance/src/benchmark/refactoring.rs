//! A rename across the many files of a generated project.

use super::figures::{RUNS, median, print_row};
use super::repl::{Repl, Side};
use crate::checkout::Checkout;
use crate::outcome::Outcome;
use crate::subject::Subject;

const CALLERS: usize = 600;

pub fn rename(subject: &Subject) -> Outcome {
    let (mut ours, mut stock) = (Vec::new(), Vec::new());
    for _ in 0..RUNS {
        let our_project = Checkout::with_callers(CALLERS)?;
        let stock_project = Checkout::with_callers(CALLERS)?;
        ours.push(time_rename(subject, &our_project, Side::Ours)?);
        stock.push(time_rename(subject, &stock_project, Side::Stock)?);
        our_project.must_equal(&stock_project.snapshot()?)?;
    }
    print_row(&format!("rename across {CALLERS} files"), "s", median(ours), median(stock), 3.0);
    Ok(())
}

fn time_rename(subject: &Subject, project: &Checkout, side: Side) -> Outcome<f64> {
    let mut repl = Repl::start_side(subject, &project.root, side, true)?;
    // The first query waits for the index, which is no part of the rename.
    repl.cell("s.lsp.get_symbols_overview('src/Greeter.php')")?;
    Ok(repl.cell("s.lsp.rename_symbol('Greeter/greet', 'src/Greeter.php', 'salute')")?.seconds)
}
