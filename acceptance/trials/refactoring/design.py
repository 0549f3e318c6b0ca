"""Draws a random, valid set of declarations. Bodies come later, when every type is known."""

from dataclasses import replace

from . import names
from .dice import Dice
from .model import IMPLICIT, VISIBILITIES, Alias, Key, Member, Parameter, Shape, Signature, Storage, Type, World
from .names import Kind

UNUSED = 0.1


def design(dice: Dice, size: int) -> World:
    """A world with at least `size` types and members."""
    return Designer(dice).design(size)


class Designer:
    def __init__(self, dice: Dice) -> None:
        self.dice = dice
        self.world = World(dice.sample(names.WORDS, len(names.WORDS)))

    def design(self, size: int) -> World:
        dice, world = self.dice, self.world
        while sum(1 + len(declared.members) for declared in world.types) < size:
            world.types.append(self.named_type())
        for _ in range(dice.choice([0, 0, 1, 1, 2])):
            anonymous = Type("class", "", "", len(world.types))
            self.fill(anonymous)
            world.anonymous.append(anonymous)
        self.add_globals()
        self.add_attributes()
        return world

    def named_type(self) -> Type:
        dice, order = self.dice, len(self.world.types)
        # What others build on is of more use early.
        early = 4 if order < 3 else 0.7
        weights: dict[Kind, float] = {"class": 5, "interface": early, "trait": early * 0.8, "enum": 0.8}
        if sum(declared.kind == "trait" for declared in self.world.types) == 1:
            # `insteadof` needs a second one.
            weights["trait"] *= 2.5
        kind = dice.weighted(weights)
        taken = {(declared.namespace, declared.name) for declared in self.world.types}
        places = [(namespace, name) for namespace in names.NAMESPACES for name in names.TYPE_NAMES]
        namespace, name = dice.choice([place for place in places if place not in taken])
        declared = Type(kind, namespace, name, order, unused=dice.chance(UNUSED / 2))
        declared.abstract = kind == "class" and dice.chance(0.3 if order < 5 else 0.05)
        declared.backed = kind == "enum" and dice.chance(0.6)
        self.fill(declared)
        return declared

    def fill(self, declared: Type) -> None:
        dice = self.dice
        self.inherit(declared)
        self.adapt_traits(declared)
        if declared.kind == "enum":
            free = [name for name in names.CASE_NAMES if name != declared.name]
            free = [name for name in free if ("constant", name) not in declared.table()]
            for index, name in enumerate(dice.sample(free, dice.randint(1, 3))):
                declared.members.append(Member("case", name, unused=index > 0 and dice.chance(0.3)))
        for _ in range(dice.randint(1, 2 if declared.kind in ("interface", "enum") else 4)):
            self.add_member(declared)
        if declared.kind == "class" and dice.chance(0.2):
            declared.members.append(Member("method", dice.choice(list(IMPLICIT))))
        self.meet_requirements(declared)
        self.add_constructor(declared)

    def inherit(self, declared: Type) -> None:
        dice = self.dice
        candidates = self.world.usable()
        dice.shuffle(candidates)
        for candidate in candidates:
            if not can_inherit(declared, candidate):
                continue
            if candidate.kind == "class" and dice.chance(0.7 if candidate.abstract else 0.3):
                declared.parent = candidate
            elif candidate.kind == "interface" and dice.chance(0.3 if declared.kind == "interface" else 0.5):
                declared.interfaces.append(candidate)
            elif candidate.kind == "trait":
                first_trait = 0.15 if declared.kind == "trait" else 0.45
                if dice.chance(0.9 if declared.traits else first_trait):
                    declared.traits.append(candidate)

    def adapt_traits(self, declared: Type) -> None:
        dice, world = self.dice, self.world
        providers: dict[str, list[Type]] = {}
        for trait in declared.traits:
            for member in trait.table().values():
                if member.kind == "method" and not member.abstract:
                    providers.setdefault(member.name, []).append(trait)
        for name, traits in providers.items():
            if len(traits) > 1:
                declared.preferred[name] = dice.choice(traits)
            taken = {member.key for member in declared.declarations()}
            free = [word for word in world.call_order[world.rank(name) :] if ("method", word) not in taken]
            if free and dice.chance(0.7 if len(traits) > 1 else 0.2):
                trait = dice.choice(traits)
                original = trait.table()["method", name]
                visibility = dice.choice([original.visibility, "public"])
                alias = replace(original, name=dice.choice(free), visibility=visibility)
                declared.aliases.append(Alias(trait, name, alias))

    def add_member(self, declared: Type) -> None:
        dice = self.dice
        property_weight = {"enum": 0, "interface": 0.6, "trait": 1.5}.get(declared.kind, 4)
        weights: dict[Kind, float] = {"method": 5, "property": property_weight, "constant": 1.5}
        kind = dice.weighted(weights)
        name = self.member_name(declared, kind)
        key = (kind, name)
        # A type may not restate a property or a constant of its trait with another value.
        from_trait = kind != "method" and any(key in trait.table() for trait in declared.traits)
        if from_trait or any(member.key == key for member in declared.own()):
            return
        namesakes = [member for member in declared.declarations() if member.key == key]
        peers = [found for peer in self.peers(declared) for found in peer.members if found.key == key]
        if namesakes:
            signature = namesakes[0].signature
        elif peers and dice.chance(0.7):
            # Only then can one class have both, or one call reach both.
            signature = dice.choice(peers).signature
        else:
            signature = self.signature(declared, kind)
        member = Member(kind, name, signature, unused=dice.chance(UNUSED))
        if declared.kind == "interface":
            member.abstract = kind != "constant"
        else:
            openness = dice.weighted({0: 2, 1: 1, 2: 7})
            member.visibility = VISIBILITIES[max(openness, required_openness(declared, key))]
            may_be_abstract = kind == "method" and not namesakes and not signature.static and openness > 0
            member.abstract = may_be_abstract and not declared.concrete and dice.chance(0.3)
        member.storage = self.storage(declared, member)
        declared.members.append(member)

    def peers(self, declared: Type) -> list[Type]:
        return [peer for peer in self.world.types if peer.kind == declared.kind]

    def member_name(self, declared: Type, kind: Kind) -> str:
        """Often a name that is in use, to get overrides, private twins and clashes between interfaces or traits."""
        dice = self.dice
        inherited = declared.declarations()
        peers = [member for peer in self.peers(declared) for member in peer.members]
        private = [member for member in inherited if member.visibility == "private"]
        for members, probability in (
            (private, 0.5),
            (inherited, 0.25),
            (peers, 0.4 if declared.kind == "class" else 0.7),
        ):
            known = [member.name for member in members if member.kind == kind and member.name not in IMPLICIT]
            if known and dice.chance(probability):
                return dice.choice(known)
        return dice.choice(names.pool(kind))

    def signature(self, declared: Type | None, kind: Kind) -> Signature:
        dice, receivers = self.dice, self.world.receivers()
        if kind == "constant":
            return Signature()
        in_class = declared is not None and declared.kind == "class"
        static = declared is not None and declared.kind != "interface" and dice.chance(0.22)
        if kind == "method" and (in_class or not static) and dice.chance(0.3 if static else 0.12):
            return Signature(static, "static", docblock_only=dice.chance(0.25))
        may_hold_object = kind != "property" or (in_class and not static)
        if receivers and may_hold_object and dice.chance(0.33):
            shapes: dict[Shape, float] = {"object": 5, "nullable": 1.5, "list": 1.5}
            return Signature(static, dice.weighted(shapes), dice.choice(receivers), docblock_only=dice.chance(0.25))
        if receivers and kind != "property" and dice.chance(0.3):
            parameter = Parameter(dice.choice(names.WORDS), dice.choice(receivers))
            return Signature(static, parameter=parameter, docblock_only=dice.chance(0.25))
        return Signature(static)

    def storage(self, declared: Type, member: Member) -> Storage:
        if member.kind != "property" or member.signature.static or declared.kind == "interface":
            return "default"
        weights: dict[Storage, float] = {"virtual": 0.8}
        if member.signature.shape == "string":
            weights |= {"default": 3, "hooked": 0.8}
        if declared.kind == "class":
            weights |= {"promoted": 5, "assigned": 1.5}
        return self.dice.weighted(weights)

    def meet_requirements(self, declared: Type) -> None:
        """Declares what is still abstract, or less visible than a supertype demands."""
        for key, inherited in declared.table().items():
            required = required_openness(declared, key)
            if inherited.openness < required or (inherited.abstract and declared.concrete):
                member = Member(inherited.kind, inherited.name, inherited.signature, VISIBILITIES[required])
                member.storage = self.storage(declared, member)
                member.unused = self.dice.chance(UNUSED * 2)
                declared.members.append(member)

    def add_constructor(self, declared: Type) -> None:
        if not any(member.storage in ("promoted", "assigned") for member in declared.members):
            return
        parameters = [member for member in declared.members if member.storage == "promoted"]
        taken = {member.name for member in parameters}
        for inherited in declared.parameters():
            if inherited.name not in taken and self.dice.chance(0.6):
                parameters.append(inherited)
        declared.constructor = parameters

    def add_globals(self) -> None:
        dice = self.dice
        namespaces = dice.sample(["", "", *names.NAMESPACES], 2)
        kinds: list[Kind] = ["function", "constant", "function", "function", "constant"]
        for kind in kinds[: dice.randint(2, 5)]:
            known = [member.name for member in self.world.globals if member.kind == kind]
            name = dice.choice(known if known and dice.chance(0.4) else names.pool(kind))
            namespace = dice.choice(namespaces)
            if not any((other.namespace, other.name) == (namespace, name) for other in self.world.globals):
                member = Member(kind, name, self.signature(None, kind), unused=dice.chance(UNUSED), namespace=namespace)
                self.world.globals.append(member)

    def add_attributes(self) -> None:
        usable = self.world.usable()
        attributes = [candidate for candidate in usable if candidate.concrete and candidate.parameters()]
        for declared in usable:
            if attributes and self.dice.chance(0.08):
                declared.attribute = self.dice.choice(attributes)


def required_openness(declared: Type, key: Key) -> int:
    return max((member.openness for member in declared.declarations() if member.key == key), default=0)


def can_inherit(declared: Type, candidate: Type) -> bool:
    allowed = {
        "class": ("interface", "trait") if declared.parent else ("class", "interface", "trait"),
        "enum": ("interface", "trait"),
        "interface": ("interface",),
        "trait": ("trait",),
    }
    if candidate.kind not in allowed[declared.kind] or set(declared.ancestry()) & set(candidate.ancestry()):
        return False
    offered = candidate.declarations()
    if declared.kind == "enum" and any(member.kind == "property" for member in offered):
        return False
    with_traits = candidate.kind == "trait" or bool(declared.traits)
    for present in declared.declarations():
        for member in offered:
            if member.key != present.key:
                continue
            if member.signature != present.signature or member.kind == "constant":
                return False
            if member.kind == "property" and with_traits:
                return False
    return True
