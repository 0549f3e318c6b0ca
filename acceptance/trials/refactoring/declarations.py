"""Writes types, members and functions as PHP."""

from .expressions import Scope
from .model import IMPLICIT, Member, Signature, Type
from .source import Source, indent
from .statements import echo, own_members, use_anything, use_own


def type_lines(source: Source, declared: Type) -> list[str]:
    world = source.world
    lines = []
    if any(other.attribute is declared for other in world.types):
        lines.append("#[\\Attribute]")
    if attribute := declared.attribute:
        lines.append(f"#[{source.type(attribute)}({Scope(source).constructor_arguments(attribute.parameters())})]")
    head = f"{declared.kind} {declared.name}" + (": string" if declared.backed else "")
    if declared.abstract:
        head = f"abstract {head}"
    elif declared.kind == "class" and world.family(declared) == [declared] and source.dice.chance(0.3):
        head = f"final {head}"
    return [*lines, head + heritage(source, declared), "{", *type_body(source, declared), "}"]


def heritage(source: Source, declared: Type) -> str:
    interfaces = [source.type(interface) for interface in declared.interfaces]
    implicit = [IMPLICIT[member.name] for member in declared.members if member.name in IMPLICIT]
    interfaces += [f"\\{method.interface}" for method in implicit if method.interface]
    text = f" extends {source.type(declared.parent)}" if declared.parent else ""
    if interfaces:
        text += f" {'extends' if declared.kind == 'interface' else 'implements'} {', '.join(interfaces)}"
    return text


def type_body(source: Source, declared: Type) -> list[str]:
    blocks = [trait_use(source, declared)]
    blocks += [constant(source, declared, found) for found in declared.members if found.kind in ("case", "constant")]
    properties = [member for member in declared.members if member.kind == "property"]
    blocks += [property_lines(source, declared, member) for member in properties if member.storage != "promoted"]
    blocks.append(constructor(source, declared))
    blocks += [method(source, declared, member) for member in declared.members if member.kind == "method"]
    return indent(join_blocks(blocks))


def join_blocks(blocks: list[list[str]]) -> list[str]:
    return [line for block in blocks if block for line in ["", *block]][1:]


def trait_use(source: Source, declared: Type) -> list[str]:
    if not declared.traits:
        return []
    rules = []
    for name, winner in declared.preferred.items():
        losers = [trait for trait in declared.traits if trait is not winner and ("method", name) in trait.table()]
        rules.append(f"{source.type(winner)}::{name} insteadof {', '.join(map(source.type, losers))};")
    for alias in declared.aliases:
        ambiguous = sum(("method", alias.original) in trait.table() for trait in declared.traits) > 1
        qualifier = f"{source.type(alias.trait)}::" if ambiguous or source.dice.chance(0.5) else ""
        original = alias.trait.table()["method", alias.original]
        visibility = "" if original.visibility == alias.member.visibility else f"{alias.member.visibility} "
        rules.append(f"{qualifier}{alias.original} as {visibility}{alias.member.name};")
    head = f"use {', '.join(map(source.type, declared.traits))}"
    return [f"{head} {{", *indent(rules), "}"] if rules else [f"{head};"]


def constant_expression(source: Source, owner: Type) -> str:
    dice = source.dice
    if dice.chance(0.8):
        return dice.literal()
    earlier = [other for other in source.world.usable() if other.order < owner.order and other.kind != "trait"]
    holders: list[tuple[Type | None, Member]] = [(None, member) for member in source.world.globals]
    holders += [(other, member) for other in earlier for member in Scope(source).readable(other)]
    constants = [(holder, member) for holder, member in holders if member.kind == "constant" and not member.unused]
    if not constants:
        return dice.literal()
    holder, member = dice.choice(constants)
    reference = f"{source.type(holder)}::{member.name}" if holder else source.global_name(member)
    return f"{reference} . {dice.literal()}"


def constant(source: Source, owner: Type, member: Member) -> list[str]:
    if member.kind == "case":
        return [f"case {member.name} = {source.dice.literal()};" if owner.backed else f"case {member.name};"]
    visibility = "" if member.visibility == "public" and source.dice.chance(0.4) else f"{member.visibility} "
    return [f"{visibility}const {member.name} = {constant_expression(source, owner)};"]


def result_types(source: Source, signature: Signature) -> tuple[str, str]:
    """The native type and the docblock's, either of which may be empty."""
    if signature.result is None:
        written: str = signature.shape
    elif signature.shape == "list":
        annotation = source.dice.choice(["list<{}>", "{}[]", "array<int, {}>"]).format(source.type(signature.result))
        return ("" if signature.docblock_only else "array"), annotation
    elif signature.shape == "nullable":
        written = source.dice.choice(["?{}", "{}|null"]).format(source.type(signature.result))
    else:
        written = source.type(signature.result)
    return ("", written) if signature.docblock_only else (written, "")


def initial_value(source: Source, owner: Type, signature: Signature) -> str:
    if signature.result is None:
        return constant_expression(source, owner)
    made = Scope(source).construct(signature.result, before=owner.order)
    return f"[{made}]" if signature.shape == "list" else made


def docblock(tags: list[str]) -> list[str]:
    if len(tags) > 1:
        return ["/**", *(f" * {tag}" for tag in tags), " */"]
    return [f"/** {tag} */" for tag in tags]


def words(*parts: str) -> str:
    return " ".join(part for part in parts if part)


def property_lines(source: Source, owner: Type, member: Member) -> list[str]:
    dice = source.dice
    native, annotation = result_types(source, member.signature)
    lines = docblock([f"@var {annotation}"] if annotation else [])
    head = words(member.visibility, "static" if member.signature.static else "", native, f"${member.name}")
    if member.abstract:
        return [*lines, f"{head} {{ get; }}"]
    if member.storage == "assigned":
        return [*lines, f"{head};"]
    value = initial_value(source, owner, member.signature)
    if member.storage == "virtual":
        return [*lines, f"{head} {{", f"    get => {value};", "}"]
    if member.storage == "hooked":
        hooks = [f"get => $this->{member.name} . {dice.literal()};"]
        if dice.chance(0.5):
            hooks += ["set {", f"    $this->{member.name} = $value . {dice.literal()};", "}"]
        return [*lines, f"{head} = {value} {{", *indent(hooks), "}"]
    return [*lines, f"{head} = {value};"]


def constructor(source: Source, owner: Type) -> list[str]:
    if owner.constructor is None:
        return []
    dice = source.dice
    tags, parameters, body = [], [], []
    for parameter in owner.constructor:
        native, annotation = result_types(source, parameter.signature)
        if annotation:
            tags.append(f"@param {annotation} ${parameter.name}")
        modifiers = parameter.visibility if parameter in owner.members else ""
        if modifiers == "private" and native and dice.chance(0.5):
            modifiers += " readonly"
        default = initial_value(source, owner, parameter.signature)
        parameters.append(f"{words(modifiers, native, f'${parameter.name}')} = {default}")
        if parameter in owner.members and not parameter.unused and dice.chance(0.2):
            # A promoted property is also a local variable.
            body.append(
                echo(f"${parameter.name}" if parameter.signature.shape == "string" else f"(int) !${parameter.name}")
            )
    if owner.parent and owner.parent.has_constructor():
        body.append(f"parent::__construct({parent_arguments(source, owner, owner.parent)});")
    for member in owner.members:
        if member.storage == "assigned":
            body.append(f"$this->{member.name} = {initial_value(source, owner, member.signature)};")
    if len(parameters) > 1 or (parameters and dice.chance(0.4)):
        head = ["public function __construct(", *indent([f"{parameter}," for parameter in parameters]), ") {"]
    else:
        head = [f"public function __construct({''.join(parameters)})", "{"]
    return [*docblock(tags), *head, *indent(body), "}"]


def parent_arguments(source: Source, owner: Type, parent: Type) -> str:
    arguments = []
    for parameter in parent.parameters():
        if parameter in owner.parameters():
            arguments.append(f"{parameter.name}: ${parameter.name}")
        elif source.dice.chance(0.6):
            arguments.append(f"{parameter.name}: {initial_value(source, owner, parameter.signature)}")
    return ", ".join(arguments)


def function_head(source: Source, member: Member) -> tuple[list[str], str]:
    """The docblock, and the declaration from `function` to the return type."""
    signature = member.signature
    native, annotation = result_types(source, signature)
    tags, parameter = [], ""
    if signature.parameter:
        parameter = f"{source.type(signature.parameter.type)} ${signature.parameter.name}"
        if signature.docblock_only:
            tags.append(f"@param {parameter}")
            parameter = f"${signature.parameter.name}"
    if annotation:
        tags.append(f"@return {annotation}")
    return docblock(tags), f"function {member.name}({parameter})" + (f": {native}" if native else "")


def method(source: Source, owner: Type, member: Member) -> list[str]:
    dice = source.dice
    if implicit := IMPLICIT.get(member.name):
        value = implicit.value.format(dice.number())
        statement = f"{value};" if value.startswith("yield") else f"return {value};"
        return [f"public function {member.name}(): {implicit.returns}", "{", f"    {statement}", "}"]
    lines, head = function_head(source, member)
    head = words(member.visibility, "static" if member.signature.static else "", head)
    if any(member.key in interface.table() for interface in owner.interfaces) and dice.chance(0.2):
        lines.append("#[\\Override]")
    if member.abstract:
        return [*lines, f"{head};" if owner.kind == "interface" else f"abstract {head};"]
    return [*lines, head, "{", *indent(function_body(source, owner, member)), "}"]


def global_lines(source: Source, member: Member) -> list[str]:
    if member.kind == "constant":
        return [f"const {member.name} = {source.dice.literal()};"]
    lines, head = function_head(source, member)
    return [*lines, head, "{", *indent(function_body(source, None, member)), "}"]


def function_body(source: Source, owner: Type | None, member: Member) -> list[str]:
    dice, signature = source.dice, member.signature
    scope = Scope(source, source.world.rank(member.name), owner, has_this=owner is not None and not signature.static)
    if signature.shape != "string":
        # The object alone would not tell which function returned it.
        return [echo(dice.literal()), f"return {returned_object(scope, signature)};"]
    lines = []
    if parameter := signature.parameter:
        scope.variables[f"${parameter.name}"] = parameter.type
        if readable := scope.readable(parameter.type):
            lines.append(echo(scope.read(f"${parameter.name}", parameter.type, dice.choice(readable))))
    if owner:
        for own in own_members(scope, owner):
            if dice.chance(0.25 if own.visibility == "public" else 0.85):
                lines += use_own(scope, owner, own)
        overridden = owner.parent.table().get(member.key) if owner.parent else None
        if overridden and not overridden.abstract and overridden.visibility != "private" and dice.chance(0.6):
            lines.append(echo(f"parent::{scope.selector(overridden, static=True)}"))
    if dice.chance(0.35):
        lines += use_anything(scope)
    return [*lines, f"return {dice.literal()};"]


def returned_object(scope: Scope, signature: Signature) -> str:
    if signature.result:
        made = scope.construct(signature.result)
        return f"[{made}]" if signature.shape == "list" else made
    if scope.owner and scope.owner.kind == "class" and (signature.static or scope.dice.chance(0.6)):
        return scope.new_static(scope.owner)
    return "$this"
