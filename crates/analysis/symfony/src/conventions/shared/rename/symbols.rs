//! What must change in an application's conventions when a PHP or JavaScript symbol is renamed.

use std::collections::{BTreeMap, BTreeSet};

use serde::Deserialize;
use source::{FileRange, Files};
use syntax::Language;

use super::sightings::{self, with_models};
use super::text::Texts;
use super::{Caution, Edit, Kind, Plan, Refusable, names, side_effects, tracing};
use crate::app::MethodRef;
use crate::conventions::components::rename as components;
use crate::conventions::doctrine::schema;
use crate::conventions::fields::rename::exposure;
use crate::conventions::routes::{Route, rename as attributes};
use crate::conventions::shared::types::Hierarchy;
use crate::conventions::shared::{DEFAULT_ENV, Model};

#[derive(Debug, Clone, Deserialize)]
pub struct RenamedSymbol {
    /// For a class in full, and for a member alone.
    pub old: String,
    pub new: String,
    /// The file of a class. `None` for a member.
    pub class_file: Option<String>,
    /// If that file moves.
    pub new_file: Option<String>,
    /// For a member: the classes that have it, and the file, line and name of each certain use.
    pub classes: Vec<String>,
    pub uses: Vec<(String, u32, String)>,
}

pub fn follow_symbol(files: &Files, symbol: &RenamedSymbol) -> Refusable<Plan> {
    let is_its_route = |route: &Route| {
        let Some(controller) = route.controller().map(|controller| MethodRef::parse(&controller)) else { return false };
        let class = controller.owner.name();
        match symbol.class_file {
            Some(_) => *class == symbol.old,
            None => controller.name() == symbol.old && symbol.classes.iter().any(|holder| class == holder),
        }
    };
    let uses: BTreeSet<FileRange> =
        symbol.uses.iter().map(|(file, line, _)| sightings::nth_line(files, file, *line)).collect();
    let mut cautions = Vec::new();
    let mut derived = Ok(Plan::default());
    let (unnamed, application_files, linking, component) = with_models(files, &BTreeMap::new(), |models| {
        cautions.extend(models.iter().flat_map(|model| class_cautions(model, symbol)));
        derived = derived_names_plan(models, symbol);
        let unnamed: Vec<_> = models.iter().flat_map(|model| attributes::unnamed(model, is_its_route)).collect();
        (
            unnamed,
            files_that_see(models, symbol),
            &places_naming(models, &symbol.old) & &uses,
            component_of(models, symbol),
        )
    });
    if unnamed.is_empty() && application_files.is_empty() && linking.is_empty() && component.is_none() {
        return Ok(Plan { cautions, ..Plan::default() });
    }
    let word = symbol.old.rsplit('\\').next().unwrap_or_default();
    let mut texts = Texts::holding(files, word);
    let mut plan = component.map(|(name, place)| component_plan(files, symbol, &name, place)).unwrap_or_default();
    let derived = derived?;
    plan.cautions.extend(cautions.into_iter().chain(derived.cautions));
    plan.edits.extend(derived.edits);
    plan.moves.extend(derived.moves);
    plan.notes.extend(derived.notes);
    plan.uncertain.extend(derived.uncertain);
    for unnamed in &unnamed {
        let (name, place) = (unnamed.route.canonical_name(), &unnamed.route.place);
        texts.add(files, &place.file);
        match unnamed.naming(&texts, name) {
            Some(edit) => {
                plan.edits.push(edit);
                plan.kept_routes.push(name.to_owned());
            }
            None => plan.left.push(place.clone()),
        }
    }
    if symbol.class_file.is_some() {
        plan.edits.extend(class_edits(files, &texts, symbol, &application_files));
    } else {
        let edits = member_edits(files, &texts, symbol, &linking);
        plan.left.extend(&linking - &places_that_follow(files, &texts, symbol, &edits));
        plan.cautions.extend(side_effects::of_holders(files, &texts, &edits, &linking));
        plan.edits.extend(edits);
    }
    plan.kept_routes.sort();
    plan.kept_routes.dedup();
    Ok(plan)
}

/// For the names that are derived from a class's: an entity's tables, a resource's URLs and a form's name.
fn derived_names_plan(models: &[Model<'_>], symbol: &RenamedSymbol) -> Refusable<Plan> {
    let mut plan = Plan::default();
    for app in models.iter().map(|model| &model.app).filter(|app| app.env == DEFAULT_ENV && app.is_application) {
        if let Some(class) = app.class(&symbol.old).filter(|class| Some(&class.file) == symbol.class_file.as_ref()) {
            schema::keep_tables(&Hierarchy::new(app), &class, &symbol.new, &mut plan)?;
            plan.cautions.extend(exposure::of_api_resource(&class, &symbol.new));
            exposure::follow_form_name(app, &class, &symbol.new, &mut plan);
        }
    }
    Ok(plan)
}

fn class_cautions(model: &Model<'_>, symbol: &RenamedSymbol) -> Vec<Caution> {
    let Some(old_file) = &symbol.class_file else { return Vec::new() };
    let mut cautions = side_effects::of_event_class(model, &symbol.old);
    if let Some(new_file) = &symbol.new_file {
        cautions.extend(side_effects::of_file_order(model, old_file, new_file));
    }
    cautions
}

/// The name and place of the component that is named after the class.
fn component_of(models: &[Model<'_>], symbol: &RenamedSymbol) -> Option<(String, FileRange)> {
    models.iter().find_map(|model| {
        let mut in_its_file =
            model.components.iter().filter(|found| Some(&found.place.file) == symbol.class_file.as_ref());
        let component = in_its_file.find(|found| found.class.as_ref() == Some(&symbol.old))?;
        components::is_named_after_class(&model.app, component)
            .then(|| (component.name.to_string(), component.place.clone()))
    })
}

/// In another namespace, the class may have another prefix and folder. That is left to the caller.
fn component_plan(files: &Files, symbol: &RenamedSymbol, name: &str, place: FileRange) -> Plan {
    let (old_namespace, old_class) = symbol.old.rsplit_once('\\').unwrap_or(("", &symbol.old));
    let (new_namespace, new_class) = symbol.new.rsplit_once('\\').unwrap_or(("", &symbol.new));
    let prefix = name.strip_suffix(old_class).filter(|_| old_namespace == new_namespace);
    let plan = prefix.and_then(|prefix| names::follow_component(files, name, &format!("{prefix}{new_class}")).ok());
    plan.unwrap_or_else(|| Plan { left: vec![place], ..Plan::default() })
}

/// The files of each application in which the class's name means this class. Another can have one of the same name.
fn files_that_see(models: &[Model<'_>], symbol: &RenamedSymbol) -> BTreeSet<String> {
    let has_it = |model: &&Model<'_>| {
        let file = model.app.class(&symbol.old).map(|class| class.file.clone());
        model.app.is_application && file.is_some() && file == symbol.class_file
    };
    models.iter().filter(has_it).flat_map(|model| &model.app.own_files).map(|file| file.path.clone()).collect()
}

/// A qualified name means one thing wherever configuration or a template has it. A string in PHP must be a link.
fn class_edits(
    files: &Files,
    texts: &Texts,
    symbol: &RenamedSymbol,
    application_files: &BTreeSet<String>,
) -> Vec<Edit> {
    if !symbol.old.contains('\\') {
        return Vec::new();
    }
    let mut edits = Vec::new();
    let mut strings = Vec::new();
    for separator in ["\\", "\\\\"] {
        let occurrences = texts.occurrences(&symbol.old.replace('\\', separator));
        for found in
            occurrences.iter().filter(|found| found.is_whole_class_name() && application_files.contains(found.file))
        {
            let edit = found.replaced_by(&symbol.new.replace('\\', separator));
            match Language::of(found.file) {
                Some(Language::Yaml | Language::Xml | Language::Twig) => edits.push(edit),
                Some(Language::Php) if found.is_in_query() => edits.push(edit),
                Some(Language::Php) if found.begins_string() => strings.push(edit),
                _ => {}
            }
        }
    }
    edits.extend(tracing::confirmed(files, texts, Kind::Service, strings, |sighting| sighting.name == symbol.old));
    edits
}

fn places_naming(models: &[Model<'_>], member: &str) -> BTreeSet<FileRange> {
    let sightings = sightings::of(models, Kind::Member).into_iter();
    sightings.filter(|seen| seen.name.eq_ignore_ascii_case(member)).filter_map(|seen| seen.place).collect()
}

/// Those that reach the member by its new name. A listener that is found as `onKernelRequest` does not.
fn places_that_follow(files: &Files, texts: &Texts, symbol: &RenamedSymbol, edits: &[Edit]) -> BTreeSet<FileRange> {
    let occurrences = texts.occurrences(&symbol.old);
    let declarations = occurrences.iter().filter(|found| found.declares_function());
    let mut edits: BTreeSet<Edit> = edits.iter().cloned().collect();
    edits.extend(declarations.map(|found| found.replaced_by(&symbol.new)));
    let edited = texts.edited(&Vec::from_iter(edits));
    let after = sightings::after(files, &edited, Kind::Member).into_iter();
    after.filter(|seen| seen.name.eq_ignore_ascii_case(&symbol.new)).filter_map(|seen| seen.place).collect()
}

fn member_edits(files: &Files, texts: &Texts, symbol: &RenamedSymbol, uses: &BTreeSet<FileRange>) -> Vec<Edit> {
    // A link's place can be the start of a definition that spells the method some lines later.
    let using_files: BTreeSet<&str> = uses.iter().map(|place| place.file.as_str()).collect();
    let occurrences = texts.occurrences(&symbol.old);
    let candidates = occurrences.iter().filter(|found| {
        let is_on_a_use = uses.contains(&found.line());
        using_files.contains(found.file) && (is_on_a_use || found.is_quoted() || found.is_in_configuration())
    });
    let candidates = candidates.map(|found| found.replaced_by(&symbol.new)).collect();
    tracing::confirmed(files, texts, Kind::Member, candidates, |sighting| {
        // One line can also name the member of another class or controller.
        let is_this_use = |(file, line, name): &(String, u32, String)| {
            sighting.place == Some(sightings::nth_line(files, file, *line)) && name.starts_with(&sighting.owner)
        };
        sighting.name == symbol.old && symbol.uses.iter().any(is_this_use)
    })
}
