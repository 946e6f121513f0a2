"""Text with the layout that a terminal can show: headings, emphasis, lists, quotes and links."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from operator import attrgetter
from typing import NamedTuple

from mailtriage.mail.links import shortened

# What a span looks like. They are plain numbers, because an enum is slow to combine.
BOLD, ITALIC, STRUCK, IMAGE = 1, 2, 4, 8

_URL = re.compile(r"(https?://[^\s<>\"]*[^\s<>\".,;:!?)\]'])", re.IGNORECASE)
_QUOTE_MARKS = re.compile(r"(?:> ?)*")


class Span(NamedTuple):
    text: str
    style: int = 0
    link: str = ""


class Line(NamedTuple):
    """A paragraph, or what stands before a line break. With no spans, it is a gap."""

    spans: Sequence[Span] = ()
    quote_depth: int = 0
    marker: str = ""  # a list item's indent, and its bullet or number
    is_heading: bool = False

    def runs(self) -> Iterator[tuple[str, list[Span]]]:
        """Each link's target with its spans. What lies between links has an empty target."""
        for link, spans in groupby(self.spans, attrgetter("link")):
            yield link, list(spans)


class Link(NamedTuple):
    text: str
    target: str


def as_text(lines: Iterable[Line]) -> str:
    """A link reads `its text <its target>`, and a quoted line starts with `> `."""
    rows = []
    for spans, quote_depth, marker, _ in lines:
        pieces, link, start = ["> " * quote_depth, marker], "", 0
        for text, _, target in (*spans, ("", 0, "")):
            if target != link:
                if link and "".join(pieces[start:]).strip() != link:
                    pieces.append(f" <{shortened(link)}>")
                link, start = target, len(pieces)
            pieces.append(text)
        rows.append("".join(pieces).rstrip())
    return "\n".join(rows)


def links_in(lines: Iterable[Line]) -> Iterator[Link]:
    for line in lines:
        for target, spans in line.runs():
            if target:
                yield Link("".join(span.text for span in spans).strip(), target)


def urls_in(text: str) -> list[str]:
    return _URL.findall(text) if "://" in text else []


def plain_lines(text: str) -> Iterator[Line]:
    """Plain text has quotes and links too."""
    for row in text.split("\n"):
        marks = _QUOTE_MARKS.match(row)
        assert marks
        pieces = _URL.split(row[marks.end() :].expandtabs(4))
        spans = [Span(piece, link=piece if at % 2 else "") for at, piece in enumerate(pieces)]
        yield Line([span for span in spans if span.text], marks[0].count(">"))
