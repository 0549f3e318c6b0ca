//! Writes the dependency patch for pins that were given on the command line.

use std::collections::BTreeMap;
use std::fmt;
use std::ops::Range;
use std::str::FromStr;

use report::{Error, Result};
use serde::Deserialize;
use support::toml_file;
use toml::{Spanned, Value};

use super::patch;

/// `NAME==VERSION`.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Pin {
    /// As PEP 503 normalizes it.
    pub name: String,
    version: String,
}

impl FromStr for Pin {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let is_plain =
            text.starts_with(|c: char| c.is_ascii_alphanumeric()) && !text.contains(['[', ']', ';', ',', ' ']);
        let Some((name, version)) = patch::exact_pin(text).filter(|_| is_plain) else {
            return Err(Error::usage(format!("`{text}` is not of the form `NAME==VERSION`"))
                .hint("give one exact version, as in `--set idna==3.22`; the manifest's extras and markers are kept"));
        };
        Ok(Self { name, version })
    }
}

impl fmt::Display for Pin {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}=={}", self.name, self.version)
    }
}

/// A list's elements are requirements, or in a group also tables that include another group.
type List = Spanned<Vec<Spanned<Value>>>;

#[derive(Deserialize)]
#[serde(rename_all = "kebab-case")]
struct Manifest {
    project: Project,
    #[serde(default)]
    dependency_groups: BTreeMap<String, List>,
}

#[derive(Deserialize)]
#[serde(rename_all = "kebab-case")]
struct Project {
    dependencies: Option<List>,
    #[serde(default)]
    optional_dependencies: BTreeMap<String, List>,
}

/// The patch to `upstream` that does what `earlier` does, and has `pins` too.
pub fn patch_with(upstream: &str, earlier: &[u8], pins: &[Pin]) -> Result<Vec<u8>> {
    let before = patch::apply(upstream, earlier)?;
    let mut after = before.clone();
    for pin in pins {
        after = with_pin(&after, pin)?;
    }
    // The patch is part of a component's key, so it keeps its bytes while it keeps its meaning.
    if after == before {
        return Ok(earlier.to_vec());
    }
    if after == upstream {
        return Ok(Vec::new());
    }
    let mut options = diffy::DiffOptions::new();
    options.set_context_len(1).set_original_filename("a/pyproject.toml").set_modified_filename("b/pyproject.toml");
    let written = options.create_patch(upstream, &after).to_string().into_bytes();
    patch::apply(upstream, &written).map_err(|error| {
        error.hint("a patch can pin only in a list that has each requirement on a line of its own; a `[pypi.dependencies]` lock needs no patch")
    })?;
    Ok(written)
}

/// Moves each requirement of the package, in every list. One that no list names is added to the project's own.
fn with_pin(manifest: &str, pin: &Pin) -> Result<String> {
    let Manifest { project, dependency_groups } = toml_file::parse(manifest, "pyproject.toml")?;
    let lists =
        project.dependencies.iter().chain(project.optional_dependencies.values()).chain(dependency_groups.values());
    let mut edits: Vec<(Range<usize>, String)> = Vec::new();
    let mut is_listed = false;
    for element in lists.flat_map(Spanned::get_ref) {
        let Some(requirement) = element.get_ref().as_str() else { continue };
        if patch::requirement_name(requirement.trim_start()) != pin.name {
            continue;
        }
        is_listed = true;
        if patch::exact_pin(requirement).is_none_or(|(_, version)| version != pin.version) {
            edits.push((element.span(), Value::from(moved(requirement, &pin.version)).to_string()));
        }
    }
    if !is_listed {
        edits.push(new_first_line(manifest, project.dependencies.as_ref(), pin)?);
    }
    // From the end, so that the earlier ranges still hold.
    edits.sort_by_key(|(range, _)| std::cmp::Reverse(range.start));
    let mut edited = manifest.to_owned();
    for (range, text) in edits {
        edited.replace_range(range, &text);
    }
    Ok(edited)
}

/// With its spelling, extras and marker.
fn moved(requirement: &str, version: &str) -> String {
    let (package, marker) = requirement.split_at(requirement.find(';').unwrap_or(requirement.len()));
    let name_and_extras = package.split(['<', '>', '=', '!', '~', '@', '(']).next().unwrap_or_default();
    format!("{}=={version}{marker}", name_and_extras.trim())
}

/// At the top, since the last element may lack its comma.
fn new_first_line(manifest: &str, list: Option<&List>, pin: &Pin) -> Result<(Range<usize>, String)> {
    let line_end = list.and_then(|list| Some(list.span().start + manifest[list.span()].find('\n')?));
    let Some(line_end) = line_end else {
        return Err(Error::refused(format!(
            "the source's `pyproject.toml` has no `dependencies` list of several lines to add `{pin}` to"
        ))
        .hint("a patch only adds and moves whole lines; a `[pypi.dependencies]` lock needs no patch"));
    };
    let ending = if manifest[..line_end].ends_with('\r') { "\r\n" } else { "\n" };
    let start = line_end + 1;
    let indent: String = manifest[start..].chars().take_while(|c| [' ', '\t'].contains(c)).collect();
    Ok((start..start, format!("{indent}\"{pin}\",{ending}")))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    const MANIFEST: &str = r#"[build-system]
requires = [
  "flask",
]
[project]
name = "x"
dependencies = [ # what runs
  "flask[async] >= 3, <4 ; os_name == 'posix'",
  'Py_JWT==1.0', # why
  "six"
]
[project.optional-dependencies]
dev = [
  "py.jwt",
]
[dependency-groups]
lint = [
  { include-group = "other" },
  "ruff==1",
]
"#;

    fn patch_for(upstream: &str, earlier: &[u8], pins: &[&str]) -> Result<Vec<u8>> {
        patch_with(upstream, earlier, &pins.iter().map(|pin| pin.parse()).collect::<Result<Vec<_>>>()?)
    }

    #[test]
    fn a_pin_moves_every_requirement_of_its_package_or_is_added() {
        for (pin, edits) in [
            ("Flask==3.1", &[("flask[async] >= 3, <4 ;", "flask[async]==3.1;")][..]),
            ("py-jwt==2", &[("'Py_JWT==1.0'", "\"Py_JWT==2\""), ("py.jwt", "py.jwt==2")]),
            ("six==1.17", &[("\"six\"", "\"six==1.17\"")]),
            ("ruff==2", &[("ruff==1", "ruff==2")]),
            ("idna==3.22", &[("runs\n", "runs\n  \"idna==3.22\",\n")]),
        ] {
            let expected = edits.iter().fold(MANIFEST.to_owned(), |text, (from, to)| text.replace(from, to));
            assert_eq!(patch::apply(MANIFEST, &patch_for(MANIFEST, b"", &[pin]).unwrap()).unwrap(), expected);
        }
    }

    #[test]
    fn a_patch_that_has_the_pin_stays_and_upstreams_own_pin_needs_none() {
        let by_hand = b"--- a/pyproject.toml\n+++ b/pyproject.toml\n@@ -19 +19 @@\n-  \"ruff==1\",\n+  \"ruff==2\",\n";
        assert_eq!(patch_for(MANIFEST, by_hand, &["ruff==2"]).unwrap(), by_hand);
        assert_eq!(patch_for(MANIFEST, by_hand, &["ruff==1"]).unwrap(), b"");
    }

    #[test]
    fn what_is_no_pin_or_no_whole_line_is_refused() {
        for text in ["idna", "idna>=3", "idna==3.*", "idna==", "==3", "-==3", "a[b]==1", "a==1;b", "a==1\"", "a===1"] {
            assert_eq!(
                text.parse::<Pin>().unwrap_err().message,
                format!("`{text}` is not of the form `NAME==VERSION`")
            );
        }
        let inline = "[project]\ndependencies = [\"a\", \"b\"]\n";
        for (pin, expected) in [("a==1", "changes a line that is not a dependency pin"), ("c==1", "to add `c==1` to")] {
            let error = patch_for(inline, b"", &[pin]).unwrap_err();
            assert!(error.message.contains(expected), "{error}");
        }
    }

    proptest! {
        #![proptest_config(testkit::seeded())]

        #[test]
        fn after_any_pins_the_patch_has_the_last_version_of_each_and_no_other(
            pins in prop::collection::vec(("flask|py-jwt|six|ruff|idna|anyio", "[2-4]\\.[0-9]"), 1..6),
            ending in "\n|\r\n",
        ) {
            let upstream = MANIFEST.replace('\n', &ending);
            let mut written = Vec::new();
            for (name, version) in &pins {
                written = patch_for(&upstream, &written, &[&format!("{name}=={version}")]).unwrap();
            }
            prop_assert_eq!(patch::pins(&written).unwrap(), BTreeMap::from_iter(pins));
            let patched = patch::apply(&upstream, &written).unwrap();
            prop_assert!(patched.contains("os_name == 'posix'") && patched.contains("# why"), "{patched}");
        }
    }
}
