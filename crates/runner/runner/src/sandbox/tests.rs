//! The guard on real files and repositories, with no container. A test writes where a cell would.

use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::process::Command;

use super::*;

/// Files called `secret` count unless they are tracked, and those called `usual` if they are ignored.
const ECOSYSTEM: Ecosystem = Ecosystem {
    secret: |_, name| {
        let when =
            [("secret", When::Untracked), ("usual", When::Ignored)].into_iter().find(|(known, _)| *known == name);
        Some(Secret { when: when?.1, stand_in: |content| format!("{} bytes", content.len()) })
    },
    package_depth: |folder| folder.ends_with("packages").then_some(1),
};

struct Checkout {
    root: PathBuf,
    beside: tempfile::TempDir,
}

impl Checkout {
    fn new(script: &str) -> Self {
        let beside = tempfile::tempdir().unwrap();
        let root = beside.path().canonicalize().unwrap().join("checkout");
        fs::create_dir(&root).unwrap();
        let checkout = Self { root, beside };
        checkout.shell(&format!("git init -q; {script}"));
        checkout
    }

    /// `put FILE…` makes files with their folders.
    fn shell(&self, script: &str) {
        let put = r#"put() { for file; do mkdir -p "$(dirname "$file")"; echo x >"$file"; done; }"#;
        let mut shell = Command::new("sh");
        shell.args(["-ec", &format!("{put}\n{script}")]).current_dir(&self.root);
        for person in ["AUTHOR", "COMMITTER"] {
            shell.env(format!("GIT_{person}_NAME"), "a").env(format!("GIT_{person}_EMAIL"), "a@example.invalid");
        }
        let output = shell.output().unwrap();
        assert!(output.status.success(), "{script}: {}", String::from_utf8_lossy(&output.stderr));
    }

    fn guard_exposing(&self, exposed: &[PathBuf]) -> Guard {
        let mut guard = Guard::new(Folder { exposed: exposed.to_vec(), ..folder(&self.root, true) }, ECOSYSTEM);
        self.cover(&mut guard);
        guard
    }

    fn guard(&self) -> Guard {
        self.guard_exposing(&[])
    }

    fn cover(&self, guard: &mut Guard) -> Vec<Mount> {
        guard.cover(|| Ok(self.beside.path().to_owned())).unwrap()
    }

    /// What the guard takes back of a call that runs `script`.
    fn call(&self, guard: &mut Guard, script: &str) -> Vec<String> {
        assert_eq!(words(guard.gaps().unwrap()), "");
        guard.begin_call();
        self.shell(script);
        guard.end_call(Some(false)).unwrap();
        guard.take_undone().iter().map(Undone::to_string).collect()
    }
}

fn folder(path: &Path, is_writable: bool) -> Folder {
    Folder { path: path.into(), target: "/w".into(), is_writable, is_told_of_tracked: true, ..Folder::default() }
}

fn words(paths: impl IntoIterator<Item = PathBuf>) -> String {
    paths.into_iter().map(|path| path.display().to_string()).collect::<Vec<_>>().join(" ")
}

fn moved(paths: &[&str]) -> Vec<String> {
    paths.iter().map(|path| format!("`{path}` was moved aside, to `{path}.set-aside`")).collect()
}

#[test]
fn repositories_and_clients_files_are_read_only_at_any_depth() {
    let checkout = Checkout::new(
        "put .mcp.json app/.vscode/tasks.json .claude/worktrees/a/.mcp.json lefthook.yml src/hooks/a AGENTS.md
         git init -q ignored/clone; git init -q --bare bare; git init -q packages/a; put packages/a/.idea/x
         git init -q --separate-git-dir=store sub; echo ignored >.gitignore",
    );
    let expected =
        ".claude .git .mcp.json app/.vscode bare ignored/clone/.git lefthook.yml packages/a/.git store sub/.git";
    assert_eq!(words(checkout.guard().read_only()), expected);
}

#[test]
fn gits_configuration_leads_to_hooks_includes_and_commands() {
    let checkout = Checkout::new(
        r#"put one/a two/a tools/clean.sh watch.sh; git config core.hooksPath one; git config core.fsmonitor ./watch.sh
           git config filter.a.clean 'sh "tools/clean.sh" %f'; git config includeIf.onbranch:other.path ../shared
           printf '[include]\npath = shared\n[Core]\nHooksPath = two\n' >shared; git config include.path ../later"#,
    );
    let mut guard = checkout.guard();
    assert_eq!(words(guard.read_only()), ".git one shared tools/clean.sh two watch.sh");
    assert_eq!(checkout.call(&mut guard, "put later"), moved(&["later"]));
}

#[test]
fn a_checkout_that_is_its_own_hooks_folder_keeps_its_sources_writable() {
    let checkout = Checkout::new("put pre-commit a.php; git config core.hooksPath .");
    let mut guard = checkout.guard();
    assert_eq!(words(guard.read_only()), ".git pre-commit");
    assert_eq!(checkout.call(&mut guard, "put post-checkout b.php"), moved(&["post-checkout"]));
}

#[test]
fn a_linked_worktree_and_a_subfolder_get_no_mount_from_outside() {
    let main = Checkout::new(
        "put app/hooks/a app/hook.sh; git add .; git commit -qm a; git worktree add -q ../linked
         git config core.hooksPath app/hooks; ln -s ../../app/hook.sh .git/hooks/pre-push",
    );
    for (folder, expected) in [("linked", ".git app/hooks"), ("checkout/app", "hook.sh hooks")] {
        let root = main.root.with_file_name(folder);
        let mut guard = Guard::new(self::folder(&root, true), ECOSYSTEM);
        assert!(main.cover(&mut guard).iter().all(|mount| mount.source.starts_with(&root)));
        assert_eq!(words(guard.read_only()), expected);
        assert!(head_moved(&root).is_some());
    }
}

#[test]
fn a_sandbox_without_the_repository_is_told_what_is_tracked_though_ignored() {
    let main = Checkout::new(
        "put app/a.gen app/b.php; git add .; echo '*.gen' >.gitignore; git add .; git commit -qm a
         git worktree add -q ../linked; git worktree add -q ../large; cd ../large
         put $(seq -f 'made/%g.gen' 301); git add -f made",
    );
    let guard_of = |folder| {
        let mut guard = Guard::new(self::folder(&main.root.with_file_name(folder), false), ECOSYSTEM);
        main.cover(&mut guard);
        guard
    };
    let told = |folder| guard_of(folder).tracked_though_ignored().join(" ");
    assert_eq!(["checkout", "linked", "checkout/app", "large"].map(told), ["", "app/a.gen", "a.gen", "app made"]);

    let mut guards = ["checkout", "linked", "checkout/app"].map(guard_of);
    let mut gaps_after = |script: &str| {
        main.shell(&format!("for folder in . ../linked; do (cd $folder; {script}); done"));
        guards.each_mut().map(|guard| words(guard.gaps().unwrap()))
    };
    assert_eq!(gaps_after("put app/c.php app/d.gen; git add .; git rm -q --cached app/a.gen"), ["", "", ""]);
    assert_eq!(gaps_after("git add -f app/d.gen"), ["", "app/d.gen", "d.gen"]);
}

#[test]
fn a_links_target_is_read_only_and_the_link_is_put_back() {
    let checkout = Checkout::new(
        "put real/hook conf/mcp.json; ln -s real scripts; ln -s ../../scripts/hook .git/hooks/pre-commit
         ln -s conf/mcp.json .mcp.json; ln -s .zed .zed; ln -s . .cursor",
    );
    let mut guard = checkout.guard();
    assert_eq!(words(guard.read_only()), ".git conf/mcp.json real/hook");
    let undone = checkout.call(&mut guard, "rm .mcp.json scripts; put scripts/hook");
    let put_back = ["the link `.mcp.json` was put back", "the link `scripts` was put back"];
    assert_eq!(undone, [moved(&["scripts"]), put_back.map(String::from).to_vec()].concat());
    assert_eq!(checkout.root.join("scripts/hook").canonicalize().unwrap(), checkout.root.join("real/hook"));
}

#[test]
fn what_a_call_makes_is_moved_aside_and_nothing_is_overwritten() {
    let checkout = Checkout::new("put src/a.php");
    let mut guard = checkout.guard();
    let script = "put .MCP.json a/b/.vscode/tasks.json src/HEAD src/objects/a src/refs/a; ln -s src .cursor";
    assert_eq!(checkout.call(&mut guard, script), moved(&[".MCP.json", ".cursor", "a/b/.vscode", "src/HEAD"]));
    assert_eq!(checkout.call(&mut guard, "put .MCP.json"), ["`.MCP.json` was moved aside, to `.MCP.json.set-aside-2`"]);
    assert_eq!(checkout.call(&mut guard, "git init -q new"), moved(&["new/.git", "new/.git.set-aside/HEAD"]));
    assert!(checkout.root.join("src/a.php").exists());
}

#[test]
fn a_folder_can_move_with_its_mounts_and_nothing_takes_their_place() {
    let checkout = Checkout::new("put lib/.mcp.json lib/secret tools/hooks/a; git config core.hooksPath tools/hooks");
    let mut guard = checkout.guard();
    let script = "mv lib old; put lib/.mcp.json; mv tools gone; put tools/hooks/post-checkout";
    assert_eq!(checkout.call(&mut guard, script), moved(&["lib/.mcp.json", "tools/hooks"]));
    assert_eq!(words(guard.gaps().unwrap()), "");
}

#[test]
fn a_link_cannot_have_a_file_outside_the_checkout_moved() {
    let checkout = Checkout::new("put ../outside/hooks/mine; git config core.hooksPath tools/hooks");
    assert_eq!(checkout.call(&mut checkout.guard(), "ln -s ../outside tools"), moved(&["tools"]));
    assert!(checkout.beside.path().join("outside/hooks/mine").exists());
}

#[test]
fn what_the_user_makes_or_saves_between_calls_stays_and_needs_a_new_container() {
    let checkout = Checkout::new("put .mcp.json");
    let mut guard = checkout.guard();
    checkout.shell("put new; mv new .mcp.json; put .claude/settings.json hooks/a; git config core.hooksPath hooks");
    assert_eq!(words(guard.gaps().unwrap()), ".claude .mcp.json hooks");
    checkout.cover(&mut guard);
    checkout.shell("rm .mcp.json");
    assert_eq!(checkout.call(&mut guard, "put .mcp.json"), moved(&[".mcp.json"]));
}

#[test]
fn a_file_that_loses_its_mount_during_a_call_is_moved_aside() {
    let checkout = Checkout::new("put .mcp.json");
    assert_eq!(checkout.call(&mut checkout.guard(), "put new; mv new .mcp.json"), moved(&[".mcp.json"]));
}

#[test]
fn what_appears_while_a_process_is_left_running_is_moved_aside() {
    let checkout = Checkout::new("");
    let mut guard = checkout.guard();
    for has_leftovers in [Some(true), None] {
        guard.begin_call();
        guard.end_call(has_leftovers).unwrap();
    }
    checkout.shell("put .zed/tasks.json");
    guard.finish().unwrap();
    assert!(checkout.root.join(".zed.set-aside").exists());
}

#[test]
fn only_what_git_does_not_show_is_masked() {
    let checkout = Checkout::new(
        "put tracked/secret tracked/usual hidden/usual; git add .; git update-index --skip-worktree hidden/usual
         put secret usual ignored/usual :odd*/secret given/secret real ../outside packages/secret; echo ignored >.gitignore
         git init -q sub; put sub/secret; git -C sub add .; mkdir a b pipe; mkfifo pipe/secret
         ln -s ../real a/secret; ln -s ../../outside b/secret",
    );
    let guard = checkout.guard_exposing(&["given/secret".into()]);
    assert_eq!(words(guard.masked()), ":odd*/secret hidden/usual ignored/usual pipe/secret real secret");
}

#[test]
fn a_secret_that_is_replaced_linked_or_new_lies_open() {
    let checkout = Checkout::new("put secret");
    let mut guard = checkout.guard();
    // The second save would get the first inode again.
    for (script, gaps) in [
        ("put new; mv new secret; put new; mv new secret", "secret"),
        ("mkdir a; ln secret a/secret", "a/secret"),
        ("echo longer >secret", "a/secret secret"),
        ("put b/secret", "b/secret"),
    ] {
        checkout.shell(script);
        assert_eq!(words(guard.gaps().unwrap()), gaps, "{script}");
        checkout.cover(&mut guard);
    }
    guard.begin_call();
    checkout.shell("put c/secret");
    assert_eq!(words(guard.end_call(None).unwrap()), "c/secret");
    checkout.shell("rm c/secret");
    assert_eq!(words(guard.gaps().unwrap()), "c/secret");
}

#[test]
fn a_secret_stays_one_when_it_is_no_longer_ignored() {
    let checkout = Checkout::new("put usual; echo usual >.gitignore");
    let mut guard = checkout.guard();
    checkout.shell("rm .gitignore; put new; mv new usual");
    checkout.cover(&mut guard);
    assert_eq!(words(guard.masked()), "usual");
}

#[test]
fn a_folder_that_has_long_been_unchanged_is_listed_again_when_it_changes() {
    let checkout = Checkout::new("put a/b/c; sleep 3");
    let mut guard = checkout.guard();
    assert_eq!(checkout.call(&mut guard, "put a/b/.envrc; touch -d 2001-01-01 a/b"), moved(&["a/b/.envrc"]));
}

#[test]
fn git_runs_nothing_that_the_checkout_names() {
    let checkout = Checkout::new("put secret usual .gitignore; git add .gitignore; git commit -qm a");
    let (program, trace) = (checkout.root.join("program"), checkout.beside.path().join("ran"));
    fs::write(&program, format!("#!/bin/sh\ntouch '{}'\n", trace.display())).unwrap();
    fs::set_permissions(&program, PermissionsExt::from_mode(0o755)).unwrap();
    symlink(&program, checkout.root.join(".git/hooks/post-index-change")).unwrap();
    // A partial clone that lacks its `.gitignore` fetches it.
    checkout.shell(
        r#"git update-index --skip-worktree .gitignore; rm -f .gitignore .git/objects/$(git rev-parse :.gitignore | sed 's,..,&/,')
           git config remote.origin.url .; git config remote.origin.promisor true
           for key in core.fsmonitor core.pager remote.origin.uploadpack; do git config $key "$PWD/program"; done"#,
    );
    for setting in ["core.fsmonitor=", "remote.origin.promisor=false"] {
        checkout.shell(&format!("git -c {setting} ls-files -o --exclude-standard || :; rm ../ran"));
    }
    assert!(checkout.guard().masked().contains(&"secret".into()));
    assert!(!trace.exists());
}

#[test]
fn a_configuration_that_git_cannot_read_stops_a_writing_session() {
    let checkout = Checkout::new("echo '[core hooksPath' >>.git/config");
    let cover = |is_writable| Guard::new(folder(&checkout.root, is_writable), ECOSYSTEM).cover(|| unreachable!());
    assert!(cover(true).unwrap_err().message.contains("cannot tell what"));
    assert!(cover(false).unwrap().is_empty());
}

#[test]
fn a_server_that_may_commit_cannot_change_what_git_runs() {
    let checkout = Checkout::new("put a; git add a; git commit -qm a");
    let mut guard = Guard::new(Folder { may_commit: true, ..folder(&checkout.root, true) }, ECOSYSTEM);
    checkout.cover(&mut guard);
    assert_eq!(words(guard.read_only()), ".git/config .git/hooks .git/info");
    assert_eq!(checkout.call(&mut guard, "put b; git add b; git commit -qm b; git branch c"), moved(&[]));
    assert_eq!(
        checkout.call(&mut guard, "put .git/commondir .git/modules/m/config below/.git/config file/.git"),
        moved(&[".git/commondir", ".git/modules", "below/.git/config", "file/.git"])
    );
    assert_eq!(checkout.call(&mut guard, "mv .git old; rm old/HEAD; put .git/hooks/pre-push"), moved(&[".git/hooks"]));
}

#[test]
fn tracking_a_stand_in_does_not_unmask_its_secret() {
    let checkout = Checkout::new(
        "put secret usual ignored/usual same/secret; echo ignored >.gitignore; git add -f .
         for file in secret usual ignored/usual; do echo private >$file; done",
    );
    assert_eq!(words(checkout.guard().masked()), "ignored/usual secret");
}
