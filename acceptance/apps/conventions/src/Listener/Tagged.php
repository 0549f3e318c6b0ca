<?php

namespace App\Listener;

final class Tagged
{
    public function onKernelException(): void
    {
    }

    public function announce(): void
    {
    }
}
