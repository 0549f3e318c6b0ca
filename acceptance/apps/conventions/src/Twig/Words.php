<?php

namespace App\Twig;

use Twig\Extension\AbstractExtension;
use Twig\TwigFilter;
use Twig\TwigFunction as Callback;

final class Words extends AbstractExtension
{
    public function getFilters(): array
    {
        return [new TwigFilter('excerpt', $this->shorten(...))];
    }

    public function getFunctions(): array
    {
        return [new Callback(callable: [self::class, 'count'], name: 'word_count')];
    }

    public function shorten(string $text): string
    {
        return substr($text, 0, 20);
    }

    public static function count(string $text): int
    {
        return str_word_count($text);
    }
}
