"""Every rename, move and change of a signature: it is applied whole, or it waits for a decision."""

import re
from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from functools import partial

from serena.symbol import LanguageServerSymbol
from solidlsp.ls_types import SymbolKind

from ...editing.applied import AppliedRename, LeftPlace
from ...editing.plan import Plan, refusal
from ...editing.waiting import WaitingEdit
from ...mcp.reply import Outcome, tally
from ...session import Session
from ...text import Document, Edit
from . import decisions, javascript, symbols, workspace_edits
from .change import Change, Likelihood, Uncertain, change_of
from .operations import fresh_plan, preview_of

_NAME = re.compile(r"[\w$][\w.\\/-]*")


@dataclass(frozen=True)
class _Rename:
    plan: Plan
    change: Change
    # What is renamed, however the call spells it.
    subject: Hashable
    old_name: str
    title: str
    success: str
    # From the old name to the new, where the source may spell it only in parts.
    names: dict[str, str] = field(default_factory=dict)


class Renames:
    def __init__(self, session: Session) -> None:
        self._session = session

    def symbol(self, name_path: str, path: str, new_name: str, preview: bool, take: object) -> Outcome:
        return self._begin(partial(self._plan_symbol, name_path, path, new_name), preview, take)

    def namespace(self, old: str, new: str, preview: bool, take: object) -> Outcome:
        return self._begin(partial(self._plan_namespace, old, new), preview, take)

    def signature(
        self, name_path: str, path: str, parameters: str, values: dict[str, str], preview: bool, take: object
    ) -> Outcome:
        return self._begin(partial(self._plan_signature, name_path, path, parameters, values), preview, take)

    def in_symfony(self, kind: str, old: str, new: str, within: str | None, preview: bool, take: object) -> Outcome:
        return self._begin(partial(self._plan_in_symfony, kind, old, new, within), preview, take)

    def _plan_symbol(self, name_path: str, path: str, new_name: str) -> _Rename:
        session = self._session
        plan = session.editor.plan()
        found = symbols.ask_to_edit(session, partial(session.analyser.rename, new_name=new_name), name_path, path)
        if not isinstance(found, LanguageServerSymbol):
            change = change_of(plan, found)
            file, own_path = found["symbol"]["file"], found["symbol"]["name_path"]
        elif symbols.is_php(session, found) and found.symbol_kind == SymbolKind.Namespace:
            return self._plan_namespace(found.name, new_name)
        else:
            plan_change = self._by_server if symbols.is_php(session, found) else partial(javascript.for_rename, session)
            change = plan_change(plan, found, new_name)
            file, own_path = found.relative_path or "", found.get_name_path()
        return _Rename(
            plan,
            change,
            subject=(file, own_path),
            old_name=symbols.own_name(own_path).removeprefix("$"),
            title=f"rename of `{name_path}` to `{new_name}`",
            success=f"Successfully renamed '{name_path}' to '{new_name}'.",
        )

    def _by_server(self, plan: Plan, symbol: LanguageServerSymbol, new_name: str) -> Change:
        """For PHP that is no class, member, function or constant."""
        server = symbols.server_of(self._session, symbol)
        assert symbol.relative_path is not None and symbol.line is not None and symbol.column is not None
        renamed = server.request_rename_symbol_edit(symbol.relative_path, symbol.line, symbol.column, new_name) or {}
        edits = workspace_edits.text_edits(self._session.sources, plan, renamed)
        moves = dict(workspace_edits.moves(plan, renamed))
        if not (edits or moves):
            raise refusal(f"the language server cannot rename `{symbol.name}`")
        document = plan.read(symbol.relative_path)
        start = document.line_start(symbol.line)
        reason = "this rename is the language server's alone, and nothing has looked for the places that it may miss"
        return Change(edits, moves, [Uncertain(Likelihood.CONVENTION, document, start, start, reason)])

    def _plan_namespace(self, old: str, new: str) -> _Rename:
        plan = fresh_plan(self._session)
        return _Rename(
            plan,
            change_of(plan, self._session.analyser.move_namespace(old, new)),
            subject=old.strip("\\"),
            old_name=old,
            title=f"move of `{old}` to `{new}`",
            success=f"Moved `{old}` to `{new}`.",
        )

    def _plan_signature(self, name_path: str, path: str, parameters: str, values: dict[str, str]) -> _Rename:
        session = self._session
        plan = session.editor.plan()
        request = partial(session.analyser.change_signature, parameters=parameters, values=values)
        found = symbols.ask_to_edit(session, request, name_path, path)
        if isinstance(found, LanguageServerSymbol):
            raise refusal(f"`{name_path}` is no PHP method or function")
        file, own_path = found["symbol"]["file"], found["symbol"]["name_path"]
        return _Rename(
            plan,
            change_of(plan, found),
            subject=(file, own_path, "signature"),
            old_name=symbols.own_name(own_path),
            title=f"change of the signature of `{name_path}`",
            success=f"Changed the signature of `{name_path}`.",
        )

    def _plan_in_symfony(self, kind: str, old: str, new: str, within: str | None) -> _Rename:
        if not (isinstance(old, str) and isinstance(new, str) and old):
            raise refusal("`old` and `new` must be names")
        plan, analyser = fresh_plan(self._session), self._session.analyser
        reply = analyser.rename_field(old, new) if kind == "field" else analyser.rename_name(kind, old, new, within)
        change = change_of(plan, reply)
        what = f"the {kind.replace('_', ' ')} `{old}` to `{new}`"
        return _Rename(plan, change, (kind, old, within), old, f"rename of {what}", f"Renamed {what}.", {old: new})

    def _begin(self, plan_rename: Callable[[], _Rename], preview: bool, take: object) -> Outcome:
        rename = plan_rename()
        doubts = rename.change.uncertain
        if take is not None or not doubts:
            return self._conclude(rename, [] if take is None else take, preview)
        _write(rename, taken=[])
        heading = f"These places may use `{rename.old_name}`, or change with it:"
        listing = f"{heading}\n{decisions.listing(doubts, marks_untakeable=True)}"
        places = decisions.places(doubts)
        if preview:
            warning = f"Without `take=[…]`, this edit would wait for your decision. {listing}"
            return preview_of(self._session, rename.plan, rename.change.notes, warning, places)
        # No decision could help an edit that is refused anyway.
        rename.plan.check()
        if notes := rename.change.notes:
            listing = "\n".join([listing, "Once it is applied:", *notes])
        decide = partial(self._decide, rename, plan_rename)
        follows = self._session.editor.last_operation
        return self._session.waiting.add(WaitingEdit(rename.subject, rename.title, listing, places, follows, decide))

    def _decide(self, earlier: _Rename, plan_rename: Callable[[], _Rename], choice: object, preview: bool) -> Outcome:
        """The rename is planned again, since a file that it had no reason to read may have gained a use."""
        try:
            earlier.plan.check()
            now = plan_rename()
            if path := decisions.first_difference(earlier.change, now.change):
                raise refusal(f"`{path}` has changed since it was read")
        except ValueError as error:
            self._session.waiting.drop(earlier.subject)
            raise ValueError(f"the {earlier.title} is out of date, so call it again: {error}") from None
        return self._conclude(now, choice, preview)

    def _conclude(self, rename: _Rename, choice: object, preview: bool) -> Outcome:
        session, change = self._session, rename.change
        taken, left = decisions.split(change.uncertain, choice)
        _write(rename, taken)
        if preview:
            warning = _left_listing(rename, left, "would not be changed")
            return preview_of(session, rename.plan, change.notes, warning, decisions.places(left))
        session.editor.apply(rename.plan)
        session.waiting.drop(rename.subject)
        session.moves.record(change.moves)
        edits = decisions.edits_with(change, taken)
        counts = tally(sum(map(len, edits.values())), len(edits), len(change.moves))
        lines = [f"{rename.success} {counts}", *change.notes]
        left = decisions.after(left, edits, change.moves)
        session.applied_renames.append(_applied(rename, edits, left))
        if not left:
            return Outcome("\n".join(lines))
        warning, places = _left_listing(rename, left, "were not changed"), decisions.places(left)
        session.remarks.doubt(warning, places)
        return Outcome("\n".join([*lines, warning]), places)


def _applied(rename: _Rename, edits: dict[Document, list[Edit]], left: list[Uncertain]) -> AppliedRename:
    spellings = rename.names | {
        document.text[edit.start : edit.end]: edit.text
        for document, its_edits in edits.items()
        for edit in its_edits
        if _NAME.fullmatch(edit.text) and _NAME.fullmatch(document.text, edit.start, edit.end)
    }
    places = [
        LeftPlace(doubt.place(), doubt.replacement is not None and doubt.likelihood < Likelihood.REMOTE)
        for doubt in left
    ]
    return AppliedRename(rename.old_name, spellings, rename.change.moves, frozenset(rename.plan.changes), places)


def _write(rename: _Rename, taken: list[Uncertain]) -> None:
    """Into the plan, and not yet to the disk."""
    plan = rename.plan
    for document, edits in decisions.edits_with(rename.change, taken).items():
        plan.write(document, document.edited(edits))
    for old_path, new_path in rename.change.moves.items():
        plan.move(plan.read(old_path), new_path)


def _left_listing(rename: _Rename, left: list[Uncertain], fate: str) -> str:
    """A place that cannot be taken may well lie in a changed line, so it has a heading of its own."""
    lines = []
    if spelled := [doubt for doubt in left if doubt.replacement is not None]:
        lines += [f"These places may use `{rename.old_name}`, and {fate}:", decisions.listing(spelled)]
    if others := [doubt for doubt in left if doubt.replacement is None]:
        lines += ["These may need an edit by hand:", decisions.listing(others)]
    return "\n".join(lines)
