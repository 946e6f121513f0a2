"""What unlabelled mail has taught the filter, in a form that outlasts that mail.

The filter is a sum of messages, each times an amount. A message that is deleted keeps its amount,
so emptying Junk does not make the filter forget its spam. Only the sum is kept, and no text.
"""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from mailtriage.learn.features import Floats, Vector, combine

LEAST_HAM = 0.4  # of the amount of spam; a whole lesson has 0.8 or more
ROUNDING = 1e-6  # a weight below this is what a subtraction has left of a message


@dataclass(frozen=True, eq=False)
class Lesson:
    weights: Floats
    amounts: Mapping[str, float]  # by id; negative for ham
    was_sorted: bool = False  # whether few verdicts were wrong when it was last renewed

    @property
    def is_one_sided(self) -> bool:
        """Whether it has lost its ham. Without that, its spam would condemn all mail."""
        amounts = np.array([*self.amounts.values()])
        return bool(-amounts[amounts < 0].sum() < LEAST_HAM * amounts[amounts > 0].sum())

    def including(self, messages: Mapping[str, tuple[Vector, float]]) -> "Lesson":
        """Each is given with its amount, and is not part of the lesson yet."""
        amounts = {id: amount for id, (_, amount) in messages.items()}
        added = combine([vector for vector, _ in messages.values()], [*amounts.values()])
        return replace(self, weights=self.weights + added, amounts={**self.amounts, **amounts})

    def without(self, vectors: Mapping[str, Vector]) -> "Lesson":
        left = {id: amount for id, amount in self.amounts.items() if id not in vectors}
        if not left:
            return NO_LESSON
        weights = self.weights - combine([*vectors.values()], [self.amounts[id] for id in vectors])
        weights[np.abs(weights) < ROUNDING] = 0
        return replace(self, weights=weights, amounts=left)


NO_LESSON = Lesson(combine([], []), {})
