"""A message on the screen. Lines are wrapped only as they come into view, so size costs nothing."""

import math
import re
import time
from collections.abc import Iterator, Mapping, Sequence
from typing import ClassVar

from rich.cells import cell_len
from rich.segment import Segment
from rich.text import Text
from textual.geometry import Size
from textual.scroll_view import ScrollView
from textual.strip import Strip

from mailtriage.core.questions import Question
from mailtriage.learn.clues import PUNCTUATION
from mailtriage.ui.keys import lines_moved

LONGEST_RUN = 2000  # characters wrapped at once
SMALLEST = Size(20, 3)  # with less room, not even the subject and sender can be read
_TARGET = re.compile(r"(<[a-z]+:[^ >]*>?)")
_WORDS = re.compile(r"(\s+)")

Line = tuple[str, str]  # the name of a style, and the text


def local_time(moment: int | None, pattern: str = "%a %d %b %Y, %H:%M") -> str:
    return time.strftime(pattern, time.localtime(moment)) if moment else "No date"


def heading(question: Question, group_keys: str) -> list[Line]:
    view, body = question.view, question.view.body
    sender = f"{view.name} <{view.address}>" if view.name and view.address else view.name
    to = view.recipients if len(view.recipients) <= 66 else view.recipients[:65] + "…"
    files = ", ".join(item.name or item.kind for item in body.attachments[:12])
    more = f" and {len(body.attachments) - 12} more" if len(body.attachments) > 12 else ""
    lines = [
        ("subject", view.subject or "(no subject)"),
        ("field", f"From    {sender or view.address or '(no sender)'}"),
        ("field", f"To      {to}" if to else ""),
        (
            "field",
            f"Date    {local_time(view.received)}  ·  {question.filed.folder or 'stored copy'}",
        ),
        ("field", f"Files   {files}{more}" if files else ""),
        *(("warning", f"! {warning}") for warning in (*view.warnings, *body.notices)),
        ("good", "✓ You have written to this sender" if question.written_to else ""),
    ]
    if count := question.lookalikes:
        plural = "s" if count > 1 else ""
        lines.append(("note", f"≈ Campaign: {count} look-alike{plural}. {group_keys} labels all"))
    return [(style, text) for style, text in lines if text]


class Reader(ScrollView, can_focus=False):
    COMPONENT_CLASSES: ClassVar[set[str]] = {
        f"reader--{name}" for name in ("subject", "muted", "warning", "good", "note", "spam", "ham")
    }

    def __init__(self, group_keys: str) -> None:
        super().__init__()
        self._group_keys = group_keys
        self._source: Sequence[Line] = []
        self._marks: Mapping[str, str] = {}
        self._wrapped: list[Line] = []
        self._rest: Iterator[Line] = iter(())
        self._width = 0
        self.showing: object = None  # a message's id, or else the lines
        self.drawn: object = None  # what it was showing when last asked for a line

    @property
    def is_readable(self) -> bool:
        width, height = self.size
        return width >= SMALLEST.width and height >= SMALLEST.height

    def show_message(
        self, question: Question, *, source: bool = False, marks: Mapping[str, str] | None = None
    ) -> None:
        """`marks` gives the style of each word to highlight."""
        text = question.view.source_text if source else question.view.body.text
        top = [] if source else [*heading(question, self._group_keys), ("rule", "")]
        body = [("", line) for line in text.split("\n")] if text else [("muted", "(no text)")]
        self.show([*top, *body], marks)
        self.showing = question.id

    def show(self, lines: Sequence[Line], marks: Mapping[str, str] | None = None) -> None:
        self._source, self._marks = lines, marks or {}
        self.showing = lines
        self._rewrap()
        if self.scroll_y:
            self.scroll_to(y=0, animate=False, immediate=True)

    def move(self, way: str) -> None:
        place = self.scroll_offset.y + lines_moved(way, self.size.height)
        self._wrap_to(place + self.size.height)
        self.scroll_to(y=place, animate=False, immediate=True, force=True)

    def on_resize(self) -> None:
        if self._width != self.scrollable_content_region.width - 1:
            self._rewrap()

    def render_line(self, y: int) -> Strip:
        self.drawn = self.showing
        place = self.scroll_offset.y + y
        self._wrap_to(place)
        kind, text = self._wrapped[place] if place < len(self._wrapped) else ("", "")
        base = self.rich_style
        segments = [
            Segment(piece, self.get_component_rich_style(f"reader--{name}") if name else base)
            for name, piece in self._pieces(kind, text)
        ]
        return Strip(segments).adjust_cell_length(self._width + 1, base)

    def _pieces(self, kind: str, text: str) -> list[Line]:
        if kind == "field":
            return [("muted", text[:8]), ("", text[8:])]
        if kind == "rule":
            return [("muted", "─" * self._width)]
        if self._marks and kind in ("", "subject"):
            words = _WORDS.split(text)
            return [
                (self._marks.get(word.lower().strip(PUNCTUATION), kind), word) for word in words
            ]
        if kind or text.startswith(">"):
            return [(kind or "muted", text)]
        return [("muted" if at % 2 else "", piece) for at, piece in enumerate(_TARGET.split(text))]

    def _rewrap(self) -> None:
        self._width = max(self.scrollable_content_region.width - 1, 10)
        self._wrapped, self._rest = [], self._wrap_all()
        guess = sum(math.ceil(len(text) / self._width) or 1 for _, text in self._source[:5000])
        self._set_height(guess + len(self._source[5000:]))
        self._wrap_to(self.size.height)
        self.refresh()

    def _wrap_to(self, place: int) -> None:
        while len(self._wrapped) <= place + 1:
            if (line := next(self._rest, None)) is None:
                self._set_height(len(self._wrapped))
                return
            self._wrapped.append(line)
        self._set_height(max(self.virtual_size.height, len(self._wrapped)))

    def _set_height(self, height: int) -> None:
        """Not by plain assignment, which lays the whole screen out again."""
        if height != self.virtual_size.height:
            self.set_reactive(Reader.virtual_size, Size(self._width, height))
            self._refresh_scrollbars()
            self.vertical_scrollbar.window_virtual_size = height

    def _wrap_all(self) -> Iterator[Line]:
        for kind, whole in self._source:
            line = whole.expandtabs(4)
            if cell_len(line[: LONGEST_RUN + 1]) <= self._width or kind == "clipped":
                yield kind.removeprefix("clipped"), line
                continue
            for start in range(0, len(line), LONGEST_RUN):
                hang = 8 if kind == "field" else 0  # a long value stays clear of the labels
                run = Text(line[start + hang : start + LONGEST_RUN])
                for at, piece in enumerate(run.wrap(self.app.console, self._width - hang)):
                    yield kind, (" " * hang if at else line[:hang]) + piece.plain
