//! A text search that spares most PHP files the parser.

use std::sync::LazyLock;

use aho_corasick::AhoCorasick;

/// One of these is in any source in which `model` finds something. Some lack their first letter, to match both cases.
const MARKERS: [&str; 25] = [
    "#[",
    "@Route(",
    ".twig",
    "wig->",
    "Twig\\",
    "->render",
    "->display(",
    "->stream(",
    "Template(",
    "->generate(",
    "->generateUrl(",
    "->forward(",
    "ToRoute(",
    "->getParameter(",
    "ontainer->get(",
    "ontainer->has(",
    "ontainer()->get(",
    "ContainerInterface;",
    "ParameterBagInterface;",
    "ContainerBagInterface;",
    "ContainerBuilder;",
    "CompilerPassInterface",
    "->addListener(",
    "'data-",
    "\"data-",
];

static SEARCHER: LazyLock<AhoCorasick> =
    LazyLock::new(|| AhoCorasick::new(MARKERS).expect("a few short words are within the searcher's limits"));

/// Whether PHP source can hold anything that `model` looks for, other than a plain class.
pub fn may_have_links(source: &[u8]) -> bool {
    SEARCHER.find_iter(source).any(|found| !starts_with_built_in_attribute(&source[found.start()..]))
}

/// PHP's own attributes, as in `#[\SensitiveParameter]`, have no second backslash.
fn starts_with_built_in_attribute(source: &[u8]) -> bool {
    let Some(name) = source.strip_prefix(b"#[\\") else { return false };
    let after_name = name.iter().find(|byte| !byte.is_ascii_alphanumeric());
    matches!(after_name, Some(b'(' | b']'))
}
