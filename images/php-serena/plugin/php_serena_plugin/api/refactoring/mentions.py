"""The places in templates and configuration that spell a symbol's name in a way that could be a use."""

import os
import re
from collections.abc import Iterator
from enum import Enum, auto

from ...editing.plan import Plan
from ...files import PHP_ENDINGS, SCRIPT_ENDINGS, Files
from ...text import Document
from .findings import Doubt, Rank, Subject, accessed_field, folded, short_name, unread

# A larger file is generated or is data.
_LARGEST_FILE = 1 << 20
# Lock files and prose quote names, and use none.
_PROSE_OR_LOCK = re.compile(r"(\.lock|-lock\.(json|yaml)|\.(md|markdown|rst|txt|map|svg|css|scss|xlf|xliff|po|log))$")


class _Form(Enum):
    TWIG = auto()
    # One in which PHP or JavaScript is written as it is.
    TEMPLATE = auto()
    # A single-file component, which is JavaScript throughout.
    COMPONENT = auto()
    CONFIGURATION = auto()
    OTHER = auto()


_ENDINGS = {
    _Form.TWIG: ("twig",),
    _Form.TEMPLATE: ("htm", "html", "latte", "php", "phpt", "phtml", "stub", "tpl"),
    _Form.COMPONENT: ("astro", "svelte", "vue"),
    _Form.CONFIGURATION: ("ini", "json", "neon", "xml", "yaml", "yml"),
}

# Regular expressions, in which `NAME` stands for the name.
_WORD = r"(?<![\w$\\-])NAME(?![\w\\-])"
_CLASS_FILE = r"\bNAME\.php\b"
# Without a namespace, a class's name is a word like any other, unless something marks it.
_GLOBAL_CLASS = [r"class\W{1,4}NAME\b", r"new\s+NAME\b", r"""['"@\\]NAME\b(?![\\ ]\w)""", r"\bNAME::"]
# PHP in a fixture or a stub, whose imports nothing has read.
_CLASS_IN_CODE = [r"\b(?:new|instanceof|extends)\s+(?:\w+\\)*NAME\b(?!\\)", r"(?<![\w\\])(?:\w+\\)?NAME::"]
_GLOBAL_CONSTANT = [r"constant\W{1,12}NAME\b", r"""php/const\s+['"]?NAME\b"""]
_FUNCTION_CALL = r"(?<![\w.>$-])(?<!function )NAME\("
_MEMBER_IN_PHP = r"(?:->|::\$?)NAME\b"
_MEMBER_IN_TWIG = [r"(?<=[\w)\]?])\.NAME\b", r"::NAME\b", r"""attribute\([^,]+,\s*['"]NAME['"]"""]
# In configuration that knows a service by its id, and never names its class.
_BOUND_ARGUMENT = r"""\$NAME['"]?\s*:"""
_METHOD_OF_SERVICE = [
    r"(?:method|calls)\W+NAME\b",
    r"""['"]@[\w.]+['"],\s*['"]?NAME\b""",
    r"::NAME\b",
    r"-\s+\[?\s*NAME\s*[:,]\s*\[",
    r"\.NAME\(",
]
_STIMULUS_ACTION = r"\w#NAME\b"
_IMPORTED_SCRIPT = r"import\s*\{[^}]*\bNAME\b"
# Neither the start nor the end of a longer name.
_QUALIFIED_NAME = r"(?<!\w)(?<!\w\\)(?<!\w\\\\)NAME(?![\w\\])"


def find(files: Files, plan: Plan, subject: Subject, new_name: str | None) -> Iterator[Doubt]:
    """`new_name` is given in a rename, in full."""
    is_script = subject.kind == "script"
    own_endings = SCRIPT_ENDINGS if is_script else PHP_ENDINGS
    for path, reason in files.unlisted.items():
        if path.endswith("/") or path.endswith(own_endings):
            yield unread(path, reason)
    word = (subject.accessed_field or subject.short_name).lower().encode()
    for path in other_files(files, is_script):
        form = _form_of(path)
        if form == _Form.OTHER and subject.kind != "class":
            continue
        content = files.read(path)
        if content is None and form != _Form.OTHER:
            yield unread(path, "it cannot be read")
        elif content and word in content.lower() and b"\0" not in content:
            yield from _in_file(plan.read(path), form, subject, new_name)


def other_files(files: Files, is_script: bool = False) -> Iterator[str]:
    """Those that could name a symbol, and are not in its own language."""
    for path, stamp in files.stamps.items():
        is_own_language = path.endswith(SCRIPT_ENDINGS) if is_script else files.is_php(path)
        if not (
            is_own_language or stamp.size > _LARGEST_FILE or _PROSE_OR_LOCK.search(path) or files.is_dependency(path)
        ):
            yield path


def _form_of(path: str) -> _Form:
    ending = path.removesuffix(".dist").rpartition(".")[2]
    return next((form for form, endings in _ENDINGS.items() if ending in endings), _Form.OTHER)


def _in_file(document: Document, form: _Form, subject: Subject, new_name: str | None) -> Iterator[Doubt]:
    if form in (_Form.CONFIGURATION, _Form.OTHER):
        rank, reason = Rank.STRING, "configuration may name it"
    else:
        rank, reason = Rank.TEMPLATE, "a template may use it"
    spans = set()
    for shape, name in _shapes(document, form, subject):
        pattern = shape.replace("NAME", f"({name})")
        spans |= {match.span(1) for match in re.finditer(pattern, document.text)}
    for start, end in sorted(spans):
        # A short name can be the end of a qualified one.
        if any(other_end == end and other_start < start for other_start, other_end in spans):
            continue
        replacement = _respelled(document.text[start:end], subject, new_name) if new_name else None
        yield Doubt(rank, document, start, end, reason, replacement)


def _shapes(document: Document, form: _Form, subject: Subject) -> list[tuple[str, str]]:
    """The ways in which such a file can use such a symbol, each with an expression for its `NAME`."""
    name = re.escape(subject.short_name)
    if subject.kind == "script":
        return [(shape, name) for shape in _script_shapes(document, form)]
    if subject.kind in ("method", "property", "class_constant"):
        if subject.accessed_field:
            name = f"(?i:{name}|{re.escape(subject.accessed_field)})"
        return [(shape, name) for shape in _member_shapes(document, form, subject)]
    shapes = [(_CLASS_FILE, name)] if subject.kind == "class" else []
    if "\\" in subject.name:
        if subject.kind == "class" and form == _Form.OTHER and "<?php" in document.text:
            shapes += [(shape, name) for shape in _CLASS_IN_CODE]
        qualified = r"\\{1,2}".join(map(re.escape, subject.name.split("\\")))
        return [*shapes, (_QUALIFIED_NAME, qualified)]
    return shapes + [(shape, name) for shape in _global_shapes(document, form, subject)]


def _global_shapes(document: Document, form: _Form, subject: Subject) -> list[str]:
    if subject.kind == "class":
        return [] if form == _Form.OTHER or _is_hidden(document) else _GLOBAL_CLASS
    if form == _Form.TEMPLATE:
        return [_WORD if subject.kind == "constant" else _FUNCTION_CALL]
    return _GLOBAL_CONSTANT if subject.kind == "constant" else []


def _member_shapes(document: Document, form: _Form, subject: Subject) -> list[str]:
    classes = {short_name(full_name) for full_name in subject.classes}
    if form == _Form.CONFIGURATION:
        if not classes.isdisjoint(re.findall(r"\w+", document.text)):
            return [_WORD, _BOUND_ARGUMENT]
        if _is_hidden(document) or subject.kind == "class_constant":
            return []
        if subject.kind == "property":
            return [_BOUND_ARGUMENT]
        return [] if subject.is_private else _METHOD_OF_SERVICE
    if subject.is_private or form == _Form.COMPONENT:
        return []
    if form == _Form.TEMPLATE:
        return [_MEMBER_IN_PHP]
    # A component's template has its public properties as variables.
    stem, _, _ = os.path.basename(document.path).partition(".")
    is_its_template = subject.kind == "property" and folded(stem) in map(folded, classes)
    return [_WORD] if is_its_template else _MEMBER_IN_TWIG


def _script_shapes(document: Document, form: _Form) -> list[str]:
    if form == _Form.COMPONENT:
        return [_WORD]
    if form not in (_Form.TWIG, _Form.TEMPLATE):
        return []
    has_script = re.search(r"<script|\son\w+=", document.text)
    return [_STIMULUS_ACTION, _IMPORTED_SCRIPT, _FUNCTION_CALL] if has_script else [_STIMULUS_ACTION]


def _respelled(written: str, subject: Subject, new_name: str) -> str:
    if "\\" in written:
        return new_name.replace("\\", "\\\\") if "\\\\" in written else new_name
    # Twig's `mug.price` stands for `getPrice`.
    is_field = written.lower() != subject.short_name.lower()
    if is_field and (new_field := accessed_field(new_name)):
        return new_field
    return short_name(new_name)


def _is_hidden(document: Document) -> bool:
    """Folders such as `.github` configure other programs."""
    return any(folder.startswith(".") for folder in document.path.split("/")[:-1])
