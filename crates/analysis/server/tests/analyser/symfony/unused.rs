//! What a safe delete would remove.

use php_serena_analyser::protocol::{Reply, Request};

use super::application::{Application, NOTHING};

fn unused(application: &Application, path: &str) -> Vec<String> {
    let Reply::Unused(rows) = application.answer(Request::Unused(path.to_owned())) else { panic!() };
    rows.iter().map(|row| format!("{} {}", row.kind, row.name)).collect()
}

#[test]
fn a_symbol_is_listed_exactly_if_it_can_be_deleted() {
    let mug = "class Mug implements Vessel {
        const USED = 1, SPARE = 2; private $size; public $colour;
        function fill() { return self::USED + $this->size; }
        function spin() { $this->spin(); }
        function getPrice() {}
        function rinse() {}
        function wipe() {}
        function __toString() {}
    }";
    let page = "class Page extends \\Symfony\\Bundle\\FrameworkBundle\\Controller\\AbstractController {
        #[Route('/')] function show(Vessel $vessel, $any) {
            $vessel->fill(); $any->rinse(); return $this->render('mug.html.twig', ['mug' => new Mug(), 'do' => 'wipe']);
        }
    }";
    let application = Application::with(&[
        ("src/Mug.php", mug),
        ("src/Page.php", page),
        ("src/Saucer.php", "class Saucer { static function make(): Saucer { return new Saucer(); } }"),
        ("src/Vessel.php", "interface Vessel { function fill(); }"),
        ("templates/mug.html.twig", "{{ mug.price }}"),
    ]);
    let listed = unused(&application, "src");
    assert_eq!(
        listed,
        ["constant Mug::SPARE", "property Mug::$colour", "method Mug::spin", "class Saucer", "method Saucer::make"]
    );
    let members = "USED SPARE $size $colour fill spin getPrice rinse wipe __toString".split(' ');
    let others = "Mug Page Page::show Saucer Saucer::make Vessel Vessel::fill".split(' ').map(str::to_owned);
    for symbol in members.map(|member| format!("Mug::{member}")).chain(others) {
        let is_listed = listed.iter().any(|row| row.ends_with(&format!(" {symbol}")));
        assert_eq!(application.can_delete(&symbol), is_listed, "{symbol}");
    }
    assert_eq!(unused(&application, "src/Saucer.php"), listed[3..]);
    assert_eq!(unused(&application, "src/Sau"), NOTHING);
    application.write("spec/MugSpec.php", r"class MugSpec extends \PhpSpec\ObjectBehavior {}");
    assert_eq!(unused(&application, "spec"), NOTHING);
}

#[test]
fn a_template_is_unused_unless_a_text_could_name_it() {
    let page = "{% extends 'base.html.twig' %}{% block a %}{{ include('mail/' ~ kind ~ '.html.twig') }}\
                {{ include(folder ~ '/row.html.twig') }}{% set next = 'steps/second' %}{% endblock %}";
    let mut files = vec![("templates/page.html.twig", page), ("config/menu.json", r#"["menu.html.twig"]"#)];
    let names =
        ["mail/hello", "table/row", "steps/second", "menu", "bundles/TwigBundle/Exception/error", "old/row_list"];
    let paths = names.map(|name| format!("templates/{name}.html.twig"));
    files.extend(paths.iter().map(|path| (path.as_str(), "")));
    files.push(("README.md", "`old/row_list.html.twig`"));
    let listed = unused(&Application::with(&files), "templates");
    assert_eq!(listed, ["template old/row_list.html.twig", "template page.html.twig"]);
}

#[test]
fn a_key_is_unused_unless_a_text_could_name_it() {
    let catalogue = "mug: { used: a, spare: b, in_script: c }\nstate: { full: d }\nform: { label: e }\nSent at: f";
    let application = Application::with(&[
        ("translations/messages.en.yaml", catalogue),
        ("translations/messages.de.yaml", catalogue),
        (
            "templates/base.html.twig",
            "{{ 'mug.used'|trans }}{{ ('state.' ~ state)|trans }}{{ (name ~ '.label')|trans }}",
        ),
        ("assets/app.js", "trans('mug.in_script')"),
    ]);
    assert_eq!(unused(&application, "translations"), ["translation mug.spare"]);
}

#[test]
fn an_action_is_unused_unless_an_element_a_script_or_stimulus_calls_it() {
    let controller = "import { Controller } from '@hotwired/stimulus';
        export default class extends Controller { connect() { this.helper(); } helper() {} open() {} spare() {} }";
    let application = Application::with(&[
        ("assets/controllers/door_controller.js", controller),
        ("templates/base.html.twig", r#"<a data-controller="door" data-action="door#open"></a>"#),
    ]);
    assert_eq!(unused(&application, "assets"), ["stimulus action spare"]);
}
