"""The delivery filter on future mail, against bogofilter."""

from collections import Counter

import numpy as np

from benchmarks import bogofilter
from benchmarks.bench import Bench, show
from mailtriage.evaluate.folds import chronological
from mailtriage.learn.digest import digest
from mailtriage.learn.features import encode
from mailtriage.learn.learner import Example
from mailtriage.learn.svm import Svm
from mailtriage.learn.verdict import leans_spam
from mailtriage.learn.work import finish
from mailtriage.mail.message import Message


def run(bench: Bench) -> None:
    for name in bench.names:
        _folds(bench, name)


def _folds(bench: Bench, name: str) -> None:
    """Five chronological folds. Both train on the same four ninths, and test on the next."""
    listing = bench.listing(name)
    vectors = encode([digest(Message(raw)) for raw in bench.messages(name)])
    spam = np.array([kind for kind, _ in listing])
    totals: Counter[str] = Counter()
    for split in chronological(len(listing), 5, 1):
        known, truth = [*split.training, *split.validation], spam[split.test]
        filter = finish(Svm().fit({str(at): Example(vectors[at], spam[at]) for at in known}, None))
        margins = filter.margins([vectors[at] for at in split.test])
        folder = bench.empty(f"bogofilter-folds-{name}")
        bogofilter.train(folder, [listing[at] for at in known])
        scores, called = bogofilter.judge(folder, [listing[at][1] for at in split.test])
        totals["mailtriage: errors, at the likelier class"] += int(
            (leans_spam(margins) != truth).sum()
        )
        totals["bogofilter: errors, at 0.5"] += int(((scores > 0.5) != truth).sum())
        for who, ranking in (("mailtriage", margins), ("bogofilter", scores)):
            fewest = bogofilter.fewest_errors(ranking, truth)
            totals[f"{who}: errors, at each fold's best cut-off"] += fewest
        for who, sure in (("mailtriage", margins >= filter.cutoffs.spam), ("bogofilter", called)):
            totals[f"{who}: ham called spam, at its defaults"] += int((sure & ~truth).sum())
            totals[f"{who}: spam not called spam, at its defaults"] += int((~sure & truth).sum())
        totals["ham tested"] += int((~truth).sum())
        totals["spam tested"] += int(truth.sum())
    for what, count in totals.items():
        show(f"{name}, {what}", count)
