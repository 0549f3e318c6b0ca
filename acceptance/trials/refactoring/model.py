"""What a program declares, and PHP's rules for which members a type ends up with."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Literal

from .names import Kind, qualify

type Key = tuple[str, str]
type Shape = Literal["string", "object", "nullable", "list", "static"]
type Storage = Literal["default", "promoted", "assigned", "hooked", "virtual"]

VISIBILITIES = ("private", "protected", "public")


@dataclass(frozen=True)
class Implicit:
    """A method that PHP calls without the program naming it."""

    interface: str | None
    returns: str
    value: str
    trigger: str


IMPLICIT = {
    "__toString": Implicit(None, "string", "'{}'", "(string) {}"),
    "__invoke": Implicit(None, "string", "'{}'", "({})()"),
    "count": Implicit("Countable", "int", "{}", "count({})"),
    "jsonSerialize": Implicit("JsonSerializable", "mixed", "{}", "json_encode({})"),
    "getIterator": Implicit("IteratorAggregate", "\\Generator", "yield {}", "implode(iterator_to_array({}))"),
}


@dataclass(frozen=True)
class Parameter:
    name: str
    type: Type


@dataclass(frozen=True)
class Signature:
    """Equal for all members of one name in a type's ancestry, which makes every override valid."""

    static: bool = False
    shape: Shape = "string"
    result: Type | None = None
    parameter: Parameter | None = None
    docblock_only: bool = False


@dataclass(eq=False)
class Member:
    """A member of a type, or else a function or constant of a namespace."""

    kind: Kind
    name: str
    signature: Signature = Signature()
    visibility: str = "public"
    abstract: bool = False
    storage: Storage = "default"
    unused: bool = False
    namespace: str = ""

    @property
    def key(self) -> Key:
        return ("constant" if self.kind == "case" else self.kind, self.name)

    @property
    def openness(self) -> int:
        return VISIBILITIES.index(self.visibility)


@dataclass(eq=False)
class Type:
    kind: Kind
    namespace: str
    name: str
    # Initialisers refer only to types of a lower order, so they cannot loop.
    order: int
    abstract: bool = False
    unused: bool = False
    backed: bool = False
    parent: Type | None = None
    interfaces: list[Type] = field(default_factory=list)
    traits: list[Type] = field(default_factory=list)
    members: list[Member] = field(default_factory=list)
    # A method's name, and the trait that provides it instead of the others.
    preferred: dict[str, Type] = field(default_factory=dict)
    aliases: list[Alias] = field(default_factory=list)
    # The constructor's parameters. Those that are not among the members are passed on to the parent's.
    constructor: list[Member] | None = None
    attribute: Type | None = None

    @property
    def full_name(self) -> str:
        return qualify(self.namespace, self.name)

    @property
    def path(self) -> str:
        return "src/" + self.full_name.removeprefix("App\\").replace("\\", "/") + ".php"

    @property
    def concrete(self) -> bool:
        return self.kind in ("class", "enum") and not self.abstract

    def supertypes(self) -> list[Type]:
        return ([self.parent] if self.parent else []) + self.traits + self.interfaces

    def ancestry(self) -> list[Type]:
        return [self, *(ancestor for supertype in self.supertypes() for ancestor in supertype.ancestry())]

    def is_a(self, other: Type) -> bool:
        return other in self.ancestry()

    def own(self) -> list[Member]:
        return self.members + [alias.member for alias in self.aliases]

    def declarations(self) -> list[Member]:
        """Every member in the ancestry, also the private and the overridden ones."""
        return [member for ancestor in self.ancestry() for member in ancestor.own()]

    def table(self) -> dict[Key, Member]:
        """What each name means inside this type."""
        table: dict[Key, Member] = {}
        if self.parent:
            table = {key: member for key, member in self.parent.table().items() if member.visibility != "private"}
        for trait in self.traits:
            for key, member in trait.table().items():
                if member.abstract:
                    table.setdefault(key, member)
                elif member.kind != "method" or self.preferred.get(member.name, trait) is trait:
                    table[key] = member
        for interface in self.interfaces:
            for key, member in interface.table().items():
                table.setdefault(key, member)
        return table | {member.key: member for member in self.own()}

    def parameters(self) -> list[Member]:
        """The parameters of the constructor that `new` runs."""
        if self.constructor is not None:
            return self.constructor
        return self.parent.parameters() if self.parent else []

    def has_constructor(self) -> bool:
        return any(ancestor.constructor is not None for ancestor in self.ancestry())


@dataclass
class Alias:
    trait: Type
    original: str
    member: Member


@dataclass
class World:
    # A body calls only names that come earlier here than its own, so no dispatch can recurse.
    call_order: list[str]
    types: list[Type] = field(default_factory=list)
    anonymous: list[Type] = field(default_factory=list)
    globals: list[Member] = field(default_factory=list)

    def rank(self, name: str) -> int:
        return self.call_order.index(name) if name in self.call_order else -1

    def usable(self) -> list[Type]:
        return [candidate for candidate in self.types if not candidate.unused]

    def implementations(self, wanted: Type) -> list[Type]:
        return [candidate for candidate in self.usable() if candidate.concrete and candidate.is_a(wanted)]

    def receivers(self) -> list[Type]:
        """The types that an expression can have."""
        return [found for found in self.usable() if found.kind != "trait" and self.implementations(found)]

    def family(self, root: Type) -> list[Type]:
        return [candidate for candidate in self.types + self.anonymous if candidate.is_a(root)]
