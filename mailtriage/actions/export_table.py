"""Reading the rows of our own export, also after a spreadsheet or a script has saved them again."""

import csv
import json
import math
import re
from collections.abc import Callable, Iterator, Mapping
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, TextIO, TypeVar

from mailtriage.errors import TriageError
from mailtriage.store.entries import Entry, Label, Pick

T = TypeVar("T")

_NEEDED = {"id", "label", "source"}
_SUFFIXES = (".csv", ".tsv", ".jsonl")
_NOT_LABELS = {"predicted": "left out, as verdicts", "rule": "left to their rules"}
_PICKS = {"user": Pick.CHOSEN, "moved": Pick.MOVED, "imported": Pick.IMPORTED}  # if none is given
_GIVEN = {pick.value: pick for pick in Pick if pick not in (Pick.UNDO, Pick.FORGET, Pick.RULES)}


def is_table(path: Path) -> bool:
    with _opened(path) as file:
        start = file.read(30)
    return path.suffix.lower() in _SUFFIXES or start.startswith(('{"id": "', '"id","label",'))


def entries_in(table: Path) -> Iterator[Entry | str]:
    """Each row's entry, or why it has none."""
    number = 1
    try:
        with _opened(table) as file:
            for row in _rows(file):
                yield _NOT_LABELS.get(str(row.get("source"))) or _entry(row)
                number += 1
    except (json.JSONDecodeError, csv.Error, AttributeError):
        fault = "it is neither JSON nor CSV"
    except ValueError as error:
        fault = str(error)
    else:
        return
    raise TriageError(f"Cannot read row {number:,} of {table}: {fault}. Nothing was taken.")


def _opened(path: Path) -> TextIO:
    """All that is read of a row is ASCII."""
    return path.open(encoding="utf-8-sig", errors="replace", newline="")


def _rows(file: TextIO) -> Iterator[Mapping[str, Any]]:
    lines = filter(str.strip, file)
    first = next(lines, "")
    if first.lstrip().startswith("{"):
        yield json.loads(first)
        yield from map(json.loads, lines)
        return
    csv.field_size_limit(1 << 30)
    delimiter = max(",;\t", key=first.count)
    names = [name.strip().lower() for name in next(csv.reader([first], delimiter=delimiter))]
    if not _NEEDED.issubset(names):
        raise ValueError("the first line must name the columns id, label and source")
    for cells in csv.reader(file, delimiter=delimiter):
        if any(map(str.strip, cells)):
            yield dict(zip(names, map(str.strip, cells), strict=False))


def _entry(row: Mapping[str, Any]) -> Entry:
    def field(name: str, read: Callable[[Any], T], wanted: str) -> T:
        try:
            return read(row.get(name) or "")
        except (ValueError, KeyError, TypeError):
            raise ValueError(f"`{name}` must be {wanted}") from None

    pick = field("source", _PICKS.__getitem__, "user, moved, imported, rule or predicted")
    if pick is Pick.CHOSEN and row.get("pick"):
        pick = field("pick", _GIVEN.__getitem__, "as the export wrote it")
    return Entry(
        field("id", _id, "32 hexadecimal digits"),
        field("label", Label, "spam or ham"),
        pick,
        weight=field("weight", _weight, "a number"),
        time=field("labelled_at", _time, "a time such as 2026-01-05T10:00:00Z"),
    )


def _id(text: str) -> str:
    if not re.fullmatch("[0-9a-f]{32}", text):
        raise ValueError
    return text


def _weight(value: str | float) -> float | None:
    if not value:
        return None
    if not math.isfinite(weight := float(value)):
        raise ValueError
    return weight


def _time(text: str) -> int:
    """With none, the label counts as older than any key."""
    if not text:
        return 1
    moment = datetime.fromisoformat(text)
    nanoseconds = int(moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()) * 10**9
    if abs(nanoseconds) >= 2**63:  # more than the label store can hold
        raise ValueError
    return nanoseconds
