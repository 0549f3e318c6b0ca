//! A call is the framework's by its receiver's type, whatever that receiver is called.

use super::application::{Application, NOTHING};

const ROUTES: (&str, &str) = ("config/routes/home.yaml", "home: { path: / }");
const IMPORTS: &str = r"use Symfony\Component\Routing\{Router, RouterInterface};";

fn with_code(code: &str) -> Application {
    Application::with(&[ROUTES, ("src/A.php", &format!("{IMPORTS} {code}"))])
}

#[test]
fn a_receiver_of_the_frameworks_type_makes_a_certain_link() {
    for code in [
        "function a(RouterInterface $any) { $any->generate('home'); }",
        "class Own extends Router {} function a(Own $any) { $any->generate('home'); }",
        "class A { function b(): RouterInterface {} function a() { $any = $this->b(); $any->generate('home'); } }",
        "function a($any) { if ($any instanceof Router) { $any->generate('home'); } }",
    ] {
        let application = with_code(code);
        assert_eq!(application.rename("route", "home", "start", None), NOTHING, "{code}");
        assert!(application.read("src/A.php").contains("generate('start')"), "{code}");
        assert_eq!(with_code(&code.replace("home", "gone")).check(), ["src/A.php:1 unknown route gone"], "{code}");
    }
}

#[test]
fn a_receiver_of_an_unknown_type_makes_an_uncertain_link() {
    for code in [
        "function a($router) { $router->generate('home'); }",
        r"function a(\Acme\Absent $any) { $any->generate('home'); }",
    ] {
        let application = with_code(code);
        assert_eq!(application.rename("route", "home", "start", None), ["uncertain src/A.php"], "{code}");
        assert!(application.read("src/A.php").contains("generate('home')"), "{code}");
        assert_eq!(with_code(&code.replace("home", "gone")).check(), NOTHING, "{code}");
    }
}

#[test]
fn a_receiver_of_another_type_makes_none() {
    let code =
        "class MailRouter { function generate($a) {} } function a(MailRouter $router) { $router->generate('gone'); }";
    assert_eq!(with_code(code).check(), NOTHING);
}

#[test]
fn a_cycle_of_parents_has_the_routes_of_its_own_methods() {
    let class = |number: usize| {
        let method = format!("#[Route('/{number}')] function a{number}() {{}}");
        (format!("src/A{number}.php"), format!("class A{number} extends A{} {{ {method} }}", (number + 1) % 500))
    };
    let files: Vec<(String, String)> = (0..500).map(class).collect();
    let application = Application::with(&Vec::from_iter(files.iter().map(|(path, code)| (&**path, &**code))));
    assert_eq!(application.list("routes").len(), 500);
}

#[test]
fn only_what_may_be_twigs_loader_adds_a_folder_of_templates() {
    let findings = |code| {
        Application::with(&[("src/A.php", code), ("templates/page.html.twig", "{% include 'gone.html.twig' %}")])
            .check()
    };
    let certain = "templates/page.html.twig:1 missing template gone.html.twig";
    for code in
        [r"function a(\Acme\Paths $a) { $a->addPath('/'); }", "function a($a) { $a->getPaths()->addPath('/'); }"]
    {
        assert_eq!(findings(code), [certain], "{code}");
    }
    for code in ["function a($a) { $a->addPath('/'); }", "function a($a) { $a->getLoader()->addPath('/'); }"] {
        assert_eq!(findings(code), [format!("{certain} possible")], "{code}");
    }
}
