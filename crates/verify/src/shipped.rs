//! The image as its users get it. Every other check runs as the caller, and through no printed command.

use std::path::Path;
use std::process::{Command, Stdio};
use std::time::Duration;

use build::{Context, Plan, workspace};
use catalog::Reference;
use engine::{Sandbox, User};
use mcp_stdio::Transcript;
use report::{Result, quote_tail};

use crate::declared::{self, Declared, Outcome};

pub(super) const OWN_USER: &str = "it starts with its own user";
pub(super) const PRINTED_COMMAND: &str = "the command that `release` prints works";

/// For a server to start, find its input closed, and end.
const TIMEOUT: Duration = Duration::from_secs(120);
const QUOTED_LINES: usize = 10;

/// The command that `release` prints.
pub fn usage(context: &Context, root: &Path, plan: &Plan, reference: &Reference) -> Result<Vec<String>> {
    let engine = context.engine()?;
    let fill =
        |word: &String| word.replace("{reference}", &reference.to_string()).replace("{engine}", engine.kind().name());
    let mut words: Vec<String> = plan.definition.usage.iter().map(fill).collect();
    let Some(program) = words.first_mut() else { return Ok(engine.run_command_line(&reference.loaded_tag())) };
    let mut inherited = plan.lineage.iter().filter_map(|ancestor| ancestor.acceptance.as_ref());
    if let Some(acceptance) = inherited.find(|acceptance| acceptance.workspace_programs.contains(program)) {
        let folder = workspace::build_programs(context, root, &acceptance.workspace_programs)?;
        *program = folder.join(&*program).to_string_lossy().into_owned();
    }
    Ok(words)
}

/// Repeats one declared check. A command need only succeed, since what it prints may depend on the user.
pub(super) fn own_user(context: &Context, image: &str, checks: &[Declared], transcript: &Transcript) -> Outcome {
    let engine = context.engine()?;
    let Some(check) = checks.iter().find(|check| check.calls_entrypoint()).or(checks.first()) else {
        let entrypoint = Sandbox { image: image.to_owned(), ..Sandbox::default() };
        return declared::run_command(engine.create(&entrypoint, User::OfImage)?, b"", TIMEOUT).map(drop);
    };
    let found = check.answer(engine.create(&check.sandbox(image), User::OfImage)?, transcript)?;
    if check.check.call.is_some() { check.compare(&found) } else { Ok(()) }
}

/// Runs `usage` in an empty folder, and repeats a declared call through it. Without one, it must end well at EOF.
pub(super) fn printed_command(
    context: &Context,
    usage: &[String],
    checks: &[Declared],
    transcript: &Transcript,
) -> Outcome {
    let folder = context.cache.scratch()?;
    let mut server = Command::new(&usage[0]);
    server.args(&usage[1..]).current_dir(folder.path());
    if let Some(check) = checks.iter().find(|check| check.calls_entrypoint())
        && let Some(call) = &check.check.call
    {
        return check.compare(&check.call_tool(&mut server, call, transcript)?);
    }
    let log = tempfile::NamedTempFile::new()?;
    let output = log.reopen()?;
    let mut child = server.stdin(Stdio::null()).stdout(output.try_clone()?).stderr(output).spawn()?;
    let status = engine::wait_for(&mut child, TIMEOUT)?;
    let _ = child.kill();
    let _ = child.wait();
    let said = quote_tail(&String::from_utf8_lossy(&fs_err::read(log.path())?), QUOTED_LINES);
    match status {
        Some(status) if status.success() => Ok(()),
        Some(status) => Err(format!("with its input closed, it ended with {status}{said}").into()),
        None => Err(format!("it still ran {} s after its input was closed{said}", TIMEOUT.as_secs()).into()),
    }
}
