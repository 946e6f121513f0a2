"""Fu's experiments: chronological validation beside shuffled validation of the same mail."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

import numpy as np

from mailtriage.core.vectors import Vectors
from mailtriage.errors import TriageError
from mailtriage.evaluate import folds
from mailtriage.evaluate.answers import Answers, Basis, Flags
from mailtriage.evaluate.learners import learner_named
from mailtriage.evaluate.metrics import Counts, area_above_roc, count, paired_p_value
from mailtriage.index.database import Index
from mailtriage.learn.features import Rows, Vector
from mailtriage.learn.learner import Example, Filter, Learner
from mailtriage.learn.work import finish
from mailtriage.progress import OnStep

SMALLEST_BLOCK = 5
SMALLEST_K = 3  # one block each to train, validate and test
FEWEST_OF_A_CLASS = 2
SAMPLED = 4000  # messages of a sorted mailbox; labels alone are all used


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


class Gap(NamedTuple):
    """How much more accurate than the chronological one a validation claims the filter is."""

    gap: float
    p_value: float | None


@dataclass(frozen=True, eq=False)
class Fold:
    test: Answers
    called_spam: Flags
    area_above_roc: float | None
    learned_both: bool  # False if its training mail was all of one class
    train_end: int  # of all the mail that was fitted on, validation blocks included

    @property
    def counts(self) -> Counts:
        return count(self.called_spam, self.test.spam)

    @property
    def mistakes(self) -> Answers:
        return self.test.only(self.called_spam != self.test.spam)


@dataclass(frozen=True, eq=False)
class Validation:
    folds: tuple[Fold, ...]

    @property
    def counts(self) -> Counts:
        return sum((fold.counts for fold in self.folds), Counts())

    @property
    def area_above_roc(self) -> float | None:
        areas = [fold.area_above_roc for fold in self.folds if fold.area_above_roc is not None]
        return float(np.mean(areas)) if areas else None

    def gap_by_fold(self, ccv: "Validation") -> Gap:
        """The paper's test. It fits only folds that come from the same window of mail."""
        return ccv.gap_under([fold.counts.accuracy or 0.0 for fold in self.folds])

    def gap_by_message(self, ccv: "Validation") -> Gap:
        """For a validation that tests all the mail: each chronological block's own messages."""
        wrong = np.concatenate([fold.mistakes.rows for fold in self.folds])
        return ccv.gap_under([1 - np.isin(fold.test.rows, wrong).mean() for fold in ccv.folds])

    def gap_under(self, accuracies: Sequence[float]) -> Gap:
        own = [fold.counts.accuracy or 0.0 for fold in self.folds]
        return Gap(float(np.mean(accuracies) - np.mean(own)), paired_p_value(accuracies, own))


@dataclass(frozen=True, eq=False)
class Experiments:
    asked: Options
    used: Options
    answers: Answers
    labels_needed: int = 0
    ccv: Validation | None = None
    shuffled: Validation | None = None
    shuffled_windows: Validation | None = None


def run_experiments(
    index: Index, answers: Answers, options: Options, on_step: OnStep
) -> Experiments:
    if answers.basis is Basis.MAILBOX:
        answers = answers.only(answers.tested).thinned(SAMPLED)
    size, spam = len(answers.rows), int(answers.spam.sum())
    k = max(min(options.k, (size // SMALLEST_BLOCK + 1) // 2), SMALLEST_K)
    v = options.v if k == options.k else min(options.v, max(k // 5, 1))
    experiments = Experiments(options, replace(options, k=k, v=v), answers)
    lacking = sum(max(FEWEST_OF_A_CLASS - some, 0) for some in (spam, size - spam))
    if needed := max((2 * k - 1) * SMALLEST_BLOCK - size, lacking):
        return replace(experiments, labels_needed=needed)
    learner = learner_named(options.filter)
    reading = Vectors(index, learner, keep=0).in_steps(answers.rows)
    vectors = finish(reading, partial(on_step, "Experiment", 0, 3 * k))

    def validate(splits: Iterator[folds.Split], before: int) -> Validation:
        done = _run_folds(
            answers,
            vectors,
            splits,
            learner,
            lambda fold: on_step("Experiment", before + fold, 3 * k),
        )
        return Validation(tuple(done))

    return replace(
        experiments,
        ccv=validate(folds.chronological(size, k, v), 0),
        shuffled=validate(folds.shuffled(size, k, v), k),
        shuffled_windows=validate(folds.shuffled_windows(size, k, v), 2 * k),
    )


def _run_folds(
    answers: Answers,
    vectors: Sequence[Vector],
    splits: Iterator[folds.Split],
    learner: Learner,
    on_fold: Callable[[int], None],
) -> Iterator[Fold]:
    def examples(places: Rows) -> dict[str, Example]:
        return {str(at): Example(vectors[at], bool(answers.spam[at])) for at in places.tolist()}

    filter: Filter | None = None
    for number, (training, validation, test) in enumerate(splits, 1):
        fitting = learner.fit_with_validation(examples(training), examples(validation), filter)
        filter, cutoff = finish(fitting, partial(on_fold, number))
        margins = filter.margins([vectors[at] for at in test])
        yield Fold(
            answers.only(test),
            margins > cutoff,
            area_above_roc(margins, answers.spam[test]),
            len(np.unique(answers.spam[training])) == 2,
            int(answers.times[max(training.max(), validation.max())]),
        )
