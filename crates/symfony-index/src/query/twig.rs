//! Templates with their blocks and macros, and what PHP adds to Twig.

use serde_json::{Value, json};

use super::{Found, Question, row};
use crate::model::{Area, Link, Lookup, Model, Place, Strength};
use crate::parse::{CallKind, Language};
use crate::value::Node;

/// A `block` or a `macro`.
struct Definition {
    name: String,
    place: Place,
    /// For a block inside `embed`, that template.
    embedded: Node,
}

impl Model<'_> {
    fn template_file(&self, name: &str) -> Option<String> {
        if let Lookup::Found(file) = self.templates.lookup(&self.app, name) { Some(file) } else { None }
    }

    fn definitions(&self, file: &str, tag: &str) -> Vec<Definition> {
        let source = self.app.files.get(file);
        let calls = source
            .iter()
            .flat_map(|it| &it.facts().calls)
            .filter(|call| call.kind == CallKind::Tag && call.name == tag);
        let definition = |call: &crate::parse::Call| {
            let (name, embedded) = (call.arguments.at(0).text()?.to_owned(), call.arguments.at(1).clone());
            Some(Definition { name, place: Place::new(file, call.line), embedded })
        };
        calls.filter_map(definition).collect()
    }

    /// These files and those that they take blocks from, nearest first.
    fn ancestry(&self, mut files: Vec<String>) -> Vec<String> {
        let mut next = 0;
        while let Some(source) = files.get(next).map(|file| self.app.files.get(file)) {
            let calls = source.iter().flat_map(|it| &it.facts().calls).filter(|call| call.kind == CallKind::Tag);
            let (used, extended): (Vec<_>, Vec<_>) =
                calls.filter(|it| ["use", "extends"].contains(&it.name.as_str())).partition(|it| it.name == "use");
            for file in used.iter().chain(&extended).flat_map(|call| self.files_of(call.arguments.at(0))) {
                files.extend((!files.contains(&file)).then_some(file));
            }
            next += 1;
        }
        files
    }

    fn files_of(&self, names: &Node) -> Vec<String> {
        let names = self.app.evaluate(names);
        names.choices().into_iter().flat_map(Node::texts).filter_map(|name| self.template_file(name)).collect()
    }

    /// The files whose block of that name this one replaces.
    fn replaced_by(&self, block: &Definition) -> Vec<String> {
        let is_own = block.embedded.is_null();
        let start = if is_own { vec![block.place.file.clone()] } else { self.files_of(&block.embedded) };
        self.ancestry(start).split_off(usize::from(is_own))
    }

    /// Whether a link of [`Area::Macro`] leads to a macro, and to which template's. `None` if that is not at hand.
    pub(super) fn macro_owner(&self, link: &str) -> Option<Option<String>> {
        let (template, name) = link.rsplit_once('#')?;
        let mut files = self.ancestry(vec![self.template_file(template)?]).into_iter();
        Some(files.find(|file| self.definitions(file, "macro").iter().any(|it| it.name == name)))
    }

    fn blocks(&self, file: &str) -> Value {
        let others = self.app.own.iter().filter(|it| it.language() == Some(Language::Twig));
        let others: Vec<Definition> = others.flat_map(|it| self.definitions(&it.path, "block")).collect();
        let block = |own: &Definition| {
            let named = |file: &String| {
                self.definitions(file, "block").into_iter().find(|it| it.name == own.name && it.embedded.is_null())
            };
            let overrides = self.replaced_by(own).iter().find_map(named).map(|it| row(&it.place, json!({})));
            let below = others.iter().filter(|it| {
                own.embedded.is_null() && it.name == own.name && self.replaced_by(it).iter().any(|it| it == file)
            });
            let below: Vec<_> = below.map(|it| row(&it.place, json!({}))).collect();
            row(&own.place, json!({ "name": own.name, "overrides": overrides, "overridden_by": below }))
        };
        self.definitions(file, "block").iter().map(block).collect()
    }

    fn macros(&self, file: &str) -> Value {
        let own = |it: &Definition| {
            let is_it = |link: &str| {
                link.ends_with(&format!("#{}", it.name)) && self.macro_owner(link).flatten().as_deref() == Some(file)
            };
            row(&it.place, json!({ "name": it.name, "uses": self.uses(Area::Macro, is_it) }))
        };
        self.definitions(file, "macro").iter().map(own).collect()
    }

    fn template_row(&self, file: &str) -> Value {
        let name = self.templates.name_of(file);
        let candidates = name.as_ref().map(|name| self.templates.candidates(&self.app, name)).unwrap_or_default();
        let overrides = candidates.iter().skip_while(|it| *it != file).nth(1);
        let own = &self.links[self.links.partition_point(|link| link.place.file.as_str() < file)..];
        let own = own.iter().take_while(|link| link.place.file == file);
        let load = |link: &Link| json!({ "kind": link.kind, "name": link.name, "line": link.place.line });
        let loads: Vec<_> =
            own.filter(|link| link.area == Area::Template && link.strength != Strength::Possible).map(load).collect();
        row(&Place::new(file, 1), json!({ "name": name, "overrides": overrides, "loads": loads }))
    }
}

pub fn templates(model: &Model<'_>, question: &Question<'_>) -> Found {
    let mut own = model.app.own.iter().filter(|file| file.language() == Some(Language::Twig)).map(|file| &file.path);
    let Some(name) = question.name else {
        return Found { results: own.map(|file| model.template_row(file)).collect(), ..Found::default() };
    };
    let file = model.template_file(name).or_else(|| own.find(|path| *path == name).cloned());
    let detailed = |file: &String| {
        let mut result = model.template_row(file);
        (result["blocks"], result["macros"]) = (model.blocks(file), model.macros(file));
        result
    };
    let is_same = |other: &str| other == name || (file.is_some() && model.template_file(other) == file);
    Found { results: file.iter().map(detailed).collect(), uses: model.uses(Area::Template, is_same) }
}

pub fn callables(model: &Model<'_>, question: &Question<'_>) -> Found {
    let listed: Vec<_> = model.callables.iter().filter(|it| question.wants(&it.name)).collect();
    let is_it = |link: &str| link.split(' ').nth(1) == question.name || listed.iter().any(|it| it.answers(link));
    Found {
        results: listed
            .iter()
            .map(|it| row(&it.place, json!({ "name": it.name, "kind": it.kind, "method": it.method })))
            .collect(),
        uses: model.uses(Area::Callable, is_it),
    }
}

pub fn components(model: &Model<'_>, question: &Question<'_>) -> Found {
    let listed = model
        .components
        .iter()
        .filter(|it| [&it.name, &it.template].into_iter().chain(&it.class).any(|it| question.wants(it)));
    let listed: Vec<_> = listed.collect();
    let fields = |it: &crate::model::Component| json!({ "name": it.name, "class": it.class, "template": it.template, "template_file": model.template_file(&it.template) });
    Found {
        results: listed.iter().map(|it| row(&it.place, fields(it))).collect(),
        uses: model.uses(Area::Component, |name| question.wants(name) || listed.iter().any(|it| it.name == name)),
    }
}
