//! Renames a method, a property or a class constant, with its whole family.

use php::{MemberRef, Model, Value};
use source::File;
use source::Likelihood;
use source::words::Word;
use syntax::php::{Access, AccessForm, MemberForm, MemberKind, Recipe};
use syntax::text::is_identifier;

use super::family::Family;
use super::member_constraints::{is_magic_method, is_test, missing_supertype, on_enum, why_fixed};
use super::member_uses::Search;
use super::verdict::{Judge, Verdict};
use super::{Refusable, foreign_attribute, is_valid_php, signature};
use crate::reference::Renamed;
use crate::reference::Report;
use crate::symbol::Symbol;

pub fn plan<'a>(model: &Model<'a>, member: MemberRef<'a>, new_name: &str) -> Refusable<Renamed> {
    let mut report = Report::default();
    let new_name = validated(member, new_name)?;
    let mut family = Family::of(model, member);
    if let Some(reason) = why_fixed(model, &family) {
        return Err(format!("`{}` must keep its name: {reason}", member.full_name()));
    }
    if family.members.iter().all(|member| member.get().form == MemberForm::Virtual) {
        return Err(format!(
            "`{}` is declared only in a docblock, and a magic method knows its name",
            member.full_name()
        ));
    }
    let judge = Judge::new(model);
    while let Some((joined, note)) = join_shared(&Search { model, family: &family, judge: &judge, new_name: None }) {
        family = joined;
        report.change.notes.push(note);
    }
    if !family.kind.same(family.name, new_name) {
        refuse_taken(model, &family, new_name)?;
    }

    let search = Search { model, family: &family, judge: &judge, new_name: Some(new_name) };
    search.report(&mut report);
    search.report_unnamed(&mut report);
    for declared in family.own_members() {
        report.edit(declared.file(), declared.get().declaration.name, new_name);
        if declared.get().form == MemberForm::Promoted {
            signature::rename_promoted(model, declared, new_name, &mut report)?;
        }
    }
    report_implied_uses(model, &family, new_name, &mut report);
    Ok(Renamed { symbol: Symbol::of_family(&family), new_name: new_name.to_owned(), report })
}

fn validated<'n>(member: MemberRef<'_>, given: &'n str) -> Refusable<&'n str> {
    let kind = member.get().kind;
    let name = if kind == MemberKind::Property { given.strip_prefix('$').unwrap_or(given) } else { given };
    let declaration = match (kind, member.get().form) {
        (MemberKind::Method, _) => format!("function {name}() {{}}"),
        (MemberKind::Property, MemberForm::Promoted) => format!("function __construct(public ${name}) {{}}"),
        (MemberKind::Property, _) => format!("public ${name};"),
        (MemberKind::Constant, _) => format!("const {name} = 1;"),
    };
    if is_magic_method(kind, name) {
        return Err(format!("`{name}` is a magic method, which PHP itself would call"));
    }
    if !is_identifier(name) || !is_valid_php(&format!("class Owner {{ {declaration} }}")) {
        return Err(format!("`{given}` is not a valid name for `{}`", member.full_name()));
    }
    if name == member.get().name {
        return Err(format!("`{}` already has that name", member.full_name()));
    }
    Ok(name)
}

/// A call on `Door|File` needs both classes to keep one name. Gives the family with the first such other one, if
/// that is the project's to rename.
fn join_shared<'a>(search: &Search<'_, 'a>) -> Option<(Family<'a>, String)> {
    for file in search.files() {
        for access in search.accesses(file).filter(|access| access.form != AccessForm::Docblock) {
            let Verdict::Shared(others) = search.judge.verdict(search.family, file, access) else { continue };
            if !others.iter().all(|other| other.class.is_own()) {
                continue;
            }
            let mut joined = search.family.clone();
            for other in &others {
                joined.add(search.model, *other);
            }
            if why_fixed(search.model, &joined).is_none() {
                let line = file.text()[..access.name.start as usize].matches('\n').count() + 1;
                let names: Vec<String> = others.iter().map(|other| format!("`{}`", other.full_name())).collect();
                let note = format!("Also renamed, since {}:{line} can reach either: {}.", file.path, names.join(", "));
                return Some((joined, note));
            }
        }
    }
    None
}

fn refuse_taken<'a>(model: &Model<'a>, family: &Family<'a>, new_name: &str) -> Refusable<()> {
    for class in model.descend(family.holders.clone(), |_| true) {
        if let Some(taken) = model.lookup(class, family.kind, new_name).first() {
            return Err(format!("the name is taken by `{}`", taken.full_name()));
        }
    }
    for file in model.files.with_any([Word::of(new_name)]) {
        let is_new_name =
            |access: &&Access| access.kind == family.kind && family.kind.same(file.slice(access.name), new_name);
        for access in file.php().accesses.iter().filter(is_new_name) {
            // Today a parent's private member, `__get`, a dynamic property or a failed `method_exists` answers there.
            let is_holder = |receiver: &Value<'a>| match receiver {
                Value::Object { classes, .. } => {
                    let is_answered = !model.reached(file, access, new_name, classes).is_empty();
                    !is_answered && classes.iter().any(|class| family.is_held_by(*class))
                }
                _ => false,
            };
            let is_use = matches!(access.form, AccessForm::Code | AccessForm::Text);
            if is_use && model.receivers(file, access.receiver).iter().any(is_holder) {
                return Err(format!(
                    "`{}` already uses `{new_name}` on this class, and would get this member",
                    file.path
                ));
            }
        }
    }
    Ok(())
}

/// The places where the name itself is data.
fn report_implied_uses<'a>(model: &Model<'a>, family: &Family<'a>, new_name: &str, report: &mut Report) {
    let mut doubt = |member: MemberRef<'a>, reason: &str| {
        report.doubt(member.file(), member.get().declaration.name, Likelihood::String, reason, None);
    };
    let asked = family.members[0];
    if let Some((member, missing)) = missing_supertype(model, family) {
        doubt(member, &format!("`{missing}` is not installed, and may require the old name"));
    }
    if is_test(model, family) && !new_name.starts_with("test") {
        doubt(asked, "PHPUnit runs it only while its name begins with `test`");
    }
    if family.kind == MemberKind::Property {
        for property in family.own_members() {
            if let Some(attribute) = foreign_attribute(model, &property.get().declaration) {
                doubt(property, &format!("`{attribute}` may take a name, such as a column's, from it"));
            }
        }
    }
    if asked.get().form == MemberForm::EnumCase {
        for (file, access) in on_enum(model, asked.class, MemberKind::Property, &["name"]) {
            if may_be_case(file, access, family) {
                report.doubt(file, access.name, Likelihood::String, "`->name` gives the case's name", None);
            }
        }
    }
}

/// `Suit::Heart->name` is not the name of `Suit::Club`.
fn may_be_case(file: &File, name_access: &Access, family: &Family<'_>) -> bool {
    let Recipe::Member(receiver) = file.php().types[name_access.receiver.0] else { return true };
    let receiver = &file.php().accesses[receiver];
    let written = file.slice(receiver.name);
    let is_case = |member: MemberRef<'_>| member.get().form == MemberForm::EnumCase;
    written == family.name || !family.members[0].class.members_named(receiver.kind, written).any(is_case)
}
