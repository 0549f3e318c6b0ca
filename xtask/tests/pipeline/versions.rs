//! A version says what has changed for a server's users.

use insta::assert_snapshot;

use crate::root::{Root, SERVER_SCRIPT, SERVER_TOML};
use crate::stage::Stage;

/// A server with tools, which needs nothing. Its first release has tools where 1.0.0 had none.
fn serve_tools(root: &Root) {
    root.write(SERVER_SCRIPT, include_str!("../notes/server.sh"));
    root.edit(SERVER_TOML, "[config]", "[server]\n[config]");
    root.edit(SERVER_SCRIPT, "$(tool add 'Adds a note')", "$(tool greet Greets)");
}

#[test]
#[ignore = "needs an engine"]
fn more_access_is_a_major_and_other_tools_are_a_minor_whatever_is_asked() {
    let root = Root::released();
    serve_tools(&root);
    let release = |flags: &str| {
        let said = root.ok(&format!("release {flags}")).stdout;
        let is_about_version = |line: &&str| ["tiny-server", "since", "  "].iter().any(|start| line.starts_with(start));
        said.lines().filter(is_about_version).collect::<Vec<_>>().join("\n")
    };
    assert_eq!(release(""), "tiny-server/1 1.1.0 is released");
    root.edit(SERVER_SCRIPT, "Greets", "'Greets and mails'");
    assert_snapshot!(release("--bump patch"), @r#"
    tiny-server/1 1.2.0 is released
    since 1.1.0:
      ~ greet/description "Greets" -> "Greets and mails"
    "#);
    root.edit(SERVER_TOML, "[server]\n", "[server]\nnetwork = true\nmount = [{ target = '/data', writable = true }]\n");
    assert_snapshot!(release("--bump minor"), @r"
    tiny-server/1 2.0.0 is released
    since 1.2.0:
      + mount /data writable
      + network
    ");
}

#[test]
#[ignore = "needs an engine and a registry"]
fn an_alias_does_not_go_back_to_more_access() {
    let stage = Stage::new();
    let root = &stage.root;
    serve_tools(root);
    root.edit(SERVER_TOML, "[server]\n", "[server]\nnetwork = true\n");
    root.commit();
    let with_network = stage.release("")["digest"].take();
    root.edit(SERVER_TOML, "network = true\n", "");
    let without = stage.release_change();
    assert_eq!(without["version"], "1.0.1");
    root.ok(&format!("catalog deprecate {} --reason slow", without["digest"].as_str().unwrap()));
    assert_ne!(stage.tool("crane digest @/tiny-server:1-v1"), with_network);

    // A checkout that lacks the last record would take the network for nothing new.
    let on_alias = stage.tool("crane digest @/tiny-server:1-v1");
    fs_err::remove_file(root.path("catalog/records/tiny-server/1/1.0.1.json")).unwrap();
    root.ok("catalog generate");
    root.edit(SERVER_TOML, "[server]\n", "[server]\nnetwork = true\n");
    root.append(SERVER_SCRIPT, "# Another digest.\n");
    root.commit();
    let refusal = stage.refused("");
    assert!(refusal.contains("which this catalog does not know, and which needs less access"), "{refusal}");
    assert_eq!(stage.tool("crane digest @/tiny-server:1-v1"), on_alias);
}

#[test]
#[ignore = "needs an engine"]
fn sources_that_have_gone_back_fail_until_the_later_release_is_retired() {
    let root = Root::released();
    let script = root.read(SERVER_SCRIPT);
    root.append(SERVER_SCRIPT, "# An update.\n");
    root.ok("release");
    root.write(SERVER_SCRIPT, script);
    for command in ["status", "release --stale"] {
        let said = root.refused(command);
        assert!(said.stderr.contains("give 1.0.0, and the catalog still offers 1.0.1"), "{said}");
    }
    root.ok("catalog deprecate tiny-server/1@1.0.1 --reason reverted");
    assert!(root.ok("status").stdout.contains("tiny-server/1 1.0.0 is current"));
}
