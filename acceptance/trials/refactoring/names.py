"""The names that programs and trials draw from. The pools are small, so that names collide."""

from typing import Literal

type Kind = Literal["class", "interface", "trait", "enum", "method", "property", "constant", "case", "function"]

CLASS_LIKE = ("class", "interface", "trait", "enum")
WORDS = ("area", "size", "limit", "label", "slug", "total", "depth")
# `Model` is also a namespace, and `Label` also a member.
TYPE_NAMES = ("Box", "Shape", "Suit", "Node", "Card", "Model", "Label")
CASE_NAMES = ("Club", "Heart", "Box", "Size", "TOTAL")
NAMESPACES = ("App", "App\\Model", "App\\Util", "App\\Model\\Deep")


def pool(kind: Kind) -> tuple[str, ...]:
    if kind in CLASS_LIKE:
        return TYPE_NAMES
    if kind == "case":
        return CASE_NAMES
    if kind == "constant":
        return tuple(word.upper() for word in WORDS)
    return WORDS


def fresh(kind: Kind) -> str:
    """A name that no program holds, and hardly any library."""
    if kind in CLASS_LIKE or kind == "case":
        return "QuokkaAnew"
    if kind == "constant":
        return "QUOKKA_ANEW"
    return "quokkaAnew"


def qualify(namespace: str, name: str) -> str:
    return f"{namespace}\\{name}" if namespace else name
