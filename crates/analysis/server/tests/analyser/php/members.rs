use php_serena_analyser::protocol::Request;

use super::project::{Project, check, refused};

const TWO: &str = "class A { public ?B $b; function «go»() {} } class B { function go() {} }";

#[track_caller]
fn with_two_classes(code: &str) {
    check(&format!("{TWO} {code}"));
}

#[test]
fn a_family_spans_interfaces_parents_traits_enums_and_anonymous_classes() {
    check(
        "interface I { function «go»(); } interface J { function «go»(); } trait T { abstract function «go»(); }
        class P { function «GO»() {} } class C extends P implements I, J {} enum E implements J { function «go»() {} }
        class D extends P { use T; } new class implements I { function «go»() {} }; class Other { function go() {} }",
    );
}

#[test]
fn a_subtype_in_another_file_is_found_however_it_names_its_supertype() {
    for (keyword, header) in [
        ("class", "class A extends \\N\\Base {"),
        ("class", "class A extends /* { */ N\\BASE // {\n implements Countable {"),
        ("class", "use N\\{Other, Base /* ; */ AS Renamed}; class A extends Renamed {"),
        ("interface", "enum A: int implements N\\Base, Countable {"),
        ("interface", "interface I extends Countable, N\\Base {} class A implements I {"),
        ("trait", "class A { use N\\Base;"),
    ] {
        let body = if keyword == "interface" { ";" } else { "{}" };
        let base = format!("<?php namespace N; {keyword} Base {{ function «go»() {body} }}");
        let subtype = format!("<?php {header} function «go»() {{}} }}");
        Project::of(&[("base.php", &base), ("a.php", &subtype)]).check();
    }
}

#[test]
fn a_private_twin_and_members_of_other_kinds_stay() {
    check(
        "class P { private $«id»; const id = 1; function id(C $c) { return $this->«id» + $c->«id» + self::id; } }
        class C extends P { public $id; function own() { return $this->id + $this->id($this); } }",
    );
}

#[test]
fn a_variable_has_the_type_of_its_last_assignment() {
    with_two_classes("$x = new A; $x->«go»(); $x = new B; $x->go(); $x = (new A)->b; $x?->go();");
    with_two_classes("function f($c) { $x = new B; if ($c) { $x = new A; return $x->«go»(); } $x->go(); }");
    with_two_classes(
        "function f(A $x) { return [fn () => $x->«go»(), fn (B $x) => $x->go(), function () use ($x) { $x->«go»(); }]; }",
    );
}

#[test]
fn instanceof_narrows() {
    with_two_classes("function f(A|B $x) { if ($x instanceof A) { $x->«go»(); } else { $x->go(); } }");
    with_two_classes("function f($x) { if (!$x instanceof A) { return; } $x->«go»(); }");
    with_two_classes(
        "function f($x) { $x instanceof B && $x->go(); match (true) { $x instanceof A => $x->«go»() }; $x->‹go›(); }",
    );
    with_two_classes("function f($x) { assert($x->y instanceof A); $x->y->«go»(); $x = f(1); $x->y->‹go›(); }");
}

#[test]
fn docblocks_give_types() {
    with_two_classes(
        "/** @param list<A> $a\n * @param B[]|null $b */ function f(array $a, $b) { foreach ($a as $x) $x->«go»(); $b[0]->go(); }",
    );
    with_two_classes("/** @var A $x */ $x = unknown(); $x->«go»(); /** @see A::«go»() and go on */");
    with_two_classes("/** @var A $x */ ?> <p> <?php /* @var B $y */ ?> <?= $x->«go»(), $y->go() ?>");
    with_two_classes("/** @template T\n * @return T */ function f() {} f()->‹go›();");
}

#[test]
fn a_call_that_can_reach_two_classes_renames_both() {
    for code in [
        "function f(A|B $x) { $x->«go»(); }",
        "function f($c) { $x = new A; while ($c) { $x->«go»(); $x = new B; } }",
        "function f() { $x = new A; try { $x = new B; f(); } catch (E) { $x->«go»(); } }",
        "function f($c) { switch ($c) { case 1: $x = new A; break; default: $x = new B; } $x->«go»(); }",
        "$all = [new A]; $all[] = new B; foreach ($all as $x) $x->«go»();",
    ] {
        let mut project =
            Project::script(&format!("class A {{ function «go»() {{}} }} class B {{ function «go»() {{}} }} {code}"));
        project.check();
        assert_eq!(project.renamed("run").1.notes, ["Also renamed, since main.php:1 can reach either: `B::go`."]);
    }
}

#[test]
fn a_trait_calls_the_members_of_the_classes_that_use_it() {
    check(
        "class A { use T; function «go»() {} } class B { use T; function «go»() {} } trait T { function f() { $this->«go»(); } }",
    );
}

#[test]
fn what_cannot_be_decided_is_uncertain() {
    with_two_classes("function f($x, object $y) { $x->‹go›(); $y->‹go›(); return [$x, '‹go›']; }");
    with_two_classes(
        "class Proxy { function __call($m, $a) {} } (new Proxy)->‹go›(); $name = '‹go›'; $row = ['go' => $row['go']];",
    );
    with_two_classes("function f(A $a, B $b, $m) { $a->{‹'g' . $m›}(); $a->{'x' . $m}(); $a->‹$m›(); $b->$m(); }");
    with_two_classes("$x = new B; $f = function () use (&$x) { $x = new A; }; $f(); $x->‹go›();");
    with_two_classes("(new ReflectionClass(A::class))->‹getMethods›(); new ReflectionClass(B::class);");
}

#[test]
fn a_pair_in_a_variable_is_a_callable_once_it_is_called() {
    for call in ["call_user_func_array($pair, [])", "$pair()"] {
        with_two_classes(&format!("function f(A $a, $name) {{ $pair = ‹[$a, $name]›; {call}; }}"));
    }
    with_two_classes("function f(A $a, $name) { $pair = [$a, $name]; return $pair; }");
}

#[test]
fn callables_follow() {
    with_two_classes(
        "$a = [new A, '«go»']; $b = [B::class, 'go']; $c = 'A::«go»'; $d = A::class . '::«go»'; $e = A::«go»(...);",
    );
    with_two_classes("method_exists(new A, '«go»'); $f = ['A', '«go»'];");
}

#[test]
fn a_variable_that_other_code_can_assign_is_uncertain() {
    for code in [
        "function swap(&$x) {} $x = new B; swap($x); $x->‹go›();",
        "class S { function swap($a, &$b) {} } $x = new B; (new S)->swap($x, $y); $x->go(); (new S)->swap(1, $x); $x->‹go›();",
        "$x = new B; $y = &$x; $x = new B; $y = new A; $x->‹go›();",
        "$all = [new B]; foreach ($all as &$x) $x = new A; $all[0]->‹go›();",
        "function f() { global $y, $x; $x = new A; } $x = new B; f(); $x->‹go›();",
        "$x = new B; extract(f()); $x->‹go›();",
        "class_alias(A::class, 'Old'); function f(Old $x) { $x->‹go›(); }",
        "function f($x, $name) { $x->{‹sprintf('g%s', $name)›}(); $x->{sprintf('%sAction', $name)}(); }",
    ] {
        with_two_classes(code);
    }
}

#[test]
fn an_untyped_result_is_that_of_every_override() {
    for code in [
        "class P { function make() { return new B; } function f() { $this->make()->«go»(); } }
        class C extends P { function make() { return new A; } }",
        "class P { const K = B::class; function f() { $c = static::K; (new $c)->«go»(); } }
        class C extends P { const K = A::class; }",
    ] {
        check(&format!("class A {{ function «go»() {{}} }} class B {{ function «go»() {{}} }} {code}"));
    }
}

#[test]
fn a_promoted_property_is_a_parameter_too() {
    check(
        r#"class A { function __construct(public int $«size») { f("${«size»}", fn ($size) => $size, function () use ($«size») { $«size»; }); }
            static function make($all) { return [new static(«size»: 1), new self(‹...$all›)]; } }
        class B extends A {} class C { function __construct($size) {} }
        #[A(«size»: 1)] function f($class) { new B(«size»: 1); new C(size: 1); new $class(‹size›: 1); clone(new A, ['«size»' => 1]); }"#,
    );
}

#[test]
fn a_name_that_is_data_is_uncertain() {
    check("class A { public $«size»; } ‹json_encode(new A)›; json_encode(new stdClass);");
    check("class A { public $«size»; } class W { /** @var list<A> */ public array $a; } ‹json_encode(new W)›;");
    check("class A { public $«size»; } class W { private A $a; } json_encode(new W); foreach (‹new A› as $k => $v);");
    check(
        "class A { public $«size»; } ‹json_encode(new W)›;
        class W implements JsonSerializable { private A $a; function jsonSerialize(): mixed { return [$this->a]; } }",
    );
    check("enum E { case «One»; case Two; } function f(E $e) { return $e->‹name› . E::Two->name; }");
    check("class A extends Gone { function «‹go›»() {} }");
}

#[test]
fn a_fixed_taken_or_invalid_name_is_refused() {
    let fixed = "`A::count` must keep its name: `Countable::count` of PHP requires it";
    refused("class A { function «count»() {} } class B extends A implements Countable {}", "size", fixed);
    refused(
        "class A { function «__invoke»() {} }",
        "run",
        "`A::__invoke` must keep its name: PHP itself calls `__invoke`",
    );
    refused(
        "class A { function «go»() {} } class B extends A { function RUN() {} }",
        "run",
        "the name is taken by `B::RUN`",
    );
    refused("class A { function «go»() {} }", "__get", "`__get` is a magic method, which PHP itself would call");
    let stream = "`A::stream_eof` must keep its name: PHP itself calls `stream_eof` on a stream wrapper";
    refused("class A { function stream_open() {} function «stream_eof»() {} }", "done", stream);
    refused("class A { const «B» = 1; }", "class", "`class` is not a valid name for `A::B`");
    refused("class A { function «go»() {} }", "a(){} function b", "`a(){} function b` is not a valid name for `A::go`");
    let variable = "`A::__construct` already has a variable `$b`";
    refused("class A { function __construct(public $«a») { $b = 1; } }", "b", variable);
    let dynamic = "`main.php` already uses `b` on this class, and would get this member";
    refused("class A { public $«a»; function __get($name) {} } (new A)->b;", "b", dynamic);
}

#[test]
fn implementations_are_the_declarations_that_run() {
    let code = "interface I { function «go»(); } abstract class A implements I { abstract function go(); }
        class B extends A { function go() {} } class C extends B {} class D { function go() {} }";
    let mut project = Project::script(code);
    let found = project.find(Request::Implementations).certain;
    assert_eq!(
        found.iter().map(|place| place.start).collect::<Vec<_>>(),
        [project.position_of("main.php", "go() {}").offset]
    );
}

#[test]
fn a_dependency_fixes_what_it_declares_or_calls() {
    let base = "<?php namespace Acme; class Command { function configure() { $this->hook(); } }";
    for (method, reason) in [
        ("configure", "`Acme\\Command::configure` of a dependency requires it"),
        ("hook", "`Acme\\Command` of a dependency uses it"),
    ] {
        let own = format!("<?php class A extends Acme\\Command {{ function «{method}»() {{}} }}");
        let mut project = Project::of(&[("a.php", &own), ("vendor/acme/src/Command.php", base)]);
        let expected = format!("`A::{method}` must keep its name: {reason}");
        assert_eq!(project.rename("other").err(), Some(expected));
    }
}

#[test]
fn a_family_can_be_hundreds_of_overrides_wide_or_deep() {
    let subclasses = |parent: fn(usize) -> usize| {
        let class = |number| format!("class Job{number} extends Job{} {{ function «run»() {{}} }}\n", parent(number));
        format!("class Job0 {{ function «run»() {{}} }}\n{}", (1..400).map(class).collect::<String>())
    };
    Project::script(&subclasses(|_| 0)).check();
    Project::script(&subclasses(|number| number - 1)).check();
}

#[test]
fn a_class_in_a_cycle_of_parents_has_a_missing_one() {
    let others: String =
        (1..1000).map(|number| format!("class Job{number} extends Job{} {{}}\n", number - 1)).collect();
    let mut project = Project::script(&format!("class Job0 extends Job999 {{ function «run»() {{}} }}\n{others}"));
    let (_, findings) = project.renamed("start");
    assert_eq!((findings.edits.len(), findings.uncertain.len()), (1, 1));
}
