//! Builds a folder's Dockerfile, with no network, into a tar archive of its last stage.

use std::collections::VecDeque;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use report::{Error, Result, quote_tail};
use support::process;

use crate::{Engine, Kind, SHORT_COMMAND, host};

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
        arguments: &[(&str, String)],
        folder: &Path,
        on_line: impl FnMut(&str),
    ) -> Result<PathBuf> {
        self.build_within(LONGEST_BUILD, context, arguments, folder, on_line)
    }

    fn build_within(
        &self,
        timeout: Duration,
        context: &Path,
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
        command.args(host::container_options(self.kind));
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

    /// Proves that the engine works, by a build that runs a program, reads from a bind mount and exports a file.
    pub fn probe(&self) -> Result<()> {
        let folder = tempfile::tempdir()?;
        let context = folder.path().join("context");
        fs_err::create_dir(&context)?;
        fs_err::write(context.join("probe"), program_that_opens_the_mount())?;
        fs_err::set_permissions(context.join("probe"), PermissionsExt::from_mode(0o755))?;
        let dockerfile = "FROM scratch AS run\nCOPY probe /probe\nRUN --mount=type=bind,target=/context [\"/probe\"]\n\
                          FROM scratch\nCOPY --from=run /probe /\n";
        fs_err::write(context.join("Dockerfile"), dockerfile)?;
        let _task = self.task("build");
        fs_err::metadata(self.build_within(SHORT_COMMAND, &context, &[], folder.path(), |_| {})?)?;
        Ok(())
    }
}

/// A complete x86-64 Linux executable, so that the probe needs no base image. It exits with 0 if it can open a file
/// of the bind mount.
fn program_that_opens_the_mount() -> Vec<u8> {
    const LOAD_AT: u64 = 0x40_0000;
    const HEADERS: u64 = 64 + 56;
    let instructions: [&[u8]; 9] = [
        &[0x48, 0x8d, 0x3d, 21, 0, 0, 0], // lea rdi, [the path, 21 bytes on]
        &[0x31, 0xf6],                    // xor esi, esi (read only)
        &[0xb8, 2, 0, 0, 0],              // mov eax, 2 (open)
        &[0x0f, 0x05],                    // syscall
        &[0xc1, 0xe8, 31],                // shr eax, 31 (1 for an error)
        &[0x89, 0xc7],                    // mov edi, eax
        &[0xb8, 60, 0, 0, 0],             // mov eax, 60 (exit)
        &[0x0f, 0x05],                    // syscall
        b"/context/probe\0",
    ];
    let code = instructions.concat();
    let size = HEADERS + code.len() as u64;
    let mut elf = b"\x7fELF\x02\x01\x01\0\0\0\0\0\0\0\0\0".to_vec();
    elf.extend([2u16, 0x3e, 1, 0].map(u16::to_le_bytes).concat()); // executable, x86-64, version 1
    elf.extend([LOAD_AT + HEADERS, 64, 0].map(u64::to_le_bytes).concat()); // entry, segments, no sections
    elf.extend([0u16, 0, 64, 56, 1, 0, 0, 0].map(u16::to_le_bytes).concat()); // no flags, header sizes, one segment
    elf.extend([1u32, 5].map(u32::to_le_bytes).concat()); // loadable, read and execute
    elf.extend([0, LOAD_AT, LOAD_AT, size, size, 0x1000].map(u64::to_le_bytes).concat());
    elf.extend(code);
    elf
}

#[cfg(all(test, target_os = "linux", target_arch = "x86_64"))]
mod tests {
    use super::*;

    #[test]
    fn the_probe_fails_where_it_cannot_read_the_mount() {
        let folder = tempfile::tempdir().unwrap();
        let program = folder.path().join("probe");
        fs_err::write(&program, program_that_opens_the_mount()).unwrap();
        fs_err::set_permissions(&program, PermissionsExt::from_mode(0o755)).unwrap();
        assert_eq!(std::process::Command::new(program).status().unwrap().code(), Some(1));
    }
}
