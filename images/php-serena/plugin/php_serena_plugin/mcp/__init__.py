"""Speaks MCP, runs cells, and writes their replies."""
