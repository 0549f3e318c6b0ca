"""The problems of many files at once: the language servers', and each language's own parser's."""

import os
from dataclasses import dataclass

from solidlsp import ls_types

from . import interrupts, syntax
from .editing.plan import Plan
from .rows import Row, Rows, counted, hit
from .servers import Server
from .session import Session
from .text import Document

ERROR = 1
WARNING = 2
_SEVERITIES = {ERROR: "error", WARNING: "warning", 3: "information", 4: "hint"}
# Of the time that the cell has left. An answer about most files is better than a timeout.
_TIME_SHARE = 0.8


@dataclass(frozen=True)
class Problem:
    document: Document
    start: int
    end: int
    severity: int
    code: str
    message: str

    @staticmethod
    def of(document: Document, diagnostic: ls_types.Diagnostic) -> "Problem":
        span = diagnostic["range"]
        start, end = (document.at_position(side["line"], side["character"]) for side in (span["start"], span["end"]))
        severity = int(diagnostic.get("severity", ERROR))
        return Problem(document, start, end, severity, str(diagnostic.get("code")), diagnostic["message"])

    @staticmethod
    def in_line(document: Document, line: int, severity: int, code: str, message: str) -> "Problem":
        """`line` counts from 1."""
        text = document.line(line - 1)
        start = document.line_start(line - 1)
        return Problem(document, start + len(text) - len(text.lstrip()), start + len(text), severity, code, message)

    def row(self) -> Row:
        return {**hit(self.document, self.start), "severity": _SEVERITIES[self.severity], "message": self.message}


def report(session: Session, given: list[str], min_severity: int) -> Rows:
    session.synchronise()
    plan = session.editor.plan()
    paths = list(dict.fromkeys(path for place in given for path in _files_at(session, plan, place)))
    problems, unchecked = find(session, plan, paths, min_severity, _TIME_SHARE)
    summary = f"{counted(len(problems), 'problem')} in {counted(len(paths) - len(unchecked), 'checked file')}."
    if unchecked:
        session.remarks.warnings.append(out_of_time(unchecked))
    return rows(problems, summary)


def out_of_time(unchecked: list[str]) -> str:
    return (
        f"INCOMPLETE: the time ran out, and {counted(len(unchecked), 'file')} from `{unchecked[0]}` on had only "
        "the syntax checked. Give `s.lsp.diagnostics` fewer at a time."
    )


def rows(problems: list[Problem], summary: str) -> Rows:
    def line(row: Row) -> str:
        return f"{row['file']}:{row['line']} {row['severity']}: {row['message']} | {row['source']}"

    ordered = sorted(problems, key=lambda problem: (problem.severity, problem.document.path, problem.start))
    return Rows([problem.row() for problem in ordered], line, summary)


def _files_at(session: Session, plan: Plan, place: str) -> list[str]:
    sources = session.sources
    sources.project.validate_relative_path(place)
    path = plan.real_path(place)
    if os.path.isdir(f"{plan.root}/{path}"):
        prefix = "" if path == "." else f"{path}/"
        inside = [
            file for file in sorted(sources.stamps) if file.startswith(prefix) and not sources.is_dependency(file)
        ]
        return [file for file in inside if is_checked(session, file)]
    if not os.path.isfile(f"{plan.root}/{path}"):
        raise FileNotFoundError(f"`{place}` is no file or folder of the project")
    if not is_checked(session, path):
        raise ValueError(f"`{place}` cannot be checked: it is no readable PHP, JavaScript, Twig, YAML, XML or JSON")
    return [path]


def is_checked(session: Session, path: str) -> bool:
    return path not in session.index.skipped and (server_of(session, path) is not None or syntax.is_checked(path))


def server_of(session: Session, path: str) -> Server | None:
    sources = session.sources
    for server in sources.servers():
        if server.reads(path) or (server.language_id == "php" and path in sources.also_php):
            return server
    return None


def find(
    session: Session, plan: Plan, paths: list[str], min_severity: int, time_share: float
) -> tuple[list[Problem], list[str]]:
    """With the files that there was no time for. One that does not parse gets that problem alone."""
    is_time_spent = interrupts.time_budget(time_share)
    errors = syntax_errors(session, plan, paths)
    problems = list(errors.values())
    unchecked = []
    for path in paths:
        server = server_of(session, path)
        if path in errors or server is None:
            continue
        if is_time_spent():
            unchecked.append(path)
            continue
        diagnostics = server.request_text_document_diagnostics(path, min_severity=min_severity)
        problems += [Problem.of(plan.read(path), diagnostic) for diagnostic in diagnostics]
    return problems, unchecked


def syntax_errors(session: Session, plan: Plan, paths: list[str]) -> dict[str, Problem]:
    errors = syntax.php_errors(f"{plan.root}/", [path for path in paths if session.sources.is_php(path)])
    for path in filter(syntax.is_checked, paths):
        if error := syntax.first_error(plan.root, path, plan.read(path).content):
            errors[path] = error
    return {path: syntax_problem(plan.read(path), error) for path, error in errors.items()}


def syntax_problem(document: Document, error: str) -> Problem:
    """`error` is as `line 3: …`."""
    place, _, reason = error.partition(": ")
    line = place.removeprefix("line ")
    return Problem.in_line(document, int(line) if line.isdigit() else 1, ERROR, "syntax", reason or error)
