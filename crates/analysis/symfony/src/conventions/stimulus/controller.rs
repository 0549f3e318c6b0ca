//! One controller's class, with what it inherits.

use std::collections::BTreeMap;
use std::sync::Arc;

use source::{File, FileRange};
use syntax::{Class, Span, paths};

use super::names::camel_case;
use super::{CONTROLLER, MemberKind};
use crate::app::App;

pub const SCRIPT_ENDINGS: [&str; 5] = [".js", ".ts", ".mjs", ".jsx", ".tsx"];
const STIMULUS_PACKAGES: [&str; 2] = ["@hotwired/stimulus", "stimulus"];
const LIFECYCLE_CALLBACKS: [&str; 3] = ["initialize", "connect", "disconnect"];
/// Base classes that name each other in a cycle end here.
const MAX_BASES: usize = 16;

pub struct Controller {
    pub place: FileRange,
    /// These three with what is inherited, each where it is declared.
    pub methods: BTreeMap<String, FileRange>,
    pub targets: BTreeMap<String, FileRange>,
    pub values: BTreeMap<String, FileRange>,
    pub outlets: Vec<String>,
    /// Its own, and those of its base classes.
    pub files: Vec<String>,
    /// It extends a package's class or computes its lists.
    pub may_have_more: bool,
}

impl Controller {
    /// One whose class cannot be read.
    pub(super) fn unknown(place: FileRange) -> Self {
        Self {
            place,
            methods: BTreeMap::new(),
            targets: BTreeMap::new(),
            values: BTreeMap::new(),
            outlets: Vec::new(),
            files: Vec::new(),
            may_have_more: true,
        }
    }

    pub(super) fn read(app: &App<'_>, file: &File) -> Self {
        let mut next = file.facts().classes.first().cloned();
        let span = next.as_ref().map_or(Span::DUMMY, |class| class.span);
        let mut controller = Self::unknown(FileRange::at(&file.path, span));
        let mut has_computed_list = false;
        for _ in 0..MAX_BASES {
            let Some(class) = next else { break };
            controller.add_members(app, &class);
            has_computed_list |=
                !class.constants.get("targets").is_known() || !class.constants.get("values").is_known();
            let base = class.parents.first();
            let has_other_base = base.is_some_and(|base| !STIMULUS_PACKAGES.contains(&base.as_str()));
            controller.may_have_more = has_computed_list || has_other_base;
            next = base.and_then(|base| base_class(app, &class.file, base));
        }
        controller
    }

    fn add_members(&mut self, app: &App<'_>, class: &Class) {
        for method in &class.members {
            self.methods.entry(method.name.clone()).or_insert(FileRange::at(&class.file, method.span));
        }
        for (declared, key) in [(&mut self.targets, "targets"), (&mut self.values, "values")] {
            for name in class.constants.get(key).list() {
                let names = app.names(CONTROLLER, &class.file, name).into_iter();
                declared.extend(names.map(|(name, place)| (name.to_string(), place)));
            }
        }
        self.files.push(class.file.clone());
        self.outlets.extend(class.constants.get("outlets").texts().map(str::to_owned));
    }

    pub fn members(&self, kind: MemberKind) -> &BTreeMap<String, FileRange> {
        match kind {
            MemberKind::Action => &self.methods,
            MemberKind::Target => &self.targets,
            MemberKind::Value => &self.values,
        }
    }

    /// Whether Stimulus itself calls a method of this name.
    pub fn is_callback(&self, method: &str) -> bool {
        if let Some(value) = method.strip_suffix("ValueChanged") {
            return self.values.contains_key(value);
        }
        let Some(element) = method.strip_suffix("Connected").or(method.strip_suffix("Disconnected")) else {
            return LIFECYCLE_CALLBACKS.contains(&method);
        };
        if let Some(target) = element.strip_suffix("Target") {
            return self.targets.contains_key(target);
        }
        element.strip_suffix("Outlet").is_some_and(|name| self.outlets.iter().any(|outlet| camel_case(outlet) == name))
    }
}

/// `base` is a class in the same file, or the module that it is imported from.
fn base_class(app: &App<'_>, path: &str, base: &str) -> Option<Arc<Class>> {
    let file = app.files.get(path)?;
    match file.facts().classes.iter().find(|class| class.name == base) {
        Some(class) => Some(class.clone()),
        None => imported_file(app, path, base)?.facts().classes.first().cloned(),
    }
}

/// The project's file that an import names.
pub fn imported_file(app: &App<'_>, from: &str, module: &str) -> Option<Arc<File>> {
    if !module.starts_with('.') {
        return None;
    }
    let path = paths::join(paths::folder_of(from), module)?;
    let with_ending = |ending| app.files.get(&format!("{path}{ending}"));
    app.files.get(&path).or_else(|| SCRIPT_ENDINGS.into_iter().find_map(with_ending)).cloned()
}
