//! Small projects, each with one cell and its right result. The right values come from running PHP, and for
//! JavaScript from its specification.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::json;

use crate::checkout::{Checkout, copy_folder, files_below};
use crate::context::Context;
use crate::outcome::{Outcome, ensure, same, same_json};
use crate::rows::Row;
use crate::session::Session;
use crate::subject::Sweep;
use crate::sweep::Swept;

/// For each rename that is refused or uncertain, more than so many must leave the program's output unchanged.
const CLEAN_RENAMES_PER_EVASION: u64 = 4;

type Files = BTreeMap<String, String>;

#[derive(Deserialize)]
struct Cases {
    /// Those of [`kit`], which its cases share.
    #[serde(default)]
    files: Files,
    case: Vec<Case>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Case {
    id: String,
    /// A backend that is known to lack what the case needs. docs/using/choosing-an-image.md says so.
    not_on: Option<String>,
    /// For [`kit`]: the folder to give as `--project`.
    project: Option<String>,
    #[serde(default)]
    files: Files,
    code: String,
    /// Whether the cell succeeds.
    #[serde(default = "succeeds_by_default")]
    ok: bool,
    /// The kind of error that the cell must end with. It stands in place of `ok`.
    kind: Option<String>,
    /// In the reply, in this order.
    #[serde(default)]
    contains: Vec<String>,
    #[serde(default)]
    lacks: Vec<String>,
    /// The files that differ afterwards. One that is empty is gone. Without this, the reply alone is judged.
    changed: Option<Files>,
}

fn succeeds_by_default() -> bool {
    true
}

pub fn php(context: &Context<'_>) -> Outcome {
    run(context, "php", "php")
}

pub fn symfony(context: &Context<'_>) -> Outcome {
    run(context, "symfony", "php")
}

pub fn ide(context: &Context<'_>) -> Outcome {
    run(context, "ide", "php")
}

pub fn waiting(context: &Context<'_>) -> Outcome {
    run(context, "waiting", "php")
}

pub fn extraction(context: &Context<'_>) -> Outcome {
    run(context, "extraction", "php")
}

pub fn scripts(context: &Context<'_>) -> Outcome {
    run(context, "scripts", "typescript")
}

pub fn modules(context: &Context<'_>) -> Outcome {
    run(context, "modules", "typescript")
}

/// The project's folder must be there before its session starts.
pub fn kit(context: &Context<'_>) -> Outcome {
    let cases = read("kit")?;
    for case in &cases.case {
        let context = context.with_checkout(Checkout::empty()?);
        write(&context.checkout, &cases.files)?;
        let project = case.project.as_deref().unwrap_or(".");
        let mut session = context.start(&["--write", "--languages", "typescript", "--project", project])?;
        judge(&context.checkout, &mut session, case).map_err(|error| format!("{}: {error}", case.id))?;
        session.end()?;
    }
    Ok(())
}

fn read(name: &str) -> Outcome<Cases> {
    Ok(toml::from_str(&fs_err::read_to_string(format!("acceptance/cases/{name}.toml"))?)?)
}

fn write(checkout: &Checkout, files: &Files) -> Outcome {
    files.iter().try_for_each(|(path, text)| checkout.write(path, text))
}

/// One session serves a whole file of cases.
fn run(context: &Context<'_>, name: &str, languages: &str) -> Outcome {
    let cases = read(name)?;
    let context = context.with_checkout(Checkout::empty()?);
    let mut session = context.start(&["--write", "--languages", languages])?;
    let mut failures = Vec::new();
    let backend = context.subject.backend()?;
    for case in &cases.case {
        if case.not_on.as_deref() == Some(backend) {
            continue;
        }
        context.checkout.clear()?;
        write(&context.checkout, &case.files)?;
        if let Err(error) = judge(&context.checkout, &mut session, case) {
            failures.push(format!("{}: {error}", case.id));
        }
    }
    session.end()?;
    same(&format!("the failures among {} cases", cases.case.len()), failures, Vec::new())
}

fn judge(checkout: &Checkout, session: &mut Session, case: &Case) -> Outcome {
    let result = session.cell(&case.code)?;
    let reply = result.text();
    same(&format!("`isError` of {reply:?}"), result.is_error, !case.ok || case.kind.is_some())?;
    if let Some(kind) = &case.kind {
        same_json(&format!("the kind of {reply:?}"), json!(result.meta.get("php-serena/kind")), json!(kind))?;
    }
    let mut rest = reply.as_str();
    for text in &case.contains {
        (_, rest) = rest.split_once(text).ok_or(format!("{reply:?} lacks {text:?}, or has it too early"))?;
    }
    for text in &case.lacks {
        ensure(!reply.contains(text), format!("{reply:?} must not have {text:?}"))?;
    }
    let Some(changed) = &case.changed else { return Ok(()) };
    let mut expected = case.files.clone();
    expected.extend(changed.clone());
    expected.retain(|_, text| !text.is_empty());
    let mut found = Files::new();
    for (path, name) in files_below(&checkout.root)? {
        found.insert(name.to_string_lossy().into_owned(), fs_err::read_to_string(path)?);
    }
    same_json("the files", json!(found), json!(expected))
}

/// PHP judges every rename, move and delete in generated programs.
pub fn generated(context: &Context<'_>) -> Outcome {
    let context = context.with_checkout(Checkout::empty()?);
    copy_folder("acceptance/trials/refactoring".as_ref(), &context.checkout.root.join("refactoring"))?;
    fs_err::create_dir(context.checkout.root.join("program"))?;
    let mut session = context.start(&["--write", "--languages", "php", "--project", "program"])?;
    session.text("import sys\nsys.path.insert(0, '/workspace')\nfrom refactoring import trial")?;
    let report = session.value("trial.programs(s, range(2))")?;
    session.text("from refactoring import unused")?;
    let unused = session.value("unused.programs(s, range(4))")?;
    let of_parameters = session.value("trial.parameters(s, range(1), range(2))")?;
    session.end()?;
    same_json("the wrong results of `unused`", unused["wrong"].clone(), json!([]))?;
    ensure(unused["listed"].as_u64() > Some(0), "nothing was listed as unused")?;
    same_json("the wrong changes of parameters", of_parameters["wrong"].clone(), json!([]))?;
    for operation in ["rename_variable", "add_parameter", "remove_parameter", "reorder_parameters"] {
        let clean = of_parameters["counts"][operation]["unchanged"].as_u64();
        ensure(clean > Some(0), format!("no `{operation}` went cleanly in {}", of_parameters["counts"]))?;
    }
    same_json("the wrong results", report["wrong"].clone(), json!([]))?;
    // Refusing everything would be wrong nowhere. A verdict that was never given has no count.
    let count = |verdict: &str| report["counts"]["rename_fresh"][verdict].as_u64().unwrap_or(0);
    let evasions = count("refused") + count("uncertain");
    let are_rare = evasions * CLEAN_RENAMES_PER_EVASION < count("unchanged");
    ensure(report["counts"]["move_namespace"]["unchanged"].as_u64() > Some(0), "no namespace moved cleanly")?;
    ensure(are_rare, format!("refusals and doubts are not rare in {}", report["counts"]))
}

/// The tests read a method's name from the source, which no rename can know.
pub fn sweep(context: &Context<'_>) -> Outcome {
    let project = Checkout::with_callers(1)?;
    let test =
        "php -r 'require \"src/Greeter.php\"; require \"src/Caller0.php\";' && grep -q 'function greet' src/*.php";
    let sweep =
        Sweep { checkout: project.root.clone(), test: test.to_owned(), source: "src".to_owned(), count: 4, seed: 1 };
    let Swept { edits, breakages } = sweep.run(context, |_| ())?;
    let names = |rows: &[Row], verdict| -> Vec<String> {
        rows.iter().filter(|row| row.verdict == verdict).map(|row| row.name.clone()).collect()
    };
    let greet = vec!["Greeter/greet in src/Greeter.php".to_owned()];
    same("the breakages that were reported", names(&breakages, "reported"), greet.clone())?;
    ensure(names(&edits, "wrong").contains(&greet[0]), "the sweep passed a rename that broke the tests")?;
    ensure(!names(&edits, "done").is_empty(), "the sweep passed no edit")
}
