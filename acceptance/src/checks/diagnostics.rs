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

const USED_CLASSES: [(&str, &str); 4] = [
    (
        "src/Box.php",
        "<?php namespace App;\nconst MOST = 1;\nclass Box {\n    public function __construct() {}\n    \
         public function open(int $lid): int { return 1; }\n    public static function make(): void {}\n    \
         public function shut(): void {}\n}",
    ),
    (
        "src/Crate.php",
        "<?php namespace App;\nclass Crate extends Box {\n    public function open(int $lid): int { return 2; }\n}",
    ),
    (
        "main.php",
        "<?php namespace App;\nrequire 'src/Box.php';\nrequire 'src/Crate.php';\n$box = new Box();\n\
         $box->open(lid: MOST);\nBox::make();\n\\call_user_func([$box, 'shut']);",
    ),
    ("src/never.php", "<?php touch('/tmp/was-run'); final class Never extends \\App\\Box {}"),
];

/// The edits that PHP and `newly_broken` disagree on, and how many of them all PHP rejects.
const VERDICTS: &str = r#"
import json, os, subprocess
edits = [
    ("class Box", "final class Box"), ("class Box", "abstract class Box"), ("int $lid", "int $lid, int $more = 0"),
    ("): int { return 1", "): string { return '1'"), ("public function open", "final public function open"),
    ("$lid", "$top"), ("static function", "function"), ("public function __construct", "private function __construct"),
    ("MOST", "LIMIT"), ("shut", "close"), ("return 1", "return 3"), ("shut()", "shut(int $how = 0)"),
]
disagreements, rejected = [], 0
for old, new in edits:
    s.edit.replace_content("src/Box.php", old, new, "literal")
    fails = subprocess.run(["php", "main.php"], capture_output=True).returncode != 0
    rejected += fails
    if fails != bool(s.lsp.newly_broken()):
        disagreements.append(new)
    s.edit.undo()
json.dumps([disagreements, rejected, os.path.exists("/tmp/was-run")])"#;

pub fn beside_php(context: &Context<'_>) -> Outcome {
    let context = context.with_checkout(Checkout::empty()?);
    for (path, text) in USED_CLASSES {
        context.checkout.write(path, text)?;
    }
    let mut session = context.start(&["--write", "--languages", "php"])?;
    let verdicts = serde_json::from_str(&session.text(VERDICTS)?)?;
    same_json("disagreements, rejections, and whether project code ran", verdicts, json!([[], 10, false]))?;
    session.end()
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
