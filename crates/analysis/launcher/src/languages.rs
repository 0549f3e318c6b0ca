//! Decides which language servers to start.

use crate::survey::Survey;
use crate::{Refusal, Result};

const TYPESCRIPT: &str = "typescript";

/// `asked` comes from the flag or the project's settings. When it is empty, the project's files decide.
pub fn choose(asked: &[String], offered: &[&str], survey: &Survey, notes: &mut Vec<String>) -> Result<Vec<String>> {
    let default_php = offered.iter().copied().find(|name| name.starts_with("php")).unwrap_or("php");
    let mut wanted: Vec<String> =
        asked.iter().map(|name| name.trim().to_lowercase()).filter(|name| !name.is_empty()).collect();
    if wanted.is_empty() {
        // Serena cannot edit even a text file without one language server.
        if survey.has_php || !survey.has_typescript {
            wanted.push(default_php.to_owned());
        }
        if survey.has_typescript {
            wanted.push(TYPESCRIPT.to_owned());
        }
    }
    let mut chosen: Vec<String> = Vec::new();
    for name in &wanted {
        let backend = match name.as_str() {
            "javascript" => TYPESCRIPT,
            // Serena's own `php` is Intelephense, which may not be redistributed. Most projects mean only "PHP".
            "php" => {
                notes.push(format!("`php` is served by `{default_php}`"));
                default_php
            }
            other => other,
        };
        if !offered.contains(&backend) {
            let hint = hint_for_missing(backend, offered);
            return Err(Refusal::new(format!("this image has no language server `{name}`"), hint));
        }
        if !chosen.iter().any(|known| known == backend) {
            chosen.push(backend.to_owned());
        }
    }
    let for_php: Vec<&String> = chosen.iter().filter(|name| name.starts_with("php")).collect();
    if let [first, second, ..] = for_php[..] {
        return Err(Refusal::new(format!("both `{first}` and `{second}` would serve PHP"), "choose one of them"));
    }
    Ok(chosen)
}

fn hint_for_missing(backend: &str, offered: &[&str]) -> String {
    let choices = format!("choose from `{}` with `--languages`", offered.join(","));
    let image = match backend {
        "php_phpactor" => "php-serena/8.5-trixie-phpactor",
        "php_mago" => "php-mago-serena/8.5-trixie",
        "php_phpantom" => "php-serena/8.5-trixie",
        _ => return choices,
    };
    format!("use the image `{image}`, or {choices}")
}
