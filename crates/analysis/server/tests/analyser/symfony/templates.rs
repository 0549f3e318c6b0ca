//! What templates name.

use super::application::{Application, NOTHING};

/// The findings in one template, without their place.
fn check(template: &str, others: &[(&str, &str)]) -> Vec<String> {
    let application = Application::with(&[&[("templates/a.twig", template)], others].concat());
    application.check().iter().map(|finding| finding.replace("templates/a.twig:1 ", "")).collect()
}

#[test]
fn a_name_is_read_as_twigs_loader_reads_it() {
    for name in ["./base.html.twig", "/base.html.twig", "x/../base.html.twig", "@__main__/base.html.twig"] {
        assert_eq!(check(&format!("{{{{ include('{name}') }}}}"), &[]), NOTHING, "{name}");
    }
    assert_eq!(check("{% include './gone.twig' %}", &[]), ["missing template gone.twig"]);
    assert_eq!(
        check("{{ include_only('gone.twig') ~ include_only('b.twig', {}, true) }}", &[]),
        ["missing template gone.twig"]
    );
}

#[test]
fn a_folder_that_is_not_installed_may_have_any_template() {
    let twig = ("config/packages/twig.yaml", "twig: { paths: { templates: theme, vendor/acme/theme: theme } }");
    assert_eq!(check("{% include '@theme/card.twig' %}", &[twig]), NOTHING);
}

#[test]
fn configuration_and_broadcasts_name_templates() {
    let files = [
        ("config/packages/twig.yaml", "twig: { form_themes: [gone.twig, form_div_layout.html.twig] }"),
        ("src/Entity/Book.php", r"<?php namespace App\Entity; #[\Symfony\UX\Turbo\Attribute\Broadcast] class Book {}"),
    ];
    let expected = [
        "config/packages/twig.yaml:1 missing template gone.twig",
        "src/Entity/Book.php:1 missing template broadcast/Book.stream.html.twig",
    ];
    assert_eq!(check("", &files), expected);
}

#[test]
fn a_macro_that_is_computed_or_tested_is_not_missing() {
    let template =
        "{% import 'base.html.twig' as m %}{{ m.(name)(1) }}{% if m.x is defined %}{{ m.x() }}{% endif %}{{ m.y() }}";
    assert_eq!(check(template, &[]), ["missing macro base.html.twig#y"]);
}

#[test]
fn a_component_can_be_named_by_an_attribute() {
    let template = r#"<twig:component is="Alert"/><twig:component :is="name"/><twig:component is="Gone"/>"#;
    assert_eq!(check(template, &[("templates/components/Alert.html.twig", "")]), ["unknown component Gone"]);
}

#[test]
fn a_tag_makes_a_component_where_nothing_is_autoconfigured() {
    let services = r"services: { App\Tree: { tags: [{ name: twig.component, key: tree, template: base.html.twig }] } }";
    let files = [
        ("config/services.yaml", services),
        ("src/Tree.php", r"#[\Symfony\UX\LiveComponent\Attribute\AsLiveComponent] class Tree {}"),
    ];
    assert_eq!(check("{{ component('tree') }}", &files), NOTHING);
}

#[test]
fn the_applications_function_replaces_the_frameworks() {
    let extension =
        r"class Widgets { function getFunctions() { return [new \Twig\TwigFunction('component', 'strval')]; } }";
    assert_eq!(check("{{ component('toast') }}", &[("src/Widgets.php", extension)]), NOTHING);
}

#[test]
fn a_callable_is_unknown_only_if_nothing_could_declare_it() {
    let template = "{{ gone()|upper|lost is strange }}{% guard function maybe %}{{ maybe() }}{% endguard %}{% include 'base.html.twig' with (a) %}";
    let unknown = ["unknown Twig function gone", "unknown Twig filter lost", "unknown Twig test strange"];
    assert_eq!(check(template, &[]), unknown);
    let bundles = ("config/bundles.php", r"<?php return [Acme\AcmeBundle::class => ['all' => true]];");
    assert_eq!(check(template, &[bundles]), NOTHING);
    let installed = r#"{"packages": [{"install-path": "../acme", "require": {"twig/twig": "*"}, "autoload": {"psr-4": {"Acme\\": ""}}}]}"#;
    let files = [
        bundles,
        ("vendor/composer/installed.json", installed),
        ("vendor/acme/AcmeBundle.php", "<?php namespace Acme; class AcmeBundle {}"),
        ("vendor/acme/AcmeExtension.php", r"<?php new Twig\TwigFilter('lo*');"),
    ];
    assert_eq!(check(template, &files), [unknown[0], unknown[2]]);
}

#[test]
fn constants_and_enums_are_used_and_checked() {
    let template = r"{{ constant('App\\Suit::Hearts') ~ constant('App\\Suit::NOPE') }}
        {{ enum('App\\Suit').Spades ~ enum('App\\Gone') ~ (constant('App\\Suit::MAYBE') is defined) }}";
    let application = Application::with(&[
        ("templates/a.twig", template),
        ("src/Suit.php", "enum Suit { case Hearts; case Spades; }"),
        ("config/packages/a.yaml", r"parameters: { a: !php/enum App\Suit::Hearts }"),
    ]);
    assert_eq!(
        application.check(),
        [r"templates/a.twig:1 unknown constant App\Suit::NOPE", r"templates/a.twig:2 missing class App\Gone"]
    );
    let hearts =
        [r"config/packages/a.yaml:1 constant App\Suit::Hearts", r"templates/a.twig:1 constant App\Suit::Hearts"];
    assert_eq!(application.usages("Suit/Hearts", "src/Suit.php"), hearts);
    assert_eq!(
        application.usages("Suit/Spades", "src/Suit.php"),
        ["templates/a.twig:2 twig attribute Spades possible"]
    );
}

#[test]
fn a_test_or_a_finder_makes_a_finding_only_possible() {
    let files = [
        ("tests/PageTest.php", r"class PageTest { function a(\Twig\Environment $mock) { $mock->render('any'); } }"),
        ("src/Finder.php", r"class Finder implements \Symfony\UX\TwigComponent\ComponentTemplateFinderInterface {}"),
    ];
    assert_eq!(
        check("<twig:Any/>", &files),
        ["unknown component Any possible", "tests/PageTest.php:1 missing template any possible"]
    );
}

#[test]
fn config_builders_say_where_templates_are() {
    let twig = r"<?php return function (Symfony\Config\TwigConfig $twig) { $twig->debug(true)->path(dirname(__DIR__, 2).'/ui', 'Ui'); };";
    let components =
        r"<?php return function (Symfony\Config\TwigComponentConfig $config) { $config->defaults('App\\', '@Ui'); };";
    let files = [
        ("config/packages/twig.php", twig),
        ("config/packages/twig_component.php", components),
        ("src/Card.php", r"#[\Symfony\UX\TwigComponent\Attribute\AsTwigComponent] class Card {}"),
        ("ui/Card.html.twig", ""),
    ];
    assert_eq!(check("<twig:Card/>{% include '@Ui/gone.twig' %}", &files), ["missing template @Ui/gone.twig"]);
}

#[test]
fn a_folder_that_code_adds_may_have_the_templates_of_its_namespace() {
    let template = "{% include 'gone.twig' %}";
    let adding =
        |namespace| format!("class Theme {{ function a($loader) {{ $loader->addPath($folder, '{namespace}'); }} }}");
    assert_eq!(check(template, &[("src/Theme.php", &adding("__main__"))]), ["missing template gone.twig possible"]);
    assert_eq!(check(template, &[("src/Theme.php", &adding("theme"))]), ["missing template gone.twig"]);
}

#[test]
fn a_components_attribute_can_be_an_expression() {
    let template = "<twig:Link\n :to=\"path('gone')\" />\n<a :to=\"path('vue')\">";
    assert_eq!(
        check(template, &[("templates/components/Link.html.twig", "")]),
        ["templates/a.twig:2 unknown route gone"]
    );
}

#[test]
fn what_is_only_named_like_the_frameworks_is_not_checked() {
    let base = r"\Symfony\Bundle\FrameworkBundle\Controller\AbstractController";
    let controller = |name, argument| {
        format!(
            "class {name} extends {base} {{ function render($view) {{ parent::render({argument}); }} function a() {{ $this->render('gone'); }} }}"
        )
    };
    let files = [
        ("src/UrlGenerator.php", "class UrlGenerator { function a(UrlGenerator $own) { $own->generate('gone'); } }"),
        ("src/Themed.php", &controller("Themed", "'theme/'.$view")),
        ("src/Plain.php", &controller("Plain", "$view")),
    ];
    assert_eq!(check("", &files), ["src/Plain.php:1 missing template gone"]);
}
