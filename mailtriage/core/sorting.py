"""Sorting: from the labels' own filter and a mailbox's evidence to the sorter."""

from dataclasses import replace

import numpy as np

from mailtriage.core.decisions import Decisions
from mailtriage.core.evidence import Evidence
from mailtriage.core.snapshot import Model
from mailtriage.core.vectors import Vectors
from mailtriage.learn.features import Rows
from mailtriage.learn.learner import Examples, Filter
from mailtriage.learn.sample import Sample, build_sample
from mailtriage.learn.sorter import Background, Sorter, fit_sorter
from mailtriage.learn.svm import TABLE_LIMIT, SvmFilter, fit_exactly
from mailtriage.learn.work import Work, finish
from mailtriage.store.entries import IN_BULK


class Sorting:
    """It keeps what is slow to make, and changes no result by that."""

    def __init__(self, vectors: Vectors) -> None:
        self._vectors = vectors
        self._backgrounds: dict[Evidence, Background] = {}  # an open and a sorted mailbox's
        self._from_keys: SvmFilter | None = None

    def sorter(self, model: Model, decisions: Decisions, evidence: Evidence) -> Work[Filter]:
        """With more than a thousand labels, they sort the mailbox by themselves."""
        examples, from_keys = model.examples, model.from_labels
        assert isinstance(from_keys, SvmFilter)
        if not len(evidence.sampled):
            return from_keys
        if len(examples) > TABLE_LIMIT:  # perhaps by one key on a thousand look-alikes
            examples = {
                id: examples[id]
                for id, entry in decisions.labelled.items()
                if id in examples and entry.pick not in IN_BULK
            }
            if len(examples) > TABLE_LIMIT:
                return from_keys
        if not from_keys.table:
            from_keys = self._from_keys = yield from fit_exactly(examples, self._from_keys)
        background = yield from self._background(evidence)
        return (yield from fit_sorter(from_keys, examples, background))

    def with_sorter(self, model: Model, decisions: Decisions, evidence: Evidence) -> Work[Model]:
        sorter = yield from self.sorter(model, decisions, evidence)
        model = replace(model, sorter=sorter, studied=evidence.studied)
        if not isinstance(sorter, Sorter):
            return model
        assert isinstance(model.from_labels, SvmFilter)
        new_kinds = evidence.sampled[sorter.kinds.with_no_label()]
        new_kinds = new_kinds[~np.isin(new_kinds, evidence.pool.rows_of(decisions.skipped))]
        risky = sorter.kinds.risky_labels(model.from_labels.left_out_margins)
        return replace(model, new_kinds=new_kinds, risky=(*filter(decisions.may_be_a_slip, risky),))

    def try_out(self, from_labels: Filter, examples: Examples, evidence: Evidence | None) -> Filter:
        """The sorter that there would be with these labels."""
        background = self._backgrounds.get(evidence) if evidence else None
        if background and isinstance(from_labels, SvmFilter):
            return finish(fit_sorter(from_labels, examples, background))
        return from_labels

    def _background(self, evidence: Evidence) -> Work[Background]:
        if evidence not in self._backgrounds:
            sample = yield from self._sample(evidence.sampled)
            others = [e for e in self._backgrounds if e.pool.folders != evidence.pool.folders]
            background = Background(evidence.filing, sample, evidence.sampled)
            self._backgrounds = {e: self._backgrounds[e] for e in others[-1:]}
            self._backgrounds[evidence] = background
        return self._backgrounds[evidence]

    def _sample(self, rows: Rows) -> Work[Sample]:
        for background in self._backgrounds.values():
            if np.array_equal(background.sampled, rows):
                return background.sample
        vectors = yield from self._vectors.in_steps(rows)
        return (yield from build_sample(vectors))
