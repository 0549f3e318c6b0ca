"""No quoted line holds the value of an environment variable."""

import random
import unittest

from php_serena_plugin.editing.plan import Plan
from php_serena_plugin.mcp import variables
from php_serena_plugin.text import Document

# Each file with its ways to give a variable the value `hush`, and a line that has none.
FILES = {
    ".env.prod": (
        ["A=hush", "export A='hush'", '# A="hush"', 'A="x\\"\nhush=\nhush"', "A='\nhush=1\n'", "A=1 # it's hush"],
        "OPEN=",
    ),
    ".env.local.php": (["  'A' => 'hush',"], "OPEN="),
    "services.yaml": (
        ["  env(A): hush", "  'env(A)': 'hush'", "  env(A): |\n    hush\n\n    hush", "  b: { env(A): hush }"],
        "  open: '%env(A)%'",
    ),
    "services.php": (
        ["$p->set('env(A)', 'hush');", "$p->set(\n'env(A)',\n'hush'\n);", '["env(A)" => "hush"];'],
        "$p->set('open', env('A'));",
    ),
    "services.xml": (
        ['<parameter key="env(A)">hush</parameter>', '<parameter key="env(A)" type="string">\n hush\n</parameter>'],
        '<parameter key="open">%env(A)%</parameter>',
    ),
    "phpunit.xml": (['<env name="A" value="hush"/>', '<server value="hush" name="A"/>'], '<ini value="open"/>'),
}


class Values(unittest.TestCase):
    def test_no_line_shows_a_value_and_the_others_stay(self):
        dice = random.Random(21)
        for path, (settings, open_line) in FILES.items():
            for _ in range(50):
                text = "\n".join([*dice.choices(settings, k=4), open_line, ""])
                saved = dice.choice(["", "\ufeff"]) + text.replace("\n", dice.choice(["\n", "\r\n"]))
                document = Document(path, saved.encode(), "utf-8")
                shown = [variables.excerpt(document, document.line_start(line)) for line in range(text.count("\n"))]
                self.assertNotIn("hush", "\n".join(shown), saved)
                self.assertIn(open_line.strip(), shown[-1], saved)

    def test_the_name_is_shown(self):
        self.assertEqual(variables.excerpt(Document("a/.env", b"HANDLER=App\\A", "utf-8"), 9), "HANDLER=…")

    def test_a_diff_hides_the_values_around_a_change_too(self):
        before = Document("a.yaml", b"env(A): hush\r\nb: old\r\n", "utf-8")
        plan = Plan("/", "utf-8")
        plan.write(before, before.content.replace(b"old", b"new"))
        self.assertIn("\n env(A):…\n-b: old\r\n+b: new\r\n", variables.masked_diff(plan.diff(), [before]))
