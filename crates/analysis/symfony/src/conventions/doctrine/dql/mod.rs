//! The fields that DQL and query builders name, as `alias.field`.

mod aliases;
mod texts;

use std::collections::HashSet;
use std::sync::LazyLock;

use aliases::Alias;
use php::{CallRef, Type};
use regex_lite::Regex;
use source::FileRange;
use syntax::value::Node;
use texts::texts_in;

use crate::app::LinkKind;
use crate::conventions::fields::{Clue, Reader, Role};
use crate::conventions::shared::types::Access;

const SELECTED: LinkKind = LinkKind::new("selected in a query").also_changing("the key in the query's rows");
const QUERY: Role =
    Role { label: LinkKind::new("query"), access: Access::Property, mistake: Some("unknown query field") };
const WHOLE_QUERIES: [&str; 2] = ["createQuery", "setDQL"];
const SELECTS: [&str; 2] = ["addSelect", "select"];
/// The methods of a query, of its builder and of an expression builder, whose texts can name fields.
#[rustfmt::skip]
pub const QUERY_METHODS: &[&str] = &[
    "addGroupBy", "addOrderBy", "addSelect", "andHaving", "andWhere", "andX", "between", "createQuery",
    "createQueryBuilder", "delete", "eq", "from", "getArrayResult", "getOneOrNullResult", "getResult",
    "getScalarResult", "getSingleResult", "groupBy", "gt", "gte", "having", "in", "indexBy", "innerJoin", "isMemberOf",
    "isNotNull", "isNull", "join", "leftJoin", "like", "lt", "lte", "neq", "notIn", "notLike", "orHaving", "orWhere",
    "orX", "orderBy", "select", "set", "setDQL", "update", "where",
];

/// Much else has methods of these names, so they tell of a query only on one of Doctrine's builders.
const COMMON_METHODS: [&str; 7] = ["delete", "from", "getResult", "in", "select", "set", "update"];
const BUILDERS: [&str; 2] = ["Doctrine\\ORM\\QueryBuilder", "Doctrine\\ORM\\Query\\Expr"];

/// Comments, quoted texts and parameters are matched too, so that the dots in them are passed over.
static PATH: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"--[^\n]*|'[^'\s]*'|[:\\][\w.]+|(?P<alias>\{?[$%]?\w*\}?)\.(?:(?P<steps>[A-Za-z_][\w.]*)|\{(?P<partial>[\w\s,]+)\})(?P<renamed>\s+(?i:AS\s+)?\w)?")
        .expect("the pattern is valid")
});

impl<'r, 'f> Reader<'r, 'f> {
    pub fn read_queries(&mut self) {
        let mut calls = self.app.method_calls(QUERY_METHODS);
        calls.retain(|call| !call.is_static());
        for calls in calls.chunk_by(|left, right| left.path() == right.path()) {
            let builds_query =
                |call: &CallRef<'f>| !COMMON_METHODS.contains(&call.name()) || self.app.is_on(*call, &BUILDERS);
            if calls.iter().any(builds_query) {
                self.read_queries_in(calls);
            }
        }
    }

    fn read_queries_in(&mut self, calls: &[CallRef<'_>]) {
        let aliases: Vec<Alias<'f>> = calls.iter().copied().flat_map(|call| self.aliases_in(call)).collect();
        for call in calls.iter().copied().filter(|call| WHOLE_QUERIES.contains(&call.name())) {
            self.check_entities(call);
        }
        for alias in &aliases {
            let entities = self.alias_type(&aliases, &alias.name, alias.function, 0).0;
            self.fields
                .aliases
                .extend(entities.class_names().into_iter().map(|entity| (alias.name.clone(), entity.to_owned())));
        }
        let mut seen = HashSet::new();
        let mut projecting = HashSet::new();
        for &call in calls {
            for text in texts_in(call.arguments()).into_iter().map(|text| self.app.evaluate(text)) {
                let content = text.text().unwrap_or_default();
                let selection = selection_of(call.name(), content);
                if selection.contains(['.', '(']) || (SELECTS.contains(&call.name()) && !call.arguments().is_known()) {
                    projecting.insert(call.function());
                }
                if seen.insert((text.span, content.to_owned())) {
                    self.read_paths(call, &aliases, &text, selection.len());
                }
            }
        }
        for call in calls.iter().copied().filter(|call| !projecting.contains(&call.function())) {
            self.note_rows(call, &aliases);
        }
        let file = calls[0].file;
        let loose = file.php().strings().filter(|(_, text)| text.contains('.')).map(|(string, _)| file.node(string));
        for text in loose.filter(|text| !seen.contains(&(text.span, text.text().unwrap_or_default().to_owned()))) {
            self.read_loose_path(&file.path, text, &aliases);
        }
    }

    /// A text such as `p.title` that goes to a helper may end up in a query.
    fn read_loose_path(&mut self, file: &str, text: &Node, aliases: &[Alias<'f>]) {
        let Some((alias, field)) = text.text().and_then(|text| text.split_once('.')) else { return };
        if aliases.iter().any(|known| known.name == alias)
            && field.chars().all(|letter| letter.is_alphanumeric() || letter == '_')
            && let Some(found) = self.add(file, &text.part(field), &Type::unknown(), QUERY.optional())
        {
            found.clue = Clue::Alias(alias.to_owned());
        }
    }

    /// Entities that are fetched as arrays have their fields' names as keys.
    fn note_rows(&mut self, call: CallRef<'_>, aliases: &[Alias<'f>]) {
        let has_mode = call.name().ends_with("Result") && !call.arguments().items().is_empty();
        if has_mode || matches!(call.name(), "getArrayResult" | "getScalarResult") {
            let is_local = aliases.iter().any(|alias| alias.function == call.function());
            for alias in aliases.iter().filter(|alias| !is_local || alias.function == call.function()) {
                let entities = self.source_type(aliases, alias, 0);
                let entities = entities.class_names().into_iter().map(str::to_owned);
                self.fields
                    .fetched_as_rows
                    .extend(entities.map(|entity| (FileRange::at(call.path(), call.span()), entity)));
            }
        }
    }

    /// The first `selected_length` bytes of the text say what is selected.
    fn read_paths(&mut self, call: CallRef<'_>, aliases: &[Alias<'f>], text: &Node, selected_length: usize) {
        let content = text.text().unwrap_or_default();
        for found in PATH.captures_iter(content) {
            let Some(alias) = found.name("alias") else { continue };
            let (entity, is_local) = self.alias_type(aliases, alias.as_str(), call.function(), 0);
            let is_enclosed =
                content[..alias.start()].matches('(').count() > content[..alias.start()].matches(')').count();
            let has_own_key = found.name("renamed").is_some_and(|next| next.end() <= selected_length);
            let gives_key = alias.start() < selected_length && !is_enclosed && !has_own_key;
            let role = Role { label: if gives_key { SELECTED } else { QUERY.label }, ..QUERY.required_if(is_local) };
            if let Some(steps) = found.name("steps") {
                // The rest of the name may be computed.
                let rest = &content[steps.end()..];
                let is_whole = !rest.starts_with(['%', '{', '$'])
                    && (!rest.is_empty() || self.app.evaluate(call.arguments()).is_known());
                let first = self.fields.uses.len();
                self.add_steps(call.path(), text, steps.as_str(), &entity, role.required_if(is_whole));
                if let Some(found) = self.fields.uses.get_mut(first) {
                    found.clue = Clue::Alias(alias.as_str().to_owned());
                }
            }
            for field in found.name("partial").into_iter().flat_map(|list| list.as_str().split(',')) {
                self.add(call.path(), &text.part(field.trim()), &entity, QUERY.required_if(is_local));
            }
        }
    }
}

/// The start of the text that says what is selected.
fn selection_of<'t>(method: &str, text: &'t str) -> &'t str {
    let upper = text.to_ascii_uppercase();
    if SELECTS.contains(&method) {
        text
    } else if WHOLE_QUERIES.contains(&method) && upper.contains("SELECT") {
        &text[..upper.find("FROM").unwrap_or(text.len())]
    } else {
        ""
    }
}
