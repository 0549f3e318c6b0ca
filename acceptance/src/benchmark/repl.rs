//! A session whose cells are timed. It needs nothing that stock Serena lacks.

use std::collections::BTreeSet;
use std::path::Path;
use std::process::Command;
use std::time::{Duration, Instant};

use engine::{Container, Sandbox};
use mcp_stdio::{Client, Options, ToolResult};
use serde_json::{Value, json};

use crate::outcome::{Outcome, ensure};
use crate::session::first_block;
use crate::subject::Subject;

pub const LANGUAGES: &str = "--languages=php_phpantom";
const SCRIPTS: &str = "--languages=typescript";
const PROTOCOL_VERSION: &str = "2025-06-18";
/// Stock Serena takes minutes on the large tree.
const REQUEST_TIMEOUT: Duration = Duration::from_secs(800);

/// Serena's own command, with the launcher's settings, and with the plugin off the import path. Where it would install
/// its TypeScript server, it finds what is mounted at `/opt/node`.
const STOCK: &str = r#"
php-serena-launcher --prepare "$@" >/dev/null
installed=/tmp/php-serena/serena/language_servers/static/TypeScriptLanguageServer/ts-lsp/node_modules
mkdir -p $installed/.bin
ln -s /opt/node/node_modules/typescript $installed/
ln -s /opt/node/node_modules/typescript-language-server/lib/cli.mjs $installed/.bin/typescript-language-server
ln -s /usr/bin/false $installed/.bin/npm
PATH=$PATH:/opt/node/bin:$installed/.bin
HOME=/tmp SERENA_HOME=/tmp/php-serena/serena SERENA_USAGE_REPORTING=false exec /opt/serena/environment/bin/python -I -c "
import sys
sys.path.remove('/opt/serena/plugin')
from serena.cli import top_level
top_level(['start-mcp-server', '--project', '/workspace'])""#;

/// Each process's peak of resident memory, added up.
const PEAK_MIB: &str = "import glob
lines = [line for status in glob.glob('/proc/[0-9]*/status') for line in open(status)]
sum(int(line.split()[1]) for line in lines if line.startswith('VmHWM')) / 1024";

#[derive(Clone, Copy)]
pub enum Side {
    Ours,
    Stock,
}

pub struct Repl {
    /// Stock Serena's. Ours belongs to the runner.
    _container: Option<Container>,
    client: Client,
    session: String,
}

pub struct Timed {
    pub seconds: f64,
    pub value: String,
}

impl Timed {
    pub fn lines(&self) -> BTreeSet<String> {
        self.value.lines().map(str::to_owned).collect()
    }
}

impl Repl {
    /// Returns once the server has answered `initialize`.
    pub fn start(server: &mut Command) -> Outcome<Self> {
        let mut repl = Self::launch(server)?;
        repl.client.initialize()?;
        Ok(repl)
    }

    /// One side of the comparison, in the same image and sandbox as the other.
    pub fn start_side(subject: &Subject, root: &Path, side: Side, writable: bool) -> Outcome<Self> {
        let mut repl = Self::launch_side(subject, root, side, writable)?;
        repl.client.initialize()?;
        Ok(repl)
    }

    /// [`Repl::start_side`] without the handshake.
    pub fn launch_side(subject: &Subject, root: &Path, side: Side, writable: bool) -> Outcome<Self> {
        let access = if writable { "--write" } else { "--read-only" };
        match side {
            Side::Ours => Self::launch(&mut subject.program(root, &["run", ".", LANGUAGES, access])),
            Side::Stock => {
                let sandbox = subject.sandbox(root, writable, &["sh", "-ec", STOCK, "sh", LANGUAGES, access]);
                Self::launch_sandbox(subject, &sandbox)
            }
        }
    }

    /// [`Repl::start_side`] for JavaScript. Stock Serena has the server that it would install.
    pub fn start_for_scripts(subject: &Subject, root: &Path, side: Side) -> Outcome<Self> {
        let mut repl = match side {
            Side::Ours => Self::launch(&mut subject.program(root, &["run", ".", SCRIPTS]))?,
            Side::Stock => {
                let mut sandbox = subject.sandbox(root, false, &["sh", "-ec", STOCK, "sh", SCRIPTS]);
                sandbox.mounts.extend(subject.node_mounts("stock-typescript"));
                Self::launch_sandbox(subject, &sandbox)?
            }
        };
        repl.client.initialize()?;
        Ok(repl)
    }

    fn launch_sandbox(subject: &Subject, sandbox: &Sandbox) -> Outcome<Self> {
        let container = subject.engine.create(sandbox)?;
        let repl = Self::launch(&mut container.start())?;
        Ok(Self { _container: Some(container), ..repl })
    }

    fn launch(server: &mut Command) -> Outcome<Self> {
        let client = Client::start(server, Options { timeout: REQUEST_TIMEOUT, ..Options::default() })?;
        Ok(Self { _container: None, client, session: "bench".to_owned() })
    }

    /// The handshake under another client's name. Neither server waits for the notification that would follow it.
    pub fn initialize_as(&mut self, name: &str) -> Outcome<Value> {
        let client = json!({ "name": name, "version": env!("CARGO_PKG_VERSION") });
        let parameters = json!({ "protocolVersion": PROTOCOL_VERSION, "capabilities": {}, "clientInfo": client });
        Ok(self.client.request("initialize", parameters)?)
    }

    pub fn list_tools(&mut self) -> Outcome<Value> {
        Ok(self.client.request("tools/list", json!({}))?)
    }

    /// Later cells go to the session that this opens. Stock Serena has its id only in the text, and takes any.
    pub fn instructions(&mut self) -> Outcome<String> {
        let result = self.client.call_tool("initial_instructions", json!({}))?;
        ensure(!result.is_error, format!("`initial_instructions` failed: {}", result.text()))?;
        if let Some(id) = result.structured_content["session_id"].as_str() {
            id.clone_into(&mut self.session);
        }
        Ok(result.text())
    }

    pub fn reply(&mut self, code: &str) -> Outcome<ToolResult> {
        Ok(self.client.call_tool("serena_repl", json!({ "session": self.session, "code": code }))?)
    }

    pub fn cell(&mut self, code: &str) -> Outcome<Timed> {
        let start = Instant::now();
        let result = self.reply(code)?;
        let seconds = start.elapsed().as_secs_f64();
        ensure(!result.is_error, format!("`{code}` failed: {}", result.text()))?;
        Ok(Timed { seconds, value: first_block(&result)? })
    }

    pub fn peak_mib(&mut self) -> Outcome<f64> {
        Ok(self.cell(PEAK_MIB)?.value.parse()?)
    }
}
