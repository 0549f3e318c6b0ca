//! What a safe delete would remove.
//!
//! One pass over the project's names sets aside nearly every symbol as used. The few that remain get the verdict of the
//! deletion itself, so nothing is listed that it would refuse.

use std::collections::{HashMap, HashSet};

use php::{GlobalRef, MemberRef, Model};
use serde::Serialize;
use source::{File, FileRange};
use symfony::Models;
use syntax::php::{Access, MemberForm, MemberKind, NameKind, NameUse, short_name};

use crate::family::Family;
use crate::global_uses::{self, Claim};
use crate::reference::Report;
use crate::scripts::{self, ScriptDeletion, ScriptSymbol};
use crate::symbol::{Position, Selector, Target};
use crate::verdict::Judge;
use crate::{member_constraints, member_uses, references};

#[derive(Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub struct Unused {
    pub file: String,
    pub line: u32,
    pub kind: &'static str,
    /// A symbol has the name by which it is deleted.
    pub name: String,
    /// Only a PHP symbol has it.
    #[serde(skip)]
    pub deleted: Option<FileRange>,
}

/// `path` is a file or a folder, and empty for the whole project.
pub fn unused<'a>(php: &Model<'a>, symfony: &mut Models<'a>, path: &str) -> Vec<Unused> {
    let folder = syntax::paths::prefix(path);
    let is_inside = |file: &str| file == path || file.starts_with(&folder);
    let row = |kind, name, place: &FileRange| Unused {
        file: place.file.clone(),
        line: php.files.line_of(place),
        kind,
        name,
        deleted: None,
    };
    let all_php = php.files.all_php();
    let mut names = Names::of(php, &all_php);
    let mut found = Vec::new();
    for target in all_php.iter().filter(|file| is_inside(&file.path)).flat_map(|file| Target::all_in(file)) {
        if !names.rule_out(target) && can_delete(php, symfony, target) {
            let name = target.declared().name_path.replace('/', "::");
            let place = target.file().place(target.declaration().name);
            found.push(Unused { deleted: Some(target.deleted_range()), ..row(kind_of(target), name, &place) });
        }
    }
    for (name, place) in symfony::stimulus_methods(symfony).into_iter().filter(|(_, place)| is_inside(&place.file)) {
        if can_delete_in_script(php, symfony, &name, &place) {
            found.push(row("stimulus action", name, &place));
        }
    }
    found.extend(symfony::unused(symfony, &is_inside).into_iter().map(|one| row(one.kind.0, one.name, &one.place)));
    found.sort();
    found.dedup();
    found
}

fn can_delete<'a>(php: &Model<'a>, symfony: &mut Models<'a>, target: Target<'a>) -> bool {
    let name = target.file().slice(target.declaration().name).to_owned();
    references::can_delete(php, symfony, &Selector::At { position: target.position(), name })
}

/// Only the language server could tell whose another script's occurrence of the name is, so each counts as a use.
fn can_delete_in_script<'a>(php: &Model<'a>, symfony: &mut Models<'a>, name: &str, place: &FileRange) -> bool {
    let position = Position { file: place.file.clone(), offset: place.start };
    let symbol = ScriptSymbol { position, name: name.to_owned(), name_path: name.to_owned() };
    let deletion =
        scripts::deletion(php, symfony, &ScriptDeletion { symbol, references: Vec::new(), dependency: None });
    deletion.is_ok_and(|found| found.is_some_and(|found| found.unresolved.is_empty() && found.answer.is_safe()))
}

fn kind_of(target: Target<'_>) -> &'static str {
    match target {
        Target::Global(global) => match global.get().kind {
            NameKind::Class => "class",
            NameKind::Function => "function",
            NameKind::Constant => "constant",
        },
        Target::Member(member) => match member.get().kind {
            MemberKind::Method => "method",
            MemberKind::Property => "property",
            MemberKind::Constant => "constant",
        },
    }
}

/// The names in the project's code, by their last parts in lower case.
struct Names<'n, 'a> {
    php: &'n Model<'a>,
    judge: Judge<'n, 'a>,
    globals: HashMap<String, Vec<(&'a File, &'a NameUse)>>,
    members: HashMap<(MemberKind, String), Vec<(&'a File, &'a Access)>>,
    /// A use of one member of a family is a use of all.
    used: HashSet<MemberRef<'a>>,
}

impl<'n, 'a> Names<'n, 'a> {
    fn of(php: &'n Model<'a>, files: &[&'a File]) -> Self {
        let (globals, members, used) = Default::default();
        let mut names = Self { php, judge: Judge::new(php), globals, members, used };
        for &file in files {
            for name in &file.php().names {
                names.globals.entry(short_name(file.slice(name.span)).to_lowercase()).or_default().push((file, name));
            }
            for access in &file.php().accesses {
                let key = (access.kind, file.member_name(access).to_lowercase());
                names.members.entry(key).or_default().push((file, access));
            }
        }
        names
    }

    /// Whether one of the deletion's cheapest reasons to refuse holds already.
    fn rule_out(&mut self, target: Target<'a>) -> bool {
        match target {
            Target::Global(global) => self.has_use_of_global(global),
            // These have no name by which they could be deleted.
            Target::Member(member)
                if member.class.declaration().is_none() || member.get().form == MemberForm::Virtual =>
            {
                true
            }
            Target::Member(member) => self.used.contains(&member) || self.is_needed(member),
        }
    }

    fn has_use_of_global(&self, global: GlobalRef<'a>) -> bool {
        let search = global_uses::Search { model: self.php, global, new_name: None };
        let deleted = Target::Global(global).deleted_range();
        let mut namesakes = self.globals.get(&short_name(search.full_name()).to_lowercase()).into_iter().flatten();
        namesakes.any(|(file, name)| {
            !deleted.contains(&file.place(name.span)) && search.claim_on_use(file, name) != Claim::Other
        })
    }

    fn is_needed(&mut self, member: MemberRef<'a>) -> bool {
        let family = Family::of(self.php, member);
        if !member_constraints::against_deletion(self.php, &family).is_empty() {
            return true;
        }
        let search = member_uses::Search { model: self.php, family: &family, judge: &self.judge, new_name: None };
        let namesakes = self.members.get(&(family.kind, family.name.to_lowercase())).into_iter().flatten();
        for (file, access) in namesakes.filter(|(file, access)| family.kind.same(file.slice(access.name), family.name))
        {
            let mut report = Report::default();
            search.report_access(file, access, &mut report);
            let Some(reference) = report.references.first() else { continue };
            let outlives = |other: &MemberRef<'a>| !Target::Member(*other).deleted_range().contains(&reference.range);
            if outlives(&member) {
                self.used.extend(family.own_members().filter(outlives));
                return true;
            }
        }
        false
    }
}
