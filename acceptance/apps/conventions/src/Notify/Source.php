<?php

namespace App\Notify;

interface Source
{
}
