"""Renames each of the shop's fields, names and symbols."""

import itertools
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from . import shop
from .shop import Oracle

DATA_FOLDERS = ("src/Entity", "src/Model", "src/Purchasing")
PROPERTY = re.compile(r"(?:private|public) (?!const |function )\S+ \$(\w+)")
METHOD = re.compile(r"function (?!__)(\w+)")
BLOCK = re.compile(r"{% block (\w+)")
# Symfony derives other names from what comes before these endings.
ENDING = re.compile(r"(\.html\.twig|Type|Controller)?$")
# Their renames need an edit that is only listed: a label, and a key in a query's rows.
FIELDS_THAT_NEED_MORE = ("App\\Entity\\Address::street", "App\\Entity\\Category::name")
# Which calls have this reason depends on the language server.
UNKNOWN_RECEIVER = "the receiver's type is unknown"


@dataclass(frozen=True)
class Rename:
    kind: str
    name: str
    # The part of the name that changes.
    stem: str
    apply: Callable[[str], Any]


def one_by_one(s: Any, oracle: Oracle, kinds: Sequence[str]) -> Iterator[dict[str, str]]:
    """Each rename starts from the shop as it was, and has a verdict of its own. No `kinds` is every kind."""
    original = shop.snapshot()
    for number, rename in enumerate(_renames(s)):
        if kinds and rename.kind not in kinds:
            continue
        verdict, detail = _attempt(rename, number)
        if verdict == "waits":
            s.edit.rename_uncertain([])
        objection = oracle.objection() if verdict in ("done", "waits") else None
        if verdict == "done" and objection:
            verdict, detail = "wrong", objection
        elif verdict == "waits" and not objection:
            verdict = "waits needlessly"
        shop.restore(original)
        yield {"kind": rename.kind, "name": rename.name, "verdict": verdict, "detail": detail}


def cumulatively(s: Any, method_step: int) -> Iterator[dict[str, str]]:
    """
    Keeps the renames that must be complete, for the caller to ask the oracle at the end. One that waits is dropped,
    unless it is a field's: their names are such common words that most list a namesake.
    """
    methods = itertools.count()
    for number, rename in enumerate(_renames(s)):
        if rename.kind == "method" and next(methods) % method_step != 0:
            continue
        verdict, detail = _attempt(rename, number)
        if verdict == "waits":
            if rename.kind == "field" and rename.name not in FIELDS_THAT_NEED_MORE and UNKNOWN_RECEIVER not in detail:
                s.edit.rename_uncertain([])
                verdict = "kept"
            else:
                s.edit.undo()
        yield {"kind": rename.kind, "name": rename.name, "verdict": verdict, "detail": detail}


def _attempt(rename: Rename, number: int) -> tuple[str, str]:
    # With one suffix for all, the rename of `Category::name` would mend a use that had wrongly followed `Tag::name`.
    new_name = ENDING.sub(rf"Zq{number}\1", rename.stem, count=1)
    before = shop.snapshot()
    try:
        outcome = rename.apply(new_name)
    except ValueError as refusal:
        if "Nothing was changed" not in str(refusal):
            raise
        return ("refused" if shop.snapshot() == before else "wrong"), str(refusal)
    is_unchanged = shop.snapshot() == before
    if is_unchanged != outcome.waits:
        return "wrong", "it changed files and waits" if outcome.waits else "it reported success and changed no file"
    if outcome.waits:
        return "waits", "; ".join(f"{place['file']}:{place['line']} {place['reason']}" for place in outcome.uncertain)
    return "done", ""


def _renames(s: Any) -> Iterator[Rename]:
    """Each group is listed once the one before it has been renamed."""
    for group in (_fields, _translations, _names, _methods, _classes):
        yield from list(group(s))


def _fields(s: Any) -> Iterator[Rename]:
    for path in _php_files(*DATA_FOLDERS):
        owner = "\\".join(["App", *path.parts[1:-1], path.stem])
        for field in PROPERTY.findall(path.read_text()):
            name = f"{owner}::{field}"
            yield Rename("field", name, field, partial(s.symfony.rename, "field", name))


def _translations(s: Any) -> Iterator[Rename]:
    for row in s.symfony.translations()["results"]:
        key, domain = row["key"], row["domain"]
        yield Rename(
            "translation", f"{domain}#{key}", key, partial(s.symfony.rename, "translation", key, domain=domain)
        )


def _names(s: Any) -> Iterator[Rename]:
    def own(listing: Callable[[], Any], key: str = "name") -> set[str]:
        return {row[key] for row in listing()["results"] if not row["file"].startswith("vendor/")}

    names = {
        "route": own(s.symfony.routes),
        "service": {service for service in own(s.symfony.services, "id") if "\\" not in service},
        "parameter": own(s.symfony.parameters),
        "block": {name for path in Path("templates").rglob("*.twig") for name in BLOCK.findall(path.read_text())},
        "template": own(s.symfony.templates),
    }
    for row in s.symfony.twig_callables()["results"]:
        names.setdefault("twig_" + row["kind"].removeprefix("twig "), set()).add(row["name"])
    for kind, of_kind in names.items():
        for name in sorted(of_kind):
            yield Rename(kind, name, name, partial(s.symfony.rename, kind, name))


def _methods(s: Any) -> Iterator[Rename]:
    for path in _php_files("src"):
        for method in METHOD.findall(path.read_text()):
            name = f"{path.stem}/{method}"
            yield Rename("method", name, method, partial(s.lsp.rename_symbol, name, str(path)))


def _classes(s: Any) -> Iterator[Rename]:
    for path in _php_files("src"):
        # The oracle boots the kernel by its name.
        if path.stem != "Kernel":
            yield Rename("class", path.stem, path.stem, partial(s.lsp.rename_symbol, path.stem, str(path)))


def _php_files(*folders: str) -> list[Path]:
    return sorted(path for folder in folders for path in Path(folder).rglob("*.php"))
