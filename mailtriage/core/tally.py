"""The verdicts on a mailbox, counted, and what a sweep would make of them."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from mailtriage.core.pool import Pool
from mailtriage.learn.features import Floats, Rows
from mailtriage.learn.verdict import Cutoffs, Verdict, leans_spam

LEFT_SHARE = 0.02  # of the spam, at most, may stay behind in an inbox that counts as clean


@dataclass(frozen=True, eq=False)
class Tally:
    verdicts: Mapping[Verdict, int]  # the filter's and the rules', on the mail without a label
    leaning_spam: int  # of that mail, however slightly
    sure_spam: Rows  # by the filter, and a sweep would move it
    spam: int  # labelled, ruled or sure, in any folder
    to_sweep: Rows  # that spam, outside Junk, unless a sweep would spare it
    left_behind: Rows  # not skipped, likelier spam than not, and only its doubt keeps it unswept
    good_in_junk: Rows  # labelled, ruled or sure

    @property
    def leaves_inbox_clean(self) -> bool:
        return len(self.left_behind) <= LEFT_SHARE * self.spam


class Decided(NamedTuple):
    """A flag for each message in the pool."""

    skipped: NDArray[np.bool_]
    spam: NDArray[np.bool_]
    ham: NDArray[np.bool_]
    ruled_spam: NDArray[np.bool_]
    ruled_ham: NDArray[np.bool_]


def tally(pool: Pool, margins: Floats, decided: Decided, cutoffs: Cutoffs) -> Tally:
    rows = pool.rows
    skipped, said_spam, said_ham, ruled_spam, ruled_ham = decided
    labelled, in_junk = said_spam | said_ham, np.isin(rows, pool.junk)
    to_filter = ~(labelled | ruled_spam | ruled_ham)
    given = {verdict: cutoffs.give(verdict, margins) & to_filter for verdict in Verdict}
    spam, leaning = given[Verdict.SPAM] | said_spam, leans_spam(margins) & to_filter
    cared_for = np.isin(rows, np.append(pool.answered, pool.flagged)) & ~labelled
    movable = ~in_junk & ~cared_for
    ruled = {
        Verdict.SPAM: ruled_spam,
        Verdict.HAM: ruled_ham,
        Verdict.UNSURE: np.zeros_like(skipped),
    }
    return Tally(
        {verdict: int((some | ruled[verdict]).sum()) for verdict, some in given.items()},
        int((leaning | ruled_spam).sum()),
        rows[given[Verdict.SPAM] & movable],
        int((spam | ruled_spam).sum()),
        rows[(spam | ruled_spam) & movable],
        rows[given[Verdict.UNSURE] & leaning & movable & ~skipped],
        rows[(given[Verdict.HAM] | said_ham | ruled_ham) & in_junk],
    )
