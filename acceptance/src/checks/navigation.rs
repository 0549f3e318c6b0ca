//! Finding PHP symbols in a read-only session. The checkout has ignored copies of every source, which must not show.

use serde_json::{Value, json};

use crate::context::Context;
use crate::fixture::{CONTROLLER, GREET, GREETER, greet_uses};
use crate::outcome::{Outcome, same_json};

pub fn whole_kit(context: &Context<'_>) -> Outcome {
    navigate(context, ".", "")
}

pub fn demo_alone(context: &Context<'_>) -> Outcome {
    navigate(context, "demo", "demo/")
}

/// `prefix` is what the project's paths lack, beside the workspace's.
fn navigate(context: &Context<'_>, project: &str, prefix: &str) -> Outcome {
    let inside = |paths: Vec<String>| -> Value { paths.iter().filter_map(|path| path.strip_prefix(prefix)).collect() };
    let greeter = &GREETER[prefix.len()..];
    let controller = &CONTROLLER[prefix.len()..];
    let mut session = context.start(&["--project", project, "--read-only"])?;
    same_json("the first query's references", session.references(GREET, greeter)?, inside(greet_uses()))?;
    same_json("the class", session.symbols("LabController")?, json!([format!("{controller} LabController")]))?;
    let methods = vec![format!("{GREETER} Greeter/greet"), "demo/src/Service/Robot.php Robot/greet".to_owned()];
    same_json("the methods", session.symbols("greet")?, inside(methods))?;
    let members = ["", "/__construct", "/$greeter", "/$reception", "/index", "/desk"]
        .map(|member| format!("LabController{member}"));
    // Without this capability, a server lists no promoted property, and a constant without its modifiers.
    let has_properties = context.subject.has_capability("php-property-symbols");
    let members: Vec<_> = members.into_iter().filter(|member| has_properties || !member.contains('$')).collect();
    same_json("the overview", session.overview(controller)?, json!(members))?;

    let index = "/**\n     * The page that every visitor sees first.\n     */\n    \
                 #[Route('/{name}', name: 'lab_index', methods: ['GET'])]\n    public function index(string $name): Response\n    {\n        \
                 return $this->render('lab/index.html.twig', ['greeting' => $this->greeter->greet($name)]);\n    }";
    let mut bodies = vec![("LabController/index", controller, index)];
    if has_properties {
        bodies.push(("LabController/$greeter", controller, "private readonly Greeter $greeter"));
        bodies.push(("Greeter/PUNCTUATION", greeter, "public const PUNCTUATION = '!';"));
    }
    for (name, path, body) in bodies {
        same_json(&format!("the whole of `{name}`"), session.bodies(name, path)?, json!([body]))?;
    }
    session.end()
}

pub fn dependencies(context: &Context<'_>) -> Outcome {
    let code = "<?php\n\nfunction demonstrate(\\DateTimeImmutable $now): string\n{\n    \
                return sprintf('%s%s', $now->format('Y'), PHP_EOL).strlenn('');\n}\n";
    // Clients and servers differ on whether `@` is escaped in an address.
    let functions = "demo/src/functions@2.php";
    context.checkout.write(functions, code)?;
    let base = "demo/vendor/symfony/framework-bundle/Controller/AbstractController.php";
    let mut session = context.start(&[])?;
    // Mago finds no declaration from a member's use.
    let (pattern, symbol, lines) = match context.subject.backend()? {
        "php_mago" => ("extends (AbstractController)", "AbstractController", &[12, 7][..]),
        _ => (r"this->(render)\(", "AbstractController/render", &[26][..]),
    };
    session.text(&format!("found = s.lsp.find_declaration({CONTROLLER:?}, {pattern:?}).symbol"))?;
    same_json(
        "the declaration",
        session.value("[found.relative_path, found.get_name_path()]")?,
        json!([base, symbol]),
    )?;
    same_json("a search for a vendor class", session.symbols("AbstractController")?, json!([]))?;
    let uses = lines.iter().map(|line| format!("{CONTROLLER}:{line}")).collect();
    same_json("the project's uses of it", session.references(symbol, base)?, uses)?;

    // The misspelt function shows that diagnostics are on, and so that the real built-ins are known.
    let problems = format!("s.lsp.get_diagnostics_for_file({functions:?}).grouped.get_dict()");
    let messages = format!(
        "[d['message'] for file in {problems}.values() for level in file.values() for ds in level.values() for d in ds]"
    );
    let named = format!(
        "[name for name in ('DateTimeImmutable', 'sprintf', 'format', 'PHP_EOL', 'strlenn') if name in str({messages})]"
    );
    same_json("the names in the diagnostics", session.value(&named)?, json!(["strlenn"]))?;
    context.checkout.write(functions, code.replace("strlenn", "strlen"))?;
    same_json("the same once it is corrected", session.value(&named)?, json!([]))?;
    session.end()
}

pub fn long_expression(context: &Context<'_>) -> Outcome {
    let terms = ["$part"; 2000].join(" . ");
    context.checkout.write("demo/src/Part.php", "<?php\n\nclass Part\n{\n}\n")?;
    context
        .checkout
        .write("demo/src/joined.php", format!("<?php\n\nfunction joined(Part $part)\n{{\n    return {terms};\n}}\n"))?;
    let mut session = context.start(&[])?;
    same_json("the references", session.references("Part", "demo/src/Part.php")?, json!(["demo/src/joined.php:3"]))?;
    session.end()
}
