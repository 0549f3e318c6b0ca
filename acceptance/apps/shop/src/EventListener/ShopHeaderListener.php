<?php

namespace App\EventListener;

use Symfony\Component\HttpKernel\Event\ResponseEvent;

class ShopHeaderListener
{
    public function __construct(private readonly string $shopName)
    {
    }

    public function addHeader(ResponseEvent $event): void
    {
        $event->getResponse()->headers->set('X-Shop', $this->shopName);
    }
}
