//! Where projects keep secrets, by the conventions of dotenv, Symfony and Composer, and where packages are installed.

mod dotenv;

use std::path::{Component, Path, PathBuf};

use report::{Error, Result};

use crate::sandbox::{Ecosystem, Secret, When};

pub const ECOSYSTEM: Ecosystem = Ecosystem { secret, package_depth };

const NOTICE: &str = "Masked by the sandbox. Only the user can give this file back, with `--expose`.";
/// A file with such an ending is made to be committed.
const TEMPLATE_ENDINGS: [&str; 4] = [".dist", ".example", ".sample", ".template"];

/// A copy that an editor or a person has made beside such a file counts too, as `.env.local~` or `auth.json.bak`.
fn secret(folder: &Path, name: &str) -> Option<Secret> {
    let secret = by_name(folder, name).or_else(|| by_name(folder, name.strip_prefix(['.', '#'])?))?;
    let is_template = TEMPLATE_ENDINGS.iter().any(|ending| name.ends_with(ending));
    Some(if is_template { Secret { when: When::Ignored, ..secret } } else { secret })
}

fn by_name(folder: &Path, name: &str) -> Option<Secret> {
    let untracked = |stand_in| Some(Secret { when: When::Untracked, stand_in });
    if let Some(rest) = name.strip_prefix(".env") {
        return dotenv_file(rest);
    }
    if name.contains(".decrypt.private.php") && !name.starts_with("test.") {
        return untracked(empty_php);
    }
    // Elsewhere that name is often a catalogue of translations.
    let is_composers =
        || folder.join("composer.json").exists() || folder.ends_with(".composer") || folder.ends_with("composer");
    if name.starts_with("auth.json") && is_composers() {
        return untracked(|_| "{}\n".to_owned());
    }
    None
}

/// `rest` follows `.env` in its name.
fn dotenv_file(rest: &str) -> Option<Secret> {
    // Such as `.envrc` and `.environment`.
    let is_another_word = rest.starts_with(|letter: char| letter.is_ascii_alphabetic());
    if is_another_word || matches!(rest, ".test" | ".test.local") {
        return None;
    }
    let when = if rest.contains(".local") { When::Untracked } else { When::Ignored };
    let stand_in: fn(&[u8]) -> String = match rest.rsplit('.').next() {
        Some("php") => empty_php,
        // A swap file is an editor's own format.
        Some("swp" | "swo" | "kate-swp") => |_| String::new(),
        _ => |content| format!("{}# {NOTICE}\n", dotenv::names_alone(&String::from_utf8_lossy(content))),
    };
    Some(Secret { when, stand_in })
}

/// Symfony then reads the `.env` files in place of a dumped one, and says that a vault has no key.
fn empty_php(_content: &[u8]) -> String {
    format!("<?php\n\n// {NOTICE}\nreturn null;\n")
}

/// A folder called `vendor` can also be the project's own, such as `templates/vendor`.
fn package_depth(folder: &Path) -> Option<usize> {
    if folder.ends_with("node_modules") {
        return Some(0);
    }
    (folder.ends_with("vendor") && folder.with_file_name("composer.json").exists()).then_some(2)
}

/// A value of `--expose`, relative to `checkout`. The file may come later, or be in another worktree.
pub fn exposed(checkout: &Path, given: &Path) -> Result<PathBuf> {
    let inside = given.strip_prefix(checkout).unwrap_or(given);
    let relative: PathBuf = inside.components().filter(|part| *part != Component::CurDir).collect();
    let path = checkout.join(&relative);
    let name = path.file_name().unwrap_or_default().to_string_lossy().to_ascii_lowercase();
    let cause = if !relative.components().all(|part| matches!(part, Component::Normal(_))) {
        "is not inside the workspace"
    } else if secret(&path.with_file_name(""), &name).is_none() {
        "is not a file that the sandbox masks"
    } else {
        return Ok(relative);
    };
    Err(Error::usage(format!("`{}` {cause}", given.display()))
        .hint("give `--expose` a path from the workspace, such as `.env.local`; `doctor` lists them"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn secrets_are_known_by_name_and_the_test_environment_keeps_its_own() {
        let folder = tempfile::tempdir().unwrap();
        let when = |name| secret(folder.path(), name).map(|secret| secret.when);
        for name in [".env.local", ".env.prod.local", ".env.local.php", ".env.local~", "prod.decrypt.private.php"] {
            assert_eq!(when(name), Some(When::Untracked), "{name}");
        }
        assert_eq!(when("..env.local.kate-swp"), Some(When::Untracked));
        for name in [".env", ".env.prod", ".env.bak", "#.env#", ".env.local.dist"] {
            assert_eq!(when(name), Some(When::Ignored), "{name}");
        }
        for name in [".env.test", ".env.test.local", "test.decrypt.private.php", ".envrc", "auth.json", "a.php"] {
            assert_eq!(when(name), None, "{name}");
        }
        std::fs::write(folder.path().join("composer.json"), "{}").unwrap();
        assert_eq!([when("auth.json"), when(".auth.json.swp")], [Some(When::Untracked); 2]);
    }

    #[test]
    fn only_a_secret_in_the_workspace_can_be_exposed() {
        let expose = |given: &str| exposed(Path::new("/w"), Path::new(given)).map_err(|error| error.message);
        for given in ["app/.env.local", "./app/.env.local", "/w/app/.env.local"] {
            assert_eq!(expose(given), Ok("app/.env.local".into()));
        }
        for given in ["../.env.local", "/other/.env.local"] {
            assert_eq!(expose(given), Err(format!("`{given}` is not inside the workspace")));
        }
        assert_eq!(expose(".git"), Err("`.git` is not a file that the sandbox masks".into()));
    }
}
