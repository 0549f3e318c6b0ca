"""A model on loopback that asks for the instructions, sends its cells in order, and keeps what it was shown."""

import json
import re
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any
from urllib.parse import urlsplit

from .dialects import Call, Dialect, Json, Messages, Responses, Tool

DIALECTS: dict[str, Dialect] = {"/v1/messages": Messages(), "/v1/responses": Responses()}
# A client shows the model either the instructions' text or their structured form.
SESSION_ID = re.compile(r"session(?:[ _]id)?\W{1,6}(?:is\W+)?([0-9a-f]{6,})\b", re.IGNORECASE)


@dataclass
class Conversation:
    cells: list[str]
    requests: list[Json] = field(default_factory=list)
    first_tools: list[Tool] = field(default_factory=list)
    # The instructions, and then each cell's reply.
    results: list[str] = field(default_factory=list)

    def next_call(self, dialect: Dialect, request: Json) -> Call | None:
        tools = dialect.tools(request)
        if not tools:
            # A request on the side, such as for a title.
            return None
        self.requests.append(request)
        self.first_tools = self.first_tools or tools
        self.results = dialect.results(request)
        turn = len(self.results)
        if turn == 0:
            name, arguments = "initial_instructions", {}
        elif turn <= len(self.cells) and (session := SESSION_ID.search(self.results[0])):
            name, arguments = "serena_repl", {"session": session[1], "code": self.cells[turn - 1]}
        else:
            return None
        tool = find(self.first_tools, name)
        return Call(f"call_{turn}", tool, arguments) if tool else None


def find(tools: list[Tool], name: str) -> Tool | None:
    """Each client puts the server's name before the tool's in its own way."""
    return next((tool for tool in tools if tool.name.endswith(name)), None)


@contextmanager
def serving(conversation: Conversation) -> Iterator[str]:
    """Gives the address. It is also the clients' proxy, and as that it refuses everything."""

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self) -> None:
            body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            dialect = DIALECTS.get(urlsplit(self.path).path)
            if dialect is None:
                self.send_error(HTTPStatus.NOT_FOUND)
                return
            events = dialect.events(conversation.next_call(dialect, json.loads(body)))
            self.send_response(HTTPStatus.OK)
            self.send_header("Content-Type", "text/event-stream")
            self.end_headers()
            for event in events:
                self.wfile.write(f"event: {event['type']}\ndata: {json.dumps(event)}\n\n".encode())

        def log_message(self, format: str, *args: Any) -> None:
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()
