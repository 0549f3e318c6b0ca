//! The manual, followed with the programs of a release archive, outside the checkout.
//!
//! A `sh` block must succeed, a `console` block must print what it shows, and a block whose opening line names a path
//! is that file. Every other command, such as one for a public registry, must at least have the flags that it is given.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

use crate::root::{Root, checkout};

/// Where the archive was unpacked.
static INSTALLED: LazyLock<PathBuf> = LazyLock::new(|| {
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join("installed");
    let mut install = Command::new("sh");
    install.args(["-ec", r#"rm -rf "$1"; mkdir "$1"; tar -xzf "$(.ci/archive "$2")" -C "$1""#, "install"]);
    install.arg(&folder).arg(Path::new(env!("CARGO_BIN_EXE_xtask")).parent().unwrap());
    assert!(install.current_dir(checkout()).status().unwrap().success());
    folder
});

fn page(name: &str) -> String {
    fs_err::read_to_string(checkout().join(name)).unwrap()
}

/// The opening line and the content of each fenced block.
fn blocks(page: &str) -> impl Iterator<Item = (&str, &str)> {
    page.split("```").skip(1).step_by(2).filter_map(|block| block.split_once('\n'))
}

/// Follows a page in a copy of `folder`.
fn follow(name: &str, folder: Option<&str>) {
    let (root, text, mut ran) = (Root::empty(), page(name), 0);
    let mut copy = Command::new("cp");
    folder.map(|source| root.finish(copy.arg("-R").arg(checkout().join(source)).arg(root.path("project"))));
    fs_err::create_dir_all(root.path("project")).unwrap();
    let mut run = |script: &str| {
        let inherited = std::env::var_os("PATH").unwrap();
        let path = std::env::join_paths([INSTALLED.clone()].into_iter().chain(std::env::split_paths(&inherited)));
        let mut shell = Command::new("bash");
        // `~` in a page is not this user's own, but an engine finds its images through `HOME`.
        shell.args(["-eo", "pipefail", "-c", &script.replace("~/", "../")]).current_dir(root.path("project"));
        shell.env("XDG_STATE_HOME", root.path("state"));
        let said = root.finish(shell.env("PATH", path.unwrap()).env("PHP_SERENA_CATALOG", checkout().join("catalog")));
        assert_eq!(said.code, 0, "{name}: {script}\n{}\n{}", said.stdout, said.stderr);
        ran += 1;
        said.stdout
    };
    for (opening, content) in blocks(&text) {
        match opening.split_once(' ') {
            Some((_, file)) => root.write(&format!("project/{file}"), content),
            None if opening == "sh" => drop(run(content)),
            None if opening == "console" => {
                for (command, shown) in
                    format!("\n{content}").split("\n$ ").skip(1).map(|exchange| exchange.split_once('\n').unwrap())
                {
                    // As on a terminal.
                    let said = run(&format!(
                        "script -qec {} /dev/null",
                        shlex::try_quote(&format!("{command} 2>/dev/null")).unwrap()
                    ));
                    assert_eq!(said.replace('\r', "").trim_end(), shown.trim_end(), "{name}: {command}");
                }
            }
            None => {}
        }
    }
    assert!(ran > 0);
}

#[test]
#[ignore = "needs the released image"]
fn the_readmes_transcript_is_real() {
    follow("README.md", Some("acceptance/apps/fixture/demo"));
}

#[test]
#[ignore = "needs the released image"]
fn the_pages_for_users_work_as_written() {
    follow("docs/using/getting-started.md", Some("acceptance/apps/fixture/demo"));
    follow("docs/using/running.md", Some("acceptance/apps/fixture/demo"));
    follow("docs/using/clients.md", Some("acceptance/apps/fixture/demo"));
    follow("docs/using/shell.md", Some("acceptance/apps/fixture/demo"));
    follow("docs/using/symfony.md", Some("acceptance/apps/conventions"));
}

#[test]
#[ignore = "needs an engine and package registries"]
fn the_guide_releases_a_real_server_from_an_empty_folder() {
    follow("docs/shipping/own-image.md", None);
}

#[test]
#[ignore = "needs the programs of the whole workspace"]
fn every_command_and_link_in_the_manual_exists() {
    let list = |folder: PathBuf| fs_err::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    let pages = list(checkout().join("docs")).flat_map(list);
    let mut commands = 0;
    for path in pages.chain([checkout().join("README.md")]) {
        let text = fs_err::read_to_string(&path).unwrap();
        for target in text
            .split("](")
            .skip(1)
            .filter_map(|rest| rest.split([')', '#']).next())
            .filter(|target| !target.contains("://"))
        {
            assert!(path.with_file_name(target).exists(), "{path:?} links to {target}");
        }
        let lines = blocks(&text).flat_map(|(_, content)| content.lines());
        for line in lines.chain(text.replace("```", "").split('`').skip(1).step_by(2)) {
            let words: Vec<&str> = line
                .trim_start_matches("$ ")
                .trim_start_matches("cargo ")
                .split(' ')
                .take_while(|word| !["|", "#", "--"].contains(word))
                .collect();
            let [program @ ("xtask" | "php-serena" | "mcp-runner"), rest @ ..] = &words[..] else { continue };
            let (mut help, mut subcommands) = (String::new(), Vec::new());
            for word in rest.iter().map(Some).chain([None]) {
                help = String::from_utf8(
                    Command::new(INSTALLED.join(program)).args(&subcommands).arg("--help").output().unwrap().stdout,
                )
                .unwrap();
                let Some(word) =
                    word.filter(|word| help.contains("\nCommands:") && word.starts_with(char::is_lowercase))
                else {
                    break;
                };
                assert!(help.contains(&format!("\n  {word} ")), "{path:?}: `{line}`");
                subcommands.push(word);
            }
            for flag in rest.iter().map(|word| word.trim_matches(['[', ']'])).filter(|word| word.starts_with("--")) {
                assert!(help.split_whitespace().any(|word| word == flag), "{path:?}: `{flag}` in `{line}`");
            }
            commands += 1;
        }
    }
    assert!(commands > 40, "{commands}");
}
