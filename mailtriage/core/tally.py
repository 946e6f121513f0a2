"""The verdicts on a mailbox, counted, and what a sweep would make of them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from mailtriage.core.pool import Pool
from mailtriage.learn.features import Floats, Rows
from mailtriage.learn.verdict import Cutoffs, Verdict, leans_spam

LEFT_SHARE = 0.02  # of the spam, at most, may stay behind in an inbox that counts as clean


@dataclass(frozen=True, eq=False)
class Tally:
    verdicts: Mapping[Verdict, int]  # on the mail without a label
    leaning_spam: int  # of that mail, however slightly
    sure_spam: Rows  # of that mail, and a sweep would move it
    spam: int  # labelled or sure, in any folder
    to_sweep: Rows  # that spam, outside Junk, unless a sweep would spare it
    left_behind: Rows  # not skipped, likelier spam than not, and only its doubt keeps it unswept
    good_in_junk: Rows  # labelled or sure

    @property
    def leaves_inbox_clean(self) -> bool:
        return len(self.left_behind) <= LEFT_SHARE * self.spam


def tally(pool: Pool, margins: Floats, decided: Sequence[Rows], cutoffs: Cutoffs) -> Tally:
    """From the margin of each message in the pool, and the rows marked spam, ham and skipped."""
    rows = pool.rows
    said_spam, said_ham, skipped = (np.isin(rows, some) for some in decided)
    unlabelled, in_junk = ~said_spam & ~said_ham, np.isin(rows, pool.junk)
    given = {verdict: cutoffs.give(verdict, margins) & unlabelled for verdict in Verdict}
    spam, leaning = given[Verdict.SPAM] | said_spam, leans_spam(margins) & unlabelled
    cared_for = np.isin(rows, np.append(pool.answered, pool.flagged)) & unlabelled
    movable = ~in_junk & ~cared_for
    return Tally(
        {verdict: int(some.sum()) for verdict, some in given.items()},
        int(leaning.sum()),
        rows[given[Verdict.SPAM] & movable],
        int(spam.sum()),
        rows[spam & movable],
        rows[given[Verdict.UNSURE] & leaning & movable & ~skipped],
        rows[(given[Verdict.HAM] | said_ham) & in_junk],
    )
