<?php

namespace App\Controller;

use App\Entity\Category;
use App\Entity\Review;
use App\Entity\Tag;
use App\Form\ReviewType;
use App\Repository\CategoryRepository;
use App\Repository\ProductRepository;
use App\Repository\ReviewRepository;
use App\Security\ReviewVoter;
use Doctrine\ORM\EntityManagerInterface;
use Symfony\Bridge\Doctrine\Attribute\MapEntity;
use Symfony\Bridge\Twig\Attribute\Template;
use Symfony\Bundle\FrameworkBundle\Controller\AbstractController;
use Symfony\Component\Form\Extension\Core\Type\IntegerType;
use Symfony\Component\Form\Extension\Core\Type\SearchType;
use Symfony\Component\HttpFoundation\Request;
use Symfony\Component\HttpFoundation\Response;
use Symfony\Component\Routing\Attribute\Route;

#[Route(name: 'catalog_')]
class CatalogController extends AbstractController
{
    public function __construct(private readonly ProductRepository $products)
    {
    }

    #[Route('/', name: 'home', methods: ['GET'])]
    public function home(): Response
    {
        return $this->render('catalog/home.html.twig', [
            'products' => $this->products->findCheapest($this->getParameter('app.page_size')),
        ]);
    }

    #[Route('/category/{slug}', name: 'category', methods: ['GET'])]
    #[Template('catalog/category.html.twig')]
    public function category(#[MapEntity(mapping: ['slug' => 'slug'])] Category $category): array
    {
        return ['category' => $category];
    }

    #[Route('/tag/{name}', name: 'tag', methods: ['GET'])]
    public function tag(string $name, EntityManagerInterface $entityManager): Response
    {
        $tag = $entityManager->getRepository(Tag::class)->findOneBy(['name' => $name]) ?? throw $this->createNotFoundException();
        $products = $this->products->findTagged($tag);

        return $this->render('catalog/tag.html.twig', compact('tag', 'products'));
    }

    #[Route('/product/{sku}', name: 'product', methods: ['GET', 'POST'])]
    public function product(string $sku, Request $request, ReviewRepository $reviews, EntityManagerInterface $entityManager): Response
    {
        $product = $this->products->findOneBySku($sku) ?? throw $this->createNotFoundException();
        $review = new Review();
        $form = $this->createForm(ReviewType::class, $review)->handleRequest($request);

        if ($form->isSubmitted() && $form->isValid()) {
            $this->denyAccessUnlessGranted(ReviewVoter::WRITE, $product);
            $product->addReview($review->setAuthor($this->getUser()));
            $entityManager->flush();
            $this->addFlash('success', 'review.thanks');

            return $this->redirectToRoute('catalog_product', ['sku' => $product->getSku()]);
        }

        return $this->render('catalog/product.html.twig', [
            'product' => $product,
            'average' => $reviews->averageFor($product),
            'form' => $form,
        ]);
    }

    #[Route('/search', name: 'search', methods: ['GET', 'POST'])]
    public function search(Request $request): Response
    {
        $form = $this->createFormBuilder()
            ->add('title', SearchType::class, ['label' => 'search.words'])
            ->add('price', IntegerType::class, ['label' => 'search.max_price', 'required' => false])
            ->getForm()
            ->handleRequest($request);

        $found = [];
        if ($form->isSubmitted() && $form->isValid()) {
            $filter = $form->getData();
            $found = $this->products->search((string) $filter['title'], $filter['price']);
        }

        return $this->render('catalog/search.html.twig', ['form' => $form, 'found' => $found]);
    }

    public function menu(CategoryRepository $categories): Response
    {
        return $this->render('catalog/_menu.html.twig', ['categories' => $categories->findBy([], ['name' => 'ASC'])]);
    }
}
