//! `s.symfony` beside the booted application's own `debug:` commands, its router and Twig's parser.

use std::path::Path;

use serde_json::{Value, json};

use crate::checkout::{Checkout, copy_folder};
use crate::{Bench, Outcome, same, same_json};

const REQUESTS: [&str; 19] = [
    "GET /blog",
    "GET /blog/",
    "GET /blog/7",
    "HEAD /blog/my-post",
    "GET /blog/my_post",
    "POST /blog/my-post",
    "GET /blog/latest",
    "GET /blog/theme/dark",
    "DELETE /api/tags/4",
    "GET /gesundheit",
    "GET /ueber?a=b",
    "GET /backstage",
    "GET http://north.example.com/backstage",
    "GET /backstage/users/3",
    "PUT /backstage/users/3.json",
    "GET /backstage/users/x",
    "GET /feed/a/b%20c",
    "GET /_error/404",
    "GET /lab/desk/ada",
];

/// Ours, in the words of `acceptance/oracle/symfony.php`.
const OURS: &str = r#"
def ours(env, requests, app):
    y, inside = s.symfony, lambda path: path.removeprefix(app)
    def match(line):
        method, url = line.split()
        found = y.match_route(url if '//' in url else 'http://localhost' + url, method, env)['results'][:1]
        keys = ['_format', '_locale', 'id', 'page', 'rest', 'slug', 'tenant']
        variables = [f'{key}={it["parameters"][key]}' for it in found for key in keys if key in it['parameters']]
        return ' '.join([line, *[it['name'].removesuffix('.de') for it in found], *variables])
    def entry(it):
        tail = f'{it["method"]} {it["priority"]}' if it['kind'] == 'listener' else it['method'].split('::')[0]
        return f'{it["kind"]} {it["name"]} {tail}'
    def load(template, it):
        target = [inside(found['file']) for found in y.templates(it['name'], env)['results']] or ['-']
        return f'{inside(template["file"])}:{it["line"]} {it["kind"]} {it["name"]} {target[0]}'
    return {
        'routes': [f'{it["name"]} {"|".join(it["methods"]) or "ANY"} {it.get("host", "ANY")} {it["path"]} {it["controller"]}'
                   for it in y.routes(env=env)['results']],
        'matches': list(map(match, requests)),
        'services': [f'{it["id"]} {it["class"]}' for it in y.services(env=env)['results']],
        'entry points': list(map(entry, y.entry_points(env)['results'])),
        'templates': [load(template, it) for template in y.templates(env=env)['results'] for it in template['loads']],
    }"#;

impl<'a> Bench<'a> {
    /// The same check on the application that uses every convention, with its packages installed.
    pub(super) fn on_conventions(&self) -> Outcome<Bench<'a>> {
        let checkout = Checkout::copy_of(Path::new("acceptance/conventions"))?;
        checkout.composer_install(self.subject, "")?;
        Ok(self.on(checkout))
    }
}

pub fn conventions(bench: &Bench<'_>) -> Outcome {
    compare(&bench.on_conventions()?, "", &["dev", "prod"], 5)
}

pub fn kit(bench: &Bench<'_>) -> Outcome {
    compare(bench, "demo/", &["prod"], 4)
}

/// `areas` is how many of the oracle's lists have something in them.
fn compare(bench: &Bench<'_>, app: &str, envs: &[&str], areas: usize) -> Outcome {
    copy_folder(Path::new("acceptance/oracle"), &bench.checkout.root.join(".oracle"))?;
    let mut session = bench.start(&["--languages", "php"])?;
    session.text(OURS)?;
    for env in envs {
        let script = format!("cd ./{app}; php /workspace/.oracle/symfony.php {env} '{}'", REQUESTS.join("' '"));
        let theirs: serde_json::Map<_, _> =
            serde_json::from_str(&bench.subject.shell(&bench.checkout.root, false, &script)?)?;
        same("the lists that Symfony filled", theirs.values().filter(|list| **list != json!([])).count(), areas)?;
        let ours = session.value(&format!("ours({env:?}, {REQUESTS:?}, {app:?})"))?;
        for (area, theirs) in &theirs {
            let [ours, theirs] = [&ours[area], theirs].map(|list| {
                let mut list: Vec<Value> = list.as_array().cloned().unwrap_or_default();
                // The order of routes is part of the answer.
                list.sort_by_key(|line| (area != "routes").then(|| line.to_string()));
                json!(list)
            });
            same_json(&format!("the {area} in `{env}`"), ours, theirs)?;
        }
    }
    session.end().map(drop)
}
