//! How the declarations of some files differ from those that they had.

use std::collections::{BTreeSet, HashSet};

use php::{ClassRef, GlobalRef, MemberRef, Model};
use php_ast::Span;
use source::File;
use source::words::Word;
use syntax::php::{MemberKind, NameKind};
use syntax::text::words_in;

use crate::contains;
use crate::symbol::Target;

/// A member that a lasting class has gained, has lost or declares differently.
pub struct ChangedMember<'a> {
    pub class: ClassRef<'a>,
    pub kind: MemberKind,
    pub name: String,
}

/// `'e` is the lifetime of the earlier files.
#[derive(Default)]
pub struct Difference<'e, 'a> {
    /// The full names, in lower case, of the classes, functions and constants that mean something else to their users.
    pub globals: HashSet<(NameKind, String)>,
    pub members: Vec<ChangedMember<'a>>,
    /// The names of those among them that the class had before.
    pub replaced: HashSet<Word>,
    pub lost_members: Vec<MemberRef<'e>>,
    pub lost_classes: Vec<&'e str>,
    /// The changed files that differ only in the names of members that were renamed.
    pub followers: BTreeSet<String>,
    /// Each old name with a new one that took its place.
    renames: HashSet<(&'e str, &'a str)>,
}

impl<'e, 'a> Difference<'e, 'a> {
    pub fn of<'p>(earlier: &Model<'e>, model: &Model<'a>, paths: impl Iterator<Item = &'p String>) -> Self {
        let versions = paths.filter_map(|path| Some((earlier.files.php_file(path)?, model.files.php_file(path))));
        let versions: Vec<(&'e File, Option<&'a File>)> = versions.collect();
        let mut difference = Self::default();
        for &(old, new) in &versions {
            difference.compare_globals(model, old, new);
            for old_class in ClassRef::named_in(old) {
                let mut classes = new.into_iter().flat_map(ClassRef::named_in);
                // Whoever used a class that has gone, or moved, named it. Its members' names would only add namesakes.
                match classes.find(|class| class.name() == old_class.name()) {
                    Some(class) => difference.compare_members(earlier, old_class, model, class),
                    None if model.declarations(NameKind::Class, old_class.name()).is_empty() => {
                        difference.lost_classes.push(old_class.name());
                    }
                    None => {}
                }
            }
        }
        for (old, new) in versions {
            if new.is_some_and(|new| difference.only_follows_renames(old, new)) {
                difference.followers.insert(old.path.clone());
            }
        }
        difference
    }

    fn compare_globals(&mut self, model: &Model<'a>, old: &'e File, new: Option<&'a File>) {
        let described =
            |global: GlobalRef<'_>| (global.get().kind, global.get().full_name.clone(), header(Target::Global(global)));
        let before: HashSet<_> = GlobalRef::all_in(old).map(described).collect();
        let now: HashSet<_> = new.into_iter().flat_map(GlobalRef::all_in).map(described).collect();
        for (kind, name, _) in before.symmetric_difference(&now) {
            self.globals.insert((*kind, name.to_ascii_lowercase()));
            for class in model.nearest(*kind, name, old).into_iter().filter_map(GlobalRef::class) {
                self.add_with_subtypes(model, class);
            }
        }
    }

    fn add_with_subtypes(&mut self, model: &Model<'a>, class: ClassRef<'a>) {
        let classes = model.with_subtypes(class).into_iter();
        self.globals.extend(classes.map(|class| (NameKind::Class, class.name().to_ascii_lowercase())));
    }

    fn compare_members(&mut self, earlier: &Model<'e>, old: ClassRef<'e>, model: &Model<'a>, class: ClassRef<'a>) {
        let described = |member: MemberRef<'_>| (member.spelled().to_owned(), header(Target::Member(member)));
        let before: HashSet<_> = old.members().map(described).collect();
        let now: HashSet<_> = class.members().map(described).collect();
        let mut gone: Vec<_> = old.members().filter(|member| !now.contains(&described(*member))).collect();
        let come: Vec<_> = class.members().filter(|member| !before.contains(&described(*member))).collect();
        for (old_member, new_member) in gone.iter().zip(&come) {
            if header(Target::Member(*old_member)) == header(Target::Member(*new_member)) {
                self.renames.insert((old_member.name(), new_member.name()));
            }
        }
        // A class that loses a supertype loses its members too.
        let (old_lineage, lineage) = (earlier.lineage(old), model.lineage(class));
        let lost_supertypes = old_lineage.classes.iter().filter(|supertype| !lineage.has(supertype.name()));
        gone.extend(lost_supertypes.flat_map(|supertype| supertype.members()));

        let is_lost = |member: &&MemberRef<'e>| model.lookup(class, member.get().kind, member.name()).is_empty();
        self.lost_members.extend(gone.iter().filter(is_lost));
        self.replaced.extend(gone.iter().map(|member| Word::of(member.name())));
        let changed = gone.iter().map(|member| member.get()).chain(come.iter().map(|member| member.get()));
        for member in changed {
            // PHP calls a constructor, `__invoke` and their like where only the class is named.
            if member.name.starts_with("__") {
                self.add_with_subtypes(model, class);
            }
            self.members.push(ChangedMember { class, kind: member.kind, name: member.name.clone() });
        }
    }

    fn only_follows_renames(&self, old: &'e File, new: &'a File) -> bool {
        let (old_text, text) = (old.text(), new.text());
        let facts = new.php();
        let declared = ClassRef::all_in(new).flat_map(ClassRef::members).map(|member| member.get().declaration.name);
        let accessed = facts.accesses.iter().map(|access| access.name);
        let members: HashSet<u32> = declared.chain(accessed).map(|span| span.start).collect();
        let globals: HashSet<u32> = facts.names.iter().map(|name| name.span.end).collect();
        let (mut old_end, mut end) = (0, 0);
        for ((old_start, old_word), (start, word)) in words_in(old_text).zip(words_in(text)) {
            if old_text[old_end..old_start] != text[end..start] {
                return false;
            }
            (old_end, end) = (old_start + old_word.len(), start + word.len());
            let is_variable = text[..start].ends_with('$') && !members.contains(&(start as u32));
            let is_global = globals.contains(&(end as u32));
            if old_word != word && (is_variable || is_global || !self.renames.contains(&(old_word, word))) {
                return false;
            }
        }
        // A promoted property's name is also a parameter's, which the constructor's body can use.
        old_text[old_end..] == text[end..] && parameter_names(old).eq(parameter_names(new))
    }
}

fn parameter_names(file: &File) -> impl Iterator<Item = &str> {
    let parameters = ClassRef::all_in(file).flat_map(ClassRef::members).flat_map(MemberRef::parameters);
    parameters.map(|parameter| parameter.name.as_str())
}

/// What others can rely on of a declaration, apart from its name: its docblock, its signature and its types.
pub fn header(target: Target<'_>) -> String {
    let (file, declaration) = (target.file(), target.declaration());
    let Span { start, end } = declaration.whole;
    let name = if contains(declaration.whole, declaration.name) { declaration.name } else { Span::new(start, start) };
    let after_name = file.slice(Span::new(name.end, end));
    let mut depth = 0;
    let body = after_name.bytes().position(|byte| {
        depth += i32::from(byte == b'(') - i32::from(byte == b')');
        depth == 0 && byte == b'{'
    });
    let after_name = &after_name[..body.unwrap_or(after_name.len())];
    let mut header = [file.slice(Span::new(start, name.start)), after_name].concat();
    // The same words name other types once an import has changed.
    let span = Span::new(start, name.end + after_name.len() as u32);
    for name in file.php().names.iter().filter(|name| contains(span, name.span)) {
        header += &file.php().scopes[name.scope].resolve(name.kind, file.slice(name.span)).full_name;
    }
    if let Ok(class) = target.class() {
        header.extend(class.get().traits.iter().map(String::as_str));
    }
    header
}
