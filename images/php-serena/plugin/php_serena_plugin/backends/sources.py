"""The project's files as the language servers see them, and telling those when the files change."""

import contextlib
import os
from pathlib import Path
from typing import cast

from serena.project import Project
from solidlsp.ls import SolidLanguageServer
from solidlsp.lsp_protocol_handler.lsp_types import FileChangeType, FileEvent

from ..files import SLACK_NANOSECONDS, Files, Stamp, stamp_of
from .analyser import Analyser
from .servers import Server

# These decide what the language servers index. A change to one starts them anew.
_SETTINGS = (".gitignore", "composer.json", "installed.json", ".phpantom.toml", "tsconfig.json", "jsconfig.json")
# By a manifest's name, what an install of its packages changes. That starts them anew too.
_INSTALLED = {"composer.json": "vendor/composer/installed.json", "package.json": "node_modules"}

# A settings file's content, or the stamp of one that is too large to keep.
type _Settings = dict[str, bytes | Stamp | None]


class Sources(Files):
    def __init__(self, project: Project, analyser: Analyser, started: int) -> None:
        super().__init__(project.project_root, analyser.listing)
        self.project = project
        self._served: dict[tuple[str, str], bool] = {}
        self._settings = self._settings_of(self.scan())
        # The PHP server has been reading since `started`, and may have seen a newer file before it changed.
        settled = started - SLACK_NANOSECONDS
        self._announced = {path: stamp for path, stamp in self.stamps.items() if stamp.changed < settled}

    def synchronise(self) -> None:
        stamps = self.scan()
        settings = self._settings_of(stamps)
        if settings != self._settings:
            self._served.clear()
            self.project.create_language_server_manager()
            self._settings = settings
        elif stamps is not self._announced:
            self._announce(stamps)
        self._announced = stamps
        self.is_fresh = True

    def _announce(self, stamps: dict[str, Stamp]) -> None:
        events = [self._event(path, FileChangeType.Deleted) for path in self._announced.keys() - stamps.keys()]
        for path, stamp in stamps.items():
            if (earlier := self._announced.get(path)) != stamp:
                events.append(self._event(path, FileChangeType.Changed if earlier else FileChangeType.Created))
        for server in self.servers() if events else []:
            server.announce(events)

    def is_ignored(self, path: str, is_in_walk: bool) -> bool:
        """What does not exist is not ignored. A loop of edits names known files, and so needs no scan for each."""
        if is_in_walk and not self.is_fresh:
            self.synchronise()
        if self.has(path) or not os.path.lexists(f"{self.root}/{path}"):
            return False
        if not self.is_fresh:
            self.scan()
        return not self.has(path)

    def _event(self, path: str, kind: FileChangeType) -> FileEvent:
        return {"uri": Path(self.root, path).as_uri(), "type": kind}

    def _settings_of(self, stamps: dict[str, Stamp]) -> _Settings:
        settings: _Settings = {path: self.read(path) for path in stamps if path.endswith(_SETTINGS)}
        for manifest in (path for path in stamps if path.endswith(tuple(_INSTALLED))):
            folder, name = os.path.split(manifest)
            if name not in _INSTALLED:
                continue
            installed = os.path.join(self.root, folder, _INSTALLED[name])
            with contextlib.suppress(OSError):
                settings[installed] = stamp_of(os.stat(installed))
        return settings

    def servers(self) -> list[Server]:
        running = self.project.get_language_server_manager_or_raise().iter_language_servers()
        # `registration` has replaced every server that the launcher offers.
        return cast(list[Server], list(running))

    def served_by(self, server: SolidLanguageServer) -> list[str]:
        """The files that a search through `server` covers, in order."""
        is_relevant = server.get_source_fn_matcher().is_relevant_filename

        def is_served(path: str) -> bool:
            key = (server.language_id, path)
            if key not in self._served:
                folders = path.split("/")[:-1]
                self._served[key] = is_relevant(path) and not any(map(server.is_ignored_dirname, folders))
            return self._served[key]

        served = set(filter(is_served, self.stamps))
        if server.language_id == "php":
            served |= self.also_php & self.stamps.keys()
        return sorted(served)
