<?php

namespace App\Controller\Api;

use Symfony\Component\Routing\Attribute\Route;

#[Route('/api/tags', name: 'tag_')]
final class TagController extends Crud
{
}
