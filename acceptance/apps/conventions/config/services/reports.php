<?php

namespace Symfony\Component\DependencyInjection\Loader\Configurator;

use App\Notify\Retrying;

return function (ContainerConfigurator $container): void {
    $container->parameters()->set('app.retries', 3);
    $services = $container->services();
    $services->set('app.reports', Retrying::class)->args([service('app.notifier')]);
    $services->alias('app.reporter', 'app.reports');
};
