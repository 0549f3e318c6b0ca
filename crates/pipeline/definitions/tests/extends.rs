//! One definition over another, and locks by role.

#![allow(clippy::unwrap_used, reason = "the helpers of tests may panic too")]

use std::path::Path;

use definitions::{Component, Definition, Definitions};
use proptest::prelude::*;

const BASE: &str = r#"
format = 1
name = "base/1"
default = true
capabilities = ["old"]
build-space-gib = 3

[config]
user = "dev"
env = { A = "1", B = "2" }
labels = { "org.example" = "short", "org.example.title" = "base" }

[[component]]
name = "first"
installs = ["python", "app"]
tools = ["uv"]

[[component]]
name = "second"
folder = "parts/second"
installs = ["old"]

[[component]]
name = "third"

[inventory.facts]
old = { command = ["old"], expect = "1" }
version = { command = ["version"], expect = "1.*" }

[[check]]
name = "it is 1.0"
command = ["sh"]
stdin = "checks/one.sh"
expect = "one"

[acceptance]
command = ["accept"]

[[acceptance.input]]
name = "fixture"
"#;

/// `images/base`, then `images/1` that extends it, `images/2` that extends that one, and so on. Gives the last.
fn read(extensions: &[&str]) -> Result<Definition, String> {
    let mut files = vec![("base".to_owned(), BASE.to_owned())];
    for (index, own) in extensions.iter().enumerate() {
        let folder = (index + 1).to_string();
        let text = format!("format = 1\nname = '{folder}/1'\nextends = '{}/1'\n{own}", files[index].0);
        files.push((folder, text));
    }
    read_last(&files)
}

fn read_last(files: &[(impl AsRef<str>, impl AsRef<str>)]) -> Result<Definition, String> {
    let root = tempfile::tempdir().unwrap();
    let images = root.path().join("images");
    for (folder, text) in files {
        report::files::write(&images.join(folder.as_ref()).join("image.toml"), text.as_ref()).unwrap();
    }
    let without_root = |error: report::Error| error.to_string().replace(&format!("{}/", images.display()), "");
    let definitions = Definitions::read(root.path()).map_err(without_root)?;
    definitions.refuse_faults().map_err(without_root)?;
    let last = files.last().unwrap().0.as_ref();
    let mut definition = definitions.iter().find(|definition| definition.folder.ends_with(last)).unwrap().clone();
    definition.folder = last.into();
    Ok(definition)
}

/// Each as `NAME FOLDER ROLE=LOCK…`.
fn described(definition: &Definition, components: &[Component]) -> Vec<String> {
    let describe = |component: &Component| {
        let locks: String = component.locks().map(|(role, lock)| format!(" {role}={lock}")).collect();
        format!("{} {}{locks}", component.name, definition.folder_of(component).display())
    };
    components.iter().map(describe).collect()
}

fn components(extensions: &[&str]) -> Vec<String> {
    let definition = read(extensions).unwrap();
    described(&definition, &definition.components)
}

#[test]
fn tables_merge_other_values_are_replaced_and_the_default_is_not_inherited() {
    let own = "capabilities = ['new']\nconfig.env.B = '3'\ninventory.facts.version.expect = '2.*'";
    let definition = read(&[own]).unwrap();
    assert_eq!((definition.name.as_str(), definition.default, definition.build_space_gib), ("1/1", false, 3));
    assert_eq!(definition.capabilities, ["new"]);
    assert_eq!(definition.config.user.as_deref(), Some("dev"));
    assert_eq!(definition.config.env, [("A".into(), "1".into()), ("B".into(), "3".into())].into());
    let version = &definition.inventory.facts["version"];
    assert_eq!(version.command, ["version"]);
    assert_eq!(version.expect, catalog::Fact::Text("2.*".into()));
}

#[test]
fn a_changed_or_replaced_component_keeps_its_layers_place() {
    let own = "[[component]]\nname = 'added'\n\
               [[component]]\nname = 'other'\nreplaces = 'second'\n\
               [[component]]\nname = 'first'\ninstalls = { app = 'app-next' }";
    assert_eq!(
        components(&[own]),
        [
            "first 1/../base/first app=app-next python=python uv=uv",
            "other 1/other",
            "third 1/../base/third",
            "added 1/added"
        ]
    );
    assert_eq!(components(&["[[component]]\nname = 'first'\nreplaces = 'first'"])[0], "first 1/first");
    let with_list = components(&["[[component]]\nname = 'first'\ninstalls = ['z', 'a']"]);
    assert_eq!(with_list[0], "first 1/../base/first z=z a=a uv=uv");
}

#[test]
fn paths_stay_relative_to_the_file_that_wrote_them() {
    let middle = "[[component]]\nname = 'third'\nfolder = 'own'\n[[acceptance.input]]\nname = 'more'";
    let last = "[[check]]\nname = 'it is 1.0'\nexpect = 'two'\n\
                [[check]]\nname = 'new'\ncommand = ['sh']\nstdin = 'new.sh'\nexpect = ''";
    let definition = read(&[middle, last]).unwrap();
    assert_eq!(
        described(&definition, &definition.components)[1..],
        ["second 2/../1/../base/parts/second old=old", "third 2/../1/own"]
    );
    let inputs = &definition.acceptance.as_ref().unwrap().inputs;
    assert_eq!(described(&definition, inputs), ["fixture 2/../1/../base/fixture", "more 2/../1/more"]);
    let checks: Vec<_> =
        definition.checks.iter().map(|check| (check.stdin.as_deref(), check.expect.as_deref().unwrap())).collect();
    assert_eq!(checks, [(Some(Path::new("../1/../base/checks/one.sh")), "two"), (Some(Path::new("new.sh")), "")]);
}

#[test]
fn anything_with_a_name_can_be_dropped() {
    let own = "drop = ['component.second', 'component.first.tools', 'check.it is 1.0', 'inventory.facts.old', \
               'config.labels.org.example.title', 'acceptance']";
    let definition = read(&[own]).unwrap();
    assert_eq!(
        described(&definition, &definition.components),
        ["first 1/../base/first python=python app=app", "third 1/../base/third"]
    );
    assert!(definition.checks.is_empty() && definition.acceptance.is_none());
    assert_eq!(definition.inventory.facts.keys().collect::<Vec<_>>(), ["version"]);
    assert_eq!(definition.config.labels.keys().collect::<Vec<_>>(), ["org.example"]);
}

#[test]
fn a_faulty_extension_is_refused_with_its_file_and_a_next_step() {
    for (own, expected) in [
        (
            "drop = ['component.secnod']",
            ": cannot drop `component.secnod`: unknown name `secnod`\nhint: did you mean `second`?",
        ),
        (
            "drop = ['inventory.facts.odl']",
            ": cannot drop `inventory.facts.odl`: unknown key `odl`\nhint: choose from `old`, `version`",
        ),
        (
            "drop = ['capabilities.old']",
            ": cannot drop `capabilities.old`: `capabilities` has no named parts\nhint: drop all",
        ),
        ("drop = 'acceptance'", ": `drop` is not a list of texts\nhint: write it like"),
        (
            "[[component]]\nname = 'a'\nreplaces = 'thrid'",
            ": unknown `[[component]]` to replace `thrid`\nhint: did you mean `third`?",
        ),
        ("[[component]]\nname = 'a'\nreplaces = true", ": `replaces` is not a name\nhint: write it like"),
        ("[[component]]\nname = 'first'\nreplaces = 'third'", ": two components are called `first`\nhint: rename"),
        ("[[check]]\nname = 'a'\n[[check]]\nname = 'a'", ": two of its `[[check]]` are about `a`\nhint: join them"),
        ("[[check]]\nexpect = 'a'", ": a `[[check]]` has no `name`\nhint: name the one"),
        (
            "[[component]]\nname = 'first'\ninstals = []",
            ", in `component`: unknown key `instals`\nhint: did you mean `installs`?",
        ),
        ("config.env.A = 1", ", in `config.env.A`: invalid type: integer `1`, expected a string\nhint: correct"),
        (
            "[[component]]\nname = 'first'\ntools = { app = 'uv' }",
            ": the component `first` has both `app` and `uv` as `app`\nhint: give one",
        ),
        (
            "[[component]]\nname = 'first'\nworkspace-crate = 'c'\ntools.c = 'uv'",
            ": the component `first` has both `c` and `uv` as `c`\nhint: give one",
        ),
        (
            "[[component]]\nname = 'first'\ntools = { '../a' = 'uv' }",
            ", in `component.tools`: the role `../a` must start with a letter",
        ),
        (
            "[[component]]\nname = 'first'\ntools = 'uv'",
            ", in `component.tools`: invalid type: string \"uv\", expected a list of locks, or a table",
        ),
    ] {
        // A third file inherits the fault, and is not blamed for it.
        let refusal = read(&[own, ""]).unwrap_err();
        assert!(refusal.starts_with(&format!("`1/image.toml`{expected}")), "{refusal}");
    }
}

#[test]
fn what_is_extended_must_exist_and_not_lead_back() {
    let refusal = |own: &str| read_last(&[("base", BASE), ("a", own)]).unwrap_err();
    assert_eq!(
        refusal("format = 1\nname = 'a/1'\nextends = 'bsae/1'"),
        "`a/image.toml`: unknown image to extend `bsae/1`\nhint: did you mean `base/1`?"
    );
    assert_eq!(
        refusal("format = 1\nname = 'a/1'\nextends = 'a/1'"),
        "`a/image.toml`: extending `a/1` leads back to this file\nhint: correct or remove `extends`"
    );
    assert!(refusal("format = 1\nextends = 'base/1'").starts_with("`a/image.toml`: missing field `name`"));
    assert!(refusal("format = 1\nname = 'a/1'\ndrop = []").starts_with("`a/image.toml`: there is nothing to `drop`"));
    let circle = [("a", "name = 'a/1'\nextends = 'b/1'"), ("b", "name = 'b/1'\nextends = 'a/1'")];
    assert!(read_last(&circle).unwrap_err().starts_with("`b/image.toml`: extending `a/1` leads back to this file"));
}

#[derive(Debug, Clone, Copy)]
enum Change {
    Keep,
    Edit,
    Replace,
    Drop,
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: prop::test_runner::RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn layers_keep_their_order_in_whatever_order_the_changes_are_written(
        changes in prop::array::uniform3(prop::sample::select(&[Change::Keep, Change::Edit, Change::Replace, Change::Drop][..])),
        order in Just(vec![0, 1, 2, 3]).prop_shuffle(),
    ) {
        let mut entries = vec![String::new(); 3];
        let mut drops = Vec::new();
        let mut expected = Vec::new();
        for (index, name) in ["first", "second", "third"].into_iter().enumerate() {
            match changes[index] {
                Change::Keep => expected.push(name.to_owned()),
                Change::Edit => {
                    entries[index] = format!("[[component]]\nname = '{name}'\ntools = ['new']\n");
                    expected.push(name.to_owned());
                }
                Change::Replace => {
                    entries[index] = format!("[[component]]\nname = 'new-{name}'\nreplaces = '{name}'\n");
                    expected.push(format!("new-{name}"));
                }
                Change::Drop => drops.push(format!("component.{name}")),
            }
        }
        entries.push("[[component]]\nname = 'added'\n".to_owned());
        expected.push("added".to_owned());

        let written: String = order.iter().map(|index: &usize| entries[*index].as_str()).collect();
        let definition = read(&[&format!("drop = {drops:?}\n{written}")]).unwrap();
        let names: Vec<String> = definition.components.into_iter().map(|component| component.name).collect();
        prop_assert_eq!(names, expected);
    }
}
