"""Previews, with git as the judge."""

import random
import subprocess
import tempfile
import unittest
from pathlib import Path
from unittest import mock

from php_serena_plugin.editing import line_diff
from php_serena_plugin.editing.plan import FileChange, Plan


def edited(chance, lines, words):
    lines = list(lines)
    for _ in range(chance.randrange(1, 6)):
        start = chance.randint(0, len(lines))
        lines[start : start + chance.randrange(4)] = chance.choices(words, k=chance.randrange(4))
    return lines


def longest_common_subsequence(old, new):
    lengths = [0] * (len(new) + 1)
    for line in old:
        above = list(lengths)
        for number, other in enumerate(new):
            lengths[number + 1] = above[number] + 1 if line == other else max(above[number + 1], lengths[number])
    return lengths[-1]


class Diffs(unittest.TestCase):
    def test_git_applies_every_preview_also_where_the_search_gives_up(self):
        chance = random.Random(1)
        words = ["a\n", "b\n", "c\r\n", "\n", "}\n", "-- d\n"]
        for most_differences in (2, 400):
            root = Path(self.enterContext(tempfile.TemporaryDirectory()))
            plan = Plan(str(root), "utf-8")
            for name in map(str, range(200)):
                old = chance.choices(words, k=chance.randrange(30))
                sides = (old, edited(chance, old, words))
                before, after = ("".join([*lines, chance.choice(["", "end"])]).encode() for lines in sides)
                (root / name).write_bytes(before)
                plan.changes[name] = FileChange(name, before, after)
            with mock.patch.object(line_diff, "_MOST_DIFFERENCES", most_differences):
                diff = plan.diff().encode()
            subprocess.run(["git", "apply", "--whitespace=nowarn"], input=diff, cwd=root, check=True)
            for name, change in plan.changes.items():
                self.assertEqual((root / name).read_bytes(), change.after)

    def test_no_diff_is_longer_than_it_must_be(self):
        chance = random.Random(1)
        for _ in range(500):
            old = chance.choices("abc", k=chance.randrange(25))
            new = edited(chance, old, "abcd")
            shared = sum(block.size for block in line_diff.Matcher(old, new).get_matching_blocks())
            self.assertEqual(shared, longest_common_subsequence(old, new), (old, new))

    def test_each_change_in_a_repetitive_file_is_one_short_hunk(self):
        old = ["[\n", "  1,\n", "  2,\n", "],\n"] * 8_000
        changed = [*old[:15_001], "  3,\n", *old[15_002:]]
        self.assertEqual(
            "".join(line_diff.hunks(old, changed)), "@@ -15000,5 +15000,5 @@\n ],\n [\n-  1,\n+  3,\n   2,\n ],\n"
        )
        scattered = [*old[:5], "  2,\n", *old[5:20_001], *old[20_002:30_000], "new\n", *old[30_000:]]
        diff = list(line_diff.hunks(old, scattered))
        self.assertEqual([line for line in diff if line[0] in "+-"], ["+  2,\n", "-  1,\n", "+new\n"])

    def test_thousands_of_changes_into_a_line_that_is_there_already_stay_one_line_each(self):
        old = ["a\n", "x\n", "b\n", "y\n"] * 2_000 + ["a\n"]
        new = ["first\n", *(line.replace("a", "b") for line in old[:-1]), "a\n"]
        self.assertEqual(sum(line[0] in "+-" for line in line_diff.hunks(old, new)), 1 + 2 * 2_000)
