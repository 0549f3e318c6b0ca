<?php

namespace App\Task;

use Symfony\Component\Console\Command\Command;

final class Repurge extends Command
{
    protected function configure(): void
    {
        $this->setName('app:repurge');
    }
}
