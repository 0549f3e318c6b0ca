"""Everything that reaches into Serena."""
