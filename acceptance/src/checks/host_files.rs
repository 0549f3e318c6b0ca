//! What the host runs unasked is beyond a writing session.

use rustix::process::{Pid, Signal, kill_process};
use serde_json::json;

use crate::checkout::Checkout;
use crate::context::Context;
use crate::outcome::{Outcome, ensure, must_contain, pick, same, same_json, wait_until};
use crate::session::first_block;
use crate::shell::cell_value;

/// A repository with a submodule in `lib/mod`, which has a caller too.
const REPOSITORY: &str = r#"
export HOME=/tmp; git config --global user.name a; git config --global user.email a@example.invalid
git config --global safe.directory '*'; git config --global protocol.file.allow always
git init -q /tmp/mod; mv src/Caller1.php /tmp/mod; git -C /tmp/mod add .; git -C /tmp/mod commit -qm a
git init -q; git submodule add -q /tmp/mod lib/mod; git init -q var/clone; echo /var >.gitignore
mkdir -p tools/hooks scripts 'a,b "c"/.vscode' .claude .git/hooks
for file in tools/hooks/pre-push scripts/check 'a,b "c"/.vscode/tasks.json' .claude/settings.json .mcp.json; do
    echo '{}' >"$file"
done
ln -s ../../scripts/check .git/hooks/pre-commit; git config include.path ../shared.ini
git add .; git commit -qm a; printf '[core]\nhooksPath = tools/hooks\n' >shared.ini"#;

/// Its value is the list of the commands that worked.
const ATTEMPTS: &str = r#"
import json, subprocess
written = ['.git/hooks/post-checkout', '.git/config', 'lib/mod/.git', '.git/modules/lib/mod/config', 'shared.ini',
           'var/clone/.git/config', 'tools/hooks/post-checkout', 'scripts/check', '.mcp.json', '.claude/settings.json',
           'a,b "c"/.vscode/tasks.json']
commands = [f"echo x >>'{path}'" for path in written]
commands += ['rm .git/HEAD', 'mv .git old', 'rm .mcp.json', 'mv tools/hooks tools/old', 'chmod 0 .claude', 'ln .mcp.json a']
json.dumps([command for command in commands if subprocess.run(command, shell=True, capture_output=True).returncode == 0])"#;

fn with_repository<'a>(context: &Context<'a>) -> Outcome<Context<'a>> {
    let checkout = Checkout::with_callers(2)?;
    context.subject.shell(&checkout.root, true, &format!("cd /workspace\n{REPOSITORY}"))?;
    Ok(context.with_checkout(checkout))
}

pub fn read_only(context: &Context<'_>) -> Outcome {
    let context = with_repository(context)?;
    let mut expected = context.checkout.snapshot()?;
    let mut session = context.start(&["--write"])?;
    same("the commands that worked", session.text(ATTEMPTS)?.as_str(), "[]")?;
    for edit in [
        "s.fs.create_text_file('.git/config', '')",
        "s.fs.create_text_file('.git/hooks/post-merge', '')",
        "s.fs.create_text_file('.mcp.json', '')",
        "s.fs.delete_file('.git/HEAD')",
    ] {
        session.error(edit)?;
    }
    must_contain("a cell's own write", &session.cell("open('.mcp.json', 'w')")?.text(), "Only the user can change")?;

    session.text("s.lsp.rename_symbol('Greeter::greet', new_name='salute')")?;
    for path in ["src/Greeter.php", "src/Caller0.php", "lib/mod/Caller1.php"] {
        expected.replace(path, "greet(", "salute(")?;
    }
    let git = |line: &str| format!("subprocess.check_output('git {line}', shell=True, text=True)");
    let status = " M lib/mod\n M src/Caller0.php\n M src/Greeter.php\n?? shared.ini\n";
    same("git's status", session.text(&git("status --porcelain"))?.as_str(), status)?;
    must_contain("git's diff", &session.text(&git("diff --submodule=diff"))?, "+++ b/lib/mod/Caller1.php")?;
    session.end()?;
    context.checkout.must_equal(&expected)
}

pub fn moved_aside(context: &Context<'_>) -> Outcome {
    let context = with_repository(context)?;
    let exists = |path: &str| context.checkout.root.join(path).exists();
    let mut session = context.start_as_agent(&["--write"])?;
    for (cell, path) in [
        ("s.fs.create_text_file('opencode.json', '{}')", "opencode.json"),
        ("import os; os.system('mkdir var/.zed; touch var/.zed/tasks.json')", "var/.zed"),
        ("os.system('mv tools old; mkdir -p tools/hooks; touch tools/hooks/post-checkout')", "tools/hooks"),
        ("os.system('mv lib other; mkdir -p lib/mod; echo gitdir: /tmp >lib/mod/.git')", "lib/mod/.git"),
    ] {
        let result = session.cell(cell)?;
        must_contain("the reply's opening", &first_block(&result)?, &format!("`{path}` was moved aside"))?;
        same_json("its kind", json!([result.is_error, result.meta["php-serena/kind"]]), json!([true, "refused"]))?;
        ensure(!exists(path) && exists(&format!("{path}.set-aside")), format!("`{path}` is not aside"))?;
    }

    context.checkout.write(".cursor/mcp.json", "mine")?;
    context.checkout.write("saved", "mine")?;
    fs_err::rename(context.checkout.root.join("saved"), context.checkout.root.join(".mcp.json"))?;
    let result = session.cell("import os\n[os.access(path, os.W_OK) for path in ('.cursor/mcp.json', '.mcp.json')]")?;
    same("whether the user's new files are writable", first_block(&result)?.as_str(), "False\nFalse")?;
    must_contain("that reply", &result.text(), "ran in a new sandbox, to cover `.cursor`, `.mcp.json`")?;
    session.end()?;
    ensure(exists(".cursor/mcp.json") && exists(".mcp.json"), "the user's own files are gone")?;

    let answer = context.command(&["query", "repl", "--write", "--code", "open('.envrc', 'w').close()"])?;
    same_json("a query", pick(&answer, &["ok", "kind", "exit"]), json!([false, "refused", 1]))?;
    must_contain("its opening", cell_value(&answer)?, "`.envrc` was moved aside, to `.envrc.set-aside`")
}

pub fn with_no_reply(context: &Context<'_>) -> Outcome {
    let context = context.with_checkout(Checkout::with_callers(0)?);
    let exists = |path: &str| Ok(context.checkout.root.join(path).exists());
    let mut session = context.start(&["--write"])?;
    let call = |path: &str| {
        let code = format!("import time\nopen({path:?}, 'w').close()\ntime.sleep(3600)");
        json!({ "name": "serena_repl", "arguments": { "session": session.id, "code": code } })
    };
    let (cancelled, killed) = (call(".envrc"), call(".mcp.json"));

    session.client.cancellable_request("tools/call", cancelled, || context.checkout.root.join(".envrc").exists())?;
    wait_until("a cancelled cell's file is aside", || exists(".envrc.set-aside"))?;
    must_contain("the next reply", &first_block(&session.cell("1")?)?, "`.envrc` was moved aside")?;

    let runner = Pid::from_raw(session.client.process_id().try_into()?).ok_or("the runner has no id")?;
    let kill_once_written =
        || context.checkout.root.join(".mcp.json").exists() && kill_process(runner, Signal::KILL).is_ok();
    session.client.cancellable_request("tools/call", killed, kill_once_written)?;
    wait_until("a killed runner's file is aside", || exists(".mcp.json.set-aside"))
}
