//! What Symfony's conventions add to a symbol's references: routes, listeners, Twig, queries, forms and so on.

use std::collections::BTreeMap;

use php::Model;
use serde::Serialize;
use source::{Change, FileRange, Files, Likelihood, RangeSet, Refusable};
use symfony::rename::{self, ChangedSignature, RenamedClass, RenamedMember};
use symfony::{LinkKind, LinkRow, Models};

use crate::imports::Importer;
use crate::occurrence::folded;
use crate::reference::Renamed;
use crate::reference::Report;
use crate::reference::{Certainty, Reference, ReferenceKind, by_convention};
use crate::symbol::{Declared, Symbol, SymbolKind, Target};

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
    links.iter().map(reference).chain(asked_of_tagged(symfony.files, symbol)).collect()
}

pub fn reference(link: &LinkRow) -> Reference {
    let (kind, range) = (ReferenceKind::Convention(link.kind), link.place.clone());
    if link.possible {
        return Reference::uncertain(kind, range, Likelihood::Template, &by_convention(link.kind));
    }
    Reference { range, kind, certainty: Certainty::Certain, respelling: None }
}

/// Symfony asks a tagged service for its key and its priority by such a name.
fn asked_of_tagged(files: &Files, symbol: &Symbol) -> Option<Reference> {
    let asked = symbol.name.strip_prefix("getDefault").filter(|_| symbol.kind == SymbolKind::Method)?;
    let range = symbol.declaration.clone().filter(|_| asked.ends_with("Name") || asked.ends_with("Priority"))?;
    let reason = "Symfony may call it on a tagged service";
    symfony::is_used(files).then(|| Reference::uncertain(ReferenceKind::Code, range, Likelihood::Convention, reason))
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
    report.references.extend(asked_of_tagged(files, symbol));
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

/// Gives the edits that keep the symbols' links, and what is uncertain of those.
pub fn follow(symfony: &mut Models<'_>, all: &[Renamed]) -> Refusable<Change> {
    let mut change = Change::default();
    let mut members = Vec::new();
    for Renamed { symbol, new_name, report } in all {
        let sigil = if symbol.kind == SymbolKind::Property { "$" } else { "" };
        let (old, new) = (format!("{sigil}{}", symbol.name), format!("{sigil}{new_name}"));
        match symbol.kind {
            SymbolKind::Class => {
                let (file, new_file) = (symbol.declared().file.clone(), report.change.moves.values().next().cloned());
                change.merge(rename::class(symfony, &RenamedClass { old, new, file, new_file })?);
            }
            SymbolKind::Method | SymbolKind::Property | SymbolKind::Script => {
                let files = symbol.family.iter().map(|declared| declared.file.clone()).collect();
                let classes = symbol.classes.iter().cloned().collect();
                members.push(RenamedMember { old, new, files, classes });
            }
            SymbolKind::Function | SymbolKind::Constant | SymbolKind::ClassConstant => {}
        }
    }
    if !members.is_empty() {
        change.merge(rename::members(symfony, &members)?);
    }
    Ok(change)
}

/// Gives the edits that keep what Symfony passes to these methods, and what is uncertain of that.
pub fn follow_signatures(php: &Model<'_>, symfony: &mut Models<'_>, all: &[ChangedSignature]) -> Refusable<Change> {
    let mut change = rename::signatures(symfony, all)?;
    // The container's own calls of a constructor have been judged one by one.
    let broken = all.iter().filter(|one| one.method != syntax::php::CONSTRUCTOR && one.breaks_positions(php.files));
    let declared = |one: &ChangedSignature| Declared {
        file: one.file.clone(),
        name_path: format!("{}/{}", syntax::php::short_name(&one.class), one.method),
    };
    let family: Vec<Declared> = broken.map(declared).collect();
    let links = symfony::links(symfony, &family, true);
    for link in links.iter().filter(|link| link.kind.passes_arguments || !link.kind.survives_rename) {
        let reason = by_convention(format!("{}, whose arguments do not change", link.kind));
        change.doubt(Likelihood::Convention, link.place.clone(), &reason, None);
    }
    import_attributes(php, &mut change);
    Ok(change.normalised())
}

/// A convention writes a new attribute's class in full, as `#[\A\B(…)]`. This imports it where the name is free.
pub fn import_attributes(php: &Model<'_>, change: &mut Change) {
    let mut importers = BTreeMap::new();
    for edit in &mut change.edits {
        let Some((class, rest)) = edit.text.strip_prefix("#[\\").and_then(|code| code.split_once('(')) else {
            continue;
        };
        let Some(file) = php.files.php_file(&edit.range.file) else { continue };
        let Some(scope) = file.php().scopes.iter().rposition(|scope| scope.start <= edit.range.start) else { continue };
        let importer = importers.entry((&file.path, scope)).or_insert_with(|| Importer::new(php, file, scope));
        edit.text = format!("#[{}({rest}", importer.spell_class(class));
    }
    let mut imports = Report::default();
    importers.into_values().for_each(|importer| importer.write(&mut imports));
    change.edits.extend(imports.change.edits);
}
