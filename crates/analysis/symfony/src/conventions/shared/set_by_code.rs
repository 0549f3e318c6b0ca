//! What the application's code sets up as it runs, which makes a name that seems unknown a known one.

use std::collections::HashSet;

use syntax::Language;

use crate::app::App;

#[derive(Default)]
pub struct SetByCode {
    /// Of the container.
    pub parameters: HashSet<String>,
    /// Twig has a callback for functions, filters or tests that it does not know.
    pub has_twig_fallback: bool,
    /// The values that the router's context holds for every URL. `None` stands for a name that is computed.
    route_parameters: HashSet<Option<String>>,
}

impl SetByCode {
    pub fn load(app: &App<'_>) -> Self {
        let mut found = Self::default();
        for (_, call) in app.calls(Language::Php) {
            found.has_twig_fallback |= call.name.starts_with("registerUndefined");
            if !call.name.starts_with("setParameter") {
                continue;
            }
            let name = app.evaluate(call.arguments.at(0)).text().map(str::to_owned);
            if call.receiver.ends_with("\\ContainerBuilder") {
                found.parameters.extend(name);
            } else if call.receiver.to_lowercase().contains("context") {
                found.route_parameters.insert(name);
            }
        }
        found
    }

    pub fn may_have_route_parameter(&self, name: &str) -> bool {
        self.route_parameters.contains(&None) || self.route_parameters.contains(&Some(name.to_owned()))
    }
}
