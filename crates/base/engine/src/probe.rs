//! Finds out what an engine can do, by letting it run a program that needs no base image.

use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use names::Platform;
use report::Result;

use crate::{Engine, Kind, SHORT_COMMAND, host};

impl Engine {
    /// Proves that the engine works, by a build that runs a program, reads from a bind mount and exports a file.
    pub fn probe(&self) -> Result<()> {
        let folder = tempfile::tempdir()?;
        let dockerfile = "FROM scratch AS run\nCOPY probe /probe\nRUN --mount=type=bind,target=/context [\"/probe\"]\n\
                          FROM scratch\nCOPY --from=run /probe /\n";
        let context = write_context(folder.path(), dockerfile, Platform::MACHINE)?;
        let _task = self.task("build");
        fs_err::metadata(self.build_within(SHORT_COMMAND, &context, Platform::MACHINE, &[], folder.path(), |_| {})?)?;
        Ok(())
    }

    /// Whether a program of `platform` runs. This build exports nothing, so it suits an engine in a virtual machine too.
    pub fn can_run(&self, platform: Platform) -> Result<bool> {
        let folder = tempfile::tempdir()?;
        let dockerfile = "FROM scratch\nCOPY probe /context/probe\nRUN [\"/context/probe\"]\n";
        let context = write_context(folder.path(), dockerfile, platform)?;
        let mut command = self.command();
        command.args(["build", "--quiet", "--network=none", "--no-cache", "--force-rm", "--platform"]);
        command.arg(platform.to_string()).args(host::container_options(self.kind));
        command.args((self.kind == Kind::Podman).then_some("--layers=false"));
        let Ok(id) = self.finish(command.arg(context).env_remove("BUILDX_BUILDER"), SHORT_COMMAND) else {
            return Ok(false);
        };
        // Failing to remove it costs only a few bytes.
        let _ = self.untag(&id);
        Ok(true)
    }

    /// Docker's daemon can be on a machine with another processor.
    pub fn runs_natively(&self, platform: Platform) -> Result<bool> {
        Ok(match self.kind {
            Kind::Podman => !platform.is_foreign(),
            Kind::Docker => self.read(["version", "--format={{.Server.Arch}}"])? == platform.architecture(),
        })
    }
}

fn write_context(folder: &Path, dockerfile: &str, platform: Platform) -> Result<PathBuf> {
    let context = folder.join("context");
    fs_err::create_dir(&context)?;
    fs_err::write(context.join("probe"), program(platform))?;
    fs_err::set_permissions(context.join("probe"), PermissionsExt::from_mode(0o755))?;
    fs_err::write(context.join("Dockerfile"), dockerfile)?;
    Ok(context)
}

/// A complete Linux executable. It exits with 0 if it can open `/context/probe`.
fn program(platform: Platform) -> Vec<u8> {
    const LOAD_AT: u64 = 0x40_0000;
    const HEADERS: u64 = 64 + 56;
    let code = [&instructions(platform), b"/context/probe\0".as_slice()].concat();
    let size = HEADERS + code.len() as u64;
    let mut elf = b"\x7fELF\x02\x01\x01\0\0\0\0\0\0\0\0\0".to_vec();
    elf.extend([2u16, platform.elf_machine(), 1, 0].map(u16::to_le_bytes).concat()); // executable, version 1
    elf.extend([LOAD_AT + HEADERS, 64, 0].map(u64::to_le_bytes).concat()); // entry, segments, no sections
    elf.extend([0u16, 0, 64, 56, 1, 0, 0, 0].map(u16::to_le_bytes).concat()); // no flags, header sizes, one segment
    elf.extend([1u32, 5].map(u32::to_le_bytes).concat()); // loadable, read and execute
    elf.extend([0, LOAD_AT, LOAD_AT, size, size, 0x1_0000].map(u64::to_le_bytes).concat());
    elf.extend(code);
    elf
}

/// The path follows the last instruction.
fn instructions(platform: Platform) -> Vec<u8> {
    let amd64: [&[u8]; 8] = [
        &[0x48, 0x8d, 0x3d, 21, 0, 0, 0], // lea rdi, [the path, 21 bytes on]
        &[0x31, 0xf6],                    // xor esi, esi (read only)
        &[0xb8, 2, 0, 0, 0],              // mov eax, 2 (open)
        &[0x0f, 0x05],                    // syscall
        &[0xc1, 0xe8, 31],                // shr eax, 31 (1 for an error)
        &[0x89, 0xc7],                    // mov edi, eax
        &[0xb8, 60, 0, 0, 0],             // mov eax, 60 (exit)
        &[0x0f, 0x05],                    // syscall
    ];
    let arm64: [u32; 7] = [
        0x1000_00e1, // adr x1, the path, 28 bytes on
        0xd280_0002, // mov x2, 0 (read only)
        0xd280_0708, // mov x8, 56 (openat, which ignores x0 for an absolute path)
        0xd400_0001, // svc 0
        0xd37f_fc00, // lsr x0, x0, 63 (1 for an error)
        0xd280_0ba8, // mov x8, 93 (exit)
        0xd400_0001, // svc 0
    ];
    match platform {
        Platform::Amd64 => amd64.concat(),
        Platform::Arm64 => arm64.map(u32::to_le_bytes).concat(),
    }
}

#[cfg(all(test, target_os = "linux"))]
mod tests {
    use super::*;

    #[test]
    fn the_probe_fails_where_it_cannot_read_the_mount() {
        let folder = tempfile::tempdir().unwrap();
        let program = write_context(folder.path(), "", Platform::MACHINE).unwrap().join("probe");
        assert_eq!(std::process::Command::new(program).status().unwrap().code(), Some(1));
    }
}
