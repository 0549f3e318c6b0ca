<?php

// Boots the shop in the current folder from nothing, uses all of it, and prints as JSON what Symfony and Doctrine did.
// The first error ends it with status 1, and is printed instead. It knows URLs and form controls, and no class but the kernel.

declare(strict_types=1);

use Doctrine\ORM\Tools\SchemaTool;
use Doctrine\ORM\Tools\SchemaValidator;
use Psr\Log\NullLogger;
use Symfony\Bundle\FrameworkBundle\Console\Application;
use Symfony\Component\Console\Input\StringInput;
use Symfony\Component\Console\Output\BufferedOutput;
use Symfony\Component\DependencyInjection\ContainerBuilder;
use Symfony\Component\DependencyInjection\Reference;
use Symfony\Component\Filesystem\Filesystem;
use Symfony\Component\HttpKernel\Event\ExceptionEvent;
use Symfony\Component\HttpKernel\KernelEvents;
use Symfony\Component\Translation\DataCollectorTranslator;

require 'vendor/autoload.php';
require __DIR__.'/browser.php';

/** Keeps its files out of the project, and lets the translator be watched. */
final class WatchedKernel extends App\Kernel
{
    public function __construct(private readonly string $scratch)
    {
        parent::__construct('test', true);
    }

    public function getProjectDir(): string
    {
        return getcwd();
    }

    public function getCacheDir(): string
    {
        return $this->scratch;
    }

    public function getLogDir(): string
    {
        return $this->scratch;
    }

    protected function build(ContainerBuilder $container): void
    {
        $container->register('logger', NullLogger::class);
        $container->register('watched_translator', DataCollectorTranslator::class)
            ->setDecoratedService('translator')
            ->addArgument(new Reference('watched_translator.inner'))
            ->setPublic(true);
    }
}

function visitEverything(Browser $browser): void
{
    foreach (['/', '/?lang=de', '/category/novels', '/tag/gift', '/product/N-1', '/product/N-2', '/terms', '/register?lang=de'] as $url) {
        $browser->request($url);
    }
    $browser->submit('/search', ['title' => 'sea', 'price' => '2000']);
    $browser->submit('/search', ['title' => 'Maps', 'price' => 'cheap']);
    $browser->submit('/contact', ['name' => '', 'body' => 'Hi']);
    $browser->submit('/contact', ['name' => 'Ben', 'body' => 'Do you have atlases?']);

    $ben = ['name' => 'Ben', 'email' => 'ben@shop.example', 'plainPassword' => 'long enough'];
    $ben += ['address.street' => 'Quay 1', 'address.postalCode' => '28195', 'address.city' => 'Bremen'];
    $browser->submit('/register', ['name' => '', 'email' => 'olga@shop.example', 'plainPassword' => 'x', 'address.postalCode' => '1']);
    $browser->submit('/register', $ben);
    $browser->submit('/login', ['_username' => $ben['email'], '_password' => 'wrong']);
    $browser->submit('/login', ['_username' => $ben['email'], '_password' => $ben['plainPassword']]);
    $browser->submit('/product/N-1', ['title' => '', 'rating' => '0']);
    $browser->submit('/product/N-1', ['title' => 'Slow', 'rating' => '3', 'body' => 'Much fog.']);
    $browser->request('/profile');
    $browser->request('/logout');

    $browser->submit('/login', ['_username' => 'olga@shop.example', '_password' => 'open sesame']);
    $browser->submit('/admin/suppliers', ['name' => '', 'leadDays' => '99']);
    $browser->submit('/admin/suppliers', ['name' => 'Alpine Books', 'email' => 'post@alpine.example', 'leadDays' => '2']);
    $atlas = ['title' => 'Pocket Atlas', 'sku' => 'M-2', 'description' => 'Small.', 'price' => '800', 'wasPrice' => '950'];
    $atlas += ['available' => '1', 'category' => '2', 'supplier' => '2', 'tags' => ['1', '2']];
    $browser->submit('/admin/products/new', ['title' => '', 'sku' => 'N-1', 'wasPrice' => '1', 'tags' => ['1', '2', '3']] + $atlas);
    $browser->submit('/admin/products/new', $atlas);
    $browser->submit('/admin/products/1', ['sku' => 'N-1', 'tags' => ['2']] + $atlas);
}

function observe(WatchedKernel $kernel): array
{
    $console = new Application($kernel);
    $console->setAutoExit(false);
    $console->setCatchExceptions(false);
    $run = function (string $command) use ($console): string {
        $status = $console->run(new StringInput($command), $output = new BufferedOutput());

        return 0 === $status ? $output->fetch() : throw new RuntimeException("$command: {$output->fetch()}");
    };
    $run('lint:container');
    $run('lint:yaml --parse-tags config translations');
    $run('lint:twig templates');

    $container = $kernel->getContainer();
    $manager = $container->get('doctrine')->getManager();
    if ($faults = new SchemaValidator($manager)->validateMapping()) {
        throw new RuntimeException(implode(' ', array_merge(...array_values($faults))));
    }
    // The order of tables follows that of files, which a class's new name can change.
    $classes = $manager->getMetadataFactory()->getAllMetadata();
    usort($classes, fn (object $one, object $other) => $one->getTableName() <=> $other->getTableName());
    $schema = new SchemaTool($manager)->getCreateSchemaSql($classes);
    $database = $manager->getConnection();
    array_map($database->executeStatement(...), $schema);
    $loaded = $run('app:load-catalog');
    $manager->clear();

    // After the firewall's listener, and before an error page is made.
    $container->get('event_dispatcher')->addListener(KernelEvents::EXCEPTION, fn (ExceptionEvent $event) => throw $event->getThrowable(), -1);
    visitEverything($browser = new Browser($kernel));

    $rows = [];
    foreach ($database->fetchFirstColumn("SELECT name FROM sqlite_master WHERE type = 'table' ORDER BY name") as $table) {
        $rows[] = "$table ".json_encode($database->fetchAllAssociative("SELECT * FROM $table"));
    }
    $untranslated = [];
    foreach ($container->get('watched_translator')->getCollectedMessages() as $message) {
        if (DataCollectorTranslator::MESSAGE_MISSING === $message['state']) {
            $untranslated[] = "$message[domain] $message[id]";
        }
    }

    return [
        'schema' => $schema,
        'commands' => [$loaded],
        'pages' => $browser->log,
        'rows' => $rows,
        'missing translations' => array_values(array_unique($untranslated)),
        'unvisited routes' => array_keys(array_diff_key($container->get('router')->getRouteCollection()->all(), $browser->matchedRoutes)),
    ];
}

// Debian's Doctrine is older than this PHP.
error_reporting(E_ALL & ~E_DEPRECATED & ~E_USER_DEPRECATED);
$_ENV += parse_ini_file('.env', scanner_mode: INI_SCANNER_RAW);
$scratch = sys_get_temp_dir().'/shop-'.bin2hex(random_bytes(8));
register_shutdown_function(fn () => new Filesystem()->remove($scratch));
try {
    echo json_encode(observe(new WatchedKernel($scratch)), JSON_THROW_ON_ERROR), "\n";
} catch (Throwable $error) {
    echo $error::class, ': ', $error->getMessage(), "\n";
    exit(1);
}
