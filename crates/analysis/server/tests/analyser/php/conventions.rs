//! One request joins PHP's references with Symfony's links and the other files.

use php_serena_analyser::protocol::Request;

use super::project::Project;

const APPLICATION: [(&str, &str); 3] = [
    ("composer.json", r#"{"autoload": {"psr-4": {"App\\": "src/"}}}"#),
    ("config/bundles.php", "<?php return [];"),
    ("config/services.yaml", "services:\n  App\\: { resource: ../src/ }"),
];

fn application(files: &[(&str, &str)]) -> Project {
    Project::of(&[files, &APPLICATION].concat())
}

#[test]
fn a_link_settles_its_own_range_and_not_its_line() {
    application(&[
        ("src/Mug.php", "<?php namespace App; class Mug { function «fill»() {} } class Pot { function fill() {} }"),
        ("config/routes.yaml", r"a: { path: /a, controller: 'App\Mug::«fill»', defaults: { step: ‹fill› } }"),
        ("templates/a.html.twig", r"{# @var mug \App\Mug #}{{ mug.«fill»() }} {{ any.‹fill›() }}"),
    ])
    .check();
}

#[test]
fn a_field_is_renamed_in_every_language_at_once() {
    let mug = "<?php namespace App; class Mug { private int $size; function getSize() { return $this->size; } }";
    let mut project = application(&[
        ("src/Mug.php", mug),
        ("main.php", "<?php (new App\\Mug)->getSize();"),
        ("templates/a.html.twig", r"{# @var mug \App\Mug #}{{ mug.size }}"),
    ]);
    let (texts, change) =
        project.changed(Request::RenameField { old: "Mug::size".into(), new: "volume".into() }).unwrap();
    assert_eq!(texts["src/Mug.php"], mug.replace("size", "volume").replace("Size", "Volume"));
    assert_eq!(texts["main.php"], "<?php (new App\\Mug)->getVolume();");
    assert_eq!(texts["templates/a.html.twig"], r"{# @var mug \App\Mug #}{{ mug.volume }}");
    assert_eq!((change.notes, change.uncertain), (vec!["Its members are `Mug/$size`, `Mug/getSize`.".into()], vec![]));
}

#[test]
fn a_use_of_any_override_by_convention_stands_against_a_deletion() {
    let cups: String = (0..300).map(|n| format!("class Cup{n} extends Mug {{ function fill() {{}} }}")).collect();
    let mut project = application(&[
        ("src/Mug.php", "<?php namespace App; class Mug { function «fill»() {} }"),
        ("src/Cup7.php", &format!("<?php namespace App; {cups}")),
        ("config/routes.yaml", r"a: { path: /a, controller: 'App\Cup7::fill' }"),
        ("templates/a.html.twig", r"{# @var cup \App\Cup7 #}{{ cup.fill() }}"),
    ]);
    let mut uncertain = project.deletion().uncertain;
    uncertain.retain(|place| place.reason.starts_with("by convention"));
    let files: Vec<_> = uncertain.iter().map(|place| place.range.file.as_str()).collect();
    assert_eq!(files, ["config/routes.yaml", "templates/a.html.twig"]);
    assert_eq!(project.rename("pour").unwrap().edits.len(), 303);
}

#[test]
fn a_route_that_is_named_after_its_controller_is_uncertain_in_a_move() {
    let controller = r"<?php namespace App\Shop; use Symfony\Component\Routing\Attribute\Route;
        class Till { #[Route('/a')] function open() {} #[Route('/b', name: 'close')] function close() {} }";
    let routes = "all: { resource: ../src/, type: attribute }";
    let mut project = application(&[("src/Shop/Till.php", controller), ("config/routes.yaml", routes)]);
    let change = project.change(Request::MoveNamespace { old: r"App\Shop".into(), new: r"App\Store".into() }).unwrap();
    let reasons: Vec<_> = change.uncertain.iter().map(|place| place.reason.as_str()).collect();
    assert_eq!(reasons, ["the route's name `app_shop_till_open` changes with the namespace"]);
}
