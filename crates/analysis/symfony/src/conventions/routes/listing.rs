//! Routes by name, and by URL.

use serde::Serialize;
use source::FileRange;

use super::ROUTE;
use super::matcher::HttpRequest;
use super::route::Route;
use crate::conventions::shared::{Found, Model};

#[derive(Serialize)]
struct RouteRow {
    name: String,
    path: String,
    methods: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    host: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    controller: Option<String>,
    #[serde(flatten)]
    place: FileRange,
}

#[derive(Serialize)]
struct MatchRow {
    #[serde(flatten)]
    route: RouteRow,
    /// A default can have any shape.
    parameters: serde_json::Map<String, serde_json::Value>,
    /// Only a final slash differs.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    redirects: bool,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    possible: bool,
}

pub fn routes(model: &Model<'_>, name: Option<&str>) -> Found {
    let routes = &model.routes;
    let Some(name) = name else {
        return Found::without_uses(routes.all.iter().map(route_row));
    };
    let is_wanted = |route: &Route| routes.named(name).any(|wanted| wanted.name == route.name);
    let leads_here = |used: &str| used == name || routes.named(used).any(is_wanted);
    Found::new(routes.named(name).map(route_row), model.uses(ROUTE, leads_here))
        .defined_by(routes.named(name).map(|route| &route.name))
}

/// The first route that is sure to match, after those that may.
pub fn match_route(model: &Model<'_>, url: &str, method: &str) -> Found {
    let request = HttpRequest::new(url, method);
    let redirected = request.redirected();
    let mut results = Vec::new();
    for route in &model.routes.all {
        let direct = request.match_route(route);
        let redirects = direct.is_none();
        let Some(matched) = direct.or_else(|| redirected.as_ref()?.match_route(route)) else { continue };
        let parameters = matched.parameters.into_iter().map(|(name, value)| (name, value.json())).collect();
        results.push(MatchRow { route: route_row(route), parameters, redirects, possible: matched.is_doubtful });
        if !matched.is_doubtful {
            break;
        }
    }
    Found::without_uses(results)
}

fn route_row(route: &Route) -> RouteRow {
    RouteRow {
        name: route.name.to_string(),
        path: route.path.clone(),
        methods: route.methods.clone(),
        host: (!route.host.is_empty()).then(|| route.host.clone()),
        controller: route.controller().map(|controller| controller.to_string()),
        place: route.place.clone(),
    }
}
