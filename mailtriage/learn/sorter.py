"""The sorter: what the labels, a mailbox's filing and its unlabelled mail say of that mailbox.

It is the labels' SVM with a head start. The head start is first the consensus of the filing. Then
the sorter's own answers for the sample take the filing's place, twice, so that a label spreads to
all the mail that is like it. The labels decide how much each of these counts, and can reverse it.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from mailtriage.learn.features import Floats, Rows, Vector, combine, products
from mailtriage.learn.kinds import Kinds
from mailtriage.learn.learner import Examples
from mailtriage.learn.sample import Consensus, Sample
from mailtriage.learn.svm import BIAS, SvmFilter, solve
from mailtriage.learn.work import Work

ROUNDS = 2  # a third entrenches mistakes
FIRST_SPREAD = 6  # labels; with fewer, the sorter's answers are too poor to be spread
SURE = 0.08  # the margin at which an answer has three quarters of its full say

KEYS_SHARE = 0.3  # of the last word stays with the labels alone, which halves the good mail lost
LABELS_A_STEP = 20

# How much of a margin each kind of evidence gives before any label: the consensus, which is the
# filing's at first, the message's own folder, and the person's dealings with it.
FILING_TRUST, SPREAD_TRUST = 0.25, 0.35
_OWN_TRUST = np.array([0.0, 0.3])
_LEEWAY = np.array([0.3, 0.1, 0.2])  # how far the labels may readily move each of the three


@dataclass(frozen=True, eq=False)
class Filing:
    """What a mailbox says of its messages, by row: 1 for spam, -1 for ham, and 0 for nothing."""

    folders: NDArray[np.int8]
    dealings: NDArray[np.int8]  # answered, flagged, or from someone written to

    def of(self, rows: Rows) -> NDArray[np.int8]:
        """A row for each of the two. Of mail that came later it says nothing."""
        known = np.where(rows < len(self.folders), rows, 0)
        return np.array([self.folders[known], self.dealings[known]])


@dataclass(frozen=True, eq=False)
class Background:
    """All that the sorter knows of a mailbox apart from the labels."""

    filing: Filing
    sample: Sample
    sampled: Rows  # the row at each place in the sample

    def places_of(self, rows: Rows) -> NDArray[np.int16]:
        """In the sample. -1 for mail outside it."""
        return self._places[np.where(rows < len(self._places), rows, 0)]

    @cached_property
    def _places(self) -> NDArray[np.int16]:
        places = np.full(len(self.filing.folders), -1, np.int16)
        places[self.sampled] = np.arange(len(self.sampled))
        return places

    @cached_property
    def filing_consensus(self) -> Consensus:
        folders, dealings = self.filing.of(self.sampled)
        opinions = np.where(dealings, dealings, folders).astype(np.float32)
        # Without a Junk folder, the rest of the mail is what the good mail is told apart from.
        places = np.flatnonzero(opinions) if folders.any() else np.arange(len(opinions))
        return self.sample.consensus_of_some(opinions, places)

    def corrections(self, consensus: Consensus, rows: Rows) -> Floats:
        places = self.places_of(rows)
        return np.where(places < 0, np.float32(0), consensus.corrections[places])


@dataclass(frozen=True, eq=False)
class Sorter:
    background: Background
    weights: Floats
    bias: float
    consensus: Consensus
    trust: NDArray[np.float64]  # in the consensus, the folders and the dealings
    kinds: Kinds

    def margins(self, vectors: Sequence[Vector]) -> Floats:
        """Of the messages' content. `offsets` gives the rest."""
        return products(self.weights, vectors) + np.float32(self.bias)

    def offsets(self, rows: Rows) -> Floats:
        background = self.background
        own = [background.corrections(self.consensus, rows), *background.filing.of(rows)]
        return np.asarray(self.trust @ own, np.float32)


def fit_sorter(
    keys: SvmFilter, examples: Examples, background: Background
) -> Work[Sorter | SvmFilter]:
    """`keys` was fitted to the examples. It stands in if they are too many, or say too little."""
    rounds = ROUNDS if keys.is_ready and len(examples) >= FIRST_SPREAD else 0
    sample, own_in_sample = background.sample, background.filing.of(background.sampled)
    if not keys.table or not (rounds or own_in_sample.any()):
        return keys
    ids = list(keys.table.places)
    labelled = [examples[id] for id in ids]
    plain, weighted, cosines = np.zeros((3, len(ids), len(background.sampled)), np.float32)
    for place, id in enumerate(ids):
        plain[place], weighted[place], cosines[place] = sample.likeness(id, examples[id].vector)
        if place % LABELS_A_STEP == LABELS_A_STEP - 1:
            yield
    rows = np.array([example.row for example in labelled], np.int64)
    signs = np.array([1.0 if example.spam else -1.0 for example in labelled])
    own, places = background.filing.of(rows), background.places_of(rows)
    amounts = np.array([keys.support.get(id, 0.0) for id in ids])
    keys_margins = amounts.astype(np.float32) @ plain + keys.bias
    consensus, first_trust = background.filing_consensus, FILING_TRUST
    for rounds_left in reversed(range(rounds + 1)):
        said = weighted @ consensus.amounts + consensus.bias
        evidence = np.array([said + background.corrections(consensus, rows), *own])
        trust = np.array([first_trust, *_OWN_TRUST])
        table = keys.table.products + (evidence.T * _LEEWAY**2) @ evidence
        if (solved := solve(table, signs, amounts != 0, trust @ evidence)) is None:
            return keys
        amounts = solved
        trust += _LEEWAY**2 * (evidence @ amounts)
        bias = BIAS * float(amounts.sum())
        margins = amounts.astype(np.float32) @ plain + bias
        margins += trust @ [consensus.margins, *own_in_sample]
        if rounds_left:
            opinions = np.tanh(margins / SURE)
            opinions[places[places >= 0]] = signs[places >= 0]
            consensus, first_trust = sample.consensus(opinions), SPREAD_TRUST
    weights = combine([example.vector for example in labelled], amounts.tolist())
    weights += np.float32(trust[0]) * sample.weights(consensus)
    bias += float(trust[0]) * consensus.bias
    share = np.float32(1 - KEYS_SHARE)
    margins = share * margins + KEYS_SHARE * keys_margins
    return Sorter(
        background,
        share * weights + KEYS_SHARE * keys.weights,
        float(share) * bias + KEYS_SHARE * keys.bias,
        consensus,
        share * trust,
        Kinds(sample, ids, cosines, margins.astype(np.float32), keys_margins),
    )
