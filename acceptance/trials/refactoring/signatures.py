"""The operations on parameters and variables. A pattern finds them in a generated program's text."""

import random
import re
from collections.abc import Iterator

from . import names
from .generator import Program, Symbol
from .judge import Operation

FRESH = names.fresh("property")
PARAMETER = re.compile(r"(?P<dots>\.\.\.)?\$(?P<name>\w+)(?P<default> = )?")
REMARK = re.compile(r"//.*")


def operations(dice: random.Random, program: Program) -> Iterator[Operation]:
    for symbol in program.symbols:
        if symbol.kind in ("method", "function") and (code := code_of(program, symbol)):
            yield from of_function(dice, symbol, *code)


def code_of(program: Program, symbol: Symbol) -> tuple[str, str] | None:
    """Its parameters, and the text from there to the next function. An alias has none."""
    text = REMARK.sub("", program.files[symbol.file])
    owner = re.search(rf"(class|trait) {symbol.name_path.partition('/')[0]}\b", text)
    _, found, rest = text[owner.start() if owner else 0 :].partition(f"function {symbol.name}(")
    depth = 1
    for end, sign in enumerate(rest):
        depth += {"(": 1, ")": -1}.get(sign, 0)
        if found and depth == 0:
            return rest[:end], re.split(r"function \w|/\*\*\s+\* @param", rest[end:])[0]
    return None


def of_function(dice: random.Random, symbol: Symbol, parameters: str, body: str) -> Iterator[Operation]:
    found = list(PARAMETER.finditer(parameters))
    required = [f"${one['name']}" for one in found if not one["default"] and not one["dots"]]
    optional = [f"${one['name']}" for one in found if one["default"]]
    variadic = [f"${one['name']}" for one in found if one["dots"]]
    kept = required + optional + variadic

    variables = sorted(set(re.findall(r"(?<!::)\$(?!this\b)\w+", body)) | set(kept))
    for variable in dice.sample(variables, min(2, len(variables))):
        renamed = Symbol(f"{symbol.name_path}/{variable}", symbol.file, symbol.kind)
        yield Operation("rename_variable", renamed, FRESH)
        yield Operation("rename_variable_pool", renamed, dice.choice([*variables, *names.WORDS]))

    def inserted(group: list[str], new: str) -> list[str]:
        at = dice.randint(0, len(group))
        return [*group[:at], new, *group[at:]]

    with_required = inserted(required, f"int ${FRESH}") + optional + variadic
    yield Operation("add_parameter", symbol, ", ".join(with_required), {FRESH: "0"})
    with_optional = required + inserted(optional, f"?\\stdClass ${FRESH} = null") + variadic
    yield Operation("add_parameter", symbol, ", ".join(with_optional))
    for removed in kept:
        yield Operation("remove_parameter", symbol, ", ".join(one for one in kept if one != removed))
    shuffled = dice.sample(required, len(required)) + dice.sample(optional, len(optional)) + variadic
    for order in {tuple(shuffled): None, (*required[::-1], *optional[::-1], *variadic): None}:
        if list(order) != kept:
            yield Operation("reorder_parameters", symbol, ", ".join(order))
