//! The places outside a symbol's own language that spell its name in a way that could be a use.
//!
//! Each occurrence in a template, in configuration or in any other file is uncertain if it has the shape of a use.
//! Otherwise it is prose, or another's.

use std::collections::HashSet;
use std::sync::Arc;

use rayon::prelude::*;
use source::words::{Word, sorted};
use source::{File, FileRange, Files, Likelihood};
use syntax::Language;
use syntax::php::short_name;
use syntax::text::words_in;

use crate::occurrence::{Occurrence, folded, is_word_letter, occurrences};
use crate::reference::{Reference, ReferenceKind};
use crate::symbol::{Symbol, SymbolKind, accessed_field};

/// Lock files and prose quote names, and use none.
const PROSE_AND_LOCKS: [&str; 15] = [
    ".lock",
    "-lock.json",
    "-lock.yaml",
    ".md",
    ".markdown",
    ".rst",
    ".txt",
    ".map",
    ".svg",
    ".css",
    ".scss",
    ".xlf",
    ".xliff",
    ".po",
    ".log",
];
/// These configure an editor or a forge, which knows no PHP by a bare name.
const TOOL_FOLDERS: [&str; 6] = [".circleci", ".devcontainer", ".github", ".gitlab", ".idea", ".vscode"];
const QUOTES: [char; 2] = ['\'', '"'];

#[derive(Clone, Copy, PartialEq, Eq)]
enum Form {
    Twig,
    /// One in which PHP or JavaScript is written as it is.
    Template,
    /// A single-file component, which is JavaScript throughout.
    Component,
    Configuration,
    Script,
    /// It can have PHP in it, as a fixture does.
    Other,
}

impl Form {
    fn of(path: &str) -> Self {
        match path.trim_end_matches(".dist").rsplit('.').next().unwrap_or_default() {
            "twig" => Self::Twig,
            "htm" | "html" | "latte" | "php" | "phpt" | "phtml" | "stub" | "tpl" => Self::Template,
            "astro" | "svelte" | "vue" => Self::Component,
            _ if Language::of(path) == Some(Language::Script) => Self::Script,
            "ini" | "json" | "neon" | "xml" | "yaml" | "yml" => Self::Configuration,
            _ => Self::Other,
        }
    }
}

pub fn is_prose(path: &str) -> bool {
    // A checker's baseline quotes its messages.
    let is_baseline =
        ["phpstan-baseline", "psalm-baseline"].iter().any(|start| syntax::paths::file_name(path).starts_with(start));
    is_baseline || PROSE_AND_LOCKS.iter().any(|ending| path.ends_with(ending))
}

/// In a rename, `new_name` is the symbol's in full.
pub fn find(files: &Files, symbol: &Symbol, new_name: Option<&str>) -> Vec<Reference> {
    let own_language = if symbol.kind == SymbolKind::Script { Language::Script } else { Language::Php };
    // A script's strings can have markup, which its language server does not look into.
    let could_name_it = |file: &&Arc<File>| {
        let is_read_as_php = own_language == Language::Php && file.is_php();
        !is_read_as_php && !is_prose(&file.path) && !file.is_link
    };
    let field = symbol.accessed_field();
    let spellings = [symbol.short_name()].into_iter().chain(field.as_deref());
    let words = sorted(spellings.flat_map(words_in).map(|(_, word)| Word::of(word)));
    let classes: HashSet<&str> = symbol.classes.iter().map(|class| short_name(class)).collect();
    let holding = files.all().par_iter().filter(could_name_it).filter(|file| file.has_any(&words));
    let has_symfony = field.is_some() && symfony::is_used(files);
    let mut found: Vec<_> =
        holding.flat_map_iter(|file| in_file(file, symbol, &classes, has_symfony, new_name)).collect();
    found.extend(unlisted(files, |path| path.ends_with('/') || Language::of(path) == Some(own_language)));
    found
}

pub fn unlisted_folders(files: &Files) -> Vec<Reference> {
    unlisted(files, |path| path.ends_with('/'))
}

/// A folder that cannot be listed, and what is no regular file, may hold any name.
pub fn unlisted(files: &Files, is_wanted: impl Fn(&str) -> bool) -> Vec<Reference> {
    files
        .layout
        .unlisted
        .iter()
        .filter(|(path, _)| is_wanted(path))
        .map(|(path, reason)| unread(path, reason))
        .collect()
}

/// No convention has read these files, and each has the name or may have it.
pub fn in_unparsed_files(files: &Files, name: &str) -> Vec<Reference> {
    let words = words_in(name).map(|(_, word)| Word::of(word));
    let holding = files.holding(words).into_iter().filter(|file| file.is_php() || file.language().is_some());
    let unparsed = holding.filter_map(|file| Some((file, file.why_not_parsed()?)));
    let with_name = unparsed.filter(|(file, _)| file.contains(name)).map(|(file, reason)| unread(&file.path, reason));
    with_name.chain(unlisted_folders(files)).collect()
}

fn unread(path: &str, reason: &str) -> Reference {
    Reference::uncertain(ReferenceKind::Mention, FileRange::new(path, 0..0), Likelihood::Receiver, reason)
}

fn in_file(
    file: &File,
    symbol: &Symbol,
    classes: &HashSet<&str>,
    has_symfony: bool,
    new_name: Option<&str>,
) -> Vec<Reference> {
    let (text, form) = (file.text(), Form::of(&file.path));
    // Such a file has the word, or cannot be searched at all.
    if !file.is_readable() || text.contains('\0') {
        let is_too_foreign = matches!(form, Form::Script | Form::Other) && symbol.kind != SymbolKind::Class;
        let reason = file.why_not_parsed().unwrap_or("it is not text");
        return if is_too_foreign { Vec::new() } else { vec![unread(&file.path, reason)] };
    }
    let (likelihood, reason) = match form {
        Form::Configuration => (Likelihood::String, "configuration may name it"),
        Form::Script => (Likelihood::String, "a string may name it"),
        Form::Other => (Likelihood::String, "code in this file may use it"),
        _ => (Likelihood::Template, "a template may use it"),
    };
    // Only Symfony's configuration knows an accessor by its field.
    let knows_fields = form != Form::Configuration || has_symfony || file.has_any(&[Word::of("symfony")]);
    let mut found =
        if knows_fields { spellings(text, symbol) } else { occurrences(text, symbol.short_name()).collect() };
    let shapes = Reading { path: &file.path, text, form, symbol, classes }.shapes();
    found.retain_mut(|name| name.qualify(&symbol.name) || shapes.iter().any(|has_shape| has_shape(name)));
    let reference = |name: Occurrence<'_>| Reference {
        respelling: new_name.map(|new_name| respelled(name.written(), symbol, new_name)),
        ..Reference::uncertain(ReferenceKind::Mention, FileRange::new(&file.path, name.bytes()), likelihood, reason)
    };
    found.into_iter().map(reference).collect()
}

/// Twig and forms know `getPrice` as `price`, and in any letter case.
fn spellings<'t>(text: &'t str, symbol: &Symbol) -> Vec<Occurrence<'t>> {
    let name = symbol.short_name();
    let Some(field) = symbol.accessed_field() else { return occurrences(text, name).collect() };
    let lower_case = text.to_ascii_lowercase();
    let words = [name.to_ascii_lowercase(), field.to_ascii_lowercase()];
    let found = words.iter().flat_map(|word| occurrences(&lower_case, word));
    found.map(|name| Occurrence::at(text, name.bytes())).collect()
}

fn respelled(written: &str, symbol: &Symbol, new_name: &str) -> String {
    if written.contains(r"\\") {
        return new_name.replace('\\', r"\\");
    }
    if written.contains('\\') {
        return new_name.to_owned();
    }
    let is_field = !written.eq_ignore_ascii_case(symbol.short_name());
    accessed_field(new_name).filter(|_| is_field).unwrap_or_else(|| short_name(new_name).to_owned())
}

type Shape = fn(&Occurrence<'_>) -> bool;

/// One file, read for one symbol.
struct Reading<'r> {
    path: &'r str,
    text: &'r str,
    form: Form,
    symbol: &'r Symbol,
    /// These are the short names of the classes that hold a member.
    classes: &'r HashSet<&'r str>,
}

impl Reading<'_> {
    /// The ways in which this file can use the symbol, beside spelling its qualified name.
    fn shapes(&self) -> Vec<Shape> {
        let is_qualified = self.symbol.name.contains('\\');
        match (self.symbol.kind, self.form) {
            (SymbolKind::Script, _) => self.script_shapes(),
            (SymbolKind::Method | SymbolKind::Property | SymbolKind::ClassConstant, _) => self.member_shapes(),
            (SymbolKind::Class, Form::Other | Form::Template) if is_qualified && self.has_php() => {
                vec![is_class_file, is_class_in_code]
            }
            (SymbolKind::Class, Form::Other) if self.has_php() => vec![is_class_file, is_class_in_code],
            (SymbolKind::Class, form)
                if is_qualified || matches!(form, Form::Script | Form::Other) || self.is_a_tools() =>
            {
                vec![is_class_file]
            }
            (SymbolKind::Class, _) => vec![is_class_file, is_marked_as_class],
            (SymbolKind::Function, _) if self.has_php() => vec![is_function_call],
            (SymbolKind::Constant, _) if self.has_php() => vec![is_word],
            _ if is_qualified || self.form == Form::Script => Vec::new(),
            (SymbolKind::Constant, Form::Template) => vec![is_word],
            (SymbolKind::Constant, _) => vec![is_marked_as_constant],
            (SymbolKind::Function, Form::Template) => vec![is_function_call],
            (SymbolKind::Function, _) => Vec::new(),
        }
    }

    fn member_shapes(&self) -> Vec<Shape> {
        let symbol = self.symbol;
        match (self.form, symbol.kind) {
            (Form::Configuration, _) if self.names_its_class() => vec![is_word, is_bound_argument],
            (Form::Configuration, _) if self.is_a_tools() => Vec::new(),
            (Form::Configuration, SymbolKind::Property) => vec![is_bound_argument],
            (Form::Template, _) if symbol.is_private => vec![is_on_this],
            _ if symbol.is_private => Vec::new(),
            (Form::Configuration, SymbolKind::Method) => vec![is_method_of_service, is_on_php_variable],
            (Form::Template | Form::Other, SymbolKind::Method) if self.has_php() && self.names_its_class() => {
                vec![is_member_in_php, is_declared_method]
            }
            (Form::Template, _) => vec![is_member_in_php],
            (Form::Other, _) if self.has_php() || self.names_its_class() => vec![is_member_in_php],
            // A component's template has its public properties as variables.
            (Form::Twig, SymbolKind::Property) if self.is_named_after_its_class() => vec![is_word],
            (Form::Twig, _) => vec![is_member_in_twig],
            _ => Vec::new(),
        }
    }

    fn script_shapes(&self) -> Vec<Shape> {
        match self.form {
            Form::Component => vec![is_word],
            Form::Twig | Form::Template if has_script(self.text) => vec![is_action, is_imported, is_function_call],
            Form::Twig | Form::Template | Form::Script => vec![is_action],
            _ => Vec::new(),
        }
    }

    /// A fixture can hold PHP without its opening tag, and then has a member of some variable.
    fn has_php(&self) -> bool {
        let has_member_of_variable = || {
            let mut arrows = self.text.match_indices("->");
            arrows.any(|(start, _)| self.text[..start].trim_end_matches(is_word_letter).ends_with('$'))
        };
        matches!(self.form, Form::Template | Form::Other) && (self.text.contains("<?php") || has_member_of_variable())
    }

    fn names_its_class(&self) -> bool {
        self.text.split(|letter| !is_word_letter(letter)).any(|word| self.classes.contains(word))
    }

    fn is_named_after_its_class(&self) -> bool {
        let stem = folded(syntax::paths::file_name(self.path).split('.').next().unwrap_or_default());
        self.classes.iter().any(|class| folded(class) == stem)
    }

    fn is_a_tools(&self) -> bool {
        self.path.split('/').any(|folder| TOOL_FOLDERS.contains(&folder))
    }
}

/// A `<script>`, or a handler such as `onclick=`.
fn has_script(html: &str) -> bool {
    let is_handler = |word: &str| {
        let name = word.split_once('=').and_then(|(name, _)| name.strip_prefix("on"));
        name.is_some_and(|event| !event.is_empty() && event.chars().all(is_word_letter))
    };
    html.contains("<script") || html.split_whitespace().any(is_handler)
}

/// Neither a variable, nor a part of a qualified or hyphenated name.
fn is_word(name: &Occurrence<'_>) -> bool {
    !name.before().ends_with(['$', '\\', '-']) && !name.after().starts_with(['\\', '-'])
}

/// `Mug.php`
fn is_class_file(name: &Occurrence<'_>) -> bool {
    name.after().strip_prefix(".php").is_some_and(|rest| !rest.starts_with(is_word_letter))
}

/// Without a namespace, a class's name is a word like any other, unless something marks it.
fn is_marked_as_class(name: &Occurrence<'_>) -> bool {
    let goes_on = name.after().strip_prefix(['\\', ' ']).is_some_and(|rest| rest.starts_with(is_word_letter));
    let is_whole_value = name.before().ends_with(['\'', '"', '@', '\\']) && !goes_on;
    is_whole_value || name.follows_closely("class", 4) || name.follows_keyword("new") || name.after().starts_with("::")
}

/// PHP in a fixture or a stub, whose imports nothing has read.
fn is_class_in_code(name: &Occurrence<'_>) -> bool {
    let whole = name.with_qualifier();
    let is_typed = ["new", "instanceof", "extends", "implements"].iter().any(|keyword| whole.follows_keyword(keyword));
    let is_relative = !whole.written().starts_with('\\');
    let is_static_access = name.after().starts_with("::") && whole.written().matches('\\').count() <= 1;
    is_relative && (is_static_access || (is_typed && !name.after().starts_with('\\')))
}

/// `constant('MOST')` or `!php/const MOST`
fn is_marked_as_constant(name: &Occurrence<'_>) -> bool {
    name.follows_closely("constant", 12) || name.before().trim_end_matches(QUOTES).trim_end().ends_with("php/const")
}

fn is_function_call(name: &Occurrence<'_>) -> bool {
    let is_member_or_variable = name.before().ends_with(['.', '>', '$', '-']);
    name.after().starts_with('(') && !is_member_or_variable && !name.before().ends_with("function ")
}

fn is_member_in_php(name: &Occurrence<'_>) -> bool {
    ["->", "::", "::$"].iter().any(|sign| name.before().ends_with(sign))
}

fn is_on_this(name: &Occurrence<'_>) -> bool {
    name.before().ends_with("$this->")
}

/// `$mug->fill`, among text of any kind.
fn is_on_php_variable(name: &Occurrence<'_>) -> bool {
    name.before().strip_suffix("->").is_some_and(|object| object.trim_end_matches(is_word_letter).ends_with('$'))
}

fn is_declared_method(name: &Occurrence<'_>) -> bool {
    name.follows_keyword("function") && name.after().starts_with('(')
}

/// `mug.price`, `constant('Mug::MOST')` or `attribute(mug, 'price')`
fn is_member_in_twig(name: &Occurrence<'_>) -> bool {
    let ends_a_value = |last: char| is_word_letter(last) || ")]?".contains(last);
    let is_attribute = name.before().strip_suffix('.').is_some_and(|value| value.ends_with(ends_a_value));
    let is_named_attribute = || {
        let first_argument = name.before().strip_suffix(QUOTES)?.trim_end().strip_suffix(',')?.rsplit(',').next()?;
        Some(first_argument.contains("attribute(") && name.after().starts_with(QUOTES))
    };
    is_attribute || name.before().ends_with("::") || is_named_attribute() == Some(true)
}

/// `$price: 3`
fn is_bound_argument(name: &Occurrence<'_>) -> bool {
    name.before().ends_with('$') && name.after().trim_start_matches(QUOTES).trim_start().starts_with(':')
}

/// In configuration that knows a service by its id, and never names its class.
fn is_method_of_service(name: &Occurrence<'_>) -> bool {
    let (before, after) = (name.before(), name.after());
    let is_setting = ["method", "calls"].iter().any(|key| name.follows_closely(key, usize::MAX));
    // `['@shop.mugs', 'make']`
    let is_in_pair = before.trim_end_matches(QUOTES).trim_end().strip_suffix(',').is_some_and(|first| {
        let id_start = first.trim_end_matches(QUOTES).trim_end_matches(|last| is_word_letter(last) || last == '.');
        first.ends_with(QUOTES) && id_start.strip_suffix('@').is_some_and(|start| start.ends_with(QUOTES))
    });
    // `- setPrice: [3]` or `- [setPrice, [3]]`
    let begins_item = before.trim_end().trim_end_matches('[').trim_end().ends_with('-') && !before.ends_with('-');
    let arguments = after.trim_start().strip_prefix([':', ',']);
    let is_listed_call = begins_item && arguments.is_some_and(|arguments| arguments.trim_start().starts_with('['));
    let is_in_expression = before.ends_with('.') && after.starts_with('(');
    is_setting || is_in_pair || is_listed_call || is_in_expression || before.ends_with("::")
}

/// Stimulus's `cart#add`
fn is_action(name: &Occurrence<'_>) -> bool {
    name.before().strip_suffix('#').is_some_and(|controller| controller.ends_with(is_word_letter))
}

/// `import { add } from …`
fn is_imported(name: &Occurrence<'_>) -> bool {
    let brace = name.before().rfind(['{', '}']).map(|index| name.before().split_at(index));
    brace.is_some_and(|(start, list)| list.starts_with('{') && start.trim_end().ends_with("import"))
}
