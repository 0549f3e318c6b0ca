"""Lists everything that the plugin relies on inside Serena, and replaces what has no entry point.

Each is checked at start, so that an update of Serena fails acceptance and not a user's session.
"""

import inspect
import os
from collections.abc import Callable
from pathlib import Path
from types import ModuleType
from typing import Any
from urllib.parse import unquote, urlparse

from serena.agent import SerenaAgent
from serena.code_editor import LanguageServerCodeEditor
from serena.ls_manager import LanguageServerFileChangeNotifier
from serena.project import Project
from serena.repl.api import fs_api, lsp_api
from serena.repl.facade import ApiScope, Facade, FacadeApi
from serena.repl.repl import SerenaRepl
from serena.repl.representable import Renderer, RepresentableViaRenderer
from serena.session import SerenaSession
from serena.symbol import LanguageServerSymbol, LanguageServerSymbolRetriever
from serena.tools.file_tools import EditApiMixin, FsApiMixin, SearchForPatternTool
from serena.tools.symbol_tools import LspApiMixin
from serena.util import text_utils
from serena.util.file_proxy import LocalProjectFileProxy
from solidlsp.ls import SolidLanguageServer
from solidlsp.ls_process import LanguageServerInterface, StdioLanguageServer
from solidlsp.ls_utils import FileUtils, PathUtils
from solidlsp.lsp_protocol_handler.lsp_requests import LspNotification
from solidlsp.util.subprocess_util import ManagedSubprocess

from .. import session, text
from ..api import facades, names, text_search
from . import rendering, retrieval

# The private methods that the plugin calls, each with its parameters. Those that it overrides are marked `@override`.
CALLED_METHODS: list[tuple[type, str, list[str]]] = [
    (FacadeApi, "_get_project", ["self"]),
    (lsp_api.LspApi, "_create_symbol_retriever", ["self"]),
    (LanguageServerCodeEditor, "_get_language_server", ["self", "relative_path"]),
    (Renderer, "_limit_length", ["self", "result", "shortened_result_factories"]),
    (Renderer, "_to_json", ["self", "x"]),
    (SerenaRepl, "_format_error", ["self", "e", "code"]),
    (SerenaRepl, "_represent", ["obj"]),
    (SerenaRepl, "_run", ["self", "code", "namespace"]),
    (SolidLanguageServer, "_create_initialize_params", ["self"]),
    (SolidLanguageServer, "_create_language_server_interface", ["self", "logging_fn"]),
    (SolidLanguageServer, "_filter_diagnostics", ["diagnostics", "start_line", "end_line", "min_severity"]),
    (SolidLanguageServer, "_get_range_from_file_content", ["file_content"]),
    (SolidLanguageServer, "_pre_open_for_cross_file_references", ["self"]),
    (SolidLanguageServer, "_send_definition_request", ["self", "definition_params"]),
    (SolidLanguageServer, "_send_references_request", ["self", "relative_file_path", "line", "column"]),
    (
        SolidLanguageServer,
        "_validate_text_document_diagnostics_request",
        ["self", "relative_file_path", "start_line", "end_line", "min_severity"],
    ),
    (StdioLanguageServer, "_read_ls_process_stderr", ["self"]),
    (StdioLanguageServer, "_read_ls_process_stdout", ["self"]),
]

# The private attributes that the plugin reads, and any that it sets, each with the class that assigns it.
# Setting one that Serena has renamed would raise nothing, and do nothing.
ATTRIBUTES: list[tuple[type, str]] = [
    (LanguageServerInterface, "_is_stopping"),
    (LocalProjectFileProxy, "_project"),
    (LspNotification, "send_notification"),
    (ManagedSubprocess, "_popen"),
    (SolidLanguageServer, "server_started"),
    (StdioLanguageServer, "_process"),
]

_stock_facades = SerenaAgent.create_default_facade_list
_stock_init = LanguageServerSymbolRetriever.__init__


class SeamError(RuntimeError):
    def __init__(self, owner: type | ModuleType, name: str, difference: str) -> None:
        super().__init__(f"Serena's `{owner.__name__}.{name}` has changed: {difference}")


def install() -> None:
    check_private_members()
    _replace(FileUtils, "read_file", staticmethod(text.read))
    _replace(LocalProjectFileProxy, "get_contents", _get_contents)
    _replace(PathUtils, "uri_to_path", staticmethod(_uri_to_path))
    _replace(lsp_api, "_is_not_low_level", _is_in_overview)
    _install_rendering()
    # `print(result)` would show an object's address.
    RepresentableViaRenderer.__repr__ = RepresentableViaRenderer.represent  # type: ignore[assignment,method-assign]
    _replace(Project, "_is_ignored_relative_path", _is_ignored)
    _replace(Project, "search_project_files_for_pattern", text_search.search)
    _replace(SerenaAgent, "create_default_facade_list", _default_facades)
    _replace(EditApiMixin, "_api", _api_of(facades.Edit))
    _replace(FsApiMixin, "_api", _api_of(facades.Fs))
    _replace(LspApiMixin, "_api", _api_of(facades.Lsp))
    retriever = LanguageServerSymbolRetriever
    _replace(retriever, "__init__", _start_query)
    _replace(retriever, "find", retrieval.find)
    _replace(retriever, "get_file_diagnostics", retrieval.get_file_diagnostics)
    _replace(retriever, "find_unique", names.find_unique)
    _replace(retriever, "find_implementing_symbols", retrieval.find_implementing_symbols)
    _replace(retriever, "find_referencing_symbols", retrieval.find_referencing_symbols)
    _replace(retriever, "find_referencing_symbols_by_location", retrieval.find_referencing_symbols_by_location)
    # `Sources` does this job, before every query and not only some.
    _replace(LanguageServerFileChangeNotifier, "poll_and_notify", lambda self: 0)


def _is_ignored(
    self: Project, relative_path: str | Path, ignore_non_source_files: bool = True, is_file: bool | None = None
) -> bool:
    absolute = os.path.join(self.project_root, relative_path)
    if (
        ignore_non_source_files
        and os.path.isfile(absolute)
        and not self.language_backend.is_source_file(absolute, self)
    ):
        return True
    # Only a walk says whether it is a file.
    return session.current().sources.is_ignored(os.path.normpath(relative_path), is_in_walk=is_file is not None)


def _install_rendering() -> None:
    _replace(lsp_api.LspSymbolCollectionRenderer, "symbol_dicts_", rendering.symbol_dicts)
    _replace(lsp_api.LspReferenceCollectionRenderer, "render", rendering.references)
    _replace(lsp_api.LspDiagnosticsRenderer, "render", rendering.diagnostics)
    _replace(fs_api.PatternMatchesRenderer, "render", rendering.matches)
    _replace(LanguageServerSymbolRetriever, "find_declaration", rendering.find_declaration)
    _replace(text_utils.TextLine, "format_line", rendering.format_line)
    _replace(text_utils.MultiFileReplacement, "render_listing", rendering.replacements)
    _replace(text_utils.MultiFileContentReplacer, "render_occurrence_diff", rendering.occurrence)
    _replace(text_utils.MultiFileReplacementResult, "to_display_string", rendering.replaced)
    # Their documentation ends with what they print.
    for search in (fs_api.FsApi.search_for_pattern, SearchForPatternTool.apply):
        parameters, _, _ = (search.__doc__ or "").partition(":return:")
        search.__doc__ = f"{parameters}:return: {rendering.SEARCH_RESULT}"


def check_private_members() -> None:
    for owner, name, parameters in CALLED_METHODS:
        _require(owner, name, parameters)
    for owner, name in ATTRIBUTES:
        # The compiler lists each `self.name = …` of a class there, so no instance is needed.
        if name not in vars(owner)["__static_attributes__"]:
            raise SeamError(owner, name, "the class no longer assigns this attribute")


def check_overrides(ours: type, theirs: type) -> None:
    """Every method of `ours` that is marked `@override` must still be one of `theirs`."""
    for owner in ours.__mro__:
        if not owner.__module__.startswith("php_serena_plugin."):
            continue
        for name, method in vars(owner).items():
            if getattr(method, "__override__", False):
                _require(theirs, name, _parameters(method))


def run_cell(repl: SerenaRepl, variables: SerenaSession, code: str) -> str:
    """Unlike `SerenaRepl.execute`, this lets an exception out, so that it is not taken for a value."""
    repl.entrypoint.set_current_session_(variables, variables.repl_namespace)
    try:
        value = repl._run(code, variables.repl_namespace)
        return repl._represent(value)
    finally:
        repl.entrypoint.set_current_session_(None, None)


def add_calls(repl: SerenaRepl, **calls: Callable[[], object]) -> None:
    """Beside `s.info` and `s.vars`."""
    for name, call in calls.items():
        setattr(repl.entrypoint, name, call)


def describe(repl: SerenaRepl, error: BaseException, code: str) -> str:
    return repl._format_error(error, code)  # type: ignore[arg-type]


def _uri_to_path(uri: str) -> str:
    """Serena unquotes twice, which loses a file with `%20` in its name."""
    return os.path.abspath(unquote(urlparse(uri).path))


def _is_in_overview(symbol: LanguageServerSymbol) -> bool:
    """Serena leaves out every property and constant, with a function's local variables."""
    parent = symbol.get_parent()
    return not symbol.is_low_level() or (parent is not None and parent.symbol_kind in names.CLASS_LIKE)


def _default_facades(self: SerenaAgent, api_scope: ApiScope) -> list[Facade]:
    ours = {api.get_name_(): Facade.from_api(api, api_scope) for api in (facades.Edit(self), facades.Fs(self))}
    return [ours.get(facade.name, facade) for facade in _stock_facades(self, api_scope)]


def _api_of(api: type) -> Callable[[Any], Any]:
    return lambda self: api(self.agent)


def _start_query(self: LanguageServerSymbolRetriever, project: Project) -> None:
    session.current().synchronise()
    _stock_init(self, project)


def _get_contents(self: LocalProjectFileProxy) -> str:
    path = self.get_relative_path()
    content = text.read_bytes(f"{self._project.project_root}/{path}")
    encoding = self._project.project_config.encoding
    document = text.Document(path, content, encoding)
    if document.is_utf16:
        session.current().remarks.note(f"`{path}` is in UTF-16, and was left out.")
    # As Latin-1, an image would be text, and `replace_in_files` would write into it.
    if document.encoding != encoding and "\0" in document.text:
        raise ValueError(f"`{path}` is not text")
    return document.normalised()


def _parameters(function: Callable[..., Any]) -> list[str]:
    return list(inspect.signature(function).parameters)


def _require(owner: type | ModuleType, name: str, expected: list[str]) -> None:
    found = _parameters(getattr(owner, name)) if hasattr(owner, name) else None
    if found != expected:
        raise SeamError(owner, name, f"expected {expected}, found {found}")


def _replace(owner: type | ModuleType, name: str, function: Callable[..., Any]) -> None:
    _require(owner, name, _parameters(function))
    setattr(owner, name, function)
