<?php

namespace App\Controller\Api;

use Symfony\Component\HttpFoundation\Response;
use Symfony\Component\Routing\Annotation\Route as Endpoint;

#[Endpoint(['en' => '/health', 'de' => '/gesundheit'])]
final class HealthController
{
    public function __invoke(): Response
    {
        return new Response('ok');
    }
}
