"""What the app and the first-run chooser share: their dealings with the terminal."""

import sys
from collections.abc import Sequence
from typing import ClassVar, TypeVar

from textual import events
from textual.app import App
from textual.binding import Binding, BindingType
from textual.driver import Driver

from mailtriage.ui.keys_read import KeysRead

T = TypeVar("T")


class TerminalApp(App[T]):
    TITLE = "mailtriage"
    CSS_PATH = "app.tcss"
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("ctrl+z", "suspend_process", show=False, priority=True)
    ]

    def get_driver_class(self) -> type[Driver]:
        if sys.platform == "win32":
            return super().get_driver_class()
        from mailtriage.ui.posix_driver import PosixDriver

        return PosixDriver

    async def on_keys_read(self, read: KeysRead) -> None:
        await self.take_keys(read.keys, read.time)

    async def take_keys(self, keys: Sequence[events.Key], time: float) -> None:
        for key in keys:
            await self.on_event(key)

    def on_mount(self) -> None:
        self.app_resume_signal.subscribe(self, lambda _: self.refresh(layout=True))
