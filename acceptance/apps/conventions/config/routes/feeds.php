<?php

use App\Admin\Dashboard;
use Symfony\Component\Routing\Loader\Configurator\RoutingConfigurator;

return function (RoutingConfigurator $routes): void {
    $routes->add('feed', '/feed/{rest}')
        ->controller([Dashboard::class, 'feed'])
        ->requirements(['rest' => '.+'])
        ->methods(['GET']);
};
