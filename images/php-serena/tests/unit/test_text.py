"""Source files as text."""

import random
import tempfile
import unittest
from pathlib import Path

from php_serena_plugin import text


class Text(unittest.TestCase):
    def setUp(self):
        self.file = Path(self.enterContext(tempfile.TemporaryDirectory())) / "a.php"

    def edit(self, old, new):
        document = text.Document("a.php", self.file.read_bytes(), "utf-8")
        self.file.write_bytes(document.rewritten(document.normalised().replace(old, new)))

    def test_an_edit_changes_no_other_byte(self):
        chance = random.Random(1)
        pieces = [b"a", b"b", b"\n", b"\r\n", b"\r", b"\xe9", "é😀".encode(), b"\xef\xbb\xbf", b"\x0c", b"\x85"]
        for _ in range(500):
            parts = [*chance.choices(pieces, k=chance.randrange(20)), b"OLD"]
            chance.shuffle(parts)
            self.file.write_bytes(before := b"".join(parts))
            self.edit("OLD", "NEW")
            self.assertEqual(self.file.read_bytes(), before.replace(b"OLD", b"NEW"))

    def test_a_new_line_takes_the_usual_end(self):
        self.file.write_bytes(b"a\r\nb\nc\r\n")
        self.edit("c\n", "c\nd\n")
        self.assertEqual(self.file.read_bytes(), b"a\r\nb\nc\r\nd\r\n")

    def test_a_character_that_the_encoding_lacks_leaves_the_file_alone(self):
        self.file.write_bytes(b"caf\xe9")
        self.assertRaisesRegex(ValueError, "is in latin-1, which has no '€'", self.edit, "caf", "€")
        self.assertEqual(self.file.read_bytes(), b"caf\xe9")

    def test_a_file_that_is_overwritten_keeps_its_encoding_mark_and_line_ends(self):
        for old, new, expected in [
            (b"a\r\nb\r\n", "a\nc\nd", b"a\r\nc\r\nd"),
            (b"caf\xe9\n", "th\xe9\n", b"th\xe9\n"),
            (b"\xef\xbb\xbfa\n", "b\n", b"\xef\xbb\xbfb\n"),
            (b"a\r\nb\nc\n", "x\na\nb\n", b"x\na\r\nb\n"),
            (b"a\n", "b\r\n", b"b\r\n"),
            (b"a\r\n", "b\r\nc\n", b"b\r\nc\n"),
            (b"", "a\n", b"a\r\n"),
        ]:
            self.assertEqual(text.Document("a.php", old, "utf-8").overwritten(new, "\r\n"), expected)

    def test_a_file_that_is_read_and_written_back_keeps_every_byte(self):
        chance = random.Random(1)
        pieces = [b"a", b"b", b"\n", b"\r\n", b"\r", b"\xe9", "é😀".encode(), b"\xef\xbb\xbf", b"\0"]
        for _ in range(500):
            document = text.Document("a.php", b"".join(chance.choices(pieces, k=chance.randrange(12))), "utf-8")
            self.assertEqual(document.overwritten(document.normalised(), "\n"), document.content)

    def test_one_odd_line_end_among_thousands_of_equal_lines_stays_on_its_line(self):
        lines = [b"f();\n"] * 20_000
        lines[9_000] = b"f();\r\n"
        document = text.Document("a.php", b"".join(lines), "utf-8")
        lines[100] = lines[19_000] = b"g();\n"
        self.assertEqual(document.rewritten(b"".join(lines).decode().replace("\r", "")), b"".join(lines))

    def test_bytes_characters_and_a_language_servers_positions_agree(self):
        chance = random.Random(1)
        for _ in range(300):
            content = "".join(chance.choices(["a", "é", "😀", "\n", "\r\n", "\ufeff"], k=12)).encode()
            document = text.Document("a.php", content + chance.choice([b"", b"\xe9"]), "utf-8")
            for index in (at for at, letter in enumerate(document.text) if letter not in "\r\n"):
                self.assertEqual(document.at_byte(document.byte_of(index)), index)
                self.assertEqual(document.at_position(*document.position_of(index)), index)

    def test_offsets_hold_across_the_blocks_of_a_long_text(self):
        for length in (1023, 1024, 2048, 2500):
            written = "".join(random.Random(length).choices("aé😀\n", k=length))
            document = text.Document("a", written.encode(), "utf-8")
            for index in range(length + 1):
                offset = len(written[:index].encode())
                self.assertEqual((document.byte_of(index), document.at_byte(offset)), (offset, index))

    def test_an_emoji_is_two_columns_to_a_language_server(self):
        self.assertEqual([text.column("é😀b", units) for units in (1, 3, 4)], [1, 2, 3])

    def test_edits_that_overlap_are_refused(self):
        document = text.Document("a.php", b"abcd", "utf-8")
        self.assertRaisesRegex(ValueError, "overlap", document.edited, [text.Edit(0, 2, ""), text.Edit(1, 3, "")])

    def test_the_excerpt_of_a_long_line_lies_around_its_place(self):
        document = text.Document("a.php", b"  short\n" + b"a" * 500 + b"X" + b"b" * 500, "utf-8")
        self.assertEqual(document.excerpt(4), "short")
        self.assertEqual(document.excerpt(document.text.index("X")), "a" * 80 + "X" + "b" * 79)
