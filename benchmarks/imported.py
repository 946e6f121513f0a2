"""What a large `learn --spam` does to future mail, after a small mailbox has been sorted."""

from collections.abc import Iterator
from contextlib import closing
from dataclasses import replace

import numpy as np

from benchmarks.bench import Bench, show
from benchmarks.keys import corpus_for
from benchmarks.young import halves
from mailtriage.core import events
from mailtriage.core.catching_up import fit_filter
from mailtriage.core.vectors import Vectors
from mailtriage.evaluate.corpus import Corpus
from mailtriage.evaluate.simulation import Teacher, Trial
from mailtriage.index.database import Index
from mailtriage.learn.svm import Svm
from mailtriage.learn.verdict import Verdict
from mailtriage.store.entries import Label

KEYS, SEEDS = 160, range(100, 105)  # the cut-offs were chosen on other seeds
MAILBOX, IMPORTED, TESTED = 400, (0, 250, 1400), 6000


def run(bench: Bench) -> None:
    for name in bench.names:
        corpus = corpus_for(bench, name, "imported")
        with closing(Index(corpus.setup.home)) as index:
            vectors = Vectors(index, Svm())
            runs = np.array([[*_one_run(corpus, vectors, seed)] for seed in SEEDS])
        for count, (lost, caught) in zip(IMPORTED, runs.transpose(1, 2, 0), strict=True):
            show(
                f"{name}, {count} spam imported",
                f"lost {lost.mean():.2%} (at most {lost.max():.2%}), caught {caught.mean():.1%}",
            )


def _one_run(corpus: Corpus, vectors: Vectors, seed: int) -> Iterator[tuple[float, float]]:
    """The mailbox is from the earlier half, and the import from all mail that is not tested."""
    random = np.random.default_rng(seed)
    past, future = map(random.permutation, halves(corpus))
    tested, others = future[0::2][:TESTED], np.append(future[1::2], past[MAILBOX:])
    spam, truth = random.permutation(others[corpus.spam[others]]), corpus.spam[tested]
    assert len(spam) >= max(IMPORTED)
    mailbox = replace(corpus.pool, rows=past[:MAILBOX])
    teacher = Teacher(corpus, mailbox, vectors, Trial(keys=KEYS, every=KEYS), seed)
    with closing(teacher.core) as core:
        list(teacher.teach())
        for count in IMPORTED:
            ids = core.storage.index.ids_of(spam[:count]).values()
            if mail := [filed for id in ids if (filed := core.storage.read(id, corpus.pool))]:
                core.apply(events.Imported(mail, dict.fromkeys(ids, Label.SPAM)))
            now = fit_filter(core)
            assert now.filter
            junked = now.cutoffs.give(Verdict.SPAM, vectors.margins(now.filter, tested))
            yield junked[~truth].mean(), junked[truth].mean()
