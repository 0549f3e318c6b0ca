//! Edits that meet KILL, git and other writers. The plugin's own tests have a model of these; here every part is real.

use std::thread;

use serde_json::json;

use super::atomicity::{CALLERS, RENAME, WRITE, rename_with};
use crate::checkout::Checkout;
use crate::context::Context;
use crate::outcome::{Outcome, ensure, must_contain, same, same_json, wait_until};
use crate::session::Session;

/// Tells the check that the cell has come far enough, and waits for its end.
const AWAIT_KILL: &str = "open('ready', 'w').close(); time.sleep(3600)";
const COMMIT: &str = "git -c user.name=Test -c user.email=test@example.invalid commit -q -a -m saved";
const TAKEN_BACK: &str = "The transaction was taken back.";

fn shell(context: &Context<'_>, script: &str) -> Outcome<String> {
    context.subject.shell(&context.checkout.root, true, &format!("cd /workspace\n{script}"))
}

fn in_repository<'a>(context: &'a Context<'_>) -> Outcome<Context<'a>> {
    let context = context.with_checkout(Checkout::with_callers(CALLERS)?);
    shell(&context, &format!("git init -q\ngit add -A\n{COMMIT}"))?;
    Ok(context)
}

/// Has the engine kill the container once `cell` is at [`AWAIT_KILL`].
fn kill_in(context: &Context<'_>, mut session: Session, cell: &str) -> Outcome {
    let id = session.text("import socket, time\nsocket.gethostname()")?;
    let ready = context.checkout.root.join("ready");
    let mut kill = context.subject.engine.command();
    kill.args(["kill", "--signal=KILL", &id]);
    let answer = thread::scope(|scope| {
        scope.spawn(|| wait_until("the cell is ready", || Ok(ready.exists() && kill.output().is_ok())).is_ok());
        session.cell(cell)
    });
    ensure(answer.is_err(), "the server has survived the cell")?;
    wait_until("the container is gone", || Ok(!context.subject.has_container(&id)?))?;
    Ok(fs_err::remove_file(ready)?)
}

/// The file that a reply says is kept for `path`.
fn kept(context: &Context<'_>, reply: &str, path: &str) -> Outcome<String> {
    let place = reply.split('`').find(|name| name.ends_with(&format!("/kept/{path}")));
    let place = place.ok_or_else(|| format!("{reply:?} names no kept version of `{path}`"))?;
    Ok(fs_err::read_to_string(context.checkout.root.join(place))?)
}

pub fn git_after_a_kill(context: &Context<'_>) -> Outcome {
    let context = in_repository(context)?;
    kill_in(&context, context.start(&WRITE)?, &rename_with("renames.trade", AWAIT_KILL))?;
    ensure(!shell(&context, "git status --porcelain")?.is_empty(), "the KILL came before the swap")?;
    shell(&context, "git reset -q --hard\ngit clean -q -fd\ngit checkout -q -b other")?;
    let mut session = context.start(&WRITE)?;
    must_contain("the next reply", &session.cell("1")?.text(), "neither completed nor taken back")?;
    same("the changes after a reset", shell(&context, "git status --porcelain --ignored")?.as_str(), "")?;

    kill_in(&context, session, &format!("with s.edit.transaction():\n    {RENAME}\n    {AWAIT_KILL}"))?;
    shell(&context, &format!("{COMMIT}\necho '// saved' >>src/Caller1.php"))?;
    let mut session = context.start(&WRITE)?;
    let reply = session.cell("1")?.text();
    same("the changes after a commit", shell(&context, "git status --porcelain")?.as_str(), " M src/Caller1.php\n")?;
    let old_file = shell(&context, "git show HEAD~:src/Caller1.php")?;
    same("the old file", kept(&context, &reply, "src/Caller1.php")?, old_file)?;
    same_json(
        "the classes, beside their kept copies",
        session.symbols("Greeter")?,
        json!(["src/Greeter.php Greeter"]),
    )?;
    session.end()
}

pub fn transactions(context: &Context<'_>) -> Outcome {
    let context = in_repository(context)?;
    let mut session = context.start(&WRITE)?;
    session.text("import os, signal, subprocess, time")?;
    let mut fail = |rest: &str| -> Outcome<String> {
        let result = session.cell(&format!("with s.edit.transaction():\n    {RENAME}\n    {rest}"))?;
        ensure(result.is_error, format!("`{rest}` did not fail"))?;
        must_contain("the reply", &result.text(), TAKEN_BACK)?;
        same(&format!("the changes after `{rest}`"), shell(&context, "git status --porcelain")?.as_str(), "")?;
        Ok(result.text())
    };

    let cleaned = fail("s.fs.move_file('src/Caller0.php', 'new/A.php'); assert os.system('git clean -q -fdx') == 1")?;
    ensure(cleaned.ends_with(TAKEN_BACK), format!("{cleaned:?} says more than that it was taken back"))?;
    let broken = fail("s.edit.replace_content('src/Caller1.php', 'return', 'return )', 'literal')")?;
    must_contain("the error", &broken, "would leave files that do not parse:\nsrc/Caller1.php:9: ")?;
    let formatted = fail("os.system('echo // formatted >>src/Greeter.php'); 1 / 0")?;
    let version = kept(&context, &formatted, "src/Greeter.php")?;
    ensure(version.contains("salute") && version.ends_with("// formatted\n"), format!("{version:?} was kept"))?;
    // The alarm is the cell's timeout, and the program would write the renamed file again after a rollback.
    let rewriting = "cp src/Greeter.php /tmp/copy; while :; do cat /tmp/copy >src/Greeter.php; done";
    fail(&format!(
        "subprocess.Popen({rewriting:?}, shell=True); time.sleep(0.5); signal.raise_signal(signal.SIGALRM)"
    ))?;

    context.checkout.write("src/Draft.php", "<?php one )")?;
    session.cell("with s.edit.transaction(): s.edit.replace_content('src/Draft.php', 'one', 'two', 'literal')")?;
    let draft = fs_err::read_to_string(context.checkout.root.join("src/Draft.php"))?;
    same("a file that did not parse before either", draft.as_str(), "<?php two )")?;
    session.end()
}

pub fn late_writers(context: &Context<'_>) -> Outcome {
    let context = context.with_checkout(Checkout::with_callers(1)?);
    let checkout = &context.checkout;
    let mut session = context.start(&WRITE)?;
    // Each writer waits for a file in `.git`, which no reply lists.
    checkout.write(".git/HEAD", "")?;
    let define = "import os, signal, threading, time\n\
                  def write_late(name):\n    while not os.path.exists(f'.git/{name}'): time.sleep(0.05)\n    \
                  open(name, 'w').close()";
    session.text(define)?;
    for (name, cell) in [
        ("program", "os.system('(until [ -e .git/program ]; do sleep 0.05; done; touch program) &')"),
        ("thread", "threading.Thread(target=write_late, args=['thread']).start()"),
    ] {
        session.text(cell)?;
        same_json("a cell while it waits", session.reply("1")?, json!([false, "1"]))?;
        checkout.write(&format!(".git/{name}"), "")?;
        wait_until(&format!("the {name} has written"), || Ok(checkout.root.join(name).exists()))?;
        same_json("the next reply", session.reply("1")?, json!([false, "1", format!("Changed files:\n{name}")]))?;
    }

    let start = "thread = threading.Thread(target=write_late, args=['stopped'])\nthread.start()";
    session.error(&format!("{start}\nsignal.raise_signal(signal.SIGALRM)"))?;
    checkout.write(".git/stopped", "")?;
    session.text("thread.join()\ns.lsp.restart_language_server()")?;
    ensure(!checkout.root.join("stopped").exists(), "the thread of a cell that timed out has written")?;
    let idle = session.cell("1")?;
    same_json("what is left running", idle.meta["php-serena/running"].clone(), json!(null))?;
    checkout.write("by-an-editor", "")?;
    same_json("a reply once nothing runs", session.reply("1")?, json!([false, "1"]))?;
    session.end()
}
