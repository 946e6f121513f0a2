"""Telling a held key from a pressed one, which terminals do not say."""

import math
from enum import Enum, auto

REPEAT_GAP = 0.1  # seconds: slower than any default repeat, quicker than reading a message
QUICKEST_REPEAT = 0.005  # closer keys were delivered together, and say nothing of a hold
LONGEST_DELAY = 0.7  # of the default delays before a held key starts to repeat
REPEATS_IN_A_HOLD = 3  # fewer may be a bouncing finger


class Stroke(Enum):
    PRESSED = auto()
    REPEATED = auto()
    # The first repeat looks like a press. Only those that follow show that it was not one.
    PRESS_WAS_REPEAT = auto()


class HeldKey:
    def __init__(self) -> None:
        self.stroke = Stroke.PRESSED
        self._key, self._time = "", -math.inf
        self._delay = math.inf  # before the last press, since the same key
        self._repeats = 0

    def note(self, key: str, time: float) -> Stroke:
        gap = time - self._time if key == self._key else math.inf
        self._key, self._time = key, time
        if gap > REPEAT_GAP:
            self._delay, self._repeats = gap, 0
            self.stroke = Stroke.PRESSED
            return self.stroke
        self.stroke = Stroke.REPEATED
        if gap >= QUICKEST_REPEAT:
            self._repeats += 1
            if self._repeats == REPEATS_IN_A_HOLD and self._delay <= LONGEST_DELAY:
                self.stroke = Stroke.PRESS_WAS_REPEAT
        return self.stroke
