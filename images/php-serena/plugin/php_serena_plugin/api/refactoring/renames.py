"""Every rename and move: it is applied whole, or it waits for a decision on its uncertain places."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass
from functools import partial

from serena.symbol import LanguageServerSymbol, LanguageServerSymbolRetriever
from solidlsp.ls import SolidLanguageServer
from solidlsp.ls_types import SymbolKind

from ...editing.plan import Plan, refusal
from ...editing.waiting import WaitingEdit
from ...mcp.reply import Outcome, tally
from ...session import Session
from .. import names
from . import decisions, fields, javascript, namespaces, php, symfony_renames, workspace_edits
from .findings import Doubt, Findings, Proposal, Rank, Subject
from .operations import find_symbol, fresh_plan, preview_of


@dataclass(frozen=True)
class _Rename:
    plan: Plan
    proposal: Proposal
    # What is renamed, however the call spells it.
    subject: Hashable
    old_name: str
    title: str
    success: str


class Renames:
    def __init__(self, session: Session) -> None:
        self._session = session

    def symbol(self, name_path: str, path: str, new_name: str, preview: bool, take: object) -> Outcome:
        return self._begin(partial(self._plan_symbol, name_path, path, new_name), preview, take)

    def namespace(self, old: str, new: str, preview: bool, take: object) -> Outcome:
        return self._begin(partial(self._plan_namespace, old, new), preview, take)

    def in_symfony(self, kind: str, old: str, new: str, within: str | None, preview: bool, take: object) -> Outcome:
        return self._begin(partial(self._plan_in_symfony, kind, old, new, within), preview, take)

    def _plan_symbol(self, name_path: str, path: str, new_name: str) -> _Rename:
        session = self._session
        plan = session.editor.plan()
        symbol, server = find_symbol(session, name_path, path)
        findings: Findings | None
        if server.language_id != "php":
            findings = javascript.for_rename(session.sources, plan, server, symbol, new_name)
        elif symbol.symbol_kind == SymbolKind.Namespace:
            return self._plan_namespace(symbol.name, new_name)
        else:
            findings = php.find(session, plan, server, symbol, {"rename": new_name})
        if findings is None:
            proposal = self._by_server(plan, server, symbol, new_name)
        else:
            renamed = (findings, _full_new_name(findings.subject, new_name))
            proposal = fields.with_links(session.sources, plan, [renamed])
        return _Rename(
            plan,
            proposal,
            subject=(symbol.relative_path, symbol.get_name_path()),
            old_name=findings.subject.short_name if findings else symbol.name,
            title=f"rename of `{name_path}` to `{new_name}`",
            success=f"Successfully renamed '{name_path}' to '{new_name}'.",
        )

    def _by_server(
        self, plan: Plan, server: SolidLanguageServer, symbol: LanguageServerSymbol, new_name: str
    ) -> Proposal:
        """For what the index does not declare."""
        assert symbol.relative_path is not None and symbol.line is not None and symbol.column is not None
        renamed = server.request_rename_symbol_edit(symbol.relative_path, symbol.line, symbol.column, new_name) or {}
        edits = workspace_edits.text_edits(self._session.sources, plan, renamed)
        moves = dict(workspace_edits.moves(plan, renamed))
        if not (edits or moves):
            raise refusal(f"the language server cannot rename `{symbol.name}`")
        document = plan.read(symbol.relative_path)
        start = document.line_start(symbol.line)
        reason = "this rename is the language server's alone, and nothing has looked for the places that it may miss"
        return Proposal(edits, moves, [Doubt(Rank.CONVENTION, document, start, start, reason)], [])

    def _plan_namespace(self, old: str, new: str) -> _Rename:
        plan = fresh_plan(self._session)
        return _Rename(
            plan,
            namespaces.propose(self._session, plan, old, new),
            subject=old.strip("\\"),
            old_name=old,
            title=f"move of `{old}` to `{new}`",
            success=f"Moved `{old}` to `{new}`.",
        )

    def _plan_in_symfony(self, kind: str, old: str, new: str, within: str | None) -> _Rename:
        plan = fresh_plan(self._session)
        if kind == "field":
            proposal = fields.propose(self._session.sources, plan, old, new, partial(self._plan_member, plan))
        else:
            proposal = symfony_renames.propose(plan, kind, old, new, within)
        what = f"the {kind.replace('_', ' ')} `{old}` to `{new}`"
        return _Rename(plan, proposal, (kind, old, within), old, title=f"rename of {what}", success=f"Renamed {what}.")

    def _plan_member(self, plan: Plan, name_path: str, path: str, new_name: str) -> Findings:
        retriever = LanguageServerSymbolRetriever(self._session.sources.project)
        symbol = names.to_edit(retriever, name_path, path)
        findings = php.find(self._session, plan, retriever.get_language_server(path), symbol, {"rename": new_name})
        if findings is None:
            raise refusal(f"`{name_path}` in `{path}` cannot be renamed by symbol")
        return findings

    def _begin(self, plan_rename: Callable[[], _Rename], preview: bool, take: object) -> Outcome:
        rename = plan_rename()
        doubts = decisions.undecided(rename.proposal)
        if take is not None or not doubts:
            return self._conclude(rename, [] if take is None else take, preview)
        _write(rename, taken=[])
        heading = f"These places may use `{rename.old_name}`, or change with it:"
        listing = f"{heading}\n{decisions.listing(doubts, marks_untakeable=True)}"
        places = decisions.places(doubts)
        if preview:
            warning = f"Without `take=[…]`, this edit would wait for your decision. {listing}"
            return preview_of(self._session, rename.plan, rename.proposal.notes, warning, places)
        # No decision could help an edit that is refused anyway.
        rename.plan.check()
        if notes := rename.proposal.notes:
            listing = "\n".join([listing, "Once it is applied:", *notes])
        decide = partial(self._decide, rename, plan_rename)
        follows = self._session.editor.last_operation
        return self._session.waiting.add(WaitingEdit(rename.subject, rename.title, listing, places, follows, decide))

    def _decide(self, earlier: _Rename, plan_rename: Callable[[], _Rename], choice: object, preview: bool) -> Outcome:
        """The rename is planned again, since a file that it had no reason to read may have gained a use."""
        try:
            earlier.plan.check()
            now = plan_rename()
            if path := decisions.first_difference(earlier.proposal, now.proposal):
                raise refusal(f"`{path}` has changed since it was read")
        except ValueError as error:
            self._session.waiting.drop(earlier.subject)
            raise ValueError(f"the {earlier.title} is out of date, so call it again: {error}") from None
        return self._conclude(now, choice, preview)

    def _conclude(self, rename: _Rename, choice: object, preview: bool) -> Outcome:
        session, proposal = self._session, rename.proposal
        taken, left = decisions.split(decisions.undecided(proposal), choice)
        _write(rename, taken)
        if preview:
            warning = _left_listing(rename, left, "would not be changed")
            return preview_of(session, rename.plan, proposal.notes, warning, decisions.places(left))
        session.editor.apply(rename.plan)
        session.waiting.drop(rename.subject)
        session.moves.record(proposal.moves)
        edits = decisions.edits_with(proposal, taken)
        counts = tally(sum(map(len, edits.values())), len(edits), len(proposal.moves))
        lines = [f"{rename.success} {counts}", *proposal.notes]
        if not left:
            return Outcome("\n".join(lines))
        left = decisions.after(left, edits, proposal.moves)
        warning, places = _left_listing(rename, left, "were not changed"), decisions.places(left)
        session.remarks.doubt(warning, places)
        return Outcome("\n".join([*lines, warning]), places)


def _write(rename: _Rename, taken: list[Doubt]) -> None:
    """Into the plan, and not yet to the disk."""
    plan = rename.plan
    for document, edits in decisions.edits_with(rename.proposal, taken).items():
        plan.write(document, document.edited(edits))
    for old_path, new_path in rename.proposal.moves.items():
        plan.move(plan.read(old_path), new_path)


def _left_listing(rename: _Rename, left: list[Doubt], fate: str) -> str:
    """A place that cannot be taken may well lie in a changed line, so it has a heading of its own."""
    lines = []
    if spelled := [doubt for doubt in left if doubt.replacement is not None]:
        lines += [f"These places may use `{rename.old_name}`, and {fate}:", decisions.listing(spelled)]
    if others := [doubt for doubt in left if doubt.replacement is None]:
        lines += ["These may need an edit by hand:", decisions.listing(others)]
    return "\n".join(lines)


def _full_new_name(subject: Subject, given: str) -> str:
    """A name without a backslash stays in its namespace."""
    namespace, _, _ = subject.name.rpartition("\\")
    full_name = f"{namespace}\\{given}" if namespace and "\\" not in given else given.lstrip("\\")
    return full_name.removeprefix("$") if subject.kind == "property" else full_name
