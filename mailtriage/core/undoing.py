"""Which steps this run of the app can undo and redo."""

from collections.abc import Collection
from dataclasses import dataclass

from mailtriage.core.decisions import Decisions, Step
from mailtriage.core.questions import Question
from mailtriage.errors import TriageError
from mailtriage.store.entries import Pick
from mailtriage.store.label_store import FiledMessage, LabelStore
from mailtriage.store.rules import RuleStep


@dataclass(frozen=True)
class _UndoneStep:
    """All that redo needs: undo deletes the stored copies, and the mail may leave the mailbox."""

    entries: Step
    copies: list[FiledMessage]
    rules: RuleStep
    seq: int  # how far the log had come
    shown: Question | None  # before the undo


class Undoing:
    """A step is of labels or of rules, so one of each pair that it gives is empty."""

    def __init__(self, store: LabelStore, decisions: Decisions) -> None:
        self._store = store
        # But not the steps that others take meanwhile. A step's number is its time.
        self._undoable = list(decisions.steps)
        if decisions.rules.steps:
            self._undoable = sorted([*decisions.steps, *decisions.rules.steps])
        self._redoable: list[_UndoneStep] = []
        self._redoable_before_last_step: list[_UndoneStep] = []
        self._own_steps: set[int] = set()

    def note_step(self, step: int) -> None:
        if step not in self._own_steps:
            self._undoable.append(step)
            self._own_steps.add(step)
            self._redoable_before_last_step, self._redoable = self._redoable, []

    def note_moves(self, steps: Collection[int]) -> None:
        """Beneath this run's own steps, so that undo after a key always takes back that key."""
        if steps:
            own = [step for step in self._undoable if step in self._own_steps]
            self._undoable = sorted({*self._undoable, *steps}.difference(own)) + own

    def last_step(self, decisions: Decisions) -> tuple[Step, RuleStep]:
        while self._undoable:
            number = self._undoable[-1]
            step, rules = decisions.steps.get(number, ()), decisions.rules.steps.get(number, ())
            if step or rules:
                return step, rules
            self._undoable.pop()
        return (), ()

    def undo(self, decisions: Decisions, shown: Question | None, *, was_stray: bool) -> None:
        step, rules = self.last_step(decisions)
        # A decision that another program has since replaced must not come back on top of it.
        standing = tuple(e for e in step if not e.label or decisions.entry_of(e.message) == e)
        latest = {r.sender: r for later in decisions.rules.steps.values() for r in later}
        standing_rules = tuple(rule for rule in rules if latest[rule.sender] == rule)
        copies = [copy for e in standing if e.label and (copy := self._store.copy_of(e.message))]
        if rules:
            self._store.undo_rules(rules)
        else:
            self._store.undo(step[0].step, [entry.message for entry in step])
        self._own_steps.add(self._undoable[-1])
        if was_stray:
            self._redoable = self._redoable_before_last_step
        else:
            undone = _UndoneStep(standing, copies, standing_rules, decisions.seq, shown)
            self._redoable.append(undone)
        self._redoable_before_last_step = []

    def redo(self) -> tuple[Step, RuleStep, Question | None]:
        """Gives the step, less what was decided since, and what was shown before its undo."""
        if not self._redoable:
            return (), (), None
        undone = self._redoable[-1]
        later = self._store.entries_after(undone.seq)
        if any(entry.pick is Pick.FORGET for entry in later):
            self._redoable.clear()  # the log does not say what was erased
            raise TriageError("Messages were forgotten since, and this may be one of them.")
        by_others = [entry for entry in later if entry.step not in self._own_steps]
        decided, rule_steps = {entry.message for entry in by_others}, self._store.rules().steps
        ruled = {rule.sender for entry in by_others for rule in rule_steps.get(entry.step, ())}
        entries = tuple(entry for entry in undone.entries if entry.message not in decided)
        rules = tuple(rule for rule in undone.rules if rule.sender not in ruled)
        if not entries and not rules:
            self._redoable.pop()
            raise TriageError("Another program has decided that since.")
        copies = [copy for copy in undone.copies if copy.id not in decided]
        step = self._store.record_rules(rules) if rules else self._store.record(entries, copies)
        self._undoable.append(step)
        self._own_steps.add(step)
        self._redoable.pop()
        return entries, rules, undone.shown
