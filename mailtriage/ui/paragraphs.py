"""Styled text for the reader, and wrapping it to a width."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from rich.cells import cell_len
from rich.console import Console
from rich.text import Text

LONGEST_RUN = 2000  # characters wrapped at once

Piece = tuple[str, str]  # names of styles, with spaces between them, and the text
Row = Sequence[Piece]  # one line of the screen


class Paragraph(NamedTuple):
    pieces: Sequence[Piece]
    lead: str = ""  # before its first row: a label, a bullet, or a quote's bars
    hang: str = ""  # before its other rows
    is_clipped: bool = False  # then it has one row, however long it is


def rows_of(paragraph: Paragraph, width: int, console: Console) -> Iterator[Row]:
    pieces, lead, hang, is_clipped = paragraph
    if cell_len(lead) > width // 2:
        lead, hang = lead[: width // 2], hang[: width // 2]
    room = width - cell_len(lead)
    text = Text.assemble(*((words.expandtabs(4), style) for style, words in pieces))
    if is_clipped:
        text.truncate(room, overflow="ellipsis")
    if is_clipped or cell_len(text.plain[: LONGEST_RUN + 1]) <= room:
        yield [("muted", lead), *_pieces_of(text)]
        return
    for start in range(0, len(text), LONGEST_RUN):
        for row in text[start : start + LONGEST_RUN].wrap(console, room):
            yield [("muted", lead), *_pieces_of(row)]
            lead = hang


def _pieces_of(text: Text) -> Iterator[Piece]:
    plain, done = text.plain, 0
    for start, end, style in text.spans:
        yield from (("", plain[done:start]), (str(style), plain[start:end]))
        done = end
    yield "", plain[done:]
