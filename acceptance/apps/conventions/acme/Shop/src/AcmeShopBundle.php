<?php

namespace Acme\Shop\src;

use Symfony\Component\HttpKernel\Bundle\AbstractBundle;

final class AcmeShopBundle extends AbstractBundle
{
}
