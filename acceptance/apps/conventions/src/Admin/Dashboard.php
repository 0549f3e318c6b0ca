<?php

namespace App\Admin;

use Symfony\Component\DependencyInjection\Attribute\Autowire;
use Symfony\Component\HttpFoundation\Response;
use Symfony\Component\Routing\Generator\UrlGeneratorInterface;
use Twig\Environment;

final class Dashboard
{
    public function home(): Response
    {
        return new Response($this->pages->render('@Admin/home.html.twig'));
    }

    public function __construct(
        private Environment $pages,
        private UrlGeneratorInterface $links,
        #[Autowire(service: 'app.clock')] private object $clock,
        #[Autowire('%env(int:PAGE_SIZE)%')] private int $size,
        #[Autowire(service: 'router')] private object $router,
    ) {
    }

    public function user(): Response
    {
        return new Response($this->links->generate('articles'));
    }

    public function feed(): Response
    {
        return new Response();
    }

    public function forgotten(): void
    {
    }
}
