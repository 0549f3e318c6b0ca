"""The facade `s.symfony`. Its docstrings are what `s.info` shows."""

import json
from typing import Any

from serena.agent import SerenaAgent
from serena.repl.facade import FacadeApi, facade_method
from serena.symbol import LanguageServerSymbolRetriever

from . import session, symfony_index
from .refactoring import references

# More is of no use to a reader, and the whole answer stays at hand for code.
_MOST_SHOWN = 150_000


class SymfonyAnswer(dict[str, Any]):
    """
    A dict of lists of dicts. `results` answers the question, and `uses` is there when a name was asked for.
    `unresolved` has the places whose meaning is known only at run time, and `unparsable` the files that could not be
    read: either may hide more results. Each entry has `file` and `line`, counted from 1. One with `possible` is
    not certain.
    """

    def __str__(self) -> str:
        text = json.dumps(self, ensure_ascii=False)
        if len(text) <= _MOST_SHOWN:
            return text
        counts = {key: len(entries) for key, entries in self.items()}
        return json.dumps({"too_long": "give a name, or filter in code", **counts})


class SymfonyApi(FacadeApi):
    def __init__(self, agent: SerenaAgent) -> None:
        description = "routes, services, Twig, Stimulus and listeners: the uses that no language server sees"
        super().__init__(agent, name="symfony", description=description)

    def _ask(self, query: str, **arguments: object) -> SymfonyAnswer:
        return SymfonyAnswer(symfony_index.ask(self._get_project().project_root, query, **arguments))

    @facade_method()
    def usages(self, symbol: str, path: str) -> SymfonyAnswer:
        """
        Every use of a PHP or JavaScript symbol, explicit or by convention, each with `file`, `line` and `kind`.
        Call this before you delete or rename something that seems unused.

        :param symbol: its name path, such as `BlogController/show` or `default/connect`
        :param path: its file
        """
        project = self._get_project()
        project.validate_relative_path(path)
        retriever = LanguageServerSymbolRetriever(project)
        found = retriever.find_unique(symbol, within_relative_path=path)
        answer = self._ask("usages", name=found.get_name_path(), path=found.relative_path)
        found_references = references.find(session.current(), retriever, found)
        lines = sorted({(reference.path, reference.line + 1) for reference in found_references})
        explicit = [{"file": file, "line": line, "kind": "reference"} for file, line in lines]
        answer["results"] = explicit + answer["results"]
        return answer

    @facade_method()
    def check(self) -> SymfonyAnswer:
        """
        The broken links: a missing template or macro, an unknown route, service, parameter, component or Stimulus
        controller, action or target, or a method that configuration names and no class has. Call it after an edit.
        """
        return self._ask("check")

    @facade_method()
    def routes(self, name: str | None = None, env: str = "dev") -> SymfonyAnswer:
        """
        The routes in the order that they match: `name`, `path`, `methods`, `host` and `controller`.

        :param name: a route's name; the answer then has its `uses` too
        :param env: the Symfony environment
        """
        return self._ask("routes", name=name, env=env)

    @facade_method()
    def match_route(self, url: str, method: str = "GET", env: str = "dev") -> SymfonyAnswer:
        """
        The route that a request would get, with its `parameters`. Routes before it that may match come first.

        :param url: a path, or a whole URL if hosts matter
        :param method: the HTTP method
        :param env: the Symfony environment
        """
        return self._ask("match_route", name=url, method=method, env=env)

    @facade_method()
    def services(self, id: str | None = None, env: str = "dev") -> SymfonyAnswer:
        """
        The application's services and aliases: `id`, `class`, `class_file`, `alias_of` and `decorated_by`.

        :param id: an id, also of a bundle's service; the answer then has its `uses` too
        :param env: the Symfony environment
        """
        return self._ask("services", name=id, env=env)

    @facade_method()
    def parameters(self, name: str | None = None, env: str = "dev") -> SymfonyAnswer:
        """
        The application's parameters: `name` and `value`.

        :param name: a parameter's name; the answer then has its `uses` too
        :param env: the Symfony environment
        """
        return self._ask("parameters", name=name, env=env)

    @facade_method()
    def env_vars(self, name: str | None = None, env: str = "dev") -> SymfonyAnswer:
        """
        The environment variables that `.env` files declare or the application reads. Values are never shown.

        :param name: a variable's name; the answer then has its `uses` too
        :param env: the Symfony environment
        """
        return self._ask("env_vars", name=name, env=env)

    @facade_method()
    def templates(self, name: str | None = None, env: str = "dev") -> SymfonyAnswer:
        """
        The Twig templates: `name`, `file`, what it `overrides`, and the templates that it `loads`. With a name, also
        its `blocks` with their overrides, and its `macros` with their uses.

        :param name: such as `blog/show.html.twig` or `@Admin/base.html.twig`; the answer then has its `uses` too
        :param env: the Symfony environment
        """
        return self._ask("templates", name=name, env=env)

    @facade_method()
    def twig_callables(self, name: str | None = None, env: str = "dev") -> SymfonyAnswer:
        """
        The custom Twig functions, filters and tests: `name`, `kind` and the PHP `method`.

        :param name: the name that templates use; the answer then has its `uses` too
        :param env: the Symfony environment
        """
        return self._ask("twig_callables", name=name, env=env)

    @facade_method()
    def components(self, name: str | None = None, env: str = "dev") -> SymfonyAnswer:
        """
        The Twig components: `name`, `class` and `template`.

        :param name: a component's name, class or template; the answer then has its `uses` too
        :param env: the Symfony environment
        """
        return self._ask("components", name=name, env=env)

    @facade_method()
    def stimulus(self, identifier: str | None = None, env: str = "dev") -> SymfonyAnswer:
        """
        The Stimulus controllers: `identifier`, `file`, `actions`, `targets`, `values` and `callbacks`.

        :param identifier: an identifier such as `admin--user-card`, or a file; the answer then has its `uses` too
        :param env: the Symfony environment
        """
        return self._ask("stimulus", name=identifier, env=env)

    @facade_method()
    def entry_points(self, env: str = "dev") -> SymfonyAnswer:
        """
        What Symfony calls by itself: each listener, command and message handler, with `kind`, `name` (the event,
        command or message) and `method`.

        :param env: the Symfony environment
        """
        return self._ask("entry_points", env=env)
