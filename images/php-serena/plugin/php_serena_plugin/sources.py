"""The project's files, and telling the language servers when they change."""

import contextlib
import os
from pathlib import Path
from typing import NamedTuple

from serena.project import Project
from solidlsp.ls import SolidLanguageServer
from solidlsp.lsp_protocol_handler.lsp_types import FileChangeType, FileEvent

# These decide what the language servers index. A change to one starts them anew.
_SETTINGS = (".gitignore", "composer.json", "installed.json", ".phpantom.toml", "tsconfig.json", "jsconfig.json")
# File times are coarser than the clock.
SLACK_NANOSECONDS = 50_000_000


class Stamp(NamedTuple):
    """Unlike the modification time alone, this also differs for a file that was replaced by an older one."""

    inode: int
    size: int
    modified: int
    changed: int


def stamp_of(status: os.stat_result) -> Stamp:
    return Stamp(status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns)


class Sources:
    def __init__(self, project: Project, started: int) -> None:
        self.project = project
        self.is_fresh = False
        self._ignored: dict[tuple[str, bool], bool] = {}
        self._served: dict[tuple[str, str], bool] = {}
        self.files = self.scan()
        self._settings = self._settings_of(self.files)
        # The PHP server has been reading since `started`, and may have seen these before they changed.
        self.files = {path: it for path, it in self.files.items() if it.changed < started - SLACK_NANOSECONDS}

    def scan(self) -> dict[str, Stamp]:
        """Every regular file that is not ignored."""
        found, folders = {}, [""]
        while folders:
            folder = folders.pop()
            with contextlib.suppress(OSError), os.scandir(f"{self.project.project_root}/{folder}") as entries:
                for entry in entries:
                    path, is_file = folder + entry.name, entry.is_file(follow_symlinks=False)
                    if self._is_ignored(path, is_file):
                        continue
                    if is_file:
                        with contextlib.suppress(FileNotFoundError):
                            found[path] = stamp_of(entry.stat(follow_symlinks=False))
                    elif entry.is_dir(follow_symlinks=False) and entry.name != "node_modules":
                        folders.append(f"{path}/")
        return found

    def synchronise(self) -> None:
        """Does nothing if it has run since the cell began or last wrote."""
        if self.is_fresh:
            return
        files = self.scan()
        servers = list(self.project.get_language_server_manager_or_raise().iter_language_servers())
        changed = {path for path, _ in files.items() ^ self.files.items()}
        is_behind = any(
            not getattr(server, "follows_changes", True)
            and any(map(server.get_source_fn_matcher().is_relevant_filename, changed))
            for server in servers
        )
        if is_behind or self._settings_of(files) != self._settings:
            self.project._gather_ignorespec()
            self._ignored.clear()
            self._served.clear()
            files = self.scan()
            self.project.create_language_server_manager()
            self._settings = self._settings_of(files)
        elif changed:
            events = [self._event(path, FileChangeType.Deleted) for path in self.files.keys() - files.keys()]
            for path, _ in files.items() - self.files.items():
                events.append(
                    self._event(path, FileChangeType.Changed if path in self.files else FileChangeType.Created)
                )
            for server in servers:
                server.server.notify.did_change_watched_files({"changes": events})
        self.files, self.is_fresh = files, True

    def served_by(self, server: SolidLanguageServer) -> list[str]:
        """The files that a search through `server` covers, in order."""
        matches = server.get_source_fn_matcher().is_relevant_filename

        def is_served(path: str) -> bool:
            key = (server.language_id, path)
            if key not in self._served:
                self._served[key] = matches(path) and not any(map(server.is_ignored_dirname, path.split("/")[:-1]))
            return self._served[key]

        return sorted(filter(is_served, self.files))

    def read(self, path: str) -> bytes:
        try:
            with open(f"{self.project.project_root}/{path}", "rb", buffering=0) as file:
                return file.readall()
        except FileNotFoundError:
            return b""

    def _is_ignored(self, path: str, is_file: bool) -> bool:
        known = self._ignored.get((path, is_file))
        if known is None:
            known = self._ignored[path, is_file] = self.project.is_ignored_path(path, is_file=is_file)
        return known

    def _settings_of(self, files: dict[str, Stamp]) -> dict[str, bytes | Stamp]:
        settings: dict[str, bytes | Stamp] = {path: self.read(path) for path in files if path.endswith(_SETTINGS)}
        for path in [path for path in settings if os.path.basename(path) == "composer.json"]:
            installed = os.path.join(self.project.project_root, os.path.dirname(path), "vendor/composer/installed.json")
            with contextlib.suppress(OSError):
                settings[installed] = stamp_of(os.stat(installed))
        return settings

    def _event(self, path: str, kind: FileChangeType) -> FileEvent:
        return {"uri": Path(self.project.project_root, path).as_uri(), "type": kind}
