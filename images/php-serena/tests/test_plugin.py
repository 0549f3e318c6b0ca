"""The plugin's parts that need no language server. `cargo xtask test` runs this inside the image."""

import io
import json
import random
import tempfile
import unittest
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path
from unittest import mock

from php_serena_plugin import declarations, interrupts, protocol, registration, seams, search, session, text
from serena.repl.repl import SerenaRepl
from solidlsp.language_servers.phpantom import PHPantomServer


class Docblocks(unittest.TestCase):
    def test_only_a_docblock_directly_in_front_joins_its_declaration(self):
        lines = ["/** a */ class A {", "    /**", "     * b", "     */", "    function b() {} /* c */ function c() {}"]
        starts = [declarations.docblock_start(lines, *place) for place in [(0, 9), (4, 4), (4, 28)]]
        self.assertEqual(starts, [(0, 0), (1, 4), (4, 28)])


class Start(unittest.TestCase):
    def test_a_server_that_starts_before_the_session_waits_for_it(self):
        with mock.patch.object(session, "_current", Future()), ThreadPoolExecutor() as threads:
            asked = threads.submit(session.current)
            self.assertRaises(TimeoutError, asked.result, 0.05)
            session.begin(mock.sentinel.session)
            self.assertIs(asked.result(), mock.sentinel.session)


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

    def test_bytes_characters_and_a_language_servers_positions_agree(self):
        chance = random.Random(1)
        for _ in range(300):
            content = "".join(chance.choices(["a", "é", "😀", "\n", "\r\n", "\ufeff"], k=12)).encode()
            document = text.Document("a.php", content + chance.choice([b"", b"\xe9"]), "utf-8")
            for index in (at for at, letter in enumerate(document.text) if letter not in "\r\n"):
                self.assertEqual(document.at_byte(document.byte_of(index)), index)
                self.assertEqual(document.at_position(*document.position_of(index)), index)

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


class Search(unittest.TestCase):
    def test_every_declaration_passes_and_a_mere_use_does_not(self):
        for pattern, is_substring, code, expected in [
            ("get", False, "function /* a */ &get()", True),
            ("A/B[1]", False, "class A { const C = 1, B = 2; }", True),
            ("$get", False, "public int $get;", True),
            ("et", True, "$a->get()", True),
            ("café", False, "anything, in any encoding", True),
            ("get", False, "$a->get(); A::get(); $a?->get; getter(); forget()", False),
            ("Other/get", False, "class A { function get() {} }", False),
        ]:
            self.assertEqual(search.text_test(pattern, is_substring, True)(code.encode()), expected, pattern)

    def test_a_name_that_tsserver_makes_up_rules_no_file_out(self):
        for pattern, is_substring in [
            ("<class>", False),
            ("map() callback", False),
            ("callb", True),
            ("default", False),
        ]:
            self.assertTrue(search.text_test(pattern, is_substring, False)(b"x"), pattern)


class Protocol(unittest.TestCase):
    def replies(self, *messages):
        """The error code of each reply, or else its result."""
        lines = [line if isinstance(line, bytes) else json.dumps(line).encode() for line in messages]
        output = io.BytesIO()
        with mock.patch.object(interrupts, "end_server"):
            self.connection = protocol.Connection(io.BytesIO(b"\n".join(lines)), output, "repl")
            self.connection._read()
        replies = map(json.loads, output.getvalue().splitlines())
        return [reply["error"]["code"] if "error" in reply else reply["result"] for reply in replies]

    def test_each_bad_message_gets_its_error_and_the_connection_goes_on(self):
        later = {"_meta": {"io.modelcontextprotocol/protocolVersion": "2099-01-01"}}
        messages = [b"{", b"\xff", b"", [], {"id": [], "method": "ping"}, {"id": 1, "method": "x"}]
        messages += [{"id": 1, "method": "ping", "params": later}, {"method": "x"}, {"id": 1, "result": 1}]
        found = self.replies(*messages, {"id": 0, "method": "ping", "params": 1})
        self.assertEqual(found, [-32700, -32700, -32600, -32600, -32601, -32022, {}])

    def test_a_cancelled_call_is_not_run(self):
        calls = [{"id": number, "method": "tools/call"} for number in (1, 2)]
        self.replies(*calls, {"method": "notifications/cancelled", "params": {"requestId": 1}})
        self.assertEqual([call.id for call in self.connection.calls()], [2])

    def test_any_json_is_survived(self):
        chance = random.Random(1)
        values = [
            None,
            1,
            1.5,
            "",
            "\ud800",
            [],
            {},
            {"_meta": []},
            "initialize",
            "notifications/cancelled",
            "tools/list",
        ]
        noise = [{key: chance.choice(values) for key in ("id", "method", "params")} for _ in range(500)]
        self.assertEqual(self.replies(*noise, {"id": "last", "method": "ping"})[-1], {})
