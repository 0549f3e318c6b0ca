"""The two model APIs that the clients speak, as far as a tool call needs them."""

import json
from dataclasses import dataclass
from typing import Any, Protocol

Json = dict[str, Any]


@dataclass(frozen=True)
class Tool:
    name: str
    namespace: str | None = None


@dataclass(frozen=True)
class Call:
    id: str
    tool: Tool
    arguments: Json


class Dialect(Protocol):
    def tools(self, request: Json) -> list[Tool]:
        """Those that the model can call without a search."""

    def results(self, request: Json) -> list[str]:
        """The text that each call so far has given the model."""

    def events(self, call: Call | None) -> list[Json]:
        """The stream of a turn that makes `call`, or that ends the conversation."""


def text_of(content: str | list[Json]) -> str:
    if isinstance(content, str):
        return content
    return "\n".join(block.get("text", "") for block in content)


class Messages:
    """Anthropic's."""

    def tools(self, request: Json) -> list[Tool]:
        return [Tool(tool["name"]) for tool in request.get("tools", []) if not tool.get("defer_loading")]

    def results(self, request: Json) -> list[str]:
        contents = [message["content"] for message in request["messages"] if isinstance(message["content"], list)]
        return [text_of(block["content"]) for blocks in contents for block in blocks if block["type"] == "tool_result"]

    def events(self, call: Call | None) -> list[Json]:
        block: Json = {"type": "text", "text": ""}
        delta = {"type": "text_delta", "text": "Done."}
        if call:
            block = {"type": "tool_use", "id": call.id, "name": call.tool.name, "input": {}}
            delta = {"type": "input_json_delta", "partial_json": json.dumps(call.arguments)}
        usage = {"input_tokens": 1, "output_tokens": 1}
        message = {"id": f"msg_{call.id if call else 'end'}", "type": "message", "role": "assistant", "model": "script"}
        return [
            {"type": "message_start", "message": {**message, "content": [], "usage": usage}},
            {"type": "content_block_start", "index": 0, "content_block": block},
            {"type": "content_block_delta", "index": 0, "delta": delta},
            {"type": "content_block_stop", "index": 0},
            {"type": "message_delta", "delta": {"stop_reason": "tool_use" if call else "end_turn"}, "usage": usage},
            {"type": "message_stop"},
        ]


class Responses:
    """OpenAI's."""

    def tools(self, request: Json) -> list[Tool]:
        # Some models are given their tools as items of the input.
        offered = [tool for holder in [request, *request["input"]] for tool in holder.get("tools", [])]
        found = []
        for tool in offered:
            namespace = tool["name"] if tool["type"] == "namespace" else None
            for member in tool["tools"] if namespace else [tool]:
                if "name" in member and not member.get("defer_loading"):
                    found.append(Tool(member["name"], namespace))
        return found

    def results(self, request: Json) -> list[str]:
        return [text_of(item["output"]) for item in request["input"] if item.get("type") == "function_call_output"]

    def events(self, call: Call | None) -> list[Json]:
        item: Json = {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": "Done."}]}
        if call:
            item = {
                "type": "function_call",
                "call_id": call.id,
                "name": call.tool.name,
                "namespace": call.tool.namespace,
                "arguments": json.dumps(call.arguments),
            }
        response = {"id": f"resp_{call.id if call else 'end'}"}
        return [
            {"type": "response.created", "response": response},
            {"type": "response.output_item.done", "item": item},
            {"type": "response.completed", "response": response},
        ]
