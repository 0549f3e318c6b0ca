"""The problems of many files at once: the language servers', and each language's own parser's."""

import os
import re
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from solidlsp import ls_types

from ..backends import linker, syntax
from ..backends.analyser import Fault
from ..backends.php import Php
from ..backends.servers import Server
from ..editing.plan import Plan
from ..mcp import interrupts, project_facts
from ..mcp.reply import counted
from ..session import Session
from ..text import Document
from .rows import Row, Rows, hit

ERROR = 1
WARNING = 2
INFORMATION = 3
INDEX_CODE = "index"
PHP_CODE = "php"
SYNTAX_CODE = "syntax"
NO_PACKAGES = "The packages are not installed: run `composer install`."
_SEVERITIES = {ERROR: "error", WARNING: "warning", INFORMATION: "information", 4: "hint"}
# Of the time that the cell has left. An answer about most files is better than a timeout.
_TIME_SHARE = 0.8
_UNKNOWN_CLASS = re.compile(r"Class '(\w+\\[\w\\]+)' not found")
# As PHPantom, PHPactor and Mago say it.
_UNKNOWN_MEMBER = re.compile(r"\w+ ['\"`]\$?(\w+)['\"`] (?:not found|does not exist) on \w+ ['\"`]([\w\\]+)")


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
        code = str(diagnostic.get("code"))
        # Mago gives as errors also what it only finds possible, and working code has those.
        if code.startswith(("possible-", "possibly-")):
            severity = max(severity, WARNING)
        return Problem(document, start, end, severity, code, diagnostic["message"])

    @staticmethod
    def of_fault(document: Document, fault: Fault) -> "Problem":
        start, end = document.at_byte(fault["place"]["start"]), document.at_byte(fault["place"]["end"])
        return Problem(document, start, end, ERROR if fault["is_certain"] else WARNING, INDEX_CODE, fault["message"])

    @staticmethod
    def in_line(document: Document, line: int, severity: int, code: str, message: str) -> "Problem":
        """`line` counts from 1."""
        text = document.line(line - 1)
        start = document.line_start(line - 1)
        return Problem(document, start + len(text) - len(text.lstrip()), start + len(text), severity, code, message)

    @property
    def line(self) -> tuple[str, int]:
        """Its file, and its line from 1."""
        return self.document.path, self.document.line_of(self.start) + 1

    def row(self) -> Row:
        return {**hit(self.document, self.start), "severity": _SEVERITIES[self.severity], "message": self.message}


def report(session: Session, given: list[str], min_severity: int) -> Rows:
    session.synchronise()
    plan = session.editor.plan()
    paths = list(dict.fromkeys(path for place in given for path in _files_at(session, plan, place)))
    problems, unchecked = find(session, plan, paths, min_severity, _TIME_SHARE)
    problems = _without_missing_packages(session, problems)
    summary = f"{counted(len(problems), 'problem')} in {counted(len(paths) - len(unchecked), 'checked file')}."
    if unchecked:
        session.remarks.warnings.append(out_of_time(unchecked))
    return rows(problems, summary)


def _without_missing_packages(session: Session, problems: list[Problem]) -> list[Problem]:
    """Without `vendor/`, every use of the framework would be an error."""
    root = Path(session.sources.root)
    if not (session.has_php and project_facts.lacks_packages(root)):
        return problems
    own_prefixes = project_facts.prefixes(root)
    documents = {problem.document.path: problem.document for problem in problems}
    php = [path for path in documents if session.sources.is_php(path)]
    # PHPactor's message lacks the namespace, so a class is also known by where its name ends.
    unknown_classes: dict[tuple[str, int], str] = {}
    for use in session.analyser.faults(php)["unknown_classes"]:
        path = use["place"]["file"]
        unknown_classes[path, documents[path].at_byte(use["place"]["end"])] = use["name"]

    def follows_from_it(problem: Problem) -> bool:
        named = _UNKNOWN_CLASS.match(problem.message)
        name = named[1] if named else unknown_classes.get((problem.document.path, problem.end))
        if name:
            return "\\" in name and not name.startswith(own_prefixes)
        unknown = _UNKNOWN_MEMBER.match(problem.message)
        return unknown is not None and session.analyser.locate(f"{unknown[2]}::{unknown[1]}")["has_missing_supertype"]

    kept = [problem for problem in problems if not follows_from_it(problem)]
    if left_out := len(problems) - len(kept):
        session.remarks.note(f"Left out: {counted(left_out, 'unknown name')} that may be a package's. {NO_PACKAGES}")
    return kept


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
        inside = [file for file in sorted(sources.stamps) if file.startswith(prefix)]
        return [file for file in inside if is_checked(session, file)]
    if not os.path.isfile(f"{plan.root}/{path}"):
        raise FileNotFoundError(f"`{place}` is no file or folder of the project")
    if not is_checked(session, path):
        raise ValueError(f"`{place}` cannot be checked: it is no readable PHP, JavaScript, Twig, YAML, XML or JSON")
    return [path]


def is_checked(session: Session, path: str) -> bool:
    return path not in session.sources.skipped and (server_of(session, path) is not None or syntax.is_checked(path))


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
    php = [path for path in paths if session.sources.is_php(path) and path not in errors]
    problems += by_php_rules(session, php, plan.read)
    unchecked = []
    by_file = {}
    for path in paths:
        server = server_of(session, path)
        # A view gets its variables and helpers from Laravel, where the language server cannot see them.
        if path in errors or server is None or path.endswith(".blade.php"):
            continue
        if is_time_spent():
            unchecked.append(path)
            continue
        by_file[path] = server.request_text_document_diagnostics(path, min_severity=min_severity)
    problems = _without_repeats(problems + problems_of(session, by_file, plan.read))
    return [problem for problem in problems if problem.severity <= min_severity], unchecked


def problems_of(
    session: Session, by_file: dict[str, list[ls_types.Diagnostic]], read: Callable[[str], Document]
) -> list[Problem]:
    soften_members_of_subtypes(session, [diagnostic for found in by_file.values() for diagnostic in found])
    return [Problem.of(read(path), diagnostic) for path, found in by_file.items() for diagnostic in found]


def soften_members_of_subtypes(session: Session, diagnostics: list[ls_types.Diagnostic]) -> None:
    """A member is no error where a package declares an interface, as for `getUser()`, and a subtype of that has it."""
    matches = ((diagnostic, _UNKNOWN_MEMBER.match(diagnostic["message"])) for diagnostic in diagnostics)
    members = [(diagnostic, f"{unknown[2]}::{unknown[1]}") for diagnostic, unknown in matches if unknown]
    in_subtypes = set(session.analyser.in_subtypes(sorted({name for _, name in members}))) if members else set()
    for diagnostic, name in members:
        if name in in_subtypes:
            diagnostic["severity"] = ls_types.DiagnosticSeverity.Information
            diagnostic["message"] += ", but a subtype has it"


def _without_repeats(problems: list[Problem]) -> list[Problem]:
    """The language server finds a missing method as PHP does, and names them all. It finds some of our faults too."""
    explained = {problem.document.path for problem in problems if problem.code == "missing_implementation"}
    refused = {problem.line for problem in problems if problem.severity == ERROR and problem.code != INDEX_CODE}

    def is_repeat(problem: Problem) -> bool:
        if problem.code == PHP_CODE:
            return "abstract method" in problem.message and problem.document.path in explained
        return problem.code == INDEX_CODE and problem.line in refused

    return [problem for problem in problems if not is_repeat(problem)]


def by_php_rules(session: Session, paths: list[str], read: Callable[[str], Document]) -> list[Problem]:
    """What the analyser finds, and the classes that PHP refuses to declare. Neither asks the language server."""
    if not (paths and session.has_php):
        return []
    found = session.analyser.faults(paths)
    faults = found["faults"]
    if not all(server.checks_calls for server in session.sources.servers() if isinstance(server, Php)):
        faults += found["call_faults"]
    problems = [Problem.of_fault(read(fault["place"]["file"]), fault) for fault in faults]
    for declared, line, message in linker.rejections(session.analyser, found["classes"]):
        document = read(declared["place"]["file"])
        first, last = (
            document.line_of(document.at_byte(offset)) + 1
            for offset in (declared["place"]["start"], declared["place"]["end"])
        )
        problems.append(Problem.in_line(document, line if first <= line <= last else first, ERROR, PHP_CODE, message))
    return problems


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
    return Problem.in_line(document, int(line) if line.isdigit() else 1, ERROR, SYNTAX_CODE, reason or error)
