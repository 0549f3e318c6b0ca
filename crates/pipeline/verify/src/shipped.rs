//! The image as its users get it. Every other check runs as the caller, and through no printed command.

use std::time::Duration;

use context::Context;
use engine::User;
use mcp_stdio::Transcript;
use report::output::quote_gist;
use support::process;

use crate::declared::{Declared, Outcome};
use crate::scenario::Scenario;
use crate::stage::Stage;
use crate::usage::Trial;

pub(super) const OWN_USER: &str = "it starts with its own user";
pub(super) const STRANGER: &str = "it works for a user whom the image does not know";
pub(super) const PRINTED_COMMAND: &str = "the command that `release` prints works";

/// For a server to start, find its input closed, and end.
const TIMEOUT: Duration = Duration::from_secs(120);
const STRANGER_ADVICE: &str = "Docker runs a server with mounts as a user who has no line in `/etc/passwd`; if it looks that \
    user up, add Debian's `libnss-unknown` to the image, as docs/shipping/servers.md shows";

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
    let stage = Stage::for_check(context, image, User::OfImage, declared, transcript)?;
    if declared.check.call.is_none() && declared.check.steps.is_empty() {
        return stage.run_command(&declared.check.command, &declared.stdin, declared.timeout()).map(drop);
    }
    Scenario { declared, stage: &stage, transcript, printed_command: None }.run()
}

/// Repeats a check of a server with mounts, which its users run as the owner of those.
pub(super) fn stranger(context: &Context, image: &str, declared: &Declared, transcript: &Transcript) -> Outcome {
    let stage = Stage::for_stranger(context, image, declared, transcript)?;
    let outcome = Scenario { declared, stage: &stage, transcript, printed_command: None }.run();
    outcome.map_err(|error| format!("{error}\n{STRANGER_ADVICE}").into())
}

/// Runs `usage` in an empty folder, and repeats a declared check through it. Without one, it must end well at EOF.
pub(super) fn printed_command(
    context: &Context,
    image: &str,
    usage: &Trial,
    repeated: Option<&Declared>,
    transcript: &Transcript,
) -> Outcome {
    if let Some(declared) = repeated {
        let stage = Stage::for_check(context, image, User::Caller, declared, transcript)?;
        return Scenario { declared, stage: &stage, transcript, printed_command: Some(usage) }.run();
    }
    let stage = Stage::with_mounts(context, image, User::Caller, &[])?;
    let timeout = stage.allowing(TIMEOUT);
    let process::Output { status, stdout, stderr, .. } = process::run(&mut stage.host_command(usage)?, b"", timeout)?;
    let said = quote_gist(&format!("{stdout}\n{stderr}"));
    match status {
        Some(status) if status.success() => Ok(()),
        Some(status) => Err(format!("with its input closed, it ended with {status}{said}").into()),
        None => Err(format!("it still ran {} s after its input was closed{said}", timeout.as_secs()).into()),
    }
}
