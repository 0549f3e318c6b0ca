"""The image's TypeScript server, with complete references in projects that have no jsconfig or tsconfig.

tsserver knows only the files that are open, what they import, and the projects that they are in. So one file of each
project is kept open. All other sources are named by one more file, which exists only in tsserver: opening each would
make it build its program again for each.
"""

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
from .servers import Server
from .sources import Sources

_NODE = "/opt/node/bin/node"
_MODULES = "/opt/typescript/node_modules"
_LIST_OF_SOURCES = "php-serena-sources.d.ts"
# These end a line for tsserver alone, so it is given a space of the same width in their place.
_SEPARATORS = str.maketrans("\u2028\u2029", "\u2000\u2000")
_OTHER_LINE_ENDS = re.compile("[\u2028\u2029]")


class _OpenFile(NamedTuple):
    stamp: Stamp
    buffer: LSPFileBuffer
    # Closing this closes the file.
    context: ExitStack


class TypeScript(Server, TypeScriptLanguageServer):
    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        self._open_files: dict[str, _OpenFile] = {}
        # The sources as tsserver last heard of them.
        self._told: dict[str, Stamp] | None = None
        self._send_unchecked = self.server.send_request
        self.server.send_request = self._send_checked  # type: ignore[method-assign]
        self.server.notify.send_notification = self._notify_with_our_lines

    def _notify_with_our_lines(self, method: str, params: Any = None) -> None:
        if method == "textDocument/didOpen":
            params["textDocument"]["text"] = params["textDocument"]["text"].translate(_SEPARATORS)
        elif method == "textDocument/didChange":
            for change in params["contentChanges"]:
                change["text"] = change["text"].translate(_SEPARATORS)
        self.server.send_notification(method, params)

    def _send_checked(self, method: str, params: Any = None) -> Any:
        """When tsserver has died, the language server in front of it lives on, and answers that it found nothing."""
        try:
            reply = self._send_unchecked(method, params)
        except SolidLSPException as error:
            if not error.is_language_server_terminated():
                self._ask_tsserver("status")
            raise
        if not reply or (isinstance(reply, dict) and reply.get("items") == []):
            self._ask_tsserver("status")
        return reply

    def _ask_tsserver(self, command: str, **arguments: object) -> Any:
        request = {"command": "typescript.tsserverRequest", "arguments": [command, arguments]}
        reply: Any = self._send_unchecked("workspace/executeCommand", request)
        if not (reply and reply.get("type") == "response"):
            # The next query then starts a new one.
            self.stop()
            cause = LanguageServerTerminatedException("it may have reached the limit of `--memory`", self.ls_id)
            raise SolidLSPException("tsserver has ended", cause)
        return reply.get("body")

    @override
    def is_running(self) -> bool:
        return self.server_started and super().is_running()

    @override
    def _create_process_launch_info(self) -> ProcessLaunchInfo:
        command = [_NODE, f"{_MODULES}/typescript-language-server/lib/cli.mjs", "--stdio"]
        return ProcessLaunchInfo(cmd=command, cwd=self.repository_root_path)

    @override
    def _create_tsserver_initialization_options(self) -> dict[str, Any]:
        # The path keeps the project's own tsserver from being run. A separate syntax server would answer from
        # one file while the project loads; with a single server, a request waits its turn.
        tsserver = {"path": f"{_MODULES}/typescript/lib/tsserver.js", "useSyntaxServer": "never"}
        return {"tsserver": tsserver, "disableAutomaticTypingAcquisition": True}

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
        now = {path: sources.stamps[path] for path in sources.served_by(self)}
        if now == self._told:
            return
        told, self._told = self._told, None
        changed = [path for path, stamp in now.items() if told is not None and told.get(path) != stamp]
        for path in list(self._open_files):
            if path in now:
                self._keep_open(path)
            else:
                self._close(path)
        if told is None or told.keys() != now.keys():
            self._load_projects(sources, list(now), is_again=told is not None)
        # Its own watchers would tell it too late. A file that is closed is read again.
        closed = [self._absolute(path) for path in changed if path not in self._open_files]
        if closed:
            self._ask_tsserver("updateOpen", openFiles=[{"file": path, "fileContent": ""} for path in closed])
            self._ask_tsserver("updateOpen", closedFiles=closed)
        for path in now if told is None else changed:
            if _is_read_differently(path, sources.read(path) or b""):
                self._keep_open(path)
        self._told = now

    def _load_projects(self, sources: Sources, paths: list[str], is_again: bool) -> None:
        configurations = [path for path in sources.stamps if path.endswith(("tsconfig.json", "jsconfig.json"))]
        project_folders = {os.path.dirname(path) for path in configurations}
        if project_folders and is_again:
            self._ask_tsserver("reloadProjects")
        in_projects: set[str] = set()
        tried: set[tuple[str, str]] = set()
        for path in paths:
            # Files of one folder and one ending are nearly always in one project.
            folder_and_ending = (os.path.dirname(path), os.path.splitext(path)[1])
            if folder_and_ending in tried or self._absolute(path) in in_projects:
                continue
            may_be_in_project = any(not folder or path.startswith(f"{folder}/") for folder in project_folders)
            if not may_be_in_project or sources.read(path) is None:
                continue
            tried.add(folder_and_ending)
            self._keep_open(path)
            project = self._ask_tsserver("projectInfo", file=self._absolute(path), needFileNameList=True)
            if project["configFileName"].endswith(".json"):
                in_projects.update(project["fileNames"])
            else:
                self._close(path)
        loose = [path for path in paths if self._absolute(path) not in in_projects and '"' not in path]
        text = "".join(f'/// <reference path="./{path}" />\n' for path in loose)
        file = {
            "file": self._absolute(_LIST_OF_SOURCES),
            "fileContent": text,
            "projectRootPath": self.repository_root_path,
        }
        self._ask_tsserver("updateOpen", openFiles=[file])

    def _absolute(self, path: str) -> str:
        return str(Path(self.repository_root_path, path))

    @override
    def _wait_for_cross_file_references_if_needed(self) -> None:
        """A request waits its turn behind the loading of the projects."""

    @override
    def request_text_document_diagnostics(
        self, relative_file_path: str, start_line: int = 0, end_line: int = -1, min_severity: int = 4
    ) -> list[ls_types.Diagnostic]:
        # The language server publishes them when it likes, and giving up would read as "no problems".
        uri = self._validate_text_document_diagnostics_request(relative_file_path, start_line, end_line, min_severity)
        self._pre_open_for_cross_file_references()
        diagnostics: Any = []
        with self.open_file(relative_file_path):
            for stage in ("syntactic", "semantic", "suggestion"):
                found = self._ask_tsserver(f"{stage}DiagnosticsSync", file=self._absolute(relative_file_path))
                diagnostics += [_as_lsp_diagnostic(uri, diagnostic) for diagnostic in found or []]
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
        with super().open_file(relative_file_path, open_in_ls) as file:
            yield file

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
    """From the disk, tsserver drops a byte order mark and knows no Latin-1, so its places would not be ours."""
    # The list of sources cannot name such a file.
    if '"' in path:
        return True
    if content.isascii() or b"\0" in content:
        return False
    text = content.decode("utf-8-sig", errors="ignore")
    return text.encode() != content or _OTHER_LINE_ENDS.search(text) is not None


def _as_lsp_diagnostic(uri: str, diagnostic: dict[str, Any]) -> dict[str, Any]:
    """tsserver counts from 1."""
    severities = {"error": 1, "warning": 2, "message": 3, "suggestion": 4}
    span = {
        end: {"line": diagnostic[end]["line"] - 1, "character": diagnostic[end]["offset"] - 1}
        for end in ("start", "end")
    }
    return {
        "uri": uri,
        "range": span,
        "severity": severities[diagnostic["category"]],
        "message": diagnostic["text"],
        "code": diagnostic.get("code"),
        "source": "typescript",
    }
