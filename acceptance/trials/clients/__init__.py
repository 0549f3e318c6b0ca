"""Real MCP clients against the real image, with a scripted model. See docs/contributing/evaluation.md."""
