//! A rename, from a symbol's references in every language to one [`Change`].

use php::{GlobalRef, Model};
use source::{Change, RangeSet, Refusable};
use symfony::Models;

pub use crate::outcome::{Breaks, Callee, Rename};
use crate::reference::{Renamed, Report};
use crate::signature::{Variable, rename_variable};
use crate::symbol::{Selector, Symbol, Target};
use crate::{by_name, conventions, global_rename, member_rename, mentions, namespace_folders, namespace_move};

/// Gives `None` if the selector finds no symbol.
pub fn symbol<'a>(
    php: &Model<'a>,
    symfony: &mut Models<'a>,
    selector: &Selector,
    new_name: &str,
) -> Refusable<Option<Rename>> {
    let renamed = match (selector, Target::select(php, selector)) {
        (Selector::Script(declared), _) => {
            Renamed { symbol: Symbol::of_script(declared), new_name: new_name.to_owned(), report: Report::default() }
        }
        (_, Some(target)) => match with_companion(php, symfony, target, new_name)? {
            Some(pair) => return rename_of(php, symfony, pair),
            None => in_php(php, target, new_name)?,
        },
        (_, None) => match Variable::select(php, selector)? {
            Some(Variable::Promoted(property)) => in_php(php, property, new_name)?,
            Some(Variable::Of(owner, name)) => return rename_variable(php, symfony, owner, name, new_name).map(Some),
            None => return Ok(None),
        },
    };
    rename_of(php, symfony, vec![renamed])
}

fn rename_of<'a>(php: &Model<'a>, symfony: &mut Models<'a>, all: Vec<Renamed>) -> Refusable<Option<Rename>> {
    let symbol = all[0].symbol.declared().clone();
    Ok(Some(Rename { symbol, change: everywhere(php, symfony, all)?, callee: None }))
}

/// Plans the rename of a class together with the one whose name follows from it, if there is one.
fn with_companion<'a>(
    php: &Model<'a>,
    symfony: &mut Models<'a>,
    target: Target<'a>,
    given: &str,
) -> Refusable<Option<Vec<Renamed>>> {
    let Target::Global(global) = target else { return Ok(None) };
    let Some(class) = global.class().filter(|class| class.is_own()) else { return Ok(None) };
    let new_name = global_rename::full_new_name(global, given)?;
    let Some((other, other_name)) = symfony::rename::companion(symfony, class, &new_name) else { return Ok(None) };
    let Some(other) = GlobalRef::all_in(other.file()).find(|global| global.class() == Some(other)) else {
        return Ok(None);
    };
    let mut first = global_rename::plan(php, global, given, Some((other, &other_name)))?;
    let second = global_rename::plan(php, other, &format!("\\{other_name}"), Some((global, &new_name)))?;
    let (old, other_old) = (class.name(), &other.get().full_name);
    let edited = first.report.change.edited();
    if let Some(shared) = second.report.change.edits.iter().find(|edit| edited.overlaps(&edit.range)) {
        let place = php.files.cite(&shared.range);
        return Err(format!(
            "`{old}` and `{other_old}` move together, and share an import at `{place}`; split it first"
        ));
    }
    first
        .report
        .change
        .notes
        .push(format!("`{other_old}` is now `{other_name}`, since Symfony finds one by the other's name."));
    Ok(Some(vec![first, second]))
}

/// Renames a property with its accessors. `old` is as in `Post::title`.
pub fn field<'a>(php: &Model<'a>, symfony: &mut Models<'a>, old: &str, new: &str) -> Refusable<Change> {
    let mut members = Vec::new();
    for member in symfony::rename::field_members(symfony, old, new)? {
        let name = member.name_path.replace('/', "::");
        let target = Target::select(php, &Selector::Named { name, file: Some(member.file.clone()) });
        let target =
            target.ok_or_else(|| format!("`{}` in `{}` cannot be renamed by symbol", member.name_path, member.file))?;
        members.push(in_php(php, target, &member.new)?);
    }
    let names: Vec<_> = members.iter().map(|member| format!("`{}`", member.symbol.declared().name_path)).collect();
    let mut change = everywhere(php, symfony, members)?;
    change.notes.insert(0, format!("Its members are {}.", names.join(", ")));
    Ok(change)
}

/// Renames a route, a template or another of Symfony's names.
pub fn name(symfony: &mut Models<'_>, kind: &str, old: &str, new: &str, within: Option<&str>) -> Refusable<Change> {
    let mut change = symfony::rename::name(symfony, kind, old, new, within)?;
    let references = mentions::in_unparsed_files(symfony.files, old);
    change.merge(Report { references, ..Report::default() }.into_change());
    Ok(change.normalised())
}

/// Renames a namespace with those inside it.
pub fn namespace<'a>(php: &Model<'a>, symfony: &mut Models<'a>, old: &str, new: &str) -> Refusable<Change> {
    let (old, new) = (old.trim_matches('\\'), new.trim_matches('\\'));
    let mut report = Report::default();
    namespace_move::plan(php, old, new, &mut report)?;
    namespace_folders::doubt(php.files, old, new, &mut report.change);
    report.change.merge(symfony::rename::namespace(symfony, &symfony::rename::MovedNamespace { old, new })?);
    report.references.extend(by_name::namespaces::find(php, old, new));
    conventions::doubt_route_names(symfony, old, &mut report.change);
    report.references.extend(mentions::unlisted(php.files, |_| true));
    Ok(report.into_change())
}

fn in_php<'a>(php: &Model<'a>, target: Target<'a>, new_name: &str) -> Refusable<Renamed> {
    target.refuse_foreign()?;
    match target {
        Target::Global(global) => global_rename::plan(php, global, new_name, None),
        Target::Member(member) => member_rename::plan(php, member, new_name),
    }
}

/// Symfony's conventions know more of a string or a template than a search of its text, and so overrule that.
fn everywhere<'a>(php: &Model<'a>, symfony: &mut Models<'a>, all: Vec<Renamed>) -> Refusable<Change> {
    let mut by_convention = conventions::follow(symfony, &all)?;
    conventions::import_attributes(php, &mut by_convention);
    let rewritten = by_convention.edits.iter().map(|edit| &edit.range);
    let judged: RangeSet = rewritten.chain(&by_convention.settled).collect();
    let mut change = Change::default();
    let declarations: RangeSet = all.iter().filter_map(|renamed| renamed.symbol.declaration.as_ref()).collect();
    for mut renamed in all {
        let edit = by_name::Edit::Rename { together: &declarations };
        let found_by_name = by_name::find(php, symfony, &renamed.symbol, &renamed.report, edit);
        renamed.report.references.extend(mentions::find(php.files, &renamed.symbol, Some(&renamed.new_name)));
        renamed.report.settle(&judged);
        renamed.report.references.extend(found_by_name);
        conventions::doubt_broken(symfony, &mut renamed, &by_convention);
        change.merge(renamed.report.into_change());
    }
    change.merge(by_convention);
    Ok(change.normalised())
}
