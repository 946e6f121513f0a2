"""The delivery filter on future mail, against bogofilter, and while it is young."""

from collections import Counter
from contextlib import closing

import numpy as np

from benchmarks import bogofilter
from benchmarks.bench import Bench, show
from benchmarks.keys import corpus_for
from mailtriage.evaluate.folds import chronological
from mailtriage.evaluate.simulation import Teacher, Trial
from mailtriage.learn.digest import digest
from mailtriage.learn.features import encode
from mailtriage.learn.learner import Example, carry_on
from mailtriage.learn.linear import LinearFilter
from mailtriage.learn.svm import Svm
from mailtriage.mail.message import Message
from mailtriage.session.training import Vectors
from mailtriage.store.index import Index


def run(bench: Bench) -> None:
    for name in bench.names:
        _folds(bench, name)
        _young(bench, name)


def _folds(bench: Bench, name: str) -> None:
    """Five chronological folds. Both train on the same four ninths, and test on the next."""
    listing = bench.listing(name)
    vectors = encode([digest(Message(raw)) for raw in bench.messages(name)])
    spam = np.array([kind for kind, _ in listing])
    totals: Counter[str] = Counter()
    for split in chronological(len(listing), 5, 1):
        known, truth = [*split.training, *split.validation], spam[split.test]
        filter = Svm().fit(
            {str(at): Example(vectors[at], spam[at]) for at in known}, None, carry_on
        )
        margins = filter.margins([vectors[at] for at in split.test])
        folder = bench.empty(f"bogofilter-folds-{name}")
        bogofilter.train(folder, [listing[at] for at in known])
        scores, called = bogofilter.judge(folder, [listing[at][1] for at in split.test])
        totals["mailtriage: errors, at the likelier class"] += int(((margins > 0) != truth).sum())
        totals["bogofilter: errors, at 0.5"] += int(((scores > 0.5) != truth).sum())
        totals["bogofilter: errors, at each fold's best cut-off"] += bogofilter.fewest_errors(
            scores, truth
        )
        for who, sure in (("mailtriage", margins >= filter.spam_cutoff), ("bogofilter", called)):
            totals[f"{who}: ham called spam, at its defaults"] += int((sure & ~truth).sum())
            totals[f"{who}: spam not called spam, at its defaults"] += int((~sure & truth).sum())
        totals["ham tested"] += int((~truth).sum())
        totals["spam tested"] += int(truth.sum())
    for what, count in totals.items():
        show(f"{name}, {what}", count)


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
            with closing(teacher.session):
                for point in teacher.teach():
                    filter = teacher.session.plan.filter
                    if point.keys in (20, 50, 200) and isinstance(filter, LinearFilter):
                        sure = vectors.margins(filter, future.tolist()) >= filter.spam_cutoff
                        lost[point.keys] += int((sure & ~truth).sum())
                        caught[point.keys] += int((sure & truth).sum())
    for keys, count in lost.items():
        shares = count / runs / (~truth).sum(), caught[keys] / runs / truth.sum()
        show(
            f"{name}, after {keys} keys: ham called spam / spam caught",
            "{:.3%} / {:.1%}".format(*shares),
        )
