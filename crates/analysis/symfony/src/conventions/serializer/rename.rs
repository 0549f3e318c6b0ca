//! Keeps a renamed field's key by writing it down, or says why the key may change.

use php::MemberRef;
use rustc_hash::FxHashSet;
use source::{Change, Refusable};
use syntax::php::{MemberForm, short_name};

use super::exposure::{Direction, Engine, Serialisation};
use super::field::{Field, NAMESPACE, has_candidate, is_getter, name_of};
use crate::app::{App, CONSTRUCTOR};
use crate::conventions;
use crate::conventions::forms::snake_case;
use crate::conventions::shared::Model;
use crate::conventions::shared::rename::{Changed, RenamedMember, Writer, caution};

const JMS_NAMESPACE: &str = "JMS\\Serializer\\";
const SNAKE_CASE_CONVERTER: &str = "serializer.name_converter.camel_case_to_snake_case";

pub fn keep_keys(model: &Model<'_>, members: &[RenamedMember], change: &mut Change) {
    let app = &model.app;
    let new_name = |member: MemberRef<'_>| {
        let mut namesakes = members.iter().filter(|renamed| renamed.old == member.spelled());
        namesakes.find(|renamed| renamed.is_declared_by(member.class)).map(|renamed| renamed.new.as_str())
    };
    for renamed in members {
        let declaring = renamed.declaring_classes(app);
        let names: FxHashSet<&str> = declaring.iter().map(|class| class.name()).collect();
        for class in declaring {
            let Some(member) = class.member(&renamed.old) else { continue };
            // An override has its own turn.
            let heirs = app.descendants_until(class.name(), |heir| names.contains(heir));
            for holder in heirs.into_iter().chain([class.name()]) {
                doubt_jms_key(model, holder, member, change);
                let field = Field::with_member(model, holder, member);
                if let Some(field) = field.filter(|field| !has_candidate(&field.name, &renamed.new)) {
                    let new_names: Option<Vec<&str>> = field.members.iter().map(|member| new_name(*member)).collect();
                    match new_names {
                        Some(new_names) => follow_whole(app, &field, &new_names, change),
                        None => doubt_part(&field, member, change),
                    }
                }
            }
        }
    }
}

/// The serializer makes an object by the names of its constructor's parameters.
pub fn doubt_constructor(model: &Model<'_>, changed: Changed<'_>, change: &mut Change) {
    let plain = changed.renamed().filter(|(parameter, _)| !changed.promotes(parameter));
    let renamed = plain.map(|(parameter, _)| (changed.place_of(parameter), parameter.name.as_str()));
    let needed = changed.needed().map(|(name, _)| (changed.method.place(), name));
    let keys: Vec<_> = renamed.chain(needed).collect();
    if keys.is_empty() {
        return;
    }
    let (app, class) = (&model.app, changed.method.class.name());
    let heirs = app.descendants_until(class, |heir| !changed.is_member_of(app, heir));
    let makers: Vec<&str> = heirs.into_iter().chain([class]).collect();
    // A constructor needs its arguments whichever groups are selected.
    let roots: Vec<_> = conventions::all().flat_map(|convention| convention.serialisations(model)).collect();
    let direct = roots.iter().filter(|root| makers.contains(&root.class.as_str()));
    let is_input = |one: &&Serialisation| one.direction == Direction::Input && one.engine != Engine::Jms;
    let Some(input) = direct.chain(makers.iter().flat_map(|maker| model.exposures_of(maker))).find(is_input) else {
        return;
    };
    for (place, key) in keys {
        let reason =
            format!("the serializer at `{}` takes `${key}` from the key of that name", app.files.cite(&input.place));
        change.uncertain.push(caution(&place, &reason));
    }
}

/// Whether Symfony's serializer, or one that may be it, needs this member.
fn is_needed(field: &Field<'_, '_>, member: MemberRef<'_>) -> bool {
    let has_only_jms =
        matches!(field.exposures, [_, ..] if field.exposures.iter().all(|one| one.engine == Engine::Jms));
    field.is_configured_on(member) || (!has_only_jms && field.serialised_at(member).is_some())
}

/// The serializer would see two fields, of which each has a part of what the one had.
fn doubt_part(field: &Field<'_, '_>, member: MemberRef<'_>, change: &mut Change) {
    if is_needed(field, member) {
        let reason = format!("the serializer knows it as `{}`; rename the whole field instead", field.name);
        change.uncertain.push(caution(&member.place(), &reason));
    }
}

/// `new_names` are those of the field's members.
fn follow_whole(app: &App<'_>, field: &Field<'_, '_>, new_names: &[&str], change: &mut Change) {
    if field.is_ignored() || !field.members.iter().any(|member| is_needed(field, *member)) {
        return;
    }
    let (old, new) = (&field.name, name_of(new_names[0]));
    let kept = match &new {
        _ if new == new_names[0] => Err("the serializer calls only an accessor".to_owned()),
        _ if field.has_given_key() => Ok(()),
        _ => write_key(app, field, &new, change),
    };
    if let Err(reason) = kept {
        let reason = format!("its serialised name `{old}` may change, and cannot be kept: {reason}");
        change.uncertain.push(caution(&field.members[0].place(), &reason));
    }
}

fn write_key(app: &App<'_>, field: &Field<'_, '_>, new: &str, change: &mut Change) -> Refusable<()> {
    if let Some(obstacle) = obstacle_in_field(app, field, new).or_else(|| obstacle_in_application(app)) {
        return Err(obstacle.to_owned());
    }
    let (key, member) = (key_of(app, field)?, field.members[0]);
    let mut writer = Writer::open(app, member.class.path(), change)?;
    writer.add_attribute_to(&member.get().declaration, &serialized_name(app, field), &format!("'{key}'"));
    change.notes.push(format!("The serialised name stays `{key}`, which `SerializedName` now gives."));
    Ok(())
}

fn obstacle_in_field(app: &App<'_>, field: &Field<'_, '_>, new: &str) -> Option<&'static str> {
    let first = field.members[0];
    let is_input = field.exposures.iter().any(|exposure| exposure.direction == Direction::Input);
    let is_promoted = first.get().form == MemberForm::Promoted;
    let parameters = app.member(first.class.name(), CONSTRUCTOR).map_or(&[][..], MemberRef::parameters);
    let has_parameter = !is_promoted && parameters.iter().any(|parameter| parameter.name == field.name);
    let is_annotation = |(mark, member): &(&str, MemberRef<'_>)| {
        member.get().declaration.annotations.iter().any(|annotation| annotation == mark)
    };
    // Without groups, a key comes from the getter. `getCreatedAt` and `$created_at` are then two fields.
    let mut readers = field.members.iter().filter(|member| !member.is_property() && !member.needs_arguments());
    let has_other_key = |reader: &MemberRef<'_>| {
        !is_getter(*reader) || name_of(reader.spelled()) != field.name || (first.is_property() && new.contains('_'))
    };
    if field.exposures.iter().any(|exposure| exposure.engine == Engine::Unknown) {
        Some("it is not certain that Symfony's serializer is used")
    } else if field.marks.iter().any(is_annotation) {
        Some("the field is configured in a docblock")
    } else if first.get().declaration.list_item.is_some() && !is_promoted {
        Some("the property shares its declaration")
    } else if has_parameter && (is_input || field.has_groups()) {
        Some("the constructor's parameter keeps the old name")
    } else if is_input && field.has_groups() {
        Some("where no group is selected, the serializer does not read `SerializedName` of a field in a group")
    } else if !field.exposures.is_empty() && readers.any(has_other_key) {
        Some("its getter and its property do not give the same name")
    } else {
        None
    }
}

fn obstacle_in_application(app: &App<'_>) -> Option<&'static str> {
    let builds = |names: &[&str]| {
        !app.instantiations(|class| class.starts_with(NAMESPACE) && names.contains(&short_name(class))).is_empty()
    };
    let mut settings = app.settings("framework", "serializer");
    if builds(&["GetSetMethodNormalizer", "ObjectNormalizer", "PropertyNormalizer"]) {
        Some("the application builds a normalizer of its own")
    } else if settings.any(|one| one.get("enable_attributes").or(one.get("enable_annotations")).is_false()) {
        Some("the serializer reads no attributes")
    } else if app.framework_version().is_some_and(|version| version < (6, 0)) {
        Some("this Symfony can run on a PHP without attributes")
    } else {
        None
    }
}

/// The field's name after the name converter, which `SerializedName` passes by.
fn key_of(app: &App<'_>, field: &Field<'_, '_>) -> Refusable<String> {
    let of_framework =
        app.settings("framework", "serializer").filter_map(|one| one.get("name_converter").text()).next_back();
    let of_api = app.setting("api_platform", "name_converter");
    let is_api_alone = field.exposures.iter().all(|exposure| exposure.engine == Engine::ApiPlatform);
    let snake: String = field.name.chars().map(|letter| snake_case(&format!("a{letter}")).split_off(1)).collect();
    match (of_framework, of_api) {
        (None, None) if !app.has_builder_call(&["->nameConverter("]) => Ok(field.name.clone()),
        (Some(SNAKE_CASE_CONVERTER), None | Some(SNAKE_CASE_CONVERTER)) => Ok(snake),
        (None, Some(SNAKE_CASE_CONVERTER)) if is_api_alone || snake == field.name => Ok(snake),
        _ => Err("the name converter does not tell the key".to_owned()),
    }
}

/// The attribute has been in `Attribute` since Symfony 6.4, and in `Annotation` until 8.
fn serialized_name(app: &App<'_>, field: &Field<'_, '_>) -> String {
    let [old, new] = ["Annotation", "Attribute"].map(|folder| format!("{NAMESPACE}{folder}\\"));
    let version = app.version_of("symfony/serializer").or(app.framework_version());
    let is_old =
        version.is_some_and(|version| version < (6, 4)) || field.marks.iter().any(|(mark, _)| mark.starts_with(&old));
    format!("{}SerializedName", if is_old { old } else { new })
}

/// Its naming strategy is a service, which need not heed a name that is given.
fn doubt_jms_key(model: &Model<'_>, holder: &str, member: MemberRef<'_>, change: &mut Change) {
    let of_jms = |mark: &&String| mark.starts_with(JMS_NAMESPACE);
    let marks: Vec<&str> = member.get().declaration.marks().filter(of_jms).map(|mark| short_name(mark)).collect();
    let mut on_class = member.class.declaration().into_iter().flat_map(|declaration| declaration.marks());
    let takes_all = member.is_property()
        && !on_class.any(|mark| short_name(mark) == "ExclusionPolicy")
        && model.exposures_of(holder).iter().any(|exposure| exposure.engine == Engine::Jms);
    if (takes_all || !marks.is_empty()) && !marks.iter().any(|mark| ["Exclude", "SerializedName"].contains(mark)) {
        let old = name_of(member.spelled());
        let reason = format!("its serialised name changes from `{old}`; the `SerializedName` of JMS keeps it");
        change.uncertain.push(caution(&member.place(), &reason));
    }
}
