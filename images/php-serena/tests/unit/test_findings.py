"""The uncertain places of a symbol: which templates and configuration may name it, and how they are listed."""

import tempfile
import unittest
from pathlib import Path

from php_serena_plugin.api.refactoring import mentions
from php_serena_plugin.api.refactoring.findings import Doubt, Rank, Subject, listing, places
from php_serena_plugin.editing.plan import Plan
from php_serena_plugin.files import Files
from php_serena_plugin.text import Document

GETTER = Subject("method", "getPrice", family=[], classes=["App\\Mug"])
CLASS = Subject("class", "App\\Mug", family=[])


class Listing(unittest.TestCase):
    def test_each_line_is_listed_once_and_the_likeliest_first(self):
        document = Document("a.php", b"one one\ntwo\nthree", "utf-8")
        doubts = [
            Doubt(Rank.STRING, document, 0, 3, "a string"),
            Doubt(Rank.TEMPLATE, document, 4, 7, "a template"),
            Doubt(Rank.CONVENTION, document, 8, 11, "a route"),
            Doubt(Rank.REMOTE, document, 12, 17, "far away"),
        ]
        expected = (
            "Look:\na.php:2: two  [a route]\na.php:1: one one  [a template]\nand 1 more, which `s.uncertain()` lists"
        )
        self.assertEqual(listing("Look:", places(doubts), most=2), expected)


class Mentions(unittest.TestCase):
    def check(self, subject, new_name, path, content, expected):
        """`expected` has the text of each place, with what a rename would write there."""
        root = self.enterContext(tempfile.TemporaryDirectory())
        Path(root, path).write_text(content)
        files = Files(root, is_ignored=lambda *_: False)
        doubts = mentions.find(files, Plan(str(Path(root).resolve()), "utf-8"), subject, new_name)
        self.assertEqual([(content[doubt.start : doubt.end], doubt.replacement) for doubt in doubts], expected)

    def test_twig_reaches_a_getter_by_its_field(self):
        template = "The price: {{ mug.price }} {{ mug.getPrice() }} {{ price }}"
        self.check(GETTER, "getCost", "a.twig", template, [("price", "cost"), ("getPrice", "getCost")])

    def test_configuration_keeps_its_own_backslashes(self):
        self.check(CLASS, "App\\Cup", "a.yaml", "App\\Mug: ~\nOther\\App\\Mug: ~", [("App\\Mug", "App\\Cup")])
        self.check(CLASS, "App\\Cup", "a.json", '"App\\\\Mug"', [("App\\\\Mug", "App\\\\Cup")])

    def test_prose_and_lock_files_use_nothing(self):
        for path in ("README.md", "composer.lock"):
            self.check(CLASS, None, path, "App\\Mug", [])
