"""Starts PHPantom and follows it until its index is complete, with no help from Serena, which is still importing."""

import contextlib
import json
import subprocess
import threading
from pathlib import Path
from typing import Any

_INDEX_TOKEN = "phpantom/full-index"
_REQUEST_ID = 1
_CAPABILITIES = {
    "window": {"workDoneProgress": True},
    "textDocument": {"documentSymbol": {"hierarchicalDocumentSymbolSupport": True}},
    "workspace": {"workspaceEdit": {"documentChanges": True, "resourceOperations": ["rename"]}},
}


class Process:
    # What the one that started last is doing, for progress notifications.
    status = "starting the language servers"

    def __init__(self, root: str) -> None:
        pipe = subprocess.PIPE
        self.popen = subprocess.Popen(["phpantom_lsp", "--stdio"], cwd=root, stdin=pipe, stdout=pipe, stderr=pipe)
        self._is_ready = False
        self._follower = threading.Thread(target=self._follow, args=[Path(root)], name="phpantom", daemon=True)
        self._follower.start()

    def wait(self) -> bool:
        """Whether it got ready. Either way, its pipes are free afterwards."""
        self._follower.join()
        return self._is_ready

    def stop(self) -> None:
        with contextlib.suppress(BrokenPipeError), self.popen:
            self.popen.kill()

    def notify(self, method: str, parameters: dict[str, Any]) -> None:
        self._send({"method": method, "params": parameters})

    def request(self, method: str, parameters: dict[str, Any]) -> Any:
        """For one that is ready, and that Serena has not taken. `None` for an error, or if it has ended."""
        self._send({"id": _REQUEST_ID, "method": method, "params": parameters})
        while message := self._receive():
            if "method" not in message:
                return message.get("result")
            if "id" in message:
                self._send({"id": message["id"], "result": None})
        return None

    def _follow(self, root: Path) -> None:
        folders = [{"uri": root.as_uri(), "name": root.name}]
        parameters = {"rootUri": root.as_uri(), "workspaceFolders": folders, "capabilities": _CAPABILITIES}
        self._send({"id": 0, "method": "initialize", "params": {"processId": None, **parameters}})
        # It registers its watchers once it knows every class. A full index, unless switched off, has begun by then.
        has_registered = False
        is_indexing = False
        while is_indexing or not has_registered:
            message = self._receive()
            if not message:
                return
            if "method" not in message:
                self._send({"method": "initialized", "params": {}})
            elif "id" in message:
                self._send({"id": message["id"], "result": None})
                if message["method"] == "client/registerCapability":
                    has_registered = True
            elif message["method"] == "$/progress":
                token, value = message["params"]["token"], message["params"]["value"]
                Process.status = f"indexing PHP: {value.get('message', '')}"
                if str(token).startswith(_INDEX_TOKEN):
                    is_indexing = value["kind"] != "end"
        self._is_ready = True

    def _send(self, message: dict[str, Any]) -> None:
        assert self.popen.stdin is not None
        body = json.dumps({"jsonrpc": "2.0", **message}).encode()
        self.popen.stdin.write(b"Content-Length: %d\r\n\r\n%b" % (len(body), body))
        self.popen.stdin.flush()

    def _receive(self) -> Any:
        assert self.popen.stdout is not None
        length = 0
        while header := self.popen.stdout.readline().strip():
            name, _, value = header.partition(b":")
            if name.lower() == b"content-length":
                length = int(value)
        return json.loads(self.popen.stdout.read(length)) if length else None


_early: list[Process] = []


def start_early(root: str) -> None:
    _early.append(Process(root))


def take(root: str) -> Process:
    """The one that was started early, and after that a new one."""
    return _early.pop() if _early else Process(root)
