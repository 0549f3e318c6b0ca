//! A rename with an uncertain place writes nothing until the caller decides, through every interface.

use mcp_stdio::ToolResult;
use serde_json::{Value, json};

use crate::checkout::{Checkout, Snapshot};
use crate::context::Context;
use crate::fixture::{BANNER, CONTROLLER, GREETER, RECEPTION};
use crate::outcome::{Outcome, ensure, must_contain, pick, same, same_json};
use crate::session::first_block;

const RENAME: &str = "s.lsp.rename_symbol('Door::open', new_name='unlock')";
const DOOR: &str = "<?php\nclass Door { function open() {} }\n";
const USES: &str = "<?php\nfunction any($it) { $it->open(); }\n";

fn with_door() -> Outcome<Checkout> {
    let checkout = Checkout::empty()?;
    checkout.write("Door.php", DOOR)?;
    checkout.write("uses.php", USES)?;
    Ok(checkout)
}

fn expect_rename(expected: &mut Snapshot) -> Outcome {
    expected.replace("Door.php", "open", "unlock")?;
    expected.replace("uses.php", "open", "unlock")
}

fn must_wait(what: &str, result: &ToolResult) -> Outcome {
    let found = json!([result.is_error, result.meta.get("php-serena/kind"), result.meta.get("php-serena/changed")]);
    same_json(what, found, json!([true, "waiting", null]))
}

pub fn between_cells(context: &Context<'_>) -> Outcome {
    let checkout = &context.checkout;
    checkout.write("demo/templates/a.twig", "{{ greeter.greet('x') }} {{ greeting }} {{ path('desk') }}\n")?;
    checkout.write("demo/config/a.yaml", "calls:\n  - greet: []\n")?;
    let code = "<?php\nfunction f($unknown, \\App\\Service\\Robot $robot, $greet)\n{\n    $unknown->greet();\n    \
                $robot->greet('');\n    return 'greet';\n}\n";
    checkout.write("demo/src/a.php", code)?;
    let original = checkout.snapshot()?;
    let mut session = context.start(&["--write"])?;

    let waiting = session.cell(&format!("s.lsp.rename_symbol('Greeter/greet', {GREETER:?}, 'salute')"))?;
    must_wait("a rename with uncertain places", &waiting)?;
    let listing = [
        "The rename of `Greeter/greet` to `salute` waits for your decision. Nothing was changed.",
        "These places may use `greet`, or change with it:",
        "[the receiver's type is unknown]",
        "demo/src/a.php:4: $unknown->greet();",
        "[a template may use it]",
        "demo/templates/a.twig:1: {{ greeter.greet('x') }} {{ greeting }} {{ path('desk') }}",
        "[configuration may name it]",
        "demo/config/a.yaml:2: - greet: []",
        "[a string may name it]",
        "demo/src/a.php:6: return 'greet';",
        "Read each.",
    ];
    must_contain("its value", &first_block(&waiting)?, &listing.join("\n"))?;
    let first = json!({ "file": "demo/src/a.php", "line": 4, "reason": "the receiver's type is unknown", "source": "$unknown->greet();" });
    same_json("its first uncertain place", waiting.meta["php-serena/uncertain"][0].clone(), first)?;

    // None of these ends the wait.
    same_json("a cell that only reads", session.reply("len(s.uncertain())")?, json!([false, "4"]))?;
    must_contain("no choice", &session.error("s.edit.rename_uncertain()")?, "places")?;
    must_contain("a wrong line", &session.error("s.edit.rename_uncertain(['demo/src/a.php:5'])")?, "no uncertain")?;
    let choice = "['demo/src/a.php:4', 'demo/config/a.yaml', 'a template may use it']";
    let preview = session.text(&format!("s.edit.rename_uncertain({choice}, preview=True).diff"))?;
    must_contain("the preview", &preview, "+    $unknown->salute();")?;
    checkout.must_equal(&original)?;

    let applied = session.cell(&format!("s.edit.rename_uncertain({choice})"))?;
    let value = [
        "Successfully renamed 'Greeter/greet' to 'salute'. Changed 8 places in 7 files.",
        "These places may use `greet`, and were not changed:",
        "[a string may name it]",
        "demo/src/a.php:6: return 'greet';",
    ];
    same("the decided rename", (applied.is_error, first_block(&applied)?), (false, value.join("\n")))?;
    let changed =
        ["demo/config/a.yaml", CONTROLLER, GREETER, RECEPTION, "demo/src/a.php", "demo/templates/a.twig", BANNER];
    same_json("its files", applied.meta["php-serena/changed"].clone(), json!(changed))?;
    session.text("s.edit.undo()")?;
    checkout.must_equal(&original)?;
    must_contain("a decision after `undo`", &session.error("s.edit.rename_uncertain([])")?, "no edit waits")?;

    let moved = session.reply("s.lsp.rename_symbol('Robot', 'demo/src/Service/Robot.php', 'Android')")?;
    let files = "Changed files:\ndemo/src/Service/Robot.php -> demo/src/Service/Android.php\n\
                 demo/src/Service/Reception.php\ndemo/src/a.php";
    same_json("a class's rename", json!([moved[0], moved[2]]), json!([false, files]))?;
    same_json("the class", session.symbols("Android")?, json!(["demo/src/Service/Android.php Android"]))?;
    session.end()
}

/// A file of the plan, a file with an uncertain place, and one that the plan has never read.
pub fn outdated(context: &Context<'_>) -> Outcome {
    let context = context.with_checkout(with_door()?);
    let checkout = &context.checkout;
    let mut session = context.start(&["--write", "--languages", "php"])?;
    for (path, text) in [
        ("Door.php", format!("{DOOR}// Saved.\n")),
        ("uses.php", USES.replace("<?php\n", "<?php\n\n")),
        ("new.php", "<?php (new Door)->open();".to_owned()),
    ] {
        must_wait("the rename", &session.cell(RENAME)?)?;
        checkout.write(path, text)?;
        let expected = checkout.snapshot()?;
        let refusal = session.error("s.edit.rename_uncertain([])")?;
        must_contain("a decision on an outdated plan", &refusal, &format!("`{path}` has changed"))?;
        checkout.must_equal(&expected)?;
    }
    must_wait("the rename", &session.cell(RENAME)?)?;
    session.text("s.fs.create_text_file('other.php', '<?php class Other {}')")?;
    must_contain("a decision after another edit", &session.text("s.edit.rename_uncertain([])")?, "Successfully")?;
    session.end()
}

pub fn classic_tools(context: &Context<'_>) -> Outcome {
    let context = context.with_checkout(with_door()?);
    let mut expected = context.checkout.snapshot()?;
    let mut session = context.start(&["--write", "--languages", "php", "--interface", "tools"])?;
    let mut call = |name: &str, arguments: Value| session.client.call_tool(name, arguments);

    let waiting = call("rename_symbol", json!({ "name_path": "Door::open", "new_name": "unlock" }))?;
    must_wait("the tool", &waiting)?;
    ensure(!waiting.text().contains("`s."), format!("a call of the REPL is named in {}", waiting.text()))?;
    ensure(call("rename_uncertain", json!({}))?.is_error, "`rename_uncertain` ran without a choice")?;
    context.checkout.must_equal(&expected)?;
    same("the decision's `isError`", call("rename_uncertain", json!({ "places": ["uses.php:2"] }))?.is_error, false)?;
    expect_rename(&mut expected)?;
    context.checkout.must_equal(&expected)?;

    let decided = call("rename_symbol", json!({ "name_path": "Door::unlock", "new_name": "open", "take": [] }))?;
    same("`isError` with `take`", decided.is_error, false)?;
    expected.replace("Door.php", "unlock", "open")?;
    session.end()?;
    context.checkout.must_equal(&expected)
}

pub fn shell(context: &Context<'_>) -> Outcome {
    let context = context.with_checkout(with_door()?);
    let original = context.checkout.snapshot()?;
    let verdict = |arguments: &[&str]| -> Outcome<Value> {
        let answer = context.command(arguments)?;
        Ok(pick(&answer, &["ok", "kind", "exit"]))
    };
    let (waits, succeeds) = (json!([false, "waiting", 1]), json!([true, null, 0]));
    let query = |code: &str| verdict(&["query", "repl", "--write", "--languages", "php", "--code", code]);
    same_json("a query", query(&format!("{RENAME}\n'done'"))?, waits.clone())?;
    context.checkout.must_equal(&original)?;

    let mut daemon = context.serve(&["--write", "--languages", "php"])?;
    daemon.first_line()?;
    same_json("a call", verdict(&["call", "--code", RENAME])?, waits)?;
    same_json(
        "its decision",
        verdict(&["call", "--code", "s.edit.rename_uncertain(['uses.php'])"])?,
        succeeds.clone(),
    )?;
    let mut renamed = context.checkout.snapshot()?;
    context.command(&["stop"])?;
    daemon.wait_for_exit_code()?;

    let back = "s.lsp.rename_symbol('Door::unlock', new_name='open', take=['uses.php:2'])";
    same_json("a query with `take`", query(back)?, succeeds)?;
    // This fails unless the daemon had renamed both.
    renamed.replace("Door.php", "unlock", "open")?;
    renamed.replace("uses.php", "unlock", "open")?;
    context.checkout.must_equal(&renamed)
}
