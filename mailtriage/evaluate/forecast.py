"""What `classify` will do to future mail, by chronological cross-validation.

The mail is cut into Fu's blocks. Each fold's filter is today's kind, fitted to the mail before
its test block, and judges that block at today's cut-offs.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import NamedTuple

import numpy as np

from mailtriage.evaluate import folds
from mailtriage.evaluate.answers import Answers, Flags
from mailtriage.evaluate.metrics import Rate, next_share
from mailtriage.learn.features import Floats, Rows, Vector
from mailtriage.learn.learner import Example
from mailtriage.learn.svm import SvmFilter, fit_roughly
from mailtriage.learn.verdict import Cutoffs, Verdict
from mailtriage.learn.work import finish

MOST_FOLDS, FEWEST_FOLDS = 10, 3
MESSAGES_A_FOLD = 60  # with fewer there are fewer folds, or each would be all chance
FEWEST_OF_A_CLASS = 10  # to learn from, and to be tested on
# Blocks between a filter and the mail that it judges.
AGES = ((0,), (1, 2), (3, 4), (5, 6, 7, 8, 9))
FEWEST_AGED = 50  # verdicts on spam at an age, for it to be shown


class Outcome(NamedTuple):
    spam: int
    ham: int
    caught: int
    lost: int
    unsure: int


@dataclass(frozen=True, eq=False)
class Fold:
    filter: SvmFilter
    train_end: int
    places: Rows  # of the test mail, among the answers
    test: Answers
    margins: Floats

    def outcome(self, cutoffs: Cutoffs) -> Outcome:
        spam, sure = self.test.spam, cutoffs.give(Verdict.SPAM, self.margins)
        unsure = cutoffs.give(Verdict.UNSURE, self.margins)
        return Outcome(
            *(int(some.sum()) for some in (spam, ~spam, sure & spam, sure & ~spam, unsure))
        )

    def mistakes(self, cutoffs: Cutoffs) -> Answers:
        """The good mail lost and then the spam not caught, each with the surest first."""
        spam = self.test.spam
        order = np.lexsort((np.where(spam, self.margins, -self.margins), spam))
        return self.test.only(order[(cutoffs.give(Verdict.SPAM, self.margins) != spam)[order]])


class Future(NamedTuple):
    spam_share: float  # of all mail
    spam_caught: Rate  # of the spam
    ham_lost: Rate  # of the ham
    unsure: Rate  # of all mail


class Age(NamedTuple):
    seconds: int  # from the end of the training mail to the middle of the test mail
    spam_caught: float


@dataclass(frozen=True, eq=False)
class Forecast:
    folds: tuple[Fold, ...]
    cutoffs: Cutoffs  # at normal caution
    wrong_share: float  # of the answers themselves, by the estimate

    @property
    def has_both_classes(self) -> bool:
        tested = [fold.test.spam for fold in self.folds]
        return bool(tested) and _has_both(np.concatenate(tested))

    def future(self, cutoffs: Cutoffs) -> Future:
        """A wrong answer may hide a spam that was missed, or a good message that was lost."""
        spam, ham, caught, lost, unsure = np.array([fold.outcome(cutoffs) for fold in self.folds]).T
        spam_share = float(spam.sum() / (spam + ham).sum())
        return Future(
            spam_share,
            next_share(caught, spam, self.wrong_share / spam_share),
            next_share(lost, ham, self.wrong_share / (1 - spam_share)),
            next_share(unsure, spam + ham, 0),
        )


def run_folds(
    answers: Answers, vectors: Sequence[Vector], on_fold: Callable[[int, int], None]
) -> Iterator[Fold]:
    """Those whose earlier mail holds enough of both classes. `on_fold` is called often."""
    tested = np.flatnonzero(answers.tested)
    k = int(np.clip(len(tested) // MESSAGES_A_FOLD, FEWEST_FOLDS, MOST_FOLDS))
    filter, learned = None, 0
    for number, split in enumerate(folds.chronological(len(tested), k, 1), 1):
        places = tested[split.test]
        teaching = np.flatnonzero(answers.teaches[: places[0]]) if len(places) else places
        if not _has_both(answers.spam[teaching]):
            continue
        # Mail that the last filter did not lean on would hardly move this one, and takes time.
        lesson = [*map(int, filter.support if filter else ()), *teaching[learned:].tolist()]
        examples = {str(at): Example(vectors[at], bool(answers.spam[at])) for at in lesson}
        filter = finish(fit_roughly(examples, filter), lambda: on_fold(number, k))  # noqa: B023
        learned, margins = len(teaching), filter.margins([vectors[at] for at in places])
        yield Fold(filter, int(answers.times[teaching[-1]]), places, answers.only(places), margins)


def ages(forecast: Forecast, vectors: Sequence[Vector], cutoffs: Cutoffs) -> tuple[Age, ...]:
    """Old filters beside new ones on the same spam, so that a hard month is not taken for age."""
    all_folds, fresh = forecast.folds, forecast.future(cutoffs).spam_caught.value
    found = []
    for lags in AGES:
        gain = spam = 0
        waits = []
        for old, new in chain(*(zip(all_folds, all_folds[lag:], strict=False) for lag in lags)):
            margins = old.filter.margins([vectors[at] for at in new.places[new.test.spam]])
            gain += int(cutoffs.give(Verdict.SPAM, margins).sum()) - new.outcome(cutoffs).caught
            spam += len(margins)
            waits.append(np.median(new.test.times) - old.train_end)
        if spam >= FEWEST_AGED:
            found.append(Age(int(np.median(waits)), float(np.clip(fresh + gain / spam, 0, 1))))
    return tuple(found)


def _has_both(spam: Flags) -> bool:
    return bool(min(spam.sum(), (~spam).sum()) >= FEWEST_OF_A_CLASS)
