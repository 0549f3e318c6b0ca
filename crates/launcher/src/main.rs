use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Command, ExitCode};

use php_serena_launcher::options::{Options, USAGE};
use php_serena_launcher::phpactor::Phpactor;
use php_serena_launcher::settings::Settings;
use php_serena_launcher::survey::Survey;
use php_serena_launcher::{Refusal, Result, ignores, languages, state};

const WORKSPACE: &str = "/workspace";
const STATE: &str = "/tmp/php-serena";
const PYTHON: &str = "/opt/serena/environment/bin/python";

fn main() -> ExitCode {
    match launch() {
        Ok(()) => ExitCode::SUCCESS,
        Err(refusal) => {
            eprintln!("{refusal}");
            ExitCode::from(2)
        }
    }
}

fn launch() -> Result<()> {
    let Some(options) = Options::parse(std::env::args_os().skip(1))? else {
        println!("{USAGE}");
        return Ok(());
    };
    let workspace = Path::new(WORKSPACE);
    let project = options.project_in(workspace)?;
    if options.phpactor {
        std::process::exit(phpactor(&options, &project).serve()?.code().unwrap_or(1));
    }
    let mut settings = Settings::read(&project)?;
    let offered = std::env::var("PHP_SERENA_BACKENDS").unwrap_or_default();
    let asked = options.languages.as_ref().unwrap_or(&settings.languages).clone();
    // The survey takes longer in a larger project, and no client should have to wait for that.
    let survey = if options.prepare { Survey::of(&project) } else { Survey::default() };
    settings.languages =
        languages::choose(&asked, &offered.split(',').collect::<Vec<_>>(), &survey, &mut settings.notes)?;
    if !options.prepare {
        return Err(become_server(&options, &project, settings));
    }
    if settings.honours_gitignore() {
        settings.ignore_first(ignores::inherited(workspace, &project));
    }
    for folder in &survey.without_vendor {
        eprintln!(
            "warning: `{}` has no installed packages, so their types will not resolve; run `composer install` there",
            folder.join("composer.lock").display()
        );
    }
    state::write(Path::new(STATE), &project, &settings, &options)?;
    println!("{}", settings.languages.join(" "));
    Ok(())
}

fn phpactor(options: &Options, project: &Path) -> Phpactor {
    Phpactor {
        program: "phpactor".into(),
        archive: "/opt/phpactor/phpactor.phar".into(),
        project: project.to_owned(),
        folder: Path::new(options.cache.as_deref().unwrap_or(STATE)).join("phpactor"),
        home: Path::new(STATE).join("phpactor-home"),
    }
}

/// Returns only if it fails.
fn become_server(options: &Options, project: &Path, mut settings: Settings) -> Refusal {
    if options.write && settings.is_read_only() {
        settings.notes.push("`read_only: true` in the project's settings keeps editing off, despite `--write`".into());
    }
    for note in &settings.notes {
        eprintln!("note: {note}");
    }
    let arguments = std::env::args_os().map(|word| word.to_string_lossy().into_owned());
    let launch = serde_json::json!({
        "workspace": WORKSPACE,
        "project": project.to_string_lossy(),
        "interface": if options.tools { "tools" } else { "repl" },
        "request_timeout": options.request_timeout,
        "startup_timeout": options.startup_timeout,
        "write": options.write,
        "cache": options.cache,
        "launcher": arguments.collect::<Vec<_>>(),
        "phpactor_settings": phpactor(options, project).settings(),
    });
    let (mut server, state) = (Command::new(PYTHON), Path::new(STATE));
    // `-I` keeps the checkout off the import path, where a `yaml.py` would be run.
    server.args(["-I", "-u", "-m", "php_serena_plugin", &launch.to_string()]);
    server.current_dir(project).env("HOME", state.join("home")).env("SERENA_HOME", state.join("serena"));
    server.env("SERENA_USAGE_REPORTING", "false");
    Refusal::io("start", Path::new(PYTHON), &server.exec())
}
