"""PHP's own spellings of a symbol, such as `App\\Shop\\Lamp::light`, as Serena's name paths."""

import re
from dataclasses import dataclass

_NAMESPACE = re.compile(r"\bnamespace\s+([\w\\]*)\s*[;{]")


@dataclass(frozen=True)
class PhpName:
    # To be tried in turn: `Lamp/watts` can be a method, a constant or a property.
    name_paths: list[str]
    # `None` if the name does not say.
    namespace: str | None

    @staticmethod
    def parse(pattern: str) -> "PhpName":
        with_slashes = pattern.removesuffix("()").replace("::", "/")
        owner, *members = with_slashes.strip("/").split("/")
        namespace, separator, short = owner.rpartition("\\")
        name_paths = ["/".join([short, *members])]
        if members and not members[-1].startswith("$"):
            name_paths.append("/".join([short, *members[:-1], f"${members[-1]}"]))
        return PhpName(name_paths, namespace.lstrip("\\") if separator else None)

    def is_in_namespace(self, code_before: str) -> bool:
        """Whether a declaration after this much of its file is in the name's namespace."""
        if self.namespace is None:
            return True
        namespaces: list[str] = _NAMESPACE.findall(code_before)
        current = namespaces[-1] if namespaces else ""
        return current.lower() == self.namespace.lower()
