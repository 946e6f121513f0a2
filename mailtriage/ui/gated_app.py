"""An app whose keys pass through the gate, and are held against what was painted."""

import asyncio
import math
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import TypeVar

from textual import events
from textual.message import Message
from textual.screen import Screen
from textual.widgets import Input

from mailtriage.ui.key_gate import STEPS, Ignored, KeyGate, KeyKind, Press
from mailtriage.ui.keys import kinds_of_keys
from mailtriage.ui.sight import Sight
from mailtriage.ui.terminal_app import TerminalApp

T = TypeVar("T")

NOTICE_SECONDS = 3
_MODIFIERS = ("left_", "right_", "iso_level", "caps_lock")  # some terminals report these alone
_COMMANDS_IN_A_BOX = ("enter", "ctrl+s", "ctrl+q", "ctrl+p")


class SearchBox(Input):
    """A text box in which enter changes nothing, so that text may hold it."""


class GatedScreen(Screen[T]):
    """What the gate must know of a screen."""

    can_label = False

    def after_paint(self) -> object:
        """Gives what can now be read, if anything."""
        return None


class KeysDue(Message):
    """A message, so that it is handled after every key that was read before it."""


def clock() -> float:
    """The time by which keys are stamped. Textual chooses its source for each system."""
    return Message().time


class GatedApp(TerminalApp[None]):
    def __init__(self, keys: Mapping[str, str]) -> None:
        super().__init__()
        self.keys = keys
        self.gate, self.sight = KeyGate(), Sight()
        self.key_time = -math.inf  # when the key that is being handled was read
        self.take_back: Callable[[], object] | None = None  # an action sets it: how to reverse it
        self._kinds = kinds_of_keys(keys)
        self._alarm: asyncio.TimerHandle | None = None
        self._noticed: dict[Ignored, float] = {}

    def on_mount(self) -> None:
        self.app_resume_signal.subscribe(
            self, lambda _: self.sight.painted(None, clock()), immediate=True
        )

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        if action == "suspend_process":  # the person's own use of its key comes first
            return not any("ctrl+z" in keys.split(",") for keys in self.keys.values())
        return True

    def post_display_hook(self) -> None:
        screen = self.screen if self.screen_stack else None
        self.sight.painted(
            screen.after_paint() if isinstance(screen, GatedScreen) else None, clock()
        )

    async def on_event(self, event: events.Event) -> None:
        if not isinstance(event, events.Key):
            await super().on_event(event)
        elif event.is_forwarded:  # no widget wanted it, so it is back for the bindings
            await self._handle_key(event)
        else:
            await self.take_keys([event], event.time)

    async def take_keys(self, keys: Sequence[events.Key], time: float) -> None:
        await self._pass_on(self.gate.release(time))
        presses = [
            Press(key.key, key.character, self._kind_of(key), time)
            for key in keys
            if not key.key.startswith(_MODIFIERS) or key.is_printable
        ]
        if not presses:
            return
        admission = self.gate.admit(presses)
        if admission.take_back and self.take_back:
            self.take_back()
            self.take_back = None
        await self._pass_on(admission.passed)
        if admission.ignored:
            self.say_ignored(admission.ignored)
        self._await_due_keys()

    async def on_keys_due(self, message: KeysDue) -> None:
        await self._pass_on(self.gate.release(message.time))
        self._await_due_keys()

    def say_ignored(self, why: Ignored) -> None:
        if clock() - self._noticed.get(why, -math.inf) > NOTICE_SECONDS - 1:
            self._noticed[why] = clock()
            self.notify(why.value, severity="warning", timeout=NOTICE_SECONDS)

    def _await_due_keys(self) -> None:
        if self._alarm:
            self._alarm.cancel()
        if (due := self.gate.due) is not None:
            loop = asyncio.get_running_loop()
            self._alarm = loop.call_later(due - clock(), lambda: self.post_message(KeysDue()))

    def _kind_of(self, key: events.Key) -> KeyKind:
        # Textual calls `/` slash, where the key table has the character.
        kind = self._kinds.get(key.key) or self._kinds.get(key.character or "", KeyKind.OTHER)
        if isinstance(self.focused, Input):
            if key.is_printable or (key.key == "enter" and isinstance(self.focused, SearchBox)):
                return KeyKind.TYPED
            if key.key in _COMMANDS_IN_A_BOX:
                return KeyKind.OTHER
            return KeyKind.MOVE if key.key == "tab" else KeyKind.CONTROL
        # Where nothing is labelled, the same letter may confirm something that cannot be undone.
        can_label = isinstance(self.screen, GatedScreen) and self.screen.can_label
        return KeyKind.OTHER if kind in STEPS and not can_label else kind

    async def _pass_on(self, presses: Sequence[Press]) -> None:
        for press in presses:
            if press.kind is KeyKind.TYPED and not isinstance(self.focused, Input):
                continue
            if press.kind in STEPS:
                self.take_back = None
            elif press.kind is KeyKind.OPEN:
                self.take_back = partial(self._close_screens_above, len(self.screen_stack))
            key = events.Key(press.key, press.character)
            key.time = press.time
            await self._handle_key(key)

    async def _handle_key(self, key: events.Key) -> None:
        self.key_time = key.time
        await super().on_event(key)

    def _close_screens_above(self, depth: int) -> None:
        while len(self.screen_stack) > depth:
            self.pop_screen()
