//! `--cache-dir`.

use serde_json::{Value, json};

use crate::checkout::Checkout;
use crate::context::Context;
use crate::outcome::{Outcome, as_list, pick, same, same_json};
use crate::shell::cell_value;

pub fn life_cycle(context: &Context<'_>) -> Outcome {
    let folder = context.checkout.beside("cache");
    let run = |arguments: &[&str]| context.command(&[arguments, &["--cache-dir", &folder]].concat());
    let warm = || -> Outcome<Value> {
        let warmed = run(&["warm", "--project", "demo", "--json"])?;
        Ok(pick(&warmed, &["files", "reused"]))
    };
    let states = |arguments: &[&str]| -> Outcome<Value> {
        let rows = run(&[&["cache"], arguments, &["--json"]].concat())?;
        Ok(as_list(&rows)?.iter().map(|row| row["state"].clone()).collect())
    };
    let expected = context.checkout.snapshot()?;
    same_json("the first warming", warm()?, json!([12, false]))?;
    same_json("the second", warm()?, json!([12, true]))?;
    same_json("the list", states(&["list"])?, json!(["complete"]))?;
    context.checkout.must_equal(&expected)?;

    let mut daemon = context.serve(&["--project", "demo", "--cache-dir", &folder])?;
    daemon.first_line()?;
    // With both language servers stopped, only the cache can answer.
    let code = "import psutil\nfor p in psutil.Process().children(recursive=True):\n\
                \x20   if 'php-serena-analyser' not in ' '.join(p.cmdline()): p.suspend()\n\
                [x.name for x in s.lsp.find_symbol('ee', substring_matching=True, include_kinds=[5]).symbols]";
    let found = context.command(&["call", "--code", code])?;
    same("a search from the cache", cell_value(&found)?, "Greeter")?;
    // Its access differs, so the daemon does not answer it.
    let code = "import os\nos.path.ismount('/cache')";
    let query = ["query", "--code", code, "--project", "demo", "--write", "--cache-dir", &folder];
    let second = context.program(&query).output()?;
    same("whether a second session has the cache", cell_value(&serde_json::from_slice(&second.stdout)?)?, "False")?;
    same("whether the first has", cell_value(&context.command(&["call", "--code", code])?)?, "True")?;
    let holder = "cache is in use by `php-serena serve`";
    same("whether the second is told why", String::from_utf8_lossy(&second.stderr).contains(holder), true)?;
    let warming = context.program(&["warm", "--project", "demo", "--cache-dir", &folder]).output()?;
    let refusal = (warming.status.code(), String::from_utf8_lossy(&warming.stderr).contains(holder));
    same("warming a cache in use", refusal, (Some(1), true))?;
    same_json("pruning while it is in use", states(&["prune", "--older-than", "0"])?, json!([]))?;
    context.command(&["stop"])?;

    context.checkout.write("demo/var/copy/new.php", "<?php\n")?;
    same_json("the list after a change under `var`", states(&["list"])?, json!(["partial"]))?;
    context.checkout.write("demo/src/Service/Robot.php", "<?php\nclass Replaced {}\n")?;
    let found = run(&["query", "get_symbols_overview", "--path", "src/Service/Robot.php", "--project", "demo"])?;
    same_json(
        "a changed file's symbols",
        serde_json::from_str(cell_value(&found)?)?,
        json!({ "Class": ["Replaced"] }),
    )?;
    same_json("pruning what is recent", states(&["prune"])?, json!([]))?;
    same_json("pruning everything", states(&["prune", "--older-than", "0"])?, json!(["removed"]))
}

/// Moving a folder changes neither the content nor the times of its files.
pub fn moved_folder(context: &Context<'_>) -> Outcome {
    let context = context.with_checkout(Checkout::with_callers(2)?);
    let cache = context.checkout.beside("cache");
    let ask_in = |folder: &str| -> Outcome {
        let mut session = context.start(&["--languages", "php", "--cache-dir", &cache])?;
        same_json("whether the session has the cache", session.value("os.path.ismount('/cache')")?, json!(true))?;
        let greeter = format!("{folder}/Greeter.php");
        let calls = json!([format!("{folder}/Caller0.php:9"), format!("{folder}/Caller1.php:9")]);
        same_json("the references", session.references("Greeter/greet", &greeter)?, calls)?;
        // This comes from the backend's own index.
        let declaration = format!("s.lsp.find_declaration('{folder}/Caller0.php', r'(Greeter) ').symbol.relative_path");
        same_json("the declaration", session.value(&declaration)?, json!(greeter))?;
        session.end()
    };
    ask_in("src")?;
    fs_err::rename(context.checkout.root.join("src"), context.checkout.root.join("lib"))?;
    ask_in("lib")
}
