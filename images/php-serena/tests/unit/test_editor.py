"""Transactions, `undo`, and what refuses a plan."""

import errno
import os
import random
import subprocess
import tempfile
import unittest
from functools import partial
from pathlib import Path
from unittest import mock

from php_serena_plugin.backends import syntax
from php_serena_plugin.editing import disk, journal, obstacles, renames, staging
from php_serena_plugin.editing.editor import Editor
from php_serena_plugin.mcp import interrupts

from .listing import files_in

FULL = OSError(errno.ENOSPC, "No space left on device")


class InProject(unittest.TestCase):
    """The project is the folder `app` of its checkout."""

    def setUp(self):
        self.workspace = Path(self.enterContext(tempfile.TemporaryDirectory())).resolve()
        self.root = self.workspace / "app"
        (self.root / "lib").mkdir(parents=True)
        for path, content in {"a.json": "1", "lib/b.json": "2", "broken.json": "{"}.items():
            (self.root / path).write_text(content)
        self.said = []
        new_errors = partial(syntax.new_errors, files_in(self.root))
        self.editor = Editor(str(self.workspace), str(self.root), "utf-8", lambda _: None, self.said.append, new_errors)
        self.before = self.files()

    def files(self):
        paths = [path for path in self.root.rglob("*") if path.is_file()]
        return {str(path.relative_to(self.root)): (path.read_text(), path.stat().st_mode) for path in paths}

    def write(self, path, content):
        plan = self.editor.plan()
        if (self.root / path).exists():
            plan.write(plan.read(path), content.encode())
        else:
            plan.create(path, content.encode())
        self.editor.apply(plan)

    def move(self, path, new_path):
        plan = self.editor.plan()
        plan.move(plan.read(path), new_path)
        self.editor.apply(plan)

    def delete(self, path):
        plan = self.editor.plan()
        plan.delete(plan.read(path))
        self.editor.apply(plan)


class Transactions(InProject):
    def test_a_formatters_version_is_kept_and_named_and_all_goes_back(self):
        with self.assertRaises(KeyError), self.editor.transaction():
            self.write("a.json", "10")
            self.write("lib/b.json", "20")
            (self.root / "a.json").write_text("10\n")
            raise KeyError
        self.assertEqual(self.files(), self.before)
        (kept,) = self.workspace.glob(f"{staging.PREFIX}*/kept/app/a.json")
        self.assertEqual(kept.read_text(), "10\n")
        self.assertIn(f"`{kept.relative_to(self.workspace)}`", self.said[0])

    def test_backups_that_a_program_has_rewritten_or_removed_are_not_needed(self):
        (self.root / "a.json").chmod(0o750)
        before = self.files()
        for command in ["rm -r .php-serena-edit-*", "sed -i s/1/7/ .php-serena-edit-*/*", "rm -r app/lib app/new"]:
            with self.assertRaises(KeyError), self.editor.transaction():
                self.write("a.json", "10")
                self.move("lib/b.json", "new/b.json")
                subprocess.run(command, shell=True, cwd=self.workspace, check=True)
                raise KeyError
            self.assertEqual(self.files(), before)
            self.assertEqual((os.listdir(self.workspace), self.said[-1]), (["app"], "The transaction was taken back."))

    def test_if_one_file_cannot_go_back_none_does_and_undo_can_try_again(self):
        trade = renames.trade

        def failing_trade(slot, target):
            if target.endswith("a.json"):
                raise PermissionError(errno.EACCES, "Permission denied")
            trade(slot, target)

        with self.assertRaises(KeyError), mock.patch.object(renames, "trade") as patched, self.editor.transaction():
            patched.side_effect = trade
            self.write("a.json", "10")
            self.move("lib/b.json", "new/b.json")
            after = self.files()
            patched.side_effect = failing_trade
            raise KeyError
        self.assertEqual(self.files(), after)
        self.assertRegex(self.said[0], "was not taken back.*Permission denied.*kept/app/a.json")
        self.editor.undo()
        self.assertEqual(self.files(), self.before)

    def test_an_operation_whose_staging_folder_is_emptied_in_mid_swap_goes_back(self):
        trade = renames.trade

        def trade_and_clean(slot, target):
            patched.side_effect = trade
            trade(slot, target)
            for path in Path(slot).parent.glob("[1-9]"):
                path.unlink()

        plan = self.editor.plan()
        for path in self.before:
            plan.write(plan.read(path), b"3")
        with mock.patch.object(renames, "trade", side_effect=trade_and_clean) as patched:
            self.assertRaisesRegex(ValueError, "something has removed", self.editor.apply, plan)
        self.assertEqual(self.files(), self.before)

    def test_an_inner_transaction_goes_back_alone(self):
        with self.editor.transaction():
            self.write("a.json", "10")
            expected = self.files()
            with self.assertRaises(KeyError), self.editor.transaction():
                self.write("a.json", "11")
                self.delete("lib/b.json")
                raise KeyError
        self.assertEqual(self.files(), expected)
        self.assertEqual(self.editor.undo(), ["a.json"])

    def test_an_interrupted_transaction_goes_back_only_once_the_cells_programs_have_ended(self):
        with self.assertRaises(interrupts.Interrupted), self.editor.transaction():
            self.write("a.json", "10")
            raise interrupts.Interrupted
        (self.root / "a.json").write_text("10\n")
        self.editor.abandon()
        self.assertEqual(self.files(), self.before)

    def test_a_file_that_no_longer_parses_takes_the_transaction_back(self):
        for path in ("a.json", "new.json"):
            with self.assertRaisesRegex(ValueError, f"do not parse:\n{path}:2: "), self.editor.transaction():
                self.write("lib/b.json", "20")
                self.write(path, "[\n1 2]")
            self.assertEqual(self.files(), self.before)

    def test_a_file_may_be_broken_on_the_way_and_stay_so_if_it_was_before(self):
        with self.editor.transaction():
            with self.editor.transaction():
                self.write("a.json", "[1")
            self.write("a.json", "[1]")
            self.write("broken.json", "{{")
            self.move("broken.json", "once.json")
            self.move("once.json", "twice.json")
        self.assertEqual([self.files()[path][0] for path in ("a.json", "twice.json")], ["[1]", "{{"])


class Undo(InProject):
    def setUp(self):
        super().setUp()
        self.enterContext(mock.patch.object(journal, "_MOST_BYTES_IN_MEMORY", 30))
        self.enterContext(mock.patch.object(disk, "_sync", lambda _: None))

    def test_every_operation_can_be_undone_however_much_they_hold(self):
        chance = random.Random(1)
        history = []
        for number in range(150):
            if history and chance.random() < 0.4:
                self.editor.undo()
                self.assertEqual(self.files(), history.pop())
            else:
                history.append(self.files())
                self.write(chance.choice(["a.json", "c.json"]), f"{number:0{chance.randrange(4, 25)}}")
        while history:
            self.editor.undo()
            self.assertEqual(self.files(), history.pop())
        self.assertEqual(os.listdir(self.workspace), ["app"])

    def test_an_edit_is_refused_beforehand_if_an_older_one_would_be_forgotten(self):
        self.write("a.json", 40 * "1")
        with mock.patch("pickle.dump", side_effect=FULL):
            self.assertRaisesRegex(ValueError, "that `undo` keeps.*Nothing was changed", self.delete, "lib/b.json")
        self.editor.undo()
        self.assertEqual(self.files(), self.before)

    def test_a_file_that_was_deleted_and_made_anew_gets_its_mode_back(self):
        (self.root / "a.json").chmod(0o750)
        before = self.files()
        with self.editor.transaction():
            self.delete("a.json")
            self.write("a.json", "3")
        self.editor.undo()
        self.assertEqual(self.files(), before)


class Refusals(InProject):
    def test_a_file_that_a_link_leads_to_neither_moves_nor_goes(self):
        (self.root / "folder").symlink_to("lib")
        for link, target in [
            ("app/link", "lib/b.json"),
            ("beside", "app/folder/b.json"),
            ("app/.hidden", "lib/b.json"),
        ]:
            (self.workspace / link).symlink_to(target)
            reason = f"without `lib/b.json`, a link would lead nowhere: `{os.path.relpath(link, 'app')}`"
            self.assertRaisesRegex(ValueError, reason, self.move, "lib/b.json", "lib/c.json")
            self.assertRaisesRegex(ValueError, reason, self.delete, "folder/b.json")
            self.write("lib/b.json", link)
            (self.workspace / link).unlink()
        self.move("folder/b.json", "folder/c.json")
        self.assertEqual(os.listdir(self.root / "lib"), ["c.json"])

    def test_a_plan_that_has_waited_does_not_write_through_a_new_link(self):
        for path, copy in [("lib/b.json", "lib/copy.json"), ("lib", "copy")]:
            plan = self.editor.plan()
            plan.write(plan.read("lib/b.json"), b"20")
            (self.root / path).rename(self.root / copy)
            (self.root / path).symlink_to(self.root / copy)
            self.assertRaisesRegex(ValueError, f"`{path}` has changed since it was read", self.editor.apply, plan)

    def test_a_file_on_another_mount_is_refused_with_the_reason(self):
        table = self.workspace / "mountinfo"
        table.write_text(
            f"1 0 0:1 / {self.workspace} rw - ext4 a rw\n2 1 0:1 / {self.root}/my\\040lib rw - ext4 a rw\n"
        )
        (self.root / "my lib").mkdir()
        with mock.patch.object(obstacles, "_MOUNT_TABLE", table):
            self.assertRaisesRegex(
                ValueError, "`my lib/a.json` is on another mount", self.move, "a.json", "my lib/a.json"
            )
            with mock.patch("os.statvfs", return_value=mock.Mock(f_flag=os.ST_RDONLY)):
                self.assertRaisesRegex(
                    ValueError, "`my lib/c.json` is mounted read-only", self.write, "my lib/c.json", "3"
                )
            self.assertEqual(self.files(), self.before)
            self.write("my library/c.json", "3")

    def test_a_file_past_the_limit_is_refused_unread(self):
        os.truncate(self.root / "a.json", (1 << 30) + 1)
        self.assertRaisesRegex(ValueError, "`a.json` has more than 1 GiB", self.delete, "a.json")

    def test_on_a_full_disk_one_file_can_be_deleted_and_all_else_is_refused(self):
        with mock.patch("tempfile.mkdtemp", side_effect=FULL):
            self.assertRaisesRegex(OSError, "nothing was changed. An edit needs room", self.move, "a.json", "c.json")
            with self.assertRaisesRegex(OSError, "outside a transaction"), self.editor.transaction():
                self.delete("a.json")
            self.delete("a.json")
        self.assertNotIn("a.json", self.files())
        self.editor.undo()
        self.assertEqual(self.files(), self.before)
