//! A check's services while they run. One idle container holds a network with nothing but loopback, and the services
//! and the server join it, so that it outlasts any of them.

use std::collections::BTreeSet;
use std::path::Path;
use std::process::{Child, Stdio};
use std::sync::{Arc, Mutex, PoisonError};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use context::Context;
use engine::{Created, Mount, Sandbox, User};
use mcp_stdio::{Direction, Line, Transcript};
use report::output::{self, Gist, quote_gist};
use store::tree;
use support::process;

use crate::activity::Activity;
use crate::declared::Outcome;
use crate::service::{Service, ServiceImage};
use crate::tally::SERVICE_MARK;

/// A service finds its `folder` here.
const FOLDER: &str = "/service";
const POLL: Duration = Duration::from_millis(100);
const LONGEST_LINE: usize = 16 << 10;
/// BusyBox lacks these types, and some clients refuse an answer without one.
const SERVE_FOLDER: &str = r#"printf '%s\n' .json:application/json .md:text/markdown .pdf:application/pdf \
    .csv:text/csv .xml:application/xml .mjs:text/javascript .wasm:application/wasm >/tmp/types
exec busybox httpd -f -vv -c /tmp/types -h "$1" -p "$2""#;

pub(super) struct Loopback {
    /// They come first, since an engine keeps a container whose network another has.
    services: Vec<Running>,
    holder: Running,
    /// The services listen on these.
    pub ports: BTreeSet<u16>,
}

struct Running {
    name: String,
    container: Option<Box<dyn Created>>,
    /// Its input stays open, since many a program ends when that closes.
    client: Child,
    gist: Arc<Mutex<Gist>>,
    logger: Option<JoinHandle<()>>,
}

impl Loopback {
    /// Starts the services side by side, and waits until each is ready. Their folders are copied below `scratch`.
    pub fn start(
        context: &Context,
        holder: &ServiceImage,
        services: &[Service],
        scratch: &Path,
        transcript: &Transcript,
        timeout: Duration,
    ) -> Outcome<Self> {
        let engine = context.engine()?;
        let idle = Sandbox { image: holder.load(context)?, ..Sandbox::default() }.running(&["cat".to_owned()]);
        let mut holder = Running::start("loopback", engine.create(&idle, User::OfImage)?, transcript)?;
        holder.wait_until(timeout, |own| Ok(Activity::of(own).map(drop).ok_or("it does not run".into())))?;
        let mut loopback = Self { services: Vec::new(), holder, ports: BTreeSet::new() };
        for (position, service) in services.iter().enumerate() {
            let sandbox = sandbox_of(context, service, &scratch.join(format!("service-{position}")))?;
            let container = engine.create(&Sandbox { loopback_of: Some(loopback.id()), ..sandbox }, User::OfImage)?;
            loopback.services.push(Running::start(&service.name, container, transcript)?);
        }
        let Self { services: running, holder, ports } = &mut loopback;
        for (running, Service { declared, .. }) in running.iter_mut().zip(services) {
            running.wait_until(timeout, |own| {
                *ports = Activity::of(holder.container()).map(|activity| activity.ports).unwrap_or_default();
                if !ports.contains(&declared.port) {
                    return Ok(Err(format!("nothing listens on port {}; the open ports are {ports:?}", declared.port)));
                }
                if declared.ready.is_empty() {
                    return Ok(Ok(()));
                }
                let said = process::run(&mut own.exec(&declared.ready), b"", timeout)?;
                let gist = quote_gist(&format!("{}\n{}", said.stdout, said.stderr));
                Ok(said.status.filter(|status| status.success()).map(drop).ok_or(format!("`ready` fails{gist}")))
            })?;
        }
        Ok(loopback)
    }

    /// Gives the container whose network the others join.
    pub fn id(&self) -> String {
        self.holder.container().id().to_owned()
    }

    pub fn service(&self, name: &str) -> Option<&dyn Created> {
        self.services.iter().find(|service| service.name == name).map(Running::container)
    }
}

fn sandbox_of(context: &Context, service: &Service, copy: &Path) -> Outcome<Sandbox> {
    let Service { declared, image, folder, .. } = service;
    let mut sandbox = Sandbox { image: image.load(context)?, environment: declared.env.clone(), ..Sandbox::default() };
    if let Some(folder) = folder {
        tree::make_folder(copy)?;
        folder.write(copy)?;
        engine::label_for_containers(copy)?;
        sandbox.mounts.push(Mount { source: copy.to_owned(), target: FOLDER.to_owned(), writable: false });
    }
    if declared.lock.is_some() || declared.image.is_some() {
        return Ok(sandbox.running(&declared.command));
    }
    Ok(sandbox.running(&["sh", "-ec", SERVE_FOLDER, "serve", FOLDER, &declared.port.to_string()].map(str::to_owned)))
}

impl Running {
    fn start(name: &str, container: Box<dyn Created>, transcript: &Transcript) -> Outcome<Self> {
        let (log, writer) = std::io::pipe()?;
        let client = container.start().stdin(Stdio::piped()).stdout(writer.try_clone()?).stderr(writer).spawn()?;
        let gist: Arc<Mutex<Gist>> = Arc::default();
        let (transcript, kept) = (transcript.clone(), Arc::clone(&gist));
        let session = format!("{}{SERVICE_MARK}{name}", transcript.session_name());
        let logger = thread::spawn(move || {
            for line in output::lines(log, LONGEST_LINE) {
                let text = String::from_utf8_lossy(&line);
                kept.lock().unwrap_or_else(PoisonError::into_inner).push(&text);
                transcript.add(Line { session: session.clone(), direction: Direction::Stderr, message: text.into() });
            }
        });
        Ok(Self { name: name.to_owned(), container: Some(container), client, gist, logger: Some(logger) })
    }

    fn container(&self) -> &dyn Created {
        self.container.as_deref().expect("only dropping takes it")
    }

    /// Asks `readiness` until it no longer says what is lacking.
    fn wait_until(
        &mut self,
        timeout: Duration,
        mut readiness: impl FnMut(&dyn Created) -> Outcome<Result<(), String>>,
    ) -> Outcome {
        let start = Instant::now();
        let why = loop {
            let Err(lacking) = readiness(self.container())? else { return Ok(()) };
            if let Some(status) = self.client.try_wait()? {
                self.logger.take().map(JoinHandle::join);
                break format!("ended before it was ready ({status})");
            }
            if start.elapsed() > timeout {
                break format!("was not ready within {} s: {lacking}", timeout.as_secs());
            }
            thread::sleep(POLL);
        };
        let said = self.gist.lock().unwrap_or_else(PoisonError::into_inner).quote();
        Err(format!("the service `{}` {why}{said}", self.name).into())
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        self.container = None;
        // The client ends with its container, and only then is the log whole.
        if let Ok(Some(_)) = process::wait_or_kill(&mut self.client, process::SHORT_RUN) {
            self.logger.take().map(JoinHandle::join);
        }
    }
}
