//! An edit is whole or nothing. The plugin's own tests put a fault at every step; these do so through a real session.

use std::os::unix::fs::{PermissionsExt, symlink};

use serde_json::json;

use crate::checkout::{Checkout, Snapshot};
use crate::context::Context;
use crate::outcome::{Outcome, as_text, ensure, must_contain, same, same_json};
use crate::session::Session;

pub const CALLERS: usize = 20;
pub const RENAME: &str = "s.lsp.rename_symbol('Greeter/greet', 'src/Greeter.php', 'salute')";
const PREVIEW: &str = "s.lsp.rename_symbol('Greeter/greet', 'src/Greeter.php', 'salute', preview=True).diff";
pub const WRITE: [&str; 3] = ["--write", "--languages", "php"];

/// A cell that renames, and runs `fault` just before the tenth call of a function of the editing package.
pub fn rename_with(function: &str, fault: &str) -> String {
    format!(
        "import itertools, os, signal, time\nfrom unittest import mock\nfrom php_serena_plugin.editing import renames, staging\n\
         calls, real = itertools.count(1), {function}\n\
         def faulty(*arguments):\n    if next(calls) == 10: {fault}\n    return real(*arguments)\n\
         with mock.patch('php_serena_plugin.editing.{function}', faulty): {RENAME}"
    )
}

/// The project as it is, and as a rename leaves it.
fn before_and_after(checkout: &Checkout) -> Outcome<(Snapshot, Snapshot)> {
    let before = checkout.snapshot()?;
    let mut after = before.clone();
    after.replace("src/Greeter.php", "greet(", "salute(")?;
    for number in 0..CALLERS {
        after.replace(&format!("src/Caller{number}.php"), "greet(", "salute(")?;
    }
    Ok((before, after))
}

pub fn must_refuse(session: &mut Session, cell: &str, reason: &str) -> Outcome {
    same("the refusal", session.error(cell)?, format!("ValueError: {reason}. Nothing was changed."))
}

pub fn refusals(context: &Context<'_>) -> Outcome {
    let context = context.with_checkout(Checkout::with_callers(CALLERS)?);
    let checkout = &context.checkout;
    // In the order of names, so that every other file is handled before it.
    let last = "src/Caller9.php";
    symlink("Caller1.php", checkout.root.join("src/Link.php"))?;
    checkout
        .write("src/Latin.php", b"<?php // caf\xe9\nfunction latin(App\\Greeter $greeter) { $greeter->greet(); }\n")?;
    let mut expected = checkout.snapshot()?;
    let mut session = context.start(&WRITE)?;

    for (name, reason) in [("grüßen", "is in utf-8 and `src/Latin.php` is in latin-1"), ("挨拶", "is in latin-1")] {
        let error = session.error(&RENAME.replace("salute", name))?;
        must_contain("the refusal", &error, reason)?;
    }
    let mode = checkout.root.join(last).metadata()?.permissions().mode();
    checkout.set_mode(last, 0o444)?;
    must_refuse(&mut session, RENAME, &format!("`{last}` is read-only"))?;
    checkout.set_mode(last, mode)?;

    let limited = "import resource, signal\nsignal.signal(signal.SIGXFSZ, signal.SIG_IGN)\n\
                   resource.setrlimit(resource.RLIMIT_FSIZE, (100, -1))\n\
                   try: s.fs.create_text_file('src/Greeter.php', 200 * 'x')\n\
                   finally: resource.setrlimit(resource.RLIMIT_FSIZE, (-1, -1))";
    same(
        "a write that finds no room",
        session.error(limited)?.as_str(),
        "OSError: [Errno 27] File too large, so nothing was changed",
    )?;
    checkout.must_equal(&expected)?;

    let saving = rename_with("renames.trade", &format!("open({last:?}, 'a').write('// saved')"));
    must_refuse(&mut session, &saving, &format!("`{last}` has changed since it was read"))?;
    expected.replace(last, "    }\n}\n", "    }\n}\n// saved")?;
    checkout.must_equal(&expected)?;

    fs_err::hard_link(checkout.root.join(last), checkout.beside("twin"))?;
    let reply = session.cell(RENAME)?.text();
    must_contain("the reply", &reply, "`src/Caller9.php` had other hard links")?;
    let linked = fs_err::read_to_string(checkout.root.join("src/Link.php"))?;
    same("the calls in a file that a link leads to", linked.matches("->salute()").count(), 1)?;
    session.end()
}

pub fn interruptions(context: &Context<'_>) -> Outcome {
    let context = context.with_checkout(Checkout::with_callers(CALLERS)?);
    let (before, after) = before_and_after(&context.checkout)?;
    let alarm = "signal.raise_signal(signal.SIGALRM)";
    let mut session = context.start(&WRITE)?;
    session.error(&rename_with("staging.digest", alarm))?;
    context.checkout.must_equal(&before)?;
    session.cell(&rename_with("renames.trade", alarm))?;
    context.checkout.must_equal(&after)?;
    session.text("s.edit.undo()")?;

    let terminated = session.cell(&rename_with("renames.trade", "signal.raise_signal(signal.SIGTERM)"));
    ensure(terminated.is_err(), "TERM did not end the server")?;
    context.checkout.must_equal(&after)
}

pub fn killed(context: &Context<'_>) -> Outcome {
    let context = context.with_checkout(Checkout::with_callers(CALLERS)?);
    let (before, after) = before_and_after(&context.checkout)?;
    let in_transaction = format!("import os\nwith s.edit.transaction():\n    {RENAME}\n    os._exit(137)");
    for (cell, outcome, expected) in [
        (in_transaction, "was taken back.", &before),
        (rename_with("renames.trade", "os._exit(137)"), "is now completed.", &after),
    ] {
        let has_died = context.start(&WRITE)?.cell(&cell).is_err();
        ensure(has_died, "the server has survived the cell")?;
        let mut next = context.start(&WRITE)?;
        let note = format!("An earlier session was killed in an edit of {} files. That edit {outcome}", CALLERS + 1);
        same_json("the next session's first reply", next.reply("1")?, json!([false, "1", note]))?;
        next.end()?;
        context.checkout.must_equal(expected)?;
    }
    Ok(())
}

pub fn preview_and_undo(context: &Context<'_>) -> Outcome {
    let context = context.with_checkout(Checkout::with_callers(CALLERS)?);
    let checkout = &context.checkout;
    checkout.write_program("run.sh", "true\n")?;
    let (before, after) = before_and_after(checkout)?;
    let mut reading = context.start(&["--languages", "php"])?;
    let diff = reading.value(PREVIEW)?;
    reading.end()?;
    checkout.must_equal(&before)?;
    // Git is the judge of the diff.
    checkout.write("rename.diff", as_text(&diff)?)?;
    context.subject.shell(&checkout.root, true, "cd /workspace; git apply rename.diff; rm rename.diff")?;
    checkout.must_equal(&after)?;

    let mut session = context.start(&WRITE)?;
    let three_edits = "s.lsp.rename_symbol('Greeter', 'src/Greeter.php', r'App\\Deep\\Host')\n    \
                 s.fs.move_file('run.sh', 'bin/run.sh')\n    s.fs.delete_file('src/Caller0.php')";
    let failed = session.reply(&format!("with s.edit.transaction():\n    {three_edits}\n    1 / 0"))?;
    same_json("a transaction that fails", failed[2].clone(), json!("The transaction was taken back."))?;
    checkout.must_equal(&after)?;
    session.text(&format!("with s.edit.transaction():\n    {three_edits}"))?;
    session.text("s.edit.replace_in_files('salute', 'wave', 'literal')")?;
    let edited = fs_err::read(checkout.root.join("src/Caller1.php"))?;
    checkout.write("src/Caller1.php", "<?php // saved")?;
    must_refuse(&mut session, "s.edit.undo()", "`src/Caller1.php` has changed since it was read")?;
    checkout.write("src/Caller1.php", edited)?;
    session.text("s.edit.undo(), s.edit.undo()")?;
    checkout.must_equal(&after)?;
    must_refuse(&mut session, "s.edit.undo()", "this session has no operation left to undo")?;
    session.end()
}
