//! `php-serena-symfony ROOT`: a JSON question on each line of stdin, and its answer on a line of stdout.

use std::io::Write;
use std::process::ExitCode;

use php_serena_symfony::{Files, answer};
use serde_json::json;

fn main() -> ExitCode {
    let Some(root) = std::env::args_os().nth(1).filter(|root| std::path::Path::new(root).is_dir()) else {
        eprintln!("error: no project folder was given\nhint: echo '{{\"query\": \"check\"}}' | php-serena-symfony .");
        return ExitCode::from(2);
    };
    let mut files = Files::new(root.into());
    for line in std::io::stdin().lines().map_while(Result::ok) {
        let answered = serde_json::from_str(&line).map_err(|it| it.to_string()).and_then(|it| answer(&mut files, &it));
        let text = answered.unwrap_or_else(|error| json!({ "error": error })).to_string();
        if writeln!(std::io::stdout(), "{text}").is_err() {
            break;
        }
    }
    ExitCode::SUCCESS
}
