//! The places that spell a member's name and are known to mean something else, such as a translation key or a column.

use std::collections::HashSet;

use source::FileRange;
use syntax::value::Node;

use crate::app::{KnownAttribute, ORM_NAMESPACE};
use crate::conventions::shared::Model;
use crate::conventions::shared::rename::{Occurrence, Texts};

/// The calls whose first argument is a name of their own.
const NAMING_CALLS: [&str; 6] = ["addFlash(", "generateUrl(", "path(", "redirectToRoute(", "setParameter(", "url("];

/// `word` has no `$`.
pub fn of(model: &Model<'_>, word: &str) -> Vec<FileRange> {
    let texts = Texts::holding(model.app.files, word);
    let others = other_strings(model, word);
    let is_namesake = |found: &Occurrence<'_>| {
        others.contains(&(found.file, found.start))
            || NAMING_CALLS.iter().any(|call| found.is_first_argument_of(call))
            || (found.file.ends_with(".orm.xml") && found.is_markup_or_column())
    };
    let occurrences = texts.occurrences(word);
    let namesakes = occurrences.iter().filter(|found| is_namesake(found)).map(Occurrence::range);
    let keys = model.message_uses().iter().filter(|used| !used.is_computed && used.key.contains(word));
    // A constant's text can be a field's name too.
    let written_keys = keys.filter_map(|used| FileRange::of_text(&used.key).filter(|key| used.place.contains(key)));
    namesakes.chain(written_keys).collect()
}

/// In the attributes of routes and mappings, and the names of a template's variables.
fn other_strings<'m>(model: &'m Model<'_>, word: &str) -> HashSet<(&'m str, usize)> {
    let mut strings: Vec<(&str, &Node)> = Vec::new();
    for class in model.app.attributed_classes() {
        for attribute in
            class.attributes().iter().chain(class.methods_and_properties().flat_map(|member| member.attributes()))
        {
            let is_mapping = attribute.class.starts_with(ORM_NAMESPACE) && !attribute.class.contains("Override");
            if is_mapping || attribute.is("Route") {
                strings.extend(attribute.arguments.leaves().into_iter().map(|leaf| (class.path(), leaf)));
            }
        }
    }
    for call in model.app.calls_named(syntax::php::CallKind::Method, |name| name.starts_with("render")) {
        let variables = call.arguments().list().into_iter().flat_map(Node::origins).flat_map(Node::items);
        strings.extend(variables.filter_map(|item| Some((call.path(), item.key.as_ref()?))));
    }
    let equal = strings.into_iter().filter(|(_, string)| string.text() == Some(word));
    equal.map(|(file, string)| (file, string.span.start as usize)).collect()
}
