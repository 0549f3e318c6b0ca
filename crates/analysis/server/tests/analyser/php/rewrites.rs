use php_serena_analyser::protocol::{Request, Rewrite};
use proptest::prelude::*;

use super::project::Project;

const LIBRARY: &str = "<?php namespace Lib { class Clock {} class Zone {} function tick() {} }
    namespace Other { class Zone {} } namespace App { class Neighbour {} }";

fn rewrite(code: &str, rewrite: Rewrite) -> Result<String, String> {
    let mut project = Project::of(&[("a.php", code), ("library.php", LIBRARY)]);
    project.rewritten(rewrite).map(|(texts, _)| texts["a.php"].clone())
}

fn add(code: &str, name: &str, alias: Option<&str>) -> Result<String, String> {
    rewrite(code, Rewrite::AddImport { file: "a.php".into(), name: name.into(), alias: alias.map(Into::into) })
}

fn remove(code: &str, name: Option<&str>) -> Result<String, String> {
    rewrite(code, Rewrite::RemoveImport { file: "a.php".into(), name: name.map(Into::into) })
}

#[test]
fn an_import_goes_where_it_keeps_the_order() {
    let code = "<?php\nnamespace App;\n\nuse A\\B;\nuse M\\N;\n\nnew Clock;\n";
    assert_eq!(add(code, "Clock", None).unwrap(), code.replace("use M", "use Lib\\Clock;\nuse M"));
    assert_eq!(add(code, "function tick", None).unwrap(), code.replace("N;", "N;\nuse function Lib\\tick;"));
    assert_eq!(add(code, "\\Other\\Zone", Some("Z")).unwrap(), code.replace("N;", "N;\nuse Other\\Zone as Z;"));
    assert_eq!(add(code, "A\\B", None).unwrap(), code);
    assert_eq!(
        add("<?php\nnamespace App;\n\nf();", "Clock", None).unwrap(),
        "<?php\nnamespace App;\n\nuse Lib\\Clock;\n\nf();"
    );
}

#[test]
fn an_import_never_changes_what_a_name_means() {
    let code = "<?php namespace App; use A\\B; class Own {} new Neighbour;";
    for (name, reason) in [
        ("X\\B", "`B` means `A\\B` in `a.php`; give an `alias`"),
        ("X\\own", "`own` means `App\\Own` in `a.php`; give an `alias`"),
        ("X\\Neighbour", "`Neighbour` means `App\\Neighbour` in `a.php`; give an `alias`"),
        ("Zone", "`Zone` can be `\\Lib\\Zone` or `\\Other\\Zone`; give its full name"),
        ("Nowhere", "nothing in the project or its installed packages is called `Nowhere`; give its full name"),
        ("X\\Y; echo 1", "`use X\\Y; echo 1;` is not a valid import"),
    ] {
        assert_eq!(add(code, name, None).unwrap_err(), reason);
    }
}

#[test]
fn only_unused_imports_are_removed() {
    let code =
        "<?php\nnamespace App;\n\nuse A\\Gone;\nuse A\\{One, Kept, Two, Three};\nuse A\\Mapping as ORM;\nuse A\\Doc;
/** @ORM\\Entity @phpstan-import-type Row from Doc */\nnew kept($Gone, 'Gone'); // Gone\n";
    assert_eq!(
        remove(code, None).unwrap(),
        code.replace("use A\\Gone;\n", "").replace("One, Kept, Two, Three", "Kept")
    );
    assert_eq!(remove(code, Some("A\\Two")).unwrap(), code.replace("Two, ", ""));
    assert_eq!(remove(code, Some("Kept")).unwrap_err(), "`Kept` is used at `a.php:9`");
    assert_eq!(remove(code, Some("Absent")).unwrap_err(), "`a.php` does not import `Absent`");
    assert_eq!(remove("<?php\r\n\r\nuse A;\r\nuse B;\r\n\r\nf();", None).unwrap(), "<?php\r\n\r\nf();");
    assert_eq!(remove("<?php use A\\B ?>text", None).unwrap(), "<?php  ?>text");
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: proptest::test_runner::RngSeed::Fixed(1), cases: 64, ..Default::default() })]

    #[test]
    fn a_list_of_imports_keeps_exactly_the_used(used: [bool; 4], form in 0..3_usize) {
        let names = ["A", "B", "C", "D"];
        let statement = |names: &[&str]| match form {
            _ if names.is_empty() => String::new(),
            0 => format!("use X\\{{{}}};\n", names.join(", ")),
            1 => format!("use X\\{{\n    {},\n}};\n", names.join(",\n    ")),
            _ => format!("use X\\{};\n", names.join(", X\\")),
        };
        let kept: Vec<&str> = names.into_iter().zip(used).filter(|(_, used)| *used).map(|(name, _)| name).collect();
        let body: String = kept.iter().map(|name| format!("new {name};")).collect();
        let after = remove(&format!("<?php\n{}{body}", statement(&names)), None).unwrap();
        prop_assert_eq!(after, format!("<?php\n{}{body}", statement(&kept)));
    }
}

fn implement(class: &str, interface: Option<&str>) -> Result<String, String> {
    let contract = "<?php namespace Lib; use Other\\Zone; const FAST = 1;
interface Timer extends \\Countable {
    const DEFAULT = 1;
    /** A function. */
    #[Marked] static function at(?Zone $zone = null, int $mode = self::DEFAULT, $speed = FAST): static;
    function &join(self|Clock ...$others): Clock;
}
abstract class Base { abstract protected function step(); function count(): int { return 0; } }";
    let mut project = Project::of(&[("a.php", class), ("contract.php", contract), ("library.php", LIBRARY)]);
    let (position, name) = project.symbol.clone();
    let rewrite = Rewrite::ImplementMethods { position, name, interface: interface.map(Into::into) };
    let body = "throw new \\LogicException(__METHOD__ . ' is not implemented');";
    project.rewritten(rewrite).map(|(texts, _)| texts["a.php"].replace(body, "…"))
}

#[test]
fn missing_methods_are_spelled_for_the_class_that_gets_them() {
    let class = "<?php\nnamespace App;\n\nuse Lib\\Base;\nuse Lib\\Zone;\n\nclass «Watch» extends Base // {\n{\n\tpublic $a;\n}\n";
    let expected = "<?php\nnamespace App;\n\nuse Lib\\Base;\nuse Lib\\Clock;\nuse Lib\\Timer;\nuse Lib\\Zone;\n
class Watch extends Base implements Timer // {\n{\n\tpublic $a;\n
\tprotected function step()\n\t{\n\t\t…\n\t}\n
\tpublic static function at(?\\Other\\Zone $zone = null, int $mode = Timer::DEFAULT, $speed = \\Lib\\FAST): static\n\t{\n\t\t…\n\t}\n
\tpublic function &join(Timer|Clock ...$others): Clock\n\t{\n\t\t…\n\t}\n}\n";
    assert_eq!(implement(class, Some("Timer")).unwrap(), expected);
    assert_eq!(
        implement("<?php\nenum «Size»: int implements Countable {}", None).unwrap(),
        "<?php\nenum Size: int implements Countable {\n    public function count(): int\n    {\n        …\n    }\n}"
    );
    assert_eq!(implement("<?php class «A» {}", Some("Clock")).unwrap_err(), "`Lib\\Clock` is no interface");
    assert_eq!(
        implement("<?php trait «A» {}", None).unwrap_err(),
        "`A` is no class or enum, and so implements nothing"
    );
}

const MANIFEST: &str = r#"{"autoload": {"psr-4": {"App\\": "src/"}}}"#;

fn shop(user: &str) -> Project {
    Project::of(&[
        ("composer.json", MANIFEST),
        ("src/Shop.php", "<?php namespace App; class Shop {}"),
        ("src/Shop/Lamp.php", "<?php namespace App\\Shop; class Lamp extends Theirs { use Parts\\Bulb; }"),
        ("src/Shop/Parts/Bulb.php", "<?php namespace App\\Shop\\Parts; trait Bulb {}"),
        ("src/Hall/Lamp.php", "<?php namespace App\\Hall; class Lamp {}"),
        ("vendor/a/b/Theirs.php", "<?php namespace App\\Shop; class Theirs {}"),
        ("user.php", user),
    ])
}

fn move_shop(new: &str) -> Request {
    Request::MoveNamespace { old: "App\\Shop".into(), new: new.into() }
}

#[test]
fn a_namespace_moves_with_its_files_and_every_way_into_it() {
    for (before, after) in [
        ("use App\\Shop\\Lamp as L; new L;", "use App\\A\\Store\\Lamp as L; new L;"),
        ("use App\\Shop\\{Lamp, Parts\\Bulb};", "use App\\A\\Store\\{Lamp, Parts\\Bulb};"),
        ("use App\\{Shop\\Lamp, Shop};", "use App\\A\\Store\\Lamp;\nuse App\\Shop;"),
        ("use App\\Shop; new Shop; new Shop\\Lamp;", "use App\\Shop; new Shop; new App\\A\\Store\\Lamp;"),
        ("namespace App; new Shop\\Lamp; new Shop;", "namespace App; new A\\Store\\Lamp; new Shop;"),
        (
            "/** @var \\App\\Shop\\Lamp $a */ new \\App\\Shop\\Theirs;",
            "/** @var \\App\\A\\Store\\Lamp $a */ new \\App\\Shop\\Theirs;",
        ),
        (
            r"f('App\Shop\Lamp::on', 'App\Shopping\X', 'App\Shop');",
            r"f('App\A\Store\Lamp::on', 'App\Shopping\X', 'App\Shop');",
        ),
    ] {
        let (texts, plan) = shop(&format!("<?php {before}")).changed(move_shop("App\\A\\Store")).unwrap();
        assert_eq!(texts["user.php"], format!("<?php {after}"));
        assert_eq!(
            texts["src/Shop/Lamp.php"],
            "<?php namespace App\\A\\Store; class Lamp extends \\App\\Shop\\Theirs { use Parts\\Bulb; }"
        );
        assert_eq!(plan.moves.values().collect::<Vec<_>>(), ["src/A/Store/Lamp.php", "src/A/Store/Parts/Bulb.php"]);
        assert_eq!(plan.uncertain, []);
    }
}

#[test]
fn a_computed_name_is_uncertain_and_a_prefix_follows_its_namespace() {
    let (_, plan) = shop(r"<?php f('App\\Shop\\' . $a);").changed(move_shop("App\\Store")).unwrap();
    assert_eq!(plan.uncertain[0].replacement.as_deref(), Some(r"App\\Store"));
    let (texts, plan) = shop("").changed(Request::MoveNamespace { old: "App".into(), new: "Acme".into() }).unwrap();
    assert!(plan.moves.is_empty() && texts["composer.json"].contains(r#""Acme\\": "#), "{plan:?}");
}

#[test]
fn a_namespace_does_not_move_where_it_would_break() {
    for (new, reason) in [
        ("App\\Hall", "the name `App\\Hall\\Lamp` is taken in `src/Hall/Lamp.php`"),
        ("Acme", "no PSR-4 prefix in `composer.json` covers `Acme\\Lamp`, so it could not be loaded"),
        ("App\\1", "`App\\1` is not a valid name for a namespace"),
    ] {
        assert_eq!(shop("").changed(move_shop(new)).err().as_deref(), Some(reason));
    }
    let absent = Request::MoveNamespace { old: "App\\Sho".into(), new: "App\\X".into() };
    assert_eq!(
        shop("").changed(absent).err().as_deref(),
        Some("no file of the project is in the namespace `App\\Sho`")
    );
}
