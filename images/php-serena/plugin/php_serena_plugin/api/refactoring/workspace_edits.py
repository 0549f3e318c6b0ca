"""Turns a language server's rename into edits of a plan."""

import os
from typing import Any

from solidlsp.ls_utils import PathUtils

from ...editing.plan import Plan, refusal
from ...files import Files, stamp_of
from ...text import Document, Edit


def relative_path(plan: Plan, uri: str) -> str:
    return os.path.relpath(PathUtils.uri_to_path(uri), plan.root)


def text_edits(files: Files, plan: Plan, workspace_edit: Any) -> dict[Document, list[Edit]]:
    by_uri = list(workspace_edit.get("changes", {}).items())
    for change in workspace_edit.get("documentChanges", []):
        if "edits" in change:
            by_uri.append((change["textDocument"]["uri"], change["edits"]))
    edits: dict[Document, list[Edit]] = {}
    for uri, server_edits in by_uri:
        path = relative_path(plan, uri)
        if path.startswith("../") or files.is_dependency(path):
            raise refusal(f"the name is fixed by a dependency: `{path}` has it too")
        path = plan.real_path(path)
        # An ignored file is a copy or a product of the sources.
        if path not in files.stamps:
            continue
        document = plan.read(path)
        if stamp_of(os.stat(f"{plan.root}/{path}")) != files.stamps[path]:
            raise refusal(f"`{path}` has changed since it was read")
        for server_edit in server_edits:
            edits.setdefault(document, []).append(_convert(document, server_edit))
    # A file with two paths is listed twice.
    return {document: list(dict.fromkeys(repeated)) for document, repeated in edits.items()}


def _convert(document: Document, server_edit: Any) -> Edit:
    start, end = server_edit["range"]["start"], server_edit["range"]["end"]
    return Edit(
        document.at_position(start["line"], start["character"]),
        document.at_position(end["line"], end["character"]),
        server_edit["newText"],
    )


def moves(plan: Plan, workspace_edit: Any) -> list[tuple[str, str]]:
    """Each file's old and new path. A folder that moves stands for its files."""
    found = []
    for change in workspace_edit.get("documentChanges", []):
        if "edits" in change:
            continue
        if change.get("kind") != "rename":
            raise refusal(f"the language server asks to {change.get('kind')} a file, which a rename may not do")
        old, new = relative_path(plan, change["oldUri"]), relative_path(plan, change["newUri"])
        for folder, _, names in os.walk(f"{plan.root}/{old}"):
            inner = [os.path.relpath(f"{folder}/{name}", f"{plan.root}/{old}") for name in names]
            found += [(f"{old}/{path}", f"{new}/{path}") for path in inner]
        if os.path.isfile(f"{plan.root}/{old}"):
            found.append((old, new))
    return found
