//! Twig's types, and a field's uses in Doctrine, forms and constraints.

use super::application::NOTHING;
use super::blog::{blog, controller};

/// Without the accessors.
fn uses(files: &[(&str, &str)], symbol: &str) -> Vec<String> {
    let (class, _) = symbol.split_once('/').unwrap();
    let mut found = blog(files).usages(symbol, &format!("src/{class}.php"));
    found.retain(|row| !row.contains(" accessor "));
    found
}

/// The lines of the template that use `Post::getName`, with a `?` for each that is only possible.
fn lines_using_name(variables: &str, template: &str, others: &[(&str, &str)]) -> String {
    let page = controller(&format!("return $this->render('page.html.twig', {variables});"));
    let files = [&[("src/Page.php", page.as_str()), ("templates/page.html.twig", template)], others].concat();
    let line = |row: &String| {
        let number = row.split([':', ' ']).nth(1).unwrap();
        format!("{number}{}", if row.ends_with("possible") { "?" } else { "" })
    };
    uses(&files, "Post/getName")
        .iter()
        .filter(|row| row.starts_with("templates/"))
        .map(line)
        .collect::<Vec<_>>()
        .join(" ")
}

#[test]
fn a_variable_has_the_type_that_is_rendered() {
    let template = "{{ a.name }}\n{{ b.name }}\n{{ form.vars.name }}\n{{ app.request.name }}";
    for variables in [
        "['a' => $post, 'b' => $tag]",
        "['a' => new Post(), 'b' => $post->getTags()->first()]",
        "['a' => $posts->find(1), 'b' => ['name' => 1]]",
        "['a' => $posts->findOneByName('x') ?? throw new Gone()] + ['b' => $tag]",
        "array_merge(['a' => $tag->getPosts()[0]], ['b' => $tag])",
        "['a' => $em->getRepository(Post::class)->findAll()[0], 'b' => $em->find(Tag::class, 1)]",
        "['a' => $posts->createQueryBuilder('p')->getQuery()->getSingleResult(), 'b' => $tag]",
    ] {
        assert_eq!(lines_using_name(variables, template, &[]), "1", "{variables}");
    }
    assert_eq!(lines_using_name("['a' => anything(), 'b' => $tag]", template, &[]), "1?");
}

#[test]
fn types_follow_loops_getters_and_filters() {
    let template = "{% for p in tag.posts|filter(q => q.name)|slice(0, 2) %}
        {{ p.name }}
        {% for p in p.tags %}{{ p.name }}{% endfor %}
        {% set last = p.parent.parent %}{{ last.getName() }}
        {% endfor %}
        {{ (tag.posts|first).name }}
        {% with {x: tag} %}{{ x.name }}{% endwith %}
        {{ attribute(post, 'name') }}";
    assert_eq!(lines_using_name("compact('post', 'tag')", template, &[]), "1 2 4 6 8");
}

#[test]
fn types_pass_to_includes_macros_parents_and_components() {
    let card = "{{ item.name }}";
    let cases = [
        ("{% include 'card.html.twig' with {item: post} only %}", "templates/card.html.twig", card),
        ("{% for item in [post] %}{{ include('card.html.twig') }}{% endfor %}", "templates/card.html.twig", card),
        ("{% extends 'card.html.twig' %}{% set item = post %}", "templates/card.html.twig", card),
        ("{% embed 'card.html.twig' %}{% set item = post %}{% endembed %}", "templates/card.html.twig", card),
        (
            "{% import 'm.twig' as m %}{{ m.a(1, post) }}",
            "templates/m.twig",
            "{% macro a(b, c) %}{{ c.name }}{% endmacro %}",
        ),
        ("{% for p in [post] %}<twig:Card :item=\"p\" />{% endfor %}", "templates/components/Card.html.twig", card),
        ("<twig:Card item=\"{{ post }}\">é</twig:Card>", "templates/components/Card.html.twig", card),
        ("", "templates/card.html.twig", "{% types { item: 'App\\\\Post' } %}{{ item.name }}"),
        ("", "templates/card.html.twig", "{# @var item \\App\\Post #}{{ item.name }}"),
    ];
    for (page, path, other) in cases {
        assert_eq!(lines_using_name("['post' => $post]", page, &[(path, other)]), "1", "{page}");
    }
    let list = [("templates/list.html.twig", "{% for row in rows %}{% block row %}{% endblock %}{% endfor %}")];
    let child = "{% extends 'list.html.twig' %}{% block row %}{{ row.name }}{% endblock %}";
    assert_eq!(lines_using_name("['rows' => [$post]]", child, &list), "1");
    assert_eq!(lines_using_name("['rows' => [$tag]]", child, &list), "");
}

#[test]
fn a_template_that_includes_itself_ends() {
    let template = "{{ post.name }}{% include 'page.html.twig' with {post: post.parent, all: [all, all]} %}";
    assert_eq!(lines_using_name("['post' => $post, 'all' => []]", template, &[]), "1");
}

#[test]
fn a_method_that_needs_an_argument_is_no_attribute() {
    let template = [("templates/a.html.twig", "{{ thing.owner }}\n{{ thing.hasOwner(1) }}")];
    assert_eq!(uses(&template, "Post/hasOwner"), ["templates/a.html.twig:2 twig attribute hasOwner possible"]);
}

#[test]
fn what_seems_to_be_of_another_class_is_unresolved() {
    let application = blog(&[("templates/a.html.twig", "{{ tag.name }}\n{{ x.name }}{{ x.colour }}\n{{ y.name }}")]);
    assert_eq!(
        application.usages("Post/getName", "src/Post.php")[1..],
        ["templates/a.html.twig:3 twig attribute name possible"]
    );
    let question = serde_json::json!({ "query": "usages", "name_path": "Post/getName", "file": "src/Post.php" });
    assert_eq!(application.ask("unresolved", question).len(), 2);
}

#[test]
fn a_field_is_used_by_queries_of_its_own_entity() {
    let code = r#"
        $posts->createQueryBuilder('p')->join('p.tags', 't')
            ->where('p.name = :p.name')
            ->orderBy('t.name');
        $posts->findBy(['name' => 1]);
        $posts->findBy([], ['name' => 'ASC']);
        $em->getRepository(Tag::class)->findOneBy(['name' => 1]);
        $posts->countByName('a');
        $em->createQuery('SELECT x.name FROM App\Post x
            JOIN x.parent y WHERE y.name = 1');
        $connection->createQueryBuilder()->from('post', 'row')->where('row.name = 1');
        $qb->andWhere($qb->expr()->eq(sprintf('%s.name', $alias), 1));"#;
    assert_eq!(
        uses(&[("src/Page.php", &controller(code))], "Post/$name"),
        [
            "src/Page.php:3 query name",
            "src/Page.php:5 criteria name",
            "src/Page.php:6 criteria name",
            "src/Page.php:8 magic finder Name",
            "src/Page.php:9 selected in a query name",
            "src/Page.php:10 query name",
            "src/Page.php:12 query name possible",
            "src/Post.php:2 validation name",
            "src/PostType.php:3 form field name",
            "src/Tag.php:4 doctrine mapping name",
        ]
    );
}

#[test]
fn a_live_component_has_its_props_and_actions() {
    let class = r"use Symfony\UX\LiveComponent\Attribute as UX;
        #[UX\AsLiveComponent] class Find { #[UX\LiveProp] public string $query; public function save() {} }";
    let own =
        "<input data-model=\"on(change)|query\">\n{{ query }}\n{{ this.query }}\n<a data-live-action-param=\"save\">";
    let page = "{{ app.request.query }}\n<twig:Find query=\"a\" />";
    let files =
        [("src/Find.php", class), ("templates/components/Find.html.twig", own), ("templates/a.html.twig", page)];
    assert_eq!(
        uses(&files, "Find/$query"),
        [
            "templates/a.html.twig:2 component prop query",
            "templates/components/Find.html.twig:1 live model query",
            "templates/components/Find.html.twig:2 component variable query",
            "templates/components/Find.html.twig:3 twig attribute query",
        ]
    );
    assert_eq!(uses(&files, "Find/save"), ["templates/components/Find.html.twig:4 live action save"]);
}

fn mistakes(code: &str, template: &str) -> Vec<String> {
    let render =
        "return $this->render('page.html.twig', ['post' => $post, 'form' => $this->createForm(PostType::class)]);";
    blog(&[("src/Page.php", &controller(&format!("{code} {render}"))), ("templates/page.html.twig", template)]).check()
}

#[test]
fn check_finds_what_twig_or_doctrine_would_refuse() {
    for (code, template, finding) in [
        ("", "{{ post.nmae }}", r"templates/page.html.twig:1 unknown attribute App\Post::nmae"),
        ("", "{{ post.tags.first.parent.name }}", r"templates/page.html.twig:1 unknown attribute App\Tag::parent"),
        ("", "{{ psot.name }}", "templates/page.html.twig:1 undeclared variable psot"),
        ("", "{% for t in post.tags %}{% endfor %}{{ t }}", "templates/page.html.twig:1 undeclared variable t"),
        ("", "{% macro a() %}{{ post }}{% endmacro %}", "templates/page.html.twig:1 undeclared variable post"),
        ("", "{{ form.nmae }}", "templates/page.html.twig:1 unknown form field nmae"),
        ("$posts->findBy(['nmae' => 1]);", "", r"src/Page.php:1 unknown query field App\Post::nmae"),
        (r"$em->createQuery('SELECT p FROM App\Psot p');", "", r"src/Page.php:1 missing class App\Psot"),
        ("$this->createForm(PostType::class)->get('nmae');", "", "src/Page.php:1 unknown form field nmae"),
        ("$posts->findByNmae(1);", "", r"src/Page.php:1 unknown query field App\Post::Nmae"),
        (
            "$posts->createQueryBuilder('p')->where('p.nmae = 1');",
            "",
            r"src/Page.php:1 unknown query field App\Post::nmae",
        ),
        ("$this->createFormBuilder($post)->add('nmae');", "", r"src/Page.php:1 unknown form field App\Post::nmae"),
    ] {
        assert_eq!(mistakes(code, template), [finding]);
    }
}

#[test]
fn a_repositorys_hidden_method_is_no_magic_finder() {
    let repository = r"class Near extends \Doctrine\Bundle\DoctrineBundle\Repository\ServiceEntityRepository {
        function __construct($registry) { parent::__construct($registry, Post::class); }
        function all() { return [$this->findByArea(), $this->countByZone(), $this->findByNmae(1)]; }
        private function findByArea() {}
        protected function countByZone() {} }";
    let findings = blog(&[("src/Near.php", repository)]).check();
    assert_eq!(findings, [r"src/Near.php:3 unknown query field App\Post::Nmae"]);
}

#[test]
fn check_passes_what_is_guarded_or_set() {
    let template =
        "{{ post.a ?? b|default(1) }}{% if c is defined and post.d is defined %}{{ c.e }}{{ post.d }}{% endif %}
        {% if post %}{% set f = 1 %}{% endif %}{{ f }}{% set g %}x{% endset %}{{ g }}
        {% for k, v in {post} %}{{ k }}{{ v.name }}{{ loop.index }}{% endfor %}{{ [1]|reduce((h, i) => h + i, 0) }}
        {{ app.user.anything }}{{ form.name.vars.value }}{{ form._token }}{{ form.save }}{{ 1 b-and 2 }}{{ [post] has some m => m.name }}{% guard function o %}{{ o(p) }}{% endguard %}{% do n = 1 %}{{ n }}
        {% form_theme form _self %}{% block _post_tags_widget %}{{ id }}{{ form.other }}{% endblock %}
        {% trans with {'%a%': 1} into 'de' %}a{% endtrans %}{{ post.name|date(format='Y') }}";
    let code = "$f = $this->createForm(PostType::class); $f->has('a') && $f->get('a');
        $this->createFormBuilder($post)->add('agree', null, ['mapped' => false]); $posts->createQueryBuilder('p')->orderBy('p.na' . $rest);";
    assert_eq!(mistakes(code, template), NOTHING);
}

#[test]
fn check_finds_mappings_and_constraints_that_name_no_field() {
    let class = r"use Doctrine\ORM\Mapping as ORM;
        #[\Symfony\Bridge\Doctrine\Validator\Constraints\UniqueEntity(fields: ['a'])]
        class Note { #[ORM\OneToMany(targetEntity: Post::class, mappedBy: 'b')] private $posts; }";
    let rules = "App\\Note:\n  properties:\n    c: [NotBlank: ~]";
    assert_eq!(
        blog(&[("src/Note.php", class), ("config/validator/note.yaml", rules)]).check(),
        [
            r"config/validator/note.yaml:3 unknown validated field App\Note::c",
            r"src/Note.php:2 unknown validated field App\Note::a",
            r"src/Note.php:3 unknown mapped field App\Post::b",
        ]
    );
}

#[test]
fn a_form_can_map_its_own_data_and_query_its_choices() {
    let form = r"class Pick { function buildForm(\Symfony\Component\Form\FormBuilderInterface $builder) {
        $builder->setDataMapper($this)->add('any', null, ['class' => Post::class, 'query_builder' =>
            fn ($repository) => $repository->createQueryBuilder('x')->orderBy('x.parent -- x.gone')]); }
        function configureOptions($resolver) { $resolver->setDefault('data_class', Post::class); } }";
    assert_eq!(blog(&[("src/Pick.php", form)]).check(), NOTHING);
    assert_eq!(uses(&[("src/Pick.php", form)], "Post/$parent"), ["src/Pick.php:3 query parent"]);
}

#[test]
fn a_variable_has_each_type_that_it_may_have_been_given() {
    let in_loop = "{% set a = tag %}{% for b in [post] %}{% set a = b %}{% endfor %}{{ a.name }}";
    assert_eq!(lines_using_name("compact('post', 'tag')", in_loop, &[]), "1");
    for (code, lines) in [
        ("try { $a = $post; } catch (Gone) { $a = $tag; }", 1),
        ("$a = $post; if ($em) $a = $tag;", 1),
        ("$a = null; $set = function () use (&$a) { $a = 1; };", 1),
        ("$a = $post; $em && $a = $tag;", 1),
        ("while ($em) { $a = $post; if ($em) { break; } $a = $tag; }", 1),
        ("$a = $post; $a = $tag;", 0),
    ] {
        let page = controller(&format!("{code} return $this->render('a.html.twig', ['a' => $a]);"));
        let found = uses(&[("src/Page.php", &page), ("templates/a.html.twig", "{{ a.name }}")], "Post/getName");
        assert_eq!(found.iter().filter(|row| row.starts_with("templates/")).count(), lines, "{code}");
    }
}

#[test]
fn a_variable_that_a_loop_assigns_later_has_both_types() {
    let render = "$this->render('a.html.twig', ['a' => $a]);";
    for code in [
        format!("$a = $tag; foreach ($em as $_) {{ {render} $a = $post; }}"),
        format!("$a = $tag; while ($em) {{ {render} $a = $post->getParent(); }}"),
        format!("for ($a = $tag; $em; $a = $post) {{ {render} }}"),
        format!("$a = $b = $tag; do {{ {render} $a = $b; $b = $post; }} while ($em);"),
        "$all = ['a' => $tag]; while ($em) { $this->render('a.html.twig', $all); $all['a'] = $post; }".to_owned(),
    ] {
        let page = controller(&code);
        let files = [("src/Page.php", page.as_str()), ("templates/a.html.twig", "{{ a.name }}")];
        for member in ["Post/getName", "Tag/$name"] {
            let found = uses(&files, member);
            assert!(found.contains(&"templates/a.html.twig:1 twig attribute name".to_owned()), "{code}: {found:?}");
        }
    }
}

#[test]
fn a_variable_that_a_twig_loop_sets_later_has_both_types() {
    let card = [("templates/card.html.twig", "{{ a.name }}")];
    for (template, lines) in [
        ("{% set a = tag %}{% for _ in 1..2 %}{{ a.name }}{% set a = post %}{% endfor %}", "1"),
        ("{% for _ in 1..2 %}{{ tag.name }}{% if post %}{% set tag = post %}{% endif %}{% endfor %}", "1"),
        ("{% set a = tag %}{% for _ in 1..2 %}{% include 'card.html.twig' %}{% set a = post %}{% endfor %}", "1"),
        (
            "{% set a = tag %}{% for x in 1..2 %}{% for y in 1..2 %}{{ a.name }}{% endfor %}{% set a = post %}{% endfor %}",
            "1",
        ),
        ("{% set a = tag %}{{ a.name }}{% for _ in 1..2 %}{% set a = post %}{% endfor %}", ""),
        ("{% set a = tag %}{% for _ in 1..2 %}{{ a.name }}{% endfor %}{% set a = post %}", ""),
    ] {
        let others = if template.contains("card") { &card[..] } else { &[] };
        assert_eq!(lines_using_name("compact('post', 'tag')", template, others), lines, "{template}");
    }
}

#[test]
fn a_child_of_a_form_of_unknown_type_is_uncertain() {
    let forms = r"class Forms {
        static function any(): \Symfony\Component\Form\FormInterface { return made(); }
        /** @return \Symfony\Component\Form\FormInterface<mixed> */
        static function known($factory) { return $factory->create(PostType::class); } }";
    let variables = "['a' => Forms::any(), 'b' => Forms::known($em)->createView()]";
    assert_eq!(lines_using_name(variables, "{{ a.name }}\n{{ b.name }}", &[("src/Forms.php", forms)]), "1? 2");
}

#[test]
fn templates_that_all_include_each_other_keep_their_types() {
    for count in [12, 24, 36] {
        let includes: String = (0..count).map(|other| format!("{{% include 't{other}.html.twig' %}}")).collect();
        let template = format!("{{{{ post.name }}}}{{% set post = post.parent %}}{includes}");
        let paths: Vec<String> = (0..count).map(|number| format!("templates/t{number}.html.twig")).collect();
        let others: Vec<_> = paths.iter().map(|path| (path.as_str(), template.as_str())).collect();
        let lines = lines_using_name("['post' => $post]", "{% include 't0.html.twig' %}", &others);
        assert_eq!(lines, vec!["1"; count].join(" "));
    }
}

#[test]
fn a_builder_is_its_form_types_own_in_a_loop_and_after_a_branch() {
    let form = r"class Pick { function buildForm($builder, $all) {
        foreach ($all as $one) { if ($one) { helper($builder); } $builder->add('parent'); }
        $builder->create('parent'); }
        function configureOptions($resolver) { $resolver->setDefault('data_class', Post::class); } }";
    let found = uses(&[("src/Pick.php", form)], "Post/$parent");
    assert_eq!(found, ["src/Pick.php:2 form field parent", "src/Pick.php:3 form field parent"]);
}

#[test]
fn a_generic_repository_is_for_the_bound_of_its_template() {
    let repository = r"/** @template T of Post
        * @implements \Not\Installed<T> */ class Generic extends \Not\Either implements \Not\Installed {
        function roots() { return $this->createQueryBuilder('o')->where('o.parent IS NULL'); } }";
    assert_eq!(uses(&[("src/Generic.php", repository)], "Post/$parent"), ["src/Generic.php:3 query parent"]);
}

#[test]
fn a_form_that_a_helper_makes_of_any_type_can_have_any_child() {
    let helper = r"class Forms { /** @param class-string<\Symfony\Component\Form\FormTypeInterface> $type */
        static function of(string $type, $factory) { return $factory->createNamed('', $type); } }";
    let page = controller("$this->render('a.html.twig', ['form' => Forms::of(PostType::class, $em)->createView()]);");
    let files = [("src/Forms.php", helper), ("src/Page.php", &page), ("templates/a.html.twig", "{{ form.name }}")];
    assert_eq!(blog(&files).check(), NOTHING);
    assert!(uses(&files, "Post/getName").iter().any(|row| row.starts_with("templates/") && row.ends_with("possible")));
}
