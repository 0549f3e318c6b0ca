"""Safe delete and the rewrites of one file, and what they share with the renames."""

from serena.symbol import LanguageServerSymbol, LanguageServerSymbolRetriever
from solidlsp.ls import SolidLanguageServer

from ...backends import linker
from ...editing import placement
from ...editing.plan import Plan, refusal
from ...mcp import variables
from ...mcp.reply import Outcome, UncertainPlace, tally
from ...session import Session
from ...text import Document
from .. import names
from . import conventions, decisions, javascript, mentions, php
from .findings import Doubt, Findings, Rank, listing, places, short_name

_MOST_LISTED = 50


class Refactorings:
    def __init__(self, session: Session) -> None:
        self._session = session

    def rewrite_file(self, operation: str, path: str, preview: bool, **arguments: object) -> Outcome:
        """One of the index's rewrites of a single file."""
        plan = fresh_plan(self._session)
        self._session.sources.project.validate_relative_path(path)
        notes = self._plan_rewrite(plan, operation, file=plan.real_path(path), **arguments)
        return self._apply_rewrite(plan, notes, preview)

    def implement_methods(self, name_path: str, path: str, interface: str | None, preview: bool) -> Outcome:
        plan = self._session.editor.plan()
        symbol, _ = find_symbol(self._session, name_path, path)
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
        """Gives the lines of the reply."""
        rewritten = self._session.index.rewrite(operation, **arguments)
        for document, edits in php.Documents(plan, rewritten["digests"]).edits(rewritten["edits"]).items():
            plan.write(document, document.edited(edits))
        counts = [tally(len(rewritten["edits"]), len(plan.changes))] if plan.changes else []
        return rewritten["notes"] + counts

    def _apply_rewrite(self, plan: Plan, notes: list[str], preview: bool) -> Outcome:
        if preview:
            return preview_of(self._session, plan, [] if plan.changes else notes, "", [])
        self._session.editor.apply(plan)
        return Outcome("\n".join(notes))

    def delete(self, name_path: str, path: str, force: bool, preview: bool) -> Outcome:
        session = self._session
        plan = session.editor.plan()
        symbol, server = find_symbol(session, name_path, path)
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
        doubts += _as_doubts(findings.uses)
        notes = [f"Deleted although {obstacle}." for obstacle in findings.obstacles]
        if preview:
            uncertain = places(doubts)
            heading = "These places may use it, and would not be changed:"
            return preview_of(session, plan, notes, listing(heading, uncertain, _MOST_LISTED), uncertain)
        session.editor.apply(plan)
        deleted = range(0, len(document.text) + 1) if findings.fills_file else range(edit.start, edit.end)
        remaining = [doubt for doubt in doubts if not (doubt.document is document and doubt.start in deleted)]
        uncertain = places(decisions.after(remaining, {document: [edit]}, {}))
        if not uncertain:
            return Outcome("\n".join(["OK", *notes]))
        warning = listing(
            f"These places use `{subject.short_name}` or may, and were not changed:", uncertain, _MOST_LISTED
        )
        session.remarks.doubt(warning, uncertain)
        return Outcome("\n".join([*notes, warning, "OK"]), uncertain)


def fresh_plan(session: Session) -> Plan:
    session.sources.is_fresh = False
    session.synchronise()
    return session.editor.plan()


def find_symbol(session: Session, name_path: str, path: str) -> tuple[LanguageServerSymbol, SolidLanguageServer]:
    sources = session.sources
    sources.project.validate_relative_path(path)
    real_path = session.editor.plan().real_path(path) if path else ""
    if sources.is_dependency(real_path):
        raise refusal(f"`{path}` belongs to a dependency")
    # An editor may have saved a file since the cell began.
    sources.is_fresh = False
    retriever = LanguageServerSymbolRetriever(sources.project)
    symbol = names.to_edit(retriever, name_path, real_path)
    return symbol, retriever.get_language_server(symbol.relative_path or "")


def preview_of(
    session: Session, plan: Plan, notes: list[str], warning: str, uncertain: list[UncertainPlace]
) -> Outcome:
    """`warning` lists the `uncertain` places, if there are any."""
    diff = plan.diff()
    documents = (
        Document(path, content, plan.encoding)
        for path, change in plan.changes.items()
        for content in (change.before, change.after)
        if content
    )
    shown = variables.masked_diff(diff, documents)
    lines = list(notes)
    if shown != diff:
        lines.append("The values of environment variables are hidden here. The value's `.diff` is whole.")
    if uncertain:
        session.remarks.doubt(warning, uncertain)
        lines.append(warning)
    return Outcome("\n".join([*lines, shown]), uncertain, diff)


def _as_doubts(uses: list[tuple[Document, int]]) -> list[Doubt]:
    return [Doubt(Rank.CONVENTION, document, start, start, "it uses it") for document, start in uses]


def _reasons_to_keep(findings: Findings, name_path: str, doubts: list[Doubt]) -> list[str]:
    """The first begins with `Cannot delete`."""
    reasons = []
    if uses := places(_as_doubts(findings.uses)):
        lines = [f"{use['file']}:{use['line']}: {use['source']}" for use in uses[:_MOST_LISTED]]
        if len(uses) > _MOST_LISTED:
            lines.append(f"and {len(uses) - _MOST_LISTED} more")
        reasons.append("\n".join(["is referenced in:", *lines]))
    reasons += [f"is needed, or may be: {obstacle}." for obstacle in findings.obstacles]
    if doubts:
        reasons.append(listing("is or may be used in these places:", places(doubts), _MOST_LISTED))
    if not reasons:
        return []
    first, *others = reasons
    return [f"Cannot delete, the symbol {name_path} {first}", *(f"It {reason}" for reason in others)]
