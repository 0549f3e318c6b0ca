<?php

namespace App\EventListener;

use Symfony\Component\EventDispatcher\EventSubscriberInterface;
use Symfony\Component\HttpKernel\Event\RequestEvent;
use Symfony\Component\HttpKernel\KernelEvents;

class LocaleSubscriber implements EventSubscriberInterface
{
    /** @param list<string> $locales */
    public function __construct(private readonly array $locales)
    {
    }

    public static function getSubscribedEvents(): array
    {
        return [KernelEvents::REQUEST => ['chooseLocale', 20]];
    }

    public function chooseLocale(RequestEvent $event): void
    {
        $request = $event->getRequest();
        if (in_array($request->query->get('lang'), $this->locales, true)) {
            $request->setLocale($request->query->get('lang'));
        }
    }
}
