"""Real MCP clients against the real image, with a scripted model. docs/using/clients.md says how to run it."""
