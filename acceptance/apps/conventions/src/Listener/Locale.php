<?php

namespace App\Listener;

use Symfony\Component\EventDispatcher\EventSubscriberInterface;
use Symfony\Component\HttpKernel\Event\ResponseEvent;
use Symfony\Component\HttpKernel\KernelEvents;

final class Locale implements EventSubscriberInterface
{
    public static function getSubscribedEvents(): array
    {
        return [
            KernelEvents::REQUEST => [['detect', 20], ['store']],
            ResponseEvent::class => 'store',
        ];
    }

    public function detect(): void
    {
    }

    public function store(): void
    {
    }
}
