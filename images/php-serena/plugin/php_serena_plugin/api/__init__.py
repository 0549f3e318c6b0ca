"""The calls that a cell can make."""
