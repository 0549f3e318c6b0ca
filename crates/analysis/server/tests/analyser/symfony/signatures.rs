//! A parameter's rename and a change of signature, from the request to what Symfony passes.

use php_serena_analyser::protocol::{Reply, Request, Selector};

use super::application::{Application, NOTHING};

const SHOP: &str = r"class Shop extends \A\AbstractController {
    #[Route('/items/{id}')] function show(int $id, Forecast $forecast, string $tone = 'low') { return $id; }
}";
const FORECAST: &str = r"class Forecast {
    function __construct(\A\HttpClientInterface $weatherClient, int $days = 3) {}
    function at(int $day, int $hour) {}
}";

fn shop() -> Application {
    Application::with(&[
        ("config/services.yaml", "services:\n  _defaults: { autowire: true }\n  App\\: { resource: ../src/ }"),
        (
            "config/packages/all.yaml",
            "framework: { http_client: { scoped_clients: { weather.client: { base_uri: a } } } }",
        ),
        ("src/Shop.php", SHOP),
        ("src/Forecast.php", FORECAST),
        ("templates/day.html.twig", "{{ forecast.at(1, 2) }}"),
    ])
}

fn named(name: &str) -> Selector {
    Selector::Named { name: name.to_owned(), file: None }
}

/// Gives the file of each uncertain place.
fn carry_out(application: &Application, request: Request) -> Vec<String> {
    let analyser = crate::start(application.root(), crate::php::project::BUILTINS);
    let Reply::Rename(rename) = analyser.answer(request).unwrap() else { panic!("it was refused") };
    let files = rename.answer.change.uncertain.iter().map(|place| place.range.file.clone()).collect();
    application.carry_out(Ok(rename.answer.change));
    files
}

fn rename(application: &Application, name: &str) -> Vec<String> {
    carry_out(application, Request::Rename { symbol: named(name), new_name: "other".to_owned() })
}

fn change(name: &str, parameters: &str) -> Vec<String> {
    let (symbol, parameters, values) = (named(name), parameters.to_owned(), Default::default());
    carry_out(&shop(), Request::ChangeSignature { symbol, parameters, values })
}

#[test]
fn a_name_that_symfony_reads_is_never_renamed_in_silence() {
    assert_eq!(rename(&shop(), "Shop::show/$id"), ["src/Shop.php"]);
    assert_eq!(rename(&shop(), "Shop::show/$forecast"), NOTHING);
    let application = shop();
    assert_eq!(rename(&application, "Forecast::__construct/$weatherClient"), NOTHING);
    assert!(application.read("src/Forecast.php").contains(r"#[Target('weatherClient')] \A\HttpClientInterface $other"));
}

#[test]
fn a_change_waits_only_where_symfony_passes_by_position_or_passes_nothing() {
    assert_eq!(change("Shop::show", "$forecast, $id"), NOTHING);
    assert_eq!(change("Forecast::__construct", "Shop $shop, $weatherClient, $days"), NOTHING);
    assert_eq!(change("Forecast::__construct", "int $hours, $weatherClient, $days"), ["config/services.yaml"]);
    assert_eq!(change("Forecast::__construct", "$weatherClient, int $days"), ["src/Forecast.php"]);
    assert_eq!(change("Forecast::at", "$hour, $day"), ["templates/day.html.twig"]);
    assert_eq!(change("Forecast::at", "$day, $hour, int $minute = 0"), NOTHING);
}
