"""Regular senders and lists whose mail might be called spam by mistake.

A wanted newsletter can read just like spam, and be too small a part of a mailbox to be among the
least sure. One key settles all its issues.
"""

import numpy as np
from numpy.typing import NDArray

from mailtriage.learn.features import Floats, Rows
from mailtriage.learn.verdict import leans_spam

FEWEST_MESSAGES = 3  # most spam never comes from the same address again
PLAINLY_SPAM = 0.6  # the mean margin beyond which neither corpus has a wanted sender


def in_doubt(origins: Rows, margins: Floats, said_good: Rows, settled: Rows) -> NDArray[np.bool_]:
    """Which messages lean to spam, though their origin also sends good mail or is not plainly bad.

    `said_good` are the origins that have a ham label, and `settled` those to pass over.
    """
    known, groups, sizes = np.unique(origins, return_inverse=True, return_counts=True)
    leaning = leans_spam(margins)
    has_good_mail = np.isin(known, said_good) | (np.bincount(groups, ~leaning, len(known)) > 0)
    is_weak = np.bincount(groups, margins, len(known)) < PLAINLY_SPAM * sizes
    is_open = (sizes >= FEWEST_MESSAGES) & (known != 0) & ~np.isin(known, settled)
    return np.asarray(leaning & (is_open & (has_good_mail | is_weak))[groups])
