//! One route, and how settings, prefixes and locales change it.

use std::collections::BTreeMap;

use super::Place;
use crate::value::{NULL, Node};

#[derive(Debug, Clone)]
pub struct Route {
    pub name: String,
    pub place: Place,
    /// Without inline requirements and defaults, like `host`.
    pub path: String,
    pub host: String,
    pub methods: Vec<String>,
    pub schemes: Vec<String>,
    pub defaults: BTreeMap<String, Node>,
    pub requirements: BTreeMap<String, String>,
    pub has_condition: bool,
    pub priority: i64,
    /// For one of the routes that a localised path gives.
    locale: Option<String>,
}

impl Route {
    pub fn controller(&self) -> Option<String> {
        let controller = self.defaults.get("_controller")?;
        controller.is_known().then(|| controller.texts().collect::<Vec<_>>().join("::"))
    }

    /// The name without its locale.
    pub fn canonical(&self) -> &str {
        &self.name[..self.name.len() - self.locale.as_ref().map_or(0, |it| it.len() + 1)]
    }

    /// Lets a route's or an import's own settings override these.
    pub(super) fn configure(&mut self, settings: &Node) {
        let set = |list: &mut Vec<String>, key: &str, form: fn(&str) -> String| {
            if !settings.get(key).list().is_empty() {
                *list = settings.get(key).texts().flat_map(|it| it.split('|')).map(form).collect();
            }
        };
        set(&mut self.methods, "methods", str::to_uppercase);
        set(&mut self.schemes, "schemes", str::to_lowercase);
        let host = settings.get("host");
        if let Some(host) = host.text().or(self.locale.as_ref().and_then(|it| host.get(it).text())) {
            self.host = host.to_owned();
        }
        self.has_condition |= !settings.get("condition").is_null();
        self.defaults.extend(settings.get("defaults").entries().map(|(key, it)| (key.to_owned(), it.clone())));
        for key in ["controller", "locale", "format"].into_iter().filter(|key| !settings.get(key).is_null()) {
            self.defaults.insert(format!("_{key}"), settings.get(key).clone());
        }
        // One that is computed becomes a pattern that cannot be compiled, so that a match is only possible.
        let requirements = settings.get("requirements").entries();
        self.requirements.extend(requirements.map(|(key, it)| (key.to_owned(), it.text().unwrap_or("(").to_owned())));
    }

    fn localised(&self, locale: &str) -> Self {
        let mut route = Self { name: format!("{}.{locale}", self.name), locale: Some(locale.into()), ..self.clone() };
        route.defaults.insert("_locale".into(), Node::string(0, locale));
        route.requirements.insert("_locale".into(), regex_lite::escape(locale));
        route
    }

    /// One for each locale of `texts`, unless that is one text or this route has a locale already.
    pub(super) fn spread(self, texts: &Node, combine: impl Fn(&str, &str) -> String) -> Vec<Self> {
        let with =
            |route: Self, text: &Node| Self { path: combine(&route.path, text.text().unwrap_or_default()), ..route };
        match &self.locale {
            None if texts.entries().next().is_some() => {
                texts.entries().map(|(it, text)| with(self.localised(it), text)).collect()
            }
            locale => vec![with(self.clone(), locale.as_ref().map_or(&NULL, |it| texts.get(it)).or(texts))],
        }
    }
}

pub fn blank(name: String, place: Place) -> Route {
    let (path, host, methods, schemes, defaults, requirements) = Default::default();
    Route {
        name,
        place,
        path,
        host,
        methods,
        schemes,
        defaults,
        requirements,
        has_condition: false,
        priority: 0,
        locale: None,
    }
}

pub fn rooted(path: &str) -> String {
    format!("/{}", path.trim().trim_start_matches('/'))
}
