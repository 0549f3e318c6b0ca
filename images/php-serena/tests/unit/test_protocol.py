"""MCP over stdio."""

import io
import json
import random
import unittest
from unittest import mock

from php_serena_plugin import interrupts, protocol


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
