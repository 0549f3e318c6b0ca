"""What reading the code shows: the problems of now, less those that the earlier texts had too."""

import os
from collections import Counter
from collections.abc import Callable, Hashable

from solidlsp import ls_types

from ...backends import syntax
from ...backends.analyser import Impact, Report
from ...backends.php import Php
from ...editing.plan import Plan
from ...session import Session
from ...text import Document
from .. import diagnostics
from ..diagnostics import ERROR, INDEX_CODE, PHP_CODE, SYNTAX_CODE, WARNING, Problem

# Of the time that the cell has left. The earlier texts can take as long again.
_TIME_SHARE = 0.35
# Working code can have these. A new one most likely means a class that is no longer loaded, or a dead callable.
_BREAKING_WARNINGS = ("class_name_mismatch", "namespace_mismatch", INDEX_CODE)


class Comparison:
    def __init__(self, session: Session, plan: Plan, originals: dict[str, bytes | None]) -> None:
        self._session = session
        self._plan = plan
        self._earlier = {
            path: Document(path, content, plan.encoding) for path, content in originals.items() if content is not None
        }
        self._created = originals.keys() - self._earlier.keys()
        self._earlier_php = {path: old.text for path, old in self._earlier.items() if session.sources.is_php(path)}
        self._stand_ins = dict.fromkeys(filter(session.sources.is_php, self._created), "") | self._earlier_php
        self.knows_earlier_php = True

    def exists(self, path: str) -> bool:
        return os.path.isfile(f"{self._plan.root}/{path}")

    def impact(self) -> Impact:
        return self._session.analyser.impact(self._stand_ins if self._session.has_php else {})

    def new_problems(self, suspects: list[str], heirs: list[str], others: list[str]) -> tuple[list[Problem], int]:
        """With the number of those that are not new.

        The language server takes long over each file, so it is asked about the `suspects` alone. The classes of the
        `heirs` are held to their supertypes, and the `others` need only parse.
        """
        session, plan = self._session, self._plan
        found, unchecked = diagnostics.find(session, plan, suspects, WARNING, _TIME_SHARE)
        if unchecked:
            session.remarks.warnings.append(diagnostics.out_of_time(unchecked))
        in_code = [problem for problem in found if problem.severity == ERROR or problem.code in _BREAKING_WARNINGS]
        in_code += diagnostics.by_php_rules(session, heirs, plan.read)
        in_code += diagnostics.syntax_errors(session, plan, others).values()
        links = _broken_links(session.symfony("check"), plan.read)
        before = (self._earlier_links() if links else []) + self._earlier_code_problems(in_code)
        new = _without(in_code + links, before, self._identity)
        return new, len(in_code) + len(links) - len(new)

    def _identity(self, path: str) -> str | None:
        """A file that was moved is one that is gone and one that is new, so all of those count as one."""
        return None if path in self._created or not self.exists(path) else path

    def _earlier_document(self, path: str) -> Document:
        return self._earlier.get(path) or self._plan.read(path)

    def _earlier_links(self) -> list[Problem]:
        session, question = self._session, "check_earlier"
        stamps, changed = session.sources.stamps, self._earlier.keys() | self._created
        report = session.earlier_answers.get(question, stamps, changed)
        if report is None:
            texts = {path: document.text for path, document in self._earlier.items()} | self._stand_ins
            report = session.symfony(question, texts=texts)
            report["results"] = [link for link in report["results"] if link["file"] not in self._created]
            session.earlier_answers.keep(question, report, stamps, changed)
        return _broken_links(report, self._earlier_document)

    def _earlier_code_problems(self, now: list[Problem]) -> list[Problem]:
        """Each judge is asked only about the files in which it has found something now."""
        session = self._session
        problems = []
        for path in self._earlier_paths(now, lambda code: code == SYNTAX_CODE):
            document = self._earlier_document(path)
            if error := syntax.error_in(session.sources, path, document.content):
                problems.append(diagnostics.syntax_problem(document, error))
        php = list(filter(session.sources.is_php, self._earlier_paths(now, lambda code: code != SYNTAX_CODE)))
        if not php:
            return problems
        served = self._earlier_paths(now, lambda code: code not in (SYNTAX_CODE, INDEX_CODE, PHP_CODE))
        by_server = self._earlier_diagnostics([path for path in php if path in served])
        # As the analyser has them, which is in UTF-8.
        texts = {path: Document(path, text.encode(), "utf-8") for path, text in self._earlier_php.items()}
        with session.analyser.with_texts(self._stand_ins):
            problems += diagnostics.by_php_rules(session, php, lambda path: texts.get(path) or self._plan.read(path))
            return problems + diagnostics.problems_of(session, by_server, self._earlier_document)

    def _earlier_paths(self, now: list[Problem], is_wanted: Callable[[str], bool]) -> list[str]:
        """The files that can have had those of the problems whose code is wanted."""
        troubled = {problem.document.path for problem in now if is_wanted(problem.code)}
        gone = {path for path in self._earlier if not self.exists(path)} if troubled & self._created else set()
        return sorted((troubled - self._created) | gone)

    def _earlier_diagnostics(self, paths: list[str]) -> dict[str, list[ls_types.Diagnostic]]:
        server = next((server for server in self._session.sources.servers() if isinstance(server, Php)), None)
        if not (paths and server):
            return {}
        found = server.earlier_diagnostics(self._earlier_php, paths)
        self.knows_earlier_php = found is not None
        return found or {}


def _broken_links(report: Report, read: Callable[[str], Document]) -> list[Problem]:
    problems = []
    for link in report["results"]:
        severity = WARNING if link.get("possible") else ERROR
        message = f"{link['kind']} `{link['name']}`" + (", possibly" if link.get("possible") else "")
        problems.append(Problem.in_line(read(link["file"]), link["line"], severity, link["kind"], message))
    return problems


def _without(now: list[Problem], before: list[Problem], identity: Callable[[str], str | None]) -> list[Problem]:
    """Each earlier problem accounts for one of now. Lines move, so they are told apart by their text."""

    def by_line(problem: Problem) -> Hashable:
        return problem.message, problem.document.excerpt(problem.start)

    # A message can hold the name of a class that was renamed, and a line can have changed beside the problem.
    def by_subject(problem: Problem) -> Hashable:
        return problem.code, problem.severity, problem.document.text[problem.start : problem.end]

    def by_message(problem: Problem) -> Hashable:
        return problem.message

    def unmatched(these: list[Problem], those: list[Problem], key: Callable[[Problem], Hashable]) -> list[Problem]:
        available = Counter((identity(problem.document.path), key(problem)) for problem in those)
        left = []
        for problem in these:
            place_and_key = (identity(problem.document.path), key(problem))
            available[place_and_key] -= 1
            if available[place_and_key] < 0:
                left.append(problem)
        return left

    for key in (by_line, by_subject, by_message):
        now, before = unmatched(now, before, key), unmatched(before, now, key)
    return now
