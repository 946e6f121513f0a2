"""Which keys a person meant, going by when they arrived. It needs no terminal and no clock.

A burst of labelling and moving keys is a stalled link: its first labelling key counts. A burst
with other keys in it is pasted text, and does nothing outside a text box. So is one that both
labels and undoes, as `hush` would.

Text may begin with a lone key. So a labelling key, which must be quick, acts at once and is taken
back if text follows. A key that is harder to take back waits to see.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from enum import Enum, StrEnum, auto
from typing import NamedTuple

from mailtriage.ui.held_key import HeldKey, Stroke

BURST_GAP = 0.05  # seconds; fingers do not keep up a quicker pace
LULL = 0.14  # ends a text; under 0.15, after which a lone key must count
SLOWEST_PIECE = 1.0  # several keys at once, this soon after text, are more of it


class KeyKind(Enum):
    LABEL = auto()  # also skip
    UNDO = auto()  # also redo
    MOVE = auto()  # changes only what is in view
    CONTROL = auto()  # no text holds it: arrows, escape, ctrl+c
    TYPED = auto()  # goes into a text box
    OPEN = auto()  # opens a screen
    OTHER = auto()  # quits, confirms, or means nothing here


STEPS = frozenset({KeyKind.LABEL, KeyKind.UNDO})  # the kinds that change the labels
_WAITS = {KeyKind.OPEN: BURST_GAP, KeyKind.OTHER: LULL}
_SIGNS_OF_TEXT = (KeyKind.TYPED, KeyKind.OPEN, KeyKind.OTHER)


class Press(NamedTuple):
    key: str
    character: str | None
    kind: KeyKind
    time: float  # when it was read from the terminal


class Ignored(StrEnum):
    EARLY = "Keys were ignored: they came before this was on the screen."
    TOGETHER = "Keys were ignored: they came too close together."
    HELD = "The key was held down, so its repeats were ignored."
    TEXT = "Keys were ignored: they looked like pasted text."


@dataclass
class Admission:
    passed: list[Press] = field(default_factory=list)
    take_back: bool = False  # what the last labelling or opening key did
    ignored: Ignored | None = None


class KeyGate:
    def __init__(self) -> None:
        self.held_key = HeldKey()
        self._waiting: list[tuple[float, Press]] = []  # each with the time when it is due
        self._last_key = self._last_text = self._revocable_until = -math.inf
        self._signs: set[str] = set()  # of text, in this burst
        self._kinds: set[KeyKind] = set()  # in this burst
        self._has_labelled = False

    @property
    def due(self) -> float | None:
        """When to call `release`."""
        return self._waiting[0][0] if self._waiting else None

    def admit(self, presses: Sequence[Press]) -> Admission:
        """Decide on keys that were read at once. Call `release` for their time first."""
        now = presses[0].time
        if now - self._last_key > BURST_GAP:
            self._signs, self._kinds, self._has_labelled = set(), set(), False
        else:
            self._put_off(now)
        self._last_key = now
        if self._is_text(presses):
            return self._refuse_text(presses)
        admission = Admission()
        batch = len(presses) if len({press.key for press in presses}) == 1 else 1
        for press in presses:
            self._admit_key(press, self.held_key.note(press.key, press.time, batch), admission)
        admission.passed = self.release(now)
        return admission

    def release(self, now: float) -> list[Press]:
        """The keys that have waited long enough, in their order."""
        passed = []
        while self._waiting and self._waiting[0][0] <= now:
            _, press = self._waiting.pop(0)
            passed.append(press)
            if press.kind in STEPS or press.kind is KeyKind.OPEN:
                self._revocable_until = press.time + LULL
        return passed

    def _is_text(self, presses: Sequence[Press]) -> bool:
        signs = {press.key for press in presses if press.kind in _SIGNS_OF_TEXT}
        self._signs |= signs
        self._kinds |= {press.kind for press in presses}
        since_text = presses[0].time - self._last_text
        if since_text < LULL or len(self._signs) > 1 or self._kinds >= STEPS:
            return True
        return len(presses) > 1 and (bool(signs) or since_text < SLOWEST_PIECE)

    def _refuse_text(self, presses: Sequence[Press]) -> Admission:
        now = self._last_text = presses[0].time
        admission = Admission(
            [press for press in presses if press.kind in (KeyKind.CONTROL, KeyKind.TYPED)]
        )
        if self._waiting or len(admission.passed) < len(presses):
            admission.ignored = Ignored.TEXT
            admission.take_back = self._revoke(now)
        return admission

    def _admit_key(self, press: Press, stroke: Stroke, admission: Admission) -> None:
        if press.kind in (KeyKind.MOVE, KeyKind.CONTROL, KeyKind.TYPED):
            self._waiting.append((press.time, press))
        elif stroke is Stroke.PRESS_WAS_REPEAT:
            admission.ignored, admission.take_back = (
                Ignored.HELD,
                self._revoke(self.held_key.pressed_at),
            )
        elif stroke is Stroke.REPEATED:
            self._put_off(press.time)
            admission.ignored = Ignored.HELD if self.held_key.is_held else Ignored.TOGETHER
        elif press.kind in STEPS and self._has_labelled:
            admission.ignored = Ignored.TOGETHER
        else:
            self._has_labelled |= press.kind in STEPS
            self._waiting.append((press.time + _WAITS.get(press.kind, 0), press))

    def _put_off(self, now: float) -> None:
        """Keys are still coming, so it is too soon to say what the earlier ones were."""
        self._waiting = [(max(due, now + LULL), press) for due, press in self._waiting]
        if now <= self._revocable_until:
            self._revocable_until = now + LULL

    def _revoke(self, now: float) -> bool:
        """Drop the waiting keys. Gives whether the last one that acted belongs with them."""
        until, self._revocable_until = self._revocable_until, -math.inf
        self._waiting.clear()
        return now <= until
