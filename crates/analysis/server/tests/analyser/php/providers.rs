//! The types that Doctrine and forms give to PHP's own renames, with no `vendor/` installed.

use super::project::{Project, check};

const APPLICATION: &str = r"namespace App;
    use Doctrine\ORM\{EntityManagerInterface, Mapping as ORM};
    use Doctrine\Bundle\DoctrineBundle\Repository\ServiceEntityRepository;
    use Doctrine\Common\Collections\Collection;
    use Symfony\Component\Form\{AbstractType, FormBuilderInterface, FormInterface};
    #[ORM\Entity] class Post { #[ORM\Column] private $slug; function «go»() {} }
    #[ORM\Entity(repositoryClass: Tags::class)] class Tag {
        #[ORM\ManyToMany(Post::class)] private Collection $posts;
        #[ORM\ManyToOne(targetEntity: Post::class)] public $best;
        function getPosts(): Collection { return $this->posts; }
        /** @var Collection<int, Tag> */ #[ORM\OneToMany(Post::class)] public Collection $stale;
        function go() {}
    }
    class Tags extends \Doctrine\ORM\EntityRepository { function best(): Post {} }
    class Posts extends ServiceEntityRepository {
        function __construct($registry) { parent::__construct($registry, Post::class); }
        function latest(): array { $query = $this->createQueryBuilder('p'); return $query->getQuery()->getResult(); }
    }
    class PostType extends AbstractType {
        function configureOptions($resolver) { $resolver->setDefault('data_class', Post::class); }
    }
    class TagType extends AbstractType {
        function buildForm(FormBuilderInterface $builder) { $builder->add('best', PostType::class)->add('other'); }
        function configureOptions($resolver) { $resolver->setDefaults(['data_class' => Tag::class]); }
    }";

#[track_caller]
fn each(bodies: &[&str]) {
    for body in bodies {
        let method = format!("function show(EntityManagerInterface $em, Posts $posts, Tag $tag, $any) {{ {body} }}");
        check(&format!("{APPLICATION} class Page extends \\Not\\Installed {{ {method} }}"));
    }
}

#[test]
fn a_repository_finds_its_entities() {
    each(&[
        "$posts->find(1)->«go»(); $posts->findAll()[0]->«go»(); $posts->findOneBySlug('a')->«go»();",
        "$em->getRepository(Post::class)->findOneBy([])->«go»(); $em->getRepository(Tag::class)->find(1)->go();",
        "$em->find(Post::class, 1)->«go»(); $em->getRepository(Tag::class)->best()->«go»();",
        "$posts->findOneByMagic(1)->‹go›(); $em->getRepository($any)->find(1)->‹go›(); $any->find(1)->‹go›();",
        // The configuration can give it a class of the project.
        "$em->getRepository(Post::class)->‹go›();",
    ]);
}

#[test]
fn a_query_gives_its_root_unless_it_selects_fields() {
    each(&[
        "foreach ($posts->latest() as $post) $post->«go»();",
        "$q = $em->createQueryBuilder(); $q->select('p')->from(Post::class, 'p'); $q->getQuery()->getSingleResult()->«go»();",
        r"$em->createQuery('SELECT p FROM App\Post p WHERE p.slug = 1')->getOneOrNullResult()->«go»();",
        "$q = $posts->createQueryBuilder('p'); $q->select('NEW Row(p.slug)'); $q->getQuery()->getResult()[0]->‹go›();",
        r"$em->createQuery('SELECT t, p FROM App\Tag t, App\Post p')->getResult()[0]->‹go›();",
        "$posts->createQueryBuilder('p')->getQuery()->getResult($any)[0]->‹go›();",
    ]);
}

#[test]
fn an_association_has_the_class_of_its_mapping() {
    each(&[
        "$tag->best->«go»(); $tag->getPosts()->first()->«go»(); foreach ($tag->getPosts() as $post) $post->«go»();",
        "$tag->stale->first()->‹go›();",
        "$tag->getPosts()->filter(fn ($post) => $post->«go»())->toArray()[0]->«go»();",
        "$tag->getPosts()->map(fn ($post) => $tag)->first()->go(); $tag->getPosts()->exists(fn ($key, $post) => $post->«go»());",
    ]);
}

#[test]
fn a_form_gives_its_data() {
    each(&[
        "$form = $this->createForm(TagType::class); $form->handleRequest($any); $form->getData()->go();
        $form->get('best')->getData()->«go»(); $form['best']->getData()->«go»(); $form->get('other')->getData()->‹go›();",
        "$this->createFormBuilder(new Post)->add('slug')->getForm()->getData()->«go»();",
        "$this->createForm($any)->getData()->‹go›();",
    ]);
}

#[test]
fn the_user_is_of_the_applications_own_class() {
    let imports =
        r"use Symfony\Component\Security\Core\User\UserInterface; use Symfony\Bundle\SecurityBundle\Security;";
    let interface = r"<?php namespace Symfony\Component\Security\Core\User; interface UserInterface {}";
    for (user, call) in [("Member", "«go»"), ("Other", "go"), ("Nobody", "‹go›")] {
        let classes = "class Member { function «go»() {} } class Other { function go() {} }";
        let classes = classes.replace(user, &format!("{user} implements UserInterface"));
        let code =
            format!("<?php {imports} {classes} function f(Security $security) {{ $security->getUser()->{call}(); }}");
        Project::of(&[("main.php", &code), ("vendor/symfony/security/UserInterface.php", interface)]).check();
    }
}

#[test]
fn symfonys_guesses_need_symfony() {
    let class = "<?php class Link { function «getTarget»() {} } function f(Link $link, $bag) { $bag->add('target'); }";
    let fixture = ("tests/expected.xml", r#"<page title="A Link"><a target="_top"/></page>"#);
    let baseline = ("phpstan-baseline.neon", "message: 'Method Link::getTarget() has no return type.'");
    Project::of(&[("link.php", class), fixture, baseline]).check();
    let manifest = ("composer.json", r#"{"require": {"symfony/form": "^7"}}"#);
    let change = Project::of(&[("link.php", class), fixture, manifest]).rename("getAddress").unwrap();
    let files: std::collections::BTreeSet<_> = change.uncertain.iter().map(|place| &*place.range.file).collect();
    assert_eq!(Vec::from_iter(files), ["link.php", "tests/expected.xml"]);
    check("class A { static function «getDefaultName»() {} }");
}

#[test]
fn a_twig_filter_keeps_its_name_when_its_method_is_renamed() {
    let extension = r"<?php class Runtime { function «size»() {} }
        class Filters { function getFilters() { return [new Twig\TwigFilter('size', [Runtime::class, '«size»'])]; } }";
    let bundles = ("config/bundles.php", "<?php return [];");
    Project::of(&[("src/Filters.php", extension), ("templates/a.html.twig", "{{ 3|size }}"), bundles]).check();
}
