//! The launcher runs up to three times in a session. It first checks its options and becomes the server. The server
//! then runs it again with `--prepare` for the slow half of the start, and with `--phpactor` as a language server.

use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Command, ExitCode};

use php_serena_launcher::launch::Launch;
use php_serena_launcher::options::{Options, USAGE, checked_php_version};
use php_serena_launcher::phpactor::Phpactor;
use php_serena_launcher::settings::Settings;
use php_serena_launcher::survey::Survey;
use php_serena_launcher::{Refusal, Result, languages, state};

const WORKSPACE: &str = "/workspace";
const STATE: &str = "/tmp/php-serena";
const PYTHON: &str = "/opt/serena/environment/bin/python";
const USAGE_EXIT_CODE: u8 = 2;

fn main() -> ExitCode {
    match run() {
        Ok(()) => ExitCode::SUCCESS,
        Err(refusal) => {
            eprintln!("{refusal}");
            ExitCode::from(USAGE_EXIT_CODE)
        }
    }
}

fn run() -> Result<()> {
    let Some(mut options) = Options::parse(std::env::args_os().skip(1))? else {
        println!("{USAGE}");
        return Ok(());
    };
    options.php_version = std::env::var("PHP_SERENA_PHP_VERSION").ok().map(checked_php_version).transpose()?;
    let project = options.project_in(Path::new(WORKSPACE))?;
    if options.phpactor {
        let status = phpactor(&options, &project).serve()?;
        std::process::exit(status.code().unwrap_or(1));
    }
    let mut settings = Settings::read(&project)?;
    if options.prepare {
        return prepare(&options, &project, settings);
    }
    // This only checks the names. A survey takes long in a large project, and no client should have to wait for it.
    choose_languages(&options, &mut settings, &Survey::default())?;
    Err(become_server(&options, &project, settings))
}

fn choose_languages(options: &Options, settings: &mut Settings, survey: &Survey) -> Result<()> {
    let backends = std::env::var("PHP_SERENA_BACKENDS").unwrap_or_default();
    let offered: Vec<&str> = backends.split(',').collect();
    let asked = options.languages.as_ref().unwrap_or(&settings.languages);
    settings.languages = languages::choose(asked, &offered, survey, &mut settings.notes)?;
    Ok(())
}

/// Writes Serena's configuration, and prints the language servers to start.
fn prepare(options: &Options, project: &Path, mut settings: Settings) -> Result<()> {
    let survey = Survey::of(project);
    choose_languages(options, &mut settings, &survey)?;
    for folder in &survey.without_vendor {
        eprintln!(
            "warning: `{}` has no installed packages, so their types will not resolve; run `composer install` there",
            folder.join("composer.lock").display()
        );
    }
    state::write(Path::new(STATE), project, &settings, options)?;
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
    let launch = Launch {
        workspace: Path::new(WORKSPACE),
        project,
        options,
        launcher: std::env::args_os().map(|word| word.to_string_lossy().into_owned()).collect(),
        exclusions: settings.exclusions(),
        phpactor_settings: phpactor(options, project).settings(),
    };
    let state = Path::new(STATE);
    let mut server = Command::new(PYTHON);
    // `-I` keeps the checkout off the import path, where a `yaml.py` would be run.
    server.args(["-I", "-u", "-m", "php_serena_plugin", &launch.to_json().to_string()]);
    server.current_dir(project).env("HOME", state.join("home")).env("SERENA_HOME", state.join("serena"));
    server.env("SERENA_USAGE_REPORTING", "false");
    Refusal::io("start", Path::new(PYTHON), &server.exec())
}
