//! A project can be one folder of a checkout. Nothing outside it is edited, so a use there stops an edit.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::path::PathBuf;

use php::{ClassRef, GlobalRef, Model};
use refactor::references::{deletion, implementations};
use source::words::Word;
use source::{Change, File, FileRange, Files, Likelihood, Project, RangeSet, Refusable, Uncertain};
use syntax::php::{Declaration, NameKind, short_name};

use crate::protocol::{Position, Reply, Selector};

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

    pub fn judge(&mut self, project: &Files, mut reply: Reply) -> Reply {
        let verdict = match &mut reply {
            Reply::Rename(rename) => self.judge_change(project, &mut rename.answer.change),
            Reply::Change(change) => self.judge_change(project, &mut change.answer),
            Reply::Deletion(deletion) => {
                let deleted =
                    deletion.answer.extent.iter().map(|extent| extent.shared_item.as_ref().unwrap_or(&extent.whole));
                match self.uncertain_outside(project, deleted.collect()) {
                    Ok(uncertain) => deletion.answer.uncertain.extend(uncertain),
                    Err(obstacle) => deletion.answer.obstacles.push(obstacle),
                }
                Ok(())
            }
            _ => Ok(()),
        };
        verdict.map_or_else(Reply::Refused, |()| reply)
    }

    fn judge_change(&mut self, project: &Files, change: &mut Change) -> Refusable<()> {
        let uncertain = self.uncertain_outside(project, change.edits.iter().map(|edit| &edit.range).collect())?;
        change.uncertain.extend(uncertain);
        Ok(())
    }

    /// A certain reference to something that is declared in the `edited` ranges is a refusal.
    fn uncertain_outside(&mut self, project: &Files, edited: Vec<&FileRange>) -> Refusable<Vec<Uncertain>> {
        let files = self.files.take().unwrap_or_else(|| project.of_other(Project::new(self.workspace.clone(), &[])));
        self.files = Some(files.refreshed().unwrap_or(files));
        let files = self.files.as_ref().expect("they were just listed");
        let php = Model::new(files);
        let mut symfony = symfony::Models::new(&php);
        let is_outside = |path: &str| !path.starts_with(&self.prefix);
        let outside: Vec<_> = files.all().iter().filter(|file| is_outside(&file.path)).collect();
        let mut uncertain = BTreeMap::new();
        for changed in changed_declarations(project, &edited) {
            let name = changed.file.slice(changed.declaration.name);
            let selector = self.selector(changed.file, changed.declaration);
            let is_spelled_outside = outside.iter().any(|file| file.has_any(&[Word::of(name)]));
            let Some(found) = is_spelled_outside.then(|| deletion(&php, &mut symfony, &selector).ok()?).flatten()
            else {
                continue;
            };
            let overrides = implementations(&php, &selector).into_iter().flat_map(|found| found.certain);
            if let Some(range) = found.certain.into_iter().chain(overrides).find(|range| is_outside(&range.file)) {
                return Err(format!(
                    "`{}:{}` uses `{name}` from outside the project; start the session with a `--project` that holds both",
                    self.seen_from_project(&range.file),
                    files.line_of(&range)
                ));
            }
            // Another application of the checkout can have the same names for things of its own.
            let may_mean_ours = match changed.owner {
                Owner::Global(kind, full_name) => {
                    php.declarations(kind, full_name).iter().all(|one| !is_outside(&one.file().path))
                }
                Owner::Class(class) => {
                    let position = Position {
                        file: format!("{}{}", self.prefix, class.file().path),
                        offset: class.get().place.start,
                    };
                    let selector = Selector::At { position, name: short_name(class.name()).to_owned() };
                    let found = deletion(&php, &mut symfony, &selector).ok().flatten();
                    found.is_some_and(|found| found.certain.iter().any(|range| is_outside(&range.file)))
                }
            };
            for place in found.uncertain.iter().filter(|place| may_mean_ours && is_outside(&place.range.file)) {
                let reason = format!("line {} may use `{name}` from outside the project", files.line_of(&place.range));
                uncertain.entry(self.seen_from_project(&place.range.file)).or_insert(reason);
            }
        }
        let of_file = |(path, reason): (String, String)| Uncertain {
            likelihood: Likelihood::Receiver,
            range: FileRange::start_of(&path),
            reason,
            replacement: None,
        };
        Ok(uncertain.into_iter().map(of_file).collect())
    }

    fn selector(&self, file: &File, declaration: &Declaration) -> Selector {
        let position = Position { file: format!("{}{}", self.prefix, file.path), offset: declaration.name.start };
        Selector::At { position, name: file.slice(declaration.name).to_owned() }
    }

    fn seen_from_project(&self, path: &str) -> String {
        "../".repeat(self.prefix.matches('/').count()) + path
    }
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
