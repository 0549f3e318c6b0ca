<?php

// Boots the application in the current folder, and prints what Symfony and Twig themselves say of it.
// Usage: php symfony.php ENVIRONMENT 'METHOD URL'…

declare(strict_types=1);

use Symfony\Bundle\FrameworkBundle\Console\Application;
use Symfony\Component\Console\Input\ArrayInput;
use Symfony\Component\Console\Output\BufferedOutput;
use Symfony\Component\HttpFoundation\Request;
use Symfony\Component\Routing\Exception\ExceptionInterface;

require 'vendor/autoload.php';
require __DIR__.'/twig.php';

$_ENV += ['MAILER_DSN' => 'null://null', 'PAGE_SIZE' => '10'];
$kernel = new App\Kernel($argv[1], true);
$console = new Application($kernel);
$console->setAutoExit(false);
$console->setCatchExceptions(false);
$run = function (array $arguments) use ($console): string {
    $console->run(new ArrayInput($arguments), $output = new BufferedOutput());

    return $output->fetch();
};
// A hint for people follows the JSON.
$json = fn (string $command): array => json_decode(preg_replace('~^\s*// .*~m', '', $run(['command' => $command, '--format' => 'json'])), true, flags: JSON_THROW_ON_ERROR);
$isOwn = fn (string $name): bool => str_starts_with($name, 'App\\') || str_starts_with($name, 'app.');
$said = array_fill_keys(['routes', 'matches', 'services', 'entry points'], []);

foreach ($json('debug:router') as $name => $route) {
    $said['routes'][] = "$name $route[method] $route[host] $route[path] ".implode('::', (array) $route['defaults']['_controller']);
}

$router = $kernel->getContainer()->get('router');
foreach (array_slice($argv, 2) as $line) {
    [$method, $url] = explode(' ', $line);
    $router->getContext()->fromRequest($request = Request::create($url, $method));
    try {
        $found = $router->matchRequest($request);
        $variables = array_filter($found, fn (string $key) => in_array($key, ['page', 'slug', 'id', 'rest', 'tenant', '_format', '_locale']), ARRAY_FILTER_USE_KEY);
        ksort($variables);
        $said['matches'][] = trim("$line $found[_route] ".urldecode(http_build_query($variables, '', ' ')));
    } catch (ExceptionInterface) {
        $said['matches'][] = $line;
    }
}

['definitions' => $definitions, 'aliases' => $aliases] = $json('debug:container');
foreach (array_filter(array_keys($definitions + $aliases), $isOwn) as $id) {
    for ($target = $id; isset($aliases[$target]);) {
        $target = $aliases[$target]['service'];
    }
    $tags = array_column($definitions[$target]['tags'], 'name');
    if (!str_ends_with($id, '.inner') && 'App\Kernel' !== $id && !$definitions[$target]['abstract'] && !in_array('container.excluded', $tags)) {
        $said['services'][] = "$id {$definitions[$target]['class']}";
    }
}

foreach ($json('debug:event-dispatcher') as $event => $listeners) {
    foreach (array_filter($listeners, fn (array $it) => $isOwn($it['class'] ?? '')) as $listener) {
        $said['entry points'][] = "listener $event $listener[class]::$listener[name] $listener[priority]";
    }
}
foreach ($console->all('app') as $name => $command) {
    if ($name === $command->getName()) {
        $said['entry points'][] = "command $name ".get_class(method_exists($command, 'getCommand') ? $command->getCommand() : $command);
    }
}
if ($console->has('debug:messenger')) {
    preg_match_all('/^\s*(App\S+)\s+handled by (App\S+)/m', $run(['command' => 'debug:messenger']), $handlers, PREG_SET_ORDER);
    foreach ($handlers as [, $message, $class]) {
        $said['entry points'][] = "message handler $message $class";
    }
}

// Only the command that lints templates gives the application's own Twig.
$lint = $console->find('lint:twig')->getCommand();
$twig = new ReflectionProperty(Symfony\Bridge\Twig\Command\LintCommand::class, 'twig')->getValue($lint);
$said['templates'] = [];
foreach (graph($twig, getcwd()) as [$file, $line, $kind, $name]) {
    $loader = $twig->getLoader();
    $target = $loader->exists($name) ? substr($loader->getSourceContext($name)->getPath(), strlen(getcwd()) + 1) : '-';
    $said['templates'][] = "$file:$line $kind $name $target";
}

echo json_encode($said), "\n";
