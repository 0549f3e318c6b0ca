<?php

namespace App;

use Symfony\Bundle\FrameworkBundle\Kernel\MicroKernelTrait;
use Symfony\Component\HttpKernel\Kernel as BaseKernel;

final class Kernel extends BaseKernel
{
    use MicroKernelTrait;

    // The checkout may be mounted read-only.
    public function getCacheDir(): string
    {
        return sys_get_temp_dir().'/lab/cache';
    }

    public function getLogDir(): string
    {
        return sys_get_temp_dir().'/lab/log';
    }
}
