//! The types that Doctrine and forms give to PHP's own renames, with no `vendor/` installed.

use super::project::check;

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
        function __construct(\Doctrine\Persistence\ManagerRegistry $registry) { parent::__construct($registry, Post::class); }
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
