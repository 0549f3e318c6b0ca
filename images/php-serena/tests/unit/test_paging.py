"""Long replies."""

import json
import random
import unittest

from php_serena_plugin.mcp.paging import Draft, Pager
from php_serena_plugin.mcp.reply import ErrorKind

LIMIT = 2000


def draft(value, kind=None, warnings=(), printed="", notes=(), **meta):
    return Draft(value, kind, list(warnings), printed, list(notes), meta)


class Paging(unittest.TestCase):
    def pages(self, first):
        """The text of each reply, without the way on."""
        pager = Pager(LIMIT, "`s.more()`")
        reply = pager.fit(first)
        pages = []
        while True:
            line = json.dumps({"jsonrpc": "2.0", "id": 1, "result": reply}, ensure_ascii=False)
            self.assertLessEqual(len(line.encode("utf-16-le")) // 2, LIMIT)
            text, cut, _ = reply["content"][0]["text"].partition("\n[Cut here.")
            pages.append(text)
            if not cut:
                return pages
            reply = pager.fit(draft(pager.more()))

    def test_a_short_reply_and_one_without_a_limit_stay_as_they_are(self):
        for limit, value in [(LIMIT, "1"), (0, "x" * 99_999)]:
            reply = Pager(limit, "").fit(draft(value, notes=["note"]))
            self.assertEqual([block["text"] for block in reply["content"]], [value, "note"])

    def test_warnings_come_first_and_each_row_has_a_line(self):
        answer = {"results": [{"line": line, "uses": [line]} for line in range(300)], "unresolved": [{}]}
        pages = self.pages(draft(json.dumps(answer), warnings=["careful"], notes=["changed"]))
        careful, changed, counts, *rows = "\n".join(pages).split("\n")
        self.assertEqual([careful, changed, counts], ["careful", "changed", "In all: 300 results, 1 unresolved."])
        self.assertEqual(rows[2], '{"line": 0, "uses": [0]},')
        self.assertEqual(json.loads("\n".join(rows)), answer)

    def test_what_a_value_sets_aside_comes_next_and_a_program_gets_everything(self):
        pager = Pager(LIMIT, "`s.more()`")
        pager.fit(draft(pager.set_aside(["a", "b"])))
        self.assertEqual(pager.more(), "a\nb")
        pager.is_for_model = False
        self.assertEqual(len(pager.fit(draft("x" * 9999))["content"][0]["text"]), 9999)

    def test_an_error_stays_one_and_is_seen_before_a_flood(self):
        reply = Pager(LIMIT, "").fit(draft("KeyError: 1", ErrorKind.CELL, printed="Printed:\n" + "x\n" * 9999))
        self.assertEqual((reply["isError"], reply["content"][0]["text"][:20]), (True, "KeyError: 1\nPrinted:"))

    def test_long_lists_in_meta_are_shortened_and_counted(self):
        meta = Pager(LIMIT, "").fit(draft("OK", changed=["src/File.php"] * 500))["_meta"]
        self.assertLess(len(meta["php-serena/changed"]), 500)
        self.assertEqual(meta["php-serena/totals"], {"changed": 500})

    def test_a_page_is_within_opencodes_lines_and_bytes(self):
        for value in ("1\n" * 9999, "日本語" * 9999):
            text = Pager(35_000, "").fit(draft(value))["content"][0]["text"]
            self.assertLess(text.count("\n"), 2000)
            self.assertLess(len(text.encode()), 51_200)

    def test_any_text_arrives_whole_and_within_the_limit(self):
        chance = random.Random(1)
        for _ in range(60):
            letters = chance.sample(["a", "\n", '"', "\\", "\0", "é", "😀", "[", " " * 300], 3)
            text = "".join(chance.choices(letters, k=chance.randrange(1, 400) * 3))
            pages = self.pages(draft(f"<{text}>"))
            self.assertEqual("".join(pages).replace("\n", ""), f"<{text}>".replace("\n", ""))
