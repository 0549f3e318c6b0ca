//! `s.symfony` beside the booted application's own `debug:` commands, its router and Twig's parser.

use std::path::Path;

use serde_json::{Map, Value, json};

use crate::checkout::{Checkout, copy_folder};
use crate::context::Context;
use crate::outcome::{Outcome, as_list, same, same_json};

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

/// Ours, in the words of `acceptance/oracles/symfony.php`.
const OURS: &str = r#"
def ours(env, requests, app):
    symfony = s.symfony
    def inside(path):
        return path.removeprefix(app)
    def route_line(route):
        methods = '|'.join(route['methods']) or 'ANY'
        return f'{route["name"]} {methods} {route.get("host", "ANY")} {route["path"]} {route["controller"]}'
    def match_line(request):
        method, url = request.split()
        routes = symfony.match_route(url if '//' in url else 'http://localhost' + url, method, env)['results']
        if not routes:
            return request
        name, parameters = routes[0]['name'].removesuffix('.de'), routes[0]['parameters']
        keys = ['_format', '_locale', 'id', 'page', 'rest', 'slug', 'tenant']
        return ' '.join([request, name, *[f'{key}={parameters[key]}' for key in keys if key in parameters]])
    def entry_line(entry):
        tail = f'{entry["method"]} {entry["priority"]}' if entry['kind'] == 'listener' else entry['method'].split('::')[0]
        return f'{entry["kind"]} {entry["name"]} {tail}'
    def load_line(template, load):
        targets = symfony.templates(load['name'], env)['results']
        target = inside(targets[0]['file']) if targets else '-'
        return f'{inside(template["file"])}:{load["line"]} {load["kind"]} {load["name"]} {target}'
    templates = symfony.templates(env=env)['results']
    return {
        'routes': [route_line(route) for route in symfony.routes(env=env)['results']],
        'matches': [match_line(request) for request in requests],
        'services': [f'{service["id"]} {service["class"]}' for service in symfony.services(env=env)['results']],
        'entry points': [entry_line(entry) for entry in symfony.entry_points(env)['results']],
        'templates': [load_line(template, load) for template in templates for load in template['loads']],
    }"#;

pub fn conventions(context: &Context<'_>) -> Outcome {
    let context = context.with_checkout(Checkout::with_conventions(context.subject)?);
    compare(&context, "", &["dev", "prod"], 5)
}

pub fn kit(context: &Context<'_>) -> Outcome {
    compare(context, "demo/", &["prod"], 4)
}

/// `filled_lists` is how many of the oracle's lists have something in them.
fn compare(context: &Context<'_>, app: &str, envs: &[&str], filled_lists: usize) -> Outcome {
    copy_folder(Path::new("acceptance/oracles"), &context.checkout.root.join(".oracle"))?;
    let mut session = context.start(&["--languages", "php"])?;
    session.text(OURS)?;
    for env in envs {
        let script = format!("cd ./{app}; php /workspace/.oracle/symfony.php {env} '{}'", REQUESTS.join("' '"));
        let printed = context.subject.shell(&context.checkout.root, false, &script)?;
        let theirs: Map<String, Value> = serde_json::from_str(&printed)?;
        let filled = theirs.values().filter(|list| **list != json!([])).count();
        same("the lists that Symfony filled", filled, filled_lists)?;

        let ours = session.value(&format!("ours({env:?}, {REQUESTS:?}, {app:?})"))?;
        for area in theirs.keys() {
            same_json(
                &format!("the {area} in `{env}`"),
                comparable(area, &ours[area])?,
                comparable(area, &theirs[area])?,
            )?;
        }
    }
    session.end()
}

fn comparable(area: &str, list: &Value) -> Outcome<Value> {
    let mut lines = as_list(list)?.to_vec();
    // The order of routes is part of the answer.
    if area != "routes" {
        lines.sort_by_key(Value::to_string);
    }
    Ok(lines.into())
}
