//! Routes by name, and by URL.

use super::matcher::HttpRequest;
use super::route::Route;
use crate::app::Target;
use crate::conventions::shared::{Found, Model, uses};
use crate::query::{MatchRow, RouteRow, Row};

pub fn routes(model: &Model<'_>, name: Option<&str>) -> Found {
    let routes = &model.routes;
    let Some(name) = name else {
        return Found::without_uses(routes.all.iter().map(route_row).map(Row::Route));
    };
    let is_wanted = |route: &Route| routes.named(name).any(|wanted| wanted.name == route.name);
    let leads_here = |used: &str| used == name || routes.named(used).any(is_wanted);
    Found {
        results: routes.named(name).map(route_row).map(Row::Route).collect(),
        uses: uses(model, |target| matches!(target, Target::Route(used) if leads_here(used))),
        ..Found::default()
    }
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
        results.push(Row::Match(MatchRow {
            route: route_row(route),
            parameters,
            redirects,
            possible: matched.is_doubtful,
        }));
        if !matched.is_doubtful {
            break;
        }
    }
    Found::without_uses(results)
}

fn route_row(route: &Route) -> RouteRow {
    RouteRow {
        name: route.name.clone(),
        path: route.path.clone(),
        methods: route.methods.clone(),
        host: (!route.host.is_empty()).then(|| route.host.clone()),
        controller: route.controller(),
        place: route.place.clone(),
    }
}
