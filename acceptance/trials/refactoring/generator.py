"""Small, valid PHP 8.4 programs from a seed. `php main.php` prints values, and never a symbol's name."""

import json
from dataclasses import dataclass

from . import names
from .declarations import global_lines, join_blocks, type_lines
from .design import design
from .dice import Dice
from .model import World
from .names import Kind
from .scripts import scripts
from .source import Source, keyword_of

COMPOSER_JSON = json.dumps({"name": "trial/generated", "autoload": {"psr-4": {"App\\": "src/"}}}, indent=4) + "\n"
SYMBOL_COUNTS = range(25, 51)


@dataclass(frozen=True)
class Symbol:
    name_path: str
    file: str
    kind: Kind

    @property
    def name(self) -> str:
        return self.name_path.rpartition("/")[2].removeprefix("$")


@dataclass(frozen=True)
class Program:
    files: dict[str, str]
    symbols: list[Symbol]


def generate(seed: int) -> Program:
    dice = Dice(seed)
    while True:
        world = design(dice, size=dice.randint(22, 40))
        symbols = symbols_of(world)
        if len(symbols) in SYMBOL_COUNTS and len(world.receivers()) > 1:
            return Program(files_of(dice, world), symbols)


def function_file(namespace: str) -> str:
    if not namespace:
        return "lib/helpers.php"
    return "/".join(["src", *namespace.split("\\")[1:], "functions.php"])


def symbols_of(world: World) -> list[Symbol]:
    symbols = []
    for declared in world.types:
        symbols.append(Symbol(declared.name, declared.path, declared.kind))
        for member in declared.members:
            sigil = "$" if member.kind == "property" else ""
            symbols.append(Symbol(f"{declared.name}/{sigil}{member.name}", declared.path, member.kind))
        if declared.constructor is not None:
            symbols.append(Symbol(f"{declared.name}/__construct", declared.path, "method"))
    return symbols + [Symbol(member.name, function_file(member.namespace), member.kind) for member in world.globals]


def files_of(dice: Dice, world: World) -> dict[str, str]:
    files = {"composer.json": COMPOSER_JSON}
    for declared in world.types:
        source = Source(dice, world, declared.namespace)
        source.claim("", declared.name, declared.full_name)
        files[declared.path] = source.text(type_lines(source, declared))
    namespaces = sorted({member.namespace for member in world.globals})
    for namespace in namespaces:
        source = Source(dice, world, namespace)
        members = [member for member in world.globals if member.namespace == namespace]
        for member in members:
            source.claim(keyword_of(member), member.name, names.qualify(namespace, member.name))
        files[function_file(namespace)] = source.text(join_blocks([global_lines(source, found) for found in members]))
    return files | scripts(dice, world, [function_file(namespace) for namespace in namespaces])
