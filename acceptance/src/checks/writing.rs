//! Edits that meet a link, a large file, another encoding, a full disk, or new text that does not parse.

use std::os::unix::fs::symlink;

use serde_json::json;

use super::atomicity::{WRITE, must_refuse};
use crate::checkout::Checkout;
use crate::context::Context;
use crate::outcome::{Outcome, ensure, must_contain, same, same_json};

/// Two of these are more than `undo` holds in memory.
const LARGE_BYTES: usize = 150_000_000;

/// The container's `/dev/shm` is a small file system of its own, which a cell can fill.
const ON_A_FULL_DISK: &str = r"
import contextlib, os
from php_serena_plugin.editing.editor import Editor
editor = Editor('/dev/shm', '/dev/shm', 'utf-8', print, print)
def edit(name, content):
    plan = editor.plan()
    plan.write(plan.read(name), content) if content else plan.delete(plan.read(name))
    editor.apply(plan)
def fill():
    with contextlib.suppress(OSError), open('/dev/shm/filler', 'ab', buffering=0) as filler:
        while True: filler.write(bytes(1 << 20))
with open('/dev/shm/a', 'w') as file: file.write('old')
";

pub fn links_and_forms(context: &Context<'_>) -> Outcome {
    let context = context.with_checkout(Checkout::with_callers(1)?);
    let checkout = &context.checkout;
    checkout.write("config/bundles.php", "<?php return [];\n")?;
    checkout.write("lib/Thing.php", "<?php\nnamespace App;\nclass Thing {}\n")?;
    checkout.write("src/Shop/Box.php", "<?php\nnamespace App\\Shop;\nclass Box {}\n")?;
    checkout.write("templates/page.html.twig", "page\n")?;
    for (target, link) in [
        ("../lib/Thing.php", "src/Thing.php"),
        ("../src/Shop/Box.php", "lib/Box.php"),
        ("page.html.twig", "templates/alias.html.twig"),
    ] {
        symlink(target, checkout.root.join(link))?;
    }
    checkout.write("forms.txt", b"one\r\ncaf\xe9\r\n")?;
    checkout.write("marked.txt", "\u{feff}one\n")?;
    let mut expected = checkout.snapshot()?;
    let mut session = context.start(&WRITE)?;
    for (cell, link) in [
        ("s.lsp.rename_symbol('Thing', 'src/Thing.php', 'Item')", "src/Thing.php"),
        ("s.lsp.safe_delete_symbol('Thing', 'lib/Thing.php')", "src/Thing.php"),
        (r"s.lsp.move_namespace(r'App\Shop', r'App\Store')", "lib/Box.php"),
        ("s.symfony.rename('template', 'page.html.twig', 'leaf.html.twig')", "templates/alias.html.twig"),
    ] {
        must_contain("the refusal", &session.error(cell)?, &format!("a link would lead nowhere: `{link}`"))?;
    }
    checkout.must_equal(&expected)?;

    session.text("s.fs.create_text_file('forms.txt', s.fs.read_file('forms.txt').text.replace('one', 'one\\ntwo'))")?;
    session.text("s.fs.create_text_file('marked.txt', 'two\\n')")?;
    expected.replace("forms.txt", "one", "one\r\ntwo")?;
    expected.replace("marked.txt", "one", "two")?;
    checkout.must_equal(&expected)?;
    session.end()
}

pub fn unparsable_text(context: &Context<'_>) -> Outcome {
    let context = context.with_checkout(Checkout::with_callers(0)?);
    context.checkout.write("a.js", "function first() {}\n")?;
    let mut expected = context.checkout.snapshot()?;
    let mut session = context.start(&["--write"])?;
    must_refuse(
        &mut session,
        "s.edit.replace_symbol_body('Greeter::greet', body='function greet() { ) }')",
        "with the new text, the file would not parse: src/Greeter.php:7: Unclosed '{' does not match ')'",
    )?;
    let opening = "s.edit.insert_before_symbol('first', 'a.js', 'if (true) {')";
    must_contain("the refusal", &session.error(opening)?, "would not parse: a.js:")?;
    context.checkout.must_equal(&expected)?;

    session.text(&format!(
        "with s.edit.transaction():\n    {opening}\n    s.edit.replace_content('a.js', '{{}}', '{{}} }}', 'literal')"
    ))?;
    expected.replace("a.js", "function first() {}", "if (true) {\n\nfunction first() {} }")?;
    context.checkout.must_equal(&expected)?;
    session.end()
}

pub fn space(context: &Context<'_>) -> Outcome {
    let context = context.with_checkout(Checkout::with_callers(1)?);
    let checkout = &context.checkout;
    let large_files = [("first.bin", b'1'), ("second.bin", b'2')];
    for (name, byte) in large_files {
        checkout.write(name, vec![byte; LARGE_BYTES])?;
    }
    let mut session = context.start(&WRITE)?;
    session.text("s.fs.delete_file('first.bin'), s.fs.delete_file('second.bin')")?;
    same("the entries beside `src` and the manifest", fs_err::read_dir(&checkout.root)?.count(), 2)?;
    session.text("s.edit.undo(), s.edit.undo()")?;
    for (name, byte) in large_files {
        let is_restored = fs_err::read(checkout.root.join(name))? == vec![byte; LARGE_BYTES];
        ensure(is_restored, format!("`{name}` is not as it was"))?;
    }

    session.text(ON_A_FULL_DISK)?;
    session.error("with editor.transaction(): edit('a', b'new'); fill(); 1 / 0")?;
    same_json("a file after a transaction filled the disk", session.value("open('/dev/shm/a').read()")?, json!("old"))?;
    let refusal = session.error("fill(); edit('a', b'new')")?;
    must_contain("the refusal", &refusal, "No space left on device, so nothing was changed. An edit needs room")?;
    session.text("edit('a', None)")?;
    same_json("the files after a deletion", session.value("os.listdir('/dev/shm')")?, json!(["filler"]))?;
    session.end()
}
