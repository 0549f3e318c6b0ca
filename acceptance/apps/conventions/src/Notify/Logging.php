<?php

namespace App\Notify;

use Symfony\Component\DependencyInjection\Attribute\AsDecorator;
use Symfony\Component\DependencyInjection\Attribute\AutowireDecorated;
use Symfony\Component\DependencyInjection\Attribute\When;

#[When('dev')]
#[AsDecorator(Mailer::class)]
final class Logging implements Notifier
{
    public function __construct(#[AutowireDecorated] public Notifier $inner)
    {
    }
}
