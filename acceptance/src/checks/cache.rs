//! `--cache-dir`.

use serde_json::{Value, json};

use super::shell::{Daemon, pick, value};
use crate::{Bench, Outcome, same, same_json};

pub fn life(bench: &Bench<'_>) -> Outcome {
    let folder = bench.checkout.beside("cache");
    let run = |arguments: &[&str]| bench.shell(&[arguments, &["--cache-dir", &folder]].concat());
    let warm = || -> Outcome<Value> { Ok(pick(&run(&["warm", "--project", "demo", "--json"])?, &["files", "reused"])) };
    let states = |arguments: &[&str]| -> Outcome<Value> {
        Ok(run(&[&["cache"], arguments, &["--json"]].concat())?
            .as_array()
            .into_iter()
            .flatten()
            .map(|it| it["state"].clone())
            .collect())
    };
    let expected = bench.checkout.snapshot()?;
    same_json("the first warming", warm()?, json!([12, false]))?;
    same_json("the second", warm()?, json!([12, true]))?;
    same_json("the list", states(&["list"])?, json!(["complete"]))?;
    bench.checkout.must_equal(&expected)?;

    let mut daemon = Daemon::start(bench, &["--project", "demo", "--cache-dir", &folder])?;
    daemon.first_line()?;
    // With both language servers stopped, only the cache can answer.
    let code = "import psutil\nfor p in psutil.Process().children(recursive=True):\n\
                \x20   if not p.exe().endswith('php-serena-index'): p.suspend()\n\
                [x.name for x in s.lsp.find_symbol('ee', substring_matching=True, include_kinds=[5]).symbols]";
    same("a search from the cache", value(&bench.shell(&["call", "--code", code])?), "Greeter")?;
    let second = run(&["query", "find_symbol", "A", "--project", "demo", "--write"])?;
    let said = second["error"].as_str().and_then(|text| text.split(" (process").next());
    same("what a second holder is told", said, Some("this cache is in use by `php-serena serve`"))?;
    same_json("pruning while it is in use", states(&["prune", "--older-than", "0"])?, json!([]))?;
    bench.shell(&["stop"])?;

    bench.checkout.write("demo/var/copy/new.php", "<?php\n")?;
    same_json("the list after a change under `var`", states(&["list"])?, json!(["partial"]))?;
    bench.checkout.write("demo/src/Service/Robot.php", "<?php\nclass Replaced {}\n")?;
    let found = run(&["query", "get_symbols_overview", "--path", "src/Service/Robot.php", "--project", "demo"])?;
    same_json("a changed file's symbols", serde_json::from_str(value(&found))?, json!({ "Class": ["Replaced"] }))?;
    same_json("pruning what is recent", states(&["prune"])?, json!([]))?;
    same_json("pruning everything", states(&["prune", "--older-than", "0"])?, json!(["removed"]))
}
