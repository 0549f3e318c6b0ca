<?php

namespace App\Notify;

use Symfony\Component\DependencyInjection\Attribute\AsAlias;

#[AsAlias(Notifier::class)]
final class Mailer implements Notifier
{
    public function __construct(public string $dsn)
    {
    }

    public function setSender(string $sender): void
    {
    }
}
