"""What the plugin shares with programs in Rust. Their tests read the same fixtures."""

import json
import unittest
from dataclasses import asdict
from pathlib import Path
from typing import get_args, get_type_hints, is_typeddict
from unittest import mock

from php_serena_plugin.backends import analyser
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


class AnalyserExchanges(unittest.TestCase):
    def setUp(self):
        self.exchanges = fixture("analyser.json")["exchanges"]
        self.analyser = analyser.Analyser("/", "/", [])
        self.seen = set()

    def ask(self, name):
        """Calls the method that is named after the exchange's request, which must send just that."""
        exchange = self.exchanges[name]
        self.analyser.program = mock.Mock(**{"ask.return_value": exchange["reply"]})
        [(kind, content)] = exchange["request"].items()
        method = getattr(self.analyser, kind)
        if kind == "rewrite":
            [(operation, arguments)] = content.items()
            answer = method(operation, **arguments)
        else:
            answer = method(**content) if isinstance(content, dict) and len(content) > 1 else method(content)
        self.analyser.program.ask.assert_called_once_with(exchange["request"])
        return answer, get_type_hints(method)["return"]

    def assert_has_the_declared_fields(self, value, declared):
        if is_typeddict(declared):
            fields = get_type_hints(declared)
            self.assertCountEqual(value, fields, declared.__name__)
            self.seen.add(declared)
            for name, field in value.items():
                self.assert_has_the_declared_fields(field, fields[name])
        elif value and (inner := next(filter(is_typeddict, get_args(declared)), None)):
            for item in value if isinstance(value, list) else [value]:
                self.assert_has_the_declared_fields(item, inner)

    def test_each_request_is_sent_as_it_is_and_each_reply_has_the_declared_fields(self):
        for name in self.exchanges.keys() - {"refused", "undeclared"}:
            self.assert_has_the_declared_fields(*self.ask(name))
        nested = {analyser.Edit, analyser.Uncertain, analyser.Extent, analyser.Link, analyser.Relative, analyser.Fault}
        self.assertLessEqual(nested, self.seen)

    def test_a_refusal_raises_and_an_undeclared_symbol_has_no_answer(self):
        self.assertRaisesRegex(ValueError, "is taken .* Nothing was changed", self.ask, "refused")
        self.assertIsNone(self.ask("undeclared")[0])
