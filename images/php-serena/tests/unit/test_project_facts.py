"""What the instructions say of a project, and how a pattern is read."""

import json
import random
import tempfile
import unittest
from pathlib import Path

from php_serena_plugin.api import patterns
from php_serena_plugin.mcp import project_facts

MANIFEST = {
    "require": {"php": ">=8.2", "symfony/framework-bundle": "7.*"},
    "autoload": {"psr-4": {"App\\": "src/"}},
    "scripts": {"test": "phpunit"},
}
LOCK = {"packages": [{"name": "symfony/framework-bundle", "version": "v7.4.1"}]}


class Facts(unittest.TestCase):
    def read(self, files):
        root = Path(self.enterContext(tempfile.TemporaryDirectory()))
        for path, content in files.items():
            (root / path).parent.mkdir(parents=True, exist_ok=True)
            (root / path).write_bytes(content if isinstance(content, bytes) else json.dumps(content).encode())
        return project_facts.read(root)

    def test_versions_roots_and_tests(self):
        files = {"composer.lock": LOCK, "bin/phpunit": b"", "vendor/composer/installed.json": {}}
        expected = [
            "Requires PHP >=8.2, Symfony 7.4.1.",
            "Source: App\\ in src/.",
            "Tests: `composer test`, or `php bin/phpunit`.",
        ]
        as_windows_saves = json.dumps(MANIFEST, indent=2).replace("\n", "\r\n").encode("utf-8-sig")
        for manifest in (MANIFEST, as_windows_saves):
            self.assertEqual(self.read(files | {"composer.json": manifest}).lines, expected)

    def test_what_is_missing_is_said(self):
        self.assertIn("`composer install`", self.read({"composer.json": MANIFEST}).lines[2])
        facts = self.read({"composer.json": b"{"})
        self.assertEqual(
            facts.lines, ["There is no readable composer.json at the root.", "No way to run its tests was found."]
        )
        self.assertFalse(facts.has_symfony)

    def test_any_manifest_gives_a_few_short_lines(self):
        chance = random.Random(1)
        keys = [
            "require",
            "php",
            "autoload",
            "psr-4",
            "scripts",
            "config",
            "vendor-dir",
            "packages",
            "a/b",
            "x\n" * 500,
        ]

        def noise(depth):
            if depth and chance.random() < 0.8:
                return {key: noise(depth - 1) for key in chance.sample(keys, 7)}
            return chance.choice([None, 1, [], [1], "y\n" * 500, "\0"])

        for _ in range(100):
            lines = self.read({"composer.json": noise(3), "composer.lock": noise(2)}).lines
            self.assertLess(len("".join(lines)), 1200)
            self.assertNotIn("\n", "".join(lines))


class Patterns(unittest.TestCase):
    def test_text_globs_and_regular_expressions(self):
        rows = [{"name": "admin_home", "class": "App\\Admin\\Home"}, {"name": "app_admin_x", "methods": ["POST"]}]
        for pattern, expected in [
            ("ADMIN", [0, 1]),
            ("admin_*", [0]),
            ("*_x", [1]),
            ("^app_.*x$", [1]),
            ("App\\Admin", [0]),
            ("post", [1]),
            ("(", []),
        ]:
            self.assertEqual(patterns.matching(rows, pattern), [rows[number] for number in expected], pattern)
