"""Applies one operation, lets PHP judge it, and takes it back."""

import traceback
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, Literal, get_args

from .generator import Symbol
from .project import Project, Run, Snapshot, differences

type Verdict = Literal["unchanged", "uncertain", "refused", "wrong"]
type Rename = Literal["rename_fresh", "rename_pool", "rename_variable", "rename_variable_pool"]
type SignatureChange = Literal["add_parameter", "remove_parameter", "reorder_parameters"]

# Characters of output to keep, and how many of them come before the first difference.
EXCERPT = 800
LEAD_IN = 40


@dataclass(frozen=True)
class Operation:
    name: Rename | SignatureChange | Literal["move", "delete", "move_namespace", "remove_imports"]
    symbol: Symbol
    # None where nothing is renamed. A change of signature has its list of parameters here.
    new_name: str | None = None
    values: dict[str, str] | None = None


@dataclass
class Outcome:
    verdict: Verdict = "unchanged"
    reply: str = ""
    uncertain: list[dict[str, Any]] = field(default_factory=list)
    changed_files: list[str] = field(default_factory=list)
    output_changed: bool = False
    output: str = ""
    expected: str = ""
    faults: list[str] = field(default_factory=list)

    def fail(self, fault: str) -> None:
        self.verdict = "wrong"
        self.faults.append(fault)


class Judge:
    def __init__(self, s: Any, project: Project, run: Callable[[], Run], *, compare_output: bool) -> None:
        self.s = s
        self.project = project
        self.run = run
        self.compare_output = compare_output
        self.baseline = run()
        if self.baseline.status != 0:
            status, output = self.baseline.status, self.baseline.output[-EXCERPT:]
            raise RuntimeError(f"the project fails before any edit, with status {status}: {output}")

    def judge(self, operation: Operation) -> Outcome:
        before = self.project.snapshot()
        try:
            return self.attempt(operation, before)
        finally:
            # One fault must not spoil the verdicts after it.
            self.project.restore(before)

    def attempt(self, operation: Operation, before: Snapshot) -> Outcome:
        outcome = Outcome()
        try:
            self.apply(operation, outcome, before)
        except Exception:
            outcome.reply = traceback.format_exc()[-EXCERPT:]
            outcome.fail("an unexpected exception")
        edited = self.project.snapshot()
        outcome.changed_files = differences(before, edited)
        if outcome.verdict == "refused" and outcome.changed_files:
            outcome.fail("a refusal changed files")
        if outcome.verdict in ("refused", "wrong"):
            return outcome
        # Otherwise an engine that does nothing would pass.
        if not outcome.changed_files:
            outcome.fail("it reported success and changed no file")
            return outcome
        self.compare(outcome)
        written_by_tests = differences(edited, self.project.snapshot())
        self.undo(outcome, before, written_by_tests)
        return outcome

    def apply(self, operation: Operation, outcome: Outcome, before: Snapshot) -> None:
        symbol = operation.symbol
        if operation.name == "remove_imports":
            outcome.reply = str(self.s.lsp.remove_import(symbol.file))
            if outcome.reply == "No import is unused.":
                outcome.verdict = "refused"
            return
        if operation.name == "delete":
            outcome.reply = str(self.s.lsp.safe_delete_symbol(symbol.name_path, symbol.file))
            if outcome.reply.startswith("Cannot delete"):
                outcome.verdict = "refused"
            elif outcome.reply != "OK":
                outcome.fail("the reply is neither OK nor a refusal")
            return
        try:
            if operation.name == "move_namespace":
                reply = self.s.lsp.move_namespace(symbol.name_path, operation.new_name)
            elif operation.name in get_args(SignatureChange.__value__):
                reply = self.s.lsp.change_signature(symbol.name_path, symbol.file, operation.new_name, operation.values)
            else:
                reply = self.s.lsp.rename_symbol(symbol.name_path, symbol.file, operation.new_name)
        except ValueError as refusal:
            outcome.verdict, outcome.reply = "refused", str(refusal)
            return
        outcome.reply = str(reply)
        outcome.uncertain = [dict(place) for place in reply.uncertain]
        if reply.waits:
            outcome.verdict = "uncertain"
            if differences(before, self.project.snapshot()):
                outcome.fail("an edit that waits changed files")
            self.s.edit.rename_uncertain([])
        elif outcome.uncertain:
            outcome.fail("it has uncertain places, and did not wait")

    def compare(self, outcome: Outcome) -> None:
        run = self.run()
        outcome.output_changed = run != self.baseline if self.compare_output else run.status != 0
        if not outcome.output_changed:
            return
        if self.compare_output:
            start = max(0, first_difference(run.output, self.baseline.output) - LEAD_IN)
            outcome.expected = self.baseline.output[start : start + EXCERPT // 2]
            outcome.output = f"exit {run.status}: {run.output[start : start + EXCERPT]}"
        else:
            outcome.output = f"exit {run.status}: {run.output[-EXCERPT:]}"
        if not outcome.uncertain:
            outcome.fail("the behaviour changed, and no place was named")

    def undo(self, outcome: Outcome, before: Snapshot, written_by_tests: list[str]) -> None:
        try:
            self.s.edit.undo()
        except Exception:
            outcome.fail(f"undo raised: {traceback.format_exc()[-EXCERPT:]}")
            return
        left = [path for path in differences(before, self.project.snapshot()) if path not in written_by_tests]
        if left:
            outcome.fail(f"undo did not restore {', '.join(left)}")


def first_difference(left: str, right: str) -> int:
    for index, (ours, theirs) in enumerate(zip(left, right, strict=False)):
        if ours != theirs:
            return index
    return min(len(left), len(right))
