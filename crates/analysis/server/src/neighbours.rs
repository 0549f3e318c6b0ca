//! A project can be one folder of a checkout. Nothing outside it is edited, so a use there stops an edit.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::path::PathBuf;

use php::{ClassRef, GlobalRef, Model};
use refactor::references::{deletion, implementations};
use refactor::rename::{self, Breaks, Callee};
use refactor::scripts::{Naming, ScriptSymbol, occurrences};
use source::words::Word;
use source::{Change, File, FileRange, Files, Likelihood, Project, RangeSet, Refusable, Uncertain};
use syntax::php::{CONSTRUCTOR, Declaration, NameKind, short_name};

use crate::protocol::{Position, Reply, Request, Selector, Unused};

pub struct Neighbours {
    workspace: PathBuf,
    /// The project's paths begin with this in the workspace.
    prefix: String,
    /// The workspace is walked only once an edit is planned.
    files: Option<Files>,
}

/// A declaration that an edit renames or deletes.
struct Changed<'a> {
    file: &'a File,
    declaration: &'a Declaration,
    owner: Owner<'a>,
}

enum Owner<'a> {
    Global(NameKind, &'a str),
    Class(ClassRef<'a>),
}

impl Neighbours {
    /// A project that is the whole workspace has none.
    pub fn of(project: &Project, workspace: PathBuf) -> Option<Self> {
        let inside = project.root.strip_prefix(&workspace).ok()?.to_str().filter(|inside| !inside.is_empty())?;
        Some(Self { prefix: format!("{inside}/"), workspace, files: None })
    }

    pub fn judge(&mut self, project: &Files, request: &Request, mut reply: Reply) -> Reply {
        if !matches!(
            reply,
            Reply::Change(_)
                | Reply::Deletion(_)
                | Reply::Rename(_)
                | Reply::ScriptDeletion(_)
                | Reply::ScriptRename(_)
                | Reply::Unused(_)
        ) {
            return reply;
        }
        self.refresh(project);
        let verdict = match (request, &mut reply) {
            (Request::ScriptRename(request), Reply::ScriptRename(rename)) => {
                rename.answer.answer.uncertain.extend(self.scripts_outside(&request.symbol));
                Ok(())
            }
            (Request::ScriptDeletion(request), Reply::ScriptDeletion(deletion)) => {
                deletion.answer.answer.uncertain.extend(self.scripts_outside(&request.symbol));
                Ok(())
            }
            (Request::RenameName { kind, old, new, within }, Reply::Change(change)) => {
                change.answer.uncertain.extend(self.names_outside(kind, old, new, within.as_deref()));
                self.judge_change(project, &mut change.answer)
            }
            (_, Reply::Rename(rename)) => match &rename.answer.callee {
                Some(callee) => self.judge_callers(project, callee, &mut rename.answer.change),
                None => self.judge_change(project, &mut rename.answer.change),
            },
            (_, Reply::Change(change)) => self.judge_change(project, &mut change.answer),
            (_, Reply::Deletion(deletion)) => {
                let deleted =
                    deletion.answer.extent.iter().map(|extent| extent.shared_item.as_ref().unwrap_or(&extent.whole));
                match self.uncertain_outside(project, deleted.collect()) {
                    Ok(uncertain) => deletion.answer.uncertain.extend(uncertain),
                    Err(obstacle) => deletion.answer.obstacles.push(obstacle),
                }
                Ok(())
            }
            (_, Reply::Unused(rows)) => {
                self.drop_used_outside(project, rows);
                Ok(())
            }
            _ => Ok(()),
        };
        verdict.map_or_else(Reply::Refused, |()| reply)
    }

    fn judge_change(&self, project: &Files, change: &mut Change) -> Refusable<()> {
        let uncertain = self.uncertain_outside(project, change.edits.iter().map(|edit| &edit.range).collect())?;
        change.uncertain.extend(uncertain);
        Ok(())
    }

    fn judge_callers(&self, project: &Files, callee: &Callee, change: &mut Change) -> Refusable<()> {
        let concerns_calls = match &callee.breaks {
            Breaks::CallsThatName(argument) => self.is_argument_outside(argument),
            Breaks::Overrides => self.refuse_overrides(project, callee).map(|()| false)?,
            Breaks::OverridesAndCalls => self.refuse_overrides(project, callee).map(|()| true)?,
        };
        if concerns_calls {
            change.uncertain.extend(self.uncertain_outside(project, callee.names.iter().collect())?);
        }
        Ok(())
    }

    fn is_argument_outside(&self, name: &str) -> bool {
        let spellings = [format!("{name}:"), format!("'{name}'"), format!("\"{name}\"")];
        let mut outside = self.files().holding([Word::of(name)]).into_iter();
        outside.any(|file| self.is_outside(&file.path) && spellings.iter().any(|one| file.contains(one)))
    }

    fn refuse_overrides(&self, project: &Files, callee: &Callee) -> Refusable<()> {
        let php = Model::new(self.files());
        for range in &callee.names {
            let name = project.get(&range.file).map_or("", |file| file.slice(range.span()));
            let position = Position { file: format!("{}{}", self.prefix, range.file), offset: range.start };
            let found = implementations(&php, &Selector::At { position, name: name.to_owned() });
            let mut overrides = found.into_iter().flat_map(|found| found.certain).filter(|_| name != CONSTRUCTOR);
            if let Some(outside) = overrides.find(|range| self.is_outside(&range.file)) {
                return Err(self.used_outside(&outside, name));
            }
        }
        Ok(())
    }

    fn used_outside(&self, range: &FileRange, name: &str) -> String {
        format!(
            "`{}:{}` uses `{name}` from outside the project; start the session with a `--project` that holds both",
            self.seen_from_project(&range.file),
            self.files().line_of(range)
        )
    }

    fn refresh(&mut self, project: &Files) {
        let files = self.files.take().unwrap_or_else(|| project.of_other(Project::new(self.workspace.clone(), &[])));
        self.files = Some(files.refreshed().unwrap_or(files));
    }

    fn is_outside(&self, path: &str) -> bool {
        !path.starts_with(&self.prefix)
    }

    /// A PHP symbol is judged as its deletion would be. Any other name stays only if no file outside spells it.
    fn drop_used_outside(&self, project: &Files, rows: &mut Vec<Unused>) {
        let php = Model::new(self.files());
        let mut symfony = symfony::Models::new(&php);
        let outside: Vec<_> = self.files().all().iter().filter(|file| self.is_outside(&file.path)).collect();
        rows.retain(|row| match &row.deleted {
            Some(range) => self.uncertain_in(&php, &mut symfony, project, vec![range]).is_ok_and(|all| all.is_empty()),
            None => !outside.iter().any(|file| file.language().is_some() && file.contains(&row.name)),
        });
    }

    fn files(&self) -> &Files {
        self.files.as_ref().expect("each judgement lists them first")
    }

    /// The language server knows only the project, so each script that has the name and does not bind it is a doubt.
    fn scripts_outside(&self, symbol: &ScriptSymbol) -> Vec<Uncertain> {
        let naming = if symbol.name_path.contains('/') { Naming::Member } else { Naming::Variable };
        let places = occurrences(self.files(), symbol.bare_name(), naming, None);
        let paths: BTreeSet<&str> = places.iter().map(|place| place.range.file.as_str()).collect();
        self.doubts(paths.into_iter(), symbol.bare_name())
    }

    /// Plans the rename for the whole checkout. If that is refused, each file that spells the name is a doubt.
    fn names_outside(&self, kind: &str, old: &str, new: &str, within: Option<&str>) -> Vec<Uncertain> {
        let files = self.files();
        let outside = files.all().iter().filter(|file| self.is_outside(&file.path));
        let spelling = outside.filter(|file| file.language().is_some() && file.contains(old));
        let mut paths: Vec<&str> = spelling.map(|file| file.path.as_str()).collect();
        if paths.is_empty() {
            return Vec::new();
        }
        let php = symfony::php_model(files);
        if let Ok(change) = rename::name(&mut symfony::Models::new(&php), kind, old, new, within) {
            let ranges = change.edits.iter().map(|edit| &edit.range);
            let ranges = ranges.chain(change.uncertain.iter().map(|place| &place.range));
            let touched: HashSet<&str> = ranges.map(|range| range.file.as_str()).collect();
            paths.retain(|path| touched.contains(path));
        }
        self.doubts(paths.into_iter(), old)
    }

    fn doubts<'p>(&self, paths: impl Iterator<Item = &'p str>, name: &str) -> Vec<Uncertain> {
        let outside = paths.filter(|path| self.is_outside(path));
        let reason = format!("it may use `{name}` from outside the project");
        outside.map(|path| doubt_of_file(&self.seen_from_project(path), reason.clone())).collect()
    }

    /// A certain reference to something that is declared in the `edited` ranges is a refusal.
    fn uncertain_outside(&self, project: &Files, edited: Vec<&FileRange>) -> Refusable<Vec<Uncertain>> {
        let php = Model::new(self.files());
        self.uncertain_in(&php, &mut symfony::Models::new(&php), project, edited)
    }

    /// `php` and `symfony` are the whole checkout's.
    fn uncertain_in<'a>(
        &self,
        php: &Model<'a>,
        symfony: &mut symfony::Models<'a>,
        project: &Files,
        edited: Vec<&FileRange>,
    ) -> Refusable<Vec<Uncertain>> {
        let files = php.files;
        let outside: Vec<_> = files.all().iter().filter(|file| self.is_outside(&file.path)).collect();
        let mut uncertain = BTreeMap::new();
        for changed in changed_declarations(project, &edited) {
            let name = changed.file.slice(changed.declaration.name);
            let selector = self.selector(changed.file, changed.declaration);
            let word = match changed.owner {
                Owner::Class(class) if name == CONSTRUCTOR => short_name(class.name()),
                _ => name,
            };
            let is_spelled_outside = outside.iter().any(|file| file.has_any(&[Word::of(word)]));
            let Some(found) = is_spelled_outside.then(|| deletion(php, symfony, &selector).ok()?).flatten() else {
                continue;
            };
            let overrides = implementations(php, &selector).into_iter().flat_map(|found| found.certain);
            if let Some(range) = found.certain.into_iter().chain(overrides).find(|range| self.is_outside(&range.file)) {
                return Err(self.used_outside(&range, name));
            }
            // Another application of the checkout can have the same names for things of its own.
            let may_mean_ours = match changed.owner {
                Owner::Global(kind, full_name) => {
                    php.declarations(kind, full_name).iter().all(|one| !self.is_outside(&one.file().path))
                }
                Owner::Class(class) => {
                    let position = Position {
                        file: format!("{}{}", self.prefix, class.file().path),
                        offset: class.get().place.start,
                    };
                    let selector = Selector::At { position, name: short_name(class.name()).to_owned() };
                    let found = deletion(php, symfony, &selector).ok().flatten();
                    found.is_some_and(|found| found.certain.iter().any(|range| self.is_outside(&range.file)))
                }
            };
            for place in found.uncertain.iter().filter(|place| may_mean_ours && self.is_outside(&place.range.file)) {
                let reason = format!("line {} may use `{name}` from outside the project", files.line_of(&place.range));
                uncertain.entry(self.seen_from_project(&place.range.file)).or_insert(reason);
            }
        }
        Ok(uncertain.into_iter().map(|(path, reason)| doubt_of_file(&path, reason)).collect())
    }

    fn selector(&self, file: &File, declaration: &Declaration) -> Selector {
        let position = Position { file: format!("{}{}", self.prefix, file.path), offset: declaration.name.start };
        Selector::At { position, name: file.slice(declaration.name).to_owned() }
    }

    fn seen_from_project(&self, path: &str) -> String {
        "../".repeat(self.prefix.matches('/').count()) + path
    }
}

fn doubt_of_file(path: &str, reason: String) -> Uncertain {
    Uncertain { likelihood: Likelihood::Receiver, range: FileRange::start_of(path), reason, replacement: None }
}

/// One member stands for its namesakes, which are of its family.
fn changed_declarations<'a>(project: &'a Files, edited: &[&FileRange]) -> Vec<Changed<'a>> {
    let ranges: RangeSet = edited.iter().copied().collect();
    let paths: BTreeSet<&str> = edited.iter().map(|range| range.file.as_str()).collect();
    let mut member_names = HashSet::new();
    let mut changed = Vec::new();
    for file in paths.into_iter().filter_map(|path| project.php_file(path)) {
        let is_edited = |span| ranges.overlaps(&file.place(span));
        for global in GlobalRef::all_in(file).map(GlobalRef::get) {
            let is_moved = file.php().scopes[global.scope].namespace_span.is_some_and(is_edited);
            if is_moved || is_edited(global.declaration.name) {
                changed.push(Changed {
                    file,
                    declaration: &global.declaration,
                    owner: Owner::Global(global.kind, &global.full_name),
                });
            }
        }
        for member in ClassRef::all_in(file).flat_map(ClassRef::members) {
            let declaration = &member.get().declaration;
            if is_edited(declaration.name) && member_names.insert(member.spelled()) {
                changed.push(Changed { file, declaration, owner: Owner::Class(member.class) });
            }
        }
    }
    changed
}
