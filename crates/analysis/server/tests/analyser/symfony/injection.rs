//! What Symfony passes to a parameter by its name or its position, when that changes.

use ::symfony::Models;
use ::symfony::rename::{ChangedSignature, NewParameter};
use source::{Files, Project};

use super::application::{Application, NOTHING};

const SERVICES: &str = "config/services.yaml";
const PORTER: &str = "src/Porter.php";
const SETTINGS: &str = "framework:
  http_client: { scoped_clients: { weather.client: { base_uri: a } } }
  messenger: { default_bus: command.bus, buses: { command.bus: ~, event.bus: ~ } }
  cache: { pools: { page_cache: ~ } }
  lock: { default: flock, invoice: flock }
  rate_limiter: { api: { policy: no_limit } }
  workflows: { shipping: { places: [a] } }
monolog: { channels: [audit] }
acme_search: { clients: { archive: { host: a } } }
when@prod: { monolog: { channels: [billing] } }";

fn porter(members: &str, services: &str) -> Application {
    let services = format!(
        "services:\n  _defaults: {{ autowire: true, bind: {{ $shared: a, $sole: b }} }}\n  App\\: {{ resource: ../src/ }}\n  {services}"
    );
    Application::with(&[
        (SERVICES, &services),
        ("config/packages/all.yaml", SETTINGS),
        ("src/Other.php", "class Other { function __construct(string $shared) {} }"),
        (PORTER, &format!("class Porter {{ {members} }}")),
    ])
}

fn kept(position: usize, name: &str) -> NewParameter {
    NewParameter::Kept { position, name: name.to_owned() }
}

/// PHP's own side stays as it is.
fn change(application: &Application, method: &str, parameters: Vec<NewParameter>) -> Vec<String> {
    // This builds the pool of threads, whichever test comes first.
    application.with_models(|_| ());
    let files = Files::open(Project::new(application.root().to_owned(), &[]), || Ok::<_, ()>(String::new())).unwrap();
    let php = ::symfony::php_model(&files);
    let changed =
        ChangedSignature { file: PORTER.into(), class: r"App\Porter".into(), method: method.into(), parameters };
    application.carry_out(refactor::conventions::follow_signatures(&php, &mut Models::new(&php), &[changed]))
}

fn rename_sole_parameter(parameter: &str, new: &str, services: &str) -> (Application, Vec<String>) {
    let application = porter(&format!("function __construct({parameter}) {{}}"), services);
    let uncertain = change(&application, "__construct", vec![kept(0, new)]);
    (application, uncertain)
}

#[test]
fn a_name_that_chooses_a_service_goes_into_a_target() {
    for parameter in [
        r"\Psr\Log\LoggerInterface $auditLogger",
        r"\A\HttpClientInterface $weatherClient",
        r"\A\MessageBusInterface $eventBus",
        r"?\A\CacheInterface $pageCache",
        r"\A\LockFactory $invoiceLockFactory",
        r"\A\RateLimiterFactory $apiLimiter",
        r"\A\WorkflowInterface $shippingStateMachine",
        r"Other $spare",
        "string $shared",
    ] {
        let (application, uncertain) = rename_sole_parameter(parameter, "it", r"App\Other $spare: '@App\Other'");
        let (_, name) = parameter.split_once('$').unwrap();
        let text = application.read(PORTER);
        assert!(text.contains(&format!("(#[Target('{name}')] {parameter})")), "{text}");
        assert!(text.contains(r"use Symfony\Component\DependencyInjection\Attribute\Target;"));
        assert_eq!(uncertain, NOTHING);
    }
}

#[test]
fn a_name_that_chooses_nothing_is_free() {
    for parameter in [
        r"\Psr\Log\LoggerInterface $logger",
        r"\A\MessageBusInterface $commandBus",
        r"\A\LockFactory $defaultLockFactory",
        r"\A\Mailer $weatherClient",
        r"#[\Symfony\A\Target('audit.logger')] \Psr\Log\LoggerInterface $auditLogger",
        "Other $archive",
    ] {
        let (application, uncertain) = rename_sole_parameter(parameter, "it", "");
        assert!(application.read(PORTER).contains(&format!("({parameter})")), "{parameter}");
        assert_eq!(uncertain, NOTHING, "{parameter}");
    }
}

#[test]
fn a_choice_that_no_target_keeps_waits() {
    for (parameter, new) in [
        (r"\Psr\Log\LoggerInterface $logger", "auditLogger"),
        (r"\Psr\Log\LoggerInterface $billingLogger", "logger"),
        (r"\Acme\SearchClient $archiveClient", "client"),
        ("string $text = ''", "shared"),
        (r"#[\Acme\Header] string $text = ''", "line"),
    ] {
        assert_eq!(rename_sole_parameter(parameter, new, "").1, ["cautions src/Porter.php"], "{parameter}");
    }
}

#[test]
fn a_key_that_one_parameter_takes_follows_it() {
    let (application, uncertain) = rename_sole_parameter("string $sole", "only", "");
    assert!(application.read(SERVICES).contains("$only: b") && uncertain.is_empty());
    for definition in [
        r"App\Porter: { arguments: { $from: a } }",
        "base: { abstract: true, arguments: { $from: a } }\n  one: { parent: base, class: App\\Porter }",
    ] {
        let (application, uncertain) = rename_sole_parameter("string $from", "sender", definition);
        assert!(application.read(SERVICES).contains("{ $sender: a }") && uncertain.is_empty(), "{definition}");
    }
    let application = porter("function setFrom($from) {}", "");
    let xml = r#"<container><services><service id="App\Porter"><call method="setFrom"><argument key="$from">a</argument></call></service></services></container>"#;
    application.write("config/more.xml", xml);
    application.write("config/services_dev.yaml", "imports: [more.xml]");
    assert_eq!(change(&application, "setFrom", vec![kept(0, "sender")]), NOTHING);
    assert_eq!(application.read("config/more.xml"), xml.replace("$from", "$sender"));
}

#[test]
fn a_position_or_a_value_that_the_container_would_lack_waits() {
    let added = |class: Option<&str>| NewParameter::Added {
        name: "c".into(),
        class: class.map(str::to_owned),
        is_optional: false,
    };
    let waits = ["cautions config/services.yaml"];
    for (definition, parameters, expected) in [
        ("[x]", vec![kept(1, "b"), kept(0, "a")], &waits[..]),
        ("{ $a: x }", vec![kept(1, "b"), kept(0, "a")], &[]),
        ("{ $a: x }", vec![kept(1, "b")], &waits),
        ("[x]", vec![kept(0, "a")], &[]),
        ("[x]", vec![kept(0, "a"), kept(1, "b"), added(None)], &waits),
        ("[x]", vec![kept(0, "a"), kept(1, "b"), added(Some(r"App\Other"))], &[]),
    ] {
        let application = porter("function __construct(string $a, Other $b) {}", &format!("App\\Porter: {definition}"));
        assert_eq!(change(&application, "__construct", parameters), expected, "{definition}");
    }
}

#[test]
fn a_controller_keeps_what_the_request_gives_it() {
    let action = r"#[Route('/{slug:post}/{page}')] #[\Symfony\A\IsGranted('post.edit', 'post')]
        function show(Post $post, int $page, #[\Symfony\A\MapQueryParameter] int $size, Other $other) {}";
    let application = porter(action, "");
    let names = |names: [&str; 4]| names.iter().enumerate().map(|(position, name)| kept(position, name)).collect();
    assert_eq!(change(&application, "show", names(["post", "number", "size", "other"])), ["cautions src/Porter.php"]);
    application.write("templates/a.html.twig", r"{{ render(controller('App\\Porter::show', {size: 1})) }}");
    assert_eq!(change(&application, "show", names(["article", "page", "limit", "another"])), NOTHING);
    let expected = action
        .replace(":post}", ":article}")
        .replace("'post'", "'article'")
        .replace("Parameter]", "Parameter(name: 'size')]");
    assert!(application.read(PORTER).contains(&expected), "{}", application.read(PORTER));
    assert!(application.read("templates/a.html.twig").contains("{limit: 1}"));
}

#[test]
fn twig_follows_a_name_and_waits_on_a_position() {
    let application =
        porter(r"#[\Twig\Attribute\AsTwigFilter('price')] function price($amount, $currencyCode = '') {}", "");
    application.write("templates/a.html.twig", "{{ 1|price(currency_code: 'EUR') }}{{ 1|price(currency_code='EUR') }}");
    assert_eq!(change(&application, "price", vec![kept(0, "amount"), kept(1, "isoCode")]), NOTHING);
    assert_eq!(
        application.read("templates/a.html.twig"),
        "{{ 1|price(iso_code: 'EUR') }}{{ 1|price(iso_code='EUR') }}"
    );
    let swapped = change(&application, "price", vec![kept(1, "currencyCode"), kept(0, "amount")]);
    assert!(swapped.contains(&"left templates/a.html.twig".to_owned()));
}

fn required(class: Option<&str>) -> NewParameter {
    NewParameter::Added { name: "extra".into(), class: class.map(str::to_owned), is_optional: false }
}

#[test]
fn a_controllers_parameter_that_code_fills_waits() {
    for (code, waits) in [
        ("{ function f($event) { $event->getRequest()->attributes->set('tenant', 1); } }", true),
        ("{ function f($request) { $request->attributes->add(['tenant' => 1]); } }", true),
        (r"implements \A\ValueResolverInterface { function f($it) { return $it->getName() === 'tenant'; } }", true),
        (
            "{ function f($request) { $request->attributes->set('user', 1); $request->query->set('tenant', 1); } }",
            false,
        ),
    ] {
        let application = porter("#[Route('/')] function show(string $tenant = '') {}", "");
        application.write("src/Filler.php", &format!("class Filler {code}"));
        let expected = Vec::from_iter(waits.then_some("cautions src/Filler.php"));
        assert_eq!(change(&application, "show", vec![kept(0, "it")]), expected, "{code}");
    }
}

#[test]
fn the_serializer_calls_accessors_and_names_a_constructors_arguments() {
    let members = "function __construct(string $token) {} function getSize() {} function setSize($size) {}";
    let application = porter(members, "");
    let changes = || {
        [
            ("__construct", vec![kept(0, "it")]),
            ("getSize", vec![required(None)]),
            ("setSize", vec![kept(0, "size"), required(None)]),
        ]
        .map(|(method, parameters)| !change(&application, method, parameters).is_empty())
    };
    assert_eq!(changes(), [false; 3]);
    let wire = r"class Wire { function f(\Symfony\Component\Serializer\SerializerInterface $serializer, Porter $porter) {
        $serializer->deserialize('', Porter::class, 'json'); $serializer->serialize($porter, 'json'); } }";
    application.write("src/Wire.php", wire);
    assert_eq!(changes(), [true; 3]);
}

#[test]
fn a_factory_names_a_constructors_arguments() {
    let application = porter("function __construct(string $bio, int $age = 0) {}", "");
    let factory = r"class PorterFactory extends \Zenstruck\Foundry\ObjectFactory {
        static function class(): string { return Porter::class; } function defaults(): array { return ['bio' => 'b']; } }";
    application.write("tests/PorterFactory.php", factory);
    let renamed = |first, second| change(&application, "__construct", vec![kept(0, first), kept(1, second)]);
    assert_eq!(renamed("it", "age"), ["cautions tests/PorterFactory.php"]);
    assert_eq!(renamed("bio", "years"), NOTHING);
}

#[test]
fn a_key_in_the_calls_of_autoconfigure_follows() {
    let application = porter("", "");
    let class = r"#[\Symfony\A\Autoconfigure(calls: [['setSize', ['$size' => 4]]])] class Porter { function setSize($size) {} }";
    application.write(PORTER, class);
    assert_eq!(change(&application, "setSize", vec![kept(0, "it")]), NOTHING);
    assert!(application.read(PORTER).contains("['$it' => 4]"));
}

#[test]
fn a_class_that_is_no_service_waits_unless_the_container_never_makes_its_taker() {
    for (first, class, waits) in [
        ("Other $a", "DateTimeZone", true),
        ("Other $a", r"App\Tone", true),
        ("Other $a", r"App\Other", false),
        ("Other $a", r"Psr\Log\LoggerInterface", false),
        ("string $a", "DateTimeZone", false),
    ] {
        let application = porter(&format!("function __construct({first}) {{}}"), "");
        application.write("src/Tone.php", "enum Tone {}");
        let uncertain = change(&application, "__construct", vec![kept(0, "a"), required(Some(class))]);
        assert_eq!(!uncertain.is_empty(), waits, "{first}, {class}");
    }
}

#[test]
fn no_bundle_names_a_service_of_an_entity() {
    let application = porter("#[Route('/{id}')] function show(Archive $archive) {}", "");
    application.write("src/Archive.php", r"#[\Doctrine\ORM\Mapping\Entity, \Symfony\A\Exclude] class Archive {}");
    assert_eq!(change(&application, "show", vec![kept(0, "it")]), NOTHING);
}

#[test]
fn a_listeners_optional_parameter_would_get_the_events_name() {
    let members = r"#[\Symfony\Component\EventDispatcher\Attribute\AsEventListener('a')] function hear($event) {}
        function plain($event) {}";
    let application = porter(members, r"App\Porter: { autoconfigure: true }");
    let extended = || vec![kept(0, "event"), NewParameter::Added { name: "n".into(), class: None, is_optional: true }];
    assert_eq!(change(&application, "hear", extended()), ["cautions src/Porter.php"]);
    assert_eq!(change(&application, "plain", extended()), NOTHING);
}
