//! Finds a crate's top-level modules that use one another in a circle. Between crates, Cargo allows none.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use build::workspace::Workspace;
use report::Result;

/// For each module, the names that it reaches through `crate::`.
type Uses = BTreeMap<String, BTreeSet<String>>;

/// A line for each circle.
pub fn of_workspace(root: &Path) -> Result<Vec<String>> {
    let mut lines = Vec::new();
    for member in Workspace::open(root)?.folders() {
        let sources = member.join("src");
        let mut uses = Uses::new();
        for entry in ignore::Walk::new(&sources).flatten() {
            if entry.path().extension().is_some_and(|extension| extension == "rs") {
                let module = top_module(entry.path(), &sources);
                uses.entry(module).or_default().extend(used_names(&fs_err::read_to_string(entry.path())?));
            }
        }
        for circle in circles(&uses) {
            lines.push(format!("in `{}`, these modules use one another: {}", sources.display(), circle.join(", ")));
        }
    }
    Ok(lines)
}

fn top_module(file: &Path, sources: &Path) -> String {
    let top = file.components().nth(sources.components().count());
    let name = top.map(|part| part.as_os_str().to_string_lossy()).unwrap_or_default();
    name.trim_end_matches(".rs").to_owned()
}

/// Tests and comments may name anything.
fn used_names(source: &str) -> BTreeSet<String> {
    let lines = source.lines().take_while(|line| *line != "#[cfg(test)]");
    let code: String = lines.filter(|line| !line.trim_start().starts_with("//")).collect::<Vec<_>>().join("\n");
    let mut names = BTreeSet::new();
    for path in code.split("crate::").skip(1) {
        let is_group = path.starts_with('{');
        let statement = path.split(';').next().unwrap_or_default();
        let words = statement.split(|c: char| !c.is_alphanumeric() && c != '_').filter(|word| !word.is_empty());
        names.extend(words.take(if is_group { usize::MAX } else { 1 }).map(str::to_owned));
    }
    names
}

fn circles(uses: &Uses) -> BTreeSet<Vec<&str>> {
    let reach: BTreeMap<&str, BTreeSet<&str>> =
        uses.keys().map(|module| (module.as_str(), reached(uses, module))).collect();
    let circle_of = |module: &str| -> Vec<&str> {
        reach[module].iter().copied().filter(|other| reach[other].contains(module)).collect()
    };
    uses.keys().map(|module| circle_of(module)).filter(|circle| circle.len() > 1).collect()
}

fn reached<'a>(uses: &'a Uses, start: &'a str) -> BTreeSet<&'a str> {
    let mut found = BTreeSet::new();
    let mut pending = vec![start];
    while let Some(module) = pending.pop() {
        if let Some(used) = uses.get(module)
            && found.insert(module)
        {
            pending.extend(used.iter().map(String::as_str));
        }
    }
    found
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_circle_is_found_through_groups_and_paths_and_not_through_tests_or_comments() {
        let modules = [
            ("a", "use crate::{Type, b};"),
            ("b", "fn f() { crate::c::g(); crate::d::g() }"),
            ("c", "use crate::a::Thing;"),
            ("d", "/// See [`crate::a`].\nuse crate::d::x;\n#[cfg(test)]\nuse crate::a;"),
        ];
        let uses = modules.iter().map(|(name, source)| ((*name).to_owned(), used_names(source))).collect();
        assert_eq!(circles(&uses), [vec!["a", "b", "c"]].into());
    }
}
