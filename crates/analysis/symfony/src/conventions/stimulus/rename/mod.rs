//! Renames a Stimulus controller. Its identifier is a part of its file's path, of attributes, of events and of the
//! properties of other controllers.

mod file;
mod spellings;

use std::collections::{BTreeMap, BTreeSet};

use source::{FileRange, Files};
use spellings::Spellings;
use syntax::{Language, paths};

use super::Origin;
use crate::conventions::shared::Model;
use crate::conventions::shared::rename::{
    Caution, Edit, Kind, Occurrence, Plan, Refusable, Role, Texts, side_effects, sightings, tracing, with_models,
};

/// Files that can name a controller in a selector or an attribute, and that are not read otherwise.
const UNREAD_ENDINGS: [&str; 7] = [".css", ".scss", ".sass", ".less", ".html", ".vue", ".svelte"];

/// What the project says of the old identifier.
#[derive(Default)]
struct Before {
    origins: BTreeSet<Origin>,
    /// Those of every other controller.
    other_identifiers: BTreeSet<String>,
    methods: BTreeSet<String>,
    /// Its class and base classes.
    own_files: BTreeSet<String>,
    /// Those of the controllers that have it as an outlet.
    host_files: BTreeSet<String>,
    uses: BTreeSet<FileRange>,
    asset_folders: BTreeSet<String>,
}

pub fn rename_controller(files: &Files, old: &str, new: &str) -> Refusable<Plan> {
    let (before, mut plan) = with_models(files, &BTreeMap::new(), |models| {
        let before = Before::read(models, old, new)?;
        let plan = file::follow(&models[0].app, &before.origins, old, new)?;
        Refusable::Ok((before, plan))
    })?;
    // Each spelling of the identifier has its first word.
    let mut texts = Texts::holding(files, old.split(['-', '_']).next().unwrap_or(old));
    for path in before.own_files.iter().chain(&before.host_files) {
        texts.add(files, path);
    }
    let mut names = Vec::new();
    for (old, new) in helper_spellings(old, new) {
        let whole = texts.occurrences(&old).into_iter().filter(is_whole_identifier);
        names.extend(whole.map(|found| (found, new.clone())));
    }
    let in_use: BTreeSet<&str> = before.uses.iter().map(|place| place.file.as_str()).collect();
    let could_be_it = |found: &Occurrence<'_>| match Language::of(found.file) {
        Some(Language::Php) => found.is_quoted() || (in_use.contains(found.file) && is_in_list(found)),
        Some(Language::Twig) => in_use.contains(found.file) && is_in_list(found),
        _ => false,
    };
    let candidates = names.iter().filter(|(found, _)| could_be_it(found)).map(|(found, new)| found.replaced_by(new));
    let mut edits =
        tracing::confirmed(files, &texts, Kind::StimulusController, candidates.collect(), |seen| seen.name == old);
    plan.cautions.extend(side_effects::of_holders(files, &texts, &edits, &before.uses));
    // A bare key in Twig cannot have a dash.
    for edit in &mut edits {
        let is_bare_key =
            texts.get(&edit.file).is_some_and(|text| text[edit.start + edit.old.len()..].starts_with(':'));
        if is_bare_key && edit.new.contains('-') {
            edit.new = format!("'{}'", edit.new);
        }
    }

    let spellings = Spellings { texts: &texts, before: &before, old, new };
    edits.extend(spellings.registrations(files)?);
    edits.extend(spellings.attributes());
    edits.extend(spellings.in_strings());
    let (outlets, possible_outlets) = spellings.properties();
    let (events, possible_events) = spellings.events();
    edits.extend(outlets.into_iter().chain(events));
    edits.sort();
    edits.dedup_by(|later, earlier| overlap(later, earlier));

    let after = sightings::after(files, &texts.edited(&edits), Kind::StimulusController);
    let is_left = |place: &FileRange| !before.own_files.contains(&place.file);
    let still_old = after.into_iter().filter(|seen| seen.name == old && seen.role == Role::Use);
    plan.left.extend(still_old.filter_map(|seen| seen.place).filter(is_left));
    plan.left.dedup();
    let doubted = names.iter().filter(|(found, _)| may_be_identifier(found));
    plan.uncertain
        .extend(doubted.map(|(found, new)| found.replaced_by(new)).chain(possible_outlets).chain(possible_events));
    plan.edits.extend(edits);
    plan.edits.sort();
    plan.edits.dedup();
    plan.uncertain.retain(|doubted| !plan.edits.iter().any(|edit| overlap(edit, doubted)));
    plan.uncertain.sort();
    plan.uncertain.dedup();
    plan.cautions.extend(in_unread_files(files, &before, old));
    let unparsable = files.unparsable().map(|(file, _)| file.to_owned());
    plan.unparsable = unparsable.filter(|file| texts.get(file).is_some_and(|text| text.contains(old))).collect();
    Ok(plan)
}

fn overlap(left: &Edit, right: &Edit) -> bool {
    left.file == right.file && left.start < right.start + right.old.len() && right.start < left.start + left.old.len()
}

/// Twig's helpers also take `admin/user_card` for `admin--user-card`.
fn helper_spellings(old: &str, new: &str) -> BTreeMap<String, String> {
    let mut spellings = BTreeMap::new();
    for (folder, word) in [("--", "-"), ("/", "-"), ("/", "_"), ("--", "_")] {
        spellings.entry(spelled(old, folder, word)).or_insert_with(|| spelled(new, folder, word));
    }
    spellings
}

/// With these after a folder and between words.
fn spelled(identifier: &str, folder: &str, word: &str) -> String {
    identifier.split("--").map(|part| part.replace('-', word)).collect::<Vec<_>>().join(folder)
}

fn is_whole_identifier(found: &Occurrence<'_>) -> bool {
    !found.before.ends_with(['-', '/', '.', '$']) && !found.after.starts_with(['-', '/', '.'])
}

/// Whether it could be one of the words of `data-controller` or `data-action`, or an argument or key of a helper.
fn is_in_list(found: &Occurrence<'_>) -> bool {
    let is_edge = |letter: char| letter.is_whitespace() || "'\"".contains(letter);
    found.before.ends_with(|letter| is_edge(letter) || "=>{},".contains(letter))
        && found.after.starts_with(|letter| is_edge(letter) || "#{:>".contains(letter))
}

fn may_be_identifier(found: &Occurrence<'_>) -> bool {
    let line_start = found.before.rsplit('\n').next().unwrap_or_default();
    let is_action = found.after.starts_with('#') && !found.after[1..].starts_with(char::is_whitespace);
    // As in `controller: 'menu old'`.
    let is_listed = line_start.rsplit_once("controller").is_some_and(|(_, value)| {
        let words = value.trim_start_matches(['\'', '"', '=', '>', '~', '*', ':', ',', ' ', '\\']);
        value.contains(['\'', '"']) && !words.contains(['\'', '"']) && is_in_list(found)
    });
    let is_html_name = ["class=\"", " id=\"", " name=\""].iter().any(|attribute| found.before.ends_with(attribute));
    let is_string = found.is_quoted() && !found.is_array_key() && !is_html_name;
    // On the server, one word such as `post` is the name of too many other things.
    let is_telling = match Language::of(found.file) {
        Some(Language::Script) => true,
        Some(Language::Php | Language::Twig | Language::Yaml) => {
            let line_start = line_start.to_lowercase();
            found.written.contains('-') || ["controller", "stimulus"].iter().any(|word| line_start.contains(word))
        }
        _ => false,
    };
    is_action || is_listed || (is_string && is_telling)
}

fn in_unread_files(files: &Files, before: &Before, old: &str) -> Vec<Caution> {
    let markers = [format!("data-{old}-"), format!("{old}#")];
    let names_it = |line: &str| {
        markers.iter().any(|marker| line.contains(marker)) || (line.contains("data-controller") && line.contains(old))
    };
    let mut cautions = Vec::new();
    for file in before.asset_folders.iter().flat_map(|folder| files.on_disk(folder)) {
        let is_unread = UNREAD_ENDINGS.iter().any(|ending| file.path.ends_with(ending));
        let is_dependency = file.path.contains("/vendor/") || file.path.contains("/node_modules/");
        let Some(text) = (is_unread && !is_dependency).then(|| file.exact_text()).flatten() else { continue };
        for (_, line) in text.lines().zip(1..).filter(|(line, _)| names_it(line)) {
            cautions.push(Caution::at(
                &sightings::nth_line(files, &file.path, line),
                "this may name the controller, and is not rewritten",
            ));
        }
    }
    cautions
}

impl Before {
    fn read(models: &[Model<'_>], old: &str, new: &str) -> Refusable<Self> {
        let mut before = Self::default();
        for model in models {
            let (app, stimulus) = (&model.app, model.stimulus());
            if let Some(taken) = stimulus.controllers.get(new) {
                let place = app.files.cite(&taken.place);
                return Err(format!("the name `{new}` is taken at `{place}`"));
            }
            if let Some(name) = [old, new].into_iter().find(|name| stimulus.is_from_package(name)) {
                return Err(format!(
                    "`{name}` is the controller of a package; `controllers.json` can give that another name"
                ));
            }
            let origins = stimulus.origins.iter().filter(|(identifier, _)| identifier == old);
            before.origins.extend(origins.map(|(_, origin)| origin.clone()));
            for (identifier, controller) in &stimulus.controllers {
                if identifier == old {
                    before.methods.extend(controller.methods.keys().cloned());
                    before.own_files.extend(controller.files.iter().cloned());
                    before.asset_folders.insert(app.path("assets"));
                    before.asset_folders.insert(paths::folder_of(&controller.place.file).to_owned());
                } else {
                    before.other_identifiers.insert(identifier.clone());
                }
                if controller.outlets.iter().any(|outlet| outlet == old) {
                    before.host_files.extend(controller.files.iter().filter(|file| app.files.is_listed(file)).cloned());
                }
            }
        }
        if before.origins.is_empty() {
            return Err(format!("the project does not define `{old}`"));
        }
        before.asset_folders.remove("");
        let sightings = sightings::of(models, Kind::StimulusController).into_iter();
        before.uses = sightings.filter(|seen| seen.name == old).filter_map(|seen| seen.place).collect();
        Ok(before)
    }
}
