"""The papers' samplers: nothing is learned until a whole batch of questions is answered."""

import numpy as np

from mailtriage.core import events
from mailtriage.core.choosing import Chooser
from mailtriage.core.core import Core
from mailtriage.core.questions import Queue
from mailtriage.core.scoring import Scorer
from mailtriage.core.training import Trainer
from mailtriage.core.vectors import Vectors
from mailtriage.learn.sampling import Method, Sampler
from mailtriage.learn.work import finish
from mailtriage.store.entries import Pick


class BatchSampler:
    def __init__(self, core: Core, vectors: Vectors, sampler: Sampler, seed: int) -> None:
        self._core, self._sampler = core, sampler
        self._trainer = Trainer(core.storage, vectors)
        self._scorer = Scorer(vectors, np.random.default_rng(seed), unscored_first=True)
        self._chooser = Chooser(core.storage, vectors, count_lookalikes=False)

    def next_batch(self) -> None:
        now, scorer = self._core.snapshot, self._scorer
        if not self._trainer.has_learned(now.decisions):
            model = finish(self._trainer.fit(now.decisions, now.model))
            now = self._core.apply(events.Fitted(model))
        scorer.set_pool(now.pool)
        rows = scorer.open_rows(now.marks)
        rows = scorer.least_sure(rows, self._sampler.rescored(len(rows)))
        if self._sampler.method is not Method.RANDOM and not now.decisions.missing_labels:
            rows = rows[np.argsort(np.abs(scorer.rescore(now.model.sorter, rows)), kind="stable")]
        batch = self._chooser.questions(
            now, rows.tolist(), [None] * len(rows), Pick.UNCERTAIN, self._sampler.batch
        )
        self._core.apply(events.Scored(1.0, queue=Queue(tuple(batch))))
