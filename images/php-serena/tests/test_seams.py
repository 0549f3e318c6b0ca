"""The plugin against Serena itself. `cargo xtask test` runs this inside the image; `unit/` needs neither."""

import ast
import unittest
from pathlib import Path
from unittest import mock

from php_serena_plugin.serena import registration, seams
from serena.repl.repl import SerenaRepl
from solidlsp.language_servers.phpantom import PHPantomServer
from solidlsp.util.subprocess_util import ManagedSubprocess


class Seams(unittest.TestCase):
    def test_a_changed_private_method_stops_the_start(self):
        with (
            mock.patch.object(SerenaRepl, "_run", lambda self, code: None),
            self.assertRaises(seams.SeamError) as caught,
        ):
            seams.install()
        expected = (
            "Serena's `SerenaRepl._run` has changed: expected ['self', 'code', 'namespace'], found ['self', 'code']"
        )
        self.assertEqual(str(caught.exception), expected)

    def test_a_changed_overridden_method_stops_the_start(self):
        registration.check()
        with mock.patch.object(PHPantomServer, "_start_server", lambda self, new: None):
            self.assertRaises(seams.SeamError, registration.check)

    def test_a_renamed_private_attribute_stops_the_start(self):
        seams.check_private_members()

        class Updated(ManagedSubprocess):
            def __init__(self, popen):
                self._child = popen

        with (
            mock.patch.object(seams, "ATTRIBUTES", [(Updated, "_popen")]),
            self.assertRaises(seams.SeamError) as caught,
        ):
            seams.install()
        expected = "Serena's `Updated._popen` has changed: the class no longer assigns this attribute"
        self.assertEqual(str(caught.exception), expected)

    def test_every_private_member_that_the_plugin_uses_is_its_own_or_is_checked(self):
        checked = {name for _, name, *_ in seams.CALLED_METHODS + seams.ATTRIBUTES}
        paths = Path(seams.__file__).parents[1].rglob("*.py")
        modules = {path: list(ast.walk(ast.parse(path.read_bytes()))) for path in paths}
        methods = {node.name for nodes in modules.values() for node in nodes if isinstance(node, ast.FunctionDef)}
        # `os._exit` and `sys._current_frames` are Python's.
        elsewhere = {"_exit", "_current_frames"}
        for path, nodes in modules.items():
            used = {node.attr for node in nodes if isinstance(node, ast.Attribute)}
            private = {name for name in used if name.startswith("_") and not name.endswith("__")}
            self.assertEqual(private - methods - own_attributes(nodes) - elsewhere - checked, set(), path.name)


def own_attributes(nodes):
    """What a module assigns to `self` or declares in a class."""
    names = set()
    for node in nodes:
        match node:
            case ast.Attribute(value=ast.Name(id="self"), attr=name, ctx=ast.Store()):
                names.add(name)
            case ast.AnnAssign(target=ast.Name(id=name)):
                names.add(name)
    return names
