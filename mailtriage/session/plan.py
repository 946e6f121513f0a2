"""The immutable values that the engine hands to the loop."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np

from mailtriage.learn.estimate import Estimate
from mailtriage.learn.features import Floats, Rows
from mailtriage.learn.learner import Filter
from mailtriage.mail.view import View
from mailtriage.session.pool import Pool
from mailtriage.store.label_store import Label, Pick, StoredCopy
from mailtriage.store.labels import Labels

CHECK_EVERY = 10  # keys
FIRST_CHECK = 30  # a younger filter is known to be wrong, and checking it would waste keys
RECHECK_EVERY = 20
FIRST_RECHECK = 60  # before this, there is too little other evidence to doubt a label


@dataclass(frozen=True)
class Offer:
    """A message that is ready to be shown, and to be saved with its label."""

    row: int
    view: View
    copy: StoredCopy
    pick: Pick = Pick.CHOSEN
    margin: float | None = None
    weight: float | None = None
    lookalikes: int = 0
    written_to: bool = False

    @property
    def id(self) -> str:
        return self.view.id


@dataclass(frozen=True)
class Plan:
    revision: str = ""  # of the labels that the filter has learned
    filter: Filter | None = None
    pool: Pool = field(default_factory=Pool)
    margins: Floats = field(default_factory=lambda: np.empty(0, np.float32))  # by row; NaN: unknown
    labelled: Mapping[Label, Rows] = field(default_factory=dict)
    queue: tuple[Offer, ...] = ()  # best first
    answers: Mapping[tuple[str, Label], Offer] = field(default_factory=dict)
    check: Offer | None = None
    recheck: Offer | None = None
    slips: tuple[str, ...] = ()  # labels that the other labels contradict, most doubted first
    undecided: int = 0
    predicted_spam: int | None = None
    estimate: Estimate | None = None
    refined: float = 0.0  # the share of the pool that the latest filter has scored
    news: int = 0  # how many of the indexer's reports the pool reflects
    settled: bool = False  # nothing is left to refine


def check_is_due(labels: Labels, ahead: int = 0) -> bool:
    keys = len(labels.steps) + ahead + 1
    return keys >= FIRST_CHECK + CHECK_EVERY * labels.picks[Pick.CHECK]


def recheck_is_due(labels: Labels, ahead: int = 0) -> bool:
    keys = len(labels.steps) + ahead + 1
    if keys < max(FIRST_RECHECK, RECHECK_EVERY * (labels.picks[Pick.RECHECK] + 1)):
        return False
    return all(step[0].pick is not Pick.RECHECK for step in labels.latest_steps(5))
