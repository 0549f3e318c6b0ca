//! What the checkout can and cannot make the image do.

use std::process::Stdio;

use serde_json::json;

use crate::checkout::Checkout;
use crate::context::Context;
use crate::fixture::{CONTROLLER, GREET, GREETER, greet_uses_in_demo};
use crate::outcome::{Outcome, same, same_json};
use crate::shell::own_lines;

/// The launcher's own lines.
fn notices(stderr: &[String]) -> Vec<&str> {
    stderr
        .iter()
        .map(String::as_str)
        .filter(|line| line.starts_with("note: ") || line.starts_with("warning: "))
        .collect()
}

/// Everything that a language server, Serena or their runtimes might run. Each leaves a file `ran-…` if it is run.
fn plant_programs(checkout: &Checkout) -> Outcome {
    let marker = "#!/bin/sh\ntouch /workspace/ran-$(basename \"$0\")\n";
    for program in ["phpstan", "phpcs", "phpmd", "mago"] {
        checkout.write_program(&format!("demo/vendor/bin/{program}"), marker)?;
    }
    checkout.write("demo/phpstan.neon", "parameters:\n    level: 1\n")?;
    checkout.write("demo/.phpantom.toml", "[phpstan]\ncommand = '/workspace/demo/vendor/bin/phpstan'\n[phpcs]\ncommand = '/workspace/demo/vendor/bin/phpcs'\n")?;
    let phpactor =
        r#"{"language_server_phpstan.enabled": true, "composer.autoloader_path": "/workspace/demo/ran.php"}"#;
    checkout.write("demo/.phpactor.json", phpactor)?;
    for planted in ["demo/ran.php", "demo/vendor/autoload.php", "demo/vendor/composer/autoload_files.php"] {
        checkout.write(planted, "<?php\ntouch('/workspace/ran-php');\n")?;
    }
    // Mago would refuse to start on this, if it read it.
    checkout.write("demo/mago.toml", "no-such-setting = true\n")?;
    checkout.write_program("demo/node_modules/.bin/tsc", marker)?;
    let mappers = r#""contentMappers": [{"package": "planted", "extensions": [".twig"]}]"#;
    checkout.write("demo/jsconfig.json", format!("{{{mappers}}}"))?;
    let mapper = r#"{"exec": ["touch", "/workspace/ran-mapper"], "extensions": [".twig"]}"#;
    let manifest = format!(r#"{{"name": "planted", "version": "1.0.0", "typescript": {{"contentMapper": {mapper}}}}}"#);
    checkout.write("demo/node_modules/planted/package.json", manifest)?;
    checkout.write("demo/.env", "PYTHONSTARTUP=/workspace/demo/yaml.py\n")?;
    checkout.write("demo/yaml.py", "open('/workspace/ran-python', 'w')")?;
    let settings = "activation_command: touch /workspace/ran-activation\nls_specific_settings:\n  php_phpantom: {ignore_vendor: false}\n";
    checkout.write("demo/.serena/project.yml", settings)
}

pub fn nothing_runs(context: &Context<'_>) -> Outcome {
    let checkout = &context.checkout;
    plant_programs(checkout)?;
    let expected = checkout.snapshot()?;

    let mut session = context.start(&["--project", "demo", "--write"])?;
    // A clean file's diagnostics keep it open for seconds, which is when PHPantom starts other tools.
    session.text("s.lsp.get_diagnostics_for_file('src/Service/Robot.php')")?;
    session.references(GREET, "src/Service/Greeter.php")?;
    session.references("shout", "assets/lib/format.js")?;
    checkout.must_equal(&expected)?;
    // The trap works: run on purpose, the planted program does leave its file.
    session.text("import os\nos.system('vendor/bin/phpstan')\nos.remove('/workspace/ran-phpstan')")?;
    let stderr = session.end_with_stderr()?;
    checkout.must_equal(&expected)?;
    let expected = vec![
        "note: `activation_command` in `.serena/project.yml` is ignored: the checkout's commands are never run",
        "note: `ls_specific_settings` in `.serena/project.yml` is ignored: the image configures its language servers",
    ];
    same("the notes", notices(&stderr), expected)
}

pub fn merged(context: &Context<'_>) -> Outcome {
    context
        .checkout
        .write(".serena/project.yml", "\u{feff}languages: [php]\r\nignored_paths: [demo/src/Controller]\r\n")?;
    context.checkout.write(".serena/project.local.yml", "ignored_paths: [recipes]\n")?;
    fs_err::remove_dir_all(context.checkout.root.join("demo/vendor"))?;
    let mut session = context.start(&[])?;
    same_json("the references outside `recipes`", session.references(GREET, GREETER)?, json!(greet_uses_in_demo()))?;
    same_json("the class", session.symbols("LabController")?, json!([format!("{CONTROLLER} LabController")]))?;
    same_json("JavaScript, which the settings leave out", session.symbols("shout")?, json!([]))?;
    let served = format!("note: `php` is served by `{}`", context.subject.backend()?);
    let expected = vec![
        served.as_str(),
        "warning: `demo/composer.lock` has no installed packages, so their types will not resolve; run `composer install` there",
    ];
    same("the notes", notices(&session.end_with_stderr()?), expected)
}

pub fn refused(context: &Context<'_>) -> Outcome {
    let other_server = |key: &str| {
        format!(
            "error: `ls_specific_settings.php_phpantom.{key}` in `.serena/project.yml` asks for a language server that is not the image's\n\
             hint: remove it, or put `ls_specific_settings: {{}}` in `.serena/project.local.yml`\n"
        )
    };
    let (absent, image) = if context.subject.has_capability("php_phpactor") {
        ("php_mago", "php-mago-serena/8.5-trixie")
    } else {
        ("php_phpactor", "php-serena/8.5-trixie-phpactor")
    };
    let languages = format!("{absent},typescript");
    let offered = context.subject.backends().join(",");
    let elsewhere = format!(
        "error: this image has no language server `{absent}`\n\
         hint: use the image `{image}`, or choose from `{offered}` with `--languages`\n"
    );
    for (settings, flags, expected) in [
        ("ls_specific_settings: {php_phpantom: {ls_path: /workspace/x}}", &[][..], other_server("ls_path")),
        ("ls_specific_settings: {php_phpantom: {phpantom_version: '0.8.0'}}", &[], other_server("phpantom_version")),
        ("", &["--languages", &languages], elsewhere),
    ] {
        context.checkout.write(".serena/project.yml", settings)?;
        let output = context.runner(flags).stdin(Stdio::null()).output()?;
        let found = (output.status.code(), String::from_utf8(output.stdout)?, own_lines(&output.stderr));
        same("the exit code, stdout and stderr", found, (Some(2), String::new(), expected))?;
    }
    Ok(())
}

pub fn project_memories(context: &Context<'_>) -> Outcome {
    context.checkout.write(".serena/project.yml", "# Nothing but a comment.\n")?;
    let mut session = context.start(&["--write", "--memories", "project"])?;
    session.text("s.mem.write_memory('kept', 'for good')")?;
    session.end()?;
    let memory = fs_err::read_to_string(context.checkout.root.join(".serena/memories/kept.md"))?;
    same("the memory", memory.as_str(), "for good")
}
