"""Which files a project has, and which of them a cell changed."""

import os
import subprocess
import tempfile
import unittest
from pathlib import Path

from php_serena_plugin.backends import syntax
from php_serena_plugin.editing.editor import Editor
from php_serena_plugin.mcp.changes import Changes

from .listing import files_in


class InProject(unittest.TestCase):
    def project(self, contents):
        """The folder `var` is ignored."""
        self.root = Path(self.enterContext(tempfile.TemporaryDirectory())).resolve()
        for path, content in contents.items():
            (self.root / path).parent.mkdir(parents=True, exist_ok=True)
            (self.root / path).write_text(content)
        return files_in(self.root, ["var", "vendor"])


class Listings(InProject):
    def test_only_a_folder_that_is_not_the_projects_holds_dependencies(self):
        files = self.project({"vendor/a.php": "", "templates/node_modules/a.twig": "", "myvendor/a.php": ""})
        self.assertEqual(
            [path for path in ["vendor/a.php", *files.stamps] if files.is_dependency(path)], ["vendor/a.php"]
        )

    def test_a_link_is_the_projects_if_its_target_is(self):
        files = self.project({"src/a.php": "", "var/b.php": ""})
        (self.root / "a.php").symlink_to("src/a.php")
        (self.root / "b.php").symlink_to("var/b.php")
        self.assertEqual([files.has(path) for path in ["a.php", "b.php", "src", "var"]], [True, False, True, False])

    def test_a_fifo_is_not_read(self):
        files = self.project({})
        os.mkfifo(self.root / "pipe.php")
        self.assertIsNone(files.read("pipe.php"))


class CellChanges(InProject):
    def begin(self, contents):
        changes = Changes(self.project(contents))
        self.addCleanup(changes.end)
        changes.begin()
        return changes

    def test_a_write_by_name_counts_even_where_it_is_ignored(self):
        changes = self.begin({"a.txt": "", "var/log": ""})
        (self.root / "a.txt").read_text()
        (self.root / "var/log").write_text("new")
        self.assertEqual(changes.end(), ["var/log"])

    def test_what_a_program_writes_is_found(self):
        changes = self.begin({"a.txt": "", "b.txt": "", "c.txt": ""})
        subprocess.run("echo new >a.txt; rm b.txt; echo >d.txt", shell=True, cwd=self.root, check=True)
        self.assertEqual(changes.end(), ["a.txt", "b.txt", "d.txt"])

    def test_a_transaction_that_was_taken_back_changed_nothing(self):
        changes = self.begin({"a.txt": "old"})
        editor = Editor(str(self.root), str(self.root), "utf-8", changes.will_swap, say=lambda _: None)
        plan = editor.plan()
        plan.write(plan.read("a.txt"), b"newer")
        with self.assertRaises(KeyError), editor.transaction():
            editor.apply(plan)
            raise KeyError
        self.assertEqual(changes.end(), [])

    def test_a_syntax_error_counts_unless_the_file_had_one_before(self):
        changes = self.begin({"sound.json": "{}", "broken.json": "{"})
        for name in ("sound.json", "broken.json"):
            (self.root / name).write_text("[\n1 2]")
        self.assertEqual(changes.syntax_errors(changes.end()), {"sound.json": "line 2: Expecting ',' delimiter"})


class Syntax(unittest.TestCase):
    def test_xml_and_json_are_parsed_and_a_helm_chart_is_not(self):
        for path, content, expected in [
            ("a.xml", b"<a>\n</b>", "line 2: mismatched tag"),
            ("a.json", b"\xef\xbb\xbf" + b"1" * 5000, None),
            ("chart.yaml", b"a: {{ .Values.a }}: :", None),
        ]:
            self.assertEqual(syntax.first_error("/", path, content), expected, path)
