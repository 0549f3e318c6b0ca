"""MCP over stdio."""

import io
import json
import random
import unittest
from pathlib import Path
from unittest import mock

from php_serena_plugin.launch import Launch
from php_serena_plugin.mcp import interrupts, protocol


def launch(**changes):
    fields = json.loads((Path(__file__).parent.parent / "launch.json").read_bytes())
    return Launch(**fields | {"interface": "repl"} | changes)


def hello(version):
    return {"id": "hello", "method": "initialize", "params": {"protocolVersion": version}}


class Protocol(unittest.TestCase):
    def send(self, *messages, **changes):
        lines = [line if isinstance(line, bytes) else json.dumps(line).encode() for line in messages]
        self.output = io.BytesIO()
        with mock.patch.object(interrupts, "end_server"):
            self.connection = protocol.Connection(io.BytesIO(b"\n".join(lines)), self.output, launch(**changes))
            self.connection._read()

    def sent(self):
        return list(map(json.loads, self.output.getvalue().splitlines()))

    def replies(self, *messages, **changes):
        """The error code of each reply, or else its result."""
        self.send(*messages, **changes)
        return [reply["error"]["code"] if "error" in reply else reply["result"] for reply in self.sent()]

    def test_no_reply_has_a_null_id_and_a_readable_id_is_answered(self):
        self.send(b"{", {"id": None, "method": "ping"}, {"id": True, "method": "ping"}, {"id": 7})
        self.assertEqual([reply.get("id", "absent") for reply in self.sent()], ["absent"] * 3 + [7])

    def test_a_repeated_id_is_refused_and_the_first_call_is_still_answered(self):
        self.assertEqual(self.replies({"id": 1, "method": "tools/call"}, {"id": 1, "method": "ping"}), [-32600])
        (first,) = self.connection.calls()
        first.reply({"first": True})
        self.assertEqual(self.sent()[1], {"jsonrpc": "2.0", "id": 1, "result": {"first": True}})

    def test_a_request_with_its_own_version_needs_capabilities(self):
        meta = {"io.modelcontextprotocol/protocolVersion": "2026-07-28"}
        whole = meta | {"io.modelcontextprotocol/clientCapabilities": {}}
        without, complete = self.replies(*({"id": 1, "method": "ping", "params": {"_meta": m}} for m in (meta, whole)))
        self.assertEqual((without, complete["resultType"]), (-32602, "complete"))

    def test_a_batch_is_answered_as_one_when_its_last_call_ends(self):
        batch = [{"id": number, "method": "tools/call"} for number in (1, 2)] + [{"id": 3, "method": "ping"}, 4]
        cancel = {"method": "notifications/cancelled", "params": {"requestId": 2}}
        self.send(hello("2025-03-26"), batch, [cancel])
        self.assertEqual(len(self.sent()), 1)
        (call,) = self.connection.calls()
        call.reply({})
        self.assertEqual([reply.get("id") for reply in self.sent()[1]], [3, None, 1])

    def test_other_versions_have_no_batches(self):
        self.assertEqual(self.replies(hello("2025-06-18"), [{"id": 1, "method": "ping"}])[1:], [-32600])

    def test_progress_rises_and_ends_with_the_reply(self):
        self.send({"id": 1, "method": "tools/call", "params": {"_meta": {"progressToken": 0}}})
        (call,) = self.connection.calls()
        for step in (call.report_progress, call.report_progress, lambda: call.reply({}), call.report_progress):
            step()
        self.assertEqual([message.get("params", {}).get("progress") for message in self.sent()], [1, 2, None])

    def test_the_greeting_and_the_tools_follow_the_access(self):
        for write in (False, True):
            greeting, listed = self.replies(hello("2025-11-25"), {"id": 1, "method": "tools/list"}, write=write)
            repl = listed["tools"][1]
            hints = repl["annotations"]
            self.assertEqual((hints["readOnlyHint"], hints["destructiveHint"]), (not write, write))
            for text in (greeting["instructions"], repl["description"]):
                self.assertEqual("rename" in text, write)
                self.assertLess(len(text.encode()), 2000)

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
