//! Whether a request matches a route.

use percent_encoding::percent_decode_str;
use syntax::Span;
use syntax::value::Node;

use super::pattern::{self, Part, Requirements};
use super::route::{CONTROLLER_KEY, Route};

#[derive(Clone)]
pub struct HttpRequest {
    /// `None` if the URL is only a path, like `host`.
    scheme: Option<String>,
    host: Option<String>,
    path: String,
    method: String,
}

pub struct Match {
    /// The defaults, then the variables. Of two equal names the later counts.
    pub parameters: Vec<(String, Node)>,
    /// Something that the request or the source does not tell could still prevent it.
    pub is_doubtful: bool,
}

impl HttpRequest {
    pub fn new(url: &str, method: &str) -> Self {
        let url = url.split(['?', '#']).next().unwrap_or(url);
        let (scheme, host, path) = match url.split_once("://") {
            Some((scheme, rest)) if !scheme.contains('/') => {
                let (authority, path) = rest.split_once('/').unwrap_or((rest, ""));
                let host = authority.split_once(':').map_or(authority, |(host, _port)| host);
                (Some(scheme.to_lowercase()), Some(host.to_lowercase()), path)
            }
            _ => (None, None, url.strip_prefix('/').unwrap_or(url)),
        };
        let path = format!("/{}", percent_decode_str(path).decode_utf8_lossy());
        Self { scheme, host, path, method: method.to_uppercase() }
    }

    /// The same with or without a final slash, which Symfony redirects to.
    pub fn redirected(&self) -> Option<Self> {
        if !matches!(self.method.as_str(), "GET" | "HEAD") || self.path == "/" {
            return None;
        }
        let path = match self.path.strip_suffix('/') {
            Some(without_slash) => without_slash.to_owned(),
            None => format!("{}/", self.path),
        };
        Some(Self { path, ..self.clone() })
    }

    pub fn match_route(&self, route: &Route) -> Option<Match> {
        if !self.has_allowed_scheme(route) || !self.has_allowed_method(route) {
            return None;
        }
        let mut defaults = route.defaults.clone();
        defaults.remove(CONTROLLER_KEY);
        // A `%` that is left is a parameter whose value is not known.
        let is_doubtful = route.has_condition || route.path.contains('%');
        let mut found = Match { parameters: defaults.into_iter().collect(), is_doubtful };
        found.capture(route, Part::Path, &self.path)?;
        match &self.host {
            _ if route.host.is_empty() => {}
            Some(host) if !route.host.contains('%') => found.capture(route, Part::Host, host)?,
            _ => found.is_doubtful = true,
        }
        Some(found)
    }

    fn has_allowed_scheme(&self, route: &Route) -> bool {
        route.schemes.is_empty() || self.scheme.as_ref().is_none_or(|scheme| route.schemes.contains(scheme))
    }

    fn has_allowed_method(&self, route: &Route) -> bool {
        let allows = |method: &str| route.methods.iter().any(|allowed| allowed == method);
        route.methods.is_empty() || allows(&self.method) || (self.method == "HEAD" && allows("GET"))
    }
}

impl Match {
    /// Adds the variables of one part of the request. `None` if that part does not match.
    fn capture(&mut self, route: &Route, part: Part, text: &str) -> Option<()> {
        let regex = match pattern::compile(route, part, Requirements::Enforced) {
            Some(regex) => regex,
            None => {
                self.is_doubtful = true;
                pattern::compile(route, part, Requirements::Ignored)?
            }
        };
        let captures = regex.captures(text)?;
        for name in regex.capture_names().flatten() {
            if let Some(value) = captures.name(name) {
                self.parameters.push((name.to_owned(), Node::string(Span::DUMMY, value.as_str())));
            }
        }
        Some(())
    }
}
