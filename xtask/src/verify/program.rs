//! An image's own acceptance program. It is told the image through its environment, and prints a JSON line for
//! each check and each MCP message as it goes, so that a crash loses no evidence.

use std::io::{BufRead, BufReader};
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{RecvTimeoutError, channel};
use std::time::Duration;

use catalog::{CheckResult, Digest};
use mcp_stdio::Line;
use report::{Error, Result};
use serde::Deserialize;

use crate::build::{self, Candidate, Part};
use crate::definition::{Definition, Program};
use crate::project::Project;
use crate::tree::{self, Tree};
use crate::workspace::{self, Workspace};

/// A program is taken to hang after this long without a line. Its own timeouts should be far shorter.
const SILENCE: Duration = Duration::from_secs(900);

pub struct Prepared {
    program: Program,
    inputs: Vec<Part>,
    pub digest: Digest,
}

#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
enum Report {
    Check(CheckResult),
    Transcript(Line),
}

impl Prepared {
    pub fn read(project: &Project, definition: &Definition, program: &Program, base: Option<Digest>) -> Result<Self> {
        let inputs: Vec<Part> =
            program.inputs.iter().map(|input| Part::read(project, definition, input)).collect::<Result<_>>()?;
        let mut sources = Tree::default();
        program.sources.iter().try_for_each(|source| sources.add(&project.root.join(source), source))?;
        let compiled = match program.workspace_programs.as_slice() {
            [] => None,
            packages => Some(Workspace::open(&project.root)?.sources_digest(packages)?),
        };
        let keys: Vec<_> = inputs.iter().map(|input| (&input.name, input.key(base))).collect();
        let digest = tree::key(&(&program.command, sources.digest(), compiled, keys));
        Ok(Self { program: program.clone(), inputs, digest })
    }

    pub fn run(
        &self,
        project: &Project,
        candidate: &Candidate,
        on_check: &mut dyn FnMut(CheckResult),
        transcript: &mut Vec<Line>,
    ) -> Result<()> {
        let (mut child, _inputs) = self.launch(project, candidate)?;
        let mut reported = 0;
        let outcome = follow(&mut child, |report| match report {
            Report::Transcript(line) => transcript.push(line),
            Report::Check(check) => {
                reported += 1;
                on_check(check);
            }
        });
        let _ = (child.kill(), child.wait());
        let outcome = outcome.and(if reported == 0 { Err("it reported no check".to_owned()) } else { Ok(()) });
        if outcome.is_err() {
            on_check(CheckResult::of(&self.program.command.join(" "), || outcome));
        }
        Ok(())
    }

    /// The running program, and the folder of its inputs.
    pub fn launch(&self, project: &Project, candidate: &Candidate) -> Result<(Child, tempfile::TempDir)> {
        let programs = workspace::build_programs(project, &self.program.workspace_programs)?;
        let inputs = project.scratch()?;
        for input in &self.inputs {
            build::unpack(project, input, Some(candidate.input_base()), &inputs.path().join(&input.name))?;
        }
        Ok((self.start(project, candidate, &programs, inputs.path())?, inputs))
    }

    fn start(&self, project: &Project, candidate: &Candidate, programs: &Path, inputs: &Path) -> Result<Child> {
        let inherited = std::env::var_os("PATH").unwrap_or_default();
        let path = std::env::join_paths([programs.to_owned()].into_iter().chain(std::env::split_paths(&inherited)))
            .map_err(|_| {
                Error::usage(format!("`{}` cannot go on the `PATH`", programs.display()))
                    .hint("use a folder without `:`")
            })?;
        let program = &self.program.command[0];
        let mut command = Command::new(if program.contains('/') { project.root.join(program) } else { program.into() });
        command.args(&self.program.command[1..]).current_dir(&project.root).env("PATH", path);
        command.env("ACCEPTANCE_IMAGE", candidate.image().reference(&candidate.name().local_repository()).to_string());
        command.env("ACCEPTANCE_ENGINE", project.engine()?.kind.name()).env("ACCEPTANCE_INPUTS", inputs);
        command.env("ACCEPTANCE_CAPABILITIES", candidate.plan().definition.capabilities.join(","));
        command.stdin(Stdio::null()).stdout(Stdio::piped()).spawn().map_err(|error| {
            Error::environment(format!("cannot start the acceptance program `{program}`: {error}"))
                .hint("correct `command` in image.toml")
        })
    }
}

/// Makes what the image's acceptance programs need, as far as that takes no candidate.
pub fn make_ahead(project: &Project, image: &Definition) -> Result<()> {
    for definition in project.definitions()?.lineage(image)? {
        let Some(program) = &definition.acceptance else { continue };
        workspace::build_programs(project, &program.workspace_programs)?;
        for input in &program.inputs {
            build::build_ahead(project, &Part::read(project, definition, input)?)?;
        }
    }
    Ok(())
}

/// An error is the reason that the program itself failed.
fn follow(child: &mut Child, mut on_report: impl FnMut(Report)) -> Result<(), String> {
    let stdout = child.stdout.take().ok_or("it has no stdout")?;
    let (sender, lines) = channel();
    std::thread::spawn(move || {
        BufReader::new(stdout).split(b'\n').map_while(Result::ok).try_for_each(|line| sender.send(line))
    });
    loop {
        match lines.recv_timeout(SILENCE) {
            Ok(line) => on_report(serde_json::from_slice(&line).map_err(|error| {
                format!("it printed a line that is no report ({error}): `{}`", String::from_utf8_lossy(&line))
            })?),
            Err(RecvTimeoutError::Timeout) => return Err(format!("it said nothing for {} s", SILENCE.as_secs())),
            Err(RecvTimeoutError::Disconnected) => break,
        }
    }
    let status = child.wait().map_err(|error| error.to_string())?;
    if status.success() { Ok(()) } else { Err(format!("it ended with {status}")) }
}
