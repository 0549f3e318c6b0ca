"""The facade `s.symfony`. Its docstrings are what `s.info` shows."""

import json
from typing import Any

from serena.agent import SerenaAgent
from serena.repl.facade import FacadeApi, facade_method
from serena.repl.representable import Representable
from serena.symbol import LanguageServerSymbol

from .. import session
from ..backends.analyser import Report
from ..editing.plan import refusal
from ..mcp.reply import Outcome
from . import access, patterns, text_search
from .ide import renames
from .refactoring import references, symbols
from .refactoring.change import Likelihood, Uncertain, listing, places

# They are much the same in every answer, and can be many times as long as the answer itself.
_MOST_UNRESOLVED_SHOWN = 2
_MOST_LISTED = 20


class SymfonyAnswer(dict[str, Any], Representable):
    """
    A dict of lists of dicts. `results` answers the question, and `uses` is there when a name was asked for.
    `unresolved` has the places whose meaning is known only at run time, and `unparsable` the files that could not be
    read: either may hide more results. Each entry has `file` and `line`, counted from 1, and a result or a use the
    `source` of that line. One with `possible` is not certain.
    """

    def __str__(self) -> str:
        return json.dumps(self, ensure_ascii=False)

    def represent(self) -> str:
        pager = session.current().pager
        unresolved = self.get("unresolved", [])
        if not pager.is_for_model or len(unresolved) <= _MOST_UNRESOLVED_SHOWN + 1:
            return str(self)
        shown, others = unresolved[:_MOST_UNRESOLVED_SHOWN], unresolved[_MOST_UNRESOLVED_SHOWN:]
        way_on = pager.set_aside([f"{place['file']}:{place['line']}: {place['reason']}" for place in others])
        return json.dumps({**self, "unresolved": shown, "also_unresolved": way_on}, ensure_ascii=False)


def _scope_of(kind: str, domain: str | None, template: str | None) -> str | None:
    """What tells one translation key or block from its namesakes."""
    for parameter, value, its_kind in (("domain", domain, "translation"), ("template", template, "block")):
        if value is not None and kind != its_kind:
            raise refusal(f"`{parameter}` is only for the kind `{its_kind}`; leave it out")
        if value is not None and not isinstance(value, str):
            raise refusal(f"`{parameter}` must be a name")
    return domain or template


def _require_texts(**arguments: object) -> None:
    for name, value in arguments.items():
        if not isinstance(value, str | None):
            raise ValueError(f"`{name}` must be a text, and is `{value}`")


def _warn_of_strings(heading: str, rows: list[dict[str, Any]]) -> None:
    current = session.current()
    plan = current.editor.plan()
    strings = []
    for row in rows:
        document = plan.read(row["file"])
        start = document.line_start(row["line"] - 1)
        strings.append(Uncertain(Likelihood.STRING, document, start, start, "a string"))
    uncertain = places(strings)
    current.remarks.doubt(listing(heading, uncertain, _MOST_LISTED), uncertain)


class SymfonyApi(FacadeApi):
    def __init__(self, agent: SerenaAgent) -> None:
        description = "routes, services, Twig, Stimulus and listeners: the uses that no language server sees"
        super().__init__(agent, name="symfony", description=description)

    def _list(self, query: str, pattern: str | None, name: str | None = None, env: str = "dev") -> SymfonyAnswer:
        _require_texts(name=name, env=env)
        if name and "*" in name:
            pattern, name = name, None
        answer = session.current().symfony("list", listing=query, name=name, env=env or "dev")
        if strings := answer.pop("strings", None):
            _warn_of_strings(f"These places may use `{name}` too:", strings)
        if pattern:
            answer["results"] = patterns.matching(answer["results"], pattern)
        return self._with_sources(answer)

    def _with_sources(self, answer: Report) -> SymfonyAnswer:
        for row in answer["results"] + answer.get("uses", []):
            if row.get("file") and row.get("line"):
                row["source"] = text_search.source_line(self._get_project(), row["file"], row["line"] - 1)
        return SymfonyAnswer(answer)

    @facade_method()
    def usages(self, symbol: str, path: str = "") -> SymfonyAnswer:
        """
        Every use of a PHP or JavaScript symbol, explicit or by convention, each with `file`, `line` and `kind`.
        A property, such as `Post::$title`, has those of the whole field: accessors, Twig, queries, forms, constraints.

        :param symbol: its name, such as `BlogController::show` or `default/connect`
        :param path: its file, if the name is not unique
        """
        current = session.current()
        found = symbols.ask(current, current.analyser.usages, symbol, path)
        usages = current.analyser.usages(symbols.script(found)) if isinstance(found, LanguageServerSymbol) else found
        assert usages is not None
        answer, uses = usages["links"], references.find(current, found)
        lines = sorted({(use.path, use.line + 1) for use in uses})
        explicit = [{"file": file, "line": line, "kind": "reference"} for file, line in lines]
        answer["results"] = explicit + answer["results"]
        return self._with_sources(answer)

    @facade_method()
    def check(self) -> SymfonyAnswer:
        """
        The broken links: a missing template, macro, class, method, asset or route parameter, or an unknown route,
        service, parameter, argument, constant, component, translation key, user provider, Twig callable, variable or
        attribute, field of a query or form, or Stimulus controller, action or target. Also an attribute that no voter
        supports, an unused binding, and a block that is never displayed.
        """
        return self._with_sources(session.current().symfony("check"))

    @facade_method()
    def rename(
        self,
        kind: str,
        old: str,
        new: str,
        preview: bool = False,
        domain: str | None = None,
        template: str | None = None,
        take: list[str] | None = None,
    ) -> Outcome:
        """
        Renames what the application defines by a name, with every certain use. A template's or a controller's file
        moves. With an uncertain place, it changes NOTHING and waits for `s.edit.rename_uncertain`.

        :param kind: `field` (a property with its accessors, queries, forms and Twig; its column keeps its name),
            `route`, `template`, `service`, `parameter`, `component`, `twig_function`, `twig_filter`, `twig_test`,
            `translation`, `block` or `stimulus_controller`
        :param old: such as `Post::title`, `blog_show` or `blog/show.html.twig`
        :param new: its new name
        :param preview: return the diff, and change nothing
        :param domain: of a translation key that several domains have
        :param template: one that has the block, if unrelated templates have blocks of that name
        :param take: decides in advance: the uncertain places to take in, by `FILE:LINE`, `FILE` or reason, or `[]`
        """
        access.require_editing("rename", preview)
        within = _scope_of(kind, domain, template)
        return renames().in_symfony(kind, old, new, within, preview, take)

    @facade_method()
    def routes(self, name: str | None = None, env: str = "dev", pattern: str | None = None) -> SymfonyAnswer:
        """
        The routes in the order that they match: `name`, `path`, `methods`, `host` and `controller`.

        :param name: a route's name; the answer then has its `uses` too
        :param env: the Symfony environment
        :param pattern: only rows with a field that matches this text, glob or regular expression
        """
        return self._list("routes", pattern, name=name, env=env)

    @facade_method()
    def match_route(self, url: str, method: str = "GET", env: str = "dev") -> SymfonyAnswer:
        """
        The route that a request would get, with its `parameters`. Routes before it that may match come first.

        :param url: a path, or a whole URL if hosts matter
        :param method: the HTTP method
        :param env: the Symfony environment
        """
        _require_texts(url=url, method=method, env=env)
        return self._with_sources(
            session.current().symfony("match_route", url=url, method=method or "GET", env=env or "dev")
        )

    @facade_method()
    def services(self, id: str | None = None, env: str = "dev", pattern: str | None = None) -> SymfonyAnswer:
        """
        The application's services and aliases: `id`, `class`, `class_file`, `alias_of` and `decorated_by`.

        :param id: an id, also of a bundle's service; the answer then has its `uses` too
        :param env: the Symfony environment
        :param pattern: only rows with a field that matches this text, glob or regular expression
        """
        return self._list("services", pattern, name=id, env=env)

    @facade_method()
    def parameters(self, name: str | None = None, env: str = "dev", pattern: str | None = None) -> SymfonyAnswer:
        """
        The application's parameters: `name` and `value`.

        :param name: a parameter's name; the answer then has its `uses` too
        :param env: the Symfony environment
        :param pattern: only rows with a field that matches this text, glob or regular expression
        """
        return self._list("parameters", pattern, name=name, env=env)

    @facade_method()
    def env_vars(self, name: str | None = None, env: str = "dev", pattern: str | None = None) -> SymfonyAnswer:
        """
        The environment variables that `.env` files declare or the application reads. Values are never shown.

        :param name: a variable's name; the answer then has its `uses` too
        :param env: the Symfony environment
        :param pattern: only rows with a field that matches this text, glob or regular expression
        """
        return self._list("env_vars", pattern, name=name, env=env)

    @facade_method()
    def templates(self, name: str | None = None, env: str = "dev", pattern: str | None = None) -> SymfonyAnswer:
        """
        The Twig templates: `name`, `file`, what it `overrides`, and the templates that it `loads`. With a name, also
        its `blocks` with their overrides, and its `macros` with their uses.

        :param name: such as `blog/show.html.twig` or `@Admin/base.html.twig`; the answer then has its `uses` too
        :param env: the Symfony environment
        :param pattern: only rows with a field that matches this text, glob or regular expression
        """
        return self._list("templates", pattern, name=name, env=env)

    @facade_method()
    def twig_callables(self, name: str | None = None, env: str = "dev", pattern: str | None = None) -> SymfonyAnswer:
        """
        The custom Twig functions, filters and tests: `name`, `kind` and the PHP `method`.

        :param name: the name that templates use; the answer then has its `uses` too
        :param env: the Symfony environment
        :param pattern: only rows with a field that matches this text, glob or regular expression
        """
        return self._list("twig_callables", pattern, name=name, env=env)

    @facade_method()
    def components(self, name: str | None = None, env: str = "dev", pattern: str | None = None) -> SymfonyAnswer:
        """
        The Twig components: `name`, `class` and `template`.

        :param name: a component's name, class or template; the answer then has its `uses` too
        :param env: the Symfony environment
        :param pattern: only rows with a field that matches this text, glob or regular expression
        """
        return self._list("components", pattern, name=name, env=env)

    @facade_method()
    def stimulus(self, identifier: str | None = None, env: str = "dev", pattern: str | None = None) -> SymfonyAnswer:
        """
        The Stimulus controllers: `identifier`, `file`, `actions`, `targets`, `values` and `callbacks`.

        :param identifier: an identifier such as `admin--user-card`, or a file; the answer then has its `uses` too
        :param env: the Symfony environment
        :param pattern: only rows with a field that matches this text, glob or regular expression
        """
        return self._list("stimulus", pattern, name=identifier, env=env)

    @facade_method()
    def translations(self, key: str | None = None, env: str = "dev", pattern: str | None = None) -> SymfonyAnswer:
        """
        The keys of the project's translation catalogues: `key`, `domain` and `locales`.

        :param key: such as `post.title`; the answer then has its `uses` too
        :param env: the Symfony environment
        :param pattern: only rows with a field that matches this text, glob or regular expression
        """
        return self._list("translations", pattern, name=key, env=env)

    @facade_method()
    def entry_points(self, env: str = "dev", pattern: str | None = None) -> SymfonyAnswer:
        """
        What Symfony calls by itself: each listener, command and message handler, with `kind`, `name` (the event,
        command or message) and `method`.

        :param env: the Symfony environment
        :param pattern: only rows with a field that matches this text, glob or regular expression
        """
        return self._list("entry_points", pattern, env=env)
