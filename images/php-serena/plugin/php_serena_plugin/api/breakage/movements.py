"""What has failed or moved between two boots, apart from what merely follows the session's renames."""

import os
import re
from collections.abc import Iterator

from ...backends.kernel import Fact, Kernel, Observed, Topic
from ...editing.applied import AppliedRename
from ...editing.plan import Plan
from ..diagnostics import ERROR, WARNING, Problem

_CODE = "application"
_LONGEST_MESSAGE = 500
_MOST_DETAILS = 5
_CLASS_OR_PATH = re.compile(r"[\w\\/.-]+\w")

type _Subjects = dict[tuple[Topic, str], list[Fact]]


class _Renaming:
    """Spells a text of the earlier boot as the session's renames would."""

    def __init__(self, renames: list[AppliedRename], before: Observed, after: Observed) -> None:
        # A class that has moved is known by its file.
        moved = {name: _last_path(declared["file"], renames) for name, declared in before["classes"].items()}
        come = {declared["file"]: name for name, declared in after["classes"].items() if name not in before["classes"]}
        classes = {name: come[path] for name, path in moved.items() if name not in after["classes"] and path in come}
        self._steps = [
            (re.compile(rf"(?<!\w)(?:{'|'.join(map(re.escape, sorted(step, key=len, reverse=True)))})(?!\w)"), step)
            for step in (classes, *(rename.spellings for rename in renames))
            if step
        ]

    def __call__(self, text: str) -> str:
        for pattern, spellings in self._steps:
            text = _respelled(text, pattern, spellings)
        return text


def _respelled(text: str, pattern: re.Pattern[str], spellings: dict[str, str]) -> str:
    return pattern.sub(lambda old: spellings[old[0]], text)


def _last_path(path: str, renames: list[AppliedRename]) -> str:
    for rename in renames:
        path = rename.moves.get(path, path)
    return path


class Comparison:
    def __init__(
        self, kernel: Kernel, before: Observed, after: Observed, renames: list[AppliedRename], plan: Plan
    ) -> None:
        self._kernel = kernel
        self._before = before
        self._after = after
        self._plan = plan
        self._renamed = _Renaming(renames, before, after)

    def verdict(self) -> tuple[list[Problem], list[str]]:
        """With the sentences that say what was and was not compared."""
        name, failed_before, failed = self._kernel.name, self._before["failures"], self._after["failures"]
        if "container" in failed_before:
            if "container" not in failed:
                return [], [f"`{name}` boots now and did not before, so nothing was compared."]
            return [], [f"Not booted: `{name}` failed before the edits too. Now: {_cut(failed['container'])}"]
        if "container" in failed:
            problem = self._problem(ERROR, f"the kernel no longer boots: {failed['container']}")
            return [problem], [f"`{name}` does not boot, so nothing was compared."]

        problems = [
            self._problem(ERROR, f"the {topic} can no longer be read: {message}")
            for topic, message in failed.items()
            if topic not in failed_before
        ]
        topics = [topic for topic in self._before["topics"] if topic not in failed_before | failed]
        problems += self._movements({*topics, "fault"}, reports_faults=not failed_before.keys() - failed.keys())
        compared = ", ".join(topic for topic in topics if topic != "container")
        lines = [f"Booted `{name}` before and after, and compared: {compared}."]
        lines += [
            f"Not compared: {topic}, which failed before the edits: {_cut(message)}"
            for topic, message in failed_before.items()
        ]
        return problems, lines

    def _movements(self, topics: set[Topic], reports_faults: bool) -> Iterator[Problem]:
        """A topic that failed before can have hidden older faults."""
        before, after = self._subjects(self._before, topics), self._subjects(self._after, topics)
        loaded = set(map(self._renamed, self._after["classes"]))
        for key, old_facts in before.items():
            topic, facts = key[0], after.get(key, [])
            lost, gained = self._unmatched(old_facts, facts), self._unmatched(facts, old_facts)
            # A parameter or a service that is gone gets nothing, and needs nothing.
            if not lost or (not facts and topic == "injections"):
                continue
            # The validator is asked only about the classes that the boot has loaded.
            if topic == "constraints" and self._renamed(old_facts[0]["owner"]) not in loaded:
                continue
            title = (facts or old_facts)[0]["title"]
            if gained:
                message = f"{title} has {_listed(gained)}, and had {_listed(lost)}"
            elif facts or topic in ("tags", "constraints"):
                message = f"{title} has lost {_listed(lost)}"
            else:
                message = f"{title} is gone, with {_listed(lost)}"
            yield self._problem(WARNING, message, (facts or old_facts)[0]["owner"])
        for (topic, _), [fact, *_] in ((key, facts) for key, facts in after.items() if key not in before):
            if topic == "fault" and reports_faults:
                yield self._problem(ERROR, fact["title"], fact["owner"])
            elif topic == "schema":
                yield self._problem(
                    WARNING, f"{fact['title']} is new, so the database needs a migration", fact["owner"]
                )

    def _subjects(self, observed: Observed, topics: set[Topic]) -> _Subjects:
        """A URL and a column are public, and so follow no rename.

        Any other name is respelled in both boots, since a namesake of what was renamed keeps the old one.
        """
        subjects: _Subjects = {}
        for fact in (fact for fact in observed["facts"] if fact["topic"] in topics):
            subject = fact["subject"] if fact["topic"] in ("routes", "schema") else self._renamed(fact["subject"])
            subjects.setdefault((fact["topic"], subject), []).append(fact)
        return subjects

    def _unmatched(self, facts: list[Fact], others: list[Fact]) -> list[str]:
        details = {self._renamed(other["detail"]) for other in others}
        unmatched = (fact["detail"] for fact in facts if self._renamed(fact["detail"]) not in details)
        return list(dict.fromkeys(filter(None, unmatched)))

    def _problem(self, severity: int, message: str, owner: str = "") -> Problem:
        """It stands at its class, or else at the first class or file that it names, or else at the kernel."""
        classes = self._before["classes"] | self._after["classes"]
        for name in [self._renamed(owner), owner, *_CLASS_OR_PATH.findall(message), self._kernel.name]:
            path, line = (classes[name]["file"], classes[name]["line"]) if name in classes else (name, 1)
            if name and self._plan.is_inside(path) and os.path.isfile(f"{self._plan.root}/{path}"):
                document = self._plan.read(path)
                line = min(line, document.line_of(len(document.text)) + 1)
                return Problem.in_line(document, line, severity, _CODE, _cut(message))
        return Problem.in_line(self._plan.read(self._kernel.file), 1, severity, _CODE, _cut(message))


def _listed(details: list[str]) -> str:
    more = [f"{len(details) - _MOST_DETAILS} more"] if len(details) > _MOST_DETAILS else []
    return " and ".join(details[:_MOST_DETAILS] + more)


def _cut(message: str) -> str:
    return message if len(message) <= _LONGEST_MESSAGE else f"{message[:_LONGEST_MESSAGE]}…"
