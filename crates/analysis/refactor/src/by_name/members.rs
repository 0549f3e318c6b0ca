//! The ancestors and packages that may find a member by its name.

use std::collections::HashSet;

use php::{ClassRef, FileRef, MemberRef, Value};
use php_ast::{Span, Visibility};
use source::words::{Word, sorted};
use source::{File, Likelihood, Origin};
use syntax::php::{
    Access, AccessForm, ClassKind, ComputedAccess, MemberForm, MemberKind, NameKind, Reach, Role, TypeId, short_name,
};

use super::built::{self, BuiltName, Fragments};
use super::code::{function_around, looks_up_members};
use super::computed::{may_hold, may_reach};
use super::packages::Recipients;
use super::{Edit, Inquiry, Place};
use crate::contains;
use crate::family::Family;
use crate::messages::is_in_message;
use crate::occurrence::{folded, is_word_letter, occurrences};
use crate::reference::{Reference, ReferenceKind};

/// A package that builds such a name gets the rest from the project's own strings and templates, which are searched.
const ACCESSOR_PREFIXES: [&str; 7] = ["add", "can", "get", "has", "is", "remove", "set"];

impl<'a> Inquiry<'_, 'a> {
    pub(super) fn about_member(&self, family: &Family<'a>) -> Vec<Reference> {
        let ancestors = self.ancestors(family);
        let mut found = self.built_by_ancestors(family, &ancestors);
        found.extend(self.read_as_property(family, &ancestors));
        if found.is_empty() && !family.is_all(Visibility::Private) {
            let place = self.called_for_its_result(family, &ancestors).or_else(|| self.listed_by(family, &ancestors));
            let place = place.or_else(|| self.found_by_package(family, &ancestors)).or_else(|| self.routed_to(family));
            found.extend(place.map(|(file, code)| self.found_by(file, code)));
        }
        if let Edit::Rename { .. } = self.edit {
            found.extend(family.own_members().flat_map(own_name_in));
        }
        found
    }

    /// The project's router builds the name of a class, and calls a method of any name on what it makes of that.
    fn routed_to(&self, family: &Family<'a>) -> Option<Place<'a>> {
        let method = family.members[0];
        if !self.is_unused || !method.is_public() || family.kind != MemberKind::Method {
            return None;
        }
        let name = method.class.name();
        self.builders_in_project(&Fragments::of(name), NameKind::Class, name).into_iter().find_map(|built| {
            let is_open_call = |access: &&ComputedAccess| {
                self.has_any_name(built.file, access)
                    && self.model.receivers(built.file, access.receiver).contains(&Value::Unknown)
            };
            Some((built.file, built.file.php().computed_accesses.iter().find(is_open_call)?.span))
        })
    }

    /// Whether it calls a method of whose name nothing is known.
    fn has_any_name(&self, file: &'a File, access: &ComputedAccess) -> bool {
        let Reach::Named(MemberKind::Method, name) = access.reach else { return false };
        self.model.type_of(file, name).iter().any(|value| match value {
            Value::Text(pattern) => pattern.is_anything(),
            other => *other == Value::Unknown,
        })
    }

    /// The holders and their supertypes, as far as those can reach the member on `$this`.
    pub(super) fn ancestors(&self, family: &Family<'a>) -> Vec<ClassRef<'a>> {
        let is_private = family.is_all(Visibility::Private);
        let sees_it =
            |class: &ClassRef<'a>| !is_private || family.is_held_by(*class) || class.get().kind == ClassKind::Trait;
        let mut seen = HashSet::new();
        let all = family.holders.iter().flat_map(|holder| self.model.lineage(*holder).classes.clone());
        all.filter(|class| class.file().origin != Origin::Php && sees_it(class) && seen.insert(*class)).collect()
    }

    /// One ancestor can build `'scope' . ucfirst($name)`, and another call it.
    pub(super) fn built_by_ancestors(&self, family: &Family<'a>, ancestors: &[ClassRef<'a>]) -> Vec<Reference> {
        let mut seen = HashSet::new();
        let files = ancestors.iter().map(|class| class.file()).filter(|file| seen.insert(FileRef(file)));
        let (own, foreign): (Vec<&File>, Vec<&File>) = files.partition(|file| file.origin == Origin::Project);
        let is_listed = |file: &&'a File| {
            file.php().computed_accesses.iter().any(|access| may_reach(self.model, family, file, access))
        };
        if !foreign.iter().any(|file| looks_up_members(file, family.kind)) {
            return Vec::new();
        }
        let fitting =
            |file: &'a File| BuiltName::all_in(self.model, file).into_iter().filter(|built| built.fits(family.name));
        let in_own = own.into_iter().filter(|file| !is_listed(file)).flat_map(fitting);
        let in_foreign = foreign.into_iter().flat_map(fitting).take(1);
        in_own.chain(in_foreign).map(|built| self.found_by(built.file, built.span)).collect()
    }

    /// The places where these classes call a method of any name on the object.
    fn open_calls(&self, family: &Family<'a>, classes: &[ClassRef<'a>]) -> Vec<Place<'a>> {
        let is_open = |file: &'a File, access: &ComputedAccess| {
            self.has_any_name(file, access)
                && self.model.receivers(file, access.receiver).iter().any(|value| may_hold(self.model, family, value))
        };
        let files = classes.iter().map(|class| class.file()).filter(|_| family.kind == MemberKind::Method);
        let accesses = files.flat_map(|file| file.php().computed_accesses.iter().map(move |access| (file, access)));
        accesses.filter(|(file, access)| is_open(file, access)).map(|(file, access)| (file, access.span)).collect()
    }

    /// A dependency's `__get` can answer `$kiln->pots` with the method `pots()`.
    fn read_as_property(&self, family: &Family<'a>, ancestors: &[ClassRef<'a>]) -> Vec<Reference> {
        let foreign = foreign(ancestors);
        let has_getter = foreign.iter().any(|class| class.member("__get").is_some());
        if !has_getter || family.members[0].needs_arguments() || self.open_calls(family, &foreign).is_empty() {
            return Vec::new();
        }
        let name = folded(family.name);
        let mut found = Vec::new();
        for file in self.model.files.with_any([family.name, &snake_case(family.name)].map(Word::of)) {
            let is_answered_by_it = |access: &&Access| {
                let written = file.slice(access.name);
                let lacks_it = |value: &Value<'a>| {
                    let reached = self.model.reached(file, access, written, value.classes());
                    reached.iter().flatten().all(|property| property.get().form == MemberForm::Virtual)
                };
                let is_ours = |value: &Value<'a>| {
                    *value == Value::Unknown || (may_hold(self.model, family, value) && lacks_it(value))
                };
                access.kind == MemberKind::Property
                    && folded(written) == name
                    && self.model.receivers(file, access.receiver).iter().any(is_ours)
            };
            for access in file.php().accesses.iter().filter(is_answered_by_it) {
                let (range, reason) = (file.place(access.name), "`__get` may call the method of this name");
                found.push(Reference::uncertain(ReferenceKind::Code, range, Likelihood::Receiver, reason));
            }
        }
        found
    }

    /// An ancestor that calls a method of any name checks that it gave, say, a `Relation`. That tells which it means.
    fn called_for_its_result(&self, family: &Family<'a>, ancestors: &[ClassRef<'a>]) -> Option<Place<'a>> {
        let calls = self.open_calls(family, &foreign(ancestors));
        let (method, holder) = (family.members[0], *family.holders.first()?);
        if calls.is_empty() {
            return None;
        }
        let result = self.model.member_of(method.file(), &Value::of(holder), MemberKind::Method, family.name);
        let is_result = |class: ClassRef<'a>| {
            let mut given = result.iter().flat_map(Value::classes);
            class.file().origin == Origin::Dependency
                && !ancestors.contains(&class)
                && given.any(|given| self.model.is_subtype(*given, class))
        };
        calls.into_iter().find(|(file, call)| {
            let (facts, function) = (file.php(), function_around(file, *call));
            let checked = facts.names.iter().enumerate().filter(|(_, name)| {
                let (before, after) =
                    (Span::new(function.start, name.span.start), Span::new(name.span.end, function.end));
                let is_check = file.slice(before).ends_with("instanceof ") || file.slice(after).starts_with("::class");
                name.kind == NameKind::Class && contains(function, name.span) && is_check
            });
            checked
                .flat_map(|(name, _)| self.model.meant_by(file, name))
                .filter_map(|meant| meant.class())
                .any(is_result)
        })
    }

    /// An ancestor that lists the object's members gives a view its properties, or picks methods by a start or an end.
    fn listed_by(&self, family: &Family<'a>, ancestors: &[ClassRef<'a>]) -> Option<Place<'a>> {
        let is_picked = |file: &File, listing: Span| {
            let function = function_around(file, listing);
            let literals = file.php().literals.iter().filter(|literal| contains(function, literal.span));
            let mut words = literals.map(|literal| file.slice(literal.span).trim_matches(|sign| !is_word_letter(sign)));
            words.any(|word| built::splits(family.name).any(|(start, end)| word == start || word == end))
        };
        let lists_it = |file: &'a File, access: &ComputedAccess| {
            let is_listing = match access.reach {
                Reach::Named(kind, TypeId::UNKNOWN) => kind == family.kind && !file.slice(access.span).starts_with('$'),
                reach => reach == Reach::Properties && family.kind == MemberKind::Property,
            };
            is_listing
                && (family.members[0].is_property() && family.members[0].is_public() || is_picked(file, access.span))
                && self.model.receivers(file, access.receiver).iter().any(|value| may_hold(self.model, family, value))
        };
        foreign(ancestors).into_iter().map(ClassRef::file).find_map(|file| {
            Some((file, file.php().computed_accesses.iter().find(|access| lists_it(file, access))?.span))
        })
    }

    fn found_by_package(&self, family: &Family<'a>, ancestors: &[ClassRef<'a>]) -> Option<Place<'a>> {
        let member = family.members[0];
        let signature = member.parameters().iter().flat_map(|parameter| &parameter.classes);
        let recipients = Recipients::of(self.model, &family.holders, &Vec::from_iter(signature.map(String::as_str)));
        let packages = recipients.packages();
        if packages.is_empty() {
            return None;
        }
        let (files, name) = (self.model.files, family.name);
        let counts_weak_signs = self.is_unused && member.is_public() && !is_accessor(name);
        let word = [Word::of(name)];
        let quoting = files.in_packages(&packages, &[&word], |text| has_in_quotes(text, name));
        // A common name is in many files, and only one that knows a supertype can have it as a receiver's type.
        let supertypes = sorted(foreign(ancestors).iter().map(|class| Word::of(short_name(class.name()))));
        let lists: &[&[Word]] = if counts_weak_signs { &[&word] } else { &[&word, &supertypes] };
        let calling = files.in_packages(&packages, lists, |text| text.contains(&format!("->{name}")));
        let mut callees: Vec<&'a File> = recipients.callees.iter().map(|callee| callee.0).collect();
        callees.sort_by_key(|file| &file.path);

        let is_probe = |_: &File, access: &Access| access.form == AccessForm::Text;
        let is_likely = |file: &File, access: &Access| counts_weak_signs && is_named_after(file, access, ancestors);
        let probed = quoting.iter().find_map(|file| self.spelled_in(family, file, is_probe));
        let found = probed
            .or_else(|| callees.iter().find_map(|file| self.spelled_in(family, file, |_, _| true)))
            .or_else(|| calling.iter().find_map(|file| self.spelled_in(family, file, is_likely)))
            .or_else(|| self.built_by_package(family, &recipients));
        if found.is_some() || !counts_weak_signs {
            return found;
        }
        let called_with_its_class = || {
            let builders = family
                .holders
                .first()
                .map(|holder| self.builders_in_packages(&Fragments::of(holder.name()), *holder, &packages));
            // A class that the project uses itself is the package's to call only if its name ends with a role.
            let is_its_own =
                |built: &BuiltName<'a>| recipients.is_unnamed || built.known.last().is_some_and(|end| !end.is_empty());
            let calling =
                builders?.into_iter().find(|built| is_its_own(built) && looks_up_members(built.file, family.kind))?;
            Some((calling.file, calling.span))
        };
        // Only its framework has an instance of such a class, and may take the method's name from a URL.
        let called_by_parent = || self.open_calls(family, &foreign(ancestors)).pop().filter(|_| recipients.is_unnamed);
        let kept = || quoting.iter().find_map(|file| kept_as_name(family, file));
        called_with_its_class().or_else(called_by_parent).or_else(kept)
    }

    /// An access on a supertype that lacks the member. One on an unknown receiver counts if it is trusted.
    fn spelled_in(
        &self,
        family: &Family<'a>,
        file: &'a File,
        trusts: impl Fn(&File, &Access) -> bool,
    ) -> Option<Place<'a>> {
        let may_be_ours = |access: &&Access| {
            let fits = |receiver: &Value<'a>| match receiver {
                Value::Unknown => family.members[0].is_public() && trusts(file, access),
                known => may_hold(self.model, family, known),
            };
            access.kind == family.kind
                && matches!(access.form, AccessForm::Code | AccessForm::Text)
                && file.slice(access.name) == family.name
                && self.model.receivers(file, access.receiver).iter().any(fits)
        };
        file.php().accesses.iter().find(may_be_ours).map(|access| (file, access.name))
    }

    /// `$listener->{'on' . ucfirst($event)}()`
    fn built_by_package(&self, family: &Family<'a>, recipients: &Recipients<'a>) -> Option<Place<'a>> {
        let fragments = Fragments::of(family.name);
        let looking_up = sorted([
            Word::COMPUTED_MEMBER,
            Word::of("method_exists"),
            Word::of("call_user_func"),
            Word::of("call_user_func_array"),
        ]);
        let lists: [&[Word]; 2] = [&fragments.words, &looking_up];
        let files = self.model.files.in_packages(&recipients.packages(), &lists, |text| fragments.are_in(text));
        let fits = |value: &Value<'a>| {
            let Value::Text(pattern) = value else { return false };
            let Some(suffix) = &pattern.suffix else { return false };
            let has_letters = [&pattern.prefix, suffix].iter().any(|text| text.contains(char::is_alphabetic));
            let is_any_accessor = suffix.is_empty() && ACCESSOR_PREFIXES.contains(&pattern.prefix.as_str());
            has_letters && !is_any_accessor && built::fits(&[&pattern.prefix, suffix], family.name)
        };
        files.into_iter().find_map(|file| {
            let builds_it = |access: &&ComputedAccess| {
                let (Reach::Named(_, name) | Reach::Pair(name)) = access.reach else { return false };
                self.model.type_of(file, name).iter().any(fits) && may_reach(self.model, family, file, access)
            };
            file.php().computed_accesses.iter().find(builds_it).map(|access| (file, access.span))
        })
    }
}

fn foreign<'a>(classes: &[ClassRef<'a>]) -> Vec<ClassRef<'a>> {
    classes.iter().copied().filter(|class| !class.is_own()).collect()
}

/// A framework names an untyped variable after what it holds, so `$job` may be an `App\Jobs\Fire`.
fn is_named_after(file: &File, access: &Access, ancestors: &[ClassRef<'_>]) -> bool {
    let before = file.slice(Span::new(0, access.name.start)).trim_end_matches(['?', '-', '>']);
    let variable = folded(&before[before.trim_end_matches(is_word_letter).len()..]);
    variable.len() > 1 && ancestors.iter().any(|class| folded(class.name()).contains(&variable))
}

/// A string that is the name, such as a default or an entry of a list, in a file that reaches members by their names.
fn kept_as_name<'a>(family: &Family<'a>, file: &'a File) -> Option<Place<'a>> {
    let mut literals = file.php().literals.iter();
    let kept = literals.find(|literal| {
        matches!(literal.role, Role::Value | Role::Argument { .. }) && file.slice(literal.span) == family.name
    })?;
    let is_asked_for = family.kind == MemberKind::Property && matches!(kept.role, Role::Argument { .. });
    (is_asked_for || looks_up_members(file, family.kind)).then_some((file, kept.span))
}

/// A method that takes its own name for data behaves otherwise under another.
fn own_name_in(method: MemberRef<'_>) -> Vec<Reference> {
    let (file, whole) = (method.file(), method.get().declaration.whole);
    let places = occurrences(file.slice(whole), "__FUNCTION__").map(|found| found.bytes());
    let spans = places.map(|bytes| Span::new(whole.start + bytes.start as u32, whole.start + bytes.end as u32));
    let reason = "its value changes with the method's name";
    let doubt = |span| Reference::uncertain(ReferenceKind::Code, file.place(span), Likelihood::String, reason);
    spans.filter(|span| !is_in_message(file, *span)).map(doubt).collect()
}

fn is_accessor(name: &str) -> bool {
    built::splits(name).next().is_some_and(|(first_word, _)| ACCESSOR_PREFIXES.contains(&first_word))
}

fn has_in_quotes(text: &str, name: &str) -> bool {
    occurrences(text, name).any(|found| found.before().ends_with(['\'', '"']) && found.after().starts_with(['\'', '"']))
}

fn snake_case(name: &str) -> String {
    name.chars().flat_map(|letter| letter.is_uppercase().then_some('_').into_iter().chain([letter])).collect()
}
