"""What the filter does to future mail once the mail that taught it has been deleted."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import closing
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from benchmarks.bench import Bench, show
from benchmarks.keys import corpus_for
from benchmarks.young import halves
from mailtriage.core import events
from mailtriage.core.catching_up import fit_filter
from mailtriage.core.core import Core
from mailtriage.core.vectors import Vectors
from mailtriage.evaluate.corpus import Corpus
from mailtriage.evaluate.simulation import Teacher, Trial
from mailtriage.index.database import Index
from mailtriage.learn.features import Rows
from mailtriage.learn.svm import Svm
from mailtriage.learn.verdict import Verdict
from mailtriage.store.entries import Label

KEYS, SEEDS = 200, 3
CORRECTIONS = 100
DELETED = (0, 0.5, 0.8, 1)


def run(bench: Bench) -> None:
    for name in bench.names:
        corpus = corpus_for(bench, name, "deleted")
        results = defaultdict(list)
        with closing(Index(corpus.setup.home)) as index:
            vectors = Vectors(index, Svm())
            for seed in range(SEEDS):
                for case, result in _one_run(corpus, vectors, seed):
                    results[case].append(result)
        for case, found in results.items():
            show(f"{name}, {case}", "lost {:.3%}, caught {:.1%}".format(*np.mean(found, axis=0)))


def _one_run(corpus: Corpus, vectors: Vectors, seed: int) -> Iterator[tuple[str, list[float]]]:
    """The earlier half is sorted. Every other later message is tested, and the rest corrected."""
    past, future = halves(corpus)
    tested, others = future[0::2], future[1::2]
    spam = past[corpus.spam[past]]
    trial = Trial(keys=KEYS, every=KEYS)
    teacher = Teacher(corpus, replace(corpus.pool, rows=past), vectors, trial, seed)

    def is_junked(rows: Rows) -> NDArray[np.bool_]:
        now = fit_filter(core)
        assert now.filter
        return now.cutoffs.give(Verdict.SPAM, vectors.margins(now.filter, rows))

    def after_correcting(count: int) -> list[float]:
        _label(core, corpus, others[is_junked(others) != corpus.spam[others]][:count])
        junked, truth = is_junked(tested), corpus.spam[tested]
        return [junked[~truth].mean(), junked[truth].mean()]

    def corrected(case: str) -> Iterator[tuple[str, list[float]]]:
        yield f"{case}, 1 correction", after_correcting(1)
        yield f"{case}, {CORRECTIONS} more", after_correcting(CORRECTIONS)
        for _ in range(2):
            core.apply(events.Undone())
        fit_filter(core)

    with closing(teacher.core) as core:
        list(teacher.teach())
        for share in DELETED:  # the oldest first, as a server empties Junk
            rows = past[~np.isin(past, spam[: int(share * len(spam))])]
            core.apply(
                events.PoolLoaded(replace(corpus.pool, rows=rows), core.snapshot.mail_version)
            )
            yield from corrected(f"{share:.0%} of the spam deleted")
        corpus.setup.home.lesson.unlink()
        yield from corrected("the same, with no lesson kept")


def _label(core: Core, corpus: Corpus, rows: Rows) -> None:
    """In one step."""
    step = 0
    for label, some in ((Label.SPAM, corpus.spam[rows]), (Label.HAM, ~corpus.spam[rows])):
        if ids := [*core.storage.index.ids_of(rows[some]).values()]:
            step = core.apply(events.Marked(ids, label, step)).last_step[0].step
