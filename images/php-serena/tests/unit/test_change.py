"""How a symbol's uncertain places are listed."""

import unittest

from php_serena_plugin.api.refactoring.change import Likelihood, Uncertain, listing, places
from php_serena_plugin.text import Document


class Listing(unittest.TestCase):
    def test_each_line_is_listed_once_and_the_likeliest_first(self):
        document = Document("a.php", b"one one\ntwo\nthree", "utf-8")
        doubts = [
            Uncertain(Likelihood.STRING, document, 0, 3, "a string"),
            Uncertain(Likelihood.TEMPLATE, document, 4, 7, "a template"),
            Uncertain(Likelihood.CONVENTION, document, 8, 11, "a route"),
            Uncertain(Likelihood.REMOTE, document, 12, 17, "far away"),
        ]
        expected = (
            "Look:\na.php:2: two  [a route]\na.php:1: one one  [a template]\nand 1 more, which `s.uncertain()` lists"
        )
        self.assertEqual(listing("Look:", places(doubts), most=2), expected)
