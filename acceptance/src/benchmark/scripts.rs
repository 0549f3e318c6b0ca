//! JavaScript's references in a generated project: beside stock Serena's, and without a project file.

use std::time::Instant;

use super::figures::{RUNS, median, print_row};
use super::repl::{Repl, Side};
use crate::checkout::Checkout;
use crate::outcome::{Outcome, same};
use crate::subject::Subject;

const SCRIPTS: usize = 3000;
const SCRIPT_FOLDERS: usize = 30;
const SCRIPTS_PER_IMPORTER: usize = 10;

pub fn references(subject: &Subject) -> Outcome {
    let unconfigured = project_of_scripts()?;
    let configured = project_of_scripts()?;
    configured.write("tsconfig.json", r#"{"compilerOptions": {"allowJs": true, "noEmit": true}}"#)?;
    let (mut without, mut with, mut stock) = (Vec::new(), Vec::new(), Vec::new());
    for _ in 0..RUNS {
        without.push(time_references(subject, &unconfigured, Side::Ours)?);
        with.push(time_references(subject, &configured, Side::Ours)?);
        // Without a tsconfig, stock Serena finds no importer.
        stock.push(time_references(subject, &configured, Side::Stock)?);
    }
    let with = median(with);
    let name = format!("start to references in {SCRIPTS} JavaScript files, beside stock Serena with its 5.9 server");
    print_row(&name, "s", with, median(stock), 4.0);
    let name = format!("JavaScript references in {SCRIPTS} files, with no tsconfig beside one");
    print_row(&name, "s", median(without), with, 1.0 / 1.5);
    Ok(())
}

fn project_of_scripts() -> Outcome<Checkout> {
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

fn time_references(subject: &Subject, project: &Checkout, side: Side) -> Outcome<f64> {
    let start = Instant::now();
    let mut repl = Repl::start_for_scripts(subject, &project.root, side)?;
    let count = repl.cell("len(s.lsp.find_referencing_symbols('shout', 'lib/format.js').references)")?;
    let seconds = start.elapsed().as_secs_f64();
    same("the importers", count.value, (SCRIPTS / SCRIPTS_PER_IMPORTER).to_string())?;
    Ok(seconds)
}
