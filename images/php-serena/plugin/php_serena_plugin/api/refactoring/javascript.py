"""A JavaScript or TypeScript symbol's references, from tsserver and from TypeScript's parser."""

import os
import re
from typing import NamedTuple

from serena.symbol import LanguageServerSymbol
from solidlsp.ls import SolidLanguageServer
from solidlsp.lsp_protocol_handler.lsp_types import Position

from ...backends import scripts, syntax
from ...backends.sources import Sources
from ...editing.placement import Extent
from ...editing.plan import Plan, refusal
from ...files import SCRIPT_ENDINGS
from ...text import Document, Edit
from . import workspace_edits
from .change import Change, Deletion, Likelihood, Uncertain, unread

_IDENTIFIER = re.compile(r"#?(?!\d)[\w$]+")
_IMPLICIT = "the language or the browser may call it by itself"
# Beyond these, a place is listed without asking tsserver whose it is.
_MOST_RESOLVED = 500
_DECLARATION_KEYWORD = re.compile(
    r"(const|let|var|using|(async\s+)?function|(abstract\s+)?class|enum|interface|type)\b[\s*]"
)
_LEADING_COMMENTS = re.compile(r"(/\*.*?\*/\s*|//[^\n]*\s*)*", re.DOTALL)
_DECORATOR = re.compile(r"(?<![\w'\"`])@([\w$.]+)")
_EMPTY_ELEMENT = re.compile(r"<[\w$]+(\s[^<]*)?/>")
_COMPONENT_ENDINGS = (".astro", ".svelte", ".vue")


def declaration_of(document: Document, symbol: LanguageServerSymbol) -> scripts.Declaration | None:
    """`None` for what tsserver lists and is no declaration, such as a callback."""
    assert symbol.line is not None and symbol.column is not None
    return scripts.declaration(document.path, document.text, document.at_position(symbol.line, symbol.column))


def extent_of(declaration: scripts.Declaration) -> Extent:
    start, end, shared_item = declaration["start"], declaration["end"], declaration["shared_item"]
    return Extent(start, end, shared_item, declaration["is_in_list"], declaration["parts_neighbours"])


def dropped_decorators(document: Document, old: scripts.Declaration, body: str) -> list[str]:
    """Decorators in the new text stand in place of all the old ones."""
    _, code = _split_comments(body)
    if not code.startswith("@"):
        return []
    old_names = _DECORATOR.findall(document.text[old["code_start"] : old["modifiers_start"]])
    new_names = _DECORATOR.findall(code)
    return [name for name in old_names if name not in new_names]


def _split_comments(body: str) -> tuple[str, str]:
    """The leading comments, and the code after them."""
    body = body.strip()
    code = _LEADING_COMMENTS.sub("", body, count=1)
    return body.removesuffix(code), code


def would_lose_preamble(document: Document, old: scripts.Declaration, name: str, body: str) -> bool:
    """Whether the JSDoc, decorators or `export` would go to a declaration that `body` puts in front of the old one."""
    if old["start"] == old["keyword_start"]:
        return False
    names = scripts.declared_names(document.path, body, old["is_member"])
    return name in names and name != names[0]


def replacement(document: Document, old: scripts.Declaration, body: str) -> Edit:
    """The old JSDoc, decorators, `export`, `const` and semicolon stay wherever the new text has none."""
    text = document.text
    comments, code = _split_comments(body)
    if old["shared_item"] or old["is_in_list"]:
        code = re.sub(r"^(export\s+)?(const|let|var)\s+", "", code).rstrip(";,")
    if old["shared_item"]:
        return Edit(old["name_start"], old["name_end"], comments + code)
    jsdoc = "" if "/**" in comments else text[old["start"] : old["code_start"]]
    decorators = "" if code.startswith("@") else text[old["code_start"] : old["modifiers_start"]]
    has_export = re.match(r"(export|declare)\b", code) or (code.startswith("@") and re.search(r"\bexport\s", code))
    export = "" if has_export else text[old["modifiers_start"] : old["keyword_start"]]
    has_keyword = has_export or _DECLARATION_KEYWORD.match(code)
    keyword = "" if has_keyword else text[old["keyword_start"] : old["name_start"]]
    is_block = re.match(r"(export\s+)?(default\s+)?(async\s+)?(function|class)\b", code)
    semicolon = "" if code.endswith(";") or is_block else text[old["name_end"] : old["end"]]
    return Edit(old["start"], old["end"], jsdoc + comments + decorators + export + keyword + code + semicolon)


def for_deletion(sources: Sources, plan: Plan, server: SolidLanguageServer, symbol: LanguageServerSymbol) -> Deletion:
    home = plan.read(symbol.relative_path or "")
    declaration = declaration_of(home, symbol)
    assert symbol.line is not None and symbol.column is not None
    if declaration is None:
        raise refusal(f"`{symbol.name}` is part of an expression, and no declaration; edit it with `replace_content`")
    deletion = Deletion(home, extent_of(declaration), declaration["fills_file"], obstacles=declaration["obstacles"])
    if declaration["is_called_implicitly"]:
        deletion.obstacles.append(_IMPLICIT)
    if declaration["base_package"]:
        deletion.obstacles.append(_by_base_class(declaration))
    path = home.path
    start, end = deletion.extent.shared_item or (deletion.extent.start, deletion.extent.end)

    def is_deleted_with_it(document: Document, index: int) -> bool:
        return document.path == path and start <= index < end

    for used_in, position in _references(plan, server, path, symbol):
        if _is_foreign(sources, used_in):
            deletion.obstacles.append(f"a dependency has it too, in `{os.path.basename(used_in)}`")
        elif used_in in sources.stamps:
            document = plan.read(used_in)
            index = document.at_position(position["line"], position["character"])
            if not is_deleted_with_it(document, index):
                deletion.references.append((document, index))
    if not deletion.references:
        doubts = _unresolved(sources, plan, server, symbol.name, declaration["is_member"], edits={}, new_name=None)
        deletion.uncertain = [doubt for doubt in doubts if not is_deleted_with_it(doubt.document, doubt.start)]
        deletion.uncertain += _readers_of_owner(sources, plan, home, declaration)
    if deletion.fills_file or (declaration["is_default_export"] and not deletion.references):
        deletion.uncertain += _imports_of(sources, plan, path)
    return deletion


def _references(
    plan: Plan, server: SolidLanguageServer, path: str, symbol: LanguageServerSymbol
) -> list[tuple[str, Position]]:
    """Unlike `request_references`, this keeps those in dependencies, whose types can require a member."""
    assert symbol.line is not None and symbol.column is not None
    server._pre_open_for_cross_file_references()
    with server.open_file(path):
        references = server._send_references_request(path, symbol.line, symbol.column) or []
    return [(workspace_edits.relative_path(plan, place["uri"]), place["range"]["start"]) for place in references]


def _is_foreign(sources: Sources, path: str) -> bool:
    return path.startswith("../") or sources.is_dependency(path)


def _readers_of_owner(sources: Sources, plan: Plan, home: Document, member: scripts.Declaration) -> list[Uncertain]:
    """The places that read the member's object or enum as a whole, or by a computed name."""
    owner = member["owner"]
    if owner is None:
        return []
    documents = _scripts_with(sources, plan, owner).documents if member["is_owner_exported"] else [home]
    return [
        Uncertain(Likelihood.STRING, document, start, start, f"it reads `{owner}` without naming a member")
        for document in documents
        if len(document.content) <= syntax.MOST_BYTES
        for start in scripts.whole_reads(document.path, document.text, owner)
    ]


def for_rename(
    sources: Sources, plan: Plan, server: SolidLanguageServer, symbol: LanguageServerSymbol, new_name: str
) -> Change:
    home = plan.read(symbol.relative_path or "")
    declaration = declaration_of(home, symbol)
    assert symbol.line is not None and symbol.column is not None
    if not _IDENTIFIER.fullmatch(new_name) or new_name.startswith("#") != symbol.name.startswith("#"):
        raise refusal(f"`{new_name}` is not a valid name for `{symbol.name}`")
    if new_name == symbol.name:
        raise refusal(f"`{symbol.name}` already has that name")
    if declaration and declaration["is_called_implicitly"]:
        raise refusal(f"`{symbol.name}` must keep its name: {_IMPLICIT}")
    if declaration and declaration["is_member"]:
        if new_name == "constructor":
            raise refusal(f"`{new_name}` is not a valid name for `{symbol.name}`")
        for used_in, _ in _references(plan, server, home.path, symbol):
            if _is_foreign(sources, used_in):
                raise refusal(f"`{symbol.name}` must keep its name: `{os.path.basename(used_in)}` has it too")
    renamed = server.request_rename_symbol_edit(home.path, symbol.line, symbol.column, new_name)
    change = Change(workspace_edits.text_edits(sources, plan, renamed or {}))
    if not change.edits:
        raise refusal(f"tsserver cannot rename `{symbol.name}`")
    for document, edits in change.edits.items():
        if any(document.text[edit.start : edit.end] != symbol.name.strip("'\"") for edit in edits):
            raise refusal(f"tsserver's places in `{document.path}` do not hold `{symbol.name}`")
    _refuse_conflicts(sources, plan, change, home, new_name, symbol)
    is_member = declaration is None or declaration["is_member"]
    change.uncertain = _unresolved(sources, plan, server, symbol.name, is_member, change.edits, new_name)
    if declaration:
        change.uncertain += _readers_of_owner(sources, plan, home, declaration)
    if declaration and declaration["base_package"]:
        start = home.at_position(symbol.line, symbol.column)
        change.uncertain.append(Uncertain(Likelihood.STRING, home, start, start, _by_base_class(declaration)))
    return change


def _by_base_class(declaration: scripts.Declaration) -> str:
    return f"its base class from `{declaration['base_package']}` may use it"


class _Search(NamedTuple):
    documents: list[Document]
    unreadable: list[str]


def _scripts_with(sources: Sources, plan: Plan, word: str, endings: tuple[str, ...] = SCRIPT_ENDINGS) -> _Search:
    found = _Search(documents=[], unreadable=[])
    for path in sorted(sources.stamps):
        if not path.endswith(endings) or "vendor" in path.split("/"):
            continue
        content = sources.read(path)
        if content is None:
            found.unreadable.append(path)
        elif word.encode() in content:
            found.documents.append(plan.read(path))
    return found


def _refuse_conflicts(
    sources: Sources, plan: Plan, change: Change, home: Document, new_name: str, symbol: LanguageServerSymbol
) -> None:
    files: list[scripts.RenamedFile] = []

    def add(document: Document, after: str, starts: list[int]) -> None:
        absolute = f"{plan.root}/{document.path}"
        files.append({"path": absolute, "before": document.text, "after": after, "starts": starts})

    becomes_lower_case = new_name[0].islower() and not symbol.name[0].islower()
    for document, edits in change.edits.items():
        after = Document(document.path, document.edited(edits), document.encoding).text
        if document is home:
            error = scripts.first_error(document.path, after)
            if error and not scripts.first_error(document.path, document.text):
                raise refusal(f"`{new_name}` is not a valid name here ({error})")
        if becomes_lower_case and _is_jsx_tag(document, edits):
            raise refusal(f"JSX would take `<{new_name}>` in `{document.path}` for an HTML element")
        if new_name in document.text or document is home:
            add(document, after, _starts_of_new_name(edits, new_name))
    for document in _bystanders(sources, plan, symbol, new_name):
        if document not in change.edits and len(document.content) <= syntax.MOST_BYTES:
            add(document, document.text, starts=[])
    if taken_in := scripts.conflict(files, new_name):
        raise refusal(f"the name `{new_name}` is taken in `{os.path.relpath(taken_in, plan.root)}`")


def _starts_of_new_name(edits: list[Edit], new_name: str) -> list[int]:
    """In the edited text."""
    starts = []
    shift = 0
    for edit in sorted(edits):
        # A shorthand becomes `old: new` or `new: old`.
        offset = 0 if edit.text.startswith(f"{new_name}:") else edit.text.rindex(new_name)
        starts.append(edit.start + shift + offset)
        shift += len(edit.text) - (edit.end - edit.start)
    return starts


def _bystanders(sources: Sources, plan: Plan, symbol: LanguageServerSymbol, new_name: str) -> list[Document]:
    """Without naming the symbol, a subclass can have a member of the new name, and `export *` can pass on two."""
    if not symbol.get_parent():
        return _scripts_with(sources, plan, "export *").documents
    return [document for document in _scripts_with(sources, plan, new_name).documents if "extends" in document.text]


def _is_jsx_tag(document: Document, edits: list[Edit]) -> bool:
    if document.path.endswith((".ts", ".mts", ".cts")):
        return False
    is_closing_tag = any(document.text.endswith("</", 0, edit.start) for edit in edits)
    is_empty_element = any(_EMPTY_ELEMENT.match(document.text, edit.start - 1) for edit in edits)
    return is_closing_tag or is_empty_element


def _unresolved(
    sources: Sources,
    plan: Plan,
    server: SolidLanguageServer,
    name: str,
    is_member: bool,
    edits: dict[Document, list[Edit]],
    new_name: str | None,
) -> list[Uncertain]:
    """The places of the name that tsserver gives to no symbol, as on a receiver of type `any`."""
    found = _scripts_with(sources, plan, name)
    doubts = [unread(path, "it cannot be read") for path in found.unreadable]
    served = set(sources.served_by(server))
    # No variable is a member, and no string names a variable.
    impossible_kind = "variable" if is_member else "string"
    questions_asked = 0
    for document in found.documents:
        if len(document.content) > syntax.MOST_BYTES or "\0" in document.text:
            start = document.text.find(name)
            doubts.append(Uncertain(Likelihood.REMOTE, document, start, start, "the file is too large, or is not text"))
            continue
        renamed = {edit.start for edit in edits.get(document, [])}
        for occurrence in scripts.occurrences(document.path, document.text, name):
            start, kind = occurrence["start"], occurrence["kind"]
            if start in renamed or kind == impossible_kind:
                continue
            if document.path in served and questions_asked < _MOST_RESOLVED:
                questions_asked += 1
                if _has_definition(server, document, start):
                    continue
            if kind == "string":
                rank, reason = Likelihood.STRING, "a string may name it"
            else:
                rank, reason = Likelihood.RECEIVER, "its type is unknown"
            doubts.append(Uncertain(rank, document, start, start + len(name), reason, new_name))
    return doubts


def _has_definition(server: SolidLanguageServer, document: Document, index: int) -> bool:
    line, character = document.position_of(index)
    with server.open_file(document.path) as file:
        place = {"textDocument": {"uri": file.uri}, "position": {"line": line, "character": character}}
        targets = server.server.send.definition(place)  # type: ignore[arg-type]
    # An import that cannot be followed leads to itself.
    return any(not _is_at(target, file.uri, line) for target in targets or [])


def _is_at(target: object, uri: str, line: int) -> bool:
    return isinstance(target, dict) and target.get("uri") == uri and target["range"]["start"]["line"] == line


def _imports_of(sources: Sources, plan: Plan, path: str) -> list[Uncertain]:
    """A file can be imported without any of its names."""
    stem, _, _ = os.path.basename(path).partition(".")
    if stem == "index" and os.path.dirname(path):
        stem = os.path.basename(os.path.dirname(path))
    specifier = re.compile(rf"""/{re.escape(stem)}(/index)?(\.\w+)?['"]""")
    doubts = []
    for document in _scripts_with(sources, plan, stem, SCRIPT_ENDINGS + _COMPONENT_ENDINGS).documents:
        if match := specifier.search(document.text):
            doubts.append(
                Uncertain(Likelihood.STRING, document, match.start(), match.start(), "it may import the file")
            )
    return doubts
