"""A member's uses in Twig, Doctrine, forms and constraints, and the rename of a field with all its members."""

from collections.abc import Callable

from ...backends.programs import ProgramEndedError
from ...editing.plan import Plan, refusal
from ...files import Files
from . import conventions, mentions, symfony_renames
from .findings import Doubt, Findings, Proposal, is_rewritten

# A member's findings, and its new name.
type Renamed = tuple[Findings, str]
# Plans a member's rename in PHP, from its name path, its file and its new name.
type Planner = Callable[[str, str, str], Findings]


def propose(sources: Files, plan: Plan, old: str, new: str, plan_member: Planner) -> Proposal:
    if not (isinstance(old, str) and isinstance(new, str)):
        raise refusal("`old` and `new` must be names")
    members = symfony_renames.ask(plan, {"field": {"old": old, "new": new}})["members"]
    renamed = [(plan_member(member["name_path"], member["file"], member["new"]), member["new"]) for member in members]
    proposal = with_links(sources, plan, renamed)
    names = ", ".join(f"`{member['name_path']}`" for member in members)
    proposal.notes.insert(0, f"Its members are {names}.")
    return proposal


def with_links(sources: Files, plan: Plan, renamed: list[Renamed]) -> Proposal:
    """The edits of these symbols in their own language and in Symfony's conventions, and what is left in doubt."""
    proposal = Proposal({}, {}, [], [])
    about_edits = {doubt for findings, _ in renamed for doubt in _doubts_about_edits(plan, findings)}
    for findings, new_name in renamed:
        symfony_renames.follow(plan, findings, new_name)
        for document, edits in findings.edits.items():
            known = proposal.edits.setdefault(document, [])
            known += [edit for edit in edits if edit not in known]
        if findings.new_path:
            proposal.moves[findings.document.path] = findings.new_path
        proposal.moves |= findings.other_moves
        proposal.doubts += findings.doubts + conventions.broken_by_rename(plan, findings)
        proposal.doubts += mentions.find(sources, plan, findings.subject, new_name)
        proposal.notes += [note for note in findings.notes if note not in proposal.notes]
    if members := [member for member in renamed if member[0].subject.kind in ("method", "property")]:
        _follow_members(plan, members, proposal)
    proposal.doubts = [
        doubt for doubt in proposal.doubts if doubt in about_edits or not is_rewritten(doubt, proposal.edits)
    ]
    return proposal


def _doubts_about_edits(plan: Plan, findings: Findings) -> list[Doubt]:
    """No edit settles these, such as that a supertype which is not installed may require the name."""
    doubts = [doubt for doubt in findings.doubts if doubt.replacement is None and is_rewritten(doubt, findings.edits)]
    return [] if doubts and conventions.is_registered(plan, findings.subject) else doubts


def _follow_members(plan: Plan, members: list[Renamed], proposal: Proposal) -> None:
    try:
        planned = symfony_renames.ask_or_refusal(plan, {"members": [_described(*member) for member in members]})
    except (OSError, ProgramEndedError, ValueError) as error:
        proposal.doubts.append(conventions.failure(members[0][0], error))
        return
    if "refusal" in planned:
        raise refusal(planned["refusal"])
    settled: dict[str, list[int]] = {}
    for path, offset in planned["settled"]:
        settled.setdefault(path, []).append(offset)
    proposal.doubts = [doubt for doubt in proposal.doubts if not _is_settled(doubt, settled.get(doubt.document.path))]
    symfony_renames.add_edits(plan, planned, proposal.edits)
    proposal.doubts += symfony_renames.doubts_of(plan, planned, "it names the member in a way that cannot be rewritten")
    proposal.notes += planned["notes"]


def _described(findings: Findings, new_name: str) -> dict[str, object]:
    subject = findings.subject
    sigil = "$" if subject.kind == "property" else ""
    return {
        "old": sigil + subject.name.removeprefix("$"),
        "new": sigil + new_name,
        "files": [path for path, _ in subject.family],
        "classes": subject.classes,
    }


def _is_settled(doubt: Doubt, offsets: list[int] | None) -> bool:
    """Whether the index has judged the name that a text search doubts."""
    if not offsets:
        return False
    start, end = doubt.document.byte_of(doubt.start), doubt.document.byte_of(doubt.end)
    return any(start <= offset < end for offset in offsets)
