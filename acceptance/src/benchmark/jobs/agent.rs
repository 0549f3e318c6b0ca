//! A scripted agent. It makes the calls that it is given, and counts what a model would have read.

use std::ops::AddAssign;
use std::path::Path;

use super::plan::{Reading, Tool};
use crate::benchmark::repl::{Repl, Side};
use crate::outcome::{Outcome, as_list, as_text};
use crate::subject::Subject;

/// Our server does not shorten its replies to the client that is named `mcp-stdio`.
const CLIENT_NAME: &str = "benchmark-agent";

#[derive(Clone, Copy, Default)]
pub struct Cost {
    pub calls: usize,
    pub characters: usize,
}

impl AddAssign for Cost {
    fn add_assign(&mut self, other: Self) {
        self.calls += other.calls;
        self.characters += other.characters;
    }
}

pub struct Exchange {
    pub call: String,
    pub reply: String,
}

pub struct Agent<'a> {
    subject: &'a Subject,
    root: &'a Path,
    /// Without one, a call is a shell command.
    server: Option<Repl>,
    cost: Cost,
}

impl<'a> Agent<'a> {
    /// Reads all that comes before the first job. A shell is part of every client, so it costs nothing here.
    pub fn start(subject: &'a Subject, root: &'a Path, tool: Tool, reading: &Reading) -> Outcome<Self> {
        let mut agent = Self { subject, root, server: None, cost: Cost::default() };
        let (side, documentation) = match tool {
            Tool::Ours => (Side::Ours, &reading.ours),
            Tool::Stock => (Side::Stock, &reading.stock),
            Tool::Ripgrep => return Ok(agent),
        };
        let mut server = Repl::launch_side(subject, root, side, true)?;
        let greeting = server.initialize_as(CLIENT_NAME)?;
        agent.read(greeting["instructions"].as_str().unwrap_or_default());
        for listed in as_list(&server.list_tools()?["tools"])? {
            // Titles, annotations and the schema of the output are for the client.
            let (name, description) = (as_text(&listed["name"])?, as_text(&listed["description"])?);
            agent.read(&format!("{name}{description}{}", listed["inputSchema"]));
        }
        agent.read(&server.instructions()?);
        agent.cost.calls += 1;
        agent.server = Some(server);
        agent.call_each(documentation)?;
        Ok(agent)
    }

    pub fn call_each(&mut self, calls: &[String]) -> Outcome<Vec<Exchange>> {
        calls.iter().map(|call| self.call(call)).collect()
    }

    /// What was spent since this was last asked.
    pub fn take_cost(&mut self) -> Cost {
        std::mem::take(&mut self.cost)
    }

    /// A call that fails is a reply like any other, for the judge to find wrong.
    fn call(&mut self, call: &str) -> Outcome<Exchange> {
        let reply = match &mut self.server {
            Some(server) => server.reply(call)?.text(),
            // Ripgrep would search its input if that were a file, and it exits with 1 when it finds nothing.
            None => self.subject.shell(self.root, true, &format!("{{\n{call}\n}} </dev/null 2>&1 || true"))?,
        };
        self.cost.calls += 1;
        if self.subject.options.show_replies {
            eprintln!(">>> {call}");
        }
        self.read(&reply);
        Ok(Exchange { call: call.to_owned(), reply })
    }

    fn read(&mut self, text: &str) {
        self.cost.characters += text.chars().count();
        if self.subject.options.show_replies {
            eprintln!("{text}");
        }
    }
}
