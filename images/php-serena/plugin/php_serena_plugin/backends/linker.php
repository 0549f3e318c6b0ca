<?php

// Has PHP declare classes, each in a process of its own, and says which it rejects. It gets declarations alone, so
// none of the project's code runs. `linker.py` is the other end: each message is a line of JSON.

namespace PhpSerena;

function ask(array $message): mixed
{
    fwrite(STDOUT, json_encode($message, JSON_INVALID_UTF8_SUBSTITUTE)."\n");

    return json_decode((string) fgets(STDIN));
}

function link_class(string $class): never
{
    $loading = [];
    spl_autoload_register(static function (string $name) use (&$loading): void {
        $declaration = ask(['wanted' => $name]);
        if (null !== $declaration) {
            $loading[] = $name;
            try {
                eval($declaration);
            } finally {
                array_pop($loading);
            }
        }
    });
    register_shutdown_function(static function () use (&$loading): void {
        $error = error_get_last();
        // A supertype's own fault is reported with that type.
        if ($error && $error['type'] & (E_ERROR | E_COMPILE_ERROR | E_CORE_ERROR) && 1 === count($loading)) {
            ask(['rejected' => $error['message'], 'line' => $error['line']]);
        }
    });
    try {
        class_exists($class);
    } catch (\Error $error) {
        // An unknown supertype is the language server's to report.
        if (!str_ends_with($error->getMessage(), 'not found')) {
            ask(['rejected' => $error->getMessage(), 'line' => $error->getLine()]);
        }
    }
    exit;
}

while (null !== $class = ask(['ready' => true])) {
    if (0 === pcntl_fork()) {
        link_class($class);
    }
    pcntl_wait($status);
}
