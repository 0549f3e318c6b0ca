//! Whose member an access names.

use std::cell::OnceCell;

use php::{ClassRef, MemberRef, Model, Value};
use php_ast::Visibility;
use source::File;
use source::words::{Word, sorted};
use syntax::php::{Access, AccessForm, ClassKind, MemberForm, MemberKind, NameKind, Recipe, short_name};

use super::family::Family;

pub enum Verdict<'a> {
    Ours,
    Other,
    /// The receiver is one of several classes. One has our member, and the others have these.
    Shared(Vec<MemberRef<'a>>),
    Unknown(&'static str),
}

const UNKNOWN_TYPE: &str = "the receiver's type is unknown";
const NO_SUCH_MEMBER: &str = "the receiver's declared type does not have it";
const MAGIC: &str = "a magic method may pass it on";
const UNION: &str = "the receiver can be of several classes";

const INCLUDING: [&str; 4] = ["include", "include_once", "require", "require_once"];
/// A package of this name gives tests an object through which they reach what is private.
const INVADING: &str = "invade";

/// What each class that a receiver can be says.
#[derive(Default)]
struct Votes<'a> {
    is_ours: bool,
    is_another: bool,
    others: Vec<MemberRef<'a>>,
    unknown: Option<&'static str>,
}

pub struct Judge<'j, 'a> {
    model: &'j Model<'a>,
    /// The files that hold `class_alias`.
    aliasing: OnceCell<Vec<&'a File>>,
}

impl<'j, 'a> Judge<'j, 'a> {
    pub fn new(model: &'j Model<'a>) -> Self {
        Self { model, aliasing: OnceCell::new() }
    }

    pub fn verdict(&self, family: &Family<'a>, file: &'a File, access: &Access) -> Verdict<'a> {
        let mut votes = Votes::default();
        let receivers = self.model.receivers_of(file, access);
        for receiver in &receivers {
            match receiver {
                Value::Unknown => votes.unknown = Some(UNKNOWN_TYPE),
                Value::Object { classes, is_this, .. } => {
                    self.vote_on_object(family, file, access, (classes, *is_this), &mut votes)
                }
                Value::Missing { name, .. } if self.may_be_holder(family, file, name) => {
                    votes.unknown = Some(UNKNOWN_TYPE)
                }
                Value::Missing { .. } => votes.is_another = true,
                _ => {}
            }
        }
        // Code that names a member of what seemed no object shows that the type was wrong.
        if !(votes.is_ours || votes.is_another) && access.form == AccessForm::Code {
            votes.unknown.get_or_insert(UNKNOWN_TYPE);
        }
        match votes.unknown {
            Some(UNKNOWN_TYPE) if !votes.is_ours && self.is_out_of_reach(family, file, access) => Verdict::Other,
            Some(reason) => Verdict::Unknown(reason),
            None if !votes.is_ours => Verdict::Other,
            None if !votes.is_another => Verdict::Ours,
            None if votes.others.is_empty() => Verdict::Unknown(UNION),
            None => Verdict::Shared(votes.others),
        }
    }

    /// Whether an access cannot be to the member, whatever its receiver is.
    fn is_out_of_reach(&self, family: &Family<'a>, file: &'a File, access: &Access) -> bool {
        if access.form == AccessForm::Text {
            // Nobody writes a callable's name in another letter case, while `[$token, 'ENUM']` is common data.
            return file.slice(access.name) != family.name;
        }
        if access.form != AccessForm::Code || family.members.iter().any(|member| member.is_public()) {
            return false;
        }
        let is_private = family.is_all(Visibility::Private);
        let is_insider = access.inside.map(|class| ClassRef::new(file, class)).is_some_and(|inside| {
            let shares_scope = !is_private || inside.get().kind == ClassKind::Trait;
            family.is_held_by(inside)
                || (shares_scope && family.holders.iter().any(|holder| self.model.is_subtype(*holder, inside)))
        });
        // A file that a method includes runs in its scope, and so does a closure that is bound to it.
        let includes = |holder: &ClassRef<'a>| holder.file().has_any(&sorted(INCLUDING.map(Word::of)));
        let before = file.text()[..access.name.start as usize].trim_end().trim_end_matches(['-', '>', '?', ':', '$']);
        let is_on_own_object = ["$this", "self", "static"].iter().any(|own| before.trim_end().ends_with(own));
        let may_have_its_scope = is_on_own_object
            || (access.inside.is_none() && family.holders.iter().any(includes))
            || file.binds_closures()
            || file.has_any(&[Word::of(INVADING)]);
        !is_insider && !may_have_its_scope && !family.holders.iter().any(|holder| self.is_magic(*holder, family.kind))
    }

    fn vote_on_object(
        &self,
        family: &Family<'a>,
        file: &'a File,
        access: &Access,
        (classes, is_this): (&[ClassRef<'a>], bool),
        votes: &mut Votes<'a>,
    ) {
        let reached = self.model.reached(file, access, family.name, classes);
        if !reached.is_empty() {
            for declarations in &reached {
                vote(family, declarations, votes);
            }
            return;
        }
        if family.is_constructor() {
            votes.is_another = true;
            return;
        }
        // Reflection finds a parent's private method.
        let is_below =
            |class: &ClassRef<'a>| family.holders.iter().any(|holder| self.model.is_subtype(*class, *holder));
        if access.form == AccessForm::Text && family.kind == MemberKind::Method && classes.iter().any(is_below) {
            votes.is_ours = true;
            return;
        }
        // The class lacks it. A trait or a base class may count on its subtypes, and other code on a check of its own.
        let subtypes = classes.iter().flat_map(|class| self.model.with_subtypes(*class));
        let mut of_subtypes = Votes::default();
        for declarations in subtypes.map(|subtype| self.model.lookup(subtype, family.kind, family.name)) {
            vote(family, &declarations, &mut of_subtypes);
        }
        let is_closed = classes.iter().all(|class| class.is_own()) && !of_subtypes.is_another;
        let has_missing = |class: &ClassRef<'a>| !self.model.lineage(*class).missing.is_empty();
        // A double can be given a method that its original lacks, to stand in for a class that has it.
        let is_on_double = matches!(file.php().types[access.receiver.0], Recipe::Doubled(_));
        if classes.iter().any(|class| self.is_magic(*class, family.kind)) {
            votes.unknown = Some(MAGIC);
        } else if of_subtypes.is_ours && (is_this || is_closed) {
            votes.is_ours = true;
            votes.is_another |= of_subtypes.is_another;
            votes.others.extend(of_subtypes.others);
        } else if of_subtypes.is_ours || (is_on_double && !of_subtypes.is_another && !classes.iter().any(has_missing)) {
            votes.unknown = Some(NO_SUCH_MEMBER);
        } else if of_subtypes.is_another
            || access.form != AccessForm::Code
            || classes.iter().any(|class| has_missing(class) || class.name() == "stdClass")
        {
            votes.is_another = true;
        } else if self.model.receivers_of(file, access).len() == 1 {
            votes.unknown = Some(NO_SUCH_MEMBER);
        }
    }

    /// Whether an instance of a class that is declared nowhere may have the member all the same.
    fn may_be_holder(&self, family: &Family<'a>, file: &'a File, missing: &str) -> bool {
        let extends_it = |class: &ClassRef<'a>| {
            self.model.lineage(*class).missing.iter().any(|supertype| NameKind::Class.same(supertype, missing))
        };
        // A name in a docblock that is declared nowhere may as well be a forgotten import of ours.
        let is_namesake = |class: &ClassRef<'a>| is_forgotten_import(file, missing, class.name());
        family.holders.iter().any(|class| extends_it(class) || is_namesake(class)) || self.is_alias(missing)
    }

    /// Whether `class_alias` may give this name to a class.
    fn is_alias(&self, name: &str) -> bool {
        let aliasing = self.aliasing.get_or_init(|| self.model.files.with_any([Word::of("class_alias")]));
        aliasing.iter().any(|file| file.has_any(&[Word::of(short_name(name))]))
    }

    fn is_magic(&self, class: ClassRef<'a>, kind: MemberKind) -> bool {
        let catchers: &[&str] = match kind {
            MemberKind::Method => &["__call", "__callStatic"],
            MemberKind::Property => &["__get", "__set"],
            MemberKind::Constant => &[],
        };
        catchers.iter().any(|name| !self.model.lookup(class, MemberKind::Method, name).is_empty())
    }
}

/// `declarations` are one class's, the nearest first.
fn vote<'a>(family: &Family<'a>, declarations: &[MemberRef<'a>], votes: &mut Votes<'a>) {
    let Some(&nearest) = declarations.first() else { return };
    // A dependency's own overrides of its member are in no family, and a call of one is a use all the same.
    let asked = family.members[0];
    let overrides_in_dependency = !asked.class.is_own() && !family.is_constructor() && declarations.contains(&asked);
    if family.has(nearest) || overrides_in_dependency {
        votes.is_ours = true;
    } else if declarations.iter().all(|member| member.get().form == MemberForm::Virtual && member.class.is_own()) {
        votes.unknown = Some(MAGIC);
    } else {
        votes.is_another = true;
        votes.others.push(nearest);
    }
}

/// Whether `missing` is `class`'s short name in one of the file's namespaces, as when its import was left out.
fn is_forgotten_import(file: &File, missing: &str, class: &str) -> bool {
    let short = short_name(class);
    file.php().scopes.iter().any(|scope| NameKind::Class.same(&scope.qualify(short), missing))
}
