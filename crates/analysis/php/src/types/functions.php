<?php

// These are PHP's own functions that take a callback, with the generics that reflection does not give.

/**
 * @template T
 * @template U
 * @param callable(T): U $callback
 * @param array<T> $array
 * @return array<U>
 */
function array_map(callable $callback, $array, ...$arrays) {}

/**
 * @template T
 * @param array<T> $array
 * @param callable(T): bool $callback
 */
function array_filter($array, callable $callback, $mode) {}

/**
 * @template T
 * @param array<T> $array
 * @param callable(mixed, T): mixed $callback
 */
function array_reduce($array, callable $callback, $initial) {}

/**
 * @template T
 * @param array<T> $array
 * @param callable(T): mixed $callback
 */
function array_walk($array, callable $callback, $arg): bool {}

/**
 * @template T
 * @param array<T> $array
 * @param callable(T): bool $callback
 * @return T|null
 */
function array_find($array, callable $callback) {}

/**
 * @template T
 * @param array<T> $array
 * @param callable(T): bool $callback
 */
function array_any($array, callable $callback): bool {}

/**
 * @template T
 * @param array<T> $array
 * @param callable(T): bool $callback
 */
function array_all($array, callable $callback): bool {}

/**
 * @template T
 * @param array<T> $array
 * @param callable(T, T): int $callback
 */
function usort($array, callable $callback): bool {}

/**
 * @template T
 * @param array<T> $array
 * @param callable(T, T): int $callback
 */
function uasort($array, callable $callback): bool {}
