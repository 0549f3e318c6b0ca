"""What the session's edits have broken, and what could not be checked."""

from pathlib import Path

from ...files import SCRIPT_ENDINGS
from ...mcp import project_facts
from ...mcp.reply import counted
from ...session import Session
from .. import diagnostics
from ..diagnostics import Problem
from ..rows import Rows
from . import application, left_places
from .reading import Comparison


def report(session: Session) -> Rows:
    originals, unkept = session.changes.originals() if session.changes else ({}, set())
    changed = sorted(originals.keys() | unkept)
    if not changed:
        return diagnostics.rows([], "This session has changed no file, so nothing was checked.")
    session.sources.is_fresh = False
    session.synchronise()
    with application.judging(session, originals, set(changed)) as verdict:
        new, lines = _by_reading(session, originals, unkept)
        in_application, about_booting = verdict()
    new += in_application
    lines += about_booting
    if not new:
        lines.append("This does not find every fault: run the tests.")
    return diagnostics.rows(new, " ".join([f"{counted(len(new), 'new problem')}.", *lines]))


def _by_reading(
    session: Session, originals: dict[str, bytes | None], unkept: set[str]
) -> tuple[list[Problem], list[str]]:
    """With the sentences that say what was and was not checked."""
    plan, is_php = session.editor.plan(), session.sources.is_php
    changed = originals.keys() | unkept
    comparison = Comparison(session, plan, originals)
    impact = comparison.impact()
    left = left_places.find(session.applied_renames, plan, changed, set(impact["namesakes"]))

    # The language server may know a receiver that the analyser does not. A rename's places were the caller's to judge.
    decided = {(place["file"], place["line"]) for place in left.places}
    suspects = {*impact["suspects"], *filter(is_php, unkept)}
    for place in impact["uncertain"]:
        document = plan.read(place["file"])
        if (document.path, document.line_of(document.at_byte(place["start"])) + 1) not in decided:
            suspects.add(document.path)
    present = sorted(filter(comparison.exists, changed))
    edited = {path for path in present if diagnostics.is_checked(session, path)}
    suspects = {path for path in suspects if comparison.exists(path) and diagnostics.is_checked(session, path)}
    heirs = set(impact["heirs"]) - suspects
    new, old_count = comparison.new_problems(sorted(suspects), sorted(heirs), sorted(edited - suspects))
    dangling = [Problem.of_fault(plan.read(fault["place"]["file"]), fault) for fault in impact["faults"]]
    new = _one_a_line(new, [problem for problem in dangling if not left.were_judged(problem)] + left.problems)

    lines = [f"Read {counted(len(edited), 'changed file')}, the PHP that uses them, and Symfony's links."]
    if left.places:
        session.remarks.uncertain += left.places
        lines.append(f"Renames have left {counted(len(left.places), 'uncertain place')}, which `s.uncertain()` lists.")
    if old_count:
        lines.append(f"Left out: {old_count} from before.")
    if unchecked := [path for path in present if path not in edited]:
        lines.append(f"Not checked: {', '.join(unchecked)}.")
    if any(path.endswith(SCRIPT_ENDINGS) for path in changed):
        lines.append("Of JavaScript and TypeScript, only the syntax was checked. `s.lsp.diagnostics` checks more.")
    if lost := sorted(edited & unkept):
        lines.append(f"The earlier text is not known, so older problems count too, in: {', '.join(lost)}.")
    if not comparison.knows_earlier_php:
        lines.append("This language server cannot tell what was broken before, so its older problems count too.")
    if new and project_facts.lacks_packages(Path(session.sources.root)):
        lines.append(f"A package's name counts as unknown. {diagnostics.NO_PACKAGES}")
    return new, lines


def _one_a_line(problems: list[Problem], more: list[Problem]) -> list[Problem]:
    """Adds those of `more` whose line has no problem yet that is as severe."""
    problems = list(problems)
    worst = {problem.line: problem.severity for problem in sorted(problems, key=lambda one: -one.severity)}
    for problem in more:
        if problem.severity < worst.get(problem.line, diagnostics.INFORMATION):
            worst[problem.line] = problem.severity
            problems.append(problem)
    return problems
