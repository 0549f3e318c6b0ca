//! The config builders, such as `TwigConfig`, whose settings decide where templates and controllers are found.

use syntax::Span;
use syntax::value::{Item, Node};

use super::fluent::Chain;

const NAMESPACE: &str = "Symfony\\Config\\";
/// Each builder with its bundle's key.
const BUILDERS: [(&str, &str); 3] =
    [("StimulusConfig", "stimulus"), ("TwigComponentConfig", "twig_component"), ("TwigConfig", "twig")];
/// A method that sets a value, and its key in YAML.
const VALUES: [(&str, &str); 4] = [
    ("anonymousTemplateDirectory", "anonymous_template_directory"),
    ("controllerPaths", "controller_paths"),
    ("defaultPath", "default_path"),
    ("formThemes", "form_themes"),
];
/// A method that adds a key and a value to a map, and that map's key in YAML.
const MAPS: [(&str, &str); 2] = [("defaults", "defaults"), ("path", "paths")];

/// The same as YAML would give. `None` if the closure takes no such builder.
pub fn document(parameter_classes: &[String], statements: &[Node], span: Span) -> Option<Node> {
    let [class] = parameter_classes else { return None };
    let (_, bundle) = BUILDERS.iter().find(|(builder, _)| class.strip_prefix(NAMESPACE) == Some(builder))?;
    let mut values = Node::default();
    let mut maps = MAPS.map(|(_, key)| Item::keyed(key, Node::default()));
    // As items with no key, these are reported as computed.
    let mut unread = Vec::new();
    for statement in statements {
        let chain = Chain::of(statement);
        if chain.calls.is_empty() {
            unread.push(Node::unknown(statement.span).into());
        }
        for (method, arguments) in chain.calls {
            if let Some(position) = MAPS.iter().position(|(name, _)| *name == method) {
                match arguments.items() {
                    [key, value] => {
                        maps[position].node.push(Item { key: Some(key.node.clone()), node: value.node.clone() })
                    }
                    _ => unread.push(Node::unknown(arguments.span).into()),
                }
            } else {
                // Any other setting can still name a parameter or a service.
                let key = VALUES.iter().find(|(name, _)| *name == method).map_or(method, |(_, key)| key);
                values.push(Item::keyed(key, arguments.at(0).clone()));
            }
        }
    }
    let settings = Node::array(span, [values.items(), &maps].concat());
    unread.push(Item::keyed(bundle, settings));
    Some(Node::array(span, unread))
}
