"""What the screens that label share: undo, redo, and taking back a key that was not meant."""

from collections.abc import Callable, Sequence
from functools import partial

from textual.content import Content

from mailtriage.errors import TriageError
from mailtriage.store.label_store import Entry
from mailtriage.ui.base import TriageScreen


class SteppingScreen(TriageScreen[None]):
    can_label = True

    def say(self, text: str | Content) -> None:
        """Show the labels as they now stand, and a line on what happened."""
        raise NotImplementedError

    def action_undo(self) -> None:
        if self._step("undo", "undone", self.triage.session.undo):
            self.triage.take_back = partial(self._reverse, self.triage.session.redo)

    def action_redo(self) -> None:
        if self._step("redo", "redone", self.triage.session.redo):
            self.triage.take_back = partial(self._reverse, self.triage.session.undo)

    def take_label_back(self) -> None:
        self._reverse(partial(self.triage.session.undo, redoable=False))

    def _reverse(self, change: Callable[[], object]) -> None:
        try:
            change()
        except TriageError as error:
            self.show_problem(f"A stray key could not be taken back. {error}")
            return
        self.triage.engine.wake()
        self.say("A stray key was taken back.")

    def _step(self, verb: str, done: str, change: Callable[[], Sequence[Entry]]) -> bool:
        try:
            entries = change()
        except TriageError as error:
            self.say(f"Not {done}. {error}")
            return False
        self.triage.engine.wake()
        if not entries:
            self.say(f"There is nothing to {verb}.")
            return False
        many = f" on {len(entries):,} messages" if len(entries) > 1 else ""
        self.say(f"{done.title()}: {entries[0].label or 'skip'}{many}.")
        return True
