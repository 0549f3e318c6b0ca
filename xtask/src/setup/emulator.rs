//! Lets the kernel run a foreign platform's programs through a locked QEMU, for as long as one command runs.

use std::io::{BufRead, BufReader};
use std::process::{Child, Command, Stdio};

use context::Context;
use engine::Engine;
use names::Platform;
use report::{Error, Result};

const BINFMT: &str = "/proc/sys/fs/binfmt_misc";
const ENTRY_PREFIX: &str = "xtask-";
/// `P` keeps a program's own name, and `F` opens QEMU at once, so that it need not be in the container.
const FLAGS: &str = "PF";

/// The registration is machine-wide, and ends when this is dropped.
pub struct Emulator(Child);

impl Emulator {
    /// Gives `None` if the machine has an emulator of its own.
    pub fn provide(context: &Context, engine: &Engine, platform: Platform) -> Result<Option<Self>> {
        // That of another run can go at any moment.
        if !is_another_running() && engine.can_run(platform)? && !is_another_running() {
            return Ok(None);
        }
        let qemu = locks::install_tools(context, "emulator")?.join(format!("qemu-{}", platform.processor()));
        let name = format!("{ENTRY_PREFIX}{}", std::process::id());
        let (magic, mask) = elf_header(platform);
        // A path can hold the usual `:`, and hardly this.
        let line = ["", &name, "M", "", &magic, &mask, &qemu.to_string_lossy(), FLAGS].join("\x01");

        let is_root = rustix::process::geteuid().is_root();
        let mut command = Command::new(if is_root { "/bin/sh" } else { "sudo" });
        command.args((!is_root).then_some("/bin/sh"));
        command.args(["-c", include_str!("emulator.sh"), "emulator", BINFMT, &name, &line]);
        let refusal = || {
            Error::environment(format!("cannot register an emulator for `{platform}`"))
                .hint("that takes root or `sudo`; or install the system's `qemu-user-static`, which stays registered")
        };
        let child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().map_err(|_| refusal())?;
        let mut emulator = Self(child);
        let stdout = emulator.0.stdout.take().expect("it was piped");
        BufReader::new(stdout).lines().next().ok_or_else(refusal)??;
        context.progress.say(format!("emulating `{platform}` until this command ends"));
        Ok(Some(emulator))
    }
}

impl Drop for Emulator {
    fn drop(&mut self) {
        // Waiting closes its stdin first.
        let _ = self.0.wait();
    }
}

fn is_another_running() -> bool {
    let mut entries = fs_err::read_dir(BINFMT).into_iter().flatten().flatten();
    entries.any(|entry| entry.file_name().to_string_lossy().starts_with(ENTRY_PREFIX))
}

/// The first bytes of the platform's programs, and the mask that admits any ABI and position-independent ones too.
fn elf_header(platform: Platform) -> (String, String) {
    const ABI: usize = 7;
    const FILE_TYPE: usize = 16;
    let magic =
        [b"\x7fELF\x02\x01\x01\0\0\0\0\0\0\0\0\0\x02\0".as_slice(), &platform.elf_machine().to_le_bytes()].concat();
    let mut mask = vec![0xff; magic.len()];
    (mask[ABI], mask[FILE_TYPE]) = (0, 0xfe);
    let escaped = |bytes: &[u8]| bytes.iter().map(|byte| format!("\\x{byte:02x}")).collect();
    (escaped(&magic), escaped(&mask))
}
