<?php

namespace App\Controller;

use App\Entity\Post;
use Symfony\Bundle\FrameworkBundle\Controller\AbstractController;
use Symfony\Component\HttpFoundation\Response;
use Symfony\Component\Routing\Attribute\Route;
use Symfony\Component\Routing\Requirement\Requirement;

#[Route('/blog', name: 'blog_')]
final class BlogController extends AbstractController
{
    private const SHOW = 'show';

    #[Route('/{page<\d+>}', 'list', methods: 'GET')]
    public function list(int $page = 1): Response
    {
        return $this->render($page > 1 ? 'blog/page.html.twig' : 'blog/list.html.twig');
    }

    #[Route(name: self::SHOW, path: '/{slug}', requirements: ['slug' => Requirement::ASCII_SLUG], methods: ['GET'])]
    public function show(string $slug): Response
    {
        return $this->render(view: 'blog/show.html.twig', parameters: ['post' => new Post($slug)]);
    }

    #[Route('/latest', priority: 2)]
    #[Route('/newest', priority: 2)]
    public function latestAction(): Response
    {
        return $this->redirectToRoute('blog_show', ['slug' => $this->getParameter('app.domain')]);
    }

    #[Route('/theme/{name}', name: 'theme', env: 'dev')]
    public function theme(string $name): Response
    {
        return $this->render("themes/$name.html.twig");
    }
}
