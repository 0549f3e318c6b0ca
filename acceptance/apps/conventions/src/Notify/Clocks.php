<?php

namespace App\Notify;

final class Clocks implements Source
{
    public function fixed(): \DateTimeImmutable
    {
        return new \DateTimeImmutable('2000-01-01');
    }
}
