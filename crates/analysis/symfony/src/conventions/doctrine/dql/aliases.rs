//! The entity that each alias of a query stands for.

use std::sync::LazyLock;

use php::{CallRef, Type, Value};
use regex_lite::Regex;
use syntax::Span;
use syntax::value::{Derivation, Node};

use super::QUERY;
use super::texts::texts_in;
use crate::conventions::fields::Reader;
use crate::conventions::forms::Child;

const JOINS: [&str; 3] = ["innerJoin", "join", "leftJoin"];
/// No query joins this far.
const MAX_JOINS: usize = 12;

static DECLARATION: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?i)(?:\b(?:FROM|UPDATE|JOIN)|,)\s+([\w\\.]+)\s+(?:AS\s+)?(\w+)").expect("the pattern is valid")
});

/// What an alias stands for.
#[derive(Clone)]
pub enum Source<'f> {
    Root(Type<'f>),
    /// `alias.field`
    Joined(String),
}

pub struct Alias<'f> {
    pub name: String,
    pub function: u32,
    pub source: Source<'f>,
}

impl<'f> Reader<'_, 'f> {
    pub(super) fn aliases_in(&self, call: CallRef<'_>) -> Vec<Alias<'f>> {
        let arguments = self.app.evaluate(call.arguments());
        let alias =
            |name: &Node, source| Some(Alias { name: name.text()?.to_owned(), function: call.function(), source });
        let (first, second) = (arguments.at(0), arguments.argument(1, "alias"));
        let found = match call.name() {
            "createQueryBuilder" => {
                let entities = self.entities(call.receiver());
                let entities =
                    if entities.is_open() { self.entity_of_choices(call).unwrap_or(entities) } else { entities };
                alias(arguments.argument(0, "alias"), Source::Root(entities))
            }
            "from" | "update" | "delete" => alias(second, self.source(first)),
            // In SQL's builder, an alias comes first and then a table.
            name if JOINS.contains(&name) && first.text().is_some_and(|text| !text.contains(['.', '\\'])) => {
                alias(arguments.at(2), Source::Root(Type::scalar()))
            }
            name if JOINS.contains(&name) => alias(second, self.source(first)),
            _ => None,
        };
        found.into_iter().chain(self.aliases_in_text(call)).collect()
    }

    fn aliases_in_text(&self, call: CallRef<'_>) -> Vec<Alias<'f>> {
        let parts = texts_in(call.arguments()).into_iter().map(|text| self.app.evaluate(text));
        let query: String = parts.filter_map(|text| text.text().map(str::to_owned)).collect();
        if !query.contains(' ') {
            return Vec::new();
        }
        let declarations = DECLARATION
            .captures_iter(&query)
            .filter(|found| found[1].contains('\\') || (found[1].contains('.') && !found[0].starts_with(',')));
        let alias = |found: regex_lite::Captures<'_>| {
            let source = self.source(&Node::string(Span::DUMMY, found[1].replace("\\\\", "\\")));
            Alias { name: found[2].to_owned(), function: call.function(), source }
        };
        declarations.map(alias).collect()
    }

    fn source(&self, written: &Node) -> Source<'f> {
        match (written.text(), written.derivation()) {
            (Some(class), _) if class.contains('\\') => Source::Root(self.types.object(class)),
            (Some(path), _) if path.contains('.') => Source::Joined(path.to_owned()),
            (Some(_table), _) => Source::Root(Type::scalar()),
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

    /// And whether the method itself declares it. One that adds to another's query has the aliases of its file.
    pub(super) fn alias_type(
        &self,
        aliases: &[Alias<'f>],
        name: &str,
        function: u32,
        joins: usize,
    ) -> (Type<'f>, bool) {
        let named = || aliases.iter().filter(|alias| alias.name == name);
        let is_local = named().any(|alias| alias.function == function);
        let declarations = named().filter(|alias| !is_local || alias.function == function);
        let found: Type<'f> = declarations.map(|alias| self.source_type(aliases, alias, joins)).collect();
        // A table of SQL can have the same alias.
        let is_clear = found.exists()
            && !(found.has_objects() && found.contains(&Value::Scalar))
            && (is_local || found.class_names().len() <= 1);
        (if is_clear { found } else { Type::unknown() }, is_local)
    }

    pub(super) fn source_type(&self, aliases: &[Alias<'f>], alias: &Alias<'f>, joins: usize) -> Type<'f> {
        let (from, field) = match &alias.source {
            Source::Root(entity) => return entity.clone(),
            Source::Joined(path) => path.split_once('.').unwrap_or_default(),
        };
        if joins > MAX_JOINS || from == alias.name {
            return Type::unknown();
        }
        let (owner, _) = self.alias_type(aliases, from, alias.function, joins + 1);
        let reached: Vec<_> =
            owner.class_names().into_iter().flat_map(|class| QUERY.access.resolve(self.app, class, field)).collect();
        let joined = self.types.of_reached(&reached);
        let entity =
            joined.flat_map(|value| self.app.php.declared_element(value).unwrap_or_else(|| value.clone().into()));
        entity.objects().open_if(entity.is_open() || owner.is_open())
    }

    /// The `class` of the form field in whose `query_builder` the call is.
    fn entity_of_choices(&self, call: CallRef<'_>) -> Option<Type<'f>> {
        let is_above = |child: &&Child| {
            (1..=call.span().start).contains(&child.option("query_builder").span.start)
                && child.function == call.function()
        };
        let children = self.types.forms.children.get(call.owner_name())?.iter();
        let child = children.filter(is_above).max_by_key(|child| child.option("query_builder").span.start)?;
        self.app.evaluate(child.option("class")).text().map(|class| self.types.object(class))
    }

    pub(super) fn check_entities(&mut self, call: CallRef<'_>) {
        for text in texts_in(call.arguments()) {
            for found in DECLARATION.captures_iter(text.text().unwrap_or_default()) {
                let Some(written) = text.spelled().map(|text| text.part(&found[1])) else { continue };
                let class = written.normalised(written.replace("\\\\", "\\"));
                self.check_class(call.path(), &Node::string(text.span, class));
            }
        }
    }
}
