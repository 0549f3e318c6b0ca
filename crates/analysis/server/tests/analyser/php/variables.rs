//! Renames of parameters and local variables. The first `«…»` is in the function that the test names.

use php_serena_analyser::protocol::{Request, Selector};

use super::project::Project;

fn named(name: &str) -> Selector {
    Selector::Named { name: name.to_owned(), file: None }
}

#[track_caller]
fn check(name: &str, code: &str) {
    Project::script(code).check_rename_of(named(name));
}

fn renamed(name: &str, code: &str, new_name: &str) -> Result<String, String> {
    let request = Request::Rename { symbol: named(name), new_name: new_name.to_owned() };
    Project::script(code).changed(request).map(|(files, _)| files["main.php"]["<?php ".len()..].to_owned())
}

#[test]
fn a_parameter_goes_through_its_family_with_its_docblock_and_named_arguments() {
    check(
        "Bell::ring/$times",
        "interface Rings { /** @param int $«times» Not Other::$times. */ function ring(int $«times»); }
        trait Rung { function ring(int $«times») { return $«times»; } }
        class Bell implements Rings { function ring(int $«times») { return $this->times + $«times»; } }
        class Gong implements Rings { use Rung { ring as chime; } }
        class Loud extends Bell { function ring(int $n, $times = 0) { return parent::ring(«times»: $n); } }
        class Phone { function ring(int $times) {} }
        function f(Rings $r, Gong $g, Phone $p, Loud $l, $any) {
            $r->ring(«times»: 1); $g->chime(«times»: 1); $p->ring(times: 1); $l->ring(1, times: 2);
            $any->ring(‹times›: 1); $any->ring(1); $any->other(times: 1);
        }",
    );
}

#[test]
fn a_constructor_has_its_new_its_children_and_its_attributes() {
    check(
        "Box::__construct/$size",
        "abstract class Made { static function make() { return new static(«size»: 1); } }
        class Box extends Made { function __construct($«size») { $this->size = $«size»; } }
        class Crate extends Box {}
        class Bag { function __construct($size) {} }
        #[Box(«size»: 1)] function f($class) {
            new Crate(«size»: 2); new Bag(size: 3); new $class(‹size›: 4); new class(«size»: 5) extends Box {};
        }",
    );
    check(
        "Box::__construct/$size",
        "class Box { function __construct(public $«size») { echo $«size», $this->«size»; } }
        class Tin extends Box { function __construct($size) { parent::__construct(«size»: $size); } }",
    );
}

#[test]
fn a_local_variable_goes_where_php_lets_it() {
    check(
        "f::$x",
        r#"function f($list) {
            static $«x» = 0;
            /** @var int $«x» */
            foreach ($list as [$«x», $xs]) { echo "$«x» {$«x»} ${«x»} $«x»[x] $«x»->x", '$x', Box::$x, $list->$«x»; }
            try {} catch (Exception $«x») { unset($«x»); } // Forgets $«x».
            echo <<<TEXT
                é $«x»
                  {$«x»->x}
                TEXT;
            $a = function () use (&$«x») { return fn () => $«x»; };
            $b = function () { /* Its own $x. */ $x = 1; };
            $c = fn ($x) => $x;
            return new class($«x») { function g($x) { return $x; } };
        }
        $x = 1;"#,
    );
    check("Box::f/$x", "class Box { function f() { return array_map(fn ($«x») => $«x», []); } }");
}

#[test]
fn compact_keeps_its_keys() {
    let code = "function f($a, $b) { return compact('a', \"b\") + compact('b'); }";
    let expected = "function f($c, $b) { return ['a' => $c, \"b\" => $b] + compact('b'); }";
    assert_eq!(renamed("f::$a", code, "$c").unwrap(), expected);
    let promoted = "class A { function __construct(public $a) { g(compact('a')); } }";
    assert!(renamed("A::$a", promoted, "c").unwrap().contains("g(['a' => $c])"));
}

#[test]
fn what_reaches_variables_by_name_is_uncertain() {
    check(
        "f::$x",
        "function f($n) {
            $«x» = 1; ‹extract›($n); ‹$$n›; ‹get_defined_vars›(); ‹compact›($n); ‹include $n›; ‹eval($n)›;
            return function ($n) { extract($n); };
        }",
    );
    let main = "<?php function f() { $«x» = require __DIR__ . '/a.php'; ‹require 'b.php'›; }";
    Project::of(&[("main.php", main), ("a.php", "<?php return 1;"), ("b.php", "<?= $x ?>")])
        .check_rename_of(named("f::$x"));
}

#[test]
fn keys_that_name_a_parameter_are_rewritten_or_uncertain() {
    check(
        "f::$a",
        "function f($«a») {}
        f(...['«a»' => 1]); call_user_func_array('f', ['«a»' => 1]); call_user_func('f', «a»: 1);
        f(...[1]); f(...array_values($list)); $row = ['a' => 1];",
    );
    check("f::$a", "function f($«a») {} $list = ['‹a›' => 1]; f(‹...$list›);");
    check("f::$a", "function f($«a») {} function g(...$all) { f(...$all); } function h($a) {} g(‹a›: 1); h(a: 1);");
    check(
        "f::$a",
        "function f($«a») {} $g = f(...); $g(‹a›: 1); call_user_func($g, ‹a›: 1); call_user_func('h', a: 1);",
    );
    check("f::$a", "function f($«a») {} f(1); $g(a: 1);");
    check("A::__invoke/$a", "class A { function __invoke($«a») {} } $a = new A(); $a(«a»: 1); $any(‹a›: 1);");
}

#[test]
fn a_dependency_that_has_the_name_makes_it_wait() {
    let vendor = ("vendor/acme/Job.php", "<?php interface Job { function run($input); }");
    let main =
        "<?php class Own implements Job { function run(‹$«input»›) {} } function f(Job $j) { $j->run(‹input›: 1); }";
    Project::of(&[("main.php", main), vendor]).check_rename_of(named("Own::run/$input"));
    let main = "<?php class Own implements Job { function run($«in») {} }";
    Project::of(&[("main.php", main), vendor]).check_rename_of(named("Own::run/$in"));
}

#[test]
fn a_clash_a_global_and_a_bad_name_are_refused() {
    let taken = Err("`f` already has a variable `$b`".to_owned());
    for body in [
        "$b = 1;",
        "return fn () => $b;",
        "return fn ($b) => $a;",
        "return function () use ($a) { $b = 1; };",
        "compact('b');",
    ] {
        assert_eq!(renamed("f::$a", &format!("function f($a) {{ {body} }}"), "b"), taken, "{body}");
    }
    assert!(renamed("f::$a", "function f($a) { return [fn ($b) => $b, function () { $b = 1; }]; }", "b").is_ok());
    let refusal = |code, new_name| renamed("f::$a", code, new_name).unwrap_err();
    assert_eq!(refusal("function f() { global $a; }", "b"), "`$a` is the global variable of that name at `main.php:1`");
    assert_eq!(refusal("function f($a) {}", "this"), "`this` is not a valid name for a variable");
    assert_eq!(refusal("function f($c) {}", "b"), "`f` has no variable `$a` of its own; it has `$c`");
    assert_eq!(
        refusal("function f($a, ...$r) {} f(1, b: 2);", "b"),
        "`main.php:1` already passes an argument named `b`"
    );
}

#[test]
fn a_dependency_that_may_pass_arguments_by_name_makes_the_rename_wait() {
    let frame = r"<?php namespace Frame; class Command {
        function run($name, $given) { return $this->{'do' . ucfirst($name)}(...$given); }
        static function call($object, $name, $given) { (new \ReflectionMethod($object, $name))->getParameters(); } }";
    let main = r"<?php class Greeter extends Frame\Command { function doGreet($who) {} function show($slug) {} function plain($text) {} }
        Frame\Command::call(new Greeter(), 'show', $_GET); (new Greeter())->plain(1);";
    let mut project = Project::of(&[
        ("main.php", main),
        ("composer.json", r#"{"require": {"acme/frame": "^1"}}"#),
        ("vendor/acme/frame/src/Command.php", frame),
        (
            "vendor/composer/installed.json",
            r#"{"packages": [{"name": "acme/frame", "install-path": "../acme/frame", "autoload": {"psr-4": {"Frame\\": "src/"}}}]}"#,
        ),
    ]);
    for (name, waits) in [("doGreet/$who", true), ("show/$slug", true), ("plain/$text", false)] {
        let request = Request::Rename { symbol: named(&format!("Greeter::{name}")), new_name: "it".to_owned() };
        assert_eq!(!project.change(request).unwrap().uncertain.is_empty(), waits, "{name}");
    }
}
