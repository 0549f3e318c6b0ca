"""The places outside a symbol's own language that may use it: Symfony's conventions, templates and configuration."""

import contextlib
import re
from collections.abc import Iterator
from enum import Enum, auto
from typing import Any

from .. import symfony_index
from ..editing.plan import Plan
from ..programs import ProgramEndedError
from ..sources import PHP_ENDINGS, SCRIPT_ENDINGS, Sources
from ..text import Document
from .findings import Doubt, Findings, Rank, Subject, short_name, unread

# A larger file is generated or is data.
_LARGEST_FILE = 1 << 20
_ACCESSOR = re.compile(r"(?:get|is|has)([A-Z_]\w*)")
# Lock files and prose quote names, and use none.
_NEVER = re.compile(r"(\.lock|-lock\.(json|yaml)|\.(md|rst|txt|map|svg|css|scss|xlf|xliff|po|log))$")


class _Form(Enum):
    TWIG = auto()
    # One in which PHP or JavaScript is written as it is.
    TEMPLATE = auto()
    COMPONENT = auto()
    CONFIGURATION = auto()
    OTHER = auto()


def _form_of(path: str) -> _Form:
    ending = path.removesuffix(".dist").rpartition(".")[2]
    if ending == "twig":
        return _Form.TWIG
    if ending in ("htm", "html", "latte", "php", "phpt", "phtml", "stub", "tpl"):
        return _Form.TEMPLATE
    if ending in ("astro", "svelte", "vue"):
        return _Form.COMPONENT
    return _Form.CONFIGURATION if ending in ("ini", "json", "neon", "xml", "yaml", "yml") else _Form.OTHER


def find(sources: Sources, plan: Plan, findings: Findings, new_name: str | None) -> list[Doubt]:
    """`new_name` is given in a rename, in full."""
    subject = findings.subject
    endings = SCRIPT_ENDINGS if subject.kind == "script" else PHP_ENDINGS
    doubts = [unread(path, why) for path, why in sources.unlisted.items() if path.endswith(("/", *endings))]
    doubts += _in_text(sources, plan, subject, new_name)
    by_convention = list(_by_convention(sources, plan, findings, is_rename=new_name is not None))
    return [*by_convention, *doubts]


def _by_convention(sources: Sources, plan: Plan, findings: Findings, is_rename: bool) -> Iterator[Doubt]:
    subject = findings.subject
    known_lines = {(document, document.line_of(start)) for document, start in findings.uses}
    known_lines |= {(it, it.line_of(edit.start)) for it, edits in findings.edits.items() for edit in edits}
    for path, name_path in subject.family:
        try:
            uses = symfony_index.ask(sources.root, "usages", name=name_path, path=path)["results"]
        except (OSError, ProgramEndedError, ValueError) as error:
            yield unread(path, f"its uses by convention are unknown, as the Symfony index failed: {error}")
            return
        for use in uses:
            with contextlib.suppress(OSError, ValueError):
                document, line = plan.read(use["file"]), use["line"] - 1
                if is_rename and (
                    (document, line) in known_lines or not _follows_name(subject, plan.read(path), document, use)
                ):
                    continue
                rank = Rank.TEMPLATE if use.get("possible") else Rank.CONVENTION
                start = document.line_start(line) + len(document.line(line)) - len(document.line(line).lstrip())
                yield Doubt(rank, document, start, start, f"by convention: {use['kind']}")


def _follows_name(subject: Subject, declaring: Document, using: Document, use: dict[str, Any]) -> bool:
    """A route is a use of its method, but breaks with a rename only if its name was made from the method's."""
    if use["kind"] == "implements":
        return False
    is_explicit = any(f"{quote}{use.get('name')}{quote}" in declaring.text for quote in "'\"")
    is_attribute = using is declaring and using.line(use["line"] - 1).lstrip().startswith("#[")
    if is_attribute or (
        is_explicit and using is not declaring and use["kind"] != "stimulus action" and not use.get("possible")
    ):
        return False
    accessor = _ACCESSOR.fullmatch(subject.short_name)
    word = accessor[1] if accessor else subject.short_name.removesuffix("Controller")
    return _letters(word) in _letters(using.line(use["line"] - 1))


def _letters(text: str) -> str:
    return re.sub(r"[-_]", "", text).lower()


def _in_text(sources: Sources, plan: Plan, subject: Subject, new_name: str | None) -> Iterator[Doubt]:
    accessor = _ACCESSOR.fullmatch(subject.name) if subject.kind == "method" else None
    word = (accessor[1] if accessor else subject.short_name).lower().encode()
    for path, stamp in sources.files.items():
        is_own_language = path.endswith(SCRIPT_ENDINGS) if subject.kind == "script" else sources.is_php(path)
        if is_own_language or stamp.size > _LARGEST_FILE or _NEVER.search(path) or sources.is_dependency(path):
            continue
        form = _form_of(path)
        if form == _Form.OTHER and subject.kind != "class":
            continue
        content = sources.read(path)
        if content is None and form != _Form.OTHER:
            yield unread(path, "it cannot be read")
        elif content and word in content.lower() and b"\0" not in content:
            yield from _in_file(plan.read(path), form, subject, new_name)


def _in_file(document: Document, form: _Form, subject: Subject, new_name: str | None) -> Iterator[Doubt]:
    patterns = {
        "class": _class_pattern,
        "function": _global_pattern,
        "constant": _global_pattern,
        "script": _script_pattern,
    }
    pattern = patterns.get(subject.kind, _member_pattern)(document, form, subject)
    if pattern is None:
        return
    is_template = form in (_Form.TWIG, _Form.TEMPLATE, _Form.COMPONENT)
    rank, reason = (
        (Rank.TEMPLATE, "a template may use it") if is_template else (Rank.STRING, "configuration may name it")
    )
    for match in re.finditer(pattern, document.text):
        start, end = match.span(match.lastindex or 0)
        replacement = _respelled(document.text[start:end], subject, new_name) if new_name else None
        yield Doubt(rank, document, start, end, reason, replacement)


def _respelled(written: str, subject: Subject, new_name: str) -> str:
    if "\\" in written:
        return new_name.replace("\\", "\\\\") if "\\\\" in written else new_name
    accessor = _ACCESSOR.fullmatch(new_name)
    # Twig's `mug.price` stands for `getPrice`.
    if written.lower() != subject.short_name.lower() and accessor:
        return accessor[1][0].lower() + accessor[1][1:]
    return short_name(new_name)


# Each gives a regular expression whose last group is the name, or `None` if such a file cannot use such a symbol.


def _qualified(name: str) -> str:
    return rf"(?<![\w])(?<!\w\\)(?<!\w\\\\)({r'\\{1,2}'.join(map(re.escape, name.split('\\')))})(?![\w\\])"


def _class_pattern(document: Document, form: _Form, subject: Subject) -> str | None:
    file_name = rf"\b({re.escape(subject.short_name)})\.php\b"
    if "\\" in subject.name or (form != _Form.OTHER and not _is_hidden(document)):
        # Without a namespace, it is a word like any other, unless something marks it as a class.
        marked = rf"""(?:class\W{{1,4}}|new\s+|['"@\\])({re.escape(subject.name)})\b(?![\\ ]\w)|\b({re.escape(subject.name)})::"""
        return f"{_qualified(subject.name) if '\\' in subject.name else marked}|{file_name}"
    return file_name


def _global_pattern(document: Document, form: _Form, subject: Subject) -> str | None:
    name = re.escape(subject.name)
    if "\\" in subject.name:
        return _qualified(subject.name)
    if subject.kind == "constant":
        return rf"""(?:constant\W{{1,12}}|php/const\s+['"]?)({name})\b""" + (
            rf"|\b({name})\b" if form == _Form.TEMPLATE else ""
        )
    return rf"(?<![\w.>$])({name})\(" if form == _Form.TEMPLATE else None


def _member_pattern(document: Document, form: _Form, subject: Subject) -> str | None:
    name = re.escape(subject.name)
    accessor = _ACCESSOR.fullmatch(subject.name) if subject.kind == "method" else None
    field = f"(?i:{name}|{re.escape(accessor[1])})" if accessor else name
    classes = {short_name(full_name) for full_name in subject.classes}
    if form == _Form.CONFIGURATION and not classes.isdisjoint(re.findall(r"\w+", document.text)):
        return rf"(?<![\w\\-])({field})(?![\w\\-])"
    if form == _Form.CONFIGURATION and not _is_hidden(document):
        # An argument that is bound by its name, or a method of a service that is known by its id.
        bound = rf"\$({name})['\"]?\s*:"
        called = rf"""(?:(?:method|calls)\W+|['"]@[\w.]+['"],\s*['"]?|::)({name})\b|-\s+\[?\s*({name})\s*[:,]\s*\[|\.({name})\("""
        return {"property": bound, "method": None if subject.is_private else called}.get(subject.kind)
    if subject.is_private or form in (_Form.CONFIGURATION, _Form.COMPONENT):
        return None
    if form == _Form.TEMPLATE:
        return rf"(?:->|::\$?)({name})\b"
    # A component's template has its public properties as variables.
    stem = document.path.rpartition("/")[2].partition(".")[0]
    if subject.kind == "property" and any(_letters(stem) == _letters(owner) for owner in classes):
        return rf"(?<![\w-])({name})(?![\w-])"
    return rf"""(?<=[\w)\]?])\.({field})\b|::({name})\b|attribute\([^,]+,\s*['"]({field})['"]"""


def _script_pattern(document: Document, form: _Form, subject: Subject) -> str | None:
    name = re.escape(subject.name)
    if form == _Form.COMPONENT:
        return rf"(?<![\w$-])({name})(?![\w$-])"
    if form in (_Form.TWIG, _Form.TEMPLATE) and ("<script" in document.text or re.search(r"\bon\w+=|#", document.text)):
        return rf"\w#({name})\b|(?<![\w$>-])(?<!function )({name})\(|import\s*\{{[^}}]*\b({name})\b"
    return None


def _is_hidden(document: Document) -> bool:
    """Folders such as `.github` configure other programs."""
    return any(folder.startswith(".") for folder in document.path.split("/")[:-1])
