"""One PHP file: the many ways to spell a name in it, and the imports that they need."""

from dataclasses import dataclass

from . import names
from .dice import Dice
from .model import Member, Type, World


@dataclass(frozen=True)
class Import:
    # "", "function " or "const ", as written after `use`.
    keyword: str
    target: str
    alias: str

    def clause(self, prefix: str = "") -> str:
        renamed = self.target.rpartition("\\")[2] != self.alias
        return self.target.removeprefix(prefix) + (f" as {self.alias}" if renamed else "")


def indent(lines: list[str]) -> list[str]:
    return [f"    {line}" if line else line for line in lines]


def keyword_of(member: Member) -> str:
    return "function " if member.kind == "function" else "const "


class Source:
    def __init__(self, dice: Dice, world: World, namespace: str) -> None:
        self.dice = dice
        self.world = world
        self.namespace = namespace
        self.imports: list[Import] = []
        self.meanings: dict[tuple[str, str], str] = {}
        self.spellings: dict[tuple[str, str], str] = {}

    def claim(self, keyword: str, short: str, target: str) -> bool:
        """Fixes what a short name means in this file, unless it already means something else."""
        return self.meanings.setdefault((keyword, short.lower()), target) == target

    def type(self, declared: Type) -> str:
        return self.in_any_case(self.spell("", declared.namespace, declared.name))

    def global_name(self, member: Member) -> str:
        spelling = self.spell(keyword_of(member), member.namespace, member.name)
        return self.in_any_case(spelling) if member.kind == "function" else spelling

    def in_any_case(self, spelling: str) -> str:
        qualifier, separator, short = spelling.rpartition("\\")
        return qualifier + separator + self.dice.any_case(short)

    def spell(self, keyword: str, namespace: str, name: str) -> str:
        key = (keyword, names.qualify(namespace, name))
        if key not in self.spellings or self.dice.chance(0.15):
            self.spellings[key] = self.new_spelling(keyword, namespace, name)
        return self.spellings[key]

    def new_spelling(self, keyword: str, namespace: str, name: str) -> str:
        dice, target = self.dice, names.qualify(namespace, name)
        if dice.chance(0.1):
            return "\\" + target
        if namespace == self.namespace and dice.chance(0.05):
            return "namespace\\" + name
        if self.needs_no_import(namespace, name) and dice.chance(0.9) and self.claim(keyword, name, target):
            return name
        if namespace and dice.chance(0.2) and (qualifier := self.qualifier(namespace)):
            return f"{qualifier}\\{name}"
        if namespace != self.namespace and dice.chance(0.8) and self.add_import(keyword, target, name):
            return name
        pool = {"": names.TYPE_NAMES, "function ": names.WORDS, "const ": names.pool("constant")}[keyword]
        alias = dice.choice([dice.choice(pool), f"My{name}"])
        if alias != name and self.add_import(keyword, target, alias):
            return alias
        return "\\" + target

    def needs_no_import(self, namespace: str, name: str) -> bool:
        if namespace == self.namespace:
            return True
        # Functions and constants fall back to the global namespace, and no type is declared there.
        shadowed = any((other.namespace, other.name) == (self.namespace, name) for other in self.world.globals)
        return not namespace and not shadowed

    def qualifier(self, namespace: str) -> str | None:
        """A namespace, relative to this file's or through an import."""
        prefix = names.qualify(self.namespace, "")
        if namespace.startswith(prefix):
            relative = namespace.removeprefix(prefix)
            first = relative.partition("\\")[0]
            return relative if self.claim("", first, prefix + first) else None
        last = namespace.rpartition("\\")[2]
        return last if self.add_import("", namespace, last) else None

    def add_import(self, keyword: str, target: str, alias: str) -> bool:
        if (keyword, alias.lower()) not in self.meanings:
            self.imports.append(Import(keyword, target, alias))
        return self.claim(keyword, alias, target)

    def import_lines(self) -> list[str]:
        dice = self.dice
        grouped = [entry for entry in self.imports if entry.target.startswith("App\\") and dice.chance(0.35)]
        lines = [f"use {entry.keyword}{entry.clause()};" for entry in self.imports if entry not in grouped]
        if not grouped:
            return lines
        prefix = "App\\Model\\" if all(entry.target.startswith("App\\Model\\") for entry in grouped) else "App\\"
        if len({entry.keyword for entry in grouped}) == 1:
            keyword, clauses = grouped[0].keyword, [entry.clause(prefix) for entry in grouped]
        else:
            keyword, clauses = "", [entry.keyword + entry.clause(prefix) for entry in grouped]
        if dice.chance(0.3):
            return [*lines, f"use {keyword}{prefix}{{", *indent([f"{clause}," for clause in clauses]), "};"]
        return [*lines, f"use {keyword}{prefix}{{{', '.join(clauses)}}};"]

    def text(self, body: list[str], *, may_use_braces: bool = True) -> str:
        head = ["<?php", ""]
        if self.dice.chance(0.4):
            head += ["declare(strict_types=1);", ""]
        if imports := self.import_lines():
            body = [*imports, "", *body]
        if self.namespace and may_use_braces and self.dice.chance(0.07):
            body = [f"namespace {self.namespace} {{", *indent(body), "}"]
        elif self.namespace:
            body = [f"namespace {self.namespace};", "", *body]
        return "\n".join(head + body) + "\n"
