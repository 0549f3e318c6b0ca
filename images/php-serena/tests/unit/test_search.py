"""From a name to the files that could declare it."""

import unittest

from php_serena_plugin.api.php_names import PhpName, namespace_after
from php_serena_plugin.serena import search


class Search(unittest.TestCase):
    def test_every_declaration_passes_and_a_mere_use_does_not(self):
        for pattern, is_substring, code, expected in [
            ("get", False, "function /* a */ &get()", True),
            ("A/B[1]", False, "class A { const C = 1, B = 2; }", True),
            ("$get", False, "public int $get;", True),
            ("et", True, "$a->get()", True),
            ("café", False, "anything, in any encoding", True),
            ("get", False, "$a->get(); A::get(); $a?->get; getter(); forget()", False),
            ("Other/get", False, "class A { function get() {} }", False),
        ]:
            self.assertEqual(search.text_test(pattern, is_substring, True)(code.encode()), expected, pattern)

    def test_a_name_that_typescript_makes_up_rules_no_file_out(self):
        for pattern, is_substring in [
            ("<class>", False),
            ("map() callback", False),
            ("callb", True),
            ("default", False),
        ]:
            self.assertTrue(search.text_test(pattern, is_substring, False)(b"x"), pattern)


class PhpNames(unittest.TestCase):
    def test_phps_own_spellings_become_name_paths(self):
        for pattern, name_paths, namespace in [
            ("App\\Shop\\Lamp::light()", ["Lamp/light", "Lamp/$light"], "App\\Shop"),
            ("\\Lamp::$watts", ["Lamp/$watts"], ""),
            ("Lamp", ["Lamp"], None),
        ]:
            name = PhpName.parse(pattern)
            self.assertEqual((name.name_paths, name.namespace), (name_paths, namespace))

    def test_each_spelling_means_the_same(self):
        for spelling in ["App\\Lamp::on", "\\App\\Lamp::on()", "App\\\\Lamp::on", "App\\Lamp->on", "App\\Lamp/on"]:
            self.assertEqual(PhpName.parse(spelling), PhpName("App", "Lamp", "on"), spelling)

    def test_the_last_namespace_before_a_declaration_counts(self):
        name = PhpName.parse("shop\\Lamp")
        self.assertTrue(name.is_in(namespace_after("namespace Hall; namespace Shop;")))
        self.assertFalse(name.is_in(namespace_after("namespace Shop; namespace Hall;")))
