//! The project's subtypes of a class. Only the files that could declare one are parsed.

use rustc_hash::FxHashSet;
use source::words::{Word, sorted};
use source::{File, Origin};
use syntax::php::{ClassKind, short_name};

use super::{ClassRef, Model};

/// What a search for a class's children looks for. Classes of one short name share it.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct ParentName {
    word: Word,
    /// A trait is named in a class's body instead, and an enum implements PHP's `UnitEnum` without a word.
    stands_in_header: bool,
}

impl ParentName {
    fn of(class: &ClassRef<'_>) -> Self {
        let stands_in_header = class.get().kind != ClassKind::Trait && class.file().origin != Origin::Php;
        Self { word: Word::of(short_name(&class.get().full_name)), stands_in_header }
    }
}

impl<'a> Model<'a> {
    /// The class, and every subtype of it in the project.
    pub fn with_subtypes(&self, class: ClassRef<'a>) -> Vec<ClassRef<'a>> {
        self.descend(vec![class], |_| true)
    }

    /// Gives these classes and their subtypes, each once. One that `is_wanted` refuses is left out with what is below it.
    pub fn descend(
        &self,
        mut generation: Vec<ClassRef<'a>>,
        mut is_wanted: impl FnMut(ClassRef<'a>) -> bool,
    ) -> Vec<ClassRef<'a>> {
        let mut all = Vec::new();
        let mut seen = FxHashSet::default();
        while !generation.is_empty() {
            generation.retain(|class| seen.insert(*class) && is_wanted(*class));
            self.find_children(&generation);
            let children = self.children.borrow();
            let next = generation.iter().filter_map(|parent| children.get(parent)).flatten().copied().collect();
            all.extend(std::mem::replace(&mut generation, next));
        }
        all
    }

    /// The project's classes that name this one as their parent, interface or trait.
    pub fn children(&self, class: ClassRef<'a>) -> Vec<ClassRef<'a>> {
        self.find_children(&[class]);
        self.children.borrow().get(&class).cloned().unwrap_or_default()
    }

    /// A search looks at every file, so one serves a whole generation.
    fn find_children(&self, parents: &[ClassRef<'a>]) {
        let mut searched = self.searched_parents.borrow_mut();
        let new: Vec<ParentName> = parents.iter().map(ParentName::of).filter(|name| searched.insert(*name)).collect();
        if new.is_empty() {
            return;
        }
        let words = sorted(new.iter().map(|name| name.word));
        let outside_header = sorted(new.iter().filter(|name| !name.stands_in_header).map(|name| name.word));
        // Most files that name a class only use it, and need not be parsed.
        let could_have_child = |file: &File| file.has_any(&outside_header) || file.could_name_supertype(&words);
        let candidates = self.files.with_any_where(words.iter().copied(), could_have_child);
        let mut children = self.children.borrow_mut();
        for class in candidates.into_iter().flat_map(ClassRef::all_in) {
            let likely =
                class.get().supertypes().filter(|name| words.binary_search(&Word::of(short_name(name))).is_ok());
            for parent in likely.flat_map(|name| self.classes_named(name, class.file())) {
                // The classes of a cycle are no subtypes of each other.
                if self.is_subtype(class, parent) {
                    children.entry(parent).or_default().push(class);
                }
            }
        }
    }
}
