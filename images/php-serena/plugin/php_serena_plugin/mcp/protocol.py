"""MCP over stdio, in both eras: with `initialize`, and with the version in each request.

The SDK alone takes longer to import than this takes to answer. What needs Serena becomes a `Call`.
"""

import json
import os
import queue
import re
import threading
import time
from collections.abc import Callable, Iterator
from enum import IntEnum
from typing import Any, BinaryIO

from ..launch import Launch
from . import descriptions, interrupts
from .descriptions import SERVER

HANDSHAKE_VERSIONS = ["2024-11-05", "2025-03-26", "2025-06-18", "2025-11-25"]
PER_REQUEST_VERSION = "2026-07-28"
INDEX_METHOD = "php-serena/index"

_VERSION_KEY = "io.modelcontextprotocol/protocolVersion"
_CAPABILITIES_KEY = "io.modelcontextprotocol/clientCapabilities"
# The only version that has batches.
_BATCH_VERSION = "2025-03-26"
# How `php-serena query` and `serve` have named themselves in every release.
_SHELL_CLIENT = "mcp-stdio"
# opencode gives up on a call after a minute without any.
_PROGRESS_SECONDS = 1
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


class _Batch:
    """The responses to one array of requests, which go back as one array."""

    def __init__(self, connection: "Connection", size: int) -> None:
        self._connection = connection
        self._awaited = size
        self._responses: list[Json] = []
        self._lock = threading.Lock()

    def add(self, response: Json | None) -> None:
        with self._lock:
            self._awaited -= 1
            if response is not None:
                self._responses.append(response)
            if self._awaited == 0 and self._responses:
                self._connection.send(self._responses)


# Is called exactly once for each message that came: with its response, or with `None` if it gets none.
type _Respond = Callable[[Json | None], None]


class Call:
    """One request. It is answered at most once, and not at all after the client has cancelled it."""

    def __init__(self, connection: "Connection", request: Json, respond: _Respond) -> None:
        self.id = request["id"]
        self.method: str = request["method"]
        self.parameters: Json = _object(request.get("params"))
        self.meta = _object(self.parameters.get("_meta"))
        self.on_cancel: Callable[[], None] = lambda: None
        self.connection = connection
        # What progress notifications say.
        self.status = "waiting for its turn"
        self._respond = respond
        self._progress = 0
        # No progress may follow the response.
        self._ending = threading.RLock()

    @property
    def is_open(self) -> bool:
        return self.connection.open_calls.get(self.id) is self

    def reply(self, result: Json) -> None:
        if _VERSION_KEY in self.meta:
            meta = {**result.get("_meta", {}), "io.modelcontextprotocol/serverInfo": SERVER}
            result = {**result, "resultType": "complete", "_meta": meta}
            if self.method in ("server/discover", "tools/list"):
                result |= {"cacheScope": "private", "ttlMs": 0}
        self._end(_message(id=self.id, result=result))

    def refuse(self, code: ErrorCode, message: str, **more: Any) -> None:
        self._end(_message(id=self.id, error={"code": code, "message": message, **more}))

    def cancel(self) -> None:
        self._end(None)
        self.on_cancel()

    def report_progress(self) -> None:
        with self._ending:
            if "progressToken" in self.meta and self.is_open:
                self._progress += 1
                report = {
                    "progressToken": self.meta["progressToken"],
                    "progress": self._progress,
                    "message": self.status,
                }
                self.connection.send(_message(method="notifications/progress", params=report))

    def _end(self, response: Json | None) -> None:
        with self._ending:
            if self.is_open:
                del self.connection.open_calls[self.id]
                self._respond(response)


class Connection:
    def __init__(self, reader: BinaryIO, writer: BinaryIO, launch: Launch) -> None:
        self.open_calls: dict[Any, Call] = {}
        # It prints JSON for programs, so its replies stay whole.
        self.is_shell_client = False
        self._reader = reader
        self._writer = writer
        self._launch = launch
        self._version: str | None = None
        self._writing = threading.Lock()
        self._calls: queue.SimpleQueue[Call | None] = queue.SimpleQueue()
        # While set, calls are answered by this and do not queue.
        self.intercept: Callable[[Call], None] | None = None

    @staticmethod
    def take_standard_streams(launch: Launch) -> "Connection":
        """From here on, nothing that a cell starts can read the client's requests or write into the replies."""
        stdin, stdout, stderr = 0, 1, 2
        requests = os.fdopen(os.dup(stdin), "rb")
        replies = os.fdopen(os.dup(stdout), "wb")
        os.dup2(os.open(os.devnull, os.O_RDONLY), stdin)
        os.dup2(stderr, stdout)
        connection = Connection(requests, replies, launch)
        threading.Thread(target=connection._read, name="protocol", daemon=True).start()
        threading.Thread(target=connection._report_progress, name="progress", daemon=True).start()
        return connection

    def calls(self) -> Iterator[Call]:
        return (call for call in iter(self._calls.get, None) if call.is_open)

    def send(self, message: Json | list[Json] | None) -> None:
        if message is None:
            return
        text = json.dumps(message, ensure_ascii=False, separators=(",", ":"))
        # A lone surrogate is no text, and some clients give up on its JSON escape.
        line = _SURROGATE.sub(lambda found: f"\\\\u{ord(found.group()):x}", text).encode()
        with self._writing:
            self._writer.write(line + b"\n")
            self._writer.flush()

    def _report_progress(self) -> None:
        while True:
            time.sleep(_PROGRESS_SECONDS)
            for call in list(self.open_calls.values()):
                call.report_progress()

    def _read(self) -> None:
        for line in self._reader:
            try:
                message = json.loads(line)
            except (ValueError, RecursionError):
                if line.strip():
                    self.send(_rejection(ErrorCode.PARSE_ERROR, "the line is not JSON"))
            else:
                self._receive_line(message)
        if not self.open_calls:
            interrupts.end_server(0)
        self._calls.put(None)

    def _receive_line(self, message: Any) -> None:
        if not (isinstance(message, list) and message):
            self._receive(_object(message), self.send)
        elif self._version == _BATCH_VERSION:
            batch = _Batch(self, len(message))
            for part in message:
                self._receive(_object(part), batch.add)
        else:
            self.send(_rejection(ErrorCode.INVALID_REQUEST, f"only protocol version {_BATCH_VERSION} has batches"))

    def _receive(self, message: Json, respond: _Respond) -> None:
        method, request_id = message.get("method"), message.get("id")
        is_request = isinstance(method, str) and _is_id(request_id)
        is_notification = isinstance(method, str) and "id" not in message
        is_response = method is None and ("result" in message or "error" in message)
        if is_request and request_id in self.open_calls:
            respond(_rejection(ErrorCode.INVALID_REQUEST, "a request with this id is still open", request_id))
        elif is_request:
            call = Call(self, message, respond)
            self.open_calls[call.id] = call
            self._dispatch(call)
        elif is_notification or is_response:
            cancelled_id = _object(message.get("params")).get("requestId")
            is_cancellation = method == "notifications/cancelled" and _is_id(cancelled_id)
            if is_cancellation and (cancelled := self.open_calls.get(cancelled_id)):
                cancelled.cancel()
            respond(None)
        else:
            reason = "a request needs a `method`, and an `id` that is a string or an integer"
            respond(_rejection(ErrorCode.INVALID_REQUEST, reason, request_id))

    def _dispatch(self, call: Call) -> None:
        version = call.meta.get(_VERSION_KEY, PER_REQUEST_VERSION)
        if version != PER_REQUEST_VERSION:
            data = {"supported": [PER_REQUEST_VERSION], "requested": version}
            return call.refuse(ErrorCode.UNSUPPORTED_VERSION, "unsupported protocol version", data=data)
        if _VERSION_KEY in call.meta and not isinstance(call.meta.get(_CAPABILITIES_KEY), dict):
            return call.refuse(ErrorCode.INVALID_PARAMS, f"`_meta` needs the object `{_CAPABILITIES_KEY}`")
        common = {"capabilities": _CAPABILITIES, "instructions": descriptions.greeting(self._launch)}
        match call.method:
            case "initialize":
                asked = call.parameters.get("protocolVersion")
                self._version = asked if asked in HANDSHAKE_VERSIONS else HANDSHAKE_VERSIONS[-1]
                self.is_shell_client = _object(call.parameters.get("clientInfo")).get("name") == _SHELL_CLIENT
                call.reply({"protocolVersion": self._version, "serverInfo": SERVER, **common})
            case "server/discover":
                call.meta[_VERSION_KEY] = version
                call.reply({"supportedVersions": [PER_REQUEST_VERSION], **common})
            case "ping":
                call.reply({})
            case "tools/list" if self._launch.interface == "repl":
                call.reply({"tools": descriptions.repl_tools(self._launch)})
            case method if method in ("tools/list", "tools/call", INDEX_METHOD):
                handle = self.intercept or self._calls.put
                handle(call)
            case method:
                call.refuse(ErrorCode.METHOD_NOT_FOUND, f"there is no method `{method}`")


def _message(**fields: Any) -> Json:
    return {"jsonrpc": "2.0", **fields}


def _rejection(code: ErrorCode, reason: str, request_id: Any = None) -> Json:
    """MCP has no null id, and its SDKs refuse one. An id that could not be read is left out."""
    error = {"code": code, "message": reason}
    return _message(id=request_id, error=error) if _is_id(request_id) else _message(error=error)


def _is_id(value: Any) -> bool:
    return type(value) in (str, int)


def _object(value: Any) -> Json:
    return value if isinstance(value, dict) else {}
