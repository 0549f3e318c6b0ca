//! Properties, results and parameters that declare no type.

use super::project::{Project, check};

const CLASSES: &str = "class A { function «go»() {} } class B { function go() {} }";

#[track_caller]
fn each(cases: &[&str]) {
    for code in cases {
        check(&format!("{CLASSES} {code}"));
    }
}

/// `members` are more of a class whose property has been given a `B`.
#[track_caller]
fn each_is_doubted(visibility: &str, cases: &[(&str, &str)]) {
    for (members, outside) in cases {
        let own = format!("{visibility} $x; function __construct() {{ $this->x = new B; }}");
        each(&[&format!("class C {{ {own} function f() {{ $this->x->‹go›(); }} {members} }} {outside}")]);
    }
}

#[test]
fn a_property_has_what_is_assigned_to_it() {
    each(&[
        "class C { private $a, $b; function __construct(A $a) { $this->a = $a; $this->b = new B; }
        function f() { strlen($this->a); $this->a->«go»(); $this->b->go(); } }",
        "class C { protected $x; function get() { return $this->x ??= new A; } } (new C)->get()->«go»();",
        "class C { public $x; } $c = new C; $c->x = new A; $c->x->«go»();",
        "class C { private static $x; static function f() { self::$x = new A; static::$x->«go»(); } }",
        "class C { use T; private $x; function f() { $this->x->«go»(); } } trait T { function g() { $this->x = new A; } }",
        "class C { private $x; function f() { $this->x = new A; $this->x = $this->x ?: clone $this->x; $this->x->«go»(); } }",
        "class C { private $x; function f() { $this->x = new A; $this->x->«go»(); } }
        class D extends C { public $x; function g($any) { $this->x = $any; } }",
    ]);
}

#[test]
fn each_subclass_has_its_own_value_unless_the_property_is_static() {
    each(&[
        "class P { protected $x; } class C extends P { function f() { $this->x = new A; $this->x->«go»(); } }
        class D extends P { function f() { $this->x = new B; $this->x->go(); } }",
        "class P { protected static $x; } class C extends P { function f($any) { self::$x = $any; } }
        class D extends P { function f() { self::$x = new B; self::$x->‹go›(); } }",
    ]);
}

#[test]
fn an_array_in_a_property_has_what_is_added_to_it() {
    each(&[
        "class C { private $all = []; function add(A $a) { $this->all[] = $a; } function f() { end($this->all)->«go»(); } }",
        "class C { private array $all = []; function add($key, A $a) { $this->all[$key][] = $a; }
        function f() { foreach ($this->all as $some) foreach ($some as $x) $x->«go»(); } }",
        "class C { private $all = []; function f() { array_push($this->all, new A); $this->all[0]->«go»(); } }",
        "class C { private $all = []; function f($any) { $this->all[] = new B; $this->all += $any; $this->all[0]->‹go›(); } }",
        "class C { private $all = []; function f($any) { $this->all[] = new B; array_unshift($this->all, $any); $this->all[0]->‹go›(); } }",
        "class C { private $all = []; function f() { $this->all[] = new B; foreach ($this->all as &$x) {} $this->all[0]->‹go›(); } }",
        "class C { private $all = []; function f() { $this->all[] = new B; array_walk($this->all, fn (&$x) => 1); $this->all[0]->‹go›(); } }",
    ]);
}

#[test]
fn a_property_with_a_writer_out_of_sight_is_uncertain() {
    each_is_doubted(
        "private",
        &[
            ("function set($x) { $this->x = $x; }", ""),
            ("function g($any) { [$this->x] = $any; }", ""),
            ("function g($other) { $other->x = new A; }", ""),
            ("function g($name, $value) { $this->$name = $value; }", ""),
            ("function g() { $same = &$this->x; }", ""),
            ("function g() { return [&$this->x]; }", ""),
            ("function &g() { return $this->x; }", ""),
            ("function g() { swap(b: $this->x); }", "function swap($a = 1, &$b = 1) {}"),
            ("function g() { return clone($this, ['x' => new A]); }", ""),
            ("use Gone;", ""),
            ("", "(new ReflectionProperty(C::class, 'x'))->setValue($c, new A);"),
            ("", "foreach ((new ReflectionClass(C::class))->getProperties() as $p) $p->setValue($c, new A);"),
            ("", "inject(new C, 'x', new A);"),
            ("", "class T { function g() { (function () { $this->x = new A; })->call(new C); } }"),
        ],
    );
    each_is_doubted("#[Inject] private", &[("", "")]);
    each_is_doubted(
        "protected",
        &[
            ("", "class D extends C { function g($any) { $this->x = $any; } }"),
            ("", "class D extends C { function __construct(protected $x) {} }"),
            ("", "class D extends C { use Gone; }"),
        ],
    );
    each_is_doubted("public", &[("", "$any->x = new A;"), ("", "function g($any, $name) { $any->$name = new A; }")]);
    each(&[
        "class C { private $x; function f() { ($this->x ?? new B)->‹go›(); } }",
        "class C { private $x { get => f(); } function f() { $this->x = new B; $this->x->‹go›(); } }",
    ]);
}

#[test]
fn a_writer_in_another_file_is_seen() {
    let class = |visibility: &str| {
        let members = "function __construct() { $this->x = new B; } function f() { $this->x->‹go›(); }";
        format!("<?php {CLASSES} class C extends P {{ {visibility} $x; {members} }}")
    };
    for (visibility, parent, other) in [
        ("public", "", "function g($any) { $any->x = 1; }"),
        ("protected", "function g($any) { $this->x = $any; }", ""),
        ("private", "", "Closure::bind(function ($c) { $c->x = new A; }, null, C::class);"),
        (
            "private",
            "",
            "function fill($o, $all) { (new ReflectionProperty($o, $k))->setValue($o, 1); } fill(new C, ['x' => 1]);",
        ),
    ] {
        let (parent, other) = (format!("<?php class P {{ {parent} }}"), format!("<?php {other}"));
        Project::of(&[("c.php", &class(visibility)), ("p.php", &parent), ("other.php", &other)]).check();
    }
}

#[test]
fn an_assignment_from_outside_can_replace_a_template() {
    let class = "/** @template T */ class Box { /** @param T $v */ function __construct(public $v) {}
        /** @return T */ function get() { return $this->v; } }";
    each(&[
        &format!("{class} $box = new Box(new B); $box->v = new A; $box->get()->‹go›();"),
        &format!("{class} $box = new Box(new B); $box->get()->go();"),
    ]);
}

#[test]
fn an_abstract_method_gives_what_its_implementations_do() {
    each(&[
        "abstract class P { abstract function make(); function f() { $this->make()->«go»(); } }
        class C extends P { function make() { return new A; } }",
        "interface I { function make(); } function f(I $i) { $i->make()->‹go›(); }",
        "interface I { function make(); } class C implements I { function make() { return new B; } }
        class P { function make() { return g(); } } class D extends P implements I {} function f(I $i) { $i->make()->‹go›(); }",
        "interface I { function make(); } class C implements I { function make() { return new B; } }
        class D extends Gone implements I {} function f(I $i) { $i->make()->‹go›(); }",
        "class P { function make() { return new B; } } trait T { function make() { return g(); } }
        class C extends P { use T; } function f(P $p) { $p->make()->‹go›(); }",
    ]);
}

#[test]
fn a_tuple_has_a_type_at_each_position() {
    each(&[
        "function f() { return [new A, new B]; } [$a, $b] = f(); $a->«go»(); $b->go(); [, $c] = f(); $c->go(); f()[0]->«go»();",
        "foreach ([[new A, new B], [new A, new B]] as [$a, $b]) { $a->«go»(); $b->go(); }",
        "/** @param array{A, B} $pair */ function f($pair) { $pair[0]->«go»(); $pair[1]->go(); }",
        "/** @return array{0: A, 1: B} */ function f() {} [$a, $b] = f(); $a->«go»(); $b->go();",
        "$all = [new B, new A]; while ($all) { $all[0]->‹go›(); array_shift($all); }",
        "$all = [new B, new A]; array_reverse($all)[0]->‹go›(); $all[0] = new A; $all[0]->‹go›();",
    ]);
}

#[test]
fn a_hidden_method_has_what_its_hierarchy_passes() {
    let class = "class C { function f() { $this->g(new B); } protected function g($x) { $x->‹go›(); } }";
    each(&[
        "class P { protected function g($x) { $x->«go»(); } } class C extends P { function f() { $this->g(new A); } }",
        &format!("{class} class D extends C {{ function h($any) {{ $this->g($any); }} }}"),
        &format!("{class} class D extends C {{ function h($name) {{ $this->$name(new A); }} }}"),
        &format!("{class} invoke(new C, 'g', new A);"),
        "class P { function f() { $this->g(new A); } protected function g($x) {} }
        class C extends P { function h() { $this->g(new B); } protected function g($x) { $x->‹go›(); } }",
        "class C { use T; function f() { $this->g(new B); } private function g($x) { $x->‹go›(); } }
        trait T { function h() { $this->g(new A); } }",
    ]);
}

#[test]
fn a_parameter_inherits_its_docblock() {
    let interface = "interface I { /** @param A[] $all */ function f(array $all); }";
    each(&[
        &format!("{interface} class C implements I {{ function f(array $all) {{ $all[0]->«go»(); }} }}"),
        &format!(
            "{interface} class C implements I {{ function f(array $all) {{ $all[0]->‹go›(); }} }} (new C)->f([new B]);"
        ),
    ]);
}

#[test]
fn an_untyped_call_cannot_reach_a_hidden_method_from_outside() {
    for code in [
        "class C { private function «go»() {} function f($x) { $x->‹go›(); } } class D { function f($x) { $x->go(); } } $y->go();",
        "class C { protected function «go»() {} } class D extends C { function f($x) { $x->‹go›(); } } $y->go();",
        "class C { private function «go»() {} } Closure::bind(fn ($x) => $x->‹go›(), null, C::class);",
        "class C { private function «go»() {} function __call($name, $given) {} } $x->‹go›();",
        "class C { private function «go»() {} } $this->‹go›();",
    ] {
        check(code);
    }
}
