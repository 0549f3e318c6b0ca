//! The parameters and variables that a text names between `%` signs.

use source::FileRange;
use syntax::value::Text;

use super::ENV_VAR;
use crate::app::{App, INJECTED, PARAMETER, Strength, Target, env_expression, env_var_name, placeholders};

pub fn link_placeholders(app: &App<'_>, place: &FileRange, text: &Text) {
    for name in placeholders::names_in(text) {
        match env_expression(name) {
            Some(expression) => link_env_expression(app, place, &text.part(expression)),
            None => app.link(PARAMETER.named(text.part(name)), INJECTED, place.clone(), Strength::Required),
        }
    }
}

/// The variable of `default:app.fallback:NAME`, and what its processors name.
pub fn link_env_expression(app: &App<'_>, place: &FileRange, expression: &Text) {
    let link = |target| app.link(target, INJECTED, place.clone(), Strength::Required);
    let words: Vec<&str> = expression.split(':').collect();
    // With `const`, the name is that of a constant of PHP.
    let may_be_unset = words.iter().any(|word| ["const", "default", "defined"].contains(word));
    let strength = if may_be_unset { Strength::Optional } else { Strength::Required };
    app.link(ENV_VAR.named(env_var_name(expression).to_owned()), INJECTED, place.clone(), strength);
    for run in words.windows(3) {
        match run {
            ["default", parameter, _] if !parameter.is_empty() => link(PARAMETER.named(expression.part(parameter))),
            ["enum", class, _] => link(Target::Class(expression.part(class.trim_start_matches('\\')))),
            _ => {}
        }
    }
}
