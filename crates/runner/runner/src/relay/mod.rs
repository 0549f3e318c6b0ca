//! Connects an MCP client to a container, line by line, with the [`Server`]'s guard around each call of a tool.
//! A line passes as it came, unless the guard has something to say.

mod messages;

use std::io::{BufRead, BufReader, IsTerminal, Read, Write};
use std::process::{Child, ChildStdout, ExitCode, ExitStatus, Stdio};
use std::sync::mpsc::{Sender, channel};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use report::{Error, Result};
use serde_json::{Value, json};

use crate::server::{Covered, Profile, Server};

/// How long the server gets to end by itself once the client has closed stdin, and to answer what it was asked.
const GRACE_AFTER_EOF: Duration = Duration::from_secs(8);
/// A cancelled call gets no answer. The server has stopped it, and its processes, within this time.
const TIME_TO_STOP: Duration = Duration::from_secs(3);
const WAIT_FOR_GREETING: Duration = Duration::from_secs(2);
const EXIT_POLL: Duration = Duration::from_millis(25);
/// Of a line from the container, whose limit of memory does not hold here.
const MOST_LINE_MIB: u64 = 256;
/// A server that ends with one of our own exit codes has said why. Any higher one is the engine's or a signal.
const HIGHEST_OWN_EXIT_CODE: i32 = report::Kind::Environment as i32;
/// Under this id a new container gets the client's `initialize`, whose answer the client has already.
const REPEATED_ID: &str = "php-serena/initialize";

/// Returns when the container is gone.
pub fn run(server: Result<Server<impl Profile>>) -> Result<ExitCode> {
    let server = server.inspect_err(tell_client)?;
    let relay = Arc::new(Relay { server, state: Mutex::default() });
    relay.attach(&mut relay.state())?;
    let from_client = Arc::clone(&relay);
    thread::spawn(move || from_client.read_client());
    let outcome = relay.wait_for_exit();
    relay.server.close();
    relay.state().link = None;
    outcome
}

/// Clients show their user the answer to their greeting, and not what a server that ends has printed.
fn tell_client(error: &Error) {
    if std::io::stdin().is_terminal() {
        return;
    }
    let (sender, lines) = channel();
    thread::spawn(move || {
        std::io::stdin().lines().map_while(std::io::Result::ok).try_for_each(|line| sender.send(line))
    });
    while let Ok(line) = lines.recv_timeout(WAIT_FOR_GREETING) {
        let request = messages::read(line.as_bytes()).unwrap_or_default();
        if let Some(id) = messages::id_of(&request) {
            crate::print(messages::failure(id, &error.to_string()));
        }
        // After a refused `server/discover`, a client tries this.
        if request["method"] == "initialize" {
            return;
        }
    }
}

struct Relay<P: Profile> {
    server: Server<P>,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    link: Option<Link>,
    /// The requests that the container has not answered.
    open: Vec<Request>,
    initialize: Option<Value>,
    client_ended: Option<Instant>,
    /// What another thread has met, and ends the relay.
    failure: Option<Error>,
}

struct Request {
    id: Value,
    is_call: bool,
    is_greeting: bool,
    cancelled: Option<Instant>,
}

/// The engine's client, which is attached to one container.
struct Link {
    child: Child,
    /// A thread does the writing, so that the end of our stdin is seen even if the server reads nothing.
    input: Option<Sender<Vec<u8>>>,
    reader: Option<JoinHandle<()>>,
}

impl Drop for Link {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

impl State {
    fn forward(&self, line: Vec<u8>) {
        if let Some(Link { input: Some(input), .. }) = &self.link {
            // A server that has gone shows by its exit.
            let _ = input.send(line);
        }
    }

    fn close_input(&mut self) {
        if let Some(link) = &mut self.link {
            link.input = None;
        }
    }
}

impl<P: Profile> Relay<P> {
    fn attach(self: &Arc<Self>, state: &mut State) -> Result<()> {
        let mut child = self.server.profile.spawn(self.server.start()?.stdin(Stdio::piped()).stdout(Stdio::piped()))?;
        let (mut stdin, stdout) = child.stdin.take().zip(child.stdout.take()).expect("both are pipes");
        let (input, lines) = channel::<Vec<u8>>();
        thread::spawn(move || lines.iter().try_for_each(|line| stdin.write_all(&line)));
        let (relay, link_id) = (Arc::clone(self), child.id());
        let reader = thread::spawn(move || relay.read_server(stdout, link_id));
        state.link = Some(Link { child, input: Some(input), reader: Some(reader) });
        Ok(())
    }

    fn wait_for_exit(&self) -> Result<ExitCode> {
        loop {
            let mut state = self.state();
            if let Some(failure) = state.failure.take() {
                return Err(failure);
            }
            if let Some(link) = &mut state.link
                && let Some(status) = link.child.try_wait()?
            {
                let reader = link.reader.take();
                drop(state);
                // The last answers are still on their way.
                let _ = reader.map(JoinHandle::join);
                return exit_code(status);
            }
            let has_stopped = |request: &mut Request| request.cancelled.is_some_and(|at| at.elapsed() > TIME_TO_STOP);
            for _ in state.open.extract_if(.., has_stopped).filter(|request| request.is_call) {
                self.server.end_call(None)?;
            }
            if state.client_ended.is_some_and(|at| at.elapsed() > GRACE_AFTER_EOF) {
                // The engine's client outlasts the server: it removes the container first, and for that it waits for
                // whatever else is using the engine's storage.
                if self.server.is_running().unwrap_or(true) {
                    let seconds = GRACE_AFTER_EOF.as_secs();
                    eprintln!(
                        "note: the server still ran {seconds} s after its input was closed, and is being removed"
                    );
                    return Ok(ExitCode::SUCCESS);
                }
                state.client_ended = Some(Instant::now());
            }
            drop(state);
            thread::sleep(EXIT_POLL);
        }
    }

    fn read_client(self: Arc<Self>) {
        for mut line in std::io::stdin().lock().split(b'\n').map_while(std::io::Result::ok) {
            line.push(b'\n');
            let mut state = self.state();
            if let Err(error) = self.pass_to_server(&mut state, line) {
                state.failure = Some(error);
                return;
            }
        }
        let mut state = self.state();
        state.close_input();
        state.client_ended = Some(Instant::now());
    }

    fn pass_to_server(self: &Arc<Self>, state: &mut State, line: Vec<u8>) -> Result<()> {
        let Some(mut json) = messages::read(&line) else {
            // The server's parser takes more than JSON, and no call may pass unseen.
            if !line.trim_ascii().is_empty() {
                crate::print(messages::parse_error());
            }
            return Ok(());
        };
        for message in messages::each(&mut json) {
            let method = message["method"].as_str().unwrap_or_default();
            if method == "notifications/cancelled" {
                let cancelled = state.open.iter_mut().find(|request| request.id == message["params"]["requestId"]);
                if let Some(request) = cancelled {
                    request.cancelled.get_or_insert_with(Instant::now);
                }
            }
            let Some(id) = messages::id_of(message).filter(|_| !method.is_empty()) else { continue };
            let is_call = method == "tools/call";
            let is_greeting = matches!(method, "initialize" | "server/discover");
            if is_call && self.server.begin_call()? == Covered::ByNewContainer {
                self.move_to_new_container(state)?;
            }
            state.open.push(Request { id: id.clone(), is_call, is_greeting, cancelled: None });
            if method == "initialize" {
                state.initialize = Some(message.clone());
            }
        }
        state.forward(line);
        Ok(())
    }

    fn move_to_new_container(self: &Arc<Self>, state: &mut State) -> Result<()> {
        for request in state.open.drain(..).filter(|request| request.cancelled.is_none()) {
            crate::print(messages::cut_short(&request.id));
        }
        self.attach(state)?;
        if let Some(mut initialize) = state.initialize.clone() {
            initialize["id"] = json!(REPEATED_ID);
            let initialized = json!({ "jsonrpc": "2.0", "method": "notifications/initialized" });
            state.forward(format!("{initialize}\n{initialized}\n").into_bytes());
        }
        Ok(())
    }

    fn read_server(self: Arc<Self>, stdout: ChildStdout, link_id: u32) {
        let mut stdout = BufReader::new(stdout);
        loop {
            let mut line = Vec::new();
            let length = stdout.by_ref().take(MOST_LINE_MIB << 20).read_until(b'\n', &mut line).unwrap_or(0);
            let mut state = self.state();
            if length == 0 || state.link.as_ref().is_none_or(|link| link.child.id() != link_id) {
                return;
            }
            match self.pass_to_client(&mut state, line) {
                Ok(line) => {
                    drop(state);
                    // A client that has gone cannot be told, and its input ends too.
                    let _ = std::io::stdout().write_all(&line);
                }
                Err(error) => return state.failure = Some(error),
            }
        }
    }

    /// Gives what the client gets in the line's place.
    fn pass_to_client(self: &Arc<Self>, state: &mut State, line: Vec<u8>) -> Result<Vec<u8>> {
        if line.len() as u64 >= MOST_LINE_MIB << 20 {
            return Err(Error::refused(format!("a reply is longer than {MOST_LINE_MIB} MiB")).hint("ask for less"));
        }
        let Some(mut json) = messages::read(&line) else { return Ok(line) };
        if json["id"] == REPEATED_ID {
            return Ok(Vec::new());
        }
        let mut is_amended = false;
        for response in messages::each(&mut json).iter_mut().filter(|message| message.get("method").is_none()) {
            let Some(position) = state.open.iter().position(|request| request.id == response["id"]) else { continue };
            let request = state.open.remove(position);
            if request.is_call {
                is_amended |= self.server.end_call(response.get_mut("result"))?;
            } else if request.is_greeting
                && let Some(sentences) = self.server.profile.instructions()
            {
                is_amended |= messages::add_instructions(response, &sentences);
            }
        }
        // A call that has waited its turn in the container starts now, and must not go on beside an open secret.
        let has_next_call = is_amended && state.open.iter().any(|request| request.is_call);
        if has_next_call && self.server.cover()? == Covered::ByNewContainer {
            self.move_to_new_container(state)?;
            if state.client_ended.is_some() {
                state.close_input();
            }
        }
        Ok(if is_amended { format!("{json}\n").into_bytes() } else { line })
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

fn exit_code(status: ExitStatus) -> Result<ExitCode> {
    match status.code() {
        Some(code @ 0..=HIGHEST_OWN_EXIT_CODE) => Ok(ExitCode::from(code as u8)),
        _ => Err(Error::environment(format!("the container ended with {status}"))
            .hint("the lines above give the cause; 137 is a kill, often at the limit of `--memory`")),
    }
}
