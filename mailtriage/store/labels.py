"""The labels as they stand: the log, folded."""

from collections import Counter
from itertools import islice

from mailtriage.learn.estimate import Guess
from mailtriage.store.label_store import Entry, Label, LabelStore, Pick


class Labels:
    """Follows the store, whoever writes to it. Each thread has its own."""

    def __init__(self, store: LabelStore) -> None:
        self.store = store
        self._reset()
        self.refresh()

    def _reset(self) -> None:
        self.revision = "0-0"
        self.current: dict[str, Entry] = {}  # the entry in force, for each labelled message
        self.skipped: set[str] = set()
        self.steps: dict[int, list[Entry]] = {}  # what was decided by key, oldest first
        self.counts: Counter[Label] = Counter()
        self.picks: Counter[Pick] = Counter()  # of the steps
        self._history: dict[str, list[Entry]] = {}
        self._seq = 0

    def refresh(self) -> set[str]:
        """Catch up with the store. Gives the messages whose standing may have changed."""
        entries, seq, revision = self.store.entries_after(self._seq)
        if not entries:
            return set()
        changed = {entry.message for entry in entries}
        if self._seq and any(entry.pick is Pick.FORGET for entry in entries):
            changed |= self._history.keys()
            self._reset()
            return changed | self.refresh()
        for entry in entries:
            self._fold(entry)
        self._seq, self.revision = seq, revision
        return changed - {""}

    def is_decided(self, message: str) -> bool:
        return message in self.current or message in self.skipped

    def label_of(self, message: str) -> Label | None:
        entry = self.current.get(message)
        return entry.label if entry else None

    def guesses(self) -> list[Guess]:
        """What the filter thought of each message that it picked, beside the label it has now."""
        return [
            Guess(entry.margin, entry.weight, label is Label.SPAM)
            for entry, *_ in self.steps.values()
            if entry.label and entry.margin and (label := self.label_of(entry.message))
        ]

    def checks(self) -> list[Guess]:
        return [guess for guess in self.guesses() if guess.weight]

    def latest_steps(self, count: int) -> list[list[Entry]]:
        return list(islice(reversed(self.steps.values()), count))

    def rechecked(self) -> set[str]:
        return {step[0].message for step in self.steps.values() if step[0].pick is Pick.RECHECK}

    def _fold(self, entry: Entry) -> None:
        if entry.pick is Pick.FORGET:
            return
        history = self._history.setdefault(entry.message, [])
        if entry.pick is Pick.UNDO:
            history[:] = [earlier for earlier in history if earlier.step != entry.step]
            if undone := self.steps.pop(entry.step, None):
                self.picks[undone[0].pick] -= 1
        else:
            history.append(entry)
            if entry.pick is not Pick.IMPORTED:
                self.picks[entry.pick] += entry.step not in self.steps
                self.steps.setdefault(entry.step, []).append(entry)
        if (old := self.current.pop(entry.message, None)) and old.label:
            self.counts[old.label] -= 1
        self.skipped.discard(entry.message)
        labelled = [earlier for earlier in history if earlier.label]
        # A key beats an import, even one that was saved later.
        keyed = [earlier for earlier in labelled if earlier.pick is not Pick.IMPORTED]
        if labelled and (winner := (keyed or labelled)[-1]).label:
            self.current[entry.message] = winner
            self.counts[winner.label] += 1
        elif history:
            self.skipped.add(entry.message)
