//! Which installed packages get to see a class.

use std::collections::{BTreeMap, HashSet};

use php::{ClassRef, FileRef, Model, Value};
use source::words::Word;
use source::{File, Origin, Package};
use syntax::php::{Callee, Form, Recipe, short_name};

use super::code::method_around;

pub struct Recipients<'a> {
    packages: BTreeMap<&'a str, &'a Package>,
    /// The files of the dependencies' classes and functions that get it as an argument.
    pub callees: HashSet<FileRef<'a>>,
    /// No code of the project names it, so a framework finds it, or its configuration has it.
    pub is_unnamed: bool,
}

impl<'a> Recipients<'a> {
    /// Those that they inherit from, are marked with or name in `signature`, and those that the project hands them to.
    pub fn of(model: &Model<'a>, classes: &[ClassRef<'a>], signature: &[&str]) -> Self {
        let mut recipients = Self { packages: BTreeMap::new(), callees: HashSet::new(), is_unnamed: false };
        if model.files.dependencies().packages().next().is_none() {
            return recipients;
        }
        for class in classes {
            recipients.add_lineage(model, *class);
            let marks = class.declaration().into_iter().flat_map(|declaration| declaration.marks());
            for name in marks.map(String::as_str).chain(signature.iter().copied()) {
                for named in model.classes_named(name, class.file()) {
                    recipients.add(model, named.file());
                }
            }
        }
        let own: HashSet<ClassRef<'a>> = classes.iter().copied().collect();
        let declaring: HashSet<FileRef<'a>> = classes.iter().map(|class| FileRef(class.file())).collect();
        let words = classes.iter().map(|class| Word::of(short_name(class.name())));
        let naming = model.files.with_any_where(words, |file| !symfony::is_in_tests("", &file.path));
        for file in &naming {
            recipients.add_from(model, file, &own);
        }
        let is_apart = |file: &&File| !declaring.contains(&FileRef(file)) || file.php().has_statements;
        recipients.is_unnamed = !naming.iter().any(is_apart);
        // Any package can catch an exception.
        let is_thrown = classes.iter().any(|class| model.lineage(*class).has("Throwable"));
        if is_thrown || recipients.is_unnamed {
            recipients.add_required(model);
        }
        recipients
    }

    pub fn packages(&self) -> Vec<&'a Package> {
        self.packages.values().copied().collect()
    }

    fn add_from(&mut self, model: &Model<'a>, file: &'a File, own: &HashSet<ClassRef<'a>>) {
        let facts = file.php();
        for (callee, arguments) in &facts.arguments {
            let callees = dependencies_called(model, file, *callee);
            let is_it = |value: &Value<'a>| carries(value, own);
            if !callees.is_empty() && arguments.iter().any(|given| model.type_of(file, given.value).iter().any(is_it)) {
                callees.iter().for_each(|callee| self.add(model, callee));
                self.callees.extend(callees.into_iter().map(FileRef));
            }
        }
        // A class is also registered by its name in a list: in a file of configuration, or in a framework's subclass.
        let entries = facts.all_expressions().flat_map(|(id, _)| facts.entries(id));
        for listed in entries.map(|entry| facts.expression(entry.value)) {
            let is_class_name = matches!(listed.form, Form::ClassConstant { .. })
                && matches!(facts.types[listed.type_id.0], Recipe::ClassName(_));
            if !is_class_name || !model.type_of(file, listed.type_id).iter().any(|value| carries(value, own)) {
                continue;
            }
            let lister = method_around(file, listed.span).map(|method| method.class);
            match lister.or_else(|| ClassRef::around(file, listed.span)) {
                Some(lister) => self.add_lineage(model, lister),
                None if facts.returned.is_some() => self.add_required(model),
                None => {}
            }
        }
    }

    fn add_lineage(&mut self, model: &Model<'a>, class: ClassRef<'a>) {
        model.lineage(class).classes.iter().for_each(|supertype| self.add(model, supertype.file()));
    }

    fn add(&mut self, model: &Model<'a>, file: &File) {
        let package = model.files.dependencies().package_of(file).filter(|_| file.origin == Origin::Dependency);
        self.packages.extend(package.map(|package| (&*package.name, package)));
    }

    fn add_required(&mut self, model: &Model<'a>) {
        let required = model.files.dependencies().required_packages();
        self.packages.extend(required.into_iter().map(|package| (&*package.name, package)));
    }
}

/// Whether a value is one of these classes or its name, or has one among its elements.
fn carries<'a>(value: &Value<'a>, classes: &HashSet<ClassRef<'a>>) -> bool {
    match value {
        Value::ClassName(instance) => instance.iter().any(|value| carries(value, classes)),
        Value::Array(array) => array.elements().iter().any(|value| carries(value, classes)),
        other => other.classes().iter().any(|class| classes.contains(class)),
    }
}

/// A facade's class stands in for the methods that it passes on.
fn dependencies_called<'a>(model: &Model<'a>, file: &'a File, callee: Callee) -> Vec<&'a File> {
    let mut files: Vec<&'a File> = Vec::new();
    match callee {
        Callee::Unknown => {}
        Callee::Function(name) => files.extend(model.meant_by(file, name).iter().map(|function| function.file())),
        Callee::Method(call) => {
            let call = &file.php().accesses[call];
            for class in model.receivers(file, call.receiver).iter().flat_map(Value::classes) {
                let run = model.lookup(*class, call.kind, file.member_name(call)).first().copied();
                files.push(run.map_or(class.file(), |method| method.file()));
            }
        }
    }
    files.retain(|file| file.origin == Origin::Dependency);
    files
}
