"""MCP over stdio, in both eras: with `initialize`, and with the version in each request.

The SDK alone takes longer to import than this takes to answer. What needs Serena becomes a `Call`.
"""

import json
import os
import queue
import re
import threading
from collections.abc import Callable, Iterator
from enum import IntEnum
from typing import Any, BinaryIO

from . import interrupts
from .descriptions import INSTRUCTIONS, REPL_TOOLS, SERVER
from .launch import Interface

HANDSHAKE_VERSIONS = ["2024-11-05", "2025-03-26", "2025-06-18", "2025-11-25"]
PER_REQUEST_VERSION = "2026-07-28"
INDEX_METHOD = "php-serena/index"

_VERSION_KEY = "io.modelcontextprotocol/protocolVersion"
_SURROGATE = re.compile("[\ud800-\udfff]")
_CAPABILITIES: dict[str, Any] = {"tools": {}}

type Json = dict[str, Any]


class ErrorCode(IntEnum):
    """JSON-RPC's, and one of MCP's."""

    PARSE_ERROR = -32700
    INVALID_REQUEST = -32600
    METHOD_NOT_FOUND = -32601
    INVALID_PARAMS = -32602
    INTERNAL_ERROR = -32603
    UNSUPPORTED_VERSION = -32022


class Call:
    """One request. It is answered at most once, and not at all after the client has cancelled it."""

    def __init__(self, connection: "Connection", request: Json) -> None:
        self.id = request["id"]
        self.method: str = request["method"]
        self.parameters: Json = _object(request.get("params"))
        self.meta = _object(self.parameters.get("_meta"))
        self.on_cancel: Callable[[], None] = lambda: None
        self.connection = connection
        self._progress = 0

    @property
    def is_open(self) -> bool:
        return self.connection.open_calls.get(self.id) is self

    def reply(self, result: Json) -> None:
        if _VERSION_KEY in self.meta:
            meta = {**result.get("_meta", {}), "io.modelcontextprotocol/serverInfo": SERVER}
            result = {**result, "resultType": "complete", "_meta": meta}
            if self.method in ("server/discover", "tools/list"):
                result |= {"cacheScope": "private", "ttlMs": 0}
        self._end({"result": result})

    def refuse(self, code: ErrorCode, message: str, **more: Any) -> None:
        self._end({"error": {"code": code, "message": message, **more}})

    def progress(self, message: str) -> None:
        if "progressToken" in self.meta and self.is_open:
            self._progress += 1
            parameters = {"progressToken": self.meta["progressToken"], "progress": self._progress, "message": message}
            self.connection.send({"method": "notifications/progress", "params": parameters})

    def _end(self, outcome: Json) -> None:
        if self.connection.open_calls.pop(self.id, None) is not None:
            self.connection.send({"id": self.id, **outcome})


class Connection:
    def __init__(self, reader: BinaryIO, writer: BinaryIO, interface: Interface) -> None:
        self.open_calls: dict[Any, Call] = {}
        self._reader = reader
        self._writer = writer
        self._interface = interface
        self._writing = threading.Lock()
        self._calls: queue.SimpleQueue[Call | None] = queue.SimpleQueue()
        # While set, calls are answered by this and do not queue.
        self.intercept: Callable[[Call], None] | None = None

    @staticmethod
    def take_standard_streams(interface: Interface) -> "Connection":
        """From here on, nothing that a cell starts can read the client's requests or write into the replies."""
        stdin, stdout, stderr = 0, 1, 2
        requests = os.fdopen(os.dup(stdin), "rb")
        replies = os.fdopen(os.dup(stdout), "wb")
        os.dup2(os.open(os.devnull, os.O_RDONLY), stdin)
        os.dup2(stderr, stdout)
        connection = Connection(requests, replies, interface)
        threading.Thread(target=connection._read, name="protocol", daemon=True).start()
        return connection

    def calls(self) -> Iterator[Call]:
        return (call for call in iter(self._calls.get, None) if call.is_open)

    def send(self, message: Json) -> None:
        text = json.dumps({"jsonrpc": "2.0", **message}, ensure_ascii=False, separators=(",", ":"))
        # A lone surrogate is no text, and some clients give up on its JSON escape.
        line = _SURROGATE.sub(lambda found: f"\\\\u{ord(found.group()):x}", text).encode()
        with self._writing:
            self._writer.write(line + b"\n")
            self._writer.flush()

    def _read(self) -> None:
        for line in self._reader:
            try:
                message = json.loads(line)
            except (ValueError, RecursionError):
                if line.strip():
                    self._reject(ErrorCode.PARSE_ERROR, "the line is not JSON")
            else:
                self._receive(_object(message))
        if not self.open_calls:
            interrupts.end_server(0)
        self._calls.put(None)

    def _receive(self, message: Json) -> None:
        method = message.get("method")
        is_request = isinstance(method, str) and isinstance(message.get("id"), str | int)
        is_notification = isinstance(method, str) and "id" not in message
        is_response = "result" in message or "error" in message
        if is_request:
            call = Call(self, message)
            self.open_calls[call.id] = call
            self._dispatch(call)
        elif method == "notifications/cancelled":
            request_id = _object(message.get("params")).get("requestId")
            if isinstance(request_id, str | int) and (cancelled := self.open_calls.pop(request_id, None)):
                cancelled.on_cancel()
        elif not (is_notification or is_response):
            self._reject(ErrorCode.INVALID_REQUEST, "the message is not a request")

    def _reject(self, code: ErrorCode, reason: str) -> None:
        """For a message that has no id to answer to."""
        self.send({"id": None, "error": {"code": code, "message": reason}})

    def _dispatch(self, call: Call) -> None:
        version = call.meta.get(_VERSION_KEY, PER_REQUEST_VERSION)
        if version != PER_REQUEST_VERSION:
            data = {"supported": [PER_REQUEST_VERSION], "requested": version}
            return call.refuse(ErrorCode.UNSUPPORTED_VERSION, "unsupported protocol version", data=data)
        common = {"capabilities": _CAPABILITIES, "instructions": INSTRUCTIONS}
        match call.method:
            case "initialize":
                asked = call.parameters.get("protocolVersion")
                version = asked if asked in HANDSHAKE_VERSIONS else HANDSHAKE_VERSIONS[-1]
                call.reply({"protocolVersion": version, "serverInfo": SERVER, **common})
            case "server/discover":
                call.meta[_VERSION_KEY] = version
                call.reply({"supportedVersions": [PER_REQUEST_VERSION], **common})
            case "ping":
                call.reply({})
            case "tools/list" if self._interface == "repl":
                call.reply({"tools": REPL_TOOLS})
            case method if method in ("tools/list", "tools/call", INDEX_METHOD):
                handle = self.intercept or self._calls.put
                handle(call)
            case method:
                call.refuse(ErrorCode.METHOD_NOT_FOUND, f"there is no method `{method}`")


def _object(value: Any) -> Json:
    return value if isinstance(value, dict) else {}
