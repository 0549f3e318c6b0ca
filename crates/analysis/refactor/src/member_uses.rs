//! The places that use a member, or may.

use std::collections::HashSet;

use php::{ClassRef, FileRef, MemberRef, Model, Value};
use php_ast::{Span, Visibility};
use source::Likelihood;
use source::words::Word;
use source::{File, Origin};
use syntax::php::{Access, AccessForm, Callee, ComputedAccess, Literal, MemberForm, MemberKind, Reach, Role};
use syntax::text::words_in;

use super::bare_words::is_plain_data;
use super::family::Family;
use super::member_constraints;
use super::verdict::{Judge, Verdict};
use crate::by_name::computed;
use crate::messages::is_in_message;
use crate::reference::Report;
use crate::symbol::Symbol;

pub fn find<'a>(model: &Model<'a>, member: MemberRef<'a>, report: &mut Report) -> Symbol {
    let family = Family::of(model, member);
    Search { model, family: &family, judge: &Judge::new(model), new_name: None }.report(report);
    Symbol::of_family(&family)
}

/// Reports what may reach it without spelling its name, and gives why else it may be needed.
pub fn against_deletion<'a>(model: &Model<'a>, member: MemberRef<'a>, report: &mut Report) -> Vec<String> {
    let family = Family::of(model, member);
    Search { model, family: &family, judge: &Judge::new(model), new_name: None }.report_unnamed(report);
    member_constraints::against_deletion(model, &family)
}

pub struct Search<'s, 'a> {
    pub model: &'s Model<'a>,
    pub family: &'s Family<'a>,
    pub judge: &'s Judge<'s, 'a>,
    pub new_name: Option<&'s str>,
}

impl<'a> Search<'_, 'a> {
    /// The project's files that could spell the member.
    pub fn files(&self) -> Vec<&'a File> {
        let class_words = if self.family.is_constructor() { self.family.class_words() } else { Vec::new() };
        self.model.files.with_any(class_words.into_iter().chain([Word::of(self.family.name)]))
    }

    /// Those that have the member's name and kind, whoever's they are.
    pub fn accesses(&self, file: &'a File) -> impl Iterator<Item = &'a Access> {
        let family = self.family;
        file.php().accesses.iter().filter(move |access| match access.form {
            AccessForm::Instantiation => family.is_constructor(),
            _ => access.kind == family.kind && family.kind.same(file.slice(access.name), family.name),
        })
    }

    /// Reports every place that spells the name.
    pub fn report(&self, report: &mut Report) {
        let class_words = self.family.class_words();
        for file in self.files() {
            for access in self.accesses(file) {
                self.report_access(file, access, report);
            }
            let names_a_holder = file.has_any(&class_words);
            if !self.family.is_constructor() && (names_a_holder || !self.family.is_all(Visibility::Private)) {
                for literal in &file.php().literals {
                    self.report_literal(file, literal, names_a_holder, report);
                }
            }
            if file.php().fault.is_some() {
                let declared =
                    ClassRef::all_in(file).flat_map(ClassRef::members).map(|member| member.get().declaration.name);
                let understood: Vec<Span> =
                    file.php().accesses.iter().map(|access| access.name).chain(declared).collect();
                report.doubt_unparsed(file, self.family.name, &understood, self.new_name);
            }
        }
    }

    pub fn report_access(&self, file: &'a File, access: &Access, report: &mut Report) {
        match (self.judge.verdict(self.family, file, access), self.new_name) {
            (Verdict::Other, _) => {}
            (Verdict::Ours | Verdict::Shared(_), None) => report.add_use(file, access.name),
            (Verdict::Ours, Some(_)) => report.rename_use(file, access.name, self.new_name),
            (Verdict::Shared(others), Some(_)) => {
                let reason = format!("it also reaches `{}`, which keeps its name", others[0].full_name());
                report.doubt(file, access.name, Likelihood::Receiver, &reason, self.new_name);
            }
            // `new $class` could be any class at all.
            (Verdict::Unknown(_), _) if access.form == AccessForm::Instantiation => {}
            (Verdict::Unknown(reason), _) => {
                report.doubt(file, access.name, Likelihood::Receiver, reason, self.new_name)
            }
        }
    }

    fn report_literal(&self, file: &'a File, literal: &Literal, names_a_holder: bool, report: &mut Report) {
        let text = file.slice(literal.span);
        let kind = self.family.kind;
        for (start, word) in words_in(text).filter(|(_, word)| kind.same(word, self.family.name)) {
            let (before, after) = (&text[..start], &text[start + word.len()..]);
            let is_call = after.starts_with('(');
            let is_whole = before.is_empty() && after.is_empty();
            let could_be_use = match (literal.role, kind) {
                (Role::Template, _) => before.ends_with("->") || before.trim_end_matches('$').ends_with("::"),
                (Role::Annotation, _) => before.ends_with(['"', '.']),
                (Role::Subscript, _) => false,
                (Role::Key, MemberKind::Property) if is_whole => names_a_holder,
                (Role::Key, _) if is_whole => false,
                _ if is_whole => word == self.family.name && !is_plain_data(self.model, file, literal, kind),
                // Generated code, `Controller@action`, and expressions such as `user.isAdmin()`.
                (_, MemberKind::Method) => {
                    let is_in_code = is_call && (before.ends_with(['>', '.']) || before.ends_with("function "));
                    before.ends_with("::") || before.ends_with('@') || is_in_code
                }
                // DQL and property paths too.
                (_, MemberKind::Property) => {
                    let is_field = names_a_holder && before.ends_with('.');
                    let is_in_code = ["->", "::$", "public $", "protected $"].iter().any(|sign| before.ends_with(sign));
                    !is_call && (is_in_code || is_field)
                }
                (_, MemberKind::Constant) => !is_call && (before.ends_with("::") || before.ends_with("const ")),
            };
            let offset = literal.span.start + start as u32;
            let span = Span::new(offset, offset + word.len() as u32);
            if could_be_use && !self.is_accounted_for(file, span) && !is_in_message(file, span) {
                let likelihood = if names_a_holder { Likelihood::String } else { Likelihood::Remote };
                report.doubt(file, span, likelihood, "a string may name it", self.new_name);
            }
        }
    }

    /// Whether a word in a string was judged as an access, is known to name another kind of member, or is the value
    /// of the constant itself.
    fn is_accounted_for(&self, file: &'a File, word: Span) -> bool {
        let names_a_member = |access: &Access| {
            let has_it = |receiver: &Value<'a>| match receiver {
                Value::Object { classes, .. } => {
                    !self.model.reached(file, access, file.slice(word), classes).is_empty()
                }
                _ => false,
            };
            self.model.receivers(file, access.receiver).iter().any(has_it)
        };
        let is_judged = |access: &Access| {
            access.kind == self.family.kind && !self.model.receivers(file, access.receiver).is_empty()
        };
        let is_its_value = |member: MemberRef<'a>| {
            FileRef(member.file()) == FileRef(file) && super::contains(member.get().declaration.whole, word)
        };
        let mut accesses = file.php().accesses.iter().filter(|access| access.name == word);
        accesses.any(|access| is_judged(access) || names_a_member(access))
            || (self.family.kind == MemberKind::Constant && self.family.own_members().any(is_its_value))
    }

    /// Reports the places that may reach the member without spelling it.
    pub fn report_unnamed(&self, report: &mut Report) {
        let class_words = self.family.class_words();
        // What is encoded can hold the object at any depth, so such a file need not name the class.
        let encodes = ["json_encode", "JsonResponse"]
            .map(Word::of)
            .into_iter()
            .filter(|_| self.family.kind == MemberKind::Property);
        let words = class_words.iter().copied().chain([Word::COMPUTED_MEMBER]).chain(encodes);
        let mut files = self.model.files.with_any(words);
        // A base class or a trait can look into `$this` without naming the class that has the member.
        let mut seen: HashSet<FileRef<'a>> = files.iter().copied().map(FileRef).collect();
        for holder in &self.family.holders {
            let lineage = self.model.lineage(*holder);
            let own_files =
                lineage.classes.iter().map(|class| class.file()).filter(|file| file.origin == Origin::Project);
            files.extend(own_files.filter(|file| seen.insert(FileRef(file))));
        }
        for file in files {
            for computed in &file.php().computed_accesses {
                if let Some(reason) = self.why_it_may_reach(file, computed) {
                    report.doubt(file, computed.span, Likelihood::String, reason, None);
                }
            }
            if file.has_any(&class_words) {
                self.report_form_fields(file, report);
            }
        }
    }

    fn why_it_may_reach(&self, file: &'a File, computed: &ComputedAccess) -> Option<&'static str> {
        let family = self.family;
        let is_property = family.kind == MemberKind::Property;
        let is_public_property = is_property && family.is_all(Visibility::Public);
        let is_promoted = family.members.iter().any(|member| member.get().form == MemberForm::Promoted);
        if matches!(computed.reach, Reach::Named(..) | Reach::Pair(_)) {
            return computed::may_reach(self.model, family, file, computed).then_some("the name is computed");
        }
        let reason = match computed.reach {
            Reach::Json if is_public_property => "its name is a key of the JSON",
            Reach::Iteration if is_public_property => "its name is a key of the loop",
            Reach::Properties if is_property => "the object's properties are read by name",
            Reach::Spread if is_promoted => "a key may name the constructor's parameter",
            _ => return None,
        };
        let mut receivers = self.model.receivers(file, computed.receiver);
        if computed.reach == Reach::Json {
            receivers = self.encoded_with(receivers);
        }
        receivers.iter().any(|receiver| self.may_hold(receiver, computed.reach)).then_some(reason)
    }

    /// The values, and all that `json_encode` reaches through their declared types.
    fn encoded_with(&self, mut values: Vec<Value<'a>>) -> Vec<Value<'a>> {
        let mut next = 0;
        while let Some(value) = values.get(next).cloned() {
            let inside = match value {
                Value::Array(array) => array.elements().to_vec(),
                Value::Object { classes, .. } => classes.iter().flat_map(|class| self.encoded_in(*class)).collect(),
                _ => Vec::new(),
            };
            for value in inside {
                if !values.contains(&value) {
                    values.push(value);
                }
            }
            next += 1;
        }
        values
    }

    fn encoded_in(&self, class: ClassRef<'a>) -> Vec<Value<'a>> {
        if let Some(own) = self.model.lookup(class, MemberKind::Method, "jsonSerialize").first() {
            return self.model.type_of(own.file(), own.get().signature.inferred).to_vec();
        }
        let lineage = self.model.lineage(class);
        let members = lineage.classes.iter().filter(|class| class.is_own()).flat_map(|class| class.members());
        members
            .filter(|member| member.get().kind == MemberKind::Property && member.get().visibility == Visibility::Public)
            .flat_map(|property| self.model.type_of(property.file(), property.get().signature.declared).to_vec())
            .collect()
    }

    fn may_hold(&self, value: &Value<'a>, reach: Reach) -> bool {
        let Value::Object { classes, .. } = value else { return false };
        self.family.holders.iter().any(|holder| {
            let has = |method| !self.model.lookup(*holder, MemberKind::Method, method).is_empty();
            let hides_properties = match reach {
                Reach::Json => has("jsonSerialize"),
                Reach::Iteration => has("getIterator") || has("current"),
                _ => false,
            };
            let is_instance = classes.iter().all(|class| self.model.is_subtype(*holder, *class));
            let inherits = classes.iter().any(|class| self.model.is_subtype(*class, *holder));
            (is_instance || (inherits && reach == Reach::Properties)) && !hides_properties
        })
    }

    /// A form's `->add('price')` calls `getPrice` and `setPrice`.
    fn report_form_fields(&self, file: &'a File, report: &mut Report) {
        let accessor_of = ["get", "set", "is", "has"].iter().find_map(|prefix| self.family.name.strip_prefix(prefix));
        let Some(field) = accessor_of.filter(|_| self.family.kind == MemberKind::Method) else { return };
        for literal in &file.php().literals {
            if let Role::Argument { callee: Callee::Method(call), position: 0, .. } = literal.role
                && file.slice(file.php().accesses[call].name) == "add"
                && file.slice(literal.span).replace('_', "").eq_ignore_ascii_case(field)
                && symfony::is_used(self.model.files)
            {
                report.doubt(file, literal.span, Likelihood::String, "a form field may call it", None);
            }
        }
    }
}
