//! The files that `asset()` and the import map name.

use proptest::prelude::*;

use super::application::{Application, NOTHING};
use super::plans::{seeded, with_bom_and_crlf};

const PAGE: &str = "templates/page.html.twig";
const SETTINGS: &str = "config/packages/framework.yaml";
const MAPPER: &str = "framework: { asset_mapper: { paths: { assets/: '', icons/: brand } } }";

fn with_assets(files: &[(&str, &str)]) -> Application {
    let stock = [(SETTINGS, MAPPER), ("public/logo.png", ""), ("assets/app.js", ""), ("icons/a.svg", "")];
    Application::with(&[&stock, files].concat())
}

fn asking_for(path: &str, files: &[(&str, &str)]) -> Vec<String> {
    let application = with_assets(files);
    application.write(PAGE, &format!("{{{{ asset('{path}') }}}}"));
    application.check()
}

#[test]
fn an_asset_is_in_the_public_folder_or_mapped() {
    for path in ["logo.png", "/logo.png?v=1#a", "app.js", "brand/a.svg", "https://cdn.example/a.js", "bundles/a/b.js"] {
        assert_eq!(asking_for(path, &[]), NOTHING, "{path}");
    }
    for path in ["logo.svg", "a.svg", "assets/app.js"] {
        assert_eq!(asking_for(path, &[]), [format!("{PAGE}:1 missing asset {path}")]);
    }
}

#[test]
fn what_is_built_or_served_otherwise_is_not_certainly_missing() {
    let rules = "/public/css/*\n!/public/css/own.css\n";
    for rules in [rules.to_owned(), with_bom_and_crlf(rules)] {
        assert_eq!(asking_for("css/app.css", &[(".gitignore", &rules)]), NOTHING);
        assert_eq!(
            asking_for("css/own.css", &[(".gitignore", &rules)]),
            [format!("{PAGE}:1 missing asset css/own.css")]
        );
    }
    let manifest = (SETTINGS, "framework: { assets: { json_manifest_path: '%kernel.project_dir%/public/m.json' } }");
    let doubted = [format!("{PAGE}:1 missing asset a.css possible")];
    assert_eq!(asking_for("a.css", &[manifest]), doubted);
    assert_eq!(asking_for("a.css", &[manifest, ("public/m.json", r#"{"a.css": "/a.1.css"}"#)]), NOTHING);
    assert_eq!(asking_for("a.css", &[(SETTINGS, "framework: { assets: { base_urls: ['//cdn'] } }")]), NOTHING);
    assert_eq!(asking_for("a.css", &[("src/Css.php", "class Css { #[Route('/a.css')] function css() {} }")]), doubted);
    assert_eq!(with_assets(&[(PAGE, "{{ asset('a.css', 'theme') }}{{ asset(path) }}")]).check(), NOTHING);
}

#[test]
fn the_import_map_has_its_files_and_entrypoints() {
    let import_map = "<?php return [\n'app' => ['path' => './assets/app.js', 'entrypoint' => true],\n\
        'lib' => ['path' => 'app.js'], 'ux' => ['path' => './vendor/ux/loader.js'], 'remote' => ['version' => '1'],\n\
        'gone' => ['path' => './assets/gone.js'],\n'unmapped' => ['path' => 'logo.png']];";
    let page = "{{ importmap() }}\n{{ importmap(['app', 'admin']) }}\n{{ importmap('lib') }}";
    assert_eq!(
        with_assets(&[("importmap.php", import_map), (PAGE, page)]).check(),
        [
            "importmap.php:4 missing asset assets/gone.js",
            "importmap.php:5 missing asset logo.png",
            "templates/page.html.twig:2 unknown entrypoint admin",
            "templates/page.html.twig:3 unknown entrypoint lib"
        ]
    );
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn a_file_is_missing_exactly_until_it_is_there(path in "x[a-z_-]{0,4}(/x[a-z.]{0,4}){0,2}\\.css", is_mapped: bool) {
        let file = format!("{}/{path}", if is_mapped { "assets" } else { "public" });
        prop_assert_eq!(asking_for(&path, &[]).len(), 1);
        prop_assert_eq!(asking_for(&path, &[(&file, "")]), NOTHING);
    }
}
