//! What a reply says about edits, and edits that are not ours.

use std::time::SystemTime;

use serde_json::json;

use super::{BANNER, CONTROLLER, GREETER, RECEPTION};
use crate::{Bench, Outcome, same_json};

pub fn reported(bench: &Bench<'_>) -> Outcome {
    bench.checkout.write_program("crlf.php", "<?php\r\necho 'old';\r\n")?;
    bench.checkout.write("latin.php", b"<?php\necho 'caf\xe9', 'old';\n")?;
    let mut expected = bench.checkout.snapshot()?;
    let mut session = bench.start(&["--write"])?;
    let both =
        session.reply("for name in 'crlf.php', 'latin.php': s.edit.replace_content(name, 'old', 'new', 'literal')")?;
    same_json("two edits", both, json!([false, "None", "Changed files:\ncrlf.php\nlatin.php"]))?;
    ["crlf.php", "latin.php"].iter().try_for_each(|path| expected.replace(path, "old", "new"))?;
    bench.checkout.must_equal(&expected)?;

    bench.checkout.write("by-an-editor.php", "<?php }")?;
    same_json("a cell that only reads", session.reply("len(open('crlf.php').read())")?, json!([false, "18"]))?;
    let breaking = session.reply("s.edit.replace_content('crlf.php', 'echo', 'echo )', 'literal')")?;
    let broken = "The changes are on disk, and these files do not parse:\ncrlf.php, line 2: Unmatched ')'";
    same_json("an edit that breaks a file", breaking, json!([true, "OK", "Changed files:\ncrlf.php", broken]))?;
    let others = session.reply("import os\nos.system('rm latin.php')\nopen('demo/vendor/note', 'w').close()")?;
    same_json(
        "a program's change, and an ignored file",
        others,
        json!([false, "None", "Changed files:\ndemo/vendor/note\nlatin.php"]),
    )?;
    session.end().map(drop)
}

pub fn leftovers(bench: &Bench<'_>) -> Outcome {
    bench.checkout.write("demo/templates/a.twig", "{{ greeter.greet('x') }} {{ greeting }} {{ path('desk') }}\n")?;
    bench.checkout.write("demo/config/a.yaml", "calls:\n  - greet: []\n")?;
    let code = "<?php\nfunction f($unknown, \\App\\Service\\Robot $robot, $greet)\n{\n    $unknown->greet();\n    \
                $robot->greet('');\n    return 'greet';\n}\n";
    bench.checkout.write("demo/src/a.php", code)?;
    let mut session = bench.start(&["--write"])?;
    let cell = format!("s.lsp.rename_symbol('Greeter/greet', {GREETER:?}, 'salute')");
    let session_id = session.instructions.structured_content["session_id"].clone();
    let call = json!({ "name": "serena_repl", "arguments": { "session": session_id, "code": cell } });
    let renamed = session.client.request("tools/call", call)?;
    let value = [
        "These places may use `greet`, and were not changed. Read each. `rename_uncertain` renames those that you choose:",
        "demo/src/a.php:4: $unknown->greet();  [the receiver's type is unknown]",
        "demo/templates/a.twig:1: {{ greeter.greet('x') }} {{ greeting }} {{ path('desk') }}  [by convention: twig attribute]",
        "demo/config/a.yaml:2: - greet: []  [configuration may name it]",
        "demo/src/a.php:6: return 'greet';  [a string may name it]",
        "Successfully renamed 'Greeter/greet' to 'salute' (4 changes applied)",
    ];
    same_json("the rename's value", renamed["content"][0]["text"].clone(), json!(value.join("\n")))?;
    same_json(
        "its files",
        renamed["_meta"]["php-serena/changed"].clone(),
        json!([CONTROLLER, GREETER, RECEPTION, BANNER]),
    )?;
    let first = json!({ "file": "demo/src/a.php", "line": 4, "reason": "the receiver's type is unknown", "source": "$unknown->greet();" });
    same_json("its first uncertain place", renamed["_meta"]["php-serena/uncertain"][0].clone(), first)?;

    let moved = session.reply("s.lsp.rename_symbol('Robot', 'demo/src/Service/Robot.php', 'Android')")?;
    let files = "Changed files:\ndemo/src/Service/Android.php\ndemo/src/Service/Reception.php\ndemo/src/Service/Robot.php\ndemo/src/a.php";
    same_json("a class's rename", json!([moved[0], moved[2]]), json!([false, files]))?;
    same_json("the class", session.symbols("Android")?, json!(["demo/src/Service/Android.php Android"]))?;
    session.end().map(drop)
}

pub fn from_outside(bench: &Bench<'_>) -> Outcome {
    let (checkout, added) = (&bench.checkout, "demo/src/cache/added.php");
    let caller =
        |blank: &str| format!("<?php\n{blank}function added(\\App\\Service\\Greeter $it) {{ $it->greet(''); }}\n");
    let with = |line: u32| json!([bench.probe().in_demo(), vec![format!("{added}:{line}")]].concat());
    let mut session = bench.start(&[])?;
    same_json("at first", session.probe()?, json!(bench.probe().uses))?;
    session.references("shout", "demo/assets/lib/format.js")?;

    checkout.write(added, caller(""))?;
    checkout.write("demo/src/example.md", caller(""))?;
    fs_err::remove_file(checkout.root.join(BANNER))?;
    same_json("one added, one removed, and one that only quotes PHP", session.probe()?, with(2))?;
    checkout.write(added, caller("\n"))?;
    std::fs::File::open(checkout.root.join(added))?.set_modified(SystemTime::UNIX_EPOCH)?;
    same_json("one replaced by an older one", session.probe()?, with(3))?;

    fs_err::remove_dir_all(checkout.root.join("demo/assets/controllers"))?;
    checkout.write("demo/assets/new.js", "import { shout } from './lib/format.js';\n")?;
    same_json(
        "JavaScript",
        session.references("shout", "demo/assets/lib/format.js")?,
        json!(["demo/assets/new.js:1"]),
    )?;
    same_json("a search", session.symbols("added")?, json!([format!("{added} added")]))?;
    checkout.write("demo/src/.gitignore", "/cache\n")?;
    same_json("a new ignore rule", session.probe()?, json!(bench.probe().in_demo()))?;
    session.end().map(drop)
}
