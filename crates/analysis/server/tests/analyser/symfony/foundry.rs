//! The keys that Foundry's factories take, and the types that they give.

use super::application::{Application, NOTHING};

const TEST: &str = "tests/scene.php";

fn factories(mug: &str, code: &str) -> Application {
    let factory = |name: &str| {
        format!(
            r"class {name}Factory extends \Zenstruck\Foundry\Persistence\PersistentProxyObjectFactory {{
                static function class(): string {{ return {name}::class; }}
                protected function defaults(): array {{ return ['price' => 3]; }}
            }}"
        )
    };
    Application::with(&[
        ("src/Mug.php", &format!("class Mug {{ {mug} function getPrice() {{}} }}")),
        ("src/Pot.php", "class Pot { public $price; function getPrice() {} }"),
        ("tests/MugFactory.php", &factory("Mug")),
        ("tests/PotFactory.php", &factory("Pot")),
        (TEST, code),
    ])
}

#[test]
fn keys_and_results_follow_the_factorys_class() {
    let code = "MugFactory::createOne(['price' => 1])->_real()->getPrice();
        MugFactory::createMany(2, fn () => ['price' => 1])[0]->getPrice();
        MugFactory::new(function () { return ['price' => 1]; })->with(['price' => 2])->create()->getPrice();
        foreach (MugFactory::new()->many(2)->create(['price' => 1]) as $mug) { $mug->getPrice(); }
        MugFactory::createSequence([['price' => 1]]);
        MugFactory::find(['price' => 1])->getPrice();";
    let others = code.replace("MugFactory", "PotFactory");
    for mug in
        ["private $price;", "private $price; function setPrice($price) {}", "function __construct(private $price) {}"]
    {
        let application = factories(mug, &format!("{code}{others}"));
        assert_eq!(application.rename_whole("field Mug::price", "cost"), NOTHING, "{mug}");
        application.assert_has(TEST, &(code.replace("price", "cost").replace("Price", "Cost") + &others));
        application.assert_has("tests/MugFactory.php", "['cost' => 3]");
        application.assert_has("tests/PotFactory.php", "['price' => 3]");
    }
}

#[test]
fn a_key_that_the_constructor_takes_stays_and_a_setter_is_used() {
    let application = factories("private $price; function __construct($price) {}", "");
    assert_eq!(application.rename_whole("field Mug::price", "cost"), NOTHING);
    application.assert_has("tests/MugFactory.php", "['price' => 3]");

    let application = factories("private $price; function setPrice($price) {}", "");
    assert!(!application.can_delete("Mug::setPrice"));
    assert!(application.can_delete("Mug::getPrice"));
}
