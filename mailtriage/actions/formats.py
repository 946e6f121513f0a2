"""The export formats. Each takes a stream of records and keeps labels and verdicts apart."""

import csv
import hashlib
import io
import os
import re
from collections.abc import Callable, Iterable
from contextlib import ExitStack
from functools import cache
from pathlib import Path
from typing import BinaryIO
from urllib.parse import quote

from mailtriage.actions.records import COLUMNS, Record
from mailtriage.learn.verdict import Verdict
from mailtriage.mail import mbox
from mailtriage.mail.clean import one_line
from mailtriage.mail.message import Message

CELL_LIMIT = 32_000  # characters; a spreadsheet spills a longer cell into rows of its own

_ALWAYS_WRITTEN = ("spam", "ham")  # even if empty
_FORMULA = re.compile(r"\s*[=+\-@＝＋－＠]|[\t\r\n]")
_MESSAGE_ID = re.compile(r"(?:\([^()]*\)|[^<(])*<([^>]+)")
_PLAIN_HEADER = re.compile(
    rb"(?!.*=\?)\s*(?:[!-;=-~]*|(?:\([^()]*\)\s*)*<[!-'*-=?-~][ -~]+)\s*", re.S
)
_LONGEST_ID = 189  # bytes; notmuch knows a longer one by its hash


def write_jsonl(records: Iterable[Record], out: BinaryIO) -> list[str]:
    for record in records:
        out.write(record.as_json())
    return []


def write_csv(records: Iterable[Record], out: BinaryIO) -> list[str]:
    def write(row: Iterable[object]) -> None:
        line = io.StringIO()
        csv.writer(line, quoting=csv.QUOTE_ALL).writerow(row)
        out.write(line.getvalue().encode())

    write(COLUMNS)
    cut = 0
    for record in records:
        values = [" ".join(v) if isinstance(v, list) else v for v in record.fields().values()]
        cut += any(isinstance(value, str) and len(value) > CELL_LIMIT for value in values)
        write(_inert(value) if isinstance(value, str) else value for value in values)
    note = f"The text of {cut:,} messages was cut to fit a spreadsheet cell. jsonl keeps it whole."
    return [note] if cut else []


def _inert(text: str) -> str:
    return ("'" if _FORMULA.match(text) else "") + text[:CELL_LIMIT]


_PREDICTED = [f"predicted-{verdict}" for verdict in Verdict]
_NOTMUCHS_OWN = "attachment deleted draft encrypted flagged passed replied signed unread".split()
_TAGS = {"spam": "+spam -inbox -ham", "ham": "+ham -spam"} | {tag: f"+{tag}" for tag in _PREDICTED}


def write_notmuch(records: Iterable[Record], out: BinaryIO) -> list[str]:
    """Files that share a Message-ID are one message to notmuch, so they must agree."""
    tags: dict[str, set[str]] = {}
    folders: dict[str, str] = {}
    notes = []
    for record in records:
        if record.label:
            tags.setdefault(id := _notmuch_id(record.message), set()).add(record.group)
            if record.to_file_in:
                is_taken = record.to_file_in in (*_TAGS, *_NOTMUCHS_OWN)
                tag = f"folder/{record.to_file_in}" if is_taken else record.to_file_in
                folders[id] = f" +{quote(tag)}"  # a batch spells tags as URLs do
            if not _PLAIN_HEADER.fullmatch(record.message.headers.raw(b"message-id")):
                notes.append(f"notmuch may read this Message-ID another way, and not tag it: {id}")
    for id, found in tags.items():
        if {"spam", "ham"} <= {tag.removeprefix("predicted-") for tag in found}:
            notes.append(f"Left out, as spam and ham share this Message-ID: {id}")
            continue
        tag = min(found, key=["spam", "ham", "predicted-unsure", *_PREDICTED].index)
        removed = "".join(f" -{other}" for other in _PREDICTED if other != tag)
        quoted = id.replace('"', '""')
        out.write(f'{_TAGS[tag]}{folders.get(id, "")}{removed} -- id:"{quoted}"\n'.encode())
    return notes


def _notmuch_id(message: Message) -> str:
    header = one_line(message.headers.raw(b"message-id").decode(errors="replace"))
    id = match[1].replace(" ", "") if (match := _MESSAGE_ID.match(header)) else header
    if 0 < len(id.encode()) <= _LONGEST_ID:
        return id
    hashed = id.encode() + b"\0" if id else message.raw
    return f"notmuch-sha1-{hashlib.sha1(hashed).hexdigest()}"


def write_mbox(records: Iterable[Record], folder: Path) -> None:
    with ExitStack() as stack:

        @cache
        def file_of(group: str) -> BinaryIO:
            return stack.enter_context((folder / f"{group}.mbox").open("xb"))

        for group in _ALWAYS_WRITTEN:
            file_of(group)
        for record in records:
            file_of(record.group).write(mbox.pack(record.message.raw, record.received))


def write_maildir(records: Iterable[Record], folder: Path) -> None:
    @cache
    def cur_of(group: str) -> Path:
        for part in ("cur", "new", "tmp"):
            (folder / group / part).mkdir(parents=True)
        return folder / group / "cur"

    for group in _ALWAYS_WRITTEN:
        cur_of(group)
    info = "!2," if os.name == "nt" else ":2,"
    for record in records:
        path = cur_of(record.group) / f"{record.received or 0}.{record.id}.mailtriage{info}"
        path.write_bytes(record.message.raw)
        if record.received:
            os.utime(path, (record.received, record.received))


def write_trec(records: Iterable[Record], folder: Path) -> None:
    """`full/index` lists every message; the other two say whose judgement each line is."""
    (folder / "data").mkdir()
    with ExitStack() as stack:
        indexes = {}
        for name in ("full", "labelled", "predicted"):
            (folder / name).mkdir()
            indexes[name] = stack.enter_context((folder / name / "index").open("xb"))
        for number, record in enumerate(records, 1):
            (folder / "data" / f"inmail.{number}").write_bytes(record.message.raw)
            for name in ("full", "predicted" if record.source == "predicted" else "labelled"):
                indexes[name].write(f"{record.label} ../data/inmail.{number}\n".encode())


STREAMS: dict[str, Callable[[Iterable[Record], BinaryIO], list[str]]] = {
    "jsonl": write_jsonl,
    "csv": write_csv,
    "notmuch": write_notmuch,
}
CORPORA: dict[str, Callable[[Iterable[Record], Path], None]] = {
    "mbox": write_mbox,
    "maildir": write_maildir,
    "trec": write_trec,
}
