//! One [`Repl`] behind a [`socket`]. Calls take turns; `status` and `stop` wait for none.
//! A call whose client has gone is cancelled.

pub mod protocol;
pub mod socket;

use std::io::Write;
use std::os::unix::net::{UnixListener, UnixStream};
use std::path::PathBuf;
use std::sync::mpsc::{Sender, channel};
use std::sync::{Arc, Mutex, OnceLock, PoisonError, TryLockError};
use std::thread;
use std::time::Duration;

use runner::failure::{Failure, Kind};
use runner::reply::Reply;
use serde::Serialize;

use self::protocol::{Description, Request, State, Status, Stopped};
use crate::repl::Repl;
use crate::server::{self, Server};
use crate::session::Answer;
use crate::settings::Settings;

/// For a client to send its request, and for each part of the reply to be taken.
const CLIENT_TIMEOUT: Duration = Duration::from_secs(30);

/// What `serve` prints once the index is complete.
#[derive(Serialize)]
pub struct Ready {
    socket: String,
    session_id: String,
}

struct Daemon {
    /// Set when the start has ended, well or badly.
    started: OnceLock<Result<SharedSession, Failure>>,
    description: Description,
    events: Sender<Event>,
}

struct SharedSession {
    /// Outside the lock, so that `status` can give it during a call.
    id: String,
    session: Mutex<Repl>,
}

enum Event {
    Started,
    /// With the connection that is waiting to hear of it.
    Stop(UnixStream),
}

/// Returns after `stop`, or when the start fails.
pub fn serve(settings: Settings, socket_path: Option<PathBuf>, on_ready: impl Fn(Ready)) -> Result<(), Failure> {
    let socket = socket::bind(&settings.workspace.folder, socket_path)?;
    let description = Description {
        access: settings.access,
        socket: socket.path.to_string_lossy().into_owned(),
        workspace: settings.workspace.folder.to_string_lossy().into_owned(),
        pid: std::process::id(),
        settings: settings.identity(),
    };
    let (sender, events) = channel();
    let daemon = Arc::new(Daemon { started: OnceLock::new(), description, events: sender });
    daemon.accept_in_background(socket.listener.try_clone()?);

    let server = Arc::new(server::create(settings, &[])?);
    daemon.start_in_background(Arc::clone(&server));
    for event in events {
        match event {
            Event::Started => {
                let session_id = daemon.wait_for_start()?.id.clone();
                on_ready(Ready { socket: daemon.description.socket.clone(), session_id });
            }
            Event::Stop(client) => {
                // The reply promises that both are gone.
                server.close();
                drop(socket);
                send_reply(&client, &Reply::ok(Stopped { stopping: true }));
                break;
            }
        }
    }
    Ok(())
}

/// The socket of the workspace's daemon, if that works and would answer as a session with `settings` does.
pub fn matching(settings: &Settings) -> Option<PathBuf> {
    let path = socket::of_running_daemon(&settings.workspace.folder)?;
    let status = socket::status(&path).ok()?;
    let is_usable = status.failure().is_none() && status.body.description.settings == settings.identity();
    is_usable.then_some(path)
}

impl Daemon {
    fn accept_in_background(self: &Arc<Self>, listener: UnixListener) {
        let daemon = Arc::clone(self);
        thread::spawn(move || {
            for client in listener.incoming().flatten() {
                let daemon = Arc::clone(&daemon);
                thread::spawn(move || daemon.handle(client));
            }
        });
    }

    fn start_in_background(self: &Arc<Self>, server: Arc<Server>) {
        let daemon = Arc::clone(self);
        thread::spawn(move || {
            daemon.started.get_or_init(|| {
                let session = Repl::open(server)?;
                Ok(SharedSession { id: session.id().to_owned(), session: Mutex::new(session) })
            });
            daemon.announce(Event::Started);
        });
    }

    fn announce(&self, event: Event) {
        // Nothing listens once the daemon is ending.
        let _ = self.events.send(event);
    }

    fn wait_for_start(&self) -> Result<&SharedSession, Failure> {
        self.started.wait().as_ref().map_err(Failure::clone)
    }

    fn handle(&self, client: UnixStream) {
        let _ = client.set_read_timeout(Some(CLIENT_TIMEOUT));
        let _ = client.set_write_timeout(Some(CLIENT_TIMEOUT));
        match socket::receive(&client) {
            Ok(Request::Stop) => self.announce(Event::Stop(client)),
            Ok(Request::Status) => send_reply(&client, &self.status()),
            Ok(Request::Call { code }) => match self.call(&code, &client) {
                Ok(Some(answer)) => send_reply(&client, &answer),
                Ok(None) => {}
                Err(failure) => send_reply(&client, &Reply::failed(failure)),
            },
            Err(failure) => send_reply(&client, &Reply::failed(failure)),
        }
    }

    /// `None` when the client has gone.
    fn call(&self, code: &str, client: &UnixStream) -> Result<Option<Reply<Answer>>, Failure> {
        let shared = self.wait_for_start()?;
        let mut session = shared.session.lock().unwrap_or_else(PoisonError::into_inner);
        session.run_unless_cancelled(code, || socket::has_hung_up(client))
    }

    fn status(&self) -> Reply<Status> {
        let (state, session_id) = match self.started.get() {
            None => (Ok(State::Starting), None),
            Some(Err(failure)) => (Err(failure.clone()), None),
            Some(Ok(shared)) => (shared.state(), Some(shared.id.clone())),
        };
        let description = self.description.clone();
        match state {
            Ok(state) => Reply::ok(Status { state, session_id, description }),
            Err(failure) => Reply::new(Some(failure), Status { state: State::Failed, session_id, description }),
        }
    }
}

impl SharedSession {
    fn state(&self) -> Result<State, Failure> {
        match self.session.try_lock() {
            Ok(mut session) => match session.failure() {
                None => Ok(State::Ready),
                Some(failure) => Err(failure),
            },
            Err(TryLockError::WouldBlock) => Ok(State::Busy),
            Err(TryLockError::Poisoned(_)) => Err(Failure::new(Kind::Server, "a call has crashed")),
        }
    }
}

fn send_reply(mut client: &UnixStream, reply: &Reply<impl Serialize>) {
    // A client that has gone cannot be told.
    let _ = client.write_all(format!("{reply}\n").as_bytes());
}
