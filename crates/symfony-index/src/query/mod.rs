//! Questions and answers as JSON. docs/symfony.md is the reference.

mod check;
mod listings;
mod twig;
mod usages;

use std::collections::BTreeSet;

use serde_json::{Value, json};

use crate::files::Files;
use crate::model::{App, Area, Link, Model, Place, Strength, roots};
use crate::parse::{self, Language};
use crate::paths;

/// What a query found in one application.
#[derive(Default)]
struct Found {
    results: Vec<Value>,
    uses: Vec<Value>,
}

struct Question<'a> {
    name: Option<&'a str>,
    path: &'a str,
    method: &'a str,
}

impl Question<'_> {
    fn wants(&self, name: &str) -> bool {
        self.name.is_none_or(|wanted| wanted == name)
    }
}

type Listing = fn(&Model<'_>, &Question<'_>) -> Found;

/// Each query, with the areas whose unresolved places could change its answer. None stands for all.
const QUERIES: [(&str, Listing, &[Area]); 11] = [
    ("routes", listings::routes, &[Area::Route]),
    ("match_route", listings::match_route, &[Area::Route]),
    ("services", listings::services, &[Area::Service]),
    ("parameters", listings::parameters, &[Area::Parameter, Area::Service]),
    ("env_vars", listings::env_vars, &[Area::Variable]),
    ("templates", twig::templates, &[Area::Template, Area::Macro]),
    ("twig_callables", twig::callables, &[Area::Callable]),
    ("components", twig::components, &[Area::Component]),
    ("stimulus", listings::stimulus, &[Area::Controller, Area::Action, Area::Target, Area::Value]),
    ("entry_points", listings::entry_points, &[Area::EntryPoint, Area::Service]),
    ("usages", usages::usages, &[]),
];

/// Looks at the files as they are now. An error says what is wrong with the question.
pub fn answer(files: &mut Files, request: &Value) -> Result<Value, String> {
    if request["query"] != "syntax" {
        files.refresh();
    }
    let answered = crate::deep_stack::run(|| ask(files, request));
    answered.unwrap_or_else(|| Err("the index failed on this question; stderr has the cause".into()))
}

fn ask(files: &Files, request: &Value) -> Result<Value, String> {
    let text = |key: &str| match &request[key] {
        Value::Null => Ok(None),
        value => value.as_str().map(Some).ok_or(format!("`{key}` must be a text, and is `{value}`")),
    };
    let query = text("query")?.unwrap_or_default();
    let question = Question {
        name: text("name")?,
        path: text("path")?.unwrap_or_default(),
        method: text("method")?.unwrap_or("GET"),
    };
    if query == "syntax" {
        let fault = parse::parse(question.path, text("text")?.unwrap_or_default()).fault;
        return Ok(json!({ "fault": fault }));
    }
    let listing = QUERIES.iter().find(|known| known.0 == query);
    if listing.is_none() && query != "check" {
        return Err(format!("there is no query `{query}`; choose from {}, check", QUERIES.map(|it| it.0).join(", ")));
    }
    if question.name.is_none() && ["match_route", "usages"].contains(&query) {
        return Err(format!("`{query}` needs a `name`"));
    }
    let (roots, mut found, mut unresolved) = (roots(files), Found::default(), BTreeSet::new());
    for root in &roots {
        // A use counts in whichever environment it is.
        let envs = if ["check", "usages"].contains(&query) {
            environments(files, root)
        } else {
            [text("env")?.unwrap_or("dev").to_owned()].into()
        };
        let models: Vec<_> = envs.iter().map(|env| Model::of(App::open(files, &roots, root, env))).collect();
        for own in listing.map_or_else(
            || vec![check::check(&models)],
            |(_, list, _)| models.iter().map(|it| list(it, &question)).collect(),
        ) {
            found.results.extend(own.results);
            found.uses.extend(own.uses);
        }
        let areas = listing.map_or(&[][..], |it| it.2);
        // A listing without a name shows no uses, so computed uses do not bear on it.
        let shows_uses = (question.name.is_some() && query != "match_route")
            || ["check", "templates", "entry_points"].contains(&query);
        for model in &models {
            let all = model.app.all_unresolved();
            let own =
                all.iter().filter(|it| (areas.is_empty() || areas.contains(&it.area)) && (it.defines || shows_uses));
            unresolved.extend(own.map(|it| (it.place.clone(), it.reason.clone())));
        }
    }
    let mut answer = json!({ "results": distinct(found.results) });
    if question.name.is_some() && !["match_route", "usages"].contains(&query) {
        answer["uses"] = distinct(found.uses);
    }
    answer["unresolved"] = unresolved.iter().map(|(place, reason)| row(place, json!({ "reason": reason }))).collect();
    let unparsable = files
        .unparsable()
        .map(|(file, parse::Fault { line, reason })| row(&Place::new(file, *line), json!({ "reason": reason })));
    answer["unparsable"] = unparsable.collect();
    Ok(answer)
}

/// The usual three where there is any configuration, and each other that it names.
fn environments(files: &Files, root: &str) -> BTreeSet<String> {
    let config = paths::prefix(root) + "config/";
    let mut envs = BTreeSet::from(["dev".to_owned()]);
    for file in files
        .under(&config)
        .filter(|file| file.language() != Some(Language::Json) && !file.path.ends_with("/reference.php"))
    {
        let keys = file.facts().document.entries().filter_map(|(key, _)| key.strip_prefix("when@"));
        let inner = &file.path[config.len()..];
        let folder = ["packages/", "routes/"].iter().find_map(|it| Some(inner.strip_prefix(it)?.split_once('/')?.0));
        let named = inner.strip_prefix("services_").and_then(|it| it.split('.').next());
        envs.extend(keys.chain(folder).chain(named).chain(["prod", "test"]).map(str::to_owned));
    }
    envs
}

fn distinct(rows: Vec<Value>) -> Value {
    let mut seen = BTreeSet::new();
    rows.into_iter().filter(|row| seen.insert(row.to_string())).collect()
}

/// `fields` without the null ones, and then the place.
fn row(place: &Place, mut fields: Value) -> Value {
    fields.as_object_mut().into_iter().for_each(|fields| fields.retain(|_, value| !value.is_null()));
    (fields["file"], fields["line"]) = (json!(place.file), json!(place.line));
    fields
}

fn use_of(link: &Link) -> Value {
    let possible = (link.strength == Strength::Possible).then_some(true);
    row(&link.place, json!({ "kind": link.kind, "name": link.shown(), "possible": possible }))
}

impl Model<'_> {
    fn uses(&self, area: Area, is_it: impl Fn(&str) -> bool) -> Vec<Value> {
        self.links.iter().filter(|link| link.area == area && is_it(&link.name)).map(use_of).collect()
    }
}
