"""A namespace's move: the PHP index's plan, Composer's prefixes, and what else may name it."""

import json
import os
import re
from collections.abc import Iterator
from pathlib import PurePosixPath

from ...backends import symfony_index
from ...backends.php_index import Prefix
from ...editing.plan import Plan, refusal
from ...session import Session
from ...text import Document, Edit
from . import mentions, php
from .findings import Doubt, Proposal, Rank, in_line, unread

_MOST_LISTED = 20


def propose(session: Session, plan: Plan, old: str, new: str) -> Proposal:
    old, new = old.strip("\\"), new.strip("\\")
    rewritten = session.index.rewrite("move_namespace", old=old, new=new)
    documents = php.Documents(plan, rewritten["digests"])
    edits = documents.edits(rewritten["edits"])
    for prefix in rewritten["prefixes"]:
        manifest = plan.read(prefix["manifest"])
        edits.setdefault(manifest, []).extend(_prefix_edits(manifest, prefix))
    doubts = documents.doubts(rewritten["uncertain"]) + list(_default_route_names(plan, old))
    doubts += [unread(path, reason) for path, reason in session.sources.unlisted.items()]
    folders = _folders(rewritten["moves"], old)
    inside = tuple(f"{folder}/" for folder in folders)
    staying = [path for path in session.sources.stamps if path.startswith(inside) and path not in rewritten["moves"]]
    other_files = set(mentions.other_files(session.sources))
    # A bundle's templates and configuration are found from where its class is.
    needed = [path for path in staying if path in other_files and not os.path.basename(path).startswith(".")]
    doubts += [unread(path, "it stays in the old folder, and a moved class may look for it") for path in needed]
    notes = rewritten["notes"]
    if others := sorted(path for path in set(staying).difference(needed) if not session.sources.is_php(path)):
        notes.append(f"These stay in the old folder: {', '.join(others[:_MOST_LISTED])}.")
    words = {old.rpartition("\\")[2], *(part for folder in folders for part in folder.split("/")[1:])}
    for path in other_files:
        content = session.sources.read(path) or b""
        if b"\0" not in content and any(word.encode() in content for word in words):
            doubts += _mentions(plan.read(path), old, new, folders, staying)
    return Proposal(edits, rewritten["moves"], doubts, notes)


def _prefix_edits(manifest: Document, prefix: Prefix) -> list[Edit]:
    old_key, new_key = (json.dumps(name, ensure_ascii=False) for name in (prefix["old"], prefix["new"]))
    keys = re.finditer(rf"{re.escape(old_key)}(?=\s*:)", manifest.text)
    edits = [Edit(*key.span(), new_key) for key in keys]
    if not edits:
        raise refusal(f"`{manifest.path}` spells the prefix `{prefix['old']}` in a way that cannot be rewritten")
    return edits


def _folders(moves: dict[str, str], old: str) -> dict[str, str]:
    """From each folder that stands for the old namespace to the one that stands for the new."""
    last_part = old.rpartition("\\")[2]
    folders = {}
    for old_path, new_path in moves.items():
        above, separator, inside = f"/{old_path}".rpartition(f"/{last_part}/")
        if separator and new_path.endswith(f"/{inside}"):
            folders[f"{above}/{last_part}".lstrip("/")] = new_path.removesuffix(f"/{inside}")
    return folders


def _mentions(document: Document, old: str, new: str, folders: dict[str, str], staying: list[str]) -> Iterator[Doubt]:
    qualified = r"\\{1,2}".join(map(re.escape, old.split("\\")))
    # A namespace of one part is a word like any other, unless a backslash follows it.
    ending = r"(?!\w)" if "\\" in old else r"(?=\\)"
    for match in re.finditer(rf"(?<!\w)(?<!\w\\)(?<!\w\\\\){qualified}{ending}", document.text):
        is_escaped = "\\\\" in document.text[match.start() : match.end() + 2]
        replacement = new.replace("\\", "\\\\") if is_escaped else new
        yield Doubt(Rank.STRING, document, *match.span(), "configuration or a template may name it", replacement)
    for old_folder, new_folder in folders.items():
        # Configuration names a folder from its own application, which may lie below the project.
        shared = os.path.commonpath([os.path.dirname(os.path.dirname(old_folder)), new_folder, document.path])
        above = f"{shared}/" if shared else ""
        for match in re.finditer(rf"(?<![\w-]){re.escape(old_folder.removeprefix(above))}(?![\w.-])", document.text):
            if any(document.text.startswith(path.removeprefix(above), match.start()) for path in staying):
                continue
            yield Doubt(
                Rank.STRING, document, *match.span(), "a path may name its folder", new_folder.removeprefix(above)
            )
        # Routes, entities and services are loaded by folder.
        for parent in map(str, PurePosixPath(old_folder).parents):
            if parent == "." or new_folder.startswith(f"{parent}/"):
                break
            whole_folder = rf"(?<![\w-]){re.escape(parent.removeprefix(above))}(?=/?(?:['\"*{{<\s]|$))"
            for match in re.finditer(whole_folder, document.text):
                reason = f"the files leave this folder for `{new_folder}`"
                yield Doubt(Rank.CONVENTION, document, *match.span(), reason)


def _default_route_names(plan: Plan, old: str) -> Iterator[Doubt]:
    """Symfony names a route after its controller, with the namespace, unless the attribute gives a name."""
    derived_start = old.lower().replace("\\", "_").replace("_controller", "").replace("bundle", "")
    for route in symfony_index.ask(plan.root, "routes")["results"]:
        is_moved = (route.get("controller") or "").startswith(f"{old}\\")
        if is_moved and route["name"].startswith(derived_start):
            document = plan.read(route["file"])
            is_spelled = re.search(r"\bname\b", document.line(route["line"] - 1)) or route["name"] in document.text
            if not is_spelled:
                reason = f"the route's name `{route['name']}` changes with the namespace"
                yield in_line(Rank.CONVENTION, document, route["line"], reason)
