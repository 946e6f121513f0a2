"""What has been decided: the label log, folded into a value that never changes."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import compress, islice

from mailtriage.core.pool import Pool
from mailtriage.core.who_wins import Word, entry_in_force, is_by_key, rule_for, word_on
from mailtriage.learn.estimate import Guess
from mailtriage.mail.sender import Sender
from mailtriage.store.entries import (
    ASKED,
    NO_REVISION,
    Entry,
    History,
    Label,
    Pick,
    extended,
    revision_after,
)
from mailtriage.store.label_store import LabelStore
from mailtriage.store.rules import Rules

Step = tuple[Entry, ...]  # all that one key decided; the first is the message that was shown

MOST_FORGOTTEN = 0.2  # answers of ham for each that is left; at 1, up to 6% of good mail was lost


@dataclass(frozen=True, eq=False)
class Decisions:
    histories: Mapping[str, History] = field(default_factory=dict)  # the latest to change is last
    steps: Mapping[int, Step] = field(default_factory=dict)  # by number, oldest first; no imports
    answers: tuple[Entry, ...] = ()  # to the messages that the app picked, oldest first
    counts: Mapping[Label, int] = field(default_factory=Counter)
    revision: str = NO_REVISION
    seq: int = 0  # of the last entry of the log
    rules: Rules = field(default_factory=Rules)
    forgotten_ham: float = 0  # answers

    def caught_up(self, store: LabelStore) -> tuple["Decisions", list[Entry]]:
        """With the entries that the log has gained, which it also gives."""
        entries = store.entries_after(self.seq)
        picks = {entry.pick for entry in entries}
        if Pick.FORGET in picks and self.seq:  # earlier entries were erased
            return Decisions().caught_up(store)[0], entries
        decisions = self.after(entries)
        return replace(
            decisions, rules=store.rules()
        ) if Pick.RULES in picks else decisions, entries

    def after(self, entries: Sequence[Entry]) -> "Decisions":
        """With the labels of these further entries of the log."""
        if not entries:
            return self
        histories, steps, answers = dict(self.histories), dict(self.steps), list(self.answers)
        counts = Counter(self.counts)
        added: dict[int, list[Entry]] = defaultdict(list)  # to each step
        for entry in entries:
            if not entry.message:
                continue
            before = histories.pop(entry.message, ())
            if history := extended(before, entry):
                histories[entry.message] = history
            for change, winner in ((-1, entry_in_force(before)), (1, entry_in_force(history))):
                if winner and winner.label:
                    counts[winner.label] += change
            if entry.pick is Pick.UNDO:
                if any([steps.pop(entry.step, None), added.pop(entry.step, None)]):
                    answers = [answer for answer in answers if answer.step != entry.step]
            elif entry.pick is not Pick.IMPORTED:
                added[entry.step].append(entry)
                if entry.pick in ASKED:
                    answers.append(entry)
        for number, more in added.items():
            steps[number] = (*steps.get(number, ()), *more)
        revision, seq = revision_after(entries), entries[-1].seq
        forgotten = self.forgotten_ham + sum(
            e.weight or 0 for e in entries if e.pick is Pick.FORGET
        )
        return Decisions(
            histories, steps, tuple(answers), counts, revision, seq, self.rules, forgotten
        )

    def word_on(self, message: str, sender: Sender) -> Word:
        return word_on(self.entry_of(message), rule_for(sender, self.rules))

    def entry_of(self, message: str) -> Entry | None:
        return entry_in_force(self.histories.get(message, ()))

    def label_of(self, message: str) -> Label | None:
        entry = self.entry_of(message)
        return entry.label if entry else None

    def is_decided(self, message: str) -> bool:
        """Labelled or skipped."""
        return message in self.histories

    def was_rechecked(self, message: str) -> bool:
        return any(entry.pick is Pick.RECHECK for entry in self.histories.get(message, ()))

    def may_be_a_slip(self, message: str) -> bool:
        return is_by_key(self.entry_of(message)) and not self.was_rechecked(message)

    def changed_since(self, earlier: "Decisions") -> list[str]:
        old, new = earlier.histories, self.histories
        changed = [id for id, history in new.items() if old.get(id) is not history]
        return changed + [id for id in old if id not in new]

    @cached_property
    def labelled(self) -> dict[str, Entry]:
        """The entry in force for each labelled message, the latest last."""
        entries = map(entry_in_force, self.histories.values())
        return {entry.message: entry for entry in entries if entry}

    @cached_property
    def keyed(self) -> dict[str, Entry]:
        """The latest answer for each labelled message that the app picked."""
        return {entry.message: entry for entry in self.answers if entry.label}

    @property
    def has_lopsided_answers(self) -> bool:
        """Whether many answers of ham were forgotten. The sorter then takes good mail for spam."""
        left = sum(entry.label is Label.HAM for entry in self.keyed.values())
        return self.forgotten_ham > MOST_FORGOTTEN * left

    @property
    def skipped(self) -> list[str]:
        return [id for id in self.histories if id not in self.labelled]

    @property
    def total(self) -> int:
        return sum(self.counts.values())

    @property
    def missing_labels(self) -> list[Label]:
        """There is no filter until this is empty."""
        return [label for label in Label if not self.counts[label]]

    def latest_steps(self, count: int) -> Iterator[Step]:
        return islice(reversed([*self.steps.values()]), count)

    def guesses(self, pool: Pool | None) -> list[Guess]:
        """What the filter thought of each message that it picked there, beside its label now.

        With no pool, of all that it picked.
        """
        ids = (entry.message for entry in self.answers)
        answers = compress(self.answers, pool.rows_of(ids)) if pool else self.answers
        return [
            Guess(entry.margin, entry.weight, label is Label.SPAM, label is not entry.label)
            for entry in answers
            if entry.label and entry.margin and (label := self.label_of(entry.message))
        ]
