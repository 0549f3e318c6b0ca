"""PHP's own spellings of a symbol, such as `App\\Shop\\Lamp::light`, as Serena's name paths."""

import re
from dataclasses import dataclass

_NAMESPACE = re.compile(r"\bnamespace\s+([\w\\]*)\s*[;{]")
# `Bell::ring($times)` is a parameter.
_IN_PARENTHESES = re.compile(r"\((\$\w+)\)$")


@dataclass(frozen=True)
class PhpName:
    # `None` if the name does not say.
    namespace: str | None
    # A class, a function or a constant, without its namespace.
    owner: str
    member: str | None

    @staticmethod
    def parse(pattern: str) -> "PhpName":
        with_slashes = _IN_PARENTHESES.sub(r"/\1", pattern).replace("()", "").replace("::", "/").replace("->", "/")
        qualified, _, member = with_slashes.strip("/").partition("/")
        # A name that was copied out of JSON has each backslash twice.
        namespace, separator, owner = qualified.replace("\\\\", "\\").rpartition("\\")
        return PhpName(namespace.lstrip("\\") if separator else None, owner, member or None)

    @property
    def name_paths(self) -> list[str]:
        """To be tried in turn: `Lamp/watts` can be a method, a constant or a property."""
        if self.member is None:
            return [self.owner]
        outer, _, last = f"{self.owner}/{self.member}".rpartition("/")
        return [f"{outer}/{last}"] if last.startswith("$") else [f"{outer}/{last}", f"{outer}/${last}"]

    def as_in_php(self) -> str:
        owner = self.owner if self.namespace is None else f"{self.namespace}\\{self.owner}"
        return f"{owner}::{self.member}" if self.member else owner

    def is_in(self, namespace: str) -> bool:
        return self.namespace is None or namespace.lower() == self.namespace.lower()


def namespace_after(code: str) -> str:
    """That of a declaration which follows this much of its file."""
    namespaces: list[str] = _NAMESPACE.findall(code)
    return namespaces[-1] if namespaces else ""
