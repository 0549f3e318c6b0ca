"""Every file and link of the checkout, also those that are ignored or lie outside the project. Caches are left out."""

import contextlib
import os

from .editing import staging
from .files import Stamp, stamp_of

# `vendor/symfony/cache` is a package, so that name alone does not make a cache.
_CACHE_FOLDERS = ("/var/cache", "/app/cache", "/bootstrap/cache", "/storage/framework/cache")


class Checkout:
    """Paths are relative to the project's `root`, so those outside it start with `../`."""

    def __init__(self, workspace: str, root: str) -> None:
        self.workspace = workspace
        self._root = root
        self._before: dict[str, Stamp] | None = None

    def watch(self) -> None:
        """From now on, unless it is watched already."""
        if self._before is None:
            self._before = self._scan()

    def take_changes(self, keeps_watching: bool) -> set[str]:
        before = self._before
        after = self._scan() if before is not None or keeps_watching else {}
        self._before = after if keeps_watching else None
        if before is None:
            return set()
        return {path for path, stamp in after.items() if before.get(path) != stamp} | (before.keys() - after.keys())

    def _scan(self) -> dict[str, Stamp]:
        found: dict[str, Stamp] = {}
        pending = [(self.workspace, "")]
        while pending:
            folder, prefix = pending.pop()
            if f"{self._root}/".startswith(f"{folder}/"):
                prefix = "../" * self._root.removeprefix(folder).count("/")
            with contextlib.suppress(OSError):
                _scan_folder(folder, prefix, found, pending)
        return found


def _scan_folder(folder: str, prefix: str, found: dict[str, Stamp], pending: list[tuple[str, str]]) -> None:
    with os.scandir(folder) as entries:
        for entry in entries:
            if entry.name.startswith(".") and _is_left_out(entry.name):
                continue
            if not entry.is_dir(follow_symlinks=False):
                try:
                    found[prefix + entry.name] = stamp_of(entry.stat(follow_symlinks=False))
                except FileNotFoundError:
                    continue
            elif not entry.path.endswith(_CACHE_FOLDERS):
                pending.append((entry.path, f"{prefix}{entry.name}/"))


def _is_left_out(hidden_name: str) -> bool:
    """Tools call their caches `.cache`, `.phpunit.result.cache` or `.php-cs-fixer.cache`."""
    return hidden_name == ".git" or hidden_name.startswith(staging.PREFIX) or hidden_name.endswith("cache")
