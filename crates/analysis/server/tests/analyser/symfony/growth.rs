//! Input that multiplies. At these sizes, no test here would end if each path through it were followed.

use serde_json::json;

use super::application::{Application, NOTHING};

const LEVELS: usize = 60;

fn unresolved(application: &Application) -> Vec<String> {
    application.ask("unresolved", json!({ "query": "check" }))
}

fn joined(count: usize, separator: &str, part: impl Fn(usize) -> String) -> String {
    Vec::from_iter((0..count).map(part)).join(separator)
}

/// Each file has one parameter and one service of its own, and imports the files of these numbers.
fn importing(count: usize, imported: impl Fn(usize) -> Vec<usize>) -> Application {
    let application = Application::with(&[("config/services.yaml", "imports: [parts/0.yaml]")]);
    for number in 0..count {
        let imports = imported(number).into_iter().filter(|other| *other < count);
        let imports = Vec::from_iter(imports.map(|other| format!("{other}.yaml"))).join(", ");
        let text = format!("imports: [{imports}]\nparameters: {{ p{number}: a }}\nservices: {{ s{number}: ~ }}");
        application.write(&format!("config/parts/{number}.yaml"), &text);
    }
    application
}

#[test]
fn each_file_of_a_cycle_or_a_diamond_of_imports_is_loaded() {
    let cycles = [18, 22, 28].map(|count| (count, importing(count, |_| Vec::from_iter(0..count))));
    let diamonds = (LEVELS, importing(LEVELS, |number| vec![number + 1, number + 2, number + 1]));
    for (count, application) in cycles.into_iter().chain([diamonds]) {
        assert_eq!(application.list("parameters").len(), count);
        assert_eq!(application.list("services").len(), count);
        assert_eq!(unresolved(&application), NOTHING);
    }
}

#[test]
fn the_last_import_of_a_file_counts() {
    let application = Application::with(&[
        ("config/services.yaml", "imports: [a.yaml, b.yaml, c.yaml]"),
        ("config/a.yaml", "parameters: { first: a, second: a }"),
        ("config/b.yaml", "parameters: { first: b, second: b }"),
        ("config/c.yaml", "imports: [a.yaml]\nparameters: { second: c }"),
    ]);
    assert_eq!(application.list("parameters"), ["config/a.yaml:1 first a", "config/c.yaml:2 second c"]);
}

fn with_path_of_parameters(levels: usize, mentions: usize, innermost: &str) -> Application {
    let line = |level| format!("  p{level}: '{}'", format!("%p{}%", level + 1).repeat(mentions));
    let parameters = format!("parameters:\n{}\n  p{levels}: '{innermost}'", joined(levels, "\n", line));
    Application::with(&[("config/services.yaml", &parameters), ("config/routes.yaml", "a: { path: '/%p0%' }")])
}

#[test]
fn parameters_that_multiply_are_refused_with_the_limit() {
    let refusal = "config/services.yaml:2 this parameter is not followed: it expands to over 100 others or 65536 bytes";
    let long = "x".repeat(40_000);
    for (levels, mentions, innermost) in [(8, 14, "x"), (LEVELS, 2, ""), (1, 1, "%p0%"), (1, 2, &long)] {
        let application = with_path_of_parameters(levels, mentions, innermost);
        assert_eq!(application.list("routes"), ["config/routes.yaml:1 a /%p0%"]);
        assert_eq!(unresolved(&application), [refusal]);
    }
    assert_eq!(with_path_of_parameters(LEVELS, 1, "x").list("routes"), ["config/routes.yaml:1 a /x"]);
    assert_eq!(with_path_of_parameters(2, 2, "x").list("routes"), ["config/routes.yaml:1 a /xxxx"]);
}

fn with_doubled_routes(levels: usize, innermost: &str) -> Application {
    let application = Application::with(&[("config/routes.yaml", "all: { resource: parts/0.yaml }")]);
    for level in 0..levels {
        let import = |name| format!("{name}: {{ resource: {}.yaml, name_prefix: {name} }}\n", level + 1);
        application.write(&format!("config/parts/{level}.yaml"), &(import("a") + &import("b")));
    }
    application.write(&format!("config/parts/{levels}.yaml"), innermost);
    application
}

#[test]
fn a_file_of_routes_that_is_imported_again_gives_its_routes_again() {
    let routes = with_doubled_routes(3, "_: { path: / }").list("routes");
    let names: Vec<&str> = routes.iter().filter_map(|route| route.split(' ').nth(1)).collect();
    assert_eq!(names, ["aaa_", "aab_", "aba_", "abb_", "baa_", "bab_", "bba_", "bbb_"]);
    assert_eq!(with_doubled_routes(14, "_: { path: / }").list("routes").len(), 1 << 14);
    assert_eq!(unresolved(&with_doubled_routes(LEVELS, "")), NOTHING);
}

#[test]
fn routes_that_double_without_end_are_refused_with_the_limit() {
    let refusal = "this file is not imported again: such imports have given over 20000 routes";
    for innermost in ["_: { path: / }", "_: { alias: other }"] {
        let question = json!({ "query": "list", "listing": "routes", "name": "none" });
        let places = with_doubled_routes(24, innermost).ask("unresolved", question);
        assert!(!places.is_empty() && places.iter().all(|place| place.ends_with(refusal)), "{places:?}");
    }
}

#[test]
fn constants_that_multiply_count_as_computed() {
    let constant = |level| format!("const C{level} = {};", joined(14, " . ", |_| format!("self::C{}", level + 1)));
    let constants = joined(7, " ", constant);
    let class = format!("class A {{ {constants} const C7 = 'x'; #[Route(self::C0)] function a() {{}} }}");
    let application = Application::with(&[("src/A.php", &class)]);
    assert_eq!(unresolved(&application), ["src/A.php:1 this route's name or path is computed"]);
}

#[test]
fn aliases_and_parents_in_a_long_cycle_end() {
    let count = 500;
    let next = |number| (number + 1) % count;
    let definitions = |number| format!("  a{number}: '@a{0}'\n  c{number}: {{ parent: c{0} }}", next(number));
    let routes = joined(count, "\n", |number| format!("r{number}: {{ alias: r{} }}", next(number)));
    let services = format!("services:\n{}", joined(count, "\n", definitions));
    let application = Application::with(&[("config/services.yaml", &services), ("config/routes.yaml", &routes)]);
    assert_eq!(application.list("services").len(), 2 * count);
    assert_eq!(application.check().len(), count);
}
