//! `php-serena-analyser ROOT [WORKSPACE [EXCLUSION…]]` answers each line of stdin, a JSON request, on a line of stdout.

use std::io::{Error, Write};
use std::path::PathBuf;
use std::process::ExitCode;

use php_serena_analyser::{Analyser, Project, builtins_from_php};

/// The facts are millions of small objects, which this allocator hands out quickly and keeps close together.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

const EXIT_USAGE: u8 = 2;

fn main() -> ExitCode {
    let mut arguments = std::env::args_os().skip(1);
    let Some(root) = arguments.next().map(PathBuf::from).and_then(|root| root.canonicalize().ok()) else {
        eprintln!("error: no project folder was given\nhint: run `php-serena-analyser .`");
        return ExitCode::from(EXIT_USAGE);
    };
    let workspace = arguments.next().map_or_else(|| root.clone(), PathBuf::from);
    let excluded: Vec<String> = arguments.map(|line| line.to_string_lossy().into_owned()).collect();
    match serve(Project::new(root, &excluded), workspace) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: the analyser has ended: {error}");
            ExitCode::FAILURE
        }
    }
}

fn serve(project: Project, workspace: PathBuf) -> Result<(), Error> {
    let analyser = Analyser::start(project, workspace, builtins_from_php)?;
    for line in std::io::stdin().lines() {
        let reply = analyser.answer_json(&line?)?;
        writeln!(std::io::stdout(), "{}", serde_json::to_string(&reply)?)?;
    }
    // Freeing every file's facts one by one would only delay the exit.
    std::mem::forget(analyser);
    Ok(())
}
