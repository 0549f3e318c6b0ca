"""TypeScript's own language server, with complete references in projects that have no jsconfig or tsconfig.

It knows only the files that are open, what they import, and the projects that they are in. So one file of each project
is kept open. All other sources are named by one more file, which exists only in the server. It reads them from the
disk, since opening a file makes it build its program again.
"""

import functools
import os
import re
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any, NamedTuple, override

from solidlsp import ls_types
from solidlsp.language_servers.typescript_language_server import TypeScriptLanguageServer
from solidlsp.ls import LSPFileBuffer
from solidlsp.ls_exceptions import SolidLSPException
from solidlsp.ls_process import LanguageServerTerminatedException
from solidlsp.lsp_protocol_handler.server import ProcessLaunchInfo

from .. import session
from ..files import Stamp, stamp_of
from . import script_symbols, tsconfig
from .servers import Server
from .sources import Sources

# It lies outside the checkout, where no tsconfig includes it.
_LIST_OF_SOURCES = "/php-serena-sources.d.ts"
# Otherwise it runs `npm install` for the types of what a script imports.
_SETTINGS = {"disableAutomaticTypeAcquisition": True}
# A project's file can extend or refer to others, such as `tsconfig.app.json`.
_CONFIGURATION = re.compile(r"[jt]sconfig[^/]*\.json\Z")
_BEFORE_DEFAULT = re.compile(r"export\s+(?=default\b)")


class _OpenFile(NamedTuple):
    stamp: Stamp
    buffer: LSPFileBuffer
    # Closing this closes the file.
    context: ExitStack


class TypeScript(Server, TypeScriptLanguageServer):
    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        self._open_files: dict[str, _OpenFile] = {}
        # The sources and the configurations as the projects were last loaded for them.
        self._loaded: dict[str, Stamp] = {}
        self._unsaved: dict[str, str] = {}
        self._send_request = self.server.send_request
        self.server.send_request = self._send_or_explain  # type: ignore[method-assign]

    def _send_or_explain(self, method: str, params: Any = None) -> Any:
        try:
            return self._send_request(method, params)
        except SolidLSPException as error:
            if not error.is_language_server_terminated():
                raise
            # The next query then starts a new one.
            self.stop()
            cause = LanguageServerTerminatedException("it may have reached the limit of `--memory`", self.ls_id)
            raise SolidLSPException("TypeScript's server has ended", cause) from error

    @override
    def is_running(self) -> bool:
        return self.server_started and super().is_running()

    @override
    def stop(self, shutdown_timeout: float = 2.0) -> None:
        # The files that are kept open close later, when there is nobody to tell.
        self.server.notify.send_notification = lambda *_: None
        super().stop(shutdown_timeout)

    @override
    def _create_process_launch_info(self) -> ProcessLaunchInfo:
        return ProcessLaunchInfo(cmd=[tsconfig.PROGRAM, "--lsp", "--stdio"], cwd=self.repository_root_path)

    @override
    def _create_base_initialize_params(self) -> dict[str, Any]:
        documents = {
            "documentSymbol": {"hierarchicalDocumentSymbolSupport": True},
            "hover": {"contentFormat": ["markdown", "plaintext"]},
        }
        # It then starts no watchers of its own. `Sources` tells it of each change.
        workspace = {"configuration": True, "didChangeWatchedFiles": {"dynamicRegistration": True}}
        return {"locale": "en", "capabilities": {"textDocument": documents, "workspace": workspace}}

    @override
    def _start_server(self) -> None:
        self.server.on_request("workspace/configuration", lambda asked: [_SETTINGS for _ in asked["items"]])
        for method in ("client/registerCapability", "client/unregisterCapability"):
            self.server.on_request(method, lambda _: None)
        for method in ("window/logMessage", "textDocument/publishDiagnostics"):
            self.server.on_notification(method, lambda _: None)
        self.server.start()
        self.server.send.initialize(self._create_initialize_params())
        self.server.notify.initialized({})

    @override
    def _get_language_id_for_file(self, relative_file_path: str) -> str:
        if relative_file_path.endswith((".js", ".mjs", ".cjs")):
            return "javascript"
        return super()._get_language_id_for_file(relative_file_path)

    @override
    def is_ignored_dirname(self, dirname: str) -> bool:
        return dirname == "vendor" or super().is_ignored_dirname(dirname)

    @override
    def _pre_open_for_cross_file_references(self) -> None:
        sources = session.current().sources
        paths = sources.served_by(self)
        configurations = {path: stamp for path, stamp in sources.stamps.items() if _CONFIGURATION.search(path)}
        now = {path: sources.stamps[path] for path in paths} | configurations
        if now == self._loaded:
            return
        # A cell can be interrupted on the way.
        loaded, self._loaded = self._loaded, {}
        for path in list(self._open_files):
            if path in now:
                self._keep_open(path)
            else:
                self._close(path)
        for path in paths:
            if loaded.get(path) != now[path] and _is_read_differently(path, sources.read(path) or b""):
                self._keep_open(path)
        if loaded.keys() != now.keys() or not configurations.items() <= loaded.items():
            in_projects = self._load_projects(sources, paths, {os.path.dirname(path) for path in configurations})
            loose = [f"{self.repository_root_path}/{path}" for path in paths if path not in in_projects]
            listed = "".join(f'/// <reference path="{path}" />\n' for path in loose if '"' not in path)
            self._show(_LIST_OF_SOURCES, listed or None)
        self._loaded = now

    def _load_projects(self, sources: Sources, paths: list[str], project_folders: set[str]) -> set[str]:
        """Gives the files that are in one."""

        @functools.cache
        def nearest_project(folder: str) -> str | None:
            if folder in project_folders:
                return folder
            return nearest_project(os.path.dirname(folder)) if folder else None

        def project_folder(path: str) -> str | None:
            return nearest_project(path.rpartition("/")[0])

        in_projects: set[str] = set()
        tried: set[tuple[str, str]] = set()
        files_by_project: dict[str, list[str]] = {}
        for path in paths if project_folders else []:
            # Files of one folder and one ending are nearly always in one project.
            folder_and_ending = (os.path.dirname(path), os.path.splitext(path)[1])
            if folder_and_ending in tried or path in in_projects:
                continue
            if (folder := project_folder(path)) is None or sources.read(path) is None:
                continue
            tried.add(folder_and_ending)
            was_open = path in self._open_files
            self._keep_open(path)
            answer: Any = self.server.send_request("custom/projectInfo", self._document(path))
            project = answer["configFilePath"]
            if project and project not in files_by_project:
                files_by_project[project] = self._configure(project)
            elif not was_open:
                self._close(path)
            # A file below a nearer configuration may be in that project too, with other settings.
            in_projects.update(file for file in files_by_project.get(project, []) if project_folder(file) == folder)
        return in_projects

    def _configure(self, project: str) -> list[str]:
        """Gives the project's files, which the server does not list."""
        configuration = tsconfig.read(project)
        if not configuration.unsaved:
            self._show(project, None)
        for path, text in configuration.unsaved.items():
            self._show(path, text)
        return [os.path.normpath(file).removeprefix(f"{self.repository_root_path}/") for file in configuration.files]

    def _show(self, absolute_path: str, text: str | None) -> None:
        """The server then reads this text in place of the disk's, or with `None` the disk's again."""
        if self._unsaved.get(absolute_path) == text:
            return
        document: Any = {"uri": Path(absolute_path).as_uri()}
        if self._unsaved.pop(absolute_path, None) is not None:
            self.server.notify.did_close_text_document({"textDocument": document})
        if text is not None:
            self._unsaved[absolute_path] = text
            language = "typescript" if absolute_path == _LIST_OF_SOURCES else "json"
            opened = document | {"languageId": language, "version": 0, "text": text}
            self.server.notify.did_open_text_document({"textDocument": opened})

    def _document(self, path: str) -> Any:
        return {"textDocument": {"uri": Path(self.repository_root_path, path).as_uri()}}

    def _place(self, path: str, line: int, column: int) -> Any:
        return self._document(path) | {"position": {"line": line, "character": column}}

    @override
    def _wait_for_cross_file_references_if_needed(self) -> None:
        """A request waits its turn behind the loading of the projects."""

    def _read_symbols(self, relative_path: str, file: LSPFileBuffer) -> Any:
        def nodes_at(positions: list[ls_types.Position]) -> Any:
            return self.server.send.selection_range(self._document(relative_path) | {"positions": positions})

        self._announce_if_recent(relative_path)
        with self.open_file(relative_path):
            symbols = self.server.send.document_symbol(self._document(relative_path))
            return script_symbols.mended(symbols or [], file.contents, nodes_at)

    @override
    def _send_references_request(self, relative_file_path: str, line: int, column: int) -> Any:
        """The declarations are among them. Without those it would leave out imports and exports too."""
        with self.open_file(relative_file_path) as file:
            lines = file.split_lines()
            # It finds nothing at the start of `export default {…}`.
            if line < len(lines) and (keyword := _BEFORE_DEFAULT.match(lines[line], column)):
                column = keyword.end()
            place = self._place(relative_file_path, line, column)
            return self.server.send.references(place | {"context": {"includeDeclaration": True}})

    def references_with_text(self, path: str, line: int, column: int, text: str) -> Any:
        """Those that there would be if the file had this text."""
        with super().open_file(path) as file:

            def show(shown: str) -> None:
                file.version += 1
                version = {"uri": file.uri, "version": file.version}
                change: Any = {"textDocument": version, "contentChanges": [{"text": shown}]}
                self.server.notify.did_change_text_document(change)

            try:
                show(text)
                return self._send_references_request(path, line, column)
            finally:
                show(file.contents)

    def definitions(self, path: str, line: int, column: int) -> Any:
        """Unlike `request_definition`, this sees those in dependencies. The projects must be loaded."""
        return self.server.send.definition(self._place(path, line, column))

    @override
    def request_text_document_diagnostics(
        self, relative_file_path: str, start_line: int = 0, end_line: int = -1, min_severity: int = 4
    ) -> list[ls_types.Diagnostic]:
        # Serena would wait for more after an empty answer, and take an error for "no problems".
        uri = self._validate_text_document_diagnostics_request(relative_file_path, start_line, end_line, min_severity)
        self._pre_open_for_cross_file_references()
        with self.open_file(relative_file_path):
            report: Any = self.server.send.text_document_diagnostic(self._document(relative_file_path))
        diagnostics: Any = [
            {"uri": uri, "source": "typescript"} | {key: item[key] for key in ("range", "severity", "message", "code")}
            for item in report["items"]
        ]
        return self._filter_diagnostics(diagnostics, start_line, end_line, min_severity)

    @override
    def request_rename_symbol_edit(
        self, relative_file_path: str, line: int, column: int, new_name: str
    ) -> ls_types.WorkspaceEdit | None:
        self._pre_open_for_cross_file_references()
        return super().request_rename_symbol_edit(relative_file_path, line, column, new_name)

    @override
    @contextmanager
    def open_file(self, relative_file_path: str, open_in_ls: bool = True) -> Iterator[LSPFileBuffer]:
        path = os.path.normpath(relative_file_path)
        if path in self._open_files and self._open_files[path].buffer.ref_count == 1:
            self._keep_open(path)
        with super().open_file(relative_file_path, open_in_ls and self._needs_our_text(path)) as file:
            yield file

    def _needs_our_text(self, path: str) -> bool:
        """The server hears of no change to a file that is not the project's."""
        sources = session.current().sources
        content = sources.read(path) if path in sources.stamps else None
        return content is None or _is_read_differently(path, content)

    def _keep_open(self, path: str) -> None:
        stamp = stamp_of(os.stat(os.path.join(self.repository_root_path, path)))
        if path in self._open_files:
            if self._open_files[path].stamp == stamp:
                return
            self._close(path)
        context = ExitStack()
        buffer = context.enter_context(super().open_file(path))
        self._open_files[path] = _OpenFile(stamp, buffer, context)

    def _close(self, path: str) -> None:
        self._open_files.pop(path).context.close()


def _is_read_differently(path: str, content: bytes) -> bool:
    """From the disk, the server drops a byte order mark and knows no Latin-1, so its places would not be ours."""
    # The list of sources cannot name such a file.
    if '"' in path:
        return True
    if content.isascii() or b"\0" in content:
        return False
    return content.decode("utf-8-sig", errors="ignore").encode() != content
