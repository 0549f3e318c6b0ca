"""What the plugin shares with programs in Rust. Their tests read the same fixtures."""

import json
import unittest
from dataclasses import asdict
from pathlib import Path
from typing import get_args, get_type_hints, is_typeddict
from unittest import mock

from php_serena_plugin.backends import php_index
from php_serena_plugin.launch import Launch
from php_serena_plugin.mcp.reply import ErrorKind, result


def fixture(name):
    return json.loads((Path(__file__).parent.parent / name).read_bytes())


class ErrorKinds(unittest.TestCase):
    def test_they_are_those_of_the_fixture(self):
        self.assertCountEqual(ErrorKind, fixture("error-kinds.json"))

    def test_an_error_has_its_kind_in_meta_and_a_value_has_none(self):
        error = json.loads(json.dumps(result("late", ErrorKind.STARTUP_TIMEOUT)))
        self.assertEqual((error["isError"], error["_meta"]), (True, {"php-serena/kind": "startup_timeout"}))
        self.assertEqual(result("1", changed=[]), {"content": [{"type": "text", "text": "1"}], "isError": False})


class Launches(unittest.TestCase):
    def test_every_field_of_the_fixture_is_read(self):
        fields = fixture("launch.json")
        self.assertEqual(asdict(Launch.parse(json.dumps(fields))), fields)

    def test_a_missing_or_unknown_field_is_an_error(self):
        for name in fixture("launch.json"):
            fields = fixture("launch.json")
            del fields[name]
            self.assertRaisesRegex(TypeError, name, Launch.parse, json.dumps(fields))
        self.assertRaisesRegex(TypeError, "colour", Launch.parse, json.dumps(fixture("launch.json") | {"colour": 1}))


class PhpIndexExchanges(unittest.TestCase):
    def setUp(self):
        self.fixture = fixture("php-index.json")
        self.index = php_index.PhpIndex("/")
        self.index.program = mock.Mock(pid=None)

    def expect(self, name):
        """Has the program give this exchange's reply, and gives the exchange."""
        exchange = self.fixture["exchanges"][name]
        self.index.program.ask = mock.Mock(return_value=exchange["reply"])
        return exchange

    def ask(self, name):
        request = self.expect(name)["request"]
        try:
            return self.index.ask(**request["ask"])
        finally:
            self.index.program.ask.assert_called_once_with(request)

    def assert_has_the_declared_fields(self, value, declared):
        if is_typeddict(declared):
            fields = get_type_hints(declared)
            self.assertCountEqual(value, fields, declared.__name__)
            for name, field in fields.items():
                self.assert_has_the_declared_fields(value[name], field)
        elif inner := next(filter(is_typeddict, get_args(declared)), None):
            self.assertTrue(value, f"the fixture has no example of `{inner.__name__}`")
            for item in value if isinstance(value, list) else [value]:
                self.assert_has_the_declared_fields(item, inner)

    def test_findings_and_hints_have_the_declared_fields(self):
        self.assert_has_the_declared_fields(self.ask("rename"), php_index.Findings)
        hints = self.expect("rename")["request"]["ask"]["hints"]
        self.assert_has_the_declared_fields(hints, list[php_index.Hint])

    def test_relatives_rewrites_and_locations_have_the_declared_fields(self):
        for name, ask, declared in [
            ("relate", lambda request: self.index.relate(**request), php_index.Relatives),
            ("locate", self.index.locate, php_index.Located),
            (
                "rewrite",
                lambda request: self.index.rewrite("move_namespace", **request["move_namespace"]),
                php_index.Rewritten,
            ),
        ]:
            request = self.expect(name)["request"]
            reply = ask(request[name])
            self.index.program.ask.assert_called_once_with(request)
            self.assertCountEqual(reply, get_type_hints(declared))
        self.assert_has_the_declared_fields(
            self.expect("relate")["reply"]["related"]["relatives"], list[php_index.Relative]
        )
        self.assert_has_the_declared_fields(
            self.expect("rewrite")["reply"]["rewritten"]["prefixes"], list[php_index.Prefix]
        )

    def test_an_outline_is_asked_for_by_the_text(self):
        request = self.expect("outline")["request"]
        symbols = self.index.outline(request["outline"])
        self.index.program.ask.assert_called_once_with(request)
        self.assertEqual([symbol["name"] for symbol in symbols], ["MOST"])

    def test_a_refusal_raises_and_an_undeclared_symbol_has_no_findings(self):
        self.assertRaisesRegex(ValueError, "is taken .* Nothing was changed", self.ask, "refused")
        self.assertIsNone(self.ask("undeclared"))
