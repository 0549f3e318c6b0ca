//! The project's classes that extend or implement a class, and their members that override one of it.

use php::{ClassRef, GlobalRef, MemberRef, Model};
use source::words::Word;
use syntax::php::{ClassKind, MemberForm};

use crate::reference::Report;

/// Of an interface or an abstract class, only those that can be instantiated.
pub fn of_class<'a>(model: &Model<'a>, global: GlobalRef<'a>, report: &mut Report) {
    let Some(class) = global.class() else { return };
    let is_wanted = |subtype: &ClassRef<'a>| match subtype.get().kind {
        ClassKind::Interface => false,
        ClassKind::Abstract => class.get().kind == ClassKind::Concrete,
        _ => true,
    };
    for subtype in subtypes(model, class).into_iter().filter(is_wanted) {
        for named in GlobalRef::all_in(subtype.file()).filter(|global| global.class() == Some(subtype)) {
            report.add_use(subtype.file(), named.get().declaration.name);
        }
    }
}

pub fn of_member<'a>(model: &Model<'a>, member: MemberRef<'a>, report: &mut Report) {
    for subtype in subtypes(model, member.class) {
        let declarations = model.lookup(subtype, member.get().kind, &member.get().name);
        let Some(&nearest) = declarations.first() else { continue };
        let overrides = nearest != member && declarations.contains(&member);
        if overrides && nearest.class.is_own() && nearest.get().form != MemberForm::Abstract {
            report.add_use(nearest.file(), nearest.get().declaration.name);
        }
    }
}

fn subtypes<'a>(model: &Model<'a>, class: ClassRef<'a>) -> Vec<ClassRef<'a>> {
    if class.is_own() {
        return model.with_subtypes(class).split_off(1);
    }
    // The way up to a dependency's class can lead through others of its classes, so each of ours is asked.
    let files = model.files.with_any(["extends", "implements", "use"].map(Word::of));
    files.into_iter().flat_map(ClassRef::all_in).filter(|own| model.is_subtype(*own, class)).collect()
}
