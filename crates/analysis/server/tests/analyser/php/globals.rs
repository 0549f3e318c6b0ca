use super::project::{Project, check, refused};

const COMPOSER: (&str, &str) = ("composer.json", r#"{"autoload": {"psr-4": {"App\\": "src/"}}}"#);

#[test]
fn a_class_follows_in_code_docblocks_and_strings() {
    check(
        r#"namespace App; class «Pen» {}
        /** @param array{Pen: «Pen», b?: list<\App\«Pen»>} $a A Pen.
          * @Mapped(target=«Pen»::class) */
        function f(«pen» $a) { try {} catch (namespace\«Pen») {} return ['App\«Pen»', "\\App\\«Pen»::make", 'an ‹App\Pen› p', '‹Pen›', 'a Pen', 'Other\Pen']; }"#,
    );
}

#[test]
fn a_functions_name_in_a_string_is_certain_where_a_callable_is_wanted() {
    check(
        "function «tidy»() {} array_map('«tidy»', []); function_exists('«tidy»'); strlen('‹tidy›'); $row['tidy']; [new A, 'tidy'];",
    );
    check("define('«MOST»', 1); echo «MOST», defined('«MOST»'), most;");
}

#[test]
fn a_computed_class_name_is_uncertain() {
    check(
        r"namespace App\Job; class «SendJob» {} new (‹'App\\Job\\' . $kind . 'Job'›); new ('App\\Job\\' . $kind . 'Task');",
    );
}

#[test]
fn every_other_name_keeps_its_meaning() {
    let user = "<?php namespace B; use A\\Pen; new Pen; new Quill; new Pen\\Part;";
    let mut project = Project::of(&[("a.php", "<?php namespace A; class «Pen» {}"), ("b.php", user)]);
    assert_eq!(
        project.renamed("Quill").0["b.php"],
        "<?php namespace B; use A\\Quill as Pen; new Pen; new Quill; new \\A\\Pen\\Part;"
    );

    let mut project = Project::script("namespace A; function «size»() { return strlen(size()); }");
    assert_eq!(
        project.renamed("strlen").0["main.php"],
        "<?php namespace A; function strlen() { return \\strlen(strlen()); }"
    );
}

#[test]
fn a_class_moves_with_its_file_and_gains_imports() {
    let pen = "<?php\nnamespace App\\Tool;\n\nclass «Pen» extends Base { const A = Sub\\B::C; function f() { own(); strlen(''); } }";
    let mut project = Project::of(&[
        ("src/Tool/Pen.php", pen),
        ("src/Tool/Base.php", "<?php\nnamespace App\\Tool;\n\nclass Base { const A = Pen::A; } function own() {}"),
        ("main.php", "<?php\nuse App\\Tool\\{Base, Pen};\nrequire __DIR__ . '/src/Tool/Pen.php';"),
        COMPOSER,
    ]);
    let (files, change) = project.renamed("App\\Desk\\Quill");
    assert_eq!(change.moves["src/Tool/Pen.php"], "src/Desk/Quill.php");
    assert_eq!(
        files["src/Tool/Pen.php"],
        "<?php\nnamespace App\\Desk;\n\nuse App\\Tool\\Base;\n\n\
         class Quill extends Base { const A = \\App\\Tool\\Sub\\B::C; function f() { \\App\\Tool\\own(); strlen(''); } }"
    );
    assert_eq!(
        files["src/Tool/Base.php"],
        "<?php\nnamespace App\\Tool;\n\nuse App\\Desk\\Quill;\n\nclass Base { const A = Quill::A; } function own() {}"
    );
    assert_eq!(
        files["main.php"],
        "<?php\nuse App\\Tool\\{Base};\nuse App\\Desk\\Quill;\nrequire __DIR__ . '/src/Desk/Quill.php';"
    );
    let outside = "no PSR-4 prefix in `composer.json` covers `Other\\Pen`, so it could not be loaded";
    assert_eq!(project.rename("Other\\Pen").err().as_deref(), Some(outside));
}

#[test]
fn of_two_applications_with_one_class_name_only_the_nearer_changes() {
    Project::of(&[
        ("one/src/Kernel.php", "<?php class «Kernel» {}"),
        ("one/bin/run.php", "<?php new «Kernel»;"),
        ("two/src/Kernel.php", "<?php class Kernel {}"),
        ("two/bin/run.php", "<?php new Kernel;"),
        ("both.php", "<?php new ‹Kernel›;"),
    ])
    .check();
}

#[test]
fn a_taken_or_invalid_name_is_refused() {
    refused("class «A» {} class B {}", "b", "the name is taken by `B` in `main.php`");
    refused("function «f»() {}", "strlen", "the name is taken by `strlen` in `PHP`");
    refused("use X\\B; class «A» {}", "B", "the name is taken by the import of `X\\B` in `main.php`");
    for name in ["list", "int", "1a", "a b", "", "A\\\\B"] {
        refused("class «A» {}", name, &format!("`{name}` is not a valid name for `A`"));
    }
    let shared = "`A` shares `main.php` with other declarations, and must first get a file of its own";
    refused("class «A» {} class B {}", "N\\A", shared);
}

#[test]
fn a_new_import_comes_before_the_first_use() {
    for (before, after) in [
        ("<?php namespace M; new Door; use O\\T;", "<?php namespace M;\nuse N\\Door; new Door; use O\\T;"),
        ("<?php namespace M ?> <?= new Door ?>", "<?php namespace M;\n\nuse N\\Door; ?> <?= new Door ?>"),
    ] {
        let mut project = Project::of(&[("M/Door.php", "<?php namespace M; class «Door» {}"), ("M/u.php", before)]);
        assert_eq!(project.renamed("N\\Door").0["M/u.php"], after);
    }
}

#[test]
fn a_file_follows_a_name_with_underscores() {
    let mut project = Project::of(&[("lib/Old/Thing.php", "<?php class «Old_Thing» {}")]);
    assert_eq!(
        project.renamed("Old_Big_Stuff").1.moves.values().next().map(String::as_str),
        Some("lib/Old/Big/Stuff.php")
    );
}
