"""Which files a project has, and which of them a cell changed."""

import os
import subprocess
import tempfile
import unittest
from pathlib import Path

from php_serena_plugin.backends import syntax
from php_serena_plugin.editing.editor import Editor
from php_serena_plugin.files import Files
from php_serena_plugin.mcp.changes import Changes


class InProject(unittest.TestCase):
    def project(self, contents):
        """The folder `var` is ignored."""
        self.root = Path(self.enterContext(tempfile.TemporaryDirectory())).resolve()
        for path, content in contents.items():
            (self.root / path).parent.mkdir(parents=True, exist_ok=True)
            (self.root / path).write_text(content)
        return Files(str(self.root), is_ignored=lambda path, _is_folder: path == "var")


class Scans(InProject):
    def test_only_the_projects_regular_files_are_found_and_an_odd_source_is_named(self):
        files = self.project(dict.fromkeys(["src/a.php", "var/b.php", "node_modules/c.js"], ""))
        os.mkfifo(self.root / "pipe.php")
        (self.root / "link.php").symlink_to("src/a.php")
        self.assertEqual(list(files.scan()), ["src/a.php"])
        self.assertEqual(files.unlisted, {"pipe.php": "it is not a regular file"})
        self.assertIsNone(files.read("pipe.php"))

    def test_only_composers_vendor_folders_hold_dependencies(self):
        files = self.project({"app/composer.json": "{}"})
        for path, expected in [
            ("vendor/a.php", True),
            ("app/vendor/a.php", True),
            ("assets/node_modules/a.js", True),
            ("templates/vendor/a.twig", False),
            ("myvendor/a.php", False),
        ]:
            self.assertEqual(files.is_dependency(path), expected, path)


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
