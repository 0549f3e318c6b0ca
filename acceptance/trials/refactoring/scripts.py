"""Writes the scripts that use the declarations and print the trace: `main.php`, an include and a template."""

from . import names
from .declarations import heritage, join_blocks, type_body
from .dice import Dice
from .expressions import Scope
from .model import Type, World
from .source import Source
from .statements import direct, echo, use_global, use_loosely, use_member

INCLUDE = "lib/report.inc"
TEMPLATE = "views/page.phtml"
NEWLINE = 'echo "\\n";'
LOOSE_PROGRAMS = 0.2

# PSR-4, so a class must be in the file of its name, but blind to letter case as PHP's names are.
AUTOLOADER = r"""spl_autoload_register(static function (string $wanted): void {
    $path = __DIR__ . '/src/' . strtr(substr($wanted, 4), '\\', '/') . '.php';
    foreach (['*', '*/*', '*/*/*', '*/*/*/*'] as $pattern) {
        foreach (glob(__DIR__ . "/src/$pattern.php") as $file) {
            if (strcasecmp($file, $path) === 0) {
                require_once $file;
            }
        }
    }
});""".splitlines()


def scripts(dice: Dice, world: World, function_files: list[str]) -> dict[str, str]:
    main = Scope(Source(dice, world, dice.choice(["", "", "App"])))
    include = Scope(Source(dice, world, dice.choice(["", *names.NAMESPACES])))
    main_blocks: list[list[str]] = []
    include_blocks: list[list[str]] = []

    def somewhere() -> tuple[Scope, list[list[str]]]:
        return (include, include_blocks) if dice.chance(0.2) else (main, main_blocks)

    for holder in world.receivers():
        for member in main.readable(holder):
            if dice.chance(0.9 if member in holder.members else 0.6):
                scope, blocks = somewhere()
                blocks.append(use_member(scope, holder, member))
                # Static methods are few, and have the most spellings.
                if member.kind == "method" and member.signature.static:
                    blocks.append(direct(scope, holder, member))
    for member in world.globals:
        if not member.unused:
            scope, blocks = somewhere()
            blocks.append(use_global(scope, member))
    for declared in world.usable():
        scope, blocks = somewhere()
        blocks.append(use_type(scope, declared))
    for anonymous in world.anonymous:
        scope, blocks = somewhere()
        blocks.append(use_anonymous(scope.source, anonymous))
    if dice.chance(LOOSE_PROGRAMS):
        main_blocks.append(use_loosely(main))

    files = {}
    if any(include_blocks):
        files[INCLUDE] = include.source.text(trace(dice, include_blocks))
        main_blocks.append([f"require __DIR__ . '/{INCLUDE}';"])
    if dice.chance(0.6):
        shown = dice.choice(world.receivers())
        files[TEMPLATE] = template(Source(dice, world, ""), shown)
        main_blocks.append([f"$view = {main.object(shown)};", f"require __DIR__ . '/{TEMPLATE}';"])
    requires = [f"require __DIR__ . '/{path}';" for path in function_files]
    files["main.php"] = main.source.text(join_blocks([AUTOLOADER, requires, trace(dice, main_blocks)]))
    return files


def trace(dice: Dice, blocks: list[list[str]]) -> list[str]:
    dice.shuffle(blocks)
    return join_blocks([[*block, NEWLINE] for block in blocks if block])


def use_type(scope: Scope, declared: Type) -> list[str]:
    """Uses of a type's name that need no member."""
    dice, source = scope.dice, scope.source
    lines = []
    if dice.chance(0.3):
        lines.append(echo(f"(int) {declared.kind}_exists({source.type(declared)}::class)"))
    if declared.kind != "trait" and dice.chance(0.3):
        tested = scope.object(dice.choice(scope.world.receivers()))
        lines.append(echo(f"(int) ({tested} instanceof {source.type(declared)})"))
    if declared.kind == "enum" and dice.chance(0.3):
        lines.append(echo(f"count({source.type(declared)}::cases())"))
    if attribute := declared.attribute:
        attributes = f"new \\ReflectionClass({source.type(declared)}::class)->getAttributes()"
        # The last one, since an attribute's own class has `#[Attribute]` first.
        last = f"array_reverse({attributes})[0]"
        lines += [f"/** @var {source.type(attribute)} $tag */", f"$tag = {last}->newInstance();"]
        lines += [echo(scope.read("$tag", attribute, member)) for member in scope.readable(attribute)[:3]]
    return lines


def use_anonymous(source: Source, anonymous: Type) -> list[str]:
    scope = Scope(source, variables={"$unnamed": anonymous})
    arguments = scope.constructor_arguments(anonymous.parameters())
    lines = [f"$unnamed = new class ({arguments}){heritage(source, anonymous)} {{", *type_body(source, anonymous), "};"]
    for member in scope.readable(anonymous):
        lines += direct(scope, anonymous, member)
    return lines


def template(source: Source, shown: Type) -> str:
    dice = source.dice
    scope = Scope(source, variables={"$view": shown})
    lines = [f"/** @var {source.type(shown)} $view */", "?>"]
    for member in scope.readable(shown):
        if dice.chance(0.6):
            lines.append(f"<p><?= {scope.read('$view', shown, member)} ?></p>")
    for member in source.world.globals:
        if not member.unused and dice.chance(0.3):
            lines.append(f"<b><?php {use_global(scope, member)[0]} ?></b>")
    return source.text(lines, may_use_braces=False)
