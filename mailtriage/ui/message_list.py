"""A list of any number of messages. Only the lines in view are ever read or scored."""

from collections.abc import Collection
from typing import ClassVar

from rich.cells import set_cell_size
from rich.segment import Segment
from textual import events
from textual.geometry import Region, Size
from textual.message import Message
from textual.scroll_view import ScrollView
from textual.strip import Strip

from mailtriage.core.browser import Browser
from mailtriage.core.judging import Judged
from mailtriage.core.pool import no_rows
from mailtriage.learn.features import Rows
from mailtriage.ui.keys import lines_moved
from mailtriage.ui.message_text import local_time

HEADINGS = f" {'Label':<6}{'Verdict':<8}{'Score':<6}{'Date':<11}From and subject"


class MessageList(ScrollView):
    COMPONENT_CLASSES: ClassVar[set[str]] = {
        "list--cursor",
        "list--spam",
        "list--ham",
        "list--muted",
    }

    class Moved(Message):
        pass

    def __init__(self, browser: Browser) -> None:
        super().__init__()
        self.browser = browser
        self.rows, self.cursor = no_rows(), 0
        self.struck: Collection[int] = ()  # rows shown as left out
        self._judged: dict[int, Judged | None] = {}

    @property
    def row(self) -> int | None:
        return int(self.rows[self.cursor]) if len(self.rows) else None

    def set_rows(self, rows: Rows, *, keep_place: bool = False) -> None:
        self.rows = rows
        self.virtual_size = Size(0, len(rows))
        self.go(self.cursor if keep_place else 0)

    def judge_again(self) -> None:
        self._judged.clear()
        self.refresh()

    def move(self, way: str) -> None:
        self.go(self.cursor + lines_moved(way, self.size.height))

    def on_click(self, event: events.Click) -> None:
        if offset := event.get_content_offset(self):
            self.go(self.scroll_offset.y + offset.y)

    def render_line(self, y: int) -> Strip:
        place, width = self.scroll_offset.y + y, self.scrollable_content_region.width
        if place >= len(self.rows):
            return Strip.blank(width, self.rich_style)
        row = int(self.rows[place])
        if row not in self._judged:
            page = self.rows[place : place + self.size.height].tolist()
            self._judged |= dict.fromkeys(page) | self.browser.judged(page)
        cells = self._cells(self._judged[row], row, width)
        pointer = ("", ">" if place == self.cursor else " ")
        segments = [
            Segment(
                text, self.get_component_rich_style(f"list--{name}") if name else self.rich_style
            )
            for style, text in (pointer, *cells)
            for name in ["cursor" if place == self.cursor else style]
        ]
        return Strip(segments).adjust_cell_length(width, segments[-1].style)

    def _cells(self, judged: Judged | None, row: int, width: int) -> list[tuple[str, str]]:
        if not judged:
            return [("muted", "(no longer in the mailbox)")]
        now, summary = self.browser.snapshot, judged.summary
        label = judged.entry.label if judged.entry else None
        verdict = now.cutoffs.verdict(judged.margin) if now.filter else ""
        note = label or ("skip" if now.decisions.is_decided(summary.id) else "")
        if row in self.struck:
            note = "out"
        sender = summary.sender.rpartition("<")[0].strip('" ') or summary.sender
        return [
            (label or "muted", f"{note:<6}"),
            (verdict if verdict in ("spam", "ham") else "muted", f"{verdict:<8}"),
            ("muted", " " * 6 if judged.score is None else f"{judged.score:<6.2f}"),
            ("muted", f"{local_time(summary.received, '%Y-%m-%d'):<11}"),
            ("", set_cell_size(sender, min(max(width // 5, 12), 28)) + "  "),
            ("muted" if row in self.struck else "", summary.subject or "(no subject)"),
        ]

    def go(self, place: int) -> None:
        self.cursor = max(min(place, len(self.rows) - 1), 0)
        self.scroll_to_region(
            Region(0, self.cursor, 1, 1), animate=False, immediate=True, force=True
        )
        self.refresh()
        self.post_message(self.Moved())
