"""What stands in front of a PHP declaration."""

import unittest

from php_serena_plugin.editing import declarations


class Preamble(unittest.TestCase):
    def test_only_what_the_new_text_lacks_is_kept(self):
        docblock, attribute = "/** Old. */\n", "#[A(['x' => ']'])] // ]\n"
        for new, expected in [
            ("function g()", f"{docblock}{attribute}function g()"),
            ("/** New. */\nfunction g()", f"/** New. */\n{attribute}function g()"),
            ("#[B]\nfunction g()", f"{docblock}#[B]\nfunction g()"),
            ("#[B]\n/** New. */\nfunction g()", "#[B]\n/** New. */\nfunction g()"),
        ]:
            self.assertEqual(declarations.keep_preamble(f"{docblock}{attribute}function f(#[P] $p)", new), expected)

    def test_new_attributes_stand_in_place_of_all_the_old_ones(self):
        old = "#[Route('/'), IsGranted('A')]\nfunction f()"
        self.assertEqual(declarations.dropped_attributes(old, "#[Route('/new')] function f()"), ["IsGranted"])
        self.assertEqual(declarations.dropped_attributes(old, "function f()"), [])

    def test_a_function_that_is_put_first_would_take_the_preamble(self):
        for old, new, expected in [
            ("/** A. */ function f() {}", "function helper() {} function f() {}", True),
            ("/** A. */ function f() {}", "function f() {} function helper() {}", False),
            ("/** A. */ function f() {}", "function renamed() {}", False),
            ("function f() {}", "function helper() {} function f() {}", False),
        ]:
            self.assertEqual(declarations.would_lose_preamble(old, new), expected, (old, new))
