<?php

namespace App\Model;

use Symfony\Component\Validator\Constraints as Assert;

final class Enquiry
{
    #[Assert\NotBlank]
    public ?string $name = null;

    #[Assert\NotBlank]
    #[Assert\Length(min: 10, minMessage: 'enquiry.too_short')]
    public ?string $body = null;
}
