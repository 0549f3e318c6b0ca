"""How a symbol's uncertain places are listed, and how two changes become one."""

import unittest

from php_serena_plugin.api.refactoring.change import Change, Likelihood, Uncertain, listing, places
from php_serena_plugin.text import Document, Edit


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


class Merging(unittest.TestCase):
    def test_an_edit_settles_a_spelling_and_not_a_doubt_about_the_edit(self):
        document = Document("a.js", b"go go go", "utf-8")
        spelled, other = (Uncertain(Likelihood.STRING, document, at, at + 2, "a string", "run") for at in (3, 6))
        required = Uncertain(Likelihood.CONVENTION, document, 0, 2, "a parent may require it")
        change = Change({document: [Edit(0, 2, "run")]}, uncertain=[spelled, other])
        change.merge(Change({document: [Edit(0, 2, "run"), Edit(3, 5, "run")]}, uncertain=[required]))
        self.assertEqual(change, Change({document: [Edit(0, 2, "run"), Edit(3, 5, "run")]}, {}, [required, other]))
