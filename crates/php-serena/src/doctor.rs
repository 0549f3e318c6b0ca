//! `php-serena doctor`: each thing that a session needs, in order, up to the first that is wrong.

use std::process::ExitCode;

use report::{Error, Result};
use serde_json::{Value, json};

use crate::limits::{self, Cgroup};
use crate::session::Session;
use crate::settings::WithWorkspace;
use crate::shell::Failure;

/// What the container itself finds, and the symbols of the first source file that has any.
const EXAMINATION: &str = r#"
import json, os, socket
files = sorted((f for f in s.fs.list_dir('.', True, skip_ignored_files=True).files if f.endswith(('.php', '.ts', '.js'))
                and not {'vendor', 'node_modules'} & set(f.split('/'))), key=lambda f: not f.endswith('.php'))
def symbols(path):
    try:
        return [symbol.name for symbol in s.lsp.get_symbols_overview(path).symbols]
    except ValueError:
        return []
json.dumps({
    'network': [name for _, name in socket.if_nameindex()],
    'writable': not os.statvfs('/workspace').f_flag & os.ST_RDONLY,
    'entries': len(os.listdir('/workspace')),
    'found': next((f'{path} declares {", ".join(names[:3])}' for path in files[:200] if (names := symbols(path))), None),
})"#;

#[derive(clap::Args)]
pub struct Doctor {
    #[command(flatten)]
    settings: WithWorkspace,
    /// Print the result as JSON
    #[arg(long)]
    json: bool,
}

impl Doctor {
    pub fn run(self) -> Result<ExitCode> {
        let mut passed = serde_json::Map::new();
        let outcome = examine(self.settings, |name, found| {
            if !self.json {
                crate::print(format!("{name:<10} {found}"));
            }
            passed.insert(name.to_owned(), found.into());
        });
        if self.json {
            let mut report =
                outcome.clone().map_or_else(|error| Failure::from(error).json(), |()| json!({ "ok": true }));
            report["passed"] = passed.into();
            crate::print(report);
        }
        outcome.map(|()| ExitCode::SUCCESS)
    }
}

fn examine(settings: WithWorkspace, mut passed: impl FnMut(&str, String)) -> Result<()> {
    let settings = settings.resolve()?;
    passed("workspace", format!("{}, project {}", settings.workspace.folder.display(), settings.workspace.project));
    passed("engine", settings.image.search()?.0.program.display().to_string());
    let (engine, id) = settings.image.locate()?;
    engine.slowness().inspect(|warning| eprintln!("warning: {warning}"));
    passed("image", settings.image.to_string());
    let sandbox = settings.sandbox(id);
    passed("sandbox", sandbox.create_arguments_with_grace(&engine, settings.grace())?.join(" "));

    let created = settings.create(&[])?;
    let mut session = Session::open(created.container.start(), settings.timeouts())?;
    let result = session.answer(limits::READ_CGROUP)?["result"].take();
    Failure::of_result(&result).map_or(Ok(()), Err)?;
    let cgroup: Cgroup = serde_json::from_str(result["content"][0]["text"].as_str().unwrap_or_default())
        .map_err(|error| Error::refused(format!("cannot read the container's limits: {error}")))?;
    let ignored = cgroup.ignored_flags(sandbox.memory, sandbox.processes);
    if !ignored.is_empty() {
        eprintln!("warning: the limit of `{}` is not in force", ignored.join("` and of `"));
        eprintln!("hint: {}", limits::HINT);
    }

    let result = session.answer(EXAMINATION)?["result"].take();
    Failure::of_result(&result).map_or(Ok(()), Err)?;
    let seen: Value =
        serde_json::from_str(result["content"][0]["text"].as_str().unwrap_or_default()).unwrap_or_default();
    // Docker Desktop mounts an empty folder for one that is not shared with it.
    let expected = json!([fs_err::read_dir(&settings.workspace.folder)?.count(), settings.flags.write]);
    if json!([seen["entries"], seen["writable"]]) != expected {
        return Err(Error::mismatch(
            "the mount's entries, and whether it is writable",
            expected,
            json!([seen["entries"], seen["writable"]]),
        )
        .hint("share the folder with the engine's virtual machine, or use an engine on this machine"));
    }
    passed(
        "mount",
        format!(
            "{}; network interfaces {}",
            if settings.flags.write { "writable" } else { "read-only" },
            seen["network"]
        ),
    );
    let found = seen["found"].as_str().ok_or_else(|| {
        Error::refused("no PHP, JavaScript or TypeScript file of the project has a symbol")
            .hint("check `--workspace`, `--project`, `--languages` and the ignore rules")
    })?;
    passed("query", found.to_owned());
    Ok(())
}
