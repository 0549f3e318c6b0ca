"""A server whose checksums come from a dependency that is written in C, and has no wheel."""

import importlib

from mcp.server.fastmcp import FastMCP


def checksum(text: str) -> str:
    """Gives the CRC-32 of a text."""
    # Without its compiled part, the package would go on in Python.
    importlib.import_module("crcmod._crcfunext")
    crc = importlib.import_module("crcmod.predefined").mkCrcFun("crc-32")
    return f"{crc(text.encode()):08x}"


def main() -> None:
    server = FastMCP("shelf")
    server.add_tool(checksum)
    server.run()
