"""The mail that a report is run on, in arrival order, and what stands as the right answers."""

from collections.abc import Mapping
from dataclasses import dataclass, fields
from enum import StrEnum
from itertools import compress

import numpy as np
from numpy.typing import NDArray

from mailtriage.core.catching_up import margins_of
from mailtriage.core.core import Core
from mailtriage.core.evidence import Evidence, is_in_span
from mailtriage.core.pool import columns_through
from mailtriage.core.teaching import has_useful_imports, sorted_rows
from mailtriage.core.vectors import Vectors
from mailtriage.learn.features import Rows
from mailtriage.learn.verdict import FilterStage, leans_spam, seems_taught
from mailtriage.store.entries import IN_BULK, Entry, Label, Pick

Flags = NDArray[np.bool_]


class Basis(StrEnum):
    MAILBOX = "labels and verdicts"
    LABELS = "labels"


@dataclass(frozen=True, eq=False)
class Answers:
    """A place for each message. Undated messages have none."""

    rows: Rows
    times: Rows
    short_ids: Rows
    spam: Flags
    labelled: Flags  # or else the answer is the class that today's filter leans to
    teaches: Flags  # whether today's filter learns from it
    tested: Flags  # a message that was picked for being hard may be left to teach only

    @property
    def basis(self) -> Basis:
        return Basis.LABELS if self.labelled.all() else Basis.MAILBOX

    def only(self, places: Rows | Flags) -> "Answers":
        return Answers(*(getattr(self, column.name)[places] for column in fields(self)))

    def thinned(self, count: int) -> "Answers":
        """With a fair sample of the tested messages. Ids are hashes, so the first are random."""
        ids = np.sort(self.short_ids[self.tested])
        return (
            self.only(~self.tested | (self.short_ids <= ids[count - 1]))
            if len(ids) > count
            else self
        )


def from_labels(core: Core, *, imported_only: bool) -> Answers:
    """A campaign that was labelled in one step would count one judgement many times."""
    labels = {row: e for row, e in _labels(core).items() if e.pick not in IN_BULK}
    tested = [entry.pick is Pick.IMPORTED or not imported_only for entry in labels.values()]
    return _in_order(core, _of_labels(labels, np.array(tested, bool)))


def from_mailbox(core: Core, evidence: Evidence, vectors: Vectors) -> Answers:
    """The sorted mail that the evidence has studied, and all the labels."""
    now, labels = core.snapshot, _labels(core)
    assert now.filter
    imported = np.array([entry.pick is Pick.IMPORTED for entry in labels.values()], bool)
    is_studied, is_here = (
        np.isin([*labels], rows) for rows in (evidence.studied, evidence.pool.rows)
    )
    labelled = _of_labels(
        labels, is_studied | _worth_testing(core, evidence, labels, imported & ~is_here)
    )
    rows = sorted_rows(evidence, now.decisions)
    margins = margins_of(core, rows, vectors)
    teaches = seems_taught(margins) & (now.cutoffs.stage is not FilterStage.LABELS)
    no, yes = np.zeros(len(rows), bool), np.ones(len(rows), bool)
    judged = rows, leans_spam(margins), no, teaches, yes
    return _in_order(core, [*map(np.append, labelled, judged)])


def _worth_testing(
    core: Core, evidence: Evidence, labels: Mapping[int, Entry], imported: Flags
) -> Flags:
    """Imports from a time with no mail of the other class would fill whole blocks with theirs."""
    if not imported.any() or not len(evidence.studied):
        return imported
    rows = np.array([*labels], np.int64)
    by_row = columns_through(core.storage.index, rows, evidence.pool)[1]
    times, spam = by_row[rows], _are_spam(labels)
    has_both = is_in_span(times, by_row[evidence.studied])
    if has_useful_imports(compress(labels.values(), imported)):
        spam_times, ham_times = times[imported & spam], times[imported & ~spam]
        has_both |= is_in_span(times, spam_times) & is_in_span(times, ham_times)
    return imported & has_both


def _are_spam(labels: Mapping[int, Entry]) -> Flags:
    return np.array([entry.label is Label.SPAM for entry in labels.values()], bool)


def _labels(core: Core) -> dict[int, Entry]:
    labelled = core.snapshot.decisions.labelled
    return {row: labelled[id] for id, row in core.storage.rows_of_labelled([*labelled]).items()}


def _of_labels(labels: Mapping[int, Entry], tested: Flags) -> list[NDArray[np.generic]]:
    yes = np.ones(len(labels), bool)
    return [np.array([*labels], np.int64), _are_spam(labels), yes, yes, tested]


def _in_order(core: Core, columns: list[NDArray[np.generic]]) -> Answers:
    rows = columns[0].astype(np.int64)
    short_ids, times, *_ = columns_through(core.storage.index, rows, core.snapshot.pool)
    flags = (column.astype(bool) for column in columns[1:])
    answers = Answers(rows, times[rows], short_ids[rows], *flags)
    order = np.lexsort((answers.short_ids, answers.times))
    return answers.only(order[answers.times[order] > 0])
