"""Tells a file that was moved from one that is gone and another that is new."""

import os


class Moves:
    def __init__(self, root: str) -> None:
        self._root = root
        # Each old and new path of the session.
        self._known: set[tuple[str, str]] = set()
        # From each file that this cell has moved to where it was before the cell.
        self._origins: dict[str, str] = {}

    def record(self, moves: dict[str, str]) -> None:
        """From each old path to the new."""
        origins = {new: self._origins.pop(old, old) for old, new in moves.items()}
        self._origins |= origins
        self._known |= {*moves.items(), *((old, new) for new, old in origins.items())}

    def undone(self, restored: list[str]) -> list[str]:
        """Records the moves that `undo` has made, and gives its files as a reply lists them."""
        present = set(filter(self._exists, restored))
        gone = set(restored) - present
        origins = {old: new for old, new in sorted(self._known) if old in present and new in gone}
        self.record({new: old for old, new in origins.items()})
        return self._marked(restored, origins)

    def end_cell(self, changed: list[str]) -> list[str]:
        """The cell's files as a reply lists them."""
        origins, self._origins = self._origins, {}
        return self._marked(changed, origins)

    def _marked(self, paths: list[str], origins: dict[str, str]) -> list[str]:
        listed = set(paths)
        moved = {new: old for new, old in origins.items() if new != old and {old, new} <= listed}
        vacated = {old for old in moved.values() if not self._exists(old)}
        return [f"{moved[path]} -> {path}" if path in moved else path for path in paths if path not in vacated]

    def _exists(self, path: str) -> bool:
        return os.path.lexists(f"{self._root}/{path}")
