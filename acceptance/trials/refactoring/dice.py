"""The one source of randomness and of distinct values in a program."""

import random
from collections.abc import Mapping


class Dice(random.Random):
    last_value = 100

    def chance(self, probability: float) -> bool:
        return self.random() < probability

    def weighted[T](self, weights: Mapping[T, float]) -> T:
        return self.choices(list(weights), list(weights.values()))[0]

    def number(self) -> int:
        """A number that nothing else in the program yields, so that a wrong binding shows in the output."""
        self.last_value += 1
        return self.last_value

    def literal(self) -> str:
        return f"'{self.number()}'"

    def any_case(self, name: str) -> str:
        """Now and then another spelling of a name whose letter case PHP ignores."""
        if self.chance(0.06):
            return self.choice([name.upper(), name.lower(), name.capitalize()])
        return name
