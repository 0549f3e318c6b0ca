<?php

namespace App\Entity;

final class Post
{
    public function __construct(public string $slug)
    {
    }

    public function getTitle(): string
    {
        return ucfirst($this->slug);
    }
}
