//! Renames a Stimulus controller. Its identifier is a part of its file's path, of attributes, of events and of the
//! properties of other controllers.

mod file;
mod spellings;

use std::collections::{BTreeMap, BTreeSet};

use source::{Change, Edit, Files, Refusable, Uncertain};
use spellings::Spellings;
use syntax::value::SourceText;
use syntax::{Language, paths};

use super::{MemberKind, Origin};
use crate::app::Target;
use crate::conventions::shared::Model;
use crate::conventions::shared::rename::{
    Occurrence, Reference, RenamedMember, Renaming, Respelled, Texts, caution, follow_references, offered, respell,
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
    asset_folders: BTreeSet<String>,
}

pub fn rename_controller(renaming: &Renaming<'_, '_>) -> Refusable<Change> {
    let Renaming { files, models, old, new, .. } = *renaming;
    renaming.refuse_invalid("-")?;
    if !is_identifier(new) {
        return Err(format!(
            "`{new}` is no identifier; write it in lower case, with `-` between words and `--` after a folder"
        ));
    }
    let before = Before::read(renaming)?;
    let mut change = file::follow(&models[0].app, &before.origins, old, new)?;
    change.merge(respell_links(renaming, &before));
    // Each spelling of the identifier has its first word.
    let mut texts = Texts::holding(files, old.split(['-', '_']).next().unwrap_or(old));
    for path in before.own_files.iter().chain(&before.host_files) {
        texts.add(files, path);
    }
    let spellings = Spellings { texts: &texts, before: &before, old, new };
    let (outlets, mut possible) = spellings.properties();
    let (events, possible_events) = spellings.events();
    for edits in [spellings.registrations(files)?, spellings.attributes(), spellings.in_strings(), outlets, events] {
        change.merge(Change { edits, ..Change::default() });
    }
    possible.extend(possible_events);
    for (old, new) in helper_spellings(old, new) {
        let whole = texts.occurrences(&old).into_iter().filter(is_whole_identifier);
        possible.extend(whole.filter(may_be_identifier).map(|found| found.replaced_by(&new)));
    }
    change.uncertain.extend(possible.into_iter().map(|edit| offered(files, edit)));
    change.uncertain.extend(in_unread_files(files, &before, old));
    change.uncertain.extend(renaming.unparsable(&[Language::Php, Language::Script, Language::Twig]));
    Ok(change)
}

/// Each link keeps its way of spelling an identifier.
fn respell_links(renaming: &Renaming<'_, '_>, before: &Before) -> Change {
    let Renaming { files, models, old, new, .. } = *renaming;
    let mut references = renaming.uses();
    for model in models {
        let to_members = MemberKind::ALL.into_iter().flat_map(|kind| model.links_to(kind.names()));
        // A controller's own properties do not spell its identifier.
        for link in to_members.filter(|link| !before.own_files.contains(&link.place.file)) {
            if let Target::Name { owner, .. } = &link.target {
                references.push(Reference::of_link(link, owner));
            }
        }
    }
    let (own, others): (Vec<_>, Vec<_>) = references.into_iter().partition(|reference| reference.name == old);
    let Respelled { mut change, left } = respell(files, &own, &others, new);
    change.uncertain.extend(left.iter().map(|reference| renaming.left(&reference.place)));
    let spellings = helper_spellings(old, new);
    for Edit { range, text } in &mut change.edits {
        let Some(source) = files.get(&range.file).map(|file| file.text()) else { continue };
        if let Some(spelling) = spellings.get(&source[range.bytes()]) {
            text.clone_from(spelling);
        }
        // A bare key in Twig cannot have a dash.
        if source[range.end as usize..].starts_with(':') && text.contains('-') {
            *text = format!("'{text}'");
        }
    }
    change
}

/// Rewrites the actions that name these methods of scripts.
pub fn follow_actions(models: &[&Model<'_>], members: &[RenamedMember]) -> Change {
    let mut change = Change::default();
    for member in members.iter().filter(|member| member.is_in_script()) {
        let (mut own, mut others) = (Vec::new(), Vec::new());
        for model in models {
            for link in model.links_to(MemberKind::Action.names()) {
                let Target::Name { owner, name, .. } = &link.target else { continue };
                let method =
                    model.stimulus().controllers.get(owner.as_str()).and_then(|found| found.methods.get(name.as_str()));
                let is_own = *name == member.old && method.is_some_and(|place| member.files.contains(&place.file));
                if is_own { &mut own } else { &mut others }.push(Reference::of_link(link, name));
            }
        }
        change.merge(follow_references(models, &own, &others, &member.new));
    }
    change
}

/// HTML puts the names of attributes into lower case, and an identifier is a part of those.
fn is_identifier(name: &str) -> bool {
    let is_word = |word: &str| {
        !word.is_empty() && word.chars().all(|letter| letter.is_ascii_lowercase() || letter.is_ascii_digit())
    };
    name.split("--").flat_map(|part| part.split('-')).all(is_word)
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

fn in_unread_files(files: &Files, before: &Before, old: &str) -> Vec<Uncertain> {
    let markers = [format!("data-{old}-"), format!("{old}#")];
    let names_it = |line: &str| {
        markers.iter().any(|marker| line.contains(marker)) || (line.contains("data-controller") && line.contains(old))
    };
    let mut cautions = Vec::new();
    for file in before.asset_folders.iter().flat_map(|folder| files.on_disk(folder)) {
        let is_unread = UNREAD_ENDINGS.iter().any(|ending| file.path.ends_with(ending));
        if is_unread && files.is_listed(&file.path) {
            let source = SourceText::new(&file.path, file.text());
            let lines = source.text.lines().map(str::trim).filter(|line| names_it(line));
            let reason = "this may name the controller, and is not rewritten";
            cautions.extend(lines.map(|line| caution(&file.place(source.span_of(line)), reason)));
        }
    }
    cautions
}

impl Before {
    fn read(renaming: &Renaming<'_, '_>) -> Refusable<Self> {
        let Renaming { models, old, new, .. } = *renaming;
        let mut before = Self::default();
        for model in models {
            let (app, stimulus) = (&model.app, model.stimulus());
            if let Some(taken) = stimulus.controllers.get(new) {
                return Err(renaming.taken_at(&taken.place));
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
            return Err(renaming.undefined());
        }
        before.asset_folders.remove("");
        Ok(before)
    }
}
