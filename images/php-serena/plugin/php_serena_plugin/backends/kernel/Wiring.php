<?php

namespace PhpSerena;

use Symfony\Component\DependencyInjection\Argument\ArgumentInterface;
use Symfony\Component\DependencyInjection\Compiler\CheckTypeDeclarationsPass;
use Symfony\Component\DependencyInjection\Compiler\CompilerPassInterface;
use Symfony\Component\DependencyInjection\ContainerBuilder;
use Symfony\Component\DependencyInjection\Definition;
use Symfony\Component\DependencyInjection\Reference;

/** Reads what the container's definitions say of the project's classes. It shows no value, since one may be a secret. */
final class Wiring implements CompilerPassInterface
{
    /** `services.php` asks these, by their ids with this prefix. */
    public const EXPOSED = 'php_serena.';
    private const ASKED = ['router', 'doctrine', 'validator', 'validator.validator_factory'];
    private const TAGS_OF_OTHER_TOPICS = '~^(container\.|kernel\.event_|messenger\.message_handler|validator\.constraint_validator|routing\.)~';
    private const NAMING_ATTRIBUTES = ['alias', 'command', 'entity', 'event', 'key', 'method'];

    private ContainerBuilder $container;

    public function __construct(private Observation $observation)
    {
    }

    public function process(ContainerBuilder $container): void
    {
        $this->container = $container;
        $this->observation->observe('injections', $this->injections(...));
        $this->observation->observe('tags', $this->tags(...));
        $this->observation->observe('listeners', $this->listeners(...));
        if ($container->hasDefinition('messenger.senders_locator')) {
            $this->observation->observe('message routing', $this->messages(...));
        }
        foreach (array_filter(self::ASKED, $container->has(...)) as $id) {
            for ($target = $id; $container->hasAlias($target);) {
                $target = (string) $container->getAlias($target);
            }
            $container->setAlias(self::EXPOSED.$id, $target)->setPublic(true);
        }
    }

    /** @return iterable<string, Definition> */
    private function ownServices(): iterable
    {
        foreach ($this->container->getDefinitions() as $id => $definition) {
            $isMade = !$definition->isAbstract() && !$definition->isSynthetic() && !$definition->hasErrors();
            if ($isMade && !str_starts_with($id, '.') && $this->observation->isOwn($definition->getClass())) {
                yield $id => $definition;
            }
        }
    }

    private function injections(): void
    {
        $actions = $this->container->has('argument_resolver.controller_locator')
            ? $this->entries($this->container->findDefinition('argument_resolver.controller_locator')) : [];
        foreach ($this->ownServices() as $id => $definition) {
            $class = new \ReflectionClass($definition->getClass());
            if (!$definition->getFactory() && $class->getConstructor()) {
                $this->arguments($id, $class, $class->getConstructor(), $definition->getArguments());
            }
            foreach ($definition->getMethodCalls() as [$method, $arguments]) {
                $this->observation->add('injections', "the service `$id`", "a call of `$method`", $class->name);
                if ($class->hasMethod($method)) {
                    $this->arguments($id, $class, $class->getMethod($method), $arguments);
                }
            }
            $this->observation->add('injections', "the service `$id`", "the class `$class->name`", $class->name);
            foreach ($class->getMethods(\ReflectionMethod::IS_PUBLIC) as $method) {
                if ($definition->hasTag('controller.service_arguments') && !$method->isConstructor() && $this->observation->isOwn($method->class)) {
                    $this->arguments($id, $class, $method, $this->entries($actions["$id::$method->name"] ?? null));
                }
            }
            $this->checkTypes($id, $definition);
        }
    }

    /** A parameter is known by its type and its rank among those of that type, since its name and place can change. */
    private function arguments(string $id, \ReflectionClass $class, \ReflectionMethod $method, array $arguments): void
    {
        $ranks = [];
        foreach ($method->getParameters() as $position => $parameter) {
            $type = ltrim((string) $parameter->getType(), '?');
            $rank = $ranks[$type] = ($ranks[$type] ?? 0) + 1;
            $given = $arguments[$position] ?? $arguments[$parameter->name] ?? null;
            $services = array_map(static fn (string $service) => "`$service`", $this->servicesIn($given));
            $isDefault = null === $given || ($parameter->isDefaultValueAvailable() && $given === $parameter->getDefaultValue());
            // Getting more than before breaks nothing.
            $details = $services ?: ($isDefault || is_object($given) || [] === $given ? [''] : ['a configured value']);
            foreach ($details as $detail) {
                $title = "`\$$parameter->name` of `$id::$method->name`";
                $this->observation->add('injections', "$id::$method->name $type $rank", $detail, $class->name, $title);
            }
        }
    }

    /** As `lint:container` does, for one service at a time, so that an older fault hides no new one. */
    private function checkTypes(string $id, Definition $definition): void
    {
        $container = $this->container;
        try {
            (function () use ($container, $id, $definition): void {
                [$this->container, $this->currentId] = [$container, $id];
                $this->processValue($definition, true);
            })->call(new CheckTypeDeclarationsPass(true));
        } catch (\Exception $error) {
            $this->observation->refuse($error->getMessage(), $definition->getClass());
        }
    }

    private function tags(): void
    {
        foreach ($this->ownServices() as $id => $definition) {
            foreach ($definition->getTags() as $name => $tags) {
                foreach (preg_match(self::TAGS_OF_OTHER_TOPICS, $name) ? [] : $tags as $attributes) {
                    $names = array_filter(array_intersect_key($attributes, array_flip(self::NAMING_ATTRIBUTES)), is_string(...));
                    $detail = "the tag `$name`".($names ? ' for '.implode(', ', $names) : '');
                    $this->observation->add('tags', "the service `$id`", $detail, $definition->getClass());
                }
            }
        }
    }

    private function listeners(): void
    {
        foreach ($this->container->getDefinitions() as $dispatcher) {
            foreach ($dispatcher->getMethodCalls() as [$call, $arguments]) {
                if ('addListener' !== $call || !is_string($arguments[0] ?? null) || !is_array($arguments[1] ?? null)) {
                    continue;
                }
                [$event, [$service, $method]] = $arguments;
                $class = $this->definitionOf($service)?->getClass();
                if ($this->observation->isOwn($class)) {
                    $this->observation->add('listeners', "the listener `$class::$method`", "the event `$event`", $class);
                    if (!method_exists($class, $method) && !method_exists($class, '__call')) {
                        $this->observation->refuse("`$class` listens to `$event` with `$method`, and has no such method", $class);
                    }
                }
            }
        }
    }

    private function messages(): void
    {
        $routing = $this->container->getDefinition('messenger.senders_locator')->getArgument(0);
        $handlers = [];
        foreach ($this->container->getDefinitions() as $id => $locator) {
            foreach (str_ends_with($id, '.messenger.handlers_locator') ? $locator->getArgument(0) : [] as $message => $descriptors) {
                $handlers[$message] = [...$handlers[$message] ?? [], ...$this->servicesIn($descriptors)];
            }
        }
        foreach (array_filter(array_keys($handlers + $routing), $this->observation->isOwn(...)) as $message) {
            foreach ($handlers[$message] ?? [] as $handler) {
                $this->observation->add('message routing', "the message `$message`", "the handler `$handler`", $message);
            }
            $types = [$message => 0] + class_parents($message) + class_implements($message);
            $fits = static fn (string $key) => isset($types[$key]) || (str_ends_with($key, '*') && str_starts_with($message, rtrim($key, '*')));
            $routes = array_filter($routing, $fits, ARRAY_FILTER_USE_KEY);
            // `*` is for the messages that nothing else routes.
            $transports = array_merge(...array_values(array_diff_key($routes, ['*' => 0]) ?: $routes));
            foreach ($transports ?: [null] as $transport) {
                $detail = $transport ? "the transport `$transport`" : 'no transport';
                $this->observation->add('message routing', "the message `$message`", $detail, $message);
            }
        }
    }

    private function definitionOf(mixed $value): ?Definition
    {
        return match (true) {
            $value instanceof ArgumentInterface => $this->definitionOf(current($value->getValues())),
            $value instanceof Reference && $this->container->has((string) $value) => $this->container->findDefinition((string) $value),
            default => $value instanceof Definition ? $value : null,
        };
    }

    /** What a service locator offers, by its keys. */
    private function entries(mixed $locator): array
    {
        $definition = $this->definitionOf($locator);
        if (is_array($definition?->getFactory())) {
            return $this->entries($definition->getFactory()[0]);
        }

        return $definition?->getArguments()[0] ?? [];
    }

    /** @return list<string> their ids, where a generated id gives way to what it stands for */
    private function servicesIn(mixed $value, array $seen = []): array
    {
        if (is_array($value) || $value instanceof ArgumentInterface) {
            $items = array_values(is_array($value) ? $value : $value->getValues());

            return array_values(array_unique(array_merge(...array_map(fn ($item) => $this->servicesIn($item, $seen), $items))));
        }
        $definition = $this->definitionOf($value);
        if (!$definition || $definition->hasErrors() || $definition->hasTag('container.excluded') || in_array($definition, $seen, true)) {
            return [];
        }
        if ($value instanceof Reference && !str_starts_with((string) $value, '.')) {
            return [(string) $value];
        }

        return $this->observation->isOwn($definition->getClass())
            ? [$definition->getClass()]
            : $this->servicesIn([$definition->getFactory(), $definition->getArguments()], [...$seen, $definition]);
    }
}
