//! A rename across many files, and JavaScript's references without a project file. Both on generated projects.

use std::time::Instant;

use super::repl::Repl;
use super::{RUNS, Side, median, row, start};
use crate::checkout::Checkout;
use crate::subject::Subject;
use crate::{Outcome, same};

const CALLERS: usize = 600;
const SCRIPTS: usize = 3000;

pub fn rename(subject: &Subject) -> Outcome {
    let (mut ours, mut stock) = (Vec::new(), Vec::new());
    for _ in 0..RUNS {
        let projects = [Checkout::with_callers(CALLERS)?, Checkout::with_callers(CALLERS)?];
        for (side, project, times) in [(Side::Ours, &projects[0], &mut ours), (Side::Stock, &projects[1], &mut stock)] {
            let (mut repl, _container) = start(subject, &project.root, side, true)?;
            repl.cell("s.lsp.get_symbols_overview('src/Greeter.php')")?;
            times.push(repl.cell("s.lsp.rename_symbol('Greeter/greet', 'src/Greeter.php', 'salute')")?.0);
        }
        projects[0].must_equal(&projects[1].snapshot()?)?;
    }
    row(&format!("rename across {CALLERS} files"), "s", median(ours), median(stock), 3.0);
    Ok(())
}

pub fn script_references(subject: &Subject) -> Outcome {
    let [loose, configured] = [Checkout::empty()?, Checkout::empty()?];
    configured.write("tsconfig.json", r#"{"compilerOptions": {"allowJs": true, "noEmit": true}}"#)?;
    for project in [&loose, &configured] {
        project.write("lib/format.js", "export function shout(text) {\n    return text.toUpperCase();\n}\n")?;
        for number in 0..SCRIPTS {
            let uses = if number % 10 == 0 { "import { shout } from '../lib/format.js';\n" } else { "" };
            let code = format!("{uses}export function page{number}(title) {{\n    return title + {number};\n}}\n");
            project.write(&format!("part{}/page{number}.js", number % 30), code)?;
        }
    }
    let mut times = [Vec::new(), Vec::new()];
    for _ in 0..RUNS {
        for (project, times) in [&loose, &configured].into_iter().zip(&mut times) {
            let started = Instant::now();
            let mut repl = Repl::start(&mut subject.program(&project.root, &["run", ".", "--languages=typescript"]))?;
            let (_, count) = repl.cell("len(s.lsp.find_referencing_symbols('shout', 'lib/format.js').references)")?;
            times.push(started.elapsed().as_secs_f64());
            same("the importers", count, (SCRIPTS / 10).to_string())?;
        }
    }
    let [without, with] = times.map(median);
    row(
        &format!("JavaScript references in {SCRIPTS} files, with no tsconfig beside one"),
        "s",
        without,
        with,
        1.0 / 1.5,
    );
    Ok(())
}
