//! Which templates share their blocks: along `extends`, `use`, `embed` and components, and with PHP that renders one.

use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;

use source::{File, FileRange};
use syntax::value::{Node, Text};
use syntax::{BlockRole, Language, Module, Parent};

use super::{BLOCK, OVERRIDES};
use crate::app::{App, CONFIGURATION, Fit, KnownAttribute, Link, LinkKind, Strength};
use crate::conventions::components::COMPONENT_TEMPLATE;
use crate::conventions::shared::Model;
use crate::conventions::twig::{EMBEDS, FORM_THEME, INCLUDES, RENDERS, TEMPLATE};

/// A form finds its blocks by its types' names and these endings.
const FORM_ENDINGS: [&str; 7] = ["_widget", "_row", "_label", "_errors", "_help", "_rest", "_attributes"];
/// The links by which a template is displayed as a whole.
const DISPLAYS: [LinkKind; 4] = [RENDERS, INCLUDES, EMBEDS, COMPONENT_TEMPLATE];

/// An index of [`Blocks::scopes`].
pub type ScopeId = usize;

/// What has blocks and ancestors: a template, the body of an `embed` or a component, or one call that names a block of
/// another template.
#[derive(Default)]
pub struct Scope {
    pub file: String,
    pub mentions: Vec<Mention>,
    /// The places that display a block whose name is computed, each with the start that is known.
    pub computed: Vec<(FileRange, String)>,
    pub has_parent: bool,
    pub is_embedded: bool,
    pub is_component_body: bool,
    /// A template that it takes blocks from and that cannot be read.
    pub gap: Option<Gap>,
    above: Vec<ScopeId>,
    below: Vec<ScopeId>,
}

#[derive(Clone, PartialEq)]
pub enum Gap {
    Computed,
    /// Its name. It is not installed, or does not exist.
    Absent(String),
}

pub struct Mention {
    pub name: Text,
    pub usage: Usage,
    pub place: FileRange,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Usage {
    /// It only replaces a block that something else displays.
    Override,
    /// It is displayed where it is defined.
    Placeholder,
    Display,
    End,
    /// Either side of an `as` in `use`.
    Alias,
}

impl Scope {
    pub fn mentions_of<'s>(&'s self, name: &'s str) -> impl Iterator<Item = &'s Mention> {
        self.mentions.iter().filter(move |mention| mention.name == name)
    }

    pub fn has(&self, name: &str) -> bool {
        self.mentions_of(name).next().is_some()
    }

    /// A block that is given another name counts as displayed under that.
    pub fn displays(&self, name: &str) -> bool {
        self.mentions_of(name)
            .any(|mention| matches!(mention.usage, Usage::Placeholder | Usage::Display | Usage::Alias))
    }

    pub fn computing<'s>(&'s self, name: &'s str) -> impl Iterator<Item = &'s FileRange> {
        self.computed.iter().filter(move |(_, start)| name.starts_with(start)).map(|(place, _)| place)
    }
}

#[derive(Default)]
pub struct Blocks {
    pub scopes: Vec<Scope>,
    /// A template's own scope comes first.
    by_file: HashMap<String, Vec<ScopeId>>,
    /// The templates that are certainly displayed as a whole, and those that forms take their blocks from.
    displayed: BTreeSet<ScopeId>,
    themes: BTreeSet<ScopeId>,
}

impl Blocks {
    pub fn load(model: &Model<'_>) -> Self {
        let mut blocks = Self::default();
        for file in model.app.files_in(Language::Twig) {
            blocks.add_template(model, file);
        }
        blocks.add_php(model);
        for link in model.links_to(TEMPLATE).filter(|link| link.strength == Strength::Required) {
            let is_theme = matches!(link.kind, FORM_THEME | CONFIGURATION);
            let name = link.target.name();
            if (is_theme || DISPLAYS.contains(&link.kind))
                && let Some(scope) = model.templates.file_of(&model.app, name).and_then(|file| blocks.of_file(&file))
            {
                if is_theme { &mut blocks.themes } else { &mut blocks.displayed }.insert(scope);
            }
        }
        blocks
    }

    pub fn in_file(&self, path: &str) -> &[ScopeId] {
        self.by_file.get(path).map_or(&[], Vec::as_slice)
    }

    fn of_file(&self, path: &str) -> Option<ScopeId> {
        self.in_file(path).first().copied()
    }

    fn add_scope(&mut self, file: &str) -> ScopeId {
        self.by_file.entry(file.to_owned()).or_default().push(self.scopes.len());
        self.scopes.push(Scope { file: file.to_owned(), ..Scope::default() });
        self.scopes.len() - 1
    }

    fn add_template(&mut self, model: &Model<'_>, file: &Arc<File>) -> ScopeId {
        if let Some(known) = self.of_file(&file.path) {
            return known;
        }
        let template = self.add_scope(&file.path);
        let facts = file.facts();
        if facts.fault.is_some() {
            self.scopes[template].gap = Some(Gap::Absent(file.path.clone()));
        }
        // Its themes can include `_self`, which leaves no link.
        let mut names = facts.modules.iter().flat_map(|module| &module.mentions).filter_map(|one| one.name.text());
        if names.any(has_form_ending) && file.contains("form_theme") {
            self.themes.insert(template);
        }
        for (position, module) in facts.modules.iter().enumerate() {
            let scope = if position == 0 { template } else { self.add_scope(&file.path) };
            self.scopes[scope].is_embedded = position > 0;
            self.add_module(model, scope, module);
        }
        template
    }

    fn add_module(&mut self, model: &Model<'_>, scope: ScopeId, module: &Module) {
        let has_parent = !matches!(module.parent, Parent::None);
        self.scopes[scope].has_parent = has_parent;
        match &module.parent {
            Parent::None => {}
            Parent::Template(names) => self.inherit(model, scope, names),
            Parent::Component(name) => {
                self.scopes[scope].is_component_body = true;
                let component = model.components.iter().find(|component| Some(component.name.as_str()) == name.text());
                match (component, name.text()) {
                    (Some(component), _) => self.inherit_named(model, scope, &component.template),
                    (None, Some(name)) => self.scopes[scope].gap = Some(Gap::Absent(name.to_owned())),
                    (None, None) => self.scopes[scope].gap = Some(Gap::Computed),
                }
            }
        }
        for names in &module.traits {
            self.inherit(model, scope, names);
        }
        for mention in &module.mentions {
            let (holder, usage) = match &mention.role {
                BlockRole::TopLevel if has_parent => (scope, Usage::Override),
                BlockRole::TopLevel | BlockRole::Nested => (scope, Usage::Placeholder),
                BlockRole::End => (scope, Usage::End),
                BlockRole::Alias => (scope, Usage::Alias),
                BlockRole::Display(template) if template.is_null() => (scope, Usage::Display),
                BlockRole::Display(template) => {
                    (self.add_caller(model, &self.scopes[scope].file.clone(), template), Usage::Display)
                }
            };
            self.add_mention(&model.app, holder, usage, &mention.name);
        }
    }

    fn add_mention(&mut self, app: &App<'_>, scope: ScopeId, usage: Usage, written: &Node) {
        let scope = &mut self.scopes[scope];
        for written in written.choices() {
            let (name, place) = (app.evaluate(written), FileRange::at(&scope.file, written.span));
            match name.spelled() {
                Some(name) => scope.mentions.push(Mention { name: name.clone(), usage, place }),
                None => scope.computed.push((place, app.known_ends(written).0)),
            }
        }
    }

    fn add_caller(&mut self, model: &Model<'_>, file: &str, template: &Node) -> ScopeId {
        let caller = self.add_scope(file);
        self.inherit(model, caller, template);
        caller
    }

    fn add_php(&mut self, model: &Model<'_>) {
        let app = &model.app;
        let mut add = |file: &str, template: &Node, block: &Node| {
            if !block.is_null() {
                let caller = self.add_caller(model, file, template);
                self.add_mention(app, caller, Usage::Display, block);
            }
        };
        for site in model.php_calls(&["displayBlock", "hasBlock", "renderBlock", "renderBlockView"]) {
            let arguments = site.arguments();
            if site.name().starts_with("render") && site.controller_fit() == Fit::Certain {
                add(site.path(), arguments.argument(0, "view"), arguments.argument(1, "block"));
            } else if site.name() != "renderBlockView" {
                // It is on a template that was loaded earlier.
                add(site.path(), &Node::unknown(site.span()), arguments.argument(0, "name"));
            }
        }
        for class in app.own_classes() {
            let on_members = class.methods_and_properties().flat_map(|member| member.attributes());
            for attribute in on_members.filter(|attribute| attribute.is("Template")) {
                let arguments = &attribute.arguments;
                add(class.path(), arguments.argument(0, "template"), arguments.argument(3, "block"));
            }
        }
    }

    fn inherit(&mut self, model: &Model<'_>, scope: ScopeId, names: &Node) {
        let names = model.app.evaluate(names);
        for name in names.choices().into_iter().flat_map(Node::list) {
            match name.text() {
                Some(name) => self.inherit_named(model, scope, name),
                None => self.scopes[scope].gap = Some(Gap::Computed),
            }
        }
    }

    fn inherit_named(&mut self, model: &Model<'_>, scope: ScopeId, name: &str) {
        let Some(file) = model.templates.file_of(&model.app, name).and_then(|path| model.app.files.get(&path)) else {
            self.scopes[scope].gap = Some(Gap::Absent(name.to_owned()));
            return;
        };
        let parent = self.add_template(model, file);
        self.scopes[scope].above.push(parent);
        self.scopes[parent].below.push(scope);
    }

    fn reach(&self, start: impl IntoIterator<Item = ScopeId>, next: fn(&Scope) -> &[ScopeId]) -> BTreeSet<ScopeId> {
        let mut pending = Vec::from_iter(start);
        let mut reached = BTreeSet::new();
        while let Some(scope) = pending.pop() {
            if reached.insert(scope) {
                pending.extend(next(&self.scopes[scope]));
            }
        }
        reached
    }

    pub fn with_ancestors(&self, scopes: impl IntoIterator<Item = ScopeId>) -> BTreeSet<ScopeId> {
        self.reach(scopes, |scope| &scope.above)
    }

    /// Twig cannot display such a template at all.
    pub fn is_own_ancestor(&self, scope: ScopeId) -> bool {
        self.with_ancestors(self.scopes[scope].above.iter().copied()).contains(&scope)
    }

    /// Every scope whose blocks can meet those of one of these in one rendering.
    pub fn relatives(&self, scopes: impl IntoIterator<Item = ScopeId>) -> BTreeSet<ScopeId> {
        self.with_ancestors(self.reach(scopes, |scope| &scope.below))
    }

    /// The groups of scopes in which this name means one block.
    pub fn families(&self, name: &str) -> Vec<BTreeSet<ScopeId>> {
        let mut families: Vec<BTreeSet<ScopeId>> = Vec::new();
        for scope in 0..self.scopes.len() {
            let mut family = self.with_ancestors([scope]);
            family.retain(|member| self.scopes[*member].has(name));
            if family.is_empty() {
                continue;
            }
            let (joined, others): (Vec<_>, _) = families.into_iter().partition(|other| !other.is_disjoint(&family));
            families = others;
            family.extend(joined.into_iter().flatten());
            families.push(family);
        }
        families
    }

    /// Whether a form may look for this block among these scopes.
    pub fn may_be_for_forms(&self, name: &str, scopes: &BTreeSet<ScopeId>) -> bool {
        let is_theme = |scope: &ScopeId| self.themes.contains(scope) || !self.is_displayed(*scope);
        // Symfony's own themes have others, such as `form_start` and `choice_widget_options`, that one can replace.
        let is_like_a_part = name.starts_with("form_") || FORM_ENDINGS.iter().any(|word| name.contains(word));
        (has_form_ending(name) && scopes.iter().any(is_theme)) || (is_like_a_part && !scopes.is_disjoint(&self.themes))
    }

    /// Whether it is certainly displayed as a whole. Else a package may load it, and ask it for single blocks.
    pub fn is_displayed(&self, scope: ScopeId) -> bool {
        let descendants = self.reach([scope], |scope| &scope.below);
        descendants.iter().any(|scope| self.displayed.contains(scope) || self.scopes[*scope].is_embedded)
    }

    /// A link for each of the project's blocks that only replaces another.
    pub fn overrides(&self, app: &App<'_>) -> Vec<Link> {
        let own = self.scopes.iter().filter(|scope| app.files.is_listed(&scope.file));
        let overrides = own.flat_map(|scope| &scope.mentions).filter(|mention| mention.usage == Usage::Override);
        let link = |mention: &Mention| Link {
            place: mention.place.clone(),
            target: BLOCK.named(mention.name.to_string()),
            strength: Strength::Required,
            kind: OVERRIDES,
        };
        overrides.map(link).collect()
    }

    /// The scopes that override this block at that place.
    pub fn overriding(&self, name: &str, place: &FileRange) -> impl Iterator<Item = ScopeId> {
        let is_it = move |mention: &Mention| mention.usage == Usage::Override && mention.place == *place;
        let in_file = self.in_file(&place.file).iter().copied();
        in_file.filter(move |scope| self.scopes[*scope].mentions_of(name).any(is_it))
    }
}

fn has_form_ending(name: &str) -> bool {
    FORM_ENDINGS.iter().any(|ending| name.ends_with(ending))
}
