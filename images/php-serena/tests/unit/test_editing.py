"""An edit of several files, with a fault at each of its steps in turn."""

import contextlib
import errno
import itertools
import json
import os
import random
import sys
import tempfile
import unittest
from pathlib import Path
from unittest import mock

from php_serena_plugin.editing import disk, placement, recovery, renames, staging
from php_serena_plugin.editing.editor import Editor
from php_serena_plugin.text import Document

BEFORE = {"a.php": b"a", "b.php": b"b", "old/c.php": b"c", "d.php": b"d"}
AFTER = {"a.php": b"A", "b.php": b"B", "new/deep/c.php": b"c", "e.php": b"e"}
# What changes the file system, or opens a file. The swap's own renames make no audit event.
EVENTS = {"open", "os.chmod", "os.mkdir", "os.remove", "os.rename", "os.rmdir"}

on_step = []
sys.addaudithook(lambda event, _: on_step and event in EVENTS and on_step[0]())


class Edits(unittest.TestCase):
    has_exchange = True

    def setUp(self):
        real = renames._rename_with

        def rename_with(*arguments):
            for step in on_step:
                step()
            return self.has_exchange and real(*arguments)

        self.enterContext(mock.patch.object(renames, "_rename_with", rename_with))
        self.enterContext(mock.patch.object(disk, "_sync", lambda _: None))

    def project(self):
        self.root = Path(self.enterContext(tempfile.TemporaryDirectory()))
        for path, content in BEFORE.items():
            (self.root / path).parent.mkdir(exist_ok=True)
            (self.root / path).write_bytes(content)
        self.editor = Editor(str(self.root), str(self.root), "utf-8", lambda _: None, lambda _: None)

    def files(self):
        return {str(path.relative_to(self.root)): path.read_bytes() for path in self.root.rglob("*") if path.is_file()}

    def plans(self):
        """Together they lead from `BEFORE` to `AFTER`."""
        first, second = self.editor.plan(), self.editor.plan()
        for plan, path in [(first, "a.php"), (second, "b.php")]:
            plan.write(plan.read(path), AFTER[path])
        first.move(first.read("old/c.php"), "new/deep/c.php")
        second.delete(second.read("d.php"))
        second.create("e.php", b"e")
        return first, second

    def as_one_plan(self):
        first, second = self.plans()
        first.changes |= second.changes
        return lambda: self.editor.apply(first)

    def as_a_transaction(self):
        plans = self.plans()

        def edit():
            with self.editor.transaction():
                for plan in plans:
                    self.editor.apply(plan)

        return edit

    def with_each_step(self, prepare, fault):
        """Yields after each run that met the fault, with whether the edit raised."""
        for faulty_step in itertools.count():
            self.project()
            edit, steps, has_raised = prepare(), itertools.count(), False
            on_step.append(lambda steps=steps, at=faulty_step: next(steps) == at and fault())
            try:
                edit()
            except (OSError, ValueError):
                has_raised = True
            finally:
                on_step.clear()
            if next(steps) <= faulty_step:
                self.assertEqual(self.files(), AFTER)
                self.assertGreater(faulty_step, 20)
                return
            yield has_raised

    def test_an_error_at_any_step_leaves_the_old_files_or_the_new(self):
        def fail():
            raise OSError(errno.ENOSPC, "No space left on device")

        for prepare in (self.as_one_plan, self.as_a_transaction):
            for has_raised in self.with_each_step(prepare, fail):
                # Only an error in the removal of the staging folder can leave it.
                recovery.recover(self.root)
                self.assertEqual(self.files(), BEFORE if has_raised else AFTER)
                self.assertEqual((self.root / "new").exists(), not has_raised)

    def test_a_save_at_any_step_is_kept(self):
        def save():
            (self.root / "saving").write_bytes(b"saved")
            os.replace(self.root / "saving", self.root / "b.php")

        for has_raised in self.with_each_step(self.as_one_plan, save):
            self.assertEqual(self.files(), (BEFORE if has_raised else AFTER) | {"b.php": b"saved"})

    def test_after_a_kill_at_any_step_the_next_session_makes_the_edit_whole(self):
        for prepare in (self.as_one_plan, self.as_a_transaction):
            outcomes = []
            for faulty_step in itertools.count():
                self.project()
                if self.run_until_killed(prepare(), faulty_step):
                    break
                outside_staging = {path: content for path, content in self.files().items() if path[0] != "."}
                was_torn = outside_staging not in (BEFORE, AFTER)
                notes = recovery.recover(self.root)
                self.assertIn(self.files(), (BEFORE, AFTER))
                self.assertTrue(notes or not was_torn)
                outcomes.append(self.files() == AFTER)
            self.assertEqual([*dict.fromkeys(outcomes)], [False, True])
            self.assertEqual(outcomes, sorted(outcomes))

    def run_until_killed(self, edit, faulty_step):
        """Whether it ended first."""
        if child := os.fork():
            return os.waitpid(child, 0)[1] == 0
        steps = itertools.count()
        on_step.append(lambda: next(steps) == faulty_step and os._exit(1))
        with contextlib.suppress(BaseException):
            edit()
        os._exit(0)

    def test_undo_takes_back_a_whole_transaction_unless_a_file_has_changed(self):
        self.project()
        self.as_a_transaction()()
        (self.root / "a.php").write_bytes(b"saved")
        self.assertRaisesRegex(ValueError, "`a.php` has changed since it was read", self.editor.undo)
        (self.root / "a.php").write_bytes(AFTER["a.php"])
        self.editor.undo()
        self.assertEqual(self.files(), BEFORE)
        self.assertRaisesRegex(ValueError, "no operation left", self.editor.undo)

    def test_a_plan_follows_links_and_cannot_leave_the_project(self):
        self.project()
        for name, target in [("link.php", "a.php"), ("folder", "old"), ("out", "..")]:
            (self.root / name).symlink_to(target)
        plan = self.editor.plan()
        for path, real in [("link.php", "a.php"), ("folder/c.php", "old/c.php"), ("./old/../new/x", "new/x")]:
            self.assertEqual(plan.real_path(path), real)
        for path in ("..", "../a.php", "out", "out/a.php", "/a.php", f"{self.root}-twin/a.php"):
            self.assertRaisesRegex(ValueError, "is outside the project", plan.real_path, path)

    def test_a_live_sessions_edit_is_left_alone(self):
        self.project()
        with self.editor.transaction():
            self.editor.apply(self.plans()[0])
            self.assertEqual(recovery.recover(self.root), [])
        self.assertEqual(self.files()["a.php"], b"A")

    def test_a_folder_that_came_with_the_code_cannot_write_into_git(self):
        self.project()
        folder = self.root / f"{staging.PREFIX}planted"
        folder.mkdir()
        step = {"path": ".git/hooks/pre-commit", "slot": 0, "before": None, "after": "x", "new_folders": []}
        for name, content in [("complete", ""), ("0", "evil"), ("steps-0.json", json.dumps([step]))]:
            (folder / name).write_text(content)
        self.assertIn("was left alone", recovery.recover(self.root)[0])
        self.assertFalse((self.root / ".git").exists())


class EditsWithoutAnAtomicExchange(Edits):
    has_exchange = False
    # There, a save in the instant between a look at the name and a rename is lost.
    test_a_save_at_any_step_is_kept = None


class Placement(unittest.TestCase):
    def test_an_insert_and_a_delete_change_nothing_but_the_declaration_and_white_space(self):
        chance = random.Random(1)
        for _ in range(1000):
            gaps = chance.choices(["", " ", "\n", "\n\n    ", "\r\n", "\t"], k=4)
            text = "{}a();{}OLD;{}b();{}".format(*gaps)
            document = Document("a.js", text.encode(), "utf-8")
            extent = placement.Extent(text.index("OLD"), text.index("OLD") + len("OLD;"))
            for edits, expected in [
                ([placement.delete(document, extent)], "a();b();"),
                (placement.insert_before(document, extent, "NEW;", is_spaced=True), "a();NEW;OLD;b();"),
                (placement.insert_after(document, extent, "NEW;", is_spaced=True), "a();OLD;NEW;b();"),
            ]:
                self.assertEqual("".join(document.edited(edits).decode().split()), expected, repr(text))

    def test_a_heredoc_keeps_its_own_indentation(self):
        code = "function f()\n{\n    return <<<A\nx\nA;\n}"
        self.assertEqual(placement.indented(code, "  "), "  function f()\n  {\n      return <<<A\nx\nA;\n  }")
