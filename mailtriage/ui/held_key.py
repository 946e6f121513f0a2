"""Telling a held key from a pressed one, which terminals do not say."""

import math
from enum import Enum, auto

REPEAT_GAP = 0.14  # seconds; under 0.15, after which a lone key must count
QUICKEST_REPEAT = 0.005  # closer keys were delivered together, and say nothing of a hold
SHORTEST_DELAY = 0.25  # of the default delays before a held key starts to repeat
LONGEST_DELAY = 0.7
SILENCE = 1.0  # ends a hold: the longest delay, and a link's usual stall on top
REPEATS_IN_A_HOLD = 3  # fewer may be a bouncing finger
REPEATS_TO_RESUME = 1  # after a pause in a hold, less proof is needed


class Stroke(Enum):
    PRESSED = auto()
    REPEATED = auto()
    # The first repeat looks like a press. Only those that follow show that it was not one.
    PRESS_WAS_REPEAT = auto()


class HeldKey:
    def __init__(self) -> None:
        self.pressed_at = -math.inf  # the last stroke that was taken for a press
        self._key, self._time = "", -math.inf
        self._repeats = 0  # since that press
        self._repeats_to_disprove = math.inf  # this many show that it was itself a repeat

    @property
    def is_held(self) -> bool:
        return self._repeats >= min(REPEATS_IN_A_HOLD, self._repeats_to_disprove)

    def note(self, key: str, time: float, batch: int = 1) -> Stroke:
        """`batch` is how many of this key were read at once, with no other key among them."""
        gap = time - self._time if key == self._key else math.inf
        self._key, self._time = key, time
        if gap <= REPEAT_GAP:
            is_telling = gap >= QUICKEST_REPEAT or self._repeats_to_disprove == REPEATS_TO_RESUME
            return self._repeat(1 if is_telling else 0)
        # An uneven link saves repeats up. The longer it stalls, the more of them it delivers.
        if batch > 1 and gap <= max(SILENCE, batch * REPEAT_GAP):
            if gap >= SHORTEST_DELAY:  # the hold may have begun with the last press
                self._repeats_to_disprove = math.inf
            return self._repeat(batch)
        return self._press(time, gap)

    def _press(self, time: float, gap: float) -> Stroke:
        if self.is_held and gap <= SILENCE:  # perhaps only a pause in the hold
            self._repeats_to_disprove = REPEATS_TO_RESUME
        elif gap <= LONGEST_DELAY:
            self._repeats_to_disprove = REPEATS_IN_A_HOLD
        else:
            self._repeats_to_disprove = math.inf
        self.pressed_at, self._repeats = time, 0
        return Stroke.PRESSED

    def _repeat(self, count: int) -> Stroke:
        before = self._repeats
        self._repeats += count
        if before < self._repeats_to_disprove <= self._repeats:
            return Stroke.PRESS_WAS_REPEAT
        return Stroke.REPEATED
