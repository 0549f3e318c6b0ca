//! `php-serena-index ROOT`: a JSON request on each line of stdin, and its reply on a line of stdout.

use std::io::{Error, Write};
use std::path::PathBuf;
use std::process::ExitCode;

use php_serena_index::{Index, builtins_from_php};

fn main() -> ExitCode {
    let Some(root) = std::env::args_os().nth(1).map(PathBuf::from).filter(|root| root.is_dir()) else {
        eprintln!("error: no project folder was given\nhint: run `php-serena-index .`");
        return ExitCode::from(2);
    };
    match serve(root) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: the PHP index has ended: {error}");
            ExitCode::FAILURE
        }
    }
}

fn serve(root: PathBuf) -> Result<(), Error> {
    let mut index = Index::new(root, builtins_from_php)?;
    for line in std::io::stdin().lines() {
        let request = serde_json::from_str(&line?)?;
        let reply = index.answer(&request);
        writeln!(std::io::stdout(), "{}", serde_json::to_string(&reply)?)?;
    }
    Ok(())
}
