//! Finds an engine that works, and under `--setup` installs one.

use std::sync::{Arc, OnceLock};

use engine::{ContainerEngine, Engine, EngineSource, Kind};
use names::Platform;
use report::{Error, Result};
use store::Cache;
use support::process;
use support::progress::Progress;
use xshell::cmd;

use super::rootless::Storage;

const DISK_IS_FULL: &str = "no space left on device";

/// What Docker's client says, in lower case, and what mends it.
const DOCKER_REMEDIES: [(&str, &str); 4] = [
    ("permission denied while trying to connect", "add this user to the group `docker`, and log in again"),
    ("cannot connect to the docker daemon", "start its daemon, as with `sudo systemctl start docker`"),
    ("if the daemon is running", "start its daemon, as with `sudo systemctl start docker`"),
    ("buildx component is missing", "install its buildx plugin"),
];

pub struct Engines {
    pub wanted: Option<Kind>,
    /// `--setup`.
    pub may_install: bool,
    pub offline: bool,
    pub cache: Cache,
    pub progress: Arc<Progress>,
    pub found: OnceLock<Result<Engine>>,
    /// Whether the foreign platform runs.
    pub emulation: OnceLock<Result<()>>,
}

impl Engines {
    pub fn working(&self) -> Result<&Engine> {
        self.found.get_or_init(|| find_or_install(self)).as_ref().map_err(Error::clone)
    }
}

impl EngineSource for Engines {
    fn engine(&self) -> Result<&dyn ContainerEngine> {
        Ok(self.working()?)
    }

    fn require_emulator(&self, platform: Platform) -> Result<()> {
        let probe = || {
            let engine = self.working()?;
            if engine.can_run(platform)? {
                return Ok(());
            }
            let hint = match self.may_install {
                true => "the engine must run on this machine's kernel; or use a machine of that platform",
                false => "add `--setup`, which emulates it while the command runs, or use a machine of that platform",
            };
            Err(Error::environment(format!("`{}` cannot run `{platform}` here", engine.kind)).hint(hint))
        };
        self.emulation.get_or_init(probe).clone()
    }
}

/// The first engine that passes a real build.
fn find_or_install(engines: &Engines) -> Result<Engine> {
    let wanted = engines.wanted;
    let mut found = first_working(engines, wanted);
    if let Err(failures) = &found
        && failures.to_lowercase().contains(DISK_IS_FULL)
    {
        return Err(Error::environment(format!("the disk is too full for a trial build{failures}"))
            .hint("free space for the engine's storage and for temporary files; `cargo xtask gc` frees ours"));
    }
    if let Err(failures) = &found
        && engines.may_install
        && wanted != Some(Kind::Docker)
    {
        engines.progress.say(format!("no container engine works{failures}"));
        engines.progress.say("installing Podman from the system's packages; nothing will be removed");
        install_podman(engines)?;
        found = first_working(engines, Some(Kind::Podman));
    }
    let engine = found.map_err(|failures| {
        let arguments = std::env::args_os().skip(1).map(|word| word.to_string_lossy().into_owned());
        let arguments: Vec<String> = arguments.collect();
        let hint = match wanted {
            Some(Kind::Docker) => {
                "start Docker and install its buildx plugin, or use `--engine podman --setup`".to_owned()
            }
            _ if engines.may_install => {
                "correct what Podman reports; docs/shipping/building.md lists what it needs".to_owned()
            }
            // A mirror's address can hold a password.
            _ if arguments.iter().any(|word| word.contains("://")) => "add `--setup` to install Podman".to_owned(),
            _ => format!("run `cargo xtask {} --setup` to install Podman", process::command_line(arguments)),
        };
        Error::environment(format!("no container engine can build here{failures}")).hint(hint)
    })?;
    engines.progress.say(format!("using `{}`, which passed a trial build", engine.program.display()));
    Ok(engine)
}

/// The error has a line for each engine that was tried.
fn first_working(engines: &Engines, wanted: Option<Kind>) -> Result<Engine, String> {
    let mut failures = String::new();
    for engine in Engine::installed(wanted) {
        match probe(engines, &engine) {
            Ok(()) => return Ok(engine),
            Err(error) => {
                failures += &format!("\n  {}: {}", engine.program.display(), error.message);
                let said = error.message.to_lowercase();
                if let Some((_, remedy)) = DOCKER_REMEDIES.iter().find(|(symptom, _)| said.contains(symptom)) {
                    failures += &format!("\n  to use this Docker, {remedy}");
                }
            }
        }
    }
    Err(failures)
}

/// Podman has no daemon that could have stopped, so its trial holds until it is updated or the machine restarts.
fn probe(engines: &Engines, engine: &Engine) -> Result<()> {
    let boot = fs_err::read_to_string("/proc/sys/kernel/random/boot_id").unwrap_or_default();
    let trial =
        format!("{engine:?} {:?} {boot}", engine.program.metadata().and_then(|metadata| metadata.modified()).ok());
    let path = engines.cache.folder().join("trial");
    if engine.kind == Kind::Podman
        && !engines.may_install
        && fs_err::read_to_string(&path).is_ok_and(|passed| passed == trial)
    {
        return Ok(());
    }
    match Storage::of_this_user().filter(|_| engines.may_install && engine.kind == Kind::Podman) {
        Some(storage) if storage.choose_overlay()? => {
            if engine.probe().is_ok() {
                engines.progress.say(format!("chose Podman's `overlay` driver in `{}`", storage.settings.display()));
            } else {
                storage.undo();
                engine.probe()?;
            }
        }
        _ => engine.probe()?,
    }
    engine.warnings().iter().for_each(|warning| eprintln!("warning: {warning}"));
    report::files::write(&path, trial)
}

fn install_podman(engines: &Engines) -> Result<()> {
    let is_root = rustix::process::geteuid().is_root();
    let mut packages = vec!["podman"];
    // Docker CE brings its own `runc`, and Debian's would push that package out, and Docker with it.
    packages.extend(which::which("runc").is_err().then_some("runc"));
    packages.push("uidmap");
    // Without it, rootless Podman copies the whole image for each container.
    packages.extend((!is_root).then_some("fuse-overlayfs"));
    let by_hand =
        format!("install `{}` with the system's package manager, then run the command again", packages.join(" "));
    if engines.offline {
        return Err(Error::environment("Podman cannot be installed with `--offline`").hint(by_hand));
    }
    if let Some(missing) =
        ["apt-get"].into_iter().chain((!is_root).then_some("sudo")).find(|tool| which::which(tool).is_err())
    {
        return Err(Error::environment(format!("Podman cannot be installed without `{missing}`")).hint(by_hand));
    }
    let sh = process::shell()?;
    let apt = |arguments: &[&str]| {
        let prefix = if is_root { &["apt-get"][..] } else { &["sudo", "--preserve-env=DEBIAN_FRONTEND", "apt-get"] };
        let words = [prefix, arguments].concat();
        engines.progress.say(format!("running `{}`", words.join(" ")));
        let program = words[0];
        let rest = &words[1..];
        process::show(cmd!(sh, "{program} {rest...}").env("DEBIAN_FRONTEND", "noninteractive"))
    };
    // One unreachable third-party source fails the update, and Debian's own lists may be fine all the same.
    apt(&["update", "-q"])?;
    let install = ["install", "-q", "--yes", "--no-remove", "--no-install-recommends", "-o", "DPkg::Lock::Timeout=300"];
    if apt(&[&install[..], &packages].concat())? {
        Ok(())
    } else {
        Err(Error::environment("`apt-get install` failed, or would have had to remove a package").hint(by_hand))
    }
}
