//! Two entities that both have a `name`, with a repository and a form.

use super::application::Application;

const POST: &str = r"use Doctrine\ORM\Mapping as ORM; use Doctrine\Common\Collections\Collection;
#[\Symfony\Bridge\Doctrine\Validator\Constraints\UniqueEntity('name')]
#[ORM\Entity(repositoryClass: Posts::class)]
class Post {
    #[ORM\Column]
    private string $name;
    #[ORM\ManyToOne]
    private ?Post $parent;
    #[ORM\ManyToMany(targetEntity: Tag::class, inversedBy: 'posts')]
    private Collection $tags;
    public function getName(): string { return $this->name; }
    public function setName(string $name): void {}
    public function getParent(): ?self { return $this->parent; }
    public function getTags(): Collection { return $this->tags; }
    public function addTag(Tag $tag): void {}
    public function removeTag(Tag $tag): void {}
    public function hasOwner(string $who): bool {}
}";
const TAG: &str = r"use Doctrine\ORM\Mapping as ORM;
#[ORM\Entity] class Tag {
    #[ORM\Column] public string $name;
    #[ORM\ManyToMany(Post::class, mappedBy: 'tags')] #[ORM\OrderBy(['name' => 'ASC'])] private $posts;
    /** @return \Doctrine\Common\Collections\Collection<int, Post> */
    public function getPosts() {}
}";
const POSTS: &str = r"class Posts extends \Doctrine\ORM\EntityRepository {}";
const POST_TYPE: &str = r"class PostType extends \Symfony\Component\Form\AbstractType {
    public function buildForm(\Symfony\Component\Form\FormBuilderInterface $builder, array $options): void {
        $builder->add('name')->add('tags')->add('save', \Symfony\Component\Form\Extension\Core\Type\SubmitType::class);
    }
    public function configureOptions($resolver): void { $resolver->setDefaults(['data_class' => Post::class]); }
}";

pub fn blog(files: &[(&str, &str)]) -> Application {
    let own = [("src/Post.php", POST), ("src/Tag.php", TAG), ("src/Posts.php", POSTS), ("src/PostType.php", POST_TYPE)];
    Application::with(&[&own, files].concat())
}

/// The code begins on the first line.
pub fn controller(code: &str) -> String {
    let head = r"class Page extends \Symfony\Bundle\FrameworkBundle\Controller\AbstractController";
    format!("{head} {{ function show(Post $post, Tag $tag, Posts $posts, $em) {{ {code} }} }}")
}
