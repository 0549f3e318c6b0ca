<?php

namespace App\Pricing;

use App\Entity\Product;

class ShippingCalculator
{
    private int $freeFrom = PHP_INT_MAX;

    public function __construct(private readonly int $flatRate)
    {
    }

    public function setFreeFrom(int $cents): void
    {
        $this->freeFrom = $cents;
    }

    public function getFlatRate(): int
    {
        return $this->flatRate;
    }

    public function costOf(Product $product): int
    {
        return $product->getPrice() >= $this->freeFrom ? 0 : $this->flatRate;
    }
}
