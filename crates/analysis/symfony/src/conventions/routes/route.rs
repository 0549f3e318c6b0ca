//! One route, and how settings, prefixes and locales change it.

use std::collections::BTreeMap;

use source::FileRange;
use syntax::Span;
use syntax::value::{Node, Text};

use crate::app::callable_text;

pub const CONTROLLER_KEY: &str = "_controller";

/// What a variable of the path or the host must match.
#[derive(Debug, Clone)]
pub enum Requirement {
    Pattern(String),
    /// Known only at run time, so a match is only possible.
    Computed,
}

#[derive(Debug, Clone)]
pub struct Route {
    pub name: Text,
    pub place: FileRange,
    /// Without inline requirements and defaults, like `host`.
    pub path: String,
    /// Empty for any host.
    pub host: String,
    pub methods: Vec<String>,
    pub schemes: Vec<String>,
    pub defaults: BTreeMap<String, Node>,
    pub requirements: BTreeMap<String, Requirement>,
    /// Each `{variable:argument.field}`, as its argument and field. With no field, that is the variable's name.
    pub mapped_arguments: Vec<(String, String)>,
    pub has_condition: bool,
    pub priority: i64,
    /// The texts that its path, host and requirements are made of.
    pub(super) written_patterns: Vec<Text>,
    /// For one of the routes that a localised path gives.
    locale: Option<String>,
}

impl Route {
    pub fn new(name: Text, place: FileRange) -> Self {
        Self {
            name,
            place,
            path: String::new(),
            host: String::new(),
            methods: Vec::new(),
            schemes: Vec::new(),
            defaults: BTreeMap::new(),
            requirements: BTreeMap::new(),
            mapped_arguments: Vec::new(),
            has_condition: false,
            priority: 0,
            written_patterns: Vec::new(),
            locale: None,
        }
    }

    pub fn controller(&self) -> Option<Text> {
        let controller = self.defaults.get(CONTROLLER_KEY)?;
        controller.is_known().then(|| callable_text(controller))
    }

    /// The name without its locale.
    pub fn canonical_name(&self) -> &str {
        match &self.locale {
            Some(locale) => &self.name[..self.name.len() - ".".len() - locale.len()],
            None => &self.name,
        }
    }

    /// Lets a route's or an import's own settings override these.
    pub fn configure(&mut self, settings: &Node) {
        if let Some(methods) = alternatives(settings.get("methods")) {
            self.methods = methods.map(str::to_uppercase).collect();
        }
        if let Some(schemes) = alternatives(settings.get("schemes")) {
            self.schemes = schemes.map(str::to_lowercase).collect();
        }
        if let Some(host) = self.for_own_locale(settings.get("host")).spelled() {
            self.host = host.to_string();
            self.written_patterns.push(host.clone());
        }
        self.has_condition |= !settings.get("condition").is_null();
        for (name, value) in settings.get("defaults").entries() {
            self.defaults.insert(name.to_owned(), value.clone());
        }
        for shortcut in ["controller", "locale", "format"] {
            let value = settings.get(shortcut);
            if !value.is_null() {
                self.defaults.insert(format!("_{shortcut}"), value.clone());
            }
        }
        for (name, value) in settings.get("requirements").entries() {
            let requirement = match value.text() {
                Some(pattern) => Requirement::Pattern(pattern.to_owned()),
                None => Requirement::Computed,
            };
            self.requirements.insert(name.to_owned(), requirement);
            self.written_patterns.extend(value.spelled().cloned());
        }
    }

    /// Gives the route the path `combine(its path, text)`. If `texts` has one for each locale and the route has no
    /// locale yet, that makes a route for each.
    pub(super) fn with_paths(self, texts: &Node, combine: impl Fn(&str, &str) -> String) -> Vec<Self> {
        let with_path = |mut route: Self, text: &Node| {
            route.path = combine(&route.path, text.text().unwrap_or_default());
            route.written_patterns.extend(text.spelled().cloned());
            route
        };
        let is_by_locale = texts.entries().next().is_some();
        if is_by_locale && self.locale.is_none() {
            return texts.entries().map(|(locale, text)| with_path(self.localised(locale), text)).collect();
        }
        let text = self.for_own_locale(texts);
        vec![with_path(self, text)]
    }

    /// Of a setting that can be given by locale.
    fn for_own_locale<'a>(&self, setting: &'a Node) -> &'a Node {
        match &self.locale {
            Some(locale) => setting.get(locale).or(setting),
            None => setting,
        }
    }

    fn localised(&self, locale: &str) -> Self {
        let name = Text::joined([&self.name, &format!(".{locale}").into()]);
        let mut route = Self { name, locale: Some(locale.into()), ..self.clone() };
        route.defaults.insert("_locale".into(), Node::string(Span::DUMMY, locale));
        route.requirements.insert("_locale".into(), Requirement::Pattern(regex_lite::escape(locale)));
        route
    }

    /// The fields by which the entity of a controller's argument may be looked up.
    pub fn fields_for(&self, argument: &str) -> Vec<&str> {
        let variables: Vec<&str> = super::pattern::variables(&self.path).collect();
        if !self.mapped_arguments.is_empty() {
            let its_own = self.mapped_arguments.iter().filter(|(name, _)| name == argument);
            its_own.map(|(_, field)| field.as_str()).collect()
        } else if variables.contains(&argument) || variables.contains(&"id") {
            Vec::new()
        } else {
            variables
        }
    }
}

/// Of `[GET, POST]` or `GET|POST`. `None` if nothing is given.
fn alternatives(setting: &Node) -> Option<impl Iterator<Item = &str>> {
    if setting.list().is_empty() {
        return None;
    }
    Some(setting.texts().flat_map(|text| text.split('|')))
}

pub fn with_leading_slash(path: &str) -> String {
    format!("/{}", path.trim().trim_start_matches('/'))
}
