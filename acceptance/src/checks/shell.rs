//! The shell client and the daemon.

use std::io::Write;
use std::net::Shutdown;
use std::os::unix::net::{UnixListener, UnixStream};
use std::process::{Child, Command, Stdio};

use mcp_stdio::{Client, Options};
use rustix::process::{Pid, Signal, kill_process};
use serde_json::{Map, Value, json};

use crate::context::Context;
use crate::fixture::{CONTROLLER, GREET, GREETER};
use crate::outcome::{Outcome, TIMEOUT, as_list, as_text, ensure, pick, same, same_json, slowed, wait_until};
use crate::shell::{cell_value, json_of};

/// `sun_path` on Linux, less its final NUL.
const LONGEST_SOCKET_PATH: usize = 107;

fn must_be_ok(what: &str, answer: Value) -> Outcome {
    ensure(answer["ok"] == true, format!("{what}: expected `ok`, found {answer}"))
}

pub fn query(context: &Context<'_>) -> Outcome {
    let checkout = &context.checkout;
    checkout.write(".serena/project.yml", "ignored_paths: ['*.php']\n")?;
    checkout.write(".git/HEAD", "ref: refs/heads/main\n")?;
    checkout.write("linked/.git", "gitdir: /not/mounted\n")?;
    checkout.write("linked/src/a.php", "<?php\nclass Linked\n{\n}\n")?;
    let mut expected = checkout.snapshot()?;
    let inside = |arguments: &[&str]| json_of(context.program(arguments).current_dir(checkout.root.join("linked/src")));

    let found = inside(&["query", "find_symbol", "Linked"])?;
    same_json("the answer", pick(&found, &["ok", "exit"]), json!([true, 0]))?;
    ensure(found["session_id"].is_string(), "the answer has no session id")?;
    let symbols: Value = serde_json::from_str(cell_value(&found)?)?;
    same_json("the symbol", pick(&symbols[0], &["relative_path", "body"]), json!(["src/a.php", "class Linked\n{\n}"]))?;
    let edit_then_fail = "s.edit.replace_content('src/a.php', 'Linked', 'Own', 'literal')\n1 / 0";
    let failed = inside(&["query", "repl", "--write", "--code", edit_then_fail])?;
    same_json("a failed cell", pick(&failed, &["ok", "kind", "exit"]), json!([false, "cell", 1]))?;
    expected.replace("linked/src/a.php", "Linked", "Own")?;
    let refused = inside(&["query", "find_symbol", "A", "--languages", "cobol"])?;
    same_json("refused settings", pick(&refused, &["ok", "kind", "exit"]), json!([false, "usage", 2]))?;
    checkout.must_equal(&expected)
}

pub fn daemon(context: &Context<'_>) -> Outcome {
    let blocked = context.checkout.block_index(context.subject)?;
    let socket = context.checkout.beside("private/socket");
    let mut daemon = context.serve(&["--workspace", ".", "--project", ".", "--write", "--socket", &socket])?;
    let status = || context.command(&["status", "--socket", &socket]);
    wait_for_state(context, &socket, "starting")?;
    drop(blocked);
    let ready = daemon.first_line()?;
    same_json("its first line", pick(&ready, &["ok", "socket"]), json!([true, socket]))?;
    let answer = status()?;
    same_json(
        "its status",
        pick(&answer, &["state", "access", "session_id"]),
        json!(["ready", "write", ready["session_id"]]),
    )?;
    let answer = context.command(&["serve"])?;
    same_json("a second daemon", pick(&answer, &["kind", "exit"]), json!(["already_running", 1]))?;

    let container = calls_take_turns(context, &socket)?;

    let shared = context.command(&["query", "get_symbols_overview", "--path", CONTROLLER, "--write"])?;
    same_json("a query with its settings", pick(&shared, &["ok", "session_id"]), json!([true, ready["session_id"]]))?;
    let separate = context.command(&["query", "repl", "--code", "'name' in globals()"])?;
    same("a query with others", cell_value(&separate)?, "False")?;
    let references = context.command(&["call", "find_referencing_symbols", GREET, "--path", GREETER])?;
    let by_file: Map<String, Value> = serde_json::from_str(cell_value(&references)?)?;
    same("the files with references", by_file.len(), 3)?;

    let mut raw = UnixStream::connect(&socket)?;
    raw.write_all(b"{\"action\": \"dance\"}\n")?;
    same_json("an unknown action", pick(&serde_json::from_reader(raw)?, &["ok", "kind"]), json!([false, "usage"]))?;

    same_json(
        "the stop",
        context.command(&["stop", "--socket", &socket])?,
        json!({ "ok": true, "stopping": true, "exit": 0 }),
    )?;
    ensure(!context.subject.has_container(&container)?, "the container still exists afterwards")?;
    same("the daemon's exit code", daemon.wait_for_exit_code()?, Some(0))?;
    let answer = status()?;
    same_json("the status afterwards", pick(&answer, &["ok", "kind", "exit"]), json!([false, "no_daemon", 1]))
}

fn wait_for_state(context: &Context<'_>, socket: &str, state: &str) -> Outcome {
    wait_until(&format!("the daemon is {state}"), || {
        let status = context.command(&["status", "--socket", socket])?;
        Ok(status["state"] == state)
    })
}

/// The second call can succeed only after the first, which sets `name` to the container's id. Gives that id.
fn calls_take_turns(context: &Context<'_>, socket: &str) -> Outcome<String> {
    let waits_for_go =
        "import os, socket, time\nwhile not os.path.exists('go'): time.sleep(0.02)\nname = socket.gethostname()\nname";
    context.checkout.write("cell.py", waits_for_go)?;
    let cell = fs_err::File::open(context.checkout.root.join("cell.py"))?.into_file();
    let first = context.program(&["call", "--socket", socket]).stdin(cell).stdout(Stdio::piped()).spawn()?;
    wait_for_state(context, socket, "busy")?;
    let second = context.program(&["call", "--code", "name"]).stdout(Stdio::piped()).spawn()?;
    context.checkout.write("go", "")?;

    let container = value_of_call(first)?;
    same("the call that waited its turn", &value_of_call(second)?, &container)?;
    Ok(container)
}

fn value_of_call(call: Child) -> Outcome<String> {
    let output = call.wait_with_output()?;
    let answer: Value = serde_json::from_slice(&output.stdout)?;
    Ok(cell_value(&answer)?.to_owned())
}

/// Sends a call as a client of the socket would, and does not wait for the answer.
fn send_call(socket: &str, code: &str) -> Outcome<UnixStream> {
    let mut client = UnixStream::connect(socket)?;
    client.set_read_timeout(Some(*TIMEOUT))?;
    writeln!(client, "{}", json!({ "action": "call", "code": code }))?;
    Ok(client)
}

pub fn abandoned(context: &Context<'_>) -> Outcome {
    let socket = context.checkout.beside("private/socket");
    // No timeout must stop the first cell in place of the cancellation.
    let flags = ["--write", "--languages", "php", "--request-timeout", "3600", "--socket", &socket];
    let mut daemon = context.serve(&flags)?;
    must_be_ok("its first line", daemon.first_line()?)?;
    let exists = |name: &str| context.checkout.root.join(name).exists();

    let waiting = "import time\nopen('running', 'w').close()\ntime.sleep(3600)";
    let mut running = context.program(&["call", "--code", waiting]).stdout(Stdio::null()).spawn()?;
    wait_until("the first cell runs", || Ok(exists("running")))?;
    drop(send_call(&socket, "open('queued', 'w').close()")?);
    let half_closed = send_call(&socket, "6 * 7")?;
    half_closed.shutdown(Shutdown::Write)?;
    kill_process(Pid::from_child(&running), Signal::INT)?;
    running.wait()?;

    let answer: Value = serde_json::from_reader(half_closed)?;
    same("the answer to a client that shut down its writing", cell_value(&answer)?, "42")?;
    let later = context.command(&["call", "--code", "1"])?;
    same("a later call", cell_value(&later)?, "1")?;
    wait_for_state(context, &socket, "ready")?;
    ensure(!exists("queued"), "the queued cell ran after its client had gone")?;
    must_be_ok("the stop", context.command(&["stop"])?)
}

pub fn stuck(context: &Context<'_>) -> Outcome {
    let socket = context.checkout.beside("private/socket");
    let limit = slowed(2).to_string();
    let flags = ["--write", "--languages", "php", "--request-timeout", &limit, "--socket", &socket];
    let mut daemon = context.serve(&flags)?;
    must_be_ok("its first line", daemon.first_line()?)?;
    let status = || context.command(&["status"]).map(|status| pick(&status, &["state", "kind", "exit"]));
    let call = |code: &str| context.command(&["call", "--code", code]);
    let kind_of_failure = |code: &str| call(code).map(|answer| answer["kind"].clone());
    let ready = json!(["ready", null, 0]);
    let failed = json!(["failed", "stuck", 1]);

    same_json("a cell that can be stopped", kind_of_failure("import time\ntime.sleep(3600)")?, json!("timeout"))?;
    same_json("the status then", status()?, ready.clone())?;

    let ignores_alarm = "import os, signal\nsignal.signal(signal.SIGALRM, signal.SIG_IGN)\nopen('running', 'w').close()\n\
                         while not os.path.exists('go'): time.sleep(0.02)\nos.remove('running'); os.remove('go')";
    same_json("a cell that cannot", kind_of_failure(ignores_alarm)?, json!("stuck"))?;
    same_json("the status then", status()?, failed.clone())?;
    same_json("the call behind it", kind_of_failure("1")?, json!("stuck"))?;

    context.checkout.write("go", "")?;
    wait_until("the cell has ended by itself", || Ok(call("1")?["ok"] == true))?;
    same_json("the status then", status()?, ready)?;

    let client = send_call(&socket, ignores_alarm)?;
    wait_until("the cell runs", || Ok(context.checkout.root.join("running").exists()))?;
    drop(client);
    wait_until("it is no longer busy", || Ok(status()?[0] != "busy"))?;
    same_json("the status when the client of a stuck cell has gone", status()?, failed)?;
    must_be_ok("the stop", context.command(&["stop"])?)
}

pub fn sockets(context: &Context<'_>) -> Outcome {
    let folder = context.checkout.beside("private");
    let name = "s".repeat(LONGEST_SOCKET_PATH - folder.len() - "/".len());
    let longest = format!("{folder}/{name}");
    let serve = |socket: &str, flags: &[&str]| -> Outcome<Value> {
        let answer = context.command(&[&["serve", "--socket", socket], flags].concat())?;
        Ok(pick(&answer, &["kind", "error"]))
    };
    same_json(
        "108 bytes",
        serve(&format!("{longest}s"), &[])?,
        json!(["usage", "the socket's path has 108 bytes, and the limit is 107"]),
    )?;
    let blocked = context.checkout.block_index(context.subject)?;
    let slow = serve(&longest, &["--startup-timeout", "1", "--request-timeout", "3600"])?;
    let expected = "TimeoutError: the index was not complete after 1 s, so nothing was run. Try again.";
    same_json("a start that takes too long", slow, json!(["startup_timeout", expected]))?;
    drop(blocked);

    let live = UnixListener::bind(&longest)?;
    same_json(
        "a live socket",
        serve(&longest, &[])?,
        json!(["already_running", format!("a daemon answers at `{longest}`")]),
    )?;
    drop(live);
    let limit = slowed(1).to_string();
    let mut daemon = context.serve(&["--socket", &longest, "--request-timeout", &limit, "--languages", "php"])?;
    must_be_ok("a stale one of 107 bytes", daemon.first_line()?)?;
    let answer = context.command(&["call", "--code", "import os; os._exit(9)"])?;
    same("a cell that ends the container", as_text(&answer["kind"])?, "server")?;
    let answer = context.command(&["status"])?;
    same_json("the status then", pick(&answer, &["ok", "state", "exit"]), json!([false, "failed", 1]))?;
    must_be_ok("the stop then", context.command(&["stop"])?)
}

pub fn config_and_doctor(context: &Context<'_>) -> Outcome {
    let output = context.program(&["config", "claude-code", "--project", "demo", "--max-reply-chars=4000"]).output()?;
    let configuration: Value = serde_json::from_slice(&output.stdout)?;
    let server = &configuration["mcpServers"]["php-serena"];
    let mut command = Command::new(as_text(&server["command"])?);
    for argument in as_list(&server["args"])? {
        command.arg(as_text(argument)?);
    }
    // The entry names no workspace: the folder in which the client starts it decides.
    let workspace = context.checkout.root.canonicalize()?;
    command.env("PATH", as_text(&server["env"]["PATH"])?).current_dir(&workspace);
    let mut client = Client::start(&mut command, Options { timeout: *TIMEOUT, ..Options::default() })?;
    client.initialize()?;
    let session = client.call_tool("initial_instructions", json!({}))?.structured_content["session_id"].clone();
    let code = "import json, os\n\
                given = json.loads(open('/proc/1/cmdline').read().split('\\0')[-2])\n\
                json.dumps([os.getcwd(), given['host_workspace'], given['max_reply_chars']])";
    let found = client.call_tool("serena_repl", json!({ "session": session, "code": code }))?.text();
    let expected = json!(["/workspace/demo", workspace, 4000]);
    same_json("the configured server's project and settings", serde_json::from_str(&found)?, expected)?;
    client.close()?;

    let report = context.command(&["doctor", "--json", "--project", "recipes"])?;
    let expected = json!([r#"read-only; network interfaces ["lo"]"#, "banner/src/Banner.php declares Banner"]);
    same_json("the doctor's findings", pick(&report["passed"], &["mount", "query"]), expected)?;
    let answer = context.command(&["doctor", "--json", "--project", "demo/templates"])?;
    same_json("a project with no code", pick(&answer, &["ok", "exit"]), json!([false, 1]))
}
