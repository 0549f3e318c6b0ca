//! The fields that DQL and query builders name, as `alias.field`.

use std::collections::{BTreeMap, HashSet};
use std::sync::LazyLock;

use regex_lite::Regex;

use super::forms::Child;
use super::{Access, Clue, Invoked, Reader, Role, invocations, part_of};
use crate::derivation::Derivation;
use crate::model::types::Type;
use crate::model::{CONSTRUCTOR, Place};
use crate::value::{Node, Value};

pub const SELECTED: &str = "selected in a query";
const QUERY: Role = Role { label: "query", access: Access::Property, mistake: Some("unknown query field") };
const JOINS: [&str; 3] = ["innerJoin", "join", "leftJoin"];
const WHOLE_QUERIES: [&str; 2] = ["createQuery", "setDQL"];
const SELECTS: [&str; 2] = ["addSelect", "select"];
/// The invocations that have nothing to do with queries.
const OTHER_METHODS: [&str; 10] =
    ["add", "atPath", "context", "create", "display", "get", "has", "matching", "remove", "stream"];
const OTHER_STARTS: [&str; 7] = ["addEvent", "addGlobal", "count", "createForm", "find", "render", "setDefault"];
/// No query joins this far, and none has this many texts.
const MAX_JOINS: usize = 12;
const MAX_TEXTS: usize = 500;

static DECLARATION: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?i)(?:\b(?:FROM|UPDATE|JOIN)|,)\s+([\w\\.]+)\s+(?:AS\s+)?(\w+)").expect("the pattern is valid")
});
/// Comments, quoted texts and parameters are matched too, so that the dots in them are passed over.
static PATH: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"--[^\n]*|'[^'\s]*'|[:\\][\w.]+|(?P<alias>\{?[$%]?\w*\}?)\.(?:(?P<steps>[A-Za-z_][\w.]*)|\{(?P<partial>[\w\s,]+)\})(?P<renamed>\s+(?i:AS\s+)?\w)?")
        .expect("the pattern is valid")
});

/// What an alias stands for.
#[derive(Clone)]
enum Source {
    Root(Type),
    /// `alias.field`
    Joined(String),
}

struct Alias {
    name: String,
    function: u32,
    source: Source,
}

impl<'r> Reader<'r> {
    pub(super) fn read_queries(&mut self) {
        let mut by_file: BTreeMap<&str, Vec<Invoked<'r>>> = BTreeMap::new();
        for call in invocations(self.app) {
            let is_other =
                OTHER_METHODS.contains(&call.name) || OTHER_STARTS.iter().any(|start| call.name.starts_with(start));
            if !is_other && !call.name.ends_with("Template") && call.name != CONSTRUCTOR {
                by_file.entry(call.file).or_default().push(call);
            }
        }
        for (file, calls) in by_file {
            // `set`, `in` and `eq` are also the methods of much else.
            let words = ["Query", "Repository", "Expr", "Doctrine"];
            if self.app.files.get(file).is_some_and(|file| words.iter().any(|word| file.contains(word))) {
                self.read_queries_in(&calls);
            }
        }
    }

    fn read_queries_in(&mut self, calls: &[Invoked<'_>]) {
        let aliases: Vec<Alias> = calls.iter().flat_map(|call| self.aliases_in(call)).collect();
        for call in calls.iter().filter(|call| WHOLE_QUERIES.contains(&call.name)) {
            self.check_entities(call);
        }
        for alias in &aliases {
            let entities = self.alias_type(&aliases, &alias.name, alias.function, 0).0.objects;
            self.fields.aliases.extend(entities.into_iter().map(|entity| (alias.name.clone(), entity)));
        }
        let mut seen = HashSet::new();
        let mut projecting = HashSet::new();
        for call in calls {
            let arguments = if call.name == "set" { call.arguments.list() } else { vec![call.arguments] };
            for text in arguments.into_iter().flat_map(texts_in).map(|text| self.app.evaluate(text)) {
                let content = text.text().unwrap_or_default();
                let selection = selection_of(call.name, content);
                if selection.contains(['.', '(']) || (SELECTS.contains(&call.name) && !call.arguments.is_known()) {
                    projecting.insert(call.function);
                }
                if seen.insert((text.line, text.offset, content.to_owned())) {
                    self.read_paths(call, &aliases, &text, selection.len());
                }
            }
        }
        for call in calls.iter().filter(|call| !projecting.contains(&call.function)) {
            self.note_result(call, &aliases);
            self.note_rows(call, &aliases);
        }
        let Some(file) = calls.first().and_then(|call| self.app.files.get(call.file)) else { return };
        let loose = file.facts().invocations.iter().map(|invocation| &invocation.node);
        for text in
            loose.filter(|text| !seen.contains(&(text.line, text.offset, text.text().unwrap_or_default().to_owned())))
        {
            self.read_loose_path(&file.path, text, &aliases);
        }
    }

    fn check_entities(&mut self, call: &Invoked<'_>) {
        for text in texts_in(call.arguments) {
            for found in DECLARATION.captures_iter(text.text().unwrap_or_default()) {
                let written = part_of(text, found.get(1).map_or("", |class| class.as_str()));
                self.check_class(call.file, &Node::string(written.line, found[1].replace("\\\\", "\\")));
            }
        }
    }

    /// A text such as `p.title` that goes to a helper may end up in a query.
    fn read_loose_path(&mut self, file: &str, text: &Node, aliases: &[Alias]) {
        let Some((alias, field)) = text.text().and_then(|text| text.split_once('.')) else { return };
        if aliases.iter().any(|known| known.name == alias)
            && field.chars().all(|letter| letter.is_alphanumeric() || letter == '_')
            && let Some(found) = self.add(file, &part_of(text, field), &Type::unknown(), QUERY.optional())
        {
            found.clue = Clue::Alias(alias.to_owned());
        }
    }

    /// Entities that are fetched as arrays have their fields' names as keys.
    fn note_rows(&mut self, call: &Invoked<'_>, aliases: &[Alias]) {
        let has_mode = call.name.ends_with("Result") && !call.arguments.items().is_empty();
        if has_mode || matches!(call.name, "getArrayResult" | "getScalarResult") {
            let is_local = aliases.iter().any(|alias| alias.function == call.function);
            for alias in aliases.iter().filter(|alias| !is_local || alias.function == call.function) {
                let entities = self.source_type(aliases, alias, 0).objects.into_iter();
                self.fields
                    .fetched_as_rows
                    .extend(entities.map(|entity| (Place::new(call.file, call.word.line), entity)));
            }
        }
    }

    /// The `class` of the form field in whose `query_builder` the call is.
    fn entity_of_choices(&self, call: &Invoked<'_>) -> Option<Type> {
        let is_above = |child: &&Child<'_>| {
            (1..=call.word.line).contains(&child.option("query_builder").line) && child.call.function == call.function
        };
        let children = self.types.forms.children.get(call.owner)?.iter();
        let child = children.filter(is_above).max_by_key(|child| child.option("query_builder").line)?;
        self.app.evaluate(child.option("class")).text().map(Type::object)
    }

    /// Where a method has one root and selects no single fields, its query gives that entity.
    fn note_result(&self, call: &Invoked<'_>, aliases: &[Alias]) {
        let mut roots =
            aliases.iter().filter(|alias| alias.function == call.function).filter_map(|alias| match &alias.source {
                Source::Root(entity) => Some(entity),
                Source::Joined(_) => None,
            });
        if let (Some(root), None) = (roots.next(), roots.next())
            && matches!(call.name, "createQueryBuilder" | "createQuery")
            && let [entity] = Vec::from_iter(&root.objects)[..]
        {
            self.types.note_query_result(call.node, entity);
        }
    }

    fn aliases_in(&self, call: &Invoked<'_>) -> Vec<Alias> {
        let arguments = self.app.evaluate(call.arguments);
        let alias =
            |name: &Node, source| Some(Alias { name: name.text()?.to_owned(), function: call.function, source });
        let (first, second) = (arguments.at(0), arguments.argument(1, "alias"));
        let found = match call.name {
            "createQueryBuilder" => {
                let entities = self.entities(call.receiver);
                let entities =
                    if entities.is_unknown { self.entity_of_choices(call).unwrap_or(entities) } else { entities };
                alias(arguments.argument(0, "alias"), Source::Root(entities))
            }
            "from" | "update" | "delete" => alias(second, self.source(first)),
            // In SQL's builder, an alias comes first and then a table.
            name if JOINS.contains(&name) && first.text().is_some_and(|text| !text.contains(['.', '\\'])) => {
                alias(arguments.at(2), Source::Root(Type::plain()))
            }
            name if JOINS.contains(&name) => alias(second, self.source(first)),
            _ => None,
        };
        found.into_iter().chain(self.aliases_in_text(call)).collect()
    }

    fn aliases_in_text(&self, call: &Invoked<'_>) -> Vec<Alias> {
        let parts = texts_in(call.arguments).into_iter().map(|text| self.app.evaluate(text));
        let query: String = parts.filter_map(|text| text.text().map(str::to_owned)).collect();
        if !query.contains(' ') {
            return Vec::new();
        }
        let declarations = DECLARATION
            .captures_iter(&query)
            .filter(|found| found[1].contains('\\') || (found[1].contains('.') && !found[0].starts_with(',')));
        let alias = |found: regex_lite::Captures<'_>| {
            let source = self.source(&Node::string(0, found[1].replace("\\\\", "\\")));
            Alias { name: found[2].to_owned(), function: call.function, source }
        };
        declarations.map(alias).collect()
    }

    fn source(&self, written: &Node) -> Source {
        match (written.text(), written.derivation()) {
            (Some(class), _) if class.contains('\\') => Source::Root(Type::object(class.trim_start_matches('\\'))),
            (Some(path), _) if path.contains('.') => Source::Joined(path.to_owned()),
            (Some(_table), _) => Source::Root(Type::plain()),
            (_, Some(Derivation::Method { receiver, name, .. }))
                if matches!(name.text(), Some("getEntityName" | "getClassName")) =>
            {
                Source::Root(self.entities(receiver))
            }
            (_, Some(Derivation::Property { receiver, name })) if name == "_entityName" => {
                Source::Root(self.entities(receiver))
            }
            _ => Source::Root(Type::unknown()),
        }
    }

    /// Those of a repository.
    pub(super) fn entities(&self, repository: &Node) -> Type {
        let entities = self.types.entities_of(&self.types.of_receiver(repository));
        if entities.is_empty() { Type::unknown() } else { entities.iter().map(|entity| Type::object(entity)).collect() }
    }

    /// And whether the method itself declares it. One that adds to another's query has the aliases of its file.
    fn alias_type(&self, aliases: &[Alias], name: &str, function: u32, joins: usize) -> (Type, bool) {
        let named = || aliases.iter().filter(|alias| alias.name == name);
        let is_local = named().any(|alias| alias.function == function);
        let declarations = named().filter(|alias| !is_local || alias.function == function);
        let found: Type = declarations.map(|alias| self.source_type(aliases, alias, joins)).collect();
        // A table of SQL can have the same alias.
        let is_clear =
            found.exists() && (found.objects.is_empty() || !found.is_plain) && (is_local || found.objects.len() <= 1);
        (if is_clear { found } else { Type::unknown() }, is_local)
    }

    fn source_type(&self, aliases: &[Alias], alias: &Alias, joins: usize) -> Type {
        let (from, field) = match &alias.source {
            Source::Root(entity) => return entity.clone(),
            Source::Joined(path) => path.split_once('.').unwrap_or_default(),
        };
        if joins > MAX_JOINS || from == alias.name {
            return Type::unknown();
        }
        let (owner, _) = self.alias_type(aliases, from, alias.function, joins + 1);
        let reached: Vec<_> =
            owner.objects.iter().flat_map(|class| QUERY.access.resolve(&self.types.classes, class, field)).collect();
        let joined = self.types.of_reached(&reached);
        let mut entity = joined.element.as_deref().cloned().unwrap_or(joined);
        entity.is_unknown |= owner.is_unknown;
        entity.is_plain = false;
        entity
    }

    /// The first `selected_length` bytes of the text say what is selected.
    fn read_paths(&mut self, call: &Invoked<'_>, aliases: &[Alias], text: &Node, selected_length: usize) {
        let content = text.text().unwrap_or_default();
        for found in PATH.captures_iter(content) {
            let Some(alias) = found.name("alias") else { continue };
            let (entity, is_local) = self.alias_type(aliases, alias.as_str(), call.function, 0);
            let is_enclosed =
                content[..alias.start()].matches('(').count() > content[..alias.start()].matches(')').count();
            let has_own_key = found.name("renamed").is_some_and(|next| next.end() <= selected_length);
            let gives_key = alias.start() < selected_length && !is_enclosed && !has_own_key;
            let role = Role { label: if gives_key { SELECTED } else { QUERY.label }, ..QUERY.required_if(is_local) };
            if let Some(steps) = found.name("steps") {
                // The rest of the name may be computed.
                let rest = &content[steps.end()..];
                let is_whole = !rest.starts_with(['%', '{', '$'])
                    && (!rest.is_empty() || self.app.evaluate(call.arguments).is_known());
                let first = self.fields.uses.len();
                self.add_steps(call.file, text, steps.as_str(), &entity, role.required_if(is_whole));
                if let Some(found) = self.fields.uses.get_mut(first) {
                    found.clue = Clue::Alias(alias.as_str().to_owned());
                }
            }
            for field in found.name("partial").into_iter().flat_map(|list| list.as_str().split(',')) {
                self.add(call.file, &part_of(text, field.trim()), &entity, QUERY.required_if(is_local));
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

/// Each text or constant that goes into a value, in their order.
fn texts_in(value: &Node) -> Vec<&Node> {
    let mut texts = Vec::new();
    let mut pending = vec![value];
    for _ in 0..MAX_TEXTS {
        let Some(node) = pending.pop() else { break };
        match (&node.value, node.derivation()) {
            (Value::Text(_) | Value::Constant(..), _) => texts.push(node),
            (Value::Concat(parts) | Value::Either(parts), _) | (_, Some(Derivation::Merged(parts))) => {
                pending.extend(parts.iter().rev())
            }
            (Value::Array(_), _) => pending.extend(node.children().collect::<Vec<_>>().into_iter().rev()),
            (
                _,
                Some(
                    Derivation::Variable { value, .. }
                    | Derivation::Element(value)
                    | Derivation::Index { receiver: value, .. },
                ),
            ) => pending.push(value),
            (_, Some(Derivation::Function { arguments, .. } | Derivation::New { arguments, .. })) => {
                pending.push(arguments)
            }
            (_, Some(Derivation::Method { receiver, arguments, .. })) if is_expression_builder(receiver) => {
                pending.push(arguments)
            }
            _ => {}
        }
    }
    texts
}

fn is_expression_builder(receiver: &Node) -> bool {
    let is_expr = |origin: &&Node| matches!(origin.derivation(), Some(Derivation::Method { name, .. }) if name.text() == Some("expr"));
    receiver.origins().iter().any(is_expr)
}
