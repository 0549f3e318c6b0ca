"""Serena's editing calls, each as one plan."""

import contextlib
import os
import re
from collections.abc import Iterator
from typing import override

from serena.code_editor import CodeEditor, LanguageServerCodeEditor
from serena.symbol import LanguageServerSymbol, LanguageServerSymbolRetriever, PositionInFile
from solidlsp.ls_types import SymbolKind
from solidlsp.ls_utils import TextUtils

from .. import session
from ..api import names
from ..api.refactoring import symbols
from ..api.refactoring.change import Documents, change_of
from ..backends import syntax
from ..editing import declarations, placement
from ..editing.placement import Extent
from ..editing.plan import Plan, refusal
from ..mcp.reply import located
from ..text import LONE_CARRIAGE_RETURN, Document, Edit, encode, with_line_end

_DEFINE = re.compile(r"\\?define\s*\(", re.IGNORECASE)


class Buffer(CodeEditor.EditedFile):
    """An edit lives here until it is planned, so a language server never hears of one that is refused."""

    def __init__(self, relative_path: str, contents: str) -> None:
        super().__init__(relative_path)
        self._contents = contents

    @override
    def get_contents(self) -> str:
        return self._contents

    @override
    def set_contents(self, contents: str) -> None:
        self._contents = contents

    @override
    def delete_text_between_positions(self, start_pos: PositionInFile, end_pos: PositionInFile) -> None:
        span = (start_pos.line, start_pos.col, end_pos.line, end_pos.col)
        self._contents, _ = TextUtils.delete_text_between_positions(self._contents, *span)

    @override
    def insert_text_at_position(self, pos: PositionInFile, text: str) -> None:
        self._contents, _, _ = TextUtils.insert_text_at_position(self._contents, pos.line, pos.col, text)


class PlanningEditor(LanguageServerCodeEditor):
    # While set, the edits of several files gather here.
    _shared_plan: Plan | None = None

    @classmethod
    @contextlib.contextmanager
    def one_operation(cls) -> Iterator[Plan]:
        """Applies what is planned inside, unless an outer operation will."""
        if cls._shared_plan is not None:
            yield cls._shared_plan
            return
        current = session.current()
        plan = cls._shared_plan = current.editor.plan()
        try:
            yield plan
        finally:
            cls._shared_plan = None
        current.editor.apply(plan)
        for path in filter(current.sources.is_dependency, plan.changes):
            current.remarks.note(f"`{path}` belongs to a dependency, and the next install will overwrite it.")

    @override
    @contextlib.contextmanager
    def edited_file_context(self, relative_path: str) -> Iterator[CodeEditor.EditedFile]:
        with self.one_operation() as plan:
            document = plan.read(relative_path)
            buffer = Buffer(relative_path, document.normalised())
            yield buffer
            plan.write(document, document.rewritten(buffer.get_contents()))

    @classmethod
    def write_file(cls, relative_path: str, content: str, line_end: str) -> bool:
        """Gives whether the file existed. `line_end` is for one that has none yet."""
        with cls.one_operation() as plan:
            path = plan.real_path(relative_path)
            document = plan.read(path) if os.path.lexists(f"{plan.root}/{path}") else None
            # A binary file has no encoding and no line ends to hand on to a text.
            if document and ("\0" not in document.text or "\0" in content):
                plan.write(document, document.overwritten(content, line_end))
            else:
                encoded = encode(path, with_line_end(content, line_end), plan.encoding)
                if document:
                    plan.write(document, encoded)
                else:
                    plan.create(path, encoded)
        return document is not None

    @override
    def replace_body(self, name_path: str, relative_file_path: str, body: str) -> None:
        with self._editing(name_path, relative_file_path) as (symbol, document, plan, edits):
            if self._is_php(document):
                edits.append(self._php_replacement(plan, document, symbol, body))
            elif replacement := _script_replacement(plan, symbol, body):
                edits += replacement
            else:
                extent = _extent_by_server(document, symbol)
                edits.append(Edit(extent.start, extent.end, body.strip()))

    def _php_replacement(self, plan: Plan, document: Document, symbol: LanguageServerSymbol, body: str) -> Edit:
        if symbol.symbol_kind in (SymbolKind.Constant, SymbolKind.Property):
            whole = self._extent(plan, document, symbol)
            if whole.shared_item:
                return _item_replacement(document, symbol, whole, body)
        old = symbol.body or ""
        extent = _extent_by_server(document, symbol)
        if declarations.would_lose_preamble(old, body):
            raise _misplaced_preamble(symbol)
        _refuse_dropped(symbol, declarations.dropped_attributes(old, body))
        return Edit(extent.start, extent.end, declarations.keep_preamble(old, body).strip())

    @override
    def insert_after_symbol(self, name_path: str, relative_file_path: str, body: str) -> None:
        with self._editing(name_path, relative_file_path) as (symbol, document, plan, edits):
            # A `define` can be the branch of an `if`, or a part of an expression.
            if self._is_php(document) and (symbol.body == symbol.name or _DEFINE.match(symbol.body or "")):
                raise refusal(f"`{symbol.name}` has no body to insert after; use `insert_before_symbol`")
            is_spaced = symbol.is_neighbouring_definition_separated_by_empty_line()
            edits += placement.insert_after(document, self._extent(plan, document, symbol), body, is_spaced)

    @override
    def insert_before_symbol(self, name_path: str, relative_file_path: str, body: str) -> None:
        with self._editing(name_path, relative_file_path) as (symbol, document, plan, edits):
            is_spaced = symbol.is_neighbouring_definition_separated_by_empty_line()
            edits += placement.insert_before(document, self._extent(plan, document, symbol), body, is_spaced)

    @contextlib.contextmanager
    def _editing(self, name_path: str, path: str) -> Iterator[tuple[LanguageServerSymbol, Document, Plan, list[Edit]]]:
        with self.one_operation() as plan:
            # Read first, so that a save during the search for the symbol refuses the plan.
            retriever = LanguageServerSymbolRetriever(session.current().sources.project)
            document = plan.read(path or names.to_edit(retriever, name_path, "").relative_path or "")
            symbol = names.to_edit(retriever, name_path, document.path)
            has_odd_line_ends = LONE_CARRIAGE_RETURN.search(document.content) is not None
            if has_odd_line_ends and symbol.name not in document.line(symbol.line or 0):
                raise refusal(
                    f"the language server miscounts the lines of `{document.path}`; edit it with `replace_content`"
                )
            edits: list[Edit] = []
            yield symbol, document, plan, edits
            content = document.edited(edits)
            _require_valid_syntax(document, content)
            plan.write(document, content)

    def _is_php(self, document: Document) -> bool:
        return self._get_language_server(document.path).language_id == "php"

    def _extent(self, plan: Plan, document: Document, symbol: LanguageServerSymbol) -> Extent:
        current = session.current()
        if self._is_php(document):
            extent = symbols.ask_at(current, current.analyser.extent, symbol)
        else:
            extent = current.analyser.script_extent(symbols.in_script(current, plan, symbol))
        return Documents(plan, extent).extent(extent) if extent else _extent_by_server(document, symbol)


def _script_replacement(plan: Plan, symbol: LanguageServerSymbol, body: str) -> list[Edit]:
    """It is empty for what the server lists and is no declaration, such as a callback."""
    current = session.current()
    change = change_of(plan, current.analyser.script_replacement(symbols.in_script(current, plan, symbol), body))
    return [edit for edits in change.edits.values() for edit in edits]


def _require_valid_syntax(document: Document, content: bytes) -> None:
    """A transaction may pass through a broken file, and is checked at its end."""
    current = session.current()
    if current.editor.is_in_transaction:
        return
    error = syntax.error_in(current.sources, document.path, content)
    if error and not syntax.error_in(current.sources, document.path, document.content):
        raise refusal(f"with the new text, the file would not parse: {located(document.path, error)}")


def _extent_by_server(document: Document, symbol: LanguageServerSymbol) -> Extent:
    start, end = symbol.get_body_start_position_or_raise(), symbol.get_body_end_position_or_raise()
    return Extent(document.line_start(start.line) + start.col, document.line_start(end.line) + end.col)


def _item_replacement(document: Document, symbol: LanguageServerSymbol, whole: Extent, body: str) -> Edit:
    """In `const A = 1, B = 2;`, the keywords and the semicolon belong to both."""
    assert whole.shared_item and symbol.line is not None and symbol.column is not None
    start = document.at_position(symbol.line, symbol.column)
    if document.text[start - 1] == "$":
        start -= 1
    _, item_end = whole.shared_item
    old_item = document.text[start:item_end].rstrip().removesuffix(",").rstrip()
    keywords, name, value = body.strip().rstrip(";").partition(symbol.name)
    shared_keywords = document.text[whole.start : start].split()
    if not name or not set(keywords.split()).issubset(shared_keywords):
        raise refusal(f"`{symbol.name}` shares its declaration with others; edit that with `replace_content`")
    return Edit(start, start + len(old_item), name + value)


def _misplaced_preamble(symbol: LanguageServerSymbol) -> ValueError:
    return refusal(
        f"the new text puts another declaration first, which would take what stands in front of `{symbol.name}`; "
        "add that one with `insert_before_symbol`"
    )


def _refuse_dropped(symbol: LanguageServerSymbol, dropped: list[str]) -> None:
    if dropped:
        lost = "`, `".join(dropped)
        raise refusal(
            f"`{symbol.name}` would lose `{lost}`, which the new text lacks; repeat that there, or remove it first "
            "with `replace_content`"
        )
