<?php

// What only the running router, Doctrine and validator know.

namespace PhpSerena;

use Doctrine\DBAL\Platforms\MySQL80Platform;
use Doctrine\DBAL\Platforms\MySQLPlatform;
use Doctrine\ORM\EntityManagerInterface;
use Doctrine\ORM\Mapping\ClassMetadataFactory;
use Doctrine\ORM\Tools\SchemaValidator;
use Psr\Container\ContainerInterface;
use Symfony\Component\Validator\Constraint;

function ask_services(ContainerInterface $container, Observation $observation): void
{
    $get = static fn (string $id): object => $container->get(Wiring::EXPOSED.$id);
    $topics = [
        'router' => ['routes', static fn () => routes($get('router'), $observation)],
        'doctrine' => ['schema', static fn () => array_map(static fn ($manager) => schema($manager, $observation), $get('doctrine')->getManagers())],
        'validator' => ['constraints', static fn () => constraints($get('validator'), $get('validator.validator_factory'), $observation)],
    ];
    foreach ($topics as $id => [$topic, $look]) {
        if ($container->has(Wiring::EXPOSED.$id)) {
            $observation->observe($topic, $look);
        }
    }
}

function routes(object $router, Observation $observation): void
{
    foreach ($router->getRouteCollection() as $name => $route) {
        $controller = implode('::', array_filter((array) $route->getDefault('_controller'), is_string(...)));
        $class = explode('::', $controller)[0];
        $url = ltrim(implode('|', $route->getMethods()).' '.$route->getHost().$route->getPath());
        // A placeholder's name is no part of a URL.
        $subject = preg_replace('~\{\w+}~', '{}', $url);
        foreach (array_filter(["the name `$name`", $controller ? "the controller `$controller`" : null]) as $detail) {
            $observation->add('routes', $subject, $detail, $class, "the route `$url`");
        }
    }
}

function schema(EntityManagerInterface $manager, Observation $observation): void
{
    // Doctrine would ask the database for its version, which decides only how ids are generated.
    $factory = $manager->getMetadataFactory();
    if ($factory instanceof ClassMetadataFactory && property_exists(ClassMetadataFactory::class, 'targetPlatform')) {
        $platform = class_exists(MySQLPlatform::class) ? new MySQLPlatform() : new MySQL80Platform();
        (new \ReflectionProperty(ClassMetadataFactory::class, 'targetPlatform'))->setValue($factory, $platform);
    }
    $validator = new SchemaValidator($manager);
    foreach ($factory->getAllMetadata() as $entity) {
        if ($entity->isMappedSuperclass || $entity->isEmbeddedClass) {
            continue;
        }
        $add = static function (string $table, string $column, string $detail) use ($observation, $entity): void {
            $observation->add('schema', "the column `$table.$column`", $detail, $entity->name);
        };
        foreach (array_map(static fn ($mapping) => (array) $mapping, $entity->fieldMappings) as $field) {
            $traits = [
                $field['type'].(empty($field['length']) ? '' : "($field[length])"),
                empty($field['nullable']) ? 'not null' : 'nullable',
                empty($field['unique']) ? null : 'unique',
            ];
            $add($entity->getTableName(), $field['columnName'], 'the type '.implode(', ', array_filter($traits)));
        }
        foreach (array_map(static fn ($mapping) => (array) $mapping, $entity->associationMappings) as $association) {
            $join = (array) ($association['joinTable'] ?? ['name' => $entity->getTableName()] + $association);
            foreach ([...$join['joinColumns'] ?? [], ...$join['inverseJoinColumns'] ?? []] as $column) {
                $add($join['name'], $column['name'], "a key to `$column[referencedColumnName]`");
            }
        }
        foreach ($validator->validateClass($entity) as $message) {
            $observation->refuse($message, $entity->name);
        }
    }
}

function constraints(object $validator, object $validators, Observation $observation): void
{
    foreach ($observation->ownClasses() as $class) {
        try {
            if ($class->isSubclassOf(Constraint::class) || $class->isInterface() || $class->isAbstract()) {
                continue;
            }
            $metadata = $validator->getMetadataFor($class->name);
            $constrained = [$class->name => [$metadata]];
            foreach ($metadata->getConstrainedProperties() as $property) {
                $constrained["$class->name::$property"] = $metadata->getPropertyMetadata($property);
            }
            foreach ($constrained as $name => $members) {
                foreach (array_merge(...array_map(static fn ($member) => $member->getConstraints(), $members)) as $constraint) {
                    $observation->add('constraints', "`$name`", 'the constraint `'.$constraint::class.'`', $class->name);
                }
            }
        } catch (\Throwable $error) {
            $observation->refuse($error->getMessage(), $class->name);
        }
    }
    // Reading the rules has loaded the constraints that they use.
    foreach ($observation->ownClasses() as $class) {
        try {
            if ($class->isSubclassOf(Constraint::class) && !$class->isAbstract()) {
                $validators->getInstance($class->newInstanceWithoutConstructor());
            }
        } catch (\Throwable $error) {
            $observation->refuse($error->getMessage(), $class->name);
        }
    }
}
