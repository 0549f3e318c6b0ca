<?php

namespace App\Task;

use App\Message\Publish;
use Symfony\Component\Messenger\Attribute\AsMessageHandler;

#[AsMessageHandler]
final class Publisher
{
    public function __invoke(Publish $message): void
    {
    }
}
