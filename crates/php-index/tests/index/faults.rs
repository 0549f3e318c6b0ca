use php_serena_index::protocol::{Reply, Request};

use crate::project::Project;

const LIBRARY: &str = "<?php const KNOWN = 1; function any(...$all) {}
    class Box { private function __construct() {} function open($lid) {} static function make() { return new self; } }
    class Crate extends Box { function open($lid) { Box::open(lid: 1); } }";

fn messages(project: &mut Project) -> Vec<String> {
    let paths = vec!["a.php".to_owned(), "library.php".to_owned()];
    let Reply::Faults(found) = project.index.answer(&Request::Faults(paths)) else { panic!() };
    found.faults.into_iter().map(|fault| fault.message).collect()
}

fn project(code: &str) -> Project {
    Project::of(&[("a.php", &format!("<?php {code}")), ("library.php", LIBRARY)])
}

#[test]
fn what_php_would_reject_is_named_and_nothing_else() {
    for (code, expected) in [
        ("echo KNOWN, true, NULL, UNKNOWN;", Some("Constant 'UNKNOWN' not found")),
        ("if (defined('MAYBE')) echo MAYBE;", None),
        ("Box::make()->open(top: 1);", Some("`Box::open` has no parameter `$top`")),
        ("any(name: 1); $unknown->open(top: 1);", None),
        ("Box::open(1);", Some("`Box::open` is not static")),
        ("method_exists(Box::make(), 'shut');", None),
        ("new Crate;", Some("the constructor of `Crate` is not public")),
        ("f([Box::make(), 'shut'], [Box::make(), 'open']);", Some("if this is a callable: `Box` has no method `shut`")),
    ] {
        assert_eq!(messages(&mut project(code)), Vec::from_iter(expected), "{code}");
    }
}

#[test]
fn a_stand_in_counts_until_it_is_taken_away() {
    let mut project = project("echo OLD;");
    project.index.answer(&Request::StandIn([("gone.php".to_owned(), "<?php const OLD = 1;".to_owned())].into()));
    assert_eq!(messages(&mut project).len(), 0);
    project.index.answer(&Request::StandIn([].into()));
    assert_eq!(messages(&mut project).len(), 1);
}

#[test]
fn a_standalone_class_has_its_line_and_none_of_the_files_statements() {
    let mut project = project("namespace A; use B\\C;\nexit;\n#[C] final class D {} exit;");
    let request = Request::Standalone { name: "A\\D".into(), from: "a.php".into() };
    let Reply::Standalone(code) = project.index.answer(&request) else { panic!() };
    assert_eq!(code.unwrap(), "namespace A { use B\\C;\n\n#[C] final class D {} }");
}
