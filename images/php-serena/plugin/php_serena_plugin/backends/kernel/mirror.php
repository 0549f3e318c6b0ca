<?php

// A copy of the checkout that a kernel can boot in. Code and configuration find their neighbours by their real paths,
// so they are copied. Packages and everything else are links.

namespace PhpSerena;

const COPIED = '~\.(php|inc|ya?ml|xml|json|ini|dist|twig)$|(^|/)\.env[^/]*$~';
const WRITTEN_BY_THE_KERNEL = '~(^|/)(var|app)/(build|cache|logs?|share)$~';
const SECRET = '~(^|/)\.env(\.[^/]+)?\.local(\.php)?$|\.decrypt\.private\.php$~';

/**
 * @param list<string>               $folders   the project's own
 * @param array<string, string|null> $originals what some files hold in the copy, in Base64, or null for no file
 */
function mirror(string $checkout, string $copy, array $folders, string $vendor, array $originals): void
{
    $folders = array_flip($folders);
    $pending = [''];
    mkdir($copy);
    while (null !== $prefix = array_pop($pending)) {
        foreach (array_diff(@scandir("$checkout/$prefix") ?: [], ['.', '..']) as $name) {
            $path = $prefix.$name;
            [$from, $to] = ["$checkout/$path", "$copy/$path"];
            if (array_key_exists($path, $originals) || preg_match(WRITTEN_BY_THE_KERNEL, $path) || preg_match(SECRET, $path)) {
                continue;
            }
            // Composer's own files lead back to the project, and so do the links to its path repositories.
            $isCopiedFolder = isset($folders[$path]) || 'var' === $name || "$vendor/" === $prefix;
            if (is_link($from) && $path !== $vendor) {
                $target = (string) realpath($from);
                $isInside = str_starts_with($target, "$checkout/");
                symlink($isInside ? $copy.substr($target, strlen($checkout)) : $from, $to);
            } elseif (is_dir($from) && $isCopiedFolder) {
                mkdir($to);
                $pending[] = "$path/";
            } elseif (!(is_file($from) && preg_match(COPIED, $path) && @copy($from, $to))) {
                symlink($from, $to);
            }
        }
    }
    foreach (array_filter($originals, is_string(...)) as $path => $content) {
        if (!preg_match(SECRET, $path)) {
            is_dir(dirname("$copy/$path")) || mkdir(dirname("$copy/$path"), recursive: true);
            file_put_contents("$copy/$path", base64_decode($content));
        }
    }
}
