//! Runs a check's steps in order. Its calls and requests share one session, which starts with the first of them.

use std::collections::BTreeSet;
use std::process::Command;
use std::sync::{OnceLock, mpsc};
use std::thread;

use definitions::Step;
use engine::Created;
use mcp_stdio::{Client, Era, Options, Probed, Transcript};
use report::output::quote_gist;
use serde_json::Value;
use support::process::LONGEST_STDOUT;

use crate::activity::OnlyHttp;
use crate::declared::{Declared, Outcome};
use crate::expectation::{Answer, Kept, shortened};
use crate::stage::Stage;
use crate::usage::Trial;

/// With the default timeout, a server may listen on a port and do nothing for four seconds.
const SHARE_OF_TIMEOUT_FOR_AN_IDLE_SERVER: u32 = 30;

pub(super) struct Scenario<'a> {
    pub declared: &'a Declared,
    pub stage: &'a Stage<'a>,
    pub transcript: &'a Transcript,
    /// Starts the server on the host, in place of the stage's own container.
    pub printed_command: Option<&'a Trial>,
}

pub(super) struct Session {
    pub client: Client,
    /// The answer to `server/discover` or `initialize`.
    pub greeting: Value,
    /// After the client, so that it is removed last.
    _container: Option<Box<dyn Created>>,
}

/// The command that starts a server, and the container that must outlive it.
pub(super) struct Launch {
    command: Command,
    container: Option<Box<dyn Created>>,
}

impl From<Box<dyn Created>> for Launch {
    fn from(container: Box<dyn Created>) -> Self {
        Self { command: container.start(), container: Some(container) }
    }
}

impl Session {
    /// Finds `era` if it is not known, which can take a second launch. `taken` are the ports of the check's services.
    pub fn open(
        launch: impl Fn() -> Outcome<Launch>,
        options: &Options,
        era: &OnceLock<Era>,
        taken: &BTreeSet<u16>,
    ) -> Outcome<Self> {
        let Launch { mut command, container } = launch()?;
        let mut client = Client::start(&mut command, options.clone())?;
        let patience = options.timeout / SHARE_OF_TIMEOUT_FOR_AN_IDLE_SERVER;
        let server = container.as_deref();
        let (greeting, only_http) = thread::scope(|scope| {
            let (waiting, answered) = mpsc::channel();
            let watcher = server.map(|it| scope.spawn(move || OnlyHttp::watch(it, taken, patience, &answered)));
            let greeting = greet(&mut client, era);
            drop(waiting);
            (greeting, watcher.and_then(|watcher| watcher.join().ok()?))
        });
        match (greeting, only_http) {
            (_, Some(only_http)) => Err(only_http.into()),
            (Ok(Some(greeting)), _) => Ok(Self { client, greeting, _container: container }),
            (Ok(None), _) => {
                drop((client, container));
                Self::open(launch, options, era, taken)
            }
            // Many a web server announces its port on stdout.
            (Err(error @ mcp_stdio::Error::NotProtocol(_)), _) => match server.and_then(|it| OnlyHttp::of(it, taken)) {
                Some(only_http) => Err(only_http.after(&error).into()),
                None => Err(error.into()),
            },
            (Err(error), _) => Err(error.into()),
        }
    }

    pub fn close(self) -> Outcome {
        self.client.close()?;
        Ok(())
    }
}

/// Gives `None` if finding the era has spoilt this launch.
fn greet(client: &mut Client, era: &OnceLock<Era>) -> Result<Option<Value>, mcp_stdio::Error> {
    if let Some(era) = era.get() {
        return client.open(*era).map(Some);
    }
    let Probed { era: found, greeting } = client.probe()?;
    era.get_or_init(|| found);
    Ok(greeting)
}

impl Scenario<'_> {
    pub fn run(&self) -> Outcome {
        self.run_steps(&self.declared.check.scenario())
    }

    /// Runs the commands that come before the session, and starts that.
    pub fn prepare_session(&self) -> Outcome<Session> {
        let steps = self.declared.check.scenario();
        let commands: Vec<Step> = steps.into_iter().take_while(|step| !step.command.is_empty()).collect();
        self.run_steps(&commands)?;
        self.start_session()
    }

    fn run_steps(&self, steps: &[Step]) -> Outcome {
        let mut kept = Kept::default();
        let mut session = None;
        for (index, step) in steps.iter().enumerate() {
            let outcome = self.answer(step, &kept, &mut session).and_then(|answer| kept.judge(step, &answer));
            match outcome {
                Err(error) if !self.declared.check.steps.is_empty() => {
                    return Err(format!("step {}, {}: {error}", index + 1, title(step)).into());
                }
                outcome => outcome?,
            }
        }
        session.map_or(Ok(()), Session::close)
    }

    fn answer(&self, step: &Step, kept: &Kept, session: &mut Option<Session>) -> Outcome<Answer> {
        if !step.command.is_empty() {
            let command: Vec<String> = step.command.iter().map(|word| kept.fill_text(word)).collect();
            let finished = match &step.service {
                Some(name) => self.stage.run_in_service(name, &command, self.declared.timeout())?,
                None => self.stage.run_command(&command, &self.declared.stdin, self.declared.timeout())?,
            };
            if finished.is_cut && !step.expects_nothing() {
                let (limit, said) = (LONGEST_STDOUT >> 20, quote_gist(&finished.stdout));
                return Err(format!("it printed more than {limit} MiB, which is too much to judge{said}").into());
            }
            return Ok(Answer::of_text(finished.stdout));
        }
        let Session { client, .. } = match session {
            Some(session) => session,
            None => session.insert(self.start_session()?),
        };
        let Some(call) = &step.call else {
            let method = step.request.as_deref().unwrap_or_default();
            let result = client.request(method, kept.fill_json(serde_json::to_value(&step.params)?))?;
            return Ok(Answer { text: result.to_string(), json: Some(result) });
        };
        let result = client.call_tool(&call.tool, kept.fill_json(serde_json::to_value(&call.arguments)?))?;
        if result.is_error != call.is_error {
            let text = shortened(&result.text());
            return Err(format!("expected `isError` to be {}, with the text {text:?}", call.is_error).into());
        }
        match result.structured_content {
            Value::Null => Ok(Answer::of_text(result.text())),
            _ => Ok(Answer { text: result.text(), json: Some(result.structured_content) }),
        }
    }

    fn start_session(&self) -> Outcome<Session> {
        let timeout = self.stage.allowing(self.declared.timeout());
        let options = Options { timeout, transcript: self.transcript.clone(), ..Options::default() };
        let launch = || match self.printed_command {
            Some(trial) => Ok(Launch { command: self.stage.host_command(trial)?, container: None }),
            None => Ok(self.stage.server(&self.declared.check.command)?.into()),
        };
        Session::open(launch, &options, &self.declared.era, &self.stage.ports())
    }
}

fn title(step: &Step) -> String {
    let tool = step.call.as_ref().map(|call| &call.tool);
    let name = tool.or(step.request.as_ref()).or(step.command.first());
    format!("`{}`", name.map_or("", String::as_str))
}
