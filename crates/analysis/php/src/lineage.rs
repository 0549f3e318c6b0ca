//! A class with its supertypes, and the members that it has through them.

use std::rc::Rc;

use rustc_hash::FxHashSet;
use syntax::php::{ClassKind, MemberForm, MemberKind, NameKind, TraitRule};

use crate::{ClassRef, MemberRef, Model};

#[derive(Default)]
pub struct Lineage<'a> {
    /// The class and its traits, then its parent with its traits and so on, then the interfaces.
    pub classes: Vec<ClassRef<'a>>,
    /// How many of them are the class and its traits, whose private members are its own.
    own_count: usize,
    /// How many of them come before the interfaces.
    code_count: usize,
    /// The supertypes that are declared nowhere, as when `vendor/` is not installed, or that PHP could not load.
    pub missing: Vec<&'a str>,
    /// A parent or a trait is among the missing, so the class can have members that are not in sight.
    lacks_code: bool,
}

/// The classes whose lineages are being worked out, which shows those that inherit from themselves.
#[derive(Default)]
pub(crate) struct Ascent<'a> {
    path: Vec<ClassRef<'a>>,
    on_path: FxHashSet<ClassRef<'a>>,
    in_cycle: FxHashSet<ClassRef<'a>>,
}

/// What one of a class's lists of supertypes leads to.
#[derive(Default)]
struct Supertypes<'a> {
    lineages: Vec<Rc<Lineage<'a>>>,
    missing: Vec<&'a str>,
}

impl<'a> Supertypes<'a> {
    fn code(&self) -> impl Iterator<Item = ClassRef<'a>> {
        self.lineages.iter().flat_map(|lineage| &lineage.classes[..lineage.code_count]).copied()
    }

    fn classes(&self) -> impl Iterator<Item = ClassRef<'a>> {
        self.lineages.iter().flat_map(|lineage| &lineage.classes).copied()
    }

    fn all_missing(&self) -> impl Iterator<Item = &'a str> {
        self.missing.iter().chain(self.lineages.iter().flat_map(|lineage| &lineage.missing)).copied()
    }

    fn lacks_code(&self) -> bool {
        !self.missing.is_empty() || self.lineages.iter().any(|lineage| lineage.lacks_code)
    }
}

impl<'a> Model<'a> {
    pub fn lineage(&self, class: ClassRef<'a>) -> Rc<Lineage<'a>> {
        self.ascend(class, &mut Ascent::default())
    }

    fn ascend(&self, class: ClassRef<'a>, ascent: &mut Ascent<'a>) -> Rc<Lineage<'a>> {
        if let Some(known) = self.lineages.borrow().get(&class) {
            return Rc::clone(known);
        }
        if !ascent.on_path.insert(class) {
            let cycle = ascent.path.iter().rev().take_while(|below| **below != class);
            ascent.in_cycle.extend(cycle.chain([&class]));
            return Rc::default();
        }
        ascent.path.push(class);
        let traits = self.supertypes(class, &class.get().traits, ascent);
        let parent = self.supertypes(class, class.get().parent.as_slice(), ascent);
        let interfaces = self.supertypes(class, &class.get().interfaces, ascent);
        ascent.path.pop();
        ascent.on_path.remove(&class);

        let mut seen = FxHashSet::from_iter([class]);
        let mut classes = vec![class];
        classes.extend(traits.code().filter(|other| seen.insert(*other)));
        let own_count = classes.len();
        classes.extend(parent.code().filter(|other| seen.insert(*other)));
        let code_count = classes.len();
        classes.extend(interfaces.classes().chain(parent.classes()).filter(|other| seen.insert(*other)));
        let mut seen = FxHashSet::default();
        let missing = [&traits, &parent, &interfaces].into_iter().flat_map(Supertypes::all_missing);
        let missing = missing.filter(|name| seen.insert(*name)).collect();
        let lacks_code = traits.lacks_code() || parent.lacks_code();
        let lineage = Rc::new(Lineage { classes, own_count, code_count, missing, lacks_code });
        self.lineages.borrow_mut().insert(class, Rc::clone(&lineage));
        lineage
    }

    /// PHP can load no class of a cycle, so to each of them the next is missing.
    fn supertypes(&self, class: ClassRef<'a>, names: &'a [String], ascent: &mut Ascent<'a>) -> Supertypes<'a> {
        let mut supertypes = Supertypes::default();
        for name in names {
            let found_before = supertypes.lineages.len();
            for supertype in self.classes_named(name, class.file()) {
                let lineage = self.ascend(supertype, ascent);
                if !(ascent.in_cycle.contains(&class) && ascent.in_cycle.contains(&supertype)) {
                    supertypes.lineages.push(lineage);
                }
            }
            if supertypes.lineages.len() == found_before {
                supertypes.missing.push(name);
            }
        }
        supertypes
    }

    /// A class is a subtype of itself, and of the traits that it uses.
    pub fn is_subtype(&self, class: ClassRef<'a>, of: ClassRef<'a>) -> bool {
        self.lineage(class).classes.contains(&of)
    }

    /// The declarations of a member that a class has, the one that is run first.
    pub fn lookup(&self, class: ClassRef<'a>, kind: MemberKind, name: &str) -> Vec<MemberRef<'a>> {
        let lineage = self.lineage(class);
        let mut found = Vec::new();
        for (position, owner) in lineage.classes.iter().enumerate() {
            let is_visible = |member: &MemberRef<'a>| position < lineage.own_count || !member.is_private();
            found.extend(owner.members_named(kind, name).filter(is_visible));
        }
        found.sort_by_key(|member| lineage.excludes(*member));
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
            if own.first().copied().is_some_and(MemberRef::is_private) {
                return own;
            }
        }
        self.lookup(class, kind, name)
    }
}

/// A framework looks at a class by reflection, which also shows the private members of its ancestors.
impl<'a> Lineage<'a> {
    /// The full names of the class and of every supertype, whether it is found or not.
    pub fn names(&self) -> impl Iterator<Item = &'a str> {
        self.classes.iter().map(|class| class.name()).chain(self.missing.iter().copied())
    }

    pub fn has(&self, full_name: &str) -> bool {
        self.names().any(|name| NameKind::Class.same(name, full_name))
    }

    /// Whether the class and every supertype are at hand.
    pub fn is_complete(&self) -> bool {
        !self.classes.is_empty() && self.missing.is_empty()
    }

    /// Whether the class and every supertype that could have a method's body are at hand.
    pub fn has_all_code(&self) -> bool {
        !self.classes.is_empty() && !self.lacks_code
    }

    /// The nearest declaration of `method` or `$property`, and then those that it overrides.
    pub fn declarations(&self, spelled: &str) -> impl Iterator<Item = MemberRef<'a>> {
        self.classes.iter().filter_map(|class| class.member(spelled)).filter(|member| !self.excludes(*member))
    }

    pub fn member(&self, spelled: &str) -> Option<MemberRef<'a>> {
        self.declarations(spelled).next()
    }

    /// Each method and property that is not overridden.
    pub fn members(&self) -> impl Iterator<Item = MemberRef<'a>> {
        let declared = self.classes.iter().flat_map(|class| class.methods_and_properties());
        let mut seen = FxHashSet::default();
        declared.filter(move |member| !self.excludes(*member) && seen.insert(member.spelled().to_ascii_lowercase()))
    }

    /// The nearest constant or enum case of this name.
    pub fn constant(&self, name: &str) -> Option<MemberRef<'a>> {
        self.classes.iter().find_map(|class| class.members_named(MemberKind::Constant, name).next())
    }

    /// Each further name that `as` gives a trait's method, with that method.
    pub fn aliases(&self) -> Vec<(&'a str, MemberRef<'a>)> {
        let mut aliases = Vec::new();
        for (position, user) in self.classes.iter().enumerate() {
            let (nearer, above) = self.classes.split_at(position + 1);
            for rule in &user.get().trait_rules {
                let TraitRule::Alias { owner, method, alias } = rule else { continue };
                if nearer.iter().any(|class| class.member(alias).is_some()) {
                    continue;
                }
                let is_another = |class: &&ClassRef<'a>| owner.as_ref().is_some_and(|owner| owner != class.name());
                let original = above.iter().skip_while(is_another).find_map(|class| class.member(method));
                aliases.extend(original.map(|original| (alias.as_str(), original)));
            }
        }
        aliases
    }

    /// Whether `insteadof` leaves out this method of a trait.
    fn excludes(&self, member: MemberRef<'a>) -> bool {
        let is_of_trait = member.class.get().kind == ClassKind::Trait && member.get().form != MemberForm::TraitAlias;
        let names_it = |rule: &TraitRule| match rule {
            TraitRule::Exclude { owner, method } => {
                owner == member.class.name() && MemberKind::Method.same(method, member.name())
            }
            TraitRule::Alias { .. } => false,
        };
        is_of_trait && self.classes.iter().flat_map(|user| &user.get().trait_rules).any(names_it)
    }
}
