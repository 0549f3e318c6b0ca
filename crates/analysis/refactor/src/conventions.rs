//! What Symfony's conventions add to a symbol's references: routes, listeners, Twig, queries, forms and so on.

use std::collections::BTreeMap;

use serde::Serialize;
use source::{Change, FileRange, Files, Likelihood, RangeSet, Refusable};
use symfony::rename::{Kind, Plan, RenamedSymbol, Renaming};
use symfony::{FieldMember, LinkKind, LinkRow, Models, RenamedMember};

use crate::occurrence::folded;
use crate::reference::{Certainty, Reference, ReferenceKind, by_convention};
use crate::rename::Renamed;
use crate::symbol::{Symbol, SymbolKind, Target};

/// A use by convention, as a reply quotes it.
#[derive(Debug, PartialEq, Eq, Serialize)]
pub struct Link {
    pub kind: LinkKind,
    pub is_certain: bool,
    pub file: String,
    pub line: u32,
}

impl Link {
    pub fn of(files: &Files, link: &LinkRow) -> Self {
        Self {
            kind: link.kind,
            is_certain: !link.possible,
            file: link.place.file.clone(),
            line: files.line_of(&link.place),
        }
    }
}

/// Each of them stands against a deletion.
pub fn references(symfony: &mut Models<'_>, symbol: &Symbol) -> Vec<Reference> {
    let links = symfony::links(symfony, &symbol.family, true);
    links.iter().map(reference).chain(asked_of_tagged(symbol)).collect()
}

pub fn reference(link: &LinkRow) -> Reference {
    let (kind, range) = (ReferenceKind::Convention(link.kind), link.place.clone());
    if link.possible {
        return Reference::uncertain(kind, range, Likelihood::Template, &by_convention(link.kind));
    }
    Reference { range, kind, certainty: Certainty::Certain, respelling: None }
}

/// Symfony asks a tagged service for its key and its priority by such a name.
fn asked_of_tagged(symbol: &Symbol) -> Option<Reference> {
    let asked = symbol.name.strip_prefix("getDefault").filter(|_| symbol.kind == SymbolKind::Method)?;
    let range = symbol.declaration.clone().filter(|_| asked.ends_with("Name") || asked.ends_with("Priority"))?;
    let reason = "Symfony may call it on a tagged service";
    Some(Reference::uncertain(ReferenceKind::Code, range, Likelihood::Convention, reason))
}

/// Says why a class that nothing names may be needed all the same.
pub fn as_service(symfony: &mut Models<'_>, symbol: &Symbol) -> Option<String> {
    let supertype = symbol.classes.first().filter(|_| symbol.kind == SymbolKind::Class)?;
    let obstacle = || format!("it is a service, which Symfony may inject or tag as a `{supertype}`");
    symfony::is_service(symfony, &symbol.name).then(obstacle)
}

/// Symfony names a route after its controller, with the namespace, unless the attribute gives a name.
pub fn doubt_route_names(symfony: &mut Models<'_>, namespace: &str, change: &mut Change) {
    for (name, place) in symfony::unnamed_routes(symfony, namespace) {
        change.doubt(
            Likelihood::Convention,
            place,
            &format!("the route's name `{name}` changes with the namespace"),
            None,
        );
    }
}

/// Adds the links that follow from the old name, and that no edit mends.
pub fn doubt_broken(symfony: &mut Models<'_>, renamed: &mut Renamed, by_convention: &Change) {
    let files = symfony.files;
    let Renamed { symbol, report, .. } = renamed;
    let links = symfony::links(symfony, &symbol.family, false);
    if is_registered(symbol, &links) {
        report.settle(&report.change.edited());
    }
    let certain = report.certain();
    let edits = report.change.edits.iter().chain(&by_convention.edits);
    let followed: RangeSet = edits.map(|edit| &edit.range).chain(&certain).collect();
    let uncertain = report.uncertain().into_iter().chain(by_convention.uncertain.iter().cloned());
    let spelled: BTreeMap<FileRange, String> =
        uncertain.filter_map(|place| Some((place.range, place.replacement?))).collect();
    for link in links.iter().filter(|link| !link.kind.survives_rename) {
        let mut broken = reference(link);
        if followed.overlaps(&broken.range) || !follows_name(files, symbol, link) {
            continue;
        }
        // Where the link spells the name, the new name would mend it.
        let start = FileRange { end: broken.range.start, ..broken.range.clone() };
        if let Some((name, respelling)) = spelled.range(start..).next().filter(|(name, _)| name.overlaps(&broken.range))
        {
            (broken.range, broken.respelling) = (name.clone(), Some(respelling.clone()));
        }
        report.change.uncertain.extend(broken.to_uncertain());
    }
    report.references.extend(asked_of_tagged(symbol));
}

/// The application tells Symfony the name of such a method, so no supertype is what requires it.
fn is_registered(symbol: &Symbol, links: &[LinkRow]) -> bool {
    // A subscriber's listeners count as uses of the method that lists them, whose name its interface does fix.
    let has_free_name = symbol.kind == SymbolKind::Method && symbol.name != "getSubscribedEvents";
    has_free_name && links.iter().any(|link| !link.possible && link.kind.registers)
}

fn follows_name(files: &Files, symbol: &Symbol, link: &LinkRow) -> bool {
    let range = &link.place;
    let Some(using) = files.get(&range.file) else { return false };
    let word = symbol.accessed_field().unwrap_or_else(|| symbol.short_name().trim_end_matches("Controller").to_owned());
    if !folded(using.slice(range.span())).contains(&folded(&word)) {
        return false;
    }
    let mut declaring = symbol.family.iter().filter_map(|declared| files.get(&declared.file));
    if declaring.clone().any(|file| file.path == using.path) {
        let is_in_front = |target: Target<'_>| {
            let declaration = target.declaration();
            declaration.whole.start <= range.start && range.end <= declaration.name.start
        };
        let is_its_attribute = using.is_php() && Target::all_in(using).any(is_in_front);
        return !is_its_attribute;
    }
    let gives_name =
        |text: &str| ['\'', '"'].iter().any(|quote| text.contains(&format!("{quote}{}{quote}", link.name)));
    link.possible || !declaring.any(|file| gives_name(file.text()))
}

pub fn field_members(symfony: &mut Models<'_>, old: &str, new: &str) -> Refusable<Vec<FieldMember>> {
    Ok(symfony::rename::plan(symfony.files, &Renaming::Field { old: old.to_owned(), new: new.to_owned() })?.members)
}

pub fn rename_name(
    symfony: &mut Models<'_>,
    kind: Kind,
    old: &str,
    new: &str,
    within: Option<&str>,
) -> Refusable<Change> {
    let renaming = Renaming::Name { kind, old: old.to_owned(), new: new.to_owned(), within: within.map(str::to_owned) };
    planned(symfony.files, &renaming, "it uses the name in a way that cannot be rewritten")
}

/// Gives the edits that keep the symbols' links, and what is uncertain of those.
pub fn follow(symfony: &mut Models<'_>, all: &[Renamed]) -> Refusable<Change> {
    let files = symfony.files;
    let mut change = Change::default();
    let mut members = Vec::new();
    for Renamed { symbol, new_name, report } in all {
        let is_class = symbol.kind == SymbolKind::Class;
        let has_links = matches!(symbol.kind, SymbolKind::Method | SymbolKind::Script);
        let links = if has_links { symfony::links(symfony, &symbol.family, false) } else { Vec::new() };
        let certain = links.into_iter().filter(|link| !link.possible);
        let uses: Vec<_> =
            certain.map(|link| (link.place.file.clone(), files.line_of(&link.place), link.name)).collect();
        if is_class || !uses.is_empty() {
            let class_file = is_class.then(|| symbol.declared().file.clone());
            let new_file = report.change.moves.values().next().cloned();
            let (old, new, classes) = (symbol.name.clone(), new_name.clone(), symbol.classes.clone());
            let renaming = Renaming::Symbol(RenamedSymbol { old, new, class_file, new_file, classes, uses });
            change.merge(planned(files, &renaming, "Symfony derives a name here, and the rename breaks that")?);
        }
        let sigil = match symbol.kind {
            SymbolKind::Method => "",
            SymbolKind::Property => "$",
            _ => continue,
        };
        members.push(RenamedMember {
            old: format!("{sigil}{}", symbol.name),
            new: format!("{sigil}{new_name}"),
            files: symbol.family.iter().map(|declared| declared.file.clone()).collect(),
            classes: symbol.classes.clone(),
        });
    }
    if !members.is_empty() {
        let why_left = "it names the member in a way that cannot be rewritten";
        change.merge(planned(files, &Renaming::Members(members), why_left)?);
    }
    Ok(change)
}

fn planned(files: &Files, renaming: &Renaming, why_left: &str) -> Refusable<Change> {
    let Plan { edits, moves, uncertain, left, cautions, unparsable, kept_routes, notes, settled, .. } =
        symfony::rename::plan(files, renaming)?;
    let range = |edit: &symfony::rename::Edit| FileRange::new(&edit.file, edit.start..edit.start + edit.old.len());
    let mut change = Change { moves: moves.into_iter().collect(), notes, ..Change::default() };
    for edit in &edits {
        change.edit(range(edit), &edit.new);
    }
    for place in &uncertain {
        let follows_dot = files.get(&place.file).is_some_and(|file| file.text()[..place.start].ends_with('.'));
        let (likelihood, reason) = match place.file.ends_with(".twig") && follows_dot {
            true => (Likelihood::Template, "a template may use it"),
            false => (Likelihood::String, "a string may name it"),
        };
        change.doubt(likelihood, range(place), reason, Some(&place.new));
    }
    for place in &left {
        change.doubt(Likelihood::Convention, place.clone(), &by_convention(why_left), None);
    }
    for caution in &cautions {
        change.doubt(Likelihood::Convention, caution.place.clone(), &caution.reason, None);
    }
    for path in &unparsable {
        change.doubt(Likelihood::Receiver, FileRange::new(path, 0..0), "it spells the name, and does not parse", None);
    }
    let kept =
        kept_routes.iter().map(|name| format!("The route `{name}` keeps that name, which its attribute now gives."));
    change.notes.extend(kept);
    change.settled.extend(settled.iter().map(|(path, start)| FileRange::new(path, *start..start + 1)));
    Ok(change)
}
