//! The uses of a PHP or JavaScript symbol that no language server sees.

use std::collections::BTreeMap;

use php::ClassRef;
use serde::{Deserialize, Serialize};
use source::{File, FileRange};
use syntax::php::short_name;

use crate::conventions;
use crate::conventions::fields::uses_of_member;
use crate::conventions::shared::{LinkRow, Model, Symbol};

/// Where a symbol is declared.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Declared {
    pub file: String,
    /// It is written as in `BlogController/show` or `Post/$title`.
    pub name_path: String,
}

#[derive(Default)]
pub struct Usages {
    /// They are sorted by place.
    pub links: Vec<LinkRow>,
    /// Each has its reason.
    pub unresolved: Vec<(FileRange, String)>,
}

/// Several declarations of one member are one symbol, which takes one pass over the links.
fn symbols<'a>(model: &'a Model<'_>, declarations: &'a [Declared]) -> Vec<Symbol<'a>> {
    let files: Vec<_> = declarations.iter().map(|declared| model.app.files.get(&declared.file)).collect();
    let mut symbols = BTreeMap::new();
    for (declared, file) in declarations.iter().zip(&files) {
        let Some(file) = file else { continue };
        if let Some((class, member)) = file.facts().script.symbol(&declared.name_path) {
            let script_class = Some(file.script_place(class.name.span));
            symbols.insert((member, script_class.clone()), Symbol { classes: BTreeMap::new(), member, script_class });
        } else if let Some((class, member)) = find_declaration(file, &declared.name_path) {
            let new = Symbol { classes: BTreeMap::new(), member, script_class: None };
            symbols.entry((member, None)).or_insert(new).classes.insert(class.name(), class);
        }
    }
    symbols.into_values().collect()
}

/// The unresolved places that could be uses, each with its reason.
pub fn doubts(model: &Model<'_>, declared: &Declared) -> Vec<(FileRange, String)> {
    let mut entries = Vec::new();
    for symbol in symbols(model, std::slice::from_ref(declared)) {
        entries.extend(conventions::all().flat_map(|convention| convention.doubts(model, &symbol)));
    }
    entries.into_iter().map(|entry| (entry.place, entry.reason)).collect()
}

pub fn usages(model: &Model<'_>, declarations: &[Declared], with_fields: bool) -> Usages {
    let mut found = Usages::default();
    for symbol in &symbols(model, declarations) {
        found.links.extend(conventions::all().flat_map(|convention| convention.references(model, symbol)));
        for class in symbol.php_classes().filter(|class| with_fields && !is_override(model, symbol, *class)) {
            let (links, unlikely) = uses_of_member(model, class, symbol.member);
            found.links.extend(links);
            found.unresolved.extend(unlikely);
        }
    }
    found.links.sort_by(|left, right| left.place.cmp(&right.place));
    found
}

/// The uses of a method include those of its overrides, of which there can be thousands.
fn is_override(model: &Model<'_>, symbol: &Symbol<'_>, class: ClassRef<'_>) -> bool {
    let is_method = symbol.member.is_some_and(|member| !member.starts_with('$'));
    let lineage = model.app.lineage(class.name());
    is_method && lineage.classes.iter().skip(1).any(|ancestor| symbol.has_class(ancestor.name()))
}

/// The class that a name path leads to, and the member if it names one.
fn find_declaration<'a>(file: &'a File, name_path: &'a str) -> Option<(ClassRef<'a>, Option<&'a str>)> {
    // An overload's `[1]` tells nothing here.
    let names: Vec<&str> = name_path.split('/').filter_map(|name| name.split('[').next()).collect();
    let class_named = |name: &str| ClassRef::named_in(file).find(|class| short_name(class.name()) == name);
    if let [.., owner, member] = names[..]
        && let Some(class) = class_named(owner)
    {
        return Some((class, Some(member)));
    }
    if let Some(class) = class_named(names.last()?) {
        return Some((class, None));
    }
    let [member] = names[..] else { return None };
    let class = ClassRef::named_in(file).find(|class| class.member(member).is_some())?;
    Some((class, Some(member)))
}
