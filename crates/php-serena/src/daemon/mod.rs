//! `php-serena serve`: one [`Session`] behind a [`socket`]. Calls take turns; `status` and `stop` wait for none.
//! A call whose client has gone is cancelled.

pub mod socket;

use std::io::Write;
use std::os::unix::net::UnixStream;
use std::path::PathBuf;
use std::sync::mpsc::{Sender, channel};
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError, TryLockError};
use std::time::Duration;

use serde_json::{Value, json};

use crate::session::Session;
use crate::settings::Settings;
use crate::shell::Failure;

/// For a client to send its request, and for each part of the answer to be taken.
const PATIENCE: Duration = Duration::from_secs(30);

struct Daemon {
    /// Set when the start has ended, well or badly.
    session: OnceLock<Result<(String, Mutex<Session>), Failure>>,
    /// What `status` always says.
    facts: Value,
    events: Sender<Event>,
}

enum Event {
    Started,
    /// With the connection that is waiting to hear of it.
    Stop(UnixStream),
}

/// Returns after `stop`, or when the start fails.
pub fn serve(settings: &Settings, path: Option<PathBuf>, on_ready: impl Fn(Value)) -> Result<(), Failure> {
    let bound = socket::bind(&settings.workspace.folder, path)?;
    let (events, happened) = channel();
    let facts = json!({
        "access": if settings.flags.write { "write" } else { "read-only" },
        "socket": bound.path.to_string_lossy(),
        "workspace": settings.workspace.folder.to_string_lossy(),
        "pid": std::process::id(),
        "settings": settings.identity(),
    });
    let daemon = Arc::new(Daemon { session: OnceLock::new(), facts, events });
    let (listener, shared) = (bound.listener.try_clone()?, Arc::clone(&daemon));
    std::thread::spawn(move || {
        for stream in listener.incoming().flatten() {
            let daemon = Arc::clone(&shared);
            std::thread::spawn(move || daemon.attend(stream));
        }
    });

    let created = settings.create(&[])?;
    let (start, timeouts, shared) = (created.container.start(), settings.timeouts(), Arc::clone(&daemon));
    std::thread::spawn(move || {
        shared.session.get_or_init(|| Session::open(start, timeouts).map(|it| (it.id.clone(), Mutex::new(it))));
        shared.events.send(Event::Started)
    });
    for event in happened {
        let Event::Stop(stream) = event else {
            let (id, _) = daemon.session.wait().as_ref().map_err(Failure::clone)?;
            on_ready(json!({ "ok": true, "socket": daemon.facts["socket"], "session_id": id }));
            continue;
        };
        drop((created, bound));
        reply(&stream, &json!({ "ok": true, "stopping": true }));
        break;
    }
    Ok(())
}

impl Daemon {
    fn attend(&self, stream: UnixStream) {
        let _ = (stream.set_read_timeout(Some(PATIENCE)), stream.set_write_timeout(Some(PATIENCE)));
        let answer = match socket::receive(&stream) {
            Ok(request) => match (request["action"].as_str(), request["code"].as_str()) {
                (Some("stop"), _) => return drop(self.events.send(Event::Stop(stream))),
                (Some("status"), _) => Ok(self.status()),
                (Some("call"), Some(code)) => match self.call(code, &stream).transpose() {
                    Some(answer) => answer,
                    None => return,
                },
                _ => Err(Failure::new("usage", "the `action` is not `status`, `stop`, or `call` with a `code`")),
            },
            Err(failure) => Err(failure),
        };
        reply(&stream, &answer.unwrap_or_else(|failure| failure.json()));
    }

    /// `None` when the client has gone.
    fn call(&self, code: &str, client: &UnixStream) -> Result<Option<Value>, Failure> {
        let (_, session) = self.session.wait().as_ref().map_err(Failure::clone)?;
        let mut session: MutexGuard<'_, Session> = session.lock().unwrap_or_else(PoisonError::into_inner);
        session.cancellable_answer(code, || socket::has_hung_up(client))
    }

    fn status(&self) -> Value {
        let (state, id) = match self.session.get() {
            None => (Ok("starting"), None),
            Some(Err(failure)) => (Err(failure.clone()), None),
            Some(Ok((id, session))) => match session.try_lock() {
                Err(TryLockError::WouldBlock) => (Ok("busy"), Some(id)),
                Ok(mut session) => (session.failure().map_or(Ok("ready"), Err), Some(id)),
                Err(TryLockError::Poisoned(_)) => (Err(Failure::new("server", "a call has crashed")), Some(id)),
            },
        };
        let mut status = state.as_ref().map_or_else(Failure::json, |_| json!({ "ok": true }));
        (status["state"], status["session_id"]) = (json!(state.unwrap_or("failed")), json!(id));
        self.facts.as_object().into_iter().flatten().for_each(|(key, value)| status[key] = value.clone());
        status
    }
}

fn reply(mut stream: &UnixStream, answer: &Value) {
    // A client that has gone cannot be told.
    let _ = stream.write_all(format!("{answer}\n").as_bytes());
}
