"""A search must not rule out a file in which Python itself finds a match."""

import random
import re
import unittest

from php_serena_plugin.api.literals import required_texts

PIECES = [
    "a",
    "b",
    "ab",
    "B",
    "é",
    "\\n",
    ".",
    "|",
    "(",
    "(?:",
    "(?i:",
    "(?!",
    "(?=",
    ")",
    "*",
    "+",
    "?",
    "{2}",
    "[ab]",
]


class Literals(unittest.TestCase):
    def test_usual_patterns_have_their_telling_texts(self):
        for pattern, expected in [
            (r"->render\(", ["->render("]),
            (r"function\s+get\w*Total", ["function"]),
            (r"\b(Order|Cart)\b", ["Order", "Cart"]),
            (r"(?:Order)?Id", ["Id"]),
            (r"Order|\d+", []),
        ]:
            self.assertEqual(required_texts(re.compile(pattern)), expected, pattern)

    def test_whatever_matches_has_one_of_the_texts(self):
        dice = random.Random(22)
        matches = 0
        for _ in range(20_000):
            try:
                pattern = re.compile("".join(dice.choices(PIECES, k=dice.randint(1, 7))))
            except re.error:
                continue
            text = "".join(dice.choices("abAB é\n", k=12))
            if (texts := required_texts(pattern)) and pattern.search(text):
                matches += 1
                self.assertTrue(any(one.lower() in text.lower() for one in texts), (pattern, text))
        self.assertGreater(matches, 200)
