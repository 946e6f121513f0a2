"""One copy of a message in a folder: where it lies, and what the mail client says of it."""

import csv
import gzip
import os
import zlib
from collections.abc import Iterator
from dataclasses import dataclass
from enum import IntFlag
from typing import BinaryIO, NamedTuple

from mailtriage.mail import emlx, maildir, mbox
from mailtriage.mail.files import GZIP, Kind, open_quietly
from mailtriage.mail.headers import looks_like_mail
from mailtriage.mail.message import SIZE_LIMIT, Message

WHOLE_FILE = -1
READ_LIMIT = SIZE_LIMIT + 1024 * 1024  # so that a longer message is still over it once unquoted
FINGERPRINT_BYTES = 1024  # clients rewrite their state in place, at the top of a message


class State(IntFlag):
    ANSWERED = 1
    FLAGGED = 2
    DRAFT = 4
    DELETED = 8
    BOOKKEEPING = 16
    EMPTY = 32
    NOT_MAIL = 64
    UNREADABLE = 128


class Spot(NamedTuple):
    file: str  # relative to the folder; empty when the folder is one file
    start: int = 0
    length: int = WHOLE_FILE


@dataclass(frozen=True)
class Copy:
    spot: Spot
    message: Message
    state: int  # of State
    fingerprint: int  # changes when the copy does
    gmail_labels: str = ""


_LETTERS = {"R": State.ANSWERED, "F": State.FLAGGED, "D": State.DRAFT, "T": State.DELETED}
_X_STATUS = {"A": State.ANSWERED, "F": State.FLAGGED, "T": State.DRAFT, "D": State.DELETED}
_MOZILLA = {0x02: State.ANSWERED, 0x04: State.FLAGGED, 0x08: State.DELETED}
_APPLE = {0x02: State.DELETED, 0x04: State.ANSWERED, 0x10: State.FLAGGED, 0x40: State.DRAFT}
_BOOKKEEPING = b"DON'T DELETE THIS MESSAGE -- FOLDER INTERNAL DATA"


def file_path(folder: str, file: str) -> str:
    return f"{folder}/{file}" if file else folder


def file_fingerprint(status: os.stat_result) -> int:
    return zlib.crc32(b"%d %d" % (status.st_size, status.st_mtime_ns))


def span_fingerprint(span: bytes) -> int:
    return zlib.crc32(span[:FINGERPRINT_BYTES])


def gmail_folders(labels: str) -> list[str]:
    return [label.strip() for label in next(csv.reader([labels], skipinitialspace=True))]


def letter_state(name: str) -> int:
    return sum({_LETTERS.get(letter, 0) for letter in maildir.flag_letters(name)})


def read_copy(folder: str, spot: Spot, limit: int = READ_LIMIT) -> Copy:
    with open_quietly(file_path(folder, spot.file)) as file:
        if spot.length == WHOLE_FILE:
            return _read_whole(file, spot, limit)
        return read_span(file, spot, limit)


def read_file(folder: str, name: str, kind: Kind) -> Iterator[Copy]:
    """The copies in one listed file: one, unless it turns out to be an mbox."""
    with open_quietly(file_path(folder, name)) as file:
        copy = _read_whole(file, Spot(name), READ_LIMIT)
        raw = copy.message.raw
        if kind is Kind.MAILDIR or copy.state & State.EMPTY:
            yield copy
        elif b"\nFrom " in raw and mbox.starts_mbox(raw) and len(list(mbox.spans(file))) > 1:
            for span in mbox.spans(file):
                part = read_span(file, Spot(name, *span))
                yield Copy(part.spot, part.message, part.state, copy.fingerprint, part.gmail_labels)
        elif not name or name.lower().endswith(".eml") or looks_like_mail(raw[:16384]):
            yield copy
        else:
            yield Copy(copy.spot, copy.message, State.NOT_MAIL, copy.fingerprint)


def read_span(file: BinaryIO, spot: Spot, limit: int = READ_LIMIT) -> Copy:
    file.seek(spot.start)
    span = file.read(min(spot.length, limit))
    message = Message(mbox.unpack(span), mbox.delivery_time(span))
    headers = message.headers
    state = 0 if message.raw.strip() else State.EMPTY
    if letters := headers.raw(b"x-status").decode("latin-1"):
        state |= sum(_X_STATUS.get(letter, 0) for letter in set(letters)) if len(letters) < 5 else 0
    if bits := _hexadecimal(headers.raw(b"x-mozilla-status")):
        state |= sum(flag for bit, flag in _MOZILLA.items() if bits & bit)
    if headers.raw(b"subject") == _BOOKKEEPING and spot.start < 8:
        state |= State.BOOKKEEPING
    labels = headers.text(b"x-gmail-labels") if b"x-gmail-labels" in headers.fields else ""
    return Copy(spot, message, state, span_fingerprint(span), labels)


def _read_whole(file: BinaryIO, spot: Spot, limit: int) -> Copy:
    status = os.fstat(file.fileno())
    data = file.read(min(status.st_size, limit))
    if data.startswith(GZIP):  # Dovecot can store messages so
        file.seek(0)
        try:
            data = gzip.GzipFile(fileobj=file).read(min(limit, READ_LIMIT))
        except (EOFError, zlib.error) as error:
            raise OSError(0, "damaged gzip data") from error
    raw, properties = emlx.unpack(data)
    name = spot.file.rpartition("/")[2]
    state = letter_state(name) | (0 if raw.strip() else State.EMPTY)
    if bits := properties.get(b"flags"):
        state |= sum(flag for bit, flag in _APPLE.items() if bits & bit)
    delivered = (
        mbox.delivery_time(raw) or properties.get(b"date-received") or maildir.delivery_time(name)
    )
    return Copy(spot, Message(raw, delivered), state, file_fingerprint(status))


def _hexadecimal(digits: bytes) -> int:
    try:
        return int(digits or b"0", 16)
    except ValueError:
        return 0
