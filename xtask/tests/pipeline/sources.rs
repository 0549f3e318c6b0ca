//! A registry release is of a commit: nothing that the commit lacks may reach the image or its checks.

use std::process::Command;

use crate::root::{Root, SERVER_TOML};

/// The root is `deploy` in a repository, whose server's component is in `servers/hello`.
fn repository() -> Root {
    let root = Root::new();
    root.edit(SERVER_TOML, "base = ", "folder = '../../../servers/hello'\nbase = ");
    root.write(".gitignore", ".env\nscratch\ncache\n");
    sh(&root, "mkdir deploy servers; mv images/server/server servers/hello; mv images locks deploy; mkdir images");
    root.commit();
    root
}

fn sh(root: &Root, script: &str) {
    let mut command = Command::new("sh");
    command.args(["-ec", script]).current_dir(root.path("")).env("GIT_CONFIG_GLOBAL", "/dev/null");
    let said = root.finish(&mut command);
    assert_eq!(said.code, 0, "{said}");
}

/// The paths that are refused. Past that gate, the release fails for want of its downloads.
fn uncommitted(root: &Root) -> Vec<String> {
    let said = root.run("release --root ../deploy --offline --registry 127.0.0.1:1/team --allow-unscanned");
    assert_eq!(said.code == 1, said.stderr.contains("uncommitted"), "{said}");
    let shown = said.to_string();
    let listed = shown.lines().filter_map(|line| line.strip_prefix("  ")).filter(|_| said.code == 1);
    listed.map(str::to_owned).collect()
}

#[test]
fn whatever_an_image_reads_and_the_commit_lacks_is_refused() {
    const COMMIT: &str = "git -c user.name=a -c user.email=a@a.invalid commit -qm change";
    let submodule = format!(
        "git rm -rq --cached servers; cd servers; git init -q; echo .env >.gitignore; git add -A; {COMMIT}; cd ..; \
         git submodule -q add ./servers servers; {COMMIT}"
    );
    let ignored_lock = format!(
        "git rm -q --cached deploy/locks/busybox/lock.toml; echo lock.toml >>.gitignore; git add .gitignore; {COMMIT}"
    );
    let mode_of_no_input =
        format!("touch deploy/notes; git add -A; {COMMIT}; git config core.fileMode false; chmod +x deploy/notes");
    let cases: [(&str, &[&str]); 14] = [
        ("true", &[]),
        ("touch servers/other servers/.env deploy/.env; mkdir servers/hello/__pycache__", &[]),
        ("touch servers/hello/.env", &["[ROOT]/servers/hello/.env"]),
        ("echo >>servers/hello/server.sh", &["[ROOT]/servers/hello/server.sh"]),
        ("mkdir servers/hello/empty", &["[ROOT]/servers/hello/empty"]),
        ("git update-index --assume-unchanged servers/hello/server.sh", &["[ROOT]/servers/hello/server.sh"]),
        (
            "git config core.fileMode false; chmod +x deploy/images/base/root/Dockerfile",
            &["images/base/root/Dockerfile"],
        ),
        ("touch deploy/notes", &["notes"]),
        (&mode_of_no_input, &[]),
        ("touch deploy/images/base/root/.env", &["images/base/root/.env"]),
        ("echo policy.toml >>.git/info/exclude; echo 'format = 1' >deploy/policy.toml", &["policy.toml"]),
        (&ignored_lock, &["locks/busybox/lock.toml"]),
        (&submodule, &[]),
        (&format!("{submodule}; touch servers/hello/.env"), &["[ROOT]/servers/hello/.env"]),
    ];
    for (script, expected) in cases {
        let root = repository();
        sh(&root, script);
        assert_eq!(uncommitted(&root), expected, "{script}");
    }
}

#[test]
fn a_component_outside_the_repository_is_refused() {
    let root = repository();
    sh(&root, "rm -rf .git");
    root.commit_in("deploy");
    assert_eq!(uncommitted(&root), ["[ROOT]/servers/hello/Dockerfile", "[ROOT]/servers/hello/server.sh"]);
}
