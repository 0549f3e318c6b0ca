//! A route's path as a pattern, and whether a request fits it.

use regex_lite::{Regex, escape};
use serde_json::{Map, Value};

use super::Route;
use crate::value::Node;

const SEPARATORS: &str = "/,;.:-_~+*=@|";

pub struct Request {
    scheme: Option<String>,
    host: Option<String>,
    path: String,
    method: String,
}

pub struct Match {
    pub parameters: Map<String, Value>,
    /// Something that the request or the source does not tell could still prevent it.
    pub is_doubtful: bool,
}

impl Request {
    pub fn new(url: &str, method: &str) -> Self {
        let url = url.split(['?', '#']).next().unwrap_or_default();
        let (scheme, rest) = url
            .split_once("://")
            .filter(|it| !it.0.contains('/'))
            .map_or((None, url), |(scheme, rest)| (Some(scheme.to_lowercase()), rest));
        let (host, path) = rest.split_at(if scheme.is_some() { rest.find('/').unwrap_or(rest.len()) } else { 0 });
        let host = scheme.is_some().then(|| host.split(':').next().unwrap_or_default().to_lowercase());
        let path = percent_encoding::percent_decode_str(path.strip_prefix('/').unwrap_or(path)).decode_utf8_lossy();
        Self { scheme, host, path: format!("/{path}"), method: method.to_uppercase() }
    }

    /// The same with or without a final slash, which Symfony redirects to.
    pub fn redirected(&self) -> Option<Self> {
        let path = self.path.strip_suffix('/').map_or_else(|| format!("{}/", self.path), str::to_owned);
        let (scheme, host, method) = (self.scheme.clone(), self.host.clone(), self.method.clone());
        (["GET", "HEAD"].contains(&method.as_str()) && !path.is_empty()).then_some(Self { scheme, host, path, method })
    }

    pub fn fits(&self, route: &Route) -> Option<Match> {
        let is_method = |it: &String| *it == self.method || (it == "GET" && self.method == "HEAD");
        let is_scheme = route.schemes.is_empty() || self.scheme.as_ref().is_none_or(|it| route.schemes.contains(it));
        if !(is_scheme && (route.methods.is_empty() || route.methods.iter().any(is_method))) {
            return None;
        }
        let defaults = route.defaults.iter().filter(|(key, _)| *key != "_controller");
        let parameters = defaults.map(|(key, value)| (key.clone(), value.json())).collect();
        let mut found = Match { parameters, is_doubtful: route.has_condition || route.path.contains('%') };
        found.take(route, &route.path, &self.path, '/')?;
        match &self.host {
            _ if route.host.is_empty() => {}
            Some(host) if !route.host.contains('%') => found.take(route, &route.host, host, '.')?,
            _ => found.is_doubtful = true,
        }
        Some(found)
    }
}

impl Match {
    fn take(&mut self, route: &Route, pattern: &str, text: &str, separator: char) -> Option<()> {
        let compile = |is_strict| Regex::new(&expression(route, pattern, separator, is_strict)).ok();
        // Lookarounds and the like are PCRE's alone.
        let regex = compile(true).or_else(|| compile(false).inspect(|_| self.is_doubtful = true))?;
        let captures = regex.captures(text)?;
        for name in regex.capture_names().flatten() {
            self.parameters.extend(captures.name(name).map(|value| (name.to_owned(), value.as_str().into())));
        }
        Some(())
    }
}

/// Each variable with the text before it, and then the text after the last.
fn parts(pattern: &str) -> (Vec<(&str, &str)>, &str) {
    let (mut all, mut rest) = (Vec::new(), pattern);
    while let Some((before, (name, after))) = rest.split_once('{').and_then(|(a, b)| Some((a, b.split_once('}')?))) {
        all.push((before, name));
        rest = after;
    }
    (all, rest)
}

fn expression(route: &Route, pattern: &str, separator: char, is_strict: bool) -> String {
    let (variables, end) = parts(pattern);
    let (mut tail, mut is_optional) = (escape(end), end.is_empty() && separator == '/');
    for (position, (before, written)) in variables.iter().enumerate().rev() {
        let name = written.trim_start_matches('!');
        let following = variables[position + 1..].iter().map(|it| it.0).chain([end]).find_map(|it| it.chars().next());
        let stops: String = [separator].into_iter().chain(following.filter(|it| SEPARATORS.contains(*it))).collect();
        let requirement = match route.requirements.get(name) {
            Some(_) if !is_strict => ".+".to_owned(),
            Some(own) => own
                .trim_start_matches('^')
                .trim_start_matches("\\A")
                .trim_end_matches('$')
                .trim_end_matches("\\z")
                .to_owned(),
            None => format!("[^{}]+", escape(&stops)),
        };
        let (text, lead) = before.split_at(before.len() - usize::from(before.ends_with(|it| SEPARATORS.contains(it))));
        let group = format!("(?P<{name}>{requirement}){tail}");
        is_optional &= name == *written && route.defaults.contains_key(name);
        tail = match is_optional {
            true if position == 0 && text.is_empty() => format!("{}(?:{group})?", escape(lead)),
            true => format!("{}(?:{}{group})?", escape(text), escape(lead)),
            false => format!("{}{group}", escape(before)),
        };
        is_optional &= text.is_empty();
    }
    format!("(?s{})^{tail}$", if separator == '.' { "i" } else { "" })
}

/// `{name:mapping<requirement>?default}`.
fn inline() -> Option<&'static Regex> {
    static INLINE: std::sync::OnceLock<Option<Regex>> = std::sync::OnceLock::new();
    INLINE.get_or_init(|| Regex::new(r"\{(!?)(\w+)(?::[\w.]+)?(?:<(.*?)>)?(?:\?([^}]*))?\}").ok()).as_ref()
}

pub fn has_variable(path: &str, name: &str) -> bool {
    inline().is_some_and(|inline| inline.captures_iter(path).any(|it| it[2] == *name))
}

/// Moves inline requirements and defaults out of the path and the host.
pub fn take_inline(route: &mut Route) {
    let Some(inline) = inline() else { return };
    for pattern in [&mut route.path, &mut route.host] {
        for found in inline.captures_iter(pattern) {
            route.requirements.extend(found.get(3).map(|it| (found[2].to_owned(), it.as_str().to_owned())));
            let default = |text: &str| if text.is_empty() { Node::default() } else { Node::string(0, text) };
            route.defaults.extend(found.get(4).map(|it| (found[2].to_owned(), default(it.as_str()))));
        }
        *pattern = inline.replace_all(pattern, "{$1$2}").into_owned();
    }
}
