"""Real MCP clients against the real image, with a scripted model. docs/clients.md says how to run it."""
