<?php

namespace App\Twig;

use App\Entity\Product;
use App\Pricing\PriceFormatter;
use Twig\Extension\AbstractExtension;
use Twig\TwigFilter;
use Twig\TwigFunction;
use Twig\TwigTest;

class ShopExtension extends AbstractExtension
{
    public function __construct(private readonly PriceFormatter $formatter)
    {
    }

    public function getFilters(): array
    {
        return [new TwigFilter('money', $this->formatter->format(...))];
    }

    public function getFunctions(): array
    {
        return [new TwigFunction('stars', [$this, 'drawStars'])];
    }

    public function getTests(): array
    {
        return [new TwigTest('bargain', fn (Product $product) => $product->getPrice() < 1500)];
    }

    public function drawStars(float $rating): string
    {
        return str_repeat('*', (int) round($rating));
    }
}
