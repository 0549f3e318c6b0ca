//! Where services come from, and what their definitions name.

use serde_json::json;

use super::application::{Application, NOTHING};

#[test]
fn configuration_makes_services() {
    let framework = "framework:
        cache: { pools: { app.pool: ~ } }
        http_client: { scoped_clients: { app.client: {} } }
        messenger: { buses: { app.bus: ~ } }\nacme: { stores: { app.store: {} } }";
    let services =
        "services: { a: { class: A, arguments: ['@app.pool', '@app.client', '@app.bus', '@app.store', '@app.gone'] } }";
    let application = Application::with(&[("config/packages/a.yaml", framework), ("config/services.yaml", services)]);
    assert_eq!(application.check(), ["config/services.yaml:1 unknown service app.gone"]);
    let pool = application.ask("results", json!({ "query": "list", "listing": "services", "name": "app.pool" }));
    assert_eq!(pool, ["config/packages/a.yaml:2 app.pool"]);
}

#[test]
fn the_repositorys_bundles_and_those_that_they_require_have_services() {
    let till = r"<?php namespace App\Till;
        #[\Symfony\Component\DependencyInjection\Kernel\RequiredBundle(\App\Safe\SafeBundle::class)] class TillBundle {}";
    let extension = r"<?php namespace App\Till\DependencyInjection;
        class TillExtension { function load($configs, $container) { $loader->load('services.xml'); } }";
    let safe = r"<?php namespace App\Safe;
        class SafeBundle { function loadExtension($config, $container) { $container->import('config/services.yaml'); } }";
    let application = Application::with(&[
        ("config/bundles.php", r"<?php return [App\Till\TillBundle::class => ['all' => true]];"),
        ("config/services.yaml", ""),
        ("src/Till/TillBundle.php", till),
        ("src/Till/DependencyInjection/TillExtension.php", extension),
        (
            "src/Till/Resources/config/services.xml",
            r#"<container><services><service id="till.drawer" class="App\Drawer"/></services></container>"#,
        ),
        ("src/Till/Resources/config/unused.yaml", "services: { till.unused: ~ }"),
        ("src/Safe/SafeBundle.php", safe),
        ("src/Safe/config/services.yaml", "services: { safe.lock: { class: Lock } }"),
        ("src/Drawer.php", "class Drawer {}"),
    ]);
    let drawer = "src/Till/Resources/config/services.xml:1";
    let expected = [
        "src/Safe/config/services.yaml:1 safe.lock Lock".to_owned(),
        format!(r"{drawer} till.drawer App\Drawer src/Drawer.php"),
    ];
    assert_eq!(application.list("services"), expected);
    assert_eq!(application.usages("Drawer", "src/Drawer.php"), [format!(r"{drawer} service class App\Drawer")]);
}

#[test]
fn entities_and_messages_are_no_services_since_7_3() {
    let application = Application::with(&[
        ("src/Mug.php", r"#[\Doctrine\ORM\Mapping\Entity] class Mug {}"),
        ("src/Ping.php", r"#[\Symfony\Component\Messenger\Attribute\AsMessage] class Ping {}"),
    ]);
    assert_eq!(application.list("services"), NOTHING);
    application.write("composer.json", r#"{"require": {"symfony/framework-bundle": "^6.4"}}"#);
    assert_eq!(application.list("services").len(), 2);
}

#[test]
fn a_definition_names_its_class_and_arguments() {
    let services = "services:\n  App\\Gone: ~\n  App\\Oven:\n    arguments: { $heat: 1, $nope: 2 }\n  Acme\\Absent: { arguments: { $a: 1 } }";
    let application = Application::with(&[
        ("config/services.yaml", services),
        ("src/Oven.php", "class Oven { function __construct(public int $heat) {} }"),
    ]);
    let expected = [
        r"config/services.yaml:2 missing class App\Gone",
        r"config/services.yaml:4 unknown argument App\Oven::__construct($nope)",
    ];
    assert_eq!(application.check(), expected);
    assert_eq!(application.usages("Oven", "src/Oven.php"), [r"config/services.yaml:3 service class App\Oven"]);
    assert_eq!(
        application.usages("Oven/$heat", "src/Oven.php"),
        [r"config/services.yaml:4 argument App\Oven::__construct($heat)"]
    );
}

#[test]
fn app_config_autoconfigures_and_env_processors_name_parameters() {
    let services = r"<?php return App::config([
        'parameters' => ['a' => env('SIZE')->default('app.size')->int(), 'b' => '%env(default:app.gone:X)%', 'app.size' => 1],
        'services' => ['App\\' => ['resource' => '../src/']],
    ]);";
    let listener = r"#[\Symfony\Component\EventDispatcher\Attribute\AsEventListener('ring')] class Bell { function __invoke() {} }";
    let application = Application::with(&[("config/services.php", services), ("src/Bell.php", listener)]);
    application.remove("config/services.yaml");
    assert_eq!(application.usages("Bell/__invoke", "src/Bell.php"), ["src/Bell.php:1 listener ring"]);
    assert_eq!(application.list("env_vars"), ["config/services.php:2 SIZE", "config/services.php:2 X"]);
    assert_eq!(application.list("parameters")[0], "config/services.php:2 a %env(int:default:app.size:SIZE)%");
    assert_eq!(application.check(), ["config/services.php:2 unknown parameter app.gone"]);
}

#[test]
fn an_aliased_parameter_bag_is_seen() {
    let source = r"use Symfony\Component\DependencyInjection\ParameterBag\ParameterBagInterface as Bag;
        class Reader { function a(Bag $bag) { (void) $bag->get('app.gone'); } function __construct(final public int $b) {} }";
    assert_eq!(
        Application::with(&[("src/Reader.php", source)]).check(),
        ["src/Reader.php:2 unknown parameter app.gone"]
    );
}

#[test]
fn an_alias_that_leads_nowhere_is_certain_only_if_it_is_needed() {
    let services = ("config/services.yaml", "services:\n  App\\Clock: '@app.gone'");
    let clock = ("src/Clock.php", "interface Clock {}");
    let finding = "config/services.yaml:2 unknown service app.gone";
    assert_eq!(Application::with(&[services, clock]).check(), [format!("{finding} possible")]);
    let user = ("src/Shop.php", "class Shop { function __construct(Clock $clock) {} }");
    assert_eq!(Application::with(&[services, clock, user]).check(), [finding]);
}
