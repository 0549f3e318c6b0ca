<?php

namespace App\Purchasing;

use App\Entity\Product;
use Doctrine\Common\Collections\ArrayCollection;
use Doctrine\Common\Collections\Collection;

/** Its mapping and its constraints are in `config/`. */
class Supplier
{
    private ?int $id = null;
    private ?string $name = null;
    private ?string $email = null;
    private int $leadDays = 7;

    /** @var Collection<int, Product> */
    private Collection $products;

    public function __construct()
    {
        $this->products = new ArrayCollection();
    }

    public function getId(): ?int
    {
        return $this->id;
    }

    public function getName(): ?string
    {
        return $this->name;
    }

    public function setName(?string $name): static
    {
        $this->name = $name;

        return $this;
    }

    public function getEmail(): ?string
    {
        return $this->email;
    }

    public function setEmail(?string $email): static
    {
        $this->email = $email;

        return $this;
    }

    public function getLeadDays(): int
    {
        return $this->leadDays;
    }

    public function setLeadDays(int $leadDays): static
    {
        $this->leadDays = $leadDays;

        return $this;
    }

    /** @return Collection<int, Product> */
    public function getProducts(): Collection
    {
        return $this->products;
    }
}
