//! Small projects, each with one cell and its right result. The right values come from running PHP, and for
//! JavaScript from its specification.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::json;

use crate::checkout::{Checkout, walk};
use crate::session::Session;
use crate::{Bench, Outcome, same};

type Files = BTreeMap<String, String>;

#[derive(Deserialize)]
struct Cases {
    case: Vec<Case>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Case {
    id: String,
    /// A backend that is known to lack what the case needs. docs/backends.md says so.
    not_on: Option<String>,
    files: Files,
    code: String,
    /// Whether the cell succeeds.
    #[serde(default = "yes")]
    ok: bool,
    /// In the reply, in this order.
    #[serde(default)]
    contains: Vec<String>,
    #[serde(default)]
    lacks: Vec<String>,
    /// The files that differ afterwards. One that is empty is gone. Without this, the reply alone is judged.
    changed: Option<Files>,
}

fn yes() -> bool {
    true
}

pub fn php(bench: &Bench<'_>) -> Outcome {
    run(bench, "php", "php")
}

pub fn symfony(bench: &Bench<'_>) -> Outcome {
    run(bench, "symfony", "php")
}

pub fn scripts(bench: &Bench<'_>) -> Outcome {
    run(bench, "scripts", "typescript")
}

/// One session serves a whole file of cases.
fn run(bench: &Bench<'_>, name: &str, languages: &str) -> Outcome {
    let cases: Cases = toml::from_str(&fs_err::read_to_string(format!("acceptance/cases/{name}.toml"))?)?;
    let bench = bench.on(Checkout::empty()?);
    let mut session = bench.start(&["--write", "--languages", languages])?;
    let mut failures = Vec::new();
    for case in cases.case.iter().filter(|case| case.not_on.as_deref() != Some(bench.subject.backend())) {
        if let Err(error) = judge(&bench.checkout, &mut session, case) {
            failures.push(format!("{}: {error}", case.id));
        }
    }
    session.end()?;
    same(&format!("the failures among {} cases", cases.case.len()), failures, Vec::new())
}

fn judge(checkout: &Checkout, session: &mut Session, case: &Case) -> Outcome {
    checkout.clear()?;
    for (path, text) in &case.files {
        checkout.write(path, text)?;
    }
    let result = session.cell(&case.code)?;
    let reply = result.text();
    same(&format!("`isError` of {reply:?}"), result.is_error, !case.ok)?;
    let mut rest = reply.as_str();
    for text in &case.contains {
        rest = rest.split_once(text).ok_or(format!("{reply:?} lacks {text:?}, or has it too early"))?.1;
    }
    same(&format!("what {reply:?} must lack"), case.lacks.iter().find(|text| reply.contains(*text)), None)?;
    let Some(changed) = &case.changed else { return Ok(()) };
    let mut expected = case.files.clone();
    expected.extend(changed.clone());
    expected.retain(|_, text| !text.is_empty());
    let mut found = Files::new();
    for (path, name) in walk(&checkout.root)?.into_iter().filter(|(path, _)| path.is_file()) {
        found.insert(name.to_string_lossy().into_owned(), fs_err::read_to_string(path)?);
    }
    crate::same_json("the files", json!(found), json!(expected))
}

/// PHP judges every rename, move and delete in generated programs.
pub fn generated(bench: &Bench<'_>) -> Outcome {
    let bench = bench.on(Checkout::empty()?);
    crate::checkout::copy_folder("acceptance/refactoring".as_ref(), &bench.checkout.root.join("refactoring"))?;
    fs_err::create_dir(bench.checkout.root.join("program"))?;
    let mut session = bench.start(&["--write", "--languages", "php", "--project", "program"])?;
    session.text("import sys\nsys.path.insert(0, '/workspace')\nfrom refactoring import trial")?;
    let report = session.value("trial.programs(s, range(2))")?;
    session.end()?;
    crate::same_json("the wrong results", report["wrong"].clone(), json!([]))?;
    // Refusing everything would be wrong nowhere.
    let count = |verdict: &str| report["counts"]["rename_fresh"][verdict].as_u64().unwrap_or_default();
    let is_rare = 4 * (count("refused") + count("uncertain")) < count("unchanged");
    same(&format!("whether refusals and doubts are rare in {}", report["counts"]), is_rare, true)
}
