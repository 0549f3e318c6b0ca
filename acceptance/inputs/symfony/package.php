<?php

// Debian ships no composer.json. Its control file and its autoload.php hold the same facts.

declare(strict_types=1);

[, $unpacked, $output] = $argv;
$control = file_get_contents("$unpacked/DEBIAN/control");
$field = fn (string $name): string => preg_match("/^$name: (.*)$/m", $control, $match) ? $match[1] : '';

function composerName(string $debianName): ?string
{
    if ('php-twig' === $debianName) {
        return 'twig/twig';
    }

    return preg_match('/^php-(symfony|psr|doctrine)-([a-z0-9-]+)/', $debianName, $match) ? "$match[1]/$match[2]" : null;
}

$library = "$unpacked/usr/share/php";
$autoloader = glob("$library/{*,*/*,*/*/*,*/*/*/*}/autoload.php", GLOB_BRACE)[0];
$source = dirname($autoloader);
preg_match_all("~^require_once __DIR__ ?\. ?'/((?!\.\.)[^']+)';~m", file_get_contents($autoloader), $files);
unlink($autoloader);
// Doctrine's event manager has its autoloader in a folder of its own, below its classes.
if ([] === glob("$source/*")) {
    rmdir($source);
    $source = dirname($source);
}

$name = composerName($field('Package'));
$dependencies = array_filter(array_map(fn (string $entry) => composerName(trim($entry)), explode(',', $field('Depends'))));
$folder = "$output/".strtr($name, '/', '-');
is_dir($output) || mkdir($output);
passthru('cp -r '.escapeshellarg($source).' '.escapeshellarg($folder), $status);
file_put_contents("$folder/composer.json", json_encode([
    'name' => $name,
    'version' => preg_replace('/[+~-].*/', '', $field('Version')),
    'require' => (object) array_fill_keys($dependencies, '*'),
    'autoload' => [
        'psr-4' => [strtr(substr($source, strlen($library) + 1), '/', '\\').'\\' => ''],
        'files' => $files[1],
        // A polyfill has PHP's newer classes there.
        'classmap' => is_dir("$source/Resources/stubs") ? ['Resources/stubs'] : [],
    ],
], JSON_PRETTY_PRINT | JSON_UNESCAPED_SLASHES | JSON_THROW_ON_ERROR));
exit($status);
