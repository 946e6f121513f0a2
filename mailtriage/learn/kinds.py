"""Mistakes about a whole kind of mail, which asking about the least sure would never find.

The sorter can be sure of a newsletter only because all its issues were filed alike, or because the
one that has a label got the wrong key. Each such risk is weighed by the mail that hangs on it.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from mailtriage.learn.estimate import IN_DOUBT
from mailtriage.learn.features import Floats, Rows
from mailtriage.learn.sample import Sample

ALIKE = 0.34  # of cosine: how much nearer than any label a message must be, to be of a kind
LOOSELY_ALIKE = 1.6  # or how many times, for a kind such as all the spam on one mailing list
LOOSE_SHARE = 0.15  # what such a message counts for
FIRST_LOOSE = 25  # labels; before this nearly all mail is loosely of a new kind
DOUBT_SCALE = 0.2  # of the margin from the labels alone, for a factor of e in the odds of a mistake
SLIP_RATE = 0.03  # of keys
SLIP_SCALE = 0.12  # of the margin from the other labels, likewise
NEAR_A_LABEL = 0.4  # the cosine at which a message goes the way of its nearest label
KEPT = 6


@dataclass(frozen=True, eq=False)
class Kinds:
    sample: Sample
    labelled: Sequence[str]
    cosines: Floats  # a row for each label, and a column for each message of the sample
    margins: Floats  # the sorter's, for the sample
    keys_margins: Floats  # from the labels alone

    def with_no_label(self) -> Rows:
        """The places of messages that stand for such kinds, the one most worth a key first."""
        agreement = np.sign(self.margins) * self.keys_margins
        doubt = 0.5 - 0.5 * np.tanh(agreement / DOUBT_SCALE / 2)
        cosines, nearest = self.sample.cosines, self._nearest_label
        sizes = np.count_nonzero(cosines > nearest + ALIKE, axis=1).astype(float)
        if len(self.labelled) >= FIRST_LOOSE:
            loose = np.count_nonzero(cosines > nearest * LOOSELY_ALIKE, axis=1)
            sizes = np.maximum(sizes, LOOSE_SHARE * loose)
        worth = sizes * doubt
        best = np.argsort(-worth, kind="stable")[:KEPT]
        return best.compress(worth[best] > self._worth_of_a_key)

    def risky_labels(self, left_out_margins: Mapping[str, float]) -> list[str]:
        """Those that the others do not bear out and that much mail follows, the worst first."""
        if not self.labelled:
            return []
        followed = self.cosines.argmax(axis=0)[self._nearest_label > NEAR_A_LABEL]
        followers = np.bincount(followed, minlength=len(self.labelled))
        margins = np.array([left_out_margins.get(id, 1.0) for id in self.labelled])
        worth = (followers + 0.5) * SLIP_RATE / (SLIP_RATE + np.exp(margins / SLIP_SCALE))
        risky = np.flatnonzero(worth > self._worth_of_a_key)
        return [self.labelled[place] for place in risky[np.argsort(-worth[risky])].tolist()]

    @cached_property
    def _nearest_label(self) -> Floats:
        return np.asarray(self.cosines.max(axis=0, initial=0))

    @property
    def _worth_of_a_key(self) -> float:
        """How many of the sample an ordinary question puts right, as measured on both corpora."""
        return float(np.clip(np.count_nonzero(np.abs(self.margins) < IN_DOUBT) / 10, 0.8, 4))
