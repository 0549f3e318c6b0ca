"""The trial on generated programs, to run in a cell of a server that may write. The working directory is the project.

    import sys; sys.path.insert(0, "<the folder that holds refactoring/>")
    from refactoring import trial
    trial.programs(s, range(3))

Each trial returns `counts` by operation and verdict, every `wrong` case, and `samples` of the doubtful ones.
An `uncertain` edit waited, and was then applied with no place taken. `uncertain_changed` counts those of them whose
behaviour did change.
"""

import random
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from . import calls, names, signatures
from .generator import Symbol, generate
from .judge import Judge, Operation
from .project import Project
from .report import Report


def programs(s: Any, seeds: Iterable[int]) -> dict[str, Any]:
    """Tries every operation on every symbol of each seed's program, which replaces the project's files."""
    project, report = Project(Path.cwd()), Report()
    for seed in seeds:
        program = generate(seed)
        project.install(program)
        judge = Judge(s, project, project.run_main, compare_output=True)
        dice = random.Random(seed)
        for symbol in program.symbols:
            for operation in operations(dice, symbol, program.symbols):
                report.add(seed, operation, judge.judge(operation))
        for operation in wider_operations(program.symbols):
            report.add(seed, operation, judge.judge(operation))
    return report.as_dict()


def parameters(s: Any, seeds: Iterable[int], seeds_of_calls: Iterable[int]) -> dict[str, Any]:
    """Renames variables and changes signatures, in the usual programs and in some that are all calls."""
    project, report = Project(Path.cwd()), Report()
    made = [(seed, generate(seed)) for seed in seeds] + [(seed, calls.generate(seed)) for seed in seeds_of_calls]
    for seed, program in made:
        project.install(program)
        judge = Judge(s, project, project.run_main, compare_output=True)
        for operation in signatures.operations(random.Random(seed), program):
            report.add(seed, operation, judge.judge(operation))
    return report.as_dict()


def operations(dice: random.Random, symbol: Symbol, symbols: list[Symbol]) -> Iterator[Operation]:
    yield Operation("rename_fresh", symbol, names.fresh(symbol.kind))
    yield Operation("rename_pool", symbol, colliding_name(dice, symbol, symbols))
    if symbol.kind in names.CLASS_LIKE:
        current = "\\".join(["App", *Path(symbol.file).parts[1:-1]])
        namespace = dice.choice([other for other in ("App\\Moved", *names.NAMESPACES) if other != current])
        yield Operation("move", symbol, names.qualify(namespace, symbol.name))
    yield Operation("delete", symbol)


def wider_operations(symbols: list[Symbol]) -> Iterator[Operation]:
    """Each namespace goes somewhere new, into itself and into each other one. Each file loses its unused imports."""
    for old in names.NAMESPACES:
        for new in ("App\\Moved", f"{old}\\Inner", "Elsewhere", *names.NAMESPACES):
            if new != old:
                yield Operation("move_namespace", Symbol(old, "", "class"), new)
    for symbol in {symbol.file: symbol for symbol in symbols}.values():
        yield Operation("remove_imports", symbol)


def colliding_name(dice: random.Random, symbol: Symbol, symbols: list[Symbol]) -> str:
    pool = [name for name in names.pool(symbol.kind) if name != symbol.name]
    in_use = [other.name for other in symbols if other.kind == symbol.kind and other.name in pool]
    name = dice.choice(in_use + pool)
    # Names of methods, functions and types collide in any letter case, and the others must not.
    return name.swapcase() if dice.random() < 0.1 else name
