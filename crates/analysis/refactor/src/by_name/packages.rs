//! Which installed packages get to see a class.

use std::collections::{BTreeMap, HashSet};

use php::{ClassRef, FileRef, Model, Value};
use source::words::Word;
use source::{File, Origin, Package};
use syntax::php::{Callee, Form, MemberKind, Recipe, TypeId, short_name};

use super::code::{method_around, unpassed};

/// A variable that a loop assigns can lead back to itself.
const MOST_DEPTH: usize = 5;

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
        let own: HashSet<&str> = classes.iter().map(|class| class.name()).collect();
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

    fn add_from(&mut self, model: &Model<'a>, file: &'a File, own: &HashSet<&str>) {
        let facts = file.php();
        for (callee, arguments) in &facts.arguments {
            if arguments.iter().any(|given| carries(file, given.value, own, 0)) {
                let callees = dependencies_called(model, file, *callee);
                callees.iter().for_each(|callee| self.add(model, callee));
                self.callees.extend(callees.into_iter().map(FileRef));
            }
        }
        // A class is also registered by its name in a list: in a file of configuration, or in a framework's subclass.
        let entries = facts.all_expressions().flat_map(|(id, _)| facts.entries(id));
        for listed in entries.map(|entry| facts.expression(entry.value)) {
            let is_class_name = matches!(listed.form, Form::ClassConstant { .. })
                && matches!(facts.types[listed.type_id.0], Recipe::ClassName(_));
            if !is_class_name || !carries(file, listed.type_id, own, 0) {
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

/// Whether the file itself shows that a value is one of these classes or its name, or has one among its elements.
/// Inference would know more, but every argument in every file that names the class is asked.
fn carries(file: &File, value: TypeId, classes: &HashSet<&str>, depth: usize) -> bool {
    let facts = file.php();
    let any =
        |parts: &[TypeId]| depth < MOST_DEPTH && parts.iter().any(|part| carries(file, *part, classes, depth + 1));
    match &facts.types[unpassed(file, value).0] {
        Recipe::Instance(name) => classes.contains(name.as_str()),
        Recipe::Own(class) | Recipe::This(class) => classes.contains(ClassRef::new(file, *class).name()),
        Recipe::ClassName(inner) | Recipe::New { class: inner, .. } | Recipe::Array(inner) | Recipe::Element(inner) => {
            any(&[*inner])
        }
        Recipe::Parameter { declared, .. } => any(&[*declared]),
        Recipe::Both(first, second)
        | Recipe::Documented { hint: first, docblock: second }
        | Recipe::Annotated { value: first, docblock: second }
        | Recipe::Stored { container: first, added: second } => any(&[*first, *second]),
        Recipe::Union(parts) | Recipe::Merged(parts) => any(parts),
        Recipe::Shape(fields) => fields.iter().any(|field| any(&[field.key, field.value])),
        Recipe::Member(access) => {
            let access = &facts.accesses[*access];
            match (access.kind, &facts.types[access.receiver.0]) {
                // A static method most likely makes an instance.
                (MemberKind::Method, Recipe::Instance(_) | Recipe::New { .. }) => any(&[access.receiver]),
                (kind, Recipe::This(class)) => {
                    let mut members = ClassRef::new(file, *class).members_named(kind, file.slice(access.name));
                    members.any(|member| any(&[member.get().signature.declared]))
                }
                _ => false,
            }
        }
        _ => false,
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
