"""What a cell's programs write after its reply is in the next one."""

import tempfile
import unittest
from pathlib import Path

from php_serena_plugin.mcp.changes import Changes

from .listing import files_in


class LateWriters(unittest.TestCase):
    def test_the_time_between_two_cells_counts_only_while_something_of_theirs_runs(self):
        root = Path(self.enterContext(tempfile.TemporaryDirectory())).resolve()
        for name in ("edited", "deleted", "same"):
            (root / name).touch()
        changes = Changes(files_in(root))
        changes.begin()
        self.assertEqual(changes.end(is_still_running=True), [])
        (root / "edited").write_text("late")
        (root / "new").touch()
        (root / "deleted").unlink()
        changes.begin()
        self.assertEqual(changes.end(), ["deleted", "edited", "new"])
        (root / "edited").write_text("by the user")
        changes.begin()
        self.assertEqual(changes.end(), [])
