//! An image's own acceptance program. It is told the image through its environment, and prints a JSON line for
//! each check and each MCP message as it goes, so that a crash loses no evidence.

use std::ops::ControlFlow;
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::RecvTimeoutError;
use std::time::{Duration, Instant};

use build::{Candidate, Part, Sources, workspace};
use catalog::{CheckResult, CheckStatus};
use context::Context;
use definitions::{Definition, Program};
use mcp_stdio::{Line, Transcript};
use names::{Digest, Platform};
use report::output::shorten;
use report::{Error, Result};
use serde::Deserialize;
use store::tree::{self, Tree};
use support::process;

use crate::expectation::shortened;
use crate::tally::{LONGEST_DETAIL, Results, Selection, Tally};
use crate::tools;

/// A program is taken to hang after this long without a line. Its own timeouts should be far shorter.
const SILENCE_TIMEOUT: Duration = Duration::from_secs(900);
/// A program that keeps talking must still end a check this often.
const CHECK_TIMEOUT: Duration = Duration::from_secs(3600);
/// Of those that are announced, and of those that are reported.
const MOST_CHECKS: usize = 10_000;
const LONGEST_LINE: usize = 64 << 20;
const LONGEST_NAME: usize = 1000;
/// In bytes, for each end of the transcript of all its checks.
const TRANSCRIPT_ROOM: usize = 8 << 20;
/// For a program to exit once it has closed its stdout.
const EXIT_TIMEOUT: Duration = Duration::from_secs(20);

pub struct Prepared {
    program: Program,
    inputs: Vec<Part>,
    pub digest: Digest,
}

#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
enum Report {
    /// The names of checks that it is going to report.
    Plan(Vec<String>),
    Check(CheckResult),
    Transcript(Line),
}

impl Prepared {
    pub fn read(
        sources: &Sources,
        definition: &Definition,
        program: &Program,
        platform: Platform,
        base: Option<Digest>,
    ) -> Result<Self> {
        let root = &sources.root;
        let inputs = program.inputs.iter().map(|input| Part::read(sources, definition, input, platform));
        let inputs: Vec<Part> = inputs.collect::<Result<_>>()?;
        let mut named_files = Tree::default();
        program.sources.iter().try_for_each(|source| named_files.add(&root.join(source), source))?;
        // A script that the command names decides the result, whether or not `sources` has it.
        for word in program.command.iter().map(Path::new).filter(|word| word.is_relative()) {
            if root.join(word).is_file() {
                named_files.add(&fs_err::canonicalize(root.join(word))?, word)?;
            }
        }
        let compiled = match program.workspace_programs.as_slice() {
            [] => None,
            packages => Some(sources.workspace()?.sources_digest(packages)?),
        };
        let keys: Vec<_> = inputs.iter().map(|input| (&input.name, input.key(base))).collect();
        let digest = tree::key(&(&program.command, named_files.digest(), compiled, keys));
        Ok(Self { program: program.clone(), inputs, digest })
    }

    pub(super) fn run(&self, context: &Context, candidate: &Candidate, tally: &Tally<'_>) -> Result<Results> {
        let (mut child, _inputs) = self.launch(context, candidate, tally.selection)?;
        let mut results = Results::default();
        let mut planned = Vec::new();
        let mut has_reported = false;
        let whole = Transcript::with_room(TRANSCRIPT_ROOM);
        // The lines before each check's report get the room that a declared check has.
        let mut recent = Transcript::default();
        let keep = |lines: Transcript| lines.lines().into_iter().for_each(|line| whole.add(line));
        let mut outcome = follow(&mut child, context.slowdown(), |report| {
            match report {
                Report::Plan(names) => planned.extend(names.iter().map(|name| shorten(name, LONGEST_NAME))),
                Report::Transcript(line) => {
                    let called = tools::called_in(&line).filter(|_| results.called.len() < MOST_CHECKS);
                    results.called.extend(called.map(|name| shorten(name, LONGEST_NAME)));
                    recent.add(line);
                }
                Report::Check(mut check) => {
                    has_reported = true;
                    keep(std::mem::take(&mut recent));
                    check.name = shorten(&check.name, LONGEST_NAME);
                    check.detail = check.detail.map(|detail| shorten(&detail, LONGEST_DETAIL));
                    if tally.selection.includes(&check.name) {
                        tally.report(&check, &whole);
                        results.checks.push(check);
                    }
                }
            }
            if tally.has_stopped() { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
        });
        keep(recent);
        results.transcript = whole.lines();
        let _ = child.kill();
        let _ = child.wait();

        // With `--only`, a program may have nothing to run.
        let is_silent = !has_reported && tally.selection.only.is_none();
        if outcome.is_ok() && is_silent {
            outcome = Err("it reported no check".to_owned());
        }
        let mut faults = Vec::new();
        if outcome.is_err() {
            faults.push(CheckResult::of(&self.program.command.join(" "), || outcome));
        }
        let is_missing = |name: &String| tally.wants(name) && results.checks.iter().all(|check| check.name != *name);
        for name in planned.into_iter().filter(is_missing) {
            let detail = Some("it was announced, and never reported".to_owned());
            faults.push(CheckResult { name, status: CheckStatus::NotRun, seconds: 0.0, detail });
        }
        faults.iter().for_each(|fault| tally.report(fault, &Transcript::default()));
        results.checks.extend(faults);
        Ok(results)
    }

    /// The running program, and the folder of its inputs.
    pub fn launch(
        &self,
        context: &Context,
        candidate: &Candidate,
        selection: &Selection,
    ) -> Result<(Child, tempfile::TempDir)> {
        context.engine_for(candidate.image().platform)?;
        let programs = workspace::build_programs(context, &self.program.workspace_programs)?;
        let inputs = context.cache.scratch()?;
        for input in &self.inputs {
            build::unpack(context, input, Some(candidate.input_base()), &inputs.path().join(&input.name))?;
        }
        let mut command = self.command(context, candidate, &programs, inputs.path())?;
        // The user's own environment must not narrow a run that makes evidence.
        command.env_remove("ACCEPTANCE_ONLY").envs(selection.only.as_ref().map(|text| ("ACCEPTANCE_ONLY", text)));
        command.envs(selection.one_at_a_time.then_some(("ACCEPTANCE_JOBS", "1")));
        let child = command.stdin(Stdio::null()).stdout(Stdio::piped()).spawn().map_err(|error| {
            Error::environment(format!("cannot start the acceptance program `{}`: {error}", self.program.command[0]))
                .hint("correct `command` in image.toml")
        })?;
        Ok((child, inputs))
    }

    fn command(&self, context: &Context, candidate: &Candidate, programs: &Path, inputs: &Path) -> Result<Command> {
        let inherited = std::env::var_os("PATH").unwrap_or_default();
        let path = std::env::join_paths([programs.to_owned()].into_iter().chain(std::env::split_paths(&inherited)))
            .map_err(|_| {
                Error::usage(format!("`{}` cannot go on the `PATH`", programs.display()))
                    .hint("use a folder without `:`")
            })?;
        let program = &self.program.command[0];
        let mut command = Command::new(if program.contains('/') { context.root.join(program) } else { program.into() });
        command.args(&self.program.command[1..]).current_dir(&context.root).env("PATH", path);
        command.env("ACCEPTANCE_IMAGE", candidate.image().reference(&candidate.name().local_repository()).to_string());
        command.env("ACCEPTANCE_ENGINE", context.engine()?.kind().name()).env("ACCEPTANCE_INPUTS", inputs);
        command.env("ACCEPTANCE_CAPABILITIES", candidate.plan().definition.capabilities.join(","));
        command.env("ACCEPTANCE_SLOWDOWN", context.slowdown().to_string());
        Ok(command)
    }
}

/// Makes what the image's acceptance programs need, as far as that takes no candidate.
pub fn make_ahead(context: &Context, sources: &Sources, image: &Definition) -> Result<()> {
    for definition in sources.definitions.lineage(image)? {
        let Some(program) = &definition.acceptance else { continue };
        workspace::build_programs(context, &program.workspace_programs)?;
        for input in &program.inputs {
            build::build_ahead(context, &Part::read(sources, definition, input, context.platform)?)?;
        }
    }
    Ok(())
}

fn parse(line: &[u8]) -> Result<Report, String> {
    if line.len() > LONGEST_LINE {
        return Err(format!("it printed a line of more than {} MiB", LONGEST_LINE >> 20));
    }
    serde_json::from_slice(line).map_err(|error| {
        let (error, line) = (shortened(&error.to_string()), shortened(&String::from_utf8_lossy(line)));
        format!("it printed a line that is no report ({error}): `{line}`")
    })
}

/// An error is the reason that the program itself failed.
fn follow(
    child: &mut Child,
    slowdown: u32,
    mut on_report: impl FnMut(Report) -> ControlFlow<()>,
) -> Result<(), String> {
    let (silence_timeout, check_timeout) = (SILENCE_TIMEOUT * slowdown, CHECK_TIMEOUT * slowdown);
    let stdout = child.stdout.take().ok_or("it has no stdout")?;
    let lines = process::follow(stdout, LONGEST_LINE);
    let (mut announced, mut reported, mut last_check) = (0, 0, Instant::now());
    loop {
        match lines.recv_timeout(silence_timeout) {
            Ok(line) => {
                let report = parse(&line)?;
                match &report {
                    Report::Plan(names) => announced += names.len(),
                    Report::Check(_) => (reported, last_check) = (reported + 1, Instant::now()),
                    Report::Transcript(_) => {}
                }
                if announced.max(reported) > MOST_CHECKS {
                    return Err(format!("it has more than {MOST_CHECKS} checks"));
                }
                if last_check.elapsed() > check_timeout {
                    return Err(format!("it ended no check for {} s", check_timeout.as_secs()));
                }
                if on_report(report).is_break() {
                    return Ok(());
                }
            }
            Err(RecvTimeoutError::Timeout) => {
                return Err(format!("it said nothing for {} s", silence_timeout.as_secs()));
            }
            Err(RecvTimeoutError::Disconnected) => break,
        }
    }
    match process::wait_or_kill(child, EXIT_TIMEOUT).map_err(|error| error.message)? {
        Some(status) if status.success() => Ok(()),
        Some(status) => Err(format!("it ended with {status}")),
        None => Err(format!("it still ran {} s after it had closed its stdout", EXIT_TIMEOUT.as_secs())),
    }
}
