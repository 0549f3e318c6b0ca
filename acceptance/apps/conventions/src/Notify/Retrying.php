<?php

namespace App\Notify;

final class Retrying implements Notifier
{
    public function __construct(public Notifier $inner)
    {
    }
}
