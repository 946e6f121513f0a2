"""Telling a held key from a pressed one, which terminals do not say."""

import math
from enum import Enum, auto

REPEAT_GAP = 0.1  # seconds: slower than any default repeat, quicker than reading a message
FIRST_REPEAT = (0.18, 0.7)  # the range of default delays before a held key starts to repeat


class Stroke(Enum):
    PRESSED = auto()
    REPEATED = auto()
    # The first repeat looks like a press. Only the second shows that it was not one.
    LAST_WAS_REPEAT = auto()


class HeldKey:
    def __init__(self) -> None:
        self.stroke = Stroke.PRESSED
        self._key, self._time, self._gap = "", 0.0, math.inf

    def note(self, key: str, time: float) -> None:
        gap = time - self._time if key == self._key else math.inf
        if gap > REPEAT_GAP:
            self.stroke = Stroke.PRESSED
        elif FIRST_REPEAT[0] <= self._gap <= FIRST_REPEAT[1]:
            self.stroke = Stroke.LAST_WAS_REPEAT
        else:
            self.stroke = Stroke.REPEATED
        self._key, self._time, self._gap = key, time, gap
