<?php

// Boots the application in the current folder, and prints each link that Symfony or Twig finds to lead nowhere.
// Usage: php dangling.php ENVIRONMENT

declare(strict_types=1);

use Symfony\Bundle\FrameworkBundle\Console\Application;
use Symfony\Component\Console\Input\ArrayInput;
use Symfony\Component\Console\Output\NullOutput;
use Twig\Node\Expression\FunctionExpression;

require 'vendor/autoload.php';
require __DIR__.'/twig.php';

$_ENV += ['MAILER_DSN' => 'null://null', 'PAGE_SIZE' => '10'];
$kernel = new App\Kernel($argv[1], true);
$console = new Application($kernel);
$console->setAutoExit(false);
$console->setCatchExceptions(false);
$console->run(new ArrayInput(['command' => 'lint:container']), new NullOutput());
$container = $kernel->getContainer();
$dangling = [];

$router = $container->get('router');
foreach ($router->getRouteCollection() as $route) {
    $controller = $route->getDefault('_controller');
    [$owner, $method] = (is_array($controller) ? $controller : explode('::', $controller)) + [1 => '__invoke'];
    $class = $container->has($owner) ? $container->get($owner) : $owner;
    if (!method_exists($class, $method)) {
        $dangling[] = "controller $owner::$method";
    }
}

foreach ($container->get('event_dispatcher')->getListeners() as $event => $listeners) {
    foreach (array_filter($listeners, fn (mixed $listener) => !is_callable($listener)) as [, $method]) {
        $dangling[] = "listener $method of $event";
    }
}

function routeNames(Twig\Node\Node $node): iterable
{
    if ($node instanceof FunctionExpression && in_array($node->getAttribute('name'), ['path', 'url'])) {
        $arguments = iterator_to_array($node->getNode('arguments'));
        yield from names($arguments[0] ?? $arguments['name']);
    }
    foreach ($node as $child) {
        yield from routeNames($child);
    }
}

$lint = $console->find('lint:twig')->getCommand();
$twig = new ReflectionProperty(Symfony\Bridge\Twig\Command\LintCommand::class, 'twig')->getValue($lint);
$twig->registerUndefinedFunctionCallback(function (string $name) use (&$dangling) {
    $dangling[] = "function $name";

    return false;
});
$twig->registerUndefinedFilterCallback(function (string $name) use (&$dangling) {
    $dangling[] = "filter $name";

    return false;
});
foreach (graph($twig, getcwd()) as [, , , $name]) {
    if (!$twig->getLoader()->exists($name)) {
        $dangling[] = "template $name";
    }
}
foreach (templates($twig, getcwd()) as $module) {
    foreach (routeNames($module) as $name) {
        $routes = $router->getRouteCollection();
        if (!$routes->get($name) && !$routes->get("$name.en")) {
            $dangling[] = "route $name";
        }
    }
}

sort($dangling);
echo json_encode(array_values(array_unique($dangling))), "\n";
