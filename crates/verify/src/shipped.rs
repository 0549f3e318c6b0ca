//! The image as its users get it. Every other check runs as the caller, and through no printed command.

use std::process::Stdio;
use std::time::Duration;

use build::Context;
use engine::User;
use mcp_stdio::Transcript;
use report::quote_tail;

use crate::declared::{Declared, Outcome, Stage};
use crate::scenario::Scenario;

pub(super) const OWN_USER: &str = "it starts with its own user";
pub(super) const PRINTED_COMMAND: &str = "the command that `release` prints works";

/// For a server to start, find its input closed, and end.
const TIMEOUT: Duration = Duration::from_secs(120);
const QUOTED_LINES: usize = 10;

/// Repeats one declared check. A bare command need only succeed, since what it prints may depend on the user.
pub(super) fn own_user(
    context: &Context,
    image: &str,
    repeated: Option<&Declared>,
    transcript: &Transcript,
) -> Outcome {
    let Some(declared) = repeated else {
        return Stage::with_mounts(context, image, User::OfImage, &[])?.run_command(&[], b"", TIMEOUT).map(drop);
    };
    let stage = Stage::for_check(context, image, User::OfImage, declared)?;
    if declared.check.call.is_none() && declared.check.steps.is_empty() {
        return stage.run_command(&declared.check.command, &declared.stdin, declared.timeout()).map(drop);
    }
    Scenario { declared, stage: &stage, transcript, printed_command: None }.run()
}

/// Runs `usage` in an empty folder, and repeats a declared check through it. Without one, it must end well at EOF.
pub(super) fn printed_command(
    context: &Context,
    image: &str,
    usage: &[String],
    repeated: Option<&Declared>,
    transcript: &Transcript,
) -> Outcome {
    if let Some(declared) = repeated {
        let stage = Stage::for_check(context, image, User::Caller, declared)?;
        return Scenario { declared, stage: &stage, transcript, printed_command: Some(usage) }.run();
    }
    let stage = Stage::with_mounts(context, image, User::Caller, &[])?;
    let log = tempfile::NamedTempFile::new()?;
    let output = log.reopen()?;
    let mut child =
        stage.host_command(usage)?.stdin(Stdio::null()).stdout(output.try_clone()?).stderr(output).spawn()?;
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
