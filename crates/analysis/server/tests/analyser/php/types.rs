//! Generics, shapes and callbacks, and docblocks that the code contradicts.

use super::project::check;

const CLASSES: &str = "class A { function «go»() {} } class B { function go() {} }
    /** @template K of array-key\n * @template T\n * @implements IteratorAggregate<K, T> */
    class Bag implements IteratorAggregate {
        /** @param T $item */ function add($item) {}
        /** @return T|null */ function first() {}
        /** @return list<T> */ function all(): array {}
        /** @template U\n * @param Closure(T): U $map\n * @return static<K, U> */ function map(Closure $map) {}
        /** @template U\n * @param U $a\n * @param U $b\n * @return U */ function pick($a, $b) {}
    }
    /** @template T */ class Box {
        /** @param T $content */ function __construct(private $content) {}
        /** @return T */ function get() { return $this->content; }
    }
    /** @template T\n * @param class-string<T> $class\n * @return T */ function make(string $class): object {}";

#[track_caller]
fn each(cases: &[&str]) {
    for code in cases {
        check(&format!("{CLASSES} {code}"));
    }
}

#[track_caller]
fn each_with_bags(bodies: &[&str]) {
    for body in bodies {
        let docblock = "/** @param Bag<int, A> $as\n * @param Bag<B> $bs */";
        each(&[&format!("{docblock} function f(Bag $as, Bag $bs, Bag $bag, object $any) {{ {body} }}")]);
    }
}

#[test]
fn a_receiver_fills_in_the_templates_of_its_class() {
    each_with_bags(&[
        "$as->first()->«go»(); $bs->first()->go(); $bag->first()->‹go›();",
        "$as->all()[0]->«go»(); foreach ($as as $x) $x->«go»(); foreach ($bs as $y) $y->go();",
        "foreach ($bag as $x) { f($x); $x->‹go›(); }",
        "$any->‹go›(); if ($any instanceof B) { f(); } $any->‹go›(); $any ??= new B; $any->‹go›();",
        "($any ? $as : $bag)->first()->‹go›();",
    ]);
    each(&[
        "/** @extends Bag<int, A> */ class As_ extends Bag { function f() { $this->first()->«go»(); } }
        class More extends As_ {} (new More)->first()->«go»();",
        "/** @template V\n * @extends Bag<int, V[]> */ class Rows extends Bag {}
        /** @param Rows<A> $rows */ function f($rows) { $rows->first()[0]->«go»(); }",
        "/** @template T of A */ class Only { /** @param T $x */ function f($x) { $x->«go»(); } }",
        "/** @param Bag|A[] $x */ function f(Bag $x) { foreach ($x as $a) $a->«go»(); }",
        "/** @param \\Not\\Installed<int, A> $x */ function f($x) { foreach ($x as $a) $a->«go»(); }",
        "function g(): iterable { yield new A; } foreach (g() as $a) $a->«go»();",
    ]);
}

#[test]
fn arguments_fill_in_the_templates_of_a_call() {
    each_with_bags(&[
        "make(A::class)->«go»(); make(class: 'B')->go(); make($any)->‹go›();",
        "$bag->pick(new A, new A)->«go»(); $bag->pick(new B, $any)->‹go›();",
        "$bag->pick(new B, ...$any)->‹go›();",
        "(new Box(new A))->get()->«go»(); (new Box(new B))->get()->go();",
    ]);
    each(&["/** @template T */ class Cell { /** @param T $x */ function __construct($x) {}
        /** @param T $x */ function set($x) {} /** @return T */ function get() {} }
        $cell = new Cell(new B); $cell->set(new A); $cell->get()->‹go›();"]);
}

#[test]
fn a_callback_has_the_parameters_that_its_function_passes() {
    each_with_bags(&[
        "$as->map(fn ($x) => $x->«go»()); $bs->map(function ($x) { $x->go(); }); $bag->map(fn ($x) => $x->‹go›());",
        "$bs->map(fn ($x) => new A)->first()->«go»(); $as->map(fn ($x) => $any)->first()->‹go›();",
        "array_map(fn ($x) => $x->«go»(), $as->all()); array_map(fn ($x, $y) => $y->‹go›(), [new B], $any);",
        "array_map(fn ($x) => $x, [new A])[0]->«go»(); usort($any, fn ($x, $y) => $y->‹go›());",
        "array_reduce([new A], fn ($sum, $x) => $sum->‹go›() + $x->«go»(), new B);",
        "$any->each(fn ($x) => $x->‹go›()); $later = fn ($x) => $x->‹go›();",
    ]);
}

#[test]
fn an_array_has_a_type_under_each_key() {
    each_with_bags(&[
        "$r = ['a' => new A, 'b' => new B]; $r['a']->«go»(); $r['b']->go(); $r[$any]->‹go›(); $r['c']->‹go›();",
        "$r = ['k' => new B]; $r['k'] = new A; $r['k']->«go»();",
        "$r = ['k' => new B]; $r[$any] = $any; $r['k']->‹go›();",
        "$r = []; $r[$any][] = new A; $r['x'][0]->«go»();",
        "(['k' => new A] + ['k' => new B])['k']->«go»(); [...['k' => new B], 'k' => new A]['k']->«go»();",
        "array_merge($any, ['k' => new A])['k']->«go»(); array_merge(['k' => new B], $any)['k']->‹go›();",
        "$a = new A; ['a' => $x] = compact('a'); $x->«go»();",
        "$x = $any['key'] ?? new B; $x->‹go›(); foreach (array_merge([new B], $any) as $y) $y->‹go›();",
        "$r = [new A]; while ($any) { $r = ['x' => $r, 'y' => $r]; } $r['x']['y']['x']['y']['x']['y']['x']->‹go›();",
    ]);
    each(&[
        "/** @param array{\n * a: A,\n * 'b'?: B,\n * } $r */ function f(array $r) { $r['a']->«go»(); $r['b']->go(); }",
    ]);
}

#[test]
fn a_body_refines_a_vague_result_together_with_its_overrides() {
    each(&[
        "class C { function all(): array { return [new A]; } } (new C)->all()[0]->«go»();",
        "class C { function all(): array { return [new B]; } } class D extends C { function all(): array { return f(); } }
        function g(C $c) { $c->all()[0]->‹go›(); }",
        "interface I {} class C implements I { function one(): A {} } function g(I $i) { $i->one()->«go»(); $i->other()->‹go›(); }",
    ]);
}

#[test]
fn a_private_method_has_what_its_class_passes() {
    each(&[
        "class C { function f() { $this->g(new A); } private function g($x) { $x->«go»(); } }",
        "class C { function f() { $this->g(new B); h([$this, 'g']); } private function g($x) { $x->‹go›(); } }",
        "class C { private function __construct(private array $xs) {} static function make() { new self([new B]); }
        function f() { $this->xs[] = new A; $this->xs[0]->‹go›(); } }",
        "class C { function f() { $this->g(new B); } function g($x) { $x->‹go›(); } }",
    ]);
}

#[test]
fn a_docblock_that_the_code_contradicts_is_not_believed() {
    each(&[
        "class C { /** @var B */ private $x; function __construct(A $a) { $this->x = $a; } function f() { $this->x->‹go›(); } }",
        "class C { /** @var Gone */ private $x; function f() { $this->x = new A; } function g() { $this->x->‹go›(); } }",
        "class C { /** @var B */ protected $x; function f() { $this->x->‹go›(); } }
        class D extends C { function g() { $this->x = new A; } }",
        "class C { /** @var B */ public $x; } $c = new C; $c->x = new A; $c->x->‹go›();",
        "class C { /** @var B[] */ private array $xs; function f() { $this->xs[] = new A; $this->xs[0]->‹go›(); } }",
        "/** @return B */ function f() { return new A; } f()->‹go›();",
        "interface I { /** @return B[] */ function f(): array; }
        class C implements I { function f(): array { return [new A]; } } (new C)->f()[0]->‹go›();",
        "interface I { /** @return B */ function f(); } class C implements I { function f() { return new A; } }
        function g(I $i) { $i->f()->‹go›(); }",
        "class C { /** @var B */ static $x; } C::$x ??= new A; C::$x->‹go›();",
        "/** @property B $x */ class C {} $c = new C; $c->x = new A; $c->x->‹go›();",
        "/** @param B $x */ function f($x) { $x->‹go›(); } f(new A);",
        "class C { /** @param B $x */ function __construct(private $x) {} function f() { $this->x->‹go›(); } } new C(new A);",
        "/** @var B $x */ $x = new A; $x->‹go›();",
        "/** @param Bag<A> $as\n * @return Bag<B> */ function f($as) { return $as; } f(1)->first()->‹go›();",
        "/** @var B $x */ foreach ([new A] as $x) $x->‹go›();",
        "function f(A $x) { /** @var B $x */ $x->‹go›(); }",
    ]);
}

#[test]
fn a_hint_overrules_its_docblock_and_a_docblock_can_name_a_subtype() {
    each(&[
        "/** @param B $x */ function f(A $x) { $x->«go»(); }",
        "class C { /** @var B */ private A $x; function f() { $this->x->«go»(); } }",
        "interface I {} class C extends B implements I {} function f(I $i) { /** @var B $x */ $x = $i; $x->go(); }",
        "class C { /** @var B */ private $x; function f($any) { $this->x = $any ?? new B; $this->x->go(); } }",
    ]);
}
