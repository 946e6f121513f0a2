"""Segal's experiment: a simulated teacher answers the app's loop, and all verdicts are marked."""

import time
from collections.abc import Callable, Iterator
from contextlib import closing
from dataclasses import dataclass, field, replace

import numpy as np

from mailtriage.core import events
from mailtriage.core.core import Core
from mailtriage.core.refining import Refiner
from mailtriage.core.vectors import Vectors
from mailtriage.evaluate.batches import BatchSampler
from mailtriage.evaluate.corpus import Corpus
from mailtriage.evaluate.learners import learner_named
from mailtriage.index.database import Index
from mailtriage.learn.estimate import Estimate
from mailtriage.learn.features import Rows
from mailtriage.learn.sampling import Method, Sampler
from mailtriage.learn.verdict import leans_spam
from mailtriage.store.entries import Label, Pick

READING_STEPS = 25  # of refinement while a message is read: a third of a second's work
SUBSETS = 5


@dataclass(frozen=True)
class Trial:
    filter: str = "svm"
    sampler: Sampler = field(default_factory=Sampler)
    keys: int = 300
    every: int = 10  # keys between markings
    runs: int = SUBSETS
    whole: bool = False  # each run has the whole corpus, not four fifths of it
    size: int | None = None  # of each run's pool, at most
    spam_share: float | None = None
    slip_rate: float = 0.0
    seed: int = 0


@dataclass(frozen=True)
class Point:
    keys: int
    wrong: int  # verdicts, and labels that slipped
    cpu_seconds: float  # in the loop so far, without the marking
    scored: int  # messages, likewise
    estimate: Estimate | None


@dataclass(frozen=True)
class Run:
    messages: int
    spam: int
    points: tuple[Point, ...]
    keys_to_both_classes: int | None
    slips: int
    slips_offered_again: int
    rechecks: int


@dataclass(frozen=True)
class Simulation:
    trial: Trial
    runs: tuple[Run, ...]

    def curve(self) -> list[tuple[int, float, float]]:
        """Keys, and the mean error and CPU seconds of the runs by then."""
        shares = ([point.wrong / run.messages for point in run.points] for run in self.runs)
        return [
            (
                points[0].keys,
                float(np.mean(errors)),
                float(np.mean([p.cpu_seconds for p in points])),
            )
            for points, errors in zip(
                zip(*(run.points for run in self.runs), strict=False),
                zip(*shares, strict=False),
                strict=True,
            )
        ]

    def keys_until(self, error: float) -> int | None:
        return next((keys for keys, mean, _ in self.curve() if mean <= error), None)


def simulate(corpus: Corpus, trial: Trial, on_progress: Callable[[int, int], None]) -> Simulation:
    with closing(Index(corpus.setup.home)) as index:
        vectors = Vectors(index, learner_named(trial.filter), keep=len(corpus.pool.rows))
        vectors.of(corpus.pool.rows.tolist())  # once, so that no run's CPU time includes it
        runs = []
        for number, rows in enumerate(_pools(corpus, trial)):
            teacher = Teacher(corpus, rows, vectors, trial, trial.seed + number)
            with closing(teacher.core):
                points = []
                for point in teacher.teach():
                    points.append(point)
                    on_progress(number * trial.keys + point.keys, trial.runs * trial.keys)
                runs.append(teacher.summary(points))
    return Simulation(trial, tuple(runs))


def _pools(corpus: Corpus, trial: Trial) -> Iterator[Rows]:
    """Five subsets, each without a different fifth of the shuffled corpus."""
    random = np.random.default_rng(trial.seed)
    # Rows are numbered as workers finish, so order by content to make a seed repeatable.
    rows = corpus.pool.rows
    rows = rows[np.lexsort((corpus.pool.signatures[rows], corpus.pool.received[rows]))]
    fifths = np.array_split(random.permutation(rows), SUBSETS)
    for number in range(trial.runs):
        kept = [part for at, part in enumerate(fifths) if trial.whole or at != number % SUBSETS]
        pool = random.permutation(np.concatenate(kept))
        if share := trial.spam_share:
            spam, ham = pool[corpus.spam[pool]], pool[~corpus.spam[pool]]
            total = min(len(spam) / share, len(ham) / (1 - share))
            thinned = [
                spam[: max(round(total * share), 1)],
                ham[: max(round(total * (1 - share)), 1)],
            ]
            pool = random.permutation(np.concatenate(thinned))
        yield pool[: trial.size]


class Teacher:
    """One run, on an empty label store."""

    def __init__(
        self, corpus: Corpus, rows: Rows, vectors: Vectors, trial: Trial, seed: int
    ) -> None:
        home = corpus.setup.home
        for old in (home.filter, *home.root.glob(home.labels.name + "*")):
            old.unlink(missing_ok=True)
        self.corpus, self.rows, self.vectors, self.trial = corpus, rows, vectors, trial
        self.core = Core(corpus.setup)
        self.core.apply(events.PoolLoaded(replace(corpus.pool, rows=rows), mail_version=0))
        self._refiner = Refiner(self.core.storage, vectors, seed, count_lookalikes=False)
        self._batches = BatchSampler(self.core, vectors, trial.sampler, seed)
        self._random = np.random.default_rng([seed, 1])
        self._given: dict[int, bool] = {}
        self._slipped: set[int] = set()
        self._offered_again: set[int] = set()
        self._both_at: int | None = None

    def teach(self) -> Iterator[Point]:
        trial = self.trial
        cpu, started = 0.0, time.process_time()
        scored, scored_before = 0, self.vectors.scored
        self._read()
        for key in range(1, trial.keys + 1):
            if not self._answer():
                return
            if self._both_at is None and len(set(self._given.values())) == 2:
                self._both_at = key
            self._read()
            if key % trial.every == 0 or len(self._given) == len(self.rows):
                cpu += time.process_time() - started
                scored += self.vectors.scored - scored_before
                yield Point(key, self._mark(), cpu, scored, self.core.snapshot.scores.estimate)
                started, scored_before = time.process_time(), self.vectors.scored

    def summary(self, points: list[Point]) -> Run:
        return Run(
            len(self.rows),
            int(self.corpus.spam[self.rows].sum()),
            tuple(points),
            self._both_at,
            len(self._slipped),
            len(self._offered_again),
            sum(answer.pick is Pick.RECHECK for answer in self.core.snapshot.decisions.answers),
        )

    def _read(self) -> None:
        """The next message appears at once if one is ready, and is refined behind while read."""
        core, refiner = self.core, self._refiner
        if self.trial.sampler.method is not Method.ANYTIME:
            if not core.snapshot.question:
                self._batches.next_batch()
            return
        steps = 0
        while steps < READING_STEPS and refiner.has_work(core.snapshot):
            is_reading = core.snapshot.question is not None
            if event := refiner.step(core.snapshot):
                core.apply(event)
            # A fit has many short steps, and takes as long as a few of the others.
            steps += is_reading and isinstance(event, events.Scored)

    def _answer(self) -> bool:
        now = self.core.snapshot
        if not now.question:
            return False
        (row,) = now.pool.rows_of([now.question.id]).tolist()
        spam = bool(self.corpus.spam[row])
        if now.question.pick is Pick.RECHECK and row in self._slipped:
            self._offered_again.add(row)
        if self._random.random() < self.trial.slip_rate:
            spam = not spam
            self._slipped.add(row)
        self._given[row] = spam
        self.core.apply(events.Labelled(now.question, Label.SPAM if spam else Label.HAM))
        return True

    def _mark(self) -> int:
        filter = self.core.snapshot.model.filter
        called = np.zeros(len(self.corpus.spam), bool)
        if filter:
            called[self.rows] = leans_spam(self.vectors.margins(filter, self.rows.tolist()))
        called[list(self._given)] = list(self._given.values())
        return int((called != self.corpus.spam)[self.rows].sum())
