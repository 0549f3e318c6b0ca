//! Runs any server of a catalog by its name. The `runner` crate chooses, verifies and guards it; here a record's
//! `[server]` becomes a container, in [`needs`] and [`container`]. `xtask` holds this library too, so that acceptance
//! runs the very code that users do.

mod browse;
mod container;
mod doctor;
mod flags;
mod install;
mod needs;
mod secrets;

use std::process::ExitCode;

use clap::Parser;
use flags::{Common, Named, Running};
use report::Result;
use runner::failure::Failure;
use runner::pull::Terms;
use runner::reply::Reply;
use runner::server::Server;
use serde_json::{Value, json};

const PROGRAM: &str = "mcp-runner";

/// Pulls, verifies and runs a released MCP server, in a sandbox that has only what its record declares.
#[derive(Parser)]
#[command(name = PROGRAM, version)]
struct Cli {
    #[command(subcommand)]
    command: Command,
    #[command(flatten)]
    common: Common,
}

#[derive(clap::Subcommand)]
enum Command {
    /// List the newest release of each server
    List {
        /// Only those that have it in their name, their description or a tool's
        word: Option<String>,
    },
    /// Describe a release: its signer, its needs and its tools
    Show(Named),
    /// Verify the newest release, and fetch its image
    Pull {
        #[command(flatten)]
        named: Named,
        #[command(flatten)]
        terms: Terms,
    },
    /// Serve the release that was last pulled over stdio MCP, from a container that ends with this command
    Run(Running),
    /// Pull a server, and add it to an MCP client's settings in this project
    Install {
        #[command(flatten)]
        entry: install::Entry,
        #[command(flatten)]
        terms: Terms,
    },
    /// Print what `install` would add
    Config(install::Entry),
    /// Check the release, the engine, the variables and the folders, and open one real session
    Doctor(Running),
    #[command(flatten)]
    Background(runner::Background),
}

/// What a command has to say, for people and for programs.
#[derive(Default)]
struct Output {
    lines: Vec<String>,
    json: serde_json::Map<String, Value>,
}

impl Output {
    fn field(&mut self, name: &str, value: impl serde::Serialize) {
        self.json.insert(name.to_owned(), json!(value));
    }
}

/// `built_in` is the `catalog.json` to use where none is named.
pub fn main(built_in: &'static [u8]) -> ExitCode {
    support::progress::Progress::start();
    let Cli { command, mut common } = Cli::try_parse().unwrap_or_else(|error| {
        if error.use_stderr() && std::env::args_os().any(|word| word == "--json") {
            let message = error.to_string();
            let cause = message.split("\n\n").next().unwrap_or_default().trim_start_matches("error: ");
            runner::print(Reply::failed(report::Error::usage(cause).into()));
        }
        error.exit()
    });
    common.built_in = built_in;
    let mut output = Output::default();
    let outcome = match command {
        // These have stdout to themselves.
        Command::Run(running) => return report::exit(runner::relay::run(server(&common, &running))),
        Command::Config(entry) => return report::exit(entry.print(&common).map(|()| ExitCode::SUCCESS)),
        Command::List { word } => browse::list(&common, word.as_deref(), &mut output),
        Command::Show(named) => browse::show(&common, &named, &mut output),
        Command::Pull { named, terms } => pull(&common, &named, &terms, &mut output),
        Command::Install { entry, terms } => entry.install(&common, &terms, &mut output),
        Command::Doctor(running) => doctor::examine(&common, &running, &mut output),
        Command::Background(command) => command.run(),
    };
    if common.json {
        runner::print(Reply::new(outcome.clone().err().map(Failure::from), output.json));
    } else if !output.lines.is_empty() {
        runner::print(output.lines.iter().map(|line| as_text(line)).collect::<Vec<_>>().join("\n"));
    }
    report::exit(outcome.map(|()| ExitCode::SUCCESS))
}

fn server(common: &Common, running: &Running) -> Result<Server<container::Declared>> {
    let choice = running.named.choice(common)?;
    if !common.offline {
        choice.source.refresh_in_background();
    }
    Server::create(container::Declared::new(choice.wanted()?, running)?)
}

fn pull(common: &Common, named: &Named, terms: &Terms, output: &mut Output) -> Result<()> {
    common.require_network()?;
    let offer = terms.offer(&named.choice(common)?)?;
    needs::release_of(&offer.wanted)?;
    let taken = offer.take(None)?;
    let entry = taken.wanted.accepted()?;
    output.lines.push(taken.wanted.to_string());
    output.field("image", &entry.image);
    output.field("version", &entry.version);
    output.field("reference", taken.wanted.to_string());
    output.field("signers", taken.signers.iter().map(|signer| signer.signer()).collect::<Vec<_>>());
    Ok(())
}

/// A catalog can come from anywhere, and a terminal would obey an escape code.
fn as_text(line: &str) -> String {
    line.replace(char::is_control, " ")
}
