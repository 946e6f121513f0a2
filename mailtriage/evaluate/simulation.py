"""Segal's experiment: a simulated teacher answers the app's loop, and all verdicts are marked."""

import time
from collections.abc import Callable, Iterator
from contextlib import closing
from dataclasses import dataclass, field, replace

import numpy as np

from mailtriage.core import events
from mailtriage.core.core import Core
from mailtriage.core.pool import Pool, no_rows
from mailtriage.core.refining import Refiner
from mailtriage.core.vectors import Vectors
from mailtriage.evaluate.batches import BatchSampler
from mailtriage.evaluate.corpus import Corpus
from mailtriage.evaluate.learners import learner_named
from mailtriage.evaluate.weak_filing import weakly_filed
from mailtriage.index.background import Reading
from mailtriage.index.database import Index
from mailtriage.learn.estimate import Estimate
from mailtriage.learn.features import Rows
from mailtriage.learn.sampling import Method, Sampler
from mailtriage.learn.verdict import Verdict, leans_spam
from mailtriage.store.entries import Label, Pick

READING_STEPS = 25  # of refinement while a message is read: a third of a second's work
SUBSETS = 5


@dataclass(frozen=True)
class Trial:
    filter: str = "svm"
    sampler: Sampler = field(default_factory=Sampler)
    keys: int = 300
    every: int = 10  # keys between markings
    marked: tuple[int, ...] = ()  # or else after just these numbers of keys
    runs: int = SUBSETS
    whole: bool = False  # each run has the whole corpus, not four fifths of it
    size: int | None = None  # of each run's pool, at most
    spam_share: float | None = None
    slip_rate: float = 0.0
    misfiled: float | None = None  # the share that starts in the wrong one of an inbox and Junk
    imported: tuple[int, int] = (0, 0)  # spam and ham that have a label from the start
    seed: int = 0


@dataclass(frozen=True)
class Point:
    keys: int
    wrong: int  # verdicts, and labels that slipped
    cpu_seconds: float  # in the loop so far, without the marking
    scored: int  # messages, likewise
    estimate: Estimate | None
    done: bool = False
    spam_swept: int = 0  # with a spam label or verdict, so that a sweep would have it in Junk
    ham_swept: int = 0
    wrong_labels: int = 0  # of the wrong, which the estimate does not count


@dataclass(frozen=True)
class Run:
    messages: int
    spam: int
    points: tuple[Point, ...]
    keys_to_both_classes: int | None
    slips: int
    slips_offered_again: int
    rechecks: int
    misfiled: int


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
        for number, rows in enumerate(pools(corpus, trial)):
            seed, junk = trial.seed + number, no_rows()
            if trial.misfiled is not None:
                junk = weakly_filed(corpus, index, rows, trial.misfiled, seed)
            teacher = Teacher(
                corpus, replace(corpus.pool, rows=rows, junk=junk), vectors, trial, seed
            )
            with closing(teacher.core):
                points = []
                for point in teacher.teach():
                    points.append(point)
                    on_progress(number * trial.keys + point.keys, trial.runs * trial.keys)
                runs.append(teacher.summary(points))
    return Simulation(trial, tuple(runs))


def pools(corpus: Corpus, trial: Trial) -> Iterator[Rows]:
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
        self, corpus: Corpus, pool: Pool, vectors: Vectors, trial: Trial, seed: int
    ) -> None:
        home = corpus.setup.home
        stores = home.root.glob(home.labels.name + "*")
        for old in (home.filter, home.lesson, home.memory, *stores):
            old.unlink(missing_ok=True)
        self.corpus, self.rows, self.vectors, self.trial = corpus, pool.rows, vectors, trial
        self.core = Core(corpus.setup)
        version = self.core.apply(events.MailRead(Reading(done=True))).mail_version
        self.core.apply(events.PoolLoaded(pool, version))
        self._refiner = Refiner(
            self.core.storage, vectors, seed, count_lookalikes=False, judges=False
        )
        self._batches = BatchSampler(self.core, vectors, trial.sampler, seed)
        self._random = np.random.default_rng([seed, 1])
        self._given: dict[int, bool] = {}
        self._slipped: set[int] = set()
        self._offered_again: set[int] = set()
        self._both_at: int | None = None
        self._import()

    def teach(self) -> Iterator[Point]:
        trial = self.trial
        marked = trial.marked or range(0, trial.keys + 1, trial.every)
        cpu, started = 0.0, time.process_time()
        scored, scored_before = 0, self.vectors.scored
        self._read()
        for key in range(1, trial.keys + 1):
            if not self._answer():
                return
            if self._both_at is None and len(set(self._given.values())) == 2:
                self._both_at = key
            self._read()
            if key in marked or len(self._given) == len(self.rows):
                cpu += time.process_time() - started
                scored += self.vectors.scored - scored_before
                yield self._mark(key, cpu, scored)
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
            self._misfiled(),
        )

    def _import(self) -> None:
        spam, (spam_count, ham_count) = self.corpus.spam[self.rows], self.trial.imported
        storage, pool = self.core.storage, self.core.snapshot.pool
        for row in np.append(self.rows[spam][:spam_count], self.rows[~spam][:ham_count]).tolist():
            id, is_spam = storage.index.ids_of([row])[row], bool(self.corpus.spam[row])
            if filed := storage.read(id, pool):
                self._given[row] = is_spam
                self.core.apply(
                    events.Imported([filed], {id: Label.SPAM if is_spam else Label.HAM})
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

    def _misfiled(self) -> int:
        junk = self.core.snapshot.pool.junk
        return (
            int((np.isin(self.rows, junk) != self.corpus.spam[self.rows]).sum()) if len(junk) else 0
        )

    def _mark(self, keys: int, cpu: float, scored: int) -> Point:
        """The app's verdicts are marked. The papers' methods have only the filter that picks."""
        now, rows = self.core.snapshot, self.rows
        if self.trial.filter == "svm" and self.trial.sampler.method is Method.ANYTIME:
            for event in filter(None, self._refiner.renew_verdicts(now)):
                now = self.core.apply(event)
            margins = now.margins_of(rows)
        elif now.model.sorter:
            margins = self.vectors.margins(now.model.sorter, rows)
        else:
            margins = np.zeros(len(rows), np.float32)
        called, swept = np.zeros((2, len(self.corpus.spam)), bool)
        called[rows], swept[rows] = leans_spam(margins), now.cutoffs.give(Verdict.SPAM, margins)
        called[list(self._given)] = swept[list(self._given)] = list(self._given.values())
        spam = self.corpus.spam
        wrong = int((called != spam)[rows].sum())
        spam_swept, ham_swept = int((swept & spam).sum()), int((swept & ~spam).sum())
        slips = sum(said != spam[row] for row, said in self._given.items())
        return Point(
            keys, wrong, cpu, scored, now.estimate, now.is_done, spam_swept, ham_swept, int(slips)
        )
