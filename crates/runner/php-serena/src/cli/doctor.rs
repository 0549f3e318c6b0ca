//! `php-serena doctor`: each thing that a session needs, in order, up to the first that is wrong.

use std::path::PathBuf;
use std::process::ExitCode;

use report::{Error, Result};
use runner::failure::Failure;
use runner::reply::Reply;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::flags::WithWorkspace;
use crate::limits::{self, Cgroup};
use crate::repl::Repl;
use crate::server;
use crate::settings::Settings;

/// A cell whose value is an [`Examination`] as JSON.
const EXAMINE: &str = r#"
import json, os, socket
MOST_FILES_TRIED, MOST_NAMES_SHOWN = 200, 3

def is_own_source(path):
    return path.endswith(('.php', '.ts', '.js')) and {'vendor', 'node_modules'}.isdisjoint(path.split('/'))

def first_declarations():
    sources = filter(is_own_source, s.fs.list_dir('.', True, skip_ignored_files=True).files)
    php_first = sorted(sources, key=lambda path: not path.endswith('.php'))
    for path in php_first[:MOST_FILES_TRIED]:
        try:
            names = [symbol.name for symbol in s.lsp.get_symbols_overview(path).symbols]
        except ValueError:
            continue
        if names:
            return f'{path} declares {", ".join(names[:MOST_NAMES_SHOWN])}'

json.dumps({
    'network_interfaces': [name for _, name in socket.if_nameindex()],
    'is_writable': not os.statvfs('/workspace').f_flag & os.ST_RDONLY,
    'entries': len(os.listdir('/workspace')),
    'declarations': first_declarations(),
})"#;

/// What the container itself finds.
#[derive(Deserialize)]
struct Examination {
    network_interfaces: Vec<String>,
    is_writable: bool,
    /// Of the workspace's own folder.
    entries: usize,
    /// A sentence about the first source file that has symbols.
    declarations: Option<String>,
}

#[derive(Default, Serialize)]
struct Findings {
    /// What each step found, by its name and in order.
    passed: serde_json::Map<String, serde_json::Value>,
}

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
        let mut findings = Findings::default();
        let outcome = examine(self.settings, |step, found| {
            if !self.json {
                runner::print(format!("{step:<10} {found}"));
            }
            findings.passed.insert(step.to_owned(), found.into());
        });
        if self.json {
            let failure = outcome.clone().err().map(Failure::from);
            runner::print(Reply::new(failure, findings));
        }
        outcome.map(|()| ExitCode::SUCCESS)
    }
}

fn examine(flags: WithWorkspace, mut passed: impl FnMut(&str, String)) -> Result<()> {
    let settings = flags.resolve()?;
    passed("workspace", format!("{}, project {}", settings.workspace.folder.display(), settings.workspace.project));

    let (engine, _) = settings.image.search()?;
    passed("engine", engine.program.display().to_string());

    let (engine, image_id) = settings.image.locate()?;
    for warning in engine.warnings() {
        eprintln!("warning: {warning}");
    }
    passed("image", settings.image.to_string());

    let sandbox = settings.sandbox(image_id);
    let arguments = sandbox.create_arguments_with_grace(&engine, settings.grace())?;
    passed("sandbox", arguments.join(" "));

    let server = server::create(settings.clone(), &[])?;
    passed("masked", names(&server.masked()));
    if settings.is_writable() {
        passed("read-only", names(&server.read_only()));
    }

    let mut session = Repl::open(server.into())?;
    warn_of_ignored_limits(&settings, &session.evaluate(limits::READ_CGROUP)?);

    let examination: Examination = session.evaluate(EXAMINE)?;
    check_mount(&settings, &examination)?;
    let access = if settings.is_writable() { "writable" } else { "read-only" };
    passed("mount", format!("{access}; network interfaces {}", json!(examination.network_interfaces)));

    let declarations = examination.declarations.ok_or_else(|| {
        Error::refused("no PHP, JavaScript or TypeScript file of the project has a symbol")
            .hint("check `--workspace`, `--project`, `--languages` and the ignore rules")
    })?;
    passed("query", declarations);
    Ok(())
}

fn names(paths: &[PathBuf]) -> String {
    let names: Vec<_> = paths.iter().map(|path| path.to_string_lossy()).collect();
    if names.is_empty() { "nothing".to_owned() } else { names.join(", ") }
}

fn warn_of_ignored_limits(settings: &Settings, cgroup: &Cgroup) {
    let flags = cgroup.ignored_flags(settings.limits.memory(), settings.limits.processes());
    for flag in &flags {
        eprintln!("warning: the limit of `{flag}` is not in force");
    }
    if !flags.is_empty() {
        eprintln!("hint: {}", limits::HINT);
    }
}

/// Docker Desktop mounts an empty folder for one that is not shared with it.
fn check_mount(settings: &Settings, examination: &Examination) -> Result<()> {
    let entries = fs_err::read_dir(&settings.workspace.folder)?.count();
    let expected = (entries, settings.is_writable());
    let found = (examination.entries, examination.is_writable);
    if found != expected {
        return Err(Error::mismatch("the mount's entries, and whether it is writable", json!(expected), json!(found))
            .hint("share the folder with the engine's virtual machine, or use an engine on this machine"));
    }
    Ok(())
}
