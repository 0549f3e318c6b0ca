"""Expressions that yield an object of a wanted type, or the value of a member."""

from dataclasses import dataclass, field

from . import names
from .dice import Dice
from .model import IMPLICIT, Member, Type, World
from .source import Source

CHAIN_DEPTH = 2


@dataclass
class Scope:
    """A body or a script, with what it may call and the objects that it has at hand."""

    source: Source
    rank: int = len(names.WORDS)
    owner: Type | None = None
    has_this: bool = False
    variables: dict[str, Type] = field(default_factory=dict)

    @property
    def dice(self) -> Dice:
        return self.source.dice

    @property
    def world(self) -> World:
        return self.source.world

    def may_use(self, member: Member) -> bool:
        # Functions that return an object only construct it, and so call nothing.
        return not member.unused and (not is_string_function(member) or self.world.rank(member.name) < self.rank)

    def readable(self, receiver: Type) -> list[Member]:
        """The public members that `read` can turn into a string."""
        members = receiver.table().values()
        return [member for member in members if member.visibility == "public" and self.may_use(member)]

    def construct(self, wanted: Type, before: int | None = None) -> str:
        """An object made without running any method but constructors, of a type whose order is below `before`."""
        candidates = self.world.implementations(wanted)
        chosen = self.dice.choice([found for found in candidates if before is None or found.order < before])
        if chosen.kind == "enum":
            cases = [member for member in chosen.members if member.kind == "case" and not member.unused]
            return f"{self.source.type(chosen)}::{self.dice.choice(cases).name}"
        return f"new {self.source.type(chosen)}({self.constructor_arguments(chosen.parameters())})"

    def constructor_arguments(self, parameters: list[Member]) -> str:
        dice = self.dice
        strings = [parameter for parameter in parameters if parameter.signature.shape == "string"]
        arguments = []
        if strings and strings[0] is parameters[0] and dice.chance(0.2):
            arguments.append(dice.literal())
            strings.pop(0)
        dice.shuffle(strings)
        arguments += [f"{found.name}: {dice.literal()}" for found in strings if not found.unused and dice.chance(0.6)]
        return ", ".join(arguments)

    def new_static(self, owner: Type) -> str:
        """Names only the parameters that the constructor of every subclass has too."""
        shared = owner.parameters()
        for subclass in self.world.family(owner):
            offered = {(parameter.name, parameter.signature) for parameter in subclass.parameters()}
            shared = [parameter for parameter in shared if (parameter.name, parameter.signature) in offered]
        named = [f"{found.name}: {self.dice.literal()}" for found in shared if found.signature.shape == "string"]
        return f"new static({', '.join(named)})"

    def object(self, wanted: Type, depth: int = CHAIN_DEPTH) -> str:
        """An expression of the wanted type, which `->` can follow."""
        dice = self.dice
        at_hand = [name for name, known in self.variables.items() if known.is_a(wanted)]
        if at_hand and (not wanted.name or dice.chance(0.7)):
            return dice.choice(at_hand)
        if depth > 0 and dice.chance(0.6) and (link := self.link_to(wanted, depth - 1)):
            return link
        made = self.construct(wanted)
        return f"({made})" if made.startswith("new ") and dice.chance(0.7) else made

    def link_to(self, wanted: Type, depth: int) -> str | None:
        """The wanted object as the result of a function, method or property."""
        links: list[tuple[Type | None, Member]] = [(None, found) for found in self.world.globals if not found.unused]
        links += [(holder, member) for holder in self.world.receivers() for member in self.readable(holder)]
        self.dice.shuffle(links)
        for holder, member in links:
            result = holder if member.signature.shape == "static" else member.signature.result
            if result is None or not result.is_a(wanted) or member.signature.shape == "nullable":
                continue
            link = self.access_global(member) if holder is None else self.access_anyhow(holder, member, depth)
            return link + ("[0]" if member.signature.shape == "list" else "")
        return None

    def arguments(self, member: Member) -> str:
        parameter = member.signature.parameter
        if parameter is None:
            return ""
        label = f"{parameter.name}: " if self.dice.chance(0.3) else ""
        return label + self.object(parameter.type, depth=0)

    def selector(self, member: Member, *, static: bool) -> str:
        """What follows `->` or `::`."""
        if member.kind == "method":
            return f"{self.dice.any_case(member.name)}({self.arguments(member)})"
        return f"${member.name}" if member.kind == "property" and static else member.name

    def access(self, receiver: str, member: Member, arrow: str = "->") -> str:
        if member.name in IMPLICIT:
            return IMPLICIT[member.name].trigger.format(receiver)
        if is_static(member):
            # `Suit::Club::LIMIT` is valid, but nobody writes it.
            receiver = receiver if receiver.startswith(("$", "(")) else f"({receiver})"
            return f"{receiver}::{self.selector(member, static=True)}"
        if is_string_function(member) and arrow == "->" and "?->" not in receiver and self.dice.chance(0.1):
            array = f"[{receiver}, '{self.dice.any_case(member.name)}']"
            return self.call(self.dice.choice([f"{receiver}->{member.name}(...)", array]), member)
        return f"{receiver}{arrow}{self.selector(member, static=False)}"

    def access_static(self, holder: Type, member: Member) -> str:
        dice = self.dice
        if not is_string_function(member) or dice.chance(0.55):
            return f"{self.source.type(holder)}::{self.selector(member, static=True)}"
        match dice.randrange(5):
            case 0:
                return self.call(f"{self.source.type(holder)}::{member.name}(...)", member)
            case 1:
                return self.call(f"[{self.source.type(holder)}::class, '{member.name}']", member)
            case 2:
                return self.call(f"[{self.quote(holder.full_name)}, '{member.name}']", member)
            case _:
                return self.call(self.quote(f"{holder.full_name}::{member.name}"), member)

    def access_anyhow(self, holder: Type, member: Member, depth: int = CHAIN_DEPTH) -> str:
        needs_instance = member.signature.shape == "static" and not holder.concrete
        if is_static(member) and holder.name and not needs_instance and self.dice.chance(0.9):
            return self.access_static(holder, member)
        return self.access(self.object(holder, depth), member)

    def access_global(self, member: Member) -> str:
        dice = self.dice
        if member.kind == "constant":
            return self.source.global_name(member)
        if is_string_function(member) and dice.chance(0.1):
            return self.call(f"{self.source.global_name(member)}(...)", member)
        if is_string_function(member) and dice.chance(0.12):
            return self.call(self.quote(names.qualify(member.namespace, member.name)), member)
        return f"{self.source.global_name(member)}({self.arguments(member)})"

    def call(self, callback: str, member: Member) -> str:
        parameter = member.signature.parameter
        if parameter is None:
            return self.dice.choice([f"call_user_func({callback})", f"({callback})()"])
        argument = self.object(parameter.type, depth=0)
        return self.dice.choice([f"call_user_func({callback}, {argument})", f"array_map({callback}, [{argument}])[0]"])

    def quote(self, name: str) -> str:
        name = self.dice.choice(["", "", "\\"]) + name
        escaped = name.replace("\\", "\\\\")
        return self.dice.choice([f"'{name}'", f"'{escaped}'", f'"{escaped}"'])

    def read(self, receiver: str, holder: Type, member: Member) -> str:
        return self.to_string(self.access(receiver, member), holder, member)

    def to_string(self, value: str, holder: Type | None, member: Member, depth: int = CHAIN_DEPTH) -> str:
        """Follows the value of a member on to something that can be printed."""
        dice, shape = self.dice, member.signature.shape
        if member.kind == "case" and holder:
            if holder.backed and dice.chance(0.6):
                return f"{value}->value"
            subject = value if holder.unused else self.object(holder, depth=0)
            return f"match ({subject}) {{ {value} => {dice.literal()}, default => '0' }}"
        result = holder if shape == "static" else member.signature.result
        if result is None:
            return value
        if shape == "list":
            value += "[0]"
        onward = [found for found in self.readable(result) if not is_static(found) and found.name not in IMPLICIT]
        if depth == 0 or not onward:
            return f"(int) is_object({value})"
        following = dice.choice(onward)
        value = self.access(value, following, "?->" if shape == "nullable" else "->")
        return self.to_string(value, result, following, depth - 1)


def is_static(member: Member) -> bool:
    return member.signature.static or member.kind in ("constant", "case")


def is_string_function(member: Member) -> bool:
    """Only these become callbacks: an object from one would be an untyped receiver, and those are to stay rare."""
    return member.kind in ("method", "function") and member.signature.shape == "string"
