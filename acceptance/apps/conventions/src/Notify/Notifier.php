<?php

namespace App\Notify;

interface Notifier
{
}
