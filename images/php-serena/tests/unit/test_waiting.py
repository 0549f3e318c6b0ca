"""An edit that waits: its list of places, the caller's choice, and what ends the wait."""

import random
import tempfile
import unittest
from pathlib import Path

from php_serena_plugin.api.refactoring import decisions
from php_serena_plugin.api.refactoring.change import Change, Likelihood, Uncertain
from php_serena_plugin.editing.waiting import EditWaitsError, Waiting, WaitingEdit
from php_serena_plugin.mcp.moves import Moves
from php_serena_plugin.mcp.reply import Outcome, Remarks, located, tally
from php_serena_plugin.text import Document, Edit

CODE = Document("a.php", b"$x->go('go');\n$y->go();\n#[Groups]\n", "utf-8")
PAGE = Document("b.twig", b"{{ x.go }}", "utf-8")
CALL = Uncertain(Likelihood.RECEIVER, CODE, 4, 6, "unknown type", "run")
STRING = Uncertain(Likelihood.STRING, CODE, 8, 10, "a string", "run")
SECOND_CALL = Uncertain(Likelihood.RECEIVER, CODE, 18, 20, "unknown type", "run")
SERIALISED = Uncertain(Likelihood.CONVENTION, CODE, 24, 24, "its serialised name changes")
IN_PAGE = Uncertain(Likelihood.TEMPLATE, PAGE, 5, 7, "a template", "run")
DOUBTS = [SERIALISED, CALL, SECOND_CALL, IN_PAGE, STRING]


class Listing(unittest.TestCase):
    def test_places_come_by_reason_and_the_likeliest_first(self):
        expected = [
            "[its serialised name changes]",
            "a.php:3: #[Groups]  (cannot be taken)",
            "[unknown type]",
            "a.php:1: $x->go('go');",
            "a.php:2: $y->go();",
            "[a template]",
            "b.twig:1: {{ x.go }}",
            "[a string]",
            "a.php:1: $x->go('go');",
        ]
        self.assertEqual(decisions.listing(DOUBTS, marks_untakeable=True).split("\n"), expected)

    def test_a_long_reason_hides_no_other(self):
        long = Document("long.php", b"go\n" * 200, "utf-8")
        noise = [Uncertain(Likelihood.RECEIVER, long, start, start + 2, "noise", "run") for start in range(0, 600, 3)]
        listing = decisions.listing([*noise, IN_PAGE])
        self.assertTrue(
            listing.endswith("and 151 more, which `s.uncertain()` lists\n[a template]\nb.twig:1: {{ x.go }}")
        )


class Choice(unittest.TestCase):
    def test_it_names_files_lines_reasons_or_entries(self):
        for choice, taken in [
            ([], []),
            (["a.php"], [CALL, SECOND_CALL, STRING]),
            ("a.php:2", [SECOND_CALL]),
            (["unknown type", "[a template]"], [CALL, SECOND_CALL, IN_PAGE]),
            (["a.php:1 [a string]"], [STRING]),
            ([CALL.place()], [CALL]),
        ]:
            left = [doubt for doubt in DOUBTS if doubt not in taken]
            self.assertEqual(decisions.split(DOUBTS, choice), (taken, left), choice)

    def test_what_would_take_nothing_is_refused(self):
        for choice in (None, True, 3, "", "all", ["a.php:9"], ["a.ph"], [{}], ["a.php:3"], [SERIALISED.reason]):
            with self.assertRaisesRegex(ValueError, "Nothing was changed", msg=choice):
                decisions.split(DOUBTS, choice)

    def test_the_places_that_are_left_keep_their_text_whatever_is_taken(self):
        dice = random.Random(21)
        for _ in range(200):
            words = dice.choices(["old", "é", "\r\n", " ", "other"], k=30)
            document = Document("a.php", "".join(words).encode(), "utf-8")
            starts = [len("".join(words[:number])) for number, word in enumerate(words) if word == "old"]
            doubts = [
                Uncertain(Likelihood.STRING, document, at, at + 3, dice.choice("ab"), "new\nname") for at in starts
            ]
            taken, left = decisions.split(doubts, [doubt.reason for doubt in doubts[:1]])
            edits = decisions.edits_with(Change({}, {}, doubts, []), taken)
            for doubt in decisions.after(left, edits, {"a.php": "b.php"}):
                self.assertEqual((doubt.document.path, doubt.document.text[doubt.start : doubt.end]), ("b.php", "old"))
                self.assertEqual(doubt.document.text.count("old"), len(left))

    def test_two_plans_differ_by_a_files_bytes_and_by_a_new_use(self):
        def plan(*documents):
            return Change({document: [Edit(0, 1, "b")] for document in documents}, {}, [IN_PAGE], [])

        self.assertIsNone(decisions.first_difference(plan(CODE), plan(Document("a.php", CODE.content, "utf-8"))))
        self.assertEqual(decisions.first_difference(plan(CODE), plan(Document("a.php", b"$z", "utf-8"))), "a.php")
        self.assertEqual(decisions.first_difference(plan(CODE), plan(CODE, Document("c.php", b"a", "utf-8"))), "c.php")


class Wait(unittest.TestCase):
    def setUp(self):
        self.remarks = Remarks()
        self.waiting = Waiting(self.remarks)

    def add(self, subject, follows=None):
        edit = WaitingEdit(subject, f"rename of {subject}", "", [CALL.place()], follows, lambda *_: Outcome(""))
        self.assertTrue(self.waiting.add(edit).waits)
        return edit

    def test_only_its_own_cell_is_an_error(self):
        edit = self.add("a")
        self.assertEqual([self.waiting.end_cell(), self.waiting.end_cell()], [True, False])
        self.assertIs(self.waiting.last(), edit)

    def test_one_that_is_decided_in_its_cell_leaves_no_remark(self):
        self.add("a")
        self.add("a")
        self.waiting.drop("a")
        self.assertEqual((self.waiting.end_cell(), self.remarks), (False, Remarks()))

    def test_a_second_does_not_hide_the_first_of_its_cell(self):
        self.add("a")
        self.add("b")
        self.waiting.drop("b")
        self.assertTrue(self.waiting.end_cell())

    def test_one_of_an_earlier_cell_gives_way(self):
        self.add("a")
        self.waiting.end_cell()
        self.add("b")
        self.waiting.drop("b")
        self.assertRaisesRegex(ValueError, "no edit waits", self.waiting.last)

    def test_undo_drops_it_unless_an_operation_came_later(self):
        earlier, later = object(), object()
        self.add("a", follows=earlier)
        self.assertIsNone(self.waiting.undo(later))
        self.assertIn("Dropped the rename of a", self.waiting.undo(earlier))
        self.assertIsNone(self.waiting.undo(earlier))

    def test_a_transaction_that_ends_while_it_waits_raises_and_takes_it_along(self):
        with self.assertRaises(EditWaitsError), self.waiting.transaction():
            self.add("a")
        self.assertEqual((self.remarks.warnings, self.remarks.uncertain), ([], [CALL.place()]))
        self.assertRaises(ValueError, self.waiting.last)

    def test_a_decision_goes_back_with_its_transaction(self):
        edit = self.add("a")
        with self.assertRaises(KeyError), self.waiting.transaction():
            self.waiting.drop("a")
            raise KeyError
        self.assertEqual((self.waiting.end_cell(), self.remarks.warnings), (True, [edit.warning]))


class Words(unittest.TestCase):
    def test_counts_and_places(self):
        self.assertEqual(tally(1, 1), "Changed 1 place in 1 file.")
        self.assertEqual(tally(3, 2, 1), "Changed 3 places in 2 files, and moved 1 file.")
        self.assertEqual(located("a.js", "line 3: no"), "a.js:3: no")

    def test_a_move_is_marked_through_a_chain_and_an_undo(self):
        root = Path(self.enterContext(tempfile.TemporaryDirectory()))
        moves = Moves(str(root))
        (root / "c").touch()
        moves.record({"a": "b"})
        moves.record({"b": "c"})
        self.assertEqual(moves.end_cell(["a", "c", "d"]), ["a -> c", "d"])
        self.assertEqual(moves.end_cell(["a", "c"]), ["a", "c"])
        (root / "c").rename(root / "a")
        self.assertEqual(moves.undone(["a", "c"]), ["c -> a"])
        self.assertEqual(moves.end_cell(["a", "c"]), ["c -> a"])
