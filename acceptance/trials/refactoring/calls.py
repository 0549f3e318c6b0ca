"""Programs that call one family of methods, a constructor and a function in every way that PHP has."""

from dataclasses import dataclass

from .dice import Dice
from .generator import COMPOSER_JSON, Program, Symbol
from .names import WORDS

# No body reads it, so it can be removed.
SPARE = "spare"
# This file lies beside the project, so a name that it spelled would be a possible use.
FUNCTION = "tune" + str(2)
CALLS_PER_CALLEE = 9
HELPERS = """\
final class Meter
{
    public const MOST = 7;
    private static int $ticks = 0;

    public function __construct(private int $level = 3) {}

    public function level(): int { return $this->level; }

    public static function tick(): int { return ++self::$ticks; }
}
"""


@dataclass(frozen=True)
class Parameter:
    name: str
    default: str | None
    is_variadic: bool = False


def generate(seed: int) -> Program:
    dice = Dice(seed)
    writer = Writer(dice)
    ring, make, tune = writer.parameters(), writer.parameters(), writer.parameters()
    passed_on = ", ".join(f"{'...' * one.is_variadic}${one.name}" for one in ring)
    override = writer.function("public function ring", ring, f"parent::ring({passed_on});")
    declarations = [
        f"interface Rings\n{{\n{writer.head('public function ring', ring)};\n}}",
        f"trait Rung\n{{\n{writer.function('public function ring', ring)}\n}}",
        f"class Bell implements Rings\n{{\n{writer.function('public function ring', ring)}\n}}",
        "class Gong implements Rings\n{\nuse Rung { ring as chime; }\n}",
        f"class Loud extends Bell\n{{\n{override}\n}}",
        f"class Phone\n{{\n{writer.function('public function ring', ring)}\n}}",
        f"class Box\n{{\n{writer.function('public function __construct', make)}\n}}",
        "class Crate extends Box {}",
        writer.function(f"function {FUNCTION}", tune),
    ]
    callees = [
        (["$rings->ring", "(new Loud())->ring", "(new Gong())->chime", "$rings?->ring", "(new Phone())->ring"], ring),
        (["new Box", "new Crate"], make),
        ([FUNCTION, f"\\App\\{FUNCTION}"], tune),
    ]
    calls = [
        f"    {writer.call(dice.choice(heads), parameters)};"
        for heads, parameters in callees
        for _ in range(CALLS_PER_CALLEE)
    ]
    dice.shuffle(calls)
    run = "\n".join(["function run(Rings $rings, Meter $meter, int $local): void", "{", *calls, "}"])
    files = {
        "src/all.php": "\n\n".join(["<?php", "namespace App;", HELPERS, *declarations]) + "\n",
        "main.php": f"<?php\n\nnamespace App;\n\nrequire __DIR__ . '/src/all.php';\n\n{run}\n\n"
        "run(new Bell(), new Meter(), 1);\nrun(new Gong(), new Meter(5), 2);\n",
    }
    line_end = dice.choice(["\n", "\r\n"])
    symbols = [Symbol(name, "src/all.php", "method") for name in ("Bell/ring", "Rung/ring", "Box/__construct")]
    return Program(
        {"composer.json": COMPOSER_JSON} | {path: text.replace("\n", line_end) for path, text in files.items()},
        [*symbols, Symbol(FUNCTION, "src/all.php", "function")],
    )


class Writer:
    def __init__(self, dice: Dice) -> None:
        self.dice = dice
        # With these in it, a program's changes wait, so most programs have none.
        self.is_awkward = dice.chance(0.3)

    def parameters(self) -> list[Parameter]:
        dice = self.dice
        names = [*dice.sample(WORDS, dice.randint(1, 3)), SPARE]
        dice.shuffle(names)
        required = dice.randint(0, len(names))
        defaults = [dice.choice([str(dice.number()), "Meter::MOST"]) for _ in names]
        parameters = [Parameter(name, None if at < required else defaults[at]) for at, name in enumerate(names)]
        return parameters + [Parameter("rest", None, is_variadic=True)] * dice.chance(0.25)

    def listed(self, items: list[str]) -> str:
        if not items or self.dice.chance(0.7):
            return f"({', '.join(items)})"
        commas = [","] * (len(items) - 1) + [self.dice.choice([",", ""])]
        lines = (
            f"    {item}{comma}{' // one, two)' * self.dice.chance(0.3)}\n"
            for item, comma in zip(items, commas, strict=True)
        )
        return f"(\n{''.join(lines)})"

    def head(self, start: str, parameters: list[Parameter]) -> str:
        written = [
            f"int {'...' * one.is_variadic}${one.name}{f' = {one.default}' if one.default else ''}"
            for one in parameters
        ]
        tags = "".join(f" * @param int ${one.name}\n" for one in parameters)
        return f"/**\n{tags} */\n" * self.dice.chance(0.5) + start + self.listed(written)

    def function(self, start: str, parameters: list[Parameter], last: str = "") -> str:
        lines = [f"echo {self.dice.number()}, ' ';"]
        for parameter in parameters:
            if parameter.is_variadic:
                lines.append(f"echo implode(' ', ${parameter.name}), ' ';")
            elif parameter.name != SPARE:
                lines.append(self.dice.choice(USES).replace("NAME", parameter.name))
        return "\n".join([self.head(start, parameters), "{", *lines, last, "}"])

    def value(self) -> str:
        plain = [str(self.dice.number()), "$local", "$meter->level()", f"({self.dice.number()} + $local)"]
        return self.dice.choice(plain + ["Meter::tick()", "$local++"] * self.is_awkward)

    def call(self, head: str, parameters: list[Parameter]) -> str:
        dice = self.dice
        fixed = [one for one in parameters if not one.is_variadic]
        by_position = dice.randint(0, len(fixed))
        arguments = [self.value() for _ in range(by_position)]
        named = [one.name for one in fixed[by_position:] if one.default is None or dice.chance(0.4)]
        dice.shuffle(named)
        if by_position == len(fixed) < len(parameters):
            arguments += dice.choice([[], [self.value(), self.value()], ["...[1, 2]"]])
        if self.is_awkward and named and dice.chance(0.1):
            entries = ", ".join(f"'{name}' => {self.value()}" for name in named)
            return head + self.listed([*arguments, f"...[{entries}]"])
        arguments += [f"{name}: {self.value()}" for name in named]
        if head == FUNCTION and dice.chance(0.3):
            return "call_user_func" + self.listed([f"'App\\{FUNCTION}'", *arguments])
        return head + self.listed(arguments)


USES = (
    "echo $NAME, ' ';",
    'echo "$NAME {$NAME} ";',
    "echo <<<TEXT\n  $NAME\n  TEXT, ' ';",
    "echo (fn () => $NAME)(), ' ', (fn (int $NAME) => $NAME)(1), ' ';",
    "(function () use ($NAME) { $copy = $NAME; echo $copy, ' '; })();",
    "echo compact('NAME')['NAME'], ' ';",
    "foreach ([$NAME] as $copy) { echo $copy, ' '; }",
)
