"""What the screens that label share: undo, redo, and taking back a key that was not meant."""

from functools import partial

from textual.content import Content

from mailtriage.core import events
from mailtriage.errors import TriageError
from mailtriage.ui.base import TriageScreen


class SteppingScreen(TriageScreen[None]):
    can_label = True

    def say(self, text: str | Content) -> None:
        """Show the labels as they now stand, and a line on what happened."""
        raise NotImplementedError

    def action_undo(self) -> None:
        if self._step("undo", "undone", events.Undone()):
            self.triage.take_back = partial(self._reverse, events.Redone())

    def action_redo(self) -> None:
        if self._step("redo", "redone", events.Redone()):
            self.triage.take_back = partial(self._reverse, events.Undone())

    def take_label_back(self) -> None:
        self._reverse(events.Undone(was_stray=True))

    def _reverse(self, event: events.Event) -> None:
        try:
            self.triage.apply(event)
        except TriageError as error:
            self.show_problem(f"A stray key could not be taken back. {error}")
            return
        self.say("A stray key was taken back.")

    def _step(self, verb: str, done: str, event: events.Event) -> bool:
        try:
            step = self.triage.apply(event).last_step
        except TriageError as error:
            self.say(f"Not {done}. {error}")
            return False
        if not step:
            self.say(f"There is nothing to {verb}.")
            return False
        many = f" on {len(step):,} messages" if len(step) > 1 else ""
        self.say(f"{done.title()}: {step[0].label or 'skip'}{many}.")
        return True
