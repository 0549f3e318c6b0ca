//! `php-serena-symfony ROOT`: a JSON question on each line of stdin, and its answer on a line of stdout.

use std::io::Write;
use std::path::PathBuf;
use std::process::ExitCode;

use php_serena_symfony::{Answer, Files, answer};

const EXIT_USAGE: u8 = 2;

fn main() -> ExitCode {
    let Some(root) = std::env::args_os().nth(1).map(PathBuf::from).filter(|root| root.is_dir()) else {
        eprintln!("error: no project folder was given\nhint: echo '{{\"query\": \"check\"}}' | php-serena-symfony .");
        return ExitCode::from(EXIT_USAGE);
    };
    let mut files = Files::new(root);
    for line in std::io::stdin().lines().map_while(Result::ok) {
        let reply = match serde_json::from_str(&line) {
            Ok(request) => answer(&mut files, &request),
            Err(error) => Answer::Error { error: error.to_string() },
        };
        // The reader has gone.
        if print(&reply).is_err() {
            break;
        }
    }
    ExitCode::SUCCESS
}

fn print(answer: &Answer) -> std::io::Result<()> {
    let line = serde_json::to_string(answer)?;
    writeln!(std::io::stdout(), "{line}")
}
