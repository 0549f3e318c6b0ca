"""Asks TypeScript's own parser about one JavaScript or TypeScript file. `scripts.cjs` answers."""

from pathlib import Path
from typing import Literal, TypedDict

from .programs import Program

NODE = "/opt/node/bin/node"
MODULES = "/opt/typescript/node_modules"

_parser = Program("TypeScript's parser", [NODE, str(Path(__file__).with_suffix(".cjs")), f"{MODULES}/typescript"])


class Declaration(TypedDict):
    """Its numbers are indexes into the text, in the order in which they come."""

    start: int
    # After its JSDoc, after its decorators, after `export default`, and after `const`.
    code_start: int
    modifiers_start: int
    keyword_start: int
    name_start: int
    # Before and after its semicolon.
    name_end: int
    end: int
    shared_item: tuple[int, int] | None
    is_in_list: bool
    is_member: bool
    fills_file: bool
    parts_neighbours: bool
    is_default_export: bool
    # The enum, or the variable with the object, that it is a member of.
    owner: str | None
    is_owner_exported: bool
    is_called_implicitly: bool
    # The package of a base class that may use it.
    base_package: str | None
    # Why else deleting it could change what the program does, though nothing names it.
    obstacles: list[str]


class Occurrence(TypedDict):
    start: int
    kind: Literal["property", "string", "variable"]


class RenamedFile(TypedDict):
    path: str
    before: str
    after: str
    # Where the rename has written the new name.
    starts: list[int]


def first_error(path: str, text: str) -> str | None:
    error: str | None = _parser.ask({"question": "firstError", "path": path, "text": text})
    return error


def declaration(path: str, text: str, name_start: int) -> Declaration | None:
    found: Declaration | None = _parser.ask(
        {"question": "declaration", "path": path, "text": text, "index": name_start}
    )
    return found


def occurrences(path: str, text: str, name: str) -> list[Occurrence]:
    """Those in code that declare nothing."""
    found: list[Occurrence] = _parser.ask({"question": "occurrences", "path": path, "text": text, "name": name})
    return found


def whole_reads(path: str, text: str, name: str) -> list[int]:
    """Where the members of the variable or enum `name` are listed, copied, or reached by a computed name."""
    found: list[int] = _parser.ask({"question": "wholeReads", "path": path, "text": text, "name": name})
    return found


def declared_names(path: str, code: str, are_members: bool) -> list[str]:
    text = f"class _ {{\n{code}\n}}" if are_members else code
    found: list[str] = _parser.ask({"question": "declaredNames", "path": path, "text": text, "areMembers": are_members})
    return found


def conflict(files: list[RenamedFile], new_name: str) -> str | None:
    """The absolute path of a file in which the new name already means something else."""
    path: str | None = _parser.ask({"question": "conflict", "files": files, "name": new_name})
    return path
