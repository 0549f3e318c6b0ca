<?php

// Copies the project, boots its kernel in the copy, and writes down what Symfony made of it.
// It runs in a folder of its own, which has `job.json` and gets `observed.json`. `__init__.py` is the other end.

namespace PhpSerena;

use Symfony\Component\Config\ConfigCache;
use Symfony\Component\DependencyInjection\Compiler\PassConfig;
use Symfony\Component\DependencyInjection\ContainerBuilder;
use Symfony\Component\Dotenv\Dotenv;
use Symfony\Component\HttpKernel\Kernel;

require __DIR__.'/Observation.php';
require __DIR__.'/chmod.php';
require __DIR__.'/mirror.php';

/** The copy has no `.env.local`, whose stand-in would only empty the variables. */
function load_environment(Observation $observation): void
{
    $_ENV['APP_DEBUG'] = $_SERVER['APP_DEBUG'] = '0';
    try {
        if (is_file('.env') && class_exists(Dotenv::class)) {
            (new Dotenv())->loadEnv('.env');
        } elseif (is_file('.env')) {
            $_ENV += @parse_ini_file('.env', scanner_mode: INI_SCANNER_RAW) ?: [];
        }
    } catch (\Throwable) {
        // Its own message quotes the file.
        throw new \RuntimeException('a `.env` file does not parse');
    }
    $observation->hide(array_diff_key($_ENV, $observation->inherited, ['APP_ENV' => 0, 'SYMFONY_DOTENV_VARS' => 0]));
}

/** The kernel then finds its container in the cache, and warms nothing up. */
function compile(Kernel $kernel, Observation $observation): void
{
    $prepare = static function (ContainerBuilder $container) use ($observation): void {
        $isVariable = static fn (string $name): bool => str_starts_with($name, 'env(');
        $observation->hide(array_filter($container->getParameterBag()->all(), $isVariable, ARRAY_FILTER_USE_KEY));
        // Everything is wired by then, and nothing is inlined or removed yet.
        $container->addCompilerPass(new Wiring($observation), PassConfig::TYPE_BEFORE_REMOVING, -1000);
    };
    (function () use ($prepare): void {
        $this->initializeBundles();
        $container = $this->buildContainer();
        $prepare($container);
        $container->compile();
        $class = $this->getContainerClass();
        $folder = method_exists($this, 'getBuildDir') ? $this->getBuildDir() : $this->getCacheDir();
        $this->dumpContainer(new ConfigCache("$folder/$class.php", false), $container, $class, $this->getContainerBaseClass());
    })->call($kernel);
}

(static function (): void {
    $job = json_decode(file_get_contents('job.json'), true, flags: JSON_THROW_ON_ERROR);
    $copy = getcwd().'/copy';
    $observation = new Observation(getcwd().'/observed.json', $copy, $job['project'], $job['vendor']);
    register_shutdown_function($observation->save(...));
    $observation->observe('container', static function () use ($job, $copy, $observation): void {
        mirror($job['workspace'], $copy, $job['folders'], $job['vendor'], $job['originals']);
        chdir("$copy/$job[application]");
        $observation->loader = require "$copy/$job[vendor]/autoload.php";
        // A map that Composer has optimised does not know a class that was renamed since.
        $observation->loader->setClassMapAuthoritative(false);
        require_once "$copy/$job[file]";
        require __DIR__.'/Wiring.php';
        require __DIR__.'/services.php';
        load_environment($observation);
        $kernel = new $job['kernel']($_ENV['APP_ENV'] ?? 'dev', false);
        compile($kernel, $observation);
        $kernel->boot();
        ask_services($kernel->getContainer(), $observation);
    });
})();
