"""A seeded model of a checkout, in which edits meet KILL, other programs' saves and real git commands.

The model is a dictionary from path to content. Every content is unique, so a version that is lost shows.
`MODEL_SEEDS=2000` tries more of them.
"""

import collections
import contextlib
import itertools
import os
import random
import shutil
import signal
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path
from unittest import mock

from php_serena_plugin.editing import disk, recovery, renames, staging
from php_serena_plugin.editing.editor import Editor

COMMITTED = ["a.php", "b.php", "src/c.php", "src/d.php", "src/deep/e.php"]
PATHS = [*COMMITTED, "f.php", "new/g.php", "new/deep/h.php"]
MOVES_HEAD = ["reset -q --hard", "checkout -q -f other", "commit -q -a --allow-empty -m saved"]
LEAVES_HEAD = ["status --short", "add -A", "checkout -q -- .", "clean -q -f -d"]
REMOVES_STAGING = "clean -q -f -d -x"
GIT_ENVIRONMENT = {"PATH": os.environ["PATH"], "GIT_CONFIG_NOSYSTEM": "1"}
WRITES = {"open", "os.chmod", "os.mkdir", "os.remove", "os.rename", "os.rmdir"}


class Checkout:
    def __init__(self, root, seed):
        self.root = root
        self.chance = random.Random(seed)
        self.versions = (f"version {number} of seed {seed}".encode() for number in itertools.count())
        self.said = []
        self.editor = Editor(str(root), str(root), "utf-8", lambda _: None, self.said.append)
        self.commands = []

    def git(self, command):
        self.commands.append(command)
        identity = ["-c", "user.name=Test", "-c", "user.email=test@example.invalid", "-c", "maintenance.auto=false"]
        arguments = ["git", *identity, *command.split()]
        subprocess.run(arguments, cwd=self.root, env=GIT_ENVIRONMENT, check=True, stdout=subprocess.DEVNULL)

    def save(self, path):
        (self.root / path).parent.mkdir(parents=True, exist_ok=True)
        (self.root / path).write_bytes(next(self.versions))

    def let_time_pass(self):
        """File times are coarse, and a move of HEAD in the very instant of an edit counts as a later one."""
        for path in (self.root / ".git").rglob("*"):
            os.utime(path, (1, 1))

    def tree(self):
        files = {str(path.relative_to(self.root)): path for path in self.root.glob("[!.]*/**/*")}
        files |= {path.name: path for path in self.root.glob("[!.]*")}
        return {name: path.read_bytes() for name, path in files.items() if path.is_file()}

    def kept(self, notes):
        """The contents of the files that the notes name."""
        names = [word for note in notes for word in note.split("`") if word.startswith(staging.PREFIX)]
        return {(self.root / name).read_bytes() for name in names}

    def has_moved_head(self):
        return any(command in MOVES_HEAD for command in self.commands)

    def interfere(self):
        path = self.chance.choice(PATHS)
        match self.chance.randrange(6):
            case 0 | 1:
                self.save(path)
            case 2:
                (self.root / path).unlink(missing_ok=True)
            case 3:
                self.git(self.chance.choice(MOVES_HEAD))
            case _:
                # `checkout -- .` fails once the index is empty.
                with contextlib.suppress(subprocess.CalledProcessError):
                    self.git(self.chance.choice([*LEAVES_HEAD, REMOVES_STAGING]))

    def operation(self, tree):
        """Each path with its new content, or with `None` to delete it."""
        paths = self.chance.sample(PATHS, self.chance.randint(1, 4))
        return {path: None if path in tree and self.chance.random() < 0.3 else next(self.versions) for path in paths}

    def apply(self, operation):
        plan = self.editor.plan()
        for path, content in operation.items():
            if content is None:
                plan.delete(plan.read(path))
            elif (self.root / path).exists():
                plan.write(plan.read(path), content)
            else:
                plan.create(path, content)
        self.editor.apply(plan)


def applied(tree, operation):
    return {path: content for path, content in (tree | operation).items() if content is not None}


def part(tree, paths):
    return {path: tree.get(path) for path in paths}


def run_until_killed(work, step, events=()):
    """In a process of its own, which gets KILL before that step. Each swap is a step, and each of `events`."""
    if child := os.fork():
        _, status = os.waitpid(child, 0)
        assert os.waitstatus_to_exitcode(status) in (0, -signal.SIGKILL), "the edit has raised"
        return
    steps = itertools.count()

    def on_event(event, _):
        if event in ("swap", *events) and next(steps) == step:
            os.kill(os.getpid(), signal.SIGKILL)

    try:
        sys.addaudithook(on_event)
        trade = renames.trade
        renames.trade = lambda *names: (sys.audit("swap"), trade(*names))
        work()
        os._exit(0)
    finally:
        os._exit(1)


class Model(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.enterClassContext(mock.patch.object(disk, "_sync", lambda _: None))
        cls.template = Checkout(Path(cls.enterClassContext(tempfile.TemporaryDirectory())), "template")
        cls.template.git("init -q --template= --initial-branch=other")
        for paths, next_command in [(COMMITTED[1:], "checkout -q -b main"), (COMMITTED[:3], "status --short")]:
            for path in paths:
                cls.template.save(path)
            for command in ("add -A", "commit -q -m files", next_command):
                cls.template.git(command)

    def checkout(self, seed=0):
        root = Path(self.enterContext(tempfile.TemporaryDirectory())).resolve()
        shutil.copytree(self.template.root, root, dirs_exist_ok=True)
        checkout = Checkout(root, seed)
        # Git has no copy of this version.
        checkout.save(checkout.chance.choice(PATHS))
        checkout.let_time_pass()
        return checkout

    def run_seeds(self, scenario, outcomes):
        counts = collections.Counter()
        for seed in range(int(os.environ.get("MODEL_SEEDS", "100"))):
            with self.subTest(seed=seed):
                counts[scenario(self.checkout(seed))] += 1
            self.doCleanups()
        self.assertEqual(set(counts), outcomes)

    def test_after_a_kill_the_tree_is_whole_or_as_the_user_left_it(self):
        self.run_seeds(self.kill_and_recover, {"completed", "taken back", "left", "nothing to do"})

    def kill_and_recover(self, checkout):
        chance = checkout.chance
        before = after = checkout.tree()
        operations = []
        for _ in range(chance.choice([1, 1, 2, 3])):
            operations.append(checkout.operation(after))
            after = applied(after, operations[-1])
        must_fail = len(operations) > 1 and chance.random() < 0.4

        def edit():
            block = checkout.editor.transaction() if len(operations) > 1 else contextlib.nullcontext()
            with contextlib.suppress(KeyError), block:
                for operation in operations:
                    checkout.apply(operation)
                if must_fail:
                    raise KeyError

        swaps = sum(map(len, operations)) * (2 if must_fail else 1)
        if chance.random() < 0.75:
            run_until_killed(edit, chance.randrange(swaps))
        else:
            run_until_killed(edit, chance.randrange(12 * swaps + 20), WRITES)
        killed = checkout.tree()
        for _ in range(chance.randrange(4)):
            checkout.interfere()
        left = checkout.tree()
        notes = recovery.recover(checkout.root)
        result = checkout.tree()

        paths = {path for operation in operations for path in operation}
        has_record = REMOVES_STAGING not in checkout.commands
        torn = {path for path in paths if killed.get(path) != before.get(path)}
        disturbed = {path for path in paths if left.get(path) != killed.get(path)}
        # No record can have the files of an operation that had not begun, so a change to those need stop nothing.
        if checkout.has_moved_head() or disturbed & {*torn, *operations[0]} or not has_record:
            self.assertEqual(result, left)
        if checkout.has_moved_head() or disturbed or not has_record:
            self.assertIn(result, [left, applied(left, part(before, torn))])
            is_finished = killed == after and (len(operations) == 1 or not notes)
            if has_record and not is_finished:
                displaced = set(before.values()) - set(killed.values())
                self.assertLessEqual(displaced, set(result.values()) | checkout.kept(notes))
        else:
            wholes = [before] if must_fail else [before, after]
            self.assertIn(result, [applied(left, part(whole, paths)) for whole in wholes])
            self.assertEqual(list(checkout.root.glob(f"{staging.PREFIX}*")), [])
        self.assertTrue(notes or result == left)
        self.assertEqual(checkout.kept(recovery.recover(checkout.root)), checkout.kept(notes))
        self.assertEqual(checkout.tree(), result)
        if result != left:
            return "completed" if "is now completed" in notes[0] else "taken back"
        return "left" if notes and "neither" in notes[0] else "nothing to do"

    def test_a_failed_transaction_goes_back_whole_or_not_at_all_and_loses_no_version(self):
        self.run_seeds(self.fail_a_transaction, {"back", "back, with versions kept", "not back"})

    def fail_a_transaction(self, checkout):
        first_found, met, own = {}, set(), set()
        with self.assertRaises(KeyError), checkout.editor.transaction():
            for _ in range(checkout.chance.randint(1, 3)):
                tree = checkout.tree()
                operation = checkout.operation(tree)
                first_found = part(tree, operation) | first_found
                met.update(part(tree, operation).values())
                own.update(operation.values())
                with checkout.editor.transaction() if checkout.chance.random() < 0.3 else contextlib.nullcontext():
                    checkout.apply(operation)
                for _ in range(checkout.chance.randrange(3)):
                    checkout.interfere()
            left = checkout.tree()
            raise KeyError
        result, kept = checkout.tree(), checkout.kept(checkout.said)
        others_versions = (met | set(part(left, first_found).values())) - own - {None}
        self.assertLessEqual(others_versions, set(result.values()) | kept)
        if "was not taken back" in checkout.said[0]:
            self.assertTrue(checkout.has_moved_head())
            self.assertEqual(result, left)
            return "not back"
        self.assertEqual(result, applied(left, first_found))
        self.assertEqual(bool(list(checkout.root.glob(f"{staging.PREFIX}*"))), bool(kept))
        return "back, with versions kept" if kept else "back"

    def killed_transaction(self, checkout, between=lambda: None):
        def edit():
            with checkout.editor.transaction():
                checkout.apply({"a.php": b"A", "b.php": None})
                between()
                checkout.apply({"src/c.php": b"C", "src/d.php": b"D"})

        run_until_killed(edit, 3)

    def test_a_killed_transaction_that_was_committed_stays_though_no_file_has_changed(self):
        checkout = self.checkout()
        self.killed_transaction(checkout)
        checkout.git("commit -q -a -m saved")
        left = checkout.tree()
        self.assertIn("git's HEAD has moved", recovery.recover(checkout.root)[0])
        self.assertEqual(checkout.tree(), left)

    def test_a_linked_worktrees_commit_is_seen_here_or_by_the_host(self):
        for is_visible in (True, False):
            main = self.checkout()
            main.git("worktree add -q .linked other")
            checkout = Checkout(main.root / ".linked", 0)
            checkout.save("a.php")
            main.let_time_pass()
            self.killed_transaction(checkout)
            checkout.git("commit -q -a -m saved")
            moved = (main.root / ".git").glob("worktrees/*/logs/HEAD")
            head_moved = None if is_visible else next(moved).stat().st_mtime_ns
            if not is_visible:
                shutil.rmtree(main.root / ".git")
            self.assertIn("git's HEAD has moved", recovery.recover(checkout.root, head_moved)[0])

    def test_a_transaction_that_outlives_git_clean_goes_back_whole_after_a_kill(self):
        checkout = self.checkout()
        checkout.git("add -A")
        before = checkout.tree()
        self.killed_transaction(checkout, between=lambda: checkout.git(REMOVES_STAGING))
        recovery.recover(checkout.root)
        self.assertEqual(checkout.tree(), before)

    def test_a_file_that_was_out_of_place_in_an_exchange_by_three_renames_is_not_lost(self):
        for command in ("status --short", "reset -q --hard"):
            checkout = self.checkout()
            checkout.save("a.php")
            before = checkout.tree()
            # The steps are the swap, the exchange that is not supported, and the second of the three renames.
            with mock.patch.object(renames, "_rename_with", lambda *_: sys.audit("swap")):
                run_until_killed(lambda checkout=checkout: checkout.apply({"a.php": b"A"}), 2)
            self.assertNotIn("a.php", checkout.tree())
            checkout.git(command)
            kept = checkout.kept(recovery.recover(checkout.root))
            self.assertIn(before["a.php"], {checkout.tree()["a.php"], *kept})
