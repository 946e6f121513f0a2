"""What the delivery filter does to future mail after only a few keys."""

from collections import Counter
from contextlib import closing

import numpy as np

from benchmarks.bench import Bench, show
from benchmarks.keys import corpus_for
from mailtriage.core.vectors import Vectors
from mailtriage.evaluate.simulation import Teacher, Trial
from mailtriage.index.database import Index
from mailtriage.learn.svm import Svm
from mailtriage.learn.verdict import Verdict


def run(bench: Bench) -> None:
    for name in bench.names:
        _young(bench, name)


def _young(bench: Bench, name: str, runs: int = 3) -> None:
    """Label the earlier half by key, and deliver the later half."""
    corpus = corpus_for(bench, name, "delivery")
    rows = corpus.pool.rows[np.argsort(corpus.pool.received[corpus.pool.rows], kind="stable")]
    past, future = np.array_split(rows, 2)
    truth = corpus.spam[future]
    lost: Counter[int] = Counter()
    caught: Counter[int] = Counter()
    with closing(Index(corpus.setup.home)) as index:
        vectors = Vectors(index, Svm())
        for seed in range(runs):
            teacher = Teacher(corpus, past, vectors, Trial(keys=200), seed)
            with closing(teacher.core):
                for point in teacher.teach():
                    filter = teacher.core.snapshot.filter
                    if point.keys in (20, 50, 200) and filter:
                        sure = filter.cutoffs.give(
                            Verdict.SPAM, vectors.margins(filter, future.tolist())
                        )
                        lost[point.keys] += int((sure & ~truth).sum())
                        caught[point.keys] += int((sure & truth).sum())
    for keys, count in lost.items():
        shares = count / runs / (~truth).sum(), caught[keys] / runs / truth.sum()
        show(
            f"{name}, after {keys} keys: ham called spam / spam caught",
            "{:.3%} / {:.1%}".format(*shares),
        )
