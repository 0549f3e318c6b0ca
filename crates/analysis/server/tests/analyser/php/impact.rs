use php_serena_analyser::protocol::{Impact, Reply, Request};

use super::project::Project;

const LAMP: &str = "<?php class Lamp implements Light { function on(int $level) { return 1; } }";
const FILES: [(&str, &str); 8] = [
    ("Lamp.php", LAMP),
    ("Light.php", "<?php interface Light {} trait Dims { function dim() {} }"),
    ("Spot.php", "<?php class Spot extends Lamp { function on(int $level) {} }"),
    ("Tap.php", "<?php class Tap { function on() {} function drip() { $this->on(); } }"),
    ("calls.php", "<?php function f(Lamp $lamp) { $lamp->on(1); }"),
    ("dims.php", "<?php spot()->dim();"),
    ("makes.php", "<?php function spot() { return new Spot; }"),
    ("unknown.php", "<?php $any->on(1);"),
];

/// Each of `edits` is a file, a text that it has now, and what it had there.
fn impact(files: &[(&str, &str)], edits: &[(&str, &str, &str)]) -> Impact {
    let earlier = edits.iter().map(|(path, now, before)| {
        let text = files.iter().find(|(name, _)| name == path).map_or("", |(_, text)| text);
        ((*path).to_owned(), text.replace(now, before))
    });
    let Reply::Impact(found) = Project::of(files).index.answer(Request::Impact(earlier.collect())).unwrap() else {
        panic!()
    };
    found
}

fn faults(impact: &Impact) -> Vec<(&str, bool, &str)> {
    impact.faults.iter().map(|fault| (fault.place.file.as_str(), fault.is_certain, fault.message.as_str())).collect()
}

#[test]
fn a_change_reaches_the_files_that_depend_on_it_and_no_user_of_a_namesake() {
    let suspects = |now, before| Vec::from_iter(impact(&FILES, &[("Lamp.php", now, before)]).suspects);
    assert_eq!(suspects("return 1", "return 2"), ["Lamp.php"]);
    assert_eq!(suspects("class", "final class"), ["Lamp.php", "Spot.php", "calls.php", "makes.php"]);
    assert_eq!(suspects("{ function", "{ function __construct() {} function"), suspects("class", "final class"));

    let found = impact(&FILES, &[("Lamp.php", "int $level", "")]);
    assert_eq!(Vec::from_iter(found.suspects), ["Lamp.php", "calls.php"]);
    assert_eq!(Vec::from_iter(found.heirs), ["Spot.php"]);
    assert_eq!(Vec::from_iter(found.uncertain.iter().map(|place| &place.file)), ["unknown.php"]);
}

#[test]
fn a_whole_rename_leaves_no_suspect() {
    let renamed = |path| (path, "on(", "light(");
    let found = impact(&FILES, &["Lamp.php", "Spot.php", "calls.php", "unknown.php"].map(renamed));
    assert_eq!((found.suspects.len(), found.uncertain.len(), faults(&found)), (0, 0, vec![]));

    let found = impact(&FILES, &[renamed("Lamp.php"), ("calls.php", "on(1)", "light(2)")]);
    assert_eq!(Vec::from_iter(found.suspects), ["calls.php"]);
}

#[test]
fn a_use_of_a_member_that_is_gone_is_a_fault() {
    let found = impact(&FILES, &[("Lamp.php", "{ function", "{ use Dims; function")]);
    assert_eq!(faults(&found), [("dims.php", true, "`Spot` no longer has `dim`")]);

    let files = [
        ("Door.php", "<?php class Door extends Absent { function unlock() {} function bolt() {} }"),
        ("Tin.php", "<?php class Tin { function shut() {} }"),
        ("a.php", "<?php fn (Door $door) => $door->open();"),
        ("b.php", "<?php fn (Door $door) => [$door, 'open'];"),
        ("c.php", "<?php $any->open(); $any->shut();"),
        ("d.php", "<?php stub(Door::class, 'open', ['open' => 1]);"),
        ("e.php", "<?php say('open');"),
        ("g.php", "<?php fn (Door $door) => $door->inherited();"),
        ("f.php", "<?php fn (Tin $tin) => $tin->bolt();"),
    ];
    let before = "open() {} function shut";
    let found = impact(&files, &[("Door.php", "unlock() {} function bolt", before), ("f.php", "bolt", "shut")]);
    let expected = [
        ("a.php", true, "`Door` no longer has `open`"),
        ("b.php", false, "`Door` no longer has `open`"),
        ("c.php", false, "this may use `Door::open`, which is gone"),
        ("d.php", false, "this may name `Door::open`, which is gone"),
        ("f.php", true, "`Tin` has no `bolt`"),
    ];
    assert_eq!(faults(&found), expected);
    assert_eq!(Vec::from_iter(found.namesakes), ["shut"]);
}

#[test]
fn a_template_misses_an_attribute_that_no_class_has_any_more() {
    let files = [
        ("Mug.php", "<?php class Mug { private $price; function getCost() {} function getHeight() {} }"),
        ("Tin.php", "<?php class Tin { public $size; }"),
        ("a.twig", "{{ mug.price }}"),
        ("b.twig", "{{ mug.size }} {{ price }} price"),
    ];
    let found = impact(&files, &[("Mug.php", "getCost() {} function getHeight", "getPrice() {} function getSize")]);
    assert_eq!(faults(&found), [("a.twig", false, "this may use `Mug::getPrice`, which is gone")]);
}

#[test]
fn a_class_that_is_gone_is_missed_in_strings_and_configuration_and_not_in_prose() {
    let files = [
        ("Door.php", "<?php namespace App; class Gate {}"),
        ("a.php", r"<?php make('App\\Door'); // It was App\Door."),
        ("b.yaml", r"classes: [App\Door, App\Door\Handle, Lib\App\Door]"),
        ("c.md", r"App\Door"),
    ];
    let found = impact(&files, &[("Door.php", "Gate", "Door")]);
    let message = r"this names the class `App\Door`, which is gone";
    assert_eq!(faults(&found), [("a.php", false, message), ("b.yaml", false, message)]);
}

#[test]
fn a_subtype_can_have_what_a_packages_interface_lacks() {
    let project = Project::of(&[
        ("Member.php", "<?php interface Own {} class Member implements Lib\\User, Own { function getCurrency() {} }"),
        ("vendor/a/b/User.php", "<?php namespace Lib; interface User {}"),
        ("vendor/a/b/Helper.php", "<?php namespace Lib; interface Helper {}"),
        ("vendor/a/b/Base.php", "<?php namespace Lib; abstract class Base implements Helper {}"),
        ("vendor/a/c/Question.php", "<?php namespace Lib; class Question extends Base { function ask() {} }"),
    ]);
    let asked = [r"Lib\Helper::ask", r"Lib\User::getCurrency", r"Lib\User::ask", r"Lib\User::typo", "Own::getCurrency"];
    let request = Request::InSubtypes(asked.map(str::to_owned).to_vec());
    let Reply::InSubtypes(found) = project.index.answer(request).unwrap() else { panic!() };
    assert_eq!(Vec::from_iter(found), asked[..2]);
}
