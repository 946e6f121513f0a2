"""A list of messages beside a preview of the one under the cursor."""

from typing import ClassVar, TypeVar

from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Container, Vertical
from textual.widgets import Footer, Static

from mailtriage.core.browser import Browser
from mailtriage.core.questions import Question
from mailtriage.ui.base import BACK, MOVEMENT, Caption, TriageScreen, bind
from mailtriage.ui.message_list import HEADINGS, MessageList
from mailtriage.ui.reader import Reader

T = TypeVar("T")


class PreviewScreen(TriageScreen[T]):
    HORIZONTAL_BREAKPOINTS = [(0, "-narrow"), (150, "-wide")]  # noqa: RUF012
    AUTO_FOCUS = "MessageList"
    BINDINGS: ClassVar[list[BindingType]] = [
        *MOVEMENT,
        *BACK,
        *bind("source", "targets", show=False),
        Binding("J,shift+down", "scroll_preview('page_down')", "Read on", key_display="J/K"),
        Binding("K,shift+up", "scroll_preview('page_up')", show=False),
    ]
    when_empty = ""

    def __init__(self) -> None:
        super().__init__()
        self.browser = Browser(self.triage.core)
        self.messages = MessageList(self.browser)
        self.reader = Reader(self.triage.group_keys)
        self.caption = Caption(id="caption")
        self.previewed: Question | None = None
        self._previewed_row: int | None = None
        self._mode = ""  # or "source" or "targets"

    def compose_top(self) -> ComposeResult:
        yield from ()

    def compose(self) -> ComposeResult:
        yield from self.compose_top()
        with Container(id="split"):
            yield Vertical(Static(HEADINGS, id="headings"), self.messages, id="listing")
            yield self.reader
        yield self.caption
        yield Footer(show_command_palette=False, compact=True)

    def was_seen(self) -> bool:
        self._follow_cursor()  # news of its last move may still be on the way
        return super().was_seen()

    def on_message_list_moved(self) -> None:
        self._follow_cursor()

    def _follow_cursor(self) -> None:
        if not self.previewed or self._previewed_row != self.messages.row:
            self._preview()

    def _preview(self) -> None:
        row = self._previewed_row = self.messages.row
        self.previewed = self.browser.question(row) if row else None
        if self.previewed:
            self.reader.show_message(self.previewed, self._mode)
        else:
            self.reader.show(
                [("muted", "It is no longer in the mailbox." if row else self.when_empty)]
            )

    def action_move(self, way: str) -> None:
        self.messages.move(way)

    def action_scroll_preview(self, way: str) -> None:
        self.reader.move(way)

    def action_source(self) -> None:
        self._toggle("source")

    def action_targets(self) -> None:
        self.reader.keep_place(lambda: self._toggle("targets"))

    def _toggle(self, mode: str) -> None:
        self._mode = "" if self._mode == mode else mode
        self._preview()
