<?php

// Which template loads which, by Twig's own parser.

declare(strict_types=1);

use Twig\Environment;
use Twig\Node;
use Twig\Node\Expression;

/** @return iterable<array{string, int, string, string}> the file, line, kind and name of each load below $root */
function graph(Environment $twig, string $root): iterable
{
    $twig->registerUndefinedFunctionCallback(fn (string $name) => new Twig\TwigFunction($name, fn () => ''));
    $twig->registerUndefinedFilterCallback(fn (string $name) => new Twig\TwigFilter($name, fn () => ''));
    foreach (templates($twig, $root) as $file => $module) {
        foreach (loads($module) as [$kind, $expression]) {
            foreach (names($expression) as $name) {
                yield [$file, $expression->getTemplateLine(), $kind, $name];
            }
        }
    }
}

/** @return iterable<string, Node\ModuleNode> by file */
function templates(Environment $twig, string $root): iterable
{
    $files = new RecursiveIteratorIterator(new RecursiveDirectoryIterator($root, FilesystemIterator::SKIP_DOTS));
    foreach ($files as $path => $_) {
        $file = substr($path, strlen($root) + 1);
        if (str_ends_with($file, '.twig') && !str_starts_with($file, 'vendor/')) {
            yield $file => $twig->parse($twig->tokenize(new Twig\Source(file_get_contents($path), $file)));
        }
    }
}

function loads(Node\Node $node, string $inheritance = 'extends'): iterable
{
    if ($node instanceof Node\ModuleNode) {
        if ($node->hasNode('parent')) {
            yield [$inheritance, $node->getNode('parent')];
        }
        foreach ($node->getNode('traits') as $trait) {
            yield ['uses blocks', $trait->getNode('template')];
        }
        foreach ($node->getAttribute('embedded_templates') as $embedded) {
            yield from loads($embedded, 'embeds');
        }
    } elseif ($node instanceof Node\IncludeNode && !$node instanceof Node\EmbedNode) {
        yield ['includes', $node->getNode('expr')];
    } elseif ($node instanceof Node\ImportNode) {
        yield ['imports', $node->getNode('expr')];
    } elseif ($node instanceof Expression\BlockReferenceExpression && $node->hasNode('template')) {
        yield ['uses blocks', $node->getNode('template')];
    } elseif ($node instanceof Expression\FunctionExpression && $kind = ['include' => 'includes', 'source' => 'reads'][$node->getAttribute('name')] ?? null) {
        $arguments = iterator_to_array($node->getNode('arguments'));
        yield [$kind, $arguments[0] ?? $arguments['template'] ?? $arguments['name']];
    }
    foreach ($node as $child) {
        yield from loads($child);
    }
}

/** Each text that an expression can be. */
function names(Node\Node $it): array
{
    if ($it instanceof Expression\Binary\ConcatBinary) {
        [$left, $right] = [names($it->getNode('left')), names($it->getNode('right'))];

        return 1 === count($left) && 1 === count($right) ? [$left[0].$right[0]] : [];
    }

    return match (true) {
        $it instanceof Expression\ConstantExpression => is_string($it->getAttribute('value')) ? [$it->getAttribute('value')] : [],
        $it instanceof Expression\ArrayExpression => array_merge(...array_map(fn (array $pair) => names($pair['value']), $it->getKeyValuePairs())),
        $it instanceof Expression\Ternary\ConditionalTernary => [...names($it->getNode('left')), ...names($it->getNode('right'))],
        default => [],
    };
}
