"""A list of any length, with a cursor and marks. Only the lines in view are ever made."""

from collections.abc import Sequence
from typing import ClassVar, NamedTuple

import numpy as np
from rich.cells import cell_len, set_cell_size
from rich.segment import Segment
from textual import events
from textual.geometry import Region, Size
from textual.message import Message
from textual.scroll_view import ScrollView
from textual.strip import Strip

from mailtriage.core.pool import no_rows
from mailtriage.learn.features import Rows
from mailtriage.ui.keys import lines_moved

LEAD_WIDTH = 3  # columns for the cursor and the mark

Cell = tuple[str, str]  # the name of a style, and the text


class Heading(NamedTuple):
    name: str
    width: int
    is_number: bool = False


class CursorList(ScrollView):
    """Its items are numbers, which a child turns into cells. The top line holds the headings."""

    COMPONENT_CLASSES: ClassVar[set[str]] = {
        f"list--{name}" for name in ("cursor", "headings", "marked", "spam", "ham", "muted")
    }

    class Moved(Message):
        """The cursor, the marks or the items have changed."""

    def __init__(self) -> None:
        super().__init__()
        self.items, self.cursor = no_rows(), 0
        self.marks: set[int] = set()
        self.mark_sign = "x"
        self.sorted_by, self.is_reversed = "", False
        self._anchor = 0  # where a range of marks starts

    def headings(self, width: int) -> Sequence[Heading]:
        """Their widths, with a space after each, add up to this one."""
        raise NotImplementedError

    def cells(self, place: int) -> dict[str, Cell]:
        """By heading."""
        raise NotImplementedError

    @property
    def item(self) -> int | None:
        return int(self.items[self.cursor]) if len(self.items) else None

    @property
    def marked(self) -> Rows:
        """In the order shown."""
        return np.compress(np.isin(self.items, [*self.marks]), self.items)

    def set_items(self, items: Rows, *, keep_place: bool = False) -> None:
        """A mark on what is no longer listed is dropped, so that no key acts on it unseen."""
        places = np.flatnonzero(items == self.item) if keep_place and self.cursor else no_rows()
        self.items, self.virtual_size = items, Size(0, len(items) + 1)
        if self.marks:
            self.marks = set(self.marked.tolist())
        self.go(int(places[0]) if len(places) else self.cursor if keep_place else 0)
        self._anchor = self.cursor

    def go(self, place: int) -> None:
        self.cursor = max(min(place, len(self.items) - 1), 0)
        with_headings = Region(0, self.cursor, 1, 2)
        self.scroll_to_region(with_headings, animate=False, immediate=True, force=True)
        self.refresh()
        self.post_message(self.Moved())

    def move(self, way: str) -> None:
        self.go(self.cursor + lines_moved(way, self.size.height))

    def mark_one(self) -> None:
        if self.item is not None:
            self.marks ^= {self.item}
            self._anchor = self.cursor
            self.move("down")

    def mark_range(self) -> None:
        """From the last one that was marked to the cursor."""
        first, last = sorted((self._anchor, self.cursor))
        self.marks.update(self.items[first : last + 1].tolist())
        self.go(self.cursor)

    def mark_all(self) -> None:
        """Or none, if all are marked."""
        self.marks = set() if len(self.marks) == len(self.items) else set(self.items.tolist())
        self.go(self.cursor)

    def on_click(self, event: events.Click) -> None:
        if (offset := event.get_content_offset(self)) and offset.y:
            self.go(self.scroll_offset.y + offset.y - 1)

    def render_line(self, y: int) -> Strip:
        place, width = self.scroll_offset.y + y - 1, self.scrollable_content_region.width
        if y and place >= len(self.items):
            return Strip.blank(width, self.rich_style)
        headings = self.headings(width - LEAD_WIDTH)
        if y == 0:
            sign = {self.sorted_by: "↑" if self.is_reversed else "↓"}
            cells = {name: ("", name + sign.get(name, "")) for name, *_ in headings}
            lead, line_style = "", "headings"
        else:
            cells, is_marked = self.cells(place), int(self.items[place]) in self.marks
            lead = f"{'>' if place == self.cursor else ' '}{self.mark_sign if is_marked else ''}"
            line_style = "cursor" if place == self.cursor else "marked" if is_marked else ""
        segments = [self._segment(lead.ljust(LEAD_WIDTH), line_style)]
        for heading in headings:
            style, text = cells.get(heading.name, ("", ""))
            segments.append(self._segment(_fitted(text, heading) + " ", line_style or style))
        return Strip(segments).adjust_cell_length(width, segments[-1].style)

    def _segment(self, text: str, style: str) -> Segment:
        if not style:
            return Segment(text, self.rich_style)
        return Segment(text, self.get_component_rich_style(f"list--{style}"))


def _fitted(text: str, heading: Heading) -> str:
    width = max(heading.width, 1)
    if cell_len(text) > width:
        return set_cell_size(text, width - 1) + "…"
    return text.rjust(width) if heading.is_number else set_cell_size(text, width)
