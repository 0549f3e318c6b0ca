//! Bindings that nothing takes, and scalars that nothing gives.

use super::application::{Application, NOTHING};

const SERVICES: &str = "config/services.yaml";
const SHOP: &str =
    "class Shop { function __construct(Mailer $mailer) {} #[Route('/')] function list(int $pageSize) {} }";

/// A routed controller needs `Mailer`, whose constructor has these parameters.
fn check(bindings: &str, more_services: &str, parameters: &str) -> Vec<String> {
    let services = format!(
        "services:\n  _defaults: {{ autowire: true, bind: {{ {bindings} }} }}\n  App\\: {{ resource: ../src/ }}\n  {more_services}"
    );
    let mailer = format!("class Mailer {{ function __construct({parameters}) {{}} }}");
    let unused = "class Unused { function __construct(string $anything) {} }";
    Application::with(&[
        (SERVICES, &services),
        ("src/Shop.php", SHOP),
        ("src/Mailer.php", &mailer),
        ("src/Unused.php", unused),
    ])
    .check()
}

#[test]
fn a_binding_that_no_parameter_takes_is_found() {
    assert_eq!(check("$from: a, int $pageSize: 5", "", "string $from"), NOTHING);
    assert_eq!(check("$sender: a", "", ""), [format!("{SERVICES}:2 unused binding $sender")]);
    assert_eq!(
        check("", r"mailer: { class: App\Mailer, bind: { $pageSize: 5 } }", ""),
        [format!("{SERVICES}:4 unused binding $pageSize")]
    );
}

#[test]
fn a_binding_is_only_doubted_where_symfony_may_accept_it() {
    for more_services in
        [r"App\Mailer: ~", r"other: { class: Acme\Client }", r"made: { class: App\Mailer, factory: make }"]
    {
        assert_eq!(check("$sender: a", more_services, ""), [format!("{SERVICES}:2 unused binding $sender possible")]);
    }
}

#[test]
fn a_scalar_of_a_service_that_is_used_needs_a_value() {
    assert_eq!(check("", "", "string $from"), [r"src/Mailer.php:1 missing argument App\Mailer#$from"]);
    for (more_services, parameters) in [
        ("", "string $from = 'a'"),
        ("", "string ...$from"),
        ("", r"#[\Symfony\Component\DependencyInjection\Attribute\Autowire('a')] string $from"),
        (r"App\Mailer: { arguments: { $from: a } }", "string $from"),
        (r"App\Mailer: { $from: a }", "string $from"),
        (r"App\Mailer: [a]", "string $from"),
        (r"App\Mailer: { arguments: { 1: a } }", "Unused $other = new Unused(''), string $from"),
        (r"App\Mailer: { factory: make }", "string $from"),
        (r"_instanceof: { App\Mailer: { bind: { $from: a } } }", "string $from"),
    ] {
        assert_eq!(check("", more_services, parameters), NOTHING, "{more_services} {parameters}");
    }
}
