"""Teaching: from the labels and a sorted mailbox to the filter that gives every verdict.

A few hundred hard labels sort a mailbox well, but leave most margins small. So the filter also
learns the sorter's answers for the other messages, as if they were labels. It sees only a message's
content, and so says the same of it in any folder and on delivery.
"""

from collections import Counter
from collections.abc import Iterable
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from mailtriage.core.decisions import Decisions
from mailtriage.core.evidence import Evidence
from mailtriage.core.lessons import lesson_of_gone_mail
from mailtriage.core.pool import Pool, no_rows
from mailtriage.core.snapshot import Snapshot
from mailtriage.core.sorted_mailbox import FEWEST_KEYS
from mailtriage.core.sorting import Sorting
from mailtriage.core.vectors import Vectors
from mailtriage.index.database import Index
from mailtriage.learn.estimate import LABELS_TO_BE_SURE, is_still_surprised, outlook
from mailtriage.learn.features import Rows
from mailtriage.learn.learner import Example, Examples
from mailtriage.learn.lesson import Lesson
from mailtriage.learn.linear import LinearFilter
from mailtriage.learn.svm import fit_roughly
from mailtriage.learn.verdict import Cutoffs, is_settled, leans_spam
from mailtriage.learn.work import Work
from mailtriage.store.entries import Entry, Label, Pick

ENOUGH_LABELS = 20_000  # so many teach all that a mailbox could
USEFUL_IMPORTS = 20  # of each class: a working filter, which a half-sorted mailbox must not weaken


class Taught(NamedTuple):
    filter: LinearFilter
    lesson: Lesson | None = None  # to keep in place of the last one


def teach(
    now: Snapshot, evidence: Evidence | None, sorting: Sorting, vectors: Vectors
) -> Work[Taught]:
    decisions, from_labels = now.decisions, now.model.from_labels
    assert isinstance(from_labels, LinearFilter)
    keys = len(decisions.keyed)
    if keys < FEWEST_KEYS or not from_labels.is_ready or decisions.total > ENOUGH_LABELS:
        return Taught(from_labels)
    kept = yield from lesson_of_gone_mail(decisions, evidence.pool if evidence else Pool(), vectors)
    if evidence:
        return (yield from _with_mailbox(now, from_labels, kept, evidence, sorting, vectors))
    if not kept.amounts or kept.is_one_sided:
        return Taught(from_labels)
    fitted = yield from fit_roughly(_labels(now), kept=kept)
    is_sorted = _is_still_sorted(kept, decisions)
    return Taught(_as_filter(fitted, kept, from_labels, keys, is_sorted=is_sorted))


def _with_mailbox(
    now: Snapshot,
    from_labels: LinearFilter,
    kept: Lesson,
    evidence: Evidence,
    sorting: Sorting,
    vectors: Vectors,
) -> Work[Taught]:
    decisions = now.decisions
    sorter = yield from sorting.sorter(now.model, decisions, evidence)
    rows = sorted_rows(evidence, decisions)
    found = yield from vectors.in_steps(rows)
    margins = yield from vectors.margins_in_steps(sorter, rows, found)
    # The checks that showed a mailbox to be sorted still count when their mail is deleted.
    guesses = decisions.guesses(None if kept.amounts else evidence.pool)
    is_sorted = outlook(margins, len(margins), guesses, decisions.total).has_few_wrong
    labels = decisions.labelled.values()
    if not is_sorted and (has_useful_imports(labels) or decisions.has_lopsided_answers):
        return Taught(from_labels, kept)
    # Once taught, a mistake about a regular sender would sweep all their mail.
    in_doubt = now.with_pool(evidence.pool).from_regulars_in_doubt(rows, margins, no_rows())
    places = np.flatnonzero(is_settled(margins) & ~in_doubt)
    answers = {
        f"row {row}": Example(found[place], leans_spam(float(margins[place])), row)
        for place, row in zip(places.tolist(), rows[places].tolist(), strict=True)
    }
    ruled = yield from _examples_of_rules(evidence, decisions, vectors)
    fitted = yield from fit_roughly(_labels(now) | answers | ruled, kept=kept)
    filter = _as_filter(fitted, kept, from_labels, len(decisions.keyed), is_sorted=is_sorted)
    if decisions.total < LABELS_TO_BE_SURE:  # these answers are too poor to outlast their mail
        return Taught(filter, replace(kept, was_sorted=False))
    lesson = _lesson(kept, fitted, answers, vectors.index)
    return Taught(filter, replace(lesson, was_sorted=is_sorted))


def _labels(now: Snapshot) -> dict[str, Example]:
    """In an order that does not depend on when each was given."""
    return dict(sorted(now.model.examples.items()))


def _is_still_sorted(lesson: Lesson, decisions: Decisions) -> bool:
    has_enough_labels = decisions.total >= LABELS_TO_BE_SURE
    return (
        lesson.was_sorted and has_enough_labels and not is_still_surprised(decisions.guesses(None))
    )


def _examples_of_rules(
    evidence: Evidence, decisions: Decisions, vectors: Vectors
) -> Work[dict[str, Example]]:
    pool = evidence.pool
    rows = evidence.ruled[~np.isin(evidence.ruled, pool.rows_of(decisions.histories))]
    found = yield from vectors.in_steps(rows)
    return {
        f"row {row}": Example(vector, rule.label is Label.SPAM)
        for row, vector in zip(rows.tolist(), found, strict=True)
        if (rule := pool.coverage.rule_at(row))
    }


def _lesson(kept: Lesson, fitted: LinearFilter, answers: Examples, index: Index) -> Lesson:
    leaned_on = {answers[name].row: name for name in fitted.support if name in answers}
    names = {id: leaned_on[row] for row, id in index.ids_of(leaned_on).items()}
    return kept.including(
        {id: (answers[name].vector, fitted.support[name]) for id, name in names.items()}
    )


def _as_filter(
    fitted: LinearFilter, kept: Lesson, from_labels: LinearFilter, keys: int, *, is_sorted: bool
) -> LinearFilter:
    """It counts the labels alone, and a fit to them can start from their amounts."""
    counts = from_labels.spam, from_labels.ham
    if is_sorted:
        ham = sum(amount < 0 for amount in (*fitted.support.values(), *kept.amounts.values()))
        cutoffs = Cutoffs.for_sorted_mailbox(fitted.bias, ham)
    else:
        cutoffs = Cutoffs.for_young_mailbox(keys)
    return LinearFilter(fitted.weights, fitted.bias, *counts, from_labels.support, cutoffs)


def has_useful_imports(labels: Iterable[Entry]) -> bool:
    imported = Counter(entry.label for entry in labels if entry.pick is Pick.IMPORTED)
    return min(imported[label] for label in Label) >= USEFUL_IMPORTS


def sorted_rows(evidence: Evidence, decisions: Decisions) -> Rows:
    """The studied mail that has no label or skip, and that the person has sorted with the rest."""
    pool, rows = evidence.pool, evidence.studied
    undecided = ~np.isin(rows, pool.rows_of(decisions.histories))
    return rows[undecided & (pool.received[rows] <= sorted_until(pool, decisions))]


def sorted_until(pool: Pool, decisions: Decisions) -> int:
    """The arrival of the newest message that the app has asked about.

    Nobody has sorted later mail. If it taught, a guess about it would come back as a certainty.
    """
    rows = pool.rows_of(decisions.keyed)
    # No message came after its key, whatever date it claims.
    key_times = [entry.time // 10**9 for entry in decisions.keyed.values()]
    return int(np.minimum(pool.received[rows], key_times)[rows > 0].max(initial=-1))
