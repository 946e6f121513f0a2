"""What the filter does to future mail after only a few keys."""

from collections import defaultdict
from contextlib import closing
from dataclasses import replace

import numpy as np

from benchmarks.bench import Bench, show
from benchmarks.keys import SEEDS, corpus_for
from mailtriage.core.pool import Pool
from mailtriage.core.vectors import Vectors
from mailtriage.evaluate.corpus import Corpus
from mailtriage.evaluate.simulation import Teacher, Trial
from mailtriage.index.database import Index
from mailtriage.learn.features import Rows
from mailtriage.learn.svm import Svm
from mailtriage.learn.verdict import Verdict


def run(bench: Bench) -> None:
    for name in bench.names:
        corpus = corpus_for(bench, name, "young")
        past, future = halves(corpus)
        deliver(name, corpus, replace(corpus.pool, rows=past), future, (20, 35, 50, 200), SEEDS)


def halves(corpus: Corpus) -> list[Rows]:
    pool = corpus.pool
    order = np.lexsort((pool.signatures[pool.rows], pool.received[pool.rows]))
    return np.array_split(pool.rows[order], 2)


def deliver(
    name: str, corpus: Corpus, mailbox: Pool, future: Rows, after: tuple[int, ...], runs: int
) -> None:
    """Label the mailbox by key, and judge the future mail."""
    truth, spam = corpus.spam[future], corpus.spam[mailbox.rows]
    shares = defaultdict(list)
    with closing(Index(corpus.setup.home)) as index:
        vectors = Vectors(index, Svm())
        for seed in range(runs):
            teacher = Teacher(corpus, mailbox, vectors, Trial(keys=max(after), marked=after), seed)
            with closing(teacher.core):
                for point in teacher.teach():
                    now = teacher.core.snapshot
                    sure = np.zeros(len(future), bool)
                    if now.filter:
                        sure = now.cutoffs.give(Verdict.SPAM, vectors.margins(now.filter, future))
                    swept = point.ham_swept / (~spam).sum(), point.spam_swept / spam.sum()
                    shares[point.keys].append((sure[~truth].mean(), sure[truth].mean(), *swept))
    for keys, runs_shares in shares.items():
        show(
            f"{name}, {keys} keys: later ham lost / spam caught; the same now",
            "{:.3%} / {:.1%}; {:.3%} / {:.1%}".format(*np.mean(runs_shares, axis=0)),
        )
