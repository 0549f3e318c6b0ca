<?php

// Prints what PHP itself declares, as source with names and types alone.

function hint(?ReflectionType $type): string
{
    $scalars = 'array|bool|callable|false|float|int|iterable|mixed|never|null|object|self|static|string|true|void';

    return preg_replace("/(?<![\\w\\\\])(?!(?:$scalars)\\b)[\\w\\\\]+/", '\\\\$0', (string) $type);
}

function parameter(ReflectionParameter $parameter): string
{
    $reference = $parameter->isPassedByReference() ? '&' : '';
    $dots = $parameter->isVariadic() ? '...' : '';

    return hint($parameter->getType())." $reference$dots\$$parameter->name";
}

function signature(ReflectionFunctionAbstract $function): string
{
    $parameters = array_map(parameter(...), $function->getParameters());
    $result = hint($function->getReturnType() ?? $function->getTentativeReturnType());

    return "function {$function->getShortName()}(".implode(', ', $parameters).')'.($result ? ": $result" : '');
}

function visibility(ReflectionMethod|ReflectionProperty $member): string
{
    return match (true) {
        $member->isPrivate() => 'private',
        $member->isProtected() => 'protected',
        default => 'public',
    };
}

echo "<?php\n";
foreach ([...get_declared_classes(), ...get_declared_interfaces()] as $name) {
    $class = new ReflectionClass($name);
    $isOwn = fn ($member) => $member->class === $class->name;
    $interfaces = implode(', ', array_map(fn ($interface) => "\\$interface", $class->getInterfaceNames()));
    echo "namespace {$class->getNamespaceName()} { ", $class->isInterface() ? 'interface' : 'class', " {$class->getShortName()}";
    echo $class->getParentClass() ? " extends \\{$class->getParentClass()->name}" : '';
    echo $interfaces ? ($class->isInterface() ? ' extends ' : ' implements ').$interfaces : '', " {\n";
    foreach (array_filter($class->getReflectionConstants(), $isOwn) as $constant) {
        echo "const $constant->name = 0;\n";
    }
    foreach (array_filter($class->getProperties(), $isOwn) as $property) {
        echo visibility($property), ' ', hint($property->getType()), " \$$property->name;\n";
    }
    foreach (array_filter($class->getMethods(), $isOwn) as $method) {
        echo visibility($method), ' ', signature($method), $method->isAbstract() ? ";\n" : " {}\n";
    }
    echo "} }\n";
}
// These three are keywords too, and cannot be declared.
foreach (array_diff(get_defined_functions()['internal'], ['clone', 'die', 'exit']) as $name) {
    $function = new ReflectionFunction($name);
    echo "namespace {$function->getNamespaceName()} { ", signature($function), " {} }\n";
}
echo "namespace {\n";
foreach (array_keys(get_defined_constants()) as $name) {
    echo "define('$name', 0);\n";
}
echo "}\n";
