"""The uses of a symbol that the Symfony index knows: routes, listeners, Twig attributes, Stimulus actions and so on."""

import contextlib
import re
from collections.abc import Iterator
from dataclasses import replace
from typing import NotRequired, TypedDict

from ...backends import symfony_index
from ...backends.programs import ProgramEndedError
from ...editing.plan import Plan
from ...text import Document
from .findings import Doubt, Findings, Rank, Subject, folded, in_line, unread

# A route keeps its name, or else the index's plan has listed it.
_NEVER_BROKEN = ("implements", "route", "route name", "alias")
# The application tells Symfony the name of such a method, so no supertype is what requires it.
_REGISTERED = ("route", "listener", "twig function", "twig filter", "twig test")


class Use(TypedDict):
    file: str
    line: int
    kind: str
    name: NotRequired[str]
    possible: NotRequired[bool]


def uses(plan: Plan, findings: Findings) -> list[Doubt]:
    """Each of them stands against a deletion."""
    try:
        return [doubt_of(using, use) for _, using, use in _all(plan, findings.subject, "usages")] + _asked_of_tagged(
            findings
        )
    except (OSError, ProgramEndedError, ValueError) as error:
        return [failure(findings, error)]


def certain_uses(plan: Plan, subject: Subject) -> list[tuple[str, int, str]]:
    certain = [use for _, _, use in _all(plan, subject, "links") if not use.get("possible")]
    return [(use["file"], use["line"], use.get("name") or "") for use in certain]


def is_registered(plan: Plan, subject: Subject) -> bool:
    # A subscriber's listeners count as uses of the method that lists them, whose name its interface does fix.
    if subject.kind != "method" or subject.name == "getSubscribedEvents":
        return False
    try:
        return any(use["kind"] in _REGISTERED and not use.get("possible") for _, _, use in _all(plan, subject, "links"))
    except (OSError, ProgramEndedError, ValueError):
        return False


def broken_by_rename(plan: Plan, findings: Findings) -> list[Doubt]:
    """Those that follow from the name, and that the rename does not rewrite."""
    rewritten_lines = set()
    for document, edits in findings.edits.items():
        rewritten_lines |= {(document, document.line_of(edit.start) + 1) for edit in edits}
    try:
        doubts = _asked_of_tagged(findings)
        for declaring, using, use in _all(plan, findings.subject, "links"):
            is_rewritten = (using, use["line"]) in rewritten_lines
            if not is_rewritten and _follows_name(findings.subject, declaring, using, use):
                doubts.append(doubt_of(using, use))
        return doubts
    except (OSError, ProgramEndedError, ValueError) as error:
        return [failure(findings, error)]


def _asked_of_tagged(findings: Findings) -> list[Doubt]:
    """Symfony asks a tagged service for its key and its priority by such a name."""
    if findings.subject.kind != "method" or not re.fullmatch(r"getDefault\w*(Name|Priority)", findings.subject.name):
        return []
    start = findings.extent.start
    return [Doubt(Rank.CONVENTION, findings.document, start, start, "Symfony may call it on a tagged service")]


def is_service(plan: Plan, class_name: str) -> bool:
    services = symfony_index.ask(plan.root, "services", name=class_name)["results"]
    return any(service.get("class") == class_name for service in services)


def _all(plan: Plan, subject: Subject, query: str) -> Iterator[tuple[Document, Document, Use]]:
    """Each with the file that declares the symbol, and the file that uses it.

    `links` leaves out the uses in Twig, Doctrine and forms, which a rename's plan judges by itself.
    """
    for path, name_path in subject.family:
        for use in symfony_index.ask(plan.root, query, name=name_path, path=path)["results"]:
            # A link can lead out of the project.
            with contextlib.suppress(ValueError):
                yield plan.read(path), plan.read(use["file"]), use


def doubt_of(document: Document, use: Use) -> Doubt:
    rank = Rank.TEMPLATE if use.get("possible") else Rank.CONVENTION
    return replace(in_line(rank, document, use["line"], f"by convention: {use['kind']}"), is_link=True)


def failure(findings: Findings, error: Exception) -> Doubt:
    return unread(findings.document.path, f"its uses by convention are unknown, as the Symfony index failed: {error}")


def _follows_name(subject: Subject, declaring: Document, using: Document, use: Use) -> bool:
    line = using.line(use["line"] - 1)
    is_its_attribute = using is declaring and line.lstrip().startswith("#[")
    if use["kind"] in _NEVER_BROKEN or is_its_attribute:
        return False
    has_own_name = any(f"{quote}{use.get('name')}{quote}" in declaring.text for quote in "'\"")
    if has_own_name and using is not declaring and not use.get("possible"):
        return False
    word = subject.accessed_field or subject.short_name.removesuffix("Controller")
    return folded(word) in folded(line)
