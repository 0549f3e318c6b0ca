//! Diagnostics of many files, and what a session's edits have broken.

use serde_json::json;

use crate::checkout::Checkout;
use crate::context::Context;
use crate::outcome::{Outcome, must_contain, same_json};

const FILES: [(&str, &str); 9] = [
    ("composer.json", r#"{"autoload": {"psr-4": {"App\\": "src/"}}}"#),
    ("config/bundles.php", "<?php return [];"),
    ("templates/base.html.twig", ""),
    ("templates/page.html.twig", "{% extends 'base.html.twig' %}\n{% include 'never.html.twig' %}"),
    ("src/Light.php", "<?php\nnamespace App;\ninterface Light {\n}\n"),
    ("src/Lamp.php", "<?php\nnamespace App;\nclass Lamp implements Light {\n    public function on(): void {}\n}\n"),
    (
        "src/Hall.php",
        "<?php\nnamespace App;\nfunction enter(Lamp $lamp): void {\n    $lamp->on();\n    $lamp->flicker();\n}\n",
    ),
    ("src/Old.php", "<?php\nnamespace App;\nclass Old {\n    public function f(): void { new Absent(); }\n}\n"),
    ("lib/count.ts", "export const count: number = 'one';\n"),
];

/// A Python expression for `FILE:LINE` of each error, sorted.
fn errors_of(rows: &str) -> String {
    format!("sorted({{f\"{{row['file']}}:{{row['line']}}\" for row in {rows} if row['severity'] == 'error'}})")
}

pub fn of_edits(context: &Context<'_>) -> Outcome {
    let context = context.with_checkout(Checkout::empty()?);
    for (path, text) in FILES {
        context.checkout.write(path, text)?;
    }
    let mut session = context.start(&["--write"])?;
    let at_first = session.value(&errors_of("s.lsp.diagnostics(['src', 'lib/count.ts'])"))?;
    same_json("the errors at first", at_first, json!(["lib/count.ts:1", "src/Hall.php:5", "src/Old.php:4"]))?;
    must_contain("a missing file", &session.error("s.lsp.diagnostics('absent.php')")?, "no file or folder")?;

    // By a call, by the cell's own code and by a program.
    session.text(
        "import os\n\
         s.edit.replace_content('src/Lamp.php', 'on()', 'on(int $level)', 'literal')\n\
         s.edit.replace_content('src/Hall.php', 'namespace App;', 'namespace App;\\n', 'literal')\n\
         s.lsp.rename_symbol('Old', 'Older')\n\
         os.remove('templates/base.html.twig')\n\
         os.system(\"sed -i 's/^}/    public function off(): void;\\\\n}/' src/Light.php\")",
    )?;
    let mut expected = vec!["src/Hall.php:5", "src/Lamp.php:3", "templates/page.html.twig:1"];
    if context.subject.backend()? != "php_phpantom" {
        must_contain("the reply", &session.text("s.lsp.newly_broken()")?, "cannot tell what was broken before")?;
        expected.extend(["src/Hall.php:6", "src/Older.php:4"]);
        expected.sort_unstable();
    }
    same_json("what the edits broke", session.value(&errors_of("s.lsp.newly_broken()"))?, json!(expected))?;
    session.end()
}
