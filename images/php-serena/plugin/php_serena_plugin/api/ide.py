"""The calls of `s.lsp` that Serena lacks. The docstrings are what `s.info` shows."""

from serena.repl.api.lsp_api import LspApi
from serena.repl.facade import facade_method

from .. import session
from ..mcp.reply import Outcome
from . import access, breakage, diagnostics, relations, unused
from .diagnostics import WARNING
from .refactoring import signatures
from .refactoring.operations import Refactorings
from .refactoring.renames import Renames
from .rows import Rows


def refactorings() -> Refactorings:
    return Refactorings(session.current())


def renames() -> Renames:
    return Renames(session.current())


class IdeApi(LspApi):
    @facade_method()
    def supertypes(
        self, name_path: str, relative_path: str = "", depth: int | None = None, pattern: str | None = None
    ) -> Rows:
        """
        The parents, interfaces and traits of a PHP class, as a tree. Each row has `name`, `depth`, and `of`, the type
        that names it. A row of PHP's own, or of a package that is not installed, has no `file`.

        :param name_path: the class
        :param relative_path: the file that declares it, if the name is not unique
        :param depth: how many levels. Default: all.
        :param pattern: only rows with a field that matches this text, glob or regular expression
        """
        return relations.find(session.current(), "supertypes", name_path, relative_path, depth, pattern)

    @facade_method()
    def subtypes(
        self, name_path: str, relative_path: str = "", depth: int | None = None, pattern: str | None = None
    ) -> Rows:
        """
        The project's types that extend, implement or use a PHP class, interface or trait, as a tree.

        :param name_path: the type, which can be a dependency's or PHP's own
        :param relative_path: the file that declares it, if the name is not unique
        :param depth: how many levels. Default: all.
        :param pattern: only rows with a field that matches this text, glob or regular expression
        """
        return relations.find(session.current(), "subtypes", name_path, relative_path, depth, pattern)

    @facade_method()
    def callers(self, name_path: str, relative_path: str = "", depth: int = 1, pattern: str | None = None) -> Rows:
        """
        Each call of a PHP method or function, with the `name` of the caller, and the routes, listeners and templates
        that use it. Calls through a supertype count. Of a class, property or constant: the code that uses it.

        :param name_path: such as `Lamp::light`
        :param relative_path: the file that declares it, if the name is not unique
        :param depth: 2 adds the callers of the callers, and so on
        :param pattern: only rows with a field that matches this text, glob or regular expression
        """
        return relations.find(session.current(), "callers", name_path, relative_path, depth, pattern)

    @facade_method()
    def callees(self, name_path: str, relative_path: str = "", depth: int = 1, pattern: str | None = None) -> Rows:
        """
        Each call in a PHP method or function, with the `name` of what it calls. PHP's own are left out.

        :param name_path: such as `Lamp::light`
        :param relative_path: the file that declares it, if the name is not unique
        :param depth: 2 adds what those call, and so on. It does not go into dependencies or past an abstract method.
        :param pattern: only rows with a field that matches this text, glob or regular expression
        """
        return relations.find(session.current(), "callees", name_path, relative_path, depth, pattern)

    @facade_method()
    def diagnostics(self, paths: str | list[str], min_severity: int = WARNING) -> Rows:
        """
        The problems of many files, errors first, each with `severity` and `message`. An undefined name is an error,
        and so is a class that PHP refuses to declare. Twig, YAML, XML and JSON are checked for their syntax.

        :param paths: files or folders
        :param min_severity: 1 for errors alone, 2 with warnings, 4 with hints such as an unused import
        """
        return diagnostics.report(session.current(), [paths] if isinstance(paths, str) else paths, min_severity)

    @facade_method()
    def unused(self, path: str = ".", pattern: str | None = None) -> Rows:
        """
        The PHP symbols and Stimulus actions that `safe_delete_symbol` would remove, and the templates and translation
        keys that no text could name. Each row has `kind` and `name`. Users outside the project are not seen.

        :param path: the file or folder that declares them. Uses count in the whole project.
        :param pattern: only rows with a field that matches this text, glob or regular expression
        """
        return unused.find(session.current(), path, pattern)

    @facade_method(can_edit=True)
    def newly_broken(self) -> Rows:
        """
        The errors that this session's edits have brought: in the changed files, in the PHP that uses them, and in
        Symfony's links. It boots an installed Symfony in a copy, and warns of routes, injections, listeners and columns
        that moved. What was broken before is left out. It runs no tests, so a missing `return` can pass.
        """
        return breakage.report(session.current())

    @facade_method()
    def move_namespace(self, old: str, new: str, preview: bool = False, take: list[str] | None = None) -> Outcome:
        r"""
        Renames a PHP namespace with those inside it: moves the files, and rewrites every name and import. With an
        uncertain place, such as in YAML, it changes NOTHING and waits for `s.edit.rename_uncertain`.

        :param old: such as `App\Shop`
        :param new: such as `App\Domain\Store`
        :param preview: return the diff, and change nothing
        :param take: decides in advance: the uncertain places to take in, by `FILE:LINE`, `FILE` or reason, or `[]`
        """
        access.require_editing("move_namespace", preview)
        return renames().namespace(old, new, preview, take)

    @facade_method()
    def change_signature(
        self,
        name_path: str,
        relative_path: str = "",
        parameters: str | None = None,
        values: dict[str, str] | None = None,
        preview: bool = False,
        take: list[str] | None = None,
    ) -> Outcome:
        """
        Adds, removes and reorders the parameters of a PHP method or function, in its overrides and at every call:
        `change_signature("Bell::ring", parameters="$tone, Clock $clock, $times", values={"clock": "new Clock()"})`.
        To rename a parameter, use `s.lsp.rename_symbol`. With an uncertain place, it changes NOTHING and waits.

        :param name_path: such as `Bell::ring` or `Bell::__construct`
        :param relative_path: the file that declares it, if the name is not unique
        :param parameters: the WHOLE new list. `$name` keeps a parameter as it is, a new one is declared as in PHP, and
            one that is left out is removed. Classes are imported.
        :param values: by a new parameter's name, the PHP code that each call passes, such as `"'loud'"` for a string.
            One with a default needs none.
        :param preview: return the diff, and change nothing
        :param take: decides in advance: the uncertain calls to change, by `FILE:LINE`, `FILE` or reason, or `[]`
        """
        access.require_editing("change_signature", preview)
        return renames().signature(name_path, *signatures.arguments(relative_path, parameters, values), preview, take)

    @facade_method()
    def add_import(self, relative_path: str, name: str, alias: str | None = None, preview: bool = False) -> Outcome:
        r"""
        Adds a `use` statement in order. It is refused if the name means something else in that file.

        :param relative_path: a PHP file
        :param name: such as `App\Shop\Lamp`, `function App\slug`, or `Lamp` if only one class is called so
        :param alias: what follows `as`
        :param preview: return the diff, and change nothing
        """
        access.require_editing("add_import", preview)
        return refactorings().rewrite_file("add_import", relative_path, preview, name=name, alias=alias)

    @facade_method()
    def remove_import(self, relative_path: str, name: str | None = None, preview: bool = False) -> Outcome:
        """
        Removes a `use` statement. It is refused if the code or a docblock still uses the name.

        :param relative_path: a PHP file
        :param name: its full name, short name or alias. Default: every import that is unused.
        :param preview: return the diff, and change nothing
        """
        access.require_editing("remove_import", preview)
        return refactorings().rewrite_file("remove_import", relative_path, preview, name=name)

    @facade_method()
    def implement_methods(
        self, name_path: str, relative_path: str = "", interface: str | None = None, preview: bool = False
    ) -> Outcome:
        """
        Adds the methods that a PHP class's interfaces, parents and traits require, with their imports. Each throws.

        :param name_path: the class or enum
        :param relative_path: the file that declares it, if the name is not unique
        :param interface: one to add to its `implements` first
        :param preview: return the diff, and change nothing
        """
        access.require_editing("implement_methods", preview)
        return refactorings().implement_methods(name_path, relative_path, interface, preview)

    @facade_method()
    def extract_method(
        self, relative_path: str, first_line: int, last_line: int, new_name: str, preview: bool = False
    ) -> Outcome:
        """
        Moves whole PHP statements into a new private method, and calls that. It works out the parameters and the
        results, and refuses lines that would then behave otherwise.

        :param relative_path: a PHP file
        :param first_line: counted from 1
        :param last_line: the last that moves
        :param new_name: the method's name
        :param preview: return the diff, and change nothing
        """
        access.require_editing("extract_method", preview)
        if not 1 <= first_line <= last_line:
            raise ValueError("lines count from 1, and `first_line` cannot come after `last_line`")
        lines = {"first_line": first_line, "last_line": last_line}
        return refactorings().rewrite_file("extract_method", relative_path, preview, **lines, name=new_name)
