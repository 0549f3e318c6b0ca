//! Supertypes and subtypes, and the members that a class has through them.

use std::collections::HashSet;
use std::rc::Rc;

use php_ast::Visibility;
use source::words::{Word, could_name_supertype, sorted};
use source::{File, Origin};
use syntax::php::{Class, ClassKind, MemberKind, short_name};

use crate::{ClassRef, MemberRef, Model};

#[derive(Default)]
pub struct Lineage<'a> {
    /// The class and its traits, then its parent with its traits and so on, then the interfaces.
    pub classes: Vec<ClassRef<'a>>,
    /// How many of them are the class and its traits, whose private members are its own.
    own_count: usize,
    /// The supertypes that are declared nowhere, as when `vendor/` is not installed.
    pub missing: Vec<&'a str>,
}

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
    pub fn lineage(&self, class: ClassRef<'a>) -> Rc<Lineage<'a>> {
        if let Some(known) = self.lineages.borrow().get(&class) {
            return Rc::clone(known);
        }
        let mut lineage = Lineage { classes: vec![class], ..Lineage::default() };
        self.add_supertypes(&mut lineage, 0, |class| &class.traits);
        lineage.own_count = lineage.classes.len();
        let mut generation = 0;
        while generation < lineage.classes.len() {
            let next = lineage.classes.len();
            let subclasses = lineage.classes[generation..].to_vec();
            for subclass in subclasses {
                self.add_named(&mut lineage, subclass, subclass.get().parent.as_slice());
            }
            self.add_supertypes(&mut lineage, next, |class| &class.traits);
            generation = next;
        }
        self.add_supertypes(&mut lineage, 0, |class| &class.interfaces);
        let lineage = Rc::new(lineage);
        self.lineages.borrow_mut().insert(class, Rc::clone(&lineage));
        lineage
    }

    /// Adds what `names` gives for each class from `first` on, those that this adds among them.
    fn add_supertypes(&self, lineage: &mut Lineage<'a>, first: usize, names: fn(&'a Class) -> &'a [String]) {
        let mut next = first;
        while let Some(&class) = lineage.classes.get(next) {
            self.add_named(lineage, class, names(class.get()));
            next += 1;
        }
    }

    fn add_named(&self, lineage: &mut Lineage<'a>, subclass: ClassRef<'a>, names: &'a [String]) {
        for name in names {
            let found = self.classes_named(name, subclass.file());
            if found.is_empty() {
                lineage.missing.push(name);
            }
            for class in found {
                if !lineage.classes.contains(&class) {
                    lineage.classes.push(class);
                }
            }
        }
    }

    /// A class is a subtype of itself, and of the traits that it uses.
    pub fn is_subtype(&self, class: ClassRef<'a>, of: ClassRef<'a>) -> bool {
        self.lineage(class).classes.contains(&of)
    }

    /// The class, and every subtype of it in the project.
    pub fn with_subtypes(&self, class: ClassRef<'a>) -> Vec<ClassRef<'a>> {
        let mut all = Vec::new();
        let mut seen = HashSet::from([class]);
        let mut generation = vec![class];
        while !generation.is_empty() {
            self.find_children(&generation);
            let children = self.children.borrow();
            let of_generation = generation.iter().filter_map(|parent| children.get(parent)).flatten().copied();
            let next = of_generation.filter(|child| seen.insert(*child)).collect();
            all.extend(generation);
            generation = next;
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
        let could_have_child =
            |file: &File| file.has_any(&outside_header) || file.text_passes(|text| could_name_supertype(text, &words));
        let candidates = self.files.with_any_where(words.iter().copied(), could_have_child);
        let mut children = self.children.borrow_mut();
        for class in candidates.into_iter().flat_map(ClassRef::all_in) {
            let likely =
                class.get().supertypes().filter(|name| words.binary_search(&Word::of(short_name(name))).is_ok());
            for parent in likely.flat_map(|name| self.classes_named(name, class.file())) {
                children.entry(parent).or_default().push(class);
            }
        }
    }

    /// The declarations of a member that a class has, the one that is run first.
    pub fn lookup(&self, class: ClassRef<'a>, kind: MemberKind, name: &str) -> Vec<MemberRef<'a>> {
        let lineage = self.lineage(class);
        let mut found = Vec::new();
        for (position, owner) in lineage.classes.iter().enumerate() {
            let is_visible = |member: &MemberRef<'a>| position < lineage.own_count || !is_private(*member);
            found.extend(owner.members_named(kind, name).filter(is_visible));
        }
        found
    }

    /// Code `inside` a class gets that class's private member, even where a subclass has one of the same name.
    pub fn lookup_from(
        &self,
        inside: Option<ClassRef<'a>>,
        class: ClassRef<'a>,
        kind: MemberKind,
        name: &str,
    ) -> Vec<MemberRef<'a>> {
        if let Some(inside) = inside.filter(|inside| *inside != class && self.is_subtype(class, *inside)) {
            let own = self.lookup(inside, kind, name);
            if own.first().copied().is_some_and(is_private) {
                return own;
            }
        }
        self.lookup(class, kind, name)
    }
}

fn is_private(member: MemberRef<'_>) -> bool {
    member.get().visibility == Visibility::Private
}
