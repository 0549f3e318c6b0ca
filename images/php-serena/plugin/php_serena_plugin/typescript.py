"""The image's TypeScript server, with complete references in projects that have no jsconfig or tsconfig.

tsserver knows only the files that are open and what they import. Holding every source open shows it the
importers, and loads the project of every package.
"""

import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any, override

from solidlsp import ls_types
from solidlsp.language_servers.typescript_language_server import TypeScriptLanguageServer
from solidlsp.ls import LSPFileBuffer
from solidlsp.lsp_protocol_handler.server import ProcessLaunchInfo

from .servers import Server
from .sources import Stamp, stamp_of

_NODE = "/opt/node/bin/node"
_MODULES = "/opt/typescript/node_modules"


class TypeScript(Server, TypeScriptLanguageServer):
    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        self._held: dict[str, tuple[Stamp, ExitStack, LSPFileBuffer]] = {}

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
        sources = set(self._sources(""))
        for path in self._held.keys() - sources:
            self._release(path)
        for path in sorted(sources):
            self._hold(path)

    @override
    def _wait_for_cross_file_references_if_needed(self) -> None:
        self._raise_if_crashed()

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
        # With no other user of the buffer, no edit is under way, and the file on disk is the truth.
        if path in self._held and self._held[path][2].ref_count == 1:
            self._hold(path)
        try:
            with super().open_file(relative_file_path, open_in_ls) as file:
                yield file
        except BaseException:
            # An edit that was not saved must not live on in the held buffer.
            if path in self._held:
                self._release(path)
            raise

    def _hold(self, path: str) -> None:
        stamp = stamp_of(os.stat(os.path.join(self.repository_root_path, path)))
        if path in self._held:
            if self._held[path][0] == stamp:
                return
            self._release(path)
        stack = ExitStack()
        self._held[path] = (stamp, stack, stack.enter_context(super().open_file(path)))

    def _release(self, path: str) -> None:
        self._held.pop(path)[1].close()

    def _sources(self, folder: str) -> Iterator[str]:
        for entry in os.scandir(os.path.join(self.repository_root_path, folder)):
            path = os.path.join(folder, entry.name)
            if not entry.is_symlink() and not self.is_ignored_path(path, dir_entry=entry):
                yield from self._sources(path) if entry.is_dir() else [path]
