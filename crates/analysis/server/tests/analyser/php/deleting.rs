use super::project::Project;

/// What stands against deleting the symbol.
fn reasons(code: &str) -> Vec<String> {
    let findings = Project::script(code).deletion();
    let uses = findings.certain.iter().map(|_| "a use".to_owned());
    uses.chain(findings.uncertain.iter().map(|uncertain| uncertain.reason.clone()))
        .chain(findings.obstacles.clone())
        .collect()
}

#[test]
fn what_only_uses_itself_can_go() {
    for code in [
        "class A { function «go»() { $this->go(); } }",
        "class «A» { static function make(): A { return new self; } }",
        "class A { const «B» = 'B'; }",
        "interface I { function «go»(); } class A implements I { function go() {} }",
    ] {
        assert_eq!(reasons(code), [""; 0], "{code}");
    }
}

#[test]
fn what_is_needed_without_being_named_stays() {
    for (code, reason) in [
        (
            "class A extends P { function «go»() {} } class P { function go() {} } function f(P $p) { $p->go(); }",
            "a use",
        ),
        ("class A implements I { function «go»() {} } interface I { function go(); }", "`I::go` requires it"),
        ("class A { function «__toString»() {} }", "PHP itself calls `__toString`"),
        ("class A extends Gone { function «go»() {} }", "`Gone` is not installed, and may require it"),
        (
            "class A { function «go»() {} } class B extends A { #[Override] function go() {} }",
            "`B::go` overrides it with `#[Override]`",
        ),
        ("class A { #[Valid] function «go»() {} }", "whatever reads its attribute `Valid` may use it"),
        (
            "class A { function __construct(private $«a») {} }",
            "it is also a parameter that the constructor's callers pass",
        ),
        ("enum E: int { case «A» = 1; } E::from(1);", "`E::from()` in `main.php` may give it"),
        ("class ATest extends TestCase { function «testIt»() {} } class TestCase {}", "PHPUnit runs it as a test"),
        ("class A { function «onSave»() {} function f($e) { $this->{\"on$e\"}(); } }", "the name is computed"),
    ] {
        assert_eq!(reasons(code), [reason], "{code}");
    }
}

#[test]
fn a_file_goes_only_with_its_only_class() {
    let fills_file = |code: &str| Project::script(code).deletion().extent.unwrap().fills_file;
    assert!(fills_file("declare(strict_types=1); namespace N; use B; class «A» {}"));
    assert!(!fills_file("class «A» {} register();"));
    assert!(!fills_file("class «A» {} function f() {}"));
}
