"""Safe delete and the rewrites of one file, and what they share with the renames."""

from serena.symbol import LanguageServerSymbol

from ...backends import linker
from ...editing import placement
from ...editing.plan import Plan, refusal
from ...mcp import variables
from ...mcp.reply import Outcome, UncertainPlace, tally
from ...session import Session
from ...text import Document
from . import decisions, javascript, symbols
from .change import Deletion, Documents, Likelihood, Uncertain, change_of, listing, places

_MOST_LISTED = 50


class Refactorings:
    def __init__(self, session: Session) -> None:
        self._session = session

    def rewrite_file(self, operation: str, path: str, preview: bool, **arguments: object) -> Outcome:
        """One of the analyser's rewrites of a single file."""
        plan = fresh_plan(self._session)
        self._session.sources.project.validate_relative_path(path)
        notes = self._plan_rewrite(plan, operation, file=plan.real_path(path), **arguments)
        return self._apply_rewrite(plan, notes, preview)

    def implement_methods(self, name_path: str, path: str, interface: str | None, preview: bool) -> Outcome:
        plan = self._session.editor.plan()
        symbol = symbols.to_edit(self._session, name_path, path)
        position = symbols.position_of(plan, symbol)
        notes = self._plan_rewrite(plan, "implement_methods", position=position, name=symbol.name, interface=interface)
        planned = plan.changes.get(position["file"])
        before = self._rejection(position["file"], symbol.name)
        after = before
        if planned and planned.after:
            with self._session.analyser.with_texts({planned.path: Document("", planned.after, plan.encoding).text}):
                after = self._rejection(planned.path, symbol.name)
        if after and not before:
            raise refusal(f"PHP would reject the class: {after}")
        if after:
            self._session.remarks.warnings.append(f"PHP still rejects the class: {after}")
        return self._apply_rewrite(plan, notes, preview)

    def _rejection(self, path: str, class_name: str) -> str | None:
        declared = self._session.analyser.faults([path])["classes"]
        classes = [one for one in declared if one["name"].rpartition("\\")[2] == class_name]
        return next((rejection.message for rejection in linker.rejections(self._session.analyser, classes)), None)

    def _plan_rewrite(self, plan: Plan, operation: str, **arguments: object) -> list[str]:
        """Gives the lines of the reply."""
        change = change_of(plan, self._session.analyser.rewrite(operation, **arguments))
        for document, edits in change.edits.items():
            plan.write(document, document.edited(edits))
        counts = [tally(sum(map(len, change.edits.values())), len(plan.changes))] if plan.changes else []
        return change.notes + counts

    def _apply_rewrite(self, plan: Plan, notes: list[str], preview: bool) -> Outcome:
        if preview:
            return preview_of(self._session, plan, [] if plan.changes else notes, "", [])
        self._session.editor.apply(plan)
        return Outcome("\n".join(notes))

    def delete(self, name_path: str, path: str, force: bool, preview: bool) -> Outcome:
        session = self._session
        plan = session.editor.plan()
        own_path, deletion = self._plan_deletion(plan, name_path, path)
        doubts = deletion.uncertain
        reasons = _reasons_to_keep(deletion, own_path)
        if reasons and not force:
            refused = "\n".join([*reasons, "Nothing was changed. `force=True` deletes it all the same."])
            # The other operations of a transaction may count on this one.
            if session.editor.is_in_transaction:
                raise ValueError(refused)
            session.remarks.uncertain += places(doubts)
            return Outcome(refused, places(doubts))

        document = deletion.document
        edit = placement.delete(document, deletion.extent)
        if deletion.fills_file:
            plan.delete(document)
        else:
            plan.write(document, document.edited([edit]))
        doubts = doubts + _as_uncertain(deletion.references)
        notes = [f"Deleted although {obstacle}." for obstacle in deletion.obstacles]
        if preview:
            uncertain = places(doubts)
            heading = "These places may use it, and would not be changed:"
            return preview_of(session, plan, notes, listing(heading, uncertain, _MOST_LISTED), uncertain)
        session.editor.apply(plan)
        deleted = range(0, len(document.text) + 1) if deletion.fills_file else range(edit.start, edit.end)
        remaining = [doubt for doubt in doubts if not (doubt.document is document and doubt.start in deleted)]
        uncertain = places(decisions.after(remaining, {document: [edit]}, {}))
        if not uncertain:
            return Outcome("\n".join(["OK", *notes]))
        name = symbols.own_name(own_path).removeprefix("$")
        warning = listing(f"These places use `{name}` or may, and were not changed:", uncertain, _MOST_LISTED)
        session.remarks.doubt(warning, uncertain)
        return Outcome("\n".join([*notes, warning, "OK"]), uncertain)

    def _plan_deletion(self, plan: Plan, name_path: str, path: str) -> tuple[str, Deletion]:
        """With the symbol's own name path."""
        session = self._session
        found = symbols.ask_to_edit(session, session.analyser.deletion, name_path, path)
        if not isinstance(found, LanguageServerSymbol):
            return found["symbol"]["name_path"], Documents(plan, found).deletion(found)
        if symbols.is_php(session, found):
            raise refusal(f"`{found.name}` is no class, member, function or constant; edit it with `replace_content`")
        return found.get_name_path(), javascript.for_deletion(session, plan, found)


def fresh_plan(session: Session) -> Plan:
    session.sources.is_fresh = False
    session.synchronise()
    return session.editor.plan()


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


def _as_uncertain(uses: list[tuple[Document, int]]) -> list[Uncertain]:
    return [Uncertain(Likelihood.CONVENTION, document, start, start, "it uses it") for document, start in uses]


def _reasons_to_keep(deletion: Deletion, name_path: str) -> list[str]:
    """The first begins with `Cannot delete`."""
    reasons = []
    if uses := places(_as_uncertain(deletion.references)):
        lines = [f"{use['file']}:{use['line']}: {use['source']}" for use in uses[:_MOST_LISTED]]
        if len(uses) > _MOST_LISTED:
            lines.append(f"and {len(uses) - _MOST_LISTED} more")
        reasons.append("\n".join(["is referenced in:", *lines]))
    reasons += [f"is needed, or may be: {obstacle}." for obstacle in deletion.obstacles]
    if deletion.uncertain:
        reasons.append(listing("is or may be used in these places:", places(deletion.uncertain), _MOST_LISTED))
    if not reasons:
        return []
    first, *others = reasons
    return [f"Cannot delete, the symbol {name_path} {first}", *(f"It {reason}" for reason in others)]
