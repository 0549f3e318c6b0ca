"""Our `s.lsp`, `s.edit` and `s.fs`: Serena's, with every edit as a plan. The docstrings are what `s.info` shows."""

import functools
import os
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from typing import Any, override

from serena.repl.api.edit_api import EditApi
from serena.repl.api.fs_api import FsApi
from serena.repl.api.lsp_api import LspApi, LspReferenceCollection, LspSymbolCollection
from serena.repl.facade import SUCCESS_RESULT, facade_method
from serena.symbol import ReferenceInLanguageServerSymbol
from serena.tools import (
    FindImplementationsTool,
    FindReferencingSymbolsTool,
    GetSymbolsOverviewTool,
    InsertAfterSymbolTool,
    InsertBeforeSymbolTool,
    RenameSymbolTool,
    ReplaceSymbolBodyTool,
    SafeDeleteSymbol,
)

from .. import session, text
from ..backends import syntax
from ..editing.plan import Plan, refusal
from ..mcp.reply import Outcome
from ..serena.code_editor import PlanningEditor
from ..text import Document
from . import access, names, text_search
from .ide import IdeApi, refactorings, renames
from .refactoring.change import line_of
from .rows import Rows


def _in_place_of(theirs: Callable[..., Any]) -> Callable[[Callable[..., Any]], Callable[..., Any]]:
    """Gives a method the signature, documentation and facade settings of Serena's."""
    return functools.wraps(theirs)


def _path_and(what: str, relative_path: str, value: str | None) -> tuple[str, str]:
    """The path can be left out, and the argument after it then stands in its place."""
    if value is not None:
        return relative_path, value
    if not relative_path or os.path.isfile(os.path.join(session.current().sources.root, relative_path)):
        raise TypeError(f"`{what}` is missing")
    return "", relative_path


def uncertain() -> Rows:
    """Every uncertain place of the last reply that had any, the likeliest first."""
    remarks = session.current().remarks
    places = remarks.uncertain or remarks.last_uncertain
    return Rows(map(dict, places), line_of, "" if places else "No reply has had an uncertain place.")


@contextmanager
def _transaction() -> Iterator[None]:
    current = session.current()
    with current.editor.transaction(), current.waiting.transaction():
        yield


def _whether_it_parses(root: str, path: str) -> str:
    """A sentence, or nothing if the image has no parser for the file."""
    content = text.read_bytes(os.path.join(root, path))
    if not syntax.is_checked(path):
        return ""
    error = syntax.first_error(root, path, content)
    return f"It does not parse: {error}." if error else "It parses."


class Lsp(IdeApi):
    @facade_method(corresponding_tool=GetSymbolsOverviewTool)
    def get_symbols_overview(
        self, relative_path: str, depth: int = -1, max_answer_chars: int = -1
    ) -> LspSymbolCollection:
        """
        The symbols of a file without their bodies, which is far shorter than the file.

        :param relative_path: the file, or the name of a class
        :param depth: the levels below the top. Default: a PHP class's methods, properties and constants.
        :param max_answer_chars: a longer answer becomes a summary
        """
        sources = session.current().sources
        is_a_name = re.fullmatch(r"[\w\\]+", relative_path) and not os.path.lexists(f"{sources.root}/{relative_path}")
        if is_a_name:
            relative_path = self._create_symbol_retriever().find_unique(relative_path).relative_path or ""
        if depth == -1 and sources.is_php(relative_path):
            depth = 1
        return super().get_symbols_overview(relative_path, depth, max_answer_chars)

    @_in_place_of(LspApi.find_symbol)
    def find_symbol(self, name_path_pattern: str, *arguments: Any, **options: Any) -> Any:
        found = super().find_symbol(name_path_pattern, *arguments, **options)
        is_filtered = any(options.get(name) for name in ("include_kinds", "exclude_kinds", "substring_matching"))
        if not (found.symbols or is_filtered or arguments[1:]):
            advice = names.near(self._create_symbol_retriever(), name_path_pattern, options.get("relative_path"))
            if advice:
                session.current().remarks.note(f"Nothing matches `{name_path_pattern}`. {advice}")
        return found

    @facade_method(corresponding_tool=FindReferencingSymbolsTool)
    def find_referencing_symbols(
        self,
        name_path: str,
        relative_path: str = "",
        include_kinds: Sequence[int] = (),
        exclude_kinds: Sequence[int] = (),
        max_answer_chars: int = -1,
    ) -> LspReferenceCollection:
        """
        Every reference to a symbol, each with the symbol that it stands in and the lines around it.

        :param name_path: such as `Lamp::light` or `Lamp/light`
        :param relative_path: the file that declares it, if the name is not unique
        :param include_kinds: only references in symbols of these LSP kinds
        :param exclude_kinds: none in symbols of these LSP kinds
        """
        return super().find_referencing_symbols(
            name_path, relative_path, include_kinds, exclude_kinds, max_answer_chars
        )

    @facade_method(corresponding_tool=FindImplementationsTool)
    def find_implementations(
        self,
        name_path: str,
        relative_path: str = "",
        include_info: bool = False,
        include_kinds: Sequence[int] = (),
        exclude_kinds: Sequence[int] = (),
        max_answer_chars: int = -1,
    ) -> LspSymbolCollection:
        """
        The classes that implement or extend a type, or the members that implement or override a member.

        :param name_path: such as `Switchable::turnOn`
        :param relative_path: the file that declares it, if the name is not unique
        :param include_info: add each one's signature and documentation
        :param include_kinds: only symbols of these LSP kinds
        :param exclude_kinds: none of these LSP kinds
        """
        filters = (include_kinds, exclude_kinds)
        return super().find_implementations(name_path, relative_path, include_info, *filters, max_answer_chars)

    @facade_method(corresponding_tool=RenameSymbolTool)
    def rename_symbol(
        self,
        name_path: str,
        relative_path: str = "",
        new_name: str | None = None,
        preview: bool = False,
        take: list[str] | None = None,
    ) -> Outcome:
        r"""
        Renames a symbol everywhere, with the members that it overrides, implements or is overridden by.
        Either every file changes or none. A name that is taken, invalid, or fixed by PHP or a dependency is refused.

        If a place may use the symbol, such as a call on an untyped variable, a string or a template, the rename changes
        NOTHING and waits. Read each place, and pass the true ones to `s.edit.rename_uncertain`, which applies it all.

        :param name_path: name path of the symbol, such as `Box::area` or `Box::$size`. A PHP parameter or local
            variable is `Box::area/$unit`.
        :param relative_path: the file that declares it, if the name is not unique
        :param new_name: its new name. A class with a qualified one, such as `App\Shop\Box`, moves there with its file.
        :param preview: return the diff, and change nothing
        :param take: decides in advance: the uncertain places to take in, by `FILE:LINE`, `FILE` or reason, or `[]`
        """
        access.require_editing("rename_symbol", preview)
        return renames().symbol(name_path, *_path_and("new_name", relative_path, new_name), preview, take)

    @facade_method(corresponding_tool=SafeDeleteSymbol)
    def safe_delete_symbol(
        self, name_path_pattern: str, relative_path: str = "", force: bool = False, preview: bool = False
    ) -> Outcome:
        """
        Deletes a symbol, and a file with its only class. If it is or may be used (by name, through a supertype,
        implicitly, or by a Symfony convention), nothing changes and the reply begins with `Cannot delete`.

        :param name_path_pattern: name path of the symbol
        :param relative_path: the file that declares it, if the name is not unique
        :param force: delete it even so
        :param preview: return the diff, and change nothing
        """
        access.require_editing("safe_delete_symbol", preview)
        return refactorings().delete(name_path_pattern, relative_path, force, preview)

    @_in_place_of(LspApi.get_diagnostics_for_file)
    def get_diagnostics_for_file(self, relative_path: str, *arguments: Any, **options: Any) -> Any:
        project = self._get_project()
        project.validate_relative_path(relative_path)
        current = session.current()
        current.synchronise()
        is_served = any(server.reads(relative_path) for server in current.sources.servers())
        if is_served or relative_path in current.sources.also_php:
            return super().get_diagnostics_for_file(relative_path, *arguments, **options)
        # A server that does not know the file's language would find nothing wrong with it.
        verdict = _whether_it_parses(project.project_root, relative_path)
        raise ValueError(
            f"diagnostics are not supported for `{relative_path}`, which no language server reads. {verdict}"
        )

    @override
    def _retrieve_content_around_reference(self, reference: ReferenceInLanguageServerSymbol) -> str:
        path = reference.symbol.location.relative_path or ""
        return text_search.around(self._get_project(), path, reference.line, reference.character)


class Edit(EditApi):
    @_in_place_of(EditApi.replace_in_files)
    def replace_in_files(self, *arguments: Any, **options: Any) -> Any:
        with PlanningEditor.one_operation():
            return super().replace_in_files(*arguments, **options)

    @facade_method(can_edit=True, corresponding_tool=ReplaceSymbolBodyTool)
    def replace_symbol_body(self, name_path: str, relative_path: str = "", body: str | None = None) -> str:
        """
        Replaces a whole declaration. Its docblock and attributes stay unless the new text brings its own.

        :param name_path: such as `Lamp::light`
        :param relative_path: the file that declares it, if the name is not unique
        :param body: the new declaration, with its signature
        """
        return super().replace_symbol_body(name_path, *_path_and("body", relative_path, body))

    @facade_method(can_edit=True, corresponding_tool=InsertAfterSymbolTool)
    def insert_after_symbol(self, name_path: str, relative_path: str = "", body: str | None = None) -> str:
        """
        Inserts code after a declaration.

        :param name_path: such as `Lamp::light`
        :param relative_path: the file that declares it, if the name is not unique
        :param body: the code. Without indentation, it gets that of its place.
        """
        return super().insert_after_symbol(name_path, *_path_and("body", relative_path, body))

    @facade_method(can_edit=True, corresponding_tool=InsertBeforeSymbolTool)
    def insert_before_symbol(self, name_path: str, relative_path: str = "", body: str | None = None) -> str:
        """
        Inserts code before a declaration, and before its docblock and attributes.

        :param name_path: such as `Lamp::light`
        :param relative_path: the file that declares it, if the name is not unique
        :param body: the code. Without indentation, it gets that of its place.
        """
        return super().insert_before_symbol(name_path, *_path_and("body", relative_path, body))

    @facade_method(can_edit=True)
    def undo(self) -> str:
        """
        Takes back this session's last editing call or transaction. Call it again for the one before.
        It is refused if one of those files has changed since. It does not cover what a cell or a program wrote itself.
        A rename that waits is dropped.
        """
        current = session.current()
        dropped = current.waiting.undo(current.editor.last_operation)
        return dropped or f"Restored: {', '.join(current.moves.undone(current.editor.undo()))}"

    @facade_method(can_edit=True)
    def transaction(self) -> AbstractContextManager[None]:
        """
        `with s.edit.transaction():` makes the editing calls inside one operation. If the block raises or is stopped,
        all are taken back. Each is on disk at once, so the block can run tests. A refused delete raises here,
        and so does the block's end while a rename waits.
        """
        return _transaction()

    @facade_method(can_edit=True)
    def rename_uncertain(self, places: list[str], preview: bool = False) -> Outcome:
        """
        Applies the whole of the edit that waits, as one step of `undo`. The places that you name get the new name
        or the new arguments too, and the others stay. It is refused once a file of the edit has changed.

        :param places: those that do mean the symbol, each a `FILE:LINE`, a `FILE` or a reason as listed. `[]` is none.
        :param preview: return the diff, and go on waiting
        """
        return session.current().waiting.last().decide(places, preview)


class Fs(FsApi):
    @_in_place_of(FsApi.create_text_file)
    def create_text_file(self, relative_path: str, content: str) -> str:
        project = self._get_project()
        project.validate_relative_path(relative_path)
        exists = PlanningEditor.write_file(relative_path, content, project.line_ending.newline_str or "\n")
        created = f"File created: {relative_path}."
        return f"{created} Overwrote existing file." if exists else created

    @facade_method(can_edit=True)
    def move_file(self, relative_path: str, new_path: str) -> str:
        """
        Moves a file to a path that is free, and makes the folders that it needs. Nothing that names the file follows:
        to move a PHP class, use `s.lsp.rename_symbol`.

        :param relative_path: the file
        :param new_path: its new path, with its name
        """
        self._get_project().validate_relative_path(new_path)
        if new_path.endswith("/"):
            raise refusal(f"`{new_path}` is a folder; give the file's name too")
        with PlanningEditor.one_operation() as plan:
            document = self._plain_file(plan, relative_path)
            plan.move(document, new_path)
        session.current().moves.record({document.path: plan.real_path(new_path)})
        return SUCCESS_RESULT

    @facade_method(can_edit=True)
    def delete_file(self, relative_path: str) -> str:
        """
        Deletes a file, without looking for what uses it. `s.edit.undo()` brings it back.

        :param relative_path: the file
        """
        with PlanningEditor.one_operation() as plan:
            plan.delete(self._plain_file(plan, relative_path))
        return SUCCESS_RESULT

    def _plain_file(self, plan: Plan, path: str) -> Document:
        """Through a link, it is another file that would go."""
        self._get_project().validate_relative_path(path)
        absolute = os.path.join(plan.root, path)
        if not os.path.lexists(absolute):
            raise refusal(f"`{path}` does not exist")
        if os.path.islink(absolute) or not os.path.isfile(absolute):
            raise refusal(f"`{path}` is not a regular file")
        return plan.read(path)
