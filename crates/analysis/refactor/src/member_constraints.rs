//! Why a member must keep its name or stay, though none of the project's code names it.

use php::{ClassRef, MemberRef, Model, Value};
use php_ast::Visibility;
use source::words::Word;
use source::{File, Origin};
use syntax::php::{Access, AccessForm, ClassKind, MemberForm, MemberKind, Recipe, short_name};

use super::family::Family;
use super::{foreign_attribute, is_test_case};

const MAGIC_METHODS: [&str; 17] = [
    "__call",
    "__callStatic",
    "__clone",
    "__construct",
    "__debugInfo",
    "__destruct",
    "__get",
    "__invoke",
    "__isset",
    "__serialize",
    "__set",
    "__set_state",
    "__sleep",
    "__toString",
    "__unserialize",
    "__unset",
    "__wakeup",
];

pub fn is_magic_method(kind: MemberKind, name: &str) -> bool {
    kind == MemberKind::Method && MAGIC_METHODS.iter().any(|magic| magic.eq_ignore_ascii_case(name))
}

fn has_override(member: MemberRef<'_>) -> bool {
    member.get().declaration.marks().any(|attribute| attribute.eq_ignore_ascii_case("Override"))
}

/// Why the name is not the project's to choose.
pub fn why_fixed<'a>(model: &Model<'a>, family: &Family<'a>) -> Option<String> {
    if is_magic_method(family.kind, family.name) {
        return Some(format!("PHP itself calls `{}`", family.name));
    }
    if is_stream_callback(model, family) {
        return Some(format!("PHP itself calls `{}` on a stream wrapper", family.name));
    }
    if let Some(foreign) = family.members.iter().find(|member| !member.class.is_own()) {
        let owner = if foreign.file().origin == Origin::Php { "PHP" } else { "a dependency" };
        return Some(format!("`{}` of {owner} requires it", foreign.full_name()));
    }
    for holder in &family.holders {
        let lineage = model.lineage(*holder);
        let mut foreign = lineage.classes.iter().filter(|class| class.file().origin == Origin::Dependency);
        if let Some(base) = foreign.find(|class| names_on_this(class.file(), family)) {
            return Some(format!("`{}` of a dependency uses it", base.name()));
        }
    }
    let (member, missing) = missing_supertype(model, family)?;
    // `#[Override]` says that it has a parent, and none is among the classes that are known.
    let overrides_missing = has_override(member) && family.members.len() == 1;
    overrides_missing.then(|| format!("it overrides a member of `{missing}`, which is not installed"))
}

/// A stream wrapper has no interface, and is known by the method that opens a file or a folder.
fn is_stream_callback<'a>(model: &Model<'a>, family: &Family<'a>) -> bool {
    let name = family.name;
    let is_named_so = name.starts_with("stream_")
        || name.starts_with("dir_")
        || ["mkdir", "rename", "rmdir", "unlink", "url_stat"].contains(&name);
    let is_wrapper = |class: &ClassRef<'a>| {
        ["stream_open", "dir_opendir"].iter().any(|open| !model.lookup(*class, MemberKind::Method, open).is_empty())
    };
    family.kind == MemberKind::Method && is_named_so && family.holders.iter().any(is_wrapper)
}

/// Whether a file names the member on `$this` or `static`.
fn names_on_this(file: &File, family: &Family<'_>) -> bool {
    let facts = file.php();
    let is_declared_here =
        ClassRef::all_in(file).any(|class| class.members_named(family.kind, family.name).next().is_some());
    !is_declared_here
        && facts.accesses.iter().any(|access| {
            let is_on_this = matches!(facts.types[access.receiver.0], Recipe::This(_));
            is_on_this && access.kind == family.kind && family.kind.same(file.slice(access.name), family.name)
        })
}

/// A declaration whose class has a supertype that cannot be looked at, with that supertype.
pub fn missing_supertype<'a>(model: &Model<'a>, family: &Family<'a>) -> Option<(MemberRef<'a>, &'a str)> {
    if family.is_all(Visibility::Private) || family.members[0].get().form == MemberForm::EnumCase {
        return None;
    }
    family.holders.iter().find_map(|holder| {
        let missing = *model.lineage(*holder).missing.first()?;
        Some((*model.lookup(*holder, family.kind, family.name).first()?, missing))
    })
}

pub fn is_test<'a>(model: &Model<'a>, family: &Family<'a>) -> bool {
    let is_named_so = family.kind == MemberKind::Method && family.name.starts_with("test");
    is_named_so && family.holders.iter().any(|holder| is_test_case(model, *holder))
}

/// The places that name one of `members` on an enum or on its cases.
pub fn on_enum<'a>(
    model: &Model<'a>,
    enumeration: ClassRef<'a>,
    kind: MemberKind,
    members: &[&str],
) -> Vec<(&'a File, &'a Access)> {
    let is_enumeration = |receiver: &Value<'a>| match receiver {
        Value::Object { classes, .. } => {
            classes.iter().all(|class| class.is_own() && model.is_subtype(enumeration, *class))
        }
        _ => false,
    };
    let mut found = Vec::new();
    for file in model.files.with_any(members.iter().map(|name| Word::of(name))) {
        for access in
            file.php().accesses.iter().filter(|access| access.kind == kind && access.form != AccessForm::Docblock)
        {
            let is_named = members.iter().any(|name| kind.same(name, file.slice(access.name)));
            if is_named && model.receivers(file, access.receiver).iter().any(is_enumeration) {
                found.push((file, access));
            }
        }
    }
    found
}

pub fn against_deletion<'a>(model: &Model<'a>, family: &Family<'a>) -> Vec<String> {
    let (member, others) = (family.members[0], &family.members[1..]);
    let mut reasons = Vec::from_iter(why_fixed(model, family));
    if let Some((_, missing)) = missing_supertype(model, family) {
        reasons.push(format!("`{missing}` is not installed, and may require it"));
    }
    let is_abstract = |member: &MemberRef<'a>| member.get().form == MemberForm::Abstract;
    if let Some(required) = others.iter().find(|other| is_abstract(other) && other.class.is_own())
        && !is_abstract(&member)
    {
        reasons.push(format!("`{}` requires it", required.full_name()));
    }
    if others.iter().filter(|other| other.class.get().kind == ClassKind::Trait).count() > 1 {
        reasons.push("it may settle a conflict between traits".to_owned());
    }
    let overrides_only_it = |other: &&MemberRef<'a>| {
        let declarations = model.lookup(other.class, family.kind, family.name);
        has_override(**other) && declarations.iter().all(|declaration| declaration == *other || *declaration == member)
    };
    if let Some(overriding) = others.iter().find(overrides_only_it) {
        reasons.push(format!("`{}` overrides it with `#[Override]`", overriding.full_name()));
    }
    if let Some(attribute) = foreign_attribute(model, &member.get().declaration) {
        reasons.push(format!("whatever reads its attribute `{attribute}` may use it"));
    }
    if is_test(model, family) {
        reasons.push("PHPUnit runs it as a test".to_owned());
    }
    match member.get().form {
        MemberForm::Promoted => reasons.push("it is also a parameter that the constructor's callers pass".to_owned()),
        MemberForm::EnumCase => {
            let calls = on_enum(model, member.class, MemberKind::Method, &["cases", "from", "tryFrom"]);
            if let Some((file, call)) = calls.first() {
                let enumeration = short_name(member.class.name());
                let method = file.slice(call.name);
                reasons.push(format!("`{enumeration}::{method}()` in `{}` may give it", file.path));
            }
        }
        _ => {}
    }
    reasons
}
