//! `config` and `install`. `acceptance/trials/clients` starts the real clients from what they write.

#![allow(clippy::unwrap_used, reason = "the helpers of tests may panic too")]

use std::fs;
use std::os::unix::fs::{MetadataExt, PermissionsExt, symlink};
use std::path::PathBuf;
use std::process::Command;

use insta::assert_snapshot;
use names::Digest;
use serde_json::{Value, json};

const FILES: [(&str, &str); 7] = [
    ("claude-code", ".mcp.json"),
    ("codex", ".codex/config.toml"),
    ("cursor", ".cursor/mcp.json"),
    ("gemini", ".gemini/settings.json"),
    ("opencode", "opencode.json"),
    ("vscode", ".vscode/mcp.json"),
    ("zed", ".zed/settings.json"),
];

/// A home folder with a git checkout, and a stand-in engine that has no images. These commands only look for one.
struct Home(tempfile::TempDir);

struct Said {
    code: i32,
    stdout: String,
    stderr: String,
}

impl Home {
    fn new() -> Self {
        let home = Self(tempfile::tempdir().unwrap());
        for folder in [".git", "src", "../bin"] {
            fs::create_dir_all(home.path(folder)).unwrap();
        }
        symlink("/bin/true", home.path("../bin/docker")).unwrap();
        home
    }

    fn root(&self) -> PathBuf {
        self.0.path().canonicalize().unwrap()
    }

    /// From the checkout.
    fn path(&self, name: &str) -> PathBuf {
        self.root().join("checkout").join(name)
    }

    fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        report::files::write(&self.path(name), content).unwrap();
    }

    fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    /// In a subfolder of the checkout.
    fn run(&self, line: &str) -> Said {
        let image = Digest::of("an image that no engine has");
        let mut command = Command::new(env!("CARGO_BIN_EXE_php-serena"));
        command.args(line.split(' ')).current_dir(self.path("src")).env_clear();
        command.env("HOME", self.root()).env("PATH", self.root().join("bin"));
        command.env("PHP_SERENA_IMAGE", image.to_string()).env("DOCKER_CONTEXT", "mine");
        command.env("DOCKER_HOST", "ssh://me:hunter2@engine.invalid");
        let output = command.output().unwrap();
        let redact = |bytes| {
            let text = String::from_utf8(bytes).unwrap().replace(self.root().to_str().unwrap(), "[HOME]");
            text.replace(&image.hex(), "[HEX]").replace(env!("CARGO_BIN_EXE_php-serena"), "[PROGRAM]")
        };
        Said { code: output.status.code().unwrap(), stdout: redact(output.stdout), stderr: redact(output.stderr) }
    }

    fn succeed(&self, line: &str) -> String {
        let said = self.run(line);
        assert_eq!(said.code, 0, "{line}: {}", said.stderr);
        said.stdout
    }

    fn json(&self, line: &str) -> Value {
        serde_json::from_str(&self.succeed(line)).unwrap()
    }
}

#[test]
fn codex_waits_for_the_server_and_hands_on_the_engines_variables() {
    let home = Home::new();
    assert_snapshot!(home.succeed("config codex --write --cache-dir ../../cache --max-reply-chars 9000"), @r#"
    [mcp_servers.php-serena]
    command = "[PROGRAM]"
    args = ["run", "--image=sha256:[HEX]", "--engine=docker", "--project=.", "--write", "--request-timeout=180", "--startup-timeout=600", "--memory=8589934592", "--pids-limit=2048", "--cache-dir=[HOME]/cache", "--interface=repl", "--max-reply-chars=9000"]
    env = { PATH = "[HOME]/bin:/usr/local/bin:/usr/bin:/bin" }
    env_vars = ["XDG_RUNTIME_DIR", "DOCKER_HOST", "DOCKER_CONTEXT", "DOCKER_CONFIG", "DOCKER_CERT_PATH", "DOCKER_TLS_VERIFY"]
    required = true
    startup_timeout_sec = 120
    tool_timeout_sec = 780
    omit_tools_from = ["deferred", "code_mode"]
    default_tools_approval_mode = "approve"
    tools = { serena_repl = { output_token_limit = 9000 } }
    "#);
    assert!(!home.succeed("config codex").contains("approve"));
}

#[test]
fn each_client_gets_its_own_form_and_no_secret() {
    let home = Home::new();
    let flags = concat!(
        r#""--image=sha256:[HEX]","--engine=docker","--project=.","--read-only","--request-timeout=180","#,
        r#""--startup-timeout=600","--memory=8589934592","--pids-limit=2048","--interface=repl","--max-reply-chars=35000""#
    );
    let forms = ["claude-code", "cursor", "gemini", "opencode", "vscode", "zed", "json"].map(|client| {
        let form = home.json(&format!("config {client}")).to_string();
        form.replace(flags, "…").replace("[HOME]/bin:/usr/local/bin:/usr/bin:/bin", "…")
    });
    assert_snapshot!(forms.join("\n"), @r#"
    {"mcpServers":{"php-serena":{"type":"stdio","command":"[PROGRAM]","args":["run",…],"env":{"PATH":"…"},"alwaysLoad":true}}}
    {"mcpServers":{"php-serena":{"type":"stdio","command":"[PROGRAM]","args":["run","${workspaceFolder}",…],"env":{"DOCKER_CONTEXT":"${env:DOCKER_CONTEXT}","DOCKER_HOST":"${env:DOCKER_HOST}","PATH":"…"}}}}
    {"mcpServers":{"php-serena":{"command":"[PROGRAM]","args":["run",…],"env":{"DOCKER_CONTEXT":"${DOCKER_CONTEXT}","DOCKER_HOST":"${DOCKER_HOST}","PATH":"…"},"timeout":780000}}}
    {"mcp":{"php-serena":{"type":"local","command":["[PROGRAM]","run",…],"environment":{"PATH":"…"},"timeout":780000}}}
    {"servers":{"php-serena":{"type":"stdio","command":"[PROGRAM]","args":["run","${workspaceFolder}",…],"env":{"DOCKER_CONTEXT":"${env:DOCKER_CONTEXT}","DOCKER_HOST":"${env:DOCKER_HOST}","PATH":"…"}}}}
    {"context_servers":{"php-serena":{"command":"[PROGRAM]","args":["run",…],"env":{"PATH":"…"},"timeout":780}}}
    {"mcpServers":{"php-serena":{"type":"stdio","command":"[PROGRAM]","args":["run",…],"env":{"DOCKER_CONTEXT":"mine","PATH":"…"}}}}
    "#);
}

#[test]
fn a_workspace_that_is_given_is_pinned() {
    let home = Home::new();
    for client in ["claude-code", "cursor"] {
        let settings = home.json(&format!("config {client} --workspace .."));
        assert_eq!(settings["mcpServers"]["php-serena"]["args"][1], "[HOME]/checkout");
    }
}

#[test]
fn a_catalogs_login_is_left_out_and_its_query_is_never_installed() {
    let home = Home::new();
    for address in ["https://catalog.invalid/c.json", "https://catalog.invalid/c.json?key=k"] {
        let copy = format!("../.local/state/php-serena/catalogs/{}/catalog.json", Digest::of(address).hex());
        home.write(&copy, r#"{"format": 1, "releases": []}"#);
    }
    let signed = "claude-code --catalog https://catalog.invalid/c.json?key=k";
    assert!(home.run(&format!("config {signed}")).stderr.contains("do not commit this entry"));
    assert_eq!(home.run(&format!("install {signed}")).code, 2);
    assert!(!home.path(".mcp.json").exists());
    home.succeed("install claude-code --catalog https://me:hunter2@catalog.invalid/c.json");
    assert!(home.read(".mcp.json").contains("\"--catalog=https://catalog.invalid/c.json\""));
}

#[test]
fn each_clients_file_is_created_at_the_worktrees_root_and_not_written_again() {
    let home = Home::new();
    for (client, file) in FILES {
        let install = format!("install {client} --json");
        let report = |change| {
            let files = [json!({ "path": format!("[HOME]/checkout/{file}"), "change": change })];
            json!({ "ok": true, "access": "read-only", "files": files })
        };
        assert_eq!(home.json(&install), report("created"));
        let inode = home.path(file).metadata().unwrap().ino();
        assert_eq!(home.json(&install), report("unchanged"));
        assert_eq!(home.path(file).metadata().unwrap().ino(), inode);
        assert_eq!(home.json(&format!("{install} --request-timeout 5")), report("updated"));
    }
    home.write("opencode.jsonc", "// mine\n{}");
    assert_eq!(home.json("install opencode --json")["files"][0]["path"], "[HOME]/checkout/opencode.jsonc");
}

#[test]
fn a_file_keeps_its_link_mode_mark_and_line_endings() {
    let home = Home::new();
    for (client, file, text) in [
        ("claude-code", ".mcp.json", "\u{feff}// mine\r\n{\r\n}\r\n"),
        ("codex", ".codex/config.toml", "\u{feff}# mine\r\n[mcp_servers.php-serena]\r\n"),
    ] {
        let target = format!("../dotfiles/{file}");
        home.write(&target, text);
        fs::set_permissions(home.path(&target), PermissionsExt::from_mode(0o640)).unwrap();
        fs::create_dir_all(home.path(file).parent().unwrap()).unwrap();
        symlink(home.path(&target), home.path(file)).unwrap();

        home.succeed(&format!("install {client}"));
        let merged = home.read(&target);
        assert!(merged.starts_with(text.lines().next().unwrap()) && merged.contains("--read-only"), "{merged}");
        assert_eq!(merged.matches('\n').count(), merged.matches("\r\n").count());
        assert_eq!(home.path(&target).metadata().unwrap().mode() & 0o777, 0o640);
        assert!(home.path(file).is_symlink());
    }
}

#[test]
fn the_users_choices_inside_the_entry_stay() {
    let home = Home::new();
    let mine = "[mcp_servers.php-serena]\nrequired = false\ndefault_tools_approval_mode = 'prompt'\nenabled = true\n";
    home.write(
        ".codex/config.toml",
        format!("{mine}env_vars = ['MINE', 'DOCKER_HOST']\nenv.A = 'b'\nargs = ['old']\n"),
    );
    home.succeed("install codex --write");
    let merged = home.read(".codex/config.toml");
    assert!(merged.starts_with(mine), "{merged}");
    let entry = json!(merged.parse::<toml::Table>().unwrap()["mcp_servers"]["php-serena"]);
    assert_eq!(entry["env_vars"].as_array().unwrap()[..3], ["MINE", "DOCKER_HOST", "XDG_RUNTIME_DIR"]);
    assert_eq!([&entry["env"]["A"], &entry["args"][0]], ["b", "run"]);
    assert!(home.succeed("install codex --write").starts_with("unchanged"));
}

#[test]
fn a_file_that_cannot_be_merged_is_explained_and_untouched() {
    let home = Home::new();
    let contents: [&[u8]; 3] =
        [b"{\n  \"a\": 1,,\n}", b"\xff\xfe{\0}\0", br#"{"mcpServers": {"php-serena": {"url": "https://a.invalid"}}}"#];
    let errors = contents.map(|content| {
        home.write(".mcp.json", content);
        let said = home.run("install claude-code --guide skill --json");
        assert_eq!(fs::read(home.path(".mcp.json")).unwrap(), content);
        assert_eq!((said.code, &serde_json::from_str::<Value>(&said.stdout).unwrap()["kind"]), (2, &json!("usage")));
        said.stderr
    });
    assert!(!home.path(".claude").exists());
    assert_snapshot!(errors.concat(), @r"
    error: cannot add to `.mcp.json`: it is not valid JSON at line 2, column 10: Unexpected token in object
    hint: mend the file, then run the command again; nothing was changed
    error: `.mcp.json` is not UTF-8 text
    hint: save it as UTF-8, then run the command again
    error: cannot add to `.mcp.json`: its entry `php-serena` is for a server at an address
    hint: rename or remove that entry, then run the command again
    ");
}

#[test]
fn a_link_to_nothing_or_to_another_kind_of_file_stops_every_write() {
    let home = Home::new();
    symlink("../.profile", home.path("AGENTS.md")).unwrap();
    assert!(home.run("install opencode --guide paragraph").stderr.contains("leads nowhere"));
    home.write("../.profile", "mine\n");
    assert!(home.run("install opencode --guide paragraph").stderr.contains("another kind of file"));
    assert_eq!(home.read("../.profile"), "mine\n");
    assert!(!home.path("opencode.json").exists());
}

#[test]
fn the_guide_is_offered_and_says_only_what_the_entry_can_do() {
    let home = Home::new();
    home.write("AGENTS.md", "# Mine\n");
    assert!(home.run("install codex").stderr.contains("--guide"));
    assert_eq!(home.read("AGENTS.md"), "# Mine\n");

    home.succeed("install codex --guide paragraph --write");
    assert!(home.read("AGENTS.md").contains("Rename"));
    home.succeed("install codex --guide paragraph --interface tools");
    let text = home.read("AGENTS.md");
    assert!(text.starts_with("# Mine\n\n") && text.contains("initial_instructions"));
    assert!(["Rename", "edit", "serena_repl"].iter().all(|word| !text.contains(word)), "{text}");
    assert!(!home.run("install codex").stderr.contains("--guide"));

    home.succeed("install claude-code --guide skill");
    assert!(home.read(".claude/skills/php-serena/SKILL.md").starts_with("---\nname: php-serena\n"));
    assert_eq!(home.json("install claude-code --guide skill --json")["files"][1]["change"], "unchanged");
}

#[test]
fn a_link_inside_the_checkout_must_lead_to_the_same_kind_of_file() {
    let home = Home::new();
    for (target, code) in [(".git/hooks/pre-commit", 2), ("deploy.sh", 2), ("docs/agents.md", 0), (".cursorrules", 0)] {
        home.write(target, "mine\n");
        symlink(target, home.path("AGENTS.md")).unwrap();
        assert_eq!(home.run("install codex --guide paragraph").code, code, "{target}");
        assert_eq!(home.read(target) == "mine\n", code == 2, "{target}");
        fs::remove_file(home.path("AGENTS.md")).unwrap();
    }
    symlink("absent", home.path(".agents")).unwrap();
    assert!(home.run("install zed --guide skill").stderr.contains("leads nowhere"));
    assert!(!home.path(".zed").exists());
}

#[test]
fn a_read_only_file_and_one_with_hard_links_stop_every_write() {
    let home = Home::new();
    let refusal = || {
        let said = home.run("install codex --guide paragraph");
        assert_eq!((said.code, home.read("AGENTS.md").as_str(), home.path(".codex").exists()), (2, "mine\n", false));
        said.stderr
    };
    home.write("AGENTS.md", "mine\n");
    fs::set_permissions(home.path("AGENTS.md"), PermissionsExt::from_mode(0o444)).unwrap();
    let read_only = refusal();
    home.write("AGENTS.md", "mine\n");
    fs::hard_link(home.path("AGENTS.md"), home.path("CLAUDE.md")).unwrap();
    assert_snapshot!(read_only + &refusal(), @r"
    error: `[HOME]/checkout/AGENTS.md` is read-only
    hint: make it writable, or add what `config` prints yourself; nothing was changed
    error: `[HOME]/checkout/AGENTS.md` has other hard links
    hint: make them symbolic links, or add what `config` prints yourself; nothing was changed
    ");

    home.succeed("install zed");
    fs::set_permissions(home.path(".zed/settings.json"), PermissionsExt::from_mode(0o444)).unwrap();
    assert!(home.succeed("install zed").starts_with("unchanged"));
}

#[test]
fn a_second_install_keeps_comments_in_the_arguments_and_each_lines_ending() {
    let home = Home::new();
    for (client, file, mark) in [("claude-code", ".mcp.json", "//"), ("codex", ".codex/config.toml", "#")] {
        home.succeed(&format!("install {client}"));
        let commented = format!("\"--engine=docker\", {mark} mine\r\n{mark} also mine\r\n");
        let mine = home.read(file).replace("\"--engine=docker\",", &commented);
        home.write(file, &mine);
        home.succeed(&format!("install {client} --pids-limit 9 --project src"));
        assert_eq!(home.read(file), mine.replace("limit=2048", "limit=9").replace("project=.", "project=src"));
        home.succeed(&format!("install {client} --languages php"));
        assert!(home.read(file).contains(&commented) && home.read(file).contains("--languages=php"));
    }
}

#[test]
fn the_users_own_path_variables_and_timeout_stay_and_ours_follow_the_flags() {
    let home = Home::new();
    let entry = |line: &str| {
        home.succeed(line);
        serde_json::from_str::<Value>(&home.read(".gemini/settings.json")).unwrap()["mcpServers"]["php-serena"].take()
    };
    entry("install gemini");
    let mut mine = entry("install gemini --request-timeout 400");
    assert_eq!(mine["timeout"], 1_000_000);

    mine["timeout"] = json!(5000);
    mine["env"] = json!({ "PATH": "/opt/mine", "DOCKER_CONTEXT": "other" });
    home.write(".gemini/settings.json", json!({ "mcpServers": { "php-serena": mine } }).to_string());
    for line in ["install gemini", "install gemini --request-timeout 5"] {
        let merged = entry(line);
        let search_path = format!("/opt/mine:{}", home.root().join("bin").display());
        assert_eq!(merged["timeout"], 5000);
        assert_eq!([&merged["env"]["PATH"], &merged["env"]["DOCKER_CONTEXT"]], [&search_path, "other"]);
    }
}

#[test]
fn a_name_in_a_clients_own_syntax_is_refused_and_any_other_is_text() {
    let home = Home::new();
    for (folder, refusing) in
        [("${HOME}", "claude-code cursor gemini vscode"), ("$HOME", "gemini"), ("{file:x}", "opencode")]
    {
        fs::create_dir(home.path(folder)).unwrap();
        for (client, _) in FILES {
            for flag in [format!("--project={folder}"), format!("--expose={folder}/.env.local")] {
                let said = home.run(&format!("config {client} {flag}"));
                let is_refused = refusing.contains(client);
                assert_eq!((said.code == 2, said.stdout.contains(&flag)), (is_refused, !is_refused), "{client} {flag}");
            }
        }
    }
    assert_eq!(home.run("install cursor --project ${HOME}").code, 2);
    assert!(!home.path(".cursor").exists());
}
