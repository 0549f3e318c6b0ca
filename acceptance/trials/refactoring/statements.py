"""Statements that print a member's value, each with another way for the receiver to get its type."""

from collections.abc import Callable
from dataclasses import replace

from . import names
from .expressions import Scope, is_static
from .model import IMPLICIT, Member, Type
from .source import indent

type Form = Callable[[Scope, Type, Member], list[str]]


def echo(value: str) -> str:
    return f"echo {value}, ' ';"


def variable(scope: Scope) -> str:
    return scope.dice.choice([f"${word}" for word in names.WORDS if f"${word}" not in scope.variables])


def other_receiver(scope: Scope, holder: Type, member: Member) -> tuple[Type, Member]:
    """An unrelated type, with a member of the same name if there is one."""
    unrelated = [other for other in scope.world.receivers() if not other.is_a(holder)]
    pairs = [(other, found) for other in unrelated for found in scope.readable(other)]
    namesakes = [(other, found) for other, found in pairs if found.key == member.key]
    return scope.dice.choice(namesakes or pairs or [(holder, member)])


def direct(scope: Scope, holder: Type, member: Member) -> list[str]:
    return [echo(scope.to_string(scope.access_anyhow(holder, member), holder, member))]


def assigned(scope: Scope, holder: Type, member: Member) -> list[str]:
    name = variable(scope)
    lines = [f"{name} = {scope.object(holder)};"]
    is_plain_property = member.kind == "property" and member.signature.shape == "string" and not member.abstract
    if is_plain_property and member.storage != "virtual" and scope.dice.chance(0.5):
        lines.append(f"{scope.access(name, member)} {scope.dice.choice(['=', '.='])} {scope.dice.literal()};")
    return [*lines, echo(scope.read(name, holder, member))]


def reassigned(scope: Scope, holder: Type, member: Member) -> list[str]:
    name = variable(scope)
    lines = []
    for current, wanted in scope.dice.sample([(holder, member), other_receiver(scope, holder, member)], 2):
        lines += [f"{name} = {scope.object(current)};", echo(scope.read(name, current, wanted))]
    return lines


def branched(scope: Scope, holder: Type, member: Member) -> list[str]:
    name = variable(scope)
    condition = f"getenv('NEVER_SET') {scope.dice.choice(['===', '!=='])} false"
    first, second = scope.object(holder), scope.object(holder)
    use = echo(scope.read(name, holder, member))
    if scope.dice.chance(0.3):
        return [f"{name} = {condition} ? {first} : {second};", use]
    if scope.dice.chance(0.5):
        return [f"if ({condition}) {{", f"    {name} = {first};", "} else {", f"    {name} = {second};", "}", use]
    other, namesake = other_receiver(scope, holder, member)
    elsewhere = [f"{name} = {scope.object(other)};", echo(scope.read(name, other, namesake))]
    return [f"{name} = {first};", f"if ({condition}) {{", *indent(elsewhere), "} else {", f"    {use}", "}"]


def looped(scope: Scope, holder: Type, member: Member) -> list[str]:
    """The second round sees what the end of the first assigned."""
    name = variable(scope)
    body = [echo(scope.read(name, holder, member)), f"{name} = {scope.object(holder)};"]
    return [f"{name} = {scope.object(holder)};", "for ($round = 0; $round < 2; $round++) {", *indent(body), "}"]


def iterated(scope: Scope, holder: Type, member: Member) -> list[str]:
    dice, name = scope.dice, variable(scope)
    lines = []
    items = f"[{scope.object(holder)}, {scope.object(holder)}]"
    if dice.chance(0.5):
        annotation = dice.choice(["list<{}>", "{}[]", "array<int, {}>"]).format(scope.source.type(holder))
        lines = [f"/** @var {annotation} $items */", f"$items = {items};"]
        items = "$items"
    key = dice.choice(["", "$key => "])
    return [*lines, f"foreach ({items} as {key}{name}) {{", f"    {echo(scope.read(name, holder, member))}", "}"]


def iterated_result(scope: Scope, holder: Type, member: Member) -> list[str]:
    element = member.signature.result
    if element is None or member.signature.shape != "list" or not scope.readable(element):
        return iterated(scope, holder, member)
    name = variable(scope)
    use = echo(scope.read(name, element, scope.dice.choice(scope.readable(element))))
    return [f"foreach ({scope.access_anyhow(holder, member)} as {name}) {{", f"    {use}", "}"]


def through_closure(scope: Scope, holder: Type, member: Member) -> list[str]:
    name, argument = variable(scope), scope.object(holder)
    value = replace(scope, variables={}).read(name, holder, member)
    match scope.dice.randrange(4):
        case 0:
            return [echo(f"(fn ({scope.source.type(holder)} {name}) => {value})({argument})")]
        case 1:
            return [echo(f"implode(array_map(fn ({scope.source.type(holder)} {name}) => {value}, [{argument}]))")]
        case 2:
            head = f"$show = function ({scope.source.type(holder)} {name}): void {{"
            return [head, f"    {echo(value)}", "};", f"$show({argument});"]
        case _:
            head = f"$show = function () use ({name}): void {{"
            return [f"{name} = {argument};", head, f"    {echo(value)}", "};", "$show();"]


def narrowed(scope: Scope, holder: Type, member: Member) -> list[str]:
    name = variable(scope)
    other, _ = other_receiver(scope, holder, member)
    test = f"{name} instanceof {scope.source.type(holder)}"
    value = scope.read(name, holder, member)
    bodies = [
        [f"if ({test}) {{", f"    {echo(value)}", "}"],
        [f"if (!{test}) {{", "    continue;", "}", echo(value)],
        [echo(f"{test} ? {value} : '0'")],
        [echo(f"match (true) {{ {test} => {value}, default => '0' }}")],
    ]
    head = f"foreach ([{scope.object(other)}, {scope.object(holder)}] as {name}) {{"
    return [head, *indent(scope.dice.choice(bodies)), "}"]


def annotated(scope: Scope, holder: Type, member: Member) -> list[str]:
    name = variable(scope)
    return [
        f"/** @var {scope.source.type(holder)} {name} */",
        f"{name} = current([{scope.object(holder)}]);",
        echo(scope.read(name, holder, member)),
    ]


def nullsafe(scope: Scope, holder: Type, member: Member) -> list[str]:
    name = variable(scope)
    value = scope.to_string(scope.access(name, member, "?->"), holder, member)
    return [echo(f"(fn (?{scope.source.type(holder)} {name}) => {value})({scope.object(holder)})")]


def interpolated(scope: Scope, holder: Type, member: Member) -> list[str]:
    if is_static(member) or member.name in IMPLICIT or member.signature.shape != "string":
        return assigned(scope, holder, member)
    name = variable(scope)
    value = f"{name}->{scope.selector(member, static=False)}"
    if member.kind == "method" or scope.dice.chance(0.5):
        value = f"{{{value}}}"
    use = [echo(f'"<{value}>"')] if scope.dice.chance(0.7) else ["echo <<<TEXT", f"    <{value}>", "    TEXT;"]
    return [f"{name} = {scope.object(holder)};", *use]


def keeper(members: list[str], arguments: str = "") -> list[str]:
    """An object of a class whose members declare no types. No generated name is one of theirs."""
    return [f"$keeper = new class({arguments}) {{", *indent(members), "};"]


def kept_untyped(scope: Scope, holder: Type, member: Member) -> list[str]:
    """The type comes from what is assigned to a property, returned, or passed to a private method."""
    dice, inside = scope.dice, replace(scope, variables={})
    constructor = f"public function __construct({scope.source.type(holder)} $given)"
    match dice.randrange(4):
        case 0:
            members = [
                f"{dice.choice(['private', 'protected'])} $kept;",
                f"{constructor} {{ $this->kept {dice.choice(['=', '??='])} $given; }}",
                f"public function reveal() {{ return {inside.read('$this->kept', holder, member)}; }}",
            ]
            value = "$keeper->reveal()"
        case 1:
            members = [
                "private $kept = [];",
                f"{constructor} {{ {dice.choice(['$this->kept[] = $given', 'array_push($this->kept, $given)'])}; }}",
                f"public function reveal() {{ return {dice.choice(['end($this->kept)', '$this->kept[0]'])}; }}",
            ]
            value = scope.read("$keeper->reveal()", holder, member)
        case 2:
            members = [
                f"{constructor} {{ $this->reveal($given); }}",
                f"private function reveal($kept) {{ {echo(inside.read('$kept', holder, member))} }}",
            ]
            value = "''"
        case _:
            other, _ = other_receiver(scope, holder, member)
            members = [
                "private $kept;",
                f"{constructor} {{ $this->kept = [{inside.construct(other)}, $given]; }}",
                "public function reveal() { [, $second] = $this->kept; return $second; }",
            ]
            value = scope.read("$keeper->reveal()", holder, member)
    return [*keeper(members, scope.object(holder)), echo(value)]


def overwritten(scope: Scope, holder: Type, member: Member) -> list[str]:
    """An untyped property gets an object of an unrelated class, by a way that is easy to miss."""
    other = scope.dice.choice(union_partners(scope, holder, member))
    inside = replace(scope, variables={})
    replacement = inside.construct(other)
    visibility, method, statement = scope.dice.choice(
        [
            ("public", "", f"$keeper->swapped = {replacement};"),
            ("private", "public function put($given) { $this->swapped = $given; }", f"$keeper->put({replacement});"),
            (
                "private",
                "public function put($key, $given) { $this->$key = $given; }",
                f"$keeper->put('swapped', {replacement});",
            ),
            (
                "private",
                f"public function put() {{ $alias = &$this->swapped; $alias = {replacement}; }}",
                "$keeper->put();",
            ),
            ("private", "", f"(new \\ReflectionProperty($keeper, 'swapped'))->setValue($keeper, {replacement});"),
            ("private", "", f"(function () {{ $this->swapped = {replacement}; }})->call($keeper);"),
        ]
    )
    members = [
        f"{visibility} $swapped;",
        f"public function __construct() {{ $this->swapped = {inside.construct(holder)}; }}",
        f"public function reveal() {{ return {inside.read('$this->swapped', holder, member)}; }}",
        *filter(None, [method]),
    ]
    return [*keeper(members), echo("$keeper->reveal()"), statement, echo("$keeper->reveal()")]


def union_partners(scope: Scope, holder: Type, member: Member) -> list[Type]:
    """The unrelated types whose own member of that name can be used in the same way."""
    return [
        other
        for other in scope.world.receivers()
        for found in scope.readable(other)
        if (found.key, found.signature) == (member.key, member.signature) and found is not member
        if not other.is_a(holder) and not holder.is_a(other) and member.signature.shape != "static"
    ]


def union_typed(scope: Scope, holder: Type, member: Member) -> list[str]:
    other = scope.dice.choice(union_partners(scope, holder, member))
    name = variable(scope)
    union = f"{scope.source.type(holder)}|{scope.source.type(other)}"
    closure = f"fn ({union} {name}) => {scope.read(name, holder, member)}"
    return [echo(f"implode(array_map({closure}, [{scope.object(holder)}, {scope.object(other)}]))")]


def untyped(scope: Scope, holder: Type, member: Member) -> list[str]:
    name = variable(scope)
    return [f"$show = fn ({name}) => {scope.read(name, holder, member)};", echo(f"$show({scope.object(holder)})")]


def computed(scope: Scope, holder: Type, member: Member) -> list[str]:
    name = variable(scope)
    text = scope.dice.choice([f"'{member.name}'", f"'{member.name[:2]}' . '{member.name[2:]}'"])
    call = f"({scope.arguments(member)})" if member.kind == "method" else ""
    value = scope.to_string(f"{name}->$chosen{call}", holder, member)
    return [f"{name} = {scope.object(holder)};", f"$chosen = {text};", echo(value)]


TYPED_FORMS: dict[Form, float] = {
    direct: 5,
    assigned: 3,
    reassigned: 1.5,
    branched: 1,
    looped: 0.7,
    iterated_result: 1.5,
    through_closure: 3,
    narrowed: 1.2,
    annotated: 1,
    nullsafe: 0.7,
    interpolated: 1.5,
    kept_untyped: 2.5,
}


def use_member(scope: Scope, holder: Type, member: Member) -> list[str]:
    if is_static(member) and scope.dice.chance(0.85):
        return direct(scope, holder, member)
    if member.signature.shape == "list" and scope.dice.chance(0.5):
        return iterated_result(scope, holder, member)
    return scope.dice.weighted(TYPED_FORMS)(scope, holder, member)


def use_loosely(scope: Scope) -> list[str]:
    """A use that the declared types do not tie to one member."""
    pairs = [(holder, member) for holder in scope.world.receivers() for member in scope.readable(holder)]
    pairs = [(holder, member) for holder, member in pairs if not is_static(member) and member.name not in IMPLICIT]
    if not pairs:
        return []
    shared = [pair for pair in pairs if union_partners(scope, *pair)]
    if shared and scope.dice.chance(0.5):
        return scope.dice.choice([union_typed, overwritten])(scope, *scope.dice.choice(shared))
    form = scope.dice.choice([untyped, computed])
    return form(scope, *scope.dice.choice(pairs))


def use_global(scope: Scope, member: Member) -> list[str]:
    return [echo(scope.to_string(scope.access_global(member), None, member))]


def use_own(scope: Scope, owner: Type, member: Member) -> list[str]:
    """A use from inside the type, where private and protected members are in reach."""
    dice = scope.dice
    if not is_static(member):
        return [echo(scope.read("$this", owner, member))]
    late = member.visibility != "private" and member.kind != "case" and dice.chance(0.6)
    value = f"{'static' if late else 'self'}::{scope.selector(member, static=True)}"
    return [echo(scope.to_string(value, owner, member))]


def own_members(scope: Scope, owner: Type) -> list[Member]:
    table = owner.table()
    hosts = [host for host in scope.world.types + scope.world.anonymous if owner in host.traits]
    if hosts:
        # A trait may rely on what all its users have, without declaring it.
        for key, member in hosts[0].table().items():
            offers = [host.table().get(key) for host in hosts]
            agreed = all(offer and offer.signature == member.signature for offer in offers)
            if agreed and not is_static(member) and member.name not in IMPLICIT and scope.dice.chance(0.3):
                table.setdefault(key, member)
    members = [member for member in table.values() if scope.may_use(member)]
    # `new static` fails when a static call came in through an abstract class.
    if not all(relative.concrete for relative in scope.world.family(owner)):
        members = [found for found in members if not (found.signature.static and found.signature.shape == "static")]
    return [member for member in members if scope.has_this or is_static(member)]


def use_anything(scope: Scope) -> list[str]:
    dice, world = scope.dice, scope.world
    functions_and_constants = [member for member in world.globals if scope.may_use(member)]
    if functions_and_constants and dice.chance(0.35):
        return use_global(scope, dice.choice(functions_and_constants))
    pairs = [(holder, member) for holder in world.receivers() for member in scope.readable(holder)]
    return use_member(scope, *dice.choice(pairs)) if pairs else []
