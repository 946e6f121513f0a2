"""Figures as plain text."""

from collections.abc import Iterable, Sequence
from textwrap import fill

WIDTH = 74  # what a screen of 80 leaves beside its margins and a scroll bar


def percent(share: float | None, digits: int = 2) -> str:
    return "undefined" if share is None else f"{share * 100:.{digits}f}%"


def table(columns: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    lines = [columns, *rows]
    widths = [max(len(line[at]) for line in lines) for at in range(len(columns))]
    return "\n".join(
        "  ".join([line[0].ljust(widths[0]), *map(str.rjust, line[1:], widths[1:])]).rstrip()
        for line in lines
    )


def paragraph(sentences: Iterable[str]) -> str:
    return fill(" ".join(sentences), WIDTH)
