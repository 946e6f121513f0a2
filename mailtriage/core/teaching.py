"""Teaching: from the labels and a sorted mailbox to the filter that gives every verdict.

A few hundred hard labels sort a mailbox well, but leave most margins small. So the filter also
learns the sorter's answers for the other messages, as if they were labels. It sees only a message's
content, and so says the same of it in any folder and on delivery.
"""

from collections import Counter

import numpy as np

from mailtriage.core.decisions import Decisions
from mailtriage.core.evidence import Evidence
from mailtriage.core.pool import Pool, no_rows
from mailtriage.core.snapshot import Snapshot
from mailtriage.core.sorting import Sorting
from mailtriage.core.vectors import Vectors
from mailtriage.learn.estimate import outlook
from mailtriage.learn.features import Rows
from mailtriage.learn.learner import Example
from mailtriage.learn.linear import LinearFilter
from mailtriage.learn.svm import fit_roughly
from mailtriage.learn.verdict import Cutoffs, is_settled, leans_spam
from mailtriage.learn.work import Work
from mailtriage.store.entries import Label, Pick

ENOUGH_LABELS = 20_000  # so many teach all that a mailbox could
USEFUL_IMPORTS = 20  # of each class: a working filter, which a half-sorted mailbox must not weaken


def teach(
    now: Snapshot, evidence: Evidence | None, sorting: Sorting, vectors: Vectors
) -> Work[LinearFilter]:
    """With no evidence of a sorted mailbox, the labels alone teach."""
    model, decisions, from_labels = now.model, now.decisions, now.model.from_labels
    assert isinstance(from_labels, LinearFilter)
    if not evidence or not from_labels.is_ready or decisions.total > ENOUGH_LABELS:
        return from_labels
    sorter = yield from sorting.sorter(model, decisions, evidence)
    pool = evidence.pool
    rows = sorted_rows(evidence, decisions)
    found = yield from vectors.in_steps(rows)
    margins = yield from vectors.margins_in_steps(sorter, rows, found)
    guesses = decisions.guesses(pool)
    is_sorted = outlook(margins, len(margins), guesses, decisions.total).has_few_wrong
    if not is_sorted and _has_useful_imports(decisions):
        return from_labels
    # Once taught, a mistake about a regular sender would sweep all their mail.
    in_doubt = now.with_pool(pool).from_regulars_in_doubt(rows, margins, no_rows())
    teaches = is_settled(margins) & ~in_doubt
    lesson = {
        f"{pool.short_ids[rows[place]]:x}": Example(found[place], leans_spam(float(margins[place])))
        for place in np.flatnonzero(teaches)
    }
    ruled = evidence.ruled[~np.isin(evidence.ruled, pool.rows_of(decisions.histories))]
    for row, vector in zip(ruled.tolist(), (yield from vectors.in_steps(ruled)), strict=True):
        if rule := pool.coverage.rule_at(row):
            lesson[f"{pool.short_ids[row]:x}"] = Example(vector, rule.label is Label.SPAM)
    examples = dict(sorted(model.examples.items())) | lesson
    taught = yield from fit_roughly(examples)
    cutoffs = Cutoffs.for_mailbox(len(decisions.keyed), is_sorted=is_sorted)
    return LinearFilter(
        taught.weights, taught.bias, from_labels.spam, from_labels.ham, taught.support, cutoffs
    )


def is_taught(now: Snapshot) -> bool:
    """Whether a mailbox has taught the filter, and not the labels alone."""
    filter = now.filter
    return filter is not None and filter.cutoffs != Cutoffs.for_labels(filter.spam, filter.ham)


def _has_useful_imports(decisions: Decisions) -> bool:
    imported = Counter(e.label for e in decisions.labelled.values() if e.pick is Pick.IMPORTED)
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
