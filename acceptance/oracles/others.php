<?php

// Precision and recall on code that we did not write, beside Twig's parser and Symfony's loaders.
// It runs in the image, with Debian's Symfony and Twig on the include path. See docs/contributing/evaluation.md.
// Usage: php others.php templates FOLDER | services FILE… | routes FILE…

declare(strict_types=1);

use Symfony\Component\Config\FileLocator;
use Symfony\Component\DependencyInjection as Container;
use Symfony\Component\Routing;

require 'Symfony/Bundle/FrameworkBundle/autoload.php';
require 'Twig/autoload.php';
require __DIR__.'/twig.php';
spl_autoload_register(fn (string $class) => ($file = stream_resolve_include_path(strtr($class, '\\', '/').'.php')) && require $file);

function ours(string $root, string $listing): array
{
    $answer = json_decode(shell_exec("echo '{\"symfony\": {\"query\": \"list\", \"listing\": \"$listing\"}}' | php-serena-analyser ".escapeshellarg($root)), true)['symfony'];
    foreach ($answer['unparsable'] as $file) {
        echo "unparsable: $file[file]:$file[line] $file[reason]\n";
    }

    return $answer['results'];
}

/** A project whose configuration is that one file. */
function alone(string $file, string $name): string
{
    mkdir(($root = '/tmp/'.uniqid()).'/config', recursive: true);
    // Imported, since the kernel itself reads no XML.
    copy($file, "$root/config/".($copy = 'compared.'.pathinfo($file, PATHINFO_EXTENSION)));
    file_put_contents("$root/config/$name.yaml", 'routes' === $name ? "all: { resource: $copy }" : "imports: [$copy]");

    return $root;
}

function templates(string $root): array
{
    $twig = new Twig\Environment(new Twig\Loader\ArrayLoader());
    // An application's own tags load no template, and are skipped.
    $twig->registerUndefinedTokenParserCallback(fn (string $tag) => str_starts_with($tag, 'end') && !in_array($tag, ['endtrans']) ? false : new class($tag) extends Twig\TokenParser\AbstractTokenParser {
        public function __construct(private string $tag)
        {
        }

        public function parse(Twig\Token $token): Twig\Node\Node
        {
            while (!$this->parser->getStream()->next()->test(Twig\Token::BLOCK_END_TYPE)) {
            }

            return new Twig\Node\EmptyNode();
        }

        public function getTag(): string
        {
            return $this->tag;
        }
    });
    foreach (['true', 'false', 'numeric', 'numeric_string', 'rootform', 'selectedchoice'] as $test) {
        $twig->addTest(new Twig\TwigTest($test, fn () => true));
    }
    $theirs = array_map(fn (array $load) => implode(' ', $load), [...graph($twig, $root)]);
    $loads = fn (array $it) => array_map(fn (array $load) => "$it[file] $load[line] $load[kind] $load[name]", $it['loads']);

    return [array_merge(...array_map($loads, ours($root, 'templates'))), $theirs];
}

function services(string $file): array
{
    $container = new Container\ContainerBuilder();
    $returned = str_contains(file_get_contents($file), 'Configurator') ? null : require $file;
    $theirs = [];
    foreach ($returned['services'] ?? [] as $id => $it) {
        $theirs[] = "$id ".(is_array($it) ? $it['class'] : '@'.ltrim($it, '@'));
    }
    $returned ?? new Container\Loader\PhpFileLoader($container, new FileLocator())->load($file);
    foreach (array_diff_key($container->getDefinitions(), ['service_container' => 1]) as $id => $it) {
        $theirs[] = "$id ".($it instanceof Container\ChildDefinition && !$it->getClass() ? 'child' : $it->getClass() ?? (str_contains($id, '\\') ? $id : ''));
    }
    foreach ($container->getAliases() as $id => $alias) {
        $theirs[] = "$id @$alias";
    }
    $child = fn (string $id) => in_array("$id child", $theirs) ? 'child' : null;
    $line = fn (array $it) => "$it[id] ".(isset($it['alias_of']) ? "@$it[alias_of]" : $child($it['id']) ?? $it['inner_class'] ?? $it['class'] ?? '');

    return [array_map($line, ours(alone($file, 'services'), 'services')), $theirs];
}

function routes(string $file): array
{
    $loader = str_ends_with($file, '.xml') ? Routing\Loader\XmlFileLoader::class : Routing\Loader\PhpFileLoader::class;
    $theirs = [];
    foreach (new $loader(new FileLocator())->load($file) as $name => $route) {
        $theirs[] = "$name {$route->getPath()} {$route->getDefault('_controller')}";
    }

    return [array_map(fn (array $it) => "$it[name] $it[path] $it[controller]", ours(alone($file, 'routes'), 'routes')), $theirs];
}

$results = array_map($argv[1], array_slice($argv, 2));
[$ours, $theirs] = array_map(fn (int $side) => array_unique(array_merge(...array_column($results, $side))), [0, 1]);
foreach (['only ours' => array_diff($ours, $theirs), 'missed' => array_diff($theirs, $ours)] as $kind => $lines) {
    array_walk($lines, fn (string $line) => print "$kind: $line\n");
}
$both = count(array_intersect($ours, $theirs));
printf("precision %d/%d, recall %d/%d\n", $both, count($ours), $both, count($theirs));
