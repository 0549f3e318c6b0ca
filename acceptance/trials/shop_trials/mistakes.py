"""Plants one mistake at a time, and sets what `check()` finds beside what Symfony does."""

import random
from collections.abc import Iterator, Sequence
from typing import Any

from . import places
from .shop import Oracle

# A finding's file, kind and name, and whether it is only possible.
type Finding = tuple[str, str, str, bool]


def plant(s: Any, oracle: Oracle, seed: int, per_kind: int, kinds: Sequence[str]) -> Iterator[dict[str, str]]:
    """Up to `per_kind` mistakes of each of `kinds`, or of every kind."""
    if unknown := set(kinds) - places.PATTERNS.keys():
        raise ValueError(f"{sorted(unknown)} are not among the kinds {list(places.PATTERNS)}")
    known = _findings(s)
    for file, kind, name, is_possible in sorted(known):
        if not is_possible:
            yield {"kind": "no mistake", "name": file, "verdict": "false", "detail": f"{kind} `{name}`"}

    for kind in kinds or places.PATTERNS:
        # A kind's mistakes do not depend on which other kinds are planted.
        dice = random.Random(f"{seed} {kind}")
        candidates = places.of_kind(kind)
        for place in dice.sample(candidates, min(per_kind, len(candidates))):
            text = place.path.read_text()
            right = text[place.start : place.end]
            wrong = _misspell(dice, right)
            place.path.write_text(text[: place.start] + wrong + text[place.end :])
            try:
                verdict, detail = _judge(_findings(s) - known, oracle)
            finally:
                place.path.write_text(text)
            line = text.count("\n", 0, place.start) + 1
            name = f"{place.path}:{line} `{wrong}` for `{right}`"
            yield {"kind": kind, "name": name, "verdict": verdict, "detail": detail}


def _judge(findings: set[Finding], oracle: Oracle) -> tuple[str, str]:
    certain = sorted(f"{kind} `{name}` in {file}" for file, kind, name, is_possible in findings if not is_possible)
    objection = oracle.objection()
    if objection is None:
        return ("false", "; ".join(certain)) if certain else ("harmless", "")
    if certain:
        return "caught", "; ".join(certain)
    return ("possible" if findings else "missed"), objection


def _findings(s: Any) -> set[Finding]:
    return {(row["file"], row["kind"], row["name"], bool(row.get("possible"))) for row in s.symfony.check()["results"]}


def _misspell(dice: random.Random, name: str) -> str:
    """Doubles a letter, drops one, or swaps two. The first stays, and with it what kind of word this is."""
    at = dice.choice([index for index in range(1, len(name)) if name[index].isalpha()])
    doubled = name[: at + 1] + name[at:]
    dropped = name[:at] + name[at + 1 :]
    swapped = name[:at] + name[at + 1 : at + 2] + name[at] + name[at + 2 :]
    return dice.choice([typo for typo in (doubled, dropped, swapped) if typo != name])
