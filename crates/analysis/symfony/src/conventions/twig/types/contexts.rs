//! The ways in which each template comes to be rendered: by `render()`, by another template, or as a component.

use std::collections::{HashMap, HashSet};

use php::CallRef;
use source::FileRange;
use syntax::value::{Derivation, Node};
use syntax::{CallKind, Flow, Handover, Language, Recipient};

use crate::app::{KnownAttribute, Link, LinkKind};
use crate::conventions::components::COMPONENT_TEMPLATE;
use crate::conventions::shared::Model;
use crate::conventions::twig::inheritance::MacroSource;
use crate::conventions::twig::links::ENVIRONMENTS;
use crate::conventions::twig::{IMPORTS, READS, TEMPLATE};

/// The links that do not render a template with variables of their own.
const INERT_LINKS: [LinkKind; 3] = [COMPONENT_TEMPLATE, IMPORTS, READS];

#[rustfmt::skip]
const RENDERING_METHODS: &[&str] = &[
    "addGlobal", "addMethodCall", "context", "display", "htmlTemplate", "render", "renderBlock", "renderBlockView", "renderForm",
    "renderView", "stream", "textTemplate",
];

/// The application's own wrapper of `render` most likely takes a template and then the variables.
fn wraps_rendering(call: CallRef<'_>) -> bool {
    let takes_template = call.first_string().is_some_and(|text| text.ends_with(".twig"));
    takes_template && call.kind() != syntax::php::CallKind::Function && call.arguments().items().len() > 1
}

/// One way in which a template comes to be rendered.
#[derive(Clone, Copy)]
pub enum Entry<'m> {
    Rendered(&'m Node),
    /// From this template.
    Handed(&'m str, &'m Handover),
    Component(&'m str),
    /// Something adds variables to those of another entry.
    Open,
    /// With variables that are not known.
    Opaque,
}

#[derive(Default)]
pub struct Contexts<'m> {
    pub flows: HashMap<&'m str, &'m Flow>,
    pub entries: HashMap<String, Vec<Entry<'m>>>,
    /// By the macro's file and name, each call with its template.
    pub macro_calls: HashMap<(String, String), Vec<(&'m str, &'m Node)>>,
    /// `None` for one that is not in the project.
    pub parents: HashMap<&'m str, Vec<Option<String>>>,
    pub globals: HashMap<String, &'m Node>,
    /// The places that name a template and have been followed.
    followed: HashSet<(FileRange, String)>,
}

impl<'m> Contexts<'m> {
    pub fn load(model: &'m Model<'_>) -> Self {
        let mut contexts = Self::default();
        for file in model.app.files_in(Language::Twig) {
            let flow = &file.facts().flow;
            contexts.flows.insert(&file.path, flow);
            for handover in &flow.handovers {
                contexts.add_handover(model, &file.path, handover);
            }
        }
        contexts.add_shown_blocks();
        let calls = model.app.files_in(Language::Php).flat_map(|file| CallRef::all_in(file));
        for invoked in calls.filter(|call| RENDERING_METHODS.contains(&call.name()) || wraps_rendering(*call)) {
            contexts.add_invocation(model, invoked);
        }
        contexts.add_classes(model);
        for component in &model.components {
            if let (Some(file), Some(class)) =
                (model.templates.file_of(&model.app, &component.template), &component.class)
            {
                contexts.entries.entry(file).or_default().push(Entry::Component(class));
            }
        }
        for (name, value) in model.app.settings("twig", "globals").flat_map(Node::entries) {
            contexts.globals.insert(name.to_owned(), value);
        }
        contexts.add_opaque_entries(model);
        contexts
    }

    /// Gives the file of each template that `names` can stand for.
    fn add(&mut self, model: &Model<'_>, from: &str, names: &Node, entry: Entry<'m>) -> Vec<Option<String>> {
        let mut files = Vec::new();
        for written in names.origins().into_iter().flat_map(Node::list) {
            let name = model.app.evaluate(written);
            let file = name.text().and_then(|name| model.templates.file_of(&model.app, name));
            if let Some(file) = &file {
                self.followed.insert((FileRange::at(from, name.span), file.clone()));
                self.entries.entry(file.clone()).or_default().push(entry);
            }
            files.push(file);
        }
        files
    }

    fn add_handover(&mut self, model: &'m Model<'_>, from: &'m str, handover: &'m Handover) {
        let entry = Entry::Handed(from, handover);
        match &handover.to {
            Recipient::Template(names) => _ = self.add(model, from, names, entry),
            Recipient::Parent(names) => {
                let parents = self.add(model, from, names, entry);
                self.parents.entry(from).or_default().extend(parents);
            }
            Recipient::Component(name) => {
                let anonymous =
                    model.components.iter().filter(|found| found.class.is_none() && name.text() == Some(&found.name));
                for file in anonymous.map(|component| &component.place.file) {
                    self.entries.entry(file.clone()).or_default().push(entry);
                }
            }
            Recipient::Macro { template, name } => {
                let source = match template.text() {
                    Some(template) => MacroSource::Named(template.to_owned()),
                    None => MacroSource::File(from.to_owned()),
                };
                if let Some(file) = model.inheritance().macro_source_file(&source) {
                    self.macro_calls.entry((file, name.clone())).or_default().push((from, &handover.variables));
                }
            }
            Recipient::Block(_) => {}
        }
    }

    /// A template can show a block of its parent in a loop of its own.
    fn add_shown_blocks(&mut self) {
        for (child, parents) in &self.parents {
            for parent in parents.iter().flatten() {
                let Some(flow) = self.flows.get(parent.as_str()) else { continue };
                let has_it = |name: &str| name.is_empty() || flow.blocks().any(|(block, _)| block == name);
                let shown =
                    self.flows[child].blocks().filter(|(name, handover)| !handover.locals.is_empty() && has_it(name));
                self.entries
                    .entry(parent.clone())
                    .or_default()
                    .extend(shown.map(|(_, handover)| Entry::Handed(child, handover)));
            }
        }
    }

    fn add_invocation<'f: 'm>(&mut self, model: &Model<'f>, invoked: CallRef<'f>) {
        let arguments = invoked.arguments();
        let template = arguments.argument(0, "view").or(arguments.get("name"));
        let variables =
            |position| Entry::Rendered(arguments.argument(position, "parameters").or(arguments.get("context")));
        match invoked.name() {
            "render" | "renderView" | "renderForm" | "stream" | "display" => {
                // The application's own version can add variables.
                let is_frameworks = if invoked.is_on_this() {
                    !model
                        .app
                        .lineage(invoked.owner_name())
                        .declarations(invoked.name())
                        .any(|method| method.class.is_own())
                } else {
                    model.app.is_on(invoked, &ENVIRONMENTS)
                };
                self.add(model, invoked.path(), template, variables(1));
                if !is_frameworks {
                    self.add(model, invoked.path(), template, Entry::Open);
                }
            }
            "renderBlock" | "renderBlockView" => _ = self.add(model, invoked.path(), template, variables(2)),
            "context" | "htmlTemplate" | "textTemplate" => self.add_email(model, invoked),
            "addGlobal" => self.globals.extend(arguments.at(0).text().map(|name| (name.to_owned(), arguments.at(1)))),
            // A compiler pass has the container make that call.
            "addMethodCall" if arguments.at(0).text() == Some("addGlobal") => {
                let global = arguments.at(1);
                self.globals.extend(global.at(0).text().map(|name| (name.to_owned(), global.at(1))));
            }
            "addMethodCall" => {}
            _ => {
                let is_array = matches!(arguments.at(1).origins()[..], [only] if only.is_array());
                self.add(model, invoked.path(), template, if is_array { variables(1) } else { Entry::Opaque });
                self.add(model, invoked.path(), template, Entry::Open);
            }
        }
    }

    /// `->htmlTemplate(…)->context([…])`, in either order.
    fn add_email(&mut self, model: &Model<'_>, invoked: CallRef<'m>) {
        let mut chain = vec![(invoked.name(), invoked.arguments())];
        let mut step = invoked.receiver();
        while let Some(Derivation::Method { receiver, name, arguments }) = step.derivation() {
            chain.push((name.text().unwrap_or_default(), arguments));
            step = receiver;
        }
        let Some((_, context)) = chain.iter().find(|(name, _)| *name == "context") else { return };
        for (_, template) in chain.iter().filter(|(name, _)| name.ends_with("Template")) {
            self.add(model, invoked.path(), template.at(0), Entry::Rendered(context.at(0)));
            self.add(model, invoked.path(), template.at(0), Entry::Open);
        }
    }

    /// `#[Template]`, and the globals of extensions.
    fn add_classes(&mut self, model: &'m Model<'_>) {
        for class in model.app.own_classes() {
            for method in class.methods_and_properties() {
                if method.spelled() == "getGlobals" {
                    let globals = method.returns().flat_map(Node::origins).flat_map(Node::entries);
                    self.globals.extend(globals.map(|(name, value)| (name.to_owned(), value)));
                }
                for attribute in method.attributes().iter().filter(|attribute| attribute.is("Template")) {
                    // With nothing returned, the method's arguments are the variables.
                    let returned: Vec<&Node> = method.returns().filter(|returned| !returned.is_null()).collect();
                    let entries = if returned.is_empty() {
                        vec![Entry::Opaque]
                    } else {
                        returned.into_iter().map(Entry::Rendered).collect()
                    };
                    for entry in entries {
                        self.add(model, class.path(), attribute.arguments.argument(0, "template"), entry);
                    }
                }
            }
        }
    }

    fn add_opaque_entries(&mut self, model: &Model<'_>) {
        let Model { app, templates, .. } = model;
        let mut files = Vec::new();
        let is_entry = |link: &&Link| !INERT_LINKS.contains(&link.kind) && !app.is_in_tests(&link.place.file);
        for link in model.links_to(TEMPLATE).filter(is_entry) {
            let Some(file) = templates.file_of(app, link.target.name()) else { continue };
            let is_import = || {
                let using = app.files.get(&link.place.file);
                let mut calls = using.iter().flat_map(|using| &using.facts().calls);
                calls.any(|call| {
                    call.kind == CallKind::Tag
                        && call.arguments.at(0).choices().iter().any(|name| name.span == link.place.span())
                        && matches!(call.name.as_str(), "import" | "from")
                })
            };
            if !self.followed.contains(&(link.place.clone(), file.clone())) && !is_import() {
                files.push(file);
            }
        }
        let unresolved = app.unresolved();
        let computed: Vec<_> = unresolved.iter().filter(|entry| entry.kind == TEMPLATE).collect();
        for file in self.flows.keys() {
            let is_computed = |name: String| computed.iter().any(|entry| entry.may_compute(&name));
            // A bundle renders the template that this one replaces.
            if file.contains("/bundles/")
                || file.contains("Bundle/views/")
                || templates.name_of(file).is_some_and(is_computed)
            {
                files.push((*file).to_owned());
            }
        }
        for file in files {
            self.entries.entry(file).or_default().push(Entry::Opaque);
        }
    }
}
