<?php

namespace PhpSerena;

use Composer\Autoload\ClassLoader;

/** What one boot has shown. `__init__.py` has the same types. */
final class Observation
{
    /** A shorter value, such as `true`, is no secret, and would be found in harmless words. */
    private const SHORTEST_SECRET = 5;
    private const FATAL = E_ERROR | E_PARSE | E_CORE_ERROR | E_COMPILE_ERROR;

    /** The variables that the process began with. */
    public readonly array $inherited;
    public ClassLoader $loader;
    private array $topics = [];
    private array $facts = [];
    private array $failures = [];
    /** The topics that have begun and not ended, the innermost last. */
    private array $open = [];
    private array $hidden = [];

    /** `$project` is empty or ends in a slash. Like `$vendor`, it is relative to the `$copy` of the checkout. */
    public function __construct(private string $file, private string $copy, private string $project, private string $vendor)
    {
        $this->inherited = $_ENV;
    }

    /** A topic that fails does not keep the others from being observed. */
    public function observe(string $topic, callable $look): void
    {
        $this->topics[] = $this->open[] = $topic;
        try {
            $look();
        } catch (\Throwable $error) {
            $this->fail($topic, $error->getMessage());
        }
        array_pop($this->open);
    }

    /** The `$subject` has the `$detail`. The `$title` names the subject to a reader, and may differ between boots. */
    public function add(string $topic, string $subject, string $detail, string $class = '', ?string $title = null): void
    {
        $this->facts[] = ['topic' => $topic, 'subject' => $subject, 'detail' => $detail, 'owner' => $class, 'title' => $title ?? $subject];
    }

    /** The application has a fault, and the topic could be observed all the same. */
    public function refuse(string $message, string $class = ''): void
    {
        $this->add('fault', $this->printable($message), '', $class);
    }

    /** No message shows these values. */
    public function hide(array $values): void
    {
        foreach (array_filter($values, is_string(...)) as $value) {
            $password = (string) parse_url($value, PHP_URL_PASS);
            foreach ([$value, $password, rawurldecode($password)] as $secret) {
                if (strlen($secret) >= self::SHORTEST_SECRET) {
                    $this->hidden[$secret] = '…';
                }
            }
        }
    }

    /** It loads no class of a package, since those that the application does not use may not load. */
    public function isOwn(?string $class): bool
    {
        $isLoaded = static fn () => class_exists((string) $class, false) || interface_exists((string) $class, false);
        if ($class && !$isLoaded() && null !== $this->inProject((string) realpath($this->loader->findFile($class) ?: '/'))) {
            class_exists($class);
        }

        return $isLoaded() && null !== $this->pathOf(new \ReflectionClass($class));
    }

    /** @return list<\ReflectionClass> the project's classes that are loaded by now */
    public function ownClasses(): array
    {
        $classes = array_map(static fn (string $name) => new \ReflectionClass($name), [...get_declared_classes(), ...get_declared_interfaces()]);

        return array_values(array_filter($classes, fn ($class) => !$class->isAnonymous() && null !== $this->pathOf($class)));
    }

    /** This also runs after a fatal error, or an `exit`. */
    public function save(): void
    {
        if ($this->open) {
            $error = error_get_last();
            $this->fail(end($this->open), $error && $error['type'] & self::FATAL ? $error['message'] : 'the application ended the process');
        }
        $classes = [];
        foreach ($this->ownClasses() as $class) {
            $classes[$class->name] = ['file' => $this->pathOf($class), 'line' => $class->getStartLine()];
        }
        $observed = ['topics' => $this->topics, 'facts' => $this->facts, 'failures' => (object) $this->failures, 'classes' => (object) $classes];
        file_put_contents($this->file, json_encode($observed, JSON_INVALID_UTF8_SUBSTITUTE));
    }

    private function fail(string $topic, string $message): void
    {
        $this->failures[$topic] = $this->printable($message);
    }

    private function printable(string $message): string
    {
        // YAML's parser quotes the line, which can hold a variable's default.
        $message = preg_replace('~ \(near ".*"\)~s', '', strtr($message, $this->hidden));
        $message = str_replace(["$this->copy/$this->project", "$this->copy/", dirname($this->copy)], '', $message);

        return trim(preg_replace('~\s+~', ' ', $message));
    }

    private function pathOf(\ReflectionClass $class): ?string
    {
        return $this->inProject((string) $class->getFileName());
    }

    private function inProject(string $file): ?string
    {
        $root = "$this->copy/$this->project";
        $isOwn = str_starts_with($file, $root) && !str_starts_with($file, "$this->copy/$this->vendor/") && !str_contains($file, '/var/cache/');

        return $isOwn ? substr($file, strlen($root)) : null;
    }
}
