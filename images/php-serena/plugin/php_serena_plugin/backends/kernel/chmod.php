<?php

// This stands in for PHP's own, which is disabled. Symfony calls it on its cache, where modes do not matter.
function chmod(string $filename, int $permissions): bool
{
    return true;
}
