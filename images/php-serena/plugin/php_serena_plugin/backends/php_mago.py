"""Mago's language server. It knows classes and functions by name, and nothing of who uses a member."""

import json
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, override

from solidlsp import ls_types
from solidlsp.ls import LSPFileBuffer
from solidlsp.ls_config import LanguageServerConfig
from solidlsp.lsp_protocol_handler.server import ProcessLaunchInfo
from solidlsp.settings import SolidLSPSettings

from .. import session
from .php import Php

# It recurses over each expression, and a few hundred concatenations overflow a thread's usual stack. This is the most
# that it accepts, and only what is used takes memory.
_STACK_BYTES = 256 << 20
_WITH_MAIN_STACK = ["sh", "-c", f'ulimit -s {_STACK_BYTES >> 10}; exec "$@"', "sh"]
_THREAD_STACKS = {"RUST_MIN_STACK": str(_STACK_BYTES), "MAGO_STACK_SIZE": str(_STACK_BYTES)}
_FOREVER_SECONDS = 24 * 3600


class Mago(Php):
    php_version: str | None = None
    _is_diagnosing = False

    def __init__(self, config: LanguageServerConfig, root: str, settings: SolidLSPSettings) -> None:
        # Named outright, so that the checkout's `mago.toml` is never read.
        self._config = Path.home() / "mago.json"
        command = [*_WITH_MAIN_STACK, "mago", "--workspace", root, "--config", str(self._config)]
        command += ["language-server", "--no-linter", "--no-formatter"]
        super().__init__(config, root, ProcessLaunchInfo(cmd=command, env=_THREAD_STACKS, cwd=root), "php", settings)

    @override
    def _create_base_initialize_params(self) -> dict[str, Any]:
        return {"capabilities": {}}

    @override
    def _start_server(self) -> None:
        source: dict[str, list[str]] = {"paths": ["."], "includes": [], "excludes": [], "extensions": ["php", "phtml"]}
        self._classify_folders("", source)
        version = {"php-version": self.php_version} if self.php_version else {}
        self._config.write_text(json.dumps({**version, "source": source}))
        self._ignore_server_messages()
        self.server.start()
        # It answers once it has analysed the project.
        self.server.send.initialize(self._create_initialize_params())
        self.server.notify.initialized({})

    def _classify_folders(self, folder: str, source: dict[str, list[str]]) -> None:
        for entry in os.scandir(os.path.join(self.repository_root_path, folder)):
            path = os.path.join(folder, entry.name)
            is_folder = entry.is_dir(follow_symlinks=False)
            # It would wait for ever on a FIFO, and give up on what it may not read.
            if not ((is_folder or entry.is_file()) and os.access(entry.path, os.R_OK)):
                source["excludes"].append(path)
            elif not is_folder:
                continue
            elif entry.name == "vendor" and not session.current().sources.has(path):
                source["includes"].append(path)
            elif self.is_ignored_path(path, dir_entry=entry):
                source["excludes"].append(path)
            else:
                self._classify_folders(path, source)

    @override
    @contextmanager
    def open_file(self, relative_file_path: str, open_in_ls: bool = True) -> Iterator[LSPFileBuffer]:
        # It would take each of Serena's partial changes for the whole file. So it reads the disk alone.
        with super().open_file(relative_file_path, open_in_ls and self._is_diagnosing) as file:
            yield file

    @override
    @contextmanager
    def _open_file_context(
        self, relative_file_path: str, file_buffer: LSPFileBuffer | None = None, open_in_ls: bool = True
    ) -> Iterator[LSPFileBuffer]:
        # Serena's other way to open a file. Each opening and each closing costs an analysis.
        with super()._open_file_context(relative_file_path, file_buffer, open_in_ls=False) as file:
            yield file

    @override
    def _request_raw_document_symbols(self, relative_file_path: str, file_data: LSPFileBuffer | None) -> Any:
        self._announce_if_recent(relative_file_path)
        return super()._request_raw_document_symbols(relative_file_path, file_data)

    @override
    def _supports_pull_diagnostics(self) -> bool:
        return False

    @override
    def _accept_published_diagnostics(self, diagnostics: list[ls_types.Diagnostic]) -> bool:
        return True

    @override
    def _get_published_diagnostics_wait_timeout(self, pull_diagnostics_failed: bool) -> float:
        # Giving up would read as "no problems". It answers for every opened file, and the cell has its own limit.
        return _FOREVER_SECONDS

    @override
    def request_text_document_diagnostics(
        self, relative_file_path: str, start_line: int = 0, end_line: int = -1, min_severity: int = 4
    ) -> list[ls_types.Diagnostic]:
        # Opening a file is what makes it publish them.
        self._is_diagnosing = True
        try:
            return super().request_text_document_diagnostics(relative_file_path, start_line, end_line, min_severity)
        finally:
            self._is_diagnosing = False

    @override
    def request_rename_symbol_edit(
        self, relative_file_path: str, line: int, column: int, new_name: str
    ) -> ls_types.WorkspaceEdit | None:
        # It is asked only for what the analyser does not rename, such as a namespace. It would break the imports.
        raise NotImplementedError("Mago cannot rename this safely, so nothing was changed. Move each class instead.")
