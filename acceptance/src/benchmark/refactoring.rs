//! A rename across many files, and JavaScript's references without a project file. Both on generated projects.

use std::time::Instant;

use super::figures::{RUNS, median, print_row};
use super::repl::{Repl, Side};
use crate::checkout::Checkout;
use crate::outcome::{Outcome, same};
use crate::subject::Subject;

const CALLERS: usize = 600;
const SCRIPTS: usize = 3000;
const SCRIPT_FOLDERS: usize = 30;
const SCRIPTS_PER_IMPORTER: usize = 10;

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

pub fn script_references(subject: &Subject) -> Outcome {
    let unconfigured = script_project()?;
    let configured = script_project()?;
    configured.write("tsconfig.json", r#"{"compilerOptions": {"allowJs": true, "noEmit": true}}"#)?;
    let (mut without, mut with) = (Vec::new(), Vec::new());
    for _ in 0..RUNS {
        without.push(time_script_references(subject, &unconfigured)?);
        with.push(time_script_references(subject, &configured)?);
    }
    let name = format!("JavaScript references in {SCRIPTS} files, with no tsconfig beside one");
    print_row(&name, "s", median(without), median(with), 1.0 / 1.5);
    Ok(())
}

fn script_project() -> Outcome<Checkout> {
    let project = Checkout::empty()?;
    project.write("lib/format.js", "export function shout(text) {\n    return text.toUpperCase();\n}\n")?;
    for number in 0..SCRIPTS {
        let is_importer = number % SCRIPTS_PER_IMPORTER == 0;
        let import = if is_importer { "import { shout } from '../lib/format.js';\n" } else { "" };
        let code = format!("{import}export function page{number}(title) {{\n    return title + {number};\n}}\n");
        project.write(&format!("part{}/page{number}.js", number % SCRIPT_FOLDERS), code)?;
    }
    Ok(project)
}

fn time_script_references(subject: &Subject, project: &Checkout) -> Outcome<f64> {
    let start = Instant::now();
    let mut repl = Repl::start(&mut subject.program(&project.root, &["run", ".", "--languages=typescript"]))?;
    let count = repl.cell("len(s.lsp.find_referencing_symbols('shout', 'lib/format.js').references)")?;
    let seconds = start.elapsed().as_secs_f64();
    same("the importers", count.value, (SCRIPTS / SCRIPTS_PER_IMPORTER).to_string())?;
    Ok(seconds)
}
