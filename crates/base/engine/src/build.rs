//! Builds a folder's Dockerfile, with no network, into a tar archive of its last stage.

use std::collections::VecDeque;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use names::Platform;
use report::{Error, Result, quote_tail};
use support::process;

use crate::{Engine, Kind, host};

/// A failed step's own output is followed by several lines from the engine.
const QUOTED_BUILD_LINES: usize = 25;
const LONGEST_LOG: usize = 256 << 20;
const LONGEST_LINE: usize = 16 << 10;
/// A compile can be silent for most of an hour, so only the whole has a limit.
const LONGEST_BUILD: Duration = Duration::from_secs(6 * 3600);

impl Engine {
    /// Writes the last stage of `context`'s Dockerfile to `folder/output.tar`, giving each line of the log to
    /// `on_line`. The engine's own cache is not used, since the caller's keys decide what is rebuilt.
    pub fn build(
        &self,
        context: &Path,
        platform: Platform,
        arguments: &[(&str, String)],
        folder: &Path,
        on_line: impl FnMut(&str),
    ) -> Result<PathBuf> {
        self.build_within(LONGEST_BUILD, context, platform, arguments, folder, on_line)
    }

    pub(crate) fn build_within(
        &self,
        timeout: Duration,
        context: &Path,
        platform: Platform,
        arguments: &[(&str, String)],
        folder: &Path,
        mut on_line: impl FnMut(&str),
    ) -> Result<PathBuf> {
        if self.kind == Kind::Podman {
            host::label_for_containers(context)?;
        }
        let mut command = self.command();
        // Relative names, because `--output` is a list that a comma in the folder's name would split.
        command.current_dir(folder).args([
            "build",
            "--network=none",
            "--no-cache",
            "--output=type=tar,dest=output.tar",
        ]);
        command.args(host::container_options(self.kind)).args(host::platform_option(platform));
        match self.kind {
            // Docker's format, because Podman ignores `SHELL` in the other.
            Kind::Podman => command.args(["--format=docker", "--layers=false", "--pull=never", "--iidfile=image-id"]),
            // A builder of the user's choice would not see the images that were loaded into the daemon.
            Kind::Docker => command.arg("--progress=plain").env("DOCKER_BUILDKIT", "1").env_remove("BUILDX_BUILDER"),
        };
        // Podman would prefer a `Containerfile`, which nobody has checked. It looks for this name in the context.
        command.args((self.kind == Kind::Podman).then_some("--file=Dockerfile"));
        command.args(arguments.iter().map(|(name, value)| format!("--build-arg={name}={value}"))).arg(context);

        let (log, writer) = std::io::pipe()?;
        let mut child =
            command.stdout(writer.try_clone()?).stderr(writer).spawn().map_err(|e| self.cannot_start(&e))?;
        // The command holds the pipe's other end, and the log would never end.
        drop(command);
        let mut tail = VecDeque::new();
        let lines = process::follow(log, LONGEST_LINE);
        let start = Instant::now();
        let mut logged = 0;
        while let Some(line) = timeout.checked_sub(start.elapsed()).and_then(|left| lines.recv_timeout(left).ok()) {
            logged += line.len() + 1;
            if logged > LONGEST_LOG {
                process::wait_or_kill(&mut child, Duration::ZERO)?;
                return Err(Error::refused(format!(
                    "`{} build` logged more than {} MiB",
                    self.kind,
                    LONGEST_LOG >> 20
                )));
            }
            let line = String::from_utf8_lossy(&line).into_owned();
            on_line(&line);
            tail.push_back(line);
            if tail.len() > QUOTED_BUILD_LINES {
                tail.pop_front();
            }
        }
        let status = process::wait_or_kill(&mut child, timeout.saturating_sub(start.elapsed()))?;
        if !status.ok_or_else(|| self.hangs("build", timeout))?.success() {
            let said = quote_tail(&Vec::from(tail).join("\n"), QUOTED_BUILD_LINES);
            return Err(Error::refused(format!("`{} build` failed{said}", self.kind)));
        }
        // Podman also keeps the result as a nameless image. Failing to remove it costs only disk.
        if let Ok(id) = fs_err::read_to_string(folder.join("image-id")) {
            let _ = self.read(["rmi", id.trim()]);
        }
        Ok(folder.join("output.tar"))
    }

    /// An ordinary build into the engine, with its layer cache. The benchmark's baseline.
    pub fn cached_build(&self, context: &Path, tag: &str) -> std::process::Command {
        let mut command = self.command();
        command.args(["build", "--network=none", "--tag", tag]).args(host::container_options(self.kind));
        command.env("DOCKER_BUILDKIT", "1").arg(context);
        command
    }
}
