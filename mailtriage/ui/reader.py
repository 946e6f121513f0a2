"""A message on the screen. Lines are wrapped only as they come into view, so size costs nothing."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from itertools import chain
from typing import ClassVar

from rich.segment import Segment
from rich.style import Style
from textual.geometry import Size
from textual.scroll_view import ScrollView
from textual.strip import Strip

from mailtriage.core.questions import Question
from mailtriage.learn.clues import PUNCTUATION
from mailtriage.ui.keys import lines_moved
from mailtriage.ui.message_text import paragraphs_of
from mailtriage.ui.paragraphs import Paragraph, Piece, Row, rows_of

SMALLEST = Size(20, 3)  # with less room, not even the subject and sender can be read

_WORDS = re.compile(r"(\s+)")
_THEMED = ("subject", "muted", "warning", "good", "note", "spam", "ham", "link", "heading")
_EMPHASIS = {"bold": Style(bold=True), "italic": Style(italic=True), "struck": Style(strike=True)}

Line = tuple[str, str]  # the name of a style, and the text


class Reader(ScrollView, can_focus=False):
    COMPONENT_CLASSES: ClassVar[set[str]] = {f"reader--{name}" for name in _THEMED}

    def __init__(self) -> None:
        super().__init__()
        self._paragraphs: Callable[[], Iterator[Paragraph]] = partial(iter, ())
        self._least_height = 0  # a guess for the scroll bar, until all is wrapped
        self._marks: Mapping[str, str] = {}
        self._wrapped: list[Row] = []
        self._rest: Iterator[Row] = iter(())
        self._width = 0
        self.showing: object = None  # a message's id, or else the lines
        self.drawn: object = None  # what it was showing when last asked for a line

    @property
    def is_readable(self) -> bool:
        width, height = self.size
        return width >= SMALLEST.width and height >= SMALLEST.height

    def show_message(
        self,
        question: Question,
        heading: Sequence[Paragraph],
        mode: str,
        marks: Mapping[str, str] | None,
    ) -> None:
        """The mode may be `source` or `targets`. `marks` gives the style of words to highlight."""
        if mode == "source":
            self.show([("", line) for line in question.view.source_text.split("\n")])
            self.showing = question.id
            return

        def paragraphs() -> Iterator[Paragraph]:
            yield from heading
            yield Paragraph([("muted", "─" * self._width)])
            yield from paragraphs_of(question.view.body, with_targets=mode == "targets")

        self._replace(paragraphs, question.view.body.line_count, marks)
        self.showing = question.id

    def show(self, lines: Sequence[Line]) -> None:
        self._replace(lambda: (Paragraph([line]) for line in lines), len(lines), None)
        self.showing = lines

    def _replace(
        self,
        paragraphs: Callable[[], Iterator[Paragraph]],
        count: int,
        marks: Mapping[str, str] | None,
    ) -> None:
        self._paragraphs, self._least_height, self._marks = paragraphs, count, marks or {}
        self._rewrap()
        if self.scroll_y:
            self.scroll_to(y=0, animate=False, immediate=True)

    def keep_place(self, change: Callable[[], object]) -> None:
        """Show something else, without going back to the top."""
        place = self.scroll_offset.y
        change()
        self._scroll_to_row(place)

    def move(self, way: str) -> None:
        self._scroll_to_row(self.scroll_offset.y + lines_moved(way, self.size.height))

    def _scroll_to_row(self, place: int) -> None:
        self._wrap_to(place + 2 * self.size.height)
        self.scroll_to(y=place, animate=False, immediate=True, force=True)

    def on_resize(self) -> None:
        if self._width != self.scrollable_content_region.width - 1:
            self._rewrap()

    def render_line(self, y: int) -> Strip:
        self.drawn = self.showing
        place = self.scroll_offset.y + y
        self._wrap_to(place)
        row = self._wrapped[place] if place < len(self._wrapped) else []
        segments = [Segment(text, self._style(names)) for names, text in self._marked(row) if text]
        return Strip(segments).adjust_cell_length(self._width + 1, self.rich_style)

    def _marked(self, row: Row) -> Iterator[Piece]:
        for names, text in row:
            if not self._marks or names in ("muted", "warning", "note"):
                yield names, text
                continue
            for word in _WORDS.split(text):
                yield self._marks.get(word.lower().strip(PUNCTUATION), names), word

    def _style(self, names: str) -> Style:
        style = self.rich_style
        for name in names.split():
            style += _EMPHASIS.get(name) or self.get_component_rich_style(f"reader--{name}")
        return style

    def _rewrap(self) -> None:
        self._width = width = max(self.scrollable_content_region.width - 1, 10)
        rows = (rows_of(paragraph, width, self.app.console) for paragraph in self._paragraphs())
        self._wrapped, self._rest = [], chain.from_iterable(rows)
        self._set_height(self._least_height)
        # A page ahead, so that the scroll bar shows that there is more.
        self._wrap_to(2 * self.size.height)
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
