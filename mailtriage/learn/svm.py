"""The default learner: a linear SVM with the squared hinge, solved from its last solution.

It works in the dual, where each label has one multiplier. Labelling by key keeps the products of
all labelled pairs, so one more label costs one row and a small exact solve. A large import makes
that table too big, and coordinate descent reaches the same optimum without it.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from mailtriage.learn import features
from mailtriage.learn.digest import Digest
from mailtriage.learn.features import (
    LENGTHS,
    SQUARED_LENGTH,
    Floats,
    Vector,
    combine,
    likeness,
    products,
)
from mailtriage.learn.grams import WIDTH
from mailtriage.learn.learner import Examples, Filter, best_cutoff
from mailtriage.learn.lesson import NO_LESSON, Lesson
from mailtriage.learn.linear import LinearFilter
from mailtriage.learn.work import Work

C = 4.0  # half and double need the same keys; the middle also forgives slips
BIAS = 0.12  # the square of the constant feature; a larger one slows the first 50 keys
TABLE_LIMIT = 1000  # labels; past this an exact solve is no quicker than descent
TOLERANCE = 1e-4  # of any label's margin
ROUGH_TOLERANCE = 0.02  # changes no count in a report, at a third of the time
MOST_SPREAD = 8000  # labels that descent keeps ready, at 20 KB each; only noisy ones need more

_RIDGE = 1 / (2 * C)
_Doubles = NDArray[np.float64]


@dataclass(frozen=True)
class _Table:
    """The products of all pairs of labelled messages."""

    places: dict[str, int]
    products: _Doubles


class SvmFilter(LinearFilter):
    def __init__(
        self, examples: Examples, amounts: _Doubles, table: _Table | None, kept: Lesson
    ) -> None:
        """An amount is a label's multiplier, made negative for ham."""
        ids = list(examples)
        support = {ids[place]: float(amounts[place]) for place in np.flatnonzero(amounts)}
        weights = combine([examples[id].vector for id in support], [*support.values()])
        spam = sum(example.spam for example in examples.values())
        bias = BIAS * (float(amounts.sum()) + sum(kept.amounts.values()))
        super().__init__(weights + kept.weights, bias, spam, len(ids) - spam, support)
        self.table = table

    @cached_property
    def left_out_margins(self) -> dict[str, float]:
        """For each label that the filter leans on: how far the other labels alone agree with it."""
        novelty = np.full(len(self.support), 0.7)  # a typical value of the exact figure
        if self.table:
            held = [self.table.places[id] for id in self.support]
            system = self.table.products[np.ix_(held, held)] + _RIDGE * np.eye(len(held))
            novelty = 1 / np.diag(np.linalg.inv(system))
        margins = 1 - np.abs([*self.support.values()]) * novelty
        return dict(zip(self.support, margins.tolist(), strict=True))


class Svm:
    def __init__(self, *, fits_often: bool = True) -> None:
        """For a single fit, a table of more than a few labels takes longer than descent."""
        self._table_limit = TABLE_LIMIT if fits_often else TABLE_LIMIT // 10

    def encode(self, digests: Sequence[Digest]) -> list[Vector]:
        return features.encode(digests)

    def fit(self, examples: Examples, start: Filter | None) -> Work[SvmFilter]:
        has_table = len(examples) <= (self._table_limit if start else TABLE_LIMIT // 10)
        return _fit(examples, start, None if has_table else TOLERANCE)

    def fit_with_validation(
        self, training: Examples, validation: Examples, start: Filter | None
    ) -> Work[tuple[Filter, float]]:
        filter = yield from _fit(training, start, ROUGH_TOLERANCE)
        return filter, best_cutoff(filter, validation)


def fit_roughly(
    examples: Examples, start: Filter | None = None, kept: Lesson = NO_LESSON
) -> Work[SvmFilter]:
    """With no start, the same examples in the same order give exactly the same filter.

    What is `kept` is part of the filter, and the examples add what it lacks.
    """
    return _fit(examples, start, ROUGH_TOLERANCE, kept)


def fit_exactly(examples: Examples, start: Filter | None) -> Work[SvmFilter]:
    """Always with a table."""
    return _fit(examples, start, None)


def _fit(
    examples: Examples, start: Filter | None, tolerance: float | None, kept: Lesson = NO_LESSON
) -> Work[SvmFilter]:
    """With no tolerance, it is solved exactly from the table."""
    vectors = [example.vector for example in examples.values()]
    signs = np.array([1.0 if example.spam else -1.0 for example in examples.values()])
    support = start.support if isinstance(start, LinearFilter) else {}
    # A label that has changed sides starts again from nothing.
    multipliers = np.maximum(np.array([support.get(id, 0.0) for id in examples]) * signs, 0)
    table = amounts = None
    if tolerance is None:
        old = start.table if isinstance(start, SvmFilter) else None
        table = yield from _extend_table(examples, old)
        is_new = np.array([not old or id not in old.places for id in examples], bool)
        amounts = solve(table.products, signs, (multipliers > 0) | is_new)
    if amounts is None:
        descent = _descend(vectors, signs, multipliers, tolerance or TOLERANCE, kept)
        amounts = signs * (yield from descent)
    return SvmFilter(examples, amounts, table, kept)


def _extend_table(examples: Examples, old: _Table | None) -> Work[_Table]:
    vectors = [example.vector for example in examples.values()]
    table = np.empty((len(vectors), len(vectors)))
    known: list[int] = []
    if old:
        before = np.array([old.places.get(id, -1) for id in examples], np.intp)
        known = np.flatnonzero(before >= 0).tolist()
        table[np.ix_(known, known)] = old.products[np.ix_(before[known], before[known])]
    for place in sorted(set(range(len(vectors))).difference(known)):
        known.append(place)
        row = SQUARED_LENGTH * likeness(vectors[place], [vectors[other] for other in known]) + BIAS
        table[place, known] = table[known, place] = row
        yield
    return _Table({id: place for place, id in enumerate(examples)}, table)


def solve(
    table: _Doubles, signs: _Doubles, active: NDArray[np.bool_], offsets: _Doubles | float = 0.0
) -> _Doubles | None:
    """Each label's amount, by Newton's method on the set of labels inside the margin.

    An offset is a part of the label's margin that is given. None if that set will not settle.
    """
    for _ in range(30):
        amounts = np.zeros(len(signs))
        system = table[np.ix_(active, active)] + _RIDGE * np.eye(int(active.sum()))
        amounts[active] = np.linalg.solve(system, (signs - offsets)[active])
        inside = signs * (table @ amounts + offsets) < 1
        if (inside == active).all():
            return amounts
        active = inside
    return None


def _descend(
    vectors: list[Vector], signs: _Doubles, start: _Doubles, tolerance: float, kept: Lesson
) -> Work[_Doubles]:
    """Dual coordinate descent (Hsieh et al. 2008) over a growing set of labels that matter."""
    weights = combine(vectors, (start * signs).tolist()) + kept.weights
    flat = weights.reshape(-1)
    bias = BIAS * (float(start @ signs) + sum(kept.amounts.values()))
    multipliers, sign_of = start.tolist(), signs.tolist()
    shuffle = np.random.default_rng(0).permutation
    spread: dict[int, tuple[NDArray[np.intp], Floats]] = {}

    def visit(places: Sequence[int]) -> Work[float]:
        """Solve for each label in turn. Gives how far the worst of them was off."""
        nonlocal bias
        worst = 0.0
        for count, place in enumerate(places):
            if place not in spread:
                spread[place] = _spread(vectors[place], sign_of[place])
            indices, values = spread[place]
            current = flat.take(indices, mode="wrap")
            old = multipliers[place]
            slope = float(current @ values) + sign_of[place] * bias - 1 + _RIDGE * old
            step = max(old - slope / (SQUARED_LENGTH + BIAS + _RIDGE), 0.0) - old
            if step:
                current += values * step
                flat[indices] = current
                bias += BIAS * step * sign_of[place]
                multipliers[place] = old + step
                worst = max(worst, abs(slope))
            if len(spread) > MOST_SPREAD:
                del spread[place]
            if count % 256 == 0:
                yield
        return worst

    def inside_margin(*, learning: bool) -> Work[list[int]]:
        """Labels with no multiplier that need one. Learning each as it is found hides others."""
        found = []
        idle = shuffle(np.flatnonzero(np.array(multipliers) == 0))
        for first in range(0, len(idle), 1000):
            batch = idle[first : first + 1000]
            margins = products(weights, [vectors[place] for place in batch]) + bias
            wrong = batch[signs[batch] * margins < 1 - tolerance].tolist()
            if learning:
                yield from visit(wrong)
            found += wrong
            yield
        return found

    goal = 0.3  # solving closely is wasted while labels are still joining
    joining = yield from inside_margin(learning=True)
    while True:
        working = np.union1d(np.flatnonzero(multipliers), joining).astype(np.intp)
        for place in spread.keys() - set(working.tolist()):
            del spread[place]
        while (yield from visit(shuffle(working).tolist())) > goal:
            pass
        joining = yield from inside_margin(learning=goal > 0.1)
        if not joining and goal == tolerance:
            return np.array(multipliers)
        goal = max(goal / 30, tolerance)


def _spread(vector: Vector, sign: float) -> tuple[NDArray[np.intp], Floats]:
    indices = np.concatenate(vector, dtype=np.intp)
    values = np.empty(len(indices), np.float32)
    start = 0
    for length, block in zip(LENGTHS, vector, strict=True):
        values[start : start + len(block)] = sign * length / len(block) ** 0.5
        start += len(block)
        indices[start:] += WIDTH
    return indices, values
