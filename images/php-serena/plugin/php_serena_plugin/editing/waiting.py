"""The edits that have written nothing, because they need a decision."""

import contextlib
from collections.abc import Callable, Hashable, Iterator
from dataclasses import dataclass

from ..mcp.reply import Outcome, Remarks, UncertainPlace
from .plan import refusal

_HOW_TO_DECIDE = (
    'Read each. `s.edit.rename_uncertain(["FILE:LINE", "FILE", "a reason"])` then applies the whole edit, and takes in '
    "the places that you name; `[]` takes none. So does the same call again with `take=[…]`. `s.edit.undo()` drops it."
)


class EditWaitsError(Exception):
    """A transaction has ended while an edit waits."""


@dataclass(eq=False)
class WaitingEdit:
    # What it renames. A later rename of the same thing stands in its place.
    subject: Hashable
    # Such as "rename of `open` to `unlock`".
    title: str
    listing: str
    places: list[UncertainPlace]
    # The editor's last operation when the edit began to wait.
    follows: object
    # Applies or previews the edit, with the chosen places.
    decide: Callable[[object, bool], Outcome]
    # Whether the reply of its own cell is still to come.
    is_new: bool = True

    @property
    def warning(self) -> str:
        return f"The {self.title} waits for your decision. Nothing was changed.\n{self.listing}\n{_HOW_TO_DECIDE}"


class Waiting:
    """A cell can leave several edits waiting, and each of them makes it an error. The last is decided first."""

    def __init__(self, remarks: Remarks) -> None:
        self._remarks = remarks
        self._edits: list[WaitingEdit] = []

    def add(self, edit: WaitingEdit) -> Outcome:
        """Those of earlier cells are given up, so that no decision reaches an edit which the caller has forgotten."""
        self.drop(edit.subject)
        self._edits = [*self._new(), edit]
        self._remarks.doubt(edit.warning, edit.places)
        return Outcome(edit.warning, edit.places, waits=True)

    def last(self) -> WaitingEdit:
        if not self._edits:
            raise refusal("no edit waits for a decision; call the rename again, with `take=[…]` if you have decided")
        return self._edits[-1]

    def drop(self, subject: Hashable) -> None:
        for edit in [edit for edit in self._edits if edit.subject == subject]:
            self._edits.remove(edit)
            self._remarks.retract(edit.warning, edit.places)

    def undo(self, last_operation: object) -> str | None:
        """Drops an edit that came after the last operation, which the caller does not mean to take back."""
        if not self._edits or self._edits[-1].follows is not last_operation:
            return None
        edit = self._edits[-1]
        self.drop(edit.subject)
        return f"Dropped the {edit.title}, which was waiting. No file has changed."

    @contextlib.contextmanager
    def transaction(self) -> Iterator[None]:
        """Goes inside the editor's transaction. If that is taken back, what waits is what waited before it."""
        before = list(self._edits)
        try:
            yield
            if new := self._new():
                raise EditWaitsError(
                    f"the {new[-1].title} still waits for a decision, so the transaction is taken back. "
                    f"Decide inside it, or give the call `take=[…]`.\n{new[-1].listing}"
                )
        except BaseException:
            for edit in self._edits:
                if edit not in before:
                    self._remarks.retract(edit.warning, places=[])
            for edit in before:
                if edit not in self._edits and edit.is_new:
                    self._remarks.doubt(edit.warning, edit.places)
            self._edits = before
            raise

    def end_cell(self) -> bool:
        """Whether the cell has left an edit waiting. A later cell may read the places without being an error."""
        new = self._new()
        for edit in new:
            edit.is_new = False
        return bool(new)

    def _new(self) -> list[WaitingEdit]:
        return [edit for edit in self._edits if edit.is_new]
