//! The names that Symfony derives: of validators, adders, markings, and the wildcards of Messenger's routing.

use php_serena_analyser::protocol::Request;

use crate::php::project::Project;

const APPLICATION: [(&str, &str); 3] = [
    ("composer.json", r#"{"autoload": {"psr-4": {"App\\": "src/"}}}"#),
    ("config/bundles.php", "<?php return [];"),
    ("config/services.yaml", "services:\n  _defaults: { autowire: true }\n  App\\: { resource: ../src/ }"),
];

fn application(files: &[(&str, &str)]) -> Project {
    Project::of(&[files, &APPLICATION].concat())
}

fn constraint(name: &str, body: &str) -> String {
    format!(
        "<?php namespace App; /** @see EvenValidator */ class {name} extends \\Symfony\\Component\\Validator\\Constraint {{ {body} }}"
    )
}

fn validator(name: &str) -> String {
    format!(
        "<?php namespace App; class {name} extends \\Symfony\\Component\\Validator\\ConstraintValidator {{ private Even $even; }}"
    )
}

#[test]
fn a_constraint_and_its_validator_move_together() {
    let (even, its_validator) = (constraint("Even", ""), validator("EvenValidator"));
    for (namespace, folder) in [("App", "src"), (r"App\Rule", "src/Rule")] {
        let of_constraint = [("src/Even.php", &*constraint("«Even»", "")), ("src/EvenValidator.php", &its_validator)];
        let of_validator = [("src/EvenValidator.php", &*validator("«EvenValidator»")), ("src/Even.php", &even)];
        for (files, new) in [(of_constraint, "Paired"), (of_validator, "PairedValidator")] {
            let (texts, change) = application(&files).renamed(&format!("{namespace}\\{new}"));
            let expected =
                |text: &str| text.replace("Even", "Paired").replace("namespace App", &format!("namespace {namespace}"));
            assert_eq!(texts["src/Even.php"], expected(&even));
            assert_eq!(texts["src/EvenValidator.php"], expected(&its_validator));
            assert_eq!(change.moves["src/EvenValidator.php"], format!("{folder}/PairedValidator.php"));
            assert_eq!((change.moves.len(), change.uncertain), (2, vec![]));
        }
    }
}

#[test]
fn a_validator_that_is_found_by_name_keeps_its_ending_and_is_not_deleted() {
    let with = |body: &str| {
        application(&[
            ("src/EvenValidator.php", &validator("«EvenValidator»")),
            ("src/Even.php", &constraint("Even", body)),
        ])
    };
    let is_cautioned = |places: &[source::Uncertain]| places.iter().any(|place| place.range.file == "src/Even.php");
    assert!(is_cautioned(&with("").rename("Checker").unwrap().uncertain));
    assert!(is_cautioned(&with("").deletion().uncertain));
    let change = with("function validatedBy() { return EvenValidator::class; }").rename("OddValidator").unwrap();
    assert_eq!((change.moves.len(), is_cautioned(&change.uncertain)), (1, false));
}

#[test]
fn a_promoted_property_keeps_its_service() {
    let porter = "<?php\nnamespace App;\n\nuse Psr\\Log\\LoggerInterface;\n\nclass Porter { function __construct(private LoggerInterface $«auditLogger») {} }";
    let (texts, change) =
        application(&[("src/Porter.php", porter), ("config/packages/a.yaml", "monolog: { channels: [audit] }")])
            .renamed("log");
    assert!(texts["src/Porter.php"].ends_with("(#[Target('auditLogger')] private LoggerInterface $log) {} }"));
    assert!(
        texts["src/Porter.php"]
            .contains("Interface;\nuse Symfony\\Component\\DependencyInjection\\Attribute\\Target;\n")
    );
    assert_eq!(change.uncertain, []);
}

#[test]
fn adders_follow_the_singular_of_their_own_field() {
    let shop = "<?php namespace App; class Shop { private $invoices; private $phone; private $phones;
        function addInvoice($a) {} function removeInvoice($a) {} function setPhone($a) {} function addPhone($a) {} }";
    for (old, new, old_word, new_word) in
        [("invoices", "movies", "Invoice", "Movie"), ("phone", "hotline", "setPhone", "setHotline")]
    {
        let request = Request::RenameField { old: format!("Shop::{old}"), new: new.into() };
        let (texts, _) = application(&[("src/Shop.php", shop)]).changed(request).unwrap();
        assert_eq!(
            texts["src/Shop.php"],
            shop.replace(&format!("${old};"), &format!("${new};")).replace(old_word, new_word)
        );
    }
}

#[test]
fn a_workflow_follows_its_marking_and_its_guards() {
    let parcel = "<?php namespace App; class Parcel { private $stage; function getStage() {} function setStage($a) {} function isPaid() {} }";
    let workflow = r"framework: { workflows: { a: { supports: App\Parcel, marking_store: { property: stage },
        transitions: { send: { guard: 'subject.isPaid()' } } } } }";
    let with = |marked: &str, workflow: &str| {
        application(&[
            ("src/Parcel.php", &parcel.replace(marked, &format!("«{marked}»"))),
            ("config/packages/a.yaml", workflow),
        ])
    };
    let (texts, change) = with("isPaid", workflow)
        .changed(Request::RenameField { old: "Parcel::stage".into(), new: "step".into() })
        .unwrap();
    assert_eq!((&texts["config/packages/a.yaml"], change.uncertain), (&workflow.replace("stage", "step"), vec![]));
    let (texts, change) = with("isPaid", workflow).renamed("isSettled");
    assert_eq!(
        (&texts["config/packages/a.yaml"], change.uncertain),
        (&workflow.replace("isPaid", "isSettled"), vec![])
    );
    assert_eq!(with("setStage", workflow).rename("moveTo").unwrap().uncertain[0].range.file, "config/packages/a.yaml");

    let by_default = [
        ("src/Parcel.php", &*parcel.replace("getStage", "«getMarking»")),
        ("config/packages/a.yaml", &workflow.replace("property: stage", "")),
    ];
    assert_eq!(application(&by_default).rename("getState").unwrap().uncertain[0].range.file, "config/packages/a.yaml");
}

const ROUTING: &str = "framework:\n  messenger:\n    routing:\n      'App\\Message\\Slow\\*': async # later\n";

fn with_message(namespace: &str, routing: &str) -> Project {
    let path = format!("src/{}/Resize.php", namespace.replace('\\', "/"));
    application(&[
        (&path, &format!("<?php namespace App\\{namespace}; class «Resize» {{}}")),
        ("config/packages/a.yaml", routing),
    ])
}

#[test]
fn a_message_keeps_its_transport() {
    let with_entry = ROUTING.replace("      'App", "      'App\\Photo\\Resize': async\n      'App");
    let (texts, change) = with_message(r"Message\Slow", ROUTING).renamed(r"App\Photo\Resize");
    assert_eq!((&texts["config/packages/a.yaml"], change.uncertain), (&with_entry, vec![]));
    let (texts, change) = with_message(r"Message\Slow", ROUTING).renamed(r"App\Message\Slow\Photo\Shrink");
    assert_eq!((&*texts["config/packages/a.yaml"], change.uncertain), (ROUTING, vec![]));

    let in_braces = r"framework: { messenger: { routing: { 'App\Message\Slow\*': async } } }";
    assert_eq!(with_message(r"Message\Slow", in_braces).rename(r"App\Photo\Resize").unwrap().uncertain.len(), 1);
    assert_eq!(with_message("Photo", ROUTING).rename(r"App\Message\Slow\Resize").unwrap().uncertain.len(), 1);
}

#[test]
fn wildcards_and_whole_class_names_follow_their_namespace() {
    let settings = format!("{ROUTING}acme: {{ message: App\\Message\\Slow\\Resize }}");
    let request = Request::MoveNamespace { old: r"App\Message".into(), new: r"App\Job".into() };
    let (texts, change) = with_message(r"Message\Slow", &settings).changed(request).unwrap();
    assert_eq!((&texts["config/packages/a.yaml"], change.uncertain), (&settings.replace("Message\\", "Job\\"), vec![]));
}
