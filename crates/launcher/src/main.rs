use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Command, ExitCode};

use php_serena_launcher::options::{Options, USAGE};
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
    let (workspace, state) = (Path::new(WORKSPACE), Path::new(STATE));
    let project = options.project_in(workspace)?;
    let mut settings = Settings::read(&project)?;
    let survey = Survey::of(&project);
    let offered = std::env::var("PHP_SERENA_BACKENDS").unwrap_or_default();
    let asked = options.languages.as_ref().unwrap_or(&settings.languages).clone();
    settings.languages =
        languages::choose(&asked, &offered.split(',').collect::<Vec<_>>(), &survey, &mut settings.notes)?;
    if settings.honours_gitignore() {
        settings.ignore_first(ignores::inherited(workspace, &project));
    }
    if options.write && settings.is_read_only() {
        settings.notes.push("`read_only: true` in the project's settings keeps editing off, despite `--write`".into());
    }
    for note in &settings.notes {
        eprintln!("note: {note}");
    }
    for folder in &survey.without_vendor {
        eprintln!(
            "warning: `{}` has no installed packages, so their types will not resolve; run `composer install` there",
            folder.join("composer.lock").display()
        );
    }
    state::write(state, &project, &settings, &options)?;

    let mut server = Command::new(PYTHON);
    // `-I` keeps the checkout off the import path, where a `yaml.py` would be run.
    server.args(["-I", "-u", "-m", "php_serena_plugin"]).arg(&project).arg(options.request_timeout.to_string());
    server.current_dir(&project).env("HOME", state.join("home")).env("SERENA_HOME", state.join("serena"));
    server.env("SERENA_USAGE_REPORTING", "false");
    Err(Refusal::io("start", Path::new(PYTHON), &server.exec()))
}
