//! No command shows what Symfony and Composer keep secret.

use serde_json::{Value, json};

use crate::checkout::Checkout;
use crate::context::Context;
use crate::outcome::{Outcome, as_text, ensure, must_contain, pick, same, same_json, wait_until};
use crate::session::first_block;
use crate::shell::cell_value;

/// Through a program, so that it is the mount that hides them. Its value is the files that hold `hunter2`.
const SEARCH: &str = "import subprocess\n\
    ' '.join(sorted(subprocess.run('grep -Rls hunter2 --exclude-dir=vendor', shell=True, capture_output=True, text=True).stdout.split()))";

const MASKED: [(&str, &str); 6] = [
    (".env", "IGNORED=hunter2\n"),
    ("demo/.env.local", "# was hunter2\r\nKEY='a\r\nhunter2=b'\r\nSMTP_PASS=hunter2\r\n"),
    ("demo/.env.local.php", "<?php return ['SMTP_PASS' => 'hunter2'];"),
    ("demo/.env.prod.local", "SMTP_PASS=hunter2\n"),
    ("demo/auth.json", r#"{"bearer": {"packages.invalid": "hunter2"}}"#),
    ("demo/config/secrets/prod/prod.decrypt.private.php", "<?php return 'hunter2';"),
];
/// The test environment's, and two that are tracked.
const SHOWN: [&str; 3] = ["demo/.env", "demo/.env.test.local", "demo/config/secrets/dev/dev.decrypt.private.php"];

pub fn masked(context: &Context<'_>) -> Outcome {
    let checkout = &context.checkout;
    for (path, content) in MASKED.into_iter().chain(SHOWN.map(|path| (path, "SHOWN=hunter2\n"))) {
        checkout.write(path, content)?;
    }
    checkout.write("demo/config/packages/mail.yaml", "parameters:\n    pass: '%env(SMTP_PASS)%'\n")?;
    let repository = format!("cd /workspace; git init -q; echo /.env >>.gitignore; git add {} {}", SHOWN[0], SHOWN[2]);
    context.subject.shell(&checkout.root, true, &repository)?;
    let expected = checkout.snapshot()?;
    let shown = SHOWN.join(" ");

    let mut session = context.start(&["--write"])?;
    same("the files that `run` shows", &session.text(SEARCH)?, &shown)?;
    let names = session.text("open('demo/.env.local').read()")?;
    ensure(names.starts_with("\nKEY=\n\nSMTP_PASS=\n# Masked"), format!("a masked file is {names:?}"))?;
    let variable: Value = serde_json::from_str(&session.text("s.symfony.env_vars('SMTP_PASS')")?)?;
    must_contain("where a variable is declared", &variable.to_string(), r#""file":"demo/.env.local","line":4"#)?;
    let overwrite = "subprocess.run('echo >demo/.env.local || rm demo/.env.local || mv demo/auth.json a', shell=True)";
    same("a program that overwrites one", session.text(&format!("{overwrite}.returncode"))?.as_str(), "1")?;
    session.end()?;

    let query = || context.command(&["query", "repl", "--code", SEARCH]);
    let mut daemon = context.serve(&["--expose", "demo/auth.json"])?;
    daemon.first_line()?;
    let exposed = format!("{} {} demo/auth.json {}", SHOWN[0], SHOWN[1], SHOWN[2]);
    same("those of `serve --expose`", cell_value(&context.command(&["call", "--code", SEARCH])?)?, &exposed)?;
    same("those of a `query` beside that daemon", cell_value(&query()?)?, &shown)?;
    context.command(&["stop"])?;

    let report = context.command(&["doctor", "--json"])?;
    same("what `doctor` masks", as_text(&report["passed"]["masked"])?, &MASKED.map(|(path, _)| path).join(", "))?;
    checkout.must_equal(&expected)
}

pub fn not_cached(context: &Context<'_>) -> Outcome {
    let context = context.with_checkout(Checkout::with_callers(0)?);
    context.checkout.write("prod.decrypt.private.php", "<?php class Hunter2 {}")?;
    let is_cached = |flags: &[&str]| -> Outcome<bool> {
        let cache = context.checkout.beside(&format!("cache-{}", flags.len()));
        let answer = context.command(&[&["warm", "--json", "--cache-dir", &cache], flags].concat())?;
        same_json("`warm`", pick(&answer, &["ok"]), json!([true]))?;
        let found = context.subject.shell(cache.as_ref(), false, "grep -rl Hunter2 /workspace || true")?;
        Ok(!found.is_empty())
    };
    let cached = [is_cached(&[])?, is_cached(&["--expose", "prod.decrypt.private.php"])?];
    same("whether the cache has a secret's symbol, masked and exposed", cached, [false, true])
}

/// As most editors save.
fn save_by_renaming(checkout: &Checkout, path: &str) -> Outcome {
    let temporary = checkout.beside("saved");
    fs_err::write(&temporary, "NEW=hunter2\n")?;
    Ok(fs_err::rename(temporary, checkout.root.join(path))?)
}

pub fn never_open(context: &Context<'_>) -> Outcome {
    const READ: &str = "import glob\n''.join(open(path).readline() for path in glob.glob('.env*'))";
    let context = context.with_checkout(Checkout::with_callers(0)?);
    let checkout = &context.checkout;
    checkout.write(".env.local", "OLD=hunter2\n")?;

    let mut session = context.start_as_agent(&[])?;
    let mut daemon = context.serve(&[])?;
    let ready = daemon.first_line()?;
    for (path, names) in [(".env.local", "NEW=\n"), (".env.dev.local", "NEW=\nNEW=\n")] {
        save_by_renaming(checkout, path)?;
        let result = session.cell(READ)?;
        same("the names", first_block(&result)?.as_str(), names)?;
        must_contain("the reply", &result.text(), &format!("ran in a new sandbox, to cover `{path}`"))?;
        let answer = context.command(&["call", "--code", READ])?;
        same("the daemon's", (cell_value(&answer)?, &answer["session_id"]), (names, &ready["session_id"]))?;
    }
    same_json("a cell after no change", session.reply("1")?, json!([false, "1"]))?;
    context.command(&["stop"])?;
    session.end()?;

    let mut session = context.start(&["--write"])?;
    let wait_and_read = "import os, time\nopen('started', 'w').close()\n\
                         while not os.path.exists('.env.prod.local'): time.sleep(0.02)\n\
                         kept = open('.env.prod.local').read()\nprint(kept)\nkept";
    let result = std::thread::scope(|scope| {
        let editor = scope.spawn(|| {
            let has_started = wait_until("the cell has started", || Ok(checkout.root.join("started").exists()));
            has_started.and_then(|()| save_by_renaming(checkout, ".env.prod.local")).map_err(|error| error.to_string())
        });
        let result = session.cell(wait_and_read);
        editor.join().expect("saving does not panic")?;
        result
    })?;
    must_contain("a reply after a save during the cell", &first_block(&result)?, "This reply is withheld")?;
    ensure(result.is_error && !format!("{result:?}").contains("hunter2"), format!("it is {result:?}"))?;
    must_contain("the variable that held it", &session.error("kept")?, "NameError")?;
    session.end()
}
