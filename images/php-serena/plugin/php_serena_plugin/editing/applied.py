"""What the session remembers of a rename, to tell later what merely follows from it and what it has left."""

from dataclasses import dataclass

from ..mcp.reply import UncertainPlace


@dataclass(frozen=True)
class LeftPlace:
    place: UncertainPlace
    # Whether it spells the old name, in a file that has to do with the symbol.
    is_likely: bool


@dataclass(frozen=True)
class AppliedRename:
    old_name: str
    # From each name that it replaced to the new one, such as `getPrice` to `getCost`.
    spellings: dict[str, str]
    # From each old path to the new.
    moves: dict[str, str]
    # The files that it wrote, by their new paths.
    paths: frozenset[str]
    left: list[LeftPlace]
