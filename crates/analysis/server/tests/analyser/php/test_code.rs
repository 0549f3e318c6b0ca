//! What tests do: doubles, assertions, data providers and reflection.

use super::project::{Project, check};

const CLASSES: &str = "class A { function «go»() {} } class B { function go() {} }";
/// The declarations of an installed PHPUnit and Prophecy.
const VENDOR: [(&str, &str); 3] = [
    (
        "vendor/phpunit/phpunit/TestCase.php",
        "<?php namespace PHPUnit\\Framework; class TestCase {
        function createMock($class): MockObject\\MockObject {} function run() { $this->{$this->name}(); } }",
    ),
    (
        "vendor/phpunit/phpunit/MockObject.php",
        "<?php namespace PHPUnit\\Framework\\MockObject; interface MockObject { function expects($rule); }",
    ),
    (
        "vendor/phpspec/prophecy/ObjectProphecy.php",
        "<?php namespace Prophecy\\Prophecy; class ObjectProphecy { function __call($name, $given) {} }",
    ),
];

/// Each is checked with the libraries and without them.
#[track_caller]
fn each_class(bodies: &[&str]) {
    for body in bodies {
        let imports =
            "use PHPUnit\\Framework\\{TestCase, MockObject\\MockObject}; use Prophecy\\Prophecy\\ObjectProphecy;";
        let code = format!("<?php {imports} {CLASSES} class T extends TestCase {{ {body} }}");
        let files = [[("main.php", code.as_str())].as_slice(), &VENDOR].concat();
        Project::of(&files[..1]).check();
        Project::of(&files).check();
    }
}

#[track_caller]
fn each(bodies: &[&str]) {
    for body in bodies {
        each_class(&[&format!("function test($any) {{ {body} }}")]);
    }
}

#[test]
fn a_double_names_the_methods_of_its_original() {
    each(&[
        "$a = $this->createMock(A::class); $a->method('«go»'); $a->expects(1)->method('«go»'); $a->«go»();",
        "$b = self::createStub('B'); $b->method('go'); $b->expects(1)->method('go')->willReturn(1); $b->go();",
        "$this->getMockBuilder(A::class)->disableOriginalConstructor()->onlyMethods(['«go»'])->getMock()->«go»();",
        "$builder = $this->getMockBuilder(B::class); $builder->setMethods(['go']); $builder->getMock()->method('go');",
        "$this->createPartialMock(A::class, ['«go»']); $this->createConfiguredMock(A::class, ['«go»' => 1]);",
        "$this->createMock('Not\\Installed')->method('go'); Mockery::mock(A::class)->shouldReceive('«go»');",
        "$this->createMock($any)->method('‹go›'); $any->method('‹go›'); $any->method('GO');",
        "$this->getMockBuilder(stdClass::class)->setMethods(['‹go›']); Mockery::mock('label')->shouldReceive('‹go›');",
        "$names = ['‹go›']; $this->getMockBuilder(A::class)->onlyMethods($names);",
    ]);
}

#[test]
fn a_double_is_followed_through_a_property() {
    let used =
        "function setUp() { $this->a = $this->createMock(A::class); } function f() { $this->a->method('«go»'); }";
    for declared in [
        "private $a;",
        "private MockObject $a;",
        "private A&MockObject $a;",
        "private A $a;",
        "/** @var A|MockObject */ private $a;",
    ] {
        each_class(&[&format!("{declared} {used}")]);
    }
    each_class(&["function f(MockObject $unknown) { $unknown->method('‹go›'); }"]);
}

#[test]
fn a_method_that_only_has_the_name_of_a_doubles_is_none() {
    for member in ["function method($verb) {}", "function __call($name, $given) {}"] {
        check(&format!("class A {{ function «go»() {{}} {member} }} (new A)->method('‹go›');"));
    }
}

#[test]
fn a_prophecy_has_the_methods_of_its_original() {
    each(&[
        "$a = $this->prophesize(A::class); $a->«go»()->willReturn(1); $a->reveal()->«go»(); $this->prophesize(B::class)->go();",
        "$this->prophesize($any)->‹go›();",
    ]);
    each_class(&[
        "private ObjectProphecy $a; function f() { $this->a = $this->prophesize(A::class); $this->a->«go»(); }",
        "/** @param ObjectProphecy<A> $a */ function f($a) { $a->«go»(); }",
    ]);
    check("class A { function «reveal»() {} } $prophet->prophesize(A::class)->reveal()->«reveal»();");
}

#[test]
fn an_assertion_narrows_its_argument() {
    each(&[
        "$any->‹go›(); $this->assertInstanceOf(A::class, $any); $any->«go»();",
        "self::assertInstanceOf(B::class, $any[0]->part); $any[0]->part->go();",
        "$this->assertTrue($any instanceof A); $any->«go»();",
        "$this->assertContainsOnlyInstancesOf(A::class, $any); $any[0]->«go»();",
        "$this->assertInstanceOf(B::class, $any->getPart()); $any->getPart()->go(); $any->swap(); $any->getPart()->‹go›();",
        "$this->assertInstanceOf(B::class, $any->pop()); $any->pop()->‹go›();",
        "if (f()) { $this->assertInstanceOf(B::class, $any); } $this->assertNotInstanceOf(B::class, $any); $any->‹go›();",
    ]);
    check(&format!(
        "{CLASSES} /** @template T\n * @param class-string<T> $class\n * @psalm-assert T $value */ function must($value, $class) {{}}
        /** @phpstan-assert !B $value\n * @phpstan-assert B $value->part */ function other($value) {{}}
        function f($x, $y) {{ must($x, A::class); $x->«go»(); other($y); $y->‹go›(); }}"
    ));
}

#[test]
fn a_test_has_what_its_data_provider_gives() {
    let rows = "static function rows(): iterable { yield 'one' => [new A, new B]; }";
    each_class(&[
        &format!("/** @dataProvider rows */ function test($a, $b) {{ $a->«go»(); $b->go(); }} {rows}"),
        &format!("#[DataProvider('rows')] function test($a) {{ $a->«go»(); }} {rows}"),
        &format!("/** @dataProvider rows\n * @depends other */ function test($a, $b) {{ $b->‹go›(); }} {rows}"),
        &format!("/** @dataProvider rows */ function test($a, $b) {{ $b->‹go›(); $this->test($a, f()); }} {rows}"),
        "/** @dataProvider names */ function test($name) { (new A)->$name(); } function names() { return [['stop']]; }",
    ]);
}

#[test]
fn phpunit_calls_no_helper_of_a_test() {
    each_class(&["function test() { $this->use(new A); } protected function use($a) { $a->«go»(); }"]);
}

#[test]
fn a_dependencys_constant_has_its_value() {
    let levels = ("vendor/acme/log/Level.php", "<?php class Level { const GO = 'go'; const STOP = 'stop'; }");
    let code = format!("<?php {CLASSES} (new A)->{{Level::STOP}}(); (new A)->{{‹Level::GO›}}();");
    Project::of(&[("main.php", &code), levels]).check();
}

#[test]
fn reflection_finds_a_member_by_its_name() {
    each(&[
        "$class = new ReflectionClass(A::class); $class->getMethod('«go»'); $class->hasMethod('«go»'); $class->newInstance()->«go»();",
        "(new ReflectionObject(new B))->getMethod('go'); (new ReflectionClass(A::class))->getProperties(); $any->getMethod();",
        "(new ReflectionClass($any))->getMethod('‹go›'); (new ReflectionClass(A::class))->getMethod(‹$any›);",
        "f(new ReflectionClass(A::class)); $any->‹getMethods›();",
    ]);
    check(
        "class A { private $«size»; const size = 1; } $a = new ReflectionClass('A'); $a->getProperty('«size»'); $a->getConstant('size');",
    );
    check(
        "class A { private function «go»() {} } class C extends A {} (new ReflectionClass(C::class))->getMethod('«go»');",
    );
}

#[test]
fn a_bare_word_is_no_use_where_it_is_only_text() {
    each(&[
        "f('GO'); strlen('go'); echo 'go'; array_map('go', []); $text = 'go' . $any; constant(A::class . '::' . $any);",
        "in_array('go', ['stop', 'go']); $any === 'go'; switch ($any) { case 'go': } $this->assertSame(['go'], $any);",
        "f('‹go›'); $all = ['‹go›']; $text = $any . '@' . '‹go›'; return '‹go›';",
        "$frame['function'] === '‹go›'; in_array('‹go›', $methods); $name = '‹go›'; $name === '‹go›';",
        "if ($any === '‹go›') { $other->$any(); }",
    ]);
    each_class(&[
        "function log($message, $handler) { $this->log('go', '‹go›'); }",
        "function f() { $this->has('go'); return ['label' => 'go', 'run' => '‹go›']; }
        function has($name) { return $this->get($name) !== null; }
        function get($name) { return $this->all[$name] ?? throw new Exception(\"There is no $name.\"); }",
        "function f() { $this->keep('‹go›'); } function keep($name) { $this->seen[$name] = $name; }",
        "function f() { $this->run(1, '‹go›'); } function run($any, $name) { $any->{strtolower($name)}(); }",
        "function f() { $this->all('‹go›'); } function all($name) { return func_get_args(); }",
        "function f() { $this->hook('‹go›'); } function hook($name) { return $name === 1; } } class U extends T { function hook($name) { g($name); }",
        "function __call($name, $given) { if ($name === '‹go›') {} }",
    ]);
}
