//! API Platform's routes, the fields that its settings name, and the names that a rename keeps.

use std::collections::BTreeSet;

use serde_json::json;

use super::application::{Application, NOTHING};

const MUG: &str = "src/Mug.php";

fn api(attributes: &str, members: &str) -> Application {
    let mug = format!(
        r"use ApiPlatform\Metadata as A;
        {attributes} class Mug {{ public int $id; public Shelf $shelf; {members} }}"
    );
    let routes = ("config/routes/api_platform.yaml", "api: { resource: ., type: api_platform, prefix: /api }");
    let shelf = "class Shelf { public array $mugs; public $label; function getOwner() {} }";
    Application::with(&[(MUG, &mug), ("src/Shelf.php", shelf), routes])
}

fn routes(attributes: &str) -> Vec<String> {
    api(attributes, "").list("routes").iter().map(|row| row.replace("src/Mug.php:2 ", "")).collect()
}

#[test]
fn each_operation_has_a_route() {
    assert_eq!(
        routes("#[A\\ApiResource]"),
        [
            "_api_/mugs/{id}{._format}_get /api/mugs/{id}.{_format}",
            "_api_/mugs{._format}_get_collection /api/mugs.{_format}",
            "_api_/mugs{._format}_post /api/mugs.{_format}",
            "_api_/mugs/{id}{._format}_patch /api/mugs/{id}.{_format}",
            "_api_/mugs/{id}{._format}_delete /api/mugs/{id}.{_format}",
        ]
    );
    assert_eq!(
        routes(
            "#[A\\ApiResource(shortName: 'MugEntry', routePrefix: '/v1', operations: [new A\\GetCollection(), new A\\Post('/fill', name: 'fill')])]"
        ),
        ["_api_/v1/mug_entries{._format}_get_collection /api/v1/mug_entries.{_format}", "fill /api/v1/fill"]
    );
    assert_eq!(routes("#[A\\ApiResource, A\\Get('/cups/{id}')]"), ["_api_/cups/{id}_get /api/cups/{id}"]);
    let question = json!({ "query": "match_route", "url": "/api/mugs/1", "method": "GET" });
    let matched = api("#[A\\ApiResource]", "").ask("results", question);
    assert_eq!(matched, ["src/Mug.php:2 _api_/mugs/{id}{._format}_get /api/mugs/{id}.{_format}"]);
}

#[test]
fn a_resource_keeps_its_short_name() {
    for (before, after) in [
        ("#[A\\ApiResource]", "#[A\\ApiResource(shortName: 'Mug')]"),
        ("#[A\\ApiResource(mercure: true), A\\Get]", "#[A\\ApiResource(mercure: true, shortName: 'Mug'), A\\Get]"),
        ("#[A\\ApiResource(shortName: 'Pot')]", "#[A\\ApiResource(shortName: 'Pot')]"),
    ] {
        let application = api(before, "");
        application.write("src/Jug.php", r"#[\ApiPlatform\Metadata\ApiResource] class Jug {}");
        let routes =
            application.list("routes").iter().map(|row| row.replace(MUG, "src/Cup.php")).collect::<BTreeSet<_>>();
        assert_eq!(application.rename_whole("Mug", "Cup"), NOTHING);
        application.assert_has("src/Cup.php", after);
        assert_eq!(BTreeSet::from_iter(application.list("routes")), routes);
    }
    assert!(api("#[A\\Get]", "").rename_whole("Mug", "Cup")[0].contains("`shortName: 'Mug'` keeps them"));

    let application = api("", "");
    application.write("config/api_platform/mug.xml", r#"<resources><resource class="App\Mug"/></resources>"#);
    assert_eq!(application.rename_whole("Mug", "Cup"), NOTHING);
    application.assert_has("config/api_platform/mug.xml", r#"class="App\Cup" shortName="Mug""#);
}

#[test]
fn the_fields_of_settings_follow() {
    for (settings, field) in [
        ("uriVariables: ['id' => new A\\Link(fromClass: Shelf::class, fromProperty: '«mugs»')]", "Shelf::mugs"),
        ("uriVariables: ['id' => new A\\Link(fromClass: Shelf::class, toProperty: '«shelf»')]", "Mug::shelf"),
        ("uriVariables: ['id' => [Shelf::class, '«mugs»']]", "Shelf::mugs"),
        ("operations: [new A\\GetCollection(order: ['shelf.«label»' => 'ASC'])]", "Shelf::label"),
        ("security: 'object.shelf.«label» == 1'", "Shelf::label"),
        ("parameters: ['q' => new A\\QueryParameter(property: '«shelf»')]", "Mug::shelf"),
    ] {
        let application = api(&format!("#[A\\ApiResource({})]", settings.replace(['«', '»'], "")), "");
        assert_eq!(application.rename_whole(&format!("field {field}"), "wares"), NOTHING, "{settings}");
        let (before, rest) = settings.split_once('«').unwrap();
        application.assert_has(MUG, &format!("{before}wares{}", rest.split_once('»').unwrap().1));
    }
    let application =
        api("#[A\\Get(security: 'object.shelf.getOwner() == user', normalizationContext: ['groups' => 'a'])]", "");
    assert_eq!(application.rename_whole("Shelf::getOwner", "getKeeper"), NOTHING);
    application.assert_has(MUG, "object.shelf.getKeeper() == user");
}

#[test]
fn a_resources_keys_are_kept_unless_groups_leave_them_out() {
    let is_kept = |attributes| {
        let application = api(attributes, "");
        assert_eq!(application.rename_whole("field Shelf::label", "sign"), NOTHING);
        application.read("src/Shelf.php").contains("#[SerializedName('label')]")
    };
    assert!(is_kept("#[A\\ApiResource]"));
    assert!(is_kept("#[A\\Post(input: Shelf::class, output: false)]"));
    assert!(!is_kept("#[A\\Get(normalizationContext: ['groups' => ['a']])]"));
}

#[test]
fn a_query_parameter_or_a_urls_variable_waits() {
    for (attributes, members, waits) in [
        ("#[A\\ApiFilter(SearchFilter::class, properties: ['size' => 'exact'])]", "public $size;", true),
        ("#[A\\ApiFilter(OrderFilter::class)]", "public $size;", true),
        ("", "#[A\\ApiFilter(SearchFilter::class)] public $size;", true),
        ("#[A\\Get('/mugs/{size}')]", "public $size;", true),
        ("#[A\\ApiFilter(SearchFilter::class, properties: ['shelf'])]", "public $size;", false),
    ] {
        let reasons = api(attributes, members).rename_whole("field Mug::size", "volume");
        assert_eq!(reasons.len(), usize::from(waits), "{attributes} {members}: {reasons:?}");
    }
}
