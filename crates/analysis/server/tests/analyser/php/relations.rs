use php_serena_analyser::protocol::{Relation, Reply, Request};

use super::project::Project;

#[track_caller]
fn check(relation: Relation, code: &str, expected: &[&str]) {
    assert_eq!(Project::script(code).related(relation), expected);
}

const LIGHTS: &str = "
    interface Light { function on(); }
    class Lamp implements Light { function on() {} }
    class Torch implements Light { function on() {} }
    class Spot extends Lamp { function on() {
        parent::on();
    } }
    function any(Light $light) { $light->on(); }
    function lamp(Lamp $lamp) { $lamp->on(); }
    function torch(Torch $torch) { $torch->on(); }
    function spot(Spot $spot) { $spot->on(); }
    /** @see Lamp::on() */
    function untyped($thing) { $thing->on(); }";

#[test]
fn a_caller_is_a_call_that_can_run_this_body() {
    let callers_in = |declaration: &str| {
        let marked =
            LIGHTS.replace(&format!("{declaration} {{ function on"), &format!("{declaration} {{ function «on»"));
        let lines = Project::script(&marked).related(Relation::Callers);
        lines.iter().map(|line| line.split(": ").next().unwrap().to_owned()).collect::<Vec<_>>()
    };
    assert_eq!(callers_in("Lamp implements Light"), ["Spot::on", "any", "lamp", "?"]);
    assert_eq!(callers_in("Spot extends Lamp"), ["any", "lamp", "spot", "?"]);
    assert_eq!(callers_in("interface Light"), ["Spot::on", "any", "lamp", "torch", "spot", "?"]);
}

#[test]
fn imports_and_docblocks_call_nothing() {
    let code = "namespace A { function «slug»() {} }
        namespace B { use function A\\slug;
        slug();
        /** @see slug() */ class Page { function url() {
            return slug(...);
        } } }";
    check(Relation::Callers, code, &[": slug();", "B\\Page::url: return slug(...);"]);
}

#[test]
fn callees_come_in_order_and_what_is_not_followed_is_named() {
    let code = "function helper() {} class Plain {} class Tag { function __construct() {} }
        class Box extends Absent { function own() {} #[Tag] function «run»($thing, Gone $gone, $name) {
            helper(strlen(''), new stdClass);
            new Plain;
            array_map([$this, 'own'], [$this, 'text']);
            $gone->away();
            $thing->any();
            $this->inherited();
            $this->$name();
        } }";
    let expected = [
        "helper: helper(strlen(''), new stdClass);",
        "Plain::__construct: new Plain;",
        "Box::own: array_map([$this, 'own'], [$this, 'text']);",
        "Gone::away: $gone->away();",
        "?: $thing->any();",
        "?: $this->inherited();",
        "?: $this->$name();",
    ];
    check(Relation::Callees, code, &expected);
}

#[test]
fn types_have_their_direct_relatives() {
    let code = "
        trait Saves {}
        class «Box» extends Absent implements Countable { use Saves; }
        class Crate extends Box {}
        class Chest extends Crate {}
        new class extends Box {};";
    check(Relation::Supertypes, code, &["Absent", "Countable", "Saves: trait Saves {}"]);
    check(
        Relation::Subtypes,
        code,
        &["Crate: class Crate extends Box {}", "class@anonymous: new class extends Box {};"],
    );
}

#[test]
fn a_dependencys_type_has_the_subtypes_that_come_through_its_others() {
    let mut project = Project::of(&[
        ("vendor/a/b/Voter.php", "<?php interface «Voter» {}"),
        ("vendor/a/b/Base.php", "<?php abstract class Base implements Voter {}"),
        ("own.php", "<?php\nclass Own extends Base {}\nclass Child extends Own {}"),
    ]);
    assert_eq!(project.related(Relation::Subtypes), ["Own: class Own extends Base {}"]);
}

#[test]
fn a_name_is_located_as_php_would_find_it() {
    let project = Project::of(&[
        ("a.php", "<?php namespace App; class Lamp extends \\Lib\\Base { public $watts; }"),
        ("vendor/a/b/Base.php", "<?php namespace Lib; class Base { function render() {} }"),
        ("vendor/a/b/Lamp.php", "<?php namespace Lib; class Lamp {}"),
    ]);
    let locate = |name: &str| {
        let Reply::Located(located) = project.index.answer(Request::Locate(name.to_owned())).unwrap() else { panic!() };
        let declarations = located.declarations.iter().map(|(path, name_path)| format!("{path} {name_path}"));
        declarations.chain(located.members).collect::<Vec<_>>()
    };
    assert_eq!(locate("lamp"), ["a.php Lamp"]);
    assert_eq!(locate("\\Lib\\Lamp"), ["vendor/a/b/Lamp.php Lamp"]);
    assert_eq!(locate("App\\Lamp::RENDER"), ["vendor/a/b/Base.php Base/render"]);
    assert_eq!(locate("Lamp::watts"), ["a.php Lamp/$watts"]);
    assert_eq!(locate("Lamp::wats"), ["Lamp::$watts", "Lamp::render"]);
}
