//! An image that extends another, and locks by role, through the stages.

use build::{Plan, Sources};
use insta::assert_snapshot;
use names::Digest;

use crate::root::{BASE, Root, SERVER};

const BASE_TOML: &str = "images/base/image.toml";

fn key_with(installs: &str) -> Digest {
    let root = Root::new();
    root.edit(BASE_TOML, "[\"busybox\"]", installs);
    let sources = Sources::read(&root.path("")).unwrap();
    Plan::read(&sources, sources.definitions.image(BASE).unwrap(), Default::default()).unwrap().key(None)
}

#[test]
fn a_role_is_part_of_the_key_unless_it_is_the_locks_name() {
    let listed = key_with("['busybox']");
    let as_shell = key_with("{ shell = 'busybox' }");
    assert_eq!(key_with("{ busybox = 'busybox' }"), listed);
    assert_ne!(as_shell, listed);
    assert_ne!(key_with("{ other = 'busybox' }"), as_shell);
}

#[test]
#[ignore = "needs an engine"]
fn an_extension_shares_layers_stages_a_lock_by_its_role_and_must_pass_the_inherited_check() {
    let root = Root::released();
    let definition = "format = 1\nname = 'tiny-server/2'\nextends = 'tiny-server/1'\n\
                      [[component]]\nname = 'extra'\ntools = { shell = 'busybox' }\n\
                      [[check]]\nname = 'it has the lock'\ncommand = ['ls', '/staged']\nexpect = \"root.tar\\n\"\n";
    root.write("images/second/image.toml", definition);
    root.write("images/second/extra/Dockerfile", "FROM scratch\nCOPY inputs/shell/root.tar /staged/root.tar\n");
    root.ok("release tiny-server/2");
    let layers = |image: &str| root.json(&format!("catalog show {image}"))["metrics"]["layers"].take();
    assert_eq!(layers("tiny-server/2").as_array().unwrap()[..2], layers(SERVER).as_array().unwrap()[..]);

    root.append("images/second/image.toml", "[[check]]\nname = 'it greets'\nexpect = 'hello, moon'\n");
    assert_snapshot!(root.refused("release tiny-server/2"), @r#"
    exit 1
    error: `tiny-server/2` did not pass acceptance
      `it greets` failed: expected "hello, moon", found "hello, world"
    hint: `[ROOT]/out/tiny-server/2/acceptance.json` has the MCP transcript
    "#);
}
