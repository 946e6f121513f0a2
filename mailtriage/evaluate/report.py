"""The report: one result, for the screen, the command line and a file."""

from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

import numpy as np

from mailtriage.core import events
from mailtriage.core.core import Core
from mailtriage.core.training import load_examples
from mailtriage.core.vectors import Vectors
from mailtriage.errors import TriageError
from mailtriage.evaluate import folds
from mailtriage.evaluate.learners import learner_named
from mailtriage.evaluate.metrics import Counts, area_above_roc, count, paired_p_value
from mailtriage.learn.estimate import Guess
from mailtriage.learn.features import Rows
from mailtriage.learn.learner import Example, Filter, Learner
from mailtriage.learn.work import finish
from mailtriage.store.entries import Label, Pick

SMALLEST_BLOCK = 5
SMALLEST_K = 3  # one block each to train, validate and test
FEWEST_OF_A_CLASS = 2


@dataclass(frozen=True)
class Options:
    k: int = 10
    v: int = 2
    filter: str = "svm"

    def __post_init__(self) -> None:
        if self.v < 1 or self.k < self.v + 2:
            raise TriageError(
                "v must be at least 1, and k at least v + 2, to leave mail to train on."
            )


@dataclass(frozen=True)
class Mistake:
    id: str
    label: Label


@dataclass(frozen=True)
class Fold:
    counts: Counts
    area_above_roc: float | None
    learned_both: bool  # False if its training mail was all of one class
    train_end: int  # of all the mail that was fitted on, validation blocks included
    test_start: int
    test_end: int
    mistakes: tuple[Mistake, ...]


@dataclass(frozen=True)
class Validation:
    folds: tuple[Fold, ...]

    @property
    def counts(self) -> Counts:
        return sum((fold.counts for fold in self.folds), Counts())

    @property
    def area_above_roc(self) -> float | None:
        areas = [fold.area_above_roc for fold in self.folds if fold.area_above_roc is not None]
        return float(np.mean(areas)) if areas else None

    def gap_over(self, other: "Validation") -> tuple[float, float | None]:
        """How much more accurate this one claims the filter is, and the p-value of that."""
        mine, theirs = ([f.counts.accuracy or 0.0 for f in one.folds] for one in (self, other))
        return float(np.mean(mine) - np.mean(theirs)), paired_p_value(mine, theirs)


@dataclass(frozen=True)
class Report:
    asked: Options
    used: Options
    labels: Counter[Label]
    picks: Counter[Pick]
    left_out: Counter[str]
    checks: tuple[Guess, ...]
    labels_needed: int = 0
    ccv: Validation | None = None
    shuffled: Validation | None = None
    shuffled_windows: Validation | None = None


@dataclass(frozen=True)
class _Timeline:
    ids: list[str]
    times: list[int]
    examples: list[Example]

    def part(self, places: Rows) -> dict[str, Example]:
        return {self.ids[place]: self.examples[place] for place in places.tolist()}


def build_report(
    core: Core,
    options: Options,
    on_fold: Callable[[int, int], None],
    between_steps: Callable[[], None] = lambda: None,
) -> Iterator[Report]:
    """The chronological result first, then again with the comparisons filled in."""
    decisions, storage = core.apply(events.LabelsMayHaveChanged()).decisions, core.storage
    # A campaign labelled in one step would count one judgement many times.
    ids = [id for id, entry in decisions.labelled.items() if entry.pick is not Pick.LOOKALIKE]
    rows = storage.rows_of_labelled(ids)
    summaries = storage.index.summaries(rows.values())
    dated = sorted((s.received, s.id, row) for row, s in summaries.items() if s.received)
    entries = [decisions.labelled[id] for _, id, _ in dated]
    k = max(min(options.k, (len(dated) // SMALLEST_BLOCK + 1) // 2), SMALLEST_K)
    v = options.v if k == options.k else min(options.v, max(k // 5, 1))
    report = Report(
        options,
        replace(options, k=k, v=v),
        Counter(entry.label for entry in entries if entry.label),
        Counter(entry.pick for entry in entries),
        +Counter(
            {"look-alikes": len(decisions.labelled) - len(ids), "undated": len(ids) - len(dated)}
        ),
        tuple(g for g in decisions.guesses(core.snapshot.pool) if g.weight),
    )
    lacking = sum(max(FEWEST_OF_A_CLASS - report.labels[label], 0) for label in Label)
    if needed := max((2 * k - 1) * SMALLEST_BLOCK - len(dated), lacking):
        yield replace(report, labels_needed=needed)
        return
    learner = learner_named(options.filter)
    ordered = [id for _, id, _ in dated]
    vectors = Vectors(storage.index, learner, keep=0)
    examples = finish(load_examples(ordered, decisions, storage, vectors), between_steps)
    timeline = _Timeline(ordered, [time for time, *_ in dated], [*examples.values()])

    def validate(splits: Iterator[folds.Split], before: int) -> Validation:
        done = []
        for fold in _run_folds(timeline, splits, learner, between_steps):
            done.append(fold)
            on_fold(before + len(done), 3 * k)
        return Validation(tuple(done))

    report = replace(report, ccv=validate(folds.chronological(len(dated), k, v), 0))
    yield report
    yield replace(
        report,
        shuffled=validate(folds.shuffled(len(dated), k, v), k),
        shuffled_windows=validate(folds.shuffled_windows(len(dated), k, v), 2 * k),
    )


def _run_folds(
    timeline: _Timeline,
    splits: Iterator[folds.Split],
    learner: Learner,
    between_steps: Callable[[], None],
) -> Iterator[Fold]:
    filter: Filter | None = None
    for split in splits:
        training, validation, test = map(timeline.part, split)
        filter, cutoff = finish(
            learner.fit_with_validation(training, validation, filter), between_steps
        )
        margins = filter.margins([example.vector for example in test.values()])
        spam = np.array([example.spam for example in test.values()])
        yield Fold(
            count(margins > cutoff, spam),
            area_above_roc(margins, spam),
            len({example.spam for example in training.values()}) == 2,
            timeline.times[max(split.training.max(), split.validation.max())],
            timeline.times[split.test.min()],
            timeline.times[split.test.max()],
            tuple(
                Mistake(timeline.ids[at], _label(timeline.examples[at]))
                for at in split.test[(margins > cutoff) != spam].tolist()
            ),
        )


def _label(example: Example) -> Label:
    return Label.SPAM if example.spam else Label.HAM
