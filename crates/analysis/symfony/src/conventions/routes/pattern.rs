//! The variables in a route's path or host, and the regular expression that Symfony makes of them.

use std::sync::LazyLock;

use regex_lite::{Captures, Regex, escape};
use syntax::Span;
use syntax::value::Node;

use super::route::{Requirement, Route};

/// As in Symfony's `RouteCompiler`.
const SEPARATORS: &str = "/,;.:-_~+*=@|";

/// `{!name:mapping<requirement>?default}`, of which only the name is needed.
static INLINE_VARIABLE: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"\{(?P<important>!?)(?P<name>\w+)(?::(?P<argument>\w+)(?:\.(?P<field>[\w.]*))?)?(?:<(?P<requirement>.*?)>)?(?:\?(?P<default>[^}]*))?\}")
        .expect("the pattern is valid")
});

/// The variable that gives a controller's argument: `{name}`, or `{variable:name}`.
pub fn variable_for(path: &str, argument: &str) -> Option<String> {
    let mut variables = INLINE_VARIABLE.captures_iter(path);
    let gives_it = |variable: &Captures<'_>| {
        variable["name"] == *argument || variable.name("argument").is_some_and(|name| name.as_str() == argument)
    };
    variables.find(gives_it).map(|variable| variable["name"].to_owned())
}

/// The slice of a pattern in which `{variable:argument}` names this argument.
pub fn mapped_argument<'p>(pattern: &'p str, argument: &str) -> Option<&'p str> {
    let named = INLINE_VARIABLE.captures_iter(pattern).filter_map(|variable| variable.name("argument"));
    named.map(|name| name.as_str()).find(|name| *name == argument)
}

pub fn variables(pattern: &str) -> impl Iterator<Item = &str> {
    split_at_variables(pattern).0.into_iter().map(|variable| variable.name)
}

/// Moves inline requirements and defaults out of the path and the host.
pub fn extract_inline_settings(route: &mut Route) {
    for pattern in [&mut route.path, &mut route.host] {
        for variable in INLINE_VARIABLE.captures_iter(pattern) {
            let name = &variable["name"];
            if let Some(argument) = variable.name("argument") {
                let field = variable.name("field").map_or(name, |field| field.as_str());
                route.mapped_arguments.push((argument.as_str().to_owned(), field.to_owned()));
            }
            if let Some(requirement) = variable.name("requirement") {
                route.requirements.insert(name.to_owned(), Requirement::Pattern(requirement.as_str().to_owned()));
            }
            if let Some(default) = variable.name("default") {
                let value =
                    if default.is_empty() { Node::default() } else { Node::string(Span::DUMMY, default.as_str()) };
                route.defaults.insert(name.to_owned(), value);
            }
        }
        *pattern = INLINE_VARIABLE.replace_all(pattern, "{${important}${name}}").into_owned();
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum Part {
    Path,
    Host,
}

#[derive(Clone, Copy)]
pub enum Requirements {
    Enforced,
    /// A variable that has one matches anything.
    Ignored,
}

struct Variable<'a> {
    text_before: &'a str,
    name: &'a str,
    /// `{!name}`, which cannot be left out.
    is_important: bool,
}

/// `None` if a requirement is computed, or needs what only PCRE has, such as a lookaround.
pub fn compile(route: &Route, part: Part, requirements: Requirements) -> Option<Regex> {
    let (pattern, separator, flags) = match part {
        Part::Path => (&route.path, '/', "s"),
        Part::Host => (&route.host, '.', "si"),
    };
    let (variables, text_after) = split_at_variables(pattern);
    // Built from the end, since a variable is optional only if all that follows it is.
    let mut tail = escape(text_after);
    let mut is_optional = text_after.is_empty() && part == Part::Path;
    let mut next_character = text_after.chars().next();
    for (position, Variable { text_before, name, is_important }) in variables.into_iter().enumerate().rev() {
        let requirement = match (route.requirements.get(name), requirements) {
            (None, _) => up_to_separator(separator, next_character),
            (Some(_), Requirements::Ignored) => ".+".to_owned(),
            (Some(Requirement::Pattern(pattern)), Requirements::Enforced) => without_anchors(pattern).to_owned(),
            (Some(Requirement::Computed), Requirements::Enforced) => return None,
        };
        let group = format!("(?P<{name}>{requirement}){tail}");
        let fixed = text_before.strip_suffix(is_separator).unwrap_or(text_before);
        let leading_separator = escape(&text_before[fixed.len()..]);
        is_optional &= !is_important && route.defaults.contains_key(name);
        tail = if !is_optional {
            format!("{}{group}", escape(text_before))
        } else if position == 0 && fixed.is_empty() {
            // The slash of `/{page}` stays when the page is left out.
            format!("{leading_separator}(?:{group})?")
        } else {
            format!("{}(?:{leading_separator}{group})?", escape(fixed))
        };
        is_optional &= fixed.is_empty();
        next_character = text_before.chars().next().or(next_character);
    }
    Regex::new(&format!("(?{flags})^{tail}$")).ok()
}

/// The variables, and the text after the last.
fn split_at_variables(pattern: &str) -> (Vec<Variable<'_>>, &str) {
    let mut variables = Vec::new();
    let mut rest = pattern;
    while let Some((text_before, after_brace)) = rest.split_once('{')
        && let Some((name, text_after)) = after_brace.split_once('}')
    {
        variables.push(Variable {
            text_before,
            name: name.trim_start_matches('!'),
            is_important: name.starts_with('!'),
        });
        rest = text_after;
    }
    (variables, rest)
}

fn is_separator(character: char) -> bool {
    SEPARATORS.contains(character)
}

/// The requirement of a variable that has none of its own.
fn up_to_separator(separator: char, next_character: Option<char>) -> String {
    let mut stops = String::from(separator);
    stops.extend(next_character.filter(|next| is_separator(*next)));
    format!("[^{}]+", escape(&stops))
}

fn without_anchors(pattern: &str) -> &str {
    let pattern = pattern.trim_start_matches('^').trim_start_matches("\\A");
    pattern.trim_end_matches('$').trim_end_matches("\\z")
}
