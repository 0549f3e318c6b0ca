//! `%parameter%` and `%env(processor:NAME)%`, which any text of the configuration can hold.

/// The names between `%` signs.
pub fn names_in(text: &str) -> Vec<&str> {
    let mut names = Vec::new();
    let mut rest = text;
    while let Some((_, after_opening)) = rest.split_once('%') {
        match after_opening.split_once('%') {
            // `%%` is a percent sign.
            Some(("", after_closing)) => rest = after_closing,
            Some((name, after_closing)) if !name.contains(char::is_whitespace) => {
                names.push(name);
                rest = after_closing;
            }
            _ => rest = after_opening,
        }
    }
    names
}

/// What is inside `env(…)`.
pub fn env_expression(parameter: &str) -> Option<&str> {
    parameter.strip_prefix("env(")?.strip_suffix(')')
}

/// The `NAME` of `int:default:fallback:NAME`.
pub fn env_var_name(expression: &str) -> &str {
    expression.rsplit_once(':').map_or(expression, |(_, name)| name)
}
