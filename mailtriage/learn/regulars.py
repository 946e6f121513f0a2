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
TOO_MANY_FOR_A_KEY = 10  # messages that one slip would sweep


def in_doubt(
    origins: Rows, margins: Floats, said_good: Rows, said_spam: Rows, passed_over: Rows
) -> NDArray[np.bool_]:
    """Which messages lean to spam, though their origin also sends good mail or is not plainly bad.

    The last three hold an origin for each ham label, spam label and skip. A spam label ends the
    doubt, but where much mail follows it there must be two.
    """
    known, groups, sizes = np.unique(origins, return_inverse=True, return_counts=True)
    leaning = leans_spam(margins)
    leaners = np.bincount(groups, leaning, len(known))
    has_good_mail = np.isin(known, said_good) | (leaners < sizes)
    is_weak = np.bincount(groups, margins, len(known)) < PLAINLY_SPAM * sizes
    is_unasked = (sizes >= FEWEST_MESSAGES) & ~np.isin(known, said_spam)
    condemned, labels = np.unique(said_spam, return_counts=True)
    hangs_on_a_key = np.isin(known, condemned[labels == 1]) & (leaners >= TOO_MANY_FOR_A_KEY)
    doubted = (is_unasked & (has_good_mail | is_weak)) | hangs_on_a_key
    return np.asarray(leaning & (doubted & (known != 0) & ~np.isin(known, passed_over))[groups])
