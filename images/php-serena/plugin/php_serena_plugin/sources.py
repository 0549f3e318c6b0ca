"""The project's files, and telling the language servers when they change."""

import contextlib
import os
from pathlib import Path
from typing import NamedTuple

from serena.project import Project
from solidlsp.ls import SolidLanguageServer
from solidlsp.lsp_protocol_handler.lsp_types import FileChangeType, FileEvent

from .editing import staging
from .text import read_bytes

# These decide what the language servers index. A change to one starts them anew.
_SETTINGS = (".gitignore", "composer.json", "installed.json", ".phpantom.toml", "tsconfig.json", "jsconfig.json")
PHP_ENDINGS = (".php", ".phtml", ".inc")
SCRIPT_ENDINGS = (".js", ".jsx", ".mjs", ".cjs", ".ts", ".tsx", ".mts", ".cts")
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
        self.root = project.project_root
        self.is_fresh = False
        # How often a change of settings has started the servers anew.
        self.generation = 0
        # The folders that cannot be listed, and what has a source's name and is no file. Each with the reason.
        self.unlisted: dict[str, str] = {}
        self._ignored: dict[tuple[str, bool], bool] = {}
        self._served: dict[tuple[str, str], bool] = {}
        # PHP outside `.php` and `.phtml` files, as the PHP index has found it.
        self.also_php: set[str] = set()
        self.files = self.scan()
        self._settings = self._settings_of(self.files)
        # The PHP server has been reading since `started`, and may have seen these before they changed.
        self.files = {path: it for path, it in self.files.items() if it.changed < started - SLACK_NANOSECONDS}

    def scan(self) -> dict[str, Stamp]:
        """Every regular file that is not ignored."""
        found: dict[str, Stamp] = {}
        folders, self.unlisted = [""], {}
        while folders:
            folder = folders.pop()
            try:
                self._scan_folder(folder, found, folders)
            except (FileNotFoundError, NotADirectoryError):
                pass
            except OSError as error:
                self.unlisted[folder] = f"it cannot be listed: {error.strerror}"
        return found

    def _scan_folder(self, folder: str, found: dict[str, Stamp], folders: list[str]) -> None:
        with os.scandir(f"{self.root}/{folder}") as entries:
            for entry in entries:
                path, is_folder = folder + entry.name, entry.is_dir(follow_symlinks=False)
                if self._is_ignored(path, not is_folder):
                    continue
                if is_folder:
                    if entry.name != "node_modules" and not entry.name.startswith(staging.PREFIX):
                        folders.append(f"{path}/")
                elif not (path.isascii() or _is_utf8(path)):
                    if path.endswith(PHP_ENDINGS + SCRIPT_ENDINGS):
                        self.unlisted[path] = "its name is not UTF-8"
                elif entry.is_file(follow_symlinks=False):
                    try:
                        found[path] = stamp_of(entry.stat(follow_symlinks=False))
                    except FileNotFoundError:
                        continue
                elif path.endswith(PHP_ENDINGS + SCRIPT_ENDINGS) and not entry.is_symlink():
                    self.unlisted[path] = "it is not a regular file"

    def synchronise(self) -> None:
        """Does nothing if it has run since the cell began or last wrote."""
        if self.is_fresh:
            return
        files = self.scan()
        if files == self.files and self._settings_of(files) == self._settings:
            self.is_fresh = True
            return
        servers = self.servers()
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
            self.generation += 1
        else:
            events = [self._event(path, FileChangeType.Deleted) for path in self.files.keys() - files.keys()]
            for path, _ in files.items() - self.files.items():
                events.append(
                    self._event(path, FileChangeType.Changed if path in self.files else FileChangeType.Created)
                )
            for server in servers:
                server.server.notify.did_change_watched_files({"changes": events})
        self.files, self.is_fresh = files, True

    def servers(self) -> list[SolidLanguageServer]:
        return list(self.project.get_language_server_manager_or_raise().iter_language_servers())

    def served_by(self, server: SolidLanguageServer) -> list[str]:
        """The files that a search through `server` covers, in order."""
        matches = server.get_source_fn_matcher().is_relevant_filename

        def is_served(path: str) -> bool:
            key = (server.language_id, path)
            if key not in self._served:
                self._served[key] = matches(path) and not any(map(server.is_ignored_dirname, path.split("/")[:-1]))
            return self._served[key]

        more = self.also_php if server.language_id == "php" else set()
        return sorted({*filter(is_served, self.files), *(more & self.files.keys())})

    def is_php(self, path: str) -> bool:
        return path.endswith(PHP_ENDINGS) or path in self.also_php

    def is_dependency(self, path: str) -> bool:
        """A folder called `vendor` can also be the project's own, such as `templates/vendor`."""
        if "vendor/" not in path and "node_modules/" not in path:
            return False
        folders = path.split("/")[:-1]
        for depth, name in enumerate(folders):
            beside = os.path.join(self.root, *folders[:depth])
            is_composers = depth == 0 or any(
                os.path.exists(f"{beside}/{it}") for it in ("composer.json", "vendor/composer")
            )
            if name == "node_modules" or (name == "vendor" and is_composers):
                return True
        return False

    def read(self, path: str) -> bytes | None:
        """`None` if it cannot be read. One that has gone since the scan is empty."""
        try:
            return read_bytes(f"{self.root}/{path}")
        except FileNotFoundError:
            return b""
        except OSError:
            return None

    def _is_ignored(self, path: str, is_file: bool) -> bool:
        known = self._ignored.get((path, is_file))
        if known is None:
            known = self._ignored[path, is_file] = self.project.is_ignored_path(path, is_file=is_file)
        return known

    def _settings_of(self, files: dict[str, Stamp]) -> dict[str, bytes | Stamp | None]:
        settings: dict[str, bytes | Stamp | None] = {
            path: self.read(path) for path in files if path.endswith(_SETTINGS)
        }
        for path in [path for path in settings if os.path.basename(path) == "composer.json"]:
            installed = os.path.join(self.root, os.path.dirname(path), "vendor/composer/installed.json")
            with contextlib.suppress(OSError):
                settings[installed] = stamp_of(os.stat(installed))
        return settings

    def _event(self, path: str, kind: FileChangeType) -> FileEvent:
        return {"uri": Path(self.root, path).as_uri(), "type": kind}


def _is_utf8(path: str) -> bool:
    """Python stands a lone surrogate in for each byte of a name that is not."""
    return not any("\udc80" <= letter <= "\udcff" for letter in path)
