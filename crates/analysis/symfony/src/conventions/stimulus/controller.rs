//! One controller's class, with what it inherits.

use std::collections::BTreeMap;
use std::sync::Arc;

use source::{File, FileRange};
use syntax::script;
use syntax::script::stimulus::{Base, Class};

use super::names::camel_case;
use super::{CONTROLLER, MemberKind};
use crate::app::App;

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
        let mut next = default_class(file);
        let span = next.map(|(_, class)| class.name.span).unwrap_or_default();
        let mut controller = Self::unknown(file.script_place(span));
        let mut has_computed_list = false;
        for _ in 0..MAX_BASES {
            let Some((file, class)) = next else { break };
            controller.add_members(app, file, class);
            has_computed_list |= !class.targets.computed.is_empty() || !class.values.computed.is_empty();
            let has_other_base = match &class.base {
                Some(Base::Imported(module)) => !STIMULUS_PACKAGES.contains(&module.as_str()),
                other => other.is_some(),
            };
            controller.may_have_more = has_computed_list || has_other_base;
            next = class.base.as_ref().and_then(|base| base_class(app, file, base));
        }
        controller
    }

    fn add_members(&mut self, app: &App<'_>, file: &File, class: &Class) {
        for method in &class.methods {
            self.methods.entry(method.text.clone()).or_insert(file.script_place(method.span));
        }
        for (declared, list) in [(&mut self.targets, &class.targets), (&mut self.values, &class.values)] {
            declared.extend(list.written.iter().map(|name| (name.text.clone(), file.script_place(name.span))));
            for span in &list.computed {
                app.unresolved_use(CONTROLLER, file.script_place(*span), "this name is computed");
            }
        }
        self.files.push(file.path.clone());
        self.outlets.extend(class.outlets.written.iter().map(|outlet| outlet.text.clone()));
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

fn default_class(file: &File) -> Option<(&File, &Class)> {
    Some((file, file.facts().script.classes.first()?))
}

fn base_class<'a>(app: &'a App<'_>, file: &'a File, base: &Base) -> Option<(&'a File, &'a Class)> {
    match base {
        Base::Local(name) => Some((file, file.facts().script.class(name)?)),
        Base::Imported(module) => default_class(imported_file(app, &file.path, module)?),
    }
}

/// The project's file that an import names.
pub fn imported_file<'a>(app: &'a App<'_>, from: &str, module: &str) -> Option<&'a File> {
    script::imported_paths(from, module).iter().find_map(|path| app.files.get(path)).map(Arc::as_ref)
}
