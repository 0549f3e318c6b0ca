//! The files in other languages that may name a symbol.

use php_serena_analyser::protocol::Request;

use super::project::Project;

const CLASS: (&str, &str) = ("src/Mug.php", "<?php namespace App; class «Mug» {}");
const GETTER: (&str, &str) = ("src/Mug.php", "<?php namespace App; class Mug { function «getPrice»() {} }");

/// The text of each uncertain place, with what a rename would write there.
fn mentions(symbol: (&str, &str), new_name: &str, path: &str, text: &str) -> Vec<String> {
    let uncertain = Project::of(&[symbol, (path, text)]).rename(new_name).unwrap().uncertain;
    uncertain
        .into_iter()
        .map(|place| format!("{} {}", &text[place.range.bytes()], place.replacement.unwrap()))
        .collect()
}

#[test]
fn twig_reaches_a_getter_by_its_field() {
    let template = "The price: {{ mug.price }} {{ mug.getPrice() }} {{ price }}";
    assert_eq!(mentions(GETTER, "getCost", "a.twig", template), ["price cost", "getPrice getCost"]);
}

#[test]
fn configuration_keeps_its_own_backslashes() {
    assert_eq!(mentions(CLASS, "Cup", "a.neon", "App\\Mug: ~\nOther\\App\\Mug: ~"), [r"App\Mug App\Cup"]);
    assert_eq!(mentions(CLASS, "Cup", "a.json", r#""App\\Mug""#), [r"App\\Mug App\\Cup"]);
}

#[test]
fn prose_and_lock_files_use_nothing() {
    for path in ["README.md", "composer.lock"] {
        assert_eq!(mentions(CLASS, "Cup", path, r"App\Mug"), [""; 0]);
    }
}

#[test]
fn each_shape_of_a_use_is_uncertain_and_no_other() {
    let method = "<?php class Mug { function «fill»() {} }";
    for (symbol, path, text) in [
        (
            "<?php class «Mug» {}",
            "a.neon",
            "class: ‹Mug›\na: new ‹Mug›\nb: '‹Mug›'\nc: ‹Mug›::X\nd: 'Mug of tea' a Mug",
        ),
        ("<?php class «Mug» {}", "Makefile", "php ‹Mug›.php # a Mug"),
        (
            "<?php namespace App; class «Mug» {}",
            "a.stub.in",
            r"<?php new ‹Mug›; ‹Mug›::x(); new Mug\Lid; A\B\Mug::x();",
        ),
        ("<?php const «MOST» = 1;", "a.yaml", "a: !php/const ‹MOST›\nb: MOST"),
        ("<?php const «MOST» = 1;", "a.twig", "{{ constant('‹MOST›') }} MOST"),
        ("<?php function «pour»() {}", "a.tpl", "{‹pour›()} {$a->pour()} function pour() pour"),
        (method, "a.tpl", "{$mug->‹fill›()} fill"),
        (
            method,
            "a.neon",
            "method: ‹fill›\na: ['@app.mug', '‹fill›']\ncalls:\n - [x]\n - ‹fill›: [1]\nb: s.‹fill›()\nc: fill",
        ),
        (method, "a.ini", "; Mug\nstep = ‹fill›\nother = re-fill"),
        ("<?php class Mug { private function «fill»() {} }", "a.twig", "{{ mug.fill }}"),
        ("<?php class Mug { public $«size»; }", "a.neon", "$‹size›: 3\nsize: 3"),
    ] {
        Project::of(&[("src/Mug.php", symbol), (path, text)]).check();
    }
}

#[test]
fn no_file_is_passed_over_for_its_size_its_folder_or_how_it_was_saved() {
    let large = format!("{}App\\Mug", "# padding\n".repeat(120_000));
    let as_on_windows = "\u{feff}App\\Mug: ~\r\n";
    for (path, text) in [
        ("a.neon", &*large),
        (".docker/a.neon", "App\\Mug"),
        ("views/vendor/a.tpl", "App\\Mug"),
        ("a.neon", as_on_windows),
    ] {
        assert_eq!(mentions(CLASS, "Cup", path, text), [r"App\Mug App\Cup"], "{path}");
        assert_eq!(Project::of(&[CLASS, (path, text)]).deletion().uncertain.len(), 1, "{path}");
    }
    let global = ("Mug.php", "<?php class «Mug» {}");
    assert_eq!(mentions(global, "Cup", ".docker/a.neon", "class: Mug"), ["Mug Cup"]);
}

#[test]
fn a_file_that_cannot_be_searched_is_uncertain() {
    let mut project = Project::of(&[CLASS]);
    let utf_16: Vec<u8> = "\u{feff}App\\Mug".encode_utf16().flat_map(u16::to_le_bytes).collect();
    std::fs::write(project.folder.path().join("a.neon"), utf_16).unwrap();
    std::fs::write(project.folder.path().join("b.neon"), "# padding\n".repeat(1000)).unwrap();
    let huge = std::fs::File::options().write(true).open(project.folder.path().join("b.neon")).unwrap();
    huge.set_len(129 << 20).unwrap();
    project.index.answer(Request::Refresh).unwrap();
    let reasons: Vec<_> = project.deletion().uncertain.into_iter().map(|place| place.reason).collect();
    assert_eq!(reasons, ["it is in UTF-16, and only UTF-8 is parsed", "it has more than 128 MiB"]);
}

#[test]
fn a_namespace_is_uncertain_where_configuration_names_it_or_its_folder() {
    let mut project = Project::of(&[
        ("composer.json", r#"{"autoload": {"psr-4": {"App\\": "src/"}}}"#),
        ("src/Shop/Tea/Mug.php", r"<?php namespace App\Shop\Tea; class Mug {}"),
        ("src/Shop/Tea/view.twig", ""),
        ("src/Shop/Tea/README.md", ""),
        (
            "a.neon",
            "App\\Shop\\Tea\\: ~\na: src/Shop/Tea/\nb: src/Shop/Tea/view.twig\nc: 'src/Shop/'\nd: src/Shop/Teapot",
        ),
    ]);
    let request = Request::MoveNamespace { old: r"App\Shop\Tea".into(), new: r"App\Drink".into() };
    let change = project.change(request).unwrap();
    let uncertain: Vec<_> =
        change.uncertain.iter().map(|place| (&*place.reason, place.replacement.as_deref())).collect();
    assert_eq!(
        uncertain,
        [
            ("the files leave this folder for `src/Drink`", None),
            ("it stays in the old folder, and a moved class may look for it", None),
            ("configuration or a template may name it", Some(r"App\Drink")),
            ("a path may name its folder", Some("src/Drink")),
        ]
    );
    assert_eq!(change.notes, ["These stay in the old folder: src/Shop/Tea/README.md."]);
}
