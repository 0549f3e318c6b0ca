"""What the session's edits have broken: the problems of now, less those that the earlier texts had too."""

import os
import tempfile
from collections import Counter
from collections.abc import Callable, Hashable
from pathlib import Path

from ..backends import syntax
from ..backends.php import Php
from ..editing.plan import Plan
from ..files import SCRIPT_ENDINGS
from ..mcp import project_facts
from ..mcp.reply import counted
from ..session import Session
from ..text import Document
from . import diagnostics
from .diagnostics import ERROR, WARNING, Problem
from .rows import Rows

# Of the time that the cell has left. The earlier texts can take as long again.
_TIME_SHARE = 0.35
# Working code can have these. A new one most likely means a class that is no longer loaded, or a dead callable.
_BREAKING_WARNINGS = ("class_name_mismatch", "namespace_mismatch", diagnostics.INDEX_CODE)


def report(session: Session) -> Rows:
    originals, unkept = session.changes.originals() if session.changes else ({}, set())
    changed = sorted(originals.keys() | unkept)
    if not changed:
        return diagnostics.rows([], "This session has changed no file, so nothing was checked.")
    session.sources.is_fresh = False
    session.synchronise()
    comparison = _Comparison(session, session.editor.plan(), originals)
    present = [path for path in changed if comparison.exists(path)]
    edited = [path for path in present if diagnostics.is_checked(session, path)]
    users = [path for path in comparison.users() if path not in edited and diagnostics.is_checked(session, path)]
    new, old_count = comparison.new_problems(edited + users)

    lines = [
        f"{counted(len(new), 'new problem')} in {counted(len(edited), 'changed file')}, "
        f"{counted(len(users), 'other PHP file')} that may use them, and Symfony's links."
    ]
    if old_count:
        lines.append(f"Left out: {old_count} from before.")
    if unchecked := [path for path in present if path not in edited]:
        lines.append(f"Not checked: {', '.join(unchecked)}.")
    if any(path.endswith(SCRIPT_ENDINGS) for path in changed):
        lines.append("Of JavaScript and TypeScript, only the syntax was checked. `s.lsp.diagnostics` checks more.")
    if lost := [path for path in edited if path in unkept]:
        lines.append(f"The earlier text is not known, so older problems count too, in: {', '.join(lost)}.")
    if not comparison.knows_earlier_php:
        lines.append("This language server cannot tell what was broken before, so its older problems count too.")
    if new and project_facts.lacks_packages(Path(session.sources.root)):
        lines.append(f"A package's name counts as unknown. {diagnostics.NO_PACKAGES}")
    if not new:
        lines.append("No code was run, and reading it does not find every fault: run the tests.")
    return diagnostics.rows(new, " ".join(lines))


class _Comparison:
    def __init__(self, session: Session, plan: Plan, originals: dict[str, bytes | None]) -> None:
        self._session = session
        self._plan = plan
        self._earlier = {
            path: Document(path, content, plan.encoding) for path, content in originals.items() if content is not None
        }
        self._created = originals.keys() - self._earlier.keys()
        self._earlier_php = {path: old.text for path, old in self._earlier.items() if session.sources.is_php(path)}
        self._created_php = [path for path in self._created if session.sources.is_php(path)]
        self.knows_earlier_php = True

    def exists(self, path: str) -> bool:
        return os.path.isfile(f"{self._plan.root}/{path}")

    def users(self) -> list[str]:
        if not self._session.has_php:
            return []
        return self._session.analyser.affected(dict.fromkeys(self._created_php, "") | self._earlier_php)

    def new_problems(self, paths: list[str]) -> tuple[list[Problem], int]:
        """With the number of those that are not new."""
        php = [path for path in paths if self._session.sources.is_php(path)]
        others = [path for path in paths if path not in php]
        in_code, unchecked = diagnostics.find(self._session, self._plan, php, WARNING, _TIME_SHARE)
        in_code = [problem for problem in in_code if problem.severity == ERROR or problem.code in _BREAKING_WARNINGS]
        if unchecked:
            self._session.remarks.warnings.append(diagnostics.out_of_time(unchecked))
        in_code += diagnostics.syntax_errors(self._session, self._plan, others).values()
        links = self._broken_links("check", self._plan.read)
        before = self._earlier_code_problems(in_code) if in_code else []
        if links:
            texts = {path: document.text for path, document in self._earlier.items()}
            earlier_links = self._broken_links("check_earlier", self._earlier_document, texts=texts)
            before += [problem for problem in earlier_links if problem.document.path not in self._created]
        new = _without(in_code + links, before, self._identity)
        return new, len(in_code) + len(links) - len(new)

    def _identity(self, path: str) -> str | None:
        """A file that was moved is one that is gone and one that is new, so all of those count as one."""
        return None if path in self._created or not self.exists(path) else path

    def _earlier_document(self, path: str) -> Document:
        return self._earlier.get(path) or self._plan.read(path)

    def _broken_links(self, query: str, read: Callable[[str], Document], **arguments: object) -> list[Problem]:
        problems = []
        for link in self._session.symfony(query, **arguments)["results"]:
            severity = WARNING if link.get("possible") else ERROR
            message = f"{link['kind']} `{link['name']}`" + (", possibly" if link.get("possible") else "")
            problems.append(Problem.in_line(read(link["file"]), link["line"], severity, link["kind"], message))
        return problems

    def _earlier_code_problems(self, now: list[Problem]) -> list[Problem]:
        troubled = {problem.document.path for problem in now}
        gone = {path for path in self._earlier if not self.exists(path)} if troubled & self._created else set()
        documents = {path: self._earlier_document(path) for path in sorted((troubled - self._created) | gone)}
        problems = self._earlier_syntax_errors(documents)
        php = [path for path in documents if self._session.sources.is_php(path)]
        server = next((server for server in self._session.sources.servers() if isinstance(server, Php)), None)
        if php and server:
            # As the analyser has them, which is in UTF-8.
            texts = {path: Document(path, text.encode(), "utf-8") for path, text in self._earlier_php.items()}
            with self._session.analyser.with_texts(dict.fromkeys(self._created_php, "") | self._earlier_php):
                problems += diagnostics.by_php_rules(
                    self._session, php, lambda path: texts.get(path) or documents[path]
                )
            found = server.earlier_diagnostics(self._earlier_php, php)
            self.knows_earlier_php = found is not None
            for path, in_file in (found or {}).items():
                problems += [Problem.of(documents[path], diagnostic) for diagnostic in in_file]
        return problems

    def _earlier_syntax_errors(self, documents: dict[str, Document]) -> list[Problem]:
        with tempfile.TemporaryDirectory() as folder:
            php = [path for path in documents if self._session.sources.is_php(path)]
            for path in php:
                Path(folder, path).parent.mkdir(parents=True, exist_ok=True)
                Path(folder, path).write_bytes(documents[path].content)
            errors = syntax.php_errors(f"{folder}/", php)
        for path in filter(syntax.is_checked, documents):
            if error := syntax.first_error(self._plan.root, path, documents[path].content):
                errors[path] = error
        return [diagnostics.syntax_problem(documents[path], error) for path, error in errors.items()]


def _without(now: list[Problem], before: list[Problem], identity: Callable[[str], str | None]) -> list[Problem]:
    """Each earlier problem accounts for one of now. Lines move, so they are told apart by their text."""

    def by_line(problem: Problem) -> Hashable:
        return problem.message, problem.document.excerpt(problem.start)

    # A message can hold the name of a class that was renamed, and a line can have changed beside the problem.
    def by_subject(problem: Problem) -> Hashable:
        return problem.code, problem.document.text[problem.start : problem.end]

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
