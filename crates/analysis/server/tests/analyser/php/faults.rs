use php_serena_analyser::protocol::{Faults, Reply, Request};

use super::project::Project;

const LIBRARY: &str = "<?php const KNOWN = 1; function any(...$all) {}
    class Box { private function __construct() {} function open($lid) {} static function make() { return new self; } }
    class Crate extends Box { function open($lid) { Box::open(lid: 1); } }";

fn faults(project: &mut Project) -> Faults {
    let paths = vec!["a.php".to_owned(), "library.php".to_owned()];
    let Reply::Faults(found) = project.index.answer(Request::Faults(paths)).unwrap() else { panic!() };
    found
}

fn messages(project: &mut Project) -> Vec<String> {
    faults(project).faults.into_iter().map(|fault| fault.message).collect()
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
        ("Box::make()->open(1, 2);", Some("`Box::open` gets 2 arguments, and takes 1")),
        ("function f() { return func_get_args(); } f(1); any(1, 2); strlen('a', 1);", None),
        ("class A { function f() {} } class B extends A { function f($x = 1) {} } fn (A $a) => $a->f(1);", None),
        (
            "function f(int $page) {} function g(?Box $box = null) { f($box); }",
            Some("`f` gets a `Box` for `$page`, whose type refuses that"),
        ),
        ("function f(Box $box) {} f('lid');", Some("`f` gets a string for `$box`, whose type refuses that")),
        ("function f(string $s) {} f(s: []);", Some("`f` gets an array for `$s`, whose type refuses that")),
        (
            "class A {} function f(A $a) {} function g(Box $box) { f($box); }",
            Some("`f` gets a `Box` for `$a`, whose type refuses that"),
        ),
        (
            "function f(Crate $c, int|Box $b, ?Box $n, int $i, $x) {} function g(Box $b) { f($b, $b, null, '1', []); }",
            None,
        ),
        ("class A { function __toString() {} } function f(string $s, iterable $i) {} f(new A, []);", None),
        ("/** @param int $i */ function f($i, Absent $a) {} function g(Box $b) { f($b, $b); }", None),
        ("function f(string|Box $a, string $b) {} function g(string|Box $x) { if (is_string($x)) f('a', $x); }", None),
        ("function f(int $i) {} /** @param Box $stale */ function g($stale) { f($stale); }", None),
        ("class A { private function f() {} } (new A)->f();", Some("`A::f` is not visible here")),
        (
            "class A { private $p; } class B extends A { function f() { return $this->p; } }",
            Some("`A::$p` is not visible here"),
        ),
        (
            "class A { protected $p; private $q; function f(B $b) { $b->q; } } class B extends A { function g(A $a) { $a->p; } }",
            None,
        ),
        ("class A { private $p; function __get($name) {} } (new A)->p;", None),
        ("class A { private $p; } Closure::bind(fn (A $a) => $a->p, null, A::class);", None),
    ] {
        assert_eq!(messages(&mut project(code)), Vec::from_iter(expected), "{code}");
    }
}

#[test]
fn a_call_that_cannot_work_is_named_and_nothing_else() {
    for (code, expected) in [
        ("Box::make()->open();", Some("`Box::open` gets 0 of the 1 arguments that it needs")),
        ("function f($a, $b, $c = 1) {} f(1);", Some("`f` gets 1 of the 2 arguments that it needs")),
        (
            "class A { function __construct($a) {} } new A;",
            Some("`A::__construct` gets 0 of the 1 arguments that it needs"),
        ),
        ("function f($a, $b) {} f(...$all); f(...); f(b: 1, a: 2); any(); explode('', ''); $unknown->open();", None),
        ("Box::make()->open(...); Box::make()?->open(...[1]); 1 |> Box::make()->open(...);", None),
        ("abstract class A {} new A();", Some("`A` cannot be instantiated")),
        ("abstract class A { static function f(A $a) { new static; new $a; new class extends A {}; } }", None),
    ] {
        let found: Vec<String> =
            faults(&mut project(code)).call_faults.into_iter().map(|fault| fault.message).collect();
        assert_eq!(found, Vec::from_iter(expected), "{code}");
    }
}

#[test]
fn an_unknown_class_is_given_by_its_full_name() {
    let code = "namespace A; use Lib\\Kit; class B extends Kit\\Base { function f(self $b, \\Box $x) { new Typo; } }";
    let names: Vec<String> = faults(&mut project(code)).unknown_classes.into_iter().map(|class| class.name).collect();
    assert_eq!(names, ["Lib\\Kit\\Base", "A\\Typo"]);
}

#[test]
fn a_stand_in_counts_until_it_is_taken_away() {
    let mut project = project("echo OLD;");
    project
        .index
        .answer(Request::StandIn([("gone.php".to_owned(), "<?php const OLD = 1;".to_owned())].into()))
        .unwrap();
    assert_eq!(messages(&mut project).len(), 0);
    project.index.answer(Request::StandIn([].into())).unwrap();
    assert_eq!(messages(&mut project).len(), 1);
}

#[test]
fn a_standalone_class_has_its_line_and_none_of_the_files_statements() {
    let project = project("namespace A; use B\\C;\nexit;\n#[C] final class D {} exit;");
    let request = Request::Standalone { name: "A\\D".into(), from: "a.php".into() };
    let Reply::Standalone(code) = project.index.answer(request).unwrap() else { panic!() };
    assert_eq!(code.unwrap(), "namespace A { use B\\C;\n\n#[C] final class D {} }");
}
