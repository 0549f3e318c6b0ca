//! Stimulus controllers, by their identifiers.

mod controller;
mod links;
mod listing;
mod names;
mod packages;
mod references;
mod rename;

use std::collections::{BTreeMap, BTreeSet};

use controller::{Controller, imported_file};
use names::identifier;
use rename::{follow_actions, rename_controller};
use source::{Change, File, FileRange, Refusable};
use syntax::script::stimulus::{FolderImport, Name, Registration};
use syntax::value::Node;
use syntax::{Language, paths, script};

use crate::app::{App, Link, LinkKind, NameKind, Target, Unresolved};
use crate::conventions::shared::rename::{RenamedMember, Renamer};
use crate::conventions::shared::{Convention, LinkRow, Listing, Model, Rule, Symbol, Verdict};

pub const CONTROLLER: NameKind = NameKind("stimulus_controller");
const CONNECTS: LinkKind = LinkKind::new("stimulus controller");

/// What a Stimulus controller can have.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum MemberKind {
    Action,
    Target,
    Value,
}

impl MemberKind {
    const ALL: [Self; 3] = [Self::Action, Self::Target, Self::Value];

    /// The owner of such a name is its controller.
    pub const fn names(self) -> NameKind {
        match self {
            Self::Action => NameKind("stimulus_action"),
            Self::Target => NameKind("stimulus_target"),
            Self::Value => NameKind("stimulus_value"),
        }
    }

    pub fn of(target: &Target) -> Option<Self> {
        Self::ALL.into_iter().find(|kind| kind.names() == target.kind())
    }
}

pub struct StimulusControllers;

impl Convention for StimulusControllers {
    fn link(&self, model: &Model<'_>) {
        model.stimulus().link(&model.app);
        model.app.note_computed_configuration(CONTROLLER, |bundle| bundle == "stimulus");
    }

    fn rules(&self) -> Vec<Rule> {
        // A kit's template and its controller belong together, whichever application they are copied to.
        let member_rule = |kind: MemberKind, fault| Rule {
            holds_outside: |model, link| model.stimulus().controllers.contains_key(link.target.owner()),
            ..Rule::new(kind.names(), fault, judge_member)
        };
        vec![
            Rule::new(CONTROLLER, "unknown Stimulus controller", |model, link| {
                judge_controller(model, link.target.name())
            }),
            member_rule(MemberKind::Action, "unknown Stimulus action"),
            member_rule(MemberKind::Target, "unknown Stimulus target"),
            member_rule(MemberKind::Value, "unknown Stimulus value"),
        ]
    }

    fn listings(&self) -> Vec<Listing> {
        vec![Listing::new("stimulus", &[CONTROLLER], listing::controllers)]
    }

    fn references(&self, model: &Model<'_>, symbol: &Symbol<'_>) -> Vec<LinkRow> {
        let mut rows = Vec::new();
        if let Some(class) = &symbol.script_class {
            for (identifier, controller) in &model.stimulus().controllers {
                rows.extend(references::through(model, identifier, controller, class, symbol.member));
            }
        }
        rows
    }

    fn doubts(&self, model: &Model<'_>, symbol: &Symbol<'_>) -> Vec<Unresolved> {
        model.unresolved(CONTROLLER, |_| symbol.script_class.is_some())
    }

    fn renamers(&self) -> Vec<Renamer> {
        vec![Renamer { kind: CONTROLLER, rename: rename_controller }]
    }

    fn follow_members(&self, models: &[&Model<'_>], members: &[RenamedMember]) -> Refusable<Change> {
        Ok(follow_actions(models, members))
    }
}

impl Model<'_> {
    pub fn stimulus(&self) -> &Stimulus {
        self.part(|| Stimulus::load(&self.app))
    }
}

fn judge_controller(model: &Model<'_>, identifier: &str) -> Verdict {
    let exists = model.stimulus().controllers.contains_key(identifier) || model.stimulus().is_from_package(identifier);
    if exists { Verdict::Sound } else { Verdict::of_undefined(model, CONTROLLER, identifier) }
}

fn judge_member(model: &Model<'_>, link: &Link) -> Verdict {
    let (identifier, name) = (link.target.owner(), link.target.name());
    let Some(kind) = MemberKind::of(&link.target) else { return Verdict::Sound };
    let Some(controller) = model.stimulus().controllers.get(identifier) else {
        return judge_controller(model, identifier);
    };
    let is_declared = controller.members(kind).keys().any(|declared| match kind {
        // HTML puts an attribute's name into lower case.
        MemberKind::Value => declared.eq_ignore_ascii_case(name),
        MemberKind::Action | MemberKind::Target => declared == name,
    });
    if is_declared {
        Verdict::Sound
    } else if controller.may_have_more {
        Verdict::Unknown
    } else {
        // A script can look for the attribute itself.
        let attribute = format!("data-{identifier}-target");
        let mut scripts = controller.files.iter().filter_map(|path| model.app.files.get(path));
        Verdict::Broken.doubtful_if(
            kind == MemberKind::Target && scripts.any(|file| file.contains(&attribute) && file.contains(name)),
        )
    }
}

const DEFAULT_FOLDER: &str = "assets/controllers";
/// One of these is in each script that registers controllers.
const REGISTRATION_MARKERS: [&str; 3] = [".register(", "require.context(", "import.meta."];

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum Origin {
    /// The end of the file's path, before `_controller.js`.
    Path {
        file: String,
        name: String,
    },
    Registration(FileRange),
}

#[derive(Default)]
pub struct Stimulus {
    pub controllers: BTreeMap<String, Controller>,
    /// Each identifier with what gives it. One can be given more than once.
    pub origins: Vec<(String, Origin)>,
    /// The identifiers by which `controllers.json` enables packages' controllers.
    from_packages: Vec<String>,
}

impl Stimulus {
    pub fn load(app: &App<'_>) -> Self {
        let mut stimulus = Self { from_packages: packages::identifiers(app), ..Self::default() };
        for folder in conventional_folders(app) {
            stimulus.load_folder(app, &folder);
        }
        // What is served is compiled from the other scripts.
        let served = app.path("public/");
        for file in app.files_in(Language::Script).filter(|file| !file.path.starts_with(&served)) {
            if REGISTRATION_MARKERS.iter().any(|marker| file.contains(marker)) {
                stimulus.load_script(app, file);
            }
        }
        stimulus
    }

    pub fn is_from_package(&self, identifier: &str) -> bool {
        self.from_packages.iter().any(|known| known == identifier)
    }

    fn add(&mut self, identifier: String, mut controller: Controller) {
        // Two pages can each have their own, and it is not known which one a template gets.
        let has_rival = |known: &Controller| known.may_have_more || known.place.file != controller.place.file;
        controller.may_have_more |= self.controllers.get(&identifier).is_some_and(has_rival);
        self.controllers.insert(identifier, controller);
    }

    fn add_file(&mut self, app: &App<'_>, file: &File, name: &str) {
        self.origins.push((identifier(name), Origin::Path { file: file.path.clone(), name: name.to_owned() }));
        self.add(identifier(name), Controller::read(app, file));
    }

    /// From the disk, since a kit's application has copies of the kit's files that git ignores.
    fn load_folder(&mut self, app: &App<'_>, folder: &str) {
        let prefix = paths::prefix(folder);
        for file in app.files.on_disk(folder) {
            if let Some(name) = file.path.strip_prefix(&prefix).and_then(controller_name) {
                self.add_file(app, &file, name);
            }
        }
    }

    fn load_script(&mut self, app: &App<'_>, file: &File) {
        let facts = file.facts();
        if facts.fault.is_some() && file.contains("timulus") {
            app.unresolved_definition(CONTROLLER, FileRange::new(&file.path, 0..0), "this script does not parse");
        }
        for import in &facts.script.folder_imports {
            self.load_imported_folder(app, file, import);
        }
        for registration in &facts.script.registrations {
            self.register(app, file, registration);
        }
    }

    fn load_imported_folder(&mut self, app: &App<'_>, file: &File, import: &FolderImport) {
        if let Some(span) = import.sources.computed.first().filter(|_| file.contains("timulus")) {
            app.unresolved_definition(CONTROLLER, file.script_place(*span), "this folder is computed");
        }
        for source in import.sources.written.iter().map(|name| &name.text).filter(|source| !source.starts_with('!')) {
            // webpack's loaders come first, each with a `!` after it.
            let pattern = source.rsplit('!').next().unwrap_or(source);
            let Some(folder) = paths::join(paths::folder_of(&file.path), paths::split_glob(pattern).0) else {
                continue;
            };
            let prefix = paths::prefix(&folder);
            for found in app.glob(paths::folder_of(&file.path), pattern) {
                let below_folder = found.path.strip_prefix(&prefix).unwrap_or(paths::file_name(&found.path));
                // Vite's helpers name a controller by its path below `controllers/`.
                let below_controllers = found.path.rsplit_once("/controllers/").filter(|_| import.is_glob);
                if let Some(name) = controller_name(below_controllers.map_or(below_folder, |(_, path)| path)) {
                    self.add_file(app, &found, name);
                }
            }
        }
    }

    fn register(&mut self, app: &App<'_>, file: &File, call: &Registration) {
        let source = call.module.as_ref().and_then(|module| imported_file(app, &file.path, module));
        // Many other libraries have a `register`.
        let receiver = call.receiver.to_lowercase();
        let is_on_application = ["app", "application", "stimulus"].iter().any(|name| receiver.ends_with(name));
        if !is_on_application && !source.is_some_and(|source| source.contains("timulus")) {
            return;
        }
        for span in &call.identifier.computed {
            app.unresolved_definition(CONTROLLER, file.script_place(*span), "this identifier is computed");
        }
        let [Name { text: identifier, span }] = &call.identifier.written[..] else { return };
        let place = file.script_place(*span);
        self.origins.push((identifier.to_owned(), Origin::Registration(place.clone())));
        let controller = match source {
            Some(source) => Controller::read(app, source),
            None => Controller::unknown(place),
        };
        self.add(identifier.to_owned(), controller);
    }
}

fn conventional_folders(app: &App<'_>) -> BTreeSet<String> {
    let configured =
        app.settings("stimulus", "controller_paths").flat_map(Node::texts).map(|folder| app.expand(folder));
    let mut folders: BTreeSet<String> = configured.filter_map(|folder| paths::join(&app.root, &folder)).collect();
    folders.insert(app.path(DEFAULT_FOLDER));
    // Outside every application, each part of a kit can have the folder.
    if !app.is_application {
        let marker = format!("/{DEFAULT_FOLDER}/");
        for file in app.files_in(Language::Script) {
            folders.extend(file.path.split_once(&marker).map(|(part, _)| format!("{part}/{DEFAULT_FOLDER}")));
        }
    }
    folders
}

/// The `admin/chart` of `admin/chart_controller.js`.
fn controller_name(path: &str) -> Option<&str> {
    let stem = script::ENDINGS.iter().find_map(|ending| path.strip_suffix(ending))?;
    stem.strip_suffix("controller")?.strip_suffix(['_', '-'])
}
