"""What a reply adds about a symbol's uses by convention."""

from typing import Any

from . import symfony_index


def on_unused(root: str, name_path: str, path: str) -> str | None:
    """What to say of a symbol that has no explicit reference, if it has other uses."""
    uses = _uses(root, name_path, path)
    if not uses:
        return None
    certain = [use for use in uses if not use.get("possible")]
    first = certain[0] if certain else uses[0]
    how = "is" if certain else "may be"
    return (
        f"`{name_path}` has no explicit reference, but {how} used by convention: {first['kind']}, at "
        f"{first['file']}:{first['line']}. `s.symfony.usages({name_path!r}, {path!r})` lists every use."
    )


def _uses(root: str, name_path: str, path: str) -> list[dict[str, Any]]:
    try:
        return list(symfony_index.ask(root, "usages", name=name_path, path=path)["results"])
    except (OSError, RuntimeError, ValueError) as error:
        # The operation itself does not need the index, and must not seem to have been checked.
        return [{"kind": f"unknown, as the index failed ({error})", "file": path, "line": 1, "possible": True}]
