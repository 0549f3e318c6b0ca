//! What `check` once missed, or reported wrongly, in real applications.

use serde_json::json;

use super::application::{Application, NOTHING};

const AUTOWIRED: (&str, &str) = (
    "config/services.yaml",
    "services:\n  _defaults: { autowire: true, autoconfigure: true }\n  App\\: { resource: ../src/ }",
);
const PAGE: &str = "templates/page.html.twig";

#[test]
fn the_inner_name_of_a_decoration_is_a_service() {
    let services = "services: { app.a: ~, app.b: { decorates: app.a, decoration_inner_name: app.first, arguments: ['@app.first', '@app.second'] } }";
    assert_eq!(
        Application::with(&[("config/services.yaml", services)]).check(),
        ["config/services.yaml:1 unknown service app.second"]
    );
}

#[test]
fn a_controller_in_an_ignored_file_still_has_its_routes() {
    let application = Application::with(&[
        ("src/.gitignore", "Hidden.php"),
        ("src/Hidden.php", "class Hidden { #[Route('/a', name: 'hidden')] function show() {} }"),
        ("src/Shown.php", "class Shown { #[Route('/b', name: 'shown')] function show() {} }"),
        (PAGE, r"{{ path('hidden') ~ path('gone') ~ render(controller('App\\Hidden::show')) }}"),
    ]);
    assert_eq!(application.check(), [format!("{PAGE}:1 unknown route gone")]);
}

#[test]
fn a_variable_of_the_environment_must_be_declared_or_have_a_default() {
    let settings = "parameters: { env(B): b, a: '%env(A)% %env(B)% %env(default::C)% %env(D)% %env(int:E)%' }";
    let application = Application::with(&[
        (".env", "A=1"),
        ("config/packages/a.yaml", settings),
        ("config/secrets/prod/prod.D.1a.php", ""),
    ]);
    assert_eq!(application.check(), ["config/packages/a.yaml:1 undeclared environment variable E possible"]);
}

#[test]
fn what_autowiring_cannot_give_is_found_in_each_service_that_is_used() {
    let check = |source: &str| {
        let mailer = r"class Mailer { function __construct(\Psr\Log\LoggerInterface $log, string $from) {} }";
        let value = "class Slug { function __construct(string $text) {} }";
        Application::with(&[
            AUTOWIRED,
            ("src/Shop.php", source),
            ("src/Clock.php", "interface Clock {}"),
            ("src/Mailer.php", mailer),
            ("src/Slug.php", value),
        ])
        .check()
    };
    let extension = |parameter: &str| {
        format!(r"class Shop extends \Twig\Extension\AbstractExtension {{ function __construct({parameter}) {{}} }}")
    };
    assert_eq!(check(&extension("string $a")), [r"src/Shop.php:1 missing argument App\Shop#$a"]);
    assert_eq!(check(&extension("Clock $a")), [r"src/Shop.php:1 missing argument App\Shop#$a"]);
    assert_eq!(check(&extension("?Clock $a")), NOTHING);
    let action = "class Shop { #[Route('/')] function show(Mailer $mailer, Slug $slug) {} }";
    assert_eq!(check(action), [r"src/Mailer.php:1 missing argument App\Mailer#$from"]);
}

fn rendering(template: &str, other_variables: &str) -> Vec<String> {
    let shop = format!(
        r"class Shop extends \Symfony\Bundle\FrameworkBundle\Controller\AbstractController {{
        function a(Mug $mug) {{ $this->render('page.html.twig', ['mug' => $mug]); }}
        function b($any) {{ $this->render('page.html.twig', {other_variables}); }} }}"
    );
    Application::with(&[
        ("src/Shop.php", &shop),
        ("src/Mug.php", "class Mug { function getVolume() {} }"),
        (PAGE, template),
    ])
    .check()
}

#[test]
fn a_misspelt_attribute_stands_out_where_the_value_can_be_something_else_too() {
    assert_eq!(
        rendering("{{ mug.volmue }}", "['mug' => $any]"),
        [format!(r"{PAGE}:1 unknown attribute App\Mug::volmue possible")]
    );
    assert_eq!(rendering("{{ mug.volume ~ mug.handle ~ mug.volumes|default }}", "['mug' => $any]"), NOTHING);
}

#[test]
fn a_value_of_unknown_type_is_told_by_its_other_attributes() {
    let mug = r"#[\Doctrine\ORM\Mapping\Entity] class Mug { public $volume; public $colour; public $price; }";
    let check = |template: &str| Application::with(&[("src/Mug.php", mug), (PAGE, template)]).check();
    assert_eq!(
        check("{{ a.volmue ~ a.colour ~ a.price }}"),
        [format!(r"{PAGE}:1 unknown attribute App\Mug::volmue possible")]
    );
    assert_eq!(check("{{ a.volumes ~ a.author ~ a.price }}"), NOTHING);
    assert_eq!(check("{{ a.voLume ~ a.colour ~ a.price }}"), NOTHING);
}

#[test]
fn a_variable_that_one_render_leaves_out_is_doubted() {
    assert_eq!(rendering("{{ mug.volume }}", "[]"), [format!("{PAGE}:1 undeclared variable mug possible")]);
    assert_eq!(rendering("{{ mug.volume }}", "$any"), NOTHING);
    assert_eq!(rendering("{% if mug is defined %}{{ mug.volume }}{% endif %}", "[]"), NOTHING);
}

#[test]
fn a_target_that_its_script_looks_for_itself_is_only_doubted() {
    let script = "export default class { connect() { this.element.querySelector('[data-rows-target=cell]'); } }";
    let page = "<a data-rows-target=\"cell\">\n<a data-rows-target=\"head\">";
    let findings = Application::with(&[("assets/controllers/rows_controller.js", script), (PAGE, page)]).check();
    assert_eq!(
        findings,
        [
            format!("{PAGE}:1 unknown Stimulus target rows#cell possible"),
            format!("{PAGE}:2 unknown Stimulus target rows#head")
        ]
    );
}

#[test]
fn a_listener_of_doctrine_is_an_entry_point() {
    let stamp = r"#[\Doctrine\Bundle\DoctrineBundle\Attribute\AsDoctrineListener('prePersist')] class Stamp { function prePersist() {} }";
    let listed = Application::with(&[("src/Stamp.php", stamp)]).list("entry_points");
    assert_eq!(listed, [r"src/Stamp.php:1 doctrine listener prePersist App\Stamp::prePersist"]);
}

#[test]
fn a_key_is_used_by_a_row_of_a_form_and_may_be_by_a_flash() {
    let application = Application::with(&[
        ("translations/messages.en.yaml", "mug.price: Price\nmug.saved: Saved"),
        ("src/Shop.php", "class Shop { function save() { $this->addFlash('info', 'mug.saved'); } }"),
        (PAGE, "{{ form_row(a, {label: 'mug.price'}) ~ form_label(a, 'mug.price') }}"),
    ]);
    assert_eq!(application.rename("translation", "mug.price", "mug.cost", None), NOTHING);
    assert_eq!(application.read(PAGE).matches("mug.cost").count(), 2);
    let question = json!({ "query": "list", "listing": "translations", "name": "mug.saved" });
    assert_eq!(application.ask("strings", question), ["src/Shop.php:1"]);
}
