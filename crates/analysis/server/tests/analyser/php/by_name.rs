//! What finds a symbol by its name: ancestors, packages, the project's own computed names, and frameworks' guards.

use php_serena_analyser::protocol::Request;

use super::project::{Project, check};

const MANIFEST: (&str, &str) = ("composer.json", r#"{"require": {"acme/frame": "^1"}}"#);
const MODEL: (&str, &str) = (
    "vendor/acme/frame/src/Model.php",
    r"<?php namespace Frame; abstract class Model {
        function __call($name, $given) { return $this->run('scope' . ucfirst($name)); }
        function __get($key) { return $this->run('get' . ucwords($key) . 'Attribute') ?? $this->related($key); }
        function run($method) { return $this->$method(); }
        function related($method) { $found = $this->$method(); return $found instanceof Relation ? $found : null; }
        function table() { return $this->table ?? Text::last(static::class) . 's'; }
        function refuse() { throw new \LogicException('No ' . substr(static::class, 4)); }
        function start() { foreach (get_class_methods($this) as $one) { str_starts_with($one, 'init'); } }
        function data() { return get_object_vars($this) + ['boot' . class_basename($this->other)]; }
        /** @return Relation */ protected function many() {}
    }",
);
const FRAME: [(&str, &str); 9] = [
    (
        "vendor/acme/frame/src/Task.php",
        r"<?php namespace Frame; class Task {
            static function all() { foreach (glob('*.php') as $class) { is_subclass_of($class, Task::class); } }
            static function first() { return 'App\Start'; }
            static function make($model, $step) { (new ('Models\\' . $model))->$step(); }
        }",
    ),
    MANIFEST,
    MODEL,
    ("vendor/acme/frame/src/Relation.php", "<?php namespace Frame; class Relation {}"),
    (
        "vendor/acme/frame/src/Text.php",
        r"<?php namespace Frame; class Text { static function last($name) { return strrchr($name, '\\'); } }",
    ),
    (
        "vendor/acme/frame/src/Rule.php",
        "<?php namespace Frame; class Rule { function checker() { return static::class . 'Checker'; } }",
    ),
    (
        "vendor/acme/frame/src/Notice.php",
        "<?php namespace Frame; class Notice {} class Mailer { function send(Notice $notice) { $notice->toMail(); } }",
    ),
    (
        "vendor/acme/frame/src/Bus.php",
        r"<?php namespace Frame; class Bus {
            private $fallback = 'recover';
            function send($job, $event = '') {
                if (method_exists($job, 'boot')) { $job->{'on' . ucfirst($event)}(); $job->{$this->fallback}(); }
                $job->perform(); $job->{'get' . $event}();
            }
            function allows($model, $ability) { $policy = 'Policies\\' . class_basename($model) . 'Policy'; (new $policy)->$ability(); }
        }",
    ),
    ("vendor/other/tool/Tool.php", "<?php class Tool { function use($any) { method_exists($any, 'polish'); } }"),
];

/// The reasons for which a rename waits, and those for which a deletion is refused though nothing uses the symbol.
fn reasons(symbol: (&str, &str), others: &[(&str, &str)]) -> (String, String) {
    let mut project = Project::of(&[&[symbol], others].concat());
    let renamed = project.rename("Fresh").unwrap().uncertain;
    let [rename, deletion] = [renamed, project.deletion().uncertain]
        .map(|places| Vec::from_iter(places.into_iter().map(|place| place.reason)).join("; "));
    (rename, deletion)
}

fn with_frame(code: &str) -> (String, String) {
    reasons(("main.php", &format!("<?php {code}")), &FRAME)
}

#[test]
fn an_ancestor_or_a_package_that_finds_it_by_name_stops_a_rename_and_a_deletion() {
    for (code, evidence) in [
        (
            r"class Kiln extends Frame\Model { function «scopeHot»() {} }",
            "`'scope' . ucfirst($name)` at `vendor/acme/frame/src/Model.php:2`",
        ),
        (r"class Kiln extends Frame\Model { function «getHeatAttribute»() {} }", "Model.php:3"),
        (r"class Kiln extends Frame\Model { function «pots»() { return $this->many(); } }", "Model.php:5"),
        (r"class Kiln extends Frame\Model { function «hotPots»() {} } (new Kiln)->hot_pots;", "`__get` may call"),
        (r"class Fired extends Frame\Notice { function «toMail»() {} } (new Fired)->toMail();", "Notice.php:1"),
        (r"class Job { function «boot»() {} } $job = new Job; $job->boot(); (new Frame\Bus)->send($job);", "Bus.php:4"),
        (r"class Job { function «onSave»() {} } (new Frame\Bus)->send(Job::class);", "Bus.php:4"),
        (r"class Job { function «perform»() {} } (new Job)->perform(); (new Frame\Bus)->send(new Job);", "Bus.php:5"),
        (r"class Job { static function «recover»(Frame\Relation $with) {} } new Job;", "Bus.php:2"),
        (r"class Job { function «boot»() {} } return [Job::class];", "Bus.php:4"),
        (r"namespace Policies; class KilnPolicy { function «fire»() {} }", "Bus.php:7"),
        (r"class Kiln extends Frame\Model { function «initHeat»() {} }", "Model.php:8"),
        (r"class Kiln extends Frame\Model { public $«heat»; }", "Model.php:9"),
        ("class Cracked implements Throwable { function «boot»() {} } throw new Cracked;", "Bus.php:4"),
        (r"class Pages extends Frame\Model { function «about»() {} }", "Model.php"),
        ("namespace App; class «Start» {}", "Task.php:3"),
        (
            r"class Job { function «boot»() {} } class Clerk { function __construct(private Job $job) {}
                function work(Frame\Bus $bus) { $this->job->boot(); $bus->send([$this->job]); } }",
            "Bus.php:4",
        ),
        (r"namespace Policies; class «KilnPolicy» {}", "Bus.php:7"),
        (r"class «EvenChecker» {} class Even extends Frame\Rule {} new EvenChecker;", "pairs `Even` and `EvenChecker`"),
    ] {
        let (rename, deletion) = with_frame(code);
        assert!(rename.contains(evidence) && deletion.contains(evidence), "{code}: {rename} | {deletion}");
    }
}

#[test]
fn a_name_can_come_from_a_pattern_a_property_a_constant_or_a_tag() {
    let packages = [
        MANIFEST,
        (
            "vendor/acme/frame/src/Tool.php",
            r"<?php namespace Frame; class Tool { protected $prefix = 'on';
                function hooks() { return preg_grep('/^hook[A-Z]/', get_class_methods($this)); }
                function fire($event) { $method = $this->prefix . ucfirst($event); $this->$method(); }
                function table() { return constant(static::class . '::TABLE'); }
                function fuel() { return get_object_vars($this)['fuel']; }
            }",
        ),
        (
            "vendor/acme/frame/src/Rack.php",
            r"<?php namespace Frame; class Rack { const HOOK = 'setUpShelf';
                static function plug($any) { $any->{self::HOOK}(); }
                static function read($any, $field) { $method = 'get' . ucfirst($field); return $any->$method(); }
                function all($any) { foreach (get_class_methods($any) as $one) { str_starts_with($one, 'filter'); } }
                function routes($any) { foreach ((new \ReflectionObject($any))->getMethods() as $one) { f($one, '@route'); } }
            }",
        ),
    ];
    let tool = |member: &str| format!(r"<?php class Kiln extends Frame\Tool {{ {member} }} new Kiln;");
    let handed = |member: &str| format!(r"<?php class Pot {{ {member} }} Frame\Rack::read(new Pot, 'wet_weight');");
    for (code, evidence) in [
        (tool("function «hookSave»() {}"), "Tool.php:2"),
        (tool("function «onPing»() {}"), "Tool.php:3"),
        (tool("const «TABLE» = 'kilns';"), "Tool.php:4"),
        (tool("protected $«fuel»;"), "Tool.php:5"),
        (handed("function «setUpShelf»() {}"), "Rack.php:2"),
        (handed("function «getWetWeight»() {}"), "Rack.php:3"),
        (handed("function «filterDust»() {}"), "Rack.php:4"),
        (handed("/** @route /pot */ function «show»() {}"), "Rack.php:5"),
    ] {
        let (rename, deletion) = reasons(("main.php", &code), &packages);
        assert!(rename.contains(evidence) && deletion.contains(evidence), "{code}: {rename} | {deletion}");
    }
    let others =
        ["function «getHeight»() {}", "/** @return int */ function «show»() {}", "public $«size»;"].map(handed);
    for code in others.into_iter().chain(["const «SIZE» = 1;", "protected $«heat»;"].map(tool)) {
        assert_eq!(reasons(("main.php", &code), &packages), Default::default(), "{code}");
    }
}

#[test]
fn a_name_that_is_made_from_the_class_stops_only_its_rename() {
    for (code, evidence) in [
        (r"class «Kiln» extends Frame\Model {}", "`Frame\\Model::table` makes a name from the class's"),
        (r"trait «Glazes» { function bootGlazes() {} } class Kiln extends Frame\Model { use Glazes; }", "Model.php:9"),
        (r"class «Even» extends Frame\Rule {} class EvenChecker {}", "pairs `EvenChecker` and `Even`"),
        ("class «Kiln» { function label() { return (new ReflectionClass($this))->getShortName(); } }", "`Kiln::label`"),
    ] {
        let (rename, deletion) = with_frame(code);
        assert!(rename.contains(evidence) && deletion.is_empty(), "{code}: {rename} | {deletion}");
    }
}

#[test]
fn a_namespace_in_which_a_package_looks_for_classes_does_not_move_unasked() {
    let reasons = |old: &str, new: &str, others: &[(&str, &str)]| {
        let policy = ("policy.php", "<?php namespace Policies; class KilnPolicy {}");
        let own = [policy, ("app/Listeners/Ring.php", "<?php namespace Listeners; class Ring {}")];
        let request = Request::MoveNamespace { old: old.to_owned(), new: new.to_owned() };
        let change = Project::of(&[&own, others].concat()).change(request).unwrap();
        Vec::from_iter(change.uncertain.into_iter().map(|place| place.reason)).join("; ")
    };
    assert!(reasons("Policies", "Rules", &FRAME).contains("Bus.php:7"));
    assert_eq!(reasons("Listeners", "Bells", &FRAME), "");
    let laravel = [("composer.json", r#"{"require": {"laravel/framework": "^11"}}"#)];
    assert!(reasons("Listeners", "Bells", &laravel).contains("Laravel finds"));
}

#[test]
fn a_class_that_a_package_scans_for_can_be_renamed_and_not_deleted() {
    let (rename, deletion) = with_frame(r"class «Fire» extends Frame\Task {}");
    assert!(rename.is_empty() && deletion.contains("Task.php:2"), "{rename} | {deletion}");
}

#[test]
fn a_router_and_a_method_that_reads_its_own_name_are_uncertain() {
    let router = r"function route($page, $action) { $class = 'App\\' . $page; (new $class)->ACTION(); }";
    check(&format!("namespace App; class Blog {{ function «show»() {{}} }} {}", router.replace("ACTION", "‹$action›")));
    check(&format!("namespace Lib; class Blog {{ function «show»() {{}} }} {}", router.replace("ACTION", "$action")));
    check("class A { function «go»() { ask(‹__FUNCTION__›); throw new Exception('No ' . __FUNCTION__); } }");
}

#[test]
fn what_no_convention_fits_goes_through() {
    for code in [
        r"class Kiln extends Frame\Model { function «isHot»(): bool {} } new Kiln;",
        r"class Kiln extends Frame\Model { function «scoped»() {} } new Kiln;",
        r"class Kiln extends Frame\Model { private function «scopeHot»() {} }",
        r"class «Kiln» extends Frame\Model { protected $table = 'kilns'; }",
        r"class «Kiln» extends Frame\Model { function table() { return 'kilns'; } }",
        r"abstract class «Base» extends Frame\Model {}",
        r"class «Even» extends Frame\Rule {}",
        r"class «Even» extends Frame\Rule { function checker() {} } class EvenChecker {}",
        r"class «EvenChecker» {} class Even {} new EvenChecker;",
        "class Job { function «toMail»() {} } new Job;",
        "namespace Models; class Kiln { function «cool»() {} } new Kiln;",
        "class Job { function «boot»() {} } new Job;",
        r"class Job { function «polish»() {} } (new Frame\Bus)->send(new Job);",
        r"class Job { function «getName»() {} } (new Frame\Bus)->send(new Job);",
        r"class Job { function «recover»() {} } (new Job)->recover(); (new Frame\Bus)->send(new Job);",
    ] {
        assert_eq!(with_frame(code), Default::default(), "{code}");
    }
}

#[test]
fn a_computed_global_name_is_uncertain_where_it_fits_and_is_taken_for_a_name() {
    check(
        "class «Kiln_Form_Edit» {} function f($n) { $c = ‹'Kiln_Form_' . $n›; new $c; } function g($n) { return 'Kiln_' . $n; }",
    );
    check("class «SaveHandler» {} class Save {} function f($c, $all) { $all->get(‹get_class($c) . 'Handler'›); }");
    check(r"namespace App; class «Edit» {} class F { const IN = 'App\\'; function f($n) { return ‹self::IN . $n›; } }");
    check(
        "function «kilns_cron»() {} function f($m) { $hook = ‹\"{$m}_cron\"›; $hook(); } function g($k) { get('kilns_' . $k); }",
    );
    check("function «kilns_cron»() {} function f($m, $h) { function_exists(‹$m . '_' . $h›); }");
    check("function «kilns_cron»() {} «kilns_cron»(); function f($m, $h) { function_exists($m . '_' . $h); }");
    check("const «SIZE_BIG» = 1; function f($n) { return constant(‹sprintf('SIZE_%s', $n)›); }");
}

#[test]
fn a_computed_call_that_cannot_reach_the_method_is_not_listed() {
    let page = |first: &str, second: &str, call: &str| {
        check(&format!(
            "class Page {{ function {first}() {{}} function {second}() {{}}
                function block($name) {{ $this->run('block_' . $name); }}
                private function run(string $method) {{ $this->{call}(); }} }}"
        ));
    };
    page("«title»", "block_top", "$method");
    page("«block_top»", "title", "‹$method›");
    check(
        "class A { function «go»($far) {} } function f(A $a, $m, $all) { $a->$m(); $a->‹$m›(1); $a->‹$m›(...$all); }",
    );
    check(
        "class A { private function «go»() {} function f($m) { $this->‹$m›(); } } class B { function f(A $a, $m) { $a->$m(); } }",
    );
    check(
        "class A { function «go»() {} } class B { public A $a; function __call($m, $all) { $this->a->$m(...$all); } } (new B)->‹go›();",
    );
}

#[test]
fn code_in_a_string_is_uncertain_and_a_message_is_not() {
    check("class A { function «go»() {} } eval('class B extends A { function ‹go›() {} }');");
    check("class «A» {} eval('class B extends ‹A› { function f(‹A› $a) {} }');");
    check("class A { function «go»() {} } throw new LogicException(sprintf('Call A::go() before %s.', 1));");
    check("class «A» {} trigger_error('Since 2, A::go() is deprecated.');");
}

#[test]
fn code_in_a_file_of_any_ending_is_uncertain() {
    let method = "<?php namespace App; class Clock { function «tick»() {} }";
    for (symbol, path, text) in [
        (method, "a.test", "--DATA--\n$clock->‹tick›(); tick"),
        (method, "a.stub", "<?php class B extends Clock { function ‹tick›() {} }"),
        (method, "a.neon", "code: $clock->‹tick›()"),
        (method, "a.blade.php", "@foreach($clock->‹tick›() as $one) tick @endforeach"),
        (method, "a.c", "clock->tick(); other::tick();"),
        (method, "a.js", "clock.tick();"),
        ("<?php namespace App; class «Clock» {}", "a.phpt", "--FILE--\n<?php namespace App; new ‹Clock›;"),
        ("<?php namespace App; function «tick»() {}", "a.phpt", "--FILE--\n<?php namespace App; ‹tick›();"),
        ("<?php function «tick»() {}", "a.py", "tick()"),
    ] {
        Project::of(&[("src/Clock.php", symbol), (path, text)]).check();
    }
}

#[test]
fn a_guard_stands_in_where_no_source_spells_the_convention() {
    let laravel =
        [("composer.json", r#"{"require": {"laravel/framework": "^11"}}"#), ("vendor/laravel/framework/A.php", "")];
    let uninstalled = [("composer.json", r#"{"require": {"cakephp/cakephp": "^5"}}"#)];
    let drupal = [("kilns/kilns.info.yml", "type: module")];
    let autoloader = [("main.php", "<?php spl_autoload_register('load');")];
    for (symbol, marker, stops_rename, stops_deletion) in [
        (("app/Console/Commands/Fire.php", "<?php class «Fire» {}"), &laravel[..], false, true),
        (("app/View/Components/Alert.php", "<?php class «Alert» {}"), &laravel, true, true),
        (("app/Provider.php", "<?php class Provider { function «boot»() {} }"), &laravel, true, true),
        (("app/Provider.php", "<?php class Provider { function «other»() {} }"), &laravel, false, false),
        (("src/Kilns.php", r"<?php class «Kilns» extends Cake\Table {} new Kilns;"), &uninstalled, true, false),
        (("src/Kiln.php", "<?php class Kiln { function «view»() {} }"), &uninstalled, true, true),
        (("src/Kiln.php", "<?php class Kiln { function «view»() {} } (new Kiln)->view();"), &uninstalled, false, false),
        (("kilns/kilns.module", "<?php function «kilns_cron»() {}"), &drupal, true, true),
        (("kilns/kilns.module", "<?php function «kilns_count»() {} kilns_count();"), &drupal, false, false),
        (("class-guest-card.php", "<?php class «Guest_Card» {}"), &autoloader, true, false),
    ] {
        let (rename, deletion) = reasons(symbol, marker);
        assert_eq!((!rename.is_empty(), !deletion.is_empty()), (stops_rename, stops_deletion), "{symbol:?}");
        assert_eq!(reasons(symbol, &[]), Default::default(), "{symbol:?}");
    }
    let (rename, deletion) =
        reasons(("Memo.php", r"<?php class Memo { static function «load»(Gone\Rules $all) {} }"), &[]);
    let pair = "<?php class «Even» extends Rule {} class EvenChecker extends RuleChecker {}";
    assert!(reasons(("main.php", pair), &[]).0.contains("may pair it with `EvenChecker`"));
    assert_eq!(reasons(("main.php", &pair.replace("RuleChecker", "Checker")), &[]), Default::default());
    assert!(rename.contains(r"`Gone\Rules` is not installed") && rename == deletion);
}

#[test]
fn a_package_that_is_installed_outside_vendor_is_read() {
    let installed = r#"{"packages": [{"name": "acme/frame", "install-path": "../../web/core"}]}"#;
    let others =
        [(".gitignore", "/web/core"), ("vendor/composer/installed.json", installed), ("web/core/Model.php", MODEL.1)];
    let (rename, _) =
        reasons(("Kiln.php", r"<?php class Kiln extends Frame\Model { function «scopeHot»() {} }"), &others);
    assert!(rename.contains("web/core/Model.php:2"), "{rename}");
}
