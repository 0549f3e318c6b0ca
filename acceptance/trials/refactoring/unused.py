"""Holds `s.lsp.unused` to the safe delete and to PHP, on generated programs. It runs in a cell, as `trial` does."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

from .generator import Symbol, generate
from .project import Project


def programs(s: Any, seeds: Iterable[int]) -> dict[str, Any]:
    """Gives how many symbols were `listed`, and a sentence for each `wrong` result."""
    project, listed_count = Project(Path.cwd()), 0
    wrong: list[str] = []
    for seed in seeds:
        program = generate(seed)
        project.install(program)
        baseline = project.run_main()
        rows = {(row["file"], row["name"].replace("::", "/")) for row in s.lsp.unused(".")}
        listed = [symbol for symbol in program.symbols if (symbol.file, symbol.name_path) in rows]
        listed_count += len(listed)
        for symbol in program.symbols:
            if _can_delete(s, symbol) != (symbol in listed):
                wrong.append(f"seed {seed}: the list and the safe delete disagree on `{symbol.name_path}`")
        # A class comes before its members, and would take them with it.
        for symbol in reversed(listed):
            if (reply := str(s.lsp.safe_delete_symbol(symbol.name_path, symbol.file))) != "OK":
                wrong.append(f"seed {seed}: `{symbol.name_path}` was not deleted: {reply}")
        if project.run_main() != baseline:
            wrong.append(f"seed {seed}: PHP's output changed without the unused symbols")
    return {"listed": listed_count, "wrong": wrong}


def _can_delete(s: Any, symbol: Symbol) -> bool:
    return not str(s.lsp.safe_delete_symbol(symbol.name_path, symbol.file, preview=True)).startswith("Cannot delete")
