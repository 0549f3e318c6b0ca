"""Edits random symbols of any project, one at a time. The exit status of the project's tests is the judge."""

import random
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypedDict

from . import names
from .generator import Symbol
from .judge import Judge, Operation, Outcome
from .names import Kind
from .project import Project, Run

# A cell must end within three minutes, and runs the tests once.
TEST_SECONDS = 120
UNNOTICED = "unnoticed by the tests"
# The protocol has no kind for a trait, so language servers report one as a class or a struct.
KINDS: dict[str, Kind] = {
    "Class": "class",
    "Struct": "trait",
    "Interface": "interface",
    "Enum": "enum",
    "EnumMember": "case",
    "Method": "method",
    "Property": "property",
    "Field": "property",
    "Constant": "constant",
    "Function": "function",
}


class Row(TypedDict):
    kind: str
    name: str
    verdict: str
    detail: str


@dataclass(frozen=True)
class Declaration:
    symbol: Symbol
    # It counts from 0, and has the name.
    line: int


class Sweep:
    def __init__(self, s: Any, folder: str, test_command: str, count: int, seed: int) -> None:
        self.s = s
        self.project = Project(Path.cwd())
        self.test_command = test_command
        # What `newly_broken` made of the last run of the tests.
        self.breakage = UNNOTICED
        self.broken_by_edits: list[Row] = []
        self.judge = Judge(s, self.project, self.run_tests, compare_output=False)
        declarations: list[Declaration] = []
        for file in sorted((self.project.root / folder).rglob("*.php")):
            path = file.relative_to(self.project.root).as_posix()
            declarations += declared(s.lsp.get_symbols_overview(path).symbols, path)
        if not declarations:
            raise RuntimeError(f"`{folder}` declares no PHP symbol; give the folder of the project's code")
        self.sample = random.Random(seed).sample(declarations, min(count, len(declarations)))

    def run_tests(self) -> Run:
        run = self.project.run(self.test_command, TEST_SECONDS)
        if run.status == 0:
            self.breakage = UNNOTICED
        else:
            self.breakage = "reported" if self.s.lsp.newly_broken() else "missed"
        return run

    def edits(self) -> Iterator[Row]:
        """Renames each symbol, and deletes it."""
        for symbol in (declaration.symbol for declaration in self.sample):
            renamed = self.attempt(Operation("rename_fresh", symbol, names.fresh(symbol.kind)))
            yield row(f"Rename: {symbol.kind}", symbol, verdict_of(renamed), detail_of(renamed))
            deleted = self.attempt(Operation("delete", symbol))
            yield row("Delete", symbol, verdict_of(deleted), detail_of(deleted) if deleted.faults else "")

    def attempt(self, operation: Operation) -> Outcome:
        outcome = self.judge.judge(operation)
        if outcome.output_changed:
            self.broken_by_edits.append(row("An edit with no place taken", operation.symbol, self.breakage, ""))
        return outcome

    def breakages(self) -> Iterator[Row]:
        """After those of `edits`, gives each symbol another name in its declaration alone, as a careless edit would."""
        yield from self.broken_by_edits
        for declaration in self.sample:
            symbol, before = declaration.symbol, self.project.snapshot()
            lines = before[symbol.file].decode().split("\n")
            line = lines[declaration.line]
            lines[declaration.line] = declaration_pattern(symbol).sub(names.fresh(symbol.kind), line, count=1)
            self.s.fs.create_text_file(symbol.file, "\n".join(lines))
            self.run_tests()
            self.s.edit.undo()
            self.project.restore(before)
            yield row("A declaration renamed alone", symbol, self.breakage, "")


def declared(nodes: Iterable[Any], path: str) -> Iterator[Declaration]:
    for node in nodes:
        # PHP fixes the name of a magic method.
        if (kind := KINDS.get(node.symbol_kind_name)) and not node.name.startswith("__"):
            yield Declaration(Symbol(node.get_name_path(), path, kind), node.line)
        yield from declared(node.iter_children(), path)


def declaration_pattern(symbol: Symbol) -> re.Pattern[str]:
    """A property's type, or a method's modifier, can be the same word as its name."""
    before = r"(?<=\$)" if symbol.kind == "property" else r"(?<=[ &,\t])"
    return re.compile(rf"{before}{re.escape(symbol.name)}\b")


def verdict_of(outcome: Outcome) -> str:
    if outcome.verdict == "uncertain":
        return "waits" if outcome.output_changed else "waits needlessly"
    return "done" if outcome.verdict == "unchanged" else outcome.verdict


def detail_of(outcome: Outcome) -> str:
    if outcome.verdict == "unchanged":
        return ""
    return "\n".join(filter(None, [*outcome.faults, outcome.reply, outcome.output if outcome.faults else ""]))


def row(kind: str, symbol: Symbol, verdict: str, detail: str) -> Row:
    return {"kind": kind, "name": f"{symbol.name_path} in {symbol.file}", "verdict": verdict, "detail": detail}
