//! The places that use a class, a function or a constant, or may.

use php::{FileRef, GlobalRef, Model, Value};
use php_ast::Span;
use source::Likelihood;
use source::words::Word;
use source::{File, Origin};
use syntax::php::{
    Access, AccessForm, Callee, ClassKind, Literal, NameKind, NameUse, Recipe, Role, Signature, class_in_string,
    short_name,
};
use syntax::text::{is_identifier, is_word_byte, words_in};

use super::relocation::Moves;
use super::{foreign_attribute, is_test_case};
use crate::messages::is_in_message;
use crate::reference::Report;
use crate::symbol::{Symbol, Target};

/// PHP's functions whose string arguments name a class.
const TAKING_A_CLASS: [&str; 11] = [
    "class_alias",
    "class_exists",
    "class_implements",
    "class_parents",
    "enum_exists",
    "interface_exists",
    "is_a",
    "is_subclass_of",
    "method_exists",
    "property_exists",
    "trait_exists",
];
const TAKING_A_FUNCTION: [&str; 2] = ["function_exists", "is_callable"];
const TAKING_A_CONSTANT: [&str; 2] = ["constant", "defined"];
const BEFORE_A_CLASS: [&str; 4] = ["extends ", "implements ", "instanceof ", "new "];
/// After a backslash in double quotes, these begin an escape sequence.
const ESCAPE_LETTERS: [char; 8] = ['e', 'f', 'n', 'r', 't', 'u', 'v', 'x'];

pub fn find<'a>(model: &Model<'a>, global: GlobalRef<'a>, report: &mut Report) -> Symbol {
    Search { model, global, new_name: None }.report(report);
    Symbol::of_global(model, global)
}

/// Reports the paths of its file, and gives why else it may be needed.
pub fn against_deletion<'a>(model: &Model<'a>, global: GlobalRef<'a>, report: &mut Report) -> Vec<String> {
    let mut obstacles = Vec::new();
    if let Some(attribute) = foreign_attribute(model, &global.get().declaration) {
        obstacles.push(format!("whatever reads its attribute `{attribute}` may use it"));
    }
    if let Some(class) = global.class() {
        if let Some(attribute) = class.members().find_map(|member| foreign_attribute(model, &member.get().declaration))
        {
            obstacles.push(format!("whatever reads the attribute `{attribute}` of its member may use it"));
        }
        if class.get().kind == ClassKind::Concrete && is_test_case(model, class) {
            obstacles.push("PHPUnit runs it as a test".to_owned());
        }
        if class.is_concrete() && model.lineage(class).has("PhpSpec\\ObjectBehavior") {
            obstacles.push("PHPSpec runs it as a specification".to_owned());
        }
    }
    if Target::Global(global).extent().fills_file {
        super::relocation::report_includes(model, global.file(), &Moves::new(), report);
    }
    obstacles
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Claim {
    Ours,
    /// Another file declares the same full name, and is as near.
    Ambiguous,
    Other,
}

pub struct Search<'s, 'a> {
    pub model: &'s Model<'a>,
    pub global: GlobalRef<'a>,
    /// In full.
    pub new_name: Option<&'s str>,
}

impl<'a> Search<'_, 'a> {
    pub fn kind(&self) -> NameKind {
        self.global.get().kind
    }

    pub fn full_name(&self) -> &'a str {
        &self.global.get().full_name
    }

    /// Whose a full name is, as seen from a file.
    pub fn claim(&self, file: &File, kind: NameKind, full_name: &str) -> Claim {
        if kind != self.kind() || !kind.same(full_name, self.full_name()) {
            return Claim::Other;
        }
        let meant = self.model.nearest(kind, full_name, file);
        let is_ours = |global: &GlobalRef<'a>| FileRef(global.file()) == FileRef(self.global.file());
        // A polyfill's uses go with it, though PHP's own declaration hides it here.
        let is_builtin = |global: &GlobalRef<'a>| global.file().origin == Origin::Php;
        if meant.iter().all(|global| is_ours(global) || is_builtin(global)) {
            Claim::Ours
        } else if meant.iter().any(is_ours) {
            Claim::Ambiguous
        } else {
            Claim::Other
        }
    }

    pub fn claim_on_use(&self, file: &File, name: &NameUse) -> Claim {
        if name.kind != self.kind() {
            return Claim::Other;
        }
        if let Some(class) = &name.keyword_for {
            return self.claim(file, name.kind, class);
        }
        let scope = &file.php().scopes[name.scope];
        let written = file.slice(name.span);
        // Most names differ at a glance, and need no search for their declaration.
        let resolved = scope.resolve(name.kind, written).full_name;
        if !short_name(&resolved).eq_ignore_ascii_case(short_name(self.full_name())) {
            return Claim::Other;
        }
        self.claim(file, name.kind, &self.model.full_name(scope, name.kind, written))
    }

    /// Reports every place that spells the name. In a rename it rewrites the strings, and leaves the code to others.
    pub fn report(&self, report: &mut Report) {
        let short = short_name(self.full_name());
        for file in self.model.files.with_any([Word::of(short)]) {
            let facts = file.php();
            let imports = facts.scopes.iter().flat_map(|scope| &scope.imports);
            let imported = imports.map(|import| (import.name, self.claim(file, import.kind, &import.full_name)));
            let named = facts.names.iter().map(|name| (name.span, self.claim_on_use(file, name)));
            let claims: Vec<(Span, Claim)> = imported.chain(named).collect();
            for (span, claim) in &claims {
                match claim {
                    Claim::Ours => report.add_use(file, *span),
                    Claim::Ambiguous => {
                        report.doubt(file, *span, Likelihood::Receiver, "another file declares this name too", None)
                    }
                    Claim::Other => {}
                }
            }
            for literal in &facts.literals {
                self.report_literal(file, literal, report);
            }
            if facts.fault.is_some() {
                let declared = facts.globals.iter().map(|global| global.declaration.name);
                let understood: Vec<Span> = claims.iter().map(|(span, _)| *span).chain(declared).collect();
                report.doubt_unparsed(file, short, &understood, self.new_name.map(short_name));
            }
        }
    }

    fn report_literal(&self, file: &'a File, literal: &Literal, report: &mut Report) {
        let text = file.slice(literal.span);
        for (start, word) in words_in(text) {
            if self.kind().same(word, short_name(self.full_name())) {
                self.report_mention(file, literal, &Mention::around(text, start, word), report);
            }
        }
    }

    fn report_mention(&self, file: &'a File, literal: &Literal, mention: &Mention<'_>, report: &mut Report) {
        let facts = file.php();
        let span = mention.span_in(literal);
        let Some(name) = class_in_string(mention.written) else { return };
        let is_declaration = facts.globals.iter().any(|global| global.declaration.name.end == span.end);
        let is_namespace = mention.after.starts_with('\\');
        // The second half of `[$box, 'make']` names a member.
        let is_member = facts.accesses.iter().any(|access| access.name == span);
        if is_declaration || is_namespace || is_member {
            return;
        }

        let is_full_name = self.claim(file, self.kind(), &name) == Claim::Ours;
        let has_member = self.kind() == NameKind::Class
            && mention.before.is_empty()
            && mention.after.strip_prefix("::").is_some_and(is_identifier);
        let is_a_name =
            has_member || (mention.is_whole() && (name.contains('\\') || self.is_taken_as_name(file, literal)));
        if is_full_name && is_a_name {
            let respelling = self.new_name.map(|new_name| as_in_string(new_name, file, span));
            report.rename_use(file, span, respelling.as_deref());
        } else if self.could_be_use(literal.role, mention, &name, is_full_name) && !is_in_message(file, span) {
            let replacement = match self.new_name {
                Some(new_name) if is_full_name => Some(as_in_string(new_name, file, span)),
                Some(new_name) => Some(format!("{}{}", mention.qualifier, short_name(new_name))),
                None => None,
            };
            let likelihood = if is_full_name { Likelihood::String } else { Likelihood::Remote };
            report.doubt(file, span, likelihood, "a string may name it", replacement.as_deref());
        }
    }

    /// `'\\Box'` may follow a namespace, and `'Box::make()'` or `'make('` may be generated code.
    fn could_be_use(&self, role: Role, mention: &Mention<'_>, name: &str, is_full_name: bool) -> bool {
        let Mention { before, after, .. } = mention;
        let has_same_case = mention.word == short_name(self.full_name());
        match (role, self.kind()) {
            (Role::Template, _) => has_same_case || after.starts_with(['(', ':']),
            _ if mention.written.contains('\\') => format!("\\{}", self.full_name()).ends_with(&format!("\\{name}")),
            (Role::Subscript | Role::Key, _) => false,
            (_, NameKind::Class) => {
                let follows_keyword = BEFORE_A_CLASS.iter().any(|keyword| before.ends_with(keyword));
                let is_parameter_type =
                    before.ends_with(['(', ' ', '?']) && after.trim_start_matches(' ').starts_with('$');
                let is_in_code =
                    follows_keyword || after.starts_with("::") || (is_parameter_type && before.contains("function"));
                has_same_case && (mention.is_whole() || is_in_code)
            }
            (_, NameKind::Function) => is_full_name && (mention.is_whole() || after.starts_with('(')),
            (_, NameKind::Constant) => is_full_name && mention.is_whole(),
        }
    }

    /// Whether a string stands where PHP takes it for the name of this kind of symbol.
    fn is_taken_as_name(&self, file: &'a File, literal: &Literal) -> bool {
        let facts = file.php();
        if self.kind() == NameKind::Class {
            // As in `['Box', 'make']`, whose two strings are next to each other.
            let is_its_method = |access: &&Access| {
                let gap = file.slice(Span::new(literal.span.end, access.name.start.max(literal.span.end)));
                let is_on_text = matches!(facts.types[access.receiver.0], Recipe::Text(_));
                access.form == AccessForm::Text && is_on_text && gap.trim_matches(['\'', '"']).trim() == ","
            };
            let Some(class) = self.global.class() else { return false };
            let mut methods = facts.accesses.iter().filter(is_its_method);
            if methods.any(|access| !self.model.lookup(class, access.kind, file.slice(access.name)).is_empty()) {
                return true;
            }
        }
        let Role::Argument { callee, position, name } = literal.role else { return false };
        let takers: &[&str] = match self.kind() {
            NameKind::Class => &TAKING_A_CLASS,
            NameKind::Function => &TAKING_A_FUNCTION,
            NameKind::Constant => &TAKING_A_CONSTANT,
        };
        if let Callee::Function(function) = callee {
            let called = file.slice(facts.names[function].span).trim_start_matches('\\');
            let names_a_member = position > 0 && called.ends_with("_exists");
            if !names_a_member && takers.iter().any(|taker| taker.eq_ignore_ascii_case(called)) {
                return true;
            }
        }
        let takes_callable = |signature: &Signature| {
            let parameter = match name {
                Some(name) => signature.parameters.iter().find(|parameter| parameter.name == file.slice(name)),
                None => signature.parameters.get(position),
            };
            parameter.is_some_and(|parameter| parameter.is_callable)
        };
        self.kind() == NameKind::Function && signatures(self.model, file, callee).into_iter().any(takes_callable)
    }
}

/// Those that a call is known to reach.
pub fn signatures<'a>(model: &Model<'a>, file: &'a File, callee: Callee) -> Vec<&'a Signature> {
    match callee {
        Callee::Unknown => Vec::new(),
        Callee::Function(name) => {
            model.meant_by(file, name).into_iter().map(|function| &function.get().signature).collect()
        }
        Callee::Method(call) => {
            let call = &file.php().accesses[call];
            let name = file.member_name(call);
            let mut signatures = Vec::new();
            for receiver in model.receivers(file, call.receiver) {
                if let Value::Object { classes, .. } = receiver {
                    let reached = model.reached(file, call, name, &classes);
                    signatures.extend(reached.iter().map(|declarations| &declarations[0].get().signature));
                }
            }
            signatures
        }
    }
}

/// A word in a string, with the namespace in front of it.
struct Mention<'t> {
    before: &'t str,
    /// `qualifier` and `word` together.
    written: &'t str,
    qualifier: &'t str,
    word: &'t str,
    after: &'t str,
}

impl<'t> Mention<'t> {
    fn around(text: &'t str, word_start: usize, word: &'t str) -> Self {
        let is_in_name = |byte: &u8| is_word_byte(*byte) || *byte == b'\\';
        let start = word_start - text[..word_start].bytes().rev().take_while(is_in_name).count();
        let end = word_start + word.len();
        Self {
            before: &text[..start],
            written: &text[start..end],
            qualifier: &text[start..word_start],
            word,
            after: &text[end..],
        }
    }

    fn is_whole(&self) -> bool {
        self.before.is_empty() && self.after.is_empty()
    }

    fn span_in(&self, literal: &Literal) -> Span {
        let start = literal.span.start + self.before.len() as u32;
        Span::new(start, start + self.written.len() as u32)
    }
}

/// A full name, with backslashes as the string at `span` has them.
pub fn as_in_string(full_name: &str, file: &File, span: Span) -> String {
    let written = file.slice(span);
    // In `"App\new"`, `\n` would be a line break.
    let could_be_escape = full_name.split('\\').skip(1).any(|part| part.starts_with(ESCAPE_LETTERS));
    let is_single_quoted = file.text()[..span.start as usize].ends_with('\'');
    let separator = if written.contains("\\\\") || (could_be_escape && !is_single_quoted) { "\\\\" } else { "\\" };
    let leading = if written.starts_with('\\') { separator } else { "" };
    format!("{leading}{}", full_name.replace('\\', separator))
}
