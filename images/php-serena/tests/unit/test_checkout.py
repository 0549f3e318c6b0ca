"""What a program writes outside the project's own files is listed too."""

import subprocess
import tempfile
import unittest
from pathlib import Path

from php_serena_plugin.mcp.changes import Changes

from .listing import files_in


class OtherFiles(unittest.TestCase):
    def setUp(self):
        self.workspace = Path(self.enterContext(tempfile.TemporaryDirectory())).resolve()
        self.root = self.workspace / "apps/shop"
        for folder in ("vendor/psr/cache", "var/cache", "node_modules/.cache", "../blog", "../../.git"):
            (self.root / folder).mkdir(parents=True)
        for name in ("vendor/autoload.php", "vendor/gone.php", "vendor/same.php"):
            (self.root / name).write_text("<?php")
        files = files_in(self.root, ("node_modules", "vendor", "var", ".phpunit.result.cache"))
        self.changes = Changes(files, str(self.workspace))
        self.addCleanup(self.changes.end)
        self.changes.begin()

    def shell(self, script):
        subprocess.run(script, shell=True, cwd=self.root, check=True)

    def test_ignored_files_links_and_other_projects_follow_the_projects_own(self):
        self.shell("echo >>vendor/autoload.php; rm vendor/gone.php; ln -s /etc link")
        self.shell("touch z.txt vendor/psr/cache/a node_modules/b ../blog/c ../../d")
        others = ["../../d", "../blog/c", "link", "node_modules/b", "vendor/autoload.php", "vendor/gone.php"]
        self.assertEqual(self.changes.end(), ["z.txt", *others, "vendor/psr/cache/a"])

    def test_caches_and_gits_own_files_are_left_out(self):
        self.shell("touch var/cache/a node_modules/.cache/b .phpunit.result.cache ../../.git/index")
        self.assertEqual(self.changes.end(), [])

    def test_a_packages_broken_file_is_no_fault_of_the_cell(self):
        self.shell("echo '{' >vendor/fixture.json")
        self.assertEqual(self.changes.syntax_errors(self.changes.end()), {})

    def test_a_write_by_name_outside_the_project_counts(self):
        (self.workspace / "apps/blog/a.txt").write_text("new")
        self.assertEqual(self.changes.end(), ["../blog/a.txt"])

    def test_what_a_program_writes_between_two_cells_is_in_the_next(self):
        self.changes.end(is_still_running=True)
        (self.root / "vendor/late.php").touch()
        self.changes.begin()
        self.assertEqual(self.changes.end(), ["vendor/late.php"])
        (self.root / "vendor/by-the-user.php").touch()
        self.changes.begin()
        self.assertEqual(self.changes.end(), [])
