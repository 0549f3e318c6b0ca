//! What the files say together: which declaration a name means, the class hierarchy, and the types of expressions.
//!
//! A [`Model`] lasts as long as its [`Files`], so nothing in it can be stale.

mod calls;
mod hierarchy;
mod lineage;
mod types;

use std::cell::{OnceCell, RefCell};
use std::hash::{Hash, Hasher};
use std::rc::Rc;

pub use calls::CallRef;
pub use lineage::Lineage;
use php_ast::{Span, Visibility};
use rustc_hash::{FxHashMap, FxHashSet};
use source::words::Word;
use source::{File, Origin};
use source::{FileRange, Files};
use syntax::php::{Attribute, ClassKind, Declaration, MemberForm, Parameter};
use syntax::php::{Class, Global, Member, MemberKind, NameKind, Scope, short_name};
use syntax::value::Node;
pub use types::{Array, CLOSURE, Generic, Invocation, Solver, Type, TypeProvider, Value};

/// A file by its identity.
#[derive(Clone, Copy)]
pub struct FileRef<'a>(pub &'a File);

impl PartialEq for FileRef<'_> {
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self.0, other.0)
    }
}

impl Eq for FileRef<'_> {}

impl Hash for FileRef<'_> {
    fn hash<H: Hasher>(&self, state: &mut H) {
        std::ptr::hash(self.0, state);
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct GlobalRef<'a> {
    file: FileRef<'a>,
    index: usize,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct ClassRef<'a> {
    file: FileRef<'a>,
    index: usize,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct MemberRef<'a> {
    pub class: ClassRef<'a>,
    index: usize,
}

impl<'a> GlobalRef<'a> {
    pub fn all_in(file: &'a File) -> impl Iterator<Item = Self> {
        (0..file.php().globals.len()).map(move |index| Self { file: FileRef(file), index })
    }

    pub fn file(self) -> &'a File {
        self.file.0
    }

    pub fn get(self) -> &'a Global {
        &self.file().php().globals[self.index]
    }

    pub fn class(self) -> Option<ClassRef<'a>> {
        self.get().class.map(|index| ClassRef { file: self.file, index })
    }
}

impl<'a> ClassRef<'a> {
    pub fn new(file: &'a File, index: usize) -> Self {
        Self { file: FileRef(file), index }
    }

    pub fn all_in(file: &'a File) -> impl Iterator<Item = Self> {
        (0..file.php().classes.len()).map(move |index| Self::new(file, index))
    }

    pub fn named_in(file: &'a File) -> impl Iterator<Item = Self> {
        Self::all_in(file).filter(|class| class.get().global.is_some())
    }

    /// The innermost named class whose declaration has this place.
    pub fn around(file: &'a File, place: Span) -> Option<Self> {
        let has_it = |class: &Self| class.declaration().is_some_and(|declaration| declaration.has(place));
        Self::all_in(file).filter(has_it).last()
    }

    pub fn file(self) -> &'a File {
        self.file.0
    }

    pub fn get(self) -> &'a Class {
        &self.file().php().classes[self.index]
    }

    pub fn is_own(self) -> bool {
        self.file().origin == Origin::Project
    }

    /// For a message.
    pub fn name(self) -> &'a str {
        match self.get().full_name.as_str() {
            "" => "class@anonymous",
            name => name,
        }
    }

    pub fn path(self) -> &'a str {
        &self.file().path
    }

    /// The place of its name.
    pub fn place(self) -> FileRange {
        self.file().place(self.get().place)
    }

    pub fn supertypes(self) -> impl Iterator<Item = &'a str> {
        self.get().supertypes().map(String::as_str)
    }

    pub fn is_concrete(self) -> bool {
        self.get().kind == ClassKind::Concrete
    }

    /// An anonymous class has none.
    pub fn declaration(self) -> Option<&'a Declaration> {
        self.get().global.map(|global| &self.file().php().globals[global].declaration)
    }

    pub fn attributes(self) -> &'a [Attribute] {
        self.declaration().map_or(&[], |declaration| &declaration.attributes)
    }

    /// Those that its code declares, and not a docblock or an alias.
    pub fn methods_and_properties(self) -> impl Iterator<Item = MemberRef<'a>> {
        self.members().filter(|member| {
            let Member { kind, form, .. } = member.get();
            *kind != MemberKind::Constant && !matches!(form, MemberForm::Virtual | MemberForm::TraitAlias)
        })
    }

    /// Finds `method` or `$property` among [`Self::methods_and_properties`].
    pub fn member(self, spelled: &str) -> Option<MemberRef<'a>> {
        let (kind, name) = match spelled.strip_prefix('$') {
            Some(property) => (MemberKind::Property, property),
            None => (MemberKind::Method, spelled),
        };
        self.methods_and_properties().find(|member| member.get().kind == kind && kind.same(member.name(), name))
    }

    pub fn members(self) -> impl Iterator<Item = MemberRef<'a>> {
        (0..self.get().members.len()).map(move |index| MemberRef { class: self, index })
    }

    pub fn constants(self) -> impl Iterator<Item = MemberRef<'a>> {
        self.members().filter(|member| member.get().kind == MemberKind::Constant)
    }

    pub fn members_named(self, kind: MemberKind, name: &str) -> impl Iterator<Item = MemberRef<'a>> {
        self.members().filter(move |member| member.get().kind == kind && kind.same(&member.get().name, name))
    }
}

impl<'a> MemberRef<'a> {
    pub fn file(self) -> &'a File {
        self.class.file()
    }

    pub fn get(self) -> &'a Member {
        &self.class.get().members[self.index]
    }

    /// A property's has no `$`.
    pub fn name(self) -> &'a str {
        &self.get().name
    }

    /// The place of its name.
    pub fn place(self) -> FileRange {
        self.file().place(self.get().declaration.name)
    }

    pub fn is_public(self) -> bool {
        self.get().visibility == Visibility::Public
    }

    pub fn is_private(self) -> bool {
        self.get().visibility == Visibility::Private
    }

    pub fn is_property(self) -> bool {
        self.get().kind == MemberKind::Property
    }

    pub fn attributes(self) -> &'a [Attribute] {
        &self.get().declaration.attributes
    }

    pub fn parameters(self) -> &'a [Parameter] {
        &self.get().signature.parameters
    }

    /// The classes that a property's type hint names.
    pub fn classes(self) -> &'a [String] {
        &self.get().signature.classes
    }

    pub fn needs_arguments(self) -> bool {
        self.parameters().iter().any(|parameter| parameter.default.is_none() && !parameter.is_variadic)
    }

    /// What a method returns, with each `yield` as an array of one item.
    pub fn returns(self) -> impl Iterator<Item = &'a Node> {
        self.get().signature.returns.iter().map(move |returned| self.file().node(*returned))
    }

    /// A constant's value, or a property's default.
    pub fn value(self) -> Option<&'a Node> {
        self.get().signature.value.map(|value| self.file().node(value))
    }

    /// `size`, or `$size` for a property.
    pub fn spelled(self) -> &'a str {
        let name = self.get().declaration.name;
        self.file().slice(Span::new(name.start - u32::from(self.is_property()), name.end))
    }

    /// `App\Box::$size`
    pub fn full_name(self) -> String {
        format!("{}::{}", self.class.name(), self.spelled())
    }
}

type Cache<K, V> = RefCell<FxHashMap<K, V>>;

pub struct Model<'a> {
    pub files: &'a Files,
    globals: Cache<NameKind, FxHashMap<String, Rc<[GlobalRef<'a>]>>>,
    lineages: Cache<ClassRef<'a>, Rc<Lineage<'a>>>,
    calls: OnceCell<calls::CallIndex<'a>>,
    children: Cache<ClassRef<'a>, Vec<ClassRef<'a>>>,
    /// The searches that have filled `children`.
    searched_parents: RefCell<FxHashSet<hierarchy::ParentName>>,
    types: Solver<'a, types::Subject<'a>>,
    providers: Vec<Box<dyn TypeProvider>>,
}

impl<'a> Model<'a> {
    pub fn new(files: &'a Files) -> Self {
        Self {
            files,
            globals: Cache::default(),
            lineages: Cache::default(),
            calls: OnceCell::new(),
            children: Cache::default(),
            searched_parents: RefCell::default(),
            types: Solver::default(),
            providers: Vec::new(),
        }
    }

    pub fn with_providers(files: &'a Files, providers: Vec<Box<dyn TypeProvider>>) -> Self {
        Self { providers, ..Self::new(files) }
    }

    /// Every declaration of a full name: PHP's own, or else the project's, or else a dependency's.
    pub fn declarations(&self, kind: NameKind, full_name: &str) -> Rc<[GlobalRef<'a>]> {
        if let Some(known) = self.globals.borrow().get(&kind).and_then(|of_kind| of_kind.get(full_name)) {
            return Rc::clone(known);
        }
        let among = |files: &mut dyn Iterator<Item = &'a File>| -> Vec<GlobalRef<'a>> {
            let has_the_name =
                |global: &GlobalRef<'a>| global.get().kind == kind && kind.same(&global.get().full_name, full_name);
            files.flat_map(GlobalRef::all_in).filter(has_the_name).collect()
        };
        let files = self.files;
        let short = short_name(full_name);
        let mut found = among(&mut std::iter::once(&*files.builtins).filter(|file| file.has_any(&[Word::of(short)])));
        if found.is_empty() {
            found = match kind {
                NameKind::Constant => among(&mut files.with_any([Word::of(short)]).into_iter()),
                _ => among(&mut files.declaring(short)),
            };
        }
        if found.is_empty() && kind == NameKind::Class {
            found = among(&mut files.declaring_in_dependencies(short));
        }
        if found.is_empty() {
            found = among(&mut files.always_loaded());
        }
        let found: Rc<[GlobalRef<'a>]> = found.into();
        self.globals.borrow_mut().entry(kind).or_default().insert(full_name.to_owned(), Rc::clone(&found));
        found
    }

    /// Those that `from` means by a full name. Two applications in one repository can both have an `App\Kernel`, and
    /// each file means the nearer one.
    pub fn nearest(&self, kind: NameKind, full_name: &str, from: &File) -> Vec<GlobalRef<'a>> {
        let all = self.declarations(kind, full_name);
        if all.len() < 2 {
            return all.to_vec();
        }
        let nearness = |global: &GlobalRef<'a>| {
            let parts = global.file().path.split('/').zip(from.path.split('/'));
            parts.take_while(|(left, right)| left == right).count()
        };
        let nearest = all.iter().map(nearness).max();
        all.iter().copied().filter(|global| Some(nearness(global)) == nearest).collect()
    }

    /// Every declaration of a short name, in whatever namespace.
    pub fn with_short_name(&self, kind: NameKind, short: &str) -> Vec<GlobalRef<'a>> {
        let files = self.files;
        let mut candidates: Vec<&'a File> = vec![&files.builtins];
        match kind {
            NameKind::Constant => candidates.extend(files.with_any([Word::of(short)])),
            _ => candidates.extend(files.declaring(short)),
        }
        match kind {
            NameKind::Class => candidates.extend(files.declaring_in_dependencies(short)),
            _ => candidates.extend(files.always_loaded()),
        }
        let has_the_name =
            |global: &GlobalRef<'a>| global.get().kind == kind && kind.same(short_name(&global.get().full_name), short);
        candidates.into_iter().flat_map(GlobalRef::all_in).filter(has_the_name).collect()
    }

    pub fn classes_named(&self, full_name: &str, from: &File) -> Vec<ClassRef<'a>> {
        self.nearest(NameKind::Class, full_name, from).into_iter().filter_map(GlobalRef::class).collect()
    }

    /// The full name that `written` stands for.
    pub fn full_name(&self, scope: &Scope, kind: NameKind, written: &str) -> String {
        let meaning = scope.resolve(kind, written);
        match meaning.fallback {
            Some(global) if self.declarations(kind, &meaning.full_name).is_empty() => global,
            _ => meaning.full_name,
        }
    }

    /// What one of a file's [`names`](syntax::php::Facts::names) stands for.
    pub fn meant_by(&self, file: &File, name: usize) -> Vec<GlobalRef<'a>> {
        let name = &file.php().names[name];
        let full_name = self.full_name(&file.php().scopes[name.scope], name.kind, file.slice(name.span));
        self.nearest(name.kind, &full_name, file)
    }

    /// Whether PHP itself declares this full name.
    pub fn is_builtin(&self, kind: NameKind, full_name: &str) -> bool {
        self.declarations(kind, full_name).iter().any(|global| global.file().origin == Origin::Php)
    }
}
