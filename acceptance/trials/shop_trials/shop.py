"""The shop's own files, and what Symfony does with them."""

import difflib
import json
import re
import subprocess
from pathlib import Path

type Snapshot = dict[Path, bytes]

ORACLE = Path(__file__).parent.parent / "oracle" / "shop.php"
OWN_FOLDERS = ("config", "public", "src", "templates", "translations")
# What a rename adds to a name, also as Symfony derives ids and labels from it. browser.php has the same.
SUFFIX = re.compile(r"[_ ]?zq\d+", re.IGNORECASE)
# No rename may show in the database.
EXACT_AREAS = ("schema", "rows")
MUST_BE_EMPTY = ("missing translations", "unvisited routes")
QUOTED_CHARACTERS = 300


def snapshot() -> Snapshot:
    return {path: path.read_bytes() for folder in OWN_FOLDERS for path in Path(folder).rglob("*") if path.is_file()}


def restore(wanted: Snapshot) -> None:
    """Touches only the files that differ."""
    present = snapshot()
    for path in present.keys() - wanted.keys():
        path.unlink()
    for path, content in wanted.items():
        if present.get(path) != content:
            path.write_bytes(content)


class Oracle:
    """Remembers what the shop does now, and objects to anything else."""

    def __init__(self) -> None:
        run = self._run()
        if run.returncode != 0:
            raise RuntimeError(f"the shop fails before any edit: {run.stdout}{run.stderr}")
        self._baseline: dict[str, list[str]] = json.loads(run.stdout)
        for area in MUST_BE_EMPTY:
            if self._baseline[area]:
                raise RuntimeError(f"the shop has {area} before any edit: {self._baseline[area]}")

    def objection(self) -> str | None:
        run = self._run()
        if run.returncode != 0:
            return _brief(run.stdout + run.stderr)
        for area, entries in json.loads(run.stdout).items():
            before, after = "\n".join(self._baseline[area]), "\n".join(entries)
            if area not in EXACT_AREAS:
                after = SUFFIX.sub("", after)
            if after != before:
                return f"{area}: {_first_difference(before, after)}"
        return None

    @staticmethod
    def _run() -> subprocess.CompletedProcess[str]:
        # The server's own stdin carries its protocol.
        return subprocess.run(["php", ORACLE], stdin=subprocess.DEVNULL, capture_output=True, text=True)


def _first_difference(before: str, after: str) -> str:
    old, new = before.split(), after.split()
    changes = (change for change in difflib.SequenceMatcher(None, old, new).get_opcodes() if change[0] != "equal")
    for _, old_start, old_end, new_start, new_end in changes:
        return f"`{_brief(' '.join(old[old_start:old_end]))}` became `{_brief(' '.join(new[new_start:new_end]))}`"
    return "the white space differs"


def _brief(text: str) -> str:
    return " ".join(text.split())[:QUOTED_CHARACTERS]
