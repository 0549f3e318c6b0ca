//! Cells and language servers that do not finish.

use serde_json::json;

use crate::context::Context;
use crate::fixture::{CONTROLLER, GREET, GREETER, greet_uses};
use crate::outcome::{Outcome, same, same_json, slowed};

const HINT: &str = "It was not run again. If a language server does not answer, run `s.lsp.restart_language_server()`, \
                    or start a new session.";
/// Brings this one cell's deadline forward. A short `--request-timeout` would also bind the restart, which on a busy
/// machine takes as long as it must.
const DUE_IN_A_SECOND: &str = "import signal\nsignal.setitimer(signal.ITIMER_REAL, 1, 0.5)";

pub fn slow_cell(context: &Context<'_>) -> Outcome {
    let limit = slowed(6).to_string();
    let mut session = context.start(&["--write", "--request-timeout", &limit, "--languages", "php"])?;
    let slow = "import time\nwith open('runs', 'a') as file: file.write('x')\ntime.sleep(3600)";
    let stopped = format!("TimeoutError: the cell was stopped after {limit} s.");
    same_json("the slow cell", session.reply(slow)?, json!([true, stopped, "Changed files:\nruns", HINT]))?;
    same("its runs", session.text("open('runs').read()")?.as_str(), "x")?;

    let stuck = "could not be stopped, and may still change files. Start a new session: restart this server.";
    let ignores_alarm = "import signal\nsignal.signal(signal.SIGALRM, signal.SIG_IGN)\ntime.sleep(3600)";
    same(
        "a cell that cannot be stopped",
        session.error(ignores_alarm)?,
        format!("TimeoutError: the cell ran for more than {limit} s. It {stuck}"),
    )?;
    same(
        "the cell behind it",
        session.error("1")?,
        format!("TimeoutError: this was not run. An earlier cell {stuck}"),
    )?;
    session.end()
}

pub fn language_server(context: &Context<'_>) -> Outcome {
    let limit = slowed(100).to_string();
    let mut session = context.start(&["--write", "--request-timeout", &limit, "--languages", "php"])?;
    let is_server = "p.name() in ('phpantom_lsp', 'mago', 'php') and p.status() != 'zombie'";
    session.text(&format!(
        "import psutil, threading\nserver = lambda: next(p for p in psutil.process_iter() if {is_server})"
    ))?;
    let query = format!("s.lsp.find_declaration({CONTROLLER:?}, r'greeter->(greet)\\(')");
    let hanging = session.reply(&format!("server().suspend()\n{DUE_IN_A_SECOND}\n{query}"))?;
    let stopped = format!("TimeoutError: the cell was stopped after {limit} s.");
    same_json("a server that never answers", hanging, json!([true, stopped, "No file has changed.", HINT]))?;
    session.text("s.lsp.restart_language_server()")?;
    same_json("the references after a restart", session.references(GREET, GREETER)?, json!(greet_uses()))?;

    let dying = session.reply(&format!("server().suspend()\nthreading.Timer(1, server().kill).start()\n{query}"))?;
    same_json(
        "a server that dies",
        json!([dying[0], dying[2], dying[3]]),
        json!([true, "No file has changed.", HINT]),
    )?;
    session.text("s.lsp.restart_language_server()")?;
    same_json("the references after another", session.references(GREET, GREETER)?, json!(greet_uses()))?;
    session.end()
}
