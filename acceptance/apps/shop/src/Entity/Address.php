<?php

namespace App\Entity;

use Doctrine\ORM\Mapping as ORM;
use Symfony\Component\Validator\Constraints as Assert;

#[ORM\Embeddable]
class Address
{
    #[ORM\Column(nullable: true)]
    public ?string $street = null;

    #[ORM\Column(length: 10, nullable: true)]
    #[Assert\Regex('/^\d{5}$/', message: 'address.postal_code')]
    public ?string $postalCode = null;

    #[ORM\Column(length: 80)]
    #[Assert\NotBlank]
    public ?string $city = null;
}
