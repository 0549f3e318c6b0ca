"""The plugin's parts that need no language server. `cargo xtask test` runs this inside the image."""

import random
import tempfile
import unittest
from pathlib import Path
from unittest import mock

from php_serena_plugin import declarations, registration, seams, text
from serena.repl.repl import SerenaRepl
from solidlsp.language_servers.phpantom import PHPantomServer


class Seams(unittest.TestCase):
    def test_a_changed_private_method_stops_the_start(self):
        with (
            mock.patch.object(SerenaRepl, "_run", lambda self, code: None),
            self.assertRaises(seams.SeamError) as caught,
        ):
            seams.install()
        expected = (
            "Serena's `SerenaRepl._run` has changed: expected ['self', 'code', 'namespace'], found ['self', 'code']"
        )
        self.assertEqual(str(caught.exception), expected)

    def test_a_changed_overridden_method_stops_the_start(self):
        registration.check()
        with mock.patch.object(PHPantomServer, "_start_server", lambda self, new: None):
            self.assertRaises(seams.SeamError, registration.check)


class Text(unittest.TestCase):
    def setUp(self):
        self.file = Path(self.enterContext(tempfile.TemporaryDirectory())) / "a.php"

    def edit(self, old, new):
        text.write(str(self.file), text.read(str(self.file), "utf-8").replace(old, new), "utf-8")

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

    def test_an_emoji_is_two_columns_to_a_language_server(self):
        self.assertEqual([text.column("é😀b", units) for units in (1, 3, 4)], [1, 2, 3])


class Preamble(unittest.TestCase):
    def test_only_what_the_new_text_lacks_is_kept(self):
        docblock, attribute = "/** Old. */\n", "#[A(['x' => ']'])] // ]\n"
        for new, expected in [
            ("function g()", f"{docblock}{attribute}function g()"),
            ("/** New. */\nfunction g()", f"/** New. */\n{attribute}function g()"),
            ("#[B]\nfunction g()", f"{docblock}#[B]\nfunction g()"),
            ("#[B]\n/** New. */\nfunction g()", "#[B]\n/** New. */\nfunction g()"),
        ]:
            self.assertEqual(declarations.keep_preamble(f"{docblock}{attribute}function f(#[P] $p)", new), expected)
