//! A function's variable, through the closures that capture it.

use std::collections::BTreeSet;

use php::Model;
use php_ast::Span;
use source::words::{Word, sorted};
use source::{File, Likelihood, Refusable};
use syntax::paths;
use syntax::php::Role as LiteralRole;
use syntax::text::{is_identifier, skip_trivia};

use super::tree::{BlindUse, Compact, Function, FunctionKind, Role, Tree, Variable};
use crate::contains;
use crate::occurrence::occurrences;
use crate::reference::Report;

const PREDEFINED: [&str; 11] = [
    "GLOBALS",
    "_COOKIE",
    "_ENV",
    "_FILES",
    "_GET",
    "_POST",
    "_REQUEST",
    "_SERVER",
    "_SESSION",
    "http_response_header",
    "this",
];
/// With one of these, an included file can use a variable that it does not spell.
const BLIND_WORDS: [&str; 7] =
    ["eval", "extract", "get_defined_vars", "include", "include_once", "require", "require_once"];

pub fn is_predefined(name: &str) -> bool {
    PREDEFINED.contains(&name)
}

pub fn validated(given: &str) -> Refusable<&str> {
    let name = given.strip_prefix('$').unwrap_or(given);
    if !is_identifier(name) || is_predefined(name) {
        return Err(format!("`{given}` is not a valid name for a variable"));
    }
    Ok(name)
}

/// One name in one function.
pub struct Local<'t> {
    file: &'t File,
    tree: &'t Tree,
    name: &'t str,
    /// The function, and then those inside it that see its variable.
    functions: BTreeSet<usize>,
}

impl<'t> Local<'t> {
    pub fn of(file: &'t File, tree: &'t Tree, function: usize, name: &'t str) -> Self {
        let mut local = Self { file, tree, name, functions: BTreeSet::from([function]) };
        for (index, inner) in inside(tree, function) {
            let has = |role| local.named_in(inner).any(|variable| variable.role == role);
            let sees_it = match inner.kind {
                FunctionKind::Closure => has(Role::Captured),
                FunctionKind::Arrow => !has(Role::Parameter),
                FunctionKind::Named | FunctionKind::TopLevel => false,
            };
            if sees_it && local.functions.contains(&inner.parent) {
                local.functions.insert(index);
            }
        }
        local
    }

    /// The function's own variable, or else each that one of its closures has of that name.
    pub fn all_in(file: &'t File, tree: &'t Tree, function: usize, name: &'t str) -> Vec<Self> {
        let own = Self::of(file, tree, function, name);
        if own.exists() {
            return vec![own];
        }
        let mut all: Vec<Self> = Vec::new();
        let mut closures = BTreeSet::from([function]);
        for (index, inner) in inside(tree, function) {
            if inner.kind == FunctionKind::Named || !closures.contains(&inner.parent) {
                continue;
            }
            closures.insert(index);
            if !all.iter().any(|local| local.functions.contains(&index)) {
                all.extend(Some(Self::of(file, tree, index, name)).filter(Self::exists));
            }
        }
        all
    }

    fn named_in(&self, function: &'t Function) -> impl Iterator<Item = Variable> {
        function.variables.iter().copied().filter(|variable| self.file.slice(variable.name) == self.name)
    }

    fn seen_by(&self) -> impl Iterator<Item = &'t Function> {
        self.functions.iter().map(|function| &self.tree.functions[*function])
    }

    pub fn places(&self) -> impl Iterator<Item = Variable> {
        self.seen_by().flat_map(|function| self.named_in(function))
    }

    pub fn exists(&self) -> bool {
        self.places().next().is_some()
    }

    pub fn cite(&self, variable: Variable) -> String {
        format!("`{}:{}`", self.file.path, self.file.line_at(variable.name.start))
    }

    pub fn rename(&self, model: &Model<'_>, owner: &str, new_name: &str, report: &mut Report) -> Refusable<()> {
        let file = self.file;
        if let Some(global) = self.places().find(|variable| variable.role == Role::Global) {
            return Err(format!("`${}` is the global variable of that name at {}", self.name, self.cite(global)));
        }
        if self.is_taken(new_name) {
            return Err(format!("`{owner}` already has a variable `${new_name}`"));
        }
        for variable in self.places().filter(|variable| variable.role != Role::Compacted) {
            report.edit(file, variable.name, new_name);
        }
        for compact in self.seen_by().flat_map(|function| &function.compacts) {
            self.spell_out(compact, new_name, report);
        }
        let outermost = self.seen_by().next().map_or(Span::default(), |function| function.span);
        for comment in self.tree.comments.iter().filter(|comment| contains(outermost, **comment)) {
            if self.functions.contains(&self.tree.innermost_around(*comment)) {
                self.rename_in_comment(*comment, new_name, report);
            }
        }
        self.doubt_blind_uses(model, &[self.name, new_name], report);
        Ok(())
    }

    /// The new name must be free wherever this one is used, and must reach no arrow function that has it.
    fn is_taken(&self, new_name: &str) -> bool {
        let Some(&outermost) = self.functions.first() else { return false };
        let is_used_in = |function: &Function| self.places().any(|variable| contains(function.span, variable.name));
        let has_new = |function: &Function| function.variables.iter().any(|one| self.file.slice(one.name) == new_name);
        let mut using = self.functions.iter().filter(|index| is_used_in(&self.tree.functions[**index]));
        Local::of(self.file, self.tree, outermost, new_name).exists()
            || using.any(|index| {
                has_new(&self.tree.functions[*index]) || Local::of(self.file, self.tree, *index, new_name).exists()
            })
    }

    /// `compact('post')` becomes `['post' => $article]`, so that whoever reads the key still finds it.
    fn spell_out(&self, compact: &Compact, new_name: &str, report: &mut Report) {
        let file = self.file;
        let key = |quoted: &Span| file.slice(Span::new(quoted.start + 1, quoted.end - 1));
        if !compact.names.iter().any(|quoted| key(quoted) == self.name) {
            return;
        }
        let after_name = &file.text()[compact.function.end as usize..];
        let parenthesis = (file.text().len() - skip_trivia(after_name).len()) as u32;
        report.edit(file, Span::new(compact.function.start, parenthesis + 1), "[");
        for quoted in &compact.names {
            let variable = if key(quoted) == self.name { new_name } else { key(quoted) };
            report.edit(file, *quoted, &format!("{} => ${variable}", file.slice(*quoted)));
        }
        report.edit(file, Span::new(compact.span.end - 1, compact.span.end), "]");
    }

    fn rename_in_comment(&self, comment: Span, new_name: &str, report: &mut Report) {
        for word in occurrences(self.file.slice(comment), self.name) {
            if word.before().ends_with('$') && !word.before().ends_with("::$") {
                let bytes = word.bytes();
                let span = Span::new(comment.start + bytes.start as u32, comment.start + bytes.end as u32);
                report.edit(self.file, span, new_name);
            }
        }
    }

    /// Reports the places that may reach a variable of one of these names without spelling it.
    pub fn doubt_blind_uses(&self, model: &Model<'_>, names: &[&str], report: &mut Report) {
        for (span, blind_use) in self.seen_by().flat_map(|function| &function.blind_uses) {
            let reason = match blind_use {
                BlindUse::ByName => "it reaches variables by their names",
                BlindUse::Include if self.includes_none_of(model, *span, names) => continue,
                BlindUse::Include => "the included file sees the function's variables",
            };
            report.doubt(self.file, *span, Likelihood::String, reason, None);
        }
    }

    fn includes_none_of(&self, model: &Model<'_>, include: Span, names: &[&str]) -> bool {
        let mut literals = self.file.php().literals.iter();
        let path = literals.find(|one| matches!(one.role, LiteralRole::IncludedPath) && contains(include, one.span));
        let folder = paths::folder_of(&self.file.path);
        let path = path.and_then(|path| paths::join(folder, self.file.slice(path.span).trim_start_matches('/')));
        let words = sorted(names.iter().chain(&BLIND_WORDS).map(|word| Word::of(word)));
        let included = path.and_then(|path| model.files.php_file(&path));
        included.is_some_and(|file| !file.has_any(&words) && !file.contains("$$") && !file.contains("${"))
    }
}

fn inside(tree: &Tree, function: usize) -> impl Iterator<Item = (usize, &Function)> {
    let span = tree.functions[function].span;
    tree.functions.iter().enumerate().skip(function + 1).take_while(move |(_, inner)| contains(span, inner.span))
}
