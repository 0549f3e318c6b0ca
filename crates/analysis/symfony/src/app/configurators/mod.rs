//! Configuration that is written in PHP, as the same in YAML would be.

mod builders;
mod fluent;

use std::borrow::Cow;

use fluent::Chain;
use source::File;
use syntax::php::short_name;
use syntax::value::{Derivation, Item, Node, Value};

pub const ROUTING_CONFIGURATOR: &str = "Symfony\\Component\\Routing\\Loader\\Configurator\\RoutingConfigurator";
/// After `service(…)`, each of these lets the service be absent.
const OPTIONAL_REFERENCES: [&str; 3] = ["nullOnInvalid", "ignoreOnInvalid", "ignoreOnUninitialized"];

/// A file of any format as configuration.
pub fn configuration_in(file: &File) -> Cow<'_, Node> {
    let document = &file.facts().document;
    match document.derivation() {
        Some(Derivation::Closure { parameter_classes, statements, .. }) => {
            let is_routing = parameter_classes.iter().any(|class| class == ROUTING_CONFIGURATOR);
            let built = builders::document(parameter_classes, statements, document.span);
            Cow::Owned(built.unwrap_or_else(|| fluent::document(statements, is_routing, document.span)))
        }
        // `App::config([…])` and `Routes::config([…])` give back their array.
        Some(Derivation::Method { receiver, name, arguments }) if name.text() == Some("config") => {
            match receiver.text().map(short_name) {
                Some("App") => Cow::Owned(with_app_defaults(arguments.at(0).clone())),
                Some("Routes") => Cow::Borrowed(arguments.at(0)),
                _ => Cow::Borrowed(document),
            }
        }
        _ => Cow::Borrowed(document),
    }
}

/// The parts of the text that YAML has for `service(…)`, `param(…)` or `env(…)`, with any calls that follow it.
pub fn helper_parts(node: &Node) -> Option<Vec<Node>> {
    let chain = Chain::of(node);
    let Derivation::Function { name, arguments } = chain.start.derivation()? else { return None };
    let text = |text: &str| Node::string(node.span, text);
    let mut methods = chain.calls.iter().map(|(method, _)| method);
    let subject = arguments.at(0).clone();
    match name.as_str() {
        "service" | "service_closure" if chain.calls.is_empty() => Some(vec![text("@"), subject]),
        "service" | "service_closure" => {
            methods.all(|method| OPTIONAL_REFERENCES.contains(method)).then(|| vec![text("@?"), subject])
        }
        "param" if chain.calls.is_empty() => Some(vec![text("%"), subject, text("%")]),
        "env" => {
            let mut parts = vec![text("%env(")];
            // Each processor goes in front of those before it: `%env(default:fallback:int:NAME)%`.
            for (method, arguments) in chain.calls.iter().rev() {
                let words = [text(method)].into_iter().chain(arguments.list().into_iter().cloned());
                parts.extend(words.flat_map(|word| [word, text(":")]));
            }
            parts.extend([subject, text(")%")]);
            Some(parts)
        }
        _ => None,
    }
}

/// `App::config` autowires and autoconfigures every block of services whose `_defaults` do not say otherwise.
fn with_app_defaults(mut configuration: Node) -> Node {
    let Value::Array(items) = &mut configuration.value else { return configuration };
    for item in items {
        if item.name().is_some_and(|key| key.starts_with("when@")) {
            item.node = with_app_defaults(std::mem::take(&mut item.node));
        } else if item.name() == Some("services") && item.node.is_array() {
            let span = item.node.span;
            let implied = ["autowire", "autoconfigure"].map(|key| Item::keyed(key, Node::boolean(span, true)));
            let defaults = Node::array(span, [&implied, item.node.get("_defaults").items()].concat());
            // Of two equal keys, the later counts.
            item.node.push(Item::keyed("_defaults", defaults));
        }
    }
    configuration
}
