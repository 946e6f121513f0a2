"""Which steps this run of the app can undo and redo."""

from dataclasses import dataclass

from mailtriage.core.decisions import Decisions, Step
from mailtriage.core.questions import Question
from mailtriage.errors import TriageError
from mailtriage.store.entries import Entry, Pick
from mailtriage.store.label_store import FiledMessage, LabelStore


@dataclass(frozen=True)
class _UndoneStep:
    """All that redo needs: undo deletes the stored copies, and the mail may leave the mailbox."""

    entries: list[Entry]
    copies: list[FiledMessage]
    seq: int  # how far the log had come
    shown: Question | None  # before the undo


class Undoing:
    def __init__(self, store: LabelStore, decisions: Decisions) -> None:
        self._store = store
        self._undoable = list(decisions.steps)  # but not the steps that others take meanwhile
        self._redoable: list[_UndoneStep] = []
        self._redoable_before_last_step: list[_UndoneStep] = []
        self._own_steps: set[int] = set()

    def note_step(self, step: int) -> None:
        self._undoable.append(step)
        self._own_steps.add(step)
        self._redoable_before_last_step, self._redoable = self._redoable, []

    def last_step(self, decisions: Decisions) -> Step:
        while self._undoable and self._undoable[-1] not in decisions.steps:
            self._undoable.pop()
        return decisions.steps[self._undoable[-1]] if self._undoable else ()

    def undo(self, decisions: Decisions, shown: Question | None, *, was_stray: bool) -> None:
        step = self.last_step(decisions)
        # A label that another program has since replaced must not come back on top of it.
        standing = [e for e in step if not e.label or decisions.entry_of(e.message) == e]
        copies = [copy for e in standing if e.label and (copy := self._store.copy_of(e.message))]
        self._store.undo(step[0].step, [entry.message for entry in step])
        self._own_steps.add(step[0].step)
        if was_stray:
            self._redoable = self._redoable_before_last_step
        else:
            self._redoable.append(_UndoneStep(standing, copies, decisions.seq, shown))
        self._redoable_before_last_step = []

    def redo(self) -> tuple[Step, Question | None]:
        """Gives the step, less the messages decided since, and what was shown before its undo."""
        if not self._redoable:
            return (), None
        undone = self._redoable[-1]
        later = self._store.entries_after(undone.seq)
        if any(entry.pick is Pick.FORGET for entry in later):
            self._redoable.clear()  # the log does not say what was erased
            raise TriageError("Messages were forgotten since, and this may be one of them.")
        decided = {entry.message for entry in later if entry.step not in self._own_steps}
        entries = tuple(entry for entry in undone.entries if entry.message not in decided)
        if not entries:
            self._redoable.pop()
            raise TriageError("Another program has decided that message since.")
        copies = [copy for copy in undone.copies if copy.id not in decided]
        step = self._store.record(entries, copies)
        self._undoable.append(step)
        self._own_steps.add(step)
        self._redoable.pop()
        return entries, undone.shown
