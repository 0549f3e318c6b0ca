//! Which names a rename can give.

use syntax::paths;

use super::sightings::callable_kind;
use super::{Kind, Refusable};
use crate::conventions::shared::Model;
use crate::conventions::twig_callables::is_built_in;

#[rustfmt::skip]
const TWIG_WORDS: &[&str] = &[
    "FALSE", "NONE", "NULL", "TRUE", "and", "false", "in", "is", "matches", "none", "not", "null", "or", "true", "xor",
];

/// Defining `router.request_context.host` is how an application tells Symfony something. Its own names begin with `app`.
pub fn may_be_a_packages(kind: Kind, name: &str) -> bool {
    matches!(kind, Kind::Service | Kind::Parameter) && !name.starts_with("app.") && !name.starts_with("app_")
}

pub fn refuse_invalid(kind: Kind, old: &str, new: &str) -> Refusable<()> {
    if kind == Kind::Service && old.contains('\\') {
        return Err(format!("the id `{old}` is a class's name; rename the class"));
    }
    let others = match kind {
        Kind::Template => "_.-/@",
        Kind::Route | Kind::Service | Kind::Parameter | Kind::Translation => "_.-",
        Kind::Component => "_:-",
        Kind::StimulusController => "-",
        _ => "_",
    };
    let has_valid_letters = new.chars().all(|letter| letter.is_alphanumeric() || others.contains(letter));
    let has_valid_start = new.starts_with(|first: char| first.is_alphabetic() || "_@".contains(first));
    let has_valid_end = kind != Kind::Translation || !(new.ends_with('.') || new.contains(".."));
    let is_plain_path = new.split(['/', ':']).all(|part| !matches!(part, "" | "." | ".."));
    if !(has_valid_letters && has_valid_start && has_valid_end && is_plain_path)
        || (kind == Kind::Template && !new.ends_with(".twig"))
    {
        return Err(format!("`{new}` is not a valid name for `{old}`"));
    }
    if kind == Kind::StimulusController && !is_identifier(new) {
        return Err(format!(
            "`{new}` is no identifier; write it in lower case, with `-` between words and `--` after a folder"
        ));
    }
    if callable_kind(kind).is_some() && old.contains([' ', '*']) {
        return Err(format!("the uses of `{old}`, a name with a space or a `*`, cannot be rewritten"));
    }
    if callable_kind(kind).is_some() && TWIG_WORDS.contains(&new) {
        return Err(format!("`{new}` is a word of Twig's own"));
    }
    if kind == Kind::Template && format_of(old) != format_of(new) {
        return Err(format!("Twig escapes by a template's ending, so `{new}` must end as `{old}` does"));
    }
    if old == new {
        return Err(format!("`{old}` already has that name"));
    }
    Ok(())
}

/// HTML puts the names of attributes into lower case, and an identifier is a part of those.
fn is_identifier(name: &str) -> bool {
    let is_word = |word: &str| {
        !word.is_empty() && word.chars().all(|letter| letter.is_ascii_lowercase() || letter.is_ascii_digit())
    };
    name.split("--").flat_map(|part| part.split('-')).all(is_word)
}

/// `html` of `show.html.twig`.
fn format_of(template: &str) -> Option<&str> {
    let (_, format) = paths::file_name(template).strip_suffix(".twig")?.rsplit_once('.')?;
    Some(format)
}

pub fn refuse_provided(model: &Model<'_>, kind: Kind, new: &str) -> Refusable<()> {
    let is_provided = match (kind, callable_kind(kind)) {
        (_, Some(callable)) => is_built_in(callable, new) || model.provided_callables().has(callable, new),
        (Kind::Service, _) => model.services.find(&model.app, new).is_some(),
        (Kind::Parameter, _) => new.starts_with("kernel."),
        _ => false,
    };
    if is_provided { Err(format!("the name `{new}` is taken by Symfony, Twig or a package")) } else { Ok(()) }
}
