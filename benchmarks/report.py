"""Whether the report comes true: label the mail up to some time, and deliver the next block."""

from contextlib import closing
from dataclasses import replace

import numpy as np
from scipy.stats import binom

from benchmarks.bench import Bench, show
from benchmarks.keys import corpus_for
from benchmarks.young import halves
from mailtriage.core.vectors import Vectors
from mailtriage.evaluate.corpus import Corpus
from mailtriage.evaluate.forecast import MOST_FOLDS
from mailtriage.evaluate.report import build_report
from mailtriage.evaluate.simulation import Teacher, Trial
from mailtriage.index.database import Index
from mailtriage.learn.features import Rows
from mailtriage.learn.svm import Svm
from mailtriage.learn.verdict import Verdict

KEYS, SEEDS = 200, 5
TIMES = (0.5, 0.6, 0.7, 0.8, 0.9)  # of the corpus
NEAR = 0.07


def run(bench: Bench) -> None:
    for name in bench.names:
        corpus = corpus_for(bench, name, "report")
        rows, results = np.concatenate(halves(corpus)), []
        with closing(Index(corpus.setup.home)) as index:
            vectors = Vectors(index, Svm())
            for time in TIMES:
                past, later = np.split(rows, [int(time * len(rows))])
                block = later[: len(past) // (2 * MOST_FOLDS - 1)]
                runs = [_one_run(corpus, vectors, past, block, seed) for seed in range(SEEDS)]
                low, said, high, caught, most_lost, lost = 100 * np.mean(runs, axis=0)[:6]
                show(
                    f"{name}, at {time:.0%}, {corpus.spam[block].sum()} spam in {len(block)}",
                    f"caught {caught:.1f}%, said {said:.1f} ({low:.0f} to {high:.0f}); "
                    f"lost {lost:.2f}%, said up to {most_lost:.2f}",
                )
                results += runs
        show(
            f"{name}: caught within 7 points / in its range / lost in its range",
            "{:.0%} / {:.0%} / {:.0%}".format(*np.mean(results, axis=0)[6:9]),
        )
        show("  within 7 points, were the report exactly right", f"{np.mean(results, 0)[9]:.0%}")


def _near_by_chance(spam: int, share: float) -> float:
    """How often a block with so many spam is near the share, if each is caught with that chance."""
    counts = np.arange(spam + 1)
    return float(binom.pmf(counts, spam, share)[abs(counts / spam - share) <= NEAR].sum())


def _one_run(corpus: Corpus, vectors: Vectors, past: Rows, block: Rows, seed: int) -> list[float]:
    """A run with no forecast counts as a miss."""
    teacher = Teacher(
        corpus, replace(corpus.pool, rows=past), vectors, Trial(keys=KEYS, every=KEYS), seed
    )
    with closing(teacher.core) as core:
        list(teacher.teach())
        now = core.snapshot
        future = next(build_report(core, lambda *_: None, outlook=now.scores.outlook)).future
    if not future or not now.filter:
        return [np.nan] * 6 + [False] * 4
    sure, spam = (
        now.cutoffs.give(Verdict.SPAM, vectors.margins(now.filter, block)),
        corpus.spam[block],
    )
    caught, lost, said = sure[spam].mean(), sure[~spam].mean(), future.spam_caught
    return [
        *(said.low, said.value, said.high, caught, future.ham_lost.high, lost),
        abs(caught - said.value) <= NEAR,
        said.low <= caught <= said.high,
        future.ham_lost.low <= lost <= future.ham_lost.high,
        _near_by_chance(int(spam.sum()), said.value),
    ]
