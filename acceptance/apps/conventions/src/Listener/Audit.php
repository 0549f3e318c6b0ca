<?php

namespace App\Listener;

use App\Message\Publish;
use Symfony\Component\EventDispatcher\Attribute\AsEventListener;
use Symfony\Component\HttpKernel\Event\TerminateEvent;

#[AsEventListener(event: 'app.published', priority: 7)]
#[AsEventListener]
final class Audit
{
    public function __invoke(Publish $event): void
    {
    }

    public function onAppPublished(): void
    {
    }

    #[AsEventListener]
    public function flush(TerminateEvent $event): void
    {
    }
}
