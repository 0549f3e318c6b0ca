import unittest

from php_serena_plugin.editing.earlier import EarlierAnswers


class Keeping(unittest.TestCase):
    def setUp(self):
        self.answers = EarlierAnswers()
        self.answers.keep("routes", "answer", {"a": 1, "b": 1}, {"a"})

    def test_an_answer_outlasts_the_sessions_edits_and_their_undoing(self):
        self.assertEqual(self.answers.get("routes", {"a": 2, "b": 2, "new": 1}, {"a", "b", "new"}), "answer")
        self.assertEqual(self.answers.get("routes", {"a": 2, "b": 3}, {"a"}), "answer")

    def test_it_ends_with_a_file_that_something_else_has_changed_added_or_removed(self):
        for stamps in ({"a": 1, "b": 2}, {"a": 1, "b": 1, "c": 1}, {"a": 1}):
            self.assertIsNone(self.answers.get("routes", stamps, {"a"}))
