"""Rename and safe delete: from a symbol's findings to an edit, or to its preview, and to the reply."""

import json
from dataclasses import replace
from functools import partial

from serena.symbol import LanguageServerSymbol, LanguageServerSymbolRetriever
from solidlsp.ls_types import SymbolKind

from .. import linker, names
from ..editing import placement
from ..editing.plan import Plan, refusal
from ..reply import UncertainPlace
from ..session import Session
from ..text import Document, Edit
from . import conventions, fields, javascript, mentions, namespaces, php, symfony_renames, workspace_edits
from .findings import Doubt, Findings, Proposal, Rank, Subject, listing, places, short_name

_MOST_LISTED = 50


class Outcome(str):
    """
    The reply of a rename or a delete, as text. `uncertain` has each place that may use the symbol and was not changed,
    as a dict of `file`, `line` (counted from 1), `reason` and `source`. `diff` has the whole diff of a preview.
    """

    uncertain: list[UncertainPlace]
    diff: str

    def __new__(cls, text: str, uncertain: list[UncertainPlace] | None = None, diff: str = "") -> "Outcome":
        outcome = super().__new__(cls, text)
        outcome.uncertain = uncertain or []
        outcome.diff = diff
        return outcome


class Refactorings:
    def __init__(self, session: Session) -> None:
        self._session = session
        # The last rename's uncertain places, in the files as it left them.
        self._last_doubts: list[Doubt] = []

    def rename(self, name_path: str, path: str, new_name: str, preview: bool) -> Outcome:
        session = self._session
        plan = session.editor.plan()
        retriever, symbol = self._find(name_path, path)
        server = retriever.get_language_server(symbol.relative_path or "")
        if server.language_id == "php":
            if symbol.symbol_kind == SymbolKind.Namespace:
                return self.move_namespace(symbol.name, new_name, preview)
            findings = php.find(session, plan, server, symbol, {"rename": new_name})
            if findings is None:
                return self._rename_by_server(retriever, symbol, new_name, preview)
        else:
            findings = javascript.for_rename(session.sources, plan, server, symbol, new_name)
        proposal = fields.with_links(session.sources, plan, [(findings, _full_new_name(findings.subject, new_name))])
        count = len(proposal.edits) + len(proposal.moves)
        summary = f"Successfully renamed '{name_path}' to '{new_name}' ({count} changes applied)"
        return self._conclude(plan, proposal, findings.subject.short_name, summary, preview)

    def rename_in_symfony(self, kind: str, old: str, new: str, preview: bool, within: str | None = None) -> Outcome:
        plan = self._fresh_plan()
        if kind == "field":
            proposal = fields.propose(self._session.sources, plan, old, new, partial(self._plan_member, plan))
        else:
            proposal = symfony_renames.propose(plan, kind, old, new, within)
        count = sum(map(len, proposal.edits.values()))
        moved = "".join(f" Its file is now `{path}`." for path in proposal.moves.values())
        summary = f"Renamed the {kind.replace('_', ' ')} `{old}` to `{new}` ({count} changes applied).{moved}"
        return self._conclude(plan, proposal, old, summary, preview)

    def _plan_member(self, plan: Plan, name_path: str, path: str, new_name: str) -> Findings:
        retriever = LanguageServerSymbolRetriever(self._session.sources.project)
        symbol = names.to_edit(retriever, name_path, path)
        findings = php.find(self._session, plan, retriever.get_language_server(path), symbol, {"rename": new_name})
        if findings is None:
            raise refusal(f"`{name_path}` in `{path}` cannot be renamed by symbol")
        return findings

    def move_namespace(self, old: str, new: str, preview: bool) -> Outcome:
        plan = self._fresh_plan()
        proposal = namespaces.propose(self._session, plan, old, new)
        summary = f"Moved `{old}` to `{new}`: {len(proposal.edits)} files changed, and {len(proposal.moves)} moved."
        return self._conclude(plan, proposal, old, summary, preview)

    def rewrite_file(self, operation: str, path: str, preview: bool, **arguments: object) -> Outcome:
        """One of the index's rewrites of a single file."""
        plan = self._fresh_plan()
        self._session.sources.project.validate_relative_path(path)
        notes = self._plan_rewrite(plan, operation, file=plan.real_path(path), **arguments)
        return self._apply_rewrite(plan, notes, preview)

    def implement_methods(self, name_path: str, path: str, interface: str | None, preview: bool) -> Outcome:
        plan = self._session.editor.plan()
        _, symbol = self._find(name_path, path)
        position = php.position_of(plan, symbol)
        notes = self._plan_rewrite(plan, "implement_methods", position=position, name=symbol.name, interface=interface)
        planned = plan.changes.get(position["file"])
        before = self._rejection(position["file"], symbol.name)
        after = before
        if planned and planned.after:
            with self._session.index.with_texts({planned.path: Document("", planned.after, plan.encoding).text}):
                after = self._rejection(planned.path, symbol.name)
        if after and not before:
            raise refusal(f"PHP would reject the class: {after}")
        if after:
            self._session.remarks.warnings.append(f"PHP still rejects the class: {after}")
        return self._apply_rewrite(plan, notes, preview)

    def _rejection(self, path: str, class_name: str) -> str | None:
        index = self._session.index
        classes = [
            declared for declared in index.faults([path])["classes"] if short_name(declared["name"]) == class_name
        ]
        return next((rejection.message for rejection in linker.rejections(index, classes)), None)

    def _plan_rewrite(self, plan: Plan, operation: str, **arguments: object) -> list[str]:
        """Gives the notes."""
        rewritten = self._session.index.rewrite(operation, **arguments)
        for document, edits in php.Documents(plan, rewritten["digests"]).edits(rewritten["edits"]).items():
            plan.write(document, document.edited(edits))
        return rewritten["notes"]

    def _apply_rewrite(self, plan: Plan, notes: list[str], preview: bool) -> Outcome:
        if preview:
            return self._preview(plan, [], [] if plan.changes else notes)
        self._session.editor.apply(plan)
        return Outcome("\n".join(notes))

    def _fresh_plan(self) -> Plan:
        self._session.sources.is_fresh = False
        self._session.synchronise()
        return self._session.editor.plan()

    def _conclude(self, plan: Plan, proposal: Proposal, old_name: str, summary: str, preview: bool) -> Outcome:
        for document, edits in proposal.edits.items():
            plan.write(document, document.edited(edits))
        for old_path, new_path in proposal.moves.items():
            plan.move(plan.read(old_path), new_path)
        if preview:
            return self._preview(plan, proposal.doubts, proposal.notes)
        self._session.editor.apply(plan)
        self._last_doubts = _after(proposal.doubts, proposal.edits, proposal.moves)
        heading = (
            f"These places may use `{old_name}`, and were not changed. Read each. "
            "`rename_uncertain` renames those that you choose:"
        )
        return self._outcome(heading, self._last_doubts, [summary, *proposal.notes])

    def _rename_by_server(
        self, retriever: LanguageServerSymbolRetriever, symbol: LanguageServerSymbol, new_name: str, preview: bool
    ) -> Outcome:
        """For what the index does not declare."""
        assert symbol.relative_path is not None and symbol.line is not None and symbol.column is not None
        server = retriever.get_language_server(symbol.relative_path)
        plan = self._session.editor.plan()
        renamed = server.request_rename_symbol_edit(symbol.relative_path, symbol.line, symbol.column, new_name) or {}
        edits = workspace_edits.text_edits(self._session.sources, plan, renamed)
        for document, its_edits in edits.items():
            plan.write(document, document.edited(its_edits))
        for old_path, new_path in workspace_edits.moves(plan, renamed):
            plan.move(plan.read(old_path), new_path)
        if not plan.changes:
            raise refusal(f"the language server cannot rename `{symbol.name}`")
        unchecked = "This rename is the language server's alone. Nothing looked for the places that it may have missed."
        if preview:
            return self._preview(plan, [], [unchecked])
        self._session.editor.apply(plan)
        self._session.remarks.warnings.append(unchecked)
        return Outcome(
            f"{unchecked}\nSuccessfully renamed '{symbol.name}' to '{new_name}' ({len(edits)} changes applied)"
        )

    def rename_uncertain(self, chosen: list[str] | None) -> str:
        def names_of(doubt: Doubt) -> set[str]:
            return {doubt.document.path, f"{doubt.document.path}:{doubt.place()['line']}"}

        spelled = [doubt for doubt in self._last_doubts if doubt.replacement is not None]
        known_names = {name for doubt in spelled for name in names_of(doubt)}
        for name in chosen or []:
            if name not in known_names:
                raise refusal(f"`{name}` is no uncertain place of the last rename that spells the old name")
        taken = [doubt for doubt in spelled if chosen is None or names_of(doubt).intersection(chosen)]
        if not taken:
            raise refusal("the last rename has left no uncertain place that spells the old name")
        plan = self._session.editor.plan()
        edits: dict[Document, list[Edit]] = {}
        for doubt in taken:
            edits.setdefault(doubt.document, []).append(Edit(doubt.start, doubt.end, doubt.replacement or ""))
        for document, its_edits in edits.items():
            plan.write(document, document.edited(set(its_edits)))
        self._session.editor.apply(plan)
        self._last_doubts = _after([doubt for doubt in self._last_doubts if doubt not in taken], edits, {})
        return f"Renamed {len(taken)} more places."

    def delete(self, name_path: str, path: str, force: bool, preview: bool) -> Outcome:
        session = self._session
        plan = session.editor.plan()
        retriever, symbol = self._find(name_path, path)
        server = retriever.get_language_server(symbol.relative_path or "")
        if server.language_id != "php":
            findings = javascript.for_deletion(session.sources, plan, server, symbol)
        elif found := php.find(session, plan, server, symbol, "delete"):
            findings = found
        else:
            raise refusal(f"`{symbol.name}` is no class, member, function or constant; edit it with `replace_content`")
        subject = findings.subject
        doubts = findings.doubts + conventions.uses(plan, findings)
        doubts += mentions.find(session.sources, plan, subject, None)
        if subject.kind == "class" and subject.classes and conventions.is_service(plan, subject.name):
            findings.obstacles.append(f"it is a service, which Symfony may inject or tag as a `{subject.classes[0]}`")
        reasons = _reasons_to_keep(findings, symbol.get_name_path(), doubts)
        if reasons and not force:
            refused = "\n".join([*reasons, "Nothing was changed. `force=True` deletes it all the same."])
            # The other operations of a transaction may count on this one.
            if session.editor.is_in_transaction:
                raise ValueError(refused)
            session.remarks.uncertain += places(doubts)
            return Outcome(refused, places(doubts))

        document = findings.document
        edit = placement.delete(document, findings.extent)
        if findings.fills_file:
            plan.delete(document)
        else:
            plan.write(document, document.edited([edit]))
        doubts += [Doubt(Rank.CONVENTION, used_in, start, start, "it uses it") for used_in, start in findings.uses]
        notes = [f"Deleted although {obstacle}." for obstacle in findings.obstacles]
        if preview:
            return self._preview(plan, doubts, notes)
        session.editor.apply(plan)
        deleted = range(0, len(document.text) + 1) if findings.fills_file else range(edit.start, edit.end)
        remaining = [doubt for doubt in doubts if not (doubt.document is document and doubt.start in deleted)]
        heading = f"These places use `{findings.subject.short_name}` or may, and were not changed:"
        return self._outcome(heading, _after(remaining, {document: [edit]}, {}), ["OK", *notes])

    def _find(self, name_path: str, path: str) -> tuple[LanguageServerSymbolRetriever, LanguageServerSymbol]:
        sources = self._session.sources
        sources.project.validate_relative_path(path)
        real_path = self._session.editor.plan().real_path(path) if path else ""
        if sources.is_dependency(real_path):
            raise refusal(f"`{path}` belongs to a dependency")
        # An editor may have saved a file since the cell began.
        sources.is_fresh = False
        retriever = LanguageServerSymbolRetriever(sources.project)
        return retriever, names.to_edit(retriever, name_path, real_path)

    def _preview(self, plan: Plan, doubts: list[Doubt], notes: list[str]) -> Outcome:
        diff = plan.diff()
        outcome = self._outcome("These places may use it, and would not be changed:", doubts, [*notes, diff])
        return Outcome(outcome, outcome.uncertain, diff)

    def _outcome(self, heading: str, doubts: list[Doubt], lines: list[str]) -> Outcome:
        uncertain = places(doubts)
        if not uncertain:
            return Outcome("\n".join(lines))
        warning = listing(heading, uncertain, _MOST_LISTED)
        self._session.remarks.doubt(warning, uncertain)
        return Outcome("\n".join([warning, *lines]), uncertain)


def _full_new_name(subject: Subject, given: str) -> str:
    """A name without a backslash stays in its namespace."""
    namespace, _, _ = subject.name.rpartition("\\")
    full_name = f"{namespace}\\{given}" if namespace and "\\" not in given else given.lstrip("\\")
    return full_name.removeprefix("$") if subject.kind == "property" else full_name


def _reasons_to_keep(findings: Findings, name_path: str, doubts: list[Doubt]) -> list[str]:
    """The first begins with `Cannot delete`. Its lines of references count from 0, as Serena's do."""
    lines: dict[str, list[int]] = {}
    for document, start in findings.uses:
        lines.setdefault(document.path, []).append(document.line_of(start))
    reasons = [f"is referenced in: {json.dumps(lines, ensure_ascii=False)}"] if lines else []
    reasons += [f"is needed, or may be: {obstacle}." for obstacle in findings.obstacles]
    if doubts:
        reasons.append(listing("is or may be used in these places:", places(doubts), _MOST_LISTED))
    if not reasons:
        return []
    first, *others = reasons
    return [f"Cannot delete, the symbol {name_path} {first}", *(f"It {reason}" for reason in others)]


def _after(doubts: list[Doubt], edits: dict[Document, list[Edit]], new_paths: dict[str, str]) -> list[Doubt]:
    """The same places, in the documents that the edits have made."""
    edited = {}
    for document in {doubt.document for doubt in doubts}:
        path = new_paths.get(document.path) or document.path
        content = document.edited(set(edits.get(document, [])))
        edited[document] = Document(path, content, document.encoding)
    moved = []
    for doubt in doubts:
        shift = _shift_at(doubt.start, doubt.document, set(edits.get(doubt.document, [])))
        moved.append(replace(doubt, document=edited[doubt.document], start=doubt.start + shift, end=doubt.end + shift))
    return moved


def _shift_at(index: int, document: Document, edits: set[Edit]) -> int:
    """How far the edits in front of `index` move it."""
    shift = 0
    for edit in edits:
        if edit.start < index and edit.end <= index:
            shift += len(document.in_own_line_ends(edit.text)) - (edit.end - edit.start)
    return shift
