//! The files that a change to other files can break.

use std::collections::{BTreeMap, BTreeSet};

use php::{ClassRef, Model};
use php_ast::Span;
use source::File;
use source::words::Word;
use syntax::php::{CONSTRUCTOR, MemberForm, MemberKind, short_name};

use super::{Target, contains};

/// `earlier` has the text that each changed file had. A change inside a body reaches no other file.
pub fn affected(model: &Model<'_>, earlier: &BTreeMap<String, String>) -> BTreeSet<String> {
    let files = model.files;
    let old_files: Vec<File> = earlier.iter().map(|(path, text)| File::of_text(path, text.clone())).collect();
    // The kept model cannot hold classes of files that last for this question alone.
    let model = &Model::new(files);
    let mut words = Vec::new();
    for old in &old_files {
        let new = files.php_file(&old.path);
        let old_headers: BTreeSet<_> = Target::all_in(old).map(header).collect();
        let new_headers: BTreeSet<_> = new.into_iter().flat_map(Target::all_in).map(header).collect();
        let gone = Target::all_in(old).filter(|target| !new_headers.contains(&header(*target)));
        let come = new.into_iter().flat_map(Target::all_in).filter(|target| !old_headers.contains(&header(*target)));
        // Whoever used a class that has gone, or moved, named it. Its members' names would only add namesakes.
        let classes: BTreeSet<&str> = ClassRef::all_in(old).map(ClassRef::name).collect();
        let lasting: Vec<&str> = new
            .into_iter()
            .flat_map(ClassRef::all_in)
            .map(ClassRef::name)
            .filter(|name| classes.contains(name))
            .collect();
        let counts = |target: &Target<'_>| match target {
            Target::Member(member) => lasting.contains(&member.class.name()),
            Target::Global(_) => true,
        };
        for target in gone.chain(come).filter(counts) {
            words.extend(names_that_reach(model, target).into_iter().map(Word::of));
        }
        // A class that loses a supertype loses its members too.
        for class in ClassRef::all_in(old) {
            let now = new.into_iter().flat_map(ClassRef::all_in).find(|now| now.name() == class.name());
            let Some(now) = now else { continue };
            for supertype in model.lineage(class).classes[1..].iter().filter(|old| !model.is_subtype(now, **old)) {
                words.extend(supertype.members().map(|member| Word::of(&member.get().name)));
            }
        }
    }
    files.with_any(words).into_iter().map(|file| file.path.clone()).collect()
}

/// A declaration's full name, and what others can rely on: its docblock, its signature and its types.
fn header(target: Target<'_>) -> (String, String) {
    let (file, declaration) = (target.file(), target.declaration());
    let text = file.slice(declaration.whole);
    let after_name = declaration.name.end.saturating_sub(declaration.whole.start) as usize;
    let mut depth = 0;
    let body = text.bytes().enumerate().skip(after_name).find(|(_, byte)| {
        depth += i32::from(*byte == b'(') - i32::from(*byte == b')');
        depth == 0 && *byte == b'{'
    });
    let length = body.map_or(text.len(), |(start, _)| start);
    let span = Span::new(declaration.whole.start, declaration.whole.start + length as u32);
    let mut header = file.slice(span).to_owned();
    // The same words name other types once an import has changed.
    for name in file.php().names.iter().filter(|name| contains(span, name.span)) {
        header += &file.php().scopes[name.scope].resolve(name.kind, file.slice(name.span)).full_name;
    }
    if let Ok(class) = target.class() {
        header.extend(class.get().traits.iter().map(String::as_str));
    }
    (target.full_name(), header)
}

/// A file that depends on a declaration holds one of these.
fn names_that_reach<'a>(model: &Model<'a>, target: Target<'a>) -> Vec<&'a str> {
    let with_subtypes = |class: ClassRef<'a>| {
        let current = model.classes_named(class.name(), class.file());
        current.into_iter().flat_map(|class| model.with_subtypes(class)).chain([class]).collect::<Vec<_>>()
    };
    let name_of = |class: ClassRef<'a>| short_name(class.name());
    match target {
        Target::Global(global) => match global.class() {
            Some(class) => with_subtypes(class).into_iter().map(name_of).collect(),
            None => vec![short_name(&global.get().full_name)],
        },
        Target::Member(member) => {
            let name = member.get().name.as_str();
            let is_constructor = member.get().kind == MemberKind::Method && name.eq_ignore_ascii_case(CONSTRUCTOR);
            let is_demanded = member.get().form == MemberForm::Abstract;
            // PHP calls `__invoke` and its like where only the class is named.
            let classes = if is_demanded || name.starts_with("__") { with_subtypes(member.class) } else { Vec::new() };
            classes.into_iter().map(name_of).chain((!is_constructor).then_some(name)).collect()
        }
    }
}
