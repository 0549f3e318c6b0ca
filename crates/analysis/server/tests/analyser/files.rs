//! Which files are the project's, with git as the oracle, and that no file is passed over in silence.

use std::collections::BTreeSet;
use std::path::Path;
use std::process::Command;

use php_serena_analyser::{Analyser, Project};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::{Value, json};

const APPLICATION: [(&str, &str); 4] = [
    ("composer.json", r#"{"autoload": {"psr-4": {"App\\": "src/"}}}"#),
    ("config/bundles.php", "<?php return [];"),
    ("config/routes.yaml", "home: { path: / }\n"),
    ("src/Greeter.php", "<?php namespace App; class Greeter { function greet() {} }"),
];
const CALLER: &str = "<?php (new App\\Greeter)->greet();";

struct Checkout(tempfile::TempDir);

impl Checkout {
    fn of(files: &[(&str, &str)]) -> Self {
        let checkout = Self(tempfile::tempdir().unwrap());
        files.iter().for_each(|(path, content)| checkout.write(path, content));
        checkout
    }

    fn with_application(files: &[(&str, &str)]) -> Self {
        Self::of(&[&APPLICATION, files].concat())
    }

    fn write(&self, path: &str, content: impl AsRef<[u8]>) {
        let path = self.0.path().join(path);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, content).unwrap();
    }

    fn git(&self, arguments: &[&str]) -> String {
        let mut git = Command::new("git");
        git.args(["-c", "core.excludesFile=/dev/null"]).args(arguments).current_dir(self.0.path());
        let output = git.output().unwrap();
        assert!(output.status.success(), "{output:?}");
        String::from_utf8(output.stdout).unwrap()
    }

    fn open(&self, project: &str, exclusions: &[&str]) -> Analyser {
        let exclusions: Vec<String> = exclusions.iter().map(|line| (*line).to_owned()).collect();
        let project = Project::new(self.0.path().join(project).canonicalize().unwrap(), &exclusions);
        Analyser::start(project, self.0.path().canonicalize().unwrap(), || Ok(String::new())).unwrap()
    }

    fn ask(&self, project: &str, request: &Value) -> Value {
        ask(&self.open(project, &[]), request)
    }
}

fn ask(analyser: &Analyser, request: &Value) -> Value {
    json!(analyser.answer_json(&request.to_string()).unwrap())
}

fn changed(analyser: &Analyser) -> BTreeSet<String> {
    texts_at(&ask(analyser, &json!("refresh"))["refreshed"]["changed"], "/path")
}

fn texts_at(list: &Value, pointer: &str) -> BTreeSet<String> {
    let items = list.as_array().unwrap_or_else(|| panic!("{list} is no list"));
    items.iter().map(|item| item.pointer(pointer).unwrap().as_str().unwrap().to_owned()).collect()
}

fn set<const N: usize>(paths: [&str; N]) -> BTreeSet<String> {
    paths.map(String::from).into()
}

fn named(name: &str) -> Value {
    json!({ "named": { "name": name, "file": null } })
}

fn rename(name: &str, new_name: &str) -> Value {
    json!({ "rename": { "symbol": named(name), "new_name": new_name } })
}

fn rename_name(kind: &str, old: &str, new: &str) -> Value {
    json!({ "rename_name": { "kind": kind, "old": old, "new": new, "within": null } })
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 40, rng_seed: RngSeed::Fixed(22), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn the_project_is_what_git_tracks_or_would_add(
        files in prop::collection::btree_map(r"(app/)?((a|b|\.c)/){0,2}[xy]\.(php|log)", any::<bool>(), 1..12),
        rules in prop::collection::vec((0..4_usize, r"!?/?(\*\*/)?((a|b|app|\*)/)?(a|b|\.c|x\.php|\*\.log|\*)/?"), 0..5),
        project in "(app)?",
    ) {
        let checkout = Checkout::of(&[("app/README", "")]);
        checkout.git(&["init", "--quiet"]);
        for (path, is_tracked) in &files {
            checkout.write(path, "");
            if *is_tracked {
                checkout.git(&["add", path]);
            }
        }
        for (index, file) in [".gitignore", "app/.gitignore", "app/a/.gitignore", ".git/info/exclude"].iter().enumerate() {
            let lines = rules.iter().filter(|(place, _)| *place == index).map(|(_, rule)| format!("{rule}\n"));
            checkout.write(file, lines.collect::<String>());
        }
        // Whoever opens an ignored folder wants to see it, which git has no word for.
        let ignored = checkout.git(&["ls-files", "--others", "--ignored", "--exclude-standard", "app/README"]);
        prop_assume!(project.is_empty() || ignored.is_empty());
        let by_git = checkout.git(&["-C", &project, "ls-files", "--cached", "--others", "--exclude-standard"]);
        prop_assert_eq!(changed(&checkout.open(&project, &[])), by_git.lines().map(String::from).collect());
    }
}

#[test]
fn a_file_enters_the_project_when_git_is_told_to_track_it() {
    let checkout = Checkout::with_application(&[(".gitignore", "/generated\n"), ("generated/a.php", CALLER)]);
    checkout.git(&["init", "--quiet"]);
    let analyser = checkout.open("", &[]);
    assert!(!changed(&analyser).contains("generated/a.php"));
    checkout.git(&["add", "--force", "generated/a.php"]);
    assert_eq!(changed(&analyser), set(["generated/a.php"]));
    let renamed = ask(&analyser, &rename("Greeter::greet", "salute"));
    assert_eq!(texts_at(&renamed["rename"]["edits"], "/range/file"), set(["generated/a.php", "src/Greeter.php"]));
}

#[test]
fn the_checkouts_settings_run_no_program() {
    let checkout = Checkout::with_application(&[]);
    checkout.git(&["init", "--quiet"]);
    checkout.git(&["add", "."]);
    checkout.git(&["config", "core.fsmonitor", "touch ran; false"]);
    assert_eq!(changed(&checkout.open("", &[])).len(), APPLICATION.len());
    assert!(!checkout.0.path().join("ran").exists());
}

#[test]
fn what_is_installed_is_left_out_even_if_it_is_tracked() {
    let installed = ["vendor/a.php", "tools/vendor/a.php", "web/node_modules/a.js", "old/vendor/composer/a.php"];
    let own = ["tools/composer.json", "templates/vendor/a.twig", "myvendor/a.php", ".ci/a.php"];
    let checkout = Checkout::of(&[installed, own].concat().iter().map(|path| (*path, "")).collect::<Vec<_>>());
    checkout.git(&["init", "--quiet"]);
    checkout.git(&["add", "."]);
    assert_eq!(changed(&checkout.open("", &[])), set(own));
}

#[test]
fn the_users_own_rules_have_the_last_word() {
    let checkout = Checkout::of(&[(".gitignore", "/var\n/built\n"), ("var/a", ""), ("built/b/c", ""), ("old/d", "")]);
    checkout.git(&["init", "--quiet"]);
    checkout.git(&["add", "."]);
    assert_eq!(changed(&checkout.open("", &["/old", "!built/"])), set([".gitignore", "built/b/c"]));
    assert_eq!(changed(&checkout.open("", &["!*", "/built"])), set([".gitignore", "old/d", "var/a"]));
}

#[test]
fn what_is_no_regular_file_is_named() {
    let checkout = Checkout::of(&[("a.php", "")]);
    assert!(Command::new("mkfifo").arg(checkout.0.path().join("pipe.php")).status().unwrap().success());
    std::os::unix::fs::symlink(Path::new("a.php"), checkout.0.path().join("link.php")).unwrap();
    let listing = &checkout.ask("", &json!("refresh"))["refreshed"];
    assert_eq!(texts_at(&listing["changed"], "/path"), set(["a.php"]));
    assert_eq!(listing["unlisted"], json!({ "pipe.php": "it is not a regular file" }));
}

#[test]
fn a_route_is_renamed_in_any_folder_of_the_project() {
    let templates = ["templates/vendor/a.html.twig", "templates/.parts/a.html.twig", ".themes/a.html.twig"];
    let checkout = Checkout::with_application(&templates.map(|path| (path, "{{ path('home') }}")));
    let change = &checkout.ask("", &rename_name("route", "home", "start"))["change"];
    assert_eq!(texts_at(&change["edits"], "/range/file"), &set(templates) | &set(["config/routes.yaml"]));
}

#[test]
fn a_large_file_is_read_and_one_past_the_limit_is_uncertain() {
    for (mib, is_read) in [(5, true), (9, false)] {
        let padding = "x".repeat(mib << 20);
        let services = format!("services:\n  app.greeter: {{ class: App\\Greeter }}\n# {padding}\n");
        let page = format!("{{{{ path('home') }}}} {padding}");
        let checkout = Checkout::with_application(&[("config/services.yaml", &services), ("templates/a.twig", &page)]);
        let analyser = checkout.open("", &[]);
        let deletion = &ask(&analyser, &json!({ "deletion": named("Greeter") }))["deletion"];
        assert!(texts_at(&deletion["uncertain"], "/range/file").contains("config/services.yaml"), "{mib}");
        let change = &ask(&analyser, &rename_name("route", "home", "start"))["change"];
        let list = if is_read { "edits" } else { "uncertain" };
        assert!(texts_at(&change[list], "/range/file").contains("templates/a.twig"), "{mib}: {change}");
    }
}

#[test]
fn a_file_in_utf_16_that_has_the_name_stops_a_rename() {
    let catalogue = r#"<?xml version="1.0" encoding="UTF-16"?><xliff version="1.2"><file><body>
        <trans-unit id="1"><source>shop.title</source><target>Laden</target></trans-unit></body></file></xliff>"#;
    let cases = [
        ("translations/messages.de.xlf", catalogue, rename_name("translation", "shop.title", "shop.name")),
        ("templates/b.twig", "{{ path('home') }}", rename_name("route", "home", "start")),
        ("config/services.xml", r#"<service id="a" class="App\Greeter"/>"#, rename("Greeter", "Host")),
        ("src/a.php", CALLER, rename("Greeter::greet", "salute")),
    ];
    for (path, text, request) in cases {
        for as_bytes in [u16::to_le_bytes, u16::to_be_bytes] {
            let checkout = Checkout::with_application(&[("translations/messages.en.yaml", "shop.title: Shop\n")]);
            checkout.write(path, format!("\u{feff}{text}").encode_utf16().flat_map(as_bytes).collect::<Vec<u8>>());
            let reply = checkout.ask("", &request);
            let (outcome, answer) = reply.as_object().unwrap().iter().next().unwrap();
            let stop = if outcome == "refused" { answer } else { &answer["uncertain"] };
            assert!(stop.to_string().contains(path), "{reply}");
        }
    }
}

fn beside_neighbour(files: &[(&str, &str)]) -> Checkout {
    let checkout = Checkout::of(files);
    APPLICATION.iter().for_each(|(path, content)| checkout.write(&format!("a/{path}"), content));
    checkout
}

#[test]
fn a_use_in_another_folder_of_the_checkout_stops_an_edit() {
    let overriding = "<?php class Loud extends App\\Greeter { function greet() {} }";
    for code in [CALLER, overriding] {
        let checkout = beside_neighbour(&[("b/main.php", code)]);
        let deletion = checkout.ask("a", &json!({ "deletion": named("Greeter::greet") }));
        assert!(deletion["deletion"]["obstacles"].to_string().contains("`../b/main.php:1` uses `greet`"), "{deletion}");
        let moving = json!({ "move_namespace": { "old": "App", "new": "Shop" } });
        for request in [rename("Greeter::greet", "salute"), rename("Greeter", "Host"), moving] {
            let reply = checkout.ask("a", &request);
            assert!(reply["refused"].to_string().contains("`../b/main.php:1` uses"), "{reply}");
        }
    }
}

#[test]
fn what_another_folder_uses_is_not_unused() {
    let is_listed = |code| {
        let reply = beside_neighbour(&[("b/main.php", code)]).ask("a", &json!({ "unused": "src" }));
        texts_at(&reply["unused"], "/name").contains("Greeter::greet")
    };
    assert!(is_listed("<?php echo 1;"));
    assert!(!is_listed(CALLER));
}

#[test]
fn another_folder_stops_only_the_change_of_parameters_that_would_break_it() {
    let is_refused = |outside: &str, request: Value| {
        let bell = "<?php interface Rings { function ring($times); }
            class Bell implements Rings { function __construct() {} function ring($times) {} }";
        let checkout = beside_neighbour(&[("a/Bell.php", bell), ("b/main.php", &format!("<?php {outside}"))]);
        checkout.ask("a", &request)["refused"].to_string().contains("`../b/main.php:1` uses")
    };
    let change = |name: &str, parameters: &str| json!({ "change_signature": { "symbol": named(name), "parameters": parameters, "values": {} } });
    let (call, sibling) = ("(new Bell())->ring(1);", "class Gong implements Rings { function ring($times) {} }");
    assert!(is_refused(call, change("Bell::ring", "")));
    assert!(is_refused(call, change("Bell::__construct", "$tone")));
    assert!(is_refused(sibling, change("Bell::ring", "$times, $tone = 0")));
    assert!(is_refused("(new Bell())->ring(times: 1);", rename("Bell::ring/$times", "count")));
    assert!(!is_refused(call, change("Bell::ring", "$times, $tone = 0")));
    assert!(!is_refused(call, rename("Bell::ring/$times", "count")));
}

#[test]
fn a_script_in_another_folder_that_may_import_the_symbol_is_a_doubt() {
    let checkout = beside_neighbour(&[
        ("a/lib.js", "export function hi() {}"),
        ("b/relative.js", "import { hi } from '../a/lib.js'; hi();"),
        ("b/aliased.js", "import { hi } from '@shop/lib'; hi();"),
        ("b/barrel.js", "import { hi } from '../a/index.js'; hi();"),
        ("b/own.js", "function hi() {}"),
    ]);
    let symbol = json!({ "position": { "file": "lib.js", "offset": 16 }, "name": "hi", "name_path": "hi" });
    let edits = json!([{ "range": { "file": "lib.js", "start": 16, "end": 18 }, "text": "ho" }]);
    for (request, fields) in [
        ("script_rename", json!({ "symbol": symbol, "new_name": "ho", "edits": edits })),
        ("script_deletion", json!({ "symbol": symbol, "references": [] })),
    ] {
        let reply = checkout.ask("a", &json!({ request: fields }));
        let expected = set(["../b/aliased.js", "../b/barrel.js", "../b/relative.js"]);
        assert_eq!(texts_at(&reply[request]["uncertain"], "/range/file"), expected, "{reply}");
    }
}

#[test]
fn a_route_that_another_folder_uses_is_a_doubt() {
    let checkout = beside_neighbour(&[
        ("a/config/routes/shop.yaml", "shop_cart: {path: /cart}"),
        ("a/config/packages/twig.yaml", "twig: {paths: ['%kernel.project_dir%/../b/templates']}"),
        ("b/templates/page.html.twig", "{{ path('shop_cart') }}"),
        ("b/templates/other.html.twig", "{{ path('shop_cart_list') }}"),
    ]);
    let reply = checkout.ask("a", &rename_name("route", "shop_cart", "basket"));
    assert_eq!(
        texts_at(&reply["change"]["uncertain"], "/range/file"),
        set(["../b/templates/page.html.twig"]),
        "{reply}"
    );
}

#[test]
fn a_doubt_in_another_folder_counts_only_if_that_uses_the_class() {
    let untyped = ("b/untyped.php", "<?php function run($one) { $one->greet(); }");
    let own_greeter = ("b/src/Greeter.php", APPLICATION[3].1);
    for (files, expected) in [
        ([untyped, ("b/main.php", "<?php run(new App\\Greeter);")], set(["../b/untyped.php"])),
        ([untyped, ("b/main.php", "<?php run(new Robot);")], set([])),
        ([own_greeter, ("b/main.php", CALLER)], set([])),
    ] {
        let reply = beside_neighbour(&files).ask("a", &rename("Greeter::greet", "salute"));
        assert_eq!(texts_at(&reply["rename"]["uncertain"], "/range/file"), expected);
    }
}

#[test]
fn a_search_is_narrowed_to_the_files_that_have_a_text() {
    let checkout = Checkout::of(&[("a.md", "an ORDER"), ("b.bin", "\0cart"), ("c.php", "neither")]);
    assert_eq!(checkout.ask("", &json!({ "containing": ["Order", "Cart"] })), json!({ "paths": ["a.md", "b.bin"] }));
}
