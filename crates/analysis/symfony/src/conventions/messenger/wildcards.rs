//! Keeps a message's transports when it moves into or out of a namespace that `routing` names with `*`.

use std::collections::BTreeSet;
use std::iter::successors;

use php::ClassRef;
use source::{Change, Edit, FileRange};
use syntax::Language;
use syntax::php::namespace_of;
use syntax::text::{indentation_at, line_start};
use syntax::value::{Node, Text};

use super::settings_in;
use crate::app::App;
use crate::conventions::shared::Model;
use crate::conventions::shared::rename::{MovedNamespace, caution, rewritten};

/// One entry of `routing`.
struct Routing<'s> {
    file: &'s str,
    key: &'s Text,
    place: FileRange,
    senders: &'s Node,
}

impl Routing<'_> {
    fn name(&self) -> &str {
        self.key.trim_start_matches('\\')
    }

    fn senders(&self) -> BTreeSet<&str> {
        self.senders.get("senders").or(self.senders).texts().collect()
    }

    /// The same entry for another key, on a line of its own. `None` unless this one is one line of YAML.
    fn copied(&self, app: &App<'_>, key: &str) -> Option<Edit> {
        let file = app.files.listed(self.file).filter(|file| file.language() == Some(Language::Yaml))?;
        let text = file.exact_text()?;
        let (start, indentation) = (line_start(text, self.place.start), indentation_at(text, self.place.start));
        let begins_line = text[start..self.place.start as usize].trim_start_matches([' ', '\'', '"']).is_empty();
        let rest = text[self.place.end as usize..].lines().next()?.trim_start_matches(['\'', '"']);
        let value = rest.split(" #").next()?.trim_end();
        let is_whole = !value.ends_with([',', ':'])
            && !text[self.place.end as usize..self.senders.span.end as usize].contains('\n');
        let range = FileRange::new(self.file, start..start);
        (begins_line && is_whole).then(|| Edit { range, text: format!("{indentation}'{key}'{value}\n") })
    }
}

fn routings<'s>(app: &'s App<'_>) -> Vec<Routing<'s>> {
    let mut found = Vec::new();
    for section in &app.sections {
        for item in settings_in(section).get("routing").items() {
            let (file, place) = (section.file.as_str(), FileRange::at(&section.file, item.span()));
            found.extend(item.spelled_name().map(|key| Routing { file, key, place, senders: &item.node }));
        }
    }
    found
}

/// The narrowest wildcard that has the class. Of equal ones the last counts.
fn wildcard_for<'r, 's>(
    routings: &'r [Routing<'s>],
    class: &str,
    name_of: impl Fn(&Routing<'_>) -> String,
) -> Option<&'r Routing<'s>> {
    let namespaces = successors(Some(namespace_of(class)), |namespace| Some(namespace_of(namespace)));
    let wildcards = namespaces.take_while(|namespace| !namespace.is_empty()).map(|namespace| format!("{namespace}\\*"));
    wildcards.chain(["*".to_owned()]).find_map(|wildcard| routings.iter().rfind(|routing| name_of(routing) == wildcard))
}

/// `moved` has classes with their new names. With a `namespace`, the wildcards inside it move too.
pub fn follow(
    model: &Model<'_>,
    moved: &[(ClassRef<'_>, String)],
    namespace: Option<&MovedNamespace<'_>>,
    change: &mut Change,
) {
    let app = &model.app;
    let routings = routings(app);
    let name_after = |routing: &Routing<'_>| {
        namespace.and_then(|namespace| namespace.renamed(routing.name())).unwrap_or_else(|| routing.name().to_owned())
    };
    for routing in
        routings.iter().filter(|routing| routing.name().ends_with('*') && name_after(routing) != routing.name())
    {
        let key = routing.key.part(routing.name());
        let is_escaped =
            app.files.get(routing.file).is_some_and(|file| file.slice(routing.place.span()).contains("\\\\"));
        change.edits.extend(rewritten(app.files, &key, &name_after(routing)).filter(|_| !is_escaped));
    }
    for (class, new) in moved {
        let before = wildcard_for(&routings, class.name(), |routing| routing.name().to_owned());
        let after = wildcard_for(&routings, new, name_after);
        if before.map(Routing::senders) == after.map(Routing::senders) || !may_be_message(model, *class) {
            continue;
        }
        // A wildcard counts only for a message that no entry has by its class, a parent or an interface.
        let lineage = app.lineage(class.name());
        if routings.iter().any(|routing| lineage.has(routing.name())) {
            continue;
        }
        match before.and_then(|routing| routing.copied(app, new)) {
            Some(edit) => {
                change.edits.push(edit);
                change.notes.push(format!("`{new}` keeps its transport, by a new entry in Messenger's `routing`."));
            }
            None => {
                let reason = format!("the move changes whether this wildcard routes `{}`", class.name());
                change.uncertain.extend(before.or(after).map(|routing| caution(&routing.place, &reason)));
            }
        }
    }
}

fn may_be_message(model: &Model<'_>, class: ClassRef<'_>) -> bool {
    let is_handled = model.entry_points().iter().any(|entry| entry.name == class.name());
    let is_called = model.entry_points().iter().any(|entry| entry.class == class.name());
    is_handled || (class.is_concrete() && !is_called && !model.app.lineage(class.name()).has("Throwable"))
}
