"""Counts verdicts, and keeps the cases that are worth reading."""

from dataclasses import asdict
from typing import Any

from .judge import Operation, Outcome

COUNTERS = ("unchanged", "uncertain", "uncertain_changed", "refused", "wrong")
SELDOM_REFUSED = ("rename_fresh", "rename_variable", "add_parameter", "reorder_parameters")
SAMPLE_SIZE = 10


class Report:
    def __init__(self) -> None:
        self.counts: dict[str, dict[str, int]] = {}
        self.wrong: list[dict[str, Any]] = []
        self.samples: dict[str, list[dict[str, Any]]] = {"refused": [], "uncertain": [], "uncertain_changed": []}

    def add(self, seed: int, operation: Operation, outcome: Outcome) -> None:
        counts = self.counts.setdefault(operation.name, dict.fromkeys(COUNTERS, 0))
        counts[outcome.verdict] += 1
        symbol = operation.symbol
        case = {
            "seed": seed,
            "symbol": symbol.name_path,
            "file": symbol.file,
            "kind": symbol.kind,
            "operation": operation.name,
            "new_name": operation.new_name,
            **asdict(outcome),
        }
        if outcome.verdict == "wrong":
            self.wrong.append(case)
        elif outcome.verdict == "uncertain" and outcome.output_changed:
            counts["uncertain_changed"] += 1
            self.samples["uncertain_changed"].append(case)
        elif outcome.verdict == "uncertain":
            self.samples["uncertain"].append(case)
        elif outcome.verdict == "refused" and operation.name in SELDOM_REFUSED:
            self.samples["refused"].append(case)

    def as_dict(self) -> dict[str, Any]:
        samples = {name: spread(cases) for name, cases in self.samples.items()}
        return {"counts": self.counts, "wrong": self.wrong, "samples": samples}


def spread[T](cases: list[T]) -> list[T]:
    """A sample from the whole trial, and not only from its first program."""
    if len(cases) <= SAMPLE_SIZE:
        return cases
    return [cases[index * len(cases) // SAMPLE_SIZE] for index in range(SAMPLE_SIZE)]
