"""The renames that the Symfony index plans: of a name such as a route's, and of the links to a renamed symbol."""

from typing import Any, TypedDict

from ...backends import symfony_index
from ...backends.programs import ProgramEndedError
from ...editing.plan import Plan, refusal
from ...text import Document, Edit
from . import conventions
from .findings import Doubt, Findings, Proposal, Rank, in_line, short_name, unread

KINDS = (
    "field",
    "route",
    "template",
    "service",
    "parameter",
    "component",
    "twig_function",
    "twig_filter",
    "twig_test",
    "translation",
    "block",
    "stimulus_controller",
)
# The others are named in no link that the index can rewrite.
_LINKED_SYMBOLS = ("class", "method", "script")


class _Replacement(TypedDict):
    file: str
    # In bytes.
    start: int
    old: str
    new: str


def scope_of(kind: str, domain: str | None, template: str | None) -> str | None:
    """What tells one translation key or block from its namesakes."""
    for parameter, value, its_kind in (("domain", domain, "translation"), ("template", template, "block")):
        if value is not None and kind != its_kind:
            raise refusal(f"`{parameter}` is only for the kind `{its_kind}`; leave it out")
        if value is not None and not isinstance(value, str):
            raise refusal(f"`{parameter}` must be a name")
    return domain or template


def propose(plan: Plan, kind: str, old: str, new: str, within: str | None = None) -> Proposal:
    if kind not in KINDS:
        raise refusal(f"`{kind}` is no kind that can be renamed; choose from {', '.join(KINDS)}")
    if not (isinstance(old, str) and isinstance(new, str) and old):
        raise refusal("`old` and `new` must be names")
    planned = ask(plan, {"name": {"kind": kind, "old": old, "new": new, "within": within}})
    edits: dict[Document, list[Edit]] = {}
    add_edits(plan, planned, edits)
    doubts = doubts_of(plan, planned, "it uses the name in a way that cannot be rewritten")
    return Proposal(edits, dict(planned["moves"]), doubts, [])


def follow(plan: Plan, findings: Findings, full_name: str) -> None:
    """Adds to `findings` the edits of a symbol's certain links, and a doubt for each that no edit can mend."""
    try:
        planned = _plan_links(plan, findings, full_name)
    except (OSError, ProgramEndedError, ValueError) as error:
        findings.doubts.append(conventions.failure(findings, error))
        return
    if planned is None:
        return
    if "refusal" in planned:
        raise refusal(planned["refusal"])
    add_edits(plan, planned, findings.edits)
    findings.doubts += doubts_of(plan, planned, "Symfony derives a name here, and the rename breaks that")
    findings.notes += planned["notes"]
    findings.other_moves |= dict(planned["moves"])
    findings.notes += [
        f"The route `{name}` keeps that name, which its attribute now gives." for name in planned["kept_routes"]
    ]


def _plan_links(plan: Plan, findings: Findings, full_name: str) -> symfony_index.Answer | None:
    subject = findings.subject
    if subject.kind not in _LINKED_SYMBOLS:
        return None
    is_class = subject.kind == "class"
    uses = [] if is_class else conventions.certain_uses(plan, subject)
    if not (is_class or uses):
        return None
    symbol = {
        "old": subject.name,
        "new": full_name if is_class else short_name(full_name),
        "class_file": findings.document.path if is_class else None,
        "new_file": findings.new_path,
        "classes": subject.classes,
        "uses": uses,
    }
    return ask_or_refusal(plan, {"symbol": symbol})


def ask_or_refusal(plan: Plan, renaming: dict[str, Any]) -> symfony_index.Answer:
    return symfony_index.ask(plan.root, "plan_rename", renaming=renaming)


def ask(plan: Plan, renaming: dict[str, Any]) -> symfony_index.Answer:
    planned = ask_or_refusal(plan, renaming)
    if "refusal" in planned:
        raise refusal(planned["refusal"])
    return planned


def add_edits(plan: Plan, planned: symfony_index.Answer, edits: dict[Document, list[Edit]]) -> None:
    """Those that no other edit has made already."""
    for replacement in planned["edits"]:
        document, edit = _located(plan, replacement)
        its_edits = edits.setdefault(document, [])
        if not any(other.start < edit.end and edit.start < other.end for other in its_edits):
            its_edits.append(edit)


def _located(plan: Plan, replacement: _Replacement) -> tuple[Document, Edit]:
    document = plan.read(replacement["file"])
    start, old = replacement["start"], replacement["old"].encode()
    if not document.content.startswith(old, start):
        raise refusal(f"`{document.path}` has changed since it was read")
    return document, Edit(document.at_byte(start), document.at_byte(start + len(old)), replacement["new"])


def doubts_of(plan: Plan, planned: symfony_index.Answer, why_left: str) -> list[Doubt]:
    doubts = [conventions.doubt_of(plan.read(place["file"]), place | {"kind": why_left}) for place in planned["left"]]
    doubts += [unread(path, "it spells the name, and does not parse") for path in planned["unparsable"]]
    for caution in planned["cautions"]:
        doubts.append(in_line(Rank.CONVENTION, plan.read(caution["file"]), caution["line"], caution["reason"]))
    for replacement in planned["uncertain"]:
        document, edit = _located(plan, replacement)
        is_attribute = document.path.endswith(".twig") and document.text[edit.start - 1 : edit.start] == "."
        rank, reason = (
            (Rank.TEMPLATE, "a template may use it") if is_attribute else (Rank.STRING, "a string may name it")
        )
        doubts.append(Doubt(rank, document, edit.start, edit.end, reason, edit.text))
    return doubts
