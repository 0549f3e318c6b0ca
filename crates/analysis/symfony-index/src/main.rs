//! `php-serena-symfony ROOT`: a JSON question on each line of stdin, and its answer on a line of stdout.

use std::io::Write;
use std::path::PathBuf;
use std::process::ExitCode;

use php_serena_symfony::{Answer, Client, Files, Request, serve};

const EXIT_USAGE: u8 = 2;

fn main() -> ExitCode {
    let Some(root) = std::env::args_os().nth(1).map(PathBuf::from).filter(|root| root.is_dir()) else {
        eprintln!("error: no project folder was given\nhint: echo '{{\"query\": \"check\"}}' | php-serena-symfony .");
        return ExitCode::from(EXIT_USAGE);
    };
    let mut files = Files::new(root);
    let served = serve(&mut files, &mut Stdio { has_reader: true });
    // Freeing every file's facts one by one would only delay the exit.
    std::mem::forget(files);
    if served { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}

struct Stdio {
    has_reader: bool,
}

impl Client for Stdio {
    fn next_request(&mut self) -> Option<Request> {
        while self.has_reader {
            let line = std::io::stdin().lines().next()?.ok()?;
            match serde_json::from_str(&line) {
                Ok(request) => return Some(request),
                Err(error) => self.receive(&Answer::Error { error: error.to_string() }),
            }
        }
        None
    }

    fn receive(&mut self, answer: &Answer) {
        self.has_reader = print(answer).is_ok();
    }
}

fn print(answer: &Answer) -> std::io::Result<()> {
    let line = serde_json::to_string(answer)?;
    writeln!(std::io::stdout(), "{line}")
}
