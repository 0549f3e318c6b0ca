//! What an agent sees of Symfony's conventions.

use serde_json::{Value, json};

use crate::checkout::Checkout;
use crate::context::Context;
use crate::fixture::{CONTROLLER, COUNTER, GREET, GREETER, greet_uses};
use crate::outcome::{Outcome, as_list, ensure, pick, same, same_json};
use crate::shell::cell_value;

const PAGE: &str = "demo/templates/lab/index.html.twig";
/// Defines `brief`, which gives `FILE:LINE KIND` for each result.
const BRIEF: &str =
    r#"brief = lambda answer: [f'{row["file"]}:{row["line"]} {row["kind"]}' for row in answer['results']]"#;

pub fn usages(context: &Context<'_>) -> Outcome {
    let mut session = context.start(&["--write"])?;
    let listed = session.instructions.text().lines().any(|line| line.starts_with("s.symfony: "));
    ensure(listed, "the instructions do not list `s.symfony`")?;
    let documentation = session.text("s.info('symfony.usages')")?;
    same(
        "its documentation",
        documentation.lines().next(),
        Some("symfony.usages(symbol: str, path: str = '') -> SymfonyAnswer"),
    )?;
    session.text(BRIEF)?;
    let mut uses = |symbol: &str, path: &str| session.value(&format!("brief(s.symfony.usages({symbol:?}, {path:?}))"));
    let desk = [format!("{CONTROLLER}:29 route"), format!("{PAGE}:5 route name")];
    same_json("a controller", uses("desk", CONTROLLER)?, json!(desk))?;
    same_json("an action", uses("increment", COUNTER)?, json!([format!("{PAGE}:5 stimulus action")]))?;
    let explicit: Vec<_> = greet_uses().iter().map(|place| format!("{place} reference")).collect();
    same_json("explicit uses", uses(GREET, GREETER)?, json!(explicit))?;

    let unused = session.reply(&format!("s.lsp.find_referencing_symbols('increment', {COUNTER:?})"))?;
    let note = format!(
        "`default/increment` has no explicit reference, but is used by convention: stimulus action, at {PAGE}:5. \
         `s.symfony.usages('default/increment', '{COUNTER}')` lists every use."
    );
    same_json("an action's references", unused, json!([false, "{}", note]))?;
    context.checkout.write("demo/src/Dead.php", "<?php\n\nnamespace App;\n\nclass Dead\n{\n}\n")?;
    same_json(
        "dead code's",
        session.reply("s.lsp.find_referencing_symbols('Dead', 'demo/src/Dead.php')")?,
        json!([false, "{}"]),
    )?;
    let refused = session.value(&format!("s.lsp.safe_delete_symbol('desk', {CONTROLLER:?}).uncertain"))?;
    let reasons: Vec<_> = as_list(&refused)?.iter().map(|place| pick(place, &["file", "line", "reason"])).collect();
    let expected = json!([[CONTROLLER, 29, "by convention: route"], [PAGE, 5, "by convention: route name"]]);
    same_json("what keeps a controller from being deleted", json!(reasons), expected)?;
    session.end()
}

pub fn broken_links(context: &Context<'_>) -> Outcome {
    let context = context.with_checkout(Checkout::with_conventions(context.subject)?);
    let mut session = context.start(&["--write"])?;
    session.text(BRIEF)?;
    same_json("at first", session.value("brief(s.symfony.check())")?, json!([]))?;
    let unresolved = r#"[f'{row["file"]}:{row["line"]}' for row in s.symfony.check()['unresolved']]"#;
    let computed =
        ["src/Controller/BlogController.php:38", "templates/blog/list.html.twig:7", "templates/blog/show.html.twig:9"];
    same_json("what is computed", session.value(unresolved)?, json!(computed))?;

    session.text("s.edit.replace_content('assets/saving.js', 'save()', 'store()', 'literal')")?;
    session.text("s.edit.replace_content('config/services.yaml', 'app.clock:', 'app.time:', 'literal')")?;
    fs_err::remove_file(context.checkout.root.join("themes/admin/home.html.twig"))?;
    context.checkout.write("templates/new.html.twig", "{{ path('blog_shwo') }}\n{% if %}")?;
    let broken = json!([
        "src/Admin/Dashboard.php:14 missing template",
        "src/Admin/Dashboard.php:20 unknown service",
        "templates/blog/show.html.twig:10 unknown Stimulus action",
        "templates/new.html.twig:1 unknown route",
    ]);
    same_json("after edits from inside and outside", session.value("brief(s.symfony.check())")?, broken)?;
    let checked = session.value("s.symfony.check()")?;
    let routes = session.value("s.symfony.routes()")?;
    same_json(
        "what does not parse",
        pick(&checked["unparsable"][0], &["file", "line"]),
        json!(["templates/new.html.twig", 2]),
    )?;
    let uses = session.value("s.symfony.usages('Post/getTitle', 'src/Entity/Post.php')")?;
    session.end()?;

    same_from_shell(&context, &["check"], checked)?;
    same_from_shell(&context, &["routes"], routes)?;
    same_from_shell(&context, &["usages", "Post/getTitle", "--path", "src/Entity/Post.php"], uses)
}

pub fn gate(context: &Context<'_>) -> Outcome {
    let context = context.with_checkout(Checkout::with_conventions(context.subject)?);
    let baseline = context.checkout.beside("baseline.json");
    let mut daemon = context.serve(&["--languages", "php"])?;
    daemon.first_line()?;
    let check = ["query", "symfony", "check", "--languages", "php"];
    let outcome =
        |flags: &[&str]| -> Outcome<Value> { Ok(pick(&context.command(&[&check, flags].concat())?, &["ok", "exit"])) };
    same_json("a sound application", outcome(&["--strict"])?, json!([true, 0]))?;
    context.checkout.write("templates/new.html.twig", "{{ path('blog_shwo') }}")?;
    same_json("a broken one", outcome(&["--strict"])?, json!([false, 1]))?;
    outcome(&["--write-baseline", &baseline])?;
    same_json("with its baseline", outcome(&["--strict", "--baseline", &baseline])?, json!([true, 0]))?;

    context.checkout.write("templates/new.html.twig", "{% include 'gone.twig' %}\n{{ path('blog_shwo') }}")?;
    let output = context.program(&check).args(["--strict", "--github", "--baseline", &baseline]).output()?;
    let expected = "::error file=templates/new.html.twig,line=1,title=missing template::missing template: gone.twig\n\
                    1 certain, 0 possible, 1 in the baseline, 0 gone since the baseline\n";
    same("the annotations", (output.status.code(), String::from_utf8(output.stdout)?.as_str()), (Some(1), expected))?;
    context.command(&["stop"])?;
    Ok(())
}

fn same_from_shell(context: &Context<'_>, query: &[&str], from_repl: Value) -> Outcome {
    let arguments = [&["query", "symfony"], query, &["--languages", "php"]].concat();
    let answer = context.command(&arguments)?;
    let from_shell = serde_json::from_str(cell_value(&answer)?)?;
    same_json(&format!("`{}` from the shell", query[0]), from_shell, from_repl)
}
