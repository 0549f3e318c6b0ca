//! Who calls a function or method, and what it calls.

use php::{ClassRef, MemberRef, Model, Value};
use php_ast::Span;
use source::Likelihood;
use source::{File, Origin};
use syntax::php::{Access, AccessForm, MemberForm, MemberKind, NameKind, Reach, Recipe};

use super::{Target, contains, references};
use crate::reference::Relative;
use crate::reference::Report;

/// Of anything else, the code that uses it. Imports and docblocks call nothing.
pub fn callers<'a>(model: &Model<'a>, target: Target<'a>, report: &mut Report) -> Vec<Relative> {
    references::in_php(model, target, report);
    let mut relatives = Vec::new();
    for place in report.certain() {
        let Some(file) = model.files.php_file(&place.file) else { continue };
        let span = place.span();
        let is_call = match target {
            Target::Global(_) => is_in_code(file, span),
            Target::Member(member) => {
                let mut accesses = file.php().accesses.iter().filter(|access| access.name == span);
                accesses.any(|access| access.form != AccessForm::Docblock && may_run(model, file, access, member))
            }
        };
        if is_call {
            let caller = innermost_around(file, span);
            let name = caller.map(Target::full_name).unwrap_or_default();
            let declaration = caller.filter(|caller| has_body(*caller)).map(Target::position);
            relatives.push(Relative { name, place: Some(place), declaration });
        }
    }
    relatives
}

pub fn is_in_code(file: &File, span: Span) -> bool {
    let facts = file.php();
    let is_import = facts.scopes.iter().flat_map(|scope| &scope.imports).any(|import| import.name == span);
    !is_import && !facts.names.iter().any(|name| name.span == span && name.in_docblock)
}

/// A rename takes in a member's whole family. A call on a sibling runs another body, and is no call of this one.
fn may_run<'a>(model: &Model<'a>, file: &'a File, access: &Access, member: MemberRef<'a>) -> bool {
    let (kind, name) = (member.get().kind, member.get().name.as_str());
    let runs_on = |class: ClassRef<'a>| {
        let declarations = model.lookup(class, kind, name);
        match member.get().form {
            MemberForm::Abstract => declarations.contains(&member),
            _ => declarations.first() == Some(&member),
        }
    };
    let is_bound = access.form == AccessForm::Instantiation || is_on_parent(file, access);
    let could_run_on = |class: &ClassRef<'a>| {
        let runs_on_subtype =
            || model.is_subtype(member.class, *class) || model.with_subtypes(*class).into_iter().any(runs_on);
        runs_on(*class) || (!is_bound && runs_on_subtype())
    };
    let receivers = model.receivers(file, access.receiver);
    let is_unknown = |receiver: &Value<'a>| !matches!(receiver, Value::Object { .. });
    let has_it =
        |receiver: &Value<'a>| matches!(receiver, Value::Object { classes, .. } if classes.iter().any(could_run_on));
    kind != MemberKind::Method || receivers.iter().any(|receiver| is_unknown(receiver) || has_it(receiver))
}

fn is_on_parent(file: &File, access: &Access) -> bool {
    let before = file.text()[..access.name.start as usize].trim_end();
    before.strip_suffix("::").is_some_and(|receiver| receiver.trim_end().ends_with("parent"))
}

fn innermost_around(file: &File, span: Span) -> Option<Target<'_>> {
    let around = Target::all_in(file).filter(|target| contains(target.declaration().whole, span));
    around.max_by_key(|target| target.declaration().whole.start)
}

fn has_body(target: Target<'_>) -> bool {
    match target {
        Target::Global(global) => global.get().kind == NameKind::Function,
        Target::Member(member) => member.get().kind == MemberKind::Method && member.get().form == MemberForm::Plain,
    }
}

/// In the order of the source. PHP's own functions and methods are left out.
pub fn callees<'a>(model: &Model<'a>, target: Target<'a>, report: &mut Report) -> Vec<Relative> {
    let file = target.file();
    // From the name on, since the attributes in front of it are no calls.
    let body = Span::new(target.declaration().name.end, target.declaration().whole.end);
    let mut calls = Calls { model, file, report, relatives: Vec::new() };
    for access in &file.php().accesses {
        if access.kind == MemberKind::Method && access.form != AccessForm::Docblock && contains(body, access.name) {
            calls.method(access);
        }
    }
    for (index, name) in file.php().names.iter().enumerate() {
        if name.kind == NameKind::Function && !name.in_docblock && contains(body, name.span) {
            calls.function(index, name.span);
        }
    }
    for computed in file.php().computed_accesses.iter().filter(|computed| contains(body, computed.span)) {
        let is_reflection = matches!(file.php().types[computed.receiver.0], Recipe::Reflected(_));
        if matches!(computed.reach, Reach::Named(MemberKind::Method, _)) && !is_reflection {
            calls.doubt(computed.span, "the name is computed");
        }
    }
    let mut relatives = calls.relatives;
    relatives.sort_by(|left, right| left.place.cmp(&right.place));
    relatives.dedup();
    relatives
}

struct Calls<'c, 'a> {
    model: &'c Model<'a>,
    file: &'a File,
    report: &'c mut Report,
    relatives: Vec<Relative>,
}

impl<'a> Calls<'_, 'a> {
    fn method(&mut self, access: &Access) {
        let name = self.file.member_name(access);
        // A string that resolves to nothing was never a callable.
        let is_surely_a_call = access.form != AccessForm::Text;
        let receivers = self.model.receivers_of(self.file, access);
        if receivers.is_empty() && is_surely_a_call {
            self.doubt(access.name, "the receiver's type is unknown");
        }
        for receiver in receivers {
            match receiver {
                Value::Object { classes, .. } => self.method_of(access, name, &classes),
                Value::Missing { name: class, .. } if is_surely_a_call => {
                    self.add_name(access.name, format!("{class}::{name}"))
                }
                _ if is_surely_a_call => self.doubt(access.name, "the receiver's type is unknown"),
                _ => {}
            }
        }
    }

    fn method_of(&mut self, access: &Access, name: &str, classes: &[ClassRef<'a>]) {
        let reached = self.model.reached(self.file, access, name, classes);
        for declarations in &reached {
            self.add(access.name, Target::Member(declarations[0]));
        }
        let Some(class) = classes.first().filter(|_| reached.is_empty()) else { return };
        match (access.form, self.model.lineage(*class).missing.first()) {
            (AccessForm::Instantiation, _) if class.file().origin == Origin::Php => {}
            (AccessForm::Instantiation, _) => self.add_name(access.name, format!("{}::{name}", class.name())),
            (AccessForm::Code, Some(missing)) => {
                self.doubt(access.name, &format!("it may come from `{missing}`, which is not installed"));
            }
            (AccessForm::Code, None) => self.doubt(access.name, &format!("`{}` does not declare it", class.name())),
            _ => {}
        }
    }

    fn function(&mut self, name: usize, span: Span) {
        let functions = self.model.meant_by(self.file, name);
        if functions.is_empty() {
            self.doubt(span, "no such function is declared or installed");
        }
        for function in functions {
            self.add(span, Target::Global(function));
        }
    }

    fn add(&mut self, call: Span, callee: Target<'a>) {
        if callee.file().origin != Origin::Php {
            let place = Some(self.file.place(call));
            self.relatives.push(Relative { name: callee.full_name(), place, declaration: Some(callee.position()) });
        }
    }

    /// For a callee that has no source.
    fn add_name(&mut self, call: Span, name: String) {
        self.relatives.push(Relative { name, place: Some(self.file.place(call)), declaration: None });
    }

    fn doubt(&mut self, call: Span, reason: &str) {
        self.report.doubt(self.file, call, Likelihood::Receiver, reason, None);
    }
}
