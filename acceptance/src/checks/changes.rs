//! What a reply says about edits, and edits that are not ours.

use std::time::SystemTime;

use serde_json::json;

use crate::context::Context;
use crate::fixture::{BANNER, FORMAT, GREET, GREETER, greet_uses, greet_uses_in_demo};
use crate::outcome::{Outcome, same_json};

pub fn reported(context: &Context<'_>) -> Outcome {
    context.checkout.write_program("crlf.php", "<?php\r\necho 'old';\r\n")?;
    context.checkout.write("latin.php", b"<?php\necho 'caf\xe9', 'old';\n")?;
    let mut expected = context.checkout.snapshot()?;
    let mut session = context.start(&["--write"])?;
    let both =
        session.reply("for name in 'crlf.php', 'latin.php': s.edit.replace_content(name, 'old', 'new', 'literal')")?;
    same_json("two edits", both, json!([false, "None", "Changed files:\ncrlf.php\nlatin.php"]))?;
    expected.replace("crlf.php", "old", "new")?;
    expected.replace("latin.php", "old", "new")?;
    context.checkout.must_equal(&expected)?;

    context.checkout.write("by-an-editor.php", "<?php }")?;
    same_json("a cell that only reads", session.reply("len(open('crlf.php').read())")?, json!([false, "18"]))?;
    let breaking = session.reply("s.edit.replace_content('crlf.php', 'echo', 'echo )', 'literal')")?;
    let broken = "The changes are on disk, and these files do not parse:\ncrlf.php:2: Unmatched ')'";
    same_json("an edit that breaks a file", breaking, json!([true, "OK", "Changed files:\ncrlf.php", broken]))?;
    let others = session.reply("import os\nos.system('rm latin.php')\nopen('demo/vendor/note', 'w').close()")?;
    same_json(
        "a program's change, and an ignored file",
        others,
        json!([false, "None", "Changed files:\ndemo/vendor/note\nlatin.php"]),
    )?;
    session.end()
}

pub fn from_outside(context: &Context<'_>) -> Outcome {
    let checkout = &context.checkout;
    let added = "demo/src/cache/added.php";
    let caller = |blank_lines: &str| {
        format!("<?php\n{blank_lines}function added(\\App\\Service\\Greeter $greeter) {{ $greeter->greet(''); }}\n")
    };
    let uses_with_added = |line: u32| json!([greet_uses_in_demo(), vec![format!("{added}:{line}")]].concat());
    let mut session = context.start(&[])?;
    same_json("at first", session.references(GREET, GREETER)?, json!(greet_uses()))?;
    session.references("shout", FORMAT)?;

    checkout.write(added, caller(""))?;
    checkout.write("demo/src/example.md", caller(""))?;
    fs_err::remove_file(checkout.root.join(BANNER))?;
    same_json(
        "one added, one removed, and one that only quotes PHP",
        session.references(GREET, GREETER)?,
        uses_with_added(2),
    )?;
    checkout.write(added, caller("\n"))?;
    std::fs::File::open(checkout.root.join(added))?.set_modified(SystemTime::UNIX_EPOCH)?;
    same_json("one replaced by an older one", session.references(GREET, GREETER)?, uses_with_added(3))?;

    fs_err::remove_dir_all(checkout.root.join("demo/assets/controllers"))?;
    checkout.write("demo/assets/new.js", "import { shout } from './lib/format.js';\n")?;
    same_json("JavaScript", session.references("shout", FORMAT)?, json!(["demo/assets/new.js:1"]))?;
    same_json("a search", session.symbols("added")?, json!([format!("{added} added")]))?;
    checkout.write("demo/src/.gitignore", "/cache\n")?;
    same_json("a new ignore rule", session.references(GREET, GREETER)?, json!(greet_uses_in_demo()))?;
    session.end()
}

pub fn ignored(context: &Context<'_>) -> Outcome {
    let mut session = context.start(&["--write", "--project", "demo"])?;
    let script = "echo '<?php }' >vendor/autoload.php; rm vendor/composer/LICENSE; mkdir -p var/cache; \
                  touch var/cache/a var/b src/c ../recipes/d; ln -s /etc link";
    let reply = session.reply(&format!("import os\nos.system({script:?})"))?;
    let files = "Changed files:\nsrc/c\n../recipes/d\nlink\nvar/b\nvendor/autoload.php\nvendor/composer/LICENSE";
    same_json("a program's changes", reply, json!([false, "0", files]))?;
    session.end()
}
