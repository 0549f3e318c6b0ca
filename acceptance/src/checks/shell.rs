//! The shell client and the daemon.

use std::io::{BufRead, BufReader, Write};
use std::net::Shutdown;
use std::os::unix::net::{UnixListener, UnixStream};
use std::process::{Child, Command, Stdio};

use mcp_stdio::{Client, Options};
use rustix::process::{Pid, Signal, kill_process};
use serde_json::{Value, json};

use super::{CONTROLLER, GREETER};
use crate::subject::TIMEOUT;
use crate::{Bench, Outcome, same, same_json, wait_until};

/// A daemon that does not outlive its check.
pub struct Daemon(Child);

impl Drop for Daemon {
    fn drop(&mut self) {
        let _ = (self.0.kill(), self.0.wait());
    }
}

impl Daemon {
    pub fn start(bench: &Bench<'_>, flags: &[&str]) -> Outcome<Self> {
        Ok(Self(bench.program(&["serve"]).args(flags).stdout(Stdio::piped()).stderr(Stdio::null()).spawn()?))
    }

    pub fn first_line(&mut self) -> Outcome<Value> {
        let mut line = String::new();
        BufReader::new(self.0.stdout.as_mut().ok_or("it has no stdout")?).read_line(&mut line)?;
        Ok(serde_json::from_str(&line)?)
    }
}

/// The one JSON line that a command prints, with its exit code added as `exit`.
pub fn json_of(command: &mut Command) -> Outcome<Value> {
    let output = command.output()?;
    let text = String::from_utf8(output.stdout)?;
    same(
        &format!("the lines of {command:?}, which said {}", String::from_utf8_lossy(&output.stderr)),
        text.lines().count(),
        1,
    )?;
    let mut answer: Value = serde_json::from_str(&text)?;
    answer.as_object_mut().map(|fields| fields.insert("exit".into(), json!(output.status.code())));
    Ok(answer)
}

impl Bench<'_> {
    pub fn shell(&self, arguments: &[&str]) -> Outcome<Value> {
        json_of(&mut self.program(arguments))
    }
}

pub fn pick(answer: &Value, keys: &[&str]) -> Value {
    keys.iter().map(|key| answer[key].clone()).collect()
}

pub fn value(answer: &Value) -> &str {
    answer["result"]["content"][0]["text"].as_str().unwrap_or_default()
}

pub fn query(bench: &Bench<'_>) -> Outcome {
    let checkout = &bench.checkout;
    checkout.write(".serena/project.yml", "ignored_paths: ['*.php']\n")?;
    checkout.write(".git/HEAD", "ref: refs/heads/main\n")?;
    checkout.write("linked/.git", "gitdir: /not/mounted\n")?;
    checkout.write("linked/src/a.php", "<?php\nclass Linked\n{\n}\n")?;
    let mut expected = checkout.snapshot()?;
    let inside = |arguments: &[&str]| json_of(bench.program(arguments).current_dir(checkout.root.join("linked/src")));

    let found = inside(&["query", "find_symbol", "Linked"])?;
    same_json(
        "the answer",
        json!([pick(&found, &["ok", "exit"]), found["session_id"].is_string()]),
        json!([[true, 0], true]),
    )?;
    let symbols: Value = serde_json::from_str(value(&found))?;
    same_json("the symbol", pick(&symbols[0], &["relative_path", "body"]), json!(["src/a.php", "class Linked\n{\n}"]))?;
    let failed = inside(&[
        "query",
        "repl",
        "--write",
        "--code",
        "s.edit.replace_content('src/a.php', 'Linked', 'Own', 'literal')\n1 / 0",
    ])?;
    same_json("a failed cell", pick(&failed, &["ok", "kind", "exit"]), json!([false, "cell", 1]))?;
    expected.replace("linked/src/a.php", "Linked", "Own")?;
    let refused = inside(&["query", "find_symbol", "A", "--languages", "cobol"])?;
    same_json("refused settings", pick(&refused, &["ok", "kind", "exit"]), json!([false, "usage", 2]))?;
    checkout.must_equal(&expected)
}

pub fn daemon(bench: &Bench<'_>) -> Outcome {
    let (hold, socket) = (bench.checkout.hold_index(bench.subject)?, bench.checkout.beside("private/socket"));
    let mut daemon = Daemon::start(bench, &["--workspace", ".", "--project", ".", "--write", "--socket", &socket])?;
    let status = || bench.shell(&["status", "--socket", &socket]);
    let wait_for = |state: &str| wait_until(&format!("it is {state}"), || Ok(status()?["state"] == state));
    wait_for("starting")?;
    drop(hold);
    let ready = daemon.first_line()?;
    same_json("its first line", pick(&ready, &["ok", "socket"]), json!([true, socket]))?;
    same_json(
        "its status",
        pick(&status()?, &["state", "access", "session_id"]),
        json!(["ready", "write", ready["session_id"]]),
    )?;
    same_json("a second daemon", pick(&bench.shell(&["serve"])?, &["kind", "exit"]), json!(["already_running", 1]))?;

    bench.checkout.write(
        "cell.py",
        "import os, socket, time\nwhile not os.path.exists('go'): time.sleep(0.02)\nname = socket.gethostname()\nname",
    )?;
    let mut long = bench.program(&["call", "--socket", &socket]);
    let long = long.stdin(fs_err::File::open(bench.checkout.root.join("cell.py"))?.into_file());
    let long = long.stdout(Stdio::piped()).spawn()?;
    wait_for("busy")?;
    let behind = bench.program(&["call", "--code", "name"]).stdout(Stdio::piped()).spawn()?;
    bench.checkout.write("go", "")?;
    let [first, second] = [long, behind]
        .map(|call| Ok::<Value, Box<dyn std::error::Error>>(serde_json::from_slice(&call.wait_with_output()?.stdout)?));
    let container = value(&first?).to_owned();
    same("the call that waited its turn", value(&second?), &container)?;

    let shared = bench.shell(&["query", "get_symbols_overview", "--path", CONTROLLER, "--write"])?;
    same_json("a query with its settings", pick(&shared, &["ok", "session_id"]), json!([true, ready["session_id"]]))?;
    same("a query with others", value(&bench.shell(&["query", "repl", "--code", "'name' in globals()"])?), "False")?;
    let references = bench.shell(&["call", "find_referencing_symbols", bench.probe().symbol, "--path", GREETER])?;
    same("the files with references", serde_json::from_str::<serde_json::Map<_, _>>(value(&references))?.len(), 3)?;
    let mut raw = UnixStream::connect(&socket)?;
    raw.write_all(b"{\"action\": \"dance\"}\n")?;
    same_json("an unknown action", pick(&serde_json::from_reader(raw)?, &["ok", "kind"]), json!([false, "usage"]))?;

    same_json(
        "the stop",
        bench.shell(&["stop", "--socket", &socket])?,
        json!({ "ok": true, "stopping": true, "exit": 0 }),
    )?;
    same(
        "whether the container exists afterwards",
        bench.subject.engine.inspect_container(&container)?.is_some(),
        false,
    )?;
    same("the daemon's exit code", daemon.0.wait()?.code(), Some(0))?;
    same_json("the status afterwards", pick(&status()?, &["ok", "kind", "exit"]), json!([false, "no_daemon", 1]))
}

/// Sends a call as a client of the socket would, and does not wait for the answer.
fn send_call(socket: &str, code: &str) -> Outcome<UnixStream> {
    let mut client = UnixStream::connect(socket)?;
    client.set_read_timeout(Some(TIMEOUT))?;
    writeln!(client, "{}", json!({ "action": "call", "code": code }))?;
    Ok(client)
}

pub fn abandoned(bench: &Bench<'_>) -> Outcome {
    let socket = bench.checkout.beside("private/socket");
    // No timeout must stop the first cell in place of the cancellation.
    let flags = ["--write", "--languages", "php", "--request-timeout", "3600", "--socket", &socket];
    let mut daemon = Daemon::start(bench, &flags)?;
    same_json("its first line", daemon.first_line()?["ok"].clone(), json!(true))?;
    let exists = |name: &str| bench.checkout.root.join(name).exists();

    let waiting = "import time\nopen('running', 'w').close()\ntime.sleep(3600)";
    let mut running = bench.program(&["call", "--code", waiting]).stdout(Stdio::null()).spawn()?;
    wait_until("the first cell runs", || Ok(exists("running")))?;
    drop(send_call(&socket, "open('queued', 'w').close()")?);
    let half_closed = send_call(&socket, "6 * 7")?;
    half_closed.shutdown(Shutdown::Write)?;
    kill_process(Pid::from_child(&running), Signal::INT)?;
    running.wait()?;

    let answer: Value = serde_json::from_reader(half_closed)?;
    same("the answer to a client that shut down its writing", value(&answer), "42")?;
    same("a later call", value(&bench.shell(&["call", "--code", "1"])?), "1")?;
    wait_until("it is ready", || Ok(bench.shell(&["status"])?["state"] == "ready"))?;
    same("whether the queued cell ran", exists("queued"), false)?;
    same_json("the stop", bench.shell(&["stop"])?["ok"].clone(), json!(true))
}

pub fn stuck(bench: &Bench<'_>) -> Outcome {
    let socket = bench.checkout.beside("private/socket");
    let flags = ["--write", "--languages", "php", "--request-timeout", "2", "--socket", &socket];
    let mut daemon = Daemon::start(bench, &flags)?;
    same_json("its first line", daemon.first_line()?["ok"].clone(), json!(true))?;
    let status = || bench.shell(&["status"]).map(|status| pick(&status, &["state", "kind", "exit"]));
    let call = |code: &str| bench.shell(&["call", "--code", code]);
    let (ready, failed) = (json!(["ready", null, 0]), json!(["failed", "stuck", 1]));

    same_json("a cell that can be stopped", call("import time\ntime.sleep(3600)")?["kind"].clone(), json!("timeout"))?;
    same_json("the status then", status()?, ready.clone())?;

    let deaf = "import os, signal\nsignal.signal(signal.SIGALRM, signal.SIG_IGN)\nopen('deaf', 'w').close()\n\
                while not os.path.exists('go'): time.sleep(0.02)\nos.remove('deaf'); os.remove('go')";
    same_json("a cell that cannot", call(deaf)?["kind"].clone(), json!("stuck"))?;
    same_json("the status then", status()?, failed.clone())?;
    same_json("the call behind it", call("1")?["kind"].clone(), json!("stuck"))?;

    bench.checkout.write("go", "")?;
    wait_until("the cell has ended by itself", || Ok(call("1")?["ok"] == true))?;
    same_json("the status then", status()?, ready)?;

    let client = send_call(&socket, deaf)?;
    wait_until("the cell runs", || Ok(bench.checkout.root.join("deaf").exists()))?;
    drop(client);
    wait_until("it is no longer busy", || Ok(status()?[0] != "busy"))?;
    same_json("the status when the client of a stuck cell has gone", status()?, failed)?;
    same_json("the stop", bench.shell(&["stop"])?["ok"].clone(), json!(true))
}

pub fn sockets(bench: &Bench<'_>) -> Outcome {
    let folder = bench.checkout.beside("private");
    let longest = format!("{folder}/{}", "s".repeat(106 - folder.len()));
    let serve = |socket: &str, more: &[&str]| {
        Ok::<_, Box<dyn std::error::Error>>(pick(
            &bench.shell(&[&["serve", "--socket", socket], more].concat())?,
            &["kind", "error"],
        ))
    };
    same_json(
        "108 bytes",
        serve(&format!("{longest}s"), &[])?,
        json!(["usage", "the socket's path has 108 bytes, and the limit is 107"]),
    )?;
    let hold = bench.checkout.hold_index(bench.subject)?;
    let slow = serve(&longest, &["--startup-timeout", "1", "--request-timeout", "3600"])?;
    let expected = "TimeoutError: the index was not complete after 1 s, so nothing was run. Try again.";
    same_json("a start that takes too long", slow, json!(["startup_timeout", expected]))?;
    drop(hold);

    let live = UnixListener::bind(&longest)?;
    same_json(
        "a live socket",
        serve(&longest, &[])?,
        json!(["already_running", format!("a daemon answers at `{longest}`")]),
    )?;
    drop(live);
    let mut daemon = Daemon::start(bench, &["--socket", &longest, "--request-timeout", "1", "--languages", "php"])?;
    same_json("a stale one of 107 bytes", daemon.first_line()?["ok"].clone(), json!(true))?;
    same_json(
        "a cell that ends the container",
        bench.shell(&["call", "--code", "import os; os._exit(9)"])?["kind"].clone(),
        json!("server"),
    )?;
    same_json(
        "the status then",
        pick(&bench.shell(&["status"])?, &["ok", "state", "exit"]),
        json!([false, "failed", 1]),
    )?;
    same_json("the stop then", bench.shell(&["stop"])?["ok"].clone(), json!(true))
}

pub fn set_up(bench: &Bench<'_>) -> Outcome {
    let printed: Value =
        serde_json::from_slice(&bench.program(&["config", "claude-code", "--project", "demo"]).output()?.stdout)?;
    let (server, text) =
        (&printed["mcpServers"]["php-serena"], |value: &Value| value.as_str().unwrap_or_default().to_owned());
    let mut command = Command::new(text(&server["command"]));
    command
        .args(server["args"].as_array().into_iter().flatten().map(text))
        .env("PATH", text(&server["env"]["PATH"]))
        .current_dir("/");
    let mut client = Client::start(&mut command, Options::default())?;
    client.initialize()?;
    let folder = client.call_tool("serena_repl", json!({ "session": "a", "code": "import os\nos.getcwd()" }))?.text();
    same("the project of the configured server", folder.as_str(), "/workspace/demo")?;
    client.close()?;

    let report = bench.shell(&["doctor", "--json", "--project", "recipes"])?;
    let expected = json!([r#"read-only; network interfaces ["lo"]"#, "banner/src/Banner.php declares Banner"]);
    same_json("the doctor's findings", pick(&report["passed"], &["mount", "query"]), expected)?;
    same_json(
        "a project with no code",
        pick(&bench.shell(&["doctor", "--json", "--project", "demo/templates"])?, &["ok", "exit"]),
        json!([false, 1]),
    )
}
