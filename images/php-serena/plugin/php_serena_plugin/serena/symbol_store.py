"""Each file's symbols under `--cache-dir`, named by the file's content, so that an entry cannot be stale."""

import contextlib
import hashlib
import json
import os
from pathlib import Path
from typing import Any

folder: Path | None = None


def key(server: str, relative_path: str, content: str) -> str:
    # The ending decides how the text is parsed.
    ending = Path(relative_path).suffix
    identity = f"{server}\0{ending}\0{content}".encode(errors="replace")
    return hashlib.sha256(identity).hexdigest()


def has(key: str) -> bool:
    return read(key) is not None


def read(key: str) -> Any:
    try:
        return json.loads((folder / key).read_bytes()) if folder else None
    except (OSError, ValueError):
        return None


def write(key: str, symbols: Any) -> None:
    # A cache that cannot be written costs only time.
    with contextlib.suppress(OSError):
        if folder:
            (folder / "new").write_text(json.dumps(symbols, separators=(",", ":")))
            os.replace(folder / "new", folder / key)


def keep_only(keys: set[str]) -> None:
    """Raises unless every one of `keys` is stored."""
    # A folder is a language server's own index.
    stored = {entry.name for entry in os.scandir(folder) if not entry.is_dir()} if folder else set()
    if missing := keys - stored:
        raise OSError(f"the symbols of {len(missing)} files could not be written to the cache")
    for name in stored - keys:
        os.remove(f"{folder}/{name}")
