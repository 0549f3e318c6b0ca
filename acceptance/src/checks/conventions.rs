//! What an agent sees of Symfony's conventions.

use serde_json::{Value, json};

use super::shell::{pick, value};
use super::{CONTROLLER, GREETER};
use crate::{Bench, Outcome, same, same_json};

const COUNTER: &str = "demo/assets/controllers/counter_controller.js";
const PAGE: &str = "demo/templates/lab/index.html.twig";
const BRIEF: &str =
    "brief = lambda answer: [f'{it[\"file\"]}:{it[\"line\"]} {it[\"kind\"]}' for it in answer['results']]";

pub fn usages(bench: &Bench<'_>) -> Outcome {
    let mut session = bench.start(&["--write"])?;
    let listed = session.instructions.text().lines().any(|line| line.starts_with("s.symfony: "));
    same("whether the instructions list the facade", listed, true)?;
    let documentation = session.text("s.info('symfony.usages')")?;
    same(
        "its documentation",
        documentation.lines().next(),
        Some("symfony.usages(symbol: str, path: str) -> SymfonyAnswer"),
    )?;
    session.text(BRIEF)?;
    let mut uses = |symbol: &str, path: &str| session.value(&format!("brief(s.symfony.usages({symbol:?}, {path:?}))"));
    let desk = [format!("{CONTROLLER}:29 route"), format!("{PAGE}:5 route name")];
    same_json("a controller", uses("desk", CONTROLLER)?, json!(desk))?;
    same_json("an action", uses("increment", COUNTER)?, json!([format!("{PAGE}:5 stimulus action")]))?;
    let mut explicit = bench.probe().uses;
    explicit.sort_by_key(|place| place.split_once(':').map(|(file, line)| (file.to_owned(), line.parse::<u32>().ok())));
    let explicit: Vec<_> = explicit.iter().map(|place| format!("{place} reference")).collect();
    same_json("explicit uses", uses(bench.probe().symbol, GREETER)?, json!(explicit))?;

    let unused = session.reply(&format!("s.lsp.find_referencing_symbols('increment', {COUNTER:?})"))?;
    let note = format!(
        "`default/increment` has no explicit reference, but is used by convention: stimulus action, at {PAGE}:5. \
         `s.symfony.usages('default/increment', '{COUNTER}')` lists every use."
    );
    same_json("an action's references", unused, json!([false, "{}", note]))?;
    bench.checkout.write("demo/src/Dead.php", "<?php\n\nnamespace App;\n\nclass Dead\n{\n}\n")?;
    same_json(
        "dead code's",
        session.reply("s.lsp.find_referencing_symbols('Dead', 'demo/src/Dead.php')")?,
        json!([false, "{}"]),
    )?;
    let refused = session.value(&format!("s.lsp.safe_delete_symbol('desk', {CONTROLLER:?}).uncertain"))?;
    let reasons: Vec<_> =
        refused.as_array().into_iter().flatten().map(|it| pick(it, &["file", "line", "reason"])).collect();
    let expected = json!([[CONTROLLER, 29, "by convention: route"], [PAGE, 5, "by convention: route name"]]);
    same_json("what keeps a controller from being deleted", json!(reasons), expected)?;
    session.end().map(drop)
}

pub fn check(bench: &Bench<'_>) -> Outcome {
    let bench = bench.on_conventions()?;
    let mut session = bench.start(&["--write"])?;
    session.text(BRIEF)?;
    same_json("at first", session.value("brief(s.symfony.check())")?, json!([]))?;
    let unresolved = "[f'{it[\"file\"]}:{it[\"line\"]}' for it in s.symfony.check()['unresolved']]";
    let computed =
        ["src/Controller/BlogController.php:38", "templates/blog/list.html.twig:7", "templates/blog/show.html.twig:9"];
    same_json("what is computed", session.value(unresolved)?, json!(computed))?;

    session.text("s.edit.replace_content('assets/saving.js', 'save()', 'store()', 'literal')")?;
    session.text("s.edit.replace_content('config/services.yaml', 'app.clock:', 'app.time:', 'literal')")?;
    fs_err::remove_file(bench.checkout.root.join("themes/admin/home.html.twig"))?;
    bench.checkout.write("templates/new.html.twig", "{{ path('blog_shwo') }}\n{% if %}")?;
    let broken = json!([
        "src/Admin/Dashboard.php:14 missing template",
        "src/Admin/Dashboard.php:20 unknown service",
        "templates/blog/show.html.twig:10 unknown Stimulus action",
        "templates/new.html.twig:1 unknown route",
    ]);
    same_json("after edits from inside and outside", session.value("brief(s.symfony.check())")?, broken)?;
    let (checked, routes) = (session.value("s.symfony.check()")?, session.value("s.symfony.routes()")?);
    same_json(
        "what does not parse",
        pick(&checked["unparsable"][0], &["file", "line"]),
        json!(["templates/new.html.twig", 2]),
    )?;
    let uses = session.value("s.symfony.usages('Post/getTitle', 'src/Entity/Post.php')")?;
    session.end()?;

    let usages = &["usages", "Post/getTitle", "--path", "src/Entity/Post.php"][..];
    for (arguments, expected) in [(&["check"][..], checked), (&["routes"], routes), (usages, uses)] {
        let answer = bench.shell(&[&["query", "symfony"], arguments, &["--languages", "php"]].concat())?;
        same_json(
            &format!("`{}` from the shell", arguments[0]),
            serde_json::from_str::<Value>(value(&answer))?,
            expected,
        )?;
    }
    Ok(())
}
