//! From a file's text to its [`Facts`]. Nothing here looks at another file.

mod data;
mod fluent;
mod html;
mod php;
mod php_value;
mod script;
mod syntax;
mod twig;
mod twig_faults;
mod twig_lexer;
mod xml;
mod yaml;

use std::sync::{Arc, LazyLock};

use aho_corasick::AhoCorasick;
use data::{dotenv, json};
pub use html::COMPUTED;
use syntax::{Syntax, children, line_of, syntax};

use crate::value::{Item, Node};

/// Far past any real source, and well within the stack.
const MOST_DEPTH: usize = 2000;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Language {
    Php,
    Twig,
    Yaml,
    Xml,
    Json,
    Script,
    Dotenv,
}

impl Language {
    pub fn of(path: &str) -> Option<Self> {
        let name = path.rsplit('/').next()?;
        Some(match name.rsplit_once('.')?.1 {
            "php" => Self::Php,
            "twig" => Self::Twig,
            "yaml" | "yml" => Self::Yaml,
            "xml" => Self::Xml,
            "json" => Self::Json,
            "js" | "mjs" | "jsx" | "ts" | "tsx" => Self::Script,
            _ if name == ".env" || name.starts_with(".env.") => Self::Dotenv,
            _ => return None,
        })
    }
}

#[derive(Debug, Default)]
pub struct Facts {
    /// The first fault's line and reason. The rest of the facts hold all the same.
    pub error: Option<(u32, String)>,
    /// The file as configuration, in the shape that YAML gives it.
    pub document: Node,
    pub classes: Vec<Arc<Class>>,
    pub calls: Vec<Call>,
}

#[derive(Debug, Default)]
pub struct Class {
    pub name: String,
    pub file: String,
    pub line: u32,
    pub is_concrete: bool,
    pub is_interface: bool,
    /// Its traits, then what it extends, then what it implements. In JavaScript, where its base is imported from.
    pub parents: Vec<String>,
    pub attributes: Vec<Attribute>,
    /// Constants, and the defaults of properties under their names with `$`.
    pub constants: Node,
    pub members: Vec<Member>,
}

/// A method, or a property or parameter, whose name has its `$`.
#[derive(Debug, Default)]
pub struct Member {
    pub name: String,
    pub line: u32,
    pub is_public: bool,
    pub attributes: Vec<Attribute>,
    pub types: Vec<String>,
    pub parameters: Vec<Member>,
    /// What it returns, and each `yield` as an array of one item. For a parameter, its default.
    pub results: Vec<Node>,
}

#[derive(Debug, Clone)]
pub struct Attribute {
    pub class: String,
    pub arguments: Node,
}

impl Class {
    pub fn member(&self, name: &str) -> Option<&Member> {
        self.members.iter().find(|member| member.name.eq_ignore_ascii_case(name))
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Method,
    New,
    Function,
    Filter,
    Test,
    /// Twig's. A `block` has its name and, inside `embed`, that template.
    Tag,
    /// `post.title`, or `this.nameTarget`.
    Member,
    /// Its argument is its template, or null for the template itself.
    Macro,
    /// `data-…`, in HTML or as an array's key.
    Attribute,
    /// A text that looks like a template's name.
    Mention,
    /// `@Route` in a docblock.
    Annotation,
}

#[derive(Debug)]
pub struct Call {
    pub kind: Kind,
    pub name: String,
    pub line: u32,
    pub arguments: Node,
    /// The receiver's class where it is declared, and else its text.
    pub receiver: String,
    /// The class that the call is in.
    pub owner: String,
}

impl Call {
    fn new(kind: Kind, name: &str, line: u32, arguments: impl IntoIterator<Item = impl Into<Item>>) -> Self {
        let arguments = Node::array(line, arguments);
        Self { kind, name: name.to_owned(), line, arguments, receiver: String::new(), owner: String::new() }
    }
}

/// Whether PHP source can hold anything that `model` looks for, other than a plain class.
pub fn has_marks(source: &[u8]) -> bool {
    const WORDS: &str = "#[ .twig wig-> Twig\\ ->render ->display( ->generate( ->generateUrl( ->forward( ->stream( \
                         ->getParameter( Template( ToRoute( ontainer->get( ontainer->has( ontainer()->get( \
                         ContainerInterface; ParameterBagInterface; ContainerBagInterface; ContainerBuilder; \
                         CompilerPassInterface \
                         ->addListener( @Route( 'data- \"data-";
    static MARKS: LazyLock<Option<AhoCorasick>> = LazyLock::new(|| AhoCorasick::new(WORDS.split(' ')).ok());
    // PHP's own attributes, as in `#[\SensitiveParameter]`, have no second backslash.
    let is_built_in = |rest: &[u8]| {
        let after = rest.strip_prefix(b"#[\\").and_then(|name| name.iter().find(|it| !it.is_ascii_alphanumeric()));
        after.is_some_and(|it| b"(]".contains(it))
    };
    MARKS.as_ref().is_none_or(|marks| marks.find_iter(source).any(|found| !is_built_in(&source[found.start()..])))
}

pub fn parse(path: &str, text: &str) -> Facts {
    let text = text.trim_start_matches('\u{feff}');
    let document = match Language::of(path) {
        Some(Language::Php) => return php::parse(path, text),
        Some(Language::Script) => return script::parse(path, text),
        Some(Language::Twig) | None => return twig::parse(text),
        Some(Language::Yaml) => yaml::parse(text),
        Some(Language::Xml) => xml::parse(text),
        Some(Language::Json) => serde_json::from_str(text).map(json).map_err(|it| (it.line() as u32, it.to_string())),
        Some(Language::Dotenv) => Ok(dotenv(text)),
    };
    match document {
        Ok(document) => Facts { document, ..Facts::default() },
        Err(error) => Facts { error: Some(error), ..Facts::default() },
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    const NAMES: [&str; 7] = ["a.php", "a.twig", "a.yaml", "a.xml", "a.json", "a.ts", ".env"];
    const PIECES: [&str; 40] = [
        "<?php ",
        "{{",
        "}}",
        "{%",
        "%}",
        "{#",
        "#}",
        "#{",
        "#[",
        "(",
        ")",
        "[",
        "]",
        "{",
        "}",
        "'",
        "\"",
        "\\",
        "\n",
        " ",
        "é",
        "a",
        "block ",
        "verbatim",
        "include ",
        "class ",
        "return ",
        "->",
        ":",
        "- ",
        "?",
        "|",
        ".",
        "~",
        "=",
        "&a",
        "*a",
        "<twig:",
        " data-action=",
        ">",
    ];

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

        #[test]
        fn any_text_gives_facts_on_its_own_lines(pieces in prop::collection::vec(prop::sample::select(&PIECES[..]), 0..30)) {
            let text = pieces.concat();
            for name in NAMES {
                let lines = 1..=text.matches('\n').count() as u32 + 1;
                prop_assert!(parse(name, &text).calls.iter().all(|call| lines.contains(&call.line)));
            }
        }

        #[test]
        fn a_quoted_name_is_read_back_in_php_and_in_twig(name in r#"[a-zé'"\\ {}%$]{0,8}"#) {
            let quoted = format!("'{}'", name.replace('\\', r"\\").replace('\'', r"\'"));
            prop_assert_eq!(parse("a.php", &format!("<?php return {quoted};")).document, Node::of(1, &name));
            let facts = parse("a.twig", &format!("{{% extends {quoted} %}}"));
            prop_assert_eq!(facts.calls[0].arguments.at(0), &Node::of(1, &name));
        }
    }

    #[test]
    fn nesting_and_aliases_past_the_limits_are_faults() {
        let deep = |open: &str, close: &str| open.repeat(5000) + &close.repeat(5000);
        let aliases: String = (1..40).map(|it| format!("a{it}: &a{it} [*a{0}, *a{0}]\n", it - 1)).collect();
        let texts = [
            ("a.php", format!("<?php {};", deep("[", "]"))),
            ("a.twig", format!("{{{{ {} }}}}", deep("[", "]"))),
            ("a.twig", format!("{{{{ {} }}}}", deep("a ? ", "b"))),
            ("a.twig", format!("{{{{ {} }}}}", deep("\"#{", "}\""))),
            ("a.yaml", deep("- ", "")),
            ("a.yaml", format!("a0: &a0 x\n{aliases}")),
            ("a.js", deep("[", "]")),
        ];
        let faults = || texts.each_ref().map(|(name, text)| parse(name, text).error.is_some());
        assert_eq!(std::thread::scope(|scope| crate::files::spawn(scope, faults).unwrap().join().unwrap()), [true; 7]);
    }

    #[test]
    fn a_long_text_behind_aliases_meets_the_limit() {
        let level =
            |number: usize| format!("a{number}: &a{number} [{}]\n", vec![format!("*a{}", number - 1); 10].join(", "));
        let text = format!("a0: &a0 {}\n{}", "x".repeat(100_000), (1..=5).map(level).collect::<String>());
        assert_eq!(
            parse("a.yaml", &text).error,
            Some((4, "its anchors and aliases stand for more than 16 MiB".into()))
        );
    }

    #[test]
    fn a_twig_tag_is_a_fault_only_if_twig_refuses_it() {
        let broken = [
            "{{ }}",
            "{{ a + }}",
            "{{ a| }}",
            "{{ a. }}",
            "{{ a b }}",
            "{{ f(a ~ ) }}",
            "{% if %}{% endif %}",
            "{% if a and %}{% endif %}",
            "{% for a %}{% endfor %}",
            "{% else %}",
            "{% set a = %}",
            "{% include %}",
            "{% %}",
            "{% if a %}",
        ];
        let valid = [
            "{# #}",
            "{{ a b-and c }}",
            "{{ a is divisible by 3 }}",
            "{{ a not in b }}",
            "{{ a starts with 'b' }}",
            "{{ a.in }}",
            "{{ a[1:] }}",
            "{{ f(a, ) }}",
            "{{ a|map(x => x) }}",
            "{{ \"a#{b}\" }}",
            "{{ 1.5 }}",
            "{% for a in b %}{% else %}{% endfor %}",
            "{% include 'a' with b only %}",
            "{% guard function a %}{% else %}{% endguard %}",
            "{% props a, b = 1, %}",
        ];
        let is_fault = |text: &&&str| parse("a.twig", text).error.is_some();
        assert_eq!(broken.iter().find(|text| !is_fault(text)), None);
        assert_eq!(valid.iter().find(is_fault), None);
    }

    #[test]
    fn what_symfony_and_php_accept_is_no_fault() {
        let loose = parse("a.yaml", "a:\n  b: {\n  c: [\n1,\n  ]\n  }\n  d: !tagged_iterator x\n").document;
        assert_eq!(loose.json(), serde_json::json!({ "a": { "b": { "c": ["1"] }, "d": "x" } }));
        assert_eq!(parse("a.php", r#"<?php $a = "\0$item->class\0$key";"#).error, None);
    }

    #[test]
    fn no_line_of_a_secret_is_taken_for_a_name() {
        let names = dotenv("A=1\n# B=2\nexport C='x'\nKEY=\"first\nc2VjcmV0==\nlast\"\nD=\n");
        assert_eq!(names.texts().collect::<Vec<_>>(), ["A", "C", "KEY", "D"]);
    }
}
