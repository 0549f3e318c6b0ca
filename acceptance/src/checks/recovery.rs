//! Cells and language servers that do not finish.

use serde_json::json;

use crate::context::Context;
use crate::fixture::{CONTROLLER, GREET, GREETER, greet_uses};
use crate::outcome::{Outcome, same, same_json};

const STOPPED: &str = "TimeoutError: the cell was stopped after 6 s.";
const HINT: &str = "It was not run again. If a language server does not answer, run `s.lsp.restart_language_server()`, \
                    or start a new session.";
const FLAGS: [&str; 5] = ["--write", "--request-timeout", "6", "--languages", "php"];

pub fn slow_cell(context: &Context<'_>) -> Outcome {
    let mut session = context.start(&FLAGS)?;
    let slow = "import time\nwith open('runs', 'a') as file: file.write('x')\ntime.sleep(3600)";
    same_json("the slow cell", session.reply(slow)?, json!([true, STOPPED, "Changed files:\nruns", HINT]))?;
    same("its runs", session.text("open('runs').read()")?.as_str(), "x")?;

    let stuck = "could not be stopped, and may still change files. Start a new session: restart this server.";
    let ignores_alarm = "import signal\nsignal.signal(signal.SIGALRM, signal.SIG_IGN)\ntime.sleep(3600)";
    same(
        "a cell that cannot be stopped",
        session.error(ignores_alarm)?,
        format!("TimeoutError: the cell ran for more than 6 s. It {stuck}"),
    )?;
    same(
        "the cell behind it",
        session.error("1")?,
        format!("TimeoutError: this was not run. An earlier cell {stuck}"),
    )?;
    session.end()
}

pub fn language_server(context: &Context<'_>) -> Outcome {
    let mut session = context.start(&FLAGS)?;
    let is_server = "p.name() in ('phpantom_lsp', 'mago', 'php') and p.status() != 'zombie'";
    session.text(&format!(
        "import psutil, threading\nserver = lambda: next(p for p in psutil.process_iter() if {is_server})"
    ))?;
    let query = format!("s.lsp.find_declaration({CONTROLLER:?}, r'greeter->(greet)\\(')");
    let hanging = session.reply(&format!("server().suspend()\n{query}"))?;
    same_json("a server that never answers", hanging, json!([true, STOPPED, "No file has changed.", HINT]))?;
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
