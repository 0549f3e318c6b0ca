//! What a member's rename rewrites and lists, and how the database keeps its names.

use ::symfony::FieldMember;
use ::symfony::rename::field_members;
use proptest::prelude::*;
use source::{FileRange, RangeSet};

use super::application::{Application, NOTHING};
use super::blog::{blog, controller};
use super::plans::{seeded, with_bom_and_crlf};

const PAGE: &str = "templates/page.html.twig";
const UNDERSCORE: (&str, &str) = (
    "config/packages/doctrine.yaml",
    "doctrine: { orm: { naming_strategy: doctrine.orm.naming_strategy.underscore_number_aware } }",
);

fn with_page(code: &str, template: &str) -> Application {
    let variables = "['post' => $post, 'tag' => $tag, 'form' => $this->createForm(PostType::class)]";
    let page = controller(&format!("{code} return $this->render('page.html.twig', {variables});"));
    blog(&[("src/Page.php", &page), (PAGE, template)])
}

const NAME_FIELD: [(&str, &str); 3] = [("$name", "$title"), ("getName", "getTitle"), ("setName", "setTitle")];

fn rename_members(application: &Application, class: &str, renames: &[(&str, &str)]) -> Vec<String> {
    application.carry_out(application.plan_members(class, renames))
}

fn rename_class(application: &Application, old: &str, new: &str) -> Vec<String> {
    application.carry_out(application.plan_class(old, new))
}

#[test]
fn a_field_is_its_property_and_its_accessors() {
    let names = |old: &str, new: &str| {
        let shown = |member: &FieldMember| format!("{} {}", member.name_path, member.new);
        let members = blog(&[]).with_models(|models| field_members(models, old, new));
        members.map_or_else(|refusal| refusal, |members| Vec::from_iter(members.iter().map(shown)).join(", "))
    };
    assert_eq!(
        names("Post::name", "head_line"),
        "Post/$name head_line, Post/getName getHeadLine, Post/setName setHeadLine"
    );
    assert_eq!(
        names(r"\App\Post::$tags", "categories"),
        "Post/$tags categories, Post/getTags getCategories, Post/addTag addCategory, Post/removeTag removeCategory"
    );
    assert_eq!(names("Post::name", "parent"), r"the name `parent` is taken by `App\Post::getParent`");
    assert_eq!(names("Post::name", "a b"), "`a b` is not a valid name for `Post::name`");
    assert_eq!(names("Post::gone", "a"), "the project has no class `Post` with a property `$gone`");
    assert_eq!(names("name", "a"), "`name` is no field; write it as `Post::title`");
    assert!(names("Post::tags", "media").ends_with("Post/addTag addMedium, Post/removeTag removeMedium"));
}

#[test]
fn a_field_changes_in_its_own_uses_alone() {
    let code =
        "$posts->createQueryBuilder('p')->join('p.tags', 't')->where('t.name = p.name'); $posts->findOneByName('a');";
    let application = with_page(code, "{{ tag.name ~ post.name ~ post.getName() }}{{ form.name.vars.name }}");
    application.write("tests/PageTest.php", "$client->submit(['post[name]' => 1, 'tag[name]' => 2]);");
    assert_eq!(rename_members(&application, "Post", &NAME_FIELD), NOTHING);
    assert_eq!(application.read(PAGE), "{{ tag.name ~ post.title ~ post.getTitle() }}{{ form.title.vars.name }}");
    assert!(application.read("src/Page.php").contains("'t.name = p.title'); $posts->findOneByTitle('a');"));
    assert!(application.read("src/Post.php").contains("UniqueEntity('title')"));
    assert!(application.read("src/Post.php").contains("#[ORM\\Column(name: 'name')]"));
    assert!(application.read("src/Tag.php").contains("OrderBy(['title' => 'ASC'])"));
    assert!(application.read("src/PostType.php").contains("->add('title')"));
    assert!(application.read("tests/PageTest.php").contains("['post[title]' => 1, 'tag[name]' => 2]"));
}

#[test]
fn a_getter_alone_takes_twig_along_and_lists_the_form() {
    let application = with_page("", "{{ post.name }}");
    assert_eq!(rename_members(&application, "Post", &[("getName", "describe")]), ["cautions src/PostType.php"]);
    assert_eq!(application.read(PAGE), "{{ post.describe }}");

    // `post.parent` would be the other getter.
    let application = with_page("", "{{ post.name }}");
    rename_members(&application, "Post", &[("getName", "isParent")]);
    assert_eq!(application.read(PAGE), "{{ post.isParent }}");
}

#[test]
fn what_cannot_be_sure_is_listed_and_left() {
    let cases = [
        ("", "{{ (app.debug ? post : tag).name }}", "cautions templates/page.html.twig"),
        ("$name = 1; $posts->findBy(compact('name'));", "", "left src/Page.php"),
        ("$posts->createQueryBuilder('p')->getQuery()->getArrayResult();", "", "cautions src/Page.php"),
        (
            "",
            "{% set a = tag %}{% for b in thing() %}{{ a.name }}{% set a = b %}{% endfor %}",
            "uncertain templates/page.html.twig",
        ),
        ("", "{% for a in ['name'] %}{{ attribute(post, a) }}{% endfor %}", "uncertain templates/page.html.twig"),
        ("", "{% block _blog_posts_entry_name_row '' %}", "uncertain templates/page.html.twig"),
        ("$changes = $em->getEntityChangeSet($post); isset($changes['name']);", "", "uncertain src/Page.php"),
        ("$allowed = ['name', 'parent'];", "", "uncertain src/Page.php"),
        ("$by = ['name' => 1]; $posts->findBy($by); $this->json($by);", "", "cautions src/Page.php"),
        ("", "{{ {a: tag}|merge(thing()).a.name }}", "uncertain templates/page.html.twig"),
        (
            "$this->createFormBuilder($post)->add('name', null, ['mapped' => false])->get('name');",
            "",
            "uncertain src/Page.php",
        ),
        (
            "$this->createFormBuilder()->add('a', ChoiceType::class, ['choice_label' => 'name']);",
            "",
            "uncertain src/Page.php",
        ),
        ("", "{{ thing().name }}", "uncertain templates/page.html.twig"),
        ("$posts->createQueryBuilder('p')->where(wrap('a')); $text = 'p.name = 1';", "", "uncertain src/Page.php"),
        (
            "$posts->findBy([self::KEY => 1]); } const KEY = 'name'; function other() {",
            "",
            "left src/Page.php, uncertain src/Page.php",
        ),
    ];
    for (code, template, doubt) in cases {
        let application = with_page(code, template);
        let before = [application.read("src/Page.php"), application.read(PAGE)];
        assert_eq!(rename_members(&application, "Post", &NAME_FIELD).join(", "), doubt, "{code}{template}");
        assert_eq!([application.read("src/Page.php"), application.read(PAGE)], before);
    }
}

#[test]
fn a_name_that_others_see_is_said() {
    let application = with_page("$posts->createQueryBuilder('p')->select('p.name');", "");
    assert_eq!(rename_members(&application, "Post", &NAME_FIELD), ["cautions src/Page.php"]);
    let application = with_page("$posts->createQueryBuilder('p')->select('p.name AS a, MAX(p.name)');", "");
    assert_eq!(rename_members(&application, "Post", &NAME_FIELD), NOTHING);

    let application = blog(&[("translations/messages.de.yaml", "Name: Titel")]);
    assert_eq!(rename_members(&application, "Post", &NAME_FIELD), ["cautions src/PostType.php"]);
}

fn with_note(mapping: &str, settings: (&str, &str)) -> Application {
    let class = format!("use Doctrine\\ORM\\Mapping as ORM;\nclass Note {{\n    {mapping}\n    public $sentAt;\n}}");
    blog(&[("src/Note.php", &class), settings])
}

#[test]
fn a_column_keeps_the_name_that_was_derived() {
    let same = |mapping| (mapping, mapping);
    for (before, after) in [
        (r"#[ORM\Column]", r"#[ORM\Column(name: 'sent_at')]"),
        (r"#[ORM\Column(length: 1)]", r"#[ORM\Column(length: 1, name: 'sent_at')]"),
        (r"#[ORM\Embedded(Tag::class)]", r"#[ORM\Embedded(Tag::class, columnPrefix: 'sent_at_')]"),
        (r"#[ORM\ManyToOne]", "#[ORM\\ManyToOne]\n    #[ORM\\JoinColumn(name: 'sent_at_id')]"),
        (r"#[ORM\OneToOne, ORM\Id]", r"#[ORM\OneToOne, ORM\JoinColumn(name: 'sent_at_id'), ORM\Id]"),
        (r"#[ORM\ManyToOne, ORM\JoinColumn()]", r"#[ORM\ManyToOne, ORM\JoinColumn(name: 'sent_at_id')]"),
        same(r"#[ORM\Column('at')]"),
        same(r"#[ORM\Embedded(Tag::class, false)]"),
        same(r"#[ORM\OneToOne(Post::class, mappedBy: 'parent')]"),
        same(r"#[ORM\ManyToMany(Post::class)]"),
    ] {
        let application = with_note(before, UNDERSCORE);
        rename_members(&application, "Note", &[("$sentAt", "$at")]);
        assert_eq!(application.read("src/Note.php"), with_note(after, UNDERSCORE).read("src/Note.php"));
    }
}

#[test]
fn a_column_whose_name_is_not_known_stops_the_rename() {
    let own_strategy = (UNDERSCORE.0, "doctrine: { orm: { naming_strategy: app.naming } }");
    for (application, cause) in [
        (with_note(r"#[ORM\Column]", own_strategy), "the naming strategy does not tell"),
        (with_note(r"#[ORM\Column(null, 'date')]", UNDERSCORE), "gives null for its name"),
        (with_note(r"#[ORM\Column] public $other, $sentAt; #[A]", UNDERSCORE), "shares its mapping"),
        (with_note(r"/** @ORM\Column */", UNDERSCORE), "is mapped in a docblock"),
    ] {
        let plan = application.plan_members("Note", &[("$sentAt", "$at")]);
        assert!(plan.as_ref().unwrap_err().contains(cause), "{plan:?}");
    }
}

#[test]
fn a_mapping_in_xml_follows() {
    let xml =
        |fields: &str| format!(r#"<doctrine-mapping><entity name="App\Note">{fields}</entity></doctrine-mapping>"#);
    for (before, after) in [
        (r#"<field name="sentAt" type="date"/>"#, r#"<field name="at" column="sentAt" type="date"/>"#),
        (
            r#"<many-to-one field="sentAt" />"#,
            r#"<many-to-one field="at"><join-column name="sentAt_id" referenced-column-name="id"/></many-to-one>"#,
        ),
    ] {
        let application = with_note("", ("config/doctrine/Note.orm.xml", &xml(before)));
        assert_eq!(rename_members(&application, "Note", &[("$sentAt", "$at")]), NOTHING);
        assert_eq!(application.read("config/doctrine/Note.orm.xml"), xml(after));
    }
}

#[test]
fn an_entity_keeps_its_table_and_its_join_tables() {
    let application = blog(&[UNDERSCORE]);
    assert_eq!(rename_class(&application, r"App\Tag", r"App\Label"), NOTHING);
    assert!(application.read("src/Tag.php").contains(r"#[ORM\Entity, ORM\Table(name: 'tag')]"));
    let joining = r"
    #[ORM\JoinTable(name: 'post_tag')]
    #[ORM\JoinColumn(name: 'post_id', onDelete: 'CASCADE')]
    #[ORM\InverseJoinColumn(name: 'tag_id', onDelete: 'CASCADE')]
    private Collection $tags;";
    assert!(application.read("src/Post.php").contains(joining));
}

/// Each with `@` where the rename must write.
const PIECES: [&str; 10] = [
    "{{ post.@ }}",
    "{{ tag.name }}",
    "é name\n",
    "{# post.name #}",
    "{{ 'é'|replace({name: post.parent.@}) }}",
    "{% for post in post.tags %}{{ post.name }}{% endfor %}",
    "{% for tag in tag.posts %}{{ tag.@ }}{% endfor %}",
    "{{ \"#{post.@} post.name\" }}",
    "<twig:Card é :name=\"post.@\" />",
    "{% verbatim %}{{ post.name }}{% endverbatim %}",
];

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn exactly_the_typed_uses_are_rewritten(pieces in prop::collection::vec(prop::sample::select(&PIECES[..]), 0..8), is_from_windows: bool) {
        let template = if is_from_windows { with_bom_and_crlf(&pieces.concat()) } else { pieces.concat() };
        let application = with_page("", &template.replace('@', "name"));
        prop_assert_eq!(rename_members(&application, "Post", &NAME_FIELD), NOTHING);
        prop_assert_eq!(application.read(PAGE), template.replace('@', "title"));
    }
}

#[test]
fn a_namesake_that_is_known_needs_no_doubt() {
    let page = "{{ 'post.name'|trans }}{{ 'name'|trans }}{{ path('name') }}{{ sortable('p.name') }}{{ 'name' }}";
    let plan = with_page("", page).plan_members("Post", &NAME_FIELD);
    let settled = RangeSet::from_iter(&plan.unwrap().settled);
    let is_settled = |(start, name): (usize, &str)| settled.overlaps(&FileRange::new(PAGE, start..start + name.len()));
    assert_eq!(Vec::from_iter(page.match_indices("name").map(is_settled)), [true, true, true, false, false]);
}

#[test]
fn subscripts_columns_and_theme_blocks_follow() {
    let code = "$f = $this->createForm(PostType::class); $f['name']->getErrors();";
    let application = with_page(code, "{{ tag.posts|column('name') }}{% block _post_name_row '' %}");
    assert_eq!(rename_members(&application, "Post", &NAME_FIELD), NOTHING);
    assert!(application.read("src/Page.php").contains("$f['title']"));
    assert_eq!(application.read(PAGE), "{{ tag.posts|column('title') }}{% block _post_title_row '' %}");
}

#[test]
fn the_start_of_a_property_path_is_listed() {
    let application = with_page("$accessor->getValue($post, 'parent.name'); log('parent.gone');", "");
    assert_eq!(rename_members(&application, "Post", &[("$parent", "$above")]), ["uncertain src/Page.php"]);
}

#[test]
fn a_new_name_that_takes_the_place_of_another_is_said() {
    let application = with_page("", "{{ post.name }}");
    assert_eq!(rename_members(&application, "Post", &[("getParent", "name")]), ["cautions templates/page.html.twig"]);
    let plan = application.plan_members("Post", &[("getName", "getSave"), ("setName", "setSave")]);
    assert_eq!(plan.unwrap_err(), "the name `save` is taken by a form's field at `src/PostType.php:3`");
}

#[test]
fn a_components_prop_is_listed_where_it_is_passed_unseen() {
    let class = r"#[\Symfony\UX\TwigComponent\Attribute\AsTwigComponent] class Alert { public $level; }";
    let page = "<twig:Alert level=\"a\">{{ level }}</twig:Alert>\n<twig:Alert {{ ...{level: 1} }} /> level";
    let application =
        blog(&[("src/Alert.php", class), ("templates/components/Alert.html.twig", "{{ level }}"), (PAGE, page)]);
    assert_eq!(
        rename_members(&application, "Alert", &[("$level", "$rank")]),
        ["uncertain templates/page.html.twig"; 2]
    );
    assert_eq!(application.read(PAGE), page.replacen("level", "rank", 1));
    assert_eq!(application.read("templates/components/Alert.html.twig"), "{{ rank }}");
}

#[test]
fn an_entity_that_leaves_the_mapped_namespace_is_said() {
    let application = blog(&[(UNDERSCORE.0, "doctrine: { orm: { mappings: { App: { prefix: App } } } }")]);
    assert_eq!(rename_class(&application, r"App\Tag", r"Other\Tag"), ["cautions config/packages/doctrine.yaml"]);
}

#[test]
fn a_join_table_keeps_a_column_that_is_named_after_its_target_and_says_a_traits() {
    let joining = r"#[ORM\ManyToMany(Tag::class), ORM\InverseJoinColumn(referencedColumnName: 'code')] public $tags;";
    let entity = |body: &str| format!(r"use Doctrine\ORM\Mapping as ORM; #[ORM\Entity] class Note {{ {body} }}");
    let application = blog(&[("src/Note.php", &entity(joining))]);
    assert_eq!(rename_class(&application, r"App\Note", r"App\Memo"), NOTHING);
    assert!(application.read("src/Note.php").contains("referencedColumnName: 'code', name: 'tag_code')"));

    let shared = format!(r"use Doctrine\ORM\Mapping as ORM; trait Tagged {{ {joining} }}");
    let application = blog(&[("src/Note.php", &entity("use Tagged;")), ("src/Tagged.php", &shared)]);
    assert_eq!(rename_class(&application, r"App\Note", r"App\Memo"), ["cautions src/Tagged.php"]);
}

#[test]
fn a_forms_new_name_is_a_note_and_each_place_that_spells_it_is_uncertain() {
    let form_type = r"class MemoType extends \Symfony\Component\Form\AbstractType {
        function buildForm($builder) { $builder->add('sent_at'); } }";
    let plan_with = |file: &str, text: &str| {
        blog(&[("src/MemoType.php", form_type), (file, text)]).plan_class(r"App\MemoType", r"App\NoteType").unwrap()
    };
    for (file, text, places) in [
        (PAGE, "{{ memo['a'] }} {{ path('memo_show') }} {% block my_memo_row %}{% endblock %} memory", 0),
        ("src/A.php", "$a->render('a', ['memo' => $memo[0]]);", 0),
        (PAGE, "{% block memo_row %}{% endblock %} {% block _memo_sent_at_widget %}{% endblock %}", 2),
        ("src/A.php", "$a->submit(['memo[sent_at]' => 1], ['memo' => ['sent_at' => 1]], $b->request->all('memo'));", 3),
        ("assets/a.js", "form.name === 'memo' && memo.text", 1),
        ("assets/a.js", "find('#memo_sent_at_day', 'form[name=\"memo\"]', 'memo__token')", 3),
    ] {
        let plan = plan_with(file, text);
        assert_eq!(plan.uncertain.len(), places, "{text}: {plan:?}");
        assert!(plan.uncertain.iter().all(|place| place.replacement.is_some()));
        assert!(plan.notes[0].starts_with("The form `memo` is now `note`"));
    }
}

#[test]
fn a_query_is_known_by_its_calls_and_not_by_the_words_of_its_file() {
    let filter = "function narrow($builder) { $builder->andWhere('p.name = :name'); }";
    let settings = "/* Query */ function keep($settings) { $settings->set('p.name', 1); }";
    let application = blog(&[("src/narrow.php", filter), ("src/keep.php", settings)]);
    let usages = application.usages("Post/$name", "src/Post.php");
    let outside_classes: Vec<_> =
        usages.iter().filter(|row| row.starts_with("src/narrow") || row.starts_with("src/keep")).collect();
    assert_eq!(outside_classes, ["src/narrow.php:1 query name possible"]);
}
