//! A patch to `pyproject.toml` that may add or move exact dependency pins, and nothing else.

use std::collections::{BTreeMap, BTreeSet};

use catalog::python_name;
use diffy::{Line, Patch};
use report::{Error, Result};
use support::toml_file;
use toml::{Table, Value};

use super::PATCH;

/// The versions that the patch pins, by package. This needs no source, so it judges the changed lines alone.
pub(super) fn pins(patch: &[u8]) -> Result<BTreeMap<String, String>> {
    let Some(patch) = parse(patch)? else { return Ok(BTreeMap::new()) };
    let mut added = BTreeMap::new();
    let mut removed = BTreeSet::new();
    for line in patch.hunks().iter().flat_map(diffy::Hunk::lines) {
        match line {
            Line::Context(_) => {}
            Line::Delete(line) => drop(removed.insert(requirement_name(&requirement(line)?))),
            Line::Insert(line) => {
                let (name, version) = exact_pin(&requirement(line)?).ok_or_else(|| not_a_pin(line))?;
                added.insert(name, version);
            }
        }
    }
    match removed.iter().find(|name| !added.contains_key(*name)) {
        Some(name) => Err(refusal(format!("removes `{name}` without pinning it again"))),
        None => Ok(added),
    }
}

/// Applies the patch, and compares the parsed manifests: a line that looks like a pin can stand anywhere.
pub(super) fn apply(manifest: &str, patch: &[u8]) -> Result<String> {
    pins(patch)?;
    let Some(patch) = parse(patch)? else { return Ok(manifest.to_owned()) };
    let patched = diffy::apply(manifest, &patch).map_err(|error| {
        Error::refused(format!("`{PATCH}` does not fit the source's `pyproject.toml`: {error}"))
            .hint("write the patch again against this source")
    })?;
    if without_dependencies(manifest)? != without_dependencies(&patched)? {
        return Err(refusal("changes `pyproject.toml` outside its dependency lists".into()));
    }
    Ok(patched)
}

/// `None` for an empty file, which leaves the source as it is.
fn parse(patch: &[u8]) -> Result<Option<Patch<'_, str>>> {
    let text = std::str::from_utf8(patch).map_err(|_| refusal("is not UTF-8".into()))?;
    if text.trim().is_empty() {
        return Ok(None);
    }
    let files: Vec<&str> =
        text.lines().filter_map(|line| line.strip_prefix("--- ").or(line.strip_prefix("+++ "))).collect();
    let is_manifest = |name: &&&str| matches!(name.split('\t').next(), Some("a/pyproject.toml" | "b/pyproject.toml"));
    if let Some(other) = files.iter().find(|name| !is_manifest(name)) {
        return Err(refusal(format!("touches `{other}`")));
    }
    let patch = Patch::from_str(text).map_err(|error| refusal(format!("is not a unified diff ({error})")))?;
    if files.len() != 2 || patch.hunks().len() != text.lines().filter(|line| line.starts_with("@@ ")).count() {
        return Err(refusal("is not one unified diff of `pyproject.toml`".into()));
    }
    Ok(Some(patch))
}

/// The requirement on a line that is exactly one element of a list.
fn requirement(line: &str) -> Result<String> {
    let parsed = toml::from_str::<BTreeMap<String, Vec<String>>>(&format!("line = [\n{line}\n]")).ok();
    let only = parsed.filter(|table| table.len() == 1).and_then(|mut table| table.remove("line"));
    only.filter(|list| list.len() == 1).and_then(|mut list| list.pop()).ok_or_else(|| not_a_pin(line))
}

pub(super) fn requirement_name(requirement: &str) -> String {
    python_name(
        requirement.split(|c: char| !(c.is_ascii_alphanumeric() || "._-".contains(c))).next().unwrap_or_default(),
    )
}

/// `NAME[EXTRAS]==VERSION ; MARKER`. An address or a range is not a pin.
pub(super) fn exact_pin(requirement: &str) -> Option<(String, String)> {
    let (package, version) = requirement.split(';').next()?.split_once("==")?;
    let version = version.trim();
    let only = |text: &str, allowed: &str| {
        !text.is_empty() && text.chars().all(|c| c.is_ascii_alphanumeric() || allowed.contains(c))
    };
    (only(package.trim(), "._-[], ") && only(version, ".!+")).then(|| (requirement_name(package), version.to_owned()))
}

fn without_dependencies(manifest: &str) -> Result<Table> {
    let mut table: Table =
        toml_file::parse(manifest, "pyproject.toml").map_err(|error| refusal(format!("leaves {}", error.message)))?;
    let empty_lists = |groups: Option<&mut Value>| {
        for (_, list) in groups.and_then(Value::as_table_mut).into_iter().flatten() {
            *list = Value::Array(Vec::new());
        }
    };
    empty_lists(table.get_mut("dependency-groups"));
    if let Some(project) = table.get_mut("project").and_then(Value::as_table_mut) {
        project.remove("dependencies");
        empty_lists(project.get_mut("optional-dependencies"));
    }
    Ok(table)
}

fn not_a_pin(line: &str) -> Error {
    refusal(format!("changes a line that is not a dependency pin: `{}`", line.trim()))
}

fn refusal(what: String) -> Error {
    Error::refused(format!("`{PATCH}` {what}"))
        .hint("it may only add or move `\"NAME==VERSION\",` lines in the dependency lists of `pyproject.toml`")
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    const MANIFEST: &str = "[build-system]\nrequires = [\n  \"hatchling\",\n]\n[project]\nname = \"x\"\ndependencies = [\n  \
                            \"flask>=3\",\n  \"Py_JWT==1.0\", # why\n]\n[project.optional-dependencies]\ndev = [\n  \"ruff==1\",\n]\n";

    fn patch(from: &str, to: &str) -> Vec<u8> {
        let mut options = diffy::DiffOptions::new();
        options.set_original_filename("a/pyproject.toml").set_modified_filename("b/pyproject.toml");
        options.create_patch(MANIFEST, &MANIFEST.replace(from, to)).to_string().into_bytes()
    }

    #[test]
    fn pins_may_move_and_be_added() {
        let from = "\"Py_JWT==1.0\", # why\n";
        let to = "\"Py_JWT==2.0\",\n  \"anyio[trio]==4.1.post1 ; os_name == 'posix'\",\n";
        assert_eq!(apply(MANIFEST, &patch(from, to)).unwrap(), MANIFEST.replace(from, to));
        let expected = [("anyio".to_owned(), "4.1.post1".to_owned()), ("py-jwt".to_owned(), "2.0".to_owned())];
        assert_eq!(pins(&patch(from, to)).unwrap(), expected.into());
        assert_eq!(apply(MANIFEST, &patch("ruff==1", "ruff==2")).unwrap(), MANIFEST.replace("ruff==1", "ruff==2"));
    }

    #[test]
    fn anything_else_is_refused() {
        let not_a_pin = "changes a line that is not a dependency pin:";
        for (from, to, expected) in [
            ("name = \"x\"", "name = \"y\"", format!("{not_a_pin} `name = \"x\"`")),
            ("flask>=3", "flask>=4", format!("{not_a_pin} `\"flask>=4\",`")),
            (
                "flask>=3",
                "flask @ https://x.example/a==1",
                format!("{not_a_pin} `\"flask @ https://x.example/a==1\",`"),
            ),
            ("flask>=3", "flask==3.*", format!("{not_a_pin} `\"flask==3.*\",`")),
            ("\"flask>=3\",", "\"flask==3\", \"a==1\",", format!("{not_a_pin} `\"flask==3\", \"a==1\",`")),
            ("  \"flask>=3\",\n", "", "removes `flask` without pinning it again".into()),
            ("\"hatchling\",", "\"hatchling==1\",", "changes `pyproject.toml` outside its dependency lists".into()),
        ] {
            assert_eq!(apply(MANIFEST, &patch(from, to)).unwrap_err().message, format!("`{PATCH}` {expected}"));
        }
        let second_file =
            [patch("ruff==1", "ruff==2"), b"--- a/src/x.py\n+++ b/src/x.py\n@@ -1 +1 @@\n-a\n+b\n".to_vec()];
        assert_eq!(pins(&second_file.concat()).unwrap_err().message, format!("`{PATCH}` touches `a/src/x.py`"));
    }

    proptest! {
        #![proptest_config(testkit::seeded())]

        #[test]
        fn a_damaged_patch_is_refused_or_still_changes_only_dependencies(at in 0..150usize, byte: u8) {
            let mut damaged = patch("ruff==1", "ruff==2");
            let at = at % damaged.len();
            damaged[at] = byte;
            if let Ok(patched) = apply(MANIFEST, &damaged) {
                let head = MANIFEST.split("dev = [").next().unwrap();
                prop_assert!(patched.starts_with(head), "{patched}");
            }
        }
    }
}
